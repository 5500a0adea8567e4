//! The cloud resources that a state manages, reads or mentions.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use super::{Document, Instance};
use crate::cli::client::Client;
use crate::cli::output;
use ensured_client::wire::{AccountItem, ReleaseBody};
use ensured_core::identity::{Arn, DEFAULT, Identity, is_account_id};

use ensured_core::kinds;
use ensured_core::kinds::Kind;

use ensured_core::kinds::terraform::Form;

/// Strongest last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    Mentions,
    Reads,
    Manages,
}

/// What one state has to do with one resource.
pub struct Named<'a> {
    pub kind: &'static dyn Kind,
    pub identity: Identity,
    pub relation: Relation,
    pub instance: &'a Instance,
}

/// The registry's accounts, for telling which one an ARN lies in.
pub struct Accounts {
    known: Vec<AccountItem>,
    noted: BTreeSet<String>,
    /// By kind and name: buckets and records, which no ARN puts in an account.
    placed: BTreeMap<(String, String), Identity>,
}

impl Accounts {
    pub async fn fetch(client: &Client) -> Result<Self> {
        Ok(Self {
            known: client.accounts().await?,
            noted: BTreeSet::new(),
            placed: BTreeMap::new(),
        })
    }

    pub fn place(&mut self, identity: Identity) {
        self.placed
            .entry((identity.kind.clone(), identity.name.clone()))
            .or_insert(identity);
    }

    /// Takes the buckets and records of `state` to be in the account of its other resources.
    pub fn place_all(&mut self, state: &Document) {
        let arns: Vec<String> = state
            .instances
            .iter()
            .filter_map(|instance| Some(instance.values()["arn"].as_str()?.to_owned()))
            .collect();
        let is_in_state = |account: &&AccountItem| {
            arns.iter()
                .filter_map(|arn| Arn::parse(arn))
                .any(|arn| account.aws_id.as_deref() == Some(arn.account))
        };
        let home = self
            .known
            .iter()
            .find(is_in_state)
            .or(self.known.iter().find(|account| account.name == DEFAULT));
        let Some((home, usual_region)) = home.map(|home| (home.name.clone(), home.region.clone()))
        else {
            return;
        };
        for instance in &state.instances {
            let Some((kind, name)) = instance.own_name() else {
                continue;
            };
            let values = instance.values();
            if let Ok(identity) = Identity::new(
                kind,
                &home,
                values["region"].as_str().or(usual_region.as_deref()),
                &name,
            ) {
                self.place(identity);
            }
        }
    }

    fn placed(
        &self,
        kind: &'static dyn Kind,
        name: String,
    ) -> Option<(&'static dyn Kind, Identity)> {
        Some((
            kind,
            self.placed
                .get(&(kind.schema().kind.to_owned(), name))?
                .clone(),
        ))
    }

    /// The resource that `instance` is, or holds a document of.
    pub fn own(&mut self, instance: &Instance) -> Option<(&'static dyn Kind, Identity)> {
        match instance.own_name() {
            Some((kind, name)) => self.placed(kind, name),
            None => self.identify(&instance.own_arn()?),
        }
    }

    /// `None` for an ARN of no kind that the registry has, or in an account that it does not know.
    pub fn identify(&mut self, text: &str) -> Option<(&'static dyn Kind, Identity)> {
        let arn = Arn::parse(text)?;
        let (kind, name) = kinds::ALL
            .iter()
            .find_map(|kind| Some((*kind, kind.name_in(&arn)?)))?;
        if !is_account_id(arn.account) {
            return self.placed(kind, name);
        }
        let Some(account) = self
            .known
            .iter()
            .find(|account| account.aws_id.as_deref() == Some(arn.account))
        else {
            if self.noted.insert(arn.account.to_owned()) {
                output::note(format!(
                    "passing over AWS account {}, which the registry or this token does not reach",
                    arn.account
                ));
            }
            return None;
        };
        Some((
            kind,
            Identity::new(kind, &account.name, Some(arn.region), &name).ok()?,
        ))
    }

    /// The key of the resource that a dependency is on.
    pub fn key_of(&self, dependency: &ReleaseBody) -> Option<String> {
        let account = dependency
            .account
            .as_deref()
            .unwrap_or(DEFAULT)
            .to_lowercase();
        let usual = self
            .known
            .iter()
            .find(|known| known.name == account)
            .and_then(|known| known.region.as_deref());
        Some(
            Identity::new(
                kinds::find(&dependency.kind).ok()?,
                &account,
                dependency.region.as_deref().or(usual),
                &dependency.name,
            )
            .ok()?
            .key,
        )
    }
}

fn arns_in<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    match value {
        // Policies are strings of JSON, so an ARN may stand in the middle of one.
        Value::String(text) => {
            let words = text.split(|c: char| c.is_whitespace() || "\"'\\[]{}()<>".contains(c));
            found.extend(
                words.filter_map(|word| {
                    Some(word[word.find("arn:")?..].trim_end_matches([',', ';']))
                }),
            );
        }
        Value::Array(items) => items.iter().for_each(|item| arns_in(item, found)),
        Value::Object(members) => members.values().for_each(|member| arns_in(member, found)),
        _ => {}
    }
}

impl Instance {
    /// Whether it is a cloud resource of a kind that the registry has, and not a part of one.
    pub fn is_whole(&self) -> bool {
        kinds::of_provider_type(&self.resource_type).is_some()
    }

    /// For the kinds whose ARN, if they have one, names no account.
    fn own_name(&self) -> Option<(&'static dyn Kind, String)> {
        let is_of = |form: &Form| {
            form.resource == self.resource_type
                || form
                    .companions
                    .iter()
                    .any(|companion| companion.resource == self.resource_type)
        };
        let unplaced: [&dyn Kind; 2] = [
            &kinds::s3_bucket::S3Bucket,
            &kinds::route53_record::Route53Record,
        ];
        let (kind, form) = unplaced.into_iter().find_map(|kind| {
            Some((
                kind,
                kind.schema()
                    .terraform
                    .as_ref()
                    .filter(|form| is_of(form))?,
            ))
        })?;
        let name = form.name_in(&self.values())?;
        Some((kind, kind.read_name(&name).ok()?))
    }

    fn own_arn(&self) -> Option<String> {
        kinds::of_provider_type(&self.resource_type)?;
        self.values()["arn"].as_str().map(str::to_owned)
    }
}

impl Document {
    /// By key, and without those that it already gets from the registry.
    pub fn named(&self, accounts: &mut Accounts) -> BTreeMap<String, Named<'_>> {
        let mut named: BTreeMap<String, Named> = BTreeMap::new();
        for instance in self
            .instances
            .iter()
            .filter(|instance| instance.resource_type != "http")
        {
            let (values, mut arns) = (instance.values(), Vec::new());
            arns_in(&values, &mut arns);
            let own = accounts.own(instance).map(|own| {
                match (instance.is_whole(), instance.is_managed) {
                    (true, true) => (own, Relation::Manages),
                    (true, false) => (own, Relation::Reads),
                    (false, _) => (own, Relation::Mentions),
                }
            });
            let mentioned = arns
                .into_iter()
                .filter_map(|arn| Some((accounts.identify(arn)?, Relation::Mentions)));
            for ((kind, identity), relation) in own.into_iter().chain(mentioned) {
                if named
                    .get(&identity.key)
                    .is_none_or(|known| known.relation < relation)
                {
                    named.insert(
                        identity.key.clone(),
                        Named {
                            kind,
                            identity,
                            relation,
                            instance,
                        },
                    );
                }
            }
        }
        for key in self
            .dependencies()
            .iter()
            .filter_map(|dependency| accounts.key_of(dependency))
        {
            named.remove(&key);
        }
        named
    }
}
