//! Who let a declared part in.

use std::fmt;

use crate::model::address::Key;
use crate::model::allow::Allow;
use crate::model::identity::Consumer;
use crate::model::narrower::is_within;
use crate::model::schema::Schema;
use crate::records::access::Caller;
use crate::records::approval::Approval;
use crate::records::record::Record;
use crate::rules::approve;

#[derive(Debug, PartialEq)]
pub enum Consent {
    /// With those who gave it, if the reader may see the request.
    Approved(Vec<String>),
    AsOwner,
    /// With the rule, if the reader may see it.
    Standing(Option<Allow>),
    /// As for a role's own policies.
    NotNeeded,
    NoneOnRecord,
}

/// For the value in force under `key`. `approvals` are those that were given on the resource,
/// and `declarers` those that declare `key` and are no owners.
pub fn consent(
    schema: &Schema,
    (record, key): (&Record, &Key),
    (approvals, declarers): (&[Approval], &[Consumer]),
    reader: &Caller,
) -> Option<Consent> {
    let (winner, ownership) = (record.ledger.winner(key)?, &record.ownership);
    let (mut is_approved, mut names) = (false, Vec::new());
    for approval in approvals.iter().filter(|it| ownership.honours(it.era, key)) {
        let is_shown = approve::may_see(reader, approval, &approve::deciders(Some(record)));
        for need in approval
            .needs
            .iter()
            .filter(|it| schema.key(&it.field) == *key)
        {
            if is_within(schema, key, winner.opinion.value(), &need.value) {
                is_approved = true;
                names.extend(
                    need.given_by
                        .clone()
                        .filter(|it| is_shown && !names.contains(it)),
                );
            }
        }
    }
    let covers = |rule: &&Allow| {
        declarers
            .iter()
            .any(|it| rule.covers(schema, it, &winner.opinion.address, winner.opinion.value()))
    };
    let is_shown = |rule: &Allow| {
        reader.grant.is_admin()
            || ownership.is_covered_by(reader)
            || reader.grant.meets_consumers(&rule.consumers)
    };
    Some(match ownership.rules().into_iter().find(covers) {
        _ if is_approved => Consent::Approved(names),
        _ if record
            .ledger
            .declarers_of(schema, key)
            .iter()
            .any(|(rank, _)| !rank.yields()) =>
        {
            Consent::AsOwner
        }
        Some(rule) => Consent::Standing(Some(rule.clone()).filter(is_shown)),
        None if schema.has(key, |field| field.is_open) => Consent::NotNeeded,
        None => Consent::NoneOnRecord,
    })
}

impl fmt::Display for Consent {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Approved(names) if names.is_empty() => write!(out, "approved"),
            Self::Approved(names) => write!(out, "approved by {}", names.join(", ")),
            Self::AsOwner => write!(out, "declared as an owner"),
            Self::Standing(Some(rule)) => write!(out, "standing consent: {rule}"),
            Self::Standing(None) => write!(out, "standing consent"),
            Self::NotNeeded => write!(out, "none is needed"),
            Self::NoneOnRecord => write!(out, "none is on record"),
        }
    }
}
