//! The generated modules, and the ways to load them.

use super::*;
use crate::terraform::role_module;

async fn same_files(a: &str, b: &str) {
    let mut diff = command("diff");
    diff.args(["-r", "--no-dereference", a, b]);
    run(diff).await.ok();
}

async fn unpack(archive: &str, into: &str) {
    let mut tar = command("tar");
    tar.args(["-xzf", archive, "-C", into]);
    run(tar).await.ok();
}

async fn download(w: &World, version: &str) -> tempfile::TempDir {
    let answer = reqwest::get(format!("{}/modules/{version}.tar.gz", w.url))
        .await
        .unwrap();
    let (archive, folder) = (
        w.file("modules.tar.gz", answer.bytes().await.unwrap()),
        scratch(),
    );
    unpack(&archive, folder.path().to_str().unwrap()).await;
    folder
}

#[tokio::test]
async fn the_committed_modules_are_current_and_are_what_the_service_serves() {
    let (w, written, committed) = (
        World::new().await,
        scratch(),
        format!("{REPOSITORY}/terraform/modules"),
    );
    if is_recording() {
        std::fs::remove_dir_all(&committed).unwrap();
        ensured(&["modules", &committed], &[]).await.ok();
    }
    ensured(&["modules", written.path().to_str().unwrap()], &[])
        .await
        .ok();
    for folder in [
        written,
        download(&w, "latest").await,
        download(&w, env!("CARGO_PKG_VERSION")).await,
    ] {
        same_files(folder.path().to_str().unwrap(), &committed).await;
    }
    assert_mentions(
        &w.get("/modules/9.9.9.tar.gz")
            .await
            .refused(404, "not_found"),
        &["0.1.0", "latest"],
    );
}

#[tokio::test]
async fn each_earlier_releases_modules_are_served_as_they_were() {
    let w = World::new().await;
    let releases = std::fs::read_dir(format!("{REPOSITORY}/tests/releases"))
        .unwrap()
        .flatten();
    for release in releases.filter(|release| release.file_name() != env!("CARGO_PKG_VERSION")) {
        let (served, recorded) = (
            download(&w, release.file_name().to_str().unwrap()).await,
            scratch(),
        );
        unpack(
            &format!("{}/upgrade/modules.tar.gz", release.path().display()),
            recorded.path().to_str().unwrap(),
        )
        .await;
        let mut diff = command("diff");
        diff.arg("-r")
            .arg(served.path())
            .arg(recorded.path().join("terraform/modules"));
        run(diff).await.ok();
    }
}

async fn a_module_loads_by_absolute_path_and_from_an_archive(program: &'static str) {
    let w = World::new().await;
    let sources = [
        format!("{REPOSITORY}/terraform/modules/iam-role"),
        format!("{}/modules/latest.tar.gz//iam-role", w.url),
        format!("{}/modules/0.1.0.tar.gz//iam-role", w.url),
    ];
    let modules = sources.iter().enumerate().map(|(number, source)| {
        role_module(&format!("c{number}"), "")
            .replace("../../modules/iam-role", source)
            .replace("\"role\"", &format!("\"m{number}\""))
    });
    let tf = Terraform::new(&w, program, "a", &modules.collect::<String>()).await;
    tf.apply().await.ok();
    assert_eq!(w.dependents().await, ["c0", "c1", "c2"]);
    tf.destroy().await.ok();
    assert_eq!(w.dependents().await, NONE);
}

async fn a_removed_block_releases_a_deleted_module(program: &'static str) {
    let w = World::new().await;
    let using = "module \"use\" {\nsource = \"../../modules/use\"\nREGISTRY\nconsumer = \"b\"\nkind = \"iam_role\"\nname = \"SHARED\"\n}\noutput \"name\" { value = module.use.name }\n";
    another_consumer(&w).await;
    let tf = Terraform::new(&w, program, "a", &(role_module("a", "") + using)).await;
    tf.apply().await.ok();
    assert_eq!(tf.output("name").await, "shared");
    tf.write(&(crate::manual::snippet("docs/terraform.md", "hcl", "removed") + using));
    tf.run("init").await.ok();
    tf.with("ENSURED_URL", &w.url).apply().await.ok();
    assert_eq!(w.dependents().await, ["b", "other"]);
}

in_both!(
    a_module_loads_by_absolute_path_and_from_an_archive,
    a_removed_block_releases_a_deleted_module
);
