//! `moved` and `import`.

use super::*;
use crate::manual::snippet;

async fn a_module_moves_to_the_provider_with_its_holder(program: &'static str) {
    let w = World::new().await;
    another_consumer(&w).await;
    let module = role_block("it", "").replace(
        "resource \"ensured_iam_role\" \"it\" {",
        "module \"role\" {\nsource = \"../../modules/iam-role\"\nREGISTRY\nconsumer = \"a\"",
    );
    let tf = Terraform::with_provider(&w, program, "a", &module).await;
    tf.apply().await.ok();
    let before = holders(&w, "a").await;
    w.aws.take_writes();
    tf.write(
        &(role_block("db", "") + &snippet("docs/provider.md", "hcl", "terraform_data.dependency")),
    );
    assert_mentions(
        &tf.apply().await.ok().said(),
        &["0 added, 1 changed, 0 destroyed"],
    );
    tf.plan().await.ok();
    assert_eq!(
        (
            holders(&w, "a").await,
            releases(&w).await,
            w.aws.take_writes()
        ),
        (before, 0, vec![])
    );
    assert!(
        !std::fs::read_to_string(tf.state_file())
            .unwrap()
            .contains(&w.token)
    );
}

async fn aws_resources_move_to_the_provider_and_nothing_is_made_again(program: &'static str) {
    let w = World::new().await;
    let both = |role: &str, group: &str| {
        format!(
            "resource \"{role}\" \"db\" {{\nname = \"shared\"\nassume_role_policy = {:?}\n}}\nresource \"{group}\" \"it\" {{\nname = \"/app\"\nretention_in_days = 7\n}}\n",
            trust().to_string()
        )
    };
    let tf = Terraform::with_provider(
        &w,
        program,
        "a",
        &both("aws_iam_role", "aws_cloudwatch_log_group"),
    )
    .await;
    tf.apply().await.ok();
    w.aws.take_writes();
    let moved = snippet("docs/provider.md", "hcl", "from = aws_iam_role")
        + "moved {\nfrom = aws_cloudwatch_log_group.it\nto = ensured_log_group.it\n}";
    let main = both("ensured_iam_role", "ensured_log_group") + &moved;
    tf.write(&main.replace(
        "retention_in_days",
        "region = \"eu-west-1\"\nretention_in_days",
    ));
    assert_mentions(
        &tf.plan().await.exits(1).said(),
        &["is not what was moved", "us-east-1"],
    );
    tf.write(&main);
    assert_mentions(
        &tf.apply().await.ok().said(),
        &["0 added, 2 changed, 0 destroyed"],
    );
    tf.plan().await.ok();
    assert_eq!(
        (holders(&w, "a").await.len(), w.aws.take_writes()),
        (2, vec![])
    );
}

async fn import_blocks_adopt_what_exists(program: &'static str) {
    let w = World::new().await;
    let importing = |to: &str, id: &str| format!("import {{\nto = {to}\nid = \"{id}\"\n}}\n");
    let main = format!(
        "resource \"ensured_iam_role\" \"it\" {{\nname = \"shared\"\nassume_role_policy = {:?}\n}}\n\
         resource \"ensured_use\" \"it\" {{\nkind = \"sqs_queue\"\nname = \"jobs\"\nregion = \"us-east-1\"\n}}\n{}{}",
        trust().to_string(),
        importing("ensured_iam_role.it", "shared"),
        importing("ensured_use.it", "sqs_queue/jobs region=us-east-1")
    );
    let tf = Terraform::with_provider(&w, program, "a", &main).await;
    assert_mentions(
        &tf.plan().await.exits(1).said(),
        &["not_found: iam_role shared"],
    );
    w.aws.make_role("shared", trust()).await;
    w.aws.make_queue("jobs").await;
    w.aws.take_writes();
    tf.plan().await.exits(2);
    assert_eq!(w.dependents().await, NONE);
    assert_mentions(&tf.apply().await.ok().said(), &["2 imported, 0 added"]);
    tf.plan().await.ok();
    assert_eq!(
        (holders(&w, "a").await.len(), w.aws.take_writes()),
        (2, vec![])
    );
}

#[tokio::test]
async fn every_kind_moves_from_the_aws_provider() {
    let w = World::new().await;
    let (zone, bucket) = (w.aws.make_zone("example.com").await, w.aws.bucket_name());
    let (vpc, listener) = (w.aws.make_vpc().await, w.aws.make_listener().await);
    let whole = include_str!("../round_trip.tf");
    let tf = Terraform::with_provider(&w, "terraform", "a", whole).await;
    let tf = tf
        .with("TF_VAR_zone", &zone)
        .with("TF_VAR_bucket", &bucket)
        .with("TF_VAR_vpc", &vpc)
        .with("TF_VAR_listener", &listener)
        .with("TF_VAR_target_group", &w.aws.make_target_group("it").await)
        .with("HTTP_PROXY", &w.aws.url)
        .with("NO_PROXY", "127.0.0.1");
    let moving = [
        ("iam_policy", "iam_policy", "reader"),
        ("iam_role", "iam_role", "shared"),
        ("iam_instance_profile", "iam_instance_profile", "carrier"),
        (
            "iam_openid_connect_provider",
            "iam_oidc_provider",
            "https://id.example.com",
        ),
        (
            "iam_service_linked_role",
            "iam_service_linked_role",
            "autoscaling.amazonaws.com",
        ),
        ("kms_key", "kms_key", "alias/shared"),
        ("kms_alias", "kms_key", "alias/shared"),
        ("ecr_repository", "ecr_repository", "team/app"),
        ("cloudwatch_log_group", "log_group", "/app"),
        ("sqs_queue", "sqs_queue", "jobs.fifo"),
        ("sns_topic", "sns_topic", "news"),
        (
            "route53_record",
            "route53_record",
            &format!("{zone}/www.example.com/TXT"),
        ),
        ("s3_bucket", "s3_bucket", &bucket),
        (
            "cloudwatch_log_resource_policy",
            "log_resource_policy",
            "delivery",
        ),
        ("api_gateway_account", "api_gateway_account", "default"),
        (
            "security_group",
            "security_group",
            &format!("{vpc}/databases"),
        ),
        ("lb_listener_rule", "lb_listener", &listener),
        ("eks_cluster", "eks_cluster", "main"),
    ];
    assert_eq!(moving.len(), ensured_core::kinds::ALL.len());
    let targets = String::from_iter(moving.iter().map(|it| format!(" -target=aws_{}.it", it.0)));
    tf.run(&format!("apply -auto-approve -parallelism=30{targets}"))
        .await
        .ok();
    w.aws.take_writes();

    let block = |(from, kind, name): &(&str, &str, &str)| {
        format!(
            "resource \"ensured_{kind}\" \"{from}\" {{ name = \"{name}\" }}\nmoved {{\nfrom = aws_{from}.it\nto = ensured_{kind}.{from}\n}}\n"
        )
    };
    tf.write(&String::from_iter(moving.iter().map(block)));
    let done = format!("0 added, {} changed, 0 destroyed", moving.len());
    assert_mentions(&tf.apply().await.ok().said(), &[&done]);
    tf.plan().await.ok();
    assert_eq!(
        (holders(&w, "a").await.len(), w.aws.take_writes()),
        (moving.len(), vec![])
    );
}

async fn a_forgotten_removed_block_fails_the_check_and_shows_in_the_next_plan(
    program: &'static str,
) {
    let w = World::new().await;
    let policy = format!("{:?}", allowing("s3:GetObject").to_string());
    let role = |of: &str, more: &str| {
        format!(
            "resource \"{of}\" \"db\" {{\nname = \"shared\"\nassume_role_policy = {:?}\n{more}\n}}\n",
            trust().to_string()
        )
    };
    let part = format!(
        "resource \"aws_iam_role_policy\" \"read\" {{\nname = \"read\"\nrole = \"shared\"\npolicy = {policy}\ndepends_on = [aws_iam_role.db]\n}}"
    );
    let tf = Terraform::with_provider(&w, program, "a", &(role("aws_iam_role", "") + &part)).await;
    tf.apply().await.ok();
    let moved = snippet("docs/provider.md", "hcl", "from = aws_iam_role");
    tf.write(
        &(role(
            "ensured_iam_role",
            &format!("inline_policies = {{ read = {policy} }}"),
        ) + &moved),
    );
    tf.run("plan -out=plan").await.ok();

    let checked = w
        .cli(&["check", &tf.shown(Some("plan")).await])
        .await
        .exits(4);
    assert_mentions(
        &checked.stdout,
        &["aws_iam_role_policy.read would delete", "`removed` block"],
    );

    // The delete lands last, as it does in the worst case.
    w.aws.next(
        1,
        "DeleteRolePolicy",
        Effect::Answer((200, "<DeleteRolePolicyResponse/>".into())),
    );
    tf.run("apply plan").await.ok();
    w.aws
        .iam(
            "DeleteRolePolicy",
            json!({"RoleName": "shared", "PolicyName": "read"}),
        )
        .await;
    assert_mentions(&tf.plan().await.said(), &["inline_policies.read"]);
}

in_both!(
    a_forgotten_removed_block_fails_the_check_and_shows_in_the_next_plan,
    a_module_moves_to_the_provider_with_its_holder,
    aws_resources_move_to_the_provider_and_nothing_is_made_again,
    import_blocks_adopt_what_exists
);
