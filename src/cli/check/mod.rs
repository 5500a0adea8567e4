//! `ensured check`: says what a plan does to what other consumers depend on, and stops the worst.

mod judge;

use std::path::PathBuf;

use anyhow::{Context, Result};
use ensured_core::report::check::{Judged, Verdict, markdown};
use serde_json::json;

use super::client::{Client, Exit};
use super::output::{self, line, note};
use super::state::{Accounts, Document};

#[derive(clap::Args)]
pub struct Check {
    /// The output of `terraform show -json PLANFILE`, or of several
    #[arg(default_value = "-")]
    plan: PathBuf,
    /// Whose plan it is, so that its own dependency does not count. The default is the one that its modules name
    #[arg(long, env = "ENSURED_CONSUMER")]
    consumer: Option<String>,
    /// Also fail a change that takes something away from another consumer, or may
    #[arg(long)]
    strict: bool,
    /// markdown fits into a comment on a pull request
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Markdown,
    Json,
}

impl Check {
    pub fn of(plan: PathBuf, consumer: Option<String>) -> Self {
        Self {
            plan,
            consumer,
            strict: false,
            format: Format::Text,
        }
    }
}

pub async fn check(client: &Client, check: Check) -> Result<()> {
    let (plans, mut accounts) = (
        Document::read_all(&check.plan)?,
        Accounts::fetch(client).await?,
    );
    let mut all = Vec::new();
    for (plan, number) in plans.iter().zip(1..) {
        let steps = plan.steps.as_ref().context("this is a state, and check needs a plan: terraform plan -out=plan && terraform show -json plan")?;
        // Among several, it is meant for those that do not say.
        let asked = check
            .consumer
            .as_deref()
            .filter(|_| plans.len() == 1 || plan.dependencies().is_empty());
        let own = plan.consumer(asked)?.or_else(|| {
            steps
                .iter()
                .find_map(|step| step.after.dependency()?.consumer)
        });
        for mut judged in judge::plan(client, &mut accounts, plan, steps, own.as_deref()).await? {
            let is_refused = judged.verdict == Verdict::Deletes
                || (check.strict && judged.verdict != Verdict::Changes);
            judged.fails |= is_refused && judged.consumer_count > 0;
            if plans.len() > 1 {
                judged.address += &format!(
                    " in plan {number}{}",
                    own.as_ref()
                        .map(|own| format!(" ({own})"))
                        .unwrap_or_default()
                );
            }
            all.push(judged);
        }
    }
    all.sort_by_key(|judged| (!judged.fails, judged.verdict));
    let passes = !all.iter().any(|judged| judged.fails);
    let format = match client.wants_json {
        true => Format::Json,
        false => check.format,
    };
    match format {
        Format::Markdown => output::lines(markdown::comment(&all))?,
        Format::Json => output::json(&json!({"passes": passes, "changes": all}))?,
        Format::Text => print(&all)?,
    }
    match passes {
        true => Ok(()),
        false => Err(Exit::with(
            Exit::CONFLICT,
            "this plan would break other consumers",
        )),
    }
}

fn print(all: &[Judged]) -> Result<()> {
    for judged in all {
        match judged.verdict {
            Verdict::TakesAway | Verdict::CannotTell if !judged.fails => {
                note(format!("warning: {}", judged.sentence()))
            }
            _ => line(judged.sentence())?,
        }
        judged
            .review
            .iter()
            .flat_map(|review| review.lines())
            .try_for_each(|text| line(format!("  {text}")))?;
    }
    match all.iter().any(|judged| judged.fails) {
        true => Ok(()),
        false => line("This plan deletes no registered resource that others depend on."),
    }
}
