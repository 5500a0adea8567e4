//! The reason for each step, and the one answer to whether a consumer is safe to destroy.

use std::collections::BTreeSet;

use super::company::SHARED_ROLE;
use super::*;

#[tokio::test]
async fn each_step_has_its_reason_and_a_cycle_names_its_uses() {
    let company = company().await;
    let link = "/order?consumer=prod/orders/web";
    assert_mentions(
        &Page::at(&company.admin, link)
            .await
            .says(".step:last-child .reasons"),
        &[
            &format!(
                "prod/orders/web needs iam_role {SHARED_ROLE}, which any one of 40 can create:"
            ),
            "and 37 more",
        ],
    );
    let uses = [
        "prod/payments/config needs iam_policy payments-api-access, which only prod/payments/iam can create",
        "prod/payments/iam needs published payments/api/database, which only prod/payments/config can create",
    ];
    assert_mentions(
        &Page::at(&company.admin, "/order").await.says(".cycle"),
        &uses,
    );
    assert_mentions(&company.admin.cli(&["order"]).await.exits(4).stdout, &uses);
    let why = company
        .admin
        .cli(&["order", "prod/orders/web", "--why"])
        .await
        .ok();
    assert_mentions(&why.stdout, &["any one of 40"]);

    let hidden = company.scoped.get("/v1/order").await.text;
    assert!(
        hidden.contains("prod/orders/iam") && !hidden.contains("payments"),
        "{hidden}"
    );
}

#[tokio::test]
async fn the_page_the_order_the_list_the_picture_and_the_export_name_the_same_waiters() {
    let w = World::new().await;
    let published =
        |consumer: &str, name: &str, spec: Value| request(consumer, "published", name, spec);
    let value = json!({"outputs": {"host": "db"}});
    for request in [
        published("base", "network", value.clone()),
        published("middle", "network", Value::Null),
        published("middle", "database", value),
        published("top", "database", Value::Null),
        request(
            "base",
            "iam_policy",
            "reader",
            json!({"policy": allowing("s3:Get*")}),
        ),
        role(
            "attacher",
            json!({"managed_policy_arns": [w.arn("policy/reader")]}),
        )
        .and(json!({"name": "own"})),
        // Another can create the role, so its user does not wait on `base`.
        role("base", json!({})),
        role("second", json!({})),
        user("bystander"),
    ] {
        w.ensure(&request).await.ok();
    }
    let (page, all) = (
        Page::at(&w, "/consumer?name=base").await,
        ["attacher", "base", "middle", "top"].map(str::to_owned),
    );
    let with_itself = |names: Vec<String>| {
        Vec::from_iter(BTreeSet::from_iter(
            names.into_iter().chain([all[1].clone()]),
        ))
    };
    let owned =
        |list: &Value, member: &str| list.each(member).into_iter().map(str::to_owned).collect();
    let mut nodes = w.get("/export?consumer=base").await.ok()["nodes"].take();
    nodes
        .as_array_mut()
        .unwrap()
        .retain(|node| node["kind"] == "consumer");
    let whole = w.get("/v1/order?destroy=true").await.ok();
    assert!(whole["waves"].to_string().contains("bystander"));

    for names in [
        page.texts("#waiting li a[href^='/consumer']"),
        page.texts("svg .consumer title"),
        Page::at(&w, "/order?consumer=base&destroy=true")
            .await
            .texts(".step .chips a"),
        owned(&w.items("/v1/consumers?waits_on=base").await, "consumer"),
        owned(&nodes, "name"),
    ] {
        assert_eq!(with_itself(names), all);
    }
    assert_eq!(
        page.says("#waiting li"),
        "top needs published database, which only middle can create attacher needs iam_policy reader, which only base can create \
         middle needs published network, which only base can create"
    );
}
