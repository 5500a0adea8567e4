//! The tutorial, in one shell and on the registry that `scripts/demo --empty` starts. A `text` block
//! holds lines that the commands before it must print.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::Duration;

use super::*;

const NEXT_STEP: &str = "-- the next step --";

struct Demo {
    /// The lines that the reader is told to paste.
    exports: String,
    _running: Daemon,
}

impl Demo {
    /// Runs the script in a scratch checkout, where the tests' binary stands in for its build.
    async fn start() -> Self {
        let root = scratch().keep();
        for folder in [".tools/bin", "target/demo"] {
            std::fs::create_dir_all(root.join(folder)).unwrap();
        }
        for shared in ["scripts", ".tools/plugins"] {
            symlink(Path::new(REPOSITORY).join(shared), root.join(shared)).unwrap();
        }
        let binary = root.join("target/demo/ensured");
        symlink(env!("CARGO_BIN_EXE_ensured"), binary).unwrap();
        for program in ["cargo", "rustc"] {
            let path = root.join(".tools/bin").join(program);
            std::fs::write(&path, "#!/bin/sh\necho 1.95.0\n").unwrap();
            std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
        }
        let (script, log) = (root.join("scripts/demo"), root.join("log"));
        let arguments = [script.to_str().unwrap(), "--empty"];
        let running = Daemon::start(command("sh"), &arguments, "TERM", &log, Some(&root));
        for _ in 0..1800 {
            let printed = read(&log);
            let exports = Vec::from_iter(printed.lines().filter(|l| l.starts_with("  export ")));
            if exports.len() == 3 {
                return Self {
                    exports: exports.join("\n"),
                    _running: running,
                };
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        panic!("the demo did not start: {}", read(&log));
    }

    async fn run(&self, script: &str) -> Ran {
        let (dir, mut bash) = (scratch(), command("bash"));
        bash.args(["-eo", "pipefail", "-c"])
            .arg(format!("exec 2>&1\n{}\n{script}", self.exports))
            .current_dir(dir.path())
            .env_remove("TF_CLI_CONFIG_FILE")
            .env("TF_CLI_ARGS", "-no-color");
        run(bash).await
    }

    /// Says where it went wrong, if it did.
    async fn follow(&self, page: &str) -> Result<(), String> {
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
        let ran = self.run(&script).await;
        let squeezed = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
        for ((_, after), output) in steps.iter().zip(ran.stdout.split(NEXT_STEP)) {
            let mut shown = between(after, "```text\n", "```")
                .into_iter()
                .flat_map(str::lines)
                .flat_map(|line| line.split('…'));
            if let Some(line) = shown.find(|line| !squeezed(output).contains(&squeezed(line))) {
                return Err(format!("`{line}` is not in: {output}"));
            }
        }
        if ran.code == 0 {
            Ok(())
        } else {
            Err(ran.stdout)
        }
    }
}

#[tokio::test]
async fn it_runs_as_printed_and_prints_what_it_shows() {
    let demo = Demo::start().await;
    if let Err(problem) = demo.follow(&read("docs/tutorial.md")).await {
        panic!("{problem}");
    }
    let bucket = demo.run("ensured show s3_bucket acme-uploads").await.ok();
    assert_mentions(&bucket.stdout, &["ready, created"]);
    assert!(!bucket.stdout.contains("billing"), "{}", bucket.stdout);
    assert_mentions(&demo.run("ensured findings").await.stdout, &["No findings"]);
}

#[tokio::test]
async fn a_wrong_command_or_a_wrong_result_on_the_page_is_noticed() {
    let (demo, page) = (Demo::start().await, read("docs/tutorial.md"));
    let start = page.split("## 3.").next().unwrap();
    for (right, wrong, complaint) in [
        ("ensured modules", "ensured moduls", "moduls"),
        ("role/tasks", "role/jobs", "role/jobs\"` is not in"),
    ] {
        let problem = demo.follow(&start.replace(right, wrong)).await.unwrap_err();
        assert_mentions(&problem, &[complaint]);
    }
}
