//! The calls for `iam_instance_profile`.

use async_trait::async_trait;
use serde_json::Value;

use ensured_core::kinds::iam_instance_profile::{ProfileField, SCHEMA};
use ensured_core::model::object::Object;
use ensured_core::model::values::Values;
use ensured_core::rules::writes::FieldWrite;

use crate::rights::{Reach, allow, only_if};
use crate::{CloudError, Driver, OrMissing, Outcome, Session, iam};

pub struct InstanceProfileDriver;

#[async_trait]
impl Driver for InstanceProfileDriver {
    fn cost_of_look(&self, _last: Option<&Object>) -> (&'static str, u32) {
        ("iam", 1)
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        let request = aws.iam().get_instance_profile().instance_profile_name(name);
        let answer = aws
            .call("iam:GetInstanceProfile", || request.clone().send())
            .await
            .or_missing()?;
        Ok(answer
            .and_then(|answer| answer.instance_profile)
            .map(|profile| {
                let (name, id) = (&profile.instance_profile_name, &profile.instance_profile_id);
                let mut object = iam::object(&SCHEMA, &profile.arn, name, id, profile.tags());
                object.values.set(&SCHEMA, "path", profile.path());
                object.values.set(
                    &SCHEMA,
                    "role",
                    profile.roles.first().map(|role| role.role_name()),
                );
                object
            }))
    }

    async fn create(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        let request = aws
            .iam()
            .create_instance_profile()
            .instance_profile_name(name);
        let request = request
            .set_path(iam::owned(values, "path"))
            .set_tags(iam::tag_list(values)?);
        aws.call("iam:CreateInstanceProfile", || request.clone().send())
            .await
            .map(drop)
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let (client, profile) = (aws.iam(), object.name.as_str());
        match write.field() {
            ProfileField::Role => {
                if let Some(old) = write.before().as_str() {
                    let request = client
                        .remove_role_from_instance_profile()
                        .instance_profile_name(profile)
                        .role_name(old);
                    aws.call("iam:RemoveRoleFromInstanceProfile", || {
                        request.clone().send()
                    })
                    .await
                    .or_missing()?;
                }
                if let Some(new) = write.after().as_str() {
                    let not_yet_visible = |error: &CloudError| {
                        error.is_missing() || error.code == "InvalidParameterValue"
                    };
                    let request = client
                        .add_role_to_instance_profile()
                        .instance_profile_name(profile)
                        .role_name(new);
                    aws.call_through_lag("iam:AddRoleToInstanceProfile", not_yet_visible, || {
                        request.clone().send()
                    })
                    .await?;
                }
            }
            ProfileField::Path => return Err(CloudError::immutable(write)),
            ProfileField::Tags => {
                for (key, value) in write.parts() {
                    match value.as_str() {
                        Some(value) => {
                            let request = client
                                .tag_instance_profile()
                                .instance_profile_name(profile)
                                .tags(iam::tag(key, value)?);
                            aws.change("iam:TagInstanceProfile", || request.clone().send())
                                .await?;
                        }
                        None => {
                            let request = client
                                .untag_instance_profile()
                                .instance_profile_name(profile)
                                .tag_keys(key);
                            aws.change("iam:UntagInstanceProfile", || request.clone().send())
                                .await?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    async fn delete(&self, aws: &Session, object: &Object) -> Outcome<()> {
        let request = aws
            .iam()
            .delete_instance_profile()
            .instance_profile_name(&object.name);
        let send = || request.clone().send();
        aws.call_through_lag(
            "iam:DeleteInstanceProfile",
            |error| error.code == "DeleteConflict",
            send,
        )
        .await
        .or_missing()
        .map(drop)
    }

    async fn list(&self, aws: &Session) -> Outcome<Vec<String>> {
        let client = aws.iam();
        let send = |marker| client.list_instance_profiles().set_marker(marker).send();
        let profiles = aws
            .pages("iam:ListInstanceProfiles", send, |page| {
                (page.instance_profiles, page.marker)
            })
            .await?;
        Ok(profiles
            .into_iter()
            .map(|profile| profile.instance_profile_name)
            .collect())
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let writes = "CreateInstanceProfile AddRoleToInstanceProfile RemoveRoleFromInstanceProfile TagInstanceProfile \
                      UntagInstanceProfile DeleteInstanceProfile";
        let pass = allow("ProfilesPassRole", "iam", "PassRole", reach.roles_to_pass());
        vec![
            allow(
                "ProfilesRead",
                "iam",
                "GetInstanceProfile ListInstanceProfiles",
                "*",
            ),
            allow(
                "ProfilesReadRole",
                "iam",
                "GetRole GetRolePolicy ListRolePolicies ListAttachedRolePolicies",
                "*",
            ),
            allow(
                "ProfilesWrite",
                "iam",
                writes,
                reach.writable("instance-profile"),
            ),
            only_if(
                pass,
                "StringLike",
                "iam:PassedToService",
                Some("ec2.amazonaws.com*"),
            ),
        ]
    }
}
