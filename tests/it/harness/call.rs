//! One call to AWS, in any of its protocols.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, Method};

use super::proxy::Answer;

/// For each part of a bucket: its query, its name in a call, and its name in an IAM action.
const BUCKET_PARTS: [(&str, &str, &str); 8] = [
    ("encryption", "BucketEncryption", "EncryptionConfiguration"),
    ("lifecycle", "BucketLifecycle", "LifecycleConfiguration"),
    ("location", "BucketLocation", "BucketLocation"),
    ("notification", "BucketNotification", "BucketNotification"),
    ("policy", "BucketPolicy", "BucketPolicy"),
    (
        "publicAccessBlock",
        "PublicAccessBlock",
        "BucketPublicAccessBlock",
    ),
    ("tagging", "BucketTagging", "BucketTagging"),
    ("versioning", "BucketVersioning", "BucketVersioning"),
];

#[derive(Clone, Debug)]
pub struct Call {
    pub service: String,
    pub action: String,
    pub method: Method,
    /// The path and the query.
    pub uri: String,
    pub parameters: BTreeMap<String, String>,
    pub body: String,
    pub headers: HeaderMap,
    pub reply_headers: Arc<Mutex<HeaderMap>>,
}

fn s3_action(method: &Method, uri: &str) -> String {
    let (path, query) = uri.split_once('?').unwrap_or((uri, ""));
    let asks = |name: &str| query.split(['&', '=']).any(|word| word == name);
    let verb = method.as_str()[..1].to_owned() + &method.as_str()[1..].to_lowercase();
    match BUCKET_PARTS.iter().find(|(name, ..)| asks(name)) {
        Some((_, part, _)) => verb + part,
        None if path == "/" => "ListAllMyBuckets".into(),
        None if asks("versions") => "ListBucketVersions".into(),
        None if path.trim_matches('/').contains('/') => verb + "Object",
        None if method == Method::PUT => "CreateBucket".into(),
        None => verb + "Bucket",
    }
}

impl Call {
    pub fn read(method: Method, uri: String, headers: HeaderMap, body: String) -> Self {
        let header = |name: &str| {
            headers
                .get(name)
                .map_or("", |value| value.to_str().unwrap())
        };
        let parameters: BTreeMap<String, String> = url::form_urlencoded::parse(body.as_bytes())
            .into_owned()
            .collect();
        let service = header("authorization")
            .split('/')
            .nth(3)
            .unwrap_or_default()
            .to_owned();
        let action = match (service.as_str(), parameters.get("Action")) {
            ("s3", _) => s3_action(&method, &uri),
            ("route53", _) => match (uri.contains("/rrset"), method == Method::GET) {
                (true, true) => "ListResourceRecordSets".into(),
                (true, false) => "ChangeResourceRecordSets".into(),
                (false, true) => "GetHostedZone".into(),
                (false, false) => "CreateHostedZone".into(),
            },
            ("apigateway", _) => match (uri.starts_with("/account"), method == Method::GET) {
                (true, true) => "GetAccount".into(),
                (true, false) => "UpdateAccount".into(),
                (false, true) => "GetRestApis".into(),
                (false, false) => "CreateRestApi".into(),
            },
            ("eks", _) => super::eks::action(&method, &uri),
            (_, Some(action)) => action.clone(),
            (_, None) => header("x-amz-target")
                .rsplit('.')
                .next()
                .unwrap()
                .to_owned(),
        };
        Self {
            service,
            action,
            method,
            uri,
            parameters,
            body,
            headers,
            reply_headers: Arc::default(),
        }
    }

    /// moto checks no signature, but finds the service by it.
    pub fn signature(key: &str, service: &str) -> HeaderMap {
        let scope = format!(
            "AWS4-HMAC-SHA256 Credential={key}/20260101/us-east-1/{service}/aws4_request, SignedHeaders=host, Signature=0"
        );
        HeaderMap::from_iter([("authorization".parse().unwrap(), scope.parse().unwrap())])
    }

    /// The access key that signed it.
    pub fn signer(&self) -> &str {
        let signature = self.headers["authorization"].to_str().unwrap();
        signature.split(['=', '/']).nth(1).unwrap()
    }

    /// The IAM action that allows it.
    pub fn right(&self) -> String {
        let renamed = BUCKET_PARTS
            .iter()
            .find_map(|(_, part, name)| Some((self.action.strip_suffix(part)?, *name)));
        match renamed.filter(|_| self.service == "s3") {
            Some(("Delete", name)) if name != "BucketPolicy" => format!("s3:Put{name}"),
            Some((verb, name)) => format!("s3:{verb}{name}"),
            None if self.service == "apigateway" => format!("apigateway:{}", self.method),
            None => format!("{}:{}", self.service, self.action),
        }
    }

    pub fn is_write(&self) -> bool {
        !["Get", "List", "Describe", "Head", "AssumeRole"]
            .iter()
            .any(|start| self.action.starts_with(start))
    }

    /// IAM's older parser refuses such a document, so the registry is held to it.
    /// Source: hashicorp/terraform-provider-aws, `LegacyPolicyNormalize`.
    pub(super) fn has_version_late(&self) -> bool {
        let mut documents = self
            .parameters
            .iter()
            .filter(|(name, _)| name.ends_with("PolicyDocument"));
        let agent = self
            .headers
            .get("user-agent")
            .and_then(|agent| agent.to_str().ok());
        agent.is_some_and(|agent| agent.starts_with("aws-sdk-rust"))
            && documents.any(|(_, text)| text.find("\"Version\"") > text.find("\"Statement\""))
    }

    pub fn failure(&self, status: u16, code: &str, message: &str) -> Answer {
        let error = format!("<Error><Code>{code}</Code><Message>{message}</Message></Error>");
        let body = match self.service.as_str() {
            "s3" => error,
            "ec2" => format!("<Response><Errors>{error}</Errors></Response>"),
            service
                if self.headers.contains_key("x-amz-target")
                    || ["apigateway", "eks"].contains(&service) =>
            {
                serde_json::json!({"__type": code, "message": message}).to_string()
            }
            _ => format!("<ErrorResponse>{error}</ErrorResponse>"),
        };
        (status, body)
    }
}
