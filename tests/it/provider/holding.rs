//! What keeps a dependency, and what ends it.

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::*;

async fn no_way_of_replacing_a_block_leaves_a_gap(program: &'static str) {
    let w = World::new().await;
    another_consumer(&w).await;
    let tf = Terraform::with_provider(&w, program, "a", &role_block("it", "")).await;
    tf.apply().await.ok();
    w.aws.take_writes();
    let keyed = |key: &str| role_block("renamed", &format!("for_each = toset([\"{key}\"])"));
    for (main, flags) in [
        (role_block("it", ""), " -replace=ensured_iam_role.it"),
        (
            role_block("it", ""),
            " -replace=ensured_iam_role.it -parallelism=1",
        ),
        (
            role_block("it", "lifecycle { create_before_destroy = true }"),
            " -replace=ensured_iam_role.it",
        ),
        (role_block("it", "").replace("\"shared\"", "\"Shared\""), ""),
        (
            role_block("moved", "")
                + "moved {\nfrom = ensured_iam_role.it\nto = ensured_iam_role.moved\n}",
            "",
        ),
        (role_block("renamed", ""), ""),
        (keyed("old"), ""),
        (keyed("new"), ""),
    ] {
        tf.write(&main);
        tf.run(&format!("apply -auto-approve{flags}")).await.ok();
        assert_eq!(
            (holders(&w, "a").await.len(), w.aws.take_writes()),
            (1, vec![]),
            "{main}{flags}"
        );
    }

    let tf = tf.with("ENSURED_CONSUMER", "b");
    tf.apply().await.ok();
    assert_eq!(
        (w.dependents().await.join(" "), w.aws.take_writes()),
        ("b other".into(), vec![])
    );
    tf.plan().await.ok();

    tf.write("");
    tf.apply().await.ok();
    assert_eq!(
        (w.dependents().await.join(" "), sids(&w).await),
        ("other".into(), "Other".into())
    );
}

async fn names_may_shift_between_blocks_or_be_unknown(program: &'static str) {
    let w = World::new().await;
    let listed = |names: &str| {
        format!(
            "locals {{ names = {names} }}\nresource \"ensured_log_group\" \"it\" {{\ncount = length(local.names)\nname = local.names[count.index]\n}}\n"
        )
    };
    let tf = Terraform::with_provider(&w, program, "a", &listed(r#"["a", "b", "c"]"#)).await;
    tf.apply().await.ok();
    for names in [r#"["b", "c"]"#, r#"["c", "b"]"#] {
        tf.write(&listed(names));
        tf.run("plan -out=plan").await.ok();
        tf.run("apply -parallelism=1 plan").await.ok();
        assert_eq!(
            (
                w.items("/v1/dependencies").await.list().len(),
                holders(&w, "a").await.len()
            ),
            (2, 2),
            "{names}"
        );
    }
    tf.write(
        &(listed(r#"["c", terraform_data.name.id]"#) + "resource \"terraform_data\" \"name\" {}"),
    );
    tf.apply().await.ok();
    tf.run("apply -auto-approve -replace=terraform_data.name")
        .await
        .ok();
    assert_eq!(holders(&w, "a").await.len(), 2);
}

async fn a_saved_plan_outlasts_new_values_and_new_labels_are_work(program: &'static str) {
    let w = World::new().await;
    let publish = async |port: u16| {
        w.ensure(&request(
            "db",
            "published",
            "db",
            json!({"outputs": {"port": port}}),
        ))
        .await
        .ok()
    };
    let main = |owner: &str| {
        format!(
            "provider \"ensured\" {{ source_labels = {{ owner = \"{owner}\" }} }}\nresource \"ensured_use\" \"it\" {{ name = \"db\" }}\noutput \"port\" {{ value = ensured_use.it.outputs.port }}"
        )
    };
    publish(1).await;
    let tf = Terraform::with_provider(&w, program, "a", &main("old")).await;
    tf.run("plan -out=plan").await.ok();
    publish(2).await;
    tf.run("apply plan").await.ok();
    assert_eq!(tf.output("port").await, 2);
    publish(3).await;
    tf.apply().await.ok();
    assert_eq!(tf.output("port").await, 3);
    tf.write(&main("new"));
    tf.apply().await.ok();
    tf.plan().await.ok();
    assert_eq!(
        w.items("/v1/dependencies?consumer=a").await[0]["source"]["owner"],
        "new"
    );
}

async fn a_plan_shows_what_changes_and_nothing_for_another_spelling(program: &'static str) {
    let w = World::new().await;
    let with = |statement: &str| {
        role_block(
            "it",
            &format!(
                "inline_policies = {{ p = jsonencode({{ Version = \"2012-10-17\", Statement = {statement} }}) }}"
            ),
        )
    };
    let tf = Terraform::with_provider(
        &w,
        program,
        "a",
        &with(
            r#"[{ Effect = "Allow", Action = ["s3:GetObject", "s3:ListBucket"], Resource = "*" }]"#,
        ),
    )
    .await;
    tf.apply().await.ok();
    tf.write(&with(
        r#"{ Effect = "Allow", Action = ["s3:ListBucket", "s3:GetObject"], Resource = ["*"] }"#,
    ));
    tf.plan().await.ok();
    tf.write(&with(
        r#"[{ Effect = "Allow", Action = ["s3:GetObject", "s3:PutObject"], Resource = "*" }]"#,
    ));
    let said = tf.plan().await.exits(2).said();
    assert_mentions(&said, &["updated in-place", "\"s3:PutObject\""]);
    assert_eq!(
        said.matches("Warning").count(),
        said.matches("Warning: review").count(),
        "{said}"
    );
    tf.write(&with(
        r#"[{ Effect = "Permit", Action = "s3:*", Resource = "*" }]"#,
    ));
    assert_mentions(
        &tf.run("validate").await.exits(1).said(),
        &["Invalid inline_policies", "Effect"],
    );
}

async fn it_waits_out_an_outage_and_stops_when_interrupted(program: &'static str) {
    let w = World::new().await;
    let tf = Terraform::with_provider(&w, program, "a", &role_block("it", "")).await;
    tf.run("plan -out=plan").await.ok();
    w.aws.always("CreateRole", Effect::Hang);
    let mut apply = tf.command("apply plan");
    std::os::unix::process::CommandExt::process_group(&mut apply, 0);
    let child = apply
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    w.aws.sees("CreateRole").await;
    killpg(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    let ended = tokio::task::spawn_blocking(|| child.wait_with_output().unwrap())
        .await
        .unwrap();
    let said = String::from_utf8(ended.stderr).unwrap();
    assert!(
        said.contains("interrupted") && !said.contains("Plugin did not respond"),
        "{said}"
    );
    w.aws.heal();
    eventually("the registry finishes", async || {
        (holders(&w, "a").await.len() == 1).then_some(())
    })
    .await;

    // The state knows the holder, so no second one is left behind.
    tf.apply().await.ok();
    assert_eq!(holders(&w, "a").await.len(), 1);

    tf.write(&role_block("it", "description = \"new\""));
    w.aws.always("UpdateRole", Effect::OUTAGE);
    let (applied, ()) = tokio::join!(tf.apply(), async {
        let has_refused = async || {
            w.get("/metrics")
                .await
                .text
                .contains("route=\"/v1/ensure\",status=\"503\"")
                .then_some(())
        };
        eventually("a 503", has_refused).await;
        w.aws.heal();
    });
    applied.ok();
    assert_eq!(w.aws.role("shared").await["description"], "new");
}

async fn sync_check_and_import_know_the_providers_resources(program: &'static str) {
    let w = World::new().await;
    let values =
        "resource \"ensured_published\" \"it\" {\nname = \"db\"\noutputs = { port = 1 }\n}\n";
    let tf = Terraform::with_provider(
        &w,
        program,
        "a",
        &(role_block("it", "via = \"x\"") + &role_block("gone", "") + values),
    )
    .await;
    tf.apply().await.ok();
    tf.run("state rm ensured_iam_role.gone").await.ok();
    let synced = w
        .cli(&["sync", &tf.shown(None).await, "--apply"])
        .await
        .ok()
        .stdout;
    assert_eq!(
        (synced.as_str(), holders(&w, "a").await.len()),
        ("released iam_role shared\n", 2)
    );
    assert!(
        !w.cli(&["import", &tf.state_file()])
            .await
            .ok()
            .stdout
            .contains("module")
    );

    tf.run("plan -destroy -out=plan").await.ok();
    w.ensure(&request("app", "published", "db", Value::Null))
        .await
        .ok();
    assert_mentions(
        &w.cli(&["check", &tf.shown(Some("plan")).await])
            .await
            .exits(4)
            .stdout,
        &["ensured_published.it", "app"],
    );
    tf.write(values);
    tf.run("apply -auto-approve -replace=ensured_published.it")
        .await
        .ok();
    assert_mentions(&tf.destroy().await.exits(1).said(), &["in_use", "app"]);
}

async fn a_plan_that_releases_shows_its_review_and_fails_for_values_in_use(program: &'static str) {
    let w = World::new().await;
    another_consumer(&w).await;
    let values = "resource \"ensured_published\" \"it\" {\nname = \"db\"\noutputs = { port = 1 }\n}\n\
                  resource \"ensured_use\" \"own\" {\nname = ensured_published.it.name\nvia = \"own\"\nwait = 600\n}\n";
    let tf = Terraform::with_provider(&w, program, "a", &(role_block("it", "") + values)).await;
    tf.apply().await.ok();
    let reader = tf
        .clone()
        .with_token(&w.grant("read", "a", "*").await.token);
    let said = reader.run("plan -destroy").await.ok().said();
    assert_mentions(
        &said,
        &[
            "review: releasing iam_role shared",
            "orders.amazonaws.com",
            "1 other consumer",
        ],
    );

    let user = request("app", "published", "db", Value::Null);
    w.ensure(&user).await.ok();
    w.aws.take_writes();
    assert_mentions(
        &tf.destroy().await.exits(1).said(),
        &["in_use", "app", "`moved`"],
    );
    assert_eq!(
        (w.aws.take_writes(), holders(&w, "a").await.len()),
        (vec![], 3)
    );
    w.release(&user).await.ok();
    tf.destroy().await.ok();
    assert_eq!(w.dependents().await, ["other"]);
}

async fn a_use_of_what_the_same_run_publishes_is_left_to_the_apply(program: &'static str) {
    let w = World::new().await;
    let main = r#"
        resource "ensured_published" "it" {
          for_each = toset(["ordered", "awaited"])
          name     = each.key
          outputs  = { port = 1 }
        }
        resource "ensured_use" "ordered" { name = ensured_published.it["ordered"].name }
        resource "ensured_use" "awaited" {
          name = "awaited"
          wait = 900
        }
        output "ports" { value = [ensured_use.ordered.outputs.port, ensured_use.awaited.outputs.port] }"#;
    let tf = Terraform::with_provider(&w, program, "a", main).await;
    tf.run("plan -parallelism=1 -out=plan").await.ok();
    tf.run("apply plan").await.ok();
    assert_eq!(tf.output("ports").await, json!([1, 1]));
    tf.plan().await.ok();

    tf.write(&format!(
        "{main}\nresource \"ensured_use\" \"slip\" {{ name = \"nowhere\" }}"
    ));
    assert_mentions(&tf.plan().await.exits(1).said(), &["not_found"]);
}

async fn a_known_arn_stays_known_whatever_else_is_not(program: &'static str) {
    let w = World::new().await;
    let rest = "resource \"terraform_data\" \"new\" {}\nresource \"terraform_data\" \"user\" { triggers_replace = ensured_iam_role.it.arn }\n";
    let tf = Terraform::with_provider(&w, program, "a", &(role_block("it", "") + rest)).await;
    tf.apply().await.ok();
    for main in [
        role_block("it", "")
            + "provider \"ensured\" { source_labels = { run = terraform_data.new.id } }\n",
        role_block("it", "via = terraform_data.new.id"),
        role_block("it", "spec_version = length(terraform_data.new.id)"),
    ] {
        tf.write(&(main + rest));
        let said = tf
            .run("apply -auto-approve -replace=terraform_data.new")
            .await
            .ok()
            .said();
        assert_mentions(&said, &["1 added, 1 changed, 1 destroyed"]);
    }
}

in_both!(
    a_use_of_what_the_same_run_publishes_is_left_to_the_apply,
    a_known_arn_stays_known_whatever_else_is_not,
    a_plan_that_releases_shows_its_review_and_fails_for_values_in_use,
    no_way_of_replacing_a_block_leaves_a_gap,
    names_may_shift_between_blocks_or_be_unknown,
    a_saved_plan_outlasts_new_values_and_new_labels_are_work,
    a_plan_shows_what_changes_and_nothing_for_another_spelling,
    it_waits_out_an_outage_and_stops_when_interrupted,
    sync_check_and_import_know_the_providers_resources
);
