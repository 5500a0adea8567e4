//! The read that every request starts with. Requests that arrive together share one query.
//!
//! A query starts only after all of its requests have arrived, so each sees every earlier commit.

use std::collections::VecDeque;

use futures_util::TryStreamExt;
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, PgConnection};
use tokio::sync::{mpsc, oneshot};

use super::Store;
use super::pool::{DEADLINE, within};
use super::rows::{Parser, SnapshotRow};
use super::{Result, StoreError};
use ensured_core::base::error::Code;
use ensured_core::model::identity::Dependent;
use ensured_core::records::record::Snapshot;

const MOST_AT_ONCE: usize = 128;

/// Left to itself, Postgres plans each batch anew. The one plan must suit any size, even if it is made
/// while the tables are empty. So the query also asks for an order that only the index on `key` gives.
const ONE_PLAN: &str = "set plan_cache_mode = force_generic_plan; set enable_seqscan = off; set enable_sort = off; set jit = off";

pub(super) struct Question {
    key: String,
    dependent: Option<Dependent>,
    answer: oneshot::Sender<Result<Snapshot>>,
}

struct Reader {
    options: PgConnectOptions,
    connection: Option<PgConnection>,
    parser: Parser,
}

pub(super) fn start(options: PgConnectOptions) -> mpsc::UnboundedSender<Question> {
    let (sender, mut questions) = mpsc::unbounded_channel();
    let mut reader = Reader {
        options,
        connection: None,
        parser: Parser::default(),
    };
    tokio::spawn(async move {
        let mut batch = Vec::new();
        while questions.recv_many(&mut batch, MOST_AT_ONCE).await > 0 {
            // Most of a query's cost is the same for any size, so the requests that are already here go with it.
            tokio::task::yield_now().await;
            let room = MOST_AT_ONCE - batch.len();
            batch.extend(std::iter::from_fn(|| questions.try_recv().ok()).take(room));
            batch.sort_by(|a: &Question, b| a.key.cmp(&b.key));
            reader.answer(std::mem::take(&mut batch).into()).await;
        }
    });
    sender
}

impl Reader {
    async fn answer(&mut self, mut batch: VecDeque<Question>) {
        loop {
            // An old connection may have been closed since its last use, which says nothing about now.
            let is_last_try = self.connection.is_none();
            match within(DEADLINE, self.read(&mut batch)).await {
                Ok(()) => return,
                Err(error) if is_last_try => {
                    let error = StoreError::from(error);
                    return batch
                        .into_iter()
                        .for_each(|question| _ = question.answer.send(Err(error.clone())));
                }
                Err(_) => {}
            }
        }
    }

    /// Takes each question off the batch as it is answered. Only a success keeps the connection.
    async fn read(&mut self, batch: &mut VecDeque<Question>) -> sqlx::Result<()> {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => {
                let mut connection = self.options.connect().await?;
                sqlx::raw_sql(ONE_PLAN).execute(&mut connection).await?;
                connection
            }
        };
        let column =
            |part: fn(&Question) -> Option<&str>| batch.iter().map(part).collect::<Vec<_>>();
        let keys = column(|question| Some(&question.key));
        let consumers = column(|question| Some(question.dependent.as_ref()?.consumer.as_str()));
        let vias = column(|question| Some(&question.dependent.as_ref()?.via));
        // A resource's documents are most of a row, and come only with the first question about it.
        let firsts = Vec::from_iter((0..keys.len()).map(|at| at == 0 || keys[at] != keys[at - 1]));
        // Postgres sets up each column of a subquery for each query, even one that nothing reads.
        let query = sqlx::query_as!(
            SnapshotRow,
            r#"select r.id as "id?", r.key as "key?", r.kind as "kind?", r.account as "account?", r.region,
                 r.name as "name?", r.ignores_case as "ignores_case?", r.aws_id, r.phase as "phase?",
                 r.origin as "origin?", r.unique_id, r.proposal::text,
                 case when is_first then r.ledger::text end as ledger,
                 case when is_first then r.journal::text end as journal,
                 r.is_restored as "is_restored?", r.unused_since,
                 r.needed_until, r.note, r.revision as "revision?",
                 case when is_first then coalesce(r.observation, o.observation)::text end as observation,
                 coalesce(r.observed_at, o.observed_at) as observed_at,
                 d.holders as "holders?", d.inherits_holders as "inherits_holders?",
                 d.shares::text, d.unseen_holders as "unseen_holders?",
                 d.declaration::text, d.source as "source?: _", d.told_of,
                 d.last_seen_at as "last_seen_at?",
                 case when d.declaration is null then
                   (select declaration::text from departures
                    where (resource_id, consumer, via) = (r.id, asked.consumer, asked.via)) end as departed,
                 now() as "now!"
               from unnest($1::text[], $2::text[], $3::text[], $4::boolean[])
                 with ordinality asked(key, consumer, via, is_first, position)
               left join lateral (
                 select id, key, kind, account, region, name, ignores_case, aws_id, phase, origin, unique_id, proposal,
                   ledger, journal, is_restored, unused_since, needed_until, note, revision, observation, observed_at
                 from resources where key between asked.key and asked.key and phase <> 'deleted'
                 order by key limit 1) r on true
               left join lateral (
                 select holders, inherits_holders, shares, unseen_holders, declaration, source, told_of, last_seen_at
                 from dependencies where (resource_id, consumer, via) = (r.id, asked.consumer, asked.via)
                 limit 1) d on true
               left join lateral (
                 select observation, observed_at from unregistered_observations
                 where r.id is null and key = asked.key limit 1) o on true
               order by position"#,
            &keys as _,
            &consumers as _,
            &vias as _,
            &firsts
        );
        let mut rows = query.fetch(&mut connection);
        let mut shared = None;
        while let Some(mut row) = rows.try_next().await?
            && let Some(question) = batch.pop_front()
        {
            let resource: Result<Snapshot> = shared
                .take()
                .unwrap_or_else(|| Ok(self.parser.resource(&mut row)?));
            if batch.front().is_some_and(|next| next.key == question.key) {
                shared = Some(resource.clone());
            }
            let snapshot = resource.and_then(|it| Ok(self.parser.with_dependency(it, row)?));
            let _ = question.answer.send(snapshot);
        }
        drop(rows);
        self.connection = Some(connection);
        Ok(())
    }
}

impl Store {
    /// It costs two index lookups, however many dependents the resource has.
    pub async fn snapshot(&self, key: &str, dependent: Option<&Dependent>) -> Result<Snapshot> {
        let (answer, answered) = oneshot::channel();
        let _ = self.reader.send(Question {
            key: key.to_owned(),
            dependent: dependent.cloned(),
            answer,
        });
        answered.await.unwrap_or_else(|_| {
            Err(Code::Unavailable
                .because("This replica is shutting down.")
                .into())
        })
    }
}
