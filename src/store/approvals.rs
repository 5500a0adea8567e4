//! Requests for consent, and their answers.

use ensured_client::wire::{ApprovalQuery, Page};
use ensured_core::model::identity::{Consumer, Dependent};
use ensured_core::records::access::Grant;
use ensured_core::records::approval::{Approval, ApprovalStatus};
use sqlx::Row;
use uuid::Uuid;

use super::paging::after;
use super::rows::undecodable;
use super::scope::{Query, Scoped};
use super::{Result, Store, Tx, documents};

fn read(texts: Vec<String>) -> Result<Vec<Approval>> {
    let all = texts
        .iter()
        .map(|text| documents::read(text).map_err(undecodable));
    Ok(all.collect::<sqlx::Result<_>>()?)
}

impl Store {
    pub async fn approvals_of(&self, key: &str, consumer: &Consumer) -> Result<Vec<Approval>> {
        let query = sqlx::query_scalar!(
            r#"select document::text as "document!" from approvals where key = $1 and consumer = $2"#,
            key,
            consumer.as_str()
        );
        read(query.fetch_all(&self.pool).await?)
    }

    pub async fn given_approvals(&self, keys: &[String]) -> Result<Vec<Approval>> {
        let query = sqlx::query_scalar!(
            r#"select document::text as "document!" from approvals where key = any($1) and status = 'approved' order by id"#,
            keys
        );
        read(query.fetch_all(&self.pool).await?)
    }

    /// For a name that is given up, as another team may get it.
    pub async fn drop_approvals_of(&self, consumer: &str, grant: &Grant) -> Result<()> {
        let mut query = Query::new("delete from approvals a where consumer = ");
        query.push_bind(consumer.to_owned());
        query
            .resources_in(grant, "a")
            .build()
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Those on resources that the token covers, oldest first.
    pub async fn approvals(&self, filter: &ApprovalQuery, grant: &Grant) -> Result<Page<Approval>> {
        let mut query = Query::new(
            "select id, document from approvals a where (status = 'approved' or lapses_at > now()) and id > ",
        );
        query.push_bind(after::<Uuid>(&filter.cursor)?.unwrap_or_default());
        let status = filter.status.unwrap_or(ApprovalStatus::Pending);
        query
            .equals("status", Some(<&str>::from(status)))
            .equals("consumer", filter.consumer.as_deref().map(str::trim));
        if let Some(id) = filter.resource_id {
            query
                .push(" and key = (select key from resources where id = ")
                .push_bind(id)
                .push(")");
        }
        query.resources_in(grant, "a").push(" order by id");
        self.page(&mut query, filter.limit, |row| {
            let approval =
                documents::read(row.try_get_unchecked("document")?).map_err(undecodable)?;
            Ok((approval, row.try_get::<Uuid, _>("id")?))
        })
        .await
    }
}

impl Tx {
    pub async fn lock_approval(&mut self, id: Uuid) -> Result<Option<Approval>> {
        let query = sqlx::query_scalar!(
            r#"select document::text as "document!" from approvals where id = $1 for update"#,
            id
        );
        Ok(read(query.fetch_all(&mut self.0).await?)?.pop())
    }

    /// Those that are pending or denied. Whoever else asks for them waits for this transaction.
    pub async fn lock_open_requests(
        &mut self,
        key: &str,
        dependent: &Dependent,
    ) -> Result<Vec<Approval>> {
        let lock = sqlx::query!(
            "select from pg_advisory_xact_lock(hashtext($1), hashtext($2))",
            key,
            dependent.consumer.as_str()
        );
        lock.execute(&mut self.0).await?;
        let query = sqlx::query_scalar!(
            r#"select document::text as "document!" from approvals
               where (key, consumer, via) = ($1, $2, $3) and status <> 'approved' for update"#,
            key,
            dependent.consumer.as_str(),
            dependent.via
        );
        read(query.fetch_all(&mut self.0).await?)
    }

    pub async fn drop_open_requests(&mut self, key: &str, dependent: &Dependent) -> Result<()> {
        let query = sqlx::query!(
            "delete from approvals where (key, consumer, via) = ($1, $2, $3) and status <> 'approved'",
            key,
            dependent.consumer.as_str(),
            dependent.via
        );
        query.execute(&mut self.0).await?;
        Ok(())
    }

    pub async fn pending_requests_by(&mut self, token: &str) -> Result<i64> {
        let query = sqlx::query_scalar!(
            r#"select count(*) as "count!" from approvals where status = 'pending' and asked_by = $1 and lapses_at > now()"#,
            token
        );
        Ok(query.fetch_one(&mut self.0).await?)
    }

    pub async fn put_approval(&mut self, approval: &Approval) -> Result<()> {
        let query = sqlx::query!(
            "insert into approvals values ($1, $2, $3, $4, $5, $6::text::json, $7, $8, $9, $10)
             on conflict (id) do update set document = excluded.document, status = $8, lapses_at = $9",
            approval.id,
            approval.identity.key,
            approval.identity.ignores_case,
            approval.dependent.consumer.as_str(),
            approval.dependent.via,
            documents::write(approval),
            approval.resource_id,
            <&str>::from(approval.status),
            approval.lapses_at,
            approval.asked_by
        );
        query.execute(&mut self.0).await?;
        Ok(())
    }
}
