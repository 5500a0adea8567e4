//! Entries that are right each by itself, and that AWS would not take together.

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::model::address::{Address, Key};
use crate::model::change::Change;
use crate::model::documents::{holding, is_in};
use crate::model::rank::Rank;
use crate::model::schema::{Compare, Schema};
use crate::model::statements;
use crate::model::statements::VERSION;
use crate::model::values::Values;
use crate::policy;
use crate::records::ledger::Ledger;

/// An entry, and where to find who declares it.
#[derive(Debug)]
pub struct Share {
    pub key: Key,
    pub address: Address,
    /// `None` if it is not in force, and so nobody's.
    pub rank: Option<Rank>,
    /// In characters, without white space.
    pub size: usize,
}

#[derive(Debug)]
pub struct Clash {
    /// The entry that would be written.
    pub address: Address,
    pub other: Share,
    pub why: String,
}

#[derive(Debug)]
pub struct Oversize {
    pub error: Error,
    pub shares: Vec<Share>,
}

fn share(schema: &Schema, ledger: &Ledger, key: &Key, address: &Address, value: &Value) -> Share {
    let winner = ledger.winner(key);
    let size = match schema.has(key, |field| field.compare == Compare::Statements) {
        true => statements::stamped(address.part(), value)
            .iter()
            .map(policy::size)
            .sum(),
        false => policy::size(value),
    };
    Share {
        key: key.clone(),
        address: winner
            .map_or(address, |winner| &winner.opinion.address)
            .clone(),
        rank: winner.map(|winner| winner.rank),
        size,
    }
}

/// Refuses the first of `changes` whose entry cannot stand beside another in `result`.
pub fn check_clashes(
    schema: &Schema,
    ledger: &Ledger,
    changes: &[Change],
    result: &Values,
) -> Result<(), Box<Clash>> {
    for change in changes.iter().filter(|change| !change.is_removal()) {
        let Some(document) = schema.field(&change.field).and_then(|field| field.document) else {
            continue;
        };
        let own = schema.key(&change.field);
        for (key, item) in result
            .iter()
            .filter(|(key, item)| **key != own && item.address.field() == change.field.field())
        {
            if let Some(why) = (document.clash)(&change.to, &item.value) {
                let other = share(schema, ledger, key, &item.address, &item.value);
                return Err(Box::new(Clash {
                    address: change.field.clone(),
                    other,
                    why,
                }));
            }
        }
    }
    Ok(())
}

/// A broken limit with the entries that count towards it, if it is one on a document that has entries.
pub fn oversize(
    schema: &Schema,
    ledger: &Ledger,
    result: &Values,
    error: &Error,
) -> Option<Oversize> {
    let name = error
        .members
        .get("field")?
        .as_str()?
        .strip_prefix("spec.")?;
    let field = holding(schema, name).filter(|field| result.parts(field.name).next().is_some())?;
    let items = result.iter().filter(|(key, item)| {
        is_in(field, key) && (item.value.is_object() || item.value.is_string())
    });
    let shares = items.map(|(key, item)| share(schema, ledger, key, &item.address, &item.value));
    Some(Oversize {
        error: error.clone(),
        shares: shares.collect(),
    })
}

/// Under the older version of the language, a variable is plain text and would silently match nothing.
pub fn check_variables(schema: &Schema, changes: &[Change], result: &Values) -> Result<()> {
    let is_statement =
        |change: &&Change| schema.has(&change.field, |field| field.compare == Compare::Statements);
    let with_variable = changes
        .iter()
        .filter(is_statement)
        .find(|change| change.to.to_string().contains("${"));
    match with_variable {
        Some(change) if statements::join(schema, result)["Version"] != VERSION => {
            let why = format!(
                "uses a variable, `${{…}}`, but the policy's Version is not {VERSION}, so AWS would read it as text. \
                 The registry does not raise it, as that could change other statements. Raise it first, or drop the variable."
            );
            Err(Error::invalid(&format!("spec.{}", change.field), why).observed())
        }
        _ => Ok(()),
    }
}
