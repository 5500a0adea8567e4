//! The calls for `iam_policy`.

use async_trait::async_trait;
use aws_sdk_iam::types::{Policy, PolicyScopeType};
use serde_json::Value;

use ensured_core::kinds::iam_policy::{PolicyField, SCHEMA};
use ensured_core::model::kind::CloudUser;
use ensured_core::model::object::Object;
use ensured_core::model::statements;
use ensured_core::model::values::Values;
use ensured_core::policy;
use ensured_core::rules::writes::FieldWrite;

use crate::rights::{OWN_PATH, Reach, allow, deny};
use crate::{CloudError, Driver, OrMissing, Outcome, Session, iam};

const MAX_VERSIONS: usize = 5;

pub struct IamPolicyDriver;

async fn local_policies(aws: &Session) -> Outcome<Vec<Policy>> {
    let request = aws
        .iam()
        .list_policies()
        .scope(PolicyScopeType::Local)
        .max_items(1000);
    let send = |marker| request.clone().set_marker(marker).send();
    aws.pages("iam:ListPolicies", send, |page| {
        (page.policies.unwrap_or_default(), page.marker)
    })
    .await
}

async fn read_policy(aws: &Session, arn: &str) -> Outcome<Option<Object>> {
    let client = aws.iam();
    let answer = aws
        .call("iam:GetPolicy", || {
            client.get_policy().policy_arn(arn).send()
        })
        .await
        .or_missing()?;
    let Some(policy) = answer.and_then(|answer| answer.policy) else {
        return Ok(None);
    };
    let send = || {
        client
            .get_policy_version()
            .policy_arn(arn)
            .set_version_id(policy.default_version_id.clone())
            .send()
    };
    let Some(version) = aws.call("iam:GetPolicyVersion", send).await.or_missing()? else {
        return Ok(None);
    };

    let (name, id) = (
        policy.policy_name().unwrap_or_default(),
        policy.policy_id().unwrap_or_default(),
    );
    let mut object = iam::object(
        &SCHEMA,
        policy.arn().unwrap_or(arn),
        name,
        id,
        policy.tags(),
    );
    let document = version
        .policy_version()
        .and_then(|version| version.document());
    statements::note(
        &mut object.values,
        &SCHEMA,
        document.map(iam::decode).unwrap_or_default(),
    );
    object.values.set(&SCHEMA, "path", policy.path());
    object
        .values
        .set(&SCHEMA, "description", iam::filled(policy.description()));
    Ok(Some(object))
}

/// Deletes the oldest versions, never the one in use, until `keep` are left.
async fn prune(aws: &Session, arn: &str, keep: usize) -> Outcome<()> {
    let client = aws.iam();
    let send = |marker| {
        client
            .list_policy_versions()
            .policy_arn(arn)
            .set_marker(marker)
            .send()
    };
    let mut versions = aws
        .pages("iam:ListPolicyVersions", send, |page| {
            (page.versions.unwrap_or_default(), page.marker)
        })
        .await?;
    let excess = versions.len().saturating_sub(keep);
    versions.retain(|version| !version.is_default_version);
    versions.sort_by_key(|version| {
        version
            .version_id()
            .and_then(|id| id.trim_start_matches('v').parse::<u64>().ok())
    });
    for version in versions.iter().take(excess) {
        let send = || {
            client
                .delete_policy_version()
                .policy_arn(arn)
                .set_version_id(version.version_id.clone())
                .send()
        };
        aws.call("iam:DeletePolicyVersion", send)
            .await
            .or_missing()?;
    }
    Ok(())
}

#[async_trait]
impl Driver for IamPolicyDriver {
    fn cost_of_look(&self, _last: Option<&Object>) -> (&'static str, u32) {
        ("iam", 2)
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        if let Some(arn) = arn
            && let Some(object) = read_policy(aws, arn).await?
        {
            return Ok(Some(object));
        }
        // Given an ARN in place of a name, there is nothing else to look for.
        if arn == Some(name) {
            return Ok(None);
        }
        // A name is unique whatever its path and case, but GetPolicy needs both to be right.
        let policies = local_policies(aws).await?;
        let found = policies.iter().find(|policy| {
            policy
                .policy_name()
                .is_some_and(|other| other.eq_ignore_ascii_case(name))
        });
        match found.and_then(Policy::arn) {
            Some(arn) => read_policy(aws, arn).await,
            None => Ok(None),
        }
    }

    async fn create(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        let request = aws
            .iam()
            .create_policy()
            .policy_name(name)
            .policy_document(policy::text(&statements::for_aws(&SCHEMA, values)))
            .set_path(iam::owned(values, "path"))
            .set_description(iam::owned(values, "description"))
            .set_tags(iam::tag_list(values)?);
        aws.call("iam:CreatePolicy", || request.clone().send())
            .await
            .map(drop)
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let (client, arn) = (aws.iam(), object.arn());
        match write.field() {
            PolicyField::Policy | PolicyField::PolicyStatements => {
                prune(aws, arn, MAX_VERSIONS - 1).await?;
                let request = client
                    .create_policy_version()
                    .policy_arn(arn)
                    .policy_document(policy::text(&write.policy()))
                    .set_as_default(true);
                aws.change("iam:CreatePolicyVersion", || request.clone().send())
                    .await?;
            }
            PolicyField::Path | PolicyField::Description => {
                return Err(CloudError::immutable(write));
            }
            PolicyField::Tags => {
                for (key, value) in write.parts() {
                    match value.as_str() {
                        Some(value) => {
                            let request = client
                                .tag_policy()
                                .policy_arn(arn)
                                .tags(iam::tag(key, value)?);
                            aws.change("iam:TagPolicy", || request.clone().send())
                                .await?;
                        }
                        None => {
                            let request = client.untag_policy().policy_arn(arn).tag_keys(key);
                            aws.change("iam:UntagPolicy", || request.clone().send())
                                .await?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    async fn users(&self, aws: &Session, object: &Object) -> Outcome<Vec<CloudUser>> {
        let request = aws
            .iam()
            .list_entities_for_policy()
            .policy_arn(object.arn());
        let send = |marker| request.clone().set_marker(marker).send();
        aws.pages("iam:ListEntitiesForPolicy", send, |page| {
            let roles = page
                .policy_roles()
                .iter()
                .map(|role| ("iam_role", role.role_name()));
            let users = page
                .policy_users()
                .iter()
                .map(|user| ("iam_user", user.user_name()));
            let groups = page
                .policy_groups()
                .iter()
                .map(|group| ("iam_group", group.group_name()));
            let all = roles
                .chain(users)
                .chain(groups)
                .map(|(kind, name)| CloudUser::new(kind, name.unwrap_or_default()));
            (all.collect(), page.marker.clone())
        })
        .await
    }

    async fn delete(&self, aws: &Session, object: &Object) -> Outcome<()> {
        prune(aws, object.arn(), 1).await.or_missing()?;
        let request = aws.iam().delete_policy().policy_arn(object.arn());
        let deleted = aws.call_through_lag(
            "iam:DeletePolicy",
            |error| error.code == "DeleteConflict",
            || request.clone().send(),
        );
        deleted.await.or_missing().map(drop)
    }

    async fn list(&self, aws: &Session) -> Outcome<Vec<String>> {
        Ok(local_policies(aws)
            .await?
            .into_iter()
            .filter_map(|policy| policy.policy_name)
            .collect())
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let writes = "CreatePolicy CreatePolicyVersion DeletePolicyVersion TagPolicy UntagPolicy DeletePolicy";
        let mut statements = vec![
            allow(
                "PoliciesRead",
                "iam",
                "GetPolicy GetPolicyVersion ListPolicies ListPolicyVersions ListEntitiesForPolicy",
                "*",
            ),
            allow("PoliciesWrite", "iam", writes, reach.writable("policy")),
            deny(
                "NotItsOwnPolicies",
                "iam",
                writes,
                reach
                    .account
                    .arn("iam", None, &format!("policy{OWN_PATH}*")),
            ),
        ];
        statements.extend(
            reach
                .guardrails
                .permissions_boundary
                .as_deref()
                .map(|arn| deny("NotTheBoundary", "iam", writes, arn)),
        );
        statements
    }
}
