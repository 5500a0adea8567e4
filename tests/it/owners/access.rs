//! Who can reach a resource, who declared that, and who consented.

use super::*;

/// Each right as its principal's last word, its field, its declarers and its consent.
fn in_brief(rights: &Value) -> Vec<String> {
    let brief = |it: &Value| {
        let who = it["principal"].text().rsplit(['/', ' ']).next().unwrap();
        format!(
            "{who} {} {} {} {}",
            it["field"].text(),
            it["source"].text(),
            it["declared_by"],
            it["consent"]
        )
    };
    rights.list().iter().map(brief).collect()
}

async fn access_of(api: &Api, made: &Value, query: &str) -> Value {
    api.get(&format!(
        "/v1/resources/{}/access?{query}",
        made["resource"]["id"].text()
    ))
    .await
    .ok()
}

#[tokio::test]
async fn each_grant_of_a_bucket_has_its_declarer_and_its_consent_and_a_foreign_one_comes_first() {
    let teams = Teams::new().await;
    let Teams {
        w, payments, made, ..
    } = &teams;
    let entry = |name: &str, action: &str| json!({"policy_statements": {name: on_keys(w, action, &format!("{name}/*"))}});
    let allow = json!({"allow": {"consumers": "logs", "fields": "policy_statements", "prefix": "{consumer}/"}});
    payments
        .ensure(&bucket(w, "payments", entry("payments", "s3:DeleteObject")).and(allow))
        .await
        .ok();
    let logs = w.team("logs").await;
    logs.ensure(&bucket(w, "logs", entry("logs", "s3:PutObject")))
        .await
        .ok();
    teams.approved(&teams.reading()).await.ok();
    let mut policy = w.aws.bucket_policy().await;
    let mut trail = on_keys(w, "s3:PutObject", "trail/*");
    trail["Principal"] = json!({"Service": "cloudtrail.amazonaws.com"});
    policy["Statement"].as_array_mut().unwrap().push(trail);
    w.aws.put_on_bucket("?policy", &policy.to_string()).await;
    w.replan(&bucket(w, "payments", Value::Null)).await.ok();

    let (all, account) = (access_of(w, made, "").await, &w.aws.account);

    assert_eq!(
        in_brief(&all["own"]),
        [
            "cloudtrail.amazonaws.com policy foreign [] null".to_owned(),
            format!(r#"{account} policy_statements.ads declared ["ads"] "approved by payments""#),
            format!(
                r#"{account} policy_statements.logs declared ["logs"] "standing consent: logs may declare policy_statements under {{consumer}}/""#
            ),
            format!(
                r#"{account} policy_statements.payments declared ["payments"] "declared as an owner""#
            ),
        ]
    );
    assert_eq!(
        in_brief(&access_of(&logs, made, "").await["own"])[1],
        format!(r#"{account} policy_statements.ads declared [] "approved""#)
    );
    let words = [
        "cloudtrail.amazonaws.com",
        "foreign",
        "s3:GetObject on arn:aws:s3:::",
        "approved by payments",
        "not registered",
        "access points",
    ];
    assert_mentions(
        &w.cli(&["access", "s3_bucket", &w.aws.bucket_name()])
            .await
            .ok()
            .stdout,
        &words,
    );
    assert_mentions(
        teams
            .page(w)
            .await
            .split_once("Who can reach this?</h2>")
            .unwrap()
            .1,
        &words,
    );
}

#[tokio::test]
async fn roles_are_listed_while_their_inline_or_attached_policies_reach_it() {
    let Teams { w, made, .. } = Teams::new().await;
    let name = w.aws.bucket_name();
    let on = |resource: &str| json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": format!("arn:aws:s3:::{resource}")}]});
    let named = |name: &str, more: Value| role(name, more).and(json!({"name": name}));
    let inline = named(
        "inline",
        json!({"inline_policies": {"read": on(&format!("{name}/a/*"))}}),
    );
    for request in [
        request(
            "platform",
            "iam_policy",
            "reader",
            json!({"policy": on("*")}),
        ),
        named(
            "attacher",
            json!({"managed_policy_arns": [w.arn("policy/reader")]}),
        ),
        inline.clone(),
        named(
            "near",
            json!({"inline_policies": {"read": on(&format!("{name}-2/*")), "other": allowing("sqs:*")}}),
        ),
        named("edited", json!({})),
    ] {
        w.ensure(&request).await.ok();
    }
    w.aws.put_inline("edited", "backdoor", allowing("*")).await;
    w.aws
        .iam(
            "AttachRolePolicy",
            json!({"RoleName": "edited", "PolicyArn": w.arn("policy/reader")}),
        )
        .await;
    w.replan(&named("edited", json!({}))).await.ok();

    assert_eq!(
        in_brief(&access_of(&w, &made, "").await["roles"]),
        [
            r#"attacher policy declared ["platform"] "declared as an owner""#,
            "edited inline_policies.backdoor foreign [] null",
            "edited policy foreign [] null",
            r#"inline inline_policies.read declared ["inline"] "declared as an owner""#,
        ]
    );
    let first = access_of(&w, &made, "limit=1").await;
    assert_eq!(
        (first["roles"].list().len(), &first["role_count"]),
        (1, &json!(3))
    );
    let scope = json!({"name": "narrow", "permissions": "read", "consumers": "payments", "resources": ["s3_bucket/*", "iam_role/attacher"]});
    let narrow = access_of(
        &w.with_token(w.post("/v1/tokens", &scope).await.ok()["token"].text()),
        &made,
        "",
    )
    .await;
    assert_eq!(
        (&narrow["role_count"], &narrow["hidden_roles"]),
        (&json!(1), &json!(2))
    );
    assert!(
        !["reader", "platform", "backdoor", "role/inline"]
            .iter()
            .any(|it| narrow.to_string().contains(it)),
        "{narrow}"
    );

    w.ensure(&named("inline", json!({}))).await.does("update");
    assert_eq!(access_of(&w, &made, "").await["role_count"], 2);
}
