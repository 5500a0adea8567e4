//! Who depends on a resource.

use std::time::Duration;

use sqlx::{Postgres, QueryBuilder};
use uuid::Uuid;

use super::Result;
use super::documents;
use super::scope::{Scoped, like};
use super::{Store, Tx};
use ensured_core::model::identity::{Consumer, Dependent, Identity};
use ensured_core::model::rank::Rank;
use ensured_core::records::access::Grant;
use ensured_core::records::record::{Departure, Dependency};
use sqlx::types::Json;

/// The first few consumers that a token may see, and how many there are in all.
#[derive(Debug)]
pub struct Sample {
    pub names: Vec<String>,
    pub total: usize,
}

impl Store {
    /// The consumers of any of `resources`. One is named only for a resource that the token covers.
    pub async fn consumers_of(
        &self,
        resources: &[Uuid],
        except: Option<&Consumer>,
        grant: &Grant,
        most: i64,
    ) -> Result<Sample> {
        let mut query = QueryBuilder::<Postgres>::new(
            "with d as (select consumer, resource_id from dependencies where resource_id = any(",
        );
        query
            .push_bind(resources)
            .push(") and consumer <> ")
            .push_bind(except.map_or("", Consumer::as_str));
        query.push(
            ") select (select count(distinct consumer) from d),
                      array(select distinct consumer from d join resources r on r.id = resource_id where true",
        );
        query
            .consumers_in(grant, "consumer")
            .resources_in(grant, "r");
        query
            .push(" order by consumer limit ")
            .push_bind(most)
            .push(")");
        let (total, names): (i64, _) = query.build_query_as().fetch_one(&self.pool).await?;
        Ok(Sample {
            names,
            total: total as usize,
        })
    }

    /// For each field and rank, the first few who declare it.
    pub async fn declarers(
        &self,
        id: Uuid,
        fields: &[(&str, Rank)],
        except: Option<&Dependent>,
        grant: &Grant,
    ) -> Result<Vec<Vec<String>>> {
        let columns = fields
            .iter()
            .map(|(key, rank)| (*key, (rank.version(), rank.yields())));
        let (keys, (versions, yielding)): (Vec<_>, (Vec<_>, Vec<_>)) = columns.unzip();
        let mut query = QueryBuilder::<Postgres>::new(
            "select array(select consumer || case via when 'default' then '' else ' (via ' || via || ')' end
                          from dependencies d where (spec_version, d.yields) = (f.version, f.yields)
                            and f.key = any(fields) and resource_id = ",
        );
        query.push_bind(id).consumers_in(grant, "consumer");
        if let Some(Dependent { consumer, via }) = except {
            query
                .push(" and (consumer, via) <> (")
                .push_bind(consumer.as_str())
                .push(", ")
                .push_bind(via)
                .push(")");
        }
        query
            .push(" order by consumer limit 5) from unnest(")
            .push_bind(keys)
            .push(", ")
            .push_bind(versions)
            .push(", ")
            .push_bind(yielding);
        query.push(") with ordinality f(key, version, yields, position) order by position");
        Ok(query.build_query_scalar().fetch_all(&self.pool).await?)
    }

    /// Whom to ask, whatever the token's scope: the `contact` labels of its dependents, or of those that declare `field`.
    pub async fn contacts(
        &self,
        id: Uuid,
        field: Option<&str>,
        except: Option<&Consumer>,
        most: Option<i64>,
    ) -> Result<Vec<String>> {
        let query = sqlx::query_scalar!(
            r#"select distinct source ->> 'contact' as "contact!" from dependencies
               where resource_id = $1 and source ->> 'contact' is not null and source ->> 'contact' <> ''
                 and ($2::text is null or $2 = any(fields)) and consumer is distinct from $3
               order by 1 limit $4"#,
            id,
            field,
            except.map(Consumer::as_str),
            most
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    pub async fn owner_contacts(&self, id: Uuid) -> Result<Vec<String>> {
        let query = sqlx::query_scalar!(
            r#"select distinct source ->> 'contact' as "contact!" from dependencies
               where resource_id = $1 and source ->> 'contact' is not null and source ->> 'contact' <> ''
                 and spec_version is not null and not yields
               order by 1 limit 20"#,
            id
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// The keys that a consumer beyond the token's scope declares as an owner.
    pub async fn other_owners_keys(&self, id: Uuid, grant: &Grant) -> Result<Vec<String>> {
        let mut query = QueryBuilder::<Postgres>::new(
            "select distinct unnest(fields) from dependencies where not yields and resource_id = ",
        );
        query
            .push_bind(id)
            .push(" and not (true")
            .consumers_in(grant, "consumer")
            .push(")");
        Ok(query.build_query_scalar().fetch_all(&self.pool).await?)
    }

    pub async fn only_declarer(&self, id: Uuid) -> Result<Option<String>> {
        let query = sqlx::query_scalar!(
            "select consumer from dependencies where resource_id = $1 and spec_version is not null",
            id
        );
        Ok(query.fetch_optional(&self.pool).await?)
    }

    /// Each resource that a consumer depends on, with the `via`.
    pub async fn needs_of(&self, consumer: &Consumer) -> Result<Vec<(Identity, String)>> {
        let query = sqlx::query!(
            "select r.kind, r.account, r.region, r.name, r.key, r.ignores_case, d.via
             from dependencies d join resources r on r.id = d.resource_id
             where consumer = $1 order by r.key, d.via",
            consumer.as_str()
        );
        let query = query.map(|row| {
            let identity = Identity {
                kind: row.kind,
                account: row.account,
                region: row.region,
                name: row.name,
                key: row.key,
                ignores_case: row.ignores_case,
            };
            (identity, row.via)
        });
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// Those within the token's scope that match `glob` and have a dependency, each with whether it has gone `unseen_for`.
    pub async fn consumers_like(
        &self,
        glob: &str,
        unseen_for: Duration,
        grant: &Grant,
    ) -> Result<Vec<(String, bool)>> {
        let mut query = QueryBuilder::<Postgres>::new(
            "select name, last_seen_at <= now() - interval '1 day' * ",
        );
        query.push_bind(unseen_for.as_secs_f64().min(1e10) / 86_400.0);
        query.push(" from consumers c where exists (select from dependencies where consumer = c.name) and name like ");
        query
            .push_bind(like(glob))
            .consumers_in(grant, "name")
            .push(" order by name");
        Ok(query.build_query_as().fetch_all(&self.pool).await?)
    }
}

/// The keys that a dependency declares.
pub(super) fn fields(dependency: &Dependency) -> Vec<String> {
    let opinions = dependency
        .declaration
        .iter()
        .flat_map(|declaration| declaration.spec.iter());
    opinions.map(|(key, _)| key.to_string()).collect()
}

impl Tx {
    /// `refers_to` holds the keys of the resources that the declaration names.
    /// The consumer gets its latest labels, but keeps an owner or a contact that another dependency still has.
    pub async fn put_dependency(
        &mut self,
        id: Uuid,
        dependent: &Dependent,
        dependency: &Dependency,
        can_create: bool,
        refers_to: &[String],
    ) -> Result<()> {
        let declaration = dependency.declaration.as_ref();
        let query = sqlx::query!(
            "with consumer as (
               insert into consumers as c values ($2, $6) on conflict (name) do update
               set last_seen_at = now(), source = case when $6 = '{}'::jsonb then c.source else $6 || (
                 select coalesce(jsonb_object_agg(key, value), '{}') from jsonb_each(c.source)
                 where key in ('owner', 'contact') and $6 -> key is null and exists (
                   select from dependencies d
                   where d.consumer = $2 and (d.resource_id, d.via) <> ($1, $3) and d.source -> key = value)) end),
             returned as (
               delete from departures where (resource_id, consumer, via) = ($1, $2, $3) and $5::text is not null)
             insert into dependencies (resource_id, consumer, via, holders, declaration, source, spec_version,
               fields, can_create, refers_to, told_of, inherits_holders, yields, shares, unseen_holders)
             values ($1, $2, $3, $4, $5::text::json, $6, $7, $8, $9, $10, $11, $12, $13, $14::text::json, $15)
             on conflict (resource_id, consumer, via) do update set holders = $4,
               declaration = excluded.declaration, source = $6, spec_version = $7, fields = $8, can_create = $9,
               refers_to = $10, told_of = $11, inherits_holders = $12, yields = $13, last_seen_at = now(),
               shares = excluded.shares, unseen_holders = $15, is_passed_over = false,
               unseen_since = case when $15 <@ dependencies.unseen_holders then dependencies.unseen_since else now() end",
            id,
            dependent.consumer.as_str(),
            dependent.via,
            &dependency.holders,
            declaration.map(documents::write),
            Json(&dependency.source) as _,
            declaration.map(|declaration| declaration.version),
            &fields(dependency),
            can_create,
            refers_to,
            dependency.told_of,
            dependency.inherits_holders,
            declaration.is_some_and(|it| it.yields),
 Some(&dependency.shares).filter(|it| **it != Default::default()).map(documents::write),
 &dependency.unseen
        );
        query.execute(&mut self.0).await?;
        Ok(())
    }

    pub async fn remove_dependency(
        &mut self,
        id: Uuid,
        dependent: &Dependent,
        departed: Option<&Departure>,
    ) -> Result<()> {
        let query = sqlx::query!(
            "with gone as (delete from dependencies where (resource_id, consumer, via) = ($1, $2, $3))
             insert into departures select $1, $2, $3, $4::text::json where $4 is not null
             on conflict (resource_id, consumer, via) do update set declaration = excluded.declaration",
            id,
            dependent.consumer.as_str(),
            dependent.via,
            departed.map(documents::write)
        );
        query.execute(&mut self.0).await?;
        Ok(())
    }

    /// Turns the declarers into users.
    pub async fn clear_declarations(&mut self, id: Uuid) -> Result<()> {
        let query = sqlx::query!(
            "update dependencies set declaration = null, shares = null, spec_version = null, fields = '{}', can_create = false
             where resource_id = $1 and spec_version is not null",
            id
        );
        query.execute(&mut self.0).await?;
        Ok(())
    }
}
