//! Calls by hand, and corrections where moto does not answer as AWS does. Each names its source.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use axum::http::{HeaderMap, Method};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::proxy::{Answer, Call};
use super::{Proxy, Value, json};

const FILLED_THUMBPRINT: &str = "d89e3bd43d5d909b47a18977aa9d5ce36cee184c";

/// What moto would not keep.
#[derive(Default)]
pub struct Corrections {
    /// Those that were added to a provider or removed from it, by its ARN.
    client_ids: Mutex<BTreeMap<String, BTreeMap<String, bool>>>,
    pub(super) eks: Mutex<super::eks::Eks>,
    pub(super) deleted_roles: Mutex<BTreeSet<String>>,
}

/// The text of each element of this name.
pub fn xml<'a>(document: &'a str, name: &str) -> Vec<&'a str> {
    let close = format!("</{name}>");
    let pieces: Vec<&str> = document.split(&format!("<{name}>")).skip(1).collect();
    pieces
        .into_iter()
        .filter_map(|rest| Some(rest.split_once(&close)?.0))
        .collect()
}

fn with_element(document: &str, name: &str, inner: &str) -> String {
    let old = xml(document, name)
        .first()
        .map(|old| format!("<{name}>{old}</{name}>"))
        .unwrap_or(format!("<{name}/>"));
    document.replacen(&old, &format!("<{name}>{inner}</{name}>"), 1)
}

fn document(encoded: &str) -> Value {
    serde_json::from_str(&percent_decode_str(encoded).decode_utf8().unwrap()).unwrap()
}

impl Proxy {
    pub(super) async fn as_aws(&self, call: &Call) -> Answer {
        if let Some(refusal) = self.refusal_of_document(call).await {
            return refusal;
        }
        if call.service == "eks" {
            return self.as_eks(call).await;
        }
        if call.service == "s3" {
            return self.as_s3(call).await;
        }
        let provider = call
            .parameters
            .get("OpenIDConnectProviderArn")
            .cloned()
            .unwrap_or_default();
        let action = call.action.as_str();
        if action == "GetAccountAuthorizationDetails" {
            return self.page_of_roles(call).await;
        }
        // moto lacks both calls. Source: IAM API Reference, AddClientIDToOpenIDConnectProvider and its opposite.
        if let Some(id) = call.parameters.get("ClientID") {
            self.corrections
                .client_ids
                .lock()
                .unwrap()
                .entry(provider)
                .or_default()
                .insert(id.clone(), action.starts_with("Add"));
            return (200, format!("<{action}Response/>"));
        }
        let mut call = call.clone();
        // Source: IAM API Reference, CreateOpenIDConnectProvider: IAM fetches a thumbprint that is left out.
        if action == "CreateOpenIDConnectProvider" && !call.body.contains("ThumbprintList.member") {
            call.body += &format!("&ThumbprintList.member.1={FILLED_THUMBPRINT}");
        }
        // moto takes a missing member for no change. Source: ECR API Reference, ImageScanningConfiguration: it is false.
        if action == "PutImageScanningConfiguration" {
            call.body = call.body.replace("{}", r#"{"scanOnPush":false}"#);
        }
        // Source: EC2 API Reference, AuthorizeSecurityGroupIngress: a range is kept without its host bits.
        for (_, typed) in call
            .parameters
            .iter()
            .filter(|(name, _)| name.ends_with("CidrIp"))
        {
            let masked = typed.parse::<ipnet::IpNet>().unwrap().trunc().to_string();
            call.body = call
                .body
                .replace(&typed.replace('/', "%2F"), &masked.replace('/', "%2F"));
        }
        let (status, body) = self.to_moto(&call).await;
        if let ("CreateRole" | "DeleteRole", 200) = (action, status) {
            let (mut deleted, name) = (
                self.corrections.deleted_roles.lock().unwrap(),
                &call.parameters["RoleName"],
            );
            if action == "DeleteRole" {
                deleted.insert(name.clone())
            } else {
                deleted.remove(name)
            };
        }
        match (action, status) {
            // Source: the SDK's model, in which this call has InvalidInput and no EntityAlreadyExists.
            ("CreateServiceLinkedRole", 409) => call.failure(
                400,
                "InvalidInput",
                "Service role name has been taken in this account",
            ),
            // moto crashes. Source: IAM API Reference, RemoveRoleFromInstanceProfile, "Errors".
            ("RemoveRoleFromInstanceProfile", 500) => {
                call.failure(404, "NoSuchEntity", "The role is not in the profile")
            }
            // Source: IAM API Reference, GetPolicyVersion: the document is URL-encoded.
            ("GetPolicyVersion", 200) => {
                let raw = xml(&body, "Document")[0]
                    .replace("&quot;", "\"")
                    .replace("&#34;", "\"")
                    .replace("&amp;", "&");
                (
                    200,
                    with_element(
                        &body,
                        "Document",
                        &utf8_percent_encode(&raw, NON_ALPHANUMERIC).to_string(),
                    ),
                )
            }
            ("GetOpenIDConnectProvider", 200) => {
                let created = xml(&body, "ClientIDList")
                    .into_iter()
                    .flat_map(|list| xml(list, "member"));
                let mut ids: BTreeMap<String, bool> =
                    created.map(|id| (id.to_owned(), true)).collect();
                ids.extend(
                    self.corrections
                        .client_ids
                        .lock()
                        .unwrap()
                        .get(&provider)
                        .cloned()
                        .unwrap_or_default(),
                );
                let members: String = ids
                    .iter()
                    .filter(|(_, is_in)| **is_in)
                    .map(|(id, _)| format!("<member>{id}</member>"))
                    .collect();
                (200, with_element(&body, "ClientIDList", &members))
            }
            ("DeleteOpenIDConnectProvider", 200) => {
                self.corrections
                    .client_ids
                    .lock()
                    .unwrap()
                    .remove(&provider);
                (status, body)
            }
            _ => (status, body),
        }
    }

    /// A call that is neither counted nor disturbed, as someone outside the registry would make it.
    pub async fn try_by_hand(&self, service: &str, action: &str, parameters: Value) -> Answer {
        self.signed_by("hand", HeaderMap::new(), service, action, parameters)
            .await
    }

    /// A call to IAM with the access key of an assumed role.
    pub async fn as_role(&self, key: &str, token: &str, action: &str, parameters: Value) -> Answer {
        let headers = HeaderMap::from_iter([(
            "x-amz-security-token".parse().unwrap(),
            token.parse().unwrap(),
        )]);
        self.signed_by(key, headers, "iam", action, parameters)
            .await
    }

    async fn signed_by(
        &self,
        key: &str,
        mut headers: HeaderMap,
        service: &str,
        action: &str,
        parameters: Value,
    ) -> Answer {
        headers.extend(Call::signature(key, service));
        let version = match service {
            "iam" | "sts" | "sns" => Some("2010-05-08"),
            "ec2" => Some("2016-11-15"),
            "elasticloadbalancing" => Some("2015-12-01"),
            _ => None,
        };
        let (content_type, body) = if let Some(version) = version {
            let mut form =
                url::form_urlencoded::Serializer::new(format!("Action={action}&Version={version}"));
            for (name, value) in parameters.as_object().unwrap() {
                form.append_pair(
                    name,
                    &value
                        .as_str()
                        .map_or_else(|| value.to_string(), str::to_owned),
                );
            }
            ("application/x-www-form-urlencoded", form.finish())
        } else {
            let api = match service {
                "logs" => "Logs_20140328",
                "kms" => "TrentService",
                "sqs" => "AmazonSQS",
                _ => "AmazonEC2ContainerRegistry_V20150921",
            };
            headers.insert("x-amz-target", format!("{api}.{action}").parse().unwrap());
            (
                if service == "sqs" {
                    "application/x-amz-json-1.0"
                } else {
                    "application/x-amz-json-1.1"
                },
                parameters.to_string(),
            )
        };
        headers.insert("content-type", content_type.parse().unwrap());
        Box::pin(self.as_aws(&Call::read(Method::POST, "/".into(), headers, body))).await
    }

    pub async fn by_hand(&self, service: &str, action: &str, parameters: Value) -> String {
        let (status, body) = self.try_by_hand(service, action, parameters).await;
        assert_eq!(status, 200, "{action}: {body}");
        body
    }

    pub async fn iam(&self, action: &str, parameters: Value) -> String {
        self.by_hand("iam", action, parameters).await
    }

    pub async fn make_role(&self, name: &str, trust: Value) {
        self.iam(
            "CreateRole",
            json!({"RoleName": name, "AssumeRolePolicyDocument": trust}),
        )
        .await;
    }

    pub async fn put_inline(&self, role: &str, name: &str, policy: Value) {
        self.iam(
            "PutRolePolicy",
            json!({"RoleName": role, "PolicyName": name, "PolicyDocument": policy}),
        )
        .await;
    }

    pub async fn make_policy(&self, name: &str, policy: Value) -> String {
        xml(
            &self
                .iam(
                    "CreatePolicy",
                    json!({"PolicyName": name, "PolicyDocument": policy}),
                )
                .await,
            "Arn",
        )[0]
        .to_owned()
    }

    pub async fn delete_role(&self, name: &str) {
        for policy in self.inline_names(name).await {
            self.iam(
                "DeleteRolePolicy",
                json!({"RoleName": name, "PolicyName": policy}),
            )
            .await;
        }
        self.iam("DeleteRole", json!({"RoleName": name})).await;
    }

    pub async fn role_names(&self) -> Vec<String> {
        xml(
            &self.iam("ListRoles", json!({"MaxItems": 1000})).await,
            "RoleName",
        )
        .into_iter()
        .map(str::to_owned)
        .collect()
    }

    pub async fn inline_names(&self, role: &str) -> Vec<String> {
        let listed = self
            .iam("ListRolePolicies", json!({"RoleName": role}))
            .await;
        let mut names: Vec<String> = xml(&listed, "member")
            .into_iter()
            .map(str::to_owned)
            .collect();
        names.sort();
        names
    }

    /// The role as the cloud holds it, or null. The registry's own tag is under `marker`.
    pub async fn role(&self, name: &str) -> Value {
        let (200, role) = self
            .try_by_hand("iam", "GetRole", json!({"RoleName": name}))
            .await
        else {
            return Value::Null;
        };
        let one = |element| {
            xml(&role, element)
                .first()
                .copied()
                .filter(|text| !text.is_empty())
        };
        let mut tags: BTreeMap<&str, &str> = xml(&role, "Key")
            .into_iter()
            .zip(xml(&role, "Value"))
            .collect();
        let mut inline = serde_json::Map::new();
        for policy in self.inline_names(name).await {
            let read = self
                .iam(
                    "GetRolePolicy",
                    json!({"RoleName": name, "PolicyName": policy}),
                )
                .await;
            inline.insert(policy, document(xml(&read, "PolicyDocument")[0]));
        }
        let attached = self
            .iam("ListAttachedRolePolicies", json!({"RoleName": name}))
            .await;
        json!({
            "id": one("RoleId"), "marker": tags.remove("ensured:id"), "tags": tags, "path": one("Path"),
            "description": one("Description"), "duration": one("MaxSessionDuration"), "boundary": one("PermissionsBoundaryArn"),
            "trust": one("AssumeRolePolicyDocument").map(document), "inline": inline, "attached": xml(&attached, "PolicyArn"),
        })
    }
}
