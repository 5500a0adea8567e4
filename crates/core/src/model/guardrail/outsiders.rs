//! Whom a change lets in from beyond the registry's own accounts, where no list says who may.

use serde_json::{Value, json};

use super::{Guard, grants};
use crate::base::arn::{Arn, is_account_id};
use crate::base::error::Result;
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::documents;
use crate::model::schema::Schema;
use crate::policy::{self, Coverage, Outer, trust};

/// Of all principals, only a service's name has a dot and is no ARN.
const ANY_SERVICE: &str = "*.*";

/// The condition keys whose ARN says for whose resource a service acts.
const SOURCES: [&str; 2] = ["aws:SourceArn", "kms:EncryptionContext:aws:logs:arn"];

impl Guard<'_> {
    /// The first outsider that `change` lets in anew, as it reads in a sentence.
    pub fn outsider_in(
        mut self,
        schema: &Schema,
        account: &Account,
        change: &Change,
    ) -> Option<String> {
        let document = documents::holding(schema, &change.field)?.document?;
        let own = account.fellow_ids.iter().chain([&account.id]).cloned();
        self.insiders = Some(own.chain([ANY_SERVICE.to_owned()]).collect());
        if let Some(destination) = (document.destination)(&change.to) {
            let holder = Arn::parse(&destination)?.account;
            let is_new = (document.destination)(&change.from).as_ref() != Some(&destination);
            return (is_new && !self.is_insider(holder))
                .then(|| format!("sending to {destination}"));
        }
        let given = Outer::grants(&change.from, &change.to);
        let is_new = |it: &&Value| it["Effect"] == "Allow" && !given.includes(&Coverage::of(it));
        let new = Vec::from_iter(policy::statements(&change.to).iter().filter(is_new));
        let (new, is_trust) = (
            json!({"Statement": new}),
            schema.field("assume_role_policy").is_some(),
        );
        let named = match is_trust {
            true => self.check_trust(&new),
            false => self.check_grants(&new, &account.id),
        };
        let first_service = |it| trust::trusted_by(it).find(|it| it.principal_type == "Service");
        let mut services = policy::statements(&new).iter().filter_map(first_service);
        let named = named.err().map(|error| error.detail);
        named.or_else(|| services.find_map(|it| self.served_outsider(&it, is_trust)))
    }

    /// For a principal whom a resource lets in other than by a policy.
    pub fn check_admitted(&self, account: &Account, principal: &str) -> Result<()> {
        let statement = json!({"Effect": "Allow", "Principal": {"AWS": principal}, "Action": "*"});
        self.check_grants(&json!({"Statement": [statement]}), &account.id)
    }

    /// The same principal, if it is an outsider, as that reads in a sentence.
    pub fn outsider_admitted(mut self, account: &Account, principal: &str) -> Option<String> {
        self.insiders = Some(
            account
                .fellow_ids
                .iter()
                .chain([&account.id])
                .cloned()
                .collect(),
        );
        self.check_admitted(account, principal)
            .err()
            .map(|error| error.detail)
    }

    fn is_insider(&self, name: &str) -> bool {
        let own = self.insiders.iter().flatten().any(|it| it == name);
        own || self.check_principal(name).is_ok()
    }

    /// A service acts for whomever its conditions name. With none it acts on a resource for anyone,
    /// but takes a role only from someone who may pass it.
    fn served_outsider(&self, service: &trust::Trusted, is_trust: bool) -> Option<String> {
        let holder = |pattern: &String| {
            let account = Arn::parse(pattern)?.account;
            is_account_id(account).then(|| account.to_owned())
        };
        let sources = SOURCES.iter().flat_map(|key| service.held_to(key));
        let mut pins = grants::pins(service);
        pins.retain(|names| *names != ["*"]);
        pins.extend(sources.filter_map(|it| it.iter().map(holder).collect::<Option<Vec<_>>>()));
        let outsider = |names: &Vec<String>| {
            let is_bucket = |name: &str| name == "s3.amazonaws.com";
            names
                .iter()
                .find(|it| !is_bucket(it) && !self.is_insider(it))
                .cloned()
        };
        // All conditions must hold, so one that names only insiders is enough.
        let mut outsiders = pins.iter().map(outsider).collect::<Option<Vec<_>>>()?;
        let names_a_source = service.statement["Condition"]
            .to_string()
            .to_lowercase()
            .contains("aws:source");
        let is_open = (names_a_source || !is_trust) && !self.is_insider("*");
        let anyone =
            || "any account, as no `aws:SourceAccount` or `aws:SourceArn` names one".to_owned();
        let whom = outsiders.pop().or(is_open.then(anyone))?;
        Some(format!("letting {} act for {whom}", service.name))
    }
}
