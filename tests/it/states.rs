//! States and plans as people save them, and all that they say.

use crate::harness::*;

fn state(resources: &[(&str, Value)]) -> String {
    let resource = |(address, attributes): &(&str, Value)| {
        let (resource_type, name) = address.split_once('.').unwrap();
        json!({"mode": "managed", "type": resource_type, "name": name, "instances": [{"attributes": attributes}]})
    };
    format!(
        "{:#}",
        json!({"version": 4, "resources": Value::from_iter(resources.iter().map(resource))})
    )
}

fn destroying(resources: &[(&str, Value)]) -> String {
    let each = |member: &str, wrap: fn(&Value) -> Value| -> Value {
        let one = |(address, attributes): &(&str, Value)| json!({"address": address, "mode": "managed", "type": address.split('.').next(), member: wrap(attributes)});
        resources.iter().map(one).collect()
    };
    let prior = json!({"values": {"root_module": {"resources": each("values", Value::clone)}}});
    json!({"format_version": "1.2", "planned_values": {}, "prior_state": prior, "resource_changes": each("change", |before| json!({"actions": ["delete"], "before": before}))}).to_string()
}

const READER: &str = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess";
const QUEUES: &str = "arn:aws:iam::aws:policy/AmazonSQSReadOnlyAccess";

struct Company {
    w: World,
    platform: Vec<(&'static str, Value)>,
    app: Vec<(&'static str, Value)>,
}

/// A platform that manages three resources, and an app that knows them only by name.
async fn company() -> Company {
    let w = World::new().await;
    w.aws.make_role("task", trust()).await;
    w.aws
        .by_hand("ecr", "CreateRepository", json!({"repositoryName": "web"}))
        .await;
    w.aws
        .by_hand("logs", "CreateLogGroup", json!({"logGroupName": "/all"}))
        .await;
    w.server.logs("AWS accepts the credentials").await;
    let key = w
        .aws
        .regional("kms", "key/00000000-0000-0000-0000-000000000000");
    let inline = json!([{"name": "send-jobs", "policy": allowing("sqs:SendMessage").to_string()}]);
    let platform = vec![
        (
            "aws_iam_role.task",
            json!({"arn": w.arn("role/task"), "name": "task", "assume_role_policy": trust().to_string(), "inline_policy": inline, "managed_policy_arns": [READER, QUEUES], "tags_all": {"CostCentre": "42"}}),
        ),
        (
            "aws_ecr_repository.web",
            json!({"arn": w.aws.regional("ecr", "repository/web"), "name": "web", "encryption_configuration": [{"encryption_type": "KMS", "kms_key": key}]}),
        ),
        (
            "aws_cloudwatch_log_group.all",
            json!({"arn": w.aws.regional("logs", "log-group:/all"), "name": "/all", "kms_key_id": key, "log_group_class": "INFREQUENT_ACCESS"}),
        ),
    ];
    let container = json!([{"image": format!("{}.dkr.ecr.us-east-1.amazonaws.com/web:1", w.aws.account), "logConfiguration": {"options": {"awslogs-group": "/all", "awslogs-region": "us-east-1"}}}]);
    let app = vec![
        (
            "aws_iam_role_policy_attachment.queue",
            json!({"role": "task", "policy_arn": QUEUES}),
        ),
        (
            "aws_ecs_task_definition.app",
            json!({"container_definitions": container.to_string()}),
        ),
    ];
    Company { w, platform, app }
}

impl Company {
    async fn import(&self, platform: impl AsRef<[u8]>, flags: &[&str]) -> Ran {
        let files = [
            self.w.file("platform.tfstate", platform),
            self.w.file("app.tfstate", state(&self.app)),
        ];
        self.w
            .cli(&[&["import", &files[0], &files[1]], flags].concat())
            .await
    }

    async fn check(&self, plan: String, flags: &[&str]) -> Ran {
        self.w
            .cli(&[&["check", &self.w.file("plan.json", plan)], flags].concat())
            .await
    }
}

#[tokio::test]
async fn import_carries_everything_over_or_names_it_and_uses_by_name_then_stop_a_destroy() {
    let it = company().await;
    let imported: Value = it
        .import(state(&it.platform), &["--apply", "--json"])
        .await
        .ok()
        .stdout
        .parse()
        .unwrap();
    let [platform, app] = ["platform", "app"].map(|consumer| imported["blocks"][consumer].text());
    assert_mentions(
        platform,
        &[
            "send-jobs",
            "sqs:SendMessage",
            READER,
            "CostCentre",
            "\"KMS\"",
            "kms_key_id",
            "#   aws_cloudwatch_log_group.all.log_group_class\n",
        ],
    );
    assert_eq!(platform.matches("#   ").count(), 1, "{platform}");
    assert!(
        !platform.contains(QUEUES) && app.contains(QUEUES),
        "{platform}{app}"
    );

    let destroy = it
        .check(destroying(&it.platform), &["--consumer", "platform"])
        .await
        .exits(4);
    assert_mentions(
        &destroy.stdout,
        &[
            "iam_role task, which is needed by app",
            "ecr_repository web",
            "log_group /all",
        ],
    );

    let detach = destroying(&it.app[..1]);
    it.check(detach.clone(), &["--consumer", "app"]).await.ok();
    assert_mentions(
        &it.check(detach.clone(), &["--consumer", "app", "--strict"])
            .await
            .exits(4)
            .stdout,
        &["needed by platform", QUEUES],
    );
    let both = it
        .check(
            format!("{detach}\n{detach}\n"),
            &["--consumer", "app", "--strict"],
        )
        .await
        .exits(4);
    assert_mentions(&both.stdout, &["queue in plan 1", "queue in plan 2"]);
    let kept =
        it.w.cli(&[
            "sync",
            &it.w.file("app.tfstate", state(&it.app)),
            "--consumer",
            "app",
        ])
        .await
        .ok();
    assert_mentions(&kept.stdout, &["nothing to release"]);
}

#[tokio::test]
async fn the_policy_of_a_namesake_in_another_account_is_not_taken_for_the_roles_own() {
    let it = company().await;
    let mut all = it.platform.clone();
    all.push((
        "aws_iam_role.far",
        json!({"arn": "arn:aws:iam::999999999999:role/task", "name": "task"}),
    ));
    all.push((
        "aws_iam_role_policy.far",
        json!({"role": "task", "name": "far", "policy": allowing("ec2:*").to_string()}),
    ));
    let shown: Value = state(&all).parse().unwrap();
    let mut stored = shown.clone();
    for resource in stored["resources"].as_array_mut().unwrap() {
        resource["provider"] = if resource["name"] == "far" {
            "aws.far"
        } else {
            "aws"
        }
        .into();
    }
    for saved in [shown, stored] {
        let printed = it.import(saved.to_string(), &[]).await.ok().stdout;
        assert_mentions(
            &printed,
            &["aws_iam_role_policy.far, which may belong to a namesake"],
        );
        assert!(!printed.contains("ec2:*"), "{printed}");
    }
}

#[tokio::test]
async fn a_state_reads_the_same_however_it_was_saved_or_is_refused_with_the_cause() {
    let it = company().await;
    let clean = state(&it.platform);
    let expected = it.import(&clean, &[]).await.ok().stdout;
    let windows = format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n"));
    let wide = |order: fn(u16) -> [u8; 2]| Vec::from_iter(windows.encode_utf16().flat_map(order));
    for saved in [
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
        windows.clone().into_bytes(),
    ] {
        assert_eq!(it.import(saved, &[]).await.ok().stdout, expected);
    }
    for (saved, cause) in [
        (
            json!({"version": 3, "modules": []}).to_string(),
            "version 3, from Terraform 0.11 or older",
        ),
        (
            json!({"version": 5, "resources": []}).to_string(),
            "version 5",
        ),
        (
            json!({"@level": "info", "type": "version"}).to_string(),
            "is the log",
        ),
        (clean.repeat(2), "holds 2 states"),
        (
            json!({"version": 4, "resources": "null"}).to_string(),
            "wrong type at line 1",
        ),
        (
            format!("{clean}{}", &clean[..99]),
            "after its 1 whole document is cut short",
        ),
        (format!("{clean}\nWarning: something"), "is not JSON"),
    ] {
        assert_mentions(&it.import(saved, &[]).await.exits(1).stderr, &[cause]);
    }
}

#[tokio::test]
async fn values_that_cannot_be_read_fail_the_check() {
    let w = World::new().await;
    w.ensure(&role("other", json!({}))).await.ok();
    for odd in [
        "[".repeat(130) + &"]".repeat(130),
        "1e999".into(),
        r#""\ud800""#.into(),
    ] {
        let change = json!({"actions": ["delete"], "before": {"name": "shared", "arn": w.arn("role/shared"), "odd": "ODD"}});
        let step = json!({"address": "aws_iam_role.it", "mode": "managed", "type": "aws_iam_role", "change": change});
        let plan = json!({"planned_values": {}, "resource_changes": [step]}).to_string();
        let ran = w
            .cli(&["check", &w.file("plan", plan.replace("\"ODD\"", &odd))])
            .await;
        assert_mentions(&ran.exits(1).stderr, &["aws_iam_role.it", "cannot be read"]);
    }
}

#[tokio::test]
async fn a_state_of_nine_thousand_blocks_is_synced() {
    let w = World::new().await;
    let name = |number| format!("/a/log/group/with/a/name/of/the/usual/length/{number}");
    for number in [0, 9000] {
        let spec = json!({"retention_in_days": 1});
        w.ensure(&request("a", "log_group", &name(number), spec).and(json!({"holder": "it"})))
            .await
            .ok();
    }
    let instance = |number| json!({"index_key": number, "attributes": {"id": "it", "consumer": "a", "name": name(number)}});
    let instances = Vec::from_iter((0..9000).map(instance));
    let state = json!({"version": 4, "resources": [{"mode": "managed", "type": "ensured_log_group", "name": "it", "instances": instances}]});

    let synced = w
        .cli(&["sync", &w.file("state", state.to_string()), "--apply"])
        .await
        .ok();

    assert_eq!(
        synced.stdout,
        format!("released log_group {}\n", name(9000))
    );
    let too_large = json!({"consumer": "a", "keep": [], "x": "x".repeat(2 << 20)});
    w.post("/v1/sync", &too_large)
        .await
        .refused(422, "invalid_request");
}
