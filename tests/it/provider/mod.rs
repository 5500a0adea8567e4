//! The provider and the generated modules, in real Terraform and real OpenTofu.

mod arriving;
mod distribution;
mod every_kind;
mod holding;
mod life_cycle;
mod modules;
mod proofs;
mod refactoring;
mod runs;
mod served;
mod tokens;

use crate::harness::*;

/// A statement that lets one service assume a role, in HCL.
fn lets_in(service: &str) -> String {
    format!(
        r#"jsonencode({{ Effect = "Allow", Action = "sts:AssumeRole", Principal = {{ Service = "{service}.amazonaws.com" }} }})"#
    )
}

/// The role `shared`, with an entry for the service `orders`.
fn role_block(label: &str, more: &str) -> String {
    format!(
        "resource \"ensured_iam_role\" \"{label}\" {{\nname = \"shared\"\ntrust_statements = {{ orders = {} }}\n{more}\n}}\n",
        lets_in("orders")
    )
}

/// Makes the role, so that another's entry is not the last.
async fn another_consumer(w: &World) {
    let spec = json!({"trust_statements": {"other": trust()}});
    w.ensure(&request("other", "iam_role", "shared", spec))
        .await
        .ok();
}

async fn sids(w: &World) -> String {
    let policy = w.aws.role("shared").await["trust"].take();
    let mut sids = policy["Statement"].each("Sid");
    sids.sort();
    sids.join(" ").replace("ViaEnsured", "")
}

async fn holders(w: &World, consumer: &str) -> Vec<Value> {
    let all = w
        .items(&format!("/v1/dependencies?consumer={consumer}"))
        .await;
    all.list()
        .iter()
        .flat_map(|item| item["holders"].list().to_vec())
        .collect()
}

async fn releases(w: &World) -> usize {
    w.items("/v1/events?action=release").await.list().len()
}
