//! What a change to one field means, as far as no policy's text is involved.

use serde_json::Value;

use super::Review;
use crate::base::words;
use crate::model::change::Change;
use crate::model::kind::Kind;
use crate::model::schema::{Field, Schema};
use crate::policy;

/// For a value that is no policy. Only published values get near it.
const LONGEST_VALUE: usize = 4000;

pub(super) fn show(schema: &Schema, Change { field, from, to }: &Change) -> Vec<String> {
    let side = |label: &str, value: &Value| -> Vec<String> {
        let statements = policy::statements(value);
        let texts = match value {
            Value::Null => vec!["absent".to_owned()],
            _ if schema.has(field, Field::is_policy) && !statements.is_empty() => {
                let version =
                    (from["Version"] != to["Version"] && from.is_object() && to.is_object())
                        .then(|| format!("Version {}", words::show(&value["Version"])));
                version
                    .into_iter()
                    .chain(statements.iter().map(policy::text))
                    .collect()
            }
            _ => vec![words::shorten(&value.to_string(), LONGEST_VALUE)],
        };
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        let lines = labels
            .zip(texts)
            .map(|(label, text)| format!("    {label:8}{text}"));
        lines.collect()
    };
    [
        vec![format!("  {field}")],
        side("before:", from),
        side("after:", to),
    ]
    .concat()
}

pub(super) fn tell(kind: &dyn Kind, change: &Change, review: &mut Review) {
    let Some(field) = kind
        .schema()
        .field(&change.field)
        .filter(|field| !field.is_policy())
    else {
        return;
    };
    let (from, to) = (change.from.as_str(), change.to.as_str());
    let review_is_new = review.is_new;
    let mut say = |sentence: Option<String>, takes_away: bool| {
        review.takes_away |= takes_away && sentence.is_some();
        review.words.extend(sentence);
    };
    match field.name {
        "managed_policy_arns" => {
            let unread = "Cannot tell which actions, as that policy is not read here.";
            say(
                to.map(|arn| {
                    format!(
                        "The role gains what {arn} allows, and is bound by what it denies. {unread}"
                    )
                }),
                false,
            );
            say(
                from.map(|arn| {
                    format!(
                        "The role loses what {arn} allows, and is freed of what it denies. {unread}"
                    )
                }),
                true,
            );
        }
        "permissions_boundary" => {
            say(
                from.map(|arn| format!("The role may gain whatever the boundary {arn} held back.")),
                false,
            );
            say(
                to.map(|arn| format!("The role loses whatever the boundary {arn} does not allow.")),
                true,
            );
        }
        "role" => {
            say(
                to.map(|role| {
                    format!("Instances with this profile gain the rights of the role {role}.")
                }),
                false,
            );
            say(
                from.map(|role| {
                    format!("Instances with this profile lose the rights of the role {role}.")
                }),
                true,
            );
        }
        "client_ids" => {
            say(
                to.map(|id| format!("Tokens for the audience {id} are let in.")),
                false,
            );
            say(
                from.map(|id| format!("Tokens for the audience {id} are no longer let in.")),
                true,
            );
        }
        "block_public_access" if !review_is_new && (change.to == true || change.from == true) => {
            let is_tighter = change.to == true;
            let sentence = match is_tighter {
                true => "Everyone loses what a public policy or ACL allows.",
                false => "Everyone may gain what a public policy or ACL allows.",
            };
            say(Some(sentence.to_owned()), is_tighter);
        }
        "outputs" => {
            let names = change
                .from
                .as_object()
                .into_iter()
                .flat_map(|outputs| outputs.keys());
            for name in names.filter(|name| change.to.get(name).is_none()) {
                say(Some(format!("Its users lose the output {name}.")), true);
            }
        }
        _ if field.document.is_some() && !change.from.is_null() => {
            let fate = if change.is_removal() {
                "goes"
            } else {
                "changes"
            };
            say(Some(format!("The entry {} {fate}.", change.field)), true);
        }
        _ => {}
    }
    // A new resource has nothing to lose.
    let caution = kind.caution(change).filter(|_| !review.is_new);
    review.takes_away |= caution.is_some();
    review.words.extend(caution.map(|caution| caution.message));
}
