//! An apply repairs only the drift that its plan showed.

use super::*;
use crate::terraform::role_module;

fn described() -> Value {
    role("a", json!({"description": "ours"}))
}

fn repairing(request: Value, repairs: &Value) -> Value {
    refreshing(request).and(json!({"repairs": repairs}))
}

async fn describe_by_hand(w: &World, description: &str) {
    let edit = json!({"RoleName": "shared", "Description": description});
    w.aws.iam("UpdateRole", edit).await;
}

#[tokio::test]
async fn an_ensure_repairs_the_drift_that_it_names_and_warns_of_the_rest() {
    let w = World::new().await;
    w.ensure(&described()).await.ok();
    assert_eq!(w.replan(&described()).await.ok()["repairs"], Value::Null);
    describe_by_hand(&w, "by hand").await;
    let plan = w.replan(&described()).await.ok();
    assert!(plan["repairs"].is_string(), "{plan}");
    set_trust(&w, &trusting_ec2()).await;

    let answer = w
        .ensure(&repairing(described(), &plan["repairs"]))
        .await
        .does("update");

    let in_aws = w.aws.role("shared").await;
    assert_eq!(in_aws["description"], "ours");
    assert_eq!(in_aws["trust"], trusting_ec2());
    assert_eq!(answer["changes"].each("field"), ["description"]);
    assert_eq!(warned(&answer), ["drift"]);
}

#[tokio::test]
async fn an_ensure_repairs_nothing_with_none_and_all_of_its_own_without_the_member() {
    let w = World::new().await;
    w.ensure(&described()).await.ok();
    describe_by_hand(&w, "by hand").await;
    w.aws.take_calls();

    let answer = w.ensure(&repairing(described(), &json!("none"))).await.ok();

    assert_eq!(w.aws.take_writes(), NONE);
    assert_eq!(warned(&answer), ["drift"]);
    w.ensure(&refreshing(described())).await.does("update");
    assert_eq!(w.aws.role("shared").await["description"], "ours");
}

#[tokio::test]
async fn what_was_deleted_by_hand_since_the_plan_is_not_made_again() {
    let w = World::with_clock("", &[]).await;
    w.ensure(&described()).await.ok();
    let_the_lag_pass(&w).await;
    w.aws.delete_role("shared").await;

    w.ensure(&repairing(described(), &json!("none")))
        .await
        .refused(404, "not_found");

    assert_eq!(w.aws.role_names().await, NONE);
    let plan = w.replan(&described()).await.does("create");
    let repairs = plan.get("repairs").filter(|text| text.is_string());
    w.ensure(&repairing(described(), repairs.unwrap_or(&json!("none"))))
        .await
        .does("create");
}

/// `tagged` gives the configuration with that value in its tag.
async fn only_the_tag_is_written(w: &World, tf: Terraform, tagged: fn(&str) -> String) {
    tf.apply().await.ok();
    tf.write(&tagged("new"));
    tf.run("plan -out=saved").await.ok();
    set_trust(w, &trusting_ec2()).await;
    let_the_lag_pass(w).await;

    let applied = tf.run("apply saved").await.ok();

    let in_aws = w.aws.role("shared").await;
    assert_eq!(in_aws["trust"], trusting_ec2());
    assert_eq!(in_aws["tags"], json!({"edition": "new"}));
    assert_mentions(&applied.said(), &["Warning", "assume_role_policy"]);
    tf.apply().await.ok();
    assert_eq!(w.aws.role("shared").await["trust"], trust());
}

async fn a_modules_saved_plan_leaves_a_later_edit(program: &'static str) {
    let w = World::with_clock("", &[]).await;
    let tagged = |value: &str| role_module("a", &format!("tags = {{ edition = {value:?} }}"));
    let tf = Terraform::new(&w, program, "a", &tagged("old")).await;
    only_the_tag_is_written(&w, tf, tagged).await;
}

async fn the_providers_saved_plan_leaves_a_later_edit(program: &'static str) {
    let w = World::with_clock("", &[]).await;
    let tagged = |value: &str| {
        format!(
            "resource \"ensured_iam_role\" \"it\" {{\nname = \"shared\"\nassume_role_policy = {:?}\ntags = {{ edition = {value:?} }}\n}}\n",
            trust().to_string()
        )
    };
    let tf = Terraform::with_provider(&w, program, "a", &tagged("old")).await;
    only_the_tag_is_written(&w, tf, tagged).await;
}

#[tokio::test]
async fn the_providers_plan_shows_drift_beside_a_value_that_it_does_not_know() {
    let w = World::with_clock("", &[]).await;
    let tagged = |value: &str| {
        format!(
            "resource \"terraform_data\" \"tag\" {{ input = {value:?} }}\nresource \"ensured_iam_role\" \"it\" {{\nname = \"shared\"\nassume_role_policy = {:?}\ntags = {{ edition = terraform_data.tag.output }}\n}}\n",
            trust().to_string()
        )
    };
    let tf = Terraform::with_provider(&w, "terraform", "a", &tagged("old")).await;
    tf.apply().await.ok();
    set_trust(&w, &trusting_ec2()).await;
    let_the_lag_pass(&w).await;
    tf.write(&tagged("new"));

    let planned = tf.run("plan").await.ok();

    assert_mentions(&planned.said(), &["AWS differs", "assume_role_policy"]);
}

in_both!(
    a_modules_saved_plan_leaves_a_later_edit,
    the_providers_saved_plan_leaves_a_later_edit
);
