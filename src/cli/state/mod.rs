//! Reads Terraform's and OpenTofu's states and plans. They hold secrets, so nothing here sends or
//! quotes their contents.

mod cloud;
mod left_behind;
mod parse;
mod specs;

use std::collections::BTreeSet;
use std::io::{BufReader, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;
use serde_json::value::RawValue;

pub use cloud::{Accounts, Home, Named, Relation, identity_of};

use ensured_client::wire::ReleaseBody;
pub use left_behind::changed_unread;
pub use specs::{Converted, values_in};

/// One instance of a resource or data source.
pub struct Instance {
    pub address: String,
    pub is_managed: bool,
    pub resource_type: String,
    /// The provider's configuration, with its alias. Only a state file tells it.
    provider: Option<String>,
    values: Option<Box<RawValue>>,
}

pub struct Call {
    pub request: Value,
    pub answer: Value,
}

/// What a plan does to one instance.
pub struct Step {
    pub actions: Vec<String>,
    pub before: Instance,
    pub after: Instance,
    /// As `after`, with `true` for what only the apply can tell.
    pub unknown: Value,
}

pub struct Document {
    /// For a plan, the state that it starts from.
    pub instances: Vec<Instance>,
    /// `None` for a state.
    pub steps: Option<Vec<Step>>,
}

impl Step {
    pub fn does(&self, action: &str) -> bool {
        self.actions.iter().any(|own| own == action)
    }
}

/// `-` is standard input. PowerShell saves text as UTF-16, and Notepad with a byte-order mark.
fn open(path: &Path) -> Result<impl Read + use<>> {
    Ok(DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(open_bytes(path)?))
}

fn open_bytes(path: &Path) -> Result<Box<dyn Read>> {
    if path != Path::new("-") {
        let file =
            std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        return Ok(Box::new(file));
    }
    ensure!(
        !std::io::stdin().is_terminal(),
        "nothing is piped in. Pipe the input in, or name a file"
    );
    Ok(Box::new(std::io::stdin()))
}

pub fn read_input(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Instance {
    /// Parsed anew for each call, and not kept.
    pub fn values(&self) -> Value {
        let parsed = self
            .values
            .as_ref()
            .and_then(|text| serde_json::from_str(text.get()).ok());
        parsed.unwrap_or_default()
    }

    /// The address without instance keys, as a `removed` block takes it.
    pub fn block_address(&self) -> String {
        ensured_core::report::stages::block_of(&self.address)
    }

    /// The dependency that it stands for: a resource of the provider, a module's `terraform_data`, or a bare `data "http"` that ensures.
    pub fn dependency(&self) -> Option<ReleaseBody> {
        let is_holder = self.resource_type == "terraform_data"
            || (self.is_managed && self.resource_type.starts_with(ensured_provider::PREFIX));
        let (named, holder) = match is_holder {
            true => (
                ensured_provider::dependency_in(&self.resource_type, &self.values())?,
                "id",
            ),
            false => (self.call_to("/v1/ensure")?.request, "holder"),
        };
        let member = |name: &str| named[name].as_str().map(|text| text.trim().to_owned());
        let (kind, name, consumer) = (member("kind")?, member("name")?, Some(member("consumer")?));
        Some(ReleaseBody {
            consumer,
            kind,
            name,
            account: member("account"),
            region: member("region"),
            via: member("via"),
            holder: member(holder),
            ..Default::default()
        })
    }

    /// What it sent and got, if it is a `data "http"` on that route of the registry.
    pub fn call_to(&self, route: &str) -> Option<Call> {
        let values = (self.resource_type == "http").then(|| self.values())?;
        let body = |name: &str| serde_json::from_str(values[name].as_str()?).ok();
        values["url"].as_str()?.ends_with(route).then_some(())?;
        Some(Call {
            request: body("request_body")?,
            answer: body("response_body").unwrap_or_default(),
        })
    }
}

impl Document {
    /// At least one. Terragrunt prints several, one after another.
    pub fn read_all(path: &Path) -> Result<Vec<Self>> {
        let shown = if path == Path::new("-") {
            "the input".to_owned()
        } else {
            path.display().to_string()
        };
        parse::parse(BufReader::new(open(path)?)).map_err(|why| anyhow!("{shown} {why}"))
    }

    pub fn dependencies(&self) -> Vec<ReleaseBody> {
        self.instances
            .iter()
            .filter_map(Instance::dependency)
            .collect()
    }

    /// The consumer that was asked for, if the document agrees, or else the only one that it names.
    pub fn consumer(&self, asked: Option<&str>) -> Result<Option<String>> {
        let named: BTreeSet<String> = self
            .dependencies()
            .into_iter()
            .filter_map(|dependency| dependency.consumer)
            .collect();
        let names = || named.iter().cloned().collect::<Vec<_>>().join(", ");
        match asked.map(str::trim) {
            Some(asked) if named.is_empty() || named.contains(asked) => Ok(Some(asked.to_owned())),
            Some(asked) => bail!("this state belongs to {}, not to {asked}", names()),
            None if named.len() > 1 => {
                bail!(
                    "this state names several consumers ({}). Say which is meant",
                    names()
                )
            }
            None => Ok(named.first().cloned()),
        }
    }
}
