//! Import and export of the kinds that hold documents.

use super::terraform::plain;
use super::*;

#[tokio::test]
async fn two_configurations_that_wipe_each_other_out_are_imported() {
    let w = World::new().await;
    w.aws.put_on_bucket("", "").await;
    let mut both = Vec::new();
    for name in ["a", "b"] {
        w.aws.make_queue(name).await;
        let tf = Terraform::new(&w, "terraform", name, &plain(&w, name)).await;
        tf.apply().await.ok();
        both.push(tf);
    }
    let import = [
        "import",
        &both[0].state_file(),
        &both[1].state_file(),
        "--modules",
        "../../modules",
        "--apply",
        "--json",
    ];
    let imported: Value = serde_json::from_str(&w.cli(&import).await.ok().stdout).unwrap();
    w.ensure(&taking_over(&on_bucket(&w, "platform", json!({}))))
        .await
        .ok();
    for (tf, name) in both.iter().zip(["a", "b"]) {
        let blocks = imported["blocks"][name].text();
        assert_mentions(
            blocks,
            &[
                "from = aws_s3_bucket_policy.it",
                "from = aws_s3_bucket_notification.it",
                "as foreign ones",
            ],
        );
        tf.write(blocks);
        tf.run("init").await.ok();
        tf.apply().await.ok();
    }
    assert_eq!(
        (
            notified(&w).await.join(" "),
            principals(&w.aws.bucket_policy().await).join(" ")
        ),
        ("a b".into(), "b".into())
    );
}

#[tokio::test]
async fn a_key_a_queue_a_topic_and_a_record_are_imported_from_their_states() {
    let w = World::new().await;
    let zone = w.aws.make_zone("example.com").await;
    let main = format!(
        "resource \"aws_kms_key\" \"it\" {{\ndescription = \"d\"\ntags = {{ a = \"b\" }}\n}}\n\
         resource \"aws_kms_alias\" \"it\" {{\nname = \"alias/shared\"\ntarget_key_id = aws_kms_key.it.key_id\n}}\n\
         resource \"aws_sns_topic\" \"it\" {{\nname = \"news\"\ndisplay_name = \"News\"\n}}\n\
         resource \"aws_sqs_queue\" \"it\" {{\nname = \"jobs\"\ndelay_seconds = 5\n}}\n\
         resource \"aws_route53_record\" \"it\" {{\nzone_id = \"{zone}\"\nname = \"www\"\ntype = \"TXT\"\nttl = 60\nrecords = [\"a b\"]\n}}\n"
    );
    let tf = Terraform::new(&w, "terraform", "platform", &main).await;
    tf.apply().await.ok();
    for (kind, name) in [
        ("kms_key", "shared"),
        ("sns_topic", "news"),
        ("sqs_queue", "jobs"),
        ("route53_record", &format!("{zone}/www.example.com/TXT")),
    ] {
        w.ensure(&request("orders", kind, name, Value::Null))
            .await
            .does("adopt");
    }
    w.aws.take_writes();
    tf.run("plan -destroy -out=destroy").await.ok();
    let check = w
        .cli(&[
            "check",
            &tf.shown(Some("destroy")).await,
            "--consumer",
            "platform",
        ])
        .await
        .exits(4);
    assert_mentions(
        &check.stdout,
        &[
            "kms_key alias/shared",
            "sns_topic news",
            "sqs_queue jobs",
            "www.example.com/TXT",
        ],
    );

    let imported = w
        .cli(&[
            "import",
            &tf.state_file(),
            "--modules",
            "../../modules",
            "--apply",
        ])
        .await
        .ok();
    assert!(
        !imported.stderr.contains("leaving out"),
        "{}",
        imported.stderr
    );
    assert_mentions(
        &imported.said(),
        &[
            "description = \"d\"",
            "display_name = \"News\"",
            "delay_seconds = 5",
            "\"a b\"",
        ],
    );
    tf.write(&imported.stdout);
    tf.run("init").await.ok();
    tf.apply().await.ok();
    assert!(!tf.run("state list").await.ok().stdout.contains("aws_"));
    assert_eq!(w.aws.take_writes(), NONE);
}

#[tokio::test]
async fn documents_are_exported_whole_in_a_form_that_the_aws_provider_imports() {
    let w = World::new().await;
    let zone = w.aws.make_zone("example.com").await;
    let statements = |action: &str| json!({"policy_statements": {"a": {"Effect": "Allow", "Principal": service("s3"), "Action": action, "Resource": "*"}}});
    let mut bucket = contributes(&w, "a");
    let rules = json!({"a": {"prefix": "a/", "expiration_days": 9}, "b": {"prefix": "b/", "tags": {"a": "b"}, "noncurrent_expiration_days": 9}});
    bucket["spec"] = bucket["spec"]
        .take()
        .and(json!({"versioning": true, "sse_algorithm": "aws:kms", "lifecycle_rules": rules}));
    let all = [
        trusts("a", service("a")),
        request(
            "a",
            "ecr_repository",
            "app",
            statements("ecr:BatchGetImage"),
        ),
        request("a", "sqs_queue", "a", statements("sqs:SendMessage")),
        request("a", "sns_topic", "news", statements("sns:Publish")),
        request(
            "a",
            "kms_key",
            "alias/key",
            statements("kms:Decrypt").and(json!({"description": "d"})),
        ),
        request(
            "a",
            "route53_record",
            &format!("{zone}/example.com/TXT"),
            json!({"records": ["a \"b\"", "k".repeat(300)]}),
        ),
        bucket,
    ];
    let mut main = "provider \"aws\" {\ns3_use_path_style = true\n}\n".to_owned();
    for request in &all {
        w.ensure(request).await.ok();
        main += &w
            .cli(&["export", request["kind"].text(), request["name"].text()])
            .await
            .ok()
            .stdout;
    }
    // The provider takes a queue's name only from a URL of AWS's form. Its calls still go to the endpoint.
    let url = w.plan(&all[2]).await.ok()["resource"]["outputs"]["url"].take();
    let path = url.text().splitn(4, '/').last().unwrap();
    let main = main.replace(
        url.text(),
        &format!("https://sqs.us-east-1.amazonaws.com/{path}"),
    );

    let tf = Terraform::new(&w, "terraform", "plain", &main)
        .await
        .with("HTTP_PROXY", &w.aws.url);
    let planned = tf.plan().await.exits(2);
    assert_mentions(&planned.said(), &["17 to import, 0 to add", "0 to destroy"]);
    let mut edits = planned
        .stdout
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with(['+', '-']) || line.contains(" -> "));
    assert!(
        // The second is the provider's own, and reaches no call.
        edits.all(|line| line.contains("ensured:") || line.contains("bypass_policy_lockout")),
        "{}",
        planned.stdout
    );
}
