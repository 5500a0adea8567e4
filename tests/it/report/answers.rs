//! What each page has on its first screen, at 1280 by 800.

use super::company::SHARED_ROLE;
use super::*;

/// It leaves each first screen in `target/tmp/screenshots`.
#[tokio::test]
async fn each_pages_answer_is_on_its_first_screen() {
    let company = company().await;
    let browser = signed_in(&company.admin).await;
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/screenshots");
    std::fs::create_dir_all(folder).unwrap();
    let (bucket, role) = (
        company.page_of(&company.bucket).await,
        company.page_of(SHARED_ROLE).await,
    );
    let unused = company
        .page_of("/aws/ecs/containerinsights/production-cluster/data/application-logs/scheduler")
        .await;
    type Answers<'a> = &'a [(&'a str, &'a str)];
    let pages: [(&str, &str, Answers); 13] = [
        (
            "overview",
            "/",
            &[
                (".notice", "1 request waits"),
                (".cards .card", "Grants that nobody declares"),
            ],
        ),
        (
            "bucket",
            &bucket,
            &[
                ("#wrong", "1 foreign grant"),
                ("#whose", "prod/billing/api"),
                ("#safe", "No. 43 consumers"),
                (".notice", "take it off"),
                ("main nav", "History"),
            ],
        ),
        (
            "role",
            &role,
            &[
                ("#wrong", "Behind"),
                ("#whose", "#ask-billing"),
                ("#safe", "No. 200 consumers"),
            ],
        ),
        (
            "unused",
            &unused,
            &[("#safe", "Nothing on record needs it")],
        ),
        (
            "consumer",
            "/consumer?name=prod/orders/platform",
            &[
                ("#wrong", "Drifted"),
                ("#whose", "#ask-orders"),
                ("#safe", "Not yet."),
                ("#needs tbody tr", "declares"),
            ],
        ),
        (
            "leaf",
            "/consumer?name=prod/orders/web",
            &[("#safe", "Nobody waits on it")],
        ),
        (
            "approvals",
            "/approvals",
            &[
                (".approval pre", "max_session_duration"),
                ("[value=approve]", "Approve"),
            ],
        ),
        ("findings", "/findings", &[("tbody tr", "foreign_grant")]),
        ("consumers", "/consumers", &[("tbody tr", "")]),
        ("behind", "/behind", &[("tbody tr", "behind v2")]),
        (
            "order",
            "/order",
            &[(".cycle", "needs iam_policy payments-api-access")],
        ),
        ("history", "/history", &[(".history li", "")]),
        (
            "search",
            "/?q=orders",
            &[(".pager", "Consumers: 25"), ("tbody tr", "orders")],
        ),
    ];
    for (name, link, answers) in pages {
        browser.open(&format!("{}{link}", company.admin.url)).await;
        browser
            .screenshot(&format!("{folder}/first-{name}.png"), 800)
            .await;
        for (selector, words) in answers {
            let look = format!(
                "(node => [node.textContent.replace(/\\s+/g, ' '), node.getBoundingClientRect().bottom <= innerHeight, innerHeight])(document.querySelector({}))",
                json!(selector)
            );
            let seen = browser.eval(&look).await;
            assert_eq!(
                (&seen[1], &seen[2]),
                (&json!(true), &json!(800)),
                "{link} {selector}"
            );
            assert_mentions(seen[0].text(), &[words]);
        }
        let dead = "[...document.querySelectorAll('main a[href^=\"#\"]')].map(link => link.hash).filter(hash => !document.querySelector(hash))";
        assert_eq!(browser.eval(dead).await, json!([]), "{link}");
    }
}
