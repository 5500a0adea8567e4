//! Approving, denying, revoking and freezing in the report, and only from its own pages.

use axum::response::Html;
use reqwest::Method;

use super::people::{comes_to_say, company_with_issuer, sign_in_as};
use super::*;

fn reading(w: &World) -> Value {
    json!({"Effect": "Allow", "Principal": {"AWS": w.arn("root")}, "Action": "s3:GetObject", "Resource": format!("arn:aws:s3:::{}/*", w.aws.bucket_name())})
}

fn bucket(w: &World, consumer: &str, spec: Value) -> Value {
    request(consumer, "s3_bucket", &w.aws.bucket_name(), spec)
}

#[tokio::test]
async fn an_engineer_signs_in_sees_the_teams_scope_and_approves_what_a_waiting_apply_then_finishes()
{
    let (w, _issuer) = company_with_issuer().await;
    let made = w
        .ensure(&bucket(&w, "team-payments/api", json!({})))
        .await
        .ok();
    w.ensure(&role("team-search/api", json!({}))).await.ok();
    let (name, statement) = (w.aws.bucket_name(), reading(&w));
    let main = format!(
        "module \"bucket\" {{\nsource = \"../../modules/s3-bucket\"\nREGISTRY\nconsumer = \"team-ads/api\"\nwait = 120\n\
         bucket = \"{name}\"\npolicy_statements = {{ ads = jsonencode({statement}) }}\n}}\n"
    );
    let ads = Terraform::new(&w, "terraform", "ads", &main)
        .await
        .with_token(&w.team("team-ads/api").await.token);
    let browser = Browser::start().await;
    browser.open(&format!("{}/consumers", w.url)).await;

    sign_in_as(&browser, "1").await;

    browser.reaches("/consumers").await;
    assert_eq!(
        browser.texts("header span, td:first-child a").await,
        ["person:payer@example.com", "team-payments/api"]
    );
    let approving = async {
        let id = eventually("the request", async || {
            w.items("/v1/approvals").await[0]["id"]
                .as_str()
                .map(str::to_owned)
        })
        .await;
        // Another port of the same host is another origin, and is sent the cookie.
        let forged = format!(
            "<form method=post action='{}/approvals/{id}'><button name=answer value=approve>Win</button></form>",
            w.url
        );
        browser
            .open(&serve(axum::Router::new().fallback(async move || Html(forged.clone()))).await)
            .await;
        browser.click("button").await;
        comes_to_say(&browser, "main", "came from another site").await;
        assert_eq!(w.items("/v1/approvals").await.each("status"), ["pending"]);

        browser.open(&w.url).await;
        assert_eq!(
            browser.texts("#resources td:first-child a").await,
            [name.as_str()]
        );
        browser.click("#attention .notice a").await;
        comes_to_say(&browser, ".approval pre", "gains s3:GetObject").await;
        browser.enter("[name=reason]", "for the audit").await;
        browser.click("[value=approve]").await;
        comes_to_say(
            &browser,
            ".approval",
            "Approved by person:payer@example.com: for the audit",
        )
        .await;
    };
    tokio::join!(ads.apply(), approving).0.ok();
    assert_eq!(
        w.aws.bucket_policy().await["Statement"][0]["Sid"],
        "AdsViaEnsured"
    );

    browser.open(&format!("{}{}", w.url, page_of(&made))).await;
    comes_to_say(&browser, "#access", "approved by person:payer@example.com").await;
    browser.enter("#incident [name=reason]", "a leak").await;
    comes_to_say(&browser, "[data-code=frozen]", "a leak").await;
    browser.click("[action$=revoke] button").await;
    comes_to_say(&browser, "main pre", "loses s3:GetObject").await;
    assert_mentions(&w.aws.of_bucket("policy").await, &["AdsViaEnsured"]);
    browser.click("[value=revoke]").await;
    browser.reaches(&page_of(&made)).await;
    assert!(!w.aws.of_bucket("policy").await.contains("AdsViaEnsured"));
    browser.click("[action$=thaw] button").await;
    comes_to_say(&browser, "#history", "thawed").await;
    assert_eq!(
        w.items("/v1/events?actor=person:payer")
            .await
            .each("action"),
        ["thaw", "revoke", "freeze", "approve"]
    );
}

#[tokio::test]
async fn a_form_needs_its_own_sessions_token_and_the_routes_permission() {
    let w = World::new().await;
    let (payments, ads) = (w.team("payments").await, w.team("ads").await);
    let page = page_of(
        &payments
            .ensure(&bucket(&w, "payments", json!({"tags": {"a": "b"}})))
            .await
            .ok(),
    );
    let asking = bucket(
        &w,
        "ads",
        json!({"policy_statements": {"ads": reading(&w)}}),
    );
    let decision = format!(
        "/approvals/{}",
        ads.ensure(&asking).await.body["approval_id"].text()
    );
    let token_of = async |api: &Api| {
        Page::at(api, &page)
            .await
            .attributes("[name=form_token]", "value")
            .pop()
    };
    let (own, others) = (
        token_of(&payments).await.unwrap(),
        token_of(&w).await.unwrap(),
    );
    assert_eq!(token_of(&ads).await, None);
    let post = |api: &Api, path: &str, token: &str, site: &str| {
        let form = api
            .bare(Method::POST, path)
            .bearer_auth(&api.token)
            .header("sec-fetch-site", site);
        Reply::to(form.body(format!(
            "form_token={token}&answer=deny&part=tags.a&reason=not+all+of+it"
        )))
    };
    let events = w.ground.db.count("events").await;
    let of_ads = hex::encode(<sha2::Sha256 as sha2::Digest>::digest(format!(
        "form {}",
        ads.token
    )));

    for path in ["revoke", "freeze", "thaw"]
        .map(|verb| format!("{page}/{verb}"))
        .iter()
        .chain([&decision])
    {
        for (api, token, site, why) in [
            (&payments, "", "same-origin", "another site"),
            (&payments, &others, "same-origin", "another site"),
            (&payments, &own, "same-site", "another site"),
            (&ads, &of_ads, "same-origin", "The token"),
        ] {
            let reply = post(api, path, token, site).await;
            assert_eq!(reply.status, 403, "{path}");
            assert_mentions(&reply.text, &[why]);
        }
    }
    assert_eq!(w.ground.db.count("events").await, events);

    assert_eq!(
        post(&payments, &decision, &own, "same-origin").await.status,
        303
    );
    assert_mentions(&ads.ensure(&asking).await.text, &["not all of it"]);
    let signed_out = Reply::to(w.bare(Method::POST, &decision)).await;
    assert_eq!(
        Page::of(&signed_out).attributes("[name=next]", "value"),
        ["/approvals"]
    );
}
