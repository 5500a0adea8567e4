//! A bucket's settings, its policy and its tags.

use aws_sdk_s3::types::{
    BucketVersioningStatus, PublicAccessBlockConfiguration, ServerSideEncryptionByDefault,
    ServerSideEncryptionConfiguration, ServerSideEncryptionRule, Tag, Tagging,
    VersioningConfiguration,
};
use ensured_core::kinds::s3_bucket::{SCHEMA, blocking, blocks_of};
use ensured_core::model::address::Address;
use ensured_core::model::object::{MARKER_TAG, Object};
use ensured_core::model::statements;
use ensured_core::policy;
use ensured_core::rules::writes::FieldWrite;

use futures_util::future::join4;

use super::{Bucket, request, unless_unset};
use crate::{CloudError, Outcome, iam, tags};

pub(super) fn tag((key, value): (&str, &str)) -> Outcome<Tag> {
    Ok(Tag::builder().key(key).value(value).build()?)
}

impl Bucket<'_> {
    async fn encryption(&self) -> Outcome<Option<ServerSideEncryptionRule>> {
        let outcome = self
            .aws
            .call("s3:GetEncryptionConfiguration", || {
                request!(self, get_bucket_encryption).send()
            })
            .await;
        let answer = unless_unset(outcome, "ServerSideEncryptionConfigurationNotFoundError")?;
        Ok(answer.and_then(|answer| answer.server_side_encryption_configuration?.rules.pop()))
    }

    pub(super) async fn read_settings(&self, object: &mut Object) -> Outcome<()> {
        let (rule, blocks, versioning, policy) = join4(
            self.encryption(),
            self.aws.call("s3:GetBucketPublicAccessBlock", || {
                request!(self, get_public_access_block).send()
            }),
            self.aws.call("s3:GetBucketVersioning", || {
                request!(self, get_bucket_versioning).send()
            }),
            self.aws.call("s3:GetBucketPolicy", || {
                request!(self, get_bucket_policy).send()
            }),
        )
        .await;
        let rule = rule?;
        if let Some(rule) = &rule {
            const RULE: &str = "aws_s3_bucket_server_side_encryption_configuration.rule";
            let blocked = rule.blocked_encryption_types().map(|blocked| {
                Vec::from_iter(blocked.encryption_type().iter().map(|it| it.as_str()))
            });
            object.note_other(
                &format!("{RULE}.bucket_key_enabled"),
                rule.bucket_key_enabled,
                false,
            );
            object.note_other(&format!("{RULE}.blocked_encryption_types"), blocked, ());
        }
        let values = &mut object.values;
        let blocks = unless_unset(blocks, "NoSuchPublicAccessBlockConfiguration")?
            .and_then(|answer| answer.public_access_block_configuration);
        let flags = blocks.map(|it| {
            [
                it.block_public_acls,
                it.ignore_public_acls,
                it.block_public_policy,
                it.restrict_public_buckets,
            ]
        });
        values.set(
            &SCHEMA,
            "block_public_access",
            blocking(flags.unwrap_or_default().map(Option::unwrap_or_default)),
        );

        values.set(
            &SCHEMA,
            "versioning",
            versioning?.status == Some(BucketVersioningStatus::Enabled),
        );

        let default = rule.and_then(|rule| rule.apply_server_side_encryption_by_default);
        values.set(
            &SCHEMA,
            "sse_algorithm",
            default
                .as_ref()
                .map_or("AES256", |default| default.sse_algorithm.as_str()),
        );
        values.set(
            &SCHEMA,
            "kms_key_id",
            default
                .as_ref()
                .and_then(|default| iam::filled(default.kms_master_key_id())),
        );

        let text = unless_unset(policy, "NoSuchBucketPolicy")?.and_then(|answer| answer.policy);
        statements::note(
            values,
            &SCHEMA,
            text.as_deref().map(iam::decode).unwrap_or_default(),
        );
        Ok(())
    }

    pub(super) async fn read_tags(&self) -> Outcome<tags::Map> {
        let outcome = self
            .aws
            .call("s3:GetBucketTagging", || {
                request!(self, get_bucket_tagging).send()
            })
            .await;
        let all = unless_unset(outcome, "NoSuchTagSet")?
            .into_iter()
            .flat_map(|answer| answer.tag_set);
        Ok(all.map(|tag| (tag.key, tag.value)).collect())
    }

    pub(super) async fn write_blocks(&self, write: &FieldWrite<'_>) -> Outcome<()> {
        let [block_acls, ignore_acls, block_policy, restrict] = blocks_of(&write.after());
        let blocks = PublicAccessBlockConfiguration::builder()
            .block_public_acls(block_acls)
            .ignore_public_acls(ignore_acls)
            .block_public_policy(block_policy)
            .restrict_public_buckets(restrict);
        let request = request!(self, put_public_access_block)
            .public_access_block_configuration(blocks.build());
        self.aws
            .change("s3:PutBucketPublicAccessBlock", || request.clone().send())
            .await
            .map(drop)
    }

    pub(super) async fn write_versioning(&self, write: &FieldWrite<'_>) -> Outcome<()> {
        let status = if write.after() == true {
            BucketVersioningStatus::Enabled
        } else {
            BucketVersioningStatus::Suspended
        };
        let request = request!(self, put_bucket_versioning)
            .versioning_configuration(VersioningConfiguration::builder().status(status).build());
        self.aws
            .change("s3:PutBucketVersioning", || request.clone().send())
            .await
            .map(drop)
    }

    /// The rule also says whether there is a bucket key and which types are blocked, and that stays.
    pub(super) async fn write_encryption(&self, write: &FieldWrite<'_>) -> Outcome<()> {
        let values = write.result();
        let default = ServerSideEncryptionByDefault::builder()
            .set_sse_algorithm(values.text("sse_algorithm").map(Into::into))
            .set_kms_master_key_id(iam::owned(&values, "kms_key_id"));
        let mut rule = self
            .encryption()
            .await?
            .unwrap_or_else(|| ServerSideEncryptionRule::builder().build());
        rule.apply_server_side_encryption_by_default = Some(default.build()?);
        let request = request!(self, put_bucket_encryption).server_side_encryption_configuration(
            ServerSideEncryptionConfiguration::builder()
                .rules(rule)
                .build()?,
        );
        self.aws
            .change("s3:PutEncryptionConfiguration", || request.clone().send())
            .await
            .map(drop)
    }

    pub(super) async fn write_policy(&self, write: &FieldWrite<'_>) -> Outcome<()> {
        let document = write.policy();
        if document.is_null() {
            return self
                .aws
                .change("s3:DeleteBucketPolicy", || {
                    request!(self, delete_bucket_policy).send()
                })
                .await
                .map(drop);
        }
        let request = request!(self, put_bucket_policy).policy(policy::text(&document));
        let is_just_unblocked = *write.present.get("block_public_access") != true
            && write
                .recent
                .iter()
                .any(|key| &**key == "block_public_access");
        let may_be_lag = |error: &CloudError| {
            error.may_be_new(write.name_check)
                || (is_just_unblocked
                    && (error.is_blocked_as_public()
                        || error.says("AccessDenied", "Access Denied")))
        };
        self.aws
            .call_through_lag("s3:PutBucketPolicy", may_be_lag, || request.clone().send())
            .await
            .map(drop)
    }

    /// One call replaces them all, so it carries those seen earlier and those seen just now.
    pub(super) async fn write_tags(&self, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let mut all = self.read_tags().await?;
        all.extend(object.marker.map(|id| (MARKER_TAG.into(), id.to_string())));
        let is_recent = |key: &str| {
            write
                .recent
                .contains(&SCHEMA.key(&Address::of_part("tags", key)))
        };
        all.retain(|key, _| !is_recent(key) && write.parts().all(|(changed, _)| changed != key));
        all.extend(tags::map(&write.result()));
        self.put_tags(&all).await
    }

    pub(super) async fn put_tags(&self, all: &tags::Map) -> Outcome<()> {
        if all.is_empty() {
            return self
                .aws
                .change("s3:PutBucketTagging", || {
                    request!(self, delete_bucket_tagging).send()
                })
                .await
                .map(drop);
        }
        let set = all
            .iter()
            .map(|(key, value)| tag((key, value)))
            .collect::<Outcome<_>>()?;
        let request = request!(self, put_bucket_tagging)
            .tagging(Tagging::builder().set_tag_set(Some(set)).build()?);
        self.aws
            .change("s3:PutBucketTagging", || request.clone().send())
            .await
            .map(drop)
    }
}
