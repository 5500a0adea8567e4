//! The calls for `iam_oidc_provider`.

use async_trait::async_trait;
use serde_json::Value;

use ensured_core::base::arn::Arn;
use ensured_core::kinds::iam_oidc_provider::{OidcProvider, ProviderField, SCHEMA, SCHEME};
use ensured_core::model::kind::{CloudUser, Kind};
use ensured_core::model::object::Object;
use ensured_core::model::values::Values;
use ensured_core::policy::texts;
use ensured_core::rules::writes::FieldWrite;

use crate::rights::{Reach, allow};
use crate::{Driver, OrMissing, Outcome, Session, iam};

pub struct OidcProviderDriver;

fn members(values: &Values, field: &str) -> Vec<String> {
    values
        .parts(field)
        .map(|(member, _)| member.to_owned())
        .collect()
}

/// Each provider's name and ARN.
async fn providers(aws: &Session) -> Outcome<Vec<(String, String)>> {
    let client = aws.iam();
    let answer = aws
        .call("iam:ListOpenIDConnectProviders", || {
            client.list_open_id_connect_providers().send()
        })
        .await?;
    let arns = answer
        .open_id_connect_provider_list()
        .iter()
        .filter_map(|provider| provider.arn());
    Ok(arns
        .filter_map(|arn| Some((OidcProvider.name_in(&Arn::parse(arn)?)?, arn.to_owned())))
        .collect())
}

#[async_trait]
impl Driver for OidcProviderDriver {
    fn cost_of_look(&self, _last: Option<&Object>) -> (&'static str, u32) {
        ("iam", 2)
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        // By the list, because someone may have made it with other capitals or a last slash.
        let found = providers(aws)
            .await?
            .into_iter()
            .find(|(other, _)| OidcProvider.fold_name(other) == OidcProvider.fold_name(name));
        let Some((name, arn)) = found else {
            return Ok(None);
        };
        let request = aws
            .iam()
            .get_open_id_connect_provider()
            .open_id_connect_provider_arn(&arn);
        let provider = aws
            .call("iam:GetOpenIDConnectProvider", || request.clone().send())
            .await
            .or_missing()?;
        Ok(provider.map(|provider| {
            // It has no unique id, so the time of its creation stands for one.
            let created = provider
                .create_date()
                .map(ToString::to_string)
                .unwrap_or_default();
            let mut object = iam::object(&SCHEMA, &arn, &name, &created, provider.tags());
            for id in provider.client_id_list() {
                object
                    .values
                    .set_part(&SCHEMA, "client_ids", id, id.as_str());
            }
            for thumbprint in provider
                .thumbprint_list()
                .iter()
                .map(|thumbprint| thumbprint.to_lowercase())
            {
                object
                    .values
                    .set_part(&SCHEMA, "thumbprints", &thumbprint, thumbprint.as_str());
            }
            object
        }))
    }

    async fn create(&self, aws: &Session, name: &str, values: &Values) -> Outcome<()> {
        let given = |field| Some(members(values, field)).filter(|members| !members.is_empty());
        let request = aws
            .iam()
            .create_open_id_connect_provider()
            .url(format!("{SCHEME}{name}"))
            .set_client_id_list(given("client_ids"))
            .set_thumbprint_list(given("thumbprints"))
            .set_tags(iam::tag_list(values)?);
        aws.call("iam:CreateOpenIDConnectProvider", || request.clone().send())
            .await
            .map(drop)
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let (client, arn) = (aws.iam(), object.arn());
        match write.field() {
            ProviderField::ClientIds => {
                for (id, value) in write.parts() {
                    if value.is_null() {
                        let request = client
                            .remove_client_id_from_open_id_connect_provider()
                            .open_id_connect_provider_arn(arn)
                            .client_id(id);
                        aws.call("iam:RemoveClientIDFromOpenIDConnectProvider", || {
                            request.clone().send()
                        })
                        .await?;
                    } else {
                        let request = client
                            .add_client_id_to_open_id_connect_provider()
                            .open_id_connect_provider_arn(arn)
                            .client_id(id);
                        aws.change("iam:AddClientIDToOpenIDConnectProvider", || {
                            request.clone().send()
                        })
                        .await?;
                    }
                }
            }
            ProviderField::Thumbprints => {
                let request = client
                    .update_open_id_connect_provider_thumbprint()
                    .open_id_connect_provider_arn(arn)
                    .set_thumbprint_list(Some(texts(&write.after()).collect()));
                aws.change("iam:UpdateOpenIDConnectProviderThumbprint", || {
                    request.clone().send()
                })
                .await?;
            }
            ProviderField::Tags => {
                for (key, value) in write.parts() {
                    match value.as_str() {
                        Some(value) => {
                            let request = client
                                .tag_open_id_connect_provider()
                                .open_id_connect_provider_arn(arn)
                                .tags(iam::tag(key, value)?);
                            aws.change("iam:TagOpenIDConnectProvider", || request.clone().send())
                                .await?;
                        }
                        None => {
                            let request = client
                                .untag_open_id_connect_provider()
                                .open_id_connect_provider_arn(arn)
                                .tag_keys(key);
                            aws.change("iam:UntagOpenIDConnectProvider", || request.clone().send())
                                .await?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    async fn users(&self, aws: &Session, object: &Object) -> Outcome<Vec<CloudUser>> {
        iam::roles_trusting(aws, object.arn()).await
    }

    async fn delete(&self, aws: &Session, object: &Object) -> Outcome<()> {
        let request = aws
            .iam()
            .delete_open_id_connect_provider()
            .open_id_connect_provider_arn(object.arn());
        aws.call("iam:DeleteOpenIDConnectProvider", || request.clone().send())
            .await
            .or_missing()
            .map(drop)
    }

    async fn list(&self, aws: &Session) -> Outcome<Vec<String>> {
        Ok(providers(aws)
            .await?
            .into_iter()
            .map(|(name, _)| name)
            .collect())
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let issuers = reach
            .guardrails
            .allowed_issuers
            .clone()
            .unwrap_or_else(|| vec![reach.names.into()]);
        let arns = |issuer: &String| {
            let issuer = issuer.trim_start_matches(SCHEME).trim_end_matches('/');
            let slashes = if issuer.ends_with('*') {
                &[""][..]
            } else {
                &["", "/"]
            };
            Vec::from_iter(slashes.iter().map(|slash| {
                reach
                    .account
                    .arn("iam", None, &format!("oidc-provider/{issuer}{slash}"))
            }))
        };
        let writes = "CreateOpenIDConnectProvider AddClientIDToOpenIDConnectProvider RemoveClientIDFromOpenIDConnectProvider \
                      UpdateOpenIDConnectProviderThumbprint TagOpenIDConnectProvider UntagOpenIDConnectProvider \
                      DeleteOpenIDConnectProvider";
        let read = allow(
            "IssuersRead",
            "iam",
            "GetOpenIDConnectProvider ListOpenIDConnectProviders ListRoles",
            "*",
        );
        let write = allow(
            "IssuersWrite",
            "iam",
            writes,
            issuers.iter().flat_map(arns).collect::<Vec<_>>(),
        );
        if issuers.is_empty() {
            vec![read]
        } else {
            vec![read, write]
        }
    }
}
