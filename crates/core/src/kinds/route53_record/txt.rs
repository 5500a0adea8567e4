//! A TXT value as people mean it, and as Route 53 spells it: in quoted strings of at most 255 bytes.

const MAX_STRING: usize = 255;

/// The text that `typed` stands for, whether it is bare, quoted, or split as the `aws` provider wants.
pub fn plain(typed: &str) -> String {
    let provider_split =
        || (typed.len() > MAX_STRING).then(|| unquoted(&format!("\"{typed}\"")))?;
    unquoted(typed)
        .or_else(provider_split)
        .unwrap_or_else(|| typed.to_owned())
}

/// `None` unless all of it is quoted strings.
fn unquoted(typed: &str) -> Option<String> {
    let (mut text, mut rest) = (Vec::new(), typed.as_bytes().strip_prefix(b"\"")?);
    loop {
        rest = match rest {
            [b'"'] => return String::from_utf8(text).ok(),
            [b'"', after @ ..] => after.trim_ascii_start().strip_prefix(b"\"")?,
            [
                b'\\',
                a @ b'0'..=b'3',
                b @ b'0'..=b'7',
                c @ b'0'..=b'7',
                after @ ..,
            ] => {
                text.push((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0'));
                after
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] => {
                text.push(*byte);
                after
            }
            [] => return None,
        };
    }
}

fn strings(text: &str) -> Vec<String> {
    let escaped = |byte: &u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(*byte)),
        b' '..=b'~' => char::from(*byte).to_string(),
        other => format!("\\{other:03o}"),
    };
    text.as_bytes()
        .chunks(MAX_STRING)
        .map(|string| string.iter().map(escaped).collect())
        .collect()
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", strings(text).join("\" \""))
}

/// The provider adds the outer quotes.
pub fn for_provider(text: &str) -> String {
    strings(text).join("\" \"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_text_is_one_value() {
        let (head, tail) = ("k".repeat(255), "p=x");
        let long = format!("{head}{tail}");
        for typed in [
            long.clone(),
            format!(r#""{head}" "{tail}""#),
            format!(r#"{head}""{tail}"#),
            for_provider(&long),
        ] {
            assert_eq!(plain(&typed), long);
        }
        assert_eq!(quoted(&long), format!(r#""{head}" "{tail}""#));
    }

    #[test]
    fn quotes_and_accents_survive() {
        let text = r#"say "grüß" \ 100"#;
        assert_eq!(quoted(text), r#""say \"gr\303\274\303\237\" \\ 100""#);
        assert_eq!(plain(&quoted(text)), text);
    }

    #[test]
    fn what_is_not_all_quoted_stays_as_it_is() {
        for value in [r#"0 issue "amazon.com""#, r#"0 issue """#, r#""a" b"#, "\""] {
            assert_eq!(plain(value), value);
        }
    }
}
