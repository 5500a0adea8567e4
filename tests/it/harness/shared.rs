//! One shared document of any kind, whose entries are told apart by a mark in their value.

use super::{JsonExt, Proxy, Value, json, request};

#[derive(Clone)]
pub struct Document {
    aws: Proxy,
    pub kind: &'static str,
    pub name: String,
    /// As it signs its calls.
    pub service: &'static str,
    /// The actions that read and write it.
    pub read: &'static str,
    pub write: &'static str,
}

impl Document {
    pub const KINDS: [&str; 6] = [
        "iam_role",
        "s3_bucket",
        "sqs_queue",
        "sns_topic",
        "ecr_repository",
        "route53_record",
    ];

    /// The resource is left for the first ensure to make.
    pub async fn of(aws: &Proxy, kind: &'static str) -> Self {
        let (service, read, write) = match kind {
            "iam_role" => ("iam", "GetRole", "UpdateAssumeRolePolicy"),
            "s3_bucket" => ("s3", "GetBucketPolicy", "PutBucketPolicy"),
            "sqs_queue" => ("sqs", "GetQueueAttributes", "SetQueueAttributes"),
            "sns_topic" => ("sns", "GetTopicAttributes", "SetTopicAttributes"),
            "ecr_repository" => ("ecr", "GetRepositoryPolicy", "SetRepositoryPolicy"),
            _ => (
                "route53",
                "ListResourceRecordSets",
                "ChangeResourceRecordSets",
            ),
        };
        let name = match service {
            "s3" => aws.bucket_name(),
            "route53" => format!("{}/example.com/TXT", aws.make_zone("example.com").await),
            _ => "shared".into(),
        };
        Self {
            aws: aws.clone(),
            kind,
            name,
            service,
            read,
            write,
        }
    }

    /// A request for one entry, under the consumer's name. A mark is letters and digits.
    pub fn entry(&self, consumer: &str, mark: &str) -> Value {
        let principal = json!({"Service": format!("entry-{mark}.amazonaws.com")});
        let allow =
            |more| json!({consumer: json!({"Effect": "Allow", "Principal": principal}).and(more)});
        let spec = match self.service {
            "iam" => json!({"trust_statements": allow(json!({"Action": "sts:AssumeRole"}))}),
            "ecr" => json!({"policy_statements": allow(json!({"Action": "ecr:BatchGetImage"}))}),
            "route53" => json!({"records": [format!("entry-{mark}")], "ttl": 60}),
            _ => json!({"policy_statements": allow(json!({"Action": "*", "Resource": "*"}))}),
        };
        request(consumer, self.kind, &self.name, spec)
    }

    pub fn zone(&self) -> &str {
        self.name.split('/').next().unwrap()
    }

    /// The marks that AWS holds, sorted.
    pub async fn marks(&self) -> Vec<String> {
        let (aws, name) = (&self.aws, &self.name);
        let read = async |which| aws.try_by_hand(self.service, self.read, which).await.1;
        let text = match self.service {
            "iam" => read(json!({"RoleName": name})).await,
            "s3" => aws.of_bucket("policy").await,
            "sqs" => read(aws.queue(name).and(json!({"AttributeNames": ["Policy"]}))).await,
            "sns" => read(json!({"TopicArn": aws.regional("sns", name)})).await,
            "ecr" => read(json!({"repositoryName": name})).await,
            _ => {
                let values = aws.record_values(self.zone(), "example.com", "TXT");
                values.await.concat()
            }
        };
        let mark = |rest: &str| {
            rest.chars()
                .take_while(char::is_ascii_alphanumeric)
                .collect()
        };
        let mut marks: Vec<String> = text.split("entry-").skip(1).map(mark).collect();
        marks.sort();
        marks
    }
}
