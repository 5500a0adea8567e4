//! Where a state's values name a resource: by its ARN, by its name, or in a URL.

use serde_json::Value;

/// Attributes of the `aws` provider, and members of the JSON that they hold, whose value is a name.
const NAMING: [(&str, &[&str]); 6] = [
    (
        "iam_role",
        &["role", "roles", "role_name", "iam_role", "service_role"],
    ),
    (
        "iam_instance_profile",
        &[
            "iam_instance_profile",
            "instance_profile",
            "instance_profile_name",
        ],
    ),
    (
        "log_group",
        &[
            "log_group",
            "log_group_name",
            "log_group_names",
            "cloudwatch_log_group_name",
            "cloud_watch_log_group_name",
            "awslogs-group",
            "LogGroupName",
        ],
    ),
    (
        "s3_bucket",
        &[
            "bucket",
            "bucket_name",
            "s3_bucket",
            "s3_bucket_name",
            "target_bucket",
            "BucketName",
        ],
    ),
    ("sqs_queue", &["queue_name", "QueueName"]),
    ("sns_topic", &["topic_name", "TopicName"]),
];

#[derive(Debug, PartialEq)]
pub enum Mention {
    Arn(String),
    /// With no account or region, those of the state are meant.
    Name {
        kind: &'static str,
        name: String,
        account: Option<String>,
        region: Option<String>,
    },
    /// One that AWS has chosen, as for a key or a security group.
    Id(String),
}

fn named(kind: &'static str, name: &str, account: Option<&str>, region: Option<&str>) -> Mention {
    Mention::Name {
        kind,
        name: name.to_owned(),
        account: account.map(str::to_owned),
        region: region.map(str::to_owned),
    }
}

pub fn mentions(resource_type: &str, values: &Value) -> Vec<Mention> {
    let mut search = Search {
        resource_type,
        found: Vec::new(),
    };
    search.walk("", values, values["region"].as_str());
    search.found
}

struct Search<'a> {
    resource_type: &'a str,
    found: Vec<Mention>,
}

impl Search<'_> {
    fn walk(&mut self, key: &str, value: &Value, region: Option<&str>) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.walk(key, item, region)),
            Value::Object(members) => {
                let region = value["awslogs-region"].as_str().or(region);
                for (inner, member) in members {
                    // As in `iam_instance_profile { name = … }`. A tag's key says nothing of its value.
                    let inner = match key {
                        "iam_instance_profile" if inner == "name" => key,
                        "tags" | "tags_all" => "",
                        _ => inner,
                    };
                    self.walk(inner, member, region);
                }
            }
            Value::String(text) => match serde_json::from_str(text) {
                Ok(inner @ (Value::Array(_) | Value::Object(_))) => self.walk("", &inner, region),
                _ => self.read(key, text, region),
            },
            _ => {}
        }
    }

    fn read(&mut self, key: &str, text: &str, region: Option<&str>) {
        let words = text.split(|c: char| c.is_whitespace() || "\"'\\[]{}()<>".contains(c));
        let known = self.found.len();
        self.found
            .extend(words.filter_map(|word| in_word(word.trim_end_matches([',', ';']))));
        if self.found.len() > known || text.is_empty() || !self.resource_type.starts_with("aws_") {
            return;
        }
        let by_key = NAMING
            .iter()
            .find(|(_, keys)| keys.contains(&key))
            .map(|(kind, _)| *kind);
        let is_repository = self.resource_type.starts_with("aws_ecr_")
            && ["repository", "repository_name"].contains(&key);
        let is_cluster = self.resource_type.starts_with("aws_eks_") && key == "cluster_name";
        let by_key = by_key.or(is_cluster.then_some("eks_cluster"));
        let is_key = key.contains("kms") || key.ends_with("key_id");
        let is_group = text.starts_with("sg-") && key != "id";
        self.found
            .extend(match by_key.or(is_repository.then_some("ecr_repository")) {
                Some(kind) => Some(named(kind, text, None, region)),
                None if is_key && text.starts_with("alias/") => {
                    Some(named("kms_key", text, None, region))
                }
                None => (is_key || is_group).then(|| Mention::Id(text.to_owned())),
            });
    }
}

pub(super) fn in_word(word: &str) -> Option<Mention> {
    if let Some(start) = word.find("arn:") {
        return Some(Mention::Arn(word[start..].to_owned()));
    }
    let word = word.rsplit('=').next()?;
    if let Some(rest) = word.strip_prefix("s3://") {
        return Some(named("s3_bucket", rest.split('/').next()?, None, None));
    }
    let (host, path) = word.trim_start_matches("https://").split_once('/')?;
    match host.split('.').collect::<Vec<_>>()[..] {
        [account, "dkr", "ecr", region, "amazonaws", ..] => Some(named(
            "ecr_repository",
            path.split([':', '@']).next()?,
            Some(account),
            Some(region),
        )),
        ["sqs", region, "amazonaws", ..] => path
            .split_once('/')
            .map(|(account, name)| named("sqs_queue", name, Some(account), Some(region))),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_way_to_name_a_resource_is_found() {
        let (account, region) = (Some("123456789012"), Some("eu-west-1"));
        let logs = json!([{"options": {"awslogs-group": "/all", "awslogs-region": "eu-west-1"}}])
            .to_string();
        for (values, expected) in [
            (
                json!({"role": "task"}),
                named("iam_role", "task", None, None),
            ),
            (
                json!({"role": "arn:aws:iam::1:role/task"}),
                Mention::Arn("arn:aws:iam::1:role/task".into()),
            ),
            (
                json!({"iam_instance_profile": [{"name": "web"}]}),
                named("iam_instance_profile", "web", None, None),
            ),
            (
                json!({"container_definitions": logs}),
                named("log_group", "/all", None, region),
            ),
            (
                json!({"image": "123456789012.dkr.ecr.eu-west-1.amazonaws.com/a/b@sha256:1"}),
                named("ecr_repository", "a/b", account, region),
            ),
            (
                json!({"user_data": "Q=https://sqs.eu-west-1.amazonaws.com/123456789012/jobs run"}),
                named("sqs_queue", "jobs", account, region),
            ),
            (
                json!({"output": "s3://logs/a/"}),
                named("s3_bucket", "logs", None, None),
            ),
            (
                json!({"kms_key_id": "alias/a", "region": "eu-west-1"}),
                named("kms_key", "alias/a", None, region),
            ),
            (json!({"kms_key_id": "1234"}), Mention::Id("1234".into())),
        ] {
            assert_eq!(mentions("aws_thing", &values), [expected]);
        }
    }

    #[test]
    fn a_tag_or_another_providers_role_is_no_name() {
        assert_eq!(
            mentions("aws_instance", &json!({"tags": {"role": "web"}})),
            []
        );
        assert_eq!(mentions("postgresql_grant", &json!({"role": "web"})), []);
    }
}
