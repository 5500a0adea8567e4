//! The calls for `kms_key`.

mod create;

use async_trait::async_trait;
use aws_sdk_kms::Client;
use aws_sdk_kms::types::{AliasListEntry, KeyMetadata, KeyState, Tag};
use ensured_core::Time;
use ensured_core::kinds::kms_key::{ALIAS_TAG, KeyField, SCHEMA, halt, outputs};
use ensured_core::model::kind::CloudUser;
use ensured_core::model::object::Object;
use ensured_core::model::statements;
use ensured_core::model::values::Values;
use ensured_core::policy;
use ensured_core::rules::writes::FieldWrite;
use futures_util::future::join3;
use serde_json::Value;

use crate::rights::{Reach, allow};
use crate::{Driver, OrMissing, Outcome, Session, iam, tags};

/// The longest that KMS allows, as what a key has encrypted is lost with it.
const DAYS_TO_DELETION: i32 = 30;
/// The only name that a key's policy can have.
const POLICY_NAME: &str = "default";

pub struct KmsKeyDriver;

fn tag((key, value): (&str, &str)) -> Outcome<Tag> {
    Ok(Tag::builder().tag_key(key).tag_value(value).build()?)
}

/// By its id or by an alias.
async fn describe(aws: &Session, key: &str) -> Outcome<Option<KeyMetadata>> {
    let request = aws.client(Client::new).describe_key().key_id(key);
    let answer = aws
        .call("kms:DescribeKey", || request.clone().send())
        .await
        .or_missing()?;
    Ok(answer.and_then(|answer| answer.key_metadata))
}

async fn read_tags(aws: &Session, id: &str) -> Outcome<tags::Map> {
    let request = aws.client(Client::new).list_resource_tags().key_id(id);
    let send = |marker| request.clone().set_marker(marker).send();
    let all = aws
        .pages("kms:ListResourceTags", send, |page| {
            (page.tags.unwrap_or_default(), page.next_marker)
        })
        .await?;
    Ok(all
        .into_iter()
        .map(|tag| (tag.tag_key, tag.tag_value))
        .collect())
}

async fn aliases(aws: &Session, id: Option<&str>) -> Outcome<Vec<AliasListEntry>> {
    let request = aws
        .client(Client::new)
        .list_aliases()
        .set_key_id(id.map(str::to_owned))
        .limit(100);
    let send = |marker| request.clone().set_marker(marker).send();
    aws.pages("kms:ListAliases", send, |page| {
        (page.aliases.unwrap_or_default(), page.next_marker)
    })
    .await
}

async fn schedule_deletion(aws: &Session, id: &str) -> Outcome<()> {
    let request = aws
        .client(Client::new)
        .schedule_key_deletion()
        .key_id(id)
        .pending_window_in_days(DAYS_TO_DELETION);
    match aws
        .call("kms:ScheduleKeyDeletion", || request.clone().send())
        .await
        .or_missing()
    {
        Err(error) if error.says("KMSInvalidStateException", "pending deletion") => Ok(()),
        outcome => outcome.map(drop),
    }
}

async fn read(aws: &Session, alias: &str, key: KeyMetadata) -> Outcome<Object> {
    let (kms, id) = (aws.client(Client::new), key.key_id());
    let mut object = Object {
        name: alias.to_owned(),
        unique_id: id.to_owned(),
        outputs: outputs(&aws.account().await?, aws.region(), alias, Some(id)).into(),
        not_ready: key.key_state != Some(KeyState::Enabled),
        ..Default::default()
    };
    let deletion = key
        .deletion_date()
        .and_then(|at| Time::from_timestamp(at.secs(), 0));
    object.halt = key
        .key_state()
        .and_then(|state| halt(state.as_str(), deletion, object.arn()));
    object
        .values
        .set(&SCHEMA, "description", iam::filled(key.description()));
    let (rotation, policy, all) = join3(
        aws.call("kms:GetKeyRotationStatus", || {
            kms.get_key_rotation_status().key_id(id).send()
        }),
        aws.call("kms:GetKeyPolicy", || {
            kms.get_key_policy()
                .key_id(id)
                .policy_name(POLICY_NAME)
                .send()
        }),
        read_tags(aws, id),
    )
    .await;
    let (rotates, period) = match rotation {
        // An asymmetric key, or one with imported material.
        Err(error) if error.code == "UnsupportedOperationException" => (false, None),
        outcome => {
            outcome.map(|status| (status.key_rotation_enabled, status.rotation_period_in_days))?
        }
    };
    object.note_other(
        "aws_kms_key.rotation_period_in_days",
        period.filter(|_| rotates),
        365,
    );
    object.note_other(
        "aws_kms_key.key_usage",
        key.key_usage().map(|usage| usage.as_str()),
        "ENCRYPT_DECRYPT",
    );
    object.note_other(
        "aws_kms_key.customer_master_key_spec",
        key.key_spec().map(|spec| spec.as_str()),
        "SYMMETRIC_DEFAULT",
    );
    object.note_other("aws_kms_key.multi_region", key.multi_region(), false);
    object.note_other("aws_kms_key.is_enabled", key.enabled(), true);
    object.note_other(
        "aws_kms_key.custom_key_store_id",
        key.custom_key_store_id(),
        "",
    );
    object.note_other(
        "aws_kms_key.xks_key_id",
        key.xks_key_configuration()
            .and_then(|external| external.id()),
        "",
    );
    object.values.set(&SCHEMA, "enable_key_rotation", rotates);
    statements::note(
        &mut object.values,
        &SCHEMA,
        policy?.policy().map(iam::decode).unwrap_or_default(),
    );
    let mut all = all?;
    all.remove(ALIAS_TAG);
    tags::note(&mut object, &SCHEMA, &all);
    Ok(object)
}

#[async_trait]
impl Driver for KmsKeyDriver {
    fn cost_of_look(&self, _last: Option<&Object>) -> (&'static str, u32) {
        ("kms", 4)
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        match describe(aws, name).await? {
            Some(key) => read(aws, name, key).await.or_missing(),
            None => Ok(None),
        }
    }

    async fn create(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        create::create(aws, name, values).await
    }

    async fn create_again(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        create::create_again(aws, name, values).await
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let (kms, id) = (aws.client(Client::new), object.unique_id.as_str());
        match write.field() {
            KeyField::Description => {
                let request = kms
                    .update_key_description()
                    .key_id(id)
                    .description(write.after().as_str().unwrap_or_default());
                aws.change("kms:UpdateKeyDescription", || request.clone().send())
                    .await?;
            }
            KeyField::Rotation if write.after() == true => {
                aws.change("kms:EnableKeyRotation", || {
                    kms.enable_key_rotation().key_id(id).send()
                })
                .await?;
            }
            KeyField::Rotation => {
                _ = aws
                    .change("kms:DisableKeyRotation", || {
                        kms.disable_key_rotation().key_id(id).send()
                    })
                    .await?
            }
            KeyField::Policy | KeyField::PolicyStatements => {
                let request = kms
                    .put_key_policy()
                    .key_id(id)
                    .policy_name(POLICY_NAME)
                    .policy(policy::text(&write.policy()));
                aws.put_policy("kms:PutKeyPolicy", write.name_check, || {
                    request.clone().send()
                })
                .await?;
            }
            KeyField::Tags => {
                for (key, value) in write.parts() {
                    match value.as_str() {
                        Some(value) => {
                            let request = kms.tag_resource().key_id(id).tags(tag((key, value))?);
                            aws.change("kms:TagResource", || request.clone().send())
                                .await?;
                        }
                        None => {
                            _ = aws
                                .change("kms:UntagResource", || {
                                    kms.untag_resource().key_id(id).tag_keys(key).send()
                                })
                                .await?
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// KMS does not know what a key has encrypted. Grants and other aliases are all that shows.
    async fn users(&self, aws: &Session, object: &Object) -> Outcome<Vec<CloudUser>> {
        let request = aws
            .client(Client::new)
            .list_grants()
            .key_id(&object.unique_id)
            .limit(5);
        let answer = aws
            .call("kms:ListGrants", || request.clone().send())
            .await?;
        let grants = answer
            .grants()
            .iter()
            .map(|grant| CloudUser::new("grant to", grant.grantee_principal().unwrap_or_default()));
        let names = aliases(aws, Some(&object.unique_id))
            .await?
            .into_iter()
            .filter_map(|alias| alias.alias_name);
        Ok(grants
            .chain(
                names
                    .filter(|name| *name != object.name)
                    .map(|name| CloudUser::new("kms_key", name)),
            )
            .collect())
    }

    /// The alias goes last, so that a delete that is cut short can find the key again.
    async fn delete(&self, aws: &Session, object: &Object) -> Outcome<()> {
        schedule_deletion(aws, &object.unique_id).await?;
        let request = aws
            .client(Client::new)
            .delete_alias()
            .alias_name(&object.name);
        aws.call("kms:DeleteAlias", || request.clone().send())
            .await
            .or_missing()
            .map(drop)
    }

    async fn list(&self, aws: &Session) -> Outcome<Vec<String>> {
        Ok(aliases(aws, None)
            .await?
            .into_iter()
            .filter_map(|alias| alias.alias_name)
            .collect())
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let actions = "DescribeKey GetKeyPolicy GetKeyRotationStatus ListResourceTags ListGrants CreateAlias DeleteAlias \
            UpdateKeyDescription EnableKeyRotation DisableKeyRotation PutKeyPolicy UntagResource ScheduleKeyDeletion";
        vec![
            // A key that does not exist yet has no ARN to be tagged under.
            allow(
                "KeysFindAndCreate",
                "kms",
                "ListKeys ListAliases CreateKey TagResource",
                "*",
            ),
            allow(
                "Keys",
                "kms",
                actions,
                reach.account.arn("kms", Some("*"), "*"),
            ),
        ]
    }
}
