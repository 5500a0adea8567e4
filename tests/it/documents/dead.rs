//! AWS refuses a whole document for one deleted principal or destination.

use super::*;

async fn with_roles_and_queues(names: &[&str]) -> World {
    let w = World::new().await;
    for name in names {
        w.aws.make_role(name, trust()).await;
        w.aws.make_queue(name).await;
    }
    w
}

#[tokio::test]
async fn a_deleted_role_and_queue_block_no_other_apply_or_destroy_on_a_bucket() {
    let w = with_roles_and_queues(&["a", "dead", "b"]).await;
    let [a, dead, b] = ["a", "dead", "b"].map(|name| contributes(&w, name));
    w.ensure(&a).await.ok();
    w.ensure(&dead).await.ok();
    w.aws.delete_role("dead").await;
    w.aws
        .by_hand("sqs", "DeleteQueue", w.aws.queue("dead"))
        .await;
    assert!(w.aws.of_bucket("policy").await.contains("AROA"));

    assert_eq!(warned(&w.ensure(&b).await.does("update")), NONE);
    assert_eq!(
        (
            principals(&w.aws.bucket_policy().await).join(" "),
            notified(&w).await.join(" ")
        ),
        ("a b".into(), "a b dead".into())
    );
    w.replan(&b).await.does("none");
    assert_eq!(warned(&w.release(&a).await.ok()), NONE);
    assert_eq!(
        (
            principals(&w.aws.bucket_policy().await).join(" "),
            notified(&w).await.join(" ")
        ),
        ("b".into(), "b dead".into())
    );

    assert_eq!(
        warned(&w.plan(&dead).await.ok()),
        ["dead_destination", "dead_principal"]
    );
    w.aws.make_role("dead", trust()).await;
    w.ensure(&dead).await.does("update");
    assert_eq!(principals(&w.aws.bucket_policy().await), ["b", "dead"]);
    w.release(&dead).await.ok();
    assert_eq!(notified(&w).await, ["b"]);
}

#[tokio::test]
async fn a_deleted_role_blocks_nobody_in_any_policy() {
    let kinds = [
        ("iam_role", "sts:AssumeRole"),
        ("sqs_queue", "sqs:SendMessage"),
        ("sns_topic", "sns:Publish"),
        ("kms_key", "kms:Decrypt"),
        ("ecr_repository", "ecr:BatchGetImage"),
    ];
    let w = with_roles_and_queues(&["a", "dead", "b"]).await;
    let entry = |(kind, action): (&str, &str), name: &str| {
        let statement = json!({"Effect": "Allow", "Principal": {"AWS": w.arn(&format!("role/{name}"))}, "Action": action});
        let spec = match kind {
            "iam_role" => json!({"trust_statements": {name: statement}}),
            _ => json!({"policy_statements": {name: statement.and(json!({"Resource": "*"}))}}),
        };
        request(name, kind, "shared", spec)
    };
    for kind in kinds {
        w.ensure(&entry(kind, "a")).await.ok();
        w.ensure(&entry(kind, "dead")).await.ok();
    }
    w.aws.delete_role("dead").await;
    for kind in kinds {
        let joined = w.ensure(&entry(kind, "b")).await.does("update");
        assert_eq!(
            warned(&w.release(&entry(kind, "a")).await.ok()),
            NONE,
            "{kind:?}"
        );
        w.replan(&entry(kind, "b")).await.does("none");
        let observed = w.detail(&joined).await["observed"].to_string();
        assert!(
            observed.contains("role/b")
                && !observed.contains("role/a")
                && !observed.contains("AROA"),
            "{observed}"
        );
        assert_eq!(
            warned(&w.plan(&entry(kind, "dead")).await.ok()),
            ["dead_principal"]
        );
    }
}

#[tokio::test]
async fn a_foreign_statement_that_blocks_the_write_is_named() {
    let w = with_roles_and_queues(&["a", "gone"]).await;
    w.aws.put_on_bucket("", "").await;
    let policy = json!({"Statement": [reads_objects(&w, "gone").and(json!({"Sid": "Legacy"}))]});
    w.aws.put_on_bucket("?policy", &policy.to_string()).await;
    w.aws.delete_role("gone").await;
    let before = w.aws.bucket_policy().await;
    assert_mentions(
        &w.ensure(&taking_over(&contributes(&w, "a")))
            .await
            .refused(424, "cloud_refused"),
        &["`Legacy`", "AROA"],
    );
    assert_eq!(w.aws.bucket_policy().await, before);
}

#[tokio::test]
async fn a_new_destination_is_never_written_unchecked() {
    let w = with_roles_and_queues(&["a"]).await;
    w.ensure(&contributes(&w, "a")).await.ok();
    assert_mentions(
        &w.ensure(&contributes(&w, "typo"))
            .await
            .refused(424, "cloud_refused"),
        &[":typo", "does not exist"],
    );
    assert_eq!(
        (
            principals(&w.aws.bucket_policy().await).join(" "),
            notified(&w).await.join(" ")
        ),
        ("a".into(), "a".into())
    );
}
