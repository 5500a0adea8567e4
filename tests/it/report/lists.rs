//! Each page's lists and counts against the API's, for an administrator and for one team.

use std::collections::BTreeSet;

use ensured_core::kinds;

use super::company::{ODD_NAMES, SHARED_ROLE};
use super::*;

const FIRST_CELL: &str = "td:first-child a";

/// Holds a page's list against the API's, and what it says is hidden against an administrator's.
async fn compare(
    api: &Api,
    page: &str,
    (within, row): (&str, &str),
    (list, member): (&str, &str),
) -> usize {
    let (shown, hidden) = Page::walk(api, page, within, row).await;
    assert_eq!(shown, all_items(api, list).await.each(member), "{page}");
    let all = all_items(&company().await.admin, list).await;
    assert_eq!(shown.len() + hidden, all.list().len(), "{page} {within}");
    shown.len()
}

#[tokio::test]
async fn the_company_has_its_size_and_every_kind() {
    let admin = &company().await.admin;
    let resources = all_items(admin, "/v1/resources?").await;
    let distinct = |member| BTreeSet::from_iter(resources.each(member)).len();
    assert_eq!(
        (
            resources.list().len(),
            distinct("kind"),
            distinct("account")
        ),
        (305, kinds::ALL.len(), 2)
    );
    assert_eq!(all_items(admin, "/v1/consumers?").await.list().len(), 200);
}

#[tokio::test]
async fn the_whole_lists_are_the_apis() {
    for api in company().await.viewers() {
        for filter in [
            "",
            "kind=iam_role",
            "account=default&status=ready",
            "drifted=true",
        ] {
            let list = format!("/v1/resources?{filter}");
            assert!(
                compare(
                    api,
                    &format!("/?{filter}"),
                    ("#resources", FIRST_CELL),
                    (&list, "name")
                )
                .await
                    > 0
            );
        }
        for filter in ["", "unseen_for=30d"] {
            let list = format!("/v1/consumers?{filter}");
            assert!(
                compare(
                    api,
                    &format!("/consumers?{filter}"),
                    ("main", FIRST_CELL),
                    (&list, "consumer")
                )
                .await
                    > 0
            );
        }
        assert!(
            compare(
                api,
                "/behind?limit=10",
                ("main", FIRST_CELL),
                ("/v1/dependencies?behind=true", "consumer")
            )
            .await
                > 0
        );
        assert!(
            compare(
                api,
                "/findings?limit=3",
                ("main", ".badge"),
                ("/v1/findings?", "code")
            )
            .await
                > 0
        );
        let history = "consumer=prod/orders/api";
        assert!(
            compare(
                api,
                &format!("/history?{history}&limit=2"),
                ("main", "li span"),
                (&format!("/v1/events?{history}"), "summary")
            )
            .await
                > 2
        );
    }
}

#[tokio::test]
async fn the_overview_leads_with_the_findings_the_worst_first() {
    let company = company().await;
    let in_all = all_items(&company.admin, "/v1/findings?").await;
    let mut codes = in_all.each("code");
    codes.dedup();
    assert_eq!(
        codes,
        [
            "foreign_grant",
            "replaced",
            "missing",
            "drift",
            "not_ready",
            "unused",
            "behind"
        ]
    );
    for api in company.viewers() {
        let (page, findings) = (
            Page::at(api, "/").await,
            all_items(api, "/v1/findings?").await,
        );
        let groups = Vec::from_iter(findings.list().chunk_by(|a, b| a["code"] == b["code"]));
        assert_eq!(
            page.attributes(".card", "data-code"),
            Vec::from_iter(groups.iter().map(|group| group[0]["code"].text()))
        );
        for group in groups {
            let card = format!("[data-code={}]", group[0]["code"].text());
            let named = Vec::from_iter(group.iter().take(3).map(|finding| finding["name"].text()));
            assert_eq!(page.texts(&format!("{card} li a")), named);
            assert_eq!(
                page.says(&format!("{card} .badge")),
                group.len().to_string()
            );
            assert_eq!(
                page.link(&format!("{card} [href^='/findings']")).is_some(),
                group.len() > 3
            );
            assert_mentions(
                &page.says(&card),
                &[
                    &group[0]["advice"].text().replace('`', ""),
                    " in default",
                    "First seen",
                ],
            );
        }
        assert_eq!(
            page.counts("#attention").1,
            in_all.list().len() - findings.list().len()
        );
        assert!(!page.says("main").contains("All is well"));
    }
}

#[tokio::test]
async fn each_resources_page_has_its_dependents_fields_and_impact() {
    let company = company().await;
    for (api, every) in [(&company.admin, 7), (&company.scoped, 1)] {
        let resources = all_items(api, "/v1/resources?most_used=true").await;
        for id in resources.each("id").into_iter().step_by(every) {
            let (link, list) = (
                format!("/resources/{id}"),
                format!("/v1/dependencies?resource_id={id}"),
            );
            compare(api, &link, ("#dependents", FIRST_CELL), (&list, "consumer")).await;
            let (page, detail) = (
                Page::at(api, &link).await,
                api.get(&format!("/v1{link}")).await.ok()["resource"].take(),
            );
            let sorted = |mut names: Vec<String>| {
                names.sort();
                names
            };
            let fields = |list: &str| {
                sorted(
                    detail[list]
                        .each("field")
                        .into_iter()
                        .map(str::to_owned)
                        .collect(),
                )
            };
            assert_eq!(
                sorted(page.texts(".declared td:first-child")),
                fields("fields")
            );
            assert_eq!(
                sorted(page.texts(".foreign td:first-child")),
                fields("undeclared")
            );
            let impact = &detail["impact"];
            let ((resources, hidden_resources), (consumers, hidden_consumers)) = (
                page.counts("#impact .resources"),
                page.counts("#impact .consumers"),
            );
            assert_eq!(
                (resources, json!(resources + hidden_resources)),
                (
                    impact["resources"].list().len(),
                    impact["resource_count"].clone()
                )
            );
            let named = Vec::from_iter(impact["consumers"].list().iter().take(50).map(Value::text));
            assert_eq!(page.texts("#impact .consumers .chips a"), named);
            assert_eq!(
                json!(consumers + hidden_consumers),
                impact["consumer_count"]
            );
            let events = (
                format!("/v1/events?resource_id={id}"),
                page.counts("#history"),
            );
            assert_eq!(events.1.0, all_items(api, &events.0).await.list().len());
            assert_eq!(
                events.1.0 + events.1.1,
                all_items(&company.admin, &events.0).await.list().len()
            );
        }
    }
}

#[tokio::test]
async fn each_consumers_page_has_its_needs_and_who_waits() {
    let company = company().await;
    for (api, every, odd) in [
        (&company.admin, 9, &ODD_NAMES[..]),
        (&company.scoped, 1, &[]),
    ] {
        let consumers = all_items(api, "/v1/consumers?").await;
        for name in consumers
            .each("consumer")
            .into_iter()
            .step_by(every)
            .chain(odd.iter().copied())
        {
            let (link, asked) = (format!("/consumer?name={}", encoded(name)), encoded(name));
            let (shown, hidden) = Page::walk(api, &link, "#needs", FIRST_CELL).await;
            let list = format!("/v1/dependencies?consumer={asked}");
            let needs = all_items(api, &list).await;
            assert_eq!(shown, needs.each("name"));
            assert_eq!(
                shown.len() + hidden,
                all_items(&company.admin, &list).await.list().len()
            );
            let waiting = format!("/v1/consumers?waits_on={asked}");
            let page = Page::at(api, &link).await;
            let (visible, all) = (
                all_items(api, &waiting).await,
                all_items(&company.admin, &waiting).await,
            );
            let mut named = BTreeSet::from_iter(page.texts("#waiting li a[href^='/consumer']"));
            named.remove(name);
            assert_eq!(Vec::from_iter(named), visible.each("consumer"), "{name}");
            assert_eq!(page.says("#waiting h2 small"), all.list().len().to_string());
            assert_eq!(
                page.says("#waiting").contains("Nobody"),
                all.list().is_empty()
            );
            assert_eq!(page.texts("h1"), [name]);
        }
    }
}

#[tokio::test]
async fn the_order_is_the_apis_and_cycles_come_first() {
    for api in company().await.viewers() {
        for query in [
            "",
            "destroy=true",
            "consumer=prod/orders/web",
            "consumer=prod/orders/iam&destroy=true",
        ] {
            let (page, order) = (
                Page::at(api, &format!("/order?{query}")).await,
                api.get(&format!("/v1/order?{query}")).await.ok(),
            );
            assert_eq!(page.texts(".step").len(), order["steps"].list().len());
            for (step, number) in order["steps"].list().iter().zip(1..) {
                let card = format!("#step-{number}");
                assert_eq!(
                    (
                        json!(page.texts(&format!("{card} .chips a"))),
                        json!(page.counts(&card).1)
                    ),
                    (step["consumers"].clone(), step["hidden"].clone())
                );
            }
            assert_eq!(
                page.texts(".waves > .cycle:first-child").len(),
                usize::from(!query.contains("consumer"))
            );
        }
    }
    let order = company()
        .await
        .admin
        .get("/v1/order?consumer=prod/orders/config&destroy=true")
        .await
        .ok();
    assert_eq!(
        order["waves"],
        json!([
            [
                "prod/orders/mailer",
                "prod/orders/metrics",
                "prod/orders/reports"
            ],
            ["prod/orders/config"]
        ])
    );
}

#[tokio::test]
async fn one_box_finds_names_arns_owners_and_contacts() {
    let company = company().await;
    let found = async |api: &Api, typed: &str| {
        let link = format!("/?q={}", encoded(typed));
        let resources = Page::walk(api, &link, "#resources", FIRST_CELL).await.0;
        assert_eq!(
            resources,
            all_items(api, &format!("/v1/resources?search={}", encoded(typed)))
                .await
                .each("name")
        );
        (
            resources.len(),
            Page::at(api, &link).await.counts("#consumers").0,
        )
    };
    let role = company
        .admin
        .get(&format!("/v1{}", company.page_of("orders-importer").await))
        .await
        .ok();
    let arn = role["resource"]["outputs"]["arn"].text();
    for (typed, as_admin, as_orders) in [
        ("ORDERS-IMPORTER", (1, 0), (1, 0)),
        (arn, (1, 0), (1, 0)),
        (
            &format!(" \"arn:aws:s3:::{}/images/*\", ", company.bucket),
            (1, 0),
            (1, 0),
        ),
        ("#ask-payments", (39, 25), (0, 0)),
        ("ask-orders", (39, 25), (39, 24)),
        ("支付", (0, 1), (0, 0)),
        ("100%", (0, 1), (0, 0)),
    ] {
        assert_eq!(
            (
                found(&company.admin, typed).await,
                found(&company.scoped, typed).await
            ),
            (as_admin, as_orders),
            "{typed}"
        );
    }
    for (typed, consumers) in [
        ("search", 25),
        (" Search ", 25),
        ("SEAR", 50),
        ("rank", 25),
        ("nobody", 0),
    ] {
        let page = Page::at(
            &company.admin,
            &format!("/consumers?owner={}", encoded(typed)),
        )
        .await;
        assert_eq!(page.counts("main").0, consumers, "{typed}");
    }
}

#[tokio::test]
async fn a_count_of_what_is_hidden_cannot_spell_out_a_name() {
    let scoped = &company().await.scoped;
    let secret = company()
        .await
        .page_of("billing-api")
        .await
        .replace("/resources/", "");
    for list in [
        "resources?search=billing".to_owned(),
        "resources?q=billing".into(),
        "resources?owned_by=billing".into(),
        "consumers?search=billing".into(),
        "consumers?name=prod/billing/api".into(),
        "dependencies?consumer=prod/billing/api".into(),
        "events?consumer=prod/billing/api".into(),
        format!("dependencies?resource_id={secret}"),
        format!("findings?resource_id={secret}"),
    ] {
        let page = scoped.get(&format!("/v1/{list}&count=1000")).await.ok();
        assert_eq!(
            (&page["total"]["number"], page.get("hidden")),
            (&json!(0), None),
            "{list}"
        );
    }
    scoped
        .get("/v1/consumers?waits_on=prod/billing/api")
        .await
        .refused(403, "forbidden");
    scoped
        .get(&format!("/v1/consumers?needs={secret}"))
        .await
        .refused(404, "not_found");
}

#[tokio::test]
async fn a_count_that_stops_early_says_so_and_leads_to_the_whole() {
    let admin = &company().await.admin;
    let page = Page::at(admin, "/?count=100").await;
    assert_eq!(page.says("#resources .position"), "1–50 of more than 100");
    let counted = Page::at(admin, &page.link("#resources .pager a").unwrap()).await;
    assert_eq!(counted.says("#resources .position"), "1–50 of 305");
}

#[tokio::test]
async fn all_declarers_of_a_field_can_be_reached_and_foreign_entries_are_marked() {
    let company = company().await;
    let role = Page::at(&company.admin, &company.page_of(SHARED_ROLE).await).await;
    assert_eq!(role.texts(".fields h2"), ["Spec in force", "Trust policy"]);
    let level = format!(
        "{}?declares=description&spec_version=1",
        company.page_of(SHARED_ROLE).await
    );
    for (api, counts) in [(&company.admin, (39, 0)), (&company.scoped, (4, 35))] {
        let (names, hidden) = Page::walk(api, &level, "#dependents", FIRST_CELL).await;
        assert_eq!((names.len(), hidden), counts);
        let (shown, hidden) = Page::at(api, &level).await.counts("#impact .consumers");
        assert_eq!(shown + hidden, 200);
    }

    let link = company.page_of(&company.bucket).await;
    let page = Page::at(&company.admin, &link).await;
    assert_eq!(
        page.texts(".fields h2"),
        ["Bucket policy", "Lifecycle rules"]
    );
    assert_eq!(
        page.texts(".declared td:last-child")[..3],
        ["prod/billing/api", "prod/orders/api", "prod/payments/api"]
    );
    assert_mentions(
        &page.says(".foreign"),
        &["cloudtrail.amazonaws.com", "foreign"],
    );
    assert_eq!(
        Page::at(&company.scoped, &link)
            .await
            .texts(".declared td:last-child")[..2],
        ["1 outside this token's scope", "prod/orders/api"]
    );
}

#[tokio::test]
async fn every_link_leads_to_a_page_and_filters_go_along() {
    let company = company().await;
    for api in company.viewers() {
        let starts = [
            "/",
            "/?q=orders",
            "/findings",
            "/behind",
            "/graph?owner=orders",
            "/consumer?name=prod/orders/platform",
        ]
        .map(str::to_owned);
        let mut links = BTreeSet::new();
        for start in starts.into_iter().chain([
            company.page_of(SHARED_ROLE).await,
            company.page_of("orders-exporter-access").await,
        ]) {
            links.extend(
                Page::at(api, &start)
                    .await
                    .attributes("a[href^='/']", "href"),
            );
        }
        assert!(links.len() > 80);
        for link in links {
            assert_eq!(api.get(&link).await.status, 200, "{link}");
        }
    }
    let filters = "q=a&kind=iam_role&owner=SEAR&origin=created";
    let page = Page::at(&company.admin, &format!("/?{filters}&limit=5")).await;
    for link in ["nav [href^='/graph']", ".exports a", "[rel=next]"] {
        assert_mentions(&page.link(link).unwrap(), &[filters]);
    }
    assert_eq!(
        page.link("nav [href^='/consumers']").unwrap(),
        "/consumers?q=a&owner=SEAR"
    );
    assert_eq!(
        page.attributes("header [type=hidden]", "name"),
        ["kind", "owner", "origin"]
    );
    assert_eq!(
        page.attributes(".filters [type=hidden]", "name"),
        ["q", "origin"]
    );
}
