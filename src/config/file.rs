//! The configuration file. Every check runs while it is parsed, so that a mistake has a line.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow};
use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;

use super::issuer::Issuer;
use super::probe::Target;
use super::webhook::Webhook;
use ensured_aws::{Access, Rates};
use ensured_core::base::arn::{Arn, is_account_id};
use ensured_core::base::error::Error;
use ensured_core::base::input::check_ascii;
use ensured_core::base::{input, lenient, words};
use ensured_core::kinds;
use ensured_core::model::account::{Account, Quotas};
use ensured_core::model::guardrail::Guardrails;
use ensured_core::model::identity;
use ensured_core::model::identity::DEFAULT;
use ensured_core::model::kind::Kind;
use ensured_core::model::kind::Subject;
use ensured_core::records::access::check_resource_glob;
use ensured_core::records::request::{Blueprint, read_declaration};

pub struct Config {
    /// Always has `default`.
    pub accounts: BTreeMap<String, AccountConfig>,
    pub blueprints: BTreeMap<String, Blueprint>,
    pub issuers: BTreeMap<String, Issuer>,
    #[cfg(feature = "sign-in")]
    pub sign_in: Option<super::sign_in::SignIn>,
    pub probes: BTreeMap<String, Target>,
    pub webhooks: BTreeMap<String, Webhook>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    accounts: BTreeMap<Spanned<String>, AccountConfig>,
    blueprints: BTreeMap<Spanned<String>, BlueprintTable>,
    issuers: BTreeMap<String, Issuer>,
    #[cfg(feature = "sign-in")]
    sign_in: Option<super::sign_in::SignIn>,
    probes: BTreeMap<String, Target>,
    webhooks: BTreeMap<String, Webhook>,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AccountConfig {
    #[serde(deserialize_with = "role_arn")]
    pub role_arn: Option<String>,
    pub external_id: Option<String>,
    #[serde(deserialize_with = "region")]
    pub region: Option<String>,
    #[serde(deserialize_with = "regions")]
    pub new_regions: Vec<String>,
    /// The kinds that may be used here.
    #[serde(deserialize_with = "kind_list")]
    pub kinds: Vec<&'static dyn Kind>,
    #[serde(deserialize_with = "rates")]
    pub calls_per_second: Rates,
    pub guardrails: Guardrails,
    pub quotas: Quotas,
}

impl AccountConfig {
    pub fn access(&self, retry_for: Duration) -> Access {
        Access {
            role_arn: self.role_arn.clone(),
            external_id: self.external_id.clone(),
            region: self.region.clone(),
            calls_per_second: self.calls_per_second.clone(),
            retry_for,
        }
    }

    /// The account as far as it is known without asking AWS.
    pub fn unreached(&self) -> Account {
        Account {
            guardrails: self.guardrails.clone(),
            quotas: self.quotas,
            new_regions: self.new_regions.clone(),
            ..Default::default()
        }
    }
}

impl Default for AccountConfig {
    fn default() -> Self {
        Self {
            role_arn: None,
            external_id: None,
            region: None,
            new_regions: Vec::new(),
            kinds: kinds::ALL.to_vec(),
            calls_per_second: Rates::default(),
            guardrails: Guardrails::default(),
            quotas: Quotas::default(),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BlueprintTable {
    kind: String,
    #[serde(alias = "name", with = "lenient::List")]
    names: Vec<String>,
    spec: Value,
    #[serde(default)]
    remove: Vec<String>,
    spec_version: Option<i64>,
}

impl BlueprintTable {
    fn read(self, name: &str) -> Result<Blueprint, String> {
        let kind = kinds::find(&self.kind).map_err(|error| error.detail)?;
        let declaration =
            read_declaration(kind.schema(), &self.spec, &self.remove, self.spec_version)
                .map_err(|error| error.detail)?;
        let mut declaration = declaration.ok_or("`spec` is empty.")?;
        // With no guardrails of an account, this applies those that always hold.
        kind.guard(
            &Default::default(),
            "",
            &declaration.spec.values(),
            Subject::Declaration(&declaration.spec),
        )
        .map_err(|error| error.detail)?;
        if self.names.is_empty() {
            return Err("`names` needs at least one glob.".into());
        }
        declaration.blueprint = Some(name.to_owned());
        Ok(Blueprint {
            kind: kind.schema().kind.to_owned(),
            names: self.names,
            declaration,
        })
    }
}

fn check_account(name: &str, account: &AccountConfig) -> Result<(), String> {
    let exemptions = account.guardrails.exemptions.iter();
    for glob in exemptions.flat_map(|exemption| &exemption.resources) {
        check_resource_glob(glob, &kinds::names()).map_err(|why| format!("exemptions: {why}"))?;
    }
    check_ascii(name, 1..=64, "_-")?;
    if name != name.to_lowercase() {
        return Err("an account's name must be in lower case.".into());
    }
    match (name == DEFAULT, &account.role_arn) {
        (false, None) => Err("needs `role_arn`, the role that the service assumes there.".into()),
        (_, None) if account.external_id.is_some() => Err("`external_id` needs `role_arn`.".into()),
        _ => Ok(()),
    }
}

impl Config {
    pub fn load(path: Option<&Path>) -> anyhow::Result<Self> {
        let Some(path) = path else {
            return Self::parse("").map_err(|(_, why)| anyhow!(why));
        };
        let text = std::fs::read_to_string(path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse(&text).map_err(|(offset, why)| {
            let line = text
                .bytes()
                .take(offset)
                .filter(|byte| *byte == b'\n')
                .count()
                + 1;
            anyhow!("{}, line {line}: {why}", path.display())
        })
    }

    /// A mistake comes with its offset in `text`.
    fn parse(text: &str) -> Result<Self, (usize, String)> {
        let file: File = toml::from_str(text).map_err(|error| {
            (
                error.span().map_or(0, |span| span.start),
                input::with_suggestion(error.message()),
            )
        })?;
        let at = |table: &str, name: &Spanned<String>, why| {
            (
                name.span().start,
                format!("{table}.{}: {why}", name.get_ref()),
            )
        };
        file.issuers.values().try_for_each(Issuer::check_rules)?;
        #[cfg(feature = "sign-in")]
        file.sign_in.iter().try_for_each(|it| it.check_rules())?;
        let mut config = Self {
            accounts: BTreeMap::new(),
            blueprints: BTreeMap::new(),
            issuers: file.issuers,
            #[cfg(feature = "sign-in")]
            sign_in: file.sign_in,
            probes: file.probes,
            webhooks: file.webhooks,
        };
        for (name, account) in file.accounts {
            check_account(name.get_ref(), &account).map_err(|why| at("accounts", &name, why))?;
            config.accounts.insert(name.into_inner(), account);
        }
        config.accounts.entry(DEFAULT.to_owned()).or_default();
        for (name, table) in file.blueprints {
            let blueprint = table
                .read(name.get_ref())
                .map_err(|why| at("blueprints", &name, why))?;
            config.blueprints.insert(name.into_inner(), blueprint);
        }
        Ok(config)
    }

    /// The account that someone has named, with its clean name.
    pub fn account(&self, typed: &str) -> anyhow::Result<(&str, &AccountConfig)> {
        let found = self.accounts.get_key_value(&typed.trim().to_lowercase());
        let unknown = || words::unknown("account", typed, self.accounts.keys().map(String::as_str));
        found
            .map(|(name, account)| (name.as_str(), account))
            .with_context(unknown)
    }

    pub fn signs_people_in(&self) -> bool {
        cfg_select! {
            feature = "sign-in" => self.sign_in.is_some(),
            _ => false,
        }
    }

    /// With the service's own credentials.
    pub fn roles_to_assume(&self) -> Vec<&str> {
        self.accounts
            .values()
            .filter_map(|account| account.role_arn.as_deref())
            .collect()
    }

    /// What is allowed but unwise.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.blueprints.iter().filter_map(|(name, blueprint)| {
            Some(format!(
                "no account lets the blueprint {name} create anything. {}",
                self.refusal_of(blueprint)?
            ))
        })
    }

    /// One account's reason, if the guardrails of all refuse it.
    fn refusal_of(&self, blueprint: &Blueprint) -> Option<Error> {
        let (kind, name) = (kinds::find(&blueprint.kind).ok()?, blueprint.names.first()?);
        let refusal = |config: &AccountConfig| {
            kind.guard(
                &config.unreached(),
                name,
                &blueprint.declaration.spec.values(),
                Subject::Result,
            )
            .err()
        };
        self.accounts
            .values()
            .map(refusal)
            .collect::<Option<Vec<_>>>()?
            .pop()
    }
}

fn role_arn<'de, D: serde::Deserializer<'de>>(source: D) -> Result<Option<String>, D::Error> {
    let text = String::deserialize(source)?;
    if Arn::parse(&text)
        .is_some_and(|arn| is_account_id(arn.account) && arn.iam_name("role").is_some())
    {
        return Ok(Some(text));
    }
    Err(serde::de::Error::custom(format!(
        "`{text}` must be a role's ARN, such as arn:aws:iam::123456789012:role/ensured"
    )))
}

fn region<'de, D: serde::Deserializer<'de>>(source: D) -> Result<Option<String>, D::Error> {
    identity::read_region(&String::deserialize(source)?)
        .map(Some)
        .map_err(serde::de::Error::custom)
}

fn regions<'de, D: serde::Deserializer<'de>>(source: D) -> Result<Vec<String>, D::Error> {
    lenient::List::deserialize(source)?
        .iter()
        .map(|typed| identity::read_region(typed).map_err(serde::de::Error::custom))
        .collect()
}

fn kind_list<'de, D: serde::Deserializer<'de>>(
    source: D,
) -> Result<Vec<&'static dyn Kind>, D::Error> {
    lenient::List::deserialize(source)?
        .iter()
        .map(|name| kinds::find(name).map_err(serde::de::Error::custom))
        .collect()
}

fn rates<'de, D: serde::Deserializer<'de>>(typed: D) -> Result<Rates, D::Error> {
    #[derive(Deserialize)]
    #[serde(
        untagged,
        expecting = "calls_per_second must be a number above 0, or such numbers by service, as in { iam = 10 }"
    )]
    enum Typed {
        All(NonZeroU32),
        Each(BTreeMap<String, NonZeroU32>),
    }
    match Typed::deserialize(typed)? {
        Typed::All(rate) => Ok(Rates::for_all(rate)),
        Typed::Each(named) => Rates::by_service(named).map_err(serde::de::Error::custom),
    }
}
