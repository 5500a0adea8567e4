//! What is particular to queues, topics, keys and records, and to encryption.

use nix::sys::signal::Signal;

use super::*;

async fn keys(w: &World) -> Vec<Value> {
    let listed: Value =
        serde_json::from_str(&w.aws.by_hand("kms", "ListKeys", json!({})).await).unwrap();
    listed["Keys"].list().to_vec()
}

#[tokio::test]
async fn a_create_that_succeeds_on_a_strangers_resource_does_not_make_it_ours() {
    let w = World::new().await;
    w.aws.put_on_bucket("", "").await;
    w.aws.make_queue("shared").await;
    let topic = w
        .aws
        .by_hand("sns", "CreateTopic", json!({"Name": "shared"}))
        .await;
    let cases = [
        (
            "s3_bucket",
            w.aws.bucket_name(),
            "GetBucketLocation",
            "NoSuchBucket",
            "CreateBucket",
            String::new(),
        ),
        (
            "sqs_queue",
            "shared".into(),
            "GetQueueUrl",
            "QueueDoesNotExist",
            "CreateQueue",
            w.aws.queue("shared").to_string(),
        ),
        (
            "sns_topic",
            "shared".into(),
            "GetTopicAttributes",
            "NotFound",
            "CreateTopic",
            topic,
        ),
    ];
    for (kind, name, read, missing, create, success) in cases {
        w.aws
            .next(1, read, Effect::Fail(404, missing, "It cannot be found"));
        w.aws.next(1, create, Effect::Answer((200, success)));
        let replica = w.replica(&[]).await;
        // The first look is the request's own, and the second is under its claim.
        w.aws
            .next(1, read, Effect::Fail(404, missing, "It cannot be found"));
        let answer = replica
            .ensure(&request("a", kind, &name, json!({})))
            .await
            .ok();
        assert_eq!(
            (
                answer["resource"]["origin"].text(),
                w.aws.take_writes()[0].as_str()
            ),
            ("adopted", create)
        );
        w.ensure(&request("a", kind, &name, json!({"tags": {"a": "b"}})))
            .await
            .refused(409, "spec_conflict");
    }
}

#[tokio::test]
async fn a_lost_reply_or_a_kill_never_makes_a_second_key() {
    let w = World::new().await;
    let key = |name: &str| request("a", "kms_key", name, json!({"description": name}));
    w.aws.next(1, "CreateKey", Effect::LoseReply);
    // The first list is from before the key. The next three lag.
    w.aws.after(
        1,
        "ListKeys",
        3,
        Effect::Answer((200, r#"{"Keys": []}"#.into())),
    );
    let made = w.ensure(&key("lost")).await.does("create");
    assert_eq!(
        made["resource"]["outputs"]["arn"],
        keys(&w).await[0]["KeyArn"]
    );
    assert_eq!(made["resource"]["name"], "alias/lost");

    let victim = w.replica(&[]).await;
    w.aws.next(
        1,
        "CreateKey",
        Effect::SignalAfter(victim.pid(), Signal::SIGKILL),
    );
    assert_eq!(victim.ensure(&key("killed")).await.status, 0);
    w.ground.db.execute("delete from claims").await;
    assert_eq!(
        w.ensure(&key("killed")).await.does("create")["resource"]["origin"],
        "created"
    );

    w.aws.next(
        1,
        "CreateAlias",
        Effect::Fail(400, "LimitExceededException", "Too many aliases"),
    );
    w.ensure(&key("refused"))
        .await
        .refused(424, "cloud_refused");
    assert_eq!(
        w.ensure(&key("refused")).await.does("create")["resource"]["origin"],
        "created"
    );
    assert_eq!((w.aws.count("CreateKey"), keys(&w).await.len()), (3, 3));
}

#[tokio::test]
async fn a_key_keeps_its_default_statement_and_is_deleted_only_after_thirty_days() {
    let w = World::new().await;
    let statement = json!({"Effect": "Allow", "Principal": service("logs"), "Action": "kms:Encrypt", "Resource": "*"});
    let request = request(
        "a",
        "kms_key",
        "alias/shared",
        json!({"policy_statements": {"logs": statement}}),
    );
    let made = w.ensure(&request).await.does("create");
    assert_eq!(warned(&made), NONE);
    assert_eq!(warned(&w.release(&request).await.ok()), NONE);
    let id = json!({"KeyId": made["resource"]["outputs"]["key_id"], "PolicyName": "default"});
    let policy = w.aws.by_hand("kms", "GetKeyPolicy", id).await;
    assert!(
        policy.contains("Enable IAM User Permissions") && !policy.contains("logs"),
        "{policy}"
    );
    w.aws.take_calls();
    w.delete(&made).await.ok();
    let scheduled = w
        .aws
        .take_calls()
        .into_iter()
        .find(|call| call.action == "ScheduleKeyDeletion")
        .unwrap();
    assert_mentions(&scheduled.body, &[r#""PendingWindowInDays":30"#]);
}

#[tokio::test]
async fn what_holds_messages_or_subscriptions_is_not_deleted() {
    let w = World::new().await;
    let [queue, topic] =
        ["sqs_queue", "sns_topic"].map(|kind| request("a", kind, "shared", json!({})));
    let made = [w.ensure(&queue).await.ok(), w.ensure(&topic).await.ok()];
    w.aws
        .by_hand(
            "sqs",
            "SendMessage",
            w.aws.queue("shared").and(json!({"MessageBody": "x"})),
        )
        .await;
    let subscription = json!({"TopicArn": w.aws.regional("sns", "shared"), "Protocol": "sqs", "Endpoint": w.aws.regional("sqs", "shared")});
    w.aws.by_hand("sns", "Subscribe", subscription).await;
    for (request, made, words) in [
        (&queue, &made[0], "1 waiting"),
        (&topic, &made[1], "subscription"),
    ] {
        w.release(request).await.ok();
        assert_mentions(&w.delete(made).await.refused(409, "in_use"), &[words]);
    }
}

#[tokio::test]
async fn a_name_makes_a_queue_or_a_topic_fifo() {
    let w = World::new().await;
    for (kind, flag) in [("sqs_queue", "fifo_queue"), ("sns_topic", "fifo_topic")] {
        let fifo = request(
            "a",
            kind,
            "jobs.fifo",
            json!({"content_based_deduplication": true}),
        );
        let made = w.ensure(&fifo).await.does("create");
        w.replan(&fifo).await.does("none");
        assert_eq!(w.detail(&made).await["observed"][flag], true);
        let plain = request(
            "a",
            kind,
            "jobs",
            json!({flag: false, "content_based_deduplication": false}),
        );
        w.ensure(&plain).await.does("create");
        w.replan(&plain).await.does("none");
        assert_mentions(
            &w.plan(&request("b", kind, "jobs", json!({flag: true})))
                .await
                .refused(422, "invalid_request"),
            &["jobs.fifo"],
        );
    }
}

#[tokio::test]
async fn what_a_bucket_names_depends_on_it() {
    let w = World::new().await;
    let named = [
        request("x", "sqs_queue", "a", json!({})),
        request("x", "kms_key", "uploads", json!({})),
        request("x", "iam_role", "a", json!({"assume_role_policy": trust()})),
    ];
    let mut bucket = contributes(&w, "a");
    bucket["spec"] = bucket["spec"]
        .take()
        .and(json!({"sse_algorithm": "aws:kms", "kms_key_id": "alias/uploads"}));
    let mut made = Vec::new();
    for request in &named {
        made.push(w.ensure(request).await.does("create"));
    }
    let on_bucket = w.ensure(&bucket).await.does("create");
    for (request, made) in named.iter().zip(&made) {
        w.release(request).await.ok();
        assert_mentions(&w.delete(made).await.refused(409, "in_use"), &["s3_bucket"]);
    }
    assert_eq!(w.detail(&on_bucket).await["drift"], json!([]));
    w.release(&bucket).await.ok();
    // S3 has sent its test event.
    w.aws.by_hand("sqs", "PurgeQueue", w.aws.queue("a")).await;
    w.delete(&made[0]).await.ok();
}

#[tokio::test]
async fn txt_values_add_up_and_an_equal_one_stays_until_its_last_declarer_leaves() {
    let w = World::new().await;
    let zone = w.aws.make_zone("example.com").await;
    let values = async || w.aws.record_values(&zone, "example.com", "TXT").await;
    let verifies = |consumer: &str, name: &str, records: Value| {
        request(
            consumer,
            "route53_record",
            name,
            json!({"records": records}),
        )
    };
    let mail = verifies(
        "mail",
        &format!("{zone}/example.com/TXT"),
        json!(["v=spf1 -all", "mail=1"]),
    );
    let site = verifies(
        "site",
        &format!("/hostedzone/{zone}/Example.COM./txt"),
        json!(["\"v=spf1 -all\"", "k".repeat(256)]),
    );
    let made = w.ensure(&mail).await.does("create");
    w.ensure(&site).await.does("update");
    w.replan(&site).await.does("none");
    let long = format!("\"{}\" \"k\"", "k".repeat(255));
    assert_eq!(values().await, [&long, "\"mail=1\"", "\"v=spf1 -all\""]);
    w.release(&mail).await.ok();
    assert_eq!(values().await, [&long, "\"v=spf1 -all\""]);
    w.release(&site).await.ok();
    assert_eq!(
        (values().await, w.detail(&made).await["status"].text()),
        (vec![], "deleted")
    );
}

#[tokio::test]
async fn a_validation_record_is_shared_and_a_foreign_value_outlasts_everyone() {
    let w = World::new().await;
    let zone = w.aws.make_zone("example.com").await;
    let cname = |consumer: &str, value: &str| {
        request(
            consumer,
            "route53_record",
            &format!("{zone}/_a1.example.com./CNAME"),
            json!({"records": [value], "ttl": 60}),
        )
    };
    w.ensure(&cname("eu", "_b2.acm-validations.aws."))
        .await
        .does("create");
    w.ensure(&cname("us", "_b2.acm-validations.aws."))
        .await
        .does("join");
    assert_mentions(
        &w.plan(&cname("ap", "elsewhere.example."))
            .await
            .refused(422, "invalid_request"),
        &["one value", "eu"],
    );
    w.release(&cname("eu", "")).await.ok();
    assert_eq!(
        w.aws.record_values(&zone, "_a1.example.com", "CNAME").await,
        ["_b2.acm-validations.aws."]
    );

    w.aws
        .set_record(&zone, "example.com", "TXT", &[r#""two" "strings""#])
        .await;
    let txt = taking_over(&request(
        "a",
        "route53_record",
        &format!("{zone}/example.com/TXT"),
        json!({"records": ["ours"]}),
    ));
    w.ensure(&txt).await.does("update");
    w.release(&txt).await.ok();
    w.collect().await;
    assert_eq!(
        w.aws.record_values(&zone, "example.com", "TXT").await,
        [r#""two" "strings""#]
    );
    let lost = request(
        "a",
        "route53_record",
        "ZNONE/example.com/TXT",
        json!({"records": ["x"]}),
    );
    assert_mentions(
        &w.plan(&lost).await.refused(424, "cloud_refused"),
        &["NoSuchHostedZone"],
    );
}

#[tokio::test]
async fn a_repository_and_a_log_group_take_a_key() {
    let w = World::new().await;
    let key = w
        .ensure(&request("a", "kms_key", "shared", json!({})))
        .await
        .ok()["resource"]["outputs"]["arn"]
        .take();
    let repository = request(
        "a",
        "ecr_repository",
        "app",
        json!({"encryption_type": "kms", "kms_key": key}),
    );
    let group = request("a", "log_group", "/app", json!({"kms_key_id": key}));
    for (request, field) in [(&repository, "kms_key"), (&group, "kms_key_id")] {
        let made = w.ensure(request).await.does("create");
        w.replan(request).await.does("none");
        assert_eq!(w.detail(&made).await["observed"][field], key);
    }
    w.aws.take_writes();
    let plain = request(
        "a",
        "ecr_repository",
        "app",
        json!({"encryption_type": "AES256"}),
    );
    assert_mentions(
        &w.ensure(&plain).await.refused(409, "immutable_field"),
        &["encryption_type", "replace"],
    );
    assert_mentions(
        &w.plan(&request(
            "a",
            "log_group",
            "/app",
            json!({"kms_key_id": "alias/shared"}),
        ))
        .await
        .refused(422, "invalid_request"),
        &["not an alias"],
    );
    assert_eq!(w.aws.take_writes(), NONE);

    // moto has neither call.
    w.aws
        .always("AssociateKmsKey", Effect::Answer((200, "{}".into())));
    w.aws
        .always("DisassociateKmsKey", Effect::Answer((200, "{}".into())));
    w.ensure(&request("a", "log_group", "/app", json!({})).and(json!({"remove": ["kms_key_id"]})))
        .await
        .does("update");
    w.ensure(&request("a", "log_group", "/other", json!({})))
        .await
        .ok();
    w.ensure(&request(
        "a",
        "log_group",
        "/other",
        json!({"kms_key_id": key}),
    ))
    .await
    .does("update");
    assert_eq!(
        w.aws.take_writes(),
        ["DisassociateKmsKey", "CreateLogGroup", "AssociateKmsKey"]
    );
}

#[tokio::test]
async fn a_right_that_is_lacking_is_named_and_breaks_only_its_kind() {
    let w = World::new().await;
    w.aws.always(
        "GetRepositoryPolicy",
        Effect::Fail(400, "AccessDeniedException", "not authorized"),
    );
    w.aws.always(
        "ListAllMyBuckets",
        Effect::Fail(403, "AccessDenied", "Access Denied"),
    );
    let statement =
        json!({"Effect": "Allow", "Principal": service("lambda"), "Action": "ecr:BatchGetImage"});
    let spec = json!({"policy_statements": {"a": statement}});

    let refused = w.ensure(&request("a", "ecr_repository", "app", spec)).await;

    assert_eq!(refused.body["aws_action"], "ecr:GetRepositoryPolicy");
    refused.refused(424, "cloud_refused");
    assert_eq!(w.aws.count("SetRepositoryPolicy"), 0);
    w.ensure(&role("a", json!({}))).await.does("create");
    assert_mentions(
        &w.cli(&["recover", "--dry-run"]).await.ok().stderr,
        &["Passed over s3_bucket", "s3:ListAllMyBuckets"],
    );
}

#[tokio::test]
async fn a_key_that_has_lost_its_alias_is_never_taken_for_a_new_one() {
    let w = World::new().await;
    let key = request("a", "kms_key", "shared", json!({})).and(json!({"refresh": true}));
    let old = w.ensure(&key).await.does("create");
    w.aws
        .by_hand("kms", "DeleteAlias", json!({"AliasName": "alias/shared"}))
        .await;
    let new = w.ensure(&key).await.does("create");
    assert_ne!(
        old["resource"]["outputs"]["key_id"],
        new["resource"]["outputs"]["key_id"]
    );
}

#[tokio::test]
async fn a_value_that_is_replaced_by_hand_just_before_a_write_stays_replaced() {
    let w = World::new().await;
    let zone = w.aws.make_zone("example.com").await;
    let adds = |value: &str| {
        taking_over(&request(
            value,
            "route53_record",
            &format!("{zone}/example.com/TXT"),
            json!({"records": [value]}),
        ))
    };
    w.aws
        .set_record(&zone, "example.com", "TXT", &["\"old\""])
        .await;
    let before = std::sync::Arc::new(std::sync::Mutex::new(None));
    let noted = before.clone();
    w.aws.next(
        1,
        "ListResourceRecordSets",
        Effect::rewrite(move |_, answer| {
            *noted.lock().unwrap() = Some(answer.clone());
            answer
        }),
    );
    w.plan(&adds("a")).await.ok();
    w.aws
        .set_record(&zone, "example.com", "TXT", &["\"new\""])
        .await;
    let stale = before.lock().unwrap().take().unwrap();
    w.aws
        .next(1, "ListResourceRecordSets", Effect::Answer(stale));
    w.ensure(&adds("a")).await.ok();
    assert_eq!(
        w.aws.record_values(&zone, "example.com", "TXT").await,
        ["\"a\"", "\"new\""]
    );
}

#[tokio::test]
async fn a_lifecycle_rule_of_the_first_form_keeps_its_prefix_in_a_filter() {
    let w = World::new().await;
    let rule = "<Rule><ID>old</ID><Prefix>logs/</Prefix><Status>Enabled</Status><Expiration><Days>9</Days></Expiration></Rule>";
    w.aws.put_on_bucket("", "").await;
    w.aws
        .put_on_bucket(
            "?lifecycle",
            &format!("<LifecycleConfiguration>{rule}</LifecycleConfiguration>"),
        )
        .await;
    let rules = json!({"lifecycle_rules": {"a": {"abort_incomplete_multipart_upload_days": 1}}});
    w.ensure(&taking_over(&on_bucket(&w, "a", rules)))
        .await
        .ok();
    let calls = w.aws.take_calls();
    let sent = calls
        .iter()
        .rfind(|call| call.body.contains("<ID>old</ID>"))
        .unwrap();
    assert_mentions(&sent.body, &["<Filter><Prefix>logs/</Prefix></Filter>"]);
}
