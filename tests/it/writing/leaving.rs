//! A leaver's grant goes, unless a mere user may rely on it.

use super::*;

fn trusts(consumer: &str, service: &str) -> Value {
    let policy = trusting(json!({"Service": format!("{service}.amazonaws.com")}));
    let spec = json!({"trust_statements": {consumer: policy}});
    request(consumer, "iam_role", "shared", spec)
}

async fn trusted_services(w: &World) -> Vec<String> {
    let role = w.aws.role("shared").await;
    let trusted = ensured_core::policy::trust::trusted(&role["trust"]);
    let mut names: Vec<String> = trusted
        .iter()
        .map(|it| it.name.replace(".amazonaws.com", ""))
        .collect();
    names.sort();
    names
}

#[track_caller]
fn assert_is_placeholder(policy: &Value) {
    let statements = &policy["Statement"];
    assert_eq!(statements.each("Sid"), ["EnsuredPlaceholder"], "{policy}");
    assert_eq!(statements.each("Effect"), ["Deny"]);
}

#[tokio::test]
async fn a_retired_vendor_is_not_trusted_though_its_statement_was_the_only_one() {
    let w = World::new().await;
    let vendor = json!({"AWS": w.arn("root")});
    let spec = json!({"trust_statements": {"vendor": trusting(vendor)}});
    w.ensure(&request("vendor", "iam_role", "shared", spec))
        .await
        .ok();
    w.ensure(&user("u")).await.ok();

    w.post("/v1/consumers/retire", &json!({"consumers": "vendor"}))
        .await
        .ok();

    assert_is_placeholder(&w.aws.role("shared").await["trust"]);
    w.reconcile().await;
    assert_eq!(findings(&w).await, ["ownerless"]);
    w.ensure(&trusts("b", "lambda")).await.does("update");
    let policy = w.aws.role("shared").await["trust"].take();
    assert_eq!(policy["Statement"].each("Sid"), ["BViaEnsured"]);
}

#[tokio::test]
async fn the_last_statement_of_a_managed_policy_goes_too() {
    let w = World::new().await;
    let spec = json!({"policy_statements": {"a": allowing("s3:*")}});
    let a = request("a", "iam_policy", "shared", spec);
    w.ensure(&a).await.ok();

    let released = w.release(&a).await.ok();

    assert_eq!(warned(&released), NONE);
    let arn = json!({"PolicyArn": w.arn("policy/shared")});
    let policy = w.aws.iam("GetPolicy", arn.clone()).await;
    let version = arn.and(json!({"VersionId": xml(&policy, "DefaultVersionId")[0]}));
    let version = w.aws.iam("GetPolicyVersion", version).await;
    let text = percent_encoding::percent_decode_str(xml(&version, "Document")[0]);
    assert_is_placeholder(&serde_json::from_slice(&text.collect::<Vec<u8>>()).unwrap());
}

#[tokio::test]
async fn a_service_stays_trusted_until_the_last_mere_user_leaves() {
    let w = World::new().await;
    let a = trusts("a", "ecs-tasks");
    for request in [&a, &trusts("b", "lambda"), &user("u"), &user("v")] {
        w.ensure(request).await.ok();
    }

    let released = w.release(&a).await.ok();

    assert_eq!(trusted_services(&w).await, ["ecs-tasks", "lambda"]);
    assert_eq!(warned(&released), ["left_behind"]);
    assert_eq!(findings(&w).await, ["released_parts"]);
    w.release(&user("u")).await.ok();
    w.collect().await;
    assert_eq!(trusted_services(&w).await, ["ecs-tasks", "lambda"]);
    w.release(&user("v")).await.ok();
    assert_eq!(trusted_services(&w).await, ["lambda"]);
    assert_eq!(findings(&w).await, NONE);
}

#[tokio::test]
async fn on_release_remove_takes_a_service_off_in_spite_of_a_mere_user() {
    let w = World::new().await;
    let a = trusts("a", "ecs-tasks").and(json!({"on_release": "remove"}));
    for request in [&a, &trusts("b", "lambda"), &user("u")] {
        w.ensure(request).await.ok();
    }

    let released = w.release(&a).await.ok();

    assert_eq!(trusted_services(&w).await, ["lambda"]);
    assert_eq!(warned(&released), NONE);
}

#[tokio::test]
async fn a_records_last_value_stays_until_its_mere_user_leaves() {
    let w = World::new().await;
    let zone = w.aws.make_zone("example.com").await;
    let name = format!("{zone}/www.example.com/CNAME");
    let values = async || w.aws.record_values(&zone, "www.example.com", "CNAME").await;
    let spec = json!({"records": ["site.example.net."]});
    let a = request("a", "route53_record", &name, spec);
    let u = request("u", "route53_record", &name, Value::Null);
    w.ensure(&a).await.ok();
    w.ensure(&u).await.ok();

    let released = w.release(&a).await.ok();

    assert_eq!(values().await, ["site.example.net."]);
    assert_eq!(warned(&released), ["left_behind"]);
    assert_eq!(findings(&w).await, ["ownerless", "released_parts"]);
    w.release(&u).await.ok();
    assert_eq!(values().await, NONE);
}

#[tokio::test]
async fn a_grant_goes_from_a_bucket_whose_tags_were_replaced_by_hand() {
    for is_noticed_first in [false, true] {
        let w = World::with_clock("", &[]).await;
        let document = shared_by(&w, "s3_bucket", &["a", "b"]).await;
        let_the_lag_pass(&w).await;
        let tags = "<Tagging><TagSet><Tag><Key>cost</Key><Value>x</Value></Tag></TagSet></Tagging>";
        w.aws.put_on_bucket("?tagging", tags).await;
        if is_noticed_first {
            w.reconcile().await;
        }

        w.release(&document.entry("a", "a")).await.ok();

        assert_eq!(document.marks().await, ["b"], "{is_noticed_first}");
    }
}
