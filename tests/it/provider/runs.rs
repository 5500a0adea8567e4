//! What a run releases stays until that run ends, and what blocks with one consumer and `via` declare adds up.

use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::life_cycle::Way;
use super::*;

const BOTH_WAYS: [Way; 2] = [Way::Module, Way::Provider];

fn start(tf: &Terraform, arguments: &str) -> tokio::process::Child {
    let mut command = tokio::process::Command::from(tf.command(arguments));
    command
        .process_group(0)
        .stdout(std::process::Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap()
}

async fn kill(mut run: tokio::process::Child) {
    killpg(Pid::from_raw(run.id().unwrap() as i32), Signal::SIGKILL).unwrap();
    run.wait().await.unwrap();
}

/// A resource whose creation lasts until the file `go` is there.
const GATE: &str = r#"resource "terraform_data" "gate" {
  provisioner "local-exec" { command = "until [ -e go ]; do sleep 0.1; done" }
}
"#;

/// The successor has another `via`, an alias of its own if it is the provider's, and a name that only the apply knows.
async fn entries_outlast_a_run_that_is_longer_than_its_lease(program: &'static str) {
    let one_way = async |way: Way| {
        let w = World::with_clock("", &[]).await;
        another_consumer(&w).await;
        let tf = Terraform::with_provider(&w, program, "a", &way.keyed("it", &["old"], "")).await;
        tf.apply().await.ok();
        w.aws.take_writes();
        let alias = if let Way::Provider = way {
            "provider = ensured.late"
        } else {
            ""
        };
        let late = way.keyed("late", &["new"], alias).replace(
            "\"shared\"",
            "terraform_data.gate.id == \"\" ? \"other\" : \"shared\"",
        );
        tf.write(
            &(way.keyed("it", &[], "")
                + &late
                + GATE
                + "provider \"ensured\" { alias = \"late\" }"),
        );
        tf.run("init").await.ok();

        let mut apply = start(&tf, "apply -auto-approve");
        eventually("the release", async || {
            (w.dependents().await == ["other"]).then_some(())
        })
        .await;
        for _ in 0..2 {
            w.advance(Duration::from_secs(23)).await;
            let renewed = "runs where ends_at > now() + interval '30 seconds'";
            eventually("a renewal", async || {
                (w.ground.db.count(renewed).await == 1).then_some(())
            })
            .await;
            w.reconcile().await;
        }
        std::fs::write(tf.dir.join("go"), "").unwrap();
        assert!(apply.wait().await.unwrap().success());
        tf.until_released().await;
        assert_eq!(
            (
                w.aws.take_writes(),
                w.items("/v1/dependencies?consumer=a").await.each("via")
            ),
            (vec![], vec!["new"])
        );
    };
    futures_util::future::join_all(BOTH_WAYS.map(one_way)).await;
}

#[tokio::test]
async fn a_run_that_falls_silent_ends_within_a_minute_and_none_lasts_for_ever() {
    let w = World::with_clock("", &[]).await;
    another_consumer(&w).await;
    let leave = async |run: &str| {
        let own = request(
            "a",
            "iam_role",
            "shared",
            json!({"trust_statements": {"a": trust()}}),
        );
        w.ensure(&own).await.ok();
        let body = json!({"consumer": "a", "kind": "iam_role", "name": "shared", "run": run});
        let released = w.post("/v1/release", &body).await.ok();
        assert_eq!(
            (&released["released"], &released["lingers"]),
            (&json!(true), &json!(true))
        );
        assert_eq!(
            (w.dependents().await.join(" "), sids(&w).await),
            ("other".into(), "A Other".into())
        );
    };
    let is_off = async || (sids(&w).await == "Other").then_some(());

    leave("killed").await;
    let ending = json!({"run": "killed", "has_ended": true});
    assert_eq!(
        w.team("b").await.post("/v1/runs", &ending).await.ok()["resources"],
        0
    );
    w.advance(Duration::from_secs(45)).await;
    eventually("the take-off", is_off).await;

    leave("endless").await;
    w.ground
        .db
        .execute("update runs set began_at = now() - interval '6 hours'")
        .await;
    w.post("/v1/runs", &json!({"run": "endless"})).await.ok();
    let again = json!({"consumer": "a", "kind": "iam_role", "name": "shared", "run": "endless"});
    w.post("/v1/release", &again).await.ok();
    assert_eq!(w.ground.db.count("runs where ends_at > now()").await, 0);
    eventually("the take-off", is_off).await;

    for (route, body) in [
        ("sync", json!({"consumer": "a", "keep": []})),
        ("consumers/retire", json!({"consumers": "a*"})),
    ] {
        leave(route).await;
        w.post(&format!("/v1/{route}"), &body).await.ok();
        assert_eq!(w.ground.db.count("runs where ends_at > now()").await, 0);
        eventually("the take-off", is_off).await;
    }
}

async fn a_rename_is_planned_however_slow_aws_is(program: &'static str) {
    let w = World::new().await;
    let bucket = format!(
        "resource \"ensured_s3_bucket\" \"it\" {{\nname = \"{}\"\nrefresh = true\ntags = {{ a = \"b\" }}\n}}\n",
        w.aws.bucket_name()
    );
    let main = |label| role_block(label, "description = ensured_s3_bucket.it.arn") + &bucket;
    let tf = Terraform::with_provider(&w, program, "a", &main("old")).await;
    tf.apply().await.ok();
    w.aws.take_writes();
    w.aws.always(
        "GetBucketTagging",
        Effect::Slow(Duration::from_millis(1600)),
    );
    tf.write(&main("new"));
    tf.apply().await.ok();
    assert_eq!(
        (w.aws.take_writes(), holders(&w, "a").await.len()),
        (vec![], 2)
    );
}

async fn a_destroy_says_what_an_interrupted_create_has_left(program: &'static str) {
    for way in BOTH_WAYS {
        let w = World::new().await;
        another_consumer(&w).await;
        let tf = Terraform::with_provider(&w, program, "a", &way.keyed("it", &["one"], "")).await;
        w.aws.always("UpdateAssumeRolePolicy", Effect::Hang);
        let apply = start(&tf, "apply -auto-approve");
        w.aws.sees("UpdateAssumeRolePolicy").await;
        kill(apply).await;
        w.aws.heal();
        eventually("the registry finishes", async || {
            (holders(&w, "a").await.len() == 1).then_some(())
        })
        .await;
        // As with a remote backend, which the killed run has not written to.
        let _ = std::fs::remove_file(tf.state_file());
        // A module tells one run from the next by `plantimestamp()`, which counts in seconds.
        tokio::time::sleep(Duration::from_secs(1)).await;

        tf.apply().await.ok();
        let said = tf.destroy().await.ok().said();
        let cure = "release iam_role shared --consumer=a --via=one";
        assert_mentions(&said, &["forgotten", cure]);
        assert_eq!(w.items("/v1/findings").await.each("code"), ["forgotten"]);
        w.cli(&Vec::from_iter(cure.split(' '))).await.ok();
        assert_eq!(sids(&w).await, "Other");
    }
}

async fn instances_with_one_via_add_up_and_a_dispute_is_refused(program: &'static str) {
    for way in BOTH_WAYS {
        let w = World::new().await;
        let policy = format!(
            "inline_policies = {{ (each.key) = {:?} }}",
            allowing("s3:GetObject").to_string()
        );
        let main =
            |keys: &[&str], more: &str| way.keyed("it", keys, more).replace("via = each.key", "");
        let tf =
            Terraform::with_provider(&w, program, "a", &main(&["a", "b", "c", "d", "e"], &policy))
                .await;
        let second = Terraform::with_provider(&w, program, "second", &main(&["f"], &policy)).await;
        for state in [&tf, &second] {
            state.apply().await.ok();
        }
        for state in [&tf, &second] {
            assert!(!state.plan().await.ok().said().contains("Warning"));
        }
        assert_eq!(
            w.aws.inline_names("shared").await,
            ["a", "b", "c", "d", "e", "f"]
        );
        tf.write(&main(&["a", "e"], &policy));
        tf.apply().await.ok();
        assert_eq!(w.aws.inline_names("shared").await, ["a", "e", "f"]);

        w.aws.take_writes();
        tf.write(&main(&["a", "e"], &(policy + "\ndescription = each.key")));
        assert_mentions(
            &tf.apply().await.exits(1).said(),
            &["Two blocks", "differ in description"],
        );
        assert!(w.aws.take_writes().len() <= 1);
    }
}

#[tokio::test]
async fn a_deleted_module_is_reported_once_runs_have_long_gone_on_without_it() {
    let w = World::with_clock("", &[]).await;
    another_consumer(&w).await;
    let staying = Way::Module.keyed("stays", &["stays"], "");
    let deleted = Way::Module
        .keyed("deleted", &["deleted"], "")
        .replace("orders", "deleted");
    let tf = Terraform::new(&w, "terraform", "a", &(deleted + &staying)).await;
    tf.apply().await.ok();
    tf.write(&staying);
    tf.apply().await.ok();
    let findings = async || {
        w.reconcile().await;
        w.items("/v1/findings").await.each("code").join(" ")
    };

    w.advance(30 * DAY).await;
    assert_eq!(findings().await, "");
    tf.plan().await.ok();
    assert_eq!(findings().await, "forgotten");
    assert_eq!(w.metric("ensured_findings{code=\"forgotten\"}").await, 1.0);
    assert_mentions(
        &tf.plan().await.ok().said(),
        &["forgotten: a still holds iam_role shared", "ensured sync"],
    );
    let listed = w.cli(&["who-uses", "iam_role", "shared"]).await.ok().stdout;
    assert_eq!(
        (listed.matches("forgotten").count(), sids(&w).await),
        (1, "Deleted Orders Other".into())
    );

    w.cli(&["sync", &tf.shown(None).await, "--apply"])
        .await
        .ok();
    assert_eq!(
        (findings().await, sids(&w).await),
        (String::new(), "Orders Other".into())
    );
    assert!(!tf.plan().await.ok().said().contains("Warning"));
}

#[tokio::test]
async fn a_recent_lookup_holds_collection_off_and_an_inspection_does_not() {
    let w = World::with_clock("", &[]).await;
    w.ensure(&role("a", json!({}))).await.ok();
    w.release(&user("a")).await.ok();
    let main = "data \"ensured_lookup\" \"it\" {\nkind = \"iam_role\"\nname = \"shared\"\n}";
    let reader = Terraform::with_provider(&w, "terraform", "reader", main).await;
    let four_days_on = async || {
        w.advance(4 * DAY).await;
        w.reconcile().await;
        w.aws.role_names().await
    };
    for _ in 0..3 {
        reader.plan().await.ok();
        assert_eq!(four_days_on().await, ["shared"]);
    }
    w.cli(&["show", "iam_role", "shared"]).await.ok();
    assert_eq!(four_days_on().await, NONE);
}

in_both!(
    entries_outlast_a_run_that_is_longer_than_its_lease,
    a_rename_is_planned_however_slow_aws_is,
    a_destroy_says_what_an_interrupted_create_has_left,
    instances_with_one_via_add_up_and_a_dispute_is_refused
);
