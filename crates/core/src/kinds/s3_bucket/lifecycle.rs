//! One of a bucket's lifecycle rules.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::lenient;
use crate::kinds::readers;
use crate::model::types::Type;

pub const ENABLED: &str = "Enabled";
const CLASSES: [&str; 6] = [
    "STANDARD_IA",
    "ONEZONE_IA",
    "INTELLIGENT_TIERING",
    "GLACIER_IR",
    "GLACIER",
    "DEEP_ARCHIVE",
];

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// `None` is enabled.
    #[serde(with = "lenient::Text")]
    pub status: Option<String>,
    #[serde(with = "lenient::Text")]
    pub prefix: Option<String>,
    #[serde(with = "lenient::Labels")]
    pub tags: BTreeMap<String, String>,
    #[serde(with = "lenient::Integer")]
    pub object_size_greater_than: Option<i64>,
    #[serde(with = "lenient::Integer")]
    pub object_size_less_than: Option<i64>,
    #[serde(with = "lenient::Integer")]
    pub expiration_days: Option<i64>,
    #[serde(with = "lenient::Text")]
    pub expiration_date: Option<String>,
    #[serde(with = "lenient::Flag")]
    pub expired_object_delete_marker: bool,
    pub transitions: Vec<Transition>,
    #[serde(with = "lenient::Integer")]
    pub noncurrent_expiration_days: Option<i64>,
    #[serde(with = "lenient::Integer")]
    pub newer_noncurrent_versions: Option<i64>,
    pub noncurrent_transitions: Vec<Transition>,
    #[serde(with = "lenient::Integer")]
    pub abort_incomplete_multipart_upload_days: Option<i64>,
}

#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Transition {
    #[serde(with = "lenient::Integer")]
    pub days: Option<i64>,
    /// Only for current versions.
    #[serde(with = "lenient::Text")]
    pub date: Option<String>,
    #[serde(with = "lenient::Text")]
    pub storage_class: Option<String>,
    /// Only for the others.
    #[serde(with = "lenient::Integer")]
    pub newer_noncurrent_versions: Option<i64>,
}

const TRANSITION: Type = Type::Object(&[
    Type::Number.optional("days"),
    Type::Text.optional("date"),
    Type::Text.required("storage_class"),
]);
const NONCURRENT_TRANSITION: Type = Type::Object(&[
    Type::Number.required("days"),
    Type::Number.optional("newer_noncurrent_versions"),
    Type::Text.required("storage_class"),
]);
pub(super) const TYPE: Type = Type::Object(&[
    Type::Text.optional("status"),
    Type::Text.optional("prefix"),
    Type::Map(&Type::Text).optional("tags"),
    Type::Number.optional("object_size_greater_than"),
    Type::Number.optional("object_size_less_than"),
    Type::Number.optional("expiration_days"),
    Type::Text.optional("expiration_date"),
    Type::Flag.optional("expired_object_delete_marker"),
    Type::List(&TRANSITION).optional("transitions"),
    Type::Number.optional("noncurrent_expiration_days"),
    Type::Number.optional("newer_noncurrent_versions"),
    Type::List(&NONCURRENT_TRANSITION).optional("noncurrent_transitions"),
    Type::Number.optional("abort_incomplete_multipart_upload_days"),
]);

/// The day that a date stands for. S3 takes only midnights, in UTC.
pub fn day(date: &str) -> Option<NaiveDate> {
    date.trim().trim_end_matches("T00:00:00Z").parse().ok()
}

fn read_date(member: &str, date: &mut Option<String>) -> Result<(), String> {
    if let Some(text) = date {
        *text = day(text)
            .ok_or(format!("{member}: must be a day, as in 2030-01-31."))?
            .to_string();
    }
    Ok(())
}

fn check_range(member: &str, number: Option<i64>, least: i64, most: i64) -> Result<(), String> {
    let checked = number
        .map(|number| readers::within(&number.into(), least..=most))
        .transpose();
    checked.map(drop).map_err(|why| format!("{member}: {why}"))
}

impl Transition {
    fn read(&mut self, is_current: bool) -> Result<(), String> {
        let class = self
            .storage_class
            .as_deref()
            .ok_or("a transition needs `storage_class`.")?;
        self.storage_class = Some(
            readers::word(class, &CLASSES)
                .map_err(|why| format!("storage_class: {why}"))?
                .into(),
        );
        read_date("date", &mut self.date)?;
        check_range("days", self.days, 0, i32::MAX.into())?;
        check_range(
            "newer_noncurrent_versions",
            self.newer_noncurrent_versions,
            1,
            100,
        )?;
        match (
            is_current,
            self.days,
            &self.date,
            self.newer_noncurrent_versions,
        ) {
            (true, Some(_), None, None)
            | (true, None, Some(_), None)
            | (false, Some(_), None, _) => Ok(()),
            (true, ..) => Err(
                "each of `transitions` takes `storage_class`, and either `days` or `date`.".into(),
            ),
            (false, ..) => {
                Err("each of `noncurrent_transitions` needs `days`, and takes no `date`.".into())
            }
        }
    }
}

impl Rule {
    /// Of a clean entry.
    pub fn of(entry: &Value) -> Self {
        Self::deserialize(entry).unwrap_or_default()
    }

    pub fn clean(mut self) -> Value {
        self.status.take_if(|status| status == ENABLED);
        self.prefix.take_if(|prefix| prefix.is_empty());
        self.transitions.sort();
        self.noncurrent_transitions.sort();
        readers::pruned(json!(self))
    }

    /// How many conditions an object must meet. S3 wants more than one inside `And`.
    pub fn conditions(&self) -> usize {
        let sizes = [self.object_size_greater_than, self.object_size_less_than];
        self.prefix.iter().count() + self.tags.len() + sizes.iter().flatten().count()
    }

    fn check(&self) -> Result<(), String> {
        let spans = [
            ("expiration_days", self.expiration_days),
            (
                "noncurrent_expiration_days",
                self.noncurrent_expiration_days,
            ),
            (
                "abort_incomplete_multipart_upload_days",
                self.abort_incomplete_multipart_upload_days,
            ),
        ];
        spans
            .iter()
            .try_for_each(|(member, days)| check_range(member, *days, 1, i32::MAX.into()))?;
        check_range(
            "newer_noncurrent_versions",
            self.newer_noncurrent_versions,
            1,
            100,
        )?;
        check_range(
            "object_size_greater_than",
            self.object_size_greater_than,
            0,
            i64::MAX,
        )?;
        check_range(
            "object_size_less_than",
            self.object_size_less_than,
            self.object_size_greater_than.unwrap_or(0) + 1,
            i64::MAX,
        )?;
        let expiries = [
            self.expiration_days.is_some(),
            self.expiration_date.is_some(),
            self.expired_object_delete_marker,
        ];
        let acts = expiries.contains(&true)
            || spans.iter().any(|(_, days)| days.is_some())
            || self.transitions.len() + self.noncurrent_transitions.len() > 0;
        let tidies = self.expired_object_delete_marker
            || self.abort_incomplete_multipart_upload_days.is_some();
        Err(match () {
            _ if !acts => "does nothing. Give it `expiration_days`, `transitions` or another action.",
            _ if expiries.iter().filter(|is_set| **is_set).count() > 1 => {
                "takes only one of `expiration_days`, `expiration_date` and `expired_object_delete_marker`."
            }
            _ if self.newer_noncurrent_versions.is_some() && self.noncurrent_expiration_days.is_none() => {
                "`newer_noncurrent_versions` needs `noncurrent_expiration_days`."
            }
            _ if tidies && !self.tags.is_empty() => "cannot pick by `tags`, as delete markers and unfinished uploads have none.",
            _ if tidies && self.object_size_greater_than.or(self.object_size_less_than).is_some() => {
                "cannot pick by size, as delete markers and unfinished uploads have none. Give those a rule of their own."
            }
            _ => return self.check_order(),
        }
        .into())
    }

    fn check_order(&self) -> Result<(), String> {
        let current = (
            &self.transitions,
            self.expiration_days,
            self.expiration_date.as_ref(),
        );
        let earlier = (
            &self.noncurrent_transitions,
            self.noncurrent_expiration_days,
            None,
        );
        for (transitions, days, date) in [current, earlier] {
            let has_days = days.is_some() || transitions.iter().any(|it| it.days.is_some());
            let has_date = date.is_some() || transitions.iter().any(|it| it.date.is_some());
            let is_too_late = |it: &Transition| {
                (days.is_some() && it.days >= days) || (date.is_some() && it.date.as_ref() >= date)
            };
            let classes = BTreeSet::from_iter(transitions.iter().map(|it| &it.storage_class));
            return Err(match () {
                _ if has_days && has_date => "counts in days and in dates. Keep to one of the two.",
                _ if transitions.iter().any(is_too_late) => {
                    "must expire objects later than each of its transitions moves them."
                }
                _ if classes.len() < transitions.len() => {
                    "has two transitions to one storage class. Keep one."
                }
                _ => continue,
            }
            .into());
        }
        Ok(())
    }
}

pub(super) fn read(typed: &Value) -> Result<Value, String> {
    let mut rule: Rule = readers::members(typed)?;
    if let Some(status) = &mut rule.status {
        *status = readers::word(status, &[ENABLED, "Disabled"])
            .map_err(|why| format!("status: {why}"))?
            .into();
    }
    read_date("expiration_date", &mut rule.expiration_date)?;
    rule.transitions
        .iter_mut()
        .try_for_each(|transition| transition.read(true))?;
    rule.noncurrent_transitions
        .iter_mut()
        .try_for_each(|transition| transition.read(false))?;
    rule.check()?;
    Ok(rule.clean())
}

/// What the rule deletes, if anything.
pub(super) fn loss(entry: &Value) -> Option<String> {
    let rule = Rule::of(entry);
    let what = match (
        rule.expiration_days,
        &rule.expiration_date,
        rule.noncurrent_expiration_days,
    ) {
        _ if rule.status.is_some() => return None,
        (Some(days), ..) => format!("objects {days} days after they are made"),
        (_, Some(date), _) => format!("objects from {date} on"),
        (.., Some(days)) => format!("old versions {days} days after they are replaced"),
        _ => return None,
    };
    let place = rule
        .prefix
        .map_or("anywhere in the bucket".to_owned(), |prefix| {
            format!("under `{prefix}`")
        });
    Some(format!(
        "expires {what}, {place}, whichever consumer stored them. Where rules overlap, the shortest wins."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_people_type_gives_the_clean_form() {
        let typed = json!({"status": "enabled", "prefix": "", "tags": null, "expiration_date": "2030-01-31T00:00:00Z",
            "noncurrent_transitions": [{"days": "90", "storage_class": "glacier"}, {"days": 30, "date": null, "storage_class": "STANDARD_IA"}]});
        let clean = json!({"expiration_date": "2030-01-31",
            "noncurrent_transitions": [{"days": 30, "storage_class": "STANDARD_IA"}, {"days": 90, "storage_class": "GLACIER"}]});
        assert_eq!(read(&typed).unwrap(), clean);
        assert_eq!(read(&clean).unwrap(), clean);
    }

    #[test]
    fn what_s3_would_refuse_is_refused_with_its_cause() {
        for (typed, cause) in [
            (json!({"prefix": "a/"}), "does nothing"),
            (
                json!({"expiration_days": 0}),
                "expiration_days: must be from 1",
            ),
            (
                json!({"expiration_days": 1, "expired_object_delete_marker": true}),
                "only one",
            ),
            (json!({"expiration_date": "31/01/2030"}), "must be a day"),
            (
                json!({"transitions": [{"storage_class": "GLACIER"}]}),
                "either `days` or `date`",
            ),
            (
                json!({"tags": {"a": "b"}, "abort_incomplete_multipart_upload_days": 1}),
                "cannot pick by `tags`",
            ),
            (
                json!({"expiration_days": 1, "object_size_greater_than": 9, "object_size_less_than": 9}),
                "object_size_less_than",
            ),
            (json!({"expires": 1}), "expires"),
            (
                json!({"object_size_less_than": 9, "abort_incomplete_multipart_upload_days": 1}),
                "by size",
            ),
            (
                json!({"expiration_days": 30, "transitions": [{"days": 30, "storage_class": "GLACIER"}]}),
                "later than",
            ),
            (
                json!({"noncurrent_expiration_days": 9, "noncurrent_transitions": [{"days": 30, "storage_class": "GLACIER"}]}),
                "later than",
            ),
            (
                json!({"expiration_date": "2030-01-01", "transitions": [{"date": "2031-01-01", "storage_class": "GLACIER"}]}),
                "later than",
            ),
            (
                json!({"expiration_date": "2030-01-01", "transitions": [{"days": 1, "storage_class": "GLACIER"}]}),
                "days and in dates",
            ),
            (
                json!({"transitions": [{"days": 1, "storage_class": "GLACIER"}, {"days": 2, "storage_class": "GLACIER"}]}),
                "one storage class",
            ),
        ] {
            let why = read(&typed).unwrap_err();
            assert!(why.contains(cause), "{why}");
        }
    }

    #[test]
    fn only_an_enabled_rule_that_expires_something_loses_data() {
        let loses = |typed: Value| loss(&read(&typed).unwrap());
        assert!(
            loses(json!({"expiration_days": 9}))
                .unwrap()
                .contains("anywhere in the bucket")
        );
        assert!(
            loses(json!({"prefix": "a/", "noncurrent_expiration_days": 9}))
                .unwrap()
                .contains("under `a/`")
        );
        assert_eq!(
            loses(json!({"status": "Disabled", "expiration_days": 9})),
            None
        );
        assert_eq!(
            loses(json!({"abort_incomplete_multipart_upload_days": 1})),
            None
        );
    }
}
