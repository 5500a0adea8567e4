//! Holds all that is stored twice, as a counter or a column, against what it is worked out from.

use std::collections::BTreeMap;

use anyhow::ensure;
use ensured_core::kinds;
use ensured_core::model::rank::Rank;
use ensured_core::model::spec::Declaration;
use ensured_core::records::record::{Dependency, Record};
use ensured_core::report::audit;
use ensured_core::report::findings::Summary;
use sqlx::{Connection, PgConnection};
use uuid::Uuid;

use super::documents;
use super::resources::records;

const BATCH: i64 = 200;

#[derive(Default)]
pub struct Audit {
    pub resources: usize,
    pub faults: Vec<String>,
}

/// Reads one snapshot, so replicas may be at work. `None` if the database holds no registry.
pub async fn audit(url: &str) -> anyhow::Result<Option<Audit>> {
    let mut connection = super::connect(&super::options(url)?).await?;
    let mut tx = connection
        .begin_with("begin isolation level repeatable read read only")
        .await?;
    let tables = sqlx::query!(
        r#"select to_regclass('resources') is not null as "any!", to_regclass('unconverted') is not null as "current!""#
    );
    let tables = tables.fetch_one(&mut *tx).await?;
    if !tables.any {
        return Ok(None);
    }
    ensure!(
        tables.current
            && sqlx::query_scalar!(
                r#"select not exists (select from unconverted) as "is_converted!""#
            )
            .fetch_one(&mut *tx)
            .await?,
        "the database is in another format. Start this version's server on it first"
    );
    let mut audit = Audit::default();
    let mut after = Uuid::nil();
    loop {
        let batch = sqlx::query_scalar!(
            "select id from resources where id > $1 and phase <> 'deleted' order by id limit $2",
            after,
            BATCH
        );
        let ids = batch.fetch_all(&mut *tx).await?;
        let Some(last) = ids.last() else {
            return Ok(Some(audit));
        };
        after = *last;
        let mut dependencies = dependencies(&mut tx, &ids, &mut audit.faults).await?;
        for record in records(&mut *tx, &ids).await? {
            let schema = kinds::find(&record.identity.kind)?.schema();
            let mut faults = audit::check(
                schema,
                &record,
                &dependencies.remove(&record.id).unwrap_or_default(),
            );
            faults.extend(check_columns(&mut tx, &record, Summary::of(schema, &record)).await?);
            audit.faults.extend(
                faults
                    .iter()
                    .map(|fault| format!("{}: {fault}", record.identity)),
            );
            audit.resources += 1;
        }
    }
}

async fn dependencies(
    database: &mut PgConnection,
    ids: &[Uuid],
    faults: &mut Vec<String>,
) -> anyhow::Result<BTreeMap<Uuid, Vec<Dependency>>> {
    let query = sqlx::query!(
        "select resource_id, consumer, declaration::text, told_of, spec_version, yields, fields
         from dependencies where resource_id = any($1)",
        ids
    );
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for row in query.fetch_all(database).await? {
        let dependency = Dependency {
            declaration: row
                .declaration
                .as_deref()
                .map(documents::read)
                .transpose()?,
            told_of: row.told_of,
            ..Default::default()
        };
        let rank = row.spec_version.map(|it| Rank::new(it, row.yields));
        if rank != dependency.declaration.as_ref().map(Declaration::rank)
            || row.fields != super::dependencies::fields(&dependency)
        {
            faults.push(format!(
                "the dependency of {} on {}: its columns differ from its declaration",
                row.consumer, row.resource_id
            ));
        }
        all.entry(row.resource_id).or_default().push(dependency);
    }
    Ok(all)
}

async fn check_columns(
    database: &mut PgConnection,
    record: &Record,
    summary: Summary,
) -> anyhow::Result<Vec<String>> {
    let query = sqlx::query!(
        r#"select dependents, phase, drifted, replaced, collectable, leading_version, leading_fields, released_since,
             exists (select from refs where to_key = r.key) as "is_referenced!",
             array(select code from findings where resource_id = r.id
                     -- Those rest on the configuration file.
                     and code not in ('outside_guardrails', 'exposed') order by code collate "C") as "findings!"
           from resources r where id = $1"#,
        record.id
    );
    let row = query.fetch_one(database).await?;
    let mut findings: Vec<&str> = summary
        .findings
        .iter()
        .map(|finding| finding.code.into())
        .collect();
    findings.sort_unstable();
    let is_unused = record.ledger.dependents() == 0 && !row.is_referenced;
    let columns = [
        (
            "dependents",
            row.dependents as usize == record.ledger.dependents(),
        ),
        ("unused_since", record.unused_since.is_some() == is_unused),
        ("phase", row.phase == <&str>::from(summary.status)),
        ("drifted", row.drifted == summary.drifted),
        ("replaced", row.replaced == summary.replaced),
        ("collectable", row.collectable == summary.collectable),
        (
            "leading_version",
            row.leading_version == summary.leading_version
                && row.leading_fields == serde_json::json!(summary.leading_fields),
        ),
        (
            "released_since",
            row.released_since == summary.released_since,
        ),
        ("findings", row.findings == findings),
    ];
    let wrong = columns.into_iter().filter(|(_, agrees)| !agrees);
    Ok(wrong
        .map(|(column, _)| format!("`{column}` differs from what the record gives"))
        .collect())
}
