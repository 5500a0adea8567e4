//! A TXT value as people mean it, and as Route 53 spells it: in quoted strings of at most 255 bytes.

const MAX_STRING: usize = 255;

/// The text that `typed` stands for, whether it is bare, quoted, or split as the `aws` provider wants.
///
/// A split that the length does not call for is meant, and stays in the provider's form: `one""two`.
pub fn plain(typed: &str) -> String {
    let provider_split = || {
        let strings = unquoted(&format!("\"{typed}\""));
        strings.filter(|it| it.len() > 1 || typed.len() > MAX_STRING)
    };
    let Some(strings) = unquoted(typed).or_else(provider_split) else {
        return typed.to_owned();
    };
    let escaped = Vec::from_iter(strings.iter().map(|it| escaped(it)));
    match String::from_utf8(strings.concat()) {
        Ok(text) if strings.len() > 1 && text.len() <= MAX_STRING => escaped.join("\"\""),
        // Bare, it would be taken for a split.
        Ok(text) if split(&text).is_some() => format!("\"{}\"", escaped.concat()),
        Ok(text) => text,
        Err(_) => typed.to_owned(),
    }
}

/// The strings of a short text that marks them.
fn split(text: &str) -> Option<Vec<Vec<u8>>> {
    let strings = unquoted(&format!("\"{text}\""))?;
    (strings.len() > 1 && strings.concat().len() <= MAX_STRING).then_some(strings)
}

/// `None` unless all of it is quoted strings.
fn unquoted(typed: &str) -> Option<Vec<Vec<u8>>> {
    let (mut strings, mut rest) = (vec![Vec::new()], typed.as_bytes().strip_prefix(b"\"")?);
    loop {
        let string = strings.last_mut()?;
        rest = match rest {
            [b'"'] => return Some(strings),
            [b'"', after @ ..] => {
                strings.push(Vec::new());
                after.trim_ascii_start().strip_prefix(b"\"")?
            }
            [
                b'\\',
                a @ b'0'..=b'3',
                b @ b'0'..=b'7',
                c @ b'0'..=b'7',
                after @ ..,
            ] => {
                string.push((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0'));
                after
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] => {
                string.push(*byte);
                after
            }
            [] => return None,
        };
    }
}

fn escaped(string: &[u8]) -> String {
    let escaped = |byte: &u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(*byte)),
        b' '..=b'~' => char::from(*byte).to_string(),
        other => format!("\\{other:03o}"),
    };
    string.iter().map(escaped).collect()
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", for_provider(text))
}

/// The provider adds the outer quotes.
pub fn for_provider(text: &str) -> String {
    let by_length = || text.as_bytes().chunks(MAX_STRING).map(Vec::from).collect();
    let is_marked = |strings: &Vec<Vec<u8>>| {
        str::from_utf8(&strings.concat()).is_ok_and(|it| split(it).is_some())
    };
    let strings = unquoted(text).filter(is_marked).or_else(|| split(text));
    let strings: Vec<_> = strings.unwrap_or_else(by_length);
    Vec::from_iter(strings.iter().map(|it| escaped(it))).join("\" \"")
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

    #[test]
    fn a_short_text_that_is_split_goes_out_as_two_strings() {
        for typed in [r#"one""two"#, r#"one" "two"#, r#""one" "two""#] {
            assert_eq!(plain(typed), r#"one""two"#);
        }
        assert_eq!(quoted(r#"one""two"#), r#""one" "two""#);
    }

    #[test]
    fn a_string_that_holds_the_marks_as_text_is_another_value() {
        let marked = r#""one\"\"two""#;
        assert_eq!([plain(marked), quoted(&plain(marked))], [marked; 2]);
        for text in [r#"{"a":""}"#, r#"a\b"#] {
            assert_eq!([plain(text), plain(&quoted(text))], [text; 2]);
        }
    }
}
