//! What each kind decides for itself.

use std::fmt;

use serde_json::{Map, Value};

use super::account::Account;
use super::change::Change;
use super::documents;
use super::identity::Identity;
use super::object::Object;
use super::schema::{Field, Schema};
use super::spec::Spec;
use super::values::{Item, Values};
use crate::base::arn::Arn;
use crate::base::error::Result;
use crate::base::warning::Warning;
use crate::policy;

pub type Outputs = Map<String, Value>;

/// Given a resource's name, whether a known member of a set stands for a typed one.
pub type Spelling = fn(name: &str, known: &str, typed: &str) -> bool;

/// Another resource that a spec names.
pub struct Reference {
    pub kind: &'static str,
    /// `None` for the account of the resource that names it.
    pub account_id: Option<String>,
    pub name: String,
    /// Naming it hands out its rights, so the caller must be allowed to change it.
    pub passes_rights: bool,
}

impl Reference {
    /// For a kind whose name is all that follows the account in its ARN.
    pub(crate) fn to(kind: &'static str, arn: &Arn) -> Self {
        Self {
            kind,
            account_id: Some(arn.account.to_owned()),
            name: arn.resource.to_owned(),
            passes_rights: false,
        }
    }
}

/// Something in the cloud that uses a resource or lives in it, whether or not the registry knows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CloudUser {
    pub kind: &'static str,
    pub name: String,
}

impl CloudUser {
    pub fn new(kind: &'static str, name: impl Into<String>) -> Self {
        Self {
            kind,
            name: name.into(),
        }
    }
}

impl fmt::Display for CloudUser {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.kind, self.name)
    }
}

/// What guardrails are asked about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject<'a> {
    /// One consumer's opinion, which may leave anything out.
    Declaration(&'a Spec),
    /// The whole resource as a write would leave it.
    Result,
}

/// What a change does to the rights that a resource gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It gives nobody anything.
    Narrows,
    /// It takes off a managed policy, which narrows unless that denies something.
    Detaches,
    MayWiden,
    /// It takes away a Deny or a boundary.
    LiftsLimit,
}

impl Effect {
    pub fn is_narrowing(self) -> bool {
        matches!(self, Self::Narrows | Self::Detaches)
    }

    pub(crate) fn narrows_if(it_does: bool) -> Self {
        if it_does {
            Self::Narrows
        } else {
            Self::MayWiden
        }
    }

    /// As far as the field's description tells.
    pub(crate) fn of(schema: &Schema, Change { field, from, to }: &Change) -> Self {
        if !schema.has(field, Field::is_policy) {
            return Self::narrows_if(field.field() == "description");
        }
        match policy::keeps_denies(from, to) {
            true => Self::narrows_if(policy::adds_no_grant(from, to)),
            false => Self::LiftsLimit,
        }
    }
}

/// One sentence of a review.
pub struct Sentence {
    pub text: String,
    /// Something goes that someone could rely on.
    pub takes_away: bool,
}

impl Sentence {
    pub(crate) fn giving(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            takes_away: false,
        }
    }

    pub(crate) fn taking(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            takes_away: true,
        }
    }

    /// One for the value that comes, and one for the value that goes.
    pub(crate) fn for_each_side(
        Change { from, to, .. }: &Change,
        comes: impl Fn(&Value) -> String,
        goes: impl Fn(&Value) -> String,
    ) -> Vec<Self> {
        let coming = (!to.is_null()).then(|| Self::giving(comes(to)));
        let going = (!from.is_null()).then(|| Self::taking(goes(from)));
        coming.into_iter().chain(going).collect()
    }
}

/// What a kind's description cannot say as data.
pub trait Kind: Send + Sync {
    fn schema(&self) -> &'static Schema;

    /// Checks a typed name and gives its clean form.
    fn read_name(&self, typed: &str) -> Result<String, String>;

    /// The region that a clean name holds, which then counts in place of any other.
    fn region_in<'a>(&self, _name: &'a str) -> Option<&'a str> {
        None
    }

    /// The form of a clean name that is equal for all spellings of one resource.
    fn fold_name(&self, name: &str) -> String {
        if self.schema().names_ignore_case {
            name.to_lowercase()
        } else {
            name.to_owned()
        }
    }

    /// For a kind where AWS keeps a member of a set as it is sent, and several spellings mean the same.
    fn other_spelling(&self) -> Option<Spelling> {
        None
    }

    /// The outputs of a resource that does not exist yet, with `null` for what cannot be known.
    fn predict(&self, account: &Account, identity: &Identity, path: &str) -> Outputs;

    /// Why a request that cannot create it has failed. `lacking` are the required fields that nobody sets.
    fn explain_absence(&self, identity: &Identity, lacking: &[&str]) -> String {
        let cure = match lacking {
            [] => "Send a `spec`, even `{}`, to create it".to_owned(),
            fields => {
                let either = |name: &&str| match documents::holding(self.schema(), name)
                    .filter(|entries| entries.name != *name)
                {
                    Some(entries) => format!("`{name}` or `{}`", entries.name),
                    None => format!("`{name}`"),
                };
                format!(
                    "Add {} to `spec` to create it",
                    fields.iter().map(either).collect::<Vec<_>>().join(", ")
                )
            }
        };
        format!(
            "{identity} does not exist. {cure}, or set or raise `wait` if another consumer is about to."
        )
    }

    /// The object that holds `values`, for a kind that lives in the registry.
    fn describe(&self, name: &str, values: &Values) -> Object {
        Object {
            name: name.to_owned(),
            values: values.clone(),
            ..Object::default()
        }
    }

    /// The name of the resource that `arn` stands for, if it is of this kind.
    fn name_in(&self, _arn: &Arn) -> Option<String> {
        None
    }

    /// Checks what only the typed spec shows, before its values are cleaned.
    fn check_typed(&self, _account: &Account, _spec: &Value) -> Result<()> {
        Ok(())
    }

    /// The same object as another kind names it.
    fn alias(&self, _object: &Object) -> Option<Reference> {
        None
    }

    /// Limits on sizes and counts, which the union of several declarations can break.
    fn check_limits(&self, _account: &Account, _values: &Values) -> Result<()> {
        Ok(())
    }

    /// Checks that `values` suit the name, where that says what the resource is.
    fn check_for_name(&self, _name: &str, _values: &Values) -> Result<()> {
        Ok(())
    }

    /// Checks what a write would leave, for a limit that must not fail a request which writes nothing.
    fn check_result(&self, _name: &str, _values: &Values) -> Result<()> {
        Ok(())
    }

    /// Refuses a step that AWS does not take from where the object is, such as one back.
    fn check_change(&self, _change: &Change) -> Result<()> {
        Ok(())
    }

    /// The parts that AWS gives a new object unasked, and that come off unless they are declared.
    fn given_unasked(&self) -> &'static [&'static str] {
        &[]
    }

    /// As much of `values` as AWS takes before the object exists. The rest is written afterwards.
    fn for_create(&self, _account: &Account, _name: &str, values: &Values) -> Values {
        values.clone()
    }

    /// A setting that must take this value when the object goes from `before` to `after`, unless it is declared.
    fn implied(&self, _before: &Values, _after: &Values) -> Option<(&'static str, Value)> {
        None
    }

    /// False if an object that is made again can have the unique id of the one before.
    fn has_unique_id(&self) -> bool {
        true
    }

    fn guard(
        &self,
        account: &Account,
        name: &str,
        values: &Values,
        _subject: Subject,
    ) -> Result<()> {
        account
            .guardrails
            .on(self.schema(), name)
            .check_resource_policy(self.schema(), account, values)
    }

    fn effect(&self, change: &Change) -> Effect {
        Effect::of(self.schema(), change)
    }

    /// Refuses a resource that must be neither changed nor deleted.
    fn protect(&self, _account: &Account, _name: &str) -> Result<()> {
        Ok(())
    }

    /// Whether a found resource is so powerful that only an administrator may take it over.
    fn is_privileged(&self, _values: &Values) -> bool {
        false
    }

    /// An outsider whom a change lets in other than by a document, as it reads in a sentence.
    fn outsider_in(&self, _account: &Account, _name: &str, _change: &Change) -> Option<String> {
        None
    }

    /// What else of a change needs an admin's consent, as it reads after "to".
    fn exposes(&self, _change: &Change) -> Option<String> {
        None
    }

    /// Whom a part that is no policy lets in, and what they may do.
    fn admits(&self, _part: &Item) -> Option<(String, Vec<String>)> {
        None
    }

    /// What else lets someone in and is not read, as it reads in a list.
    fn unseen_access(&self) -> Option<&'static str> {
        None
    }

    /// What a change to a field that is no policy means. `is_new` is whether the resource is made with it.
    fn tell(&self, _change: &Change, _is_new: bool) -> Vec<Sentence> {
        Vec::new()
    }

    fn references(&self, _values: &Values) -> Vec<Reference> {
        Vec::new()
    }

    /// A warning for a change that loses something.
    fn caution(&self, _change: &Change) -> Option<Warning> {
        None
    }
}
