//! The order in which to apply or destroy.

use std::collections::{HashMap, HashSet};

use ensured_client::wire::OrderQuery;
use ensured_core::base::error::{Code, Result};
use ensured_core::records::access::{Caller, Grant};
use ensured_core::report::order::Order;

use super::Service;
use crate::store::{Extent, Fallout, Related};

impl Service {
    pub async fn order(&self, caller: &Caller, query: &OrderQuery) -> Result<Order> {
        let only = query.consumer.as_deref().map(str::trim);
        only.map_or(Ok(()), |consumer| caller.require_consumer(consumer))?;
        let mut order = match only.filter(|_| query.destroy) {
            Some(consumer) => {
                let Fallout {
                    needs, consumers, ..
                } = self.store.fallout(consumer).await?;
                let visible = self
                    .visible_consumers(&caller.grant, Some(consumers))
                    .await?;
                needs.order(only, true, |name| visible.contains(name))
            }
            None => {
                let visible = match caller.grant.is_admin() {
                    true => None,
                    false => Some(self.visible_consumers(&caller.grant, None).await?),
                };
                let is_visible = |name: &str| visible.as_ref().is_none_or(|it| it.contains(name));
                let _turn = self.ordering.lock().await;
                let needs = self.store.needs().await?;
                tokio::task::block_in_place(|| needs.order(only, query.destroy, is_visible))
            }
        };
        let mut listed = order.steps.iter().flat_map(|step| &step.consumers);
        if let Some(consumer) = only.filter(|name| !listed.any(|it| it == name)) {
            return Err(Code::NotFound.because(format!(
                "The consumer `{consumer}` has no dependencies on record."
            )));
        }
        self.name_reasons(caller, &mut order).await?;
        Ok(order)
    }

    async fn visible_consumers(
        &self,
        grant: &Grant,
        among: Option<Vec<String>>,
    ) -> Result<HashSet<String>> {
        let (extent, mut visible, mut cursor) = (Extent::of_consumers(among), HashSet::new(), None);
        loop {
            let page = self.store.consumer_nodes(&extent, grant, &cursor).await?;
            visible.extend(page.items.into_iter().map(|node| node.name));
            cursor = page.next_cursor;
            if cursor.is_none() {
                return Ok(visible);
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
