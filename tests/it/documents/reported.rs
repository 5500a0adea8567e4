//! What AWS does by its documents and by public reports, where only a call can show that the registry agrees.

use super::*;

const DENIED: &str = "AccessDenied";

fn calls_of(w: &World, action: &str) -> Vec<proxy::Call> {
    let mut calls = w.aws.take_calls();
    calls.retain(|call| call.action == action);
    calls
}

fn pulls(w: &World, consumer: &str, more: Value) -> Value {
    let statement = json!({"Effect": "Allow", "Principal": {"AWS": w.arn(&format!("role/{consumer}"))}, "Action": "ecr:BatchGetImage"});
    request(
        consumer,
        "ecr_repository",
        "images",
        json!({"policy_statements": {consumer: statement.and(more)}}),
    )
}

#[tokio::test]
async fn ecr_is_understood_in_both_of_its_words_for_an_unknown_principal() {
    let w = World::new().await;
    for (consumer, words) in [
        ("a", "Principal not found"),
        ("b", "Invalid repository policy provided"),
    ] {
        w.aws.next(
            2,
            "SetRepositoryPolicy",
            Effect::Fail(400, "InvalidParameterException", words),
        );
        w.ensure(&pulls(&w, consumer, json!({}))).await.ok();
        assert_eq!(calls_of(&w, "SetRepositoryPolicy").len(), 3);
    }
}

#[tokio::test]
async fn a_refusal_that_no_wait_can_end_is_told_at_once() {
    let w = World::new().await;
    w.aws.always(
        "SetRepositoryPolicy",
        Effect::Fail(
            400,
            "InvalidParameterException",
            "Invalid repository policy provided",
        ),
    );
    w.ensure(&pulls(&w, "a", json!({"Resource": "*"})))
        .await
        .refused(424, "cloud_refused");
    assert_eq!(calls_of(&w, "SetRepositoryPolicy").len(), 1);

    w.aws.always(
        "PutBucketPolicy",
        Effect::Fail(400, "MalformedPolicy", "Invalid principal in policy"),
    );
    let anyone = json!({"Principal": {"AWS": "*"}, "Condition": {"StringEquals": {"aws:PrincipalAccount": w.aws.account}}});
    let spec = json!({"policy_statements": {"a": reads_objects(&w, "a").and(anyone)}});
    w.ensure(&on_bucket(&w, "a", spec))
        .await
        .refused(424, "cloud_refused");
    assert_eq!(calls_of(&w, "PutBucketPolicy").len(), 1);
}

#[tokio::test]
async fn a_queue_is_encrypted_with_its_key_and_after_it() {
    let w = World::new().await;
    let queue = |spec| request("a", "sqs_queue", "jobs", spec);
    let encryption = async || {
        let asked = w.aws.queue("jobs").and(json!({"AttributeNames": ["All"]}));
        let shown: Value =
            serde_json::from_str(&w.aws.by_hand("sqs", "GetQueueAttributes", asked).await).unwrap();
        let text = |name| {
            shown["Attributes"][name]
                .as_str()
                .unwrap_or_default()
                .to_lowercase()
        };
        [text("KmsMasterKeyId"), text("SqsManagedSseEnabled")]
    };
    w.ensure(&queue(json!({}))).await.ok();

    for (spec, shown) in [
        (
            json!({"kms_master_key_id": "alias/a"}),
            ["alias/a", "false"],
        ),
        (json!({}), ["", "true"]),
    ] {
        w.aws.take_calls();
        assert_eq!(
            warned(&w.ensure(&queue(spec.clone())).await.does("update")),
            NONE
        );
        assert_eq!(w.aws.take_writes(), ["SetQueueAttributes"]);
        assert_eq!(encryption().await, shown);
        w.replan(&queue(spec)).await.does("none");
    }
}

#[tokio::test]
async fn a_write_that_follows_another_outlasts_its_lag() {
    let w = World::new().await;
    let key = w
        .aws
        .regional("kms", "key/1234abcd-12ab-34cd-56ef-1234567890ab");
    let redrive =
        json!({"redrive_policy": {"deadLetterTargetArn": w.aws.make_queue("dead").await}});
    let unblocked =
        json!({"block_public_access": false, "policy_statements": {"a": reads_objects(&w, "a")}});
    w.ensure(&request("a", "sns_topic", "old", json!({})))
        .await
        .ok();
    let no_key = Effect::Fail(
        400,
        "AccessDeniedException",
        "The specified KMS key does not exist or is not allowed to be used",
    );
    for (action, lag, asked) in [
        (
            "PutBucketPolicy",
            Effect::Fail(
                403,
                DENIED,
                "public policies are blocked by the BlockPublicPolicy setting",
            ),
            on_bucket(&w, "a", unblocked),
        ),
        (
            "CreateLogGroup",
            no_key.clone(),
            request("a", "log_group", "new", json!({"kms_key_id": key})),
        ),
        (
            "CreateRepository",
            Effect::Fail(400, "KmsException", "Key does not exist"),
            request("a", "ecr_repository", "new", json!({})),
        ),
        (
            "UntagResource",
            Effect::Fail(400, "NotFoundException", "Key does not exist"),
            request("a", "kms_key", "alias/new", json!({})),
        ),
        (
            "TagResource",
            Effect::Fail(404, "ResourceNotFound", "It does not exist"),
            request("a", "sns_topic", "old", json!({"tags": {"a": "b"}})),
        ),
        (
            "CreateQueue",
            Effect::Fail(
                400,
                "InvalidParameterValue",
                "Dead letter target does not exist",
            ),
            request("a", "sqs_queue", "new", redrive),
        ),
    ] {
        w.aws.take_calls();
        w.aws.next(2, action, lag);
        w.ensure(&asked).await.ok();
        assert_eq!(calls_of(&w, action).len(), 3, "{action}");
    }
}

#[tokio::test]
async fn a_denial_comes_in_aws_words_with_a_cure_that_fits_them() {
    let w = World::new().await;
    for (words, cure) in [
        (
            "with an explicit deny in a service control policy",
            "of the organization forbids",
        ),
        (
            "because no resource-based policy allows the action",
            "resource's own policy",
        ),
        (
            "because no identity-based policy allows the action",
            "The service's own AWS identity lacks",
        ),
        (
            "blocked by the BlockPublicPolicy block public access setting",
            "block_public_access",
        ),
        ("Access Denied", "Either"),
    ] {
        w.aws
            .next(1, "GetBucketLocation", Effect::Fail(403, DENIED, words));
        let why = w
            .replan(&on_bucket(&w, "a", json!({})))
            .await
            .refused(424, "cloud_refused");
        assert_mentions(&why, &[words, cure]);
    }
}

#[tokio::test]
async fn a_bucket_is_made_in_the_accounts_namespace_and_where_a_create_takes_no_tags() {
    let w = World::new().await;
    let own = format!("logs-{}-us-east-1-an", w.aws.account);
    w.ensure(&request("a", "s3_bucket", &own, json!({})))
        .await
        .does("create");
    assert_eq!(
        calls_of(&w, "CreateBucket")[0].headers["x-amz-bucket-namespace"],
        "account-regional"
    );

    w.aws.next(
        1,
        "CreateBucket",
        Effect::Fail(400, "MalformedXML", "It is not well-formed"),
    );
    let tagged = on_bucket(&w, "a", json!({"tags": {"team": "a"}}));
    let made = w.ensure(&tagged).await.does("create");

    assert!(
        !calls_of(&w, "CreateBucket")[1]
            .headers
            .contains_key("x-amz-bucket-namespace")
    );
    assert_mentions(
        &w.aws.of_bucket("tagging").await,
        &[made["resource"]["id"].text(), "team"],
    );
    w.replan(&tagged).await.does("none");
}

#[tokio::test]
async fn only_a_new_destination_makes_s3_send_test_events_and_a_filter_goes_out_encoded() {
    let w = World::new().await;
    let (a, b) = (w.aws.make_queue("a").await, w.aws.make_queue("b").await);
    let notifies = |consumer: &str, queue: &str, prefix: &str| {
        let entry = json!({"queue_arn": queue, "events": [CREATED], "filter_prefix": prefix});
        on_bucket(&w, consumer, json!({"notifications": {consumer: entry}}))
    };
    w.ensure(&notifies("a", &a, "a/")).await.ok();
    w.ensure(&notifies("b", &b, "b/")).await.ok();
    w.ensure(&notifies("a", &a, "year=2026/")).await.ok();
    w.release(&notifies("b", &b, "b/")).await.ok();

    let calls = calls_of(&w, "PutBucketNotification");
    let skips = calls
        .iter()
        .map(|it| it.headers.contains_key("x-amz-skip-destination-validation"));
    assert_eq!(Vec::from_iter(skips), [false, false, true, true]);
    assert_eq!(
        xml(&w.aws.of_bucket("notification").await, "Value"),
        ["year%3D2026/"]
    );
}

#[tokio::test]
async fn a_principal_that_s3_stores_in_another_form_is_written_once_and_told_once() {
    let w = World::with_clock("", &[]).await;
    let statement =
        reads_objects(&w, "a").and(json!({"Principal": {"CanonicalUser": "79a59df900b949e5"}}));
    let [a, b] =
        ["a", "b"].map(|it| on_bucket(&w, it, json!({"policy_statements": {"cdn": statement}})));
    let made = w.ensure(&a).await.does("create");
    assert_eq!(warned(&made), ["respelled"]);
    w.aws.take_calls();

    w.ensure(&b).await.does("join");
    for _ in 0..2 {
        w.advance(HOUR).await;
        w.reconcile().await;
        for consumer in [&a, &b] {
            assert_eq!(warned(&w.ensure(consumer).await.does("none")), NONE);
        }
    }

    assert_eq!(w.aws.take_writes(), NONE);
    assert_eq!(w.items("/v1/findings").await.each("code"), ["respelled"]);
    let events = w.items("/v1/events").await;
    assert_eq!(events.each("action"), ["respelled", "join", "create"]);
    assert_eq!(w.detail(&made).await["drift"], json!([]));
}

#[tokio::test]
async fn a_role_that_trusts_itself_is_made_and_then_trusted() {
    let w = World::new().await;
    let itself = json!({"AWS": w.arn("role/shared")});
    let asked = role("a", json!({"assume_role_policy": trusting(itself)}));

    assert_eq!(warned(&w.ensure(&asked).await.does("create")), NONE);

    assert_eq!(
        w.aws.take_writes(),
        ["CreateRole", "UpdateAssumeRolePolicy"]
    );
    assert_eq!(trusted(&w).await, ["shared"]);
    w.replan(&asked).await.does("none");
}

#[tokio::test]
async fn a_record_with_a_slash_and_a_text_in_two_strings_reach_route_53_as_it_spells_them() {
    let w = World::new().await;
    let zone = w.aws.make_zone("example.com").await;
    let asked = request(
        "a",
        "route53_record",
        &format!("{zone}/0/26.example.com/TXT"),
        json!({"records": [r#"one""two"#]}),
    );

    w.ensure(&asked).await.does("create");

    assert_eq!(
        w.aws
            .record_values(&zone, r"0\05726.example.com", "TXT")
            .await,
        [r#""one" "two""#]
    );
    w.replan(&asked).await.does("none");
}
