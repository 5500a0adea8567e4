//! The tutorial, in one shell. A `text` block holds lines that the commands before it must print.

use super::*;

const NEXT_STEP: &str = "-- the next step --";

/// Says where it went wrong, if it did.
async fn follow(w: &World, page: &str) -> Result<(), String> {
    let (start, steps) = page.split_once("## 1.").unwrap();
    assert_mentions(start, &["scripts/demo --empty"]);
    let steps = Vec::from_iter(
        steps
            .split("```sh\n")
            .skip(1)
            .map(|rest| rest.split_once("```\n").unwrap()),
    );
    let script = String::from_iter(
        steps
            .iter()
            .map(|(commands, _)| format!("{commands}echo '{NEXT_STEP}'\n")),
    );
    let folder = Path::new(env!("CARGO_BIN_EXE_ensured"))
        .parent()
        .unwrap()
        .display();
    let (dir, mut bash) = (scratch(), command("bash"));
    // The tests share one moto, in which a bucket's name must be the only one of its kind.
    let script = script.replace("acme-uploads", &w.aws.bucket_name());
    bash.args([
        "-eo",
        "pipefail",
        "-c",
        &format!("exec 2>&1; PATH={folder}:$PATH\n{script}"),
    ])
    .current_dir(dir.path())
    .env("TF_CLI_ARGS", "-no-color");
    bash.envs([
        ("ENSURED_URL", &w.url),
        ("TF_VAR_ensured_url", &w.url),
        ("ENSURED_TOKEN", &w.token),
        ("TF_VAR_ensured_token", &w.token),
    ]);
    let ran = run(bash).await;
    let printed = ran
        .stdout
        .replace(&w.aws.bucket_name(), "acme-uploads")
        .replace(&w.aws.account, "123456789012");
    let squeezed = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    for ((_, after), output) in steps.iter().zip(printed.split(NEXT_STEP)) {
        let mut shown = between(after, "```text\n", "```")
            .into_iter()
            .flat_map(str::lines)
            .flat_map(|line| line.split('…'));
        if let Some(line) = shown.find(|line| !squeezed(output).contains(&squeezed(line))) {
            return Err(format!("`{line}` is not in: {output}"));
        }
    }
    if ran.code == 0 { Ok(()) } else { Err(printed) }
}

#[tokio::test]
async fn it_runs_as_printed_and_prints_what_it_shows() {
    let w = World::new().await;
    if let Err(problem) = follow(&w, &read("docs/tutorial.md")).await {
        panic!("{problem}");
    }
    assert_eq!(w.aws.count("CreateRole"), 1);
    assert_eq!(
        w.aws.bucket_policy().await["Statement"].each("Sid"),
        ["OrdersViaEnsured"]
    );
    assert_eq!(w.dependents().await, ["prod/orders"; 2]);
}

#[tokio::test]
async fn a_wrong_command_or_a_wrong_result_on_the_page_is_noticed() {
    let page = read("docs/tutorial.md");
    let start = page.split("## 3.").next().unwrap();
    for (right, wrong, complaint) in [
        ("ensured modules", "ensured moduls", "moduls"),
        ("role/tasks", "role/jobs", "role/jobs\"` is not in"),
    ] {
        assert_mentions(
            &follow(&World::new().await, &start.replace(right, wrong))
                .await
                .unwrap_err(),
            &[complaint],
        );
    }
}
