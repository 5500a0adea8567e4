//! Every kind on its way in and out again, with the real `aws` provider.

use ensured_core::kinds;

use crate::harness::*;

#[tokio::test]
async fn every_kind_is_created_imported_taken_over_and_exported_with_nothing_lost() {
    let w = World::new().await;
    let zone = w.aws.make_zone("example.com").await;
    let tf = Terraform::new(&w, "terraform", "platform", include_str!("round_trip.tf")).await;
    // The provider asks for a bucket's tags at a host of its own, which this sends to loopback too.
    let tf = tf
        .with("TF_VAR_zone", &zone)
        .with("TF_VAR_vpc", &w.aws.make_vpc().await)
        .with("TF_VAR_listener", &w.aws.make_listener().await)
        .with("TF_VAR_target_group", &w.aws.make_target_group("it").await)
        .with("TF_VAR_bucket", &w.aws.bucket_name())
        .with("HTTP_PROXY", &w.aws.url);
    tf.run("apply -auto-approve -parallelism=30").await.ok();
    w.aws.take_writes();

    // A second state that names them all makes them shared.
    let twin = format!(
        "twin={}",
        w.file("twin", std::fs::read(tf.state_file()).unwrap())
    );
    let import = [
        "import",
        &tf.state_file(),
        &twin,
        "--modules",
        "../../modules",
        "--apply",
        "--json",
    ];
    w.cli(&import).await.ok();
    w.cli(&["consumers", "retire", "twin", "--apply"])
        .await
        .ok();
    let imported: Value = w
        .cli(&[&import[..2], &import[3..]].concat())
        .await
        .ok()
        .stdout
        .parse()
        .unwrap();
    let (mut found, mut all) = (
        imported["resources"].each("kind"),
        Vec::from_iter(
            kinds::ALL
                .iter()
                .map(|kind| kind.schema())
                .filter(|schema| schema.is_in_aws())
                .map(|schema| schema.kind),
        ),
    );
    found.sort();
    all.sort();
    assert_eq!(found, all);
    let blocks = imported["blocks"]["platform"].text();
    let left = Vec::from_iter(blocks.lines().filter_map(|line| line.strip_prefix("#   ")));
    insta::assert_snapshot!(left.join("\n"), @"
    aws_ecr_repository_policy.it.policy
    aws_eks_cluster.it.encryption_config.provider.key_arn
    aws_eks_cluster.it.encryption_config.resources
    aws_iam_service_linked_role.it.tags
    aws_kms_key.it.multi_region
    aws_kms_key.it.policy
    aws_cloudwatch_log_resource_policy.it.policy_document
    aws_s3_bucket_server_side_encryption_configuration.it.rule.bucket_key_enabled
    aws_s3_bucket_policy.it.policy
    aws_sns_topic.it.delivery_policy
    aws_sns_topic.it.policy
    aws_sns_topic_policy.it.policy
    aws_sqs_queue.it.deduplication_scope
    aws_sqs_queue.it.fifo_throughput_limit
    aws_sqs_queue.it.kms_data_key_reuse_period_seconds
    aws_sqs_queue.it.policy
    ");

    let provider = "provider \"aws\" {\ns3_use_path_style = true\n}\n";
    tf.write(&(blocks.replace("  consumer ", "  take_over = true\n  consumer ") + provider));
    tf.run("init").await.ok();
    tf.apply().await.ok();
    let state = tf.run("state list").await.ok().stdout;
    assert!(
        state.lines().all(|line| line.starts_with("module.")),
        "{state}"
    );
    let resources = w.items("/v1/resources").await;
    assert_eq!(
        (resources.each("origin"), w.aws.take_writes()),
        (vec!["taken_over"; all.len()], vec![])
    );

    // The provider's blocks declare just the same.
    let printed = w
        .cli(&[
            "import",
            &format!("platform={}", w.ground.dir.path().join("twin").display()),
            "--provider",
        ])
        .await
        .ok()
        .stdout;
    assert_mentions(&printed, &["resource \"ensured_s3_bucket\"", "removed {"]);
    let ours = Terraform::with_provider(&w, "terraform", "ours", &printed).await;
    let fields = async || {
        let mut all = Vec::new();
        for resource in resources.list() {
            all.push(w.detail(&json!({"resource": resource})).await["fields"].take());
        }
        all
    };
    let declared = fields().await;
    assert_mentions(
        &ours.apply().await.ok().said(),
        &[&format!("{} added", all.len())],
    );
    assert_eq!(
        w.ground
            .db
            .count("dependencies where shares -> 'sent' is not null")
            .await,
        0
    );
    assert_eq!((fields().await, w.aws.take_writes()), (declared, vec![]));

    let mut main = provider.to_owned();
    for id in resources.each("id") {
        main += &w.cli(&["export", id]).await.ok().stdout;
    }
    assert_mentions(
        &main,
        &[
            "multi_region",
            "bucket_key_enabled",
            "deduplication_scope",
            "delivery_policy",
            "\"KMS\"",
        ],
    );
    // The provider takes a queue's name only from a URL of AWS's form. Its calls still go to the endpoint.
    let queue = w.get("/v1/lookup?kind=sqs_queue&name=jobs.fifo").await.ok();
    let main = main.replace(
        queue["resource"]["outputs"]["url"].text(),
        &format!(
            "https://sqs.us-east-1.amazonaws.com/{}/jobs.fifo",
            w.aws.account
        ),
    );
    let plain = Terraform::new(&w, "terraform", "plain", &main)
        .await
        .with("HTTP_PROXY", &w.aws.url);
    let planned = plain.plan().await.exits(2);
    assert_mentions(
        &planned.said(),
        &["35 to import, 0 to add, 0 to change, 0 to destroy"],
    );
}
