//! A token cannot be turned into a stronger AWS identity.

use reqwest::Method;

use crate::harness::*;

const GITHUB: &str = "token.actions.githubusercontent.com";
const GUARDED: &str = r#"
    [accounts.default.guardrails]
    permissions_boundary = "arn:aws:iam::{account}:policy/guard/Boundary"
    path_prefix = "/shared/"
    allowed_managed_policies = ["arn:aws:iam::{account}:policy/shared/*"]
    allowed_principals = ["*.amazonaws.com", "{account}"]
    allowed_issuers = ["https://token.actions.githubusercontent.com"]
    allowed_subjects = ["repo:acme/*"]
    reserved_tags = ["access-*"]
"#;
const BLUEPRINT: &str = r#"
    [blueprints.task]
    kind = "iam_role"
    names = ["task-*"]
    spec_version = 2
    spec.path = "/tasks/"
    spec.assume_role_policy = '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"Service": "ecs-tasks.amazonaws.com"}, "Action": "sts:AssumeRole"}]}'
"#;

fn federated(w: &World, issuer: &str, condition: Value) -> Value {
    let statement = json!({"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Condition": condition,
        "Principal": {"Federated": w.arn(&format!("oidc-provider/{issuer}"))}});
    json!({"assume_role_policy": {"Version": "2012-10-17", "Statement": [statement]}})
}

fn subject(operator: &str, values: Value) -> Value {
    json!({operator: {format!("{GITHUB}:sub"): values}})
}

/// In a plan and in an ensure, with the admin token, and with no write.
async fn assert_guarded(w: &World, request: &Value, rule: &str) {
    w.aws.take_writes();
    for reply in [w.plan(request).await, w.ensure(request).await] {
        assert_eq!(reply.body["rule"], rule, "{request}: {}", reply.text);
        assert_mentions(&reply.refused(403, "guardrail"), &[rule]);
    }
    assert_eq!(w.aws.take_writes(), NONE);
}

async fn guarded_world() -> (World, Value) {
    let w = World::with(GUARDED, &[]).await;
    w.aws
        .iam(
            "CreatePolicy",
            json!({"PolicyName": "Boundary", "Path": "/guard/", "PolicyDocument": allowing("s3:*")}),
        )
        .await;
    let within =
        json!({"path": "/shared/", "permissions_boundary": w.arn("policy/guard/Boundary")});
    (w, within)
}

#[tokio::test]
async fn with_no_config_open_trust_is_still_refused() {
    let w = World::new().await;
    let trusts = |document: Value| role("a", json!({"assume_role_policy": document}));
    let not_principal = trust().to_string().replace("Principal", "NotPrincipal");

    assert_guarded(&w, &trusts(trusting(json!("*"))), "wildcard_trust").await;
    assert_guarded(
        &w,
        &trusts(
            trusting(json!({"AWS": ["111111111111", "*"]}))
                .to_string()
                .into(),
        ),
        "wildcard_trust",
    )
    .await;
    assert_guarded(&w, &trusts(not_principal.into()), "not_principal").await;
    for condition in [
        Value::Null,
        subject("StringLike", json!("repo:*")),
        subject("StringLike", json!(["repo:acme/x:*", "*"])),
        subject("StringLike", json!("repo:acme*/x:*")),
        subject("StringNotEquals", json!("repo:acme/x:ref")),
        subject("ForAllValues:StringLike", json!("repo:acme/x:*")),
        subject("StringLikeIfExists", json!("repo:acme/x:*")),
        json!({"StringEquals": {format!("{GITHUB}:aud"): "sts.amazonaws.com"}}),
    ] {
        assert_guarded(
            &w,
            &role("a", federated(&w, GITHUB, condition)),
            "github_owner",
        )
        .await;
    }
    assert_guarded(
        &w,
        &role("a", federated(&w, &GITHUB.to_uppercase(), Value::Null)),
        "github_owner",
    )
    .await;
    assert_guarded(
        &w,
        &role("a", json!({"tags": {"Ensured:ID": "x"}})),
        "reserved_tags",
    )
    .await;
    let twice = role("a", json!({})).to_string().replace(
        "\"Principal\":",
        "\"Principal\":{\"AWS\":\"*\"},\"Principal\":",
    );
    assert_mentions(
        &w.send(Method::POST, "/v1/ensure", twice)
            .await
            .refused(400, "invalid_request"),
        &["duplicate key"],
    );

    for pinned in [
        "repo:acme/orders:*",
        "repo:acme@42/orders@7:ref:refs/heads/main",
    ] {
        w.ensure(&role(
            "a",
            federated(&w, GITHUB, subject("StringLike", json!(pinned))),
        ))
        .await
        .ok();
    }
}

#[tokio::test]
async fn the_services_own_role_cannot_be_changed_directly_or_through_a_policy() {
    let ground = Ground::new("").await;
    let as_role = |_: &proxy::Call, (status, body): proxy::Answer| {
        (
            status,
            body.replace("user/moto", "assumed-role/Registry/i-1"),
        )
    };
    ground
        .aws
        .always("GetCallerIdentity", Effect::rewrite(as_role));
    let w = World::on(ground, &[]).await;
    w.aws.make_role("Registry", trust()).await;
    let arn = w.aws.make_policy("rights", allowing("s3:*")).await;
    w.aws
        .iam(
            "AttachRolePolicy",
            json!({"RoleName": "Registry", "PolicyArn": arn}),
        )
        .await;
    let forced = |request: Value| request.and(json!({"take_over": true}));

    for name in ["Registry", "rEGISTRY"] {
        let widened = role("a", json!({"inline_policies": {"more": allowing("*")}}))
            .and(json!({"name": name}));
        assert_guarded(&w, &forced(widened), "own_role").await;
    }
    assert_guarded(
        &w,
        &forced(request(
            "a",
            "iam_policy",
            "rights",
            json!({"policy": allowing("*")}),
        )),
        "own_role",
    )
    .await;
    assert_guarded(
        &w,
        &request(
            "a",
            "iam_instance_profile",
            "mine",
            json!({"role": "registry"}),
        ),
        "own_role",
    )
    .await;
}

#[tokio::test]
async fn each_configured_guardrail_refuses_and_is_named() {
    let (w, within) = guarded_world().await;
    let with = |more: Value| role("a", within.clone().and(more));
    let trusts = |principal: Value| json!({"assume_role_policy": trusting(principal)});
    for (more, rule) in [
        (
            json!({"permissions_boundary": null}),
            "permissions_boundary",
        ),
        (
            json!({"permissions_boundary": w.arn("policy/shared/Boundary")}),
            "permissions_boundary",
        ),
        (json!({"path": null}), "path_prefix"),
        (json!({"path": "/Shared/"}), "path_prefix"),
        (
            json!({"managed_policy_arns": ["arn:aws:iam::aws:policy/AdministratorAccess"]}),
            "allowed_managed_policies",
        ),
        (trusts(json!({"AWS": "999999999999"})), "allowed_principals"),
        (
            trusts(json!({"AWS": "arn:aws:iam::999999999999:role/x.amazonaws.com"})),
            "allowed_principals",
        ),
        (
            federated(
                &w,
                "issuer.example.com",
                json!({"StringEquals": {"issuer.example.com:sub": "repo:acme/x"}}),
            ),
            "allowed_issuers",
        ),
        (
            federated(&w, GITHUB, subject("StringLike", json!("repo:other/*"))),
            "allowed_subjects",
        ),
        (json!({"tags": {"Access-Level": "all"}}), "reserved_tags"),
    ] {
        assert_guarded(&w, &with(more), rule).await;
    }
    assert_guarded(
        &w,
        &request("a", "iam_oidc_provider", "issuer.example.com", json!({})),
        "allowed_issuers",
    )
    .await;
    assert_guarded(
        &w,
        &request("a", "iam_instance_profile", "bare", json!({})),
        "path_prefix",
    )
    .await;
    for name in ["Boundary", "boundary"] {
        let edit = request("a", "iam_policy", name, json!({"policy": allowing("*")}))
            .and(json!({"take_over": true}));
        assert_guarded(&w, &edit, "boundary_policy").await;
    }

    w.ensure(&with(trusts(json!({"AWS": w.arn("role/caller")}))))
        .await
        .does("create");
    let unbinding = request("b", "iam_role", "shared", json!({}))
        .and(json!({"remove": ["permissions_boundary"], "spec_version": 9}));
    assert_guarded(&w, &unbinding, "permissions_boundary").await;
    w.ensure(&request(
        "b",
        "iam_role",
        "shared",
        json!({"inline_policies": {"b": allowing("s3:*")}}),
    ))
    .await
    .does("update");
}

#[tokio::test]
async fn a_harmless_declaration_cannot_widen_a_role_that_lies_outside_the_guardrails() {
    let (w, _) = guarded_world().await;
    w.aws.make_role("shared", trust()).await;
    let widening = request(
        "a",
        "iam_role",
        "shared",
        json!({"inline_policies": {"all": allowing("*")}}),
    );

    assert_guarded(
        &w,
        &widening.and(json!({"take_over": true})),
        "permissions_boundary",
    )
    .await;

    w.ensure(&user("a")).await.does("adopt");
}

#[tokio::test]
async fn a_weak_token_cannot_reach_further_by_other_means() {
    let w = World::new().await;
    w.ensure(&role("theirs", json!({"description": "theirs"})))
        .await
        .ok();
    w.aws.make_role("app-admin", trust()).await;
    w.aws.put_inline("app-admin", "all", allowing("*")).await;
    w.ensure(&request(
        "mine",
        "iam_policy",
        "app-policy",
        json!({"policy": allowing("s3:GetObject")}),
    ))
    .await
    .ok();
    w.ensure(&role(
        "theirs",
        json!({"managed_policy_arns": [w.arn("policy/app-policy")]}),
    ))
    .await
    .ok();
    let (using, taking) = (
        w.grant("use", "mine", "*").await,
        w.grant("take_over", "mine", "*/app-*").await,
    );
    w.aws.take_writes();

    let higher = role("mine", json!({"inline_policies": {"all": allowing("*")}}))
        .and(json!({"spec_version": 99}));
    using.ensure(&higher).await.refused(403, "forbidden");
    assert_eq!(
        using.plan(&higher).await.does("update")["warnings"].each("code")[0],
        "cannot_apply"
    );
    using
        .ensure(&user("mine").and(json!({"remove": ["description"], "spec_version": 99})))
        .await
        .refused(403, "forbidden");
    using
        .release(&user("theirs"))
        .await
        .refused(403, "forbidden");
    using
        .post("/v1/sync", &json!({"consumer": "theirs", "keep": []}))
        .await
        .refused(403, "forbidden");
    taking
        .ensure(&higher.clone().and(json!({"name": "SHARED"})))
        .await
        .refused(403, "forbidden");
    let own_trust = json!({"assume_role_policy": trusting(json!({"AWS": "999999999999"}))});
    let grab = role("mine", own_trust).and(json!({"name": "app-admin", "take_over": true}));
    assert_mentions(
        &taking.ensure(&grab).await.refused(403, "needs_approval"),
        &["of an admin to take over"],
    );
    let wider = request(
        "mine",
        "iam_policy",
        "app-policy",
        json!({"policy": allowing("*")}),
    );
    assert_mentions(
        &taking.ensure(&wider).await.refused(403, "forbidden"),
        &["1 resource outside the scope"],
    );
    let carrier = request(
        "mine",
        "iam_instance_profile",
        "app-profile",
        json!({"role": "shared"}),
    );
    taking.ensure(&carrier).await.refused(403, "forbidden");

    assert_eq!(w.aws.take_writes(), NONE);
    assert_eq!(w.dependents().await, ["mine", "theirs"]);
}

#[tokio::test]
async fn a_use_token_creates_from_its_blueprint_and_never_chooses_a_policy() {
    let w = World::with(BLUEPRINT, &[]).await;
    let body = json!({"name": "t", "permissions": ["use"], "consumers": ["*"], "resources": ["*"], "blueprints": ["task"]});
    let granted = w.with_token(w.post("/v1/tokens", &body).await.ok()["token"].text());
    let ask = |consumer: &str| json!({"consumer": consumer, "kind": "iam_role", "name": "task-web", "blueprint": "task"});

    w.grant("use", "*", "*")
        .await
        .ensure(&ask("a"))
        .await
        .refused(403, "forbidden");
    granted
        .ensure(&ask("a").and(json!({"name": "admin"})))
        .await
        .refused(403, "forbidden");
    granted
        .ensure(&ask("a").and(json!({"spec_version": 3})))
        .await
        .refused(403, "forbidden");
    granted
        .ensure(&ask("a").and(json!({"spec": {"description": "x"}})))
        .await
        .refused(422, "invalid_request");
    assert_mentions(
        &granted
            .ensure(&ask("a").and(json!({"blueprint": "tsak"})))
            .await
            .refused(422, "invalid_request"),
        &["`task`"],
    );
    assert_eq!(w.aws.take_writes(), NONE);

    let predicted = granted
        .get("/v1/arn?kind=iam_role&name=task-web&blueprint=task")
        .await
        .ok();
    assert_eq!(
        granted.ensure(&ask("a")).await.does("create")["resource"]["outputs"]["arn"],
        predicted["arn"]
    );
    granted.ensure(&ask("b")).await.does("join");
    granted.release(&ask("a")).await.ok();
    assert_eq!(
        (
            w.aws.role("task-web").await["path"].text(),
            w.dependents().await
        ),
        ("/tasks/", vec!["b".to_owned()])
    );
}

#[tokio::test]
async fn the_printed_policy_follows_the_config() {
    let dir = scratch();
    let text = format!(
        "[accounts.default]\nkinds = [\"iam_role\", \"iam_policy\"]\n{GUARDED}{OTHER_ACCOUNT}"
    );
    let config = write_in(
        &dir,
        "config.toml",
        text.replace("{account}", "111111111111")
            .replace("{other}", "222222222222"),
    );
    let own = "arn:aws:iam::111111111111:role/Registry";

    let printed = ensured(&["iam-policy", "--config", &config, "--role-arn", own], &[])
        .await
        .ok()
        .stdout;

    let policy: Value = serde_json::from_str(&printed).unwrap();
    let statement = |sid: &str| {
        policy["Statement"]
            .list()
            .iter()
            .find(|statement| statement["Sid"] == sid)
            .unwrap()
    };
    assert_eq!(
        statement("RolesGrant")["Resource"],
        "arn:aws:iam::111111111111:role/shared/*"
    );
    let boundary = &statement("RolesGrant")["Condition"]["ArnEquals"]["iam:PermissionsBoundary"];
    assert_eq!(
        (boundary.text(), &statement("NotTheBoundary")["Resource"]),
        ("arn:aws:iam::111111111111:policy/guard/Boundary", boundary)
    );
    assert_eq!(
        (
            statement("NotItself")["Effect"].text(),
            statement("NotItself")["Resource"][0].text()
        ),
        ("Deny", own)
    );
    assert_eq!(
        statement("OtherAccounts")["Resource"],
        json!(["arn:aws:iam::222222222222:role/ensured"])
    );
    assert!(!printed.contains("DeleteRolePermissionsBoundary") && !printed.contains("ecr:"));
}

#[tokio::test]
async fn a_profile_carries_only_a_role_that_passes_the_guardrails() {
    let (w, within) = guarded_world().await;
    w.aws.make_role("unbounded", trust()).await;
    let carrying = |role: &str| {
        request(
            "a",
            "iam_instance_profile",
            "carrier",
            json!({"path": "/shared/", "role": role}),
        )
    };
    assert_guarded(&w, &carrying("unbounded"), "permissions_boundary").await;

    w.ensure(&role("a", within)).await.ok();
    w.ensure(&carrying("shared")).await.does("create");
    assert_guarded(&w, &carrying("unbounded"), "permissions_boundary").await;
}

#[tokio::test]
async fn a_spec_that_lacks_the_boundary_can_wait_for_one_that_has_it() {
    let (w, within) = guarded_world().await;
    let early = role("early", json!({})).and(json!({"wait": 120}));
    let later = async {
        w.server.has_waiters(1).await;
        w.ensure(&role("later", within)).await.does("create");
    };
    tokio::join!(w.ensure(&early), later).0.does("join");
}

#[tokio::test]
async fn a_glob_for_services_does_not_let_in_an_identity_pool() {
    let w = World::with(
        "[accounts.default.guardrails]\nallowed_principals = [\"*.amazonaws.com\"]",
        &[],
    )
    .await;
    let pool = trusting(json!({"Federated": "cognito-identity.amazonaws.com"}));
    assert_guarded(
        &w,
        &role("a", json!({"assume_role_policy": pool})),
        "allowed_principals",
    )
    .await;
    w.ensure(&role("a", json!({}))).await.does("create");
}

#[tokio::test]
async fn trust_in_an_organization_or_in_a_repository_by_any_template_passes() {
    let w = World::new().await;
    let organization = |operator: &str| {
        let mut document = trusting(json!({"AWS": "*"}));
        document["Statement"][0]["Condition"] =
            json!({operator: {"aws:PrincipalOrgID": "o-abcdefghij"}});
        role("a", json!({"assume_role_policy": document}))
    };
    let github = |sub: &str| {
        role(
            "a",
            federated(&w, GITHUB, subject("StringLike", json!(sub))),
        )
    };

    w.ensure(&organization("StringEquals")).await.does("create");
    for twin in [
        "StringNotEquals",
        "StringEqualsIfExists",
        "ForAllValues:StringEquals",
    ] {
        assert_guarded(&w, &organization(twin), "wildcard_trust").await;
    }
    w.ensure(&github("ref:refs/heads/main:repo:acme/shop"))
        .await
        .does("update");

    let cure = w
        .ensure(&github("repo:*@42/*"))
        .await
        .refused(403, "guardrail");
    let offered: Vec<&str> = cure
        .split('`')
        .filter(|text| text.starts_with("repo:"))
        .collect();
    assert_eq!(
        offered,
        [
            "repo:OWNER@OWNER_ID/REPOSITORY@REPOSITORY_ID:*",
            "repo:OWNER/REPOSITORY:*"
        ]
    );
    for sub in offered {
        w.ensure(&github(sub)).await.does("update");
    }
}

#[tokio::test]
async fn a_role_that_predates_a_guardrail_can_be_narrowed_and_repaired_and_widened_only_if_exempt()
{
    let w = World::new().await;
    let denying = allowing("iam:*").to_string().replace("Allow", "Deny");
    let (grant, limit) = (
        w.aws.make_policy("grant", allowing("sqs:*")).await,
        w.aws.make_policy("limit", denying.into()).await,
    );
    let spec = |inline: &[&str], managed: &[&str]| {
        let inline: serde_json::Map<_, _> = inline
            .iter()
            .map(|name| (name.to_string(), allowing("s3:*")))
            .collect();
        role(
            "a",
            json!({"path": "/old/", "inline_policies": inline, "managed_policy_arns": managed}),
        )
    };
    w.ensure(&spec(&["kept", "revoked"], &[&grant, &limit]))
        .await
        .ok();
    let rule = "[accounts.default.guardrails]\npath_prefix = \"/shared/\"\n";
    let guarded = w
        .replica(&[("ENSURED_CONFIG", &w.file("later.toml", rule))])
        .await;

    guarded
        .ensure(&spec(&["kept"], &[&limit]))
        .await
        .does("update");
    w.aws.put_inline("shared", "kept", allowing("ec2:*")).await;
    guarded
        .ensure(&spec(&["kept"], &[&limit]).and(json!({"refresh": true})))
        .await
        .does("update");
    for wider in [spec(&["kept", "more"], &[&limit]), spec(&["kept"], &[])] {
        for reply in [guarded.plan(&wider).await, guarded.ensure(&wider).await] {
            assert_mentions(&reply.refused(403, "guardrail"), &["path_prefix"]);
        }
    }
    assert_eq!(
        w.items("/v1/findings").await.each("code"),
        ["outside_guardrails"]
    );

    let exemption = format!(
        "{rule}[[accounts.default.guardrails.exemptions]]\nresources = [\"iam_role/shared\"]\nreason = \"older\"\n"
    );
    let exempting = |rules: &str| w.file("exempt.toml", format!("{exemption}rules = {rules}"));
    let refused = ensured(&["config", "check", &exempting("[\"own_role\"]")], &[])
        .await
        .exits(1);
    assert_mentions(&refused.stderr, &["line 6", "cannot be exempted"]);
    let exempt = w
        .replica(&[("ENSURED_CONFIG", &exempting("\"path_prefix\""))])
        .await;
    exempt
        .ensure(&spec(&["kept", "more"], &[&limit]))
        .await
        .does("update");
    assert_eq!(w.items("/v1/findings").await, json!([]));
}
