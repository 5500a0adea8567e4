//! What a page makes of its address.

use super::*;

#[tokio::test]
async fn a_teams_filter_goes_along_to_those_that_are_behind() {
    let admin = &company().await.admin;
    for filter in ["owner=data", "q=ask-data"] {
        let link = Page::at(admin, &format!("/consumers?{filter}"))
            .await
            .link(".exports a")
            .unwrap();
        let page = Page::at(admin, &link).await;
        assert_eq!(page.texts(".owner"), ["data"; 5], "{link}");
        assert_mentions(&page.link("nav [href^='/consumers']").unwrap(), &[filter]);
    }
    let (names, _) = Page::walk(admin, "/behind?limit=7", "main", "td:first-child a").await;
    assert!(names.len() > 30 && names.is_sorted());
}

#[tokio::test]
async fn a_bare_number_is_days_and_what_a_tracker_adds_is_left_out() {
    let company = company().await;
    for (typed, consumers) in [("30", 8), ("+30+", 8), ("30d", 8), ("60", 0)] {
        let page = Page::at(&company.admin, &format!("/consumers?unseen_for={typed}")).await;
        assert_eq!(page.counts("main").0, consumers, "{typed}");
    }
    let resource = company.page_of("orders-worker").await + "?";
    for link in [
        "/?",
        "/findings?",
        "/consumers?",
        "/behind?",
        "/graph?",
        "/order?",
        "/history?",
        "/consumer?name=prod/orders/api&",
        &resource,
    ] {
        let tracked = Page::at(
            &company.admin,
            &format!("{link}utm_source=x&fbclid=1&ref=chat&source=mail"),
        )
        .await;
        assert_eq!(
            tracked.texts("h1, h2"),
            Page::at(&company.admin, link).await.texts("h1, h2")
        );
    }
}

#[tokio::test]
async fn a_long_list_of_dependencies_is_sorted_across_its_pages() {
    let w = World::new().await;
    let names = Vec::from_iter((100..230).map(|number| format!("value-{number}")));
    for name in names.iter().rev() {
        w.ensure(&published("a", name)).await.ok();
    }
    assert_eq!(
        Page::walk(&w, "/consumer?name=a", "#needs", "td:first-child a")
            .await
            .0,
        names
    );
    let printed = w.cli(&["needs", "a", "--json"]).await.ok().stdout;
    assert_eq!(printed.parse::<Value>().unwrap().each("name"), names);
    let cursor = w.get("/v1/dependencies?consumer=a").await.ok()["next_cursor"].take();
    w.get(&format!("/v1/dependencies?cursor={}", cursor.text()))
        .await
        .refused(422, "invalid_request");
}

#[tokio::test]
async fn the_history_has_links_both_ways_and_filters() {
    let w = World::new().await;
    let made = w.ensure(&role("a", json!({}))).await.ok();
    let team = w.team("b").await;
    team.ensure(&user("b")).await.ok();
    assert_eq!(
        Page::at(&w, "/").await.texts("nav [href='/history']"),
        ["History"]
    );

    for (start, events) in [(page_of(&made), 2), ("/consumer?name=b".into(), 1)] {
        let link = Page::at(&w, &start).await.link("#history h2 a").unwrap();
        let page = Page::at(&w, &link).await;
        assert_eq!(page.counts("main").0, events);
        assert_eq!(
            page.attributes("li:first-child .leads a", "href"),
            [page_of(&made), "/consumer?name=b".into()]
        );
        assert_eq!(page.attributes(".filters [type=hidden]", "name").len(), 1);
    }
    for (filter, summary) in [
        ("action=create", "a created iam_role shared"),
        ("actor=+B+", "b joined iam_role shared"),
    ] {
        assert_eq!(
            Page::at(&w, &format!("/history?{filter}"))
                .await
                .texts("li span"),
            [summary]
        );
    }
    // Another team's change is shown with no name, so a filter must not give the name away.
    assert_eq!(
        team.items("/v1/events?action=create").await.each("actor"),
        ["hidden"]
    );
    let probed = team.get("/v1/events?actor=admin&count=9").await.ok();
    assert_eq!((&probed["items"], probed.get("hidden")), (&json!([]), None));
}
