//! Every plan rests on a fresh look, at the usual pace, however many ask at once.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};

use crate::harness::*;

const BULK: &str = "GetAccountAuthorizationDetails";

/// A replica with the usual age of a look, and the pace that `config` gives.
async fn replica(w: &World, config: &str, fallback_after: &str) -> Server {
    let config = w.file("paced.toml", config);
    let env = [
        ("ENSURED_CONFIG", &*config),
        ("ENSURED_MAX_AGE", ""),
        ("ENSURED_FALLBACK_AFTER", fallback_after),
    ];
    w.replica(&env).await
}

fn numbered(consumer: &str, number: usize) -> Value {
    role(consumer, json!({"description": "one", "tags": {"a": "b"}}))
        .and(json!({"name": format!("role-{number}")}))
}

/// As Terraform sends them, ten at a time.
async fn actions_of(api: &Api, route: &str, requests: &[Value]) -> Vec<String> {
    let answers = stream::iter(requests)
        .map(|it| api.post(route, it))
        .buffered(10);
    let action = |reply: Reply| {
        let answer = reply.ok();
        assert!(!answer.to_string().contains("unverified"), "{answer}");
        answer["action"].text().to_owned()
    };
    answers.map(action).collect().await
}

async fn with_roles(count: usize) -> (World, Vec<Value>) {
    let w = World::with_clock("", &[]).await;
    let requests = Vec::from_iter((0..count).map(|number| numbered("a", number)));
    actions_of(&w, "/v1/ensure", &requests).await;
    (w, requests)
}

#[tokio::test]
async fn a_role_that_was_deleted_by_hand_five_seconds_ago_is_made_again() {
    let w = World::with_clock("", &[("ENSURED_MAX_AGE", "")]).await;
    w.ensure(&role("a", json!({}))).await.does("create");
    w.aws.delete_role("shared").await;

    w.advance(Duration::from_secs(5)).await;

    w.plan(&role("a", json!({}))).await.does("create");
    w.ensure(&role("a", json!({}))).await.does("create");
    assert_eq!(w.aws.role_names().await, ["shared"]);
}

#[tokio::test]
async fn many_cold_roles_are_read_in_bulk_and_every_edit_by_hand_is_seen() {
    let (w, mut requests) = with_roles(110).await;
    let attached = w.aws.make_policy("managed", allowing("sqs:*")).await;
    requests[99]["spec"]["inline_policies"] = json!({"p": allowing("s3:*")});
    requests[99]["spec"]["managed_policy_arns"] = json!([attached]);
    requests[98]["spec"]["inline_policies"] = json!({"p": allowing("s3:*")});
    actions_of(&w, "/v1/ensure", &requests[98..100]).await;
    w.aws
        .iam(
            "UpdateRole",
            json!({"RoleName": "role-50", "Description": "hand"}),
        )
        .await;
    w.aws
        .iam(
            "UntagRole",
            json!({"RoleName": "role-60", "TagKeys.member.1": "a"}),
        )
        .await;
    w.aws.put_inline("role-98", "p", allowing("sns:*")).await;
    w.aws.delete_role("role-105").await;
    w.advance(HOUR).await;
    // A minute, so that the sweep stays fresh on a slow machine.
    let paced = w
        .replica(&[("ENSURED_CONFIG", &w.file("usual.toml", ""))])
        .await;
    w.aws.take_calls();

    let actions = actions_of(&paced, "/v1/plan", &requests).await;

    let changed = actions
        .iter()
        .enumerate()
        .filter(|(_, action)| *action != "none");
    assert_eq!(
        Vec::from_iter(changed.map(|(number, action)| (number, action.as_str()))),
        [
            (50, "update"),
            (60, "update"),
            (98, "update"),
            (105, "create")
        ]
    );
    assert_eq!(w.aws.count(BULK), 2, "one sweep of two pages");
    let is_single = |name: &str| {
        w.aws
            .calls()
            .iter()
            .any(|it| it.parameters.get("RoleName").is_some_and(|it| it == name))
    };
    assert!(!is_single("role-99") && !is_single("role-109"));
}

#[tokio::test]
async fn without_the_right_to_the_bulk_read_single_reads_serve() {
    let (w, requests) = with_roles(30).await;
    w.aws
        .always(BULK, Effect::Fail(403, "AccessDenied", "not authorized"));
    w.advance(HOUR).await;
    let paced = replica(&w, "", "1m").await;

    let plans = join_all(requests.iter().map(|it| paced.plan(it))).await;

    plans
        .into_iter()
        .for_each(|plan| assert_eq!(plan.does("none")["warnings"], json!([])));
    assert_eq!(w.aws.count(BULK), 1);
    paced.logs("each is read by itself").await;
}

#[tokio::test]
async fn thirty_teams_plan_twenty_cold_resources_each_beside_a_write() {
    let w = World::with_clock("", &[]).await;
    let of_team = |team: usize| {
        let one = |number: usize| match number % 10 {
            0 => request(
                &format!("t{team}"),
                "s3_bucket",
                &format!("{}-{team}-{number}", w.aws.bucket_name()),
                json!({}),
            ),
            _ => request(
                &format!("t{team}"),
                "iam_instance_profile",
                &format!("p-{team}-{number}"),
                json!({}),
            ),
        };
        Vec::from_iter((0..20).map(one))
    };
    let requests = Vec::from_iter((0..30).map(of_team));
    for own in &requests {
        actions_of(&w, "/v1/ensure", own).await;
    }
    w.ensure(&role("writer", json!({}))).await.ok();
    w.advance(HOUR).await;
    // The queue for IAM is 25 s long, and AWS may take 15 s.
    let paced = replica(&w, "", "15s").await;
    let mut teams = Vec::new();
    for team in 0..30 {
        teams.push(paced.team(&format!("t{team}")).await);
    }
    w.aws.take_calls();

    let planning =
        join_all(teams.iter().zip(&requests).map(|(team, own)| {
            join_all(own.chunks(1).map(|one| actions_of(team, "/v1/plan", one)))
        }));
    let writing = async {
        eventually("the queue", async || {
            (w.aws.count("GetInstanceProfile") > 60).then_some(())
        })
        .await;
        let before = w.aws.count("GetInstanceProfile");
        paced
            .ensure(&role("writer", json!({"description": "beside"})))
            .await
            .does("update");
        w.aws.count("GetInstanceProfile") - before
    };
    let (actions, overtaking) = tokio::join!(planning, writing);

    assert!(actions.concat().concat().iter().all(|it| it == "none"));
    assert_eq!(
        [
            "GetInstanceProfile",
            "GetBucketLocation",
            "GetBucketTagging"
        ]
        .map(|it| w.aws.count(it)),
        [540, 60, 60]
    );
    assert!(
        overtaking < 200,
        "{overtaking} looks went ahead of the write"
    );
}

#[tokio::test]
async fn time_in_the_registrys_own_queue_is_not_blamed_on_aws_and_each_service_has_its_own() {
    let w = World::with_clock("", &[]).await;
    let zone = w.aws.make_zone("example.com").await;
    let record = |number| {
        request(
            "a",
            "route53_record",
            &format!("{zone}/r{number}.example.com/A"),
            json!({"records": ["10.0.0.1"]}),
        )
    };
    let records = Vec::from_iter((0..40).map(record));
    actions_of(&w, "/v1/ensure", &records).await;
    w.advance(HOUR).await;
    let paced = replica(&w, "[accounts.default]\ncalls_per_second = 1000", "5s").await;
    w.aws.take_calls();
    let started = Instant::now();

    let planning = join_all(
        records
            .chunks(1)
            .map(|one| actions_of(&paced, "/v1/plan", one)),
    );
    let beside = async {
        w.aws.sees("ListResourceRecordSets").await;
        paced.plan(&role("a", json!({}))).await.does("create");
        w.aws.count("ListResourceRecordSets")
    };
    let (_, ahead) = tokio::join!(planning, beside);

    assert!(ahead < 30, "{ahead}");
    assert!(
        started.elapsed() >= Duration::from_secs(40) / 5,
        "Route 53 takes 5 calls a second"
    );
}
