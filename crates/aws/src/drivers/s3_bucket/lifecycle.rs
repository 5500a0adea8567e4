//! A bucket's lifecycle rules.

use aws_sdk_s3::primitives::DateTime;
use aws_sdk_s3::types::{
    self, AbortIncompleteMultipartUpload, BucketLifecycleConfiguration, LifecycleExpiration,
    LifecycleRule, LifecycleRuleAndOperator, LifecycleRuleFilter, NoncurrentVersionExpiration,
    NoncurrentVersionTransition, TransitionDefaultMinimumObjectSize,
};
use chrono::NaiveTime;
use ensured_core::kinds::s3_bucket::lifecycle;
use ensured_core::kinds::s3_bucket::lifecycle::{ENABLED, Rule, Transition};
use ensured_core::kinds::s3_bucket::{LIFECYCLE_RULES, SCHEMA};
use ensured_core::model::object::Object;
use ensured_core::rules::writes::FieldWrite;
use serde_json::Value;

use super::settings::tag;
use super::{Bucket, request, unless_unset};
use crate::entries::{self, Shown};
use crate::{Outcome, iam};

fn day(date: Option<&DateTime>) -> Option<String> {
    Some(iam::moment(date?)?.date_naive().to_string())
}

fn midnight(day: Option<&str>) -> Option<DateTime> {
    Some(DateTime::from_secs(
        lifecycle::day(day?)?
            .and_time(NaiveTime::MIN)
            .and_utc()
            .timestamp(),
    ))
}

#[allow(deprecated, reason = "old rules have their prefix outside the filter")]
fn shown(raw: LifecycleRule) -> Shown<LifecycleRule> {
    let wide = |number: Option<i32>| number.map(i64::from);
    let (filter, expiration, noncurrent) = (
        raw.filter(),
        raw.expiration(),
        raw.noncurrent_version_expiration(),
    );
    let and = filter.and_then(LifecycleRuleFilter::and);
    let tags = filter
        .and_then(LifecycleRuleFilter::tag)
        .into_iter()
        .chain(and.into_iter().flat_map(|and| and.tags()));
    let class = |class: Option<&types::TransitionStorageClass>| {
        class.map(|class| class.as_str().to_owned())
    };
    let current = |step: &types::Transition| Transition {
        days: wide(step.days),
        date: day(step.date()),
        storage_class: class(step.storage_class()),
        newer_noncurrent_versions: None,
    };
    let earlier = |step: &NoncurrentVersionTransition| Transition {
        days: wide(step.noncurrent_days),
        date: None,
        storage_class: class(step.storage_class()),
        newer_noncurrent_versions: wide(step.newer_noncurrent_versions),
    };
    let rule = Rule {
        status: Some(raw.status.as_str().to_owned()),
        prefix: and
            .and_then(|and| and.prefix())
            .or(filter.and_then(|it| it.prefix()))
            .or(raw.prefix())
            .map(str::to_owned),
        tags: tags
            .map(|tag| (tag.key.clone(), tag.value.clone()))
            .collect(),
        object_size_greater_than: and
            .and_then(|and| and.object_size_greater_than)
            .or(filter.and_then(|it| it.object_size_greater_than)),
        object_size_less_than: and
            .and_then(|and| and.object_size_less_than)
            .or(filter.and_then(|it| it.object_size_less_than)),
        expiration_days: wide(expiration.and_then(|it| it.days)),
        expiration_date: day(expiration.and_then(|it| it.date())),
        expired_object_delete_marker: expiration
            .is_some_and(|it| it.expired_object_delete_marker == Some(true)),
        transitions: raw.transitions().iter().map(current).collect(),
        noncurrent_expiration_days: wide(noncurrent.and_then(|it| it.noncurrent_days)),
        newer_noncurrent_versions: wide(noncurrent.and_then(|it| it.newer_noncurrent_versions)),
        noncurrent_transitions: raw
            .noncurrent_version_transitions()
            .iter()
            .map(earlier)
            .collect(),
        abort_incomplete_multipart_upload_days: wide(
            raw.abort_incomplete_multipart_upload()
                .and_then(|it| it.days_after_initiation),
        ),
    };
    Shown {
        key: raw.id().unwrap_or_default().to_owned(),
        value: rule.clean(),
        raw,
    }
}

fn filter(rule: &Rule) -> Outcome<LifecycleRuleFilter> {
    let mut tags: Vec<_> = rule
        .tags
        .iter()
        .map(|(key, value)| tag((key, value)))
        .collect::<Outcome<_>>()?;
    let filter = LifecycleRuleFilter::builder();
    let filter = match rule.conditions() {
        0 => filter.prefix(""),
        1 => filter
            .set_prefix(rule.prefix.clone())
            .set_tag(tags.pop())
            .set_object_size_greater_than(rule.object_size_greater_than)
            .set_object_size_less_than(rule.object_size_less_than),
        _ => filter.and(
            LifecycleRuleAndOperator::builder()
                .set_prefix(rule.prefix.clone())
                .set_tags(Some(tags))
                .set_object_size_greater_than(rule.object_size_greater_than)
                .set_object_size_less_than(rule.object_size_less_than)
                .build(),
        ),
    };
    Ok(filter.build())
}

fn build(id: &str, entry: &Value) -> Outcome<LifecycleRule> {
    let rule = Rule::of(entry);
    let narrow = |number: Option<i64>| number.map(|number| number as i32);
    let expiration = LifecycleExpiration::builder()
        .set_days(narrow(rule.expiration_days))
        .set_date(midnight(rule.expiration_date.as_deref()))
        .set_expired_object_delete_marker(rule.expired_object_delete_marker.then_some(true));
    let current = |step: &Transition| {
        types::Transition::builder()
            .set_days(narrow(step.days))
            .set_date(midnight(step.date.as_deref()))
            .set_storage_class(step.storage_class.as_deref().map(Into::into))
            .build()
    };
    let earlier = |step: &Transition| {
        NoncurrentVersionTransition::builder()
            .set_noncurrent_days(narrow(step.days))
            .set_newer_noncurrent_versions(narrow(step.newer_noncurrent_versions))
            .set_storage_class(step.storage_class.as_deref().map(Into::into))
            .build()
    };
    let noncurrent = |days| {
        NoncurrentVersionExpiration::builder()
            .noncurrent_days(days)
            .set_newer_noncurrent_versions(narrow(rule.newer_noncurrent_versions))
            .build()
    };
    let abort = |days| {
        AbortIncompleteMultipartUpload::builder()
            .days_after_initiation(days)
            .build()
    };
    Ok(LifecycleRule::builder()
        .id(id)
        .status(rule.status.as_deref().unwrap_or(ENABLED).into())
        .filter(filter(&rule)?)
        .set_expiration(
            Some(expiration)
                .filter(|it| *it != LifecycleExpiration::builder())
                .map(|it| it.build()),
        )
        .set_transitions(Some(rule.transitions.iter().map(current).collect()))
        .set_noncurrent_version_expiration(narrow(rule.noncurrent_expiration_days).map(noncurrent))
        .set_noncurrent_version_transitions(Some(
            rule.noncurrent_transitions.iter().map(earlier).collect(),
        ))
        .set_abort_incomplete_multipart_upload(
            narrow(rule.abort_incomplete_multipart_upload_days).map(abort),
        )
        .build()?)
}

/// S3 refuses a rule of the first form beside one that has a filter. Its meaning stays.
#[allow(deprecated)]
fn move_prefix_into_filter(rule: &mut LifecycleRule) {
    let prefix = rule.prefix.take();
    rule.filter.get_or_insert_with(|| {
        types::LifecycleRuleFilter::builder()
            .set_prefix(prefix)
            .build()
    });
}

impl Bucket<'_> {
    async fn lifecycle(
        &self,
    ) -> Outcome<(
        Vec<Shown<LifecycleRule>>,
        Option<TransitionDefaultMinimumObjectSize>,
    )> {
        let outcome = self
            .aws
            .call("s3:GetLifecycleConfiguration", || {
                request!(self, get_bucket_lifecycle_configuration).send()
            })
            .await;
        Ok(unless_unset(outcome, "NoSuchLifecycleConfiguration")?
            .map(|answer| {
                (
                    answer.rules.into_iter().flatten().map(shown).collect(),
                    answer.transition_default_minimum_object_size,
                )
            })
            .unwrap_or_default())
    }

    pub(super) async fn read_lifecycle(&self, object: &mut Object) -> Outcome<()> {
        let (rules, minimum_size) = self.lifecycle().await?;
        for Shown { key, value, .. } in rules {
            object
                .values
                .set_part(&SCHEMA, LIFECYCLE_RULES, &key, value);
        }
        let name = "aws_s3_bucket_lifecycle_configuration.transition_default_minimum_object_size";
        object.note_other(
            name,
            minimum_size.as_ref().map(|size| size.as_str()),
            "all_storage_classes_128K",
        );
        Ok(())
    }

    pub(super) async fn write_lifecycle(&self, write: &FieldWrite<'_>) -> Outcome<()> {
        const ACTION: &str = "s3:PutLifecycleConfiguration";
        let (shown, minimum_size) = self.lifecycle().await?;
        let mut rules =
            entries::to_send(write, LIFECYCLE_RULES, shown, entries::Read::MayLag, build)?;
        if rules.iter().any(|rule| rule.filter.is_some()) {
            rules.iter_mut().for_each(move_prefix_into_filter);
        }
        if rules.is_empty() {
            return self
                .aws
                .change(ACTION, || request!(self, delete_bucket_lifecycle).send())
                .await
                .map(drop);
        }
        // Left out, the minimum size would go back to S3's default for everyone's rules.
        let request = request!(self, put_bucket_lifecycle_configuration)
            .lifecycle_configuration(
                BucketLifecycleConfiguration::builder()
                    .set_rules(Some(rules))
                    .build()?,
            )
            .set_transition_default_minimum_object_size(minimum_size);
        self.aws
            .change(ACTION, || request.clone().send())
            .await
            .map(drop)
    }
}
