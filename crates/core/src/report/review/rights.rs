//! Who gains and who loses which actions on which resources.
//!
//! All of a resource's policies count together, so a statement that only moves between two is no change.

use std::collections::{BTreeMap, BTreeSet};

use super::Review;
use super::grants::{Grant, Statement, statements_of};
use crate::model::schema::Schema;
use crate::model::values::Values;
use crate::policy::Work;

/// Beyond this many of principal, action and resource, a statement is shown and not spelled out.
const MOST_GRANTS: usize = 1000;

const TOO_LARGE: &str = "Cannot tell exactly who gains or loses what, because the policies are too large to compare. Read the change itself.";

/// What one side of a change allows, or denies, and the other does not.
struct Shift {
    effect: &'static str,
    is_added: bool,
    /// When it is certain, and when it is not.
    verbs: [&'static str; 2],
}

const SHIFTS: [Shift; 4] = [
    Shift {
        effect: "Allow",
        is_added: true,
        verbs: ["gains", "may gain"],
    },
    Shift {
        effect: "Deny",
        is_added: false,
        verbs: ["is no longer denied", "may no longer be denied"],
    },
    Shift {
        effect: "Allow",
        is_added: false,
        verbs: ["loses", "may lose"],
    },
    Shift {
        effect: "Deny",
        is_added: true,
        verbs: ["is denied", "may be denied"],
    },
];

fn with_effect<'a>(all: &'a [Statement], effect: &str) -> Vec<&'a Statement> {
    all.iter()
        .filter(|statement| statement.value["Effect"] == effect)
        .collect()
}

/// By the verb, the remark and the place: whom, and which actions.
type Sentences = BTreeMap<(&'static str, String, Option<String>), BTreeMap<String, Vec<String>>>;

pub(super) fn compare(schema: &Schema, before: &Values, after: &Values, review: &mut Review) {
    let holder = match schema.reaches_users() {
        true => "Whoever has this policy",
        false => "The role",
    };
    let (before, after) = (statements_of(schema, before), statements_of(schema, after));
    let (work, denials) = (Work::for_a_plan(), with_effect(&after, "Deny"));
    let (mut words, mut unclear) = (Vec::new(), Vec::new());
    for shift in SHIFTS {
        let (with, without) = if shift.is_added {
            (&after, &before)
        } else {
            (&before, &after)
        };
        let others = with_effect(without, shift.effect);
        let unchanged = BTreeSet::from_iter(others.iter().map(|it| &it.text));
        let mut shifting = with_effect(with, shift.effect);
        shifting.retain(|it| {
            !unchanged.contains(&it.text) && !others.iter().any(|other| it.is_within(other, &work))
        });
        let successors = (others.iter())
            .filter(|it| !shift.is_added && !shifting.is_empty() && it.obscurities.is_empty())
            .filter_map(|other| other.grants(holder, MOST_GRANTS, &work));
        let successors = Vec::from_iter(successors.flatten().take(MOST_GRANTS));
        let (mut sentences, mut left, mut has_any) = (Sentences::new(), MOST_GRANTS, false);
        for statement in shifting {
            let Some(grants) = statement.grants(holder, left, &work) else {
                unclear.push(statement);
                has_any = true;
                continue;
            };
            left -= grants.len();
            for grant in grants
                .iter()
                .filter(|it| !it.is_within_any(&others, &work) && !work.is_spent())
            {
                has_any = true;
                let is_obscure = |it: &&Statement| !it.obscurities.is_empty();
                let near = others
                    .iter()
                    .copied()
                    .filter(is_obscure)
                    .filter(|it| it.may_cover(grant, &work));
                let doubts = Vec::from_iter(near.chain(Some(statement).filter(is_obscure)));
                let remark = match (shift.is_added, shift.effect) {
                    (true, "Allow") if grant.is_within_any(&denials, &work) => {
                        ", which a Deny still blocks".to_owned()
                    }
                    (true, _) => String::new(),
                    (false, _) => what_stays(grant, &successors, &work),
                };
                let key = (
                    shift.verbs[usize::from(!doubts.is_empty())],
                    remark,
                    grant.place().map(str::to_owned),
                );
                let by_whom = sentences.entry(key).or_default();
                add(by_whom.entry(grant.who.clone()).or_default(), &grant.action);
                unclear.extend(doubts);
            }
        }
        review.takes_away |= has_any && shift.is_added == (shift.effect == "Deny");
        words.extend(in_words(sentences));
    }
    if work.is_spent() {
        review.takes_away = true;
        return review.words.push(TOO_LARGE.to_owned());
    }
    review.words.extend(words);
    review.words.extend(admit(&unclear, &before, &after));
}

fn add(list: &mut Vec<String>, word: &str) {
    if !list.iter().any(|known| known == word) {
        list.push(word.to_owned());
    }
}

/// The narrower grants that take the place of a wide one.
fn what_stays(wide: &Grant, successors: &[Grant], work: &Work) -> String {
    let mut kept = Vec::new();
    for other in successors.iter().filter(|it| it.is_within(wide, work)) {
        let place = other.place().filter(|place| Some(*place) != wide.place());
        let on = place
            .map(|place| format!(" on {place}"))
            .unwrap_or_default();
        let by = if other.who == wide.who {
            String::new()
        } else {
            format!(" for {}", other.who)
        };
        let words = format!("{}{on}{by}", other.action);
        work.spend(8 * (words.len() + kept.len()));
        add(&mut kept, &words);
    }
    match kept.is_empty() {
        true => String::new(),
        false => format!(", except {}", kept.join(", ")),
    }
}

/// One sentence for the places on which the same actions shift.
fn in_words(sentences: Sentences) -> impl Iterator<Item = String> {
    let mut places = BTreeMap::<_, Vec<String>>::new();
    for ((verb, remark, place), by_whom) in sentences {
        for (who, actions) in by_whom {
            let key = (
                who,
                verb,
                actions.join(", "),
                remark.clone(),
                place.is_some(),
            );
            places.entry(key).or_default().extend(place.clone());
        }
    }
    places
        .into_iter()
        .map(|((who, verb, actions, remark, has_place), places)| {
            let on = if has_place { " on " } else { "" };
            format!("{who} {verb} {actions}{on}{}{remark}.", places.join(", "))
        })
}

fn admit(unclear: &[&Statement], before: &[Statement], after: &[Statement]) -> Vec<String> {
    let (mut causes, mut lines) = (Vec::new(), Vec::new());
    let mut seen = BTreeSet::new();
    for statement in unclear
        .iter()
        .filter(|it| seen.insert(std::ptr::from_ref(**it)))
    {
        let obscurities = statement.obscurities.clone();
        let size = obscurities.is_empty().then_some("their size");
        obscurities
            .into_iter()
            .chain(size)
            .for_each(|cause| add(&mut causes, cause));
        let is_in = |side: &[Statement]| side.iter().any(|other| other.text == statement.text);
        let label = match (is_in(before), is_in(after)) {
            (true, true) => "stays:",
            (true, false) => "goes:",
            _ => "comes:",
        };
        add(&mut lines, &format!("    {label:8}{}", statement.text));
    }
    let heading = (!lines.is_empty()).then(|| {
        format!(
            "Cannot tell exactly who gains or loses what, because of {}. Read these statements:",
            causes.join(", ")
        )
    });
    heading.into_iter().chain(lines).collect()
}
