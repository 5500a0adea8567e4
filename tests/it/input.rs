//! Input as people type it, and input that AWS would refuse.

use reqwest::Method;

use crate::harness::*;

#[tokio::test]
async fn typed_forms_mean_the_same_as_the_clean_one() {
    let w = World::new().await;
    let clean = json!({"max_session_duration": 7200, "description": "Rôle partagé", "tags": {"n": "7", "on": "true"}});
    w.ensure(&role("a", clean.clone())).await.ok();
    let crlf = serde_json::to_string_pretty(&trust())
        .unwrap()
        .replace('\n', "\r\n\t");
    let hcl_nulls = json!({"Version": "2012-10-17", "Id": null, "Statement": {"Sid": null, "Effect": "Allow", "Condition": {},
        "Action": ["sts:AssumeRole"], "Principal": {"Service": ["ecs-tasks.amazonaws.com"], "AWS": []}}});

    for spec in [
        json!({"assume_role_policy": trust().to_string()}),
        json!({"assume_role_policy": crlf}),
        json!({"assume_role_policy": hcl_nulls}),
        json!({"assume_role_policy": format!("\u{feff}{}", trust())}),
        json!({"description": "Ro\u{302}le partage\u{301}"}),
        json!({"max_session_duration": "7200"}),
        json!({"max_session_duration": 7200.0}),
        json!({"tags": {"n": 7, "on": true, "unset": null}}),
        json!({"path": null, "inline_policies": [], "managed_policy_arns": {}, "permissions_boundary": ""}),
    ] {
        w.plan(&role("a", clean.clone().and(spec)))
            .await
            .does("none");
    }
    for more in [
        json!({"spec_version": "1", "take_over": "false", "refresh": "true", "wait": "0"}),
        json!({"via": null, "account": "", "remove": {}, "source": [], "holder": null, "blueprint": null}),
        json!({"consumer": " a ", "name": "Shared ", "region": "eu-west-1", "account": "Default", "via": "default"}),
    ] {
        w.plan(&role("a", clean.clone()).and(more))
            .await
            .does("none");
    }
    for blank in [
        json!(null),
        json!({}),
        json!([]),
        json!({"description": null}),
    ] {
        assert_eq!(
            w.ensure(&user("b").and(json!({"spec": blank}))).await.ok()["changes"],
            json!([])
        );
        assert_eq!(
            w.items("/v1/dependencies?consumer=b").await[0]["spec_version"],
            Value::Null
        );
    }
    let as_curl_sends_it = w
        .bare(Method::POST, "/v1/plan")
        .bearer_auth(&w.token)
        .header("content-type", "application/x-www-form-urlencoded");
    Reply::to(as_curl_sends_it.body(role("a", clean).to_string()))
        .await
        .does("none");
}

#[tokio::test]
async fn filters_take_the_spellings_that_requests_take() {
    let w = World::new().await;
    w.ensure(&request("a", "log_group", "/app", json!({})))
        .await
        .ok();

    assert_eq!(
        w.items("/v1/resources?region=US-EAST-1&account=Default&kind=log_group+")
            .await
            .each("name"),
        ["/app"]
    );
    assert_mentions(
        &w.get("/v1/resources?region=us-east")
            .await
            .refused(422, "invalid_request"),
        &["not a region"],
    );
}

#[tokio::test]
async fn an_empty_holder_does_not_release_every_holder() {
    let w = World::new().await;
    w.ensure(&role("a", json!({})).and(json!({"holder": "one"})))
        .await
        .ok();

    let release = json!({"consumer": "a", "kind": "iam_role", "name": "shared", "holder": ""});

    assert_mentions(
        &w.post("/v1/release", &release)
            .await
            .refused(422, "invalid_request"),
        &["holder: is empty"],
    );
    assert_eq!(w.dependents().await, ["a"]);
}

#[tokio::test]
async fn bad_input_names_the_field_and_the_cure_and_leaves_nothing() {
    let w = World::new().await;
    let spec = |more| role("a", more);
    let top = |more| role("a", json!({})).and(more);
    let inline = |statement: Value| {
        spec(json!({"inline_policies": {"p": {"Version": "2012-10-17", "Statement": statement}}}))
    };
    let statement =
        |more| inline(json!({"Effect": "Allow", "Action": "s3:*", "Resource": "*"}).and(more));
    let many = |count: usize, item: &dyn Fn(usize) -> (String, Value)| {
        Value::Object((0..count).map(item).collect())
    };
    let attached: Vec<String> = (0..21).map(|n| w.arn(&format!("policy/p{n}"))).collect();
    let accounts: Vec<String> = (0..200).map(|n| format!("{n:012}")).collect();

    let cases = [
        (
            top(json!({"kind": "aws_iam_role"})),
            "kind: unknown kind `aws_iam_role`; did you mean `iam_role`?",
        ),
        (
            top(json!({"kind": "aws_cloudwatch_log_group"})),
            "did you mean `log_group`?",
        ),
        (top(json!({"kind": "iam_rol"})), "did you mean `iam_role`?"),
        (
            top(json!({"kind": "database"})),
            "use one of: iam_role, iam_policy",
        ),
        (
            top(json!({"consumr": "a"})),
            "unknown field `consumr`; did you mean `consumer`?",
        ),
        (top(json!({"consumer": null})), "consumer: is required"),
        (
            top(json!({"consumer": "a\nb"})),
            "consumer: must not hold line breaks",
        ),
        (
            top(json!({"name": "my role"})),
            "name: \"my role\" holds ' '",
        ),
        (
            top(json!({"name": "x".repeat(65)})),
            "name: must be 1 to 64 characters",
        ),
        (top(json!({"name": w.arn("role/shared")})), "not an ARN"),
        (
            top(json!({"account": "prod"})),
            "account: unknown account `prod`",
        ),
        (
            top(json!({"spec_version": 0})),
            "spec_version: must be from 1",
        ),
        (
            top(json!({"spec_version": "1.5"})),
            "spec_version: must be a whole number",
        ),
        (
            top(json!({"take_over": "yes"})),
            "take_over: must be true or false",
        ),
        (top(json!({"wait": 901})), "wait: must be at most 900"),
        (
            top(json!({"remove": ["inline_policy.x"]})),
            "did you mean `inline_policies`?",
        ),
        (top(json!({"remove": ["tags"]})), "name one part"),
        (
            top(json!({"remove": ["max_session_duration"]})),
            "cannot be absent",
        ),
        (
            spec(json!({"description": "x"})).and(json!({"remove": ["description"]})),
            "also set in `spec`",
        ),
        (
            spec(json!({"assume_role_polcy": 1})),
            "did you mean `assume_role_policy`?",
        ),
        (
            spec(json!({"path": "team"})),
            "spec.path: \"team\" must start and end with /",
        ),
        (
            spec(json!({"description": "it’s"})),
            "spec.description: holds '’' (U+2019)",
        ),
        (
            spec(json!({"description": "x".repeat(1001)})),
            "IAM allows 1000",
        ),
        (
            spec(json!({"max_session_duration": 60})),
            "from 3600 to 43200",
        ),
        (
            spec(json!({"permissions_boundary": "ReadOnlyAccess"})),
            "must be a policy's ARN",
        ),
        (
            spec(json!({"managed_policy_arns": ["arn:aws:iam::999999999999:policy/x"]})),
            "in another account",
        ),
        (
            spec(json!({"managed_policy_arns": attached[..2].join(",")})),
            "Write a list",
        ),
        (
            request(
                "a",
                "iam_instance_profile",
                "p",
                json!({"role": "arn:aws:iam::999999999999:role/x"}),
            ),
            "in another account",
        ),
        (
            request(
                "a",
                "iam_instance_profile",
                "p",
                json!({"role": attached[0]}),
            ),
            "or a role's ARN",
        ),
        (
            request("a", "log_group", "/a", json!({})).and(json!({"region": "us-gov-west-1"})),
            "not in the account's partition",
        ),
        (
            spec(json!({"managed_policy_arns": attached})),
            "21 policies are over IAM's 20",
        ),
        (
            spec(json!({"tags": {"Env": "a", "env": "b"}})),
            "spec.tags.env: is the same as `tags.Env`",
        ),
        (spec(json!({"tags": {"aws:x": "a"}})), "start with `aws:`"),
        (
            spec(json!({"tags": {"teams": "a,b"}})),
            "spec.tags.teams: holds ','",
        ),
        (spec(json!({"tags": {"teams": ["a"]}})), "must be text"),
        (
            spec(json!({"tags": many(50, &|n| (format!("t{n}"), json!("x")))})),
            "50 tags are too many",
        ),
        (
            spec(json!({"inline_policies": {"bad name": allowing("s3:*")}})),
            "holds ' '",
        ),
        (
            spec(
                json!({"inline_policies": many(120, &|n| (format!("p{n}"), allowing("s3:GetObject")))}),
            ),
            "over IAM's 10240",
        ),
        (
            spec(json!({"assume_role_policy": trusting(json!({"AWS": accounts}))})),
            "over IAM's 2048",
        ),
        (
            spec(json!({"assume_role_policy": ""})),
            "spec.assume_role_policy: is not valid JSON",
        ),
        (
            spec(json!({"assume_role_policy": [trust()]})),
            "must be a JSON object",
        ),
        (
            spec(json!({"assume_role_policy": r#"{"Statement": [], "Statement": []}"#})),
            "duplicate key `Statement`",
        ),
        (
            spec(json!({"assume_role_policy": allowing("sts:AssumeRole")})),
            "drop Resource",
        ),
        (
            spec(json!({"assume_role_policy": trusting(json!({"AWS": "orders"}))})),
            "12-digit account id or an IAM ARN",
        ),
        (
            spec(json!({"assume_role_policy": trusting(json!({"service": "ec2.amazonaws.com"}))})),
            "did you mean `Service`?",
        ),
        (
            spec(json!({"assume_role_policy": trust().and(json!({"Version": "2012-10-18"}))})),
            "Version must be",
        ),
        (inline(json!([])), "needs a Statement"),
        (
            statement(json!({"Effect": "allow"})),
            "spec.inline_policies.p: Statement[0]: Effect must be",
        ),
        (
            statement(json!({"Actions": "s3:*"})),
            "did you mean `Action`?",
        ),
        (
            statement(json!({"NotAction": "s3:*"})),
            "both Action and NotAction",
        ),
        (
            statement(json!({"Action": "GetObject"})),
            "`service:Action`",
        ),
        (
            statement(json!({"Resource": "my-bucket"})),
            "must be an ARN",
        ),
        (statement(json!({"Resource": []})), "needs Resource"),
        (statement(json!({"Sid": "read-only"})), "Sid may hold only"),
        (statement(json!({"Principal": "*"})), "drop Principal"),
        (
            statement(json!({"Condition": {"StringEqual": {"a": "b"}}})),
            "did you mean `StringEquals`?",
        ),
    ];
    for (request, words) in cases {
        assert_mentions(
            &w.ensure(&request).await.refused(422, "invalid_request"),
            &[words],
        );
    }
    for (body, words) in [
        ("", "not valid JSON"),
        ("{'consumer': 'a'}", "line 1 column 2"),
        (
            r#"{"consumer": "a", "consumer": "b"}"#,
            "duplicate key `consumer`",
        ),
        (r#"{"consumer": "a\u0000"}"#, "NUL"),
        (
            r#"{"spec": {"n": 123456789012345678901234567890}}"#,
            "put it in quotes",
        ),
        (&"[".repeat(5000), "nested more than 32"),
    ] {
        assert_mentions(
            &w.send(Method::POST, "/v1/ensure", body.into())
                .await
                .refused(400, "invalid_request"),
            &[words],
        );
    }
    let short_cursor = hex::encode(json!(["key", uuid::Uuid::nil()]).to_string());
    for (path, words) in [
        ("/v1/lookup?kind=iam_role", "name: is required"),
        ("/v1/resources?stauts=ready", "did you mean `status`?"),
        ("/v1/resources?status=redy", "did you mean `ready`?"),
        ("/v1/resources?limit=0", "limit: must be from 1 to 1000"),
        ("/v1/resources?cursor=zz", "cursor:"),
        (&format!("/v1/resources?cursor={short_cursor}"), "cursor:"),
        ("/v1/resources/shared", "must be a UUID"),
    ] {
        assert_mentions(&w.get(path).await.refused(422, "invalid_request"), &[words]);
    }
    assert_eq!(w.aws.take_calls().len(), 0);
    assert_eq!(
        w.ground.db.count("resources").await + w.ground.db.count("events").await,
        0
    );
}

#[tokio::test]
async fn policies_are_compared_by_meaning() {
    let w = World::new().await;
    let base = || {
        json!({"Effect": "Allow", "Action": ["s3:GetObject", "s3:PutObject"], "Resource": "arn:aws:s3:::B/a+b%20c",
        "Condition": {"Bool": {"aws:SecureTransport": true}, "NumericEquals": {"s3:TlsVersion": 1.2}}})
    };
    let deny = json!({"Effect": "Deny", "Action": "s3:DeleteObject", "Resource": "*"});
    let with = |statements: Value, version: &str| {
        role(
            "a",
            json!({"inline_policies": {"p": {"Version": version, "Statement": statements}}}),
        )
    };
    let edited = |more: Value| with(json!([base().and(more), deny]), "2012-10-17");
    w.ensure(&edited(json!({}))).await.ok();

    w.replan(&with(json!([deny, base()]), "2012-10-17"))
        .await
        .does("none");
    for same in [
        json!({"Action": ["S3:putobject", "s3:GetObject", "s3:GetObject"]}),
        json!({"Resource": ["arn:aws:s3:::B/a+b%20c"], "Sid": ""}),
        json!({"Condition": {"NumericEquals": {"S3:tlsversion": ["1.2"]}, "Bool": {"aws:SecureTransport": "true"}}}),
    ] {
        w.plan(&edited(same)).await.does("none");
    }
    w.plan(&with(json!([base(), deny]), "2008-10-17"))
        .await
        .does("update");
    for different in [
        json!({"Sid": "Named"}),
        json!({"Effect": "Deny"}),
        json!({"Action": "s3:*Object"}),
        json!({"Action": null, "NotAction": ["s3:GetObject", "s3:PutObject"]}),
        json!({"Resource": "arn:aws:s3:::b/a+b%20c"}),
        json!({"Resource": "arn:aws:s3:::B/a b c"}),
        json!({"Condition": {"BoolIfExists": {"aws:SecureTransport": true}, "NumericEquals": {"s3:TlsVersion": 1.2}}}),
        json!({"Condition": base()["Condition"].take().and(json!({"StringEquals": {"k": []}}))}),
    ] {
        w.plan(&edited(different)).await.does("update");
    }
}
