//! A change in words, for whoever must approve it.

mod fields;
mod grants;
mod rights;

use crate::model::change::Change;
use crate::model::kind::Kind;
use crate::model::schema::Field;
use crate::model::values::Values;
use crate::rules::decision::{Action, Decision};

/// Said only when every change is known to leave all rights as they are.
const HARMLESS: &str = "Nobody gains or loses an action.";

#[derive(Debug, Default)]
pub struct Review {
    /// Who gains and who loses what, and what cannot be told.
    words: Vec<String>,
    /// Each field before and after.
    fields: Vec<String>,
    /// False only if nothing is known or suspected to go that someone could rely on.
    pub takes_away: bool,
    is_new: bool,
}

impl Review {
    pub fn of(kind: &dyn Kind, before: &Values, changes: &[Change]) -> Self {
        Self::default().with(kind, before, changes)
    }

    /// Of a resource that is made with `values`.
    pub fn of_new(kind: &dyn Kind, values: &Values) -> Self {
        let (nothing, new) = (
            Values::default(),
            Self {
                is_new: true,
                ..Self::default()
            },
        );
        let review = new.with(
            kind,
            &nothing,
            &Change::between(kind.schema(), &nothing, values),
        );
        Self {
            takes_away: false,
            ..review
        }
    }

    /// `None` if nothing is written.
    pub fn of_decision(kind: &dyn Kind, decision: &Decision) -> Option<Self> {
        match decision.action {
            Action::Create => Some(Self::of_new(kind, &decision.result)),
            Action::Update => {
                let back = Vec::from_iter(decision.changes.iter().rev().map(Change::reversed));
                Some(Self::of(
                    kind,
                    &decision.result.after(kind.schema(), &back),
                    &decision.changes,
                ))
            }
            _ => None,
        }
    }

    fn with(self, kind: &dyn Kind, before: &Values, changes: &[Change]) -> Self {
        let schema = kind.schema();
        let is_policy = |change: &&Change| schema.has(&change.field, Field::is_policy);
        let mut review = self;
        if changes.iter().any(|change| is_policy(&change)) {
            rights::compare(schema, before, &before.after(schema, changes), &mut review);
        }
        for change in changes {
            fields::tell(kind, change, &mut review);
            review.fields.extend(fields::show(schema, change));
        }
        // Even a tag can decide what a policy allows.
        let is_understood = |change: &Change| is_policy(&change) || &*change.field == "description";
        if review.words.is_empty() && changes.iter().all(is_understood) {
            review.words.push(HARMLESS.to_owned());
        }
        review
    }

    /// `reach` is the other consumers that the change touches, in words.
    pub fn text(&self, reach: Option<&str>) -> String {
        let reach = reach.map(|reach| format!("This also reaches {reach}."));
        let lines = self.words.iter().chain(&reach).chain(&self.fields);
        Vec::from_iter(lines.map(|line| on_one_line(line))).join("\n")
    }
}

/// What someone declared must not pass for a line of the review.
fn on_one_line(text: &str) -> String {
    let show = |c: char| match c.is_control() {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    };
    text.chars().map(show).collect()
}

#[cfg(test)]
mod size_tests;
#[cfg(test)]
mod tests;
