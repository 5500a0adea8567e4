//! The graph and the apply order.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::Stream;
use tokio::sync::mpsc;

use super::Service;
use crate::store;
use ensured_client::wire::{DependencyItem, DependencyQuery, GraphQuery, OrderQuery, Page};
use ensured_core::access::{Caller, Grant};
use ensured_core::error::{Code, Result};
use ensured_core::graph::{Edge, Writer, consumer_id};
use ensured_core::order::Order;

type Chunks = mpsc::Sender<Result<String>>;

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
        let order = tokio::task::block_in_place(|| needs.order(only, query.destroy, is_visible));
        if let Some(consumer) =
            only.filter(|consumer| order == Order::default() || !is_visible(consumer))
        {
            return Err(Code::NotFound.because(format!(
                "The consumer `{consumer}` has no dependencies on record."
            )));
        }

        Ok(order)
    }

    /// `None` stands for all.
    async fn visible_consumers(&self, grant: &Grant) -> Result<Option<HashSet<String>>> {
        if grant.is_admin() {
            return Ok(None);
        }
        let (mut visible, mut cursor) = (HashSet::new(), None);
        loop {
            let page = self
                .store
                .consumer_nodes(&GraphQuery::default(), grant, &cursor)
                .await?;
            visible.extend(page.items.into_iter().map(|node| node.name));
            cursor = page.next_cursor;
            if cursor.is_none() {
                return Ok(Some(visible));
            }
        }
    }

    /// Reads a batch at a time and only as fast as the client takes it, so that neither memory
    /// nor a connection is held for a large or slow export.
    pub async fn graph(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        query: GraphQuery,
    ) -> Result<impl Stream<Item = Result<String>> + use<>> {
        // Once the body has begun, an error can only cut it short.
        self.store.now().await?;
        let (service, (chunks, mut received)) = (self.clone(), mpsc::channel(2));
        tokio::spawn(async move {
            if let Err(error) = service.write_graph(&caller.grant, &query, &chunks).await {
                let _ = chunks.send(Err(error)).await;
            }
        });
        Ok(futures_util::stream::poll_fn(move |context| {
            received.poll_recv(context)
        }))
    }

    async fn write_graph(&self, grant: &Grant, around: &GraphQuery, chunks: &Chunks) -> Result<()> {
        let (store, writer) = (
            &self.store,
            &mut Writer::new(around.format.unwrap_or_default()),
        );
        write_pages(writer, chunks, Writer::node, |cursor| async move {
            store.resource_nodes(around, grant, &cursor).await
        })
        .await?;
        write_pages(writer, chunks, Writer::node, |cursor| async move {
            store.consumer_nodes(around, grant, &cursor).await
        })
        .await?;
        writer.begin_edges();
        let dependencies = |cursor| async move {
            let (resource_id, consumer) = (around.resource_id, around.consumer.clone());
            store
                .dependencies(
                    &DependencyQuery {
                        resource_id,
                        consumer,
                        limit: Some(1000),
                        cursor,
                        ..Default::default()
                    },
                    None,
                    store::View {
                        grant,
                        grace: None,
                        counts_hidden: false,
                    },
                )
                .await
        };
        write_pages(
            writer,
            chunks,
            |writer, item| writer.edge(&edge(item)),
            dependencies,
        )
        .await?;
        write_pages(writer, chunks, Writer::edge, |cursor| async move {
            store.reference_edges(around, grant, &cursor).await
        })
        .await?;
        writer.finish();
        send(writer, chunks).await
    }
}

async fn write_pages<T, F>(
    writer: &mut Writer,
    chunks: &Chunks,
    write: fn(&mut Writer, &T),
    read: impl Fn(Option<String>) -> F,
) -> Result<()>
where
    F: Future<Output = store::Result<Page<T>>>,
{
    let mut cursor = None;
    loop {
        let page = read(cursor).await?;
        page.items.into_iter().for_each(|item| write(writer, &item));
        send(writer, chunks).await?;
        cursor = page.next_cursor;
        if cursor.is_none() {
            return Ok(());
        }
    }
}

async fn send(writer: &mut Writer, chunks: &Chunks) -> Result<()> {
    chunks
        .send(Ok(writer.take()))
        .await
        .map_err(|_| Code::Unavailable.because("The client hung up."))
}

fn edge(item: &DependencyItem) -> Edge {
    let relation = if item.spec_version.is_some() {
        "declares"
    } else {
        "uses"
    };
    let row = [
        item.consumer.as_str(),
        relation,
        &item.via,
        &item.kind,
        &item.name,
        &item.account,
        item.region.as_deref().unwrap_or_default(),
        item.status.into(),
        &item
            .spec_version
            .map(|version| version.to_string())
            .unwrap_or_default(),
        item.source.get("owner").map_or("", String::as_str),
        &item
            .last_seen_at
            .to_rfc3339_opts(chrono::SecondsFormat::Secs, true),
    ];
    let row = row.map(str::to_owned).to_vec();
    Edge {
        from: consumer_id(&item.consumer),
        to: item.resource_id,
        relation: relation.to_owned(),
        via: Some(item.via.clone()),
        row,
    }
}
