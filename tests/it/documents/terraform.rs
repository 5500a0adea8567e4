//! Entries through the modules, and the same without them.

use super::*;

fn trusting_module(name: &str) -> String {
    format!(
        "module \"role\" {{\nsource = \"../../modules/iam-role\"\nREGISTRY\nconsumer = \"{name}\"\nname = \"shared\"\n\
         trust_statements = {{ {name} = data.aws_iam_policy_document.trust.json }}\n}}\n\
         data \"aws_iam_policy_document\" \"trust\" {{\nstatement {{\nactions = [\"sts:AssumeRole\"]\n\
         principals {{\ntype = \"Service\"\nidentifiers = [\"{name}.amazonaws.com\"]\n}}\n}}\n}}\n"
    )
}

#[tokio::test]
async fn three_configurations_add_trust_in_any_order_and_each_takes_only_its_own_away() {
    let w = World::new().await;
    let (names, mut all) = (["ec2", "ecs", "lambda"], Vec::new());
    for (name, program) in names.into_iter().zip(["terraform", "tofu", "terraform"]) {
        all.push(Terraform::new(&w, program, name, &trusting_module(name)).await);
    }
    for order in [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ] {
        for index in order {
            all[index].apply().await.ok();
        }
        assert_eq!(trusted(&w).await, names);
        all[order[0]].plan().await.ok();
        let mut left = names.to_vec();
        for index in order {
            all[index].destroy().await.ok();
            left.retain(|name| *name != names[index]);
            assert_eq!(trusted(&w).await, left);
        }
        w.collect().await;
        assert_eq!(w.aws.role("shared").await, Value::Null);
    }
}

#[tokio::test]
async fn the_shared_bucket_example_keeps_both_services_entries() {
    let w = World::new().await;
    let mut both = Vec::new();
    for (name, program) in [("thumbnails", "terraform"), ("invoices", "tofu")] {
        let tf = Terraform::example(&w, program, &format!("shared-bucket/{name}"))
            .await
            .with("TF_VAR_bucket", &w.aws.bucket_name());
        tf.apply().await.ok();
        both.push(tf);
    }
    let standing = async || {
        (
            principals(&w.aws.bucket_policy().await).join(" "),
            notified(&w).await.join(" "),
        )
    };
    assert_eq!(
        standing().await,
        ("invoices thumbnails".into(), "invoices thumbnails".into())
    );
    for tf in &both {
        tf.plan().await.ok();
    }
    both[0].destroy().await.ok();
    assert_eq!(standing().await, ("invoices".into(), "invoices".into()));
    both[1].plan().await.ok();
    both[1].destroy().await.ok();
    assert_eq!(standing().await, (String::new(), String::new()));
    assert_eq!(w.aws.count("DeleteBucket"), 0);
}

/// What each half of the example does to the bucket, with the provider's own resources.
pub(super) fn plain(w: &World, name: &str) -> String {
    format!(
        "provider \"aws\" {{\ns3_use_path_style = true\n}}\n\
         resource \"aws_s3_bucket_policy\" \"it\" {{\nbucket = \"{bucket}\"\npolicy = jsonencode({policy})\n}}\n\
         resource \"aws_s3_bucket_notification\" \"it\" {{\nbucket = \"{bucket}\"\nqueue {{\nid = \"{name}\"\n\
         queue_arn = \"{queue}\"\nevents = [\"{CREATED}\"]\nfilter_prefix = \"{name}/\"\n}}\n}}\n",
        bucket = w.aws.bucket_name(),
        policy = json!({"Version": "2012-10-17", "Statement": [reads_objects(w, name)]}),
        queue = w.aws.regional("sqs", name),
    )
}

#[tokio::test]
async fn with_the_plain_provider_the_same_two_wipe_each_other_out() {
    let w = World::new().await;
    w.aws.put_on_bucket("", "").await;
    let standing = async || {
        (
            principals(&w.aws.bucket_policy().await).join(" "),
            notified(&w).await.join(" "),
        )
    };
    let mut both = Vec::new();
    for name in ["thumbnails", "invoices"] {
        w.aws.make_queue(name).await;
        let tf = Terraform::new(&w, "terraform", name, &plain(&w, name)).await;
        tf.apply().await.ok();
        assert_eq!(standing().await, (name.into(), name.into()));
        both.push(tf);
    }
    both[0].destroy().await.ok();
    assert_eq!(standing().await, (String::new(), String::new()));
    both[1].plan().await.exits(2);
}

#[tokio::test]
async fn the_modules_for_keys_topics_and_records_settle_after_one_apply() {
    let w = World::new().await;
    let zone = w.aws.make_zone("example.com").await;
    let module = |name: &str, arguments: &str| {
        format!(
            "module \"{name}\" {{\nsource = \"../../modules/{name}\"\nREGISTRY\nconsumer = \"a\"\n{arguments}\n}}\n"
        )
    };
    let main = [
        module("kms-key", "name = \"alias/shared\"\nenable_key_rotation = true"),
        module("sns-topic", "name = \"news\"\nkms_master_key_id = module.kms-key.key_id"),
        module("log-group", "name = \"/app\"\nkms_key_id = module.kms-key.arn"),
        module("ecr-repository", "name = \"app\"\nencryption_configuration = { encryption_type = \"KMS\", kms_key = module.kms-key.arn }"),
        module("sqs-queue", "name = \"jobs\"\nkms_master_key_id = module.kms-key.alias_arn\non_release = \"keep\""),
        module("route53-record", &format!("zone_id = \"{zone}\"\nname = \"example.com.\"\ntype = \"TXT\"\nrecords = [\"a, b\"]")),
        "output \"all\" {\nvalue = [module.route53-record.fqdn, module.sns-topic.arn, module.sqs-queue.url]\n}\n".into(),
    ];
    let tf = Terraform::new(&w, "terraform", "all", &main.concat()).await;
    tf.apply().await.ok();
    tf.plan().await.ok();
    let outputs = tf.output("all").await;
    assert_eq!(
        outputs.list()[..2],
        [json!("example.com"), json!(w.aws.regional("sns", "news"))]
    );
    assert!(outputs[2].text().ends_with("/jobs"));
    assert_eq!(
        w.aws.record_values(&zone, "example.com", "TXT").await,
        ["\"a, b\""]
    );
    tf.destroy().await.ok();
    assert_eq!(
        (
            w.dependents().await,
            w.aws.record_values(&zone, "example.com", "TXT").await
        ),
        (vec![], vec![])
    );
}
