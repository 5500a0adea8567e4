//! No false comfort: "All is well", "Nobody" and "never" only when they are true.

use reqwest::Method;

use super::*;

#[tokio::test]
async fn the_overview_teaches_the_first_step_and_then_leads_with_what_needs_attention() {
    let w = World::new().await;
    assert_mentions(
        &w.get("/").await.text,
        &["Nothing is shared yet", "ensured import"],
    );
    let named = |consumer: &str, name: &str| {
        role(consumer, json!({"description": "wanted"})).and(json!({"name": name}))
    };
    let drifting = w.ensure(&named("old", "drifting")).await.ok();
    assert_mentions(&w.get("/").await.text, &["All is well."]);
    w.ensure(&named("new", "drifting").and(json!({"spec_version": 2})))
        .await
        .ok();
    for name in ["vanished", "idle"] {
        w.ensure(&named("silent", name)).await.ok();
    }
    w.release(&named("silent", "idle")).await.ok();
    w.aws.delete_role("vanished").await;
    w.aws
        .iam(
            "UpdateRole",
            json!({"RoleName": "drifting", "Description": "by hand"}),
        )
        .await;
    w.aws.iam("TagRole", json!({"RoleName": "drifting", "Tags.member.1.Key": "aws:cloudformation:stack-name", "Tags.member.1.Value": "legacy"})).await;
    w.reconcile().await;
    w.ground
        .db
        .execute(
            "update consumers set last_seen_at = now() - interval '45 days' where name = 'silent'",
        )
        .await;

    let cards = Page::at(&w, "/").await.texts(".cards .card");
    let expected: [&[&str]; 5] = [
        &["Missing", "vanished"],
        &["Drifted", "drifting"],
        &["Unused", "idle", "in 7 days"],
        &["Behind", "drifting"],
        &["Not seen", "silent", "45 days ago"],
    ];
    assert_eq!(cards.len(), expected.len());
    cards
        .iter()
        .zip(expected)
        .for_each(|(card, words)| assert_mentions(card, words));
    let page = w.get(&page_of(&drifting)).await.text;
    assert_mentions(
        &page,
        &[
            "<del>- by hand</del>",
            "<ins>+ wanted</ins>",
            "CloudFormation stack legacy",
            "modules/use",
        ],
    );
}

#[tokio::test]
async fn all_is_not_well_while_aws_is_out_of_reach_or_long_unasked() {
    let w = World::with_clock("", &[]).await;
    let made = w.ensure(&role("a", json!({}))).await.ok();
    w.aws
        .always("GetRole", Effect::Fail(503, "ServiceUnavailable", "down"));
    w.advance(HOUR).await;
    w.reconcile().await;
    assert_mentions(
        &Page::at(&w, "/").await.says("#attention"),
        &["Cannot be checked", "whoever runs the registry"],
    );
    assert_eq!(
        Page::at(&w, &page_of(&made))
            .await
            .attributes(".notice", "data-code"),
        ["unchecked"]
    );

    let w = World::new().await;
    w.ensure(&role("a", json!({}))).await.ok();
    w.ground
        .db
        .execute("update resources set checked_at = now() - interval '3 days'")
        .await;
    assert_eq!(
        Page::at(&w, "/").await.says("#attention p"),
        "AWS has not been compared lately, so findings may be lacking. The oldest comparison was 3 days ago."
    );
    assert_mentions(
        &Page::at(&w, "/consumer?name=a").await.says("#wrong"),
        &["Not known", "3 days ago"],
    );
}

#[tokio::test]
async fn a_consumer_whose_policy_others_attach_is_waited_on() {
    let w = World::new().await;
    w.ensure(&request(
        "platform",
        "iam_policy",
        "reader",
        json!({"policy": allowing("s3:Get*")}),
    ))
    .await
    .ok();
    let waiting = async |api: &Api| {
        Page::at(api, "/consumer?name=platform")
            .await
            .says("#waiting")
    };
    assert_mentions(&waiting(&w).await, &["Nobody"]);

    w.ensure(&role(
        "orders",
        json!({"managed_policy_arns": [w.arn("policy/reader")]}),
    ))
    .await
    .ok();

    assert_mentions(
        &waiting(&w).await,
        &["orders needs iam_policy reader, which only platform can create"],
    );
    let scoped = w.grant("read", "platform", "iam_policy/*").await;
    assert_mentions(
        &Page::at(&scoped, "/graph").await.says(".resource .caption"),
        &["1 referrer, 1 not drawn"],
    );
    assert_eq!(
        Page::at(&scoped, "/").await.says("td.number"),
        "1 and 1 referrer"
    );
    assert_mentions(
        &waiting(&scoped).await,
        &["1 outside this token's scope needs iam_policy reader"],
    );
    for (api, counts) in [(&*w, (1, 0)), (&scoped, (0, 1))] {
        assert_eq!(
            Page::at(api, "/consumer?name=platform")
                .await
                .counts("#referrers"),
            counts
        );
    }
}

#[tokio::test]
async fn those_listed_as_behind_are_those_whose_plans_warn() {
    let w = World::new().await;
    let part = |name: &str| request(name, "iam_role", "shared", json!({"tags": {name: "x"}}));
    let all = [
        role("old", json!({"description": "x"})),
        role("new", json!({"description": "y"})).and(json!({"spec_version": 3})),
        part("apart"),
        part("ahead").and(json!({"spec_version": 7})),
        user("user"),
    ];
    for (leaving, behind) in [
        (None, vec!["old"]),
        (Some(&all[1]), vec!["old"]),
        (Some(&all[0]), vec![]),
    ] {
        match leaving {
            Some(request) => _ = w.release(request).await.ok(),
            None => {
                for request in &all {
                    w.ensure(request).await.ok();
                }
            }
        }
        let (dependents, mut warned) = (w.dependents().await, Vec::new());
        for request in all
            .iter()
            .filter(|request| dependents.iter().any(|name| request["consumer"] == *name))
        {
            let warns = w.plan(request).await.ok()["warnings"]
                .each("code")
                .contains(&"behind");
            warned.extend(warns.then(|| request["consumer"].text()));
        }
        let page = Page::at(&w, "/behind").await;
        assert_eq!(warned, behind);
        assert_eq!(page.texts("td:first-child a"), behind);
        assert_eq!(
            page.texts("td .behind"),
            vec!["declares v1, behind v3"; behind.len()]
        );
    }
}

#[tokio::test]
async fn a_field_with_many_declarers_leads_to_them_all() {
    let w = World::new().await;
    let mut made = Value::Null;
    for number in 10..50 {
        made = w
            .ensure(&role(
                &format!("s{number}"),
                json!({"tags": {"Env Name": "prod"}}),
            ))
            .await
            .ok();
    }
    w.ensure(&role("other", json!({}))).await.ok();
    let page = Page::at(&w, &page_of(&made)).await;
    assert_eq!(
        page.texts(".declared td:last-child")[0],
        "s10, s11, s12, s13, s14 and 35 more"
    );
    let (all, _) = Page::walk(
        &w,
        &page.link(".declared a").unwrap(),
        "#dependents",
        "td:first-child a",
    )
    .await;
    assert_eq!(all, w.dependents().await[1..]);
}

#[tokio::test]
async fn a_resource_that_went_says_when_and_why() {
    let company = company().await;
    let page = Page::at(&company.admin, &company.page_of("billing-retired").await).await;
    assert_mentions(
        &page.says(".notice"),
        &["It went", "the reconciler collected it"],
    );
    for page in [page, Page::at(&company.admin, "/?status=deleted").await] {
        assert!(
            page.says("main").contains("went") && !page.says("main").contains("never collected")
        );
    }
}

#[tokio::test]
async fn every_page_gives_a_consumer_one_owner() {
    let w = World::new().await;
    let made = w.ensure(&owned(role("a", json!({})), "before")).await.ok();
    w.ensure(&role("newer", json!({})).and(json!({"spec_version": 2})))
        .await
        .ok();
    w.ensure(&owned(request("a", "log_group", "/a", json!({})), "after"))
        .await
        .ok();
    w.ensure(
        &request("a", "log_group", "/b", json!({})).and(json!({"source": {"repository": "a"}})),
    )
    .await
    .ok();

    for link in ["/consumers", "/consumer?name=a", "/behind", &page_of(&made)] {
        assert_eq!(
            Page::at(&w, link).await.texts(".owner"),
            ["after"],
            "{link}"
        );
    }
    assert_eq!(
        Page::at(&w, "/graph").await.texts(".consumer .caption"),
        ["after"]
    );
    assert_eq!(
        Page::at(&w, "/?owner=after").await.counts("#resources").0,
        3
    );
    assert!(!w.get("/export?format=csv").await.text.contains("before"));
    assert_eq!(
        Page::at(&w, "/consumers?unseen_for=90d")
            .await
            .attributes(".filters [name=unseen_for]", "value"),
        ["90d"]
    );
}

#[tokio::test]
async fn an_error_is_a_page_with_a_way_on() {
    let w = World::new().await;
    let unknown = format!("/resources/{}", uuid::Uuid::nil());
    for (link, status, cause, way_on) in [
        (
            "/consumer?name=nobody",
            404,
            "no consumer nobody",
            "/?q=nobody",
        ),
        ("/consumer", 400, "must name a consumer", "/"),
        ("/order?consumer=nobody", 404, "nobody", "/order"),
        ("/history?consumer=nobody", 404, "nobody", "/history"),
        ("/consumers?waits_on=nobody", 404, "nobody", "/consumers"),
        ("/export?consumer=nobody", 404, "nobody", "/?q=nobody"),
        ("/history?action=delte", 400, "mean delete?", "/history"),
        ("/?status=redy", 400, "redy", "/"),
        ("/?kind=iam_rol", 400, "iam_role", "/"),
        (
            "/consumers?unseen_for=soon",
            400,
            "unseen_for",
            "/consumers",
        ),
        ("/findings?offset=-1", 400, "offset", "/findings"),
        ("/graph?acount=other", 400, "did you mean", "/graph"),
        ("/export?format=pdf", 400, "pdf", "/"),
        ("/resources/shared", 400, "UUID", "/"),
        (&unknown, 404, "no resource", "/"),
        ("/resourcse", 404, "/resourcse", "/"),
        ("/sign-out", 405, "GET", "/"),
    ] {
        let reply = Reply::to(
            w.bare(Method::GET, link)
                .bearer_auth(&w.token)
                .header("accept", "text/html"),
        )
        .await;
        let page = Page::of(&reply);
        assert_eq!(
            (reply.status, page.link("main a").unwrap().as_str()),
            (status, way_on),
            "{link}"
        );
        assert_mentions(&page.says("main"), &[cause]);
        assert!(!page.says("main").contains('`'), "{link}");
    }
    w.get("/resourcse").await.refused(404, "not_found");
}

#[tokio::test]
async fn a_consumer_that_joins_twice_is_counted_once() {
    let w = World::new().await;
    let made = w.ensure(&role("a", json!({}))).await.ok();
    for via in ["web", "jobs"] {
        w.ensure(&user("b").and(json!({"via": via}))).await.ok();
    }
    let page = Page::at(&w, &page_of(&made)).await;
    assert_eq!(page.says("#dependents h2"), "Dependents 2 consumers");
    assert!(page.says(".resource .caption").ends_with("2 consumers"));
    assert_eq!(Page::at(&w, "/").await.says("td.number"), "2");
    assert_mentions(
        &w.cli(&["show", "iam_role/shared"]).await.ok().stdout,
        &["2 dependents"],
    );
}
