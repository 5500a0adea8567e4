//! Several AWS accounts, and credentials that reach the wrong one or none.

use futures_util::future::join_all;

use crate::harness::*;

fn in_other(request: Value) -> Value {
    request.and(json!({"account": "other"}))
}

#[tokio::test]
async fn a_role_is_adopted_in_one_account_and_created_in_another() {
    let w = World::with(OTHER_ACCOUNT, &[]).await;
    w.aws.in_other_account().make_role("shared", trust()).await;

    let there = w
        .ensure(&in_other(role("a", json!({}))))
        .await
        .does("adopt");
    let here = w.ensure(&role("a", json!({}))).await.does("create");

    assert_eq!(
        there["resource"]["outputs"]["arn"],
        format!("arn:aws:iam::{}:role/shared", w.aws.other_account())
    );
    assert_eq!(here["resource"]["outputs"]["arn"], w.arn("role/shared"));
    let assumed: Vec<_> = w
        .aws
        .calls()
        .into_iter()
        .filter(|call| call.action == "AssumeRole")
        .collect();
    assert_eq!(
        (
            assumed.len(),
            assumed[0].parameters["ExternalId"].as_str(),
            w.aws.count("CreateRole")
        ),
        (1, "outside", 1)
    );
    let misspelt = role("a", json!({})).and(json!({"account": "othr"}));
    assert_mentions(
        &w.ensure(&misspelt).await.refused(422, "invalid_request"),
        &["did you mean `other`"],
    );
    w.grant("write", "*", "*")
        .await
        .ensure(&in_other(user("b")))
        .await
        .refused(403, "forbidden");
    w.grant("use", "*", "other:iam_role/*")
        .await
        .ensure(&in_other(user("b")))
        .await
        .does("join");
}

#[tokio::test]
async fn credentials_that_are_about_to_expire_are_renewed() {
    let ground = Ground::new(OTHER_ACCOUNT).await;
    ground.aws.next(1, "AssumeRole", Effect::expiring());
    let w = World::on(ground, &[]).await;

    w.ensure(&in_other(role("a", json!({}))))
        .await
        .does("create");

    assert_eq!(w.aws.count("AssumeRole"), 2);
}

#[tokio::test]
async fn credentials_for_another_account_harm_nothing() {
    let w = World::new().await;
    let made = w.ensure(&role("a", json!({}))).await.ok();
    w.release(&user("a")).await.ok();
    let elsewhere = Proxy::start().await;
    elsewhere.make_role("shared", trust()).await;
    let astray = w
        .replica(&[
            ("AWS_ENDPOINT_URL", &elsewhere.url),
            ("ENSURED_GRACE", "0s"),
        ])
        .await;

    for reply in [
        astray.ensure(&role("a", json!({"description": "x"}))).await,
        astray.delete(&made).await,
    ] {
        assert_mentions(
            &reply.refused(409, "account_mismatch"),
            &[&w.aws.account, &elsewhere.account],
        );
    }
    astray
        .ensure(&role("a", json!({})).and(json!({"name": "new"})))
        .await
        .refused(409, "account_mismatch");
    astray.reconcile().await;

    assert_eq!(
        (
            elsewhere.take_calls().len(),
            w.detail(&made).await["status"].text()
        ),
        (0, "unused")
    );
}

#[tokio::test]
async fn a_broken_account_holds_up_no_other() {
    let ground = Ground::new(OTHER_ACCOUNT).await;
    ground.aws.always("AssumeRole", Effect::Hang);
    let w = World::on(ground, &[]).await;
    let there = in_other(role("a", json!({})));

    tokio::select! {
        reply = w.ensure(&there) => panic!("the broken account answered first: {}", reply.text),
        reply = async { w.ensure(&role("a", json!({}))).await } => drop(reply.does("create")),
    }

    w.aws.heal();
    w.aws.always(
        "AssumeRole",
        Effect::Fail(403, "AccessDenied", "Not authorized to assume it"),
    );
    let refusal = w
        .replica(&[])
        .await
        .ensure(&there)
        .await
        .refused(424, "cloud_refused");
    assert_mentions(&refusal, &["sts:AssumeRole", "Not authorized to assume it"]);
}

#[tokio::test]
async fn arns_use_the_accounts_partition() {
    let ground = Ground::new("").await;
    ground.aws.always(
        "GetCallerIdentity",
        Effect::rewrite(|_, (status, body)| (status, body.replace("arn:aws:", "arn:aws-cn:"))),
    );
    let w = World::on(ground, &[]).await;

    let ask =
        |region| request("a", "ecr_repository", "app", json!({})).and(json!({"region": region}));

    let planned = w.plan(&ask("cn-north-1")).await.ok()["resource"]["outputs"].take();

    assert_mentions(
        &w.plan(&ask("eu-west-1"))
            .await
            .refused(422, "invalid_request"),
        &["partition"],
    );
    assert!(
        planned["arn"].text().starts_with("arn:aws-cn:ecr:")
            && planned["repository_url"].text().ends_with(".com.cn/app")
    );
}

#[tokio::test]
async fn missing_or_refused_credentials_are_said_plainly() {
    let ground = Ground::new("").await;
    let without = Server::start(
        &ground,
        &[("AWS_ACCESS_KEY_ID", ""), ("AWS_SECRET_ACCESS_KEY", "")],
    )
    .await;
    without.logs("no usable AWS credentials").await;
    assert_mentions(
        &without
            .plan(&role("a", json!({})))
            .await
            .refused(424, "cloud_refused"),
        &["AWS_PROFILE"],
    );
    without.gets_ready().await;

    ground.aws.always(
        "**",
        Effect::Fail(403, "InvalidClientTokenId", "The security token is invalid"),
    );
    let refused = Server::start(&ground, &[]).await;
    refused
        .logs("does not accept the service's credentials")
        .await;
    refused
        .plan(&role("a", json!({})))
        .await
        .refused(424, "cloud_refused");
    refused
        .ensure(&published("a", "values"))
        .await
        .does("create");
}

#[tokio::test]
async fn two_services_in_each_of_two_accounts_share_what_deploys_them() {
    let w = World::with(OTHER_ACCOUNT, &[]).await;
    let example = Terraform::example(&w, "terraform", "github-deploy").await;
    let mut all = Vec::new();
    for (account, service) in [
        ("default", "orders"),
        ("default", "billing"),
        ("other", "orders"),
        ("other", "billing"),
    ] {
        let state = format!("-state={account}-{service}.tfstate");
        let own_state = example
            .clone()
            .with("TF_CLI_ARGS_apply", &state)
            .with("TF_CLI_ARGS_plan", &state);
        all.push(
            own_state
                .with("TF_VAR_account", account)
                .with("TF_VAR_service", service),
        );
    }

    for applied in join_all(all.iter().map(Terraform::apply)).await {
        applied.ok();
    }

    assert_eq!(
        ["CreateOpenIDConnectProvider", "CreatePolicy", "CreateRole"]
            .map(|action| w.aws.count(action)),
        [2; 3]
    );
    assert_eq!(w.dependents().await.len(), 12);
    let there = w.aws.in_other_account().role("deploy").await;
    assert_eq!(
        there["attached"],
        json!([format!(
            "arn:aws:iam::{}:policy/deploy",
            w.aws.other_account()
        )])
    );
    for planned in join_all(all.iter().map(Terraform::plan)).await {
        planned.ok();
    }
}
