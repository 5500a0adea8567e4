//! `ensured import`: finds what existing states share, and records it with no change to the cloud.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::json;

use super::client::{Client, found};
use super::output::{self, line};
use super::state::{Accounts, Converted, Document, Instance, Named, Relation, identity_of};
use crate::blocks::{self, Block, Call};
use ensured_client::wire::{DependencyItem, DependencyQuery, EnsureBody};
use ensured_core::base::words;
use ensured_core::model::identity::Identity;

#[derive(clap::Args)]
pub struct Import {
    /// State files, or outputs of `terraform show -json`. Without CONSUMER=, each is named after its file or folder
    #[arg(required = true, value_name = "[CONSUMER=]STATE")]
    states: Vec<String>,
    /// Adopt and record, and do not only preview
    #[arg(long)]
    apply: bool,
    /// Where the printed blocks find the modules, such as git::https://example.com/ensured.git//terraform/modules
    #[arg(long, default_value = blocks::MODULES)]
    modules: String,
    /// Print resources of the provider, and not calls of the modules
    #[arg(long, conflicts_with = "modules")]
    provider: bool,
}

#[derive(Serialize)]
struct Imported {
    applied: bool,
    resources: Vec<Shared>,
    /// By consumer.
    blocks: BTreeMap<String, String>,
}

#[derive(Serialize)]
struct Shared {
    #[serde(skip)]
    identity: Identity,
    #[serde(flatten)]
    members: serde_json::Value,
    exists: bool,
    dependents: BTreeMap<String, Relation>,
    /// By consumer: what its state says and its blocks do not.
    left_behind: BTreeMap<String, Vec<String>>,
}

/// `orders.tfstate` and `orders/terraform.tfstate` are both `orders`.
fn name_after(path: &Path) -> Option<String> {
    let path = std::path::absolute(path).ok()?;
    let stem = path
        .file_prefix()
        .filter(|stem| *stem != "terraform" && *stem != "-");
    Some(
        stem.or_else(|| path.parent()?.file_name())?
            .to_str()?
            .to_owned(),
    )
}

fn read_states(arguments: &[String]) -> Result<BTreeMap<String, Document>> {
    let mut states = BTreeMap::new();
    for argument in arguments {
        let named = argument
            .split_once('=')
            .filter(|_| !Path::new(argument).exists());
        let (asked, path) = named.map_or((None, argument.as_str()), |(consumer, path)| {
            (Some(consumer), path)
        });
        let all = Document::read_all(path.as_ref())?;
        let count = all.len();
        for (state, number) in all.into_iter().zip(1..) {
            let consumer = match count {
                1 => {
                    let named = state.consumer(asked).with_context(|| path.to_owned())?;
                    let cure = format!("name the consumer of {path}, as in prod/orders={path}");
                    named.or_else(|| name_after(path.as_ref())).context(cure)?
                }
                _ => {
                    let cure = format!(
                        "{path} holds {count} states, and number {number} does not say whose it is. \
                         Save each in a file of its own, and name it as in prod/orders=FILE"
                    );
                    state
                        .consumer(None)?
                        .filter(|_| asked.is_none())
                        .context(cure)?
                }
            };
            ensure!(
                states.insert(consumer.clone(), state).is_none(),
                "two states would both be `{consumer}`. Name them, as in prod/orders={path}"
            );
        }
    }
    Ok(states)
}

pub async fn import(client: &Client, import: Import) -> Result<()> {
    let (states, mut accounts) = (read_states(&import.states)?, Accounts::fetch(client).await?);
    // Fetched whole, so that the names of resources that are not shared never leave this machine.
    let registered = client.resources(&Default::default()).await?;
    let registered: Vec<(Identity, _)> = registered
        .iter()
        .filter_map(|item| Some((identity_of(&item.resource)?, item.resource.id)))
        .collect();

    states.values().for_each(|state| accounts.place_all(state));
    let named: BTreeMap<&String, _> = states
        .iter()
        .map(|(consumer, state)| (consumer, state.named(&mut accounts)))
        .collect();
    let mut by_key: BTreeMap<&String, Vec<(&String, &Named)>> = BTreeMap::new();
    for (consumer, all) in &named {
        all.iter()
            .for_each(|(key, one)| by_key.entry(key).or_default().push((consumer, one)));
    }
    let registered: BTreeMap<String, _> = registered
        .into_iter()
        .map(|(identity, id)| (identity.key, id))
        .collect();
    by_key.retain(|key, users| users.len() > 1 || registered.contains_key(*key));

    let mut imported = Imported {
        applied: import.apply,
        resources: Vec::new(),
        blocks: BTreeMap::new(),
    };
    let mut labels = BTreeSet::new();
    for (done, (key, users)) in by_key.iter().enumerate() {
        let identity = users
            .iter()
            .max_by_key(|(_, one)| one.relation)
            .map_or(&users[0].1.identity, |(_, one)| &one.identity);
        output::note(format!("[{}/{}] {identity}", done + 1, by_key.len()));
        let recorded: Vec<DependencyItem> = match registered.get(*key) {
            Some(id) => {
                client
                    .dependencies(&DependencyQuery {
                        resource_id: *id,
                        ..Default::default()
                    })
                    .await?
            }
            None => Vec::new(),
        };
        let mut exists = true;
        // An ensure without a spec would end a declaration that the consumer has made since.
        for (consumer, _) in users
            .iter()
            .filter(|(consumer, _)| !recorded.iter().any(|item| item.consumer == **consumer))
        {
            let body = EnsureBody::using(consumer, identity.into());
            let answer = if import.apply {
                client.ensure(&body).await
            } else {
                client.plan(&body).await
            };
            exists &= match answer {
                // Such as a bucket of another account, or a kind that the server does not allow.
                Err(ensured_client::Error::Refused(problem))
                    if matches!(&*problem.code, "cloud_refused" | "invalid_request") =>
                {
                    output::note(format!("passing over it: {}", problem.detail));
                    false
                }
                answer => found(answer)?.is_some(),
            };
        }
        let label = (1..).map(|n| {
            blocks::label(&if n == 1 {
                identity.name.clone()
            } else {
                format!("{} {n}", identity.name)
            })
        });
        let label = label
            .into_iter()
            .find(|label| labels.insert(label.clone()))
            .unwrap_or_default();
        let mut left_behind = BTreeMap::new();
        for (consumer, one) in users.iter().filter(|_| exists) {
            let others = Vec::from_iter(
                users
                    .iter()
                    .filter(|(other, _)| other != consumer)
                    .map(|(other, _)| &states[*other]),
            );
            let (state, form) = (&states[*consumer], one.kind.schema().terraform.as_ref());
            let converted = form
                .map(|form| state.convert(one, form, &others))
                .unwrap_or_default();
            *imported.blocks.entry((*consumer).clone()).or_default() += &blocks(
                state,
                consumer,
                one,
                &converted,
                &label,
                (!import.provider).then_some(&*import.modules),
            );
            left_behind.extend(
                (!converted.left_behind.is_empty())
                    .then(|| ((*consumer).clone(), converted.left_behind)),
            );
        }
        let dependents = users
            .iter()
            .map(|(consumer, one)| ((*consumer).clone(), one.relation))
            .collect();
        imported.resources.push(Shared {
            identity: identity.clone(),
            members: json!({"kind": identity.kind, "name": identity.name, "account": identity.account, "region": identity.region}),
            exists, dependents, left_behind,
        });
    }
    if !import.provider && !imported.blocks.is_empty() {
        output::note(
            "These blocks call the modules. With --provider, they are `ensured_` resources.",
        );
    }
    client.show(&imported, print)
}

fn blocks(
    state: &Document,
    consumer: &str,
    named: &Named,
    converted: &Converted,
    label: &str,
    modules: Option<&str>,
) -> String {
    let Identity {
        name,
        account,
        region,
        ..
    } = &named.identity;
    let call = Call {
        modules,
        consumer,
        kind: named.kind,
        name,
        account,
        region: region.as_deref(),
    };
    let address = words::plain(&named.instance.address);
    let Converted {
        spec,
        replaced: going,
        left_behind,
    } = converted;
    let Some(form) = named
        .kind
        .schema()
        .terraform
        .as_ref()
        .filter(|_| !going.is_empty())
    else {
        let advice = if named.relation == Relation::Reads {
            format!("in place of {address}")
        } else {
            format!("for the ARN, or .outputs for the name, in {address}")
        };
        return format!(
            "\n# Use {}.arn {advice}.\n{}",
            call.address(label, false),
            call.using(label)
        );
    };
    let mut text = format!(
        "\n# Use {} in place of {}.\n",
        call.address(label, true),
        words::plain(&going[0].address)
    );
    let has_policy = |instance: &&Instance| {
        instance.values()[form.attribute("policy")]
            .as_str()
            .is_some_and(|policy| !policy.is_empty())
    };
    if named.kind.schema().has("policy", |rest| !rest.declarable) && going.iter().any(has_policy) {
        text += "# Its policy's statements stay as they are, as foreign ones. New ones go in policy_statements.\n";
    }
    if !left_behind.is_empty() {
        text += "# Left behind. AWS keeps these as they are, and the registry would not set them again:\n";
        text.extend(
            left_behind
                .iter()
                .map(|what| format!("#   {}\n", words::plain(what))),
        );
    }
    text += &call.declaring(label, form, spec).to_string();
    let mut written = BTreeSet::new();
    for instance in going {
        let block = instance.block_address();
        // A `removed` block takes every instance of its resource with it.
        let mut siblings = state
            .instances
            .iter()
            .filter(|other| other.block_address() == block);
        if !siblings.all(|sibling| going.iter().any(|going| going.address == sibling.address)) {
            let quoted = words::plain(&instance.address).replace('\'', r"'\''");
            text += &format!(
                "\n# Its siblings stay, so take it out by hand: terraform state rm '{quoted}'\n"
            );
        } else if written.insert(block.clone()) {
            text += &format!(
                "\n{}",
                Block::new("removed", &[])
                    .set("from", blocks::reference(block))
                    .nest(Block::new("lifecycle", &[]).set("destroy", false))
            );
        }
    }
    text
}

/// All of it is Terraform, with the findings as comments.
fn print(imported: &Imported) -> Result<()> {
    for shared in &imported.resources {
        line(format!(
            "# {}{}",
            shared.identity,
            if shared.exists {
                ""
            } else {
                " (not in AWS, or out of reach, so left out)"
            }
        ))?;
        for (consumer, relation) in &shared.dependents {
            line(format!(
                "#   {consumer} {} it",
                json!(relation).as_str().unwrap_or_default()
            ))?;
        }
    }
    for (consumer, blocks) in &imported.blocks {
        line("")?;
        line(format!("### {consumer}"))?;
        output::lines(blocks)?;
    }
    output::note(match (imported.resources.is_empty(), imported.applied) {
        (true, _) => "These states share nothing that the registry can hold.",
        (false, true) => "Recorded. The configurations can switch over one at a time, or never.",
        (false, false) => {
            "Nothing was changed. Add --apply to adopt these and record their dependents."
        }
    });
    Ok(())
}
