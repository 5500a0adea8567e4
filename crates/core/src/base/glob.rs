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

/// Whether some text matches both.
pub fn globs_meet(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|glob| Vec::from_iter(glob.chars()));
    // Whether what is left of `a`, and of `b` from each place on, can match one text.
    let mut meets = vec![false; b.len() + 2];
    for i in (0..=a.len()).rev() {
        let later = meets.clone();
        for j in (0..=b.len()).rev() {
            meets[j] = match (a.get(i), b.get(j)) {
                (None, None) => true,
                (Some('*'), _) | (_, Some('*')) => later[j] || meets[j + 1],
                (Some(x), Some(y)) => (x == y || *x == '?' || *y == '?') && later[j + 1],
                _ => false,
            };
        }
    }
    meets[0]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_meet_where_neither_covers_the_other() {
        for (a, b, meet) in [
            ("*/prod", "orders/*", true),
            ("orders/prod", "*", true),
            ("a?c", "*b*", true),
            ("a*", "a", true),
            ("*/prod", "*/test", false),
            ("orders/*", "billing/*", false),
            ("a?", "a", false),
        ] {
            assert_eq!([globs_meet(a, b), globs_meet(b, a)], [meet; 2], "{a} {b}");
        }
    }
}
