//! What people paste into the search box.

use super::*;

#[tokio::test]
async fn whatever_names_a_resource_finds_it() {
    let company = company().await;
    let detail = async |name: &str| {
        company
            .admin
            .get(&format!("/v1{}", company.page_of(name).await))
            .await
            .ok()["resource"]
            .take()
    };
    let group = "/aws/ecs/containerinsights/production-cluster/orders/application-logs/api";
    let (key, logs) = (detail("alias/orders-api-key").await, detail(group).await);
    let (role, repository) = (detail("orders-importer").await, detail("orders/api").await);
    let output = |resource: &Value, name: &str| resource["outputs"][name].text().to_owned();
    for (typed, name) in [
        (output(&key, "alias_arn"), "alias/orders-api-key"),
        (output(&key, "key_id"), "alias/orders-api-key"),
        (
            output(&logs, "arn").trim_end_matches(":*").to_owned() + ":log-stream:web/1",
            group,
        ),
        (
            format!("s3://{}/images/a.png", company.bucket),
            &company.bucket,
        ),
        (output(&repository, "repository_url") + ":1.2", "orders/api"),
        (
            "https://sqs.us-east-1.amazonaws.com/123456789012/orders-api-queue".into(),
            "orders-api-queue",
        ),
        (role["id"].text().to_uppercase(), "orders-importer"),
        (output(&role, "unique_id"), "orders-importer"),
    ] {
        for api in company.viewers() {
            let page = Page::at(api, &format!("/?q={}", encoded(&typed))).await;
            assert_eq!(page.texts("#resources td:first-child a"), [name], "{typed}");
        }
    }
    let gone = Page::at(&company.admin, "/?q=billing-retired").await;
    assert_eq!(gone.texts("#deleted td:first-child a"), ["billing-retired"]);
}

#[tokio::test]
async fn a_search_from_any_page_finds_both_sorts_in_any_case_and_those_that_have_left() {
    let w = World::new().await;
    let made = w
        .ensure(&owned(role("prod/équipe.(1)", json!({})), "Équipe données"))
        .await
        .ok();
    w.ensure(&user("prod/gone")).await.ok();
    w.release(&user("prod/gone")).await.ok();

    for link in [
        "/graph",
        "/consumers",
        "/behind",
        "/findings",
        "/order",
        "/history",
        &page_of(&made),
    ] {
        assert_eq!(
            Page::at(&w, link)
                .await
                .attributes("[role=search]", "action"),
            ["/"],
            "{link}"
        );
    }
    for typed in ["ÉQUIPE", "équipe", "E\u{301}QUIPE DONNÉES"] {
        let page = Page::at(&w, &format!("/?q={}", encoded(typed))).await;
        assert_eq!(
            page.texts("td:first-child a"),
            ["shared", "prod/équipe.(1)"],
            "{typed}"
        );
    }
    for (typed, found) in [("ÉQUIPE.(1)", 1), ("É.*", 0), ("É(", 0)] {
        assert_eq!(
            Page::at(&w, &format!("/?q={}", encoded(typed)))
                .await
                .counts("#consumers")
                .0,
            found,
            "{typed}"
        );
    }
    let by_owner = Page::at(
        &w,
        &format!("/consumers?owner={}", encoded("ÉQUIPE DONNÉES")),
    )
    .await;
    assert_eq!(by_owner.counts("main").0, 1);
    assert_eq!(
        Page::at(&w, "/?q=prod/gone").await.texts("#consumers a"),
        ["prod/gone"]
    );
}
