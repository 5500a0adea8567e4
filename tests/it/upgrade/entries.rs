//! Entries of trust policies in each state that an upgrade can meet. 0.1.0 had none.

use std::path::Path;

use super::Upgraded;
use crate::harness::*;

/// Has the entries of `one` and `two`, and that of `leaver`, which left while AWS was down.
const BUSY: &str = "busy";
/// Had only the entry of `last`, which has left. 0.2.0 let it stand.
const SPARED: &str = "spared";
/// Has the entry of `one`, and that of `unlucky`, which landed though its caller got a 503.
const UNSURE: &str = "unsure";
/// Has the entries of `one` and `provider`. Apart from [`BUSY`], where every plan shows the leaver going.
const PROVIDED: &str = "provided";
pub const ROLES: [&str; 4] = [BUSY, SPARED, UNSURE, PROVIDED];
/// How the name of each of their consumers starts.
pub const CONSUMERS: &str = "prod/entries/";

const PROVIDER_MAIN: &str = "provider.tf";
const PROVIDER_STATE: &str = "provider.state.json";

fn lets_in(name: &str) -> Value {
    trusting(json!({"Service": format!("{name}.amazonaws.com")}))["Statement"][0].take()
}

fn entry(role: &str, name: &str) -> Value {
    let spec = json!({"trust_statements": {name: lets_in(name)}});
    request(&format!("{CONSUMERS}{name}"), "iam_role", role, spec)
}

/// The names of the role's entries in AWS, sorted.
async fn trusted(w: &World, role: &str) -> String {
    let policy = w.aws.role(role).await["trust"].take();
    let statements = policy["Statement"].list().iter();
    let mut names = Vec::from_iter(statements.map(|it| it["Principal"]["Service"].text()));
    names.sort();
    names.join(" ").replace(".amazonaws.com", "")
}

async fn on_the_provider(w: &World, ci: &Api, main: &str) -> Terraform {
    Terraform::with_provider(w, "terraform", "provider", main)
        .await
        .with("ENSURED_CONSUMER", &format!("{CONSUMERS}provider"))
        .with_token(&ci.token)
}

pub async fn record(w: &World, ci: &Api, folder: &Path) {
    for (role, name) in [
        (BUSY, "one"),
        (BUSY, "two"),
        (BUSY, "leaver"),
        (SPARED, "last"),
        (UNSURE, "one"),
        (PROVIDED, "one"),
    ] {
        ci.ensure(&entry(role, name)).await.ok();
    }
    let main = format!(
        "resource \"ensured_iam_role\" \"role\" {{\nname = \"{PROVIDED}\"\ntrust_statements = {{ provider = {} }}\n}}\n",
        json!(lets_in("provider").to_string())
    );
    let tf = on_the_provider(w, ci, &main).await;
    tf.apply().await.ok();
    std::fs::write(folder.join(PROVIDER_MAIN), main).unwrap();
    std::fs::copy(tf.state_file(), folder.join(PROVIDER_STATE)).unwrap();

    ci.release(&entry(SPARED, "last")).await.ok();

    w.aws.always("*", Effect::OUTAGE);
    let left = ci.release(&entry(BUSY, "leaver")).await.ok();
    assert_eq!(left["warnings"].each("code"), ["left_behind"]);
    w.aws.heal();

    w.aws.always("UpdateAssumeRolePolicy", Effect::LoseReply);
    assert_eq!(ci.ensure(&entry(UNSURE, "unlucky")).await.status, 503);
    w.aws.heal();
}

/// The steps that only a recording with entries has.
pub struct Entries<'a> {
    w: &'a World,
    provider: Terraform,
}

impl<'a> Entries<'a> {
    pub async fn of(upgraded: &'a Upgraded) -> Option<Self> {
        if upgraded.folder.ends_with("0.1.0/upgrade") {
            return None;
        }
        let (w, recorded_url) = (&upgraded.w, &upgraded.facts.url);
        assert_eq!(trusted(w, BUSY).await, "leaver one two");
        assert_eq!(trusted(w, PROVIDED).await, "one provider");
        assert_eq!(trusted(w, UNSURE).await, "one unlucky");
        let provider = on_the_provider(w, &upgraded.ci, &upgraded.read(PROVIDER_MAIN)).await;
        let state = upgraded.read(PROVIDER_STATE).replace(recorded_url, &w.url);
        std::fs::write(provider.state_file(), state).unwrap();
        Some(Self { w, provider })
    }

    pub async fn the_provider_plans_nothing(&self) {
        self.provider.plan().await.ok();
    }

    pub async fn the_leaving_entry_goes(&self) {
        self.w.reconcile().await;
        assert_eq!(trusted(self.w, BUSY).await, "one two");
        let spared = self.w.aws.role(SPARED).await["trust"].take();
        assert_eq!(spared["Statement"].each("Effect"), ["Deny"]);
    }

    pub async fn the_entry_that_got_a_503_is_gone_after_its_hour(&self) {
        self.w.advance(HOUR).await;
        self.w.reconcile().await;
        assert_eq!(trusted(self.w, UNSURE).await, "one");
    }

    pub async fn the_providers_destroy_releases(&self) {
        self.provider.destroy().await.ok();
        assert_eq!(trusted(self.w, PROVIDED).await, "one");
        let dependents = self.w.dependents().await;
        let left = dependents
            .iter()
            .filter_map(|it| it.strip_prefix(CONSUMERS));
        assert_eq!(Vec::from_iter(left), ["one", "one", "one", "two"]);
    }
}
