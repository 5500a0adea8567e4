//! What AWS refuses of shared documents and moto does not, and calls by hand on the kinds that hold them.

use axum::http::Method;
use ensured_core::policy;

use super::proxy::{Answer, Call};
use super::{Proxy, Value, json, xml};

/// The policy that a call sets, and the code and words with which its service refuses an unknown principal.
/// Sources: hashicorp/terraform-provider-aws#16820 for IAM and #39064 for ECR, ministryofjustice/analytical-platform#4932
/// for S3, and the SDK's model for KMS. That SQS and SNS do the same is not confirmed.
fn policy_in(call: &Call) -> Option<(Value, &'static str, &'static str)> {
    let body: Value = serde_json::from_str(&call.body).unwrap_or_default();
    let form = |name: &str| call.parameters.get(name).map(String::as_str);
    let (text, code, words) = match call.action.as_str() {
        "CreateRole" => (
            form("AssumeRolePolicyDocument"),
            "MalformedPolicyDocument",
            "Invalid principal in policy",
        ),
        "UpdateAssumeRolePolicy" => (
            form("PolicyDocument"),
            "MalformedPolicyDocument",
            "Invalid principal in policy",
        ),
        "PutBucketPolicy" => (
            Some(call.body.as_str()),
            "MalformedPolicy",
            "Invalid principal in policy",
        ),
        "SetQueueAttributes" => (
            body["Attributes"]["Policy"].as_str(),
            "InvalidAttributeValue",
            "Invalid value for the parameter Policy.",
        ),
        "SetTopicAttributes" => (
            form("AttributeValue"),
            "InvalidParameter",
            "Invalid parameter: Policy Error: PrincipalNotFound",
        ),
        "PutKeyPolicy" => (
            body["Policy"].as_str(),
            "MalformedPolicyDocumentException",
            "Policy contains a statement with one or more invalid principals.",
        ),
        "SetRepositoryPolicy" => (
            body["policyText"].as_str(),
            "InvalidParameterException",
            "Invalid parameter at 'PolicyText' failed to satisfy constraint: 'Principal not found'",
        ),
        _ => return None,
    };
    Some((serde_json::from_str(text?).ok()?, code, words))
}

impl Proxy {
    pub(super) async fn refusal_of_document(&self, call: &Call) -> Option<Answer> {
        match call.action.as_str() {
            "CreateTopic" => return self.refusal_of_other_tags(call).await,
            "ChangeResourceRecordSets" => return self.refusal_of_stale_change(call).await,
            _ => {}
        }
        let (document, code, words) = policy_in(call)?;
        let deleted = self.corrections.deleted_roles.lock().unwrap();
        // Source: databricks/terraform-provider-databricks#1855.
        let unborn = call
            .parameters
            .get("RoleName")
            .filter(|_| call.action == "CreateRole");
        let is_dead = |name: &String| {
            let role = name.rsplit('/').next().unwrap();
            let is_unborn = name.contains(&self.account) && unborn.is_some_and(|it| it == role);
            name.starts_with("AROA")
                || (name.contains(":role/") && (deleted.contains(role) || is_unborn))
        };
        let dead = policy::statements(&document)
            .iter()
            .flat_map(|statement| policy::texts(&statement["Principal"]["AWS"]))
            .find(is_dead)?;
        // Only IAM says which one it is.
        let named = if call.service == "iam" {
            format!(": \"AWS\":\"{dead}\"")
        } else {
            String::new()
        };
        Some(call.failure(400, code, &format!("{words}{named}")))
    }

    /// Only the registry's own tag is compared. Source: LocalStack's recording `test_create_duplicate_topic_with_more_tags`.
    async fn refusal_of_other_tags(&self, call: &Call) -> Option<Answer> {
        let (key, _) = call
            .parameters
            .iter()
            .find(|(_, value)| *value == "ensured:id")?;
        let marker = &call.parameters[&key.replace("Key", "Value")];
        let topic = json!({"ResourceArn": self.regional("sns", &call.parameters["Name"])});
        let (status, tags) = self.try_by_hand("sns", "ListTagsForResource", topic).await;
        let words = "Invalid parameter: Tags Reason: Topic already exists with different tags";
        (status == 200 && !tags.contains(marker))
            .then(|| call.failure(400, "InvalidParameter", words))
    }

    /// Source: Route 53 API Reference, ChangeResourceRecordSets: a DELETE must have all the values of the record.
    async fn refusal_of_stale_change(&self, call: &Call) -> Option<Answer> {
        let change = xml(&call.body, "Change")[0];
        let zone = call.uri.split('/').nth(3).unwrap();
        let present = self
            .record_values(zone, xml(change, "Name")[0], xml(change, "Type")[0])
            .await;
        let why = match xml(change, "Action")[0] {
            "CREATE" if !present.is_empty() => {
                "Tried to create resource record set but it already exists"
            }
            "DELETE" if present.is_empty() => {
                "Tried to delete resource record set but it was not found"
            }
            "DELETE" if present != values_in(change) => {
                "Tried to delete resource record set but the values provided do not match the current values"
            }
            _ => return None,
        };
        Some((
            400,
            format!(
                "<InvalidChangeBatch><Messages><Message>{why}</Message></Messages></InvalidChangeBatch>"
            ),
        ))
    }

    pub async fn try_rest(&self, service: &str, method: Method, uri: &str, body: &str) -> Answer {
        let mut headers = Call::signature("hand", service);
        headers.insert("content-type", "application/xml".parse().unwrap());
        Box::pin(self.as_aws(&Call::read(
            method,
            uri.to_owned(),
            headers,
            body.to_owned(),
        )))
        .await
    }

    pub async fn rest(&self, service: &str, method: Method, uri: &str, body: &str) -> String {
        let (status, body) = self.try_rest(service, method, uri, body).await;
        assert!(status < 300, "{uri}: {body}");
        body
    }

    pub fn regional(&self, service: &str, resource: &str) -> String {
        format!("arn:aws:{service}:us-east-1:{}:{resource}", self.account)
    }

    /// The member by which SQS's calls name a queue.
    pub fn queue(&self, name: &str) -> Value {
        json!({"QueueUrl": format!("{}/{}/{name}", self.url, self.account)})
    }

    /// Gives its ARN.
    pub async fn make_queue(&self, name: &str) -> String {
        self.by_hand("sqs", "CreateQueue", json!({"QueueName": name}))
            .await;
        self.regional("sqs", name)
    }

    /// Gives its id.
    pub async fn make_zone(&self, domain: &str) -> String {
        let body = format!(
            "<CreateHostedZoneRequest><Name>{domain}</Name><CallerReference>{domain}</CallerReference></CreateHostedZoneRequest>"
        );
        let made = self
            .rest("route53", Method::POST, "/2013-04-01/hostedzone", &body)
            .await;
        xml(&made, "Id")[0].rsplit('/').next().unwrap().to_owned()
    }

    pub async fn set_record(&self, zone: &str, name: &str, record_type: &str, values: &[&str]) {
        let values: String = values
            .iter()
            .map(|value| format!("<ResourceRecord><Value>{value}</Value></ResourceRecord>"))
            .collect();
        let body = format!(
            "<ChangeResourceRecordSetsRequest><ChangeBatch><Changes><Change><Action>UPSERT</Action><ResourceRecordSet>\
             <Name>{name}</Name><Type>{record_type}</Type><TTL>60</TTL><ResourceRecords>{values}</ResourceRecords>\
             </ResourceRecordSet></Change></Changes></ChangeBatch></ChangeResourceRecordSetsRequest>"
        );
        self.rest(
            "route53",
            Method::POST,
            &format!("/2013-04-01/hostedzone/{zone}/rrset"),
            &body,
        )
        .await;
    }

    /// Sorted, and as Route 53 spells them.
    pub async fn record_values(&self, zone: &str, name: &str, record_type: &str) -> Vec<String> {
        let (_, listed) = self
            .try_rest(
                "route53",
                Method::GET,
                &format!("/2013-04-01/hostedzone/{zone}/rrset"),
                "",
            )
            .await;
        let is_meant = |set: &&str| {
            xml(set, "Name")[0].trim_end_matches('.') == name.trim_end_matches('.')
                && xml(set, "Type") == [record_type]
        };
        xml(&listed, "ResourceRecordSet")
            .into_iter()
            .filter(is_meant)
            .flat_map(values_in)
            .collect()
    }
}

fn values_in(set: &str) -> Vec<String> {
    let mut values: Vec<String> = xml(set, "Value")
        .iter()
        .map(|value| value.replace("&quot;", "\"").replace("&#34;", "\""))
        .collect();
    values.sort();
    values
}
