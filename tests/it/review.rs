//! What a reviewer is shown, in a plan and by `ensured check`.

use crate::harness::*;
use crate::manual::snippet;
use crate::terraform::role_module;

fn policies(action: &str) -> String {
    format!(
        "inline_policies = {{ orders = jsonencode({}) }}",
        allowing(action)
    )
}

fn resource(more: &str) -> String {
    format!("resource \"ensured_iam_role\" \"it\" {{\nname = \"shared\"\n{more}\n}}\n")
}

async fn checked(w: &World, tf: &Terraform, flags: &[&str]) -> (String, Ran) {
    let planned = tf.run("plan -out=plan").await.ok().said();
    (
        planned,
        w.cli(&[&["check", &tf.shown(Some("plan")).await], flags].concat())
            .await,
    )
}

async fn a_widening_is_told_and_a_narrowing_fails_a_strict_check(
    w: World,
    tf: Terraform,
    block: impl Fn(&str) -> String,
) {
    w.ensure(&role("prod/billing", json!({})).and(json!({"source": {"contact": "#billing"}})))
        .await
        .ok();
    let write = |more: &str| tf.write(&block(&format!("on_release = \"remove\"\n{more}")));
    let unknown = block(&policies("UNKNOWN").replace("\"UNKNOWN\"", "terraform_data.later.output"))
        + "resource \"terraform_data\" \"later\" {\ninput = \"s3:*\"\n}";
    let cannot_tell = async |main: &str| {
        tf.write(main);
        let check = checked(&w, &tf, &["--strict"]).await.1.exits(4);
        assert_mentions(&check.stdout, &["known only after the apply"]);
    };
    cannot_tell(&unknown).await;
    write(&policies("dynamodb:GetItem"));
    tf.apply().await.ok();

    write(&policies("dynamodb:*"));
    let (planned, check) = checked(&w, &tf, &["--strict", "--format", "markdown"]).await;
    let documented = snippet("docs/review.md", "text", "gains");
    assert_mentions(&check.ok().stdout, &["1 change to review", &documented]);
    assert_mentions(
        &planned,
        &[&documented.split_whitespace().collect::<Vec<_>>().join(" ")],
    );

    write(&(policies("dynamodb:Query") + "\nignore_warnings = [\"review\"]"));
    let (planned, check) = checked(&w, &tf, &[]).await;
    assert!(!planned.contains("The role loses"), "{planned}");
    assert_mentions(
        &check.ok().said(),
        &["warning:", "The role loses dynamodb:GetItem"],
    );
    let shown = tf.shown(Some("plan")).await;
    let verdict: Value = w
        .cli(&["check", &shown, "--strict", "--format", "json"])
        .await
        .exits(4)
        .stdout
        .parse()
        .unwrap();
    let by_flag = w.cli(&["check", &shown, "--strict", "--json"]).await;
    assert_eq!(by_flag.exits(4).stdout.parse::<Value>().unwrap(), verdict);
    let change = &verdict["changes"][0];
    assert_eq!(
        json!([
            verdict["passes"],
            change["verdict"],
            change["consumers"],
            change["contacts"]
        ]),
        json!([false, "takes_away", ["prod/billing"], ["#billing"]])
    );

    cannot_tell(&unknown).await;

    write(&policies("dynamodb:GetItem"));
    assert_mentions(
        &checked(&w, &tf, &["--strict", "--format", "markdown"])
            .await
            .1
            .ok()
            .stdout,
        &["no shared resource changes"],
    );
    tf.run("plan -destroy -out=plan").await.ok();
    let leaving = w
        .cli(&["check", &tf.shown(Some("plan")).await, "--strict"])
        .await
        .exits(4);
    assert_mentions(&leaving.stdout, &["The role loses dynamodb:GetItem"]);
}

async fn through_a_module(program: &'static str) {
    let (w, block) = (World::new().await, |more: &str| {
        role_module("prod/orders", more)
    });
    let tf = Terraform::new(&w, program, "orders", &block("")).await;
    a_widening_is_told_and_a_narrowing_fails_a_strict_check(w, tf, block).await;
}

async fn through_the_provider(program: &'static str) {
    let w = World::new().await;
    let tf = Terraform::with_provider(&w, program, "orders", &resource("")).await;
    a_widening_is_told_and_a_narrowing_fails_a_strict_check(w, tf, resource).await;
}

in_both!(through_a_module, through_the_provider);

#[tokio::test]
async fn an_edit_of_a_plain_resource_is_reviewed_too() {
    let w = World::new().await;
    w.ensure(&role(
        "billing",
        json!({"inline_policies": {"p": allowing("s3:*")}}),
    ))
    .await
    .ok();
    let from_sns = json!({"Effect": "Allow", "Principal": {"Service": "sns.amazonaws.com"}, "Action": "sqs:SendMessage", "Resource": "*"});
    let queue = w
        .ensure(&request(
            "billing",
            "sqs_queue",
            "jobs",
            json!({"policy_statements": {"sns": from_sns}}),
        ))
        .await
        .ok()["resource"]["outputs"]
        .take();
    let inline =
        |action| json!({"role": "shared", "name": "p", "policy": allowing(action).to_string()});
    let open = |who| json!({"queue_url": queue["url"], "policy": json!({"Statement": {"Effect": "Allow", "Principal": who, "Action": "sqs:SendMessage", "Resource": "*"}}).to_string()});
    let trusts = |trust: Value| json!({"arn": w.arn("role/shared"), "name": "shared", "assume_role_policy": trust.to_string()});
    let none = || json!({});
    let attaching =
        json!({"managed_policy_arns": [w.aws.make_policy("any", allowing("s3:*")).await]});
    let planned = json!({"actions": ["create"], "before": null, "after": attaching.clone().and(json!({"consumer": "ads", "name": "shared"}))});
    let step = json!({"address": "ensured_iam_role.it", "mode": "managed", "type": "ensured_iam_role", "change": planned});
    let plan = w.file(
        "plan.json",
        json!({"planned_values": {}, "resource_changes": [step]}).to_string(),
    );
    let check = w
        .cli(&["check", &plan, "--strict", "--json"])
        .await
        .exits(4);
    assert_mentions(&check.stdout, &["cannot_tell"]);
    let arn = &attaching["managed_policy_arns"][0];
    for (resource_type, before, after, unknown, code, words) in [
        (
            "aws_iam_role_policy",
            inline("s3:Get*"),
            inline("s3:*"),
            none(),
            0,
            "The role gains s3:*",
        ),
        (
            "aws_iam_role_policy",
            inline("s3:*"),
            inline("s3:Get*"),
            none(),
            4,
            "The role loses s3:*",
        ),
        (
            "aws_iam_role_policy",
            inline("s3:*"),
            json!({"role": "shared", "name": "p"}),
            json!({"policy": true}),
            4,
            "Cannot tell",
        ),
        (
            "aws_iam_role",
            trusts(trust()),
            trusts(trusting(json!({"Service": "ec2.amazonaws.com"}))),
            none(),
            4,
            "ecs-tasks.amazonaws.com loses sts:AssumeRole",
        ),
        (
            "aws_sqs_queue_policy",
            open(json!({"Service": "s3.amazonaws.com"})),
            open(json!("*")),
            none(),
            0,
            "Everyone gains sqs:SendMessage",
        ),
        (
            "aws_sqs_queue_policy",
            Value::Null,
            open(json!({"Service": "s3.amazonaws.com"})),
            none(),
            4,
            "sns.amazonaws.com loses sqs:SendMessage",
        ),
        (
            "aws_sqs_queue_policy",
            Value::Null,
            json!({"queue_url": queue["url"]}),
            json!({"policy": true}),
            4,
            "Cannot tell",
        ),
        (
            "aws_iam_role_policy",
            Value::Null,
            inline("s3:Get*"),
            none(),
            4,
            "The role loses s3:*",
        ),
        (
            "aws_iam_role_policy",
            Value::Null,
            inline("sqs:*").and(json!({"name": "new"})),
            none(),
            0,
            "The role gains sqs:*",
        ),
        (
            "aws_iam_role_policy",
            inline("s3:*"),
            inline("s3:*").and(json!({"role": null})),
            json!({"role": true}),
            4,
            "The role loses s3:*",
        ),
        (
            "aws_iam_role",
            trusts(trust()),
            trusts(trust()),
            json!({"permissions_boundary": true}),
            4,
            "Cannot tell",
        ),
        (
            "aws_iam_role_policy",
            Value::Null,
            json!({"role": "shared", "name": "new"}),
            json!({"policy": true}),
            4,
            "Cannot tell",
        ),
        (
            "aws_iam_role_policy_attachment",
            Value::Null,
            json!({"role": "shared", "policy_arn": arn}),
            none(),
            4,
            "Cannot tell",
        ),
        (
            "aws_iam_policy_attachment",
            Value::Null,
            json!({"roles": ["shared"], "policy_arn": arn}),
            none(),
            4,
            "what aws_iam_policy_attachment does",
        ),
        (
            "aws_iam_role_policies_exclusive",
            Value::Null,
            json!({"role_name": "shared", "policy_names": []}),
            none(),
            4,
            "Cannot tell",
        ),
        (
            "aws_iam_role_policies_exclusive",
            Value::Null,
            json!({"role_name": "unshared", "policy_names": []}),
            none(),
            0,
            "deletes no",
        ),
        (
            "aws_sqs_queue",
            json!({"arn": queue["arn"], "name": "jobs", "kms_data_key_reuse_period_seconds": 300}),
            json!({"arn": queue["arn"], "name": "jobs", "kms_data_key_reuse_period_seconds": 60}),
            none(),
            4,
            "a change of kms_data_key_reuse_period_seconds",
        ),
    ] {
        let actions = match (&before, unknown.get("role")) {
            (Value::Null, _) => json!(["create"]),
            (_, Some(_)) => json!(["delete", "create"]),
            _ => json!(["update"]),
        };
        let change =
            json!({"actions": actions, "before": before, "after": after, "after_unknown": unknown});
        let step = json!({"address": format!("{resource_type}.it"), "mode": "managed", "type": resource_type, "change": change});
        let plan = w.file(
            "plan.json",
            json!({"planned_values": {}, "resource_changes": [step]}).to_string(),
        );
        assert_mentions(
            &w.cli(&["check", &plan, "--strict"])
                .await
                .exits(code)
                .stdout,
            &[words],
        );
    }
}
