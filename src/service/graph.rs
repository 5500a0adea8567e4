//! The graph as a file.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{Stream, StreamExt, stream};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::Service;
use crate::store::{self, Extent};
use ensured_client::wire::{DependencyItem, DependencyQuery, GraphQuery, Page};
use ensured_core::base::error::{Code, Result};
use ensured_core::records::access::{Caller, Grant};
use ensured_core::report::graph::{Edge, Row, Writer};

type Chunks = mpsc::Sender<Result<String>>;

/// In all, for as long as an export holds a connection.
const WAITS_FOR_CLIENT: Duration = Duration::from_secs(2);

impl Service {
    /// Reads a batch at a time and only as fast as the client takes it, so that a large export holds
    /// no memory, and a slow one no connection.
    pub async fn graph(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        query: GraphQuery,
    ) -> Result<impl Stream<Item = Result<String>> + use<>> {
        if let Some(id) = query.resource_id {
            self.item(&caller, id).await?;
        }
        if let Some(name) = query.consumer.as_ref().or(query.waits_on.as_ref()) {
            self.require_known(&caller, name).await?;
        }
        let filters = self.clean_filters(&caller, &query.filters()).await?;
        let extent = self.store.extent(&query, &filters, &caller.grant).await?;
        let (service, (chunks, mut received)) = (self.clone(), mpsc::channel(2));
        let export = Export {
            writer: Writer::new(query.format.unwrap_or_default()),
            chunks: chunks.clone(),
        };
        tokio::spawn(async move {
            if let Err(error) = service.write_graph(&caller, &extent, export).await {
                let _ = chunks.send(Err(error)).await;
            }
        });
        // Once the body has begun, an error can only cut it short.
        let first = received.recv().await.transpose()?;
        Ok(stream::iter(first.map(Ok))
            .chain(stream::poll_fn(move |context| received.poll_recv(context))))
    }

    async fn write_graph(
        &self,
        caller: &Caller,
        extent: &Extent,
        mut export: Export,
    ) -> Result<()> {
        let (store, grant) = (&self.store, &caller.grant);
        export
            .write(Writer::node, |cursor| async move {
                store.resource_nodes(extent, grant, &cursor).await
            })
            .await?;
        export
            .write(Writer::node, |cursor| async move {
                store.consumer_nodes(extent, grant, &cursor).await
            })
            .await?;
        export.writer.begin_edges();
        self.write_dependencies(caller, extent, &mut export).await?;
        export
            .write(Writer::edge, |cursor| async move {
                store.reference_edges(extent, grant, &cursor).await
            })
            .await?;
        send(&export.chunks, export.writer.finish()).await
    }

    async fn write_dependencies(
        &self,
        caller: &Caller,
        extent: &Extent,
        export: &mut Export,
    ) -> Result<()> {
        let (store, view) = (&self.store, self.view(caller));
        let mut start = None;
        let batches = match &extent.depended_on {
            Some(ids) => Vec::from_iter(ids.chunks(200).map(Some)),
            None if export.writer.needs_rows() => {
                if self.write_sorted(view.grant, export, &mut start).await? {
                    return Ok(());
                }
                vec![None]
            }
            None => {
                let edges =
                    |cursor| async move { store.dependency_edges(view.grant, &cursor).await };
                return export.write(Writer::edge, edges).await;
            }
        };
        for among in batches {
            let start = &start;
            let dependencies = |cursor: Option<String>| async move {
                let asked = DependencyQuery {
                    limit: Some(1000),
                    cursor: cursor.or_else(|| start.clone()),
                    ..Default::default()
                };
                store
                    .dependencies(&asked, (among, extent.consumers.as_deref()), view)
                    .await
            };
            export
                .write(|writer, item| writer.edge(&edge(item)), dependencies)
                .await?;
        }
        Ok(())
    }

    /// The quick way for all rows, which holds a connection. So one export has it at a time, and only
    /// while its client keeps up. Gives whether all are written, and otherwise `cursor` says how far it got.
    async fn write_sorted(
        &self,
        grant: &Grant,
        export: &mut Export,
        cursor: &mut Option<String>,
    ) -> Result<bool> {
        let Ok(_turn) = self.sorting.try_lock() else {
            return Ok(false);
        };
        let (batches, mut received) = mpsc::channel::<Page<Edge>>(1);
        let writing = async move {
            let mut patience = WAITS_FOR_CLIENT;
            while let Some(page) = received.recv().await {
                let asked = Instant::now();
                let Ok(Ok(room)) = timeout(patience, export.chunks.reserve()).await else {
                    return Ok(false);
                };
                patience = patience.saturating_sub(asked.elapsed());
                page.items.iter().for_each(|it| export.writer.edge(it));
                room.send(Ok(export.writer.take()));
                *cursor = page.next_cursor;
            }
            Ok(true)
        };
        let reading = self.store.sorted_dependencies(grant, batches);
        Ok(tokio::try_join!(reading, writing)?.1)
    }
}

struct Export {
    writer: Writer,
    chunks: Chunks,
}

impl Export {
    async fn write<T, F>(
        &mut self,
        write: fn(&mut Writer, &T),
        read: impl Fn(Option<String>) -> F,
    ) -> Result<()>
    where
        F: Future<Output = store::Result<Page<T>>>,
    {
        let mut cursor = None;
        loop {
            let page = read(cursor).await?;
            page.items
                .into_iter()
                .for_each(|item| write(&mut self.writer, &item));
            send(&self.chunks, self.writer.take()).await?;
            cursor = page.next_cursor;
            if cursor.is_none() {
                return Ok(());
            }
        }
    }
}

async fn send(chunks: &Chunks, text: String) -> Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    chunks
        .send(Ok(text))
        .await
        .map_err(|_| Code::Unavailable.because("The client hung up."))
}

fn edge(item: &DependencyItem) -> Edge {
    let row = Row {
        dependent: item.consumer.clone(),
        kind: item.kind.clone(),
        name: item.name.clone(),
        account: item.account.clone(),
        region: item.region.clone(),
        status: item.status.to_string(),
        spec_version: item.spec_version,
        owner: item.owner.clone(),
        last_seen_at: Some(item.last_seen_at),
        ..Row::default()
    };
    let via = item.via.clone();
    Edge {
        row,
        ..Edge::dependency(&item.consumer, item.resource_id, via, item.spec_version)
    }
}
