//! Getting the provider onto a machine.

use axum::http::Uri;

use super::*;

async fn it_installs_into_the_tools_own_folder(program: &'static str) {
    let (w, home) = (World::new().await, scratch());
    let home_path = home.path().to_str().unwrap();
    let printed = ensured(
        &["provider", "install", "--host", "Ensured.Example.com"],
        &[("HOME", home_path)],
    )
    .await
    .ok()
    .stdout;
    let tf = Terraform::new(&w, program, "a", "")
        .await
        .with("HOME", home_path)
        .with("TF_CLI_CONFIG_FILE", &write_in(&home, "empty.tfrc", ""));
    tf.write(&(printed + &role_block("it", "consumer = \"a\"")));
    tf.run("init").await.ok();
    tf.with("ENSURED_URL", &w.url).apply().await.ok();
    assert_eq!(w.dependents().await, ["a"]);
}

in_both!(it_installs_into_the_tools_own_folder);

#[tokio::test]
async fn both_tools_install_it_from_a_network_mirror() {
    let (w, folder) = (World::new().await, scratch());
    let root = folder.path().display().to_string();
    std::fs::create_dir_all(format!("{root}/localhost/ensured/ensured")).unwrap();
    let index = write_in(
        &folder,
        "localhost/ensured/ensured/index.json",
        r#"{"versions": {"0.0.1": {}}}"#,
    );
    ensured(&["provider", "package", "--dir", &root], &[])
        .await
        .ok();
    assert_mentions(
        &std::fs::read_to_string(index).unwrap(),
        &["0.0.1", env!("CARGO_PKG_VERSION")],
    );

    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let tls = axum_server::tls_rustls::RustlsConfig::from_pem(
        identity.cert.pem().into(),
        identity.signing_key.serialize_pem().into(),
    );
    let files = axum::Router::new().fallback(async move |uri: Uri| {
        (
            [("content-type", "application/json")],
            std::fs::read(format!("{root}{}", uri.path())).unwrap(),
        )
    });
    let handle = axum_server::Handle::new();
    let server = axum_server::bind_rustls(
        std::net::SocketAddr::from(([127, 0, 0, 1], 0)),
        tls.await.unwrap(),
    );
    tokio::spawn(
        server
            .handle(handle.clone())
            .serve(files.into_make_service()),
    );
    let settings = format!(
        "provider_installation {{\nnetwork_mirror {{ url = \"https://{}/\" }}\n}}",
        handle.listening().await.unwrap()
    );

    for program in ["terraform", "tofu"] {
        let tf = Terraform::new(&w, program, program, "")
            .await
            .with("TF_CLI_CONFIG_FILE", &w.file("mirror.tfrc", &settings));
        let tf = tf
            .with(
                "SSL_CERT_FILE",
                &w.file("authority.pem", identity.cert.pem()),
            )
            .with("ENSURED_URL", &w.url);
        let main = crate::manual::snippet("docs/provider.md", "hcl", "required_providers");
        tf.write(&main.replace("ensured.example.com", "localhost"));
        tf.run("init").await.ok();
        tf.apply().await.ok();
    }
    assert_eq!(w.dependents().await, ["prod/orders"]);
}
