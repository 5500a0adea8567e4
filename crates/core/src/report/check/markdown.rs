//! The verdicts as one comment on a pull request. All that others wrote stands in code blocks, where it stays text.

use super::{Judged, Verdict};
use crate::base::words;

/// GitHub takes 65,536 characters. These are bytes, and leave room for a line of the poster's.
const MOST_BYTES: usize = 64_000;
/// Of one change, however many there are.
const LEAST_SHARE: usize = 1500;
const WHERE_TO_LOOK: &str = "`ensured check` without `--format` prints everything.";

pub fn comment(all: &[Judged]) -> String {
    let failing = all.iter().filter(|judged| judged.fails).count();
    let mut text = match (failing, all.len()) {
        (_, 0) => "### ensured: no shared resource changes\n".to_owned(),
        (0, count) => format!("### ensured: {} to review\n", words::count(count, "change")),
        (_, count) => format!(
            "### ensured: stopped by {failing} of {}\n",
            words::count(count, "change")
        ),
    };
    let share = share_of_each(
        all.iter()
            .map(|judged| section(judged, usize::MAX).len())
            .collect(),
    );
    for (shown, judged) in all.iter().enumerate() {
        let section = section(judged, share);
        if text.len() + section.len() > MOST_BYTES {
            return format!(
                "{text}\n{} more did not fit. {WHERE_TO_LOOK}\n",
                all.len() - shown
            );
        }
        text += &section;
    }
    text
}

/// What the short ones do not need goes to the long ones.
fn share_of_each(mut sizes: Vec<usize>) -> usize {
    sizes.sort_unstable();
    let mut left = MOST_BYTES - 200;
    for (done, size) in sizes.iter().enumerate() {
        let share = left / (sizes.len() - done);
        if *size > share {
            return share.max(LEAST_SHARE);
        }
        left -= size;
    }
    usize::MAX
}

fn section(judged: &Judged, most: usize) -> String {
    let title = match judged.verdict {
        Verdict::Deletes => "Deletes what others need",
        Verdict::TakesAway => "Takes something away",
        Verdict::CannotTell => "Cannot tell before the apply",
        Verdict::Changes => "Creates or changes",
    };
    let sentence = judged.sentence();
    let lines = [sentence.as_str()]
        .into_iter()
        .chain(judged.review.iter().flat_map(|review| review.lines()));
    let mut body = Vec::from_iter(lines.map(words::plain)).join("\n");
    let room = most.saturating_sub(200);
    let is_cut = body.len() > room;
    body.truncate(body.floor_char_boundary(room));
    let longest_run = body
        .split(|c| c != '`')
        .map(str::len)
        .max()
        .unwrap_or_default();
    let fence = "`".repeat(3.max(longest_run + 1));
    let mark = if judged.fails {
        " (fails the check)"
    } else {
        ""
    };
    let rest = if is_cut {
        format!("\nCut short. {WHERE_TO_LOOK}\n")
    } else {
        String::new()
    };
    format!("\n**{title}**{mark}\n\n{fence}text\n{body}\n{fence}\n{rest}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(review: String) -> Judged {
        Judged {
            verdict: Verdict::Changes,
            fails: false,
            address: "module.a".into(),
            resource: "iam_role a".into(),
            consumers: Vec::new(),
            consumer_count: 0,
            contacts: Vec::new(),
            review: Some(review),
        }
    }

    #[test]
    fn it_fits_a_comment_and_counts_what_it_leaves_out() {
        let long = || judged("é".repeat(100_000));
        let few = comment(&[judged("short".into()), long(), judged("last".into())]);
        assert!(
            (60_000..65_536).contains(&few.len())
                && few.contains("last\n")
                && few.matches("Cut short").count() == 1
        );
        let many = comment(&Vec::from_iter((0..500).map(|_| long())));
        let shown = many.matches("```text").count();
        assert!(
            many.len() < 65_536 && many.contains(&format!("\n{} more did not fit", 500 - shown))
        );
    }

    #[test]
    fn nothing_that_was_declared_closes_its_block() {
        let text = comment(&[judged("````\n@everyone <img>".into())]);
        assert!(
            text.contains("\n`````text\n") && text.ends_with("<img>\n`````\n"),
            "{text}"
        );
    }
}
