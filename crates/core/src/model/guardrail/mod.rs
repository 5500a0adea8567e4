//! Limits on what any token may put into an account.

mod config;
mod documents;
mod grants;
mod outsiders;
mod own_access;
mod trust;

use std::fmt::Display;

pub use config::{Exemption, Guardrails, Rule};

use super::kind::Subject;
use super::schema::Schema;
use super::spec::Spec;
use super::values::Values;
use crate::base::error::{Code, Error, Result};
use crate::base::glob::glob_matches;

pub fn refusal(rule: Rule, why: impl Display) -> Error {
    Code::Guardrail
        .because(format!("The guardrail `{rule}` refuses this: {why}"))
        .with("rule", rule.to_string())
}

/// An account's guardrails, as they hold for one resource.
pub struct Guard<'a> {
    guardrails: &'a Guardrails,
    exempted: Vec<Rule>,
    /// Stands in for `allowed_principals` where that is not set.
    insiders: Option<Vec<String>>,
}

impl Guardrails {
    pub fn on(&self, schema: &Schema, name: &str) -> Guard<'_> {
        let applies = |exemption: &&Exemption| {
            let mut globs = exemption.names(schema.kind);
            globs.any(|glob| glob_matches(glob, name, schema.names_ignore_case))
        };
        let exempted = self
            .exemptions
            .iter()
            .filter(applies)
            .flat_map(|exemption| exemption.rules.clone());
        Guard {
            guardrails: self,
            exempted: exempted.collect(),
            insiders: None,
        }
    }
}

impl Guard<'_> {
    fn refuse(&self, rule: Rule, why: impl Display) -> Result<()> {
        if self.exempted.contains(&rule) {
            Ok(())
        } else {
            Err(refusal(rule, why))
        }
    }

    fn check_listed(
        &self,
        rule: Rule,
        list: &Option<Vec<String>>,
        what: &str,
        fits: impl Fn(&str) -> bool,
    ) -> Result<()> {
        match list {
            Some(list) if !list.iter().any(|glob| fits(glob)) => self.refuse(
                rule,
                format!(
                    "{what} is not allowed in this account. Allowed: [{}].",
                    list.join(", ")
                ),
            ),
            _ => Ok(()),
        }
    }

    /// For one who is no insider, the error is only `what`.
    fn check_allowed(&self, what: &str, fits: impl Fn(&str) -> bool) -> Result<()> {
        let (rule, list) = (Rule::AllowedPrincipals, &self.guardrails.allowed_principals);
        let insiders = self
            .insiders
            .as_ref()
            .filter(|_| list.is_none() && !self.exempted.contains(&rule));
        match insiders {
            Some(insiders) if !insiders.iter().any(|glob| fits(glob)) => {
                Err(Code::Forbidden.because(what))
            }
            _ => self.check_listed(rule, list, what, fits),
        }
    }

    /// Tags can grant access, and `ensured:id` says whose a resource is.
    pub fn check_tags(&self, spec: &Spec) -> Result<()> {
        let addresses = spec.iter().map(|(_, opinion)| &opinion.address);
        for key in addresses
            .filter(|address| address.field() == "tags")
            .map(|address| address.part())
        {
            let why = format!("the tag `{key}` is reserved. Choose another key.");
            if glob_matches("ensured:*", key, true) {
                return Err(refusal(Rule::ReservedTags, why));
            }
            if self
                .guardrails
                .reserved_tags
                .iter()
                .any(|glob| glob_matches(glob, key, true))
            {
                self.refuse(Rule::ReservedTags, why)?;
            }
        }
        Ok(())
    }

    pub fn check_path(&self, values: &Values, subject: Subject) -> Result<()> {
        let path = values
            .text("path")
            .or((subject == Subject::Result).then_some("/"));
        match (&self.guardrails.path_prefix, path) {
            (Some(prefix), Some(path)) if !path.starts_with(prefix) => {
                let cure = "A path cannot change, so what exists under another needs a new name or an exemption.";
                self.refuse(
                    Rule::PathPrefix,
                    format!("`path` is {path}, and must start with {prefix}. {cure}"),
                )
            }
            _ => Ok(()),
        }
    }

    pub fn check_boundary(&self, values: &Values, subject: Subject) -> Result<()> {
        let has_opinion = match subject {
            Subject::Result => true,
            Subject::Declaration(spec) => spec.opinion("permissions_boundary").is_some(),
        };
        match &self.guardrails.permissions_boundary {
            Some(required) if has_opinion && values.text("permissions_boundary") != Some(required) => self.refuse(
                Rule::PermissionsBoundary,
                format!("every role must keep this account's boundary. Set `permissions_boundary` to {required}."),
            ),
            _ => Ok(()),
        }
    }

    pub fn check_managed_policy(&self, arn: &str) -> Result<()> {
        let list = &self.guardrails.allowed_managed_policies;
        self.check_listed(Rule::AllowedManagedPolicies, list, arn, |glob| {
            glob_matches(glob, arn, false)
        })
    }

    pub fn check_issuer(&self, issuer: &str) -> Result<()> {
        let (list, what) = (
            &self.guardrails.allowed_issuers,
            format!("the issuer {issuer}"),
        );
        self.check_listed(Rule::AllowedIssuers, list, &what, |glob| {
            let glob = glob.trim_start_matches("https://").trim_end_matches('/');
            glob_matches(glob, issuer.trim_end_matches('/'), true)
        })
    }
}
