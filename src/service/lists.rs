//! Lists from the records, within the caller's scope.
//!
//! What a token may not see is counted only where no filter takes free text: the counts would spell the names out.

use ensured_client::wire::*;
use ensured_core::base::error::{Code, Error, Result};
use ensured_core::kinds;
use ensured_core::model::address::Address;
use ensured_core::model::identity::read_region;
use ensured_core::records::access::Caller;
use uuid::Uuid;

use super::Service;
use crate::store::{Related, View};

impl Service {
    pub(super) fn view<'a>(&'a self, caller: &'a Caller) -> View<'a> {
        View {
            grant: &caller.grant,
            grace: self.settings.grace.0,
            counts_hidden: false,
            webhooks: &self.config.webhooks,
        }
    }

    /// The view that counts what is hidden, unless one of `texts` is given.
    fn view_without<'a>(&'a self, caller: &'a Caller, texts: &[&Option<String>]) -> View<'a> {
        View {
            counts_hidden: texts.iter().all(|text| text.is_none()),
            ..self.view(caller)
        }
    }

    /// The view for a list about one resource or consumer, or about all. `is_plain` says that it has no other filter.
    pub(super) async fn view_of<'a>(
        &'a self,
        caller: &'a Caller,
        (resource, consumer): (Option<Uuid>, Option<&str>),
        is_plain: bool,
    ) -> Result<View<'a>> {
        let view = self.view(caller);
        let may_count = is_plain
            && !caller.grant.is_admin()
            && consumer.is_none_or(|name| caller.grant.covers_consumer(name.trim()));
        let counts_hidden = match resource {
            Some(id) if may_count => !self
                .store
                .related(Related::WithId(id), 1, view)
                .await?
                .is_empty(),
            _ => may_count,
        };
        Ok(View {
            counts_hidden,
            ..view
        })
    }

    /// Refuses to list what hangs on something that the caller may not see.
    async fn check_anchors(
        &self,
        caller: &Caller,
        needs: Option<Uuid>,
        waits_on: Option<&str>,
    ) -> Result<()> {
        if let Some(id) = needs {
            self.item(caller, id).await?;
        }
        waits_on.map_or(Ok(()), |consumer| caller.require_consumer(consumer.trim()))
    }

    pub(super) async fn clean_filters(
        &self,
        caller: &Caller,
        query: &ResourceQuery,
    ) -> Result<ResourceQuery> {
        self.check_anchors(caller, query.needs, query.waits_on.as_deref())
            .await?;
        let kind = query.kind.as_deref().map(kinds::find).transpose()?;
        let account = query
            .account
            .as_ref()
            .map(|account| account.trim().to_lowercase());
        account
            .as_deref()
            .map(|account| self.connection(account))
            .transpose()?;
        Ok(ResourceQuery {
            kind: kind.map(|kind| kind.schema().kind.to_owned()),
            account,
            region: query.region.as_deref().map(read_region).transpose()?,
            ..query.clone()
        })
    }

    pub async fn resources(
        &self,
        caller: &Caller,
        query: &ResourceQuery,
    ) -> Result<Page<ResourceItem>> {
        let clean = self.clean_filters(caller, query).await?;
        let texts = [
            &query.q,
            &query.search,
            &query.owner,
            &query.owned_by,
            &query.cursor,
        ];
        Ok(self
            .store
            .resources(&clean, self.view_without(caller, &texts))
            .await?)
    }

    pub async fn dependencies(
        &self,
        caller: &Caller,
        query: &DependencyQuery,
    ) -> Result<Page<DependencyItem>> {
        let mut clean = query.clone();
        if let Some(field) = &query.declares {
            let id = query
                .resource_id
                .ok_or_else(|| Error::invalid("declares", "needs a `resource_id`."))?;
            let schema = kinds::find(&self.item(caller, id).await?.resource.kind)?.schema();
            clean.declares = Some(schema.key(&Address::from(field.as_str())).to_string());
        }
        let texts = [&query.cursor, &query.search, &query.owned_by];
        let is_plain = query.count.is_some() && texts.iter().all(|it| it.is_none());
        let view = self
            .view_of(
                caller,
                (query.resource_id, query.consumer.as_deref()),
                is_plain,
            )
            .await?;
        Ok(self.store.dependencies(&clean, (None, None), view).await?)
    }

    pub async fn consumers(
        &self,
        caller: &Caller,
        query: &ConsumerQuery,
    ) -> Result<Page<ConsumerItem>> {
        self.check_anchors(caller, query.needs, query.waits_on.as_deref())
            .await?;
        let texts = [
            &query.q,
            &query.search,
            &query.owner,
            &query.owned_by,
            &query.name,
            &query.cursor,
        ];
        Ok(self
            .store
            .consumers(query, self.view_without(caller, &texts))
            .await?)
    }

    /// Refuses a name for which the caller can see or count neither a dependency nor an event.
    pub async fn require_known(&self, caller: &Caller, consumer: &str) -> Result<()> {
        fn has_any<T>(page: Page<T>) -> bool {
            !page.items.is_empty() || page.hidden.is_some_and(|hidden| !hidden.is_zero())
        }
        let (name, one) = (Some(consumer.to_owned()), Some(1));
        let needs = DependencyQuery {
            consumer: name.clone(),
            limit: one,
            count: one,
            ..Default::default()
        };
        let events = EventQuery {
            consumer: name,
            limit: one,
            count: one,
            ..Default::default()
        };
        if has_any(self.dependencies(caller, &needs).await?)
            || has_any(self.events(caller, &events).await?)
        {
            return Ok(());
        }
        Err(Code::NotFound.because(format!(
            "There is no consumer `{consumer}` within this token's scope."
        )))
    }

    /// Whether the history names a consumer that has no dependency any more.
    pub async fn has_left(&self, caller: &Caller, consumer: &str) -> Result<bool> {
        let (consumer, limit) = (Some(consumer.to_owned()), Some(1));
        let events = EventQuery {
            consumer: consumer.clone(),
            limit,
            ..Default::default()
        };
        let needs = DependencyQuery {
            consumer,
            limit,
            ..Default::default()
        };
        Ok(!self.events(caller, &events).await?.items.is_empty()
            && self.dependencies(caller, &needs).await?.items.is_empty())
    }

    pub async fn events(&self, caller: &Caller, query: &EventQuery) -> Result<Page<EventItem>> {
        let is_plain = query.count.is_some() && query.cursor.is_none() && query.actor.is_none();
        let view = self
            .view_of(
                caller,
                (query.resource_id, query.consumer.as_deref()),
                is_plain,
            )
            .await?;
        Ok(self.store.events(query, view).await?)
    }
}
