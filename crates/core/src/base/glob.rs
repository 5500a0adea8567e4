//! Patterns with `*` and `?`.

use wildmatch::WildMatch;

/// `*` is any text, slashes included, and `?` is one character.
pub fn glob_matches(glob: &str, text: &str, ignore_case: bool) -> bool {
    if !ignore_case && !glob.contains(['*', '?']) {
        return glob == text;
    }
    if ignore_case {
        WildMatch::new_case_insensitive(glob)
    } else {
        WildMatch::new(glob)
    }
    .matches(text)
}

/// Whether `glob` matches all that `pattern` does. A policy's `${…}` may stand for any text, or for none.
pub fn glob_covers(glob: &str, pattern: &str) -> bool {
    let mut pieces = pattern.split("${");
    let start = pieces.next().unwrap_or_default().to_owned();
    let widest = pieces.fold(start, |text, piece| {
        format!("{text}*{}", piece.split_once('}').unwrap_or_default().1)
    });
    let cannot_tell = glob.contains("${") || (glob.contains('?') && widest.contains('*'));
    glob == pattern || (!cannot_tell && glob_matches(glob, &widest, false))
}
