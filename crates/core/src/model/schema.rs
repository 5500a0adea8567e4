//! How a kind describes itself to code that knows no kind.

use std::borrow::Cow;
use std::time::Duration;

use serde_json::Value;

use super::address;
use super::address::{Address, Key};
use super::documents::Document;
use super::terraform::Form;
use super::types::Type;
use super::values::Values;
use super::{documents, statements};
use crate::base::error::Result;
use crate::policy;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// Gives the clean form of a typed value, or says what is wrong with it. `Null` declares absence.
pub type Reader = fn(&Value) -> Result<Value, String>;

/// What most of AWS's services are allowed for a write to show in every read.
pub const USUAL_LAG: Duration = Duration::from_secs(120);

pub struct Schema {
    pub kind: &'static str,
    pub about: &'static str,
    /// What its name is.
    pub named: &'static str,
    /// Each output's name and meaning. All are text.
    pub outputs: &'static [(&'static str, &'static str)],
    pub location: Location,
    pub names_ignore_case: bool,
    pub life: Life,
    /// For how long after a write its service may still show what was before.
    pub lag: Duration,
    pub declarers: Declarers,
    /// In the order in which they are written to the cloud.
    pub fields: &'static [Field],
    /// How the `aws` provider writes the same resource.
    pub terraform: Option<Form>,
}

/// Where the object lives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Global,
    Regional,
    /// The record is the object, so nothing can change it unseen and a write cannot fail half-way.
    Registry,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Declarers {
    /// Their declarations are merged field by field.
    Many,
    /// Its declaration is the whole resource, and versions do not count.
    One,
}

/// The JSON type of a setting, or of one part.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Text,
    Integer,
    Flag,
    /// An object, or a string that holds one.
    Document,
}

/// Declares a kind's `FIELDS` together with an enum of them, so that a driver which forgets one
/// does not compile. A field's comment describes it to users.
macro_rules! fields {
    (pub enum $name:ident { $($(#[doc = $about:literal])? $variant:ident = $field:expr,)+ }) => {
        #[derive(Clone, Copy, strum::VariantArray)]
        pub enum $name { $($variant,)+ }

        const FIELDS: &[Field] = &[$(Field { comment: concat!("", $($about)?), ..$field },)+];
    };
}
pub(crate) use fields;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Life {
    /// Deleted once it has been unused for the grace period.
    Collected,
    /// Holds data, or AWS uses it unseen. Only an explicit delete removes it.
    Kept,
    /// Goes with its last declarer, who therefore cannot leave before its users.
    WithDeclarer,
    /// Is nothing but its entries, and goes with the last of them.
    WithLastEntry,
    /// Someone else makes and deletes it. The registry only keeps parts in it.
    Found,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub(crate) comment: &'static str,
    pub shape: Shape,
    pub takes: Takes,
    /// For a document that Terraform writes as an object, and not as JSON.
    pub object: Option<&'static Type>,
    pub read: Reader,
    pub compare: Compare,
    /// What counts of a value that is no policy, where that is less than all of it.
    pub meaning: Option<fn(&Value) -> Value>,
    /// For parts that AWS tells apart by what they hold. This gives each its key, and the typed one is only a label.
    pub named_by: Option<fn(&Value) -> String>,
    pub keys_ignore_case: bool,
    /// Needed to create the resource.
    pub required: bool,
    pub immutable: bool,
    /// May be named in `remove`.
    pub removable: bool,
    /// What a new object has in a setting that cannot be absent, as someone would type it.
    pub default: Option<&'static str>,
    /// Once it has a part, AWS never lets it be empty.
    pub keeps_last: bool,
    /// Must be taken off before the resource can be deleted.
    pub attachment: bool,
    /// `""` is how Terraform modules say "not set" for this field.
    pub empty_is_omitted: bool,
    /// A change alters the rights of whatever the resource is attached to.
    pub reaches_users: bool,
    /// Each part gives someone rights, so one that nobody declares needs a person.
    pub grants: bool,
    /// Any consumer may add a part of its own that denies nothing, with nobody's consent.
    pub is_open: bool,
    pub writing: Writing,
    /// AWS lets it move on, and never back.
    pub is_one_way: bool,
    /// AWS takes all of its parts in one call.
    pub written_whole: bool,
    /// A field before it, if they go to AWS together, with any between them.
    pub written_with: Option<&'static str>,
    /// Set if its parts are entries of a document that many consumers share.
    pub document: Option<&'static Document>,
    /// False for what is only observed, and kept as it is.
    pub declarable: bool,
}

/// How AWS takes a change to a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writing {
    AtOnce,
    /// By several calls, so a refusal may leave it half done.
    InSteps,
    /// The same, and AWS may work on it for minutes. An object takes one such change at a time.
    Slowly,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Setting,
    /// Parts with a key, which the function checks, and a value.
    Map(fn(&str) -> Result<(), String>),
    /// Parts that are their own key.
    Set,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compare {
    Exact,
    IgnoreCase,
    Policy,
    /// As a policy, but for its heading and its `Sid`s.
    Statements,
}

/// Stands for a value in the records, which a whole policy would make large.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Fingerprint(Uuid);

impl Fingerprint {
    /// A short word for this value in the place `key`.
    pub fn word(self, key: &str) -> String {
        Uuid::new_v5(&self.0, key.as_bytes()).simple().to_string()[..12].to_owned()
    }
}

impl Field {
    pub const fn setting(name: &'static str, takes: Takes, read: Reader) -> Self {
        Self {
            name,
            comment: "",
            object: None,
            shape: Shape::Setting,
            takes,
            read,
            compare: Compare::Exact,
            meaning: None,
            named_by: None,
            keys_ignore_case: false,
            required: false,
            immutable: false,
            removable: false,
            default: None,
            keeps_last: false,
            attachment: false,
            empty_is_omitted: false,
            reaches_users: false,
            grants: false,
            is_open: false,
            writing: Writing::AtOnce,
            is_one_way: false,
            written_whole: false,
            written_with: None,
            document: None,
            declarable: true,
        }
    }

    pub const fn parts(name: &'static str, shape: Shape, takes: Takes, read: Reader) -> Self {
        Self {
            shape,
            removable: true,
            ..Self::setting(name, takes, read)
        }
    }

    pub const fn entries(
        name: &'static str,
        shape: Shape,
        takes: Takes,
        read: Reader,
        document: &'static Document,
    ) -> Self {
        Self {
            written_whole: true,
            document: Some(document),
            ..Self::parts(name, shape, takes, read)
        }
    }

    /// Entries that AWS keeps as objects of their own, each with its own calls.
    pub const fn children(
        name: &'static str,
        check_key: fn(&str) -> Result<(), String>,
        of_type: &'static Type,
        read: Reader,
        document: &'static Document,
    ) -> Self {
        Self {
            object: Some(of_type),
            writing: Writing::InSteps,
            document: Some(document),
            ..Self::parts(name, Shape::Map(check_key), Takes::Document, read)
        }
    }

    pub const fn or(self, default: &'static str) -> Self {
        Self {
            default: Some(default),
            ..self
        }
    }

    /// What it holds where nobody has set it, if that can be told. `Null` is absent.
    pub fn unset(&self) -> Option<Value> {
        match self.default {
            Some(typed) => (self.read)(&typed.into()).ok(),
            None => self.removable.then_some(Value::Null),
        }
    }

    /// Changing it takes two calls, and nothing is attached between them.
    pub fn is_swapped(&self) -> bool {
        self.attachment && !self.is_part()
    }

    pub fn takes_steps(&self) -> bool {
        self.writing != Writing::AtOnce
    }

    pub fn is_slow(&self) -> bool {
        self.writing == Writing::Slowly
    }

    pub fn about(&self) -> &'static str {
        self.comment.trim()
    }

    /// In the modules and the provider.
    pub fn of_type(&self) -> Type {
        let one = self.object.unwrap_or(match self.takes {
            Takes::Text => &Type::Text,
            Takes::Integer => &Type::Number,
            Takes::Flag => &Type::Flag,
            Takes::Document => &Type::Json,
        });
        match self.shape {
            Shape::Setting => *one,
            Shape::Map(_) => Type::Map(one),
            Shape::Set => Type::Set(one),
        }
    }

    pub fn is_policy(&self) -> bool {
        matches!(self.compare, Compare::Policy | Compare::Statements)
    }

    pub fn is_part(&self) -> bool {
        !matches!(self.shape, Shape::Setting)
    }
}

impl Schema {
    pub fn is_in_aws(&self) -> bool {
        self.location != Location::Registry
    }

    /// Whether AWS may take minutes to make, change or delete the object.
    pub fn is_slow(&self) -> bool {
        self.fields.iter().any(Field::is_slow)
    }

    /// Whether the object can carry the registry's tag from the moment that it is made.
    pub fn has_tags(&self) -> bool {
        self.field("tags").is_some()
    }

    /// The field that an address such as `tags.Env` belongs to.
    pub fn field(&self, address: &str) -> Option<&Field> {
        let name = address::split(address).0;
        self.fields.iter().find(|field| field.name == name)
    }

    pub fn has(&self, address: &str, property: impl Fn(&Field) -> bool) -> bool {
        self.field(address).is_some_and(property)
    }

    /// Whether it gives rights to whatever it is attached to, as a managed policy does.
    pub fn reaches_users(&self) -> bool {
        self.fields.iter().any(|field| field.reaches_users)
    }

    /// The fields that a spec may set.
    pub fn declarable(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.declarable)
    }

    /// The fields whose parts are entries.
    pub fn documents(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.document.is_some())
    }

    /// Whether a write of one key also sends the other.
    pub fn is_one_call(&self, a: &str, b: &str) -> bool {
        let Some((first, second)) = self.field(a).zip(self.field(b)) else {
            return false;
        };
        a == b
            || (first.name == second.name && first.written_whole)
            || first.written_with == Some(second.name)
            || second.written_with == Some(first.name)
            || (first.name != second.name
                && first.written_with.is_some()
                && first.written_with == second.written_with)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }

    pub fn key(&self, address: &Address) -> Key {
        match self.field(address) {
            // What its `Sid` cannot hold must not tell two entries apart.
            Some(field) if field.compare == Compare::Statements => {
                Address::of_part(field.name, &statements::stem(address.part())).key(true)
            }
            field => address.key(field.is_some_and(|field| field.keys_ignore_case)),
        }
    }

    /// Equal for values that mean the same. It is stored, so it must never change.
    pub fn fingerprint(&self, address: &str, value: &Value) -> Fingerprint {
        let text = match self.field(address).map(|field| field.compare) {
            Some(Compare::IgnoreCase) => value.to_string().to_ascii_lowercase(),
            Some(Compare::Policy) if !value.is_null() => policy::meaning(value).to_string(),
            Some(Compare::Statements) if !value.is_null() => {
                policy::meaning(&statements::without_sids(value)).to_string()
            }
            _ => self.meaning(address, value).to_string(),
        };
        Fingerprint(Uuid::new_v5(&Uuid::NAMESPACE_OID, text.as_bytes()))
    }

    fn meaning<'a>(&self, address: &str, value: &'a Value) -> Cow<'a, Value> {
        match self.field(address).and_then(|field| field.meaning) {
            Some(meaning) if !value.is_null() => Cow::Owned(meaning(value)),
            _ => Cow::Borrowed(value),
        }
    }

    /// Whether two values of a field mean the same.
    pub fn same(&self, address: &str, a: &Value, b: &Value) -> bool {
        if a == b || a.is_null() || b.is_null() {
            return a == b;
        }
        match self
            .field(address)
            .map_or(Compare::Exact, |field| field.compare)
        {
            Compare::Exact => self.meaning(address, a) == self.meaning(address, b),
            Compare::IgnoreCase => a
                .as_str()
                .zip(b.as_str())
                .is_some_and(|(a, b)| a.eq_ignore_ascii_case(b)),
            Compare::Policy => policy::meaning(a) == policy::meaning(b),
            Compare::Statements => {
                policy::meaning(&statements::without_sids(a))
                    == policy::meaning(&statements::without_sids(b))
            }
        }
    }

    /// The required fields that `values` does not set. Entries stand in for the rest of their document.
    pub fn lacking(&self, values: &Values) -> Vec<&'static str> {
        let lacks = |field: &&Field| {
            field.required
                && match documents::holding(self, field.name) {
                    Some(entries) => documents::is_empty(entries, values),
                    None => !values.has(field.name),
                }
        };
        self.fields
            .iter()
            .filter(lacks)
            .map(|field| field.name)
            .collect()
    }
}
