//! Finding one's way, by mouse and keyboard.

use super::*;

#[tokio::test]
async fn signs_in_searches_follows_the_graph_and_exports() {
    let w = World::new().await;
    let made = w
        .ensure(&owned(role("prod/orders", json!({})), "team-orders"))
        .await
        .ok();
    w.ensure(&user("prod/billing")).await.ok();
    w.ensure(&request("prod/search", "log_group", "/search", json!({})))
        .await
        .ok();
    let browser = Browser::start().await;

    browser.open(&format!("{}/?kind=iam_role", w.url)).await;
    browser.enter("[name=token]", "wrong").await;
    browser.reaches("/sign-in").await;
    assert_mentions(&browser.texts("[role=alert]").await[0], &["not known"]);
    browser
        .enter("[name=token]", &format!(" {} ", w.token))
        .await;
    eventually("the overview", async || {
        (browser.texts("td a").await == ["shared"]).then_some(())
    })
    .await;
    assert_eq!(browser.eval("document.cookie").await, "");
    browser.console().await;

    browser.click(".filters > a").await;
    browser.reaches("/").await;
    assert_eq!(browser.texts("td a").await, ["shared", "/search"]);
    browser.enter("[name=q]", "SHAR").await;
    browser.reaches("?q=SHAR").await;
    browser.enter("[name=owner]", "Orders").await;
    browser
        .reaches("?kind=&account=&status=&owner=Orders&q=SHAR")
        .await;
    assert_eq!(browser.texts("td a").await, ["shared"]);

    browser.enter("td a", "").await;
    browser.reaches(&page_of(&made)).await;
    assert_eq!(
        browser.texts("#dependents td:first-child a").await,
        ["prod/billing", "prod/orders"]
    );
    browser.click("svg a[href$=orders]").await;
    browser.reaches("/consumer?name=prod%2Forders").await;
    assert_eq!(
        browser
            .texts("h1, #needs td a, #waiting li a:first-child")
            .await,
        ["prod/orders", "shared", "prod/billing"]
    );

    browser.click(".exports a[href$=csv]").await;
    let csv = browser.downloaded("dependencies.csv").await;
    assert!(
        csv.lines().nth(2).unwrap().starts_with(
            "prod/orders,declares,default,iam_role,shared,default,,ready,1,team-orders,"
        )
    );
    assert_eq!(csv.lines().count(), 3);

    browser.click("nav a[href='/order']").await;
    browser.reaches("/order").await;
    assert_eq!(
        browser.texts(".waves section:last-child .chips a").await,
        ["prod/billing"]
    );
    assert_eq!(browser.console().await, NONE);

    browser.click("[action='/sign-out'] button").await;
    browser.reaches("/sign-in").await;
    browser.open(&w.url).await;
    assert_eq!(browser.texts("h1").await, ["Sign in"]);
}

#[tokio::test]
async fn hostile_names_stay_text_and_every_page_fits_a_phone() {
    let w = World::new().await;
    let labels =
        json!({"via": HOSTILE, "source": {"owner": HOSTILE, HOSTILE: "javascript:alert(1)"}});
    let made = w
        .ensure(&role(HOSTILE, json!({"description": HOSTILE})).and(labels))
        .await
        .ok();
    w.ensure(
        &role("newer", json!({"description": "x".repeat(900)})).and(json!({"spec_version": 2})),
    )
    .await
    .ok();
    let published = w
        .ensure(&request(
            HOSTILE,
            "published",
            "values",
            json!({"outputs": {HOSTILE: HOSTILE}}),
        ))
        .await
        .ok();
    let browser = signed_in(&w).await;
    browser.open(&format!("{}{}", w.url, page_of(&made))).await;
    browser.click("svg a[href*=script]").await;
    eventually("the consumer", async || {
        (browser.texts("h1").await == [HOSTILE]).then_some(())
    })
    .await;
    let consumer = browser.eval("location.pathname + location.search").await;
    let searched = consumer.text().replace("/consumer?name", "/?q");

    browser.resize(375).await;
    for path in [
        "/history",
        "/consumers",
        "/behind",
        "/graph",
        "/order",
        consumer.text(),
        &searched,
        &page_of(&made),
        &page_of(&published),
    ] {
        browser.open(&format!("{}{path}", w.url)).await;
        assert_mentions(&browser.texts("main").await[0], &[HOSTILE]);
        assert_eq!(
            browser.texts("script, main img, [href^=javascript]").await,
            NONE,
            "{path}"
        );
        assert_eq!(
            browser
                .eval("document.documentElement.scrollWidth <= innerWidth")
                .await,
            true,
            "{path}"
        );
    }
    assert_eq!(browser.console().await, NONE);

    let background = "getComputedStyle(document.body).backgroundColor";
    let light = browser.eval(background).await;
    browser
        .devtools(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": "dark"}]}),
        )
        .await;
    assert_ne!(browser.eval(background).await, light);
}

#[tokio::test]
async fn a_search_finds_the_same_once_a_word_is_known_to_be_in_most_names() {
    let w = World::new().await;
    let names = (100..150)
        .map(|n| format!("prod-{n}"))
        .chain(["123-prod".into(), "Prod_123".into()]);
    for name in names {
        w.ensure(&published("a", &name)).await.ok();
    }
    for server in [&w.server, &w.replica(&[]).await] {
        let found = async |text: &str| server.items(&format!("/v1/resources?q={text}")).await;
        assert_eq!(found("PROD-123").await.each("name"), ["prod-123"]);
        assert_eq!(found("prod_123").await.each("name"), ["Prod_123"]);
        assert_eq!(found("prod-12").await.list().len(), 10);
        assert_eq!(found("prod").await.list().len(), 52);
    }
}
