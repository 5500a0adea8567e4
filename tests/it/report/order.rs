//! The reason for each step, and the one answer to whether a consumer is safe to destroy.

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
