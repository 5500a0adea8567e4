//! `ensured apply`: applies, in stages, a configuration that Terraform cannot plan in one.

mod arguments;
mod tool;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Output;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ensured_core::report::stages::{self, Stages};
use tempfile::TempDir;

use super::client::Client;
use super::output::note;
use super::state::Document;
use super::{check, sync};
use crate::environment::span;
use arguments::Arguments;
use tool::{Program, Tool, pass_on};

const USUAL_WAIT: Duration = Duration::from_secs(300);
const TRY_EVERY: Duration = Duration::from_secs(2);
/// The status of `plan -detailed-exitcode` when there is work.
const HAS_WORK: i32 = 2;

#[derive(clap::Args)]
pub struct Apply {
    /// The program to run
    #[arg(
        long,
        env = "ENSURED_TOOL",
        value_enum,
        default_value = "terraform",
        ignore_case = true
    )]
    tool: Program,
    /// Do not ask before each stage
    #[arg(long)]
    auto_approve: bool,
    /// How long to try a later stage's plan again. The default is 5m after a stage that did something, and otherwise none
    #[arg(long, value_parser = span)]
    wait: Option<Duration>,
    /// Destroy it all, the last stage first
    #[arg(long)]
    destroy: bool,
    /// Whose state it is, if its blocks name several consumers
    #[arg(long, env = "ENSURED_CONSUMER")]
    consumer: Option<String>,
    /// For the tool's plan, such as -var-file=prod.tfvars
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

struct Run<'a> {
    options: Apply,
    tool: Tool,
    arguments: Arguments,
    stages: Stages,
    /// `None` without a token.
    registry: Option<&'a Client>,
    /// Only its user can open it, as plans hold secrets.
    folder: TempDir,
    has_applied: bool,
    /// Those that the state named before any stage.
    consumers: Option<BTreeSet<String>>,
}

pub async fn apply(client: &Client, mut options: Apply) -> Result<()> {
    let mut arguments = Arguments::read(std::mem::take(&mut options.arguments))?;
    options.auto_approve |= arguments.take("auto-approve");
    options.destroy |= arguments.take("destroy");
    let mut run = Run {
        tool: Tool::new(options.tool)?,
        arguments,
        options,
        stages: Stages::default(),
        registry: client.token.is_some().then_some(client),
        folder: tempfile::Builder::new().prefix("ensured.").tempdir()?,
        has_applied: false,
        consumers: None,
    };
    #[cfg(unix)]
    std::fs::set_permissions(
        run.folder.path(),
        std::os::unix::fs::PermissionsExt::from_mode(0o700),
    )?;
    if run.registry.is_none() {
        note(
            "ENSURED_TOKEN is not set, so no plan is checked against a registry, and nothing is synced.",
        );
    }
    let graph = run
        .tool
        .read(&run.reading(&["graph", "-type=plan"], None))
        .await?;
    run.stages = Stages::of(&String::from_utf8_lossy(&graph));
    match run.options.destroy {
        true => run.backwards().await?,
        false => run.forwards().await?,
    }
    run.sync()
        .await
        .context("all is applied, but the sync has failed")
}

fn consumers_in(document: &Document) -> BTreeSet<String> {
    document
        .dependencies()
        .into_iter()
        .filter_map(|it| it.consumer)
        .collect()
}

fn targeting(addresses: impl IntoIterator<Item = impl std::fmt::Display>) -> Vec<String> {
    Vec::from_iter(addresses.into_iter().map(|it| format!("-target={it}")))
}

impl Run<'_> {
    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn saved_plan(&self) -> String {
        self.file("plan").display().to_string()
    }

    /// A command that only reads. OpenTofu may need the variables to find its state.
    fn reading(&self, words: &[&str], last: Option<String>) -> Vec<String> {
        let variables = self
            .arguments
            .variables()
            .into_iter()
            .filter(|_| self.tool.program == Program::Tofu);
        Vec::from_iter(
            words
                .iter()
                .map(ToString::to_string)
                .chain(variables)
                .chain(last),
        )
    }

    /// None while there is no state. Any other failure shows in the plan.
    async fn instances(&self) -> Result<Vec<String>> {
        if self.stages.count() == 1 {
            return Ok(Vec::new());
        }
        let listed = self
            .tool
            .run(&self.reading(&["state", "list"], None), true)
            .await?;
        Ok(String::from_utf8_lossy(&listed.stdout)
            .lines()
            .map(str::to_owned)
            .collect())
    }

    /// The saved plan or else the state, which it also leaves in the file `shown`.
    async fn show(&self, plan: Option<String>) -> Result<Document> {
        std::fs::write(
            self.file("shown"),
            self.tool
                .read(&self.reading(&["show", "-json"], plan))
                .await?,
        )?;
        Ok(Document::read_all(&self.file("shown"))?.remove(0))
    }

    async fn plan(&self, flags: &[String], is_held_back: bool) -> Result<Output> {
        let own = [
            "plan",
            "-input=false",
            "-detailed-exitcode",
            &format!("-out={}", self.saved_plan()),
        ]
        .map(str::to_owned);
        self.tool
            .run(
                &[&own[..], &self.arguments.for_plan(), flags].concat(),
                is_held_back,
            )
            .await
    }

    async fn forwards(&mut self) -> Result<()> {
        let last = self.stages.count() - 1;
        if last > 0 && self.apply_whole().await? {
            return Ok(());
        }
        for stage in 0..=last {
            let targets = targeting(self.stages.targets(stage));
            self.stage(stage, &targets, stage > 0).await?;
        }
        Ok(())
    }

    /// The usual run, with one plan. False if an earlier stage has work, as the later ones may then be planned on unknown values.
    async fn apply_whole(&mut self) -> Result<bool> {
        let begun = BTreeSet::from_iter(
            self.instances()
                .await?
                .iter()
                .filter_map(|it| self.stages.awaited_in(it)),
        );
        if begun.len() < self.stages.count() - 1 {
            return Ok(false);
        }
        let planned = self.plan(&[], true).await?;
        let plan = match planned.status.code() {
            Some(0) => None,
            Some(HAS_WORK) => Some(self.show(Some(self.saved_plan())).await?),
            _ => return Ok(false),
        };
        let mut steps = plan.iter().flat_map(|it| it.steps.iter().flatten());
        if steps.any(|it| !it.does("no-op") && self.stages.awaited_in(&it.before.address).is_some())
        {
            return Ok(false);
        }
        pass_on(&planned)?;
        if let Some(plan) = plan {
            self.carry_out(plan)
                .await
                .context("in the one stage that has work")?;
        }
        Ok(true)
    }

    async fn backwards(&mut self) -> Result<()> {
        let instances = self.instances().await?;
        for stage in (1..self.stages.count()).rev() {
            let mut flags = targeting(
                instances
                    .iter()
                    .filter(|it| self.stages.stage_of(it) == stage),
            );
            if !flags.is_empty() {
                flags.push("-destroy".into());
                self.stage(stage, &flags, false).await?;
            }
        }
        // A refresh would read the later stages' data sources, and what those read is gone.
        let flags = ["-destroy".to_owned(), "-refresh=false".to_owned()];
        self.stage(0, &flags[..1 + usize::from(self.stages.count() > 1)], false)
            .await
    }

    async fn stage(&mut self, stage: usize, flags: &[String], may_wait: bool) -> Result<()> {
        let (count, name) = (
            self.stages.count(),
            format!("stage {} of {}", stage + 1, self.stages.count()),
        );
        let targets = Vec::from_iter(flags.iter().filter_map(|it| it.strip_prefix("-target=")));
        if count > 1 {
            let some = ensured_core::base::words::some_of(
                &Vec::from_iter(targets.iter().take(5).map(ToString::to_string)),
                targets.len(),
            );
            note(format!(
                "==> {name}: {}",
                if targets.is_empty() {
                    "all that is left"
                } else {
                    &some
                }
            ));
        }
        let wait = self
            .options
            .wait
            .or(self.has_applied.then_some(USUAL_WAIT))
            .filter(|_| may_wait);
        let outcome = async {
            let planned = self.plan_within(wait.unwrap_or_default(), flags).await?;
            match planned.status.code() {
                Some(0) if !targets.is_empty() => {
                    note("It has nothing to do.");
                    Ok(())
                }
                Some(0) => pass_on(&planned),
                Some(HAS_WORK) => {
                    pass_on(&planned)?;
                    self.carry_out(self.show(Some(self.saved_plan())).await?)
                        .await
                }
                _ => pass_on(&planned).and(Err(self.tool.failure("plan", &planned))),
            }
        };
        outcome.await.with_context(|| format!("in {name}"))
    }

    /// A server or a CRD of the stage before may still be starting.
    async fn plan_within(&self, wait: Duration, flags: &[String]) -> Result<Output> {
        let (began, mut is_told, mut flags) = (Instant::now(), false, flags.to_vec());
        loop {
            let planned = self.plan(&flags, self.stages.count() > 1).await?;
            let mut moved = targeting(stages::targets_asked_for(&String::from_utf8_lossy(
                &planned.stderr,
            )));
            moved.retain(|it| !flags.contains(it));
            if !moved.is_empty() {
                flags.extend(moved);
                continue;
            }
            if matches!(planned.status.code(), Some(0 | HAS_WORK)) || began.elapsed() >= wait {
                return Ok(planned);
            }
            if !std::mem::replace(&mut is_told, true) {
                std::io::Write::write_all(&mut std::io::stderr(), &planned.stderr)?;
                note(format!(
                    "Trying this plan again for up to {} seconds, as what it needs may still be starting.",
                    wait.as_secs()
                ));
            }
            let pause = async {
                tokio::time::sleep(TRY_EVERY).await;
                Ok(())
            };
            self.tool.unless_interrupted(pause).await?;
        }
    }

    async fn carry_out(&mut self, plan: Document) -> Result<()> {
        let named = consumers_in(&plan);
        if let Some(client) = self.registry {
            let consumer = self
                .options
                .consumer
                .clone()
                .filter(|it| named.contains(it));
            self.tool
                .unless_interrupted(check::check(
                    client,
                    check::Check::of(self.file("shown"), consumer),
                ))
                .await?;
        }
        self.consumers.get_or_insert(named);
        if !self.options.auto_approve {
            self.tool.unless_interrupted(confirm()).await?;
        }
        let words = [
            vec!["apply".into(), "-input=false".into()],
            self.arguments.for_apply(),
            vec![self.saved_plan()],
        ];
        let applied = self.tool.run(&words.concat(), false).await?;
        ensure!(
            applied.status.success(),
            self.tool.failure("apply", &applied)
        );
        self.has_applied = true;
        for step in plan.steps.iter().flatten().filter(|it| it.does("create")) {
            self.arguments.note_created(&step.after.address);
        }
        Ok(())
    }

    /// Only for a consumer that this state names or has named, as all else that it holds is released.
    async fn sync(&self) -> Result<()> {
        let Some(client) = self.registry else {
            return Ok(());
        };
        let state = self.show(None).await?;
        let (now, before) = (
            consumers_in(&state),
            self.consumers.clone().unwrap_or_default(),
        );
        let mut named = match &self.options.consumer {
            Some(own) => BTreeSet::from_iter(now.union(&before).filter(|it| *it == own).cloned()),
            // It is gone, or it has a new name.
            None if before.len() == 1 && now.len() <= 1 => {
                if now.is_empty() {
                    before
                } else {
                    now
                }
            }
            None => &now | &before,
        };
        ensure!(
            named.len() <= 1,
            "the state names several consumers. Say with --consumer which is its own"
        );
        let Some(consumer) = named.pop_first() else {
            return Ok(());
        };
        self.tool
            .unless_interrupted(sync::apply_for(client, &state, consumer))
            .await
    }
}

async fn confirm() -> Result<()> {
    note("Apply this plan? Only `yes` is taken for a yes.");
    let (answer, answered) = tokio::sync::oneshot::channel();
    // Not one of the runtime's, which would wait for it after a Ctrl-C.
    std::thread::spawn(|| answer.send(std::io::stdin().lines().next()));
    let typed = answered
        .await?
        .context("nobody is there to confirm the plan. Give --auto-approve")??;
    ensure!(
        typed.trim().eq_ignore_ascii_case("yes"),
        "the plan was not confirmed, so it was not applied"
    );
    Ok(())
}
