//! Where moto's S3 differs from AWS's, and calls by hand on a bucket.

use axum::http::Method;

use super::proxy::{Answer, Call};
use super::{Proxy, Value, json, xml};

const MINIMUM_SIZE: &str = "x-amz-transition-default-minimum-object-size";

/// What AWS gives every new bucket.
const DEFAULTS: [(&str, &str); 2] = [
    (
        "publicAccessBlock",
        "<PublicAccessBlockConfiguration><BlockPublicAcls>true</BlockPublicAcls><IgnorePublicAcls>true</IgnorePublicAcls>\
         <BlockPublicPolicy>true</BlockPublicPolicy><RestrictPublicBuckets>true</RestrictPublicBuckets></PublicAccessBlockConfiguration>",
    ),
    (
        "encryption",
        "<ServerSideEncryptionConfiguration><Rule><ApplyServerSideEncryptionByDefault><SSEAlgorithm>AES256</SSEAlgorithm>\
         </ApplyServerSideEncryptionByDefault></Rule></ServerSideEncryptionConfiguration>",
    ),
];

impl Proxy {
    pub(super) async fn as_s3(&self, call: &Call) -> Answer {
        let bucket = call.uri.split(['/', '?']).nth(1).unwrap();
        let part = ["Notification", "Lifecycle"]
            .into_iter()
            .find(|part| call.action.ends_with(part));
        match (call.action.as_str(), part) {
            ("CreateBucket", _) => self.create_bucket(call, bucket).await,
            (_, Some(part)) => self.configure(call, format!("{bucket} {part}")).await,
            (action, None) => {
                let answer = self.to_moto(call).await;
                if action == "DeleteBucket" && answer.0 < 300 {
                    self.corrections
                        .configurations
                        .lock()
                        .unwrap()
                        .retain(|key, _| !key.starts_with(&format!("{bucket} ")));
                }
                answer
            }
        }
    }

    async fn create_bucket(&self, call: &Call, bucket: &str) -> Answer {
        let exists = self
            .try_rest("s3", Method::HEAD, &format!("/{bucket}"), "")
            .await
            .0
            == 200;
        let tags = xml(&call.body, "Tags")
            .first()
            .map(|tags| format!("<Tagging><TagSet>{tags}</TagSet></Tagging>"));
        if exists && tags.is_some() {
            return call.failure(409, "BucketAlreadyOwnedByYou", "You already own it.");
        }
        let answer = self.to_moto(call).await;
        for (part, body) in DEFAULTS
            .into_iter()
            .chain(tags.as_deref().map(|tags| ("tagging", tags)))
            .filter(|_| answer.0 == 200 && !exists)
        {
            // moto would keep the tags in the account of a call by hand, and not of the caller.
            let mut setting = Call::read(
                Method::PUT,
                format!("/{bucket}?{part}"),
                call.headers.clone(),
                body.to_owned(),
            );
            setting
                .headers
                .insert("content-type", "application/xml".parse().unwrap());
            assert!(self.to_moto(&setting).await.0 < 300);
        }
        answer
    }

    /// moto drops members of both documents, so it is only asked about the bucket and the caller.
    async fn configure(&self, call: &Call, key: String) -> Answer {
        let answer = self.to_moto(call).await;
        if answer.1.contains("NoSuchBucket") || answer.1.contains("AccessDenied") {
            return answer;
        }
        if call.action == "PutBucketNotification"
            && !call
                .headers
                .contains_key("x-amz-skip-destination-validation")
        {
            for arn in xml(&call.body, "Queue") {
                let name = arn.rsplit(':').next().unwrap();
                if self
                    .try_by_hand("sqs", "GetQueueUrl", json!({"QueueName": name}))
                    .await
                    .0
                    != 200
                {
                    let (status, error) = call.failure(
                        400,
                        "InvalidArgument",
                        "Unable to validate the following destination configurations",
                    );
                    let named = format!(
                        "<ArgumentName1>{arn}</ArgumentName1><ArgumentValue1>The destination queue does not exist</ArgumentValue1></Error>"
                    );
                    return (status, error.replace("</Error>", &named));
                }
            }
        }
        let mut kept = self.corrections.configurations.lock().unwrap();
        match (call.method.as_str(), kept.get(&key)) {
            ("PUT", _) => _ = kept.insert(key, call.clone()),
            ("DELETE", _) => _ = kept.remove(&key),
            (_, Some(put)) => {
                let size = put
                    .headers
                    .get(MINIMUM_SIZE)
                    .cloned()
                    .unwrap_or("all_storage_classes_128K".parse().unwrap());
                call.reply_headers
                    .lock()
                    .unwrap()
                    .insert(MINIMUM_SIZE, size);
                let body = put
                    .body
                    .replace("<Name>prefix<", "<Name>Prefix<")
                    .replace("<Name>suffix<", "<Name>Suffix<");
                return (200, body);
            }
            (_, None) if key.ends_with("Lifecycle") => {
                return call.failure(404, "NoSuchLifecycleConfiguration", "There is none");
            }
            (_, None) => return (200, "<NotificationConfiguration/>".into()),
        }
        (
            if call.method == Method::PUT { 200 } else { 204 },
            String::new(),
        )
    }

    /// A name that no other test uses, as moto's bucket names are global too.
    pub fn bucket_name(&self) -> String {
        format!("uploads-{}", self.account)
    }

    /// `rest` follows the bucket's name, as in `?policy`.
    pub async fn put_on_bucket(&self, rest: &str, body: &str) {
        self.rest(
            "s3",
            Method::PUT,
            &format!("/{}{rest}", self.bucket_name()),
            body,
        )
        .await;
    }

    /// Empty if the bucket lacks it.
    pub async fn of_bucket(&self, part: &str) -> String {
        let (status, body) = self
            .try_rest(
                "s3",
                Method::GET,
                &format!("/{}?{part}", self.bucket_name()),
                "",
            )
            .await;
        if status == 200 { body } else { String::new() }
    }

    pub async fn bucket_policy(&self) -> Value {
        serde_json::from_str(&self.of_bucket("policy").await).unwrap_or_default()
    }
}
