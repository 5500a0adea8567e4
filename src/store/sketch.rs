//! The few rows that a drawing needs.

use ensured_core::records::access::Grant;
use uuid::Uuid;

use super::scope::{Query, Scoped};
use super::{Result, Store};

/// One dependency.
#[derive(sqlx::FromRow)]
pub struct Tie {
    pub resource_id: Uuid,
    pub consumer: String,
    pub owner: Option<String>,
    pub declares: bool,
}

impl Store {
    /// The first dependencies of each resource: anyone's, or those of `consumers`.
    pub async fn ties(
        &self,
        resources: &[Uuid],
        consumers: Option<&[String]>,
        most_each: usize,
        grant: &Grant,
    ) -> Result<Vec<Tie>> {
        let mut query = Query::new(
            "select tie.*, (select source ->> 'owner' from consumers where name = consumer) as owner from unnest(",
        );
        query.push_bind(resources).push(
            ") r(id), lateral (select resource_id, consumer, spec_version is not null as declares
             from dependencies where resource_id = r.id",
        );
        query
            .among("consumer", consumers)
            .consumers_in(grant, "consumer")
            .push(format!(" order by consumer limit {most_each}) tie"));
        Ok(query
            .build_query_as()
            .fetch_all(&self.pool.patient())
            .await?)
    }

    /// The first references whose `end`, `f` for the referrer or `r` for what it names, is one of `resources`.
    async fn references(
        &self,
        end: &str,
        resources: &[Uuid],
        most: usize,
        grant: &Grant,
    ) -> Result<Vec<(Uuid, Uuid)>> {
        let mut query = Query::new(format!(
            "select f.id, r.id from refs join resources f on f.id = from_id
             join resources r on r.key = to_key and r.phase <> 'deleted' where {end}.id = any("
        ));
        query
            .push_bind(resources)
            .push(")")
            .resources_in(grant, "f")
            .resources_in(grant, "r");
        query.push(format!(" order by r.key, f.key limit {most}"));
        Ok(query
            .build_query_as()
            .persistent(false)
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn references_from(
        &self,
        resources: &[Uuid],
        most: usize,
        grant: &Grant,
    ) -> Result<Vec<(Uuid, Uuid)>> {
        self.references("f", resources, most, grant).await
    }

    pub async fn references_to(
        &self,
        resources: &[Uuid],
        most: usize,
        grant: &Grant,
    ) -> Result<Vec<(Uuid, Uuid)>> {
        self.references("r", resources, most, grant).await
    }
}
