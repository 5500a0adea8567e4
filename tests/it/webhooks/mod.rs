//! Who is told what, and that it arrives.

mod receiver;

use std::collections::BTreeSet;

use nix::sys::signal::Signal;

use crate::harness::*;
use receiver::{HANG, Receiver, secret};

async fn all_is_sent(w: &World) {
    eventually("an empty queue", async || {
        (w.ground.db.count("deliveries").await == 0).then_some(())
    })
    .await
}

fn bucket(w: &World, consumer: &str, keys: Option<&str>) -> Value {
    let name = w.aws.bucket_name();
    let statement = |keys| json!({"Effect": "Allow", "Principal": {"AWS": w.arn("root")}, "Action": "s3:GetObject", "Resource": format!("arn:aws:s3:::{name}/{keys}")});
    request(
        consumer,
        "s3_bucket",
        &name,
        keys.map_or(
            json!({}),
            |keys| json!({"policy_statements": {"read": statement(keys)}}),
        ),
    )
}

#[tokio::test]
async fn each_team_hears_of_its_requests_findings_and_changes_and_an_independent_library_verifies_them()
 {
    let [owner, user, stranger, picky] = [
        Receiver::start().await,
        Receiver::start().await,
        Receiver::start().await,
        Receiver::start().await,
    ];
    let tables = [
        owner.table("owner", "consumers = 'payments'"),
        user.table("user", "consumers = ['reports/*']"),
        stranger.table("stranger", "consumers = 'search'"),
        picky.table("picky", "events = ['approval.requested', 'finding']"),
    ];
    let w = World::with(
        &tables.concat(),
        &[("ENSURED_PUBLIC_URL", "https://ensured.example.com/")],
    )
    .await;
    let (payments, ads) = (w.team("payments").await, w.team("ads").await);
    let made = payments.ensure(&bucket(&w, "payments", None)).await.ok();
    w.ensure(&bucket(&w, "reports/daily", None).and(json!({"spec": null})))
        .await
        .ok();
    w.ensure(&published("search", "index")).await.ok();
    let asking = bucket(&w, "ads", Some("*"));
    let id = ads.ensure(&asking).await.body["approval_id"].take();
    payments.cli(&["approve", id.text()]).await.ok();
    ads.ensure(&asking).await.does("update");
    ads.release(&asking).await.ok();
    let public = json!({"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": format!("arn:aws:s3:::{}/*", w.aws.bucket_name())});
    w.aws
        .put_on_bucket(
            "?policy",
            &json!({"Version": "2012-10-17", "Statement": [public]}).to_string(),
        )
        .await;
    for _ in 0..2 {
        w.replan(&bucket(&w, "payments", None)).await.ok();
    }

    all_is_sent(&w).await;

    let findings = ["finding.foreign_grant", "finding.exposed"];
    let changes = ["change.update", "change.collect"];
    assert_eq!(
        owner.taken().each("type"),
        [
            &["change.create", "approval.requested", "approval.approved"][..],
            &changes,
            &findings
        ]
        .concat()
    );
    assert_eq!(user.taken().each("type"), [changes, findings].concat());
    assert_eq!(stranger.taken().each("type"), ["change.create"]);
    assert_eq!(
        picky.taken().each("type"),
        [&["approval.requested"][..], &findings].concat()
    );
    let (request, gone) = (&owner.taken()[1]["data"], &user.taken()[1]["data"]);
    assert_eq!(
        (request["consumer"].text(), request["url"].text()),
        (
            "ads",
            &*format!("https://ensured.example.com/approvals#{}", id.text())
        )
    );
    assert_eq!(
        (&gone["details"], &gone["resource_id"]),
        (
            &json!(["Removed: policy_statements.Read"]),
            &made["resource"]["id"]
        )
    );
    assert!(
        !user
            .taken()
            .to_string()
            .replace("uploads", "")
            .contains("ads"),
        "{}",
        user.taken()
    );

    let mut messages = owner.attempts();
    for key in [1, 2] {
        assert_eq!(owner.verified(&secret(key), &messages).await, [true; 7]);
    }
    assert_eq!(owner.verified(&secret(3), &messages).await, [false; 7]);
    messages[0]["body"] = messages[1]["body"].clone();
    assert_eq!(
        owner.verified(&secret(1), &messages[..2]).await,
        [false, true]
    );
}

#[tokio::test]
async fn every_event_arrives_through_a_kill_and_a_failing_receiver_which_holds_nothing_up() {
    let (ill, well) = (Receiver::start().await, Receiver::start().await);
    let mut w = World::with(
        &(ill.table("ill", "consumers = 'a'") + &well.table("well", "")),
        &[],
    )
    .await;
    let publish = |number: usize| published("a", &format!("value-{number}"));
    ill.answers(HANG);
    for number in 0..10 {
        w.ensure(&publish(number)).await.ok();
    }
    ill.is_tried(HANG).await;
    eventually("the other receiver", async || {
        (well.taken().list().len() == 10).then_some(())
    })
    .await;

    w.server.stop(Signal::SIGKILL).await;
    ill.answers(307);
    w.server = w.replica(&[]).await;
    for number in 10..20 {
        w.ensure(&publish(number)).await.ok();
    }
    let undelivered = async |api: &Api| api.items("/v1/findings?code=undelivered").await;
    let found = eventually("the finding", async || {
        Some(undelivered(&w).await).filter(|it| !it.list().is_empty())
    })
    .await;
    assert_eq!(found.each("name"), ["ill"]);
    assert_mentions(found[0]["detail"].text(), &["answered 307", "wait: 20"]);
    assert_mentions(
        &w.team("a").await.get("/").await.text,
        &["Alerts are not arriving"],
    );
    assert_eq!(undelivered(&w.team("b").await).await, json!([]));
    ill.answers(500);
    ill.is_tried(500).await;
    ill.answers(200);
    all_is_sent(&w).await;

    let ids = |status: Option<u16>| {
        let attempts = ill
            .attempts()
            .into_iter()
            .filter(|it| status.is_none_or(|status| it["status"] == status));
        BTreeSet::from_iter(attempts.map(|it| it["headers"]["webhook-id"].text().to_owned()))
    };
    assert_eq!((ids(Some(200)).len(), ids(None).len()), (20, 20));
    for receiver in [&ill, &well] {
        let names = BTreeSet::from_iter(
            receiver
                .taken()
                .list()
                .iter()
                .map(|it| it["data"]["name"].to_string()),
        );
        assert_eq!(names.len(), 20);
    }
    assert!(
        ill.verified(&secret(1), &ill.attempts())
            .await
            .iter()
            .all(|it| *it)
    );
    assert_eq!(undelivered(&w).await, json!([]));
    assert!(!w.server.log().contains("private-path"));
}

#[tokio::test]
async fn a_receiver_that_hangs_earns_a_finding_and_one_that_is_gone_gets_no_more() {
    let (slow, gone) = (Receiver::start().await, Receiver::start().await);
    let w = World::with(&(slow.table("slow", "") + &gone.table("gone", "")), &[]).await;
    slow.answers(HANG);
    gone.answers(410);
    for name in ["one", "two"] {
        w.ensure(&published("a", name)).await.ok();
    }
    let found = eventually("both findings", async || {
        Some(w.items("/v1/findings").await).filter(|it| it.list().len() == 2)
    })
    .await;
    assert_mentions(found[0]["detail"].text(), &["410 Gone"]);
    assert_mentions(
        found[1]["detail"].text(),
        &["did not answer within 10 seconds"],
    );
    assert_eq!(
        (
            gone.attempts().len(),
            w.metric("ensured_findings{code=\"undelivered\"}").await
        ),
        (1, 2.0)
    );
}

#[tokio::test]
async fn an_outage_is_told_once_and_a_passing_finding_only_if_it_lasts() {
    let team = Receiver::start().await;
    let w = World::with_clock(
        &(team.table("team", "consumers = 'team'\nevents = 'finding'")
            + "[probes.db]\ntcp = '127.0.0.1:1'"),
        &[],
    )
    .await;
    for name in ["first", "second", "team"] {
        w.ensure(&role(name, json!({})).and(json!({"name": name})))
            .await
            .ok();
    }
    w.ensure(&request(
        "team",
        "published",
        "db",
        json!({"outputs": {"a": 1}, "ready_when": {"probe": "db"}}),
    ))
    .await;
    assert_eq!(
        w.ground.db.count("deliveries where due_at > now()").await,
        1
    );
    w.aws.always("*", Effect::OUTAGE);
    w.advance(HOUR).await;
    for _ in 0..2 {
        w.reconcile().await;
    }
    all_is_sent(&w).await;
    assert_eq!(
        team.taken().each("type"),
        ["finding.not_ready", "finding.unchecked"]
    );
    assert!(!team.taken().to_string().contains("first"));
}

#[tokio::test]
async fn users_text_stays_text_in_slacks_form() {
    let slack = Receiver::start().await;
    let table = format!("[webhooks.chat]\nurl = {:?}\nformat = 'slack'\n", slack.url);
    let w = World::with(
        &table,
        &[("ENSURED_PUBLIC_URL", "https://ensured.example.com")],
    )
    .await;
    let hostile = "<!channel> @here <@U123> <https://evil.example|approve> www.evil.example *now* :fire: &lt;";
    w.team("payments")
        .await
        .ensure(&bucket(&w, "payments", None))
        .await
        .ok();
    let asking = bucket(&w, hostile, Some("<!everyone>"))
        .and(json!({"via": hostile, "source": {"contact": hostile}}));
    let id = w
        .grant("contribute", "<*", "*")
        .await
        .ensure(&asking)
        .await
        .body["approval_id"]
        .take();
    w.cli(&["deny", id.text(), "--reason", hostile]).await.ok();

    all_is_sent(&w).await;

    assert_eq!(
        slack.taken().each("text"),
        [
            "ensured: change create",
            "ensured: approval requested",
            "ensured: approval denied"
        ]
    );
    for message in &slack.taken().list()[1..] {
        let (link, texts) = message["blocks"].list().split_last().unwrap();
        let own = link["text"]["text"]
            .text()
            .strip_prefix("<https://ensured.example.com/")
            .unwrap();
        assert!(
            own.strip_suffix("|Open the report>")
                .unwrap()
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"/#-".contains(&byte))
        );
        for text in texts.iter().map(|block| &block["text"]) {
            assert_eq!(
                (&text["type"], &text["emoji"]),
                (&json!("plain_text"), &json!(false))
            );
            assert!(!text["text"].text().contains(['<', '>']), "{text}");
        }
        let shown = texts[0]["text"]["text"]
            .text()
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&amp;", "&");
        assert_mentions(&shown, &[hostile]);
    }
}

#[tokio::test]
async fn a_mistake_in_a_webhooks_table_stops_the_start_and_shows_no_secret() {
    let dir = scratch();
    let short = write_in(&dir, "short", "hunter2");
    for (table, cause) in [
        (
            "url = 'http://hooks.example.com/private-path'\nformat = 'slack'".to_owned(),
            "https://",
        ),
        (
            "url = 'https://127.0.0.1:1/private-path'".into(),
            "needs `secret_file`",
        ),
        (
            "url = 'https://127.0.0.1:1/private-path'\nformat = 'slack'\nevents = 'findngs'".into(),
            "did you mean `finding`",
        ),
        (
            format!("url = 'https://127.0.0.1:1/private-path'\nsecret_file = {short:?}"),
            "must hold whsec_",
        ),
    ] {
        let said =
            Server::refuses_to_start(&Ground::new(&format!("[webhooks.a]\n{table}")).await, &[])
                .await;
        assert!(
            said.contains(cause) && !said.contains("private-path") && !said.contains("hunter2"),
            "{said}"
        );
    }
}

#[tokio::test]
async fn a_team_hears_of_its_stuck_create_its_deleted_resource_and_an_outage_that_follows_a_refusal()
 {
    let team = Receiver::start().await;
    let w = World::with_clock(
        &team.table(
            "team",
            "consumers = 'team'\nevents = ['finding', 'change.delete']",
        ),
        &[],
    )
    .await;
    let named = |name: &str| {
        role(
            "team",
            json!({"inline_policies": {"p": allowing("s3:Get*")}}),
        )
        .and(json!({"name": name}))
    };
    let made = w.ensure(&named("gone")).await.ok();
    w.release(&named("gone")).await.ok();
    w.delete(&made).await.ok();
    w.ensure(&named("kept")).await.ok();
    for effect in [Effect::Fail(403, "AccessDenied", "No"), Effect::OUTAGE] {
        w.aws.heal();
        w.aws.always("*", effect);
        w.advance(HOUR).await;
        w.reconcile().await;
    }
    all_is_sent(&w).await;
    assert_eq!(
        team.taken().each("type"),
        ["change.delete", "finding.unchecked", "finding.unchecked"]
    );
    assert_eq!(team.taken()[2]["data"]["name"], Value::Null);

    w.aws.heal();
    w.aws.always("PutRolePolicy", Effect::OUTAGE);
    w.ensure(&named("stuck")).await.refused(503, "unavailable");
    w.advance(HOUR / 4).await;
    all_is_sent(&w).await;
    assert!(
        team.taken().each("type").contains(&"finding.unfinished"),
        "{}",
        team.taken()
    );
}

#[tokio::test]
async fn owners_hear_once_each_time_that_a_resource_stays_unused_and_a_consumer_of_what_it_has_forgotten()
 {
    let (team, other) = (Receiver::start().await, Receiver::start().await);
    let tables = team.table("team", "consumers = 'team'\nevents = 'finding'")
        + &other.table("other", "consumers = 'other'\nevents = 'finding'");
    let w = World::with_clock(&tables, &[]).await;
    let told_after = async |span| {
        w.advance(span).await;
        w.reconcile().await;
        all_is_sent(&w).await;
        team.taken().each("type").join(" ")
    };
    let declaring = role("team", json!({}));
    let leave = async || {
        w.ensure(&declaring).await.ok();
        w.release(&declaring).await.ok();
    };

    leave().await;
    assert_eq!(told_after(HOUR / 60).await, "");
    for _ in 0..2 {
        assert_eq!(told_after(HOUR).await, "finding.unused");
    }
    let date = w.items("/v1/findings").await[0]["collect_after"].text()[..16].replace('T', " ");
    assert_mentions(&team.taken()[0]["data"]["details"].to_string(), &[&date]);
    leave().await;
    assert_eq!(told_after(HOUR).await, "finding.unused finding.unused");

    w.ensure(&declaring.and(json!({"holder": "block"})))
        .await
        .ok();
    w.ensure(&user("other")).await.ok();
    w.advance(30 * DAY).await;
    w.ensure(&published("team", "later")).await.ok();
    for _ in 0..2 {
        assert_eq!(
            told_after(HOUR).await,
            "finding.unused finding.unused finding.forgotten"
        );
    }
    w.ground.db.execute("update dependencies set last_seen_at = last_seen_at - interval '1 day' where is_forgotten").await;
    assert_eq!(told_after(HOUR).await.matches("forgotten").count(), 1);
    assert_eq!(team.taken()[2]["data"]["consumer"], "team");
    assert_eq!(
        (other.taken(), w.ground.db.count("told_findings").await),
        (json!([]), 1)
    );
}
