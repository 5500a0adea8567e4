//! What one consumer asks of a resource.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::address;
use super::address::{Address, Key};
use super::allow::Allow;
use super::rank::Rank;
use super::schema::{Field, Fingerprint, Schema, Shape};
use super::values::{Item, Values};
use super::{documents, statements};
use crate::base::error::{Error, Result};
use crate::base::{input, words};
use crate::policy;

const MAX_OPINIONS: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Declaration {
    pub version: i32,
    /// It was not made as an owner, and gives way to any that was.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub yields: bool,
    #[serde(rename = "values")]
    pub spec: Spec,
    /// Set when the spec came from a reviewed blueprint and not from the caller.
    pub blueprint: Option<String>,
    /// `None` takes its entries off at once, and its other parts after the grace period.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_release: Option<OnRelease>,
    /// Empty is no opinion.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub owners: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<Allow>,
}

/// What becomes of the parts that only this declaration has, when it ends.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum OnRelease {
    /// Entries are held like other parts.
    Keep,
    /// All of them come off at once.
    Remove,
}

impl OnRelease {
    pub fn read(typed: &str) -> Result<Self> {
        let unknown = |_| {
            words::unknown(
                "value",
                typed,
                <Self as strum::VariantNames>::VARIANTS.iter().copied(),
            )
        };
        typed
            .trim()
            .parse()
            .map_err(unknown)
            .map_err(|why| Error::invalid("on_release", why))
    }
}

impl Declaration {
    pub fn rank(&self) -> Rank {
        Rank::new(self.version, self.yields)
    }

    /// Whether `key` comes off as soon as this, its last declaration, ends.
    pub fn takes_along(&self, schema: &Schema, key: &str) -> bool {
        schema.has(key, |field| match self.on_release {
            None => field.document.is_some(),
            Some(OnRelease::Keep) => false,
            Some(OnRelease::Remove) => field.is_part(),
        })
    }
}

/// A field that a spec leaves out has no opinion, which is not the same as `Absent`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Value", into = "Value")]
pub enum Wanted {
    Value(Arc<Value>),
    Absent,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Opinion {
    pub address: Address,
    #[serde(rename = "value")]
    pub wanted: Wanted,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spec(Arc<BTreeMap<Key, Opinion>>);

impl From<Value> for Wanted {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Absent,
            value => Self::Value(value.into()),
        }
    }
}

impl From<Wanted> for Value {
    fn from(wanted: Wanted) -> Self {
        match wanted {
            Wanted::Value(value) => Arc::unwrap_or_clone(value),
            Wanted::Absent => Self::Null,
        }
    }
}

impl Opinion {
    /// What an object that satisfies it holds there. `Null` is absent.
    pub fn value(&self) -> &Value {
        match &self.wanted {
            Wanted::Value(value) => value,
            Wanted::Absent => &Value::Null,
        }
    }

    pub fn item(&self) -> Option<Item> {
        match &self.wanted {
            Wanted::Value(value) => Some(Item {
                address: self.address.clone(),
                value: value.clone(),
            }),
            Wanted::Absent => None,
        }
    }

    pub fn fingerprint(&self, schema: &Schema) -> Fingerprint {
        schema.fingerprint(&self.address, self.value())
    }

    pub fn agrees(&self, other: &Self, schema: &Schema) -> bool {
        schema.same(&self.address, self.value(), other.value())
    }
}

impl Spec {
    pub fn opinion(&self, key: &str) -> Option<&Opinion> {
        self.0.get(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Opinion)> + Clone {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Without what it declares absent.
    pub fn values(&self) -> Values {
        self.iter()
            .filter_map(|(key, opinion)| Some((key.clone(), opinion.item()?)))
            .collect()
    }

    pub fn same(&self, other: &Self, schema: &Schema) -> bool {
        let agrees = |(key, opinion): (&Key, &Opinion)| {
            other
                .opinion(key)
                .is_some_and(|other| opinion.agrees(other, schema))
        };
        self.0.len() == other.0.len() && self.iter().all(agrees)
    }

    /// Adds the opinions on keys that it has none on.
    pub fn fill_from(&mut self, other: &Self) {
        for (key, opinion) in other.iter() {
            Arc::make_mut(&mut self.0)
                .entry(key.clone())
                .or_insert_with(|| opinion.clone());
        }
    }

    pub fn only(&self, is_kept: impl Fn(&Key, &Opinion) -> bool) -> Self {
        let kept = self.iter().filter(|(key, opinion)| is_kept(key, opinion));
        Self(Arc::new(
            kept.map(|(key, opinion)| (key.clone(), opinion.clone()))
                .collect(),
        ))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&Key, &Opinion) -> bool) {
        Arc::make_mut(&mut self.0).retain(|key, opinion| keep(key, opinion));
    }

    /// With each member of a set as one that is `known` spells it, or else as its first twin here does.
    pub fn spelled_as(
        &self,
        schema: &Schema,
        mut known: Vec<Address>,
        stands_for: impl Fn(&str, &str) -> bool,
    ) -> Self {
        let mut spec = Self::default();
        for (_, Opinion { address, wanted }) in self.iter() {
            let is_member = schema.has(address, |field| matches!(field.shape, Shape::Set));
            let is_twin = |it: &&Address| {
                it.field() == address.field() && stands_for(it.part(), address.part())
            };
            let twin = known
                .iter()
                .find(is_twin)
                .filter(|_| is_member && !known.contains(address));
            match (twin.cloned(), wanted) {
                (Some(twin), Wanted::Absent) => spec.declare(schema, twin, Wanted::Absent),
                (Some(twin), _) => {
                    spec.declare(schema, twin.clone(), Value::from(twin.part()).into())
                }
                (None, _) => {
                    spec.declare(schema, address.clone(), wanted.clone());
                    known.push(address.clone());
                }
            }
        }
        spec
    }

    /// Reads and checks a request's `spec` and `remove`.
    pub fn read(schema: &Schema, typed: &Value, remove: &[String]) -> Result<Self> {
        let mut spec = Self::default();
        if !input::is_blank(typed) {
            for (name, value) in input::object(typed).map_err(|why| Error::invalid("spec", why))? {
                let field = find(schema, &name).map_err(|why| Error::invalid("spec", why))?;
                let omitted = input::is_blank(&value) || (field.empty_is_omitted && value == "");
                if !omitted {
                    spec.read_field(schema, field, &value)?;
                }
            }
        }
        for address in remove {
            spec.read_removal(schema, address.trim())
                .map_err(|why| Error::invalid("remove", why))?;
        }
        if spec.0.len() > MAX_OPINIONS {
            return Err(Error::invalid(
                "spec",
                format!("has more than {MAX_OPINIONS} settings and parts."),
            ));
        }
        Ok(spec)
    }

    fn read_field(&mut self, schema: &Schema, field: &Field, typed: &Value) -> Result<()> {
        let name = field.name;
        match field.shape {
            Shape::Setting => {
                let mut value = (field.read)(typed).map_err(at(name))?;
                // A policy that was copied from AWS has entries in it, which would never read back as the rest.
                if let Some(entries) =
                    documents::holding(schema, name).filter(|_| field.is_policy())
                {
                    let (rest, copied) = statements::split(value);
                    for (key, entry) in copied {
                        self.declare(
                            schema,
                            Address::of_part(entries.name, &key),
                            statements::without_sids(&entry).into(),
                        );
                    }
                    if policy::statements(&rest).is_empty() {
                        return Ok(());
                    }
                    value = rest;
                }
                self.declare(schema, name.into(), value.into());
            }
            Shape::Set if typed.as_str().is_some_and(|text| text.contains(',')) => {
                return Err(at(name)(
                    "is one text with a comma. Write a list, as in [\"a\", \"b\"].".into(),
                ));
            }
            Shape::Set => {
                for member in input::as_list(typed)
                    .iter()
                    .filter(|member| !member.is_null())
                {
                    let member = (field.read)(member).map_err(at(name))?;
                    let address = Address::of_part(name, member.as_str().unwrap_or_default());
                    self.declare(schema, address, member.into());
                }
            }
            Shape::Map(check_key) => {
                let parts = typed
                    .as_object()
                    .ok_or_else(|| at(name)("must be an object, keyed by name.".into()))?;
                for (part, typed) in parts.iter().filter(|(_, typed)| !typed.is_null()) {
                    let address = Address::of_part(name, part);
                    check_key(part).map_err(at(&address))?;
                    if let Some(name_of) = field.named_by {
                        let value = (field.read)(typed).map_err(at(&address))?;
                        let named = Address::of_part(name, &name_of(&value));
                        let twin = self.opinion(&schema.key(&named));
                        if twin.is_some_and(|it| !schema.same(name, it.value(), &value)) {
                            let why = format!(
                                "is `{}` to AWS, as another is that differs from it; keep one.",
                                named.part()
                            );
                            return Err(at(&address)(why));
                        }
                        self.declare(schema, named, value.into());
                        continue;
                    }
                    if let Some(Opinion { address: twin, .. }) = self.opinion(&schema.key(&address))
                    {
                        let reason = if field.document.is_some() {
                            "where only its letters and digits count"
                        } else {
                            "which ignores case here"
                        };
                        let why = format!("is the same as `{twin}` to AWS, {reason}; keep one.");
                        return Err(at(&address)(why));
                    }
                    let value = (field.read)(typed).map_err(at(&address))?;
                    self.declare(schema, address, value.into());
                }
            }
        }
        Ok(())
    }

    fn read_removal(&mut self, schema: &Schema, typed: &str) -> Result<(), String> {
        let (name, part) = address::split(typed);
        let field = find(schema, name)?;
        let address = match (field.shape, part) {
            _ if !field.removable => {
                return Err(format!(
                    "`{name}` cannot be absent; declare a value instead."
                ));
            }
            (Shape::Setting, "") => name.into(),
            (Shape::Setting, _) => {
                return Err(format!("`{name}` has no parts; write `{name}` alone."));
            }
            (_, "") => return Err(format!("name one part, as in `{name}.KEY`.")),
            (Shape::Map(check_key), part) => check_key(part).map(|()| typed.into())?,
            (Shape::Set, part) => Address::of_part(
                name,
                (field.read)(&part.into())?.as_str().unwrap_or_default(),
            ),
        };
        let opinion = self.opinion(&schema.key(&address));
        if opinion.is_some_and(|opinion| opinion.wanted != Wanted::Absent) {
            return Err(format!(
                "`{address}` is also set in `spec`; keep one of the two."
            ));
        }
        self.declare(schema, address, Wanted::Absent);
        Ok(())
    }

    fn declare(&mut self, schema: &Schema, address: Address, wanted: Wanted) {
        Arc::make_mut(&mut self.0).insert(schema.key(&address), Opinion { address, wanted });
    }
}

fn at(address: &str) -> impl Fn(String) -> Error {
    move |why| Error::invalid(&format!("spec.{}", words::shorten(address, 160)), why)
}

fn find<'a>(schema: &'a Schema, name: &str) -> Result<&'a Field, String> {
    let names = schema.declarable().map(|field| field.name);
    let found = schema.declarable().find(|field| field.name == name);
    if let Some(entries) = documents::holding(schema, name)
        .filter(|entries| found.is_none() && entries.written_with == Some(name))
    {
        return Err(format!(
            "`{name}` is shared, so nobody sets all of it. Put yours in `{}`, under a key of your own.",
            entries.name
        ));
    }
    found.ok_or_else(|| words::unknown(&format!("{} field", schema.kind), name, names))
}
