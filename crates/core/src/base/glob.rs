//! Patterns with `*` and `?`.

use std::borrow::Cow;

use wildmatch::WildMatch;

/// `*` is any text, slashes included, and `?` is one character.
pub fn glob_matches(glob: &str, text: &str, ignore_case: bool) -> bool {
    match (ignore_case, glob.contains('?')) {
        (true, _) => glob_matches(&glob.to_lowercase(), &text.to_lowercase(), false),
        (_, true) => WildMatch::new(glob).matches(text),
        _ => stars_match(glob, text),
    }
}

/// In linear time, where a matcher that knows `?` takes the product of the lengths.
fn stars_match(glob: &str, text: &str) -> bool {
    let Some((start, rest)) = glob.split_once('*') else {
        return glob == text;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    let mut pieces = middle.split('*');
    inner
        .and_then(|inner| pieces.try_fold(inner, |left, piece| Some(left.split_once(piece)?.1)))
        .is_some()
}

/// Whether `glob` matches all that `pattern` does. A policy's `${…}` may stand for any text, or for none.
pub fn glob_covers(glob: &str, pattern: &str) -> bool {
    let mut widest = Cow::from(pattern);
    if let Some((start, rest)) = pattern
        .split_once('$')
        .and_then(|_| pattern.split_once("${"))
    {
        let after_each = rest
            .split("${")
            .map(|it| it.split_once('}').unwrap_or_default().1);
        widest = Vec::from_iter([start].into_iter().chain(after_each))
            .join("*")
            .into();
    }
    let cannot_tell = || glob.contains("${") || (glob.contains('?') && widest.contains('*'));
    glob == pattern || (glob_matches(glob, &widest, false) && !cannot_tell())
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

    #[test]
    fn stars_match_as_the_general_matcher_does() {
        let words = |letters: [&'static str; 3]| {
            let word = move |number: usize| {
                (0..5).map(move |place| {
                    ["", letters[0], letters[1], letters[2]][number >> (2 * place) & 3]
                })
            };
            std::collections::BTreeSet::from_iter(
                (0..1024).map(|number| word(number).collect::<String>()),
            )
        };
        let texts = words(["a", "b", "é"]);
        for glob in words(["a", "é", "*"]) {
            for text in &texts {
                assert_eq!(
                    stars_match(&glob, text),
                    WildMatch::new(&glob).matches(text),
                    "{glob} {text}"
                );
            }
        }
    }
}
