//! What a team is told while the registry cannot read AWS.

use super::*;

fn named(consumer: &str, name: &str) -> Value {
    role(consumer, json!({})).and(json!({"name": name}))
}

/// The accounts that the API, the overview, the resource's page and the consumer's page all say cannot be checked.
async fn told(api: &Api, consumer: &str, made: &Value) -> Value {
    let listed = api.items("/v1/findings?code=unchecked").await;
    for link in [
        "/".to_owned(),
        page_of(made),
        format!("/findings?consumer={consumer}"),
    ] {
        let says = Page::at(api, &link).await.says("main");
        let is_told = says.contains("whoever runs the registry");
        assert_eq!(is_told, !listed.list().is_empty(), "{link}: {says}");
        assert!(!is_told || !says.contains("no findings"), "{link}: {says}");
    }
    listed
}

#[tokio::test]
async fn a_connection_that_hangs_is_told_to_a_team_whose_own_resources_were_not_tried() {
    let w = World::with_clock("", &[("ENSURED_FALLBACK_AFTER", "1s")]).await;
    w.ensure(&named("others", "secret")).await.ok();
    let own = named("team", "own");
    let (made, team) = (
        w.ensure(&own).await.ok(),
        w.grant("read", "team", "iam_role/own").await,
    );
    w.aws.always("*", Effect::Hang);
    w.advance(HOUR).await;

    w.reconcile().await;

    assert_eq!(
        w.ground.db.count("findings where key like '%/own %'").await,
        0
    );
    let listed = told(&team, "team", &made).await;
    assert_eq!(listed.each("account"), ["default"]);
    assert_eq!(
        listed[0]["since"],
        w.items("/v1/findings").await[0]["since"]
    );
    assert!(!listed.to_string().contains("secret"));
    assert_eq!(
        team.plan(&own).await.ok()["warnings"].each("code"),
        ["unverified"]
    );
    let data = w.ground.dir.path().join("elsewhere").display().to_string();
    let doctor = team
        .cli(&["doctor", "--data-dir", &data, "--aws-patience", "0s"])
        .await
        .exits(1);
    assert_mentions(
        &doctor.said(),
        &[
            "failed registry: it cannot read the account default since",
            "where the service runs",
        ],
    );

    w.aws.heal();
    eventually("the end of the outage", async || {
        w.advance(HOUR).await;
        w.reconcile().await;
        (w.items("/v1/findings").await == json!([])).then_some(())
    })
    .await;
    assert_eq!(told(&team, "team", &made).await, json!([]));
}

#[tokio::test]
async fn an_outage_of_one_account_is_told_to_its_tokens_alone_and_stops_no_other() {
    let w = World::with_clock(OTHER_ACCOUNT, &[]).await;
    let abroad = |request: Value| request.and(json!({"account": "other"}));
    w.ensure(&abroad(named("others", "first"))).await.ok();
    let there = w.ensure(&abroad(named("away", "own"))).await.ok();
    let here = w.ensure(&named("home", "own")).await.ok();
    let (away, home) = (
        w.grant("read", "away", "other:iam_role/own").await,
        w.grant("write", "home", "*").await,
    );
    w.aws.always("assumed", Effect::OUTAGE);
    w.aws.put_inline("own", "backdoor", allowing("*")).await;
    w.advance(HOUR).await;

    w.reconcile().await;

    assert_eq!(told(&away, "away", &there).await.each("account"), ["other"]);
    assert_eq!(told(&home, "home", &here).await, json!([]));
    assert_eq!(
        home.items("/v1/findings").await.each("code"),
        ["foreign_grant"]
    );
    assert!(
        !Page::at(&w, &page_of(&here))
            .await
            .says("main")
            .contains("Cannot be checked")
    );
    home.ensure(&named("home", "new")).await.does("create");
}

#[tokio::test]
async fn a_refusal_is_told_to_the_teams_of_the_resources_that_it_strikes() {
    let w = World::with_clock("", &[]).await;
    w.ensure(&named("others", "shut")).await.ok();
    let (made, team) = (
        w.ensure(&named("team", "own")).await.ok(),
        w.grant("read", "team", "iam_role/own").await,
    );
    for (pattern, accounts) in [("RoleName=shut", vec![]), ("*", vec!["default"])] {
        w.aws
            .always(pattern, Effect::Fail(403, "AccessDenied", "No"));
        w.advance(HOUR).await;
        w.reconcile().await;
        assert_eq!(told(&team, "team", &made).await.each("account"), accounts);
    }
}
