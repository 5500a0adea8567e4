//! `ensured apply`, in real Terraform and real OpenTofu.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::harness::*;
use crate::terraform::role_module;

/// A configuration, with a shim before the tool that notes each command.
struct Staged {
    tf: Terraform,
    program: &'static str,
}

impl Staged {
    fn new(tf: Terraform, program: &'static str) -> Self {
        let shim = tf.dir.join("shim").join(program);
        std::fs::create_dir(shim.parent().unwrap()).unwrap();
        std::fs::write(
            &shim,
            format!("#!/bin/sh\necho \"$1\" >>commands\nPATH=${{PATH#*:}} exec {program} \"$@\"\n"),
        )
        .unwrap();
        std::fs::set_permissions(shim, std::fs::Permissions::from_mode(0o755)).unwrap();
        Self { tf, program }
    }

    /// `before` is a line of shell, which may pipe into it.
    fn command(&self, before: &str, arguments: &str) -> Command {
        let mut sh = self.tf.beside("sh");
        let line = format!(
            ": >commands; export PATH=$PWD/shim:$PATH; {before} exec ensured apply --tool {} {arguments}",
            self.program
        );
        sh.args(["-c", &line]).env("TF_CLI_ARGS", "-no-color");
        sh
    }

    async fn apply(&self, arguments: &str) -> Ran {
        run(self.command("", &format!("--auto-approve {arguments}"))).await
    }

    /// How many plans and applies the last run took.
    fn took(&self) -> [usize; 2] {
        let commands = std::fs::read_to_string(self.tf.dir.join("commands")).unwrap();
        ["plan", "apply"].map(|it| commands.lines().filter(|line| *line == it).count())
    }

    async fn state(&self) -> Value {
        std::fs::read_to_string(self.tf.state_file())
            .unwrap()
            .parse()
            .unwrap()
    }
}

/// Stops an example's servers, should its test fail.
struct Stopping(Command);

impl Drop for Stopping {
    fn drop(&mut self) {
        let _ = self.0.output();
    }
}

/// Gives the state as it was between the apply and the destroy.
async fn example_lives(
    w: &World,
    program: &'static str,
    example: [&str; 2],
    variable: (&str, String),
    port: u16,
) -> (Ran, Value) {
    let folder = w.ground.dir.path().join("server");
    let tf = Terraform::example(w, program, example[0])
        .await
        .with("TF_VAR_folder", folder.to_str().unwrap())
        .with(variable.0, &variable.1)
        .with("ENSURED_TOKEN", "");
    let mut stop = tf.beside(example[1]);
    stop.arg("stop").env("FOLDER", &folder);
    let _stopping = Stopping(stop);
    tf.apply().await.exits(1);
    assert!(!folder.exists());

    let staged = Staged::new(tf, program);
    let first = staged.apply("").await.ok();
    assert_eq!(staged.took()[1], 2);
    let state = staged.state().await;
    assert_mentions(&staged.apply("").await.ok().stdout, &["No changes."]);
    assert_eq!(staged.took(), [1, 0]);

    let destroyed = staged.apply("--destroy").await.ok().stderr;
    assert!(destroyed.find("stage 2 of 2").unwrap() < destroyed.find("stage 1 of 2").unwrap());
    let left = staged.state().await;
    assert_eq!(
        (left["resources"].list(), &left["outputs"], folder.exists()),
        (&[][..], &json!({}), false)
    );
    eventually("the server to end", async || {
        std::net::TcpStream::connect(("127.0.0.1", port)).err()
    })
    .await;
    (first, state)
}

fn attributes<'a>(state: &'a Value, of_type: &str) -> &'a Value {
    &state["resources"]
        .list()
        .iter()
        .find(|it| it["type"] == of_type)
        .unwrap()["instances"][0]["attributes"]
}

async fn one_command_starts_postgres_and_makes_a_database_in_it(program: &'static str) {
    let (w, port) = (World::new().await, free_port());
    let (_, state) = example_lives(
        &w,
        program,
        ["staged-postgres", "./server.sh"],
        ("TF_VAR_port", port.to_string()),
        port,
    )
    .await;
    assert_eq!(
        attributes(&state, "postgresql_database")["owner"],
        "postgres"
    );
    assert_eq!(state["outputs"]["schemas"]["value"], json!(["public"]));
}

async fn one_command_starts_kubernetes_and_makes_an_object_of_a_late_crd(program: &'static str) {
    let (w, port) = (World::new().await, free_port());
    let ports = json!({"api": port, "etcd": free_port(), "etcd_peer": free_port()});
    let (first, state) = example_lives(
        &w,
        program,
        ["staged-kubernetes", "./cluster.sh"],
        ("TF_VAR_ports", ports.to_string()),
        port,
    )
    .await;
    assert_mentions(
        &first.stdout,
        &["kubernetes_manifest.widget: Creation complete"],
    );
    assert_eq!(
        attributes(&state, "kubernetes_manifest")["object"]["value"]["spec"]["size"],
        3
    );
}

/// The module `use` waits for what the module `values` publishes.
const PUBLISHING: &str = r#"
variable "port" {}
resource "terraform_data" "server" { input = var.port }
module "values" {
  source   = "../../modules/publish"
  for_each = toset(["db"])
  REGISTRY
  consumer = "a"
  name     = each.key
  outputs  = { port = terraform_data.server.output }
}
module "use" {
  source   = "../../modules/use"
  REGISTRY
  consumer = "a"
  via      = "user"
  name     = module.values["db"].name
}
resource "terraform_data" "app" { for_each = toset([tostring(module.use.outputs.port)]) }
"#;

async fn with_a_registry_it_checks_each_stage_and_syncs(program: &'static str) {
    let w = World::new().await;
    let tf = Terraform::new(&w, program, "a", &(role_module("a", "") + PUBLISHING))
        .await
        .with("ENSURED_URL", &w.url);
    let staged = Staged::new(tf, program);
    let dependencies = async || w.items("/v1/dependencies?consumer=a").await.list().len();

    let declined = run(staged.command("printf 'yes\\nno\\n' |", "-- -var port=1"))
        .await
        .exits(1);
    assert_mentions(
        &declined.stderr,
        &[
            "stage 1 of 2: module.values",
            "in stage 2 of 2: the plan was not confirmed",
        ],
    );
    assert_eq!(dependencies().await, 1);
    assert_mentions(
        &run(staged.command("", "-- -var=port=1"))
            .await
            .exits(1)
            .stderr,
        &["--auto-approve"],
    );
    run(staged.command("", "-var port=1 -auto-approve"))
        .await
        .ok();
    assert_eq!((staged.took(), dependencies().await), ([1, 1], 3));

    // An earlier stage's change reaches the later in the same run, and `-replace` counts once.
    let changed = staged
        .apply("-- -var port=2 -replace terraform_data.server")
        .await
        .ok()
        .stdout;
    assert_mentions(&changed, &["terraform_data.app[\"2\"]: Creation complete"]);
    assert_eq!(
        changed
            .matches("terraform_data.server: Creation complete")
            .count(),
        1
    );

    // A `moved` block beside a stage that has work.
    let apart = |name| format!("{PUBLISHING}resource \"terraform_data\" \"{name}\" {{}}\n");
    staged.tf.write(&(role_module("a", "") + &apart("old")));
    staged.apply("-- -var port=2").await.ok();
    staged
        .tf
        .write(&(apart("new") + "moved {\nfrom = terraform_data.old\nto = terraform_data.new\n}"));
    assert_mentions(
        &staged.apply("-- -var port=3").await.ok().stdout,
        &["released iam_role shared"],
    );

    let user = request("app", "published", "db", Value::Null);
    w.ensure(&user).await.ok();
    let stopped = staged.apply("--destroy -- -var port=3").await.exits(4);
    assert_mentions(
        &stopped.stderr,
        &["in stage 1 of 2: this plan would break other consumers"],
    );
    w.release(&user).await.ok();
    staged.apply("--destroy -- -var port=3").await.ok();
    assert_eq!(w.dependents().await, NONE);
}

in_both!(
    one_command_starts_postgres_and_makes_a_database_in_it,
    one_command_starts_kubernetes_and_makes_an_object_of_a_late_crd,
    with_a_registry_it_checks_each_stage_and_syncs
);

#[tokio::test]
async fn it_syncs_no_consumer_that_the_state_only_borrows() {
    let w = World::new().await;
    let borrowed = role_module("shared", "").replace("\"role\"", "\"borrowed\"");
    let tf = Terraform::new(&w, "terraform", "a", &(role_module("a", "") + &borrowed)).await;
    let staged = Staged::new(tf.with("ENSURED_URL", &w.url), "terraform");
    w.ensure(&request("shared", "log_group", "/elsewhere", json!({})))
        .await
        .ok();
    assert_mentions(
        &staged.apply("").await.exits(1).stderr,
        &["all is applied", "--consumer"],
    );

    staged.tf.write(&borrowed);
    staged.apply("--consumer a").await.ok();
    assert_eq!(w.dependents().await, ["shared", "shared"]);
}

#[tokio::test]
async fn it_names_the_stage_that_failed_and_stops_cleanly() {
    let w = World::new().await;
    let main = r#"
        variable "command" {}
        resource "terraform_data" "server" {
          input = 1
          provisioner "local-exec" { command = var.command }
        }
        provider "postgresql" {
          host    = "127.0.0.1"
          port    = terraform_data.server.output
          sslmode = "disable"
        }
        data "postgresql_schemas" "it" { database = "postgres" }
        terraform {
          required_providers {
            postgresql = { source = "cyrilgdn/postgresql" }
          }
        }"#;
    let tf = Terraform::new(&w, "terraform", "a", main)
        .await
        .with("ENSURED_TOKEN", "");
    let staged = Staged::new(tf, "terraform");
    for (arguments, complaint) in [
        ("-- -target=a.b", "-target cannot"),
        ("-var a=b --wait 1s", "before the arguments"),
        ("-- plan", "no flag"),
    ] {
        assert_mentions(&staged.apply(arguments).await.exits(1).stderr, &[complaint]);
    }

    let failed = staged.apply("-- -var command=false").await.exits(1);
    assert_mentions(
        &failed.stderr,
        &[
            "local-exec provisioner error",
            "in stage 1 of 2: `terraform apply` has failed",
        ],
    );

    let mut command = tokio::process::Command::from(staged.command(
        "",
        "--auto-approve -- -var 'command=touch begun; sleep 600'",
    ));
    let child = command
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    eventually("the provisioner", async || {
        staged.tf.dir.join("begun").exists().then_some(())
    })
    .await;
    kill(Pid::from_raw(child.id().unwrap() as i32), Signal::SIGINT).unwrap();
    let ended = child.wait_with_output().await.unwrap();
    assert_eq!(ended.status.code(), Some(130));
    assert_mentions(
        &String::from_utf8_lossy(&ended.stdout),
        &["Gracefully shutting down"],
    );
    assert_mentions(
        &String::from_utf8_lossy(&ended.stderr),
        &["in stage 1 of 2: interrupted"],
    );
    assert!(!staged.tf.dir.join(".terraform.tfstate.lock.info").exists());

    // Nothing listens on port 1.
    let gave_up = staged
        .apply("--wait 1s -- -var command=true")
        .await
        .exits(1);
    assert_mentions(
        &gave_up.stderr,
        &[
            "connection refused",
            "in stage 2 of 2: `terraform plan` has failed",
        ],
    );
}
