//! What real AWS does and moto does not: lag, throttling, paging, refusals and outages.

use crate::harness::*;

const INVALID_PRINCIPAL: Effect = Effect::Fail(
    400,
    "MalformedPolicyDocument",
    "Invalid principal in policy: \"AWS\":\"nobody\"",
);

fn reader() -> Value {
    role(
        "a",
        json!({"inline_policies": {"read": allowing("s3:GetObject")}}),
    )
}

#[tokio::test]
async fn waits_until_a_new_role_can_be_read() {
    let w = World::with("", &[("ENSURED_AWS_PATIENCE", "30s")]).await;
    w.aws.after(2, "GetRole", 3, Effect::MISSING);
    w.aws.next(
        1,
        "GetRole",
        Effect::rewrite(|_, (status, body)| (status, body.replace("<Arn>arn:", "<Arn>AROA"))),
    );
    w.aws.next(2, "PutRolePolicy", Effect::MISSING);

    assert_eq!(
        w.ensure(&reader()).await.does("create")["resource"]["outputs"]["arn"],
        w.arn("role/shared")
    );
    assert_eq!((w.aws.count("CreateRole"), w.aws.count("GetRole")), (1, 8));
}

#[tokio::test]
async fn a_stale_read_just_after_a_write_is_not_taken_for_drift() {
    let w = World::new().await;
    w.ensure(&reader()).await.ok();
    w.aws.next(1, "GetRole", Effect::MISSING);
    w.aws.next(
        1,
        "ListRolePolicies",
        Effect::rewrite(|_, (status, body)| (status, body.replace("<member>read</member>", ""))),
    );

    w.replan(&reader()).await.does("none");
}

#[tokio::test]
async fn a_stale_read_of_a_deleted_role_is_not_adopted() {
    let w = World::new().await;
    let made = w.ensure(&role("a", json!({}))).await.ok();
    let stale = w.aws.iam("GetRole", json!({"RoleName": "shared"})).await;
    w.release(&user("a")).await.ok();
    w.delete(&made).await.ok();
    w.aws.next(
        2,
        "GetRole",
        Effect::rewrite(move |_, _| (200, stale.clone())),
    );
    for list in ["ListRolePolicies", "ListAttachedRolePolicies"] {
        w.aws.next(
            2,
            list,
            Effect::rewrite(move |_, _| {
                (
                    200,
                    format!("<{list}Response><{list}Result/></{list}Response>"),
                )
            }),
        );
    }

    let again = w.ensure(&role("a", json!({}))).await.does("create");

    assert_eq!(
        again["resource"]["outputs"]["unique_id"],
        w.aws.role("shared").await["id"]
    );
}

#[tokio::test]
async fn retries_what_passes() {
    let w = World::new().await;
    let policy = w.aws.make_policy("managed", allowing("s3:*")).await;
    w.aws.next(2, "CreateRole", INVALID_PRINCIPAL);
    w.aws.next(2, "PutRolePolicy", Effect::THROTTLE);
    w.aws.next(
        2,
        "AttachRolePolicy",
        Effect::Fail(409, "ConcurrentModification", "Try later"),
    );
    w.aws.next(2, "UpdateAssumeRolePolicy", INVALID_PRINCIPAL);
    w.aws.next(
        2,
        "DeleteRole",
        Effect::Fail(409, "DeleteConflict", "Detach all policies first"),
    );

    let made = w
        .ensure(&role(
            "a",
            json!({"inline_policies": {"p": allowing("s3:*")}, "managed_policy_arns": [policy]}),
        ))
        .await
        .does("create");
    w.ensure(&role(
        "a",
        json!({"assume_role_policy": trusting(json!({"AWS": w.arn("role/new")}))}),
    ))
    .await
    .does("update");
    w.release(&user("a")).await.ok();
    w.delete(&made).await.ok();

    for action in [
        "CreateRole",
        "PutRolePolicy",
        "AttachRolePolicy",
        "UpdateAssumeRolePolicy",
        "DeleteRole",
    ] {
        assert_eq!(w.aws.count(action), 3, "{action}");
    }
    assert_eq!(
        w.metric(
            r#"ensured_aws_calls_total{account="default",action="iam:PutRolePolicy",outcome="throttled"}"#
        )
        .await,
        2.0
    );
}

#[tokio::test]
async fn a_lasting_refusal_is_a_424_in_the_words_of_aws() {
    let w = World::new().await;
    w.aws.always("CreateRole", INVALID_PRINCIPAL);
    assert_mentions(
        &w.ensure(&reader()).await.refused(424, "cloud_refused"),
        &["Invalid principal in policy"],
    );
    assert!(w.aws.count("CreateRole") < 12);
    assert_eq!(w.ground.db.count("resources").await, 0);

    w.aws.heal();
    w.aws.always(
        "PutRolePolicy",
        Effect::Fail(403, "AccessDenied", "Not authorized"),
    );
    assert_mentions(
        &w.ensure(&reader()).await.refused(424, "cloud_refused"),
        &["lacks iam:PutRolePolicy", "ensured iam-policy"],
    );
    assert_eq!(w.aws.role_names().await, NONE);
    assert_eq!(w.items("/v1/resources").await, json!([]));
}

#[tokio::test]
async fn a_refused_change_is_undone_and_the_earlier_declarations_stay_in_force() {
    let w = World::new().await;
    let old = |consumer| role(consumer, json!({"description": "old"}));
    w.ensure(&old("a")).await.ok();
    w.ensure(&old("b")).await.ok();
    let before = w.aws.role("shared").await;
    w.aws.always(
        "TagRole",
        Effect::Fail(409, "LimitExceeded", "Too many tags"),
    );
    let new = role(
        "a",
        json!({"description": "new", "inline_policies": {"p": allowing("s3:*")}, "tags": {"k": "v"}}),
    );

    assert_mentions(
        &w.ensure(&new.and(json!({"spec_version": 2})))
            .await
            .refused(424, "cloud_refused"),
        &["Too many tags"],
    );

    assert_eq!(w.aws.role("shared").await, before);
    w.aws.take_writes();
    w.reconcile().await;
    for consumer in ["a", "b"] {
        assert_eq!(
            w.replan(&old(consumer)).await.does("none")["warnings"],
            json!([])
        );
    }
    assert_eq!(w.aws.take_writes(), NONE);
    let events = w.items("/v1/events").await;
    assert_eq!(events.each("action")[..2], ["undo", "refused"]);
}

#[tokio::test]
async fn a_creator_outside_the_registry_can_win_the_race() {
    let w = World::new().await;
    w.aws.make_role("shared", trust()).await;
    w.aws.next(2, "GetRole", Effect::MISSING);
    w.ensure(&reader()).await.refused(409, "spec_conflict");
    assert_eq!(w.ground.db.count("resources").await, 0);

    w.aws.next(2, "GetRole", Effect::MISSING);
    assert_eq!(
        w.ensure(&role("a", json!({}))).await.does("adopt")["resource"]["origin"],
        "adopted"
    );
    assert_eq!(w.aws.take_writes(), ["CreateRole", "CreateRole"]);
}

#[tokio::test]
async fn follows_pages_even_when_they_are_short() {
    let w = World::new().await;
    let a = role(
        "a",
        json!({"inline_policies": {"one": allowing("s3:A"), "two": allowing("s3:B")}}),
    );
    w.ensure(&a).await.ok();
    let paged = Effect::rewrite(|call, _| {
        let (names, rest) = match call.parameters.get("Marker").map(String::as_str) {
            None => (
                "<member>one</member>",
                "<IsTruncated>true</IsTruncated><Marker>1</Marker>",
            ),
            Some("1") => ("", "<IsTruncated>true</IsTruncated><Marker>2</Marker>"),
            Some(_) => ("<member>two</member>", "<IsTruncated>false</IsTruncated>"),
        };
        let result = format!(
            "<ListRolePoliciesResult><PolicyNames>{names}</PolicyNames>{rest}</ListRolePoliciesResult>"
        );
        (
            200,
            format!("<ListRolePoliciesResponse>{result}</ListRolePoliciesResponse>"),
        )
    });
    w.aws.always("ListRolePolicies", paged);
    w.aws.take_calls();

    w.replan(&a).await.does("none");
    assert_eq!(w.aws.count("ListRolePolicies"), 3);
}

#[tokio::test]
async fn answers_from_postgres_while_aws_is_down_or_hangs() {
    let w = World::new().await;
    w.ensure(&reader()).await.ok();

    for (effect, consumer) in [(Effect::OUTAGE, "b"), (Effect::Hang, "c")] {
        w.aws.always("**", effect);
        // A replica that starts now cannot even ask who it is.
        let replica = w
            .replica(&[("ENSURED_MAX_AGE", "0"), ("ENSURED_FALLBACK_AFTER", "1s")])
            .await;
        assert_eq!(
            replica.plan(&reader()).await.does("none")["warnings"].each("code"),
            ["unverified"]
        );
        assert_eq!(
            replica.ensure(&user(consumer)).await.does("join")["warnings"].each("code"),
            ["unverified"]
        );
        replica.release(&user(consumer)).await.ok();
        replica.gets_ready().await;
        w.aws.heal();
    }
    w.aws.always("*", Effect::OUTAGE);
    w.ensure(&role("a", json!({"description": "new"})))
        .await
        .refused(503, "unavailable");
}

#[tokio::test]
async fn a_slow_resource_holds_up_no_other() {
    let w = World::with("", &[("ENSURED_DB_POOL", "1")]).await;
    w.aws.always(
        "Action=CreateRole&Version=2010-05-08&RoleName=shared",
        Effect::Hang,
    );
    let requests: Vec<Value> = (0..20).map(|n| role(&format!("c{n}"), json!({}))).collect();
    let slow = futures_util::future::join_all(requests.iter().map(|request| w.ensure(request)));
    let others = async {
        w.aws.sees("CreateRole").await;
        w.ensure(&reader().and(json!({"name": "other"})))
            .await
            .does("create");
        assert_eq!(w.aws.role_names().await, ["other"]);
        w.aws.heal();
    };

    let (slow, ()) = tokio::join!(slow, others);

    assert!(slow.iter().all(|reply| reply.status == 200));
}

#[tokio::test]
async fn a_stale_read_before_a_delete_leaves_no_orphan() {
    let w = World::new().await;
    let made = w
        .ensure(&role(
            "a",
            json!({"inline_policies": {"own": allowing("s3:*")}}),
        ))
        .await
        .ok();
    w.release(&user("a")).await.ok();
    w.aws.always("GetRole", Effect::MISSING);
    w.delete(&made).await.ok();
    assert_eq!(w.aws.role_names().await, NONE);
}

#[tokio::test]
async fn tags_that_show_late_do_not_make_a_new_resource_a_strangers() {
    let w = World::new().await;
    w.aws.next(
        1,
        "ListTagsForResource",
        Effect::rewrite(|_, _| (200, json!({"tags": {}}).to_string())),
    );
    let made = w
        .ensure(&request(
            "a",
            "log_group",
            "/app",
            json!({"retention_in_days": 7}),
        ))
        .await
        .does("create");
    assert_eq!(
        (&made["resource"]["origin"], &made["warnings"]),
        (&json!("created"), &json!([]))
    );
}
