//! Reading and writing one resource.

use std::collections::BTreeMap;

use ensured_core::kinds;
use ensured_core::model::object::{Object, Observation};
use ensured_core::records::record::{Phase, Record};
use ensured_core::report::access;
use ensured_core::report::findings::{Finding, Sighting, Summary};
use sqlx::PgExecutor;
use sqlx::types::Json;
use uuid::Uuid;

use super::documents::{self, LedgerDocument};
use super::rows::{Parser, SnapshotRow};
use super::{Result, Store, Tx};

/// Deleted ones too.
pub(super) async fn records(database: impl PgExecutor<'_>, ids: &[Uuid]) -> Result<Vec<Record>> {
    let rows = sqlx::query_as!(
        SnapshotRow,
        r#"select id, key, kind, account, region, name, ignores_case, aws_id, phase, origin, unique_id,
             ledger::text, proposal::text, journal::text, is_restored, unused_since, needed_until, note, revision,
             observation::text, observed_at, null::text[] as holders, null::boolean as inherits_holders,
             null as declaration, null as shares, null::text[] as unseen_holders,
             null::jsonb as "source: _", null as told_of, null::timestamptz as last_seen_at, null as departed,
             now() as "now!"
           from resources where id = any($1) order by id"#,
        ids
    )
    .fetch_all(database)
    .await?;
    let mut parser = Parser::default();
    let records = rows.into_iter().filter_map(|mut row| {
        parser
            .resource(&mut row)
            .map(|snapshot| snapshot.record)
            .transpose()
    });
    Ok(records.collect::<sqlx::Result<_>>()?)
}

impl Store {
    /// Finds a deleted resource too.
    pub async fn record(&self, id: Uuid) -> Result<Option<Record>> {
        Ok(records(&self.pool, &[id]).await?.pop())
    }

    /// Whether `object` is a stale read of one that the registry has just deleted.
    pub async fn was_just_deleted(&self, key: &str, object: &Object) -> Result<bool> {
        let query = sqlx::query_scalar!(
            r#"select exists (
                 select from resources
                 where status = 'deleted' and key = $1 and unique_id = $2
                   and observation ->> 'marker' is not distinct from $3::uuid::text
                   and updated_at > now() - interval '10 minutes') as "exists!""#,
            key,
            object.unique_id,
            object.marker
        );
        Ok(query.fetch_one(&self.pool).await?)
    }

    pub async fn save_unregistered(&self, key: &str, observation: &Observation) -> Result<()> {
        let query = sqlx::query!(
            "insert into unregistered_observations as o select $1, $2::text::json, $3
             where not exists (select from resources where key = $1 and phase <> 'deleted')
             on conflict (key) do update set observation = excluded.observation, observed_at = $3
             where o.observed_at < $3",
            key,
            observation.object.as_ref().map(documents::write),
            observation.at
        );
        query.execute(&self.pool).await?;
        Ok(())
    }
}

impl Tx {
    /// For a caller without the claim: locks the row, unless a writer has changed it since it was read.
    pub async fn lock_if_unchanged(&mut self, record: &Record) -> Result<bool> {
        let query = sqlx::query!(
            "update resources set checked_at = now() where id = $1 and revision = $2 and phase <> 'deleting'",
            record.id,
            record.revision
        );
        Ok(query.execute(&mut self.0).await?.rows_affected() == 1)
    }

    /// Saves the record and its findings, with `breach` as that of the guardrails.
    /// With `is_news`, the reconciler is to see it soon.
    pub async fn save(
        &mut self,
        record: &Record,
        breach: Option<Finding>,
        is_news: bool,
    ) -> Result<Vec<Sighting>> {
        let identity = &record.identity;
        let kind = kinds::find(&identity.kind)?;
        let schema = kind.schema();
        let (services, patterns): (Vec<_>, Vec<_>) =
            access::reaches(kind, record).into_iter().unzip();
        let mut summary = Summary::of(schema, record);
        summary.findings.extend(breach);
        // `pending` with an object that is not ready is read back as live, which a half-made one is not.
        let object = record.object().map(|object| Object {
            not_ready: object.not_ready && record.phase != Phase::Creating,
            ..object.clone()
        });
        let codes: Vec<&str> = summary
            .findings
            .iter()
            .map(|finding| finding.code.into())
            .collect();
        let times: Vec<_> = summary
            .findings
            .iter()
            .map(|finding| finding.since)
            .collect();
        let details: Vec<&str> = summary
            .findings
            .iter()
            .map(|finding| &*finding.detail)
            .collect();
        let awaiting: Vec<bool> = summary.findings.iter().map(|it| it.awaits_grace).collect();
        let query = sqlx::query_scalar!(
            r#"with cleared as (delete from unregistered_observations where key = $2),
             ended as (delete from findings where resource_id = $1 and code <> all($26)),
             reaching as (select * from unnest($35::text[], $36::text[]) new(service, pattern)),
             narrowed as (delete from reaches where resource_id = $1 and (service, pattern) not in (table reaching)),
             widened as (insert into reaches select $1, $4::text, * from reaching on conflict do nothing),
             found as (
               insert into findings as f
               select $1, new.code, $2, $7, coalesce(new.since, old.since, now()), new.detail, new.awaits_grace,
                 new.code = 'unchecked' and $34
               from unnest($26::text[], $27::timestamptz[], $28::text[], $31::boolean[]) new(code, since, detail, awaits_grace)
               left join findings old on (old.resource_id, old.code) = ($1, new.code)
               on conflict (resource_id, code) do update set since = excluded.since, detail = excluded.detail,
                 awaits_grace = excluded.awaits_grace, is_outage = excluded.is_outage
               where f is distinct from excluded)
             insert into resources as r (id, key, kind, account, region, name, ignores_case, aws_id, phase, origin,
               unique_id, ledger, proposal, observation, observed_at, watch_until, note, dependents, drifted, replaced,
               collectable, leading_version, released_since, needed_until, leading_fields, arn, journal, is_restored)
             values ($1::uuid, $2::text, $3, $4, $5, $6, $7::boolean, $8, $9, $10, $11, $12::text::json, $13::text::json,
               $14::text::json, $15, $16::timestamptz, $17, $18, $19, $20, $21, $22, $23, $24, $29, $30, $32::text::json, $33)
             on conflict (id) do update set name = $6, phase = $9, origin = $10, unique_id = $11,
               ledger = excluded.ledger, proposal = excluded.proposal, journal = excluded.journal, is_restored = $33,
               observation = excluded.observation,
               observed_at = $15, watch_until = $16, note = $17, dependents = $18, drifted = $19, replaced = $20,
               collectable = $21, leading_version = $22, released_since = $23, leading_fields = $29, arn = $30,
               needed_until = greatest(r.needed_until, $24), revision = r.revision + 1, updated_at = now(),
               reconcile_after = least(r.reconcile_after, case when $25 or $16 > now() then now() end),
               checked_at = least(r.checked_at, case when $25 then $15::timestamptz end)
             returning (select coalesce(json_object_agg(code, detail), '{}') from findings
                        where resource_id = $1 and (code <> 'unchecked' or is_outage = $34))
               as "before!: Json<BTreeMap<String, String>>""#,
            record.id,
            identity.key,
            identity.kind,
            identity.account,
            identity.region,
            identity.name,
            identity.ignores_case,
            record.aws_id,
            <&str>::from(summary.status),
            <&str>::from(record.origin),
            record.unique_id,
            documents::write(&LedgerDocument::of(record)),
            record.proposal.as_ref().map(documents::write),
            object.as_ref().map(documents::write),
            record
                .observation
                .as_ref()
                .map(|observation| observation.at),
            record.watch_until(schema),
            record.note,
            record.ledger.dependents() as i32,
            summary.drifted,
            summary.replaced,
            summary.collectable,
            summary.leading_version,
            summary.released_since,
            record.needed_until,
            is_news,
            &codes as _,
            &times as _,
            &details as _,
            Json(&summary.leading_fields) as _,
            object
                .as_ref()
                .and_then(|object| object.outputs.get("arn")?.as_str()),
            &awaiting,
            Some(&record.journal)
                .filter(|it| !it.is_empty())
                .map(documents::write),
            record.is_restored,
            record.unchecked.as_ref().is_some_and(|it| it.is_outage),
            &services,
            &patterns
        );
        let Json(mut before) = query.fetch_one(&mut self.0).await?;
        if record.phase == Phase::Deleted {
            let query = sqlx::query!(
                "with approvals as (delete from approvals where key = $2 and (resource_id = $1 or $3))
                 delete from departures where resource_id = $1",
                record.id,
                identity.key,
                // A create that has failed may be tried again.
                record.unique_id.is_some()
            );
            query.execute(&mut self.0).await?;
        }
        self.update_use(std::slice::from_ref(&identity.key)).await?;
        let sighting = |finding: Finding| Sighting {
            earlier_detail: before.remove(<&str>::from(finding.code)),
            finding,
        };
        Ok(summary.findings.into_iter().map(sighting).collect())
    }

    /// Removes the row of a resource that never came to be.
    pub async fn discard(&mut self, id: Uuid) -> Result<()> {
        self.set_references(id, &[]).await?;
        sqlx::query!("delete from resources where id = $1", id)
            .execute(&mut self.0)
            .await?;
        Ok(())
    }

    /// Gives a resource the id that its cloud object is tagged with.
    pub async fn change_id(&mut self, from: Uuid, to: Uuid) -> Result<()> {
        sqlx::query!("update resources set id = $2 where id = $1", from, to)
            .execute(&mut self.0)
            .await?;
        Ok(())
    }
}
