//! Where moto's S3 differs from AWS's, and calls by hand on a bucket.

use axum::http::Method;

use super::proxy::{Answer, Call};
use super::{Proxy, Value, json, xml};

/// What every new bucket has. Source: LocalStack's recordings of S3.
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
        match call.action.as_str() {
            "CreateBucket" => self.create_bucket(call, bucket).await,
            "PutBucketNotification" => match self.refusal_of_destination(call).await {
                Some(refusal) => refusal,
                None => self.to_moto(call).await,
            },
            // Source: hashicorp/terraform#6955.
            "PutBucketPolicy" => {
                let as_arn =
                    r#""AWS":"arn:aws:iam::cloudfront:user/CloudFront Origin Access Identity "#;
                let body = call.body.replace(r#""CanonicalUser":""#, as_arn);
                self.to_moto(&Call {
                    body,
                    ..call.clone()
                })
                .await
            }
            _ => self.to_moto(call).await,
        }
    }

    /// moto drops the tags, and takes a name that it has for a success.
    /// Source: LocalStack's recording `test_create_bucket_with_tags_us_east_1_idempotency`.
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

    /// Source: LocalStack's recording `test_invalid_sqs_arn`.
    async fn refusal_of_destination(&self, call: &Call) -> Option<Answer> {
        let is_checked = !call
            .headers
            .contains_key("x-amz-skip-destination-validation");
        for arn in xml(&call.body, "Queue").into_iter().filter(|_| is_checked) {
            let name = json!({"QueueName": arn.rsplit(':').next()});
            if self.try_by_hand("sqs", "GetQueueUrl", name).await.0 != 200 {
                let (status, error) = call.failure(
                    400,
                    "InvalidArgument",
                    "Unable to validate the following destination configurations",
                );
                let named = format!(
                    "<ArgumentName1>{arn}</ArgumentName1><ArgumentValue1>The destination queue does not exist</ArgumentValue1></Error>"
                );
                return Some((status, error.replace("</Error>", &named)));
            }
        }
        None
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
