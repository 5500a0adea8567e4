//! The cloud resources that a state manages, reads or mentions.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use super::{Document, Instance};
use crate::cli::client::Client;
use crate::cli::output;
use ensured_client::wire::{AccountItem, ReleaseBody, Resource, ResourceQuery};
use ensured_core::base::arn::{Arn, is_account_id};
use ensured_core::kinds::mentions::{Mention, mentions};
use ensured_core::model::identity::{DEFAULT, Identity};

use ensured_core::kinds;
use ensured_core::model::kind::Kind;

use ensured_core::model::terraform::{self, Form};

/// Named like a part of a bucket, but it changes nothing for the bucket's other users.
const STANDS_ALONE: &str = "aws_s3_bucket_object";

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
    /// The id by which other resources name it, if they do.
    pub aws_id: Option<String>,
    pub relation: Relation,
    pub instance: &'a Instance,
}

/// The registry's accounts, for telling which one an ARN lies in.
pub struct Accounts {
    known: Vec<AccountItem>,
    noted: BTreeSet<String>,
    /// By kind and name: buckets and records, which no ARN puts in an account.
    placed: BTreeMap<(String, String), Identity>,
    /// By an id that AWS has chosen, which is all that a resource's users know of it.
    by_id: BTreeMap<String, Identity>,
}

/// The account and the region of what a state names with neither.
pub struct Home {
    account: String,
    region: Option<String>,
}

impl Home {
    fn identify(&self, kind: &dyn Kind, name: &str, attributes: &Value) -> Option<Identity> {
        let region = attributes["region"].as_str().or(self.region.as_deref());
        Identity::new(kind, &self.account, region, name).ok()
    }
}

pub fn identity_of(resource: &Resource) -> Option<Identity> {
    Identity::new(
        kinds::find(&resource.kind).ok()?,
        &resource.account,
        resource.region.as_deref(),
        &resource.name,
    )
    .ok()
}

impl Accounts {
    pub async fn fetch(client: &Client) -> Result<Self> {
        let mut accounts = Self {
            known: client.accounts().await?,
            noted: BTreeSet::new(),
            placed: BTreeMap::new(),
            by_id: BTreeMap::new(),
        };
        for schema in kinds::ALL.iter().map(|kind| kind.schema()) {
            let needs_telling =
                |form: &&Form| form.home == terraform::Home::Anywhere || form.id_output.is_some();
            let Some(form) = schema.terraform.as_ref().filter(needs_telling) else {
                continue;
            };
            let query = ResourceQuery {
                kind: Some(schema.kind.to_owned()),
                ..Default::default()
            };
            for item in client.resources(&query).await? {
                let Some(identity) = identity_of(&item.resource) else {
                    continue;
                };
                let outputs = &item.resource.outputs;
                match form.id_output.and_then(|id| outputs.get(id)?.as_str()) {
                    Some(id) => _ = accounts.by_id.insert(id.to_owned(), identity),
                    None => accounts.place(identity),
                }
            }
        }
        Ok(accounts)
    }

    fn place(&mut self, identity: Identity) {
        self.placed
            .entry((identity.kind.clone(), identity.name.clone()))
            .or_insert(identity);
    }

    /// Going by the ARNs of its own resources. `None` if those lie in an account that the registry does not reach.
    pub fn home_of(&self, state: &Document) -> Option<Home> {
        let managed = state
            .instances
            .iter()
            .filter(|instance| instance.is_managed);
        let texts = Vec::from_iter(
            managed.filter_map(|instance| Some(instance.values()["arn"].as_str()?.to_owned())),
        );
        let arns = Vec::from_iter(
            texts
                .iter()
                .filter_map(|arn| Arn::parse(arn))
                .filter(|arn| is_account_id(arn.account)),
        );
        let home = self.known.iter().find(|account| match arns.is_empty() {
            true => account.name == DEFAULT,
            false => arns
                .iter()
                .any(|arn| account.aws_id.as_deref() == Some(arn.account)),
        })?;
        let region = arns
            .iter()
            .map(|arn| arn.region)
            .find(|region| !region.is_empty());
        Some(Home {
            account: home.name.clone(),
            region: region.map(str::to_owned).or(home.region.clone()),
        })
    }

    /// Takes the buckets and records of `state` to be in the account of its other resources, and learns the ids that AWS has chosen.
    pub fn place_all(&mut self, state: &Document) {
        let Some(home) = self.home_of(state) else {
            return;
        };
        for instance in &state.instances {
            let values = instance.values();
            if let Some((kind, form, name)) = instance.own_name() {
                let Some(identity) = home.identify(kind, &name, &values) else {
                    continue;
                };
                match form.id_output.and(values["id"].as_str()) {
                    Some(id) => _ = self.by_id.entry(id.to_owned()).or_insert(identity),
                    None if form.home == terraform::Home::Anywhere => self.place(identity),
                    None => {}
                }
            } else if instance.resource_type == "aws_kms_alias"
                && let Some((_, alias)) = self.own(instance, Some(&home))
            {
                let id = super::text(&values["target_key_id"]);
                self.by_id.entry(id).or_insert(alias);
            }
        }
    }

    fn with_id(&self, id: &str) -> Option<(&'static dyn Kind, Identity)> {
        let identity = self.by_id.get(id)?;
        Some((kinds::find(&identity.kind).ok()?, identity.clone()))
    }

    fn id_of(&self, identity: &Identity) -> Option<String> {
        let found = self.by_id.iter().find(|(_, it)| it.key == identity.key);
        found.map(|(id, _)| id.clone())
    }

    fn resolve(
        &mut self,
        mention: Mention,
        home: Option<&Home>,
    ) -> Option<(&'static dyn Kind, Identity)> {
        let (kind, name, account, region) = match mention {
            Mention::Arn(arn) => return self.identify(&arn),
            Mention::Id(id) => return self.with_id(&id),
            Mention::Name {
                kind,
                name,
                account,
                region,
            } => (kinds::find(kind).ok()?, name, account, region),
        };
        if (kind.schema().terraform.as_ref()).is_some_and(|it| it.home == terraform::Home::Anywhere)
        {
            return self.placed(kind, name);
        }
        let account = match account {
            Some(id) => {
                &self
                    .known
                    .iter()
                    .find(|known| known.aws_id.as_ref() == Some(&id))?
                    .name
            }
            None => &home?.account,
        };
        let region = region
            .as_deref()
            .or(home.and_then(|home| home.region.as_deref()));
        Some((kind, Identity::new(kind, account, region, &name).ok()?))
    }

    /// The resource that `instance` is, or is a part of, as a policy is of its role.
    pub fn whole_of(
        &mut self,
        instance: &Instance,
        home: Option<&Home>,
    ) -> Option<(&'static dyn Kind, Identity)> {
        if let Some(own) = self.own(instance, home) {
            return Some(own);
        }
        let (kind, form, link) = kinds::ALL.iter().find_map(|kind| {
            let form = kind.schema().terraform.as_ref()?;
            Some((
                kind.schema().kind,
                form,
                form.link_of(&instance.resource_type)?,
            ))
        })?;
        let values = instance.values();
        let text = values[link].as_str()?;
        let mention = match Arn::parse(text) {
            Some(_) => Mention::Arn(text.to_owned()),
            None if form.id_output.is_some() => Mention::Id(text.to_owned()),
            // A queue's URL ends in its name.
            None => Mention::Name {
                kind,
                name: text
                    .rsplit('/')
                    .next()
                    .filter(|_| text.contains("://"))
                    .unwrap_or(text)
                    .to_owned(),
                account: None,
                region: values["region"].as_str().map(str::to_owned),
            },
        };
        self.resolve(mention, home)
    }

    /// The resources that `instance` configures in a way that no field stands for, as a bucket's CORS rules do.
    pub fn configured_by(&mut self, instance: &Instance, home: Option<&Home>) -> Vec<Identity> {
        let resource_type = instance.resource_type.as_str();
        let is_of = |kind: &dyn Kind| {
            let form = kind.schema().terraform.as_ref();
            let rest = form.and_then(|form| resource_type.strip_prefix(form.resource));
            // It takes the policy off every role that it does not list.
            let is_attachment =
                resource_type == "aws_iam_policy_attachment" && kind.schema().kind == "iam_role";
            is_attachment
                || rest.is_some_and(|rest| rest.starts_with('_') && resource_type != STANDS_ALONE)
        };
        let mentioned = mentions(resource_type, &instance.values()).into_iter();
        let resolved = mentioned.filter_map(|mention| self.resolve(mention, home));
        resolved
            .filter(|(kind, _)| is_of(*kind))
            .map(|(_, identity)| identity)
            .collect()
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
    fn own(
        &mut self,
        instance: &Instance,
        home: Option<&Home>,
    ) -> Option<(&'static dyn Kind, Identity)> {
        match instance.own_name() {
            Some((kind, form, name)) if form.home == terraform::Home::Anywhere => {
                self.placed(kind, name)
            }
            Some((kind, _, name)) => Some((kind, home?.identify(kind, &name, &instance.values())?)),
            None => self.identify(&instance.own_arn()?),
        }
    }

    /// `None` for an ARN of no kind that the registry has, or in an account that it does not know.
    pub fn identify(&mut self, text: &str) -> Option<(&'static dyn Kind, Identity)> {
        let arn = Arn::parse(text)?;
        if let Some(id) = arn
            .resource
            .strip_prefix("key/")
            .filter(|_| arn.service == "kms")
        {
            return self.with_id(id);
        }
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

impl Instance {
    /// Whether it is a cloud resource of a kind that the registry has, and not a part of one.
    pub fn is_whole(&self) -> bool {
        kinds::of_provider_type(&self.resource_type).is_some()
    }

    /// For the kinds whose ARN, if they have one, lacks their account or their name.
    fn own_name(&self) -> Option<(&'static dyn Kind, &'static Form, String)> {
        let is_of = |form: &&Form| {
            let mut companions = form.companions.iter();
            form.home != terraform::Home::Arn
                && (form.resource == self.resource_type
                    || companions.any(|companion| companion.resource == self.resource_type))
        };
        let (kind, form) = (kinds::ALL.iter())
            .find_map(|kind| Some((*kind, kind.schema().terraform.as_ref().filter(is_of)?)))?;
        let name = form.name_in(&self.values())?;
        Some((kind, form, kind.read_name(&name).ok()?))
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
        let home = accounts.home_of(self);
        for instance in self
            .instances
            .iter()
            .filter(|instance| instance.resource_type != "http")
        {
            let own = accounts.whole_of(instance, home.as_ref()).map(|own| {
                match (instance.is_whole(), instance.is_managed) {
                    (true, true) => (own, Relation::Manages),
                    (true, false) => (own, Relation::Reads),
                    (false, _) => (own, Relation::Mentions),
                }
            });
            let mentioned = mentions(&instance.resource_type, &instance.values())
                .into_iter()
                .filter_map(|mention| {
                    Some((
                        accounts.resolve(mention, home.as_ref())?,
                        Relation::Mentions,
                    ))
                });
            for ((kind, identity), relation) in Vec::from_iter(own.into_iter().chain(mentioned)) {
                if named
                    .get(&identity.key)
                    .is_none_or(|known| known.relation < relation)
                {
                    named.insert(
                        identity.key.clone(),
                        Named {
                            kind,
                            aws_id: accounts.id_of(&identity),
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
