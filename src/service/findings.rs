//! What needs a person. The route, the metric and the overview all ask here.

use std::collections::BTreeMap;

use chrono::Utc;
use ensured_client::wire::{FindingItem, FindingQuery, Page};
use ensured_core::Time;
use ensured_core::base::error::Result;
use ensured_core::records::access::{Caller, Grant};
use ensured_core::report::findings;
use ensured_core::report::findings::FindingCode;
use strum::VariantArray;

use super::Service;
use crate::store::View;

/// The findings in brief.
pub struct Outline {
    /// The first few of each code, in the order of the list.
    pub first: Vec<FindingItem>,
    pub counts: BTreeMap<FindingCode, usize>,
    /// How many more lie outside the token's scope.
    pub hidden: usize,
    pub stale_since: Option<Time>,
}

impl Service {
    pub async fn findings(
        &self,
        caller: &Caller,
        query: &FindingQuery,
    ) -> Result<Page<FindingItem>> {
        let account = query
            .account
            .as_ref()
            .map(|account| account.trim().to_lowercase());
        // A misspelt account would give an empty list, which reads as "all is well".
        if let Some(account) = &account
            && !self.accounts_to_reconcile().await?.contains(account)
        {
            self.connection(account)?;
        }
        let clean = FindingQuery {
            account,
            ..query.clone()
        };
        let is_plain = query.count.is_some() && query.cursor.is_none();
        let view = self
            .view_of(
                caller,
                (query.resource_id, query.consumer.as_deref()),
                is_plain,
            )
            .await?;
        Ok(self.store.findings(&clean, view).await?)
    }

    /// The oldest look at AWS that the caller's findings rest on, if it is too old to mean much.
    pub async fn stale_since(&self, caller: &Caller) -> Result<Option<Time>> {
        let mut accounts: Vec<String> = self.config.accounts.keys().cloned().collect();
        accounts.retain(|name| caller.grant.reaches_account(name));
        let oldest = self.store.oldest_check(&accounts).await?;
        Ok(oldest.filter(|at| Utc::now() - *at > findings::STALE_AFTER))
    }

    pub async fn outline(&self, caller: &Caller, most_each: usize) -> Result<Outline> {
        let (first, counts, stale_since) = tokio::try_join!(
            async {
                Ok(self
                    .store
                    .first_findings(most_each, self.view(caller))
                    .await?)
            },
            self.count_findings(&caller.grant),
            self.stale_since(caller)
        )?;
        let in_all: usize = match caller.grant.is_admin() {
            true => 0,
            false => self.count_findings(&Grant::admin()).await?.values().sum(),
        };
        Ok(Outline {
            first,
            hidden: in_all.saturating_sub(counts.values().sum()),
            counts,
            stale_since,
        })
    }

    /// As many of each code as the list has for this grant.
    pub async fn count_findings(&self, grant: &Grant) -> Result<BTreeMap<FindingCode, usize>> {
        let view = View {
            grant,
            grace: self.settings.grace.0,
            counts_hidden: false,
            webhooks: &self.config.webhooks,
        };
        let mut counts = BTreeMap::from_iter(FindingCode::VARIANTS.iter().map(|code| (*code, 0)));
        counts.extend(self.store.count_findings(view).await?);
        Ok(counts)
    }
}
