//! Pieces of the sentences that people read.

use serde_json::Value;

/// Says that `typed` is none of `known`, and offers the nearest.
pub fn unknown<'a>(what: &str, typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let typed = shorten(typed, 80);
    let lower = typed.to_lowercase();
    let likeness = |word: &str| {
        let word = word.to_lowercase();
        let overlaps = lower.len() > 2 && (lower.contains(&word) || word.contains(&lower));
        let likeness = strsim::normalized_damerau_levenshtein(&lower, &word);
        if overlaps {
            likeness.max(0.5 + likeness / 3.0)
        } else {
            likeness
        }
    };
    let nearest = known
        .iter()
        .map(|word| (likeness(word), word))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        None => format!("unknown {what} `{typed}`; there are none."),
        Some((score, word)) if score >= 0.5 => {
            format!("unknown {what} `{typed}`; did you mean `{word}`?")
        }
        Some(_) => format!(
            "unknown {what} `{typed}`; use one of: {}.",
            known.join(", ")
        ),
    }
}

/// Whether `typed` is `word`, or a slip of the fingers for it.
pub fn is_nearly(typed: &str, word: &str) -> bool {
    typed.len() <= 2 * word.len()
        && strsim::normalized_damerau_levenshtein(&typed.to_lowercase(), word) >= 0.75
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a, b and 3 more", where `total` includes those that are not named.
pub fn some_of(names: &[String], total: usize) -> String {
    match (names, total.saturating_sub(names.len())) {
        ([], rest) => format!("{rest} outside this token's scope"),
        (_, 0) => names.join(", "),
        (_, rest) => format!("{} and {rest} more", names.join(", ")),
    }
}

/// Whether a terminal would act on it.
pub fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Shows control and direction characters as escapes.
pub fn plain(text: &str) -> String {
    text.chars()
        .map(|c| {
            if steers(c) {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// A value as it reads in a sentence.
pub fn show(value: &Value) -> String {
    match value {
        Value::Null => "absent".to_owned(),
        value => shorten(&value.to_string(), 600),
    }
}

/// The same for one that is text, with no quotes.
pub fn bare(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// One word for `sh`, whatever it holds.
pub fn for_a_shell(text: &str) -> String {
    match text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "/._-:@".contains(c))
    {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
