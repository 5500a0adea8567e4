//! What a migration cannot do in SQL, as it takes the rules: converting each record of an earlier release, once.

mod earlier;

use anyhow::Context;
use ensured_core::kinds;
use ensured_core::model::identity::Consumer;
use ensured_core::model::object::Object;
use ensured_core::model::spec::Declaration;
use ensured_core::records::ownership::Ownership;
use ensured_core::records::record::{Dependency, Origin};
use ensured_core::report::findings::{Finding, FindingCode};

use super::documents::{self, LedgerDocument};
use super::resources::records;
use super::{Store, Tx};

const BATCH: i64 = 200;

impl Store {
    /// Any number of replicas may run it at once, and it may be cut short.
    pub(super) async fn convert_records(&self) -> anyhow::Result<()> {
        loop {
            let mut tx = self.begin().await?;
            let batch = sqlx::query_as!(
                Unconverted,
                r#"with taken as (
                     delete from unconverted where id in (select id from unconverted order by id limit $1 for update)
                     returning *)
                   select id, kind, origin, ledger::text as "ledger!", observation::text, intent::text, written_at, now() as "now!"
                   from taken join resources using (id)"#,
                BATCH
            );
            let rows = batch.fetch_all(&mut tx.0).await?;
            if rows.is_empty() {
                return Ok(tx.commit().await?);
            }
            for row in rows {
                let id = row.id;
                (tx.convert(row).await)
                    .with_context(|| format!("cannot convert the resource {id}"))?;
            }
            tx.commit().await?;
        }
    }
}

struct Unconverted {
    id: uuid::Uuid,
    kind: String,
    origin: String,
    ledger: String,
    observation: Option<String>,
    intent: Option<String>,
    written_at: Option<ensured_core::Time>,
    now: ensured_core::Time,
}

impl Tx {
    async fn convert(&mut self, row: Unconverted) -> anyhow::Result<()> {
        let (id, schema) = (row.id, kinds::find(&row.kind)?.schema());
        let object = row.observation.as_deref().map(documents::read::<Object>);
        let present = object.transpose()?.unwrap_or_default().values;
        let (mut document, is_format_1): (LedgerDocument, _) =
            earlier::ledger(schema, &row.ledger, &present, row.now)?;
        let declarers = sqlx::query!(
            r#"select consumer, declaration::text as "declaration!" from dependencies
               where resource_id = $1 and declaration is not null order by consumer"#,
            id
        );
        let mut ownership = Ownership::default();
        for declarer in declarers.fetch_all(&mut self.0).await? {
            let declaration: Declaration = documents::read(&declarer.declaration)?;
            ownership
                .owners
                .push(Consumer::read(&declarer.consumer)?.glob());
            ownership.blueprints.extend(declaration.blueprint.clone());
            let dependency = Dependency {
                declaration: Some(declaration),
                ..Default::default()
            };
            document.ledger.borrowers += usize::from(dependency.borrows(schema));
        }
        ownership.owners.dedup();
        document.ownership = ownership.into();
        if row.origin != <&str>::from(Origin::Created) {
            document.provenance.inherit(schema, &present);
        }
        let text = documents::write(&document);
        sqlx::query!(
            "update resources set ledger = $2::text::json where id = $1",
            id,
            text
        )
        .execute(&mut self.0)
        .await?;

        let mut record = records(&mut self.0, &[id]).await?.remove(0);
        // Format 2 marked a look as too old to use by this time.
        if let Some(last) = record
            .observation
            .as_mut()
            .filter(|it| it.at.timestamp() == 0)
        {
            last.at = row.written_at.unwrap_or(row.now) - chrono::TimeDelta::days(1);
        }
        if is_format_1 {
            earlier::tell_pending_apart(schema, &mut record);
        }
        if let Some(intent) = &row.intent {
            earlier::take_in_intent(
                schema,
                &mut record,
                intent,
                row.written_at.unwrap_or(row.now),
            )?;
        }
        // Format 1 knew a request's token only by its name. Of several, a revoked one counts.
        let requests = record.proposal.iter_mut().flat_map(|it| &mut it.requests);
        for sent in requests.filter(|sent| sent.caller.token_id.is_none()) {
            let token = sqlx::query_scalar!(
                "select id from tokens where name = $1 order by revoked_at, created_at desc limit 1",
                sent.caller.name
            );
            std::sync::Arc::make_mut(&mut sent.caller).token_id =
                token.fetch_optional(&mut self.0).await?;
        }
        let breach = sqlx::query_scalar!(
            "select detail from findings where resource_id = $1 and code = 'outside_guardrails'",
            id
        );
        let breach = breach.fetch_optional(&mut self.0).await?;
        let breach = breach.map(|detail| Finding::new(FindingCode::OutsideGuardrails, detail));
        if record.phase != ensured_core::records::record::Phase::Deleted {
            self.save(&record, breach, row.intent.is_some()).await?;
        }
        Ok(())
    }
}
