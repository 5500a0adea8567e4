//! The guardrails that follow from a kind's documents alone.

use super::{Guard, Rule, own_access};
use crate::base::arn::Arn;
use crate::base::error::Result;
use crate::model::account::Account;
use crate::model::identity::Identity;
use crate::model::kind::Kind;
use crate::model::schema::Schema;
use crate::model::statements;
use crate::model::values::Values;
use crate::policy;

impl Guard<'_> {
    /// Passes a kind whose resource has no policy of its own.
    pub fn check_resource_policy(
        &self,
        schema: &Schema,
        account: &Account,
        values: &Values,
    ) -> Result<()> {
        match schema
            .field(statements::REST.name)
            .is_some_and(|rest| !rest.declarable)
        {
            true => self.check_grants(&statements::join(schema, values), &account.id),
            false => Ok(()),
        }
    }

    /// Refuses new entries that grant nothing, and do harm all the same.
    pub fn check_entries(
        &self,
        kind: &dyn Kind,
        account: &Account,
        identity: &Identity,
        values: &Values,
    ) -> Result<()> {
        for (key, item) in values.iter() {
            let Some(document) = kind.schema().field(key).and_then(|field| field.document) else {
                continue;
            };
            let destination = (document.destination)(&item.value);
            if let Some(arn) = destination
                .as_deref()
                .and_then(Arn::parse)
                .filter(|arn| arn.account != account.id)
            {
                self.check_principal(arn.account)?;
            }
            let outputs = kind.predict(account, identity, "/");
            let arn = outputs.get("arn").and_then(|arn| arn.as_str());
            let mut statements = policy::statements(&item.value).iter();
            if let Some(action) = statements.find_map(|statement| {
                own_access::denied(account, arn, document.needed_actions, statement)
            }) {
                let why = format!(
                    "`{}` may deny {action} to the registry itself, which could then never take it back. Name \
                     fewer actions, or spare the registry by adding this to the statement's Condition: {}",
                    item.address,
                    own_access::sparing(account)
                );
                self.refuse(Rule::ServiceLockOut, why)?;
            }
        }
        Ok(())
    }
}
