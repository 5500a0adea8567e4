//! `ensured export`: hands a resource back to plain Terraform.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::client::Client;
use super::output;
use super::target::Target;
use crate::blocks::{self, Block};
use ensured_client::wire::{AccountItem, DeleteQuery, ResourceDetail};
use ensured_core::base::input::is_blank;
use ensured_core::kinds;
use ensured_core::model::object::MARKER_TAG;
use ensured_core::model::schema::Life;
use ensured_core::model::terraform::{Link, Part};
use ensured_core::model::values::Values;
use ensured_core::records::record::Origin;

#[derive(clap::Args)]
pub struct Export {
    #[command(flatten)]
    target: Target,
    /// Also drop the registry's record, and leave the cloud object. Its consumers must have released it
    #[arg(long)]
    forget: bool,
}

pub async fn export(client: &Client, export: Export) -> Result<()> {
    let detail = export.target.detail(client, true).await?;
    let resource = &detail.item.resource;
    let is_usual = |account: &AccountItem| {
        account.name == resource.account && account.region == resource.region
    };
    let is_elsewhere = !client.accounts().await?.iter().any(is_usual);
    let blocks = blocks(&detail, resource.region.as_deref().filter(|_| is_elsewhere))?;
    // Printed first, so that a refusal to forget costs nothing.
    client.show(&json!({"blocks": blocks}), |_| output::lines(&blocks))?;
    if export.forget {
        let id = detail.item.resource.id.unwrap_or_default();
        output::note(
            client
                .delete(id, &DeleteQuery { forget: true })
                .await?
                .summary,
        );
    } else if detail.item.resource.origin == Origin::Created {
        output::note(
            "The registry still owns it, and may collect it once it is unused. Run this again with --forget.",
        );
    }
    Ok(())
}

fn imported(
    resource_type: &str,
    label: &str,
    id: &str,
    region: Option<&str>,
    fill: impl FnOnce(Block) -> Block,
) -> String {
    let id = region.map_or(id.to_owned(), |region| format!("{id}@{region}"));
    let import = Block::new("import", &[])
        .set("to", blocks::reference(format!("{resource_type}.{label}")))
        .set("id", id);
    format!(
        "\n{import}\n{}",
        fill(Block::new("resource", &[resource_type, label]).set_if_given("region", region))
    )
}

fn ignoring(block: Block, unread: &[&str]) -> Block {
    let names = Vec::from_iter(unread.iter().map(|attribute| blocks::reference(*attribute)));
    match unread {
        [] => block,
        _ => block.nest(Block::new("lifecycle", &[]).set("ignore_changes", names)),
    }
}

/// Adds the settings of `resource_type` that no spec has to its attributes.
fn with_others(mut attributes: Value, detail: &ResourceDetail, resource_type: &str) -> Value {
    for (name, value) in &detail.other_settings {
        match name.split('.').collect::<Vec<_>>()[..] {
            [of, attribute] if of == resource_type => attributes[attribute] = value.clone(),
            [of, block, attribute] if of == resource_type => {
                attributes[block][0][attribute] = value.clone()
            }
            _ => {}
        }
    }
    attributes
}

/// `region` is given if it is not the account's usual one.
fn blocks(detail: &ResourceDetail, region: Option<&str>) -> Result<String> {
    let resource = &detail.item.resource;
    let kind = kinds::find(&resource.kind)?;
    let form = kind
        .schema()
        .terraform
        .as_ref()
        .with_context(|| format!("{resource} has no cloud object to hand back"))?;
    let mut observed = detail
        .observed
        .clone()
        .with_context(|| format!("{resource} is not in the cloud"))?;
    if let Some(Value::Object(tags)) = observed.get_mut("tags") {
        tags.retain(|key, _| !key.starts_with("aws:"));
    }
    let label = blocks::label(&resource.name);
    let (schema, id) = (
        kind.schema(),
        form.import_id(&resource.name, &resource.outputs),
    );
    let values = Values::from_spec(schema, &observed);
    let main = imported(form.resource, &label, &id, region, |block| {
        let block = form
            .naming(&resource.name)
            .fold(block, |block, (attribute, text)| block.set(attribute, text));
        let links = form
            .companions
            .iter()
            .filter_map(|companion| match companion.link {
                Link::FromMain(attribute) => Some((
                    attribute,
                    format!("{}.{label}.{}", companion.resource, companion.id),
                )),
                Link::ToMain(_) => None,
            });
        let block = links
            .fold(block, |block, (attribute, address)| {
                block.set(attribute, blocks::reference(address))
            })
            .fields(
                schema,
                form,
                &form.own_fields(schema, &resource.name, &values),
                false,
            )
            .attributes(&with_others(Value::Null, detail, form.resource));
        ignoring(block, form.unread)
    });
    let is_found = schema.life == Life::Found;
    let mut text = match is_found {
        true => format!(
            "# The parts of {resource}, which is itself managed elsewhere. The first apply imports them.\n"
        ),
        false => format!(
            "# {resource}. The first apply imports it, and takes off any {MARKER_TAG} tag.\n{main}"
        ),
    };
    for companion in form.companions {
        let attributes = (companion.to_provider)(&values);
        if is_blank(&attributes) {
            continue;
        }
        if !matches!(companion.link, Link::FromMain(_))
            && companion
                .fields
                .iter()
                .any(|field| schema.has(field, |field| field.document.is_some()))
        {
            text += "\n# This holds every entry, foreign ones too, as an apply replaces them all.";
        }
        let id = resource.outputs[companion.id].as_str().unwrap_or_default();
        text += &imported(companion.resource, &label, id, region, |block| {
            match companion.link {
                Link::ToMain(attribute) => block.set(
                    attribute,
                    blocks::reference(format!("{}.{label}.id", form.resource)),
                ),
                Link::FromMain(_) => block,
            }
            .attributes(&with_others(attributes, detail, companion.resource))
        });
    }
    let mut number = 0;
    for child in form.children {
        for (key, value) in values.parts(child.field) {
            let address = format!("{}.{key}", child.field);
            if detail.foreign_parts.contains(&address) {
                text += &format!(
                    "\n# {address} is left out: nobody declares it, so another configuration may manage it.\n"
                );
                continue;
            }
            let part = Part {
                parent: &resource.name,
                key,
                value,
                details: detail.part_details.get(&address).unwrap_or(&Value::Null),
            };
            for one in (child.to_provider)(&part) {
                number += 1;
                let (link, of_parent) = child.link;
                let parent = match is_found {
                    true => resource.name.as_str().into(),
                    false => blocks::reference(format!("{}.{label}.{of_parent}", form.resource)),
                };
                let fill = |block: Block| {
                    ignoring(
                        block.set(link, parent).attributes(&one.attributes),
                        one.unread,
                    )
                };
                text += &imported(
                    one.resource,
                    &format!("{label}_{number}"),
                    &one.id,
                    region,
                    fill,
                );
            }
        }
    }
    Ok(text)
}
