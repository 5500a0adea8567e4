//! The JSON of a state or a plan. It is read as a stream, and each instance's values stay text
//! until they are asked for, so that a large state takes little more memory than its file.

use std::io::BufRead;

use anyhow::{Result, anyhow, bail, ensure};
use ensured_core::base::words;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Document, Instance, Step};

type Text = Option<Box<RawValue>>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    version: Value,
    resources: Option<Vec<Resource>>,
    format_version: Option<IgnoredAny>,
    values: Shown,
    planned_values: Option<IgnoredAny>,
    errored: bool,
    prior_state: Option<Box<File>>,
    resource_changes: Vec<Resource>,
    #[serde(rename = "@level")]
    log_level: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Shown {
    root_module: Module,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module {
    resources: Vec<Resource>,
    child_modules: Vec<Module>,
}

/// As a state file has it, or `terraform show`, or a plan's changes.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    mode: String,
    r#type: String,
    module: String,
    provider: Option<String>,
    name: String,
    instances: Vec<Stored>,
    address: String,
    values: Text,
    change: Planned,
}

#[derive(Deserialize)]
struct Stored {
    index_key: Option<Value>,
    attributes: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Planned {
    actions: Vec<String>,
    before: Text,
    after: Text,
    after_unknown: Value,
}

impl Resource {
    fn instance(&self, address: String, values: Text) -> Instance {
        Instance {
            address,
            is_managed: self.mode == "managed",
            resource_type: self.r#type.clone(),
            provider: self.provider.clone(),
            values,
        }
    }

    fn stored(mut self) -> impl Iterator<Item = Instance> {
        let data = if self.mode == "data" { "data" } else { "" };
        let steps = [self.module.as_str(), data, &self.r#type, &self.name];
        let address = steps
            .into_iter()
            .filter(|step| !step.is_empty())
            .collect::<Vec<_>>()
            .join(".");
        std::mem::take(&mut self.instances)
            .into_iter()
            .map(move |stored| {
                let key = stored
                    .index_key
                    .map(|key| format!("[{key}]"))
                    .unwrap_or_default();
                self.instance(format!("{address}{key}"), stored.attributes)
            })
    }

    fn shown(mut self) -> Instance {
        let values = self.values.take();
        self.instance(self.address.clone(), values)
    }

    fn step(mut self) -> Step {
        let Planned {
            actions,
            before,
            after,
            after_unknown,
        } = std::mem::take(&mut self.change);
        Step {
            actions,
            before: self.instance(self.address.clone(), before),
            after: self.instance(self.address.clone(), after),
            unknown: after_unknown,
        }
    }
}

impl Module {
    fn instances(self) -> Vec<Instance> {
        let own = self.resources.into_iter().map(Resource::shown);
        own.chain(self.child_modules.into_iter().flat_map(Self::instances))
            .collect()
    }
}

const NEITHER: &str = "is neither a state nor a plan. For an encrypted or remote state, give the output of `terraform show -json`.";

pub fn parse(input: impl BufRead) -> Result<Vec<Document>> {
    let files = serde_json::Deserializer::from_reader(input).into_iter::<File>();
    let explain = |error: serde_json::Error| match error.classify() {
        serde_json::error::Category::Eof => {
            anyhow!("is cut short at line {}. Produce it again.", error.line())
        }
        // Its message would quote the state.
        serde_json::error::Category::Data => anyhow!(
            "has a value of the wrong type at line {}, column {}, so it {NEITHER}",
            error.line(),
            error.column()
        ),
        _ => anyhow!(
            "is not JSON ({error}). Give the output of `terraform show -json`, which for a plan takes its file."
        ),
    };
    let mut documents = Vec::new();
    for file in files {
        let place = match documents.len() {
            0 => String::new(),
            whole => format!("after its {} ", words::count(whole, "whole document")),
        };
        documents.push(
            file.map_err(explain)
                .and_then(File::read)
                .and_then(check_readable)
                .map_err(|why| anyhow!("{place}{why}"))?,
        );
    }
    ensure!(
        !documents.is_empty(),
        "is empty. Did `terraform show -json` fail?"
    );
    Ok(documents)
}

/// Values that were passed over would make their resource look like one that nobody shares.
fn check_readable(document: Document) -> Result<Document> {
    let planned = document
        .steps
        .iter()
        .flatten()
        .flat_map(|step| [&step.before, &step.after]);
    for instance in document.instances.iter().chain(planned) {
        if let Some(Err(why)) = instance
            .values
            .as_ref()
            .map(|it| serde_json::from_str::<Value>(it.get()))
        {
            bail!(
                "has values in {} that cannot be read ({why}).",
                words::shorten(&instance.address, 200)
            );
        }
    }
    Ok(document)
}

impl File {
    fn read(self) -> Result<Document> {
        if self.planned_values.is_some() {
            ensure!(
                !self.errored,
                "is a plan that failed, so it may lack changes."
            );
            let steps = self
                .resource_changes
                .into_iter()
                .map(Resource::step)
                .collect();
            let instances = self
                .prior_state
                .unwrap_or_default()
                .values
                .root_module
                .instances();
            return Ok(Document {
                instances,
                steps: Some(steps),
            });
        }
        let instances = match (self.version.as_u64(), self.resources) {
            _ if self.format_version.is_some() => self.values.root_module.instances(),
            _ if self.log_level.is_some() => bail!(
                "is the log that `-json` makes a command print. Save the plan with `-out=plan`, and give the output of `terraform show -json plan`."
            ),
            (Some(4), Some(resources)) => {
                resources.into_iter().flat_map(Resource::stored).collect()
            }
            (Some(old @ 1..=3), _) => bail!(
                "is a state of version {old}, from Terraform 0.11 or older, and only version 4 is read. An apply with Terraform 0.12 upgrades it. If it lies in .terraform, it only names the backend: give the output of `terraform show -json`."
            ),
            (Some(new @ 5..), _) => bail!(
                "is a state of version {new}, and only version 4 is read. Give the output of `terraform show -json`."
            ),
            _ => bail!(NEITHER),
        };
        Ok(Document {
            instances,
            steps: None,
        })
    }
}
