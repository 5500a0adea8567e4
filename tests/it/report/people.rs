//! People who sign in at a real issuer, in the report and on the command line.

use std::process::Stdio;

use reqwest::Method;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::issuer::{Issuer, parameter};
use super::*;

const RULES: &str = r#"
[[sign_in.rules]]
claims = { email = "root@example.com" }
permissions = "admin"
consumers = "*"
resources = "*"

[[sign_in.rules]]
claims = { groups = "team-*" }
permissions = "contribute"
consumers = "{groups}/*"
resources = "s3_bucket/*"

[[sign_in.rules]]
claims = { groups = "on-call" }
permissions = "contribute"
consumers = "pager"
resources = "s3_bucket/*"

[[sign_in.rules]]
claims = { groups = "staff" }
permissions = "read"
consumers = "*"
resources = "*"
"#;

pub async fn company_with_issuer() -> (World, Issuer) {
    let issuer = Issuer::start(&[
        json!({"sub": "1", "email": "payer@example.com", "groups": ["team-payments", "staff"]}),
        json!({"sub": "2", "email": "both@example.com", "groups": ["team-ads", "team-*", "team-search", "on-call", "staff"]}),
        json!({"sub": "3", "email": "root@example.com", "email_verified": false}),
        json!({"sub": "4", "email": "root@example.com", "email_verified": true}),
    ])
    .await;
    (World::with(&(issuer.table() + RULES), &[]).await, issuer)
}

/// From a page that offers the company's sign-in.
pub async fn sign_in_as(browser: &Browser, subject: &str) {
    browser.click("a.button").await;
    browser.enter("input[name=sub]", subject).await;
}

pub async fn comes_to_say(browser: &Browser, selector: &str, words: &str) {
    eventually(words, async || {
        browser
            .texts(selector)
            .await
            .concat()
            .contains(words)
            .then_some(())
    })
    .await
}

/// Goes to the issuer and back without a browser. Gives the cookie, and the callback that is yet to be opened.
async fn answered(w: &World, start: &str, subject: &str) -> (String, String) {
    let header = |reply: &Reply, name: &str| reply.headers[name].to_str().unwrap().to_owned();
    let begun = Reply::to(w.bare(Method::GET, start)).await;
    assert_eq!(
        parameter(&header(&begun, "location"), "code_challenge_method"),
        "S256"
    );
    let at_issuer = Api::new(&header(&begun, "location"), "").bare(Method::POST, "");
    let back = Reply::to(
        at_issuer
            .header("content-type", "application/x-www-form-urlencoded")
            .body(format!("sub={subject}")),
    )
    .await;
    (
        header(&begun, "set-cookie")
            .split(';')
            .next()
            .unwrap()
            .to_owned(),
        header(&back, "location").replace(&w.url, ""),
    )
}

async fn open(w: &World, (cookie, callback): &(String, String)) -> Reply {
    Reply::to(w.bare(Method::GET, callback).header("cookie", cookie)).await
}

#[tokio::test]
async fn a_wrong_state_a_wrong_nonce_and_a_replayed_code_are_refused_in_the_browser() {
    let (w, issuer) = company_with_issuer().await;
    let browser = Browser::start().await;
    let refused = async |why: &str| {
        comes_to_say(&browser, "[role=alert]", why).await;
        browser.open(&w.url).await;
        assert_eq!(browser.texts("h1").await, ["Sign in"]);
    };

    // Someone else's answer, in a browser that has begun no sign-in, and then in one that has.
    let (_, theirs) = answered(&w, "/sign-in/start", "2").await;
    browser.open(&format!("{}{theirs}", w.url)).await;
    refused("began in another browser").await;
    browser.click("a.button").await;
    comes_to_say(&browser, "h1", "Authorize").await;
    browser.open(&format!("{}{theirs}", w.url)).await;
    refused("the state of another sign-in").await;

    // Their code under this browser's own state.
    browser.click("a.button").await;
    comes_to_say(&browser, "h1", "Authorize").await;
    let state = parameter(browser.eval("location.href").await.text(), "state");
    browser
        .open(&format!(
            "{}/sign-in/callback?state={state}&code={}",
            w.url,
            parameter(&theirs, "code")
        ))
        .await;
    refused("PKCE").await;

    issuer.relay.lock().unwrap().swaps_nonce = true;
    sign_in_as(&browser, "1").await;
    refused("nonce").await;
    issuer.relay.lock().unwrap().swaps_nonce = false;

    // Even with the cookie of the sign-in that it was for.
    let used = answered(&w, "/sign-in/start", "1").await;
    assert_eq!(open(&w, &used).await.status, 303);
    let (name, value) = used.0.split_once('=').unwrap();
    browser
        .devtools(
            "Network.setCookie",
            json!({"name": name, "value": value, "url": w.url, "httpOnly": true}),
        )
        .await;
    for (is_careless, why) in [(false, "invalid_grant"), (true, "has been used already")] {
        issuer.relay.lock().unwrap().takes_codes_again = is_careless;
        browser.open(&format!("{}{}", w.url, used.1)).await;
        refused(why).await;
    }
    assert_eq!(w.ground.db.count("tokens").await, 1);
}

#[tokio::test]
async fn claims_give_what_their_rules_say_and_an_unverified_address_nothing() {
    let (w, _issuer) = company_with_issuer().await;
    for subject in ["2", "4"] {
        let reply = open(
            &w,
            &answered(&w, "/sign-in/start?next=//example.com", subject).await,
        )
        .await;
        assert_eq!(reply.headers["location"], "/");
    }
    let unverified = open(&w, &answered(&w, "/sign-in/start", "3").await).await;
    assert_eq!(unverified.status, 403);
    assert_mentions(
        &unverified.text,
        &["no rule", "has not verified your address"],
    );

    let tokens = w.items("/v1/tokens").await;
    assert_eq!(
        tokens.each("name"),
        ["person:both@example.com", "person:root@example.com"]
    );
    assert_eq!(
        [
            &tokens[0]["consumers"],
            &tokens[0]["resources"],
            &tokens[1]["permissions"]
        ],
        [
            &json!(["team-ads/*", "team-search/*", "pager"]),
            &json!(["s3_bucket/*"]),
            &json!(["admin"])
        ]
    );
    assert_eq!(
        w.ground
            .db
            .count("tokens where expires_at between now() + '7 h' and now() + '8 h'")
            .await,
        2
    );
}

#[tokio::test]
async fn claims_that_the_id_token_lacks_come_from_the_same_persons_profile() {
    let issuer = Issuer::start(&[
        json!({"sub": "thin"}),
        json!({"sub": "staff", "groups": ["staff"]}),
        json!({"sub": "whole", "email": "whole@example.com", "groups": ["staff"]}),
    ])
    .await;
    let w = World::with(&(issuer.table() + RULES), &[]).await;
    let root = json!({"email": "root@example.com"});
    for (subject, profile, status) in [
        ("thin", None, 403),
        (
            "thin",
            Some(json!({"sub": "thin", "email": "ads@example.com", "groups": ["team-ads"]})),
            303,
        ),
        (
            "thin",
            Some(
                root.clone()
                    .and(json!({"sub": "thin", "email_verified": false})),
            ),
            403,
        ),
        ("thin", Some(root.and(json!({"sub": "another"}))), 503),
        ("staff", Some(Value::Null), 503),
        ("whole", Some(Value::Null), 303),
        (
            "staff",
            Some(json!({"sub": "staff", "groups": ["team-ads"]})),
            303,
        ),
    ] {
        issuer.relay.lock().unwrap().profile = profile;
        let reply = open(&w, &answered(&w, "/sign-in/start", subject).await).await;
        assert_eq!(reply.status, status, "{}", reply.text);
    }

    let tokens = w.items("/v1/tokens").await;
    assert_eq!(
        tokens.each("name"),
        [
            "person:ads@example.com",
            "person:whole@example.com",
            "person:staff"
        ]
    );
    assert_eq!(
        [&tokens[0]["consumers"], &tokens[2]["permissions"]],
        [&json!(["team-ads/*"]), &json!(["read"])]
    );
}

#[tokio::test]
async fn login_gives_the_command_line_a_token_for_a_code_that_works_once_and_nowhere_else() {
    let (w, _issuer) = company_with_issuer().await;
    let begin = async || {
        let mut login = tokio::process::Command::from(command(env!("CARGO_BIN_EXE_ensured")));
        login
            .args(["login", "--url", &w.url])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = login.kill_on_drop(true).spawn().unwrap();
        let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
        said.next_line().await.unwrap();
        let link = said.next_line().await.unwrap().unwrap().replace(&w.url, "");
        let paste = async move |code: &str| {
            child
                .stdin
                .take()
                .unwrap()
                .write_all(code.as_bytes())
                .await
                .unwrap();
            let ended = child.wait_with_output().await.unwrap();
            drop(said);
            (
                ended.status.code(),
                String::from_utf8(ended.stdout).unwrap(),
            )
        };
        (link, paste)
    };
    let ((link, own), (_, other)) = (begin().await, begin().await);
    let shown = open(&w, &answered(&w, &link, "1").await).await;
    let code = Page::of(&shown).says(".snippet");
    assert!(!format!("{:?}", shown.headers).contains("ensured_session"));

    assert_eq!(other(&format!("{code}\n")).await, (Some(5), String::new()));
    let (exit, token) = own(&format!(" {} \r\n", code.to_uppercase())).await;

    let person = w.with_token(token.trim());
    assert_eq!(
        (
            exit,
            w.ground.db.count("passes where purpose = 'login'").await
        ),
        (Some(0), 0)
    );
    person
        .ensure(&request(
            "team-payments/api",
            "s3_bucket",
            &w.aws.bucket_name(),
            json!({}),
        ))
        .await
        .does("create");
    person
        .ensure(&role("team-payments/api", json!({})))
        .await
        .refused(403, "forbidden");
    assert_eq!(
        w.items("/v1/events").await.each("actor"),
        ["person:payer@example.com"]
    );
    assert_eq!(
        Reply::to(w.bare(Method::GET, &link[..link.len() - 2]))
            .await
            .status,
        400
    );
}

#[tokio::test]
async fn a_rule_that_any_stranger_at_google_would_match_is_refused() {
    let dir = scratch();
    for (claims, exit) in [("email_verified = 'true'", 1), ("hd = 'example.com'", 0)] {
        let table = format!(
            "[sign_in]\nurl = 'https://accounts.google.com'\nclient_id = 'ensured'\n\
             [[sign_in.rules]]\nclaims = {{ {claims} }}\npermissions = 'read'\nconsumers = '*'\nresources = '*'"
        );
        let checked = ensured(
            &["config", "check", &write_in(&dir, "ensured.toml", table)],
            &[],
        )
        .await
        .exits(exit);
        assert_eq!(checked.said().contains("anyone with an account"), exit == 1);
    }
}
