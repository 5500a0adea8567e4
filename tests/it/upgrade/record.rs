//! Records a release's fixture, with this build and the modules of the last commit.

use std::collections::BTreeMap;
use std::path::Path;

use nix::sys::signal::Signal;

use super::{
    CONFIGURATIONS, Facts, attach_by_hand, entries, ground_in, on_released_modules, unpack_modules,
};
use crate::compatibility::{dump, unused_account};
use crate::harness::*;
use crate::terraform::role_module;

fn module(label: &str, source: &str, consumer: &str, more: &str) -> String {
    format!(
        "module \"{label}\" {{\nsource = \"../../modules/{source}\"\nREGISTRY\nconsumer = \"{consumer}\"\n{more}\n}}\n"
    )
}

fn main_of(name: &str) -> String {
    let consumer = format!("prod/{name}");
    let sharing = |version: u32, description: &str| {
        let policy = json!(allowing(&format!("s3:{name}")).to_string());
        let more = format!(
            "spec_version = {version}\ndescription = \"{description}\"\ninline_policies = {{ {name} = {policy} }}"
        );
        role_module(&consumer, &more)
    };
    match name {
        "orders" => sharing(2, "second"),
        "billing" => sharing(1, "first"),
        "database" => {
            let more = "name = \"db\"\noutputs = { host = \"db.example.com\", port = 5432 }";
            module("db", "publish", &consumer, more)
        }
        "operator" => {
            let more = "name = \"crd\"\noutputs = { a = 1 }\nready_when = { probe = \"port\" }";
            module("crd", "publish", &consumer, more)
        }
        _ => [
            &module(
                "role",
                "use",
                &consumer,
                "kind = \"iam_role\"\nname = \"shared\"",
            ),
            &module("db", "use", &consumer, "name = \"db\""),
            "output \"host\" { value = module.db.outputs.host }\n",
        ]
        .concat(),
    }
}

/// Leaves a released part, and a removal that outlasts both its author and the part's declarer.
/// Gives that declarer's request.
async fn come_and_go(ci: &Api) -> Value {
    let with_part = |consumer, part: &str| {
        role(
            consumer,
            json!({"inline_policies": {part: allowing("sqs:*")}}),
        )
    };
    let outranked = with_part("prod/veteran", "admin");
    let removal = json!({"spec_version": 2, "remove": ["inline_policies.admin"]});
    let remover = role("prod/remover", json!({})).and(removal);
    let leaver = with_part("prod/leaver", "left");
    for request in [&outranked, &remover, &leaver] {
        ci.ensure(request).await.does("update");
    }
    for request in [&remover, &outranked, &leaver] {
        ci.release(request).await.ok();
    }
    outranked
}

/// Kills a replica between the two writes of a request, and gives that request.
async fn interrupt(w: &World, ci: &Api) -> Value {
    let jobs = |policies: Value| {
        let spec = json!({"description": "jobs", "inline_policies": policies});
        role("prod/jobs", spec).and(json!({"name": "jobs"}))
    };
    ci.ensure(&jobs(json!({}))).await.does("create");
    let request = jobs(json!({"one": allowing("s3:Get*"), "two": allowing("s3:Put*")}));
    let victim = w.replica(&[]).await;
    let kill = Effect::SignalAfter(victim.pid(), Signal::SIGKILL);
    w.aws.next(1, "PutRolePolicy", kill);
    let reply = victim.with_token(&ci.token).ensure(&request).await;
    assert_eq!(reply.status, 0, "{}", reply.text);
    request
}

/// The fixture is replayed in the same account of the same moto.
async fn empty_cloud(w: &World) {
    let arn = w.arn("policy/by-hand");
    let attachment = json!({"RoleName": "shared", "PolicyArn": arn});
    w.aws.iam("DetachRolePolicy", attachment).await;
    w.aws.iam("DeletePolicy", json!({"PolicyArn": arn})).await;
    for name in w.aws.role_names().await {
        w.aws.delete_role(&name).await;
    }
}

pub async fn record(folder: &Path) {
    std::fs::create_dir_all(folder).unwrap();
    let save = |name: &str, text: &str| std::fs::write(folder.join(name), text).unwrap();
    let mut git = command("git");
    git.args(["-C", REPOSITORY, "archive", "--output"])
        .arg(folder.join("modules.tar.gz"))
        .args(["HEAD", "terraform/modules"]);
    run(git).await.ok();

    let (ground, _target) = ground_in(&unused_account()).await;
    let w = World::on(ground, &[]).await;
    unpack_modules(&w, folder).await;
    // It has no lifetime, as expiry goes by the real date.
    let ci = w.grant("write", "prod/*", "*").await;
    for name in CONFIGURATIONS {
        let main = main_of(name);
        let tf = Terraform::new(&w, "terraform", name, &on_released_modules(&main)).await;
        let tf = tf.with_token(&ci.token);
        tf.apply().await.ok();
        let state = std::fs::read_to_string(tf.state_file()).unwrap();
        save(&format!("{name}.tf"), &main);
        save(&format!("{name}.state.json"), &state);
    }
    let outranked = come_and_go(&ci).await;
    attach_by_hand(&w.aws, "shared", "by-hand").await;
    let observed = ci.replan(&user("prod/reports")).await.ok();
    assert_mentions(&w.detail(&observed).await.to_string(), &["by-hand"]);
    entries::record(&w, &ci, folder).await;
    let interrupted = interrupt(&w, &ci).await;

    let mut roles = BTreeMap::new();
    for name in w.aws.role_names().await {
        let role = w.aws.role(&name).await;
        roles.insert(name, role);
    }
    save("database.sql", &dump(&w).await);
    let facts = Facts {
        recorded_at: chrono::Utc::now(),
        account: w.aws.account.clone(),
        url: w.url.clone(),
        token: ci.token,
        roles,
        outranked,
        interrupted,
    };
    save("facts.json", &format!("{:#}\n", json!(facts)));
    empty_cloud(&w).await;
}
