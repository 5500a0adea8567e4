//! Real Terraform or OpenTofu, on a copy of the modules and examples.

use std::path::PathBuf;

use super::postgres::count_at;
use super::{REPOSITORY, Ran, Value, World, command, run};

#[derive(Clone)]
pub struct Terraform {
    program: &'static str,
    pub dir: PathBuf,
    pub env: Vec<(String, String)>,
    database_url: String,
}

impl Terraform {
    /// `folder` is relative to `terraform/examples`.
    pub async fn example(world: &World, program: &'static str, folder: &str) -> Self {
        let terraform = Self::at(world, program, folder).await;
        terraform.run("init").await.ok();
        terraform
    }

    /// A new configuration. `REGISTRY` in it stands for the `url` and `token` arguments.
    pub async fn new(world: &World, program: &'static str, name: &str, main: &str) -> Self {
        Self::at(world, program, name).await.start(&[], main).await
    }

    /// The same with the `ensured` provider, whose consumer is `name`.
    pub async fn with_provider(
        world: &World,
        program: &'static str,
        name: &str,
        main: &str,
    ) -> Self {
        static SETTINGS: tokio::sync::OnceCell<(String, String)> =
            tokio::sync::OnceCell::const_new();
        let (settings, requirement) = SETTINGS
            .get_or_init(async || {
                let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/plugins");
                let printed = super::ensured(&["provider", "install", "--dir", folder], &[])
                    .await
                    .ok()
                    .stdout;
                let settings = format!("{folder}.tfrc");
                std::fs::write(&settings, super::mirror::settings(&[folder])).unwrap();
                (settings, printed)
            })
            .await;
        let terraform = Self::at(world, program, name)
            .await
            .with("TF_CLI_CONFIG_FILE", settings)
            .with("ENSURED_URL", &world.url)
            .with("ENSURED_CONSUMER", name);
        // A second `required_providers` is an error anywhere but in an override file.
        terraform
            .start(&[("ensured_override.tf", requirement)], main)
            .await
    }

    async fn start(self, files: &[(&str, &str)], main: &str) -> Self {
        std::fs::create_dir(&self.dir).unwrap();
        std::fs::copy(
            self.dir.join("../registry.tf"),
            self.dir.join("registry.tf"),
        )
        .unwrap();
        for (name, text) in files {
            std::fs::write(self.dir.join(name), text).unwrap();
        }
        self.write(main);
        self.run("init").await.ok();
        self
    }

    async fn at(world: &World, program: &'static str, folder: &str) -> Self {
        let copy = world.ground.dir.path().join("terraform");
        if !copy.exists() {
            let mut cp = command("cp");
            cp.arg("-R")
                .arg(format!("{REPOSITORY}/terraform"))
                .arg(&copy);
            run(cp).await.ok();
        }
        let terraform = Self {
            program,
            dir: copy.join("examples").join(folder),
            env: Vec::new(),
            database_url: world.ground.db.url.clone(),
        };
        terraform
            .with("AWS_ENDPOINT_URL", &world.aws.url)
            .with("TF_VAR_ensured_url", &format!("{}/", world.url))
            .with_token(&world.token)
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn with_token(self, token: &str) -> Self {
        self.with("TF_VAR_ensured_token", token)
            .with("ENSURED_TOKEN", token)
    }

    pub fn write(&self, main: &str) {
        std::fs::write(
            self.dir.join("main.tf"),
            main.replace(
                "REGISTRY",
                "url = var.ensured_url\ntoken = var.ensured_token",
            ),
        )
        .unwrap();
    }

    /// Another program, in its folder and with its variables, and with `ensured` on the path.
    pub fn beside(&self, program: &str) -> std::process::Command {
        let folder = std::path::Path::new(env!("CARGO_BIN_EXE_ensured"))
            .parent()
            .unwrap()
            .display();
        let path = format!(
            "{folder}:{REPOSITORY}/.tools/bin:{}",
            std::env::var("PATH").unwrap()
        );
        let mut beside = command(program);
        beside
            .current_dir(&self.dir)
            .envs(self.env.clone())
            .env("PATH", path);
        beside
    }

    pub fn command(&self, arguments: &str) -> std::process::Command {
        let mut terraform = self.beside(self.program);
        terraform
            .args(arguments.split(' '))
            .envs([("TF_INPUT", "0"), ("TF_CLI_ARGS", "-no-color")]);
        // The keys and the handshake are much of what a small provider does. Ours insists on them.
        let locked = std::fs::read_to_string(self.dir.join(".terraform.lock.hcl"));
        if locked.is_ok_and(|providers| !providers.contains("/ensured/ensured")) {
            terraform.env("TF_DISABLE_PLUGIN_TLS", "1");
        }
        terraform
    }

    pub async fn run(&self, arguments: &str) -> Ran {
        let started = std::time::Instant::now();
        let ran = run(self.command(arguments)).await;
        // A module tells the run that made it from the next by `plantimestamp()`, which counts in seconds.
        if ran.stdout.contains("Creation complete") {
            tokio::time::sleep(
                std::time::Duration::from_millis(1500).saturating_sub(started.elapsed()),
            )
            .await;
        }
        if ran.stdout.contains("Destruction complete")
            || ran.stdout.contains("Modifications complete")
        {
            self.until_released().await;
        }
        ran
    }

    /// What a run has released comes off only after the tool has ended.
    pub async fn until_released(&self) {
        let waiting = r#"runs join resources using (key) where ends_at <= now() or ledger::text like '%"lingering":%'"#;
        let is_over = async || (count_at(&self.database_url, waiting).await == 0).then_some(());
        super::eventually("the end of the run", is_over).await;
    }

    /// Exits 0 when there is nothing to do, and 2 when there is.
    pub async fn plan(&self) -> Ran {
        self.run("plan -detailed-exitcode").await
    }

    pub async fn apply(&self) -> Ran {
        self.run("apply -auto-approve").await
    }

    pub async fn destroy(&self) -> Ran {
        self.run("destroy -auto-approve").await
    }

    /// Saves what `terraform show -json` prints, and gives the file's path.
    pub async fn shown(&self, plan: Option<&str>) -> String {
        let (path, arguments) = (
            self.dir.join("shown.json"),
            format!("show -json {}", plan.unwrap_or_default()),
        );
        std::fs::write(&path, self.run(arguments.trim()).await.ok().stdout).unwrap();
        path.display().to_string()
    }

    pub fn state_file(&self) -> String {
        self.dir.join("terraform.tfstate").display().to_string()
    }

    pub async fn output(&self, name: &str) -> Value {
        serde_json::from_str(&self.run(&format!("output -json {name}")).await.ok().stdout).unwrap()
    }
}

/// Makes two tests of each function that takes the program.
macro_rules! in_both {
    ($($test:ident),+) => {$(
        mod $test {
            #[tokio::test]
            async fn terraform() {
                super::$test("terraform").await;
            }

            #[tokio::test]
            async fn opentofu() {
                super::$test("tofu").await;
            }
        }
    )+};
}
pub(crate) use in_both;
