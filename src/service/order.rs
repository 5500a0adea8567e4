//! The order in which to apply or destroy.

use std::collections::{HashMap, HashSet};

use ensured_client::wire::OrderQuery;
use ensured_core::base::error::{Code, Result};
use ensured_core::records::access::{Caller, Grant};
use ensured_core::report::order::Order;

use super::Service;
use crate::store::Related;

impl Service {
    pub async fn order(&self, caller: &Caller, query: &OrderQuery) -> Result<Order> {
        let only = query.consumer.as_deref().map(str::trim);
        only.map_or(Ok(()), |consumer| caller.require_consumer(consumer))?;
        let visible = self.visible_consumers(&caller.grant).await?;
        let is_visible = |consumer: &str| {
            visible
                .as_ref()
                .is_none_or(|visible| visible.contains(consumer))
        };
        let _turn = self.ordering.lock().await;
        let needs = self.store.needs().await?;
        let mut order =
            tokio::task::block_in_place(|| needs.order(only, query.destroy, is_visible));
        if let Some(consumer) =
            only.filter(|consumer| order == Order::default() || !is_visible(consumer))
        {
            return Err(Code::NotFound.because(format!(
                "The consumer `{consumer}` has no dependencies on record."
            )));
        }
        self.name_reasons(caller, &mut order).await?;
        Ok(order)
    }

    /// `None` stands for all.
    async fn visible_consumers(&self, grant: &Grant) -> Result<Option<HashSet<String>>> {
        if grant.is_admin() {
            return Ok(None);
        }
        let (mut visible, mut cursor) = (HashSet::new(), None);
        loop {
            let page = self.store.consumer_nodes(None, grant, &cursor).await?;
            visible.extend(page.items.into_iter().map(|node| node.name));
            cursor = page.next_cursor;
            if cursor.is_none() {
                return Ok(Some(visible));
            }
        }
    }

    async fn name_reasons(&self, caller: &Caller, order: &mut Order) -> Result<()> {
        let reasons = Vec::from_iter(order.steps.iter_mut().flat_map(|step| &mut step.reasons));
        let mut names = HashMap::new();
        for some in reasons.chunks(1000) {
            let ids = Vec::from_iter(some.iter().filter_map(|it| it.resource_id));
            let items = self
                .store
                .related(Related::Among(&ids), 1000, self.view(caller))
                .await?;
            names.extend(
                items
                    .iter()
                    .map(|it| (it.resource.id, it.resource.to_string())),
            );
        }
        for reason in reasons {
            reason.resource = names.get(&reason.resource_id).cloned();
            reason.resource_id.take_if(|_| reason.resource.is_none());
        }
        Ok(())
    }
}
