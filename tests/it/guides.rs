//! The commands of each guide, run as they are printed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jsonwebtoken::Algorithm;

use crate::harness::*;
use crate::manual::snippet;
use crate::oidc::{Issuer, sign};

const EXAMPLE_URL: &str = "https://ensured.example.com";

/// A folder, and the variables that its commands get.
struct Job {
    dir: PathBuf,
    url: String,
    env: BTreeMap<String, String>,
}

impl Job {
    fn new(w: &World, token: &str) -> Self {
        let mut job = Self {
            dir: w.ground.dir.path().join("checkout"),
            url: w.url.clone(),
            env: BTreeMap::new(),
        };
        for (names, value) in [
            (["ENSURED_URL", "TF_VAR_ensured_url"], w.url.as_str()),
            (["ENSURED_TOKEN", "TF_VAR_ensured_token"], token),
        ] {
            names.iter().for_each(|name| job.set(name, value));
        }
        job
    }

    fn set(&mut self, name: &str, value: &str) {
        self.env.insert(name.to_owned(), value.to_owned());
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.dir.join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text.replace(EXAMPLE_URL, &self.url)).unwrap();
    }

    fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.dir.join(file)).unwrap()
    }

    async fn run(&self, script: &str) -> Ran {
        let folder = Path::new(env!("CARGO_BIN_EXE_ensured"))
            .parent()
            .unwrap()
            .display();
        let mut bash = command("bash");
        bash.args([
            "-eo",
            "pipefail",
            "-c",
            &format!("PATH={folder}:$PATH\n{script}"),
        ])
        .current_dir(&self.dir)
        .envs(&self.env);
        run(bash).await
    }
}

fn configuration() -> String {
    snippet("docs/ci.md", "hcl", "app-tasks")
}

fn yaml(holding: &str) -> Value {
    serde_norway::from_str(&snippet("docs/ci.md", "yaml", holding)).unwrap()
}

async fn another_team_joins(w: &World) {
    w.ensure(&role("other", json!({})).and(json!({"name": "app-tasks"})))
        .await
        .ok();
}

#[tokio::test]
async fn the_github_workflow_reviews_a_pull_request_and_applies_a_push() {
    let issuer = Issuer::start().await;
    let key = issuer.rotate("one");
    let rules = snippet("docs/ci.md", "toml", "issuers")
        .replace("https://token.actions.githubusercontent.com", &issuer.url());
    let (w, workflow) = (World::with(&rules, &[]).await, yaml("jobs:"));
    let start = async |event: &str, main: &str| {
        let mut job = Job::new(&w, "");
        job.env.clear();
        let claims = issuer.claims(
            json!({"aud": EXAMPLE_URL, "repository_owner_id": "4242", "event_name": event}),
        );
        let proof = json!({"value": sign(&key, Algorithm::ES256, "one", &claims)});
        let github = serve(axum::Router::new().fallback(async || axum::Json(proof))).await;
        job.set(
            "ACTIONS_ID_TOKEN_REQUEST_URL",
            &format!("{github}/?api-version=2"),
        );
        job.set("GITHUB_ENV", "github-env");
        for (name, value) in workflow["env"].as_object().unwrap() {
            job.set(
                name,
                &value
                    .text()
                    .replace(EXAMPLE_URL, &w.url)
                    .replace("${{ github.repository }}", "acme/orders"),
            );
        }
        job.write("main.tf", main);
        job.write("github-env", "");
        let is_due = |step: &&Value| {
            step["if"]
                .as_str()
                .is_none_or(|test| test == format!("github.event_name == '{event}'"))
        };
        let steps = workflow["jobs"]["terraform"]["steps"]
            .list()
            .iter()
            .filter(|step| step["name"] != "Install ensured")
            .filter(is_due);
        for script in steps.filter_map(|step| step["run"].as_str()) {
            let ran = job
                .run(&format!("gh() {{ cp \"$5\" comment; }}\n{script}"))
                .await;
            if ran.code != 0 {
                return (job, ran);
            }
            for (name, value) in job
                .read("github-env")
                .lines()
                .filter_map(|line| line.split_once('='))
            {
                job.set(name, value);
            }
        }
        let ran = job.run("true").await;
        (job, ran)
    };

    let (job, ran) = start("pull_request", &configuration()).await;
    ran.ok();
    assert_mentions(
        &job.read("comment"),
        &["The role gains dynamodb:GetItem on arn:aws:dynamodb:*:*:table/orders"],
    );
    assert_eq!(w.aws.take_writes(), NONE);
    start("push", &configuration()).await.1.ok();
    another_team_joins(&w).await;
    assert_eq!(w.dependents().await, ["acme/orders/prod", "other"]);

    let (job, ran) = start("pull_request", &configuration().replace("GetItem", "Query")).await;
    ran.exits(4);
    assert_mentions(
        &job.read("comment"),
        &["(fails the check)", "The role loses dynamodb:GetItem"],
    );
    start("push", configuration().split("module").next().unwrap())
        .await
        .1
        .ok();
    assert_eq!(w.dependents().await, ["other"]);
}

#[tokio::test]
async fn terragrunt_plans_checks_applies_and_syncs_all_units_at_once() {
    let (w, page) = (World::new().await, "docs/ci.md");
    let mut job = Job::new(&w, &w.grant("contribute", "*", "*").await.token);
    // Units that start together would race for one link in the user's own cache.
    job.set("TG_NO_AUTO_PROVIDER_CACHE_DIR", "true");
    job.write("root.hcl", &snippet(page, "hcl", "inputs"));
    let of = |unit: &str| configuration().replace("orders", unit);
    let spare = "module \"spare\" {\nsource = \"https://ensured.example.com/modules/latest.tar.gz//log-group\"\nurl = var.ensured_url\ntoken = var.ensured_token\nconsumer = var.consumer\nname = \"/spare\"\n}\n";
    for unit in ["billing", "orders"] {
        job.write(
            &format!("prod/{unit}/terragrunt.hcl"),
            &snippet(page, "hcl", "include \"root\""),
        );
        job.write(&format!("prod/{unit}/main.tf"), &(of(unit) + spare));
    }
    let commands = snippet(page, "sh", "terragrunt");
    assert_mentions(
        &job.run(&commands).await.ok().stdout,
        &["(prod/billing) would create", "(prod/orders) would create"],
    );
    assert_eq!(w.aws.inline_names("app-tasks").await, ["billing", "orders"]);

    job.write("prod/orders/main.tf", &of("orders"));
    assert_mentions(
        &job.run(&commands).await.ok().stdout,
        &[
            "released log_group /spare",
            "prod/billing has nothing to release",
        ],
    );
    job.write(
        "prod/orders/main.tf",
        &of("orders").replace("GetItem", "Query"),
    );
    assert_mentions(
        &job.run(&commands).await.exits(4).stdout,
        &["which is needed by prod/billing"],
    );
}

#[tokio::test]
async fn the_atlantis_workflow_checks_a_plan_and_syncs_after_an_apply() {
    let (w, workflows) = (World::new().await, yaml("workflows:"));
    let mut job = Job::new(&w, &w.grant("contribute", "acme/*", "*").await.token);
    for (name, value) in [
        ("BASE_REPO_OWNER", "acme"),
        ("BASE_REPO_NAME", "orders"),
        ("REPO_REL_DIR", "prod"),
        ("WORKSPACE", "default"),
        ("SHOWFILE", "shown.json"),
    ] {
        job.set(name, value);
    }
    let script = |stage: &str| {
        let line = |step: &Value| match (step.as_str(), &step["env"]) {
            (Some("init"), _) => "terraform init -input=false".to_owned(),
            (Some("plan"), _) => "terraform plan -input=false -out=plan".to_owned(),
            (Some("show"), _) => "terraform show -json plan >\"$SHOWFILE\"".to_owned(),
            (Some("apply"), _) => "terraform apply -input=false plan".to_owned(),
            (_, Value::Null) => step["run"].text().to_owned(),
            (_, variable) => format!(
                "export {}=$({})",
                variable["name"].text(),
                variable["command"].text()
            ),
        };
        Vec::from_iter(
            workflows["workflows"]["ensured"][stage]["steps"]
                .list()
                .iter()
                .map(line),
        )
        .join("\n")
    };
    another_team_joins(&w).await;
    job.write("main.tf", &configuration());
    assert_mentions(
        &job.run(&script("plan")).await.ok().stdout,
        &["module.role would create or change iam_role app-tasks"],
    );
    job.run(&script("apply")).await.ok();
    assert_eq!(w.dependents().await, ["acme/orders/prod/default", "other"]);
    job.write("main.tf", &configuration().replace("GetItem", "Query"));
    job.run(&script("plan")).await.exits(4);
}

#[tokio::test]
async fn a_preview_leaves_with_its_destroy_or_when_it_is_retired() {
    let (w, page) = (World::with_clock("", &[]).await, "docs/ci.md");
    another_team_joins(&w).await;
    let commands = |holding| snippet(page, "sh", holding);
    let admin = Job::new(&w, &w.token);
    admin.write("main.tf", &snippet(page, "hcl", "preview/pr-"));
    admin.write(
        "registry.tf",
        &std::fs::read_to_string(format!("{REPOSITORY}/terraform/examples/registry.tf")).unwrap(),
    );
    let mut job = Job::new(
        &w,
        admin
            .run(&commands("token create"))
            .await
            .ok()
            .stdout
            .trim(),
    );
    job.run("terraform init").await.ok();
    for number in ["1", "2"] {
        job.set("NUMBER", number);
        job.run(&commands("-or-create")).await.ok();
    }
    job.run(&commands("destroy")).await.ok();
    job.run(&commands("retire")).await.ok();
    let is_off = async || (w.aws.inline_names("app-tasks").await == ["pr-1"]).then_some(());
    eventually("the end of the destroy's run", is_off).await;
    w.advance(15 * DAY).await;
    job.run(&commands("retire")).await.ok();
    assert_eq!(
        (w.aws.inline_names("app-tasks").await, w.dependents().await),
        (vec![], vec!["other".to_owned()])
    );
    assert_mentions(
        &admin.run(&commands("prune")).await.ok().stdout,
        &["nothing to prune"],
    );
}
