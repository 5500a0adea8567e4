//! Signing in and out.

use reqwest::Method;

use super::*;

async fn with_cookie(w: &World, path: &str, cookie: &str) -> Reply {
    Reply::to(w.bare(Method::GET, path).header("cookie", cookie)).await
}

async fn sign_in(w: &World, form: String) -> Reply {
    Reply::to(w.bare(Method::POST, "/sign-in").body(form)).await
}

fn cookie_of(reply: &Reply) -> &str {
    reply.headers["set-cookie"]
        .to_str()
        .unwrap()
        .split(';')
        .next()
        .unwrap()
}

#[tokio::test]
async fn a_session_is_only_for_the_report_and_ends_with_its_token() {
    let w = World::new().await;
    let reader = w.grant("read", "*", "*").await;
    let entered = sign_in(&w, format!("token={}&next=/order", reader.token)).await;
    assert_mentions(
        entered.headers["set-cookie"].to_str().unwrap(),
        &["HttpOnly", "SameSite=Lax"],
    );
    assert_eq!(
        (entered.status, entered.headers["location"].as_bytes()),
        (303, b"/order".as_slice())
    );
    let cookie = cookie_of(&entered);

    let page = with_cookie(&w, "/", cookie).await;
    assert_eq!(page.status, 200);
    assert!(
        page.headers["content-security-policy"]
            .to_str()
            .unwrap()
            .starts_with("default-src 'none'")
    );
    with_cookie(&w, "/v1/resources", cookie)
        .await
        .refused(401, "unauthenticated");
    w.with_token(cookie.split_once('=').unwrap().1)
        .get("/v1/resources")
        .await
        .refused(401, "unauthenticated");
    for elsewhere in [
        "//example.com",
        "/%5Cexample.com",
        "https://example.com",
        "/%09/example.com",
        "/%0Ax",
        "/%23%0A",
    ] {
        assert_eq!(
            sign_in(&w, format!("token={}&next={elsewhere}", reader.token))
                .await
                .headers["location"],
            "/"
        );
    }
    let forged = w
        .bare(Method::POST, "/sign-in")
        .header("sec-fetch-site", "cross-site")
        .body(format!("token={}", w.token));
    assert_eq!(Reply::to(forged).await.status, 403);

    let link = reader.post("/v1/sign-in-links", &json!({})).await.ok();
    let follow = async || Reply::to(w.bare(Method::GET, link["path"].text())).await;
    let (first, second) = (follow().await, follow().await);
    assert_eq!((first.status, second.status), (303, 401));
    Reply::to(
        w.bare(Method::POST, "/sign-out")
            .header("cookie", cookie_of(&first)),
    )
    .await;
    assert_eq!(with_cookie(&w, "/", cookie_of(&first)).await.status, 401);

    w.cli(&["token", "revoke", "read-token"]).await.ok();
    let ended = with_cookie(&w, "/", cookie).await;
    assert_eq!(ended.status, 401);
    assert_mentions(&ended.text, &["was revoked"]);
}

#[tokio::test]
async fn a_link_outlives_a_link_checker_and_leads_to_its_page() {
    let w = World::new().await;
    let link = w.post("/v1/sign-in-links", &json!({})).await.ok();
    let deep = format!(
        "{}&next={}",
        link["path"].text(),
        encoded("/consumers?owner=a b".replace(' ', "+").as_str())
    );

    let checked = Reply::to(w.bare(Method::HEAD, &deep)).await;
    assert_eq!(
        (checked.status, checked.headers.get("set-cookie")),
        (200, None)
    );

    let followed = Reply::to(w.bare(Method::GET, &deep)).await;
    assert_eq!(followed.headers["location"], "/consumers?owner=a+b");
    let used_up = Reply::to(w.bare(Method::GET, &deep)).await;
    assert_mentions(
        &used_up.text,
        &["has been used", "value=\"/consumers?owner=a+b\""],
    );
}

#[tokio::test]
async fn a_second_sign_in_ends_the_first_session_and_a_used_link_leads_a_session_to_its_page() {
    let w = World::new().await;
    let link = w.post("/v1/sign-in-links", &json!({})).await.ok()["path"]
        .text()
        .to_owned()
        + "&next=/order";
    let first = Reply::to(w.bare(Method::GET, &link)).await;
    let again = with_cookie(&w, &link, cookie_of(&first)).await;
    assert_eq!(
        (again.status, again.headers["location"].as_bytes()),
        (303, b"/order".as_slice())
    );

    let post = |path: &str, cookie: &str| {
        Reply::to(
            w.bare(Method::POST, path)
                .header("cookie", cookie)
                .body(format!("token={}", w.token)),
        )
    };
    let second = post("/sign-in", cookie_of(&first)).await;
    assert_eq!(with_cookie(&w, "/", cookie_of(&second)).await.status, 200);
    post("/sign-out", cookie_of(&second)).await;

    for reply in [first, second] {
        assert_eq!(with_cookie(&w, "/", cookie_of(&reply)).await.status, 401);
    }
}

#[tokio::test]
async fn the_cookie_is_secure_behind_tls_whoever_ends_it() {
    let w = World::new().await;
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (cert, key) = (
        w.file("cert.pem", identity.cert.pem()),
        w.file("key.pem", identity.signing_key.serialize_pem()),
    );
    let own_tls = w
        .replica(&[("ENSURED_TLS_CERT", &cert), ("ENSURED_TLS_KEY", &key)])
        .await;
    let public = w
        .replica(&[("ENSURED_PUBLIC_URL", "https://ensured.example.com")])
        .await;
    for (server, forwarded, is_secure) in [
        (&w.server, "http", false),
        (&w.server, "https", true),
        (&w.server, "HTTPS, http", true),
        (&own_tls, "http", true),
        (&public, "http", true),
    ] {
        let mut curl = command("curl");
        curl.args([
            "--silent",
            "--include",
            "--cacert",
            &cert,
            "--header",
            &format!("x-forwarded-proto: {forwarded}"),
        ]);
        curl.args([
            "--data",
            &format!("token={}", w.token),
            &format!("{}/sign-in", server.url),
        ]);
        let answer = run(curl).await.ok().stdout;
        let cookie = answer
            .lines()
            .find(|line| line.starts_with("set-cookie"))
            .unwrap();
        assert_eq!(
            cookie.contains("; Secure"),
            is_secure,
            "{} {forwarded}: {cookie}",
            server.url
        );
    }
}
