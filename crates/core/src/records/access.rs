//! What a caller may do, and to what.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base::error::{Code, Error, Result};
use crate::base::glob::{glob_matches, globs_meet};
use crate::base::words;
use crate::model::identity;
use crate::model::identity::{DEFAULT, Identity};
use strum::VariantNames;
use uuid::Uuid;

/// Each includes those before it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Permission {
    Read,
    Use,
    /// May declare, and needs consent for what reaches into another's resource.
    Contribute,
    Write,
    TakeOver,
    Admin,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Grant {
    pub permission: Permission,
    pub consumers: Vec<String>,
    pub resources: Vec<String>,
    pub blueprints: Vec<String>,
}

impl Grant {
    pub fn admin() -> Self {
        Self {
            permission: Permission::Admin,
            consumers: vec![],
            resources: vec![],
            blueprints: vec![],
        }
    }

    /// `kinds` catches a glob that could never match.
    pub fn read(
        permissions: &[String],
        consumers: &[String],
        resources: &[String],
        blueprints: &[String],
        kinds: &[&str],
    ) -> Result<Self> {
        let parse = |typed: &String| {
            let unknown =
                || words::unknown("permission", typed, Permission::VARIANTS.iter().copied());
            typed
                .trim()
                .parse::<Permission>()
                .map_err(|_| Error::invalid("permissions", unknown()))
        };
        let highest = permissions
            .iter()
            .map(parse)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .max();
        let permission = highest
            .ok_or_else(|| Error::invalid("permissions", "is required, such as [\"read\"]."))?;
        let globs = |field: &str, typed: &[String], required: bool| {
            if typed.is_empty() && required && permission != Permission::Admin {
                return Err(Error::invalid(field, "needs at least one glob, such as *."));
            }
            identity::read_globs(field, typed)
        };
        let grant = Self {
            permission,
            consumers: globs("consumers", consumers, true)?,
            resources: globs("resources", resources, true)?,
            blueprints: globs("blueprints", blueprints, false)?,
        };
        for glob in &grant.resources {
            check_resource_glob(glob, kinds).map_err(|why| Error::invalid("resources", why))?;
        }
        Ok(grant)
    }

    /// Refuses a glob with no wildcard that names an account or a blueprint that does not exist.
    pub fn check_names(&self, accounts: &[&str], blueprints: &[&str]) -> Result<()> {
        let check = |field: &str, what: &str, name: &str, known: &[&str]| {
            if name.contains(['*', '?']) || known.contains(&name) {
                return Ok(());
            }
            Err(Error::invalid(
                field,
                words::unknown(what, name, known.iter().copied()),
            ))
        };
        self.resources
            .iter()
            .try_for_each(|glob| check("resources", "account", split_account(glob).0, accounts))?;
        self.blueprints
            .iter()
            .try_for_each(|glob| check("blueprints", "blueprint", glob, blueprints))
    }

    pub fn is_admin(&self) -> bool {
        self.permission == Permission::Admin
    }

    /// The resource globs, in the form that matches [`Identity::key`].
    pub fn key_globs(&self) -> impl Iterator<Item = String> {
        self.resources.iter().map(|glob| {
            let (account, rest) = split_account(glob);
            format!("{account} {rest} *")
        })
    }

    /// Whether it covers some name that `glob` matches.
    pub fn meets_consumers(&self, glob: &str) -> bool {
        (self.consumers.iter()).any(|own| globs_meet(own, glob))
    }

    pub fn covers_consumer(&self, consumer: &str) -> bool {
        self.is_admin()
            || self
                .consumers
                .iter()
                .any(|glob| glob_matches(glob, consumer, false))
    }

    pub fn covers_all_consumers(&self) -> bool {
        self.is_admin() || self.consumers.iter().any(|glob| glob == "*")
    }

    pub fn account_globs(&self) -> impl Iterator<Item = &str> {
        self.resources.iter().map(|glob| split_account(glob).0)
    }

    pub fn reaches_account(&self, account: &str) -> bool {
        self.is_admin()
            || self
                .account_globs()
                .any(|glob| glob_matches(glob, account, false))
    }

    pub fn covers(&self, identity: &Identity) -> bool {
        self.is_admin()
            || self
                .key_globs()
                .any(|glob| glob_matches(&glob, &identity.key, identity.ignores_case))
    }
}

/// A colon after the first slash belongs to the name, as in an issuer's port.
fn split_account(glob: &str) -> (&str, &str) {
    glob.split_once(':')
        .filter(|(account, _)| !account.contains('/'))
        .unwrap_or((DEFAULT, glob))
}

pub fn check_resource_glob(glob: &str, kinds: &[&str]) -> Result<(), String> {
    let rest = split_account(glob).1;
    let kind = rest.split('/').next().unwrap_or_default();
    if kinds.contains(&rest.trim_end_matches('/')) {
        return Err(format!(
            "`{glob}` lacks a name. Did you mean `{}`?",
            with_last_part(glob)
        ));
    }
    if glob.contains(' ') || !(rest.contains('/') || rest.ends_with('*')) {
        return Err(format!(
            "`{glob}` must look like KIND/NAME, as in iam_role/app-*, or be *."
        ));
    }
    if glob.contains("://") {
        return Err(format!("in `{glob}`, write the issuer without its scheme."));
    }
    if kinds.iter().any(|known| glob_matches(kind, known, false)) {
        return Ok(());
    }
    Err(format!(
        "in `{glob}`, {}",
        words::unknown("kind", kind, kinds.iter().copied())
    ))
}

/// `prod` and `prod/` match no consumer below them, and `prod/*` does.
pub fn with_last_part(glob: &str) -> String {
    format!("{}/*", glob.trim_end_matches('/'))
}

/// Offers the glob that one of `globs` was meant to be, if that would have matched.
fn offer(globs: &[String], would_match: impl Fn(&str) -> bool) -> Option<String> {
    let mut wider = globs
        .iter()
        .flat_map(|glob| [(glob, with_last_part(glob)), (glob, format!("{glob}*"))]);
    let ends_a_part =
        |glob: &str, wider: &str| wider.ends_with("/*") || glob.ends_with(['-', '_', '.', ':']);
    let (glob, meant) =
        wider.find(|(glob, wider)| ends_a_part(glob, wider) && would_match(wider))?;
    Some(format!(
        "A glob must match the whole name: was `{glob}` meant to be `{meant}`?"
    ))
}

/// An authenticated caller.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Caller {
    /// The token's name, which the history records.
    pub name: String,
    pub grant: Grant,
    /// `None` for the first admin token and the service itself, which cannot be revoked.
    pub token_id: Option<Uuid>,
}

impl Caller {
    /// The service itself, when it finishes or collects something.
    pub fn reconciler() -> Self {
        Self {
            name: "reconciler".to_owned(),
            grant: Grant::admin(),
            token_id: None,
        }
    }

    fn forbid(&self, why: String) -> Error {
        Code::Forbidden.because(format!("The token `{}` {why}", self.name))
    }

    pub fn require(&self, needed: Permission, purpose: impl fmt::Display) -> Result<()> {
        let held = self.grant.permission;
        if held >= needed {
            return Ok(());
        }
        Err(self.forbid(format!(
            "has the permission `{held}`, and needs `{needed}` to {purpose}."
        )))
    }

    pub fn require_consumer(&self, consumer: &str) -> Result<()> {
        if self.grant.covers_consumer(consumer) {
            return Ok(());
        }
        let globs = self.grant.consumers.join(", ");
        let cure = offer(&self.grant.consumers, |glob| {
            glob_matches(glob, consumer, false)
        });
        let cure = cure.as_deref().unwrap_or("Use that consumer's token.");
        Err(self.forbid(format!(
            "covers the consumers [{globs}], not `{consumer}`. {cure}"
        )))
    }

    pub fn require_resource(&self, identity: &Identity) -> Result<()> {
        if self.grant.covers(identity) {
            return Ok(());
        }
        let globs = self.grant.resources.join(", ");
        let covers = |glob: &str| {
            Grant {
                resources: vec![glob.to_owned()],
                ..self.grant.clone()
            }
            .covers(identity)
        };
        let cure = offer(&self.grant.resources, covers);
        let cure = cure.as_deref().unwrap_or("Ask for a token that does.");
        Err(self.forbid(format!(
            "covers the resources [{globs}], not {identity}. {cure}"
        )))
    }

    pub fn has_blueprint(&self, name: &str) -> bool {
        self.grant
            .blueprints
            .iter()
            .any(|glob| glob_matches(glob, name, false))
    }
}
