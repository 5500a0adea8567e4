//! `ensured check`: stops a plan that would pull something away from other consumers.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::client::{Client, Exit, found};
use super::output::{line, note};
use super::state::{Accounts, Document, Instance};
use super::target::{detail, registered_id};
use ensured_client::wire::LookupQuery;
use ensured_core::kinds;
use ensured_core::kinds::Life;
use ensured_core::words;

#[derive(clap::Args)]
pub struct Check {
    /// The output of `terraform show -json PLANFILE`
    #[arg(default_value = "-")]
    plan: PathBuf,
    /// Whose plan it is, so that its own dependency does not count. The default is the one that its modules name
    #[arg(long, env = "ENSURED_CONSUMER")]
    consumer: Option<String>,
}

#[derive(Serialize)]
struct Breakage {
    address: String,
    resource: String,
    consumers: Vec<String>,
    /// Those outside the token's scope included.
    consumer_count: usize,
}

/// The registry's name for what goes when `instance` does: a cloud resource, or published values.
fn at_stake(instance: &Instance, accounts: &mut Accounts) -> Option<LookupQuery> {
    if instance.is_whole() {
        return Some(LookupQuery::from(&accounts.own(instance)?.1));
    }
    let dependency = instance.dependency().filter(|dependency| {
        kinds::find(&dependency.kind).is_ok_and(|kind| kind.schema().life == Life::WithDeclarer)
    })?;
    Some(LookupQuery {
        kind: dependency.kind,
        name: dependency.name,
        account: dependency.account,
        ..Default::default()
    })
}

/// The managed resource of this state that `instance` is a part of, as a policy is of its role.
fn parent_of<'a>(instance: &Instance, plan: &'a Document) -> Option<&'a Instance> {
    plan.instances
        .iter()
        .filter(|parent| parent.is_managed)
        .find(|parent| {
            let form = kinds::of_provider_type(&parent.resource_type)
                .and_then(|kind| kind.schema().terraform.as_ref());
            form.into_iter()
                .flat_map(|form| form.children)
                .any(|child| {
                    child.resource == instance.resource_type
                        && instance.values()[child.parent_attribute] == parent.values()["name"]
                })
        })
}

pub async fn check(client: &Client, check: Check) -> Result<()> {
    let plan = Document::read(&check.plan)?;
    let doomed = plan.doomed.as_ref().context(
        "this is a state, and check needs a plan: terraform plan -out=plan && terraform show -json plan",
    )?;
    let (own, mut accounts) = (
        plan.consumer(check.consumer.as_deref())?,
        Accounts::fetch(client).await?,
    );
    accounts.place_all(&plan);
    let mut breakages = Vec::new();
    for instance in doomed.iter().filter(|instance| instance.is_managed) {
        let parent = parent_of(instance, &plan);
        if parent.is_some_and(|parent| doomed.iter().any(|other| other.address == parent.address)) {
            continue;
        }
        let Some(named) = at_stake(parent.unwrap_or(instance), &mut accounts) else {
            continue;
        };
        let Some(id) = found(registered_id(client, &named).await)
            .with_context(|| format!("cannot check {}", instance.address))?
        else {
            continue;
        };
        let detail = detail(client, id, false).await?;
        let is_publisher = detail.fields.iter().any(|field| {
            own.as_ref().is_some_and(|own| {
                field
                    .declared_by
                    .iter()
                    .any(|by| by.split(" (via ").next() == Some(own))
            })
        });
        let (mine, consumers): (Vec<_>, Vec<_>) = detail
            .impact
            .consumers
            .into_iter()
            .partition(|consumer| Some(consumer) == own.as_ref());
        let consumer_count = detail.impact.consumer_count - mine.len();
        if consumer_count > 0 && parent.is_some() {
            // Only a warning: whoever manages a role must be able to edit its policies.
            let (resource, others) = (
                &detail.item.resource,
                words::some_of(&consumers, consumer_count),
            );
            note(format!(
                "warning: {} would take a part off {resource}, which is needed by {others}",
                instance.address
            ));
        } else if consumer_count > 0 && (instance.is_whole() || is_publisher) {
            breakages.push(Breakage {
                address: instance.address.clone(),
                resource: detail.item.resource.to_string(),
                consumers,
                consumer_count,
            });
        }
    }
    client.show(&breakages, |breakages| {
        let describe = |it: &Breakage| {
            format!(
                "{} would delete or replace {}, which is needed by {}",
                it.address,
                it.resource,
                words::some_of(&it.consumers, it.consumer_count)
            )
        };
        let all_clear = breakages
            .is_empty()
            .then(|| "This plan deletes no registered resource that others depend on.".to_owned());
        breakages
            .iter()
            .map(describe)
            .chain(all_clear)
            .try_for_each(line)
    })?;
    if breakages.is_empty() {
        Ok(())
    } else {
        Err(Exit::with(
            Exit::CONFLICT,
            "this plan would break other consumers",
        ))
    }
}
