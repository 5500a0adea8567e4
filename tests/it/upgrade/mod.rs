//! `tests/releases/VERSION/upgrade` holds a registry in mid-use: that release's modules, the states
//! that they wrote, the database and the cloud. Every later version must carry on from there.

mod entries;
mod record;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use tokio::net::TcpSocket;

use crate::compatibility::{current_release, recordings};
use crate::harness::*;
use entries::Entries;

const CONFIGURATIONS: [&str; 5] = ["orders", "billing", "database", "operator", "reports"];

/// What the dump and the states do not tell.
#[derive(Serialize, Deserialize)]
struct Facts {
    recorded_at: DateTime<Utc>,
    account: String,
    url: String,
    token: String,
    roles: BTreeMap<String, Value>,
    /// The request whose part a higher version removed.
    outranked: Value,
    /// The request that a kill cut short.
    interrupted: Value,
}

/// A registry's surroundings, and the target of its probe, which fails until someone listens.
async fn ground_in(account: &str) -> (Ground, TcpSocket) {
    let target = TcpSocket::new_v4().unwrap();
    target.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = target.local_addr().unwrap();
    let mut ground = Ground::new(&format!("[probes.port]\ntcp = \"{address}\"")).await;
    ground.aws = Proxy::for_account(account.to_owned()).await;
    (ground, target)
}

async fn unpack_modules(w: &World, folder: &Path) {
    let released = w.ground.dir.path().join("released");
    std::fs::create_dir(&released).unwrap();
    let mut tar = command("tar");
    tar.arg("-xzf")
        .arg(folder.join("modules.tar.gz"))
        .current_dir(released);
    run(tar).await.ok();
}

fn on_released_modules(main: &str) -> String {
    main.replace("../../modules/", "../../../released/terraform/modules/")
}

async fn attach_by_hand(aws: &Proxy, role: &str, policy: &str) {
    let arn = aws.make_policy(policy, allowing("sns:*")).await;
    let parameters = json!({"RoleName": role, "PolicyArn": arn});
    aws.iam("AttachRolePolicy", parameters).await;
}

async fn restore_cloud(aws: &Proxy, roles: &BTreeMap<String, Value>) {
    let mut ids = Vec::new();
    for (name, role) in roles {
        let mut parameters = json!({
            "RoleName": name, "AssumeRolePolicyDocument": role["trust"],
            "Tags.member.1.Key": "ensured:id", "Tags.member.1.Value": role["marker"],
        });
        if let Some(description) = role["description"].as_str() {
            parameters["Description"] = description.into();
        }
        aws.iam("CreateRole", parameters).await;
        for (policy, document) in role["inline"].as_object().unwrap() {
            aws.put_inline(name, policy, document.clone()).await;
        }
        for arn in role["attached"].list() {
            attach_by_hand(aws, name, arn.text().rsplit('/').next().unwrap()).await;
        }
        let made = aws.role(name).await;
        assert_eq!(&made.clone().and(json!({"id": role["id"]})), role);
        ids.push((made["id"].clone(), role["id"].clone()));
    }
    // moto chooses ids at random, and a role with another id is a stranger's.
    let as_recorded = Effect::rewrite(move |_, (status, mut body)| {
        for (made, recorded) in &ids {
            body = body.replace(made.text(), recorded.text());
        }
        (status, body)
    });
    aws.always("*", as_recorded);
}

struct Upgraded {
    w: World,
    folder: PathBuf,
    facts: Facts,
    /// Calls with the token that the release issued.
    ci: Api,
}

/// A copy of a recording, as two tests cannot restore it into one account of moto.
fn in_account(recording: &str, account: &str) -> tempfile::TempDir {
    let (folder, copy) = (PathBuf::from(REPOSITORY).join(recording), scratch());
    let facts: Facts =
        serde_json::from_slice(&std::fs::read(folder.join("facts.json")).unwrap()).unwrap();
    for file in std::fs::read_dir(folder).unwrap().flatten() {
        let moved = String::from_utf8(std::fs::read(file.path()).unwrap())
            .map(|text| text.replace(&facts.account, account).into_bytes());
        std::fs::write(
            copy.path().join(file.file_name()),
            moved.unwrap_or_else(|binary| binary.into_bytes()),
        )
        .unwrap();
    }
    copy
}

impl Upgraded {
    async fn start(folder: PathBuf) -> (Self, TcpSocket) {
        let read = |name| std::fs::read_to_string(folder.join(name)).unwrap();
        let facts: Facts = serde_json::from_str(&read("facts.json")).unwrap();
        let (ground, target) = ground_in(&facts.account).await;
        // Late enough for the looks at AWS to be stale, and soon enough to resume a request.
        let time = facts.recorded_at + TimeDelta::minutes(5);
        ground.db.restore_at(&read("database.sql"), time).await;
        ground.db.pass_for_the_original().await;
        restore_cloud(&ground.aws, &facts.roles).await;
        let w = World::on(ground, &[]).await;
        unpack_modules(&w, &folder).await;
        let ci = w.with_token(&facts.token);
        let upgraded = Self {
            w,
            folder,
            facts,
            ci,
        };
        (upgraded, target)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.join(name)).unwrap()
    }

    /// Gives `main` the recorded state of the configuration `name`, in the folder `place`.
    async fn configuration(&self, name: &str, place: &str, main: &str) -> Terraform {
        let tf = Terraform::new(&self.w, "terraform", place, main).await;
        let state = self.read(&format!("{name}.state.json"));
        std::fs::write(tf.state_file(), state.replace(&self.facts.url, &self.w.url)).unwrap();
        tf.with_token(&self.ci.token)
    }

    /// Gives the configurations on the released modules.
    async fn nothing_is_planned(&self) -> BTreeMap<&'static str, Terraform> {
        let mut all = BTreeMap::new();
        for name in CONFIGURATIONS {
            let main = self.read(&format!("{name}.tf"));
            let released = on_released_modules(&main);
            let old = self.configuration(name, name, &released).await;
            let place = format!("{name}-current");
            let current = self.configuration(name, &place, &main).await;
            for tf in [&old, &current] {
                let said = tf.plan().await.ok().said();
                assert_eq!(said.contains("behind:"), name == "billing", "{said}");
            }
            all.insert(name, old);
        }
        assert_eq!(self.w.aws.take_writes(), NONE);
        all
    }

    async fn each_declarer_has_become_an_owner(&self) {
        let shown = self
            .w
            .cli(&["show", "iam_role", "shared"])
            .await
            .ok()
            .stdout;
        assert_mentions(&shown, &["owned by: prod/billing, prod/orders"]);
        let letting_in =
            json!({"trust_statements": {"new": trusting(json!({"AWS": self.w.arn("root")}))}});
        for (consumer, asks) in [("prod/orders", false), ("prod/reports", true)] {
            let request = request(consumer, "iam_role", "shared", letting_in.clone())
                .and(json!({"via": "new"}));
            let planned = self.w.team(consumer).await.plan(&request).await.ok();
            assert_eq!(
                planned["warnings"].each("code").contains(&"needs_approval"),
                asks,
                "{planned}"
            );
        }
    }

    async fn the_outranked_value_stays_out(&self) {
        self.ci.ensure(&self.facts.outranked).await.ok();
        self.ci.release(&self.facts.outranked).await.ok();
        assert_eq!(self.w.aws.take_writes(), NONE);
    }

    async fn the_interrupted_request_is_finished(&self) {
        let request = &self.facts.interrupted;
        self.w.reconcile().await;
        let mut writes = self.w.aws.take_calls();
        writes.retain(|call| {
            let role = call.parameters.get("RoleName");
            call.is_write() && !role.is_some_and(|role| entries::ROLES.contains(&role.as_str()))
        });
        let actions = Vec::from_iter(writes.iter().map(|call| &call.action));
        // Since 0.2.0 both writes are on record as unanswered, so the one that AWS shows is not believed.
        let count = if self.folder.ends_with("0.1.0/upgrade") {
            1
        } else {
            2
        };
        assert_eq!(actions, vec!["PutRolePolicy"; count]);
        assert_eq!(
            self.w.aws.role(request["name"].text()).await["inline"],
            request["spec"]["inline_policies"]
        );
        self.ci.plan(request).await.does("none");
    }

    async fn the_pending_value_awaits_its_probe(&self, target: TcpSocket) {
        let using = request("prod/app", "published", "crd", Value::Null);
        self.ci.plan(&using).await.refused(409, "not_ready");
        let _listener = target.listen(8).unwrap();
        let waiting = using.and(json!({"wait": 120}));
        self.ci.plan(&waiting).await.does("join");
    }

    async fn sync_keeps_what_the_state_holds(&self, reports: &Terraform) {
        let before = self.w.dependents().await;
        let stray = user("prod/reports").and(json!({"via": "stray"}));
        self.ci.ensure(&stray).await.does("join");
        let synced = self
            .ci
            .cli(&["sync", &reports.state_file(), "--apply"])
            .await;
        assert_mentions(&synced.ok().stdout, &["released", "stray"]);
        assert_eq!(self.w.dependents().await, before);
    }

    async fn an_edit_applies(&self, orders: &Terraform) {
        let edited = self.read("orders.tf").replace("second", "edited");
        orders.write(&on_released_modules(&edited));
        orders.apply().await.ok();
        assert_eq!(self.w.aws.role("shared").await["description"], "edited");
        orders.plan().await.ok();
    }

    async fn destroys_release(&self, all: &BTreeMap<&str, Terraform>) {
        let w = &self.w;
        let dependents = async || {
            let mut names = w.dependents().await;
            names.retain(|name| !name.starts_with(entries::CONSUMERS));
            names
        };
        assert_eq!(all["reports"].output("host").await, "db.example.com");
        for name in ["reports", "database", "operator", "billing"] {
            all[name].destroy().await.ok();
        }
        assert_eq!(dependents().await, ["prod/jobs", "prod/orders"]);

        w.advance(6 * DAY).await;
        w.reconcile().await;
        let parts = w.aws.inline_names("shared").await;
        assert_eq!(parts, ["billing", "left", "orders"]);
        w.advance(DAY).await;
        w.reconcile().await;
        assert_eq!(w.aws.inline_names("shared").await, ["orders"]);

        // The policy that was attached by hand keeps the role from being collected.
        all["orders"].destroy().await.ok();
        assert_eq!(dependents().await, ["prod/jobs"]);
        w.advance(8 * DAY).await;
        w.reconcile().await;
        assert_eq!(
            w.aws.role("shared").await["attached"],
            json!([w.arn("policy/by-hand")])
        );
    }
}

#[tokio::test]
async fn every_release_upgrades_with_its_states_and_modules() {
    if is_recording() {
        record::record(&current_release().join("upgrade")).await;
    }
    for release in recordings("upgrade/facts.json") {
        let folder = release.join("upgrade");
        println!("upgrading from {}", folder.display());
        let (upgraded, target) = Upgraded::start(folder).await;
        let entries = Entries::of(&upgraded).await;
        if let Some(entries) = &entries {
            entries.the_provider_plans_nothing().await;
        }
        let all = upgraded.nothing_is_planned().await;
        upgraded.each_declarer_has_become_an_owner().await;
        upgraded.the_outranked_value_stays_out().await;
        upgraded.the_interrupted_request_is_finished().await;
        upgraded.the_pending_value_awaits_its_probe(target).await;
        upgraded
            .sync_keeps_what_the_state_holds(&all["reports"])
            .await;
        upgraded.an_edit_applies(&all["orders"]).await;
        if let Some(entries) = &entries {
            entries.the_leaving_entry_goes().await;
            entries
                .the_entry_that_got_a_503_is_gone_after_its_hour()
                .await;
            entries.the_providers_destroy_releases().await;
        }
        upgraded.destroys_release(&all).await;
    }
}

/// The steps of docs/documents.md.
#[tokio::test]
async fn a_role_of_the_first_release_moves_to_trust_statements_and_locks_nobody_out() {
    let copy = in_account("tests/releases/0.1.0/upgrade", "377631583346");
    let (upgraded, _target) = Upgraded::start(copy.path().to_owned()).await;
    let w = &upgraded.w;
    let mut all = Vec::new();
    for name in ["orders", "billing"] {
        let main = upgraded.read(&format!("{name}.tf"));
        all.push((
            upgraded.configuration(name, name, &main).await,
            main.replace(
                "assume_role_policy = ",
                &format!("trust_statements = {{ {name} = "),
            )
            .replacen("\"\nspec_version", "\" }\nspec_version", 1),
        ));
    }
    let sids = async || {
        let trust = w.aws.role("shared").await["trust"].take();
        trust["Statement"]
            .list()
            .iter()
            .map(|statement| statement["Sid"].as_str().unwrap_or("base"))
            .collect::<Vec<_>>()
            .join(" ")
    };
    for (moved, expected) in [
        (0, "base OrdersViaEnsured"),
        (1, "base BillingViaEnsured OrdersViaEnsured"),
    ] {
        let (tf, main) = &all[moved];
        tf.write(main);
        assert!(!tf.apply().await.ok().said().contains("locks_out"));
        assert_eq!(sids().await, expected);
        for (tf, _) in &all {
            tf.plan().await.ok();
        }
    }
    let (orders, main) = &all[0];
    orders.write(&main.replace(
        "spec_version",
        "remove = [\"assume_role_policy\"]\nspec_version",
    ));
    assert!(!orders.apply().await.ok().said().contains("locks_out"));
    assert_eq!(sids().await, "BillingViaEnsured OrdersViaEnsured");
    all[1].0.plan().await.ok();

    let written = w
        .aws
        .take_calls()
        .into_iter()
        .filter(|call| call.action == "UpdateAssumeRolePolicy");
    let documents: Vec<String> = written
        .map(|call| call.parameters["PolicyDocument"].clone())
        .collect();
    assert!(
        documents.len() == 3
            && documents
                .iter()
                .all(|document| document.contains("ecs-tasks.amazonaws.com")),
        "{documents:?}"
    );
}
