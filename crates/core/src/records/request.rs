//! A request to plan or ensure, once it has been checked.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::access::Caller;
use super::record::Labels;
use super::repairs::Repairs;
use crate::base::error::{Code, Error, Result};
use crate::base::glob::glob_matches;
use crate::model::account::Account;
use crate::model::documents;
use crate::model::identity;
use crate::model::identity::{Dependent, Identity};
use crate::model::kind::Kind;
use crate::model::schema::Declarers;
use crate::model::schema::Schema;
use crate::model::spec::{Declaration, Spec};

pub const MAX_WAIT: Duration = Duration::from_secs(900);
const MAX_VERSION: i64 = 1_000_000_000;
const MAX_LABELS: usize = 32;
const MAX_LABEL_VALUE: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Request {
    pub identity: Identity,
    pub dependent: Dependent,
    pub holder: Option<String>,
    /// The run of Terraform that sends it.
    #[serde(default)]
    pub run: Option<String>,
    /// `None` only uses the resource.
    pub declaration: Option<Declaration>,
    pub take_over: bool,
    pub refresh: bool,
    /// The drift that its plan showed, which is all that it repairs. `None` repairs all of its own.
    pub repairs: Option<Repairs>,
    pub source: Labels,
}

impl Request {
    pub fn blueprint(&self) -> Option<&str> {
        self.declaration.as_ref()?.blueprint.as_deref()
    }
}

/// A checked request, with who sent it and what it is about.
#[derive(Clone)]
pub struct Job {
    pub caller: Arc<Caller>,
    pub request: Request,
    pub kind: &'static dyn Kind,
    pub account: Arc<Account>,
}

impl Job {
    /// Whether it is worth waiting for others who write the same document.
    pub fn declares_entries(&self) -> bool {
        let mut opinions = self
            .request
            .declaration
            .iter()
            .flat_map(|own| own.spec.iter());
        let schema = self.kind.schema();
        opinions.any(|(key, _)| {
            documents::is_entry(schema, key) && schema.has(key, |field| field.written_whole)
        })
    }

    pub fn aws_id(&self) -> Option<String> {
        self.kind
            .schema()
            .is_in_aws()
            .then(|| self.account.id.clone())
    }
}

/// A reviewed spec that callers ask for by name.
#[derive(Clone, Debug)]
pub struct Blueprint {
    pub kind: String,
    /// Globs for the names that it may be given.
    pub names: Vec<String>,
    pub declaration: Declaration,
}

impl Blueprint {
    pub fn declare_for(&self, identity: &Identity, version: Option<i64>) -> Result<Declaration> {
        let name = self.declaration.blueprint.as_deref().unwrap_or_default();
        let fits = self
            .names
            .iter()
            .any(|glob| glob_matches(glob, &identity.name, identity.ignores_case));
        if self.kind != identity.kind || !fits {
            let (kind, names) = (&self.kind, self.names.join(", "));
            return Err(Code::Forbidden.because(format!(
                "The blueprint `{name}` is for {kind} [{names}], not {identity}."
            )));
        }
        let own = self.declaration.version;
        if version.is_some_and(|version| version > own.into()) {
            let why = format!(
                "The blueprint `{name}` is at version {own}, which callers cannot raise. Drop `spec_version`."
            );
            return Err(Code::Forbidden.because(why));
        }
        Ok(self.declaration.clone())
    }
}

/// `None` when the request only uses the resource. An empty `spec` is a declaration for a kind that
/// can be created from nothing, and otherwise the same as none.
pub fn read_declaration(
    schema: &Schema,
    spec: &Value,
    remove: &[String],
    version: Option<i64>,
) -> Result<Option<Declaration>> {
    let version = read_version(version)?;
    let read = Spec::read(schema, spec, remove)?;
    let may_be_empty = schema.declarers == Declarers::Many
        && schema.lacking(&read.values()).is_empty()
        && !spec.is_null();
    Ok((may_be_empty || !read.is_empty()).then_some(Declaration {
        version,
        spec: read,
        ..Default::default()
    }))
}

pub fn read_version(typed: Option<i64>) -> Result<i32> {
    match typed.unwrap_or(1) {
        version @ 1..=MAX_VERSION => Ok(version as i32),
        _ => Err(Error::invalid(
            "spec_version",
            format!("must be from 1 to {MAX_VERSION}."),
        )),
    }
}

pub fn read_wait(wait: Option<Duration>) -> Result<Duration> {
    match wait.unwrap_or_default() {
        wait if wait <= MAX_WAIT => Ok(wait),
        _ => Err(Error::invalid(
            "wait",
            format!("must be at most {} seconds.", MAX_WAIT.as_secs()),
        )),
    }
}

pub fn check_source(source: &Labels) -> Result<()> {
    if source.len() > MAX_LABELS {
        return Err(Error::invalid(
            "source",
            format!("has more than {MAX_LABELS} labels."),
        ));
    }
    for (key, value) in source {
        identity::label("source", key)?;
        if value.len() > MAX_LABEL_VALUE {
            return Err(Error::invalid(
                &format!("source.{key}"),
                format!("is longer than {MAX_LABEL_VALUE} bytes."),
            ));
        }
    }
    Ok(())
}
