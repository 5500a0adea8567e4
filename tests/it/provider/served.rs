//! The service as the registry that `init` installs from.

use std::io::Write;

use super::*;
use crate::manual::snippet;

const EXAMPLE_HOST: &str = "ensured.example.com";

fn add_build(folder: &tempfile::TempDir, named: &str, contents: &str) -> String {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    archive
        .start_file("terraform-provider-ensured", options)
        .unwrap();
    archive.write_all(contents.as_bytes()).unwrap();
    let file = format!("terraform-provider-ensured_{named}.zip");
    write_in(folder, &file, archive.finish().unwrap().into_inner())
}

/// Both tools share one world, as packing the tests' large binary is slow.
#[tokio::test]
async fn init_alone_installs_the_provider_and_a_module_and_the_lock_file_holds() {
    let (w, builds) = (World::new().await, scratch());
    add_build(
        &builds,
        concat!(env!("CARGO_PKG_VERSION"), "_plan9_arm"),
        "first",
    );
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let cert = w.file("cert.pem", identity.cert.pem());
    let key = w.file("key.pem", identity.signing_key.serialize_pem());
    let host = format!("127.0.0.1:{}", free_port());
    let tls = [
        ("ENSURED_TLS_CERT", &*cert),
        ("ENSURED_TLS_KEY", &*key),
        ("ENSURED_LISTEN", &*host),
    ];
    let folder = [("ENSURED_PROVIDER_DIR", builds.path().to_str().unwrap())];
    let mut first = w.replica(&[&tls[..], &folder].concat()).await;

    // The mirror has only the modules' `http` provider.
    let mirror = format!("{REPOSITORY}/.tools/plugins");
    let settings = format!(
        "provider_installation {{\nfilesystem_mirror {{ path = {mirror:?} }}\ndirect {{ include = [\"{host}/*/*\"] }}\n}}"
    );
    let module = crate::terraform::role_module("module", "").replace(
        "\"../../modules/iam-role\"",
        &format!("\"{host}/ensured/iam-role/aws\"\nversion = \">= 0.2\""),
    );
    let main = snippet("docs/provider.md", "hcl", "required_providers")
        .replace(EXAMPLE_HOST, &host)
        + &module;
    let mut both = Vec::new();
    for program in ["terraform", "tofu"] {
        let tf = Terraform::new(&w, program, program, "")
            .await
            .with("TF_CLI_CONFIG_FILE", &w.file("served.tfrc", &settings))
            .with("SSL_CERT_FILE", &cert)
            .with("TF_REGISTRY_CLIENT_TIMEOUT", "300")
            .with("ENSURED_URL", &w.url);
        tf.write(&main);
        let version = concat!("iam-role/aws ", env!("CARGO_PKG_VERSION"));
        assert_mentions(&tf.run("init").await.ok().said(), &["signed", version]);
        tf.apply().await.ok();
        both.push(tf);
    }
    assert_eq!(w.dependents().await, ["module", "prod/orders"]);

    // Another replica takes the address. Its folder has other bytes for a version that was served.
    first.stop(nix::sys::signal::Signal::SIGTERM).await;
    add_build(
        &builds,
        concat!(env!("CARGO_PKG_VERSION"), "_plan9_arm"),
        "second",
    );
    let _second = w.replica(&[&tls[..], &folder].concat()).await;
    for tf in &both {
        let lock = || std::fs::read_to_string(tf.dir.join(".terraform.lock.hcl")).unwrap();
        let locked = lock();
        assert_eq!(locked.matches("\"zh:").count(), 2, "{locked}");
        std::fs::remove_dir_all(tf.dir.join(".terraform")).unwrap();
        tf.run("init -lockfile=readonly").await.ok();
        tf.plan().await.ok();
        tf.run("init -upgrade").await.ok();
        assert_eq!(lock(), locked);
    }

    let step = snippet("docs/ci.md", "sh", "/registry/packages/");
    let mut bash = command("bash");
    bash.args(["-eo", "pipefail", "-c", &(step + "\n./ensured --version")])
        .current_dir(builds.path())
        .env("ENSURED_URL", &w.url);
    assert_mentions(&run(bash).await.ok().stdout, &[env!("CARGO_PKG_VERSION")]);
}

#[tokio::test]
async fn a_package_stays_once_served_and_a_broken_or_later_one_is_not_served() {
    let builds = scratch();
    let own = format!(
        "{}_linux_{}",
        env!("CARGO_PKG_VERSION"),
        if cfg!(target_arch = "x86_64") {
            "amd64"
        } else {
            "arm64"
        }
    );
    add_build(&builds, &own, "release");
    add_build(&builds, "99.0.0_darwin_arm64", "later");
    let old = add_build(&builds, "0.2.0_darwin_arm64", "old");
    let half = add_build(&builds, "0.2.0_windows_amd64", "half");
    std::fs::write(&half, &std::fs::read(&half).unwrap()[..40]).unwrap();
    let w = World::with(
        "",
        &[("ENSURED_PROVIDER_DIR", builds.path().to_str().unwrap())],
    )
    .await;
    let (open, base) = (w.with_token(""), "/registry/providers/ensured/ensured");

    let listed = open.get(&format!("{base}/versions")).await.ok();
    assert_eq!(
        listed["versions"].each("version"),
        ["0.2.0", env!("CARGO_PKG_VERSION")]
    );
    assert_eq!(listed["versions"][0]["platforms"].each("os"), ["darwin"]);
    let download = format!("{base}/0.2.0/download/darwin/arm64");
    let (offered, bytes) = (open.get(&download).await.ok(), std::fs::read(&old).unwrap());
    std::fs::remove_file(old).unwrap();

    let other = w.replica(&[]).await;
    assert_eq!(other.get(&download).await.ok(), offered);
    let served = reqwest::get(format!("{}{}", other.url, offered["download_url"].text())).await;
    assert_eq!(served.unwrap().bytes().await.unwrap(), bytes);
    for absent in [
        &format!("{base}/0.2.0/download/windows/amd64"),
        "/registry/sums/%00",
        "/registry/modules/ensured/s3-bucket/aws/0.1.0/download",
        "/registry/modules/ensured/nothing/aws/versions",
    ] {
        open.get(absent).await.refused(404, "not_found");
    }
    let modules = open
        .get("/registry/modules/ensured/iam-role/aws/versions")
        .await
        .ok();
    assert_eq!(
        modules["modules"][0]["versions"].each("version"),
        ["0.1.0", "0.2.0", env!("CARGO_PKG_VERSION")]
    );
}
