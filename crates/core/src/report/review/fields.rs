//! What a change to one field means, as far as no policy's text is involved.

use serde_json::Value;

use super::Review;
use crate::base::words;
use crate::model::change::Change;
use crate::model::kind::{Kind, Sentence};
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
    let mut sentences = kind.tell(change, review.is_new);
    if sentences.is_empty() && field.document.is_some() && !change.from.is_null() {
        let fate = if change.is_removal() {
            "goes"
        } else {
            "changes"
        };
        sentences.push(Sentence::taking(format!(
            "The entry {} {fate}.",
            change.field
        )));
    }
    review.takes_away |= sentences.iter().any(|it| it.takes_away);
    review.words.extend(sentences.into_iter().map(|it| it.text));
    // A new resource has nothing to lose.
    let caution = kind.caution(change).filter(|_| !review.is_new);
    review.takes_away |= caution.is_some();
    review.words.extend(caution.map(|caution| caution.message));
}
