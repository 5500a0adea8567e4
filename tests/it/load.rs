//! A busy day: many writers, greedy readers, and large values.

use futures_util::future::join_all;
use nix::sys::signal::Signal;

use crate::harness::*;

fn adding(name: &str) -> Value {
    let policy = json!({"Version": "2012-10-17", "Statement": {"Effect": "Allow", "Action": "a:b", "Resource": "*"}});
    role(name, json!({"inline_policies": {name: policy}}))
}

#[tokio::test]
async fn consumers_that_each_add_a_policy_at_once_cost_at_most_five_calls_each() {
    for count in [40, 100] {
        let w = World::new().await;
        let replica = w.replica(&[]).await;
        let requests: Vec<Value> = (0..count).map(|n| adding(&format!("c{n}"))).collect();
        let sent = requests
            .iter()
            .zip([&w.server, &replica].into_iter().cycle());

        for reply in join_all(sent.map(|(request, server)| server.ensure(request))).await {
            reply.ok();
        }

        let calls = w.aws.take_calls().len();
        println!("{count} consumers took {calls} calls");
        assert!(calls <= 2 * count + 40, "{calls} calls");
        assert_eq!(w.aws.inline_names("shared").await.len(), count);
    }
}

#[tokio::test]
async fn a_write_reads_back_only_its_own_policies_and_new_ones() {
    let w = World::new().await;
    for name in ["a", "b", "c"] {
        w.ensure(&adding(name)).await.ok();
    }
    w.aws
        .put_inline("shared", "by-hand", allowing("s3:*"))
        .await;
    w.aws.take_calls();

    let answer = w
        .ensure(&role(
            "c",
            json!({"inline_policies": {"c": allowing("sqs:*")}}),
        ))
        .await
        .does("update");

    let read = w
        .aws
        .take_calls()
        .into_iter()
        .filter(|call| call.action == "GetRolePolicy");
    let names = std::collections::BTreeSet::from_iter(
        read.map(|call| call.parameters["PolicyName"].clone()),
    );
    assert_eq!(Vec::from_iter(names), ["by-hand", "c"]);
    assert!(answer["warnings"].each("code").contains(&"foreign_parts"));
}

#[tokio::test]
async fn a_bad_request_in_the_queue_fails_alone() {
    let w = World::new().await;
    w.ensure(&role("first", json!({}))).await.ok();
    w.aws.always(
        "PolicyName=c7&",
        Effect::Fail(400, "MalformedPolicyDocument", "No"),
    );
    let requests: Vec<Value> = (0..20).map(|n| adding(&format!("c{n}"))).collect();

    for (n, reply) in join_all(requests.iter().map(|request| w.ensure(request)))
        .await
        .into_iter()
        .enumerate()
    {
        if n == 7 {
            reply.refused(424, "cloud_refused");
        } else {
            assert_eq!(
                reply.does("update")["changes"].each("field"),
                [format!("inline_policies.c{n}")]
            );
        }
    }
    assert_eq!(w.aws.inline_names("shared").await.len(), 19);
}

#[tokio::test]
async fn a_policy_that_is_dropped_before_aws_lists_it_is_removed() {
    let w = World::new().await;
    w.ensure(&adding("new")).await.ok();
    let omitting =
        Effect::rewrite(|_, (status, body)| (status, body.replace("<member>new</member>", "")));
    w.aws.always("ListRolePolicies", omitting);

    w.ensure(&role("new", json!({}))).await.does("update");

    assert_eq!(w.aws.inline_names("shared").await, NONE);
}

#[tokio::test]
async fn a_part_that_a_killed_reconciler_took_off_comes_back_with_its_declarer() {
    let w = World::new().await;
    for name in ["stays", "returns"] {
        w.ensure(&adding(name)).await.ok();
    }
    w.release(&user("returns")).await.ok();
    let victim = w.replica(&[("ENSURED_GRACE", "0s")]).await;
    w.aws.next(
        1,
        "DeleteRolePolicy",
        Effect::SignalAfter(victim.pid(), Signal::SIGKILL),
    );
    assert_eq!(victim.post("/v1/reconcile", &json!({})).await.status, 0);

    w.ensure(&adding("returns")).await.does("update");

    assert_eq!(w.aws.inline_names("shared").await, ["returns", "stays"]);
}

#[tokio::test]
async fn six_hundred_plans_hold_up_no_other_token_and_end_when_their_caller_hangs_up() {
    let w = World::with(
        "[accounts.other]\nrole_arn = \"arn:aws:iam::{other}:role/ensured\"\ncalls_per_second = 10",
        &[],
    )
    .await;
    let paced = |request: Value| request.and(json!({"account": "other"}));
    let (greedy, editor) = (
        w.grant("read", "*", "*:*").await,
        w.grant("write", "*", "*:*").await,
    );
    editor.ensure(&paced(role("a", json!({})))).await.ok();
    let calls_of_an_edit = async |words: &str| {
        w.aws.take_calls();
        editor
            .ensure(&paced(role("a", json!({"description": words}))))
            .await
            .does("update");
        w.aws.take_calls().len()
    };
    w.aws.take_calls();
    let mut plans = tokio::task::JoinSet::new();
    for n in 0..600 {
        let (greedy, absent) = (
            greedy.clone(),
            paced(role("r", json!({})).and(json!({"name": format!("absent-{n}")}))),
        );
        plans.spawn(async move { greedy.plan(&absent).await });
    }
    eventually("the plans", async || {
        (w.aws.count("GetRole") > 40).then_some(())
    })
    .await;

    let beside = calls_of_an_edit("beside the plans").await;
    plans.shutdown().await;
    let behind = calls_of_an_edit("behind the abandoned plans").await;

    println!("the edit was done within {beside} calls beside the plans, and {behind} behind them");
    assert!(
        beside <= 100 && behind <= 100,
        "{beside} and {behind} calls"
    );
    eventually("the plans to be dropped", async || {
        (calls_of_an_edit(&uuid::Uuid::new_v4().to_string()).await == 7).then_some(())
    })
    .await;
    assert!(w.ground.db.count("unregistered_observations").await < 500);
}

#[tokio::test]
async fn waiters_share_a_large_value() {
    let w = World::new().await;
    let outputs: serde_json::Map<_, _> = (0..9000)
        .map(|n| (format!("key-{n:05}"), json!([n, "value"])))
        .collect();
    let waiting: Vec<Value> = (0..200)
        .map(|n| {
            request(&format!("c{n}"), "published", "big", Value::Null).and(json!({"wait": 120}))
        })
        .collect();
    let publishing = async {
        w.server.has_waiters(200).await;
        w.ensure(&request(
            "a",
            "published",
            "big",
            json!({"outputs": outputs}),
        ))
        .await
        .ok();
    };
    let sizes = waiting.iter().map(async |request| {
        let sent = w
            .bare(reqwest::Method::POST, "/v1/plan")
            .bearer_auth(&w.token)
            .json(request)
            .send();
        sent.await.unwrap().bytes().await.unwrap().len()
    });

    let (sizes, ()) = tokio::join!(join_all(sizes), publishing);

    assert!(sizes.iter().all(|size| *size > 220_000), "{sizes:?}");
    let status = std::fs::read_to_string(format!("/proc/{}/status", w.server.pid())).unwrap();
    let peak = status
        .split("VmHWM:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap();
    assert!(peak.parse::<u32>().unwrap() < 200 << 10, "{peak} KiB");
}

#[tokio::test]
async fn the_soft_limit_on_open_files_is_raised_and_waiters_past_the_hard_one_are_refused() {
    for (limit, admitted) in [("-Sn 1024", 1100), ("-n 1024", 768)] {
        let ground = Ground::new("").await;
        let plain = Server::command(&ground, &[]);
        let mut limited = command("sh");
        limited
            .args(["-c", &format!("ulimit {limit} && exec \"$0\" serve")])
            .arg(plain.get_program());
        limited.envs(
            plain
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        let server = Server::of(limited, &ground).await;
        let waiting = request("c", "published", "late", Value::Null).and(json!({"wait": 120}));
        let mut plans = tokio::task::JoinSet::new();
        for _ in 0..1100 {
            let (api, waiting) = (server.api.clone(), waiting.clone());
            plans.spawn(async move { api.plan(&waiting).await.status });
        }

        for _ in admitted..1100 {
            assert_eq!(plans.join_next().await.unwrap().unwrap(), 429);
        }
        server.has_waiters(admitted).await;
        server.ensure(&published("a", "late")).await.ok();
        assert_eq!(plans.join_all().await, vec![200; admitted]);
    }
}

#[tokio::test]
async fn a_large_state_takes_less_than_twice_its_size() {
    let w = World::new().await;
    let peak = async |instances: usize| {
        let attributes = json!({"rules": vec![json!({"port": 443, "to": ["a"]}); 200]});
        let resource = json!({"mode": "managed", "type": "aws_security_group", "name": "a", "instances": vec![json!({"attributes": attributes}); instances]});
        let state = json!({"version": 4, "resources": [resource]}).to_string();
        let measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr); \
                       print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
        let mut python = command("python3");
        python.args([
            "-c",
            measure,
            env!("CARGO_BIN_EXE_ensured"),
            "import",
            &w.file("big.tfstate", &state),
        ]);
        python.envs([("ENSURED_URL", &w.url), ("ENSURED_TOKEN", &w.token)]);
        (
            run(python)
                .await
                .ok()
                .stdout
                .trim()
                .parse::<usize>()
                .unwrap()
                << 10,
            state.len(),
        )
    };
    let ((idle, _), (busy, size)) = (peak(1).await, peak(4000).await);
    assert!(
        busy - idle < 2 * size,
        "{idle}, and {busy} for {size} bytes"
    );
}

#[tokio::test]
async fn long_lists_of_absences_meet_a_stated_limit() {
    let w = World::new().await;
    let removing = |name: &str| {
        role(name, json!({}))
            .and(json!({"remove": Vec::from_iter((0..499).map(|n| format!("tags.{name}{n}")))}))
    };
    for name in ["a", "b", "c", "d"] {
        w.ensure(&removing(name)).await.ok();
    }
    assert_mentions(
        &w.ensure(&removing("e"))
            .await
            .refused(422, "invalid_request"),
        &["the limit is 2000"],
    );
}

#[tokio::test]
async fn writes_go_ahead_of_the_search_for_drift() {
    let w = World::new().await;
    for n in 0..30 {
        w.ensure(&request("a", "log_group", &format!("swept-{n}"), json!({})))
            .await
            .ok();
    }
    let slow = w.file("slow.toml", "[accounts.default]\ncalls_per_second = 5");
    let paced = w.replica(&[("ENSURED_CONFIG", &slow)]).await;
    let groups: Vec<Value> = (0..8)
        .map(|n| request("a", "log_group", &format!("new-{n}"), json!({})))
        .collect();
    w.aws.take_calls();
    let writing = async {
        eventually("the sweep", async || {
            (w.aws.calls().len() > 12).then_some(())
        })
        .await;
        join_all(
            groups
                .iter()
                .map(async |group| paced.ensure(group).await.ok()),
        )
        .await;
        w.aws.take_calls()
    };

    let calls = tokio::select! { calls = writing => calls, _ = paced.reconcile() => panic!("the sweep ended first") };

    let during: Vec<_> = calls
        .iter()
        .skip_while(|call| !call.body.contains("new-"))
        .collect();
    let swept = during
        .iter()
        .filter(|call| call.body.contains("swept-"))
        .count();
    assert!(swept * 5 < during.len(), "{swept} of {}", during.len());
}

#[tokio::test]
async fn plans_that_share_a_read_get_the_answers_that_they_get_alone() {
    let w = World::new().await;
    let named = |consumer: &str, name: &str| adding(consumer).and(json!({"name": name}));
    for (consumer, name) in [("a", "one"), ("b", "one"), ("b", "two"), ("c", "two")] {
        w.ensure(&named(consumer, name)).await.ok();
    }
    w.release(&named("c", "two")).await.ok();
    let mut alone = Vec::new();
    for consumer in ["a", "b", "c"] {
        for name in ["two", "absent", "one"] {
            let request = named(consumer, name);
            alone.push((w.plan(&request).await.ok(), request));
        }
    }

    let many = alone.iter().cycle().take(20 * alone.len());
    join_all(many.map(async |(answer, request)| assert_eq!(w.plan(request).await.ok(), *answer)))
        .await;
}
