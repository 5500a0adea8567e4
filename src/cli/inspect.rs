//! Who depends on what, in a terminal.

use anyhow::Result;
use serde_json::{Value, json};

use super::client::{Client, Exit};
use super::consume::print_outputs;
use super::output::{self, line, table};
use super::target::Target;
use ensured_client::wire::{
    DependencyItem, DependencyQuery, EventItem, EventQuery, GraphQuery, OrderQuery, ResourceDetail,
    ResourceItem, UnderWay,
};
use ensured_core::base::{input, words};
use ensured_core::report::graph::TOO_LARGE_FOR_MERMAID;
use ensured_core::report::order::Stage;

#[derive(clap::Args, serde::Serialize)]
pub struct List {
    /// Text that the name contains
    #[arg(value_name = "TEXT")]
    q: Option<String>,
    /// Only this kind
    #[arg(long)]
    kind: Option<String>,
    /// Only this account
    #[arg(long)]
    account: Option<String>,
    /// Only this region
    #[arg(long)]
    region: Option<String>,
    /// pending, ready, unused, unusable, missing, deleting or deleted
    #[arg(long)]
    status: Option<String>,
    /// The `owner` label of some dependency, exactly
    #[arg(long)]
    owner: Option<String>,
    /// Text in the name, the ARN, or a dependent's owner or contact
    #[arg(long)]
    search: Option<String>,
    /// Only those that differ from their spec
    #[arg(long)]
    drifted: bool,
}

#[derive(clap::Args)]
pub struct Show {
    #[command(flatten)]
    target: Target,
    /// Look at AWS now
    #[arg(long)]
    refresh: bool,
}

#[derive(clap::Args)]
pub struct Needs {
    /// The consumer's name
    consumer: String,
}

/// Narrows a command to one resource or one consumer.
#[derive(clap::Args)]
pub struct Around {
    /// Only this resource, as KIND/NAME or an id
    #[arg(long)]
    resource: Option<String>,
    /// Only this consumer
    #[arg(long)]
    consumer: Option<String>,
}

#[derive(clap::Args)]
pub struct Graph {
    /// What to write it as
    #[arg(long, default_value = "dot", value_parser = ["dot", "mermaid", "json", "csv"])]
    format: String,
    #[command(flatten)]
    filter: List,
    #[command(flatten)]
    around: Around,
}

#[derive(clap::Args)]
pub struct Order {
    /// Only this consumer and those that must go before it
    consumer: Option<String>,
    /// The order for destroying
    #[arg(long)]
    destroy: bool,
    /// Say what each wave waits for
    #[arg(long)]
    why: bool,
}

#[derive(clap::Args)]
pub struct Events {
    #[command(flatten)]
    around: Around,
    /// How many of the latest events to print
    #[arg(long, default_value_t = 50)]
    limit: usize,
}

impl Around {
    async fn query(&self, client: &Client) -> Result<GraphQuery> {
        let id = match &self.resource {
            Some(typed) => Some(Target::of(typed).id(client).await?),
            None => None,
        };
        Ok(GraphQuery {
            resource_id: id,
            consumer: self.consumer.clone(),
            ..Default::default()
        })
    }
}

fn standing(item: &ResourceItem) -> String {
    format!(
        "{}{}",
        item.resource.status,
        if item.drifted { ", drifted" } else { "" }
    )
}

pub async fn list(client: &Client, filter: List) -> Result<()> {
    let items = client.resources(&input::typed(json!(filter))?).await?;
    let row = |item: &ResourceItem| {
        let resource = &item.resource;
        let collection = item.collect_after.map(output::time).unwrap_or_default();
        [
            resource.kind.clone(),
            resource.name.clone(),
            resource.place(),
            standing(item),
            resource.origin.to_string(),
            item.consumers.to_string(),
            collection,
        ]
    };
    let header = [
        "KIND",
        "NAME",
        "WHERE",
        "STATUS",
        "ORIGIN",
        "DEPENDENTS",
        "COLLECTED AFTER",
    ];
    client.show(&items, |items| {
        table(header, items.iter().map(row), "No resources match.")
    })
}

pub async fn show(client: &Client, Show { target, refresh }: Show) -> Result<()> {
    client.show(&target.detail(client, refresh).await?, |detail| {
        let ResourceDetail { item, .. } = detail;
        let resource = &item.resource;
        line(format!(
            "{resource}: {}, {}, {}",
            standing(item),
            resource.origin,
            words::count(item.consumers, "dependent")
        ))?;
        line(format!("id = {}", resource.id.unwrap_or_default()))?;
        print_outputs(resource)?;
        let ownership = &detail.ownership;
        line(format!("owned by: {}", ownership.owners_in_words(20)))?;
        ownership
            .allow
            .iter()
            .try_for_each(|rule| line(format!("allow: {rule}")))?;
        ownership
            .revoked
            .iter()
            .try_for_each(|part| line(format!("revoked: {part}")))?;
        ownership
            .freeze
            .iter()
            .try_for_each(|it| line(format!("frozen: {}", it.reason)))?;
        if let Some(UnderWay { doing, since }) = &detail.under_way {
            line(format!("under way since {}: {doing}", output::time(*since)))?;
        }
        line("")?;
        let fields = detail.fields.iter().map(|field| {
            let by = if field.released_at.is_some() {
                "released".into()
            } else {
                words::some_of(&field.declared_by, field.declarers)
            };
            [
                field.field.clone(),
                field.spec_version.to_string(),
                by,
                if is_long(&field.value) {
                    "(below)".into()
                } else {
                    whole(&field.value)
                },
            ]
        });
        table(
            ["FIELD", "VERSION", "DECLARED BY", "VALUE"],
            fields,
            "Nobody declares a spec.",
        )?;
        for field in detail.fields.iter().filter(|field| is_long(&field.value)) {
            output::lines(format!("\n{} = {:#}", field.field, field.value))?;
        }
        let drift = detail.drift.iter().map(|change| {
            format!(
                "drift: {} is {} in AWS and should be {}",
                change.field,
                whole(&change.from),
                whole(&change.to)
            )
        });
        let foreign = detail
            .undeclared
            .iter()
            .filter(|it| !it.is_default)
            .map(|it| {
                format!(
                    "not declared: {} (foreign) = {}",
                    it.field,
                    words::show(&it.value)
                )
            });
        let owner = detail
            .other_owner
            .iter()
            .map(|owner| format!("also managed by: {owner}"));
        let chosen =
            (detail.part_details.iter()).map(|(part, it)| format!("in AWS: {part} = {it}"));
        drift
            .chain(foreign)
            .chain(chosen)
            .chain(owner)
            .chain(contacts(detail))
            .chain(item.note.iter().map(|note| format!("note: {note}")))
            .try_for_each(line)
    })
}

fn whole(value: &Value) -> String {
    match value {
        Value::Null => words::show(value),
        _ => value.to_string(),
    }
}

fn is_long(value: &Value) -> bool {
    value.to_string().chars().count() > 60
}

fn contacts(detail: &ResourceDetail) -> Option<String> {
    (!detail.contacts.is_empty()).then(|| format!("contact: {}", detail.contacts.join(", ")))
}

fn dependency_cells(item: &DependencyItem) -> [String; 4] {
    let via = if item.via == "default" {
        String::new()
    } else {
        item.via.clone()
    };
    [
        via,
        item.role(),
        item.owner.clone().unwrap_or_default(),
        output::time(item.last_seen_at),
    ]
}

pub async fn who_uses(client: &Client, target: Target) -> Result<()> {
    let detail = target.detail(client, false).await?;
    let items: Vec<DependencyItem> = client
        .dependencies(&DependencyQuery {
            resource_id: detail.item.resource.id,
            ..Default::default()
        })
        .await?;
    let hidden = detail.item.dependents.saturating_sub(items.len());
    let answer = json!({"dependencies": items, "hidden": hidden, "impact": detail.impact});
    client.show(&answer, |_| {
        let direct = items.iter().map(|item| {
            let [via, role, owner, seen] = dependency_cells(item);
            [item.consumer.clone(), via, role, owner, seen]
        });
        let is_direct = |consumer: &String| items.iter().any(|item| item.consumer == *consumer);
        let row = |name: String, how: &str| {
            [
                name,
                String::new(),
                how.to_owned(),
                String::new(),
                String::new(),
            ]
        };
        let resources = detail
            .impact
            .resources
            .iter()
            .map(|item| row(item.resource.to_string(), "refers to it"));
        let indirect = detail
            .impact
            .consumers
            .iter()
            .filter(|name| !is_direct(name))
            .map(|name| row(name.clone(), "through a reference"));
        let more = (hidden > 0).then(|| row(format!("{hidden} outside this token's scope"), ""));
        table(
            ["DEPENDENT", "VIA", "HOW", "OWNER", "LAST SEEN"],
            direct.chain(resources).chain(indirect).chain(more),
            "Nothing depends on it.",
        )?;
        contacts(&detail).into_iter().try_for_each(line)
    })
}

pub async fn needs(client: &Client, Needs { consumer }: Needs) -> Result<()> {
    let items: Vec<DependencyItem> = client
        .dependencies(&DependencyQuery {
            consumer: Some(consumer.clone()),
            ..Default::default()
        })
        .await?;
    if items.is_empty() {
        return Err(Exit::with(
            Exit::NOT_YET,
            format!("`{consumer}` has no dependencies within this token's scope"),
        ));
    }
    let row = |item: &DependencyItem| {
        let [via, role, _, seen] = dependency_cells(item);
        [
            item.kind.clone(),
            item.name.clone(),
            item.place(),
            item.status.to_string(),
            via,
            role,
            seen,
        ]
    };
    client.show(&items, |items| {
        table(
            ["KIND", "NAME", "WHERE", "STATUS", "VIA", "HOW", "LAST SEEN"],
            items.iter().map(row),
            "",
        )
    })
}

pub async fn graph(client: &Client, graph: Graph) -> Result<()> {
    let around = graph.around.query(client).await?;
    let mut query = GraphQuery {
        resource_id: around.resource_id,
        consumer: around.consumer,
        ..input::typed(json!(graph.filter))?
    };
    if !client.wants_json {
        query.format = Some(input::typed(json!(graph.format))?);
    }
    let mut response = client.graph(&query).await?;
    while let Some(chunk) = response.chunk().await? {
        if String::from_utf8_lossy(&chunk).contains(TOO_LARGE_FOR_MERMAID) {
            output::note(TOO_LARGE_FOR_MERMAID);
        }
        output::raw(&chunk)?;
    }
    Ok(())
}

pub async fn order(client: &Client, query: Order) -> Result<()> {
    let order = client
        .order(&OrderQuery {
            consumer: query.consumer,
            destroy: query.destroy,
        })
        .await?;
    let cycles = Vec::from_iter(order.steps.iter().filter(|step| step.stage == Stage::Cycle));
    client.show(&order, |order| {
        for cycle in &cycles {
            let size = cycle.consumers.len() + cycle.hidden;
            line(format!("cycle: {}", words::some_of(&cycle.consumers, size)))?;
        }
        let mut waves = 0;
        for step in &order.steps {
            let names = step.consumers.join(", ");
            match step.stage {
                _ if names.is_empty() => {}
                Stage::Wave => {
                    waves += 1;
                    line(format!("wave {waves}: {names}"))?;
                }
                Stage::Cycle => line(format!("here the cycle, by hand: {names}"))?,
                Stage::Blocked => line(format!("waiting for a cycle: {names}"))?,
            }
            if query.why || step.stage == Stage::Cycle {
                step.reasons
                    .iter()
                    .try_for_each(|it| line(format!("  {it}")))?;
                if step.more_reasons > 0 {
                    line(format!(
                        "  and {}",
                        words::count(step.more_reasons, "more resource")
                    ))?;
                }
            }
            if step.hidden > 0 {
                let when = if names.is_empty() {
                    "here"
                } else {
                    "beside them"
                };
                line(format!(
                    "{when}, {} more outside this token's scope",
                    step.hidden
                ))?;
            }
        }
        Ok(())
    })?;
    if cycles.is_empty() {
        Ok(())
    } else {
        Err(Exit::with(
            Exit::CONFLICT,
            "some consumers wait for one another",
        ))
    }
}

pub async fn events(client: &Client, events: Events) -> Result<()> {
    let around = events.around.query(client).await?;
    let query = EventQuery {
        resource_id: around.resource_id,
        consumer: around.consumer,
        ..Default::default()
    };
    let items = client.events(&query, events.limit).await?;
    let row = |event: &EventItem| {
        let fields = if event.action == "update" {
            ensured_core::model::change::Change::fields(&event.changes)
        } else {
            String::new()
        };
        [
            output::time(event.at),
            event.actor.clone(),
            event.summary.clone(),
            fields,
        ]
    };
    client.show(&items, |items| {
        table(
            ["TIME", "TOKEN", "WHAT", "FIELDS"],
            items.iter().map(row),
            "No events match.",
        )
    })
}
