//! The modules, in real Terraform and real OpenTofu.

use futures_util::future::join_all;

use crate::harness::*;

const SERVICES: [&str; 3] = ["orders", "billing", "search"];

/// A module block for the role `shared`, with `more` arguments.
pub fn role_module(consumer: &str, more: &str) -> String {
    let trust = serde_json::to_string(&trust().to_string()).unwrap();
    format!(
        "module \"role\" {{\nsource = \"../../modules/iam-role\"\nREGISTRY\nconsumer = \"{consumer}\"\nname = \"shared\"\nassume_role_policy = {trust}\n{more}\n}}\n"
    )
}

async fn three_services(w: &World, program: &'static str) -> Vec<Terraform> {
    let mut all = Vec::new();
    for service in SERVICES {
        all.push(Terraform::example(w, program, &format!("three-services/{service}")).await);
    }
    all
}

async fn three_services_share_one_role(program: &'static str) {
    let w = World::new().await;
    let all = three_services(&w, program).await;
    let arn = w.arn("role/dynamodb-access");

    assert_mentions(
        &all[0].plan().await.exits(2).said(),
        &[
            &format!("role_arn = \"{arn}\""),
            "create iam_role dynamodb-access",
        ],
    );
    assert_eq!(
        (w.aws.take_writes(), w.dependents().await),
        (vec![], vec![])
    );

    for applied in join_all(all.iter().map(Terraform::apply)).await {
        applied.ok();
    }
    assert_eq!(w.aws.count("CreateRole"), 1);
    assert_eq!(
        w.aws.inline_names("dynamodb-access").await,
        ["billing-table", "orders-table", "search-table"]
    );
    w.aws.take_writes();
    for service in &all {
        assert!(!service.plan().await.ok().said().contains("Warning"));
        assert_eq!(service.output("role_arn").await, arn);
    }
    all[0].apply().await.ok();

    all[1].destroy().await.ok();
    assert_eq!(w.dependents().await, ["prod/orders", "prod/search"]);
    all[0].plan().await.ok();
    assert_eq!(w.aws.take_writes(), NONE);
}

async fn a_saved_plan_applies_and_a_failed_apply_is_tried_again(program: &'static str) {
    let w = World::new().await;
    let tf = Terraform::new(&w, program, "saved", &role_module("a", "")).await;
    w.aws.next(
        1,
        "CreateRole",
        Effect::Fail(403, "AccessDenied", "Not authorized"),
    );
    assert_mentions(
        &tf.apply().await.exits(1).said(),
        &["cloud_refused", "lacks iam:CreateRole"],
    );
    w.aws.take_writes();

    tf.run("plan -detailed-exitcode -out=saved").await.exits(2);
    assert_eq!(w.aws.take_writes(), NONE);
    tf.run("apply saved").await.ok();
    tf.plan().await.ok();

    w.aws.delete_role("shared").await;
    tf.write(&role_module("a", "refresh = true"));
    tf.plan().await.exits(2);
    tf.destroy().await.ok();
    assert_eq!(
        (w.aws.take_writes(), w.dependents().await),
        (vec!["CreateRole".to_owned()], vec![])
    );
}

async fn renaming_a_key_and_replacing_keep_the_dependency(program: &'static str) {
    let w = World::new().await;
    let tf = Terraform::new(
        &w,
        program,
        "keyed",
        &role_module("a", "for_each = toset([\"old\"])"),
    )
    .await;
    tf.apply().await.ok();
    let holders = async || {
        w.items("/v1/dependencies").await[0]["holders"]
            .list()
            .to_vec()
    };
    let first = holders().await;

    tf.write(&role_module("a", "for_each = toset([\"new\"])"));
    tf.apply().await.ok();
    let second = holders().await;
    tf.run("apply -auto-approve -replace=module.role[\"new\"].terraform_data.dependency")
        .await
        .ok();
    let third = holders().await;

    assert!(
        first != second
            && second != third
            && [&first, &second, &third]
                .iter()
                .all(|holders| holders.len() == 1)
    );
    tf.plan().await.ok();
    tf.write(&role_module("a", "for_each = toset([])"));
    tf.apply().await.ok();
    assert_eq!(w.dependents().await, NONE);
}

async fn the_arn_is_known_when_the_spec_is_not(program: &'static str) {
    let w = World::new().await;
    let rest = r#"
        resource "terraform_data" "table" { triggers_replace = timestamp() }
        resource "terraform_data" "user" {
          for_each         = toset([module.role.arn])
          triggers_replace = module.role.name
        }"#;
    let tf = Terraform::new(
        &w,
        program,
        "unknown",
        &(role_module(
            "a",
            "path = \"/p/\"\ntags = { table = terraform_data.table.id }",
        ) + rest),
    )
    .await;

    assert_mentions(
        &tf.plan().await.exits(2).said(),
        &[&format!(
            "terraform_data.user[\"{}\"]",
            w.arn("role/p/shared")
        )],
    );
    tf.apply().await.ok();
    let before = w.aws.role("shared").await;
    let again = tf.apply().await.ok().said();

    assert_mentions(&again, &["1 added, 0 changed, 1 destroyed"]);
    assert_ne!(w.aws.role("shared").await["tags"], before["tags"]);
}

async fn a_conflict_fails_the_plan_readably_and_does_not_block_destroy(program: &'static str) {
    let w = World::new().await;
    w.ensure(&role("other", json!({"max_session_duration": 3600})))
        .await
        .ok();
    // A consumer's name is text all the way to the release.
    let consumer = "it's $(touch x) `a` & é";
    let main = |more| role_module(consumer, more) + "output \"all\" { value = module.role }";
    let tf = Terraform::new(&w, program, "conflict", &main("")).await;
    tf.apply().await.ok();
    assert_eq!(w.dependents().await, [consumer, "other"]);
    tf.write(&main("max_session_duration = 7200"));

    assert_mentions(
        &tf.plan().await.exits(1).said(),
        &["spec_conflict", "`max_session_duration`", "(other)"],
    );
    assert_mentions(
        &tf.clone()
            .with("ENSURED_TOKEN", "")
            .destroy()
            .await
            .exits(1)
            .said(),
        &["Set ENSURED_TOKEN"],
    );
    tf.destroy().await.ok();
    assert_eq!(w.dependents().await, ["other"]);
}

in_both!(
    three_services_share_one_role,
    a_saved_plan_applies_and_a_failed_apply_is_tried_again,
    renaming_a_key_and_replacing_keep_the_dependency,
    the_arn_is_known_when_the_spec_is_not,
    a_conflict_fails_the_plan_readably_and_does_not_block_destroy
);

#[tokio::test]
async fn services_move_to_the_next_version_of_their_module_one_at_a_time() {
    let w = World::new().await;
    let all = three_services(&w, "terraform").await;
    for service in &all {
        service.apply().await.ok();
    }
    let modules = all[0].dir.join("../modules");
    let first = std::fs::read_to_string(modules.join("dynamodb-access/main.tf")).unwrap();
    std::fs::create_dir(modules.join("v2")).unwrap();
    std::fs::copy(
        modules.join("dynamodb-access/registry.tf"),
        modules.join("v2/registry.tf"),
    )
    .unwrap();
    std::fs::write(
        modules.join("v2/main.tf"),
        first
            .replace("spec_version = 1", "spec_version = 2")
            .replace("ecs-tasks", "lambda"),
    )
    .unwrap();

    for (upgraded, service) in all.iter().enumerate() {
        service.write(
            &std::fs::read_to_string(service.dir.join("main.tf"))
                .unwrap()
                .replace("modules/dynamodb-access", "modules/v2"),
        );
        service.run("init").await.ok();
        let applied = service.apply().await.ok().said();
        assert_eq!(
            applied.contains("reaches 2 other consumers (prod/billing, prod/search)"),
            upgraded == 0
        );
        for (index, other) in all.iter().enumerate() {
            assert_eq!(
                other.plan().await.ok().said().contains("behind:"),
                index > upgraded
            );
        }
        assert_eq!(
            w.aws.role("dynamodb-access").await["trust"]["Statement"][0]["Principal"]["Service"],
            "lambda.amazonaws.com"
        );
    }
    assert_eq!(w.aws.count("UpdateAssumeRolePolicy"), 1);
}

#[tokio::test]
async fn a_read_token_plans_and_cannot_apply() {
    let w = World::new().await;
    let (reader, writer) = (
        w.grant("read", "a", "iam_role/*").await,
        w.grant("write", "a", "iam_role/*").await,
    );
    let tf = Terraform::new(&w, "terraform", "reading", &role_module("a", ""))
        .await
        .with_token(&reader.token);

    assert_mentions(
        &tf.plan().await.exits(2).said(),
        &["cannot_apply", "needs `contribute`"],
    );
    assert_mentions(&tf.apply().await.exits(1).said(), &["forbidden"]);
    assert_eq!(w.aws.take_writes(), NONE);

    tf.clone().with_token(&writer.token).apply().await.ok();
    assert!(!tf.plan().await.ok().said().contains("Warning"));
}

#[tokio::test]
async fn the_bare_block_ensures_and_fails_on_a_refusal() {
    let w = World::new().await;
    let tf = Terraform::example(&w, "terraform", "bare").await;

    let mut script = tf.beside("./apply.sh");
    script.arg("-auto-approve").env("ENSURED_URL", &w.url);
    run(script).await.ok();
    assert_eq!(tf.output("role_arn").await, w.arn("role/dynamodb-access"));
    let state = std::fs::read_to_string(tf.state_file()).unwrap();
    let stored = state
        .split("Bearer ")
        .nth(1)
        .unwrap()
        .split('"')
        .next()
        .unwrap();
    assert!(!state.contains(&w.token));
    w.with_token(stored)
        .get("/v1/resources")
        .await
        .refused(401, "unauthenticated");
    assert_mentions(
        &tf.with("TF_VAR_short_lived_token", "wrong")
            .plan()
            .await
            .exits(1)
            .said(),
        &["unauthenticated"],
    );
}

#[tokio::test]
async fn the_aws_provider_uses_the_role_in_the_same_apply() {
    let w = World::new().await;
    let rest = r#"
        resource "aws_iam_instance_profile" "own" {
          name = "own"
          role = module.role.name
        }"#;
    let tf = Terraform::new(&w, "terraform", "provider", &(role_module("a", "") + rest)).await;

    tf.apply().await.ok();

    let profile = w
        .aws
        .iam("GetInstanceProfile", json!({"InstanceProfileName": "own"}))
        .await;
    assert_eq!(xml(&profile, "RoleName"), ["shared"]);
}
