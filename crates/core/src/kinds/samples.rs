//! Two specs for each kind in AWS, which `ensured doctor --live` and the conformance suite take through
//! a resource's life. They let nobody in and allow nothing that matters, as they go into real accounts.

use serde_json::{Value, json};

pub struct Sample {
    pub kind: &'static str,
    /// `#` stands for what tells one resource from the next.
    pub name: String,
    pub first: Value,
    pub second: Value,
    /// The start of a field about which the two disagree. A kind that has only entries has none.
    pub contested: Option<&'static str>,
}

/// Stands for the resource's own ARN in a spec.
const OWN_ARN: &str = "arn:#";

impl Sample {
    /// Says what `<word>` stands for in the name and the specs: something that the sample needs beside it.
    pub fn give(&mut self, word: &str, value: &str) {
        let word = format!("<{word}>");
        self.name = self.name.replace(&word, value);
        let quoted = Value::from(value).to_string();
        for spec in [&mut self.first, &mut self.second] {
            let text = spec
                .to_string()
                .replace(&word, &quoted[1..quoted.len() - 1]);
            *spec = serde_json::from_str(&text).expect("the value is escaped");
        }
    }

    /// The first such word that has yet to be given.
    pub fn lacks(&self) -> Option<String> {
        let text = format!("{}{}{}", self.name, self.first, self.second);
        Some(text.split_once('<')?.1.split_once('>')?.0.to_owned())
    }

    /// The two specs, for the resource whose ARN is `arn`, as far as that is known before it exists.
    pub fn specs(&self, arn: Option<&str>) -> [Value; 2] {
        [&self.first, &self.second].map(|spec| {
            let text = spec.to_string().replace(OWN_ARN, arn.unwrap_or("*"));
            serde_json::from_str(&text).expect("an ARN needs no escaping")
        })
    }
}

/// `roles` are two that exist, for a profile to carry.
pub fn all(path: &str, roles: [&str; 2]) -> Vec<Sample> {
    let sample = |kind, name: &str, contested, mut first: Value, mut second: Value| {
        first["tags"] = json!({"Team": "a", "First": "x"});
        second["tags"] = json!({"Team": "b", "Second": "x"});
        Sample {
            kind,
            name: name.to_owned(),
            first,
            second,
            contested: Some(contested),
        }
    };
    let document = |statement: Value| json!({"Version": "2012-10-17", "Statement": [statement]});
    let allowing =
        |action: &str| document(json!({"Effect": "Allow", "Action": action, "Resource": "*"}));
    let (one, two) = (
        allowing("sts:GetCallerIdentity"),
        allowing("ec2:DescribeRegions"),
    );
    let shutting_out = |service: &str| {
        document(
            json!({"Effect": "Deny", "Principal": {"Service": service}, "Action": "sts:AssumeRole"}),
        )
    };
    let keeping = |count: u32| {
        let selection =
            json!({"tagStatus": "any", "countType": "imageCountMoreThan", "countNumber": count});
        json!({"rules": [{"rulePriority": 1, "selection": selection, "action": {"type": "expire"}}]})
    };
    let expiring = |key: &str| {
        let selection = json!({"tagStatus": "tagged", "tagPrefixList": [key], "countType": "imageCountMoreThan", "countNumber": 5});
        json!({key: {"selection": selection, "action": {"type": "expire"}}})
    };
    let denying = |key: &str, action: &str, resource: Option<&str>| json!({key: {"Effect": "Deny", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": action, "Resource": resource}});
    let shutting_out_logs = |key: &str, action| json!({"policy_statements": denying(key, action, Some("arn:<partition>:logs:<region>:<account>:log-group:/ensured/sample:*"))});
    // No such queue exists.
    let subscribing = |key: &str| {
        let endpoint = format!("arn:<partition>:sqs:<region>:<account>:ensured-none-<run>-{key}");
        json!({key: {"protocol": "sqs", "endpoint": endpoint, "filter_policy": json!({"sort": [key]}).to_string()}})
    };
    // That range is kept for documentation.
    let opening = |port: u16| json!({"one": {"ip_protocol": "tcp", "from_port": port, "cidr_ipv4": "192.0.2.0/24", "description": "a sample"}});
    // No request names such a host.
    let routing = |path: &str| json!({"rules": {"ensured-sample": {"host_headers": ["ensured-sample.invalid"], "path_patterns": [path], "target_group_arn": "<target-group>"}}});
    // It starts no node.
    let pool = |most: u8| json!({"sample": {"node_role_arn": "<node-role>", "subnet_ids": ["<subnet>"], "min_size": 0, "max_size": most, "labels": {"most": most.to_string()}}});
    let viewing = |namespace: &str| {
        let policy = "arn:<partition>:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";
        json!({"sample": {"principal_arn": "<cluster-role>", "policy_associations": [{"policy_arn": policy, "namespaces": [namespace]}]}})
    };
    let objects = format!("{OWN_ARN}/*");
    vec![
        sample(
            "iam_role",
            "ensured-sample-#",
            "assume_role_policy",
            json!({"assume_role_policy": shutting_out("ec2.amazonaws.com"), "path": path, "description": "one", "inline_policies": {"one": one}}),
            json!({"assume_role_policy": shutting_out("lambda.amazonaws.com"), "description": "two", "inline_policies": {"two": two}}),
        ),
        sample(
            "iam_policy",
            "ensured-sample-#",
            "policy",
            json!({"policy": one, "path": path, "description": "für alle"}),
            json!({"policy": two}),
        ),
        sample(
            "iam_instance_profile",
            "ensured-sample-#",
            "role",
            json!({"role": roles[0], "path": path}),
            json!({"role": roles[1]}),
        ),
        // With a thumbprint, IAM does not need to reach the issuer.
        sample(
            "iam_oidc_provider",
            "example.com/ensured-sample-#",
            "tags.Team",
            json!({"client_ids": ["one"], "thumbprints": ["cd".repeat(20)]}),
            json!({"client_ids": ["two"], "thumbprints": ["ab".repeat(20)]}),
        ),
        Sample {
            kind: "iam_service_linked_role",
            name: "#.amazonaws.com".into(),
            first: json!({"description": "one"}),
            second: json!({"description": "two"}),
            contested: Some("description"),
        },
        sample(
            "ecr_repository",
            "ensured/sample-#",
            "image_tag_mutability",
            json!({"image_tag_mutability": "IMMUTABLE", "scan_on_push": true, "lifecycle_policy": keeping(10), "encryption_type": "AES256",
                "lifecycle_rules": expiring("one"),
                "policy_statements": denying("one", "ecr:PutImage", None)}),
            json!({"image_tag_mutability": "MUTABLE", "scan_on_push": false, "lifecycle_policy": keeping(20),
                "lifecycle_rules": expiring("two"),
                "policy_statements": denying("two", "ecr:BatchGetImage", None)}),
        ),
        sample(
            "log_group",
            "/ensured/sample-#",
            "retention_in_days",
            json!({"retention_in_days": 7}),
            json!({"retention_in_days": 30}),
        ),
        sample(
            "s3_bucket",
            "ensured-sample-#",
            "eventbridge",
            json!({"versioning": true, "block_public_access": true, "sse_algorithm": "AES256", "eventbridge": true,
                "policy_statements": denying("one", "s3:PutObject", Some(&objects)),
                "lifecycle_rules": {"one": {"abort_incomplete_multipart_upload_days": 1}}}),
            json!({"versioning": false, "sse_algorithm": "aws:kms", "eventbridge": false,
                "policy_statements": denying("two", "s3:GetObject", Some(&objects)),
                "lifecycle_rules": {"two": {"prefix": "a/", "tags": {"a": "b"},
                    "transitions": [{"days": 30, "storage_class": "STANDARD_IA"}]}}}),
        ),
        sample(
            "sqs_queue",
            "ensured-sample-#",
            "tags.Team",
            json!({"visibility_timeout_seconds": 60, "delay_seconds": 1,
                "policy_statements": denying("one", "sqs:SendMessage", Some(OWN_ARN))}),
            json!({"visibility_timeout_seconds": 90, "kms_master_key_id": "alias/aws/sqs",
                "policy_statements": denying("two", "sqs:DeleteMessage", Some(OWN_ARN))}),
        ),
        sample(
            "sns_topic",
            "ensured-sample-#",
            "display_name",
            json!({"display_name": "one", "subscriptions": subscribing("one"),
"policy_statements": denying("one", "sns:Publish", Some(OWN_ARN))}),
            json!({"display_name": "two", "subscriptions": subscribing("two"),
"kms_master_key_id": "alias/aws/sns",
                "policy_statements": denying("two", "sns:Subscribe", Some(OWN_ARN))}),
        ),
        sample(
            "kms_key",
            "alias/ensured-sample-#",
            "description",
            json!({"description": "one", "enable_key_rotation": true,
                "policy_statements": denying("one", "kms:Encrypt", Some("*"))}),
            json!({"description": "two", "enable_key_rotation": false,
                "policy_statements": denying("two", "kms:Decrypt", Some("*"))}),
        ),
        Sample {
            kind: "route53_record",
            name: "<zone>/_ensured-sample-#.<domain>/TXT".into(),
            first: json!({"ttl": 60, "records": ["one"]}),
            second: json!({"ttl": 90, "records": ["two \"quoted\""]}),
            contested: Some("ttl"),
        },
        Sample {
            kind: "log_resource_policy",
            name: "ensured-sample-#".into(),
            first: shutting_out_logs("one", "logs:PutLogEvents"),
            second: shutting_out_logs("two", "logs:CreateLogStream"),
            contested: None,
        },
        Sample {
            kind: "api_gateway_account",
            name: "default".into(),
            first: json!({"cloudwatch_role_arn": "<gateway-role>"}),
            second: json!({"cloudwatch_role_arn": "<second-gateway-role>"}),
            contested: Some("cloudwatch_role_arn"),
        },
        sample(
            "security_group",
            "<vpc>/ensured-sample-#",
            "tags.Team",
            json!({"description": "A sample", "ingress_rules": opening(1), "egress_rules": opening(1)}),
            json!({"ingress_rules": opening(2), "egress_rules": {"own": {"ip_protocol": "-1", "referenced_security_group_id": "self"}}}),
        ),
        Sample {
            kind: "lb_listener",
            name: "<listener>".into(),
            first: routing("/one/*"),
            second: routing("/two/*"),
            contested: Some("rules.ensured-sample"),
        },
        sample(
            "eks_cluster",
            "ensured-sample-#",
            "access_entries.",
            json!({"role_arn": "<cluster-role>", "subnet_ids": ["<subnet>", "<second-subnet>"], "node_groups": pool(1), "access_entries": viewing("one")}),
            json!({"enabled_cluster_log_types": ["scheduler"], "node_groups": pool(2), "access_entries": viewing("two")}),
        ),
    ]
}
