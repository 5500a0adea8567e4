//! Every page under axe-core, at a laptop's width and a phone's.

use super::company::SHARED_ROLE;
use super::*;

const SERIOUS: &str = "axe.run().then(result => [result.passes.length, result.violations
    .filter(fault => ['serious', 'critical'].includes(fault.impact)).map(fault => `${fault.id}: ${fault.nodes[0].html} ${fault.nodes[0].failureSummary}`)])";

/// Tabs that break within a word, and backticks in the service's own sentences.
const UNTIDY: &str = "[...[...document.querySelectorAll('header nav a')].filter(tab => {
        const words = document.createRange();
        words.selectNodeContents(tab);
        return words.getClientRects().length > 1;
    }), ...[...document.querySelectorAll('.notice, .cards, .narrow, [data-code]')].filter(node => node.textContent.includes('`'))].map(node => node.textContent)";

/// It leaves its screenshots in `target/tmp/screenshots`. `RECORD=1` also renews the README's.
#[tokio::test]
async fn axe_finds_no_serious_fault_and_nothing_sticks_out() {
    let company = company().await;
    let (browser, axe) = (
        signed_in(&company.admin).await,
        npm_file("axe-core/axe.min.js"),
    );
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/screenshots");
    std::fs::create_dir_all(folder).unwrap();
    let plain = [
        ("overview", "/"),
        ("search", "/?q=orders-api"),
        ("findings", "/findings"),
        ("approvals", "/approvals"),
        ("consumers", "/consumers"),
        ("consumer", "/consumer?name=prod/orders/platform"),
        ("behind", "/behind"),
        ("graph", "/graph"),
        ("opened", "/graph?owner=data&open=owner:data"),
        ("order", "/order"),
        ("history", "/history"),
        ("error", "/consumer?name=nobody"),
        ("sign-in", "/sign-in"),
    ];
    let mut pages = Vec::from(plain.map(|(name, link)| (name, link.to_owned())));
    for (name, resource) in [
        ("role", SHARED_ROLE),
        ("bucket", &company.bucket),
        ("policy", "orders-worker-access"),
        ("drifted", "orders-worker"),
        ("collected", "billing-retired"),
    ] {
        pages.push((name, company.page_of(resource).await));
    }
    for (width, scheme) in [(1280, "light"), (375, "light"), (1280, "dark")] {
        browser.resize(width).await;
        browser
            .devtools(
                "Emulation.setEmulatedMedia",
                json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
            )
            .await;
        for (name, link) in &pages {
            browser.open(&format!("{}{link}", company.admin.url)).await;
            browser
                .screenshot(&format!("{folder}/{name}-{width}-{scheme}.png"), 2400)
                .await;
            if is_recording() && (*name, width, scheme) == ("overview", 1280, "light") {
                browser
                    .screenshot(&format!("{REPOSITORY}/docs/report.png"), 490)
                    .await;
            }
            browser.load_script(&axe).await;
            let found = browser.eval(SERIOUS).await;
            assert!(
                found[0].as_u64() > Some(10) && found[1] == json!([]),
                "{link} at {width}, {scheme}: {found:#}"
            );
            assert_eq!(
                browser
                    .eval("document.documentElement.scrollWidth <= innerWidth")
                    .await,
                true,
                "{link} at {width}"
            );
            assert_eq!(browser.eval(UNTIDY).await, json!([]), "{link} at {width}");
        }
    }
    browser
        .eval("document.body.insertAdjacentHTML('beforeend', '<input>')")
        .await;
    assert_mentions(browser.eval(SERIOUS).await[1][0].text(), &["label"]);
}
