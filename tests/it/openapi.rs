//! The OpenAPI document: current, and true.

use crate::harness::*;

#[tokio::test]
async fn the_committed_document_is_what_the_handlers_give() {
    let served = format!("{:#}\n", World::new().await.get("/openapi.json").await.ok());
    let path = format!("{REPOSITORY}/openapi/openapi.json");
    if is_recording() {
        std::fs::write(&path, &served).unwrap();
    }

    let committed = std::fs::read_to_string(path).unwrap();
    assert!(
        committed == served,
        "stale: run `RECORD=1 scripts/test committed_document`\n{}",
        similar::TextDiff::from_lines(&committed, &served).unified_diff()
    );
}

#[tokio::test]
async fn schemathesis_finds_no_server_error_and_no_mismatch() {
    let w = World::with("", &[("ENSURED_RATE_LIMIT", "0")]).await;
    let made = w.ensure(&role("a", json!({"description": "x"}))).await.ok();
    w.ensure(&published("a", "values")).await.ok();
    // A known id reaches the detail. No wait is asked for, as it would last up to 15 minutes.
    let config = format!(
        "[[operations]]\ninclude-name = \"GET /v1/resources/{{id}}\"\nparameters.id = {}\n",
        made["resource"]["id"]
    );
    let mut document = w.get("/openapi.json").await.ok();
    for path in ["/v1/lookup", "/v1/arn"] {
        document["paths"][path]["get"]["parameters"]
            .as_array_mut()
            .unwrap()
            .retain(|parameter| parameter["name"] != "wait");
    }
    document["components"]["schemas"]["EnsureBody"]["properties"]
        .as_object_mut()
        .unwrap()
        .remove("wait");
    w.file("schemathesis.toml", config);
    let mut schemathesis = command("schemathesis");
    schemathesis.current_dir(w.ground.dir.path()).args([
        "run",
        &w.file("openapi.json", document.to_string()),
        "--url",
        &w.url,
    ]);
    schemathesis.args([
        "--header",
        &format!("Authorization: Bearer {}", w.token),
        "--checks",
    ]);
    schemathesis.arg("not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,response_headers_conformance");
    schemathesis.args("--seed 7 --max-examples 20 --phases examples,coverage,fuzzing --suppress-health-check all --no-color".split(' '));

    let ran = run(schemathesis).await.ok();

    assert_mentions(&ran.stdout, &["Fuzzing", "passed"]);
    assert!(
        w.metric(
            "ensured_request_seconds_count{method=\"POST\",route=\"/v1/ensure\",status=\"422\"}"
        )
        .await
            > 20.0
    );
}
