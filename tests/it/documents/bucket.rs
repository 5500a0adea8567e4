//! A bucket's policy, notifications and lifecycle rules.

use futures_util::future::join_all;

use super::*;

/// With its events out of order and an empty filter, which the registry's own form would tidy.
fn foreign_notification(w: &World) -> String {
    format!(
        "<Id>by hand</Id><Queue>{}</Queue><Event>s3:ObjectRemoved:Delete</Event><Event>s3:ObjectAcl:Put</Event>\
         <Filter><S3Key><FilterRule><Name>Suffix</Name><Value/></FilterRule></S3Key></Filter>",
        w.aws.regional("sqs", "hand")
    )
}

/// Gives its policy, whose statements lack a Sid or repeat one.
async fn make_by_hand(w: &World) -> Value {
    w.aws.make_queue("hand").await;
    w.aws.put_on_bucket("", "").await;
    let named = reads_objects(w, "twin").and(json!({"Sid": "the same"}));
    let policy = json!({"Version": "2008-10-17", "Id": "by hand", "Statement": [reads_objects(w, "hand"), named, named]});
    w.aws.put_on_bucket("?policy", &policy.to_string()).await;
    let notifications = format!(
        "<NotificationConfiguration><QueueConfiguration>{}</QueueConfiguration><EventBridgeConfiguration/></NotificationConfiguration>",
        foreign_notification(w)
    );
    w.aws.put_on_bucket("?notification", &notifications).await;
    policy
}

#[tokio::test]
async fn forty_consumers_on_two_replicas_add_to_a_bucket_that_was_made_by_hand() {
    let w = World::new().await;
    let (replica, foreign) = (w.replica(&[]).await, make_by_hand(&w).await);
    let names: Vec<String> = (10..50).map(|n| format!("c{n}")).collect();
    for name in &names {
        w.aws.make_queue(name).await;
    }
    let requests: Vec<Value> = names.iter().map(|name| contributes(&w, name)).collect();
    assert_mentions(
        &w.ensure(&requests[0]).await.refused(409, "spec_conflict"),
        &["take_over"],
    );
    w.ensure(&taking_over(&on_bucket(&w, "platform", json!({}))))
        .await
        .does("adopt");
    assert_eq!(w.aws.take_writes(), NONE);

    let servers = [&w.server, &replica].into_iter().cycle();
    for reply in join_all(
        requests
            .iter()
            .zip(servers)
            .map(|(request, server)| server.ensure(request)),
    )
    .await
    {
        assert_eq!(warned(&reply.does("update")), NONE);
    }
    let writes = w.aws.take_writes().len();
    println!("{writes} writes for {} consumers", names.len());
    assert!(writes < names.len(), "{writes} writes");

    let mut policy = w.aws.bucket_policy().await;
    let own = policy["Statement"].as_array_mut().unwrap().split_off(3);
    assert_eq!(
        (policy, principals(&json!({"Statement": own}))),
        (foreign.clone(), names.clone())
    );
    assert_eq!(notified(&w).await[1..], names);
    assert_mentions(
        &w.aws.of_bucket("notification").await,
        &[&foreign_notification(&w), "<EventBridgeConfiguration"],
    );

    for reply in join_all(requests.iter().map(|request| w.release(request))).await {
        reply.ok();
    }
    w.reconcile().await;
    assert_eq!(
        (w.aws.bucket_policy().await, notified(&w).await),
        (foreign, vec!["by hand".to_owned()])
    );
}

#[tokio::test]
async fn not_even_a_take_over_changes_a_foreign_entry() {
    let w = World::new().await;
    make_by_hand(&w).await;
    let entry = json!({"queue_arn": w.aws.make_queue("a").await, "events": CREATED});
    for request in [
        on_bucket(&w, "a", json!({"notifications": {"by hand": entry}})),
        on_bucket(&w, "a", json!({})).and(json!({"remove": ["notifications.by hand"]})),
    ] {
        assert_mentions(
            &w.ensure(&taking_over(&request))
                .await
                .refused(409, "spec_conflict"),
            &["never changes an entry"],
        );
    }
    assert_eq!(w.aws.take_writes(), NONE);
}

#[tokio::test]
async fn overlapping_notifications_are_refused_in_the_plan_with_the_other_consumer() {
    let w = World::new().await;
    w.aws.make_queue("thumbnails").await;
    w.ensure(&contributes(&w, "thumbnails"))
        .await
        .does("create");
    let entry = json!({"topic_arn": w.aws.regional("sns", "all"), "events": "objectcreated:put", "filter_suffix": ".png"});
    let refusal = w
        .plan(&on_bucket(
            &w,
            "audit",
            json!({"notifications": {"all": entry}}),
        ))
        .await
        .refused(409, "spec_conflict");
    assert_mentions(
        &refusal,
        &[
            "notifications.all",
            "thumbnails",
            "s3:ObjectCreated:Put",
            "thumbnails/….png",
        ],
    );
}

#[tokio::test]
async fn lifecycle_rules_add_up_and_warn_of_loss() {
    let w = World::new().await;
    w.aws.put_on_bucket("", "").await;
    let foreign = "<Expiration><Days>9</Days></Expiration><ID>old</ID><Filter><And><Prefix>tmp/</Prefix></And></Filter><Status>Disabled</Status>";
    w.aws
        .put_on_bucket(
            "?lifecycle",
            &format!("<LifecycleConfiguration><Rule>{foreign}</Rule></LifecycleConfiguration>"),
        )
        .await;
    let rules = json!({
        "drafts": {"prefix": "drafts/", "expiration_days": "7", "tags": null, "transitions": []},
        "cold": {"object_size_greater_than": 9, "transitions": [{"date": "2030-01-31", "storage_class": "glacier"}],
            "noncurrent_transitions": [{"days": 1, "storage_class": "GLACIER", "newer_noncurrent_versions": 2}]},
    });
    let request = taking_over(&on_bucket(&w, "a", json!({"lifecycle_rules": rules})));
    let planned = w.plan(&request).await.does("update");
    assert_eq!(warned(&planned), ["data_loss"]);
    assert_mentions(
        planned["warnings"][0]["message"].text(),
        &["7 days", "`drafts/`"],
    );
    w.ensure(&request).await.ok();
    w.replan(&request).await.does("none");
    let written = w.aws.of_bucket("lifecycle").await;
    assert_eq!(xml(&written, "ID"), ["old", "cold", "drafts"]);
    let put = w
        .aws
        .take_calls()
        .into_iter()
        .find(|call| call.action == "PutBucketLifecycle")
        .unwrap();
    assert!(
        put.headers
            .contains_key("x-amz-transition-default-minimum-object-size")
    );
    w.release(&request).await.ok();
    assert_eq!(xml(&w.aws.of_bucket("lifecycle").await, "Rule"), [foreign]);
}

#[tokio::test]
async fn a_bucket_is_never_collected_or_emptied() {
    let w = World::new().await;
    let request = on_bucket(&w, "a", json!({}));
    let made = w.ensure(&request).await.does("create");
    w.aws.put_on_bucket("/photo", "x").await;
    w.release(&request).await.ok();
    w.collect().await;
    assert_mentions(
        &w.delete(&made).await.refused(409, "in_use"),
        &["never empties"],
    );
    assert_eq!(w.aws.take_writes(), ["CreateBucket"]);
}

#[tokio::test]
async fn a_public_grant_and_a_lock_out_are_refused() {
    let w = World::new().await;
    let arn = format!("arn:aws:s3:::{}", w.aws.bucket_name());
    let asks =
        |statement: &Value| on_bucket(&w, "a", json!({"policy_statements": {"a": statement}}));
    let public = reads_objects(&w, "a").and(json!({"Principal": "*"}));
    assert_mentions(
        &w.ensure(&asks(&public)).await.refused(403, "guardrail"),
        &["public_grant"],
    );
    let denial = json!({"Effect": "Deny", "Principal": "*", "Action": "s3:*", "Resource": [arn, format!("{arn}/*")],
        "Condition": {"StringNotEquals": {"aws:SourceVpce": "vpce-1"}}});
    assert_mentions(
        &w.ensure(&asks(&denial)).await.refused(403, "guardrail"),
        &["service_lock_out"],
    );
    assert_eq!(w.aws.take_writes(), NONE);
    let only_tls = denial
        .clone()
        .and(json!({"Condition": {"Bool": {"aws:SecureTransport": false}}}));
    w.ensure(&asks(&only_tls)).await.does("create");
    assert_mentions(
        &w.ensure(&asks(&denial)).await.refused(403, "guardrail"),
        &["service_lock_out"],
    );
}

#[tokio::test]
async fn a_bucket_of_another_region_or_account_is_told_as_that() {
    let w = World::new().await;
    let request = on_bucket(&w, "a", json!({"tags": {"a": "b"}}));
    let abroad = request.clone().and(json!({"region": "eu-west-1"}));
    w.ensure(&abroad).await.does("create");
    assert_mentions(
        &w.ensure(&request).await.refused(424, "cloud_refused"),
        &["is in eu-west-1"],
    );
    w.aws.always(
        "GetBucketLocation",
        Effect::Fail(403, "AccessDenied", "Access Denied"),
    );
    assert_mentions(
        &w.ensure(&request).await.refused(424, "cloud_refused"),
        &["another AWS account"],
    );
    let mut calls = w
        .aws
        .take_calls()
        .into_iter()
        .filter(|call| call.action != "CreateBucket");
    assert!(calls.all(|call| call.headers["x-amz-expected-bucket-owner"] == w.aws.account));
}
