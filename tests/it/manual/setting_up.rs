//! The README and the pages on setting up, run as they are printed.

use super::*;

async fn shell(w: &World, script: &str) -> Ran {
    let mut bash = command("bash");
    let script = format!("ensured() {{ \"$BINARY\" \"$@\"; }}\n{script}");
    bash.args(["-euc", &script])
        .env("BINARY", env!("CARGO_BIN_EXE_ensured"));
    bash.envs([("ENSURED_URL", &w.url), ("ENSURED_TOKEN", &w.token)]);
    run(bash).await.ok()
}

#[tokio::test]
async fn the_readmes_module_and_curl_lines_share_one_role() {
    let w = World::new().await;
    let tf = Terraform::new(&w, "terraform", "readme", "").await;
    std::fs::remove_file(tf.dir.join("registry.tf")).unwrap();
    tf.write(&snippet("README.md", "hcl", "module").replace("http://127.0.0.1:8080", &w.url));
    tf.run("init").await.ok();
    tf.apply().await.ok();

    let answers = shell(&w, &snippet("README.md", "sh", "curl")).await.stdout;
    let answers: Vec<Value> = serde_json::Deserializer::from_str(&answers)
        .into_iter()
        .flatten()
        .collect();
    assert_eq!(
        (&answers[0]["action"], &answers[2]["released"]),
        (&json!("join"), &json!(true))
    );
    assert_eq!(
        answers[1]["resource"]["outputs"]["arn"],
        tf.output("role_arn").await
    );
    assert_eq!(
        (w.aws.count("CreateRole"), w.dependents().await),
        (1, vec!["prod/orders".to_owned()])
    );
}

#[tokio::test]
async fn the_documented_configuration_starts_and_its_blueprint_passes_its_guardrails() {
    let mut ground = Ground::new("").await;
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    write_in(&ground.dir, "cluster-ca.pem", identity.cert.pem());
    write_in(&ground.dir, "cluster-token", "token");
    write_in(&ground.dir, "client-secret", "secret");
    write_in(
        &ground.dir,
        "webhook-secret",
        format!("whsec_{}", "A".repeat(44)),
    );
    let all: String = pages()
        .iter()
        .map(|page| between(&read(page), "```toml\n", "```").concat())
        .collect();
    let all = all.replace("/etc/ensured", ground.dir.path().to_str().unwrap());
    let all = all.replace("hooks.example.com", "127.0.0.1:1");
    let file = write_in(&ground.dir, "documented.toml", all);
    ground.aws = Proxy::for_account("123456789012".to_owned()).await;
    let w = World::on(ground, &[("ENSURED_CONFIG", &file)]).await;

    let checked = ensured(&["config", "check", &file], &[]).await.ok().stdout;
    assert_mentions(&checked, &["2 accounts, 1 blueprint, 1 issuer, 2 probes"]);
    let pathless = read(&file).replace("path = \"/shared/\"", "")
        + "[accounts.staging.guardrails]\npath_prefix = \"/a/\"";
    let checked = ensured(
        &["config", "check", &w.file("pathless.toml", pathless)],
        &[],
    )
    .await
    .ok();
    assert_mentions(
        &checked.stderr,
        &["no account lets the blueprint task-role", "path_prefix"],
    );
    let asked =
        request("prod/a", "iam_role", "task-a", Value::Null).and(json!({"blueprint": "task-role"}));
    let token = shell(&w, &snippet("docs/security.md", "sh", "--blueprints"))
        .await
        .stdout;
    let planned = w.with_token(token.trim()).plan(&asked).await.does("create");
    assert_eq!(planned["warnings"], json!([]));
}

#[tokio::test]
async fn the_first_apply_page_runs_as_printed() {
    let ground = Ground::new("").await;
    let (clone, page) = (ground.dir.path().join("clone"), "docs/first-apply.md");
    let keys = write_in(
        &ground.dir,
        "credentials",
        "[default]\naws_access_key_id = testing\naws_secret_access_key = testing",
    );
    let (profiles, config) = (
        write_in(&ground.dir, "profiles", ""),
        format!("{}/deploy/ensured.toml", clone.display()),
    );
    let env = [
        ("AWS_ACCESS_KEY_ID", ""),
        ("AWS_SECRET_ACCESS_KEY", ""),
        ("AWS_SHARED_CREDENTIALS_FILE", &keys),
        ("AWS_CONFIG_FILE", &profiles),
        ("AWS_ENDPOINT_URL", &ground.aws.url),
        ("AWS_DEFAULT_REGION", "us-east-1"),
        ("DATABASE_URL", &ground.db.url),
    ];
    let follow = async |steps: String, more: &[(&str, &str)]| {
        let mut bash = command("bash");
        let preamble = format!(
            "ensured() {{ \"$BINARY\" \"$@\" <<<yes; }}; export TF_CLI_ARGS_apply=-auto-approve; mkdir -p {0}; cd {0}",
            clone.display()
        );
        bash.args(["-euc", &format!("{preamble}\n{steps}")])
            .env("BINARY", env!("CARGO_BIN_EXE_ensured"))
            .envs([&env, more].concat());
        bash.env_remove("AWS_ACCESS_KEY_ID")
            .env_remove("AWS_SECRET_ACCESS_KEY");
        run(bash).await.ok().stdout
    };
    ground.aws.control_access();

    let steps = ["get-caller-identity", "bootstrap", "doctor"]
        .map(|holding| snippet(page, "sh", holding))
        .concat();
    let said = follow(
        format!("cp -R {REPOSITORY}/{{deploy,terraform}} .\n{steps}"),
        &[],
    )
    .await;
    assert_mentions(
        &said,
        &["ok       rights in default", "ok       log_group: created"],
    );

    assert_eq!(
        snippet(page, "sh", "ensured serve"),
        "AWS_PROFILE=ensured ensured serve\n"
    );
    let server = Server::start(
        &ground,
        &[
            &env[..],
            &[("AWS_PROFILE", "ensured"), ("ENSURED_CONFIG", &config)],
        ]
        .concat(),
    )
    .await;
    let registry = [
        ("ENSURED_URL", server.url.as_str()),
        ("ENSURED_TOKEN", &server.token),
        ("account", &ground.aws.account),
    ];
    assert_mentions(
        &follow(snippet(page, "sh", "who-uses"), &registry).await,
        &["role/shared/dynamodb-access", "prod/orders"],
    );
}

#[tokio::test]
async fn the_image_compose_and_the_manifest_agree_with_that_page() {
    let image = read("Dockerfile");
    assert_mentions(&image, &[" postgresql-client", "\nUSER 10001\n"]);
    let (ground, identity) = (
        Ground::new("").await,
        rcgen::generate_simple_self_signed(["ensured.example.com".to_owned()]).unwrap(),
    );
    let (cert, key) = (
        write_in(&ground.dir, "cert", identity.cert.pem()),
        write_in(&ground.dir, "key", identity.signing_key.serialize_pem()),
    );
    for tls in [
        &[][..],
        &[
            ("ENSURED_TLS_CERT", cert.as_str()),
            ("ENSURED_TLS_KEY", &key),
        ],
    ] {
        let (server, mut check) = (Server::start(&ground, tls).await, command("sh"));
        check
            .args(["-c", between(&image, "10s CMD ", "\n")[0]])
            .envs(tls.to_vec())
            .env("ENSURED_LISTEN", &server.url);
        assert_eq!(run(check).await.ok().stdout, "ok\n");
    }

    let mut compose = command("docker-compose");
    compose
        .args(["config", "--format", "json"])
        .current_dir(REPOSITORY)
        .envs([("ENSURED_ADMIN_TOKEN", "x"), ("POSTGRES_PASSWORD", "x")]);
    let service = &run(compose).await.ok().stdout.parse::<Value>().unwrap()["services"]["ensured"];
    assert_eq!(
        service["volumes"][0]["source"],
        format!("{REPOSITORY}/deploy/ensured.toml")
    );
    assert_eq!(
        service["volumes"][0]["target"],
        service["environment"]["ENSURED_CONFIG"]
    );

    let (cluster, manifest) = (Kubernetes::start().await, read("deploy/kubernetes.yaml"));
    let labels = json!({"pod-security.kubernetes.io/warn": "restricted"});
    cluster
        .create(
            "/api/v1/namespaces",
            json!({"metadata": {"name": "strict", "labels": labels}}),
        )
        .await;
    let places = [
        ("api", "serviceaccounts"),
        ("apis/apps", "deployments"),
        ("api", "services"),
    ];
    for (object, (group, plural)) in manifest.split("---\n").zip(places) {
        let reply = cluster
            .create_from_yaml(
                &format!("/{group}/v1/namespaces/strict/{plural}?fieldValidation=Strict"),
                object,
            )
            .await;
        assert_eq!(
            (reply.status, reply.headers.get("warning")),
            (201, None),
            "{}",
            reply.text
        );
    }
    assert_mentions(
        &manifest,
        &[
            service["environment"]["ENSURED_CONFIG"].text(),
            concat!("ensured:", env!("CARGO_PKG_VERSION")),
        ],
    );
}

#[tokio::test]
async fn the_variables_for_hcp_terraform_carry_an_apply_and_a_destroy() {
    let w = World::new().await;
    let token = w.grant("write", "a", "*").await.token;
    let mut tf = Terraform::new(
        &w,
        "terraform",
        "hcp",
        &crate::terraform::role_module("a", ""),
    )
    .await;
    tf.env
        .retain(|(name, _)| !name.to_lowercase().ends_with("token"));
    let page = read("docs/ci.md");
    for (category, prefix) in [
        ("| Terraform variable | `", "TF_VAR_"),
        ("| Environment variable | `", ""),
    ] {
        tf = tf.with(
            &format!("{prefix}{}", between(&page, category, "`")[0]),
            &token,
        );
    }
    tf.apply().await.ok();
    tf.destroy().await.ok();
    assert_eq!(
        w.items("/v1/events?consumer=a").await.each("action"),
        ["release", "create"]
    );
}
