//! The dependency report, in real Chromium where a browser matters.

mod accessibility;
mod actions;
mod addresses;
mod answers;
mod browsing;
mod company;
mod exports;
mod graph;
mod issuer;
mod lists;
mod order;
mod outages;
mod page;
mod people;
mod search;
mod session;
mod truth;

use crate::harness::*;
use company::company;
use page::{Page, all_items, encoded};

const HOSTILE: &str = r#"=1+1 <script>alert(1)</script><img src=x> "]; --> &amp; \ ../%2e?a=b#c"#;

fn owned(request: Value, owner: &str) -> Value {
    request.and(json!({"source": {"owner": owner}}))
}

fn page_of(answer: &Value) -> String {
    format!("/resources/{}", answer["resource"]["id"].text())
}

async fn signed_in(api: &Api) -> Browser {
    let browser = Browser::start().await;
    browser
        .open(api.cli(&["report"]).await.ok().stdout.trim())
        .await;
    browser.reaches("/").await;
    browser
}

/// A file of a package that `scripts/test` has fetched from npm.
fn npm_file(path: &str) -> String {
    std::fs::read_to_string(format!("{REPOSITORY}/.tools/npm/{path}"))
        .expect("scripts/test fetches it")
}
