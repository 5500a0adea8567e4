//! The calls for `iam_role`.

mod read;

use async_trait::async_trait;
use serde_json::Value;

use ensured_core::kinds::iam_role::{RoleField, SCHEMA};
use ensured_core::model::kind::CloudUser;
use ensured_core::model::object::Object;
use ensured_core::model::statements;
use ensured_core::model::values::Values;
use ensured_core::policy;
use ensured_core::rules::writes::FieldWrite;

use crate::rights::{ALL_ROLES_AT_ONCE, Reach, allow, deny, only_if, own_role_arns};
use crate::{CloudError, Driver, OrMissing, Outcome, Session, iam};

pub struct IamRoleDriver;

/// A principal or policy that was made a moment ago is refused like one that does not exist.
fn names_something_new(error: &CloudError) -> bool {
    error.is_unknown_principal() || error.is_missing()
}

fn duration(values: &Values) -> Option<i32> {
    values
        .get("max_session_duration")
        .as_i64()
        .map(|seconds| seconds as i32)
}

async fn write_inline_policy(
    aws: &Session,
    role: &str,
    name: &str,
    document: &Value,
) -> Outcome<()> {
    if document.is_null() {
        let request = aws
            .iam()
            .delete_role_policy()
            .role_name(role)
            .policy_name(name);
        aws.call("iam:DeleteRolePolicy", || request.clone().send())
            .await
            .or_missing()?;
    } else {
        let request = aws
            .iam()
            .put_role_policy()
            .role_name(role)
            .policy_name(name)
            .policy_document(policy::text(document));
        aws.change("iam:PutRolePolicy", || request.clone().send())
            .await?;
    }
    Ok(())
}

async fn write_attachment(aws: &Session, role: &str, arn: &str, is_attached: bool) -> Outcome<()> {
    if is_attached {
        let request = aws
            .iam()
            .attach_role_policy()
            .role_name(role)
            .policy_arn(arn);
        aws.change("iam:AttachRolePolicy", || request.clone().send())
            .await?;
    } else {
        let request = aws
            .iam()
            .detach_role_policy()
            .role_name(role)
            .policy_arn(arn);
        aws.call("iam:DetachRolePolicy", || request.clone().send())
            .await
            .or_missing()?;
    }
    Ok(())
}

async fn write_tag(aws: &Session, role: &str, key: &str, value: Option<&str>) -> Outcome<()> {
    if let Some(value) = value {
        let request = aws
            .iam()
            .tag_role()
            .role_name(role)
            .tags(iam::tag(key, value)?);
        aws.change("iam:TagRole", || request.clone().send()).await?;
    } else {
        let request = aws.iam().untag_role().role_name(role).tag_keys(key);
        aws.call("iam:UntagRole", || request.clone().send())
            .await
            .or_missing()?;
    }
    Ok(())
}

#[async_trait]
impl Driver for IamRoleDriver {
    fn cost_of_look(&self, last: Option<&Object>) -> (&'static str, u32) {
        let inline = last.map_or(0, |it| it.values.parts("inline_policies").count());
        ("iam", 3 + inline as u32)
    }

    async fn observe_all(&self, aws: &Session) -> Outcome<Vec<Object>> {
        read::all_roles(aws).await
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        read::role(aws, name, None).await.or_missing()
    }

    async fn observe_again(
        &self,
        aws: &Session,
        last: &Object,
        unread: &Values,
    ) -> Outcome<Option<Object>> {
        read::role(aws, &last.name, Some((last, unread)))
            .await
            .or_missing()
    }

    async fn create(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        let request = aws
            .iam()
            .create_role()
            .role_name(name)
            .assume_role_policy_document(policy::text(&statements::for_aws(&SCHEMA, values)))
            .set_path(iam::owned(values, "path"))
            .set_description(iam::owned(values, "description"))
            .set_max_session_duration(duration(values))
            .set_permissions_boundary(iam::owned(values, "permissions_boundary"))
            .set_tags(iam::tag_list(values)?);
        aws.call_through_lag("iam:CreateRole", names_something_new, || {
            request.clone().send()
        })
        .await
        .map(drop)
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let (client, role) = (aws.iam(), object.name.as_str());
        let after = write.after();
        match write.field() {
            RoleField::PermissionsBoundary => match after.as_str() {
                Some(arn) => {
                    let request = client
                        .put_role_permissions_boundary()
                        .role_name(role)
                        .permissions_boundary(arn);
                    aws.change("iam:PutRolePermissionsBoundary", || request.clone().send())
                        .await?;
                }
                None => {
                    let request = client.delete_role_permissions_boundary().role_name(role);
                    aws.call("iam:DeleteRolePermissionsBoundary", || {
                        request.clone().send()
                    })
                    .await
                    .or_missing()?;
                }
            },
            RoleField::AssumeRolePolicy | RoleField::TrustStatements => {
                let request = client
                    .update_assume_role_policy()
                    .role_name(role)
                    .policy_document(policy::text(&write.policy()));
                aws.put_policy("iam:UpdateAssumeRolePolicy", write.name_check, || {
                    request.clone().send()
                })
                .await?;
            }
            RoleField::Path => return Err(CloudError::immutable(write)),
            RoleField::Description | RoleField::MaxSessionDuration => {
                let values = write.result();
                let request = client
                    .update_role()
                    .role_name(role)
                    .set_max_session_duration(duration(&values))
                    .description(values.text("description").unwrap_or_default());
                aws.change("iam:UpdateRole", || request.clone().send())
                    .await?;
            }
            RoleField::InlinePolicies => {
                for (name, document) in write.parts() {
                    write_inline_policy(aws, role, name, document).await?;
                }
            }
            RoleField::ManagedPolicyArns => {
                for (arn, value) in write.parts() {
                    write_attachment(aws, role, arn, !value.is_null()).await?;
                }
            }
            RoleField::Tags => {
                for (key, value) in write.parts() {
                    write_tag(aws, role, key, value.as_str()).await?;
                }
            }
        }
        Ok(())
    }

    async fn users(&self, aws: &Session, object: &Object) -> Outcome<Vec<CloudUser>> {
        let request = aws
            .iam()
            .list_instance_profiles_for_role()
            .role_name(&object.name);
        let send = |marker| request.clone().set_marker(marker).send();
        let profiles = aws
            .pages("iam:ListInstanceProfilesForRole", send, |page| {
                (page.instance_profiles, page.marker)
            })
            .await?;
        Ok(profiles
            .into_iter()
            .map(|profile| CloudUser::new("iam_instance_profile", profile.instance_profile_name))
            .chain(iam::roles_trusting(aws, object.arn()).await?)
            .collect())
    }

    async fn delete(&self, aws: &Session, object: &Object) -> Outcome<()> {
        let request = aws.iam().delete_role().role_name(&object.name);
        let deleted = aws.call_through_lag(
            "iam:DeleteRole",
            |error| error.code == "DeleteConflict",
            || request.clone().send(),
        );
        deleted.await.or_missing().map(drop)
    }

    async fn list(&self, aws: &Session) -> Outcome<Vec<String>> {
        let roles = iam::roles_under(aws, "/").await?.into_iter();
        Ok(roles
            .filter(|role| !role.path.starts_with("/aws-service-role/"))
            .map(|role| role.role_name)
            .collect())
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let (guardrails, roles) = (&reach.guardrails, reach.writable("role"));
        let bounded = |statement| {
            only_if(
                statement,
                "ArnEquals",
                "iam:PermissionsBoundary",
                guardrails.permissions_boundary.clone(),
            )
        };
        let reads = "GetRole GetRolePolicy ListRoles ListRolePolicies ListAttachedRolePolicies ListInstanceProfilesForRole \
                     GetPolicy GetPolicyVersion";
        let attach = bounded(allow(
            "RolesAttach",
            "iam",
            "AttachRolePolicy",
            roles.clone(),
        ));
        let mut statements = vec![
            // On all roles, because a role that is missing has no path to match.
            allow("RolesRead", "iam", reads, "*"),
            allow(
                ALL_ROLES_AT_ONCE,
                "iam",
                "GetAccountAuthorizationDetails",
                "*",
            ),
            bounded(allow(
                "RolesGrant",
                "iam",
                "CreateRole PutRolePolicy PutRolePermissionsBoundary UpdateAssumeRolePolicy",
                roles.clone(),
            )),
            only_if(
                attach,
                "ArnLike",
                "iam:PolicyARN",
                guardrails
                    .allowed_managed_policies
                    .clone()
                    .filter(|list| !list.is_empty()),
            ),
            allow(
                "RolesKeep",
                "iam",
                "UpdateRole TagRole UntagRole DeleteRolePolicy DetachRolePolicy DeleteRole",
                roles.clone(),
            ),
        ];
        if guardrails
            .allowed_managed_policies
            .as_ref()
            .is_some_and(Vec::is_empty)
        {
            statements.retain(|statement| statement["Sid"] != "RolesAttach");
        }
        if guardrails.permissions_boundary.is_none() {
            statements.push(allow(
                "RolesUnbound",
                "iam",
                "DeleteRolePermissionsBoundary",
                roles,
            ));
        }
        let own = own_role_arns(reach.account);
        if own != Value::Array(Vec::new()) {
            let writes = "Attach* Delete* Detach* PassRole Put* Tag* Untag* Update*";
            statements.push(deny("NotItself", "iam", writes, own));
        }
        statements
    }
}
