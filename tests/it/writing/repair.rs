//! Putting back all that is in force, whoever declares it.

use super::*;

/// The role, from which the inline policies of `a` and `b` have been deleted by hand.
async fn drifted() -> World {
    let w = World::with_clock("", &[]).await;
    for consumer in ["a", "b"] {
        w.ensure(&with_policy(consumer, "s3:*")).await.ok();
    }
    let_the_lag_pass(&w).await;
    for policy in ["a", "b"] {
        delete_inline(&w, policy).await;
    }
    w.aws.take_calls();
    w
}

async fn repair(api: &Api, dry_run: bool) -> Reply {
    let body = json!({"kind": "iam_role", "name": "shared", "dry_run": dry_run});
    api.post("/v1/repair", &body).await
}

#[tokio::test]
async fn it_puts_back_what_its_preview_showed_and_leaves_what_is_foreign() {
    let w = drifted().await;
    w.aws.put_inline("shared", "hand", allowing("sns:*")).await;

    let preview = repair(&w, true).await.ok();
    assert_eq!(w.aws.take_writes(), NONE);
    let done = repair(&w, false).await.ok();

    let changes = ["a", "b"].map(
        |name| json!({"field": format!("inline_policies.{name}"), "from": null, "to": allowing("s3:*")}),
    );
    for (answer, dry_run) in [(&preview, true), (&done, false)] {
        assert_eq!(answer["dry_run"], dry_run);
        assert_eq!(answer["changes"].list(), changes);
        assert_mentions(answer["review"].text(), &["s3:*"]);
    }
    assert_eq!(w.aws.inline_names("shared").await, ["a", "b", "hand"]);
    assert_eq!(w.items("/v1/events?action=repair").await.list().len(), 1);
    assert!(!findings(&w).await.contains(&"drift".to_owned()));
    w.aws.take_calls();
    assert_eq!(repair(&w, false).await.ok()["changes"], json!([]));
    assert_eq!(w.aws.take_writes(), NONE);
}

#[tokio::test]
async fn the_command_previews_unless_it_is_told_to_apply() {
    let w = drifted().await;

    let preview = w.cli(&["repair", "iam_role", "shared"]).await.ok();
    assert_mentions(&preview.said(), &["inline_policies.b", "--apply"]);
    assert_eq!(w.aws.take_writes(), NONE);
    w.cli(&["repair", "iam_role", "shared", "--apply"])
        .await
        .ok();

    assert_eq!(w.aws.inline_names("shared").await, ["a", "b"]);
}

#[tokio::test]
async fn it_needs_write_on_the_resource() {
    let w = drifted().await;
    for (permission, resources) in [("contribute", "*"), ("write", "log_group/*")] {
        let api = w.grant(permission, "*", resources).await;
        repair(&api, false).await.refused(403, "forbidden");
    }
    assert_eq!(w.aws.take_writes(), NONE);

    repair(&w.grant("write", "*", "iam_role/*").await, false)
        .await
        .ok();

    assert_eq!(w.aws.inline_names("shared").await, ["a", "b"]);
}

#[tokio::test]
async fn after_a_restore_it_waits_for_deletions_and_then_for_each_keys_declarer() {
    let mut w = World::new().await;
    let [a, b] = ["a", "b"].map(|consumer| with_policy(consumer, "s3:*"));
    w.ensure(&a).await.ok();
    w.ensure(&b).await.ok();
    let dump = back_up(&w).await;
    w.ensure(&with_policy("b", "s3:GetObject")).await.ok();
    start_over(&mut w, Some(&dump)).await;
    let policy_of_b = async || w.aws.role("shared").await["inline"]["b"].take();

    repair(&w, false).await.refused(409, "deletions_paused");
    w.cli(&["deletions", "resume"]).await.ok();
    let left = repair(&w, false).await.ok();

    assert_eq!(policy_of_b().await, allowing("s3:GetObject"));
    assert_eq!(left["changes"], json!([]));
    assert_eq!(warned(&left), ["drift"]);

    w.ensure(&b).await.does("update");
    w.aws.put_inline("shared", "b", allowing("sqs:*")).await;
    repair(&w, false).await.ok();
    assert_eq!(policy_of_b().await, allowing("s3:*"));
}

#[tokio::test]
async fn it_hands_no_role_to_a_profile_for_a_token_that_lacks_the_role() {
    let w = World::with_clock("", &[]).await;
    w.aws.make_role("carried", trust()).await;
    let spec = json!({"role": "carried"});
    let profile = request("a", "iam_instance_profile", "carrier", spec);
    w.ensure(&profile).await.ok();
    let_the_lag_pass(&w).await;
    let link = json!({"InstanceProfileName": "carrier", "RoleName": "carried"});
    w.aws.iam("RemoveRoleFromInstanceProfile", link).await;
    let scoped = w.grant("write", "*", "iam_instance_profile/*").await;
    let body = json!({"kind": "iam_instance_profile", "name": "carrier"});
    w.aws.take_calls();

    let refused = scoped.post("/v1/repair", &body).await;

    refused.refused(403, "forbidden");
    assert_eq!(w.aws.take_writes(), NONE);
    w.post("/v1/repair", &body).await.ok();
    assert_eq!(w.aws.take_writes(), ["AddRoleToInstanceProfile"]);
}
