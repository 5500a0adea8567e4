//! Finding the roles whose policies can act on a resource.

use ensured_core::model::identity::Identity;
use ensured_core::records::access::Grant;
use ensured_core::records::record::Record;
use ensured_core::report::access::{ATTACHED, Target};
use sqlx::Row;
use uuid::Uuid;

use super::paging::page_size;
use super::resources::records;
use super::scope::{Query, Scoped};
use super::{Result, Store};

/// As the index has it.
const START: &str = "split_part(replace(pattern, '?', '*'), '*', 1)";

pub struct ReachingRole {
    pub id: Uuid,
    pub arn: String,
    /// The role itself, if its own policies reach the target, and the registered policies of it that do.
    pub holders: Vec<Uuid>,
}

pub struct Reaching {
    pub roles: Vec<ReachingRole>,
    pub total: usize,
    pub hidden: usize,
}

impl Store {
    pub async fn records(&self, ids: &[Uuid]) -> Result<Vec<Record>> {
        records(&self.pool, ids).await
    }

    /// The patterns in use that can match `target`, each after its plain start.
    async fn patterns_meeting(
        &self,
        account: &str,
        target: &Target,
    ) -> Result<Vec<(String, String)>> {
        let starts = Vec::from_iter((0..=target.arn.len()).filter_map(|end| target.arn.get(..end)));
        let mut query = Query::new(format!(
            "select distinct {START}, pattern from reaches where true"
        ));
        query
            .equals("account", Some(account))
            .among("service", Some(&target.services));
        query
            .push(format!(" and ({START} = any("))
            .push_bind(starts)
            .push(")");
        if let Some(start) = target.start_within() {
            query
                .push(format!(" or {START} between "))
                .push_bind(start)
                .push(" and ")
                .push_bind(format!("{start}{}", char::MAX));
        }
        let query = query.push(")").build_query_as().persistent(false);
        let mut patterns: Vec<(String, String)> = query.fetch_all(&self.pool).await?;
        patterns.retain(|(_, pattern)| target.is_met_by(pattern));
        Ok(patterns)
    }

    /// The first roles by name in the account of `identity`, whose resource is `target`.
    pub async fn roles_reaching(
        &self,
        identity: &Identity,
        target: &Target,
        limit: Option<i64>,
        grant: &Grant,
    ) -> Result<Reaching> {
        let (most, patterns) = (
            page_size(limit)?,
            self.patterns_meeting(&identity.account, target).await?,
        );
        let mut reaching = Reaching {
            roles: Vec::new(),
            total: 0,
            hidden: 0,
        };
        if patterns.is_empty() {
            return Ok(reaching);
        }
        let (starts, patterns): (Vec<_>, Vec<_>) = patterns.into_iter().unzip();
        let mut query = Query::new(
            "with holders as materialized (select id, kind, arn from resources where id = any(array(select resource_id from reaches where true",
        );
        query
            .equals("account", Some(&identity.account))
            .among("service", Some(&target.services));
        query
            .among(START, Some(&starts))
            .among("pattern", Some(&patterns));
        query.push(format!(
            "))), pairs as (select id as role, id as holder from holders where kind = 'iam_role'
               union select resource_id, h.id from holders h join reaches on service = '{ATTACHED}' and {START} = h.arn collate \"C\" and account = "
        ));
        query.push_bind(&identity.account).push(" where h.kind = 'iam_policy'), roles as (select r.id, r.key, r.arn, array_agg(holder order by holder <> role, holder) as holders, true");
        query.resources_in(grant, "r").push(format!(
            " as is_shown from pairs join resources r on r.id = role group by r.id)
             select *, count(*) filter (where is_shown) over () as total, count(*) over () as in_all
             from roles order by is_shown desc, key limit {most}"
        ));
        for row in query
            .build()
            .persistent(false)
            .fetch_all(&self.pool)
            .await?
        {
            reaching.total = row.try_get::<i64, _>("total")? as usize;
            reaching.hidden = row.try_get::<i64, _>("in_all")? as usize - reaching.total;
            if row.try_get("is_shown")? {
                reaching.roles.push(ReachingRole {
                    id: row.try_get("id")?,
                    arn: row.try_get("arn")?,
                    holders: row.try_get("holders")?,
                });
            }
        }
        Ok(reaching)
    }

    /// Each consumer that declares one of `keys` and is no owner, with all the keys that it declares.
    pub async fn yielding_declarers(
        &self,
        id: Uuid,
        keys: &[String],
    ) -> Result<Vec<(String, Vec<String>)>> {
        let query = sqlx::query!(
            "select consumer, fields from dependencies where resource_id = $1 and yields and fields && $2",
            id,
            keys
        );
        Ok(query
            .map(|row| (row.consumer, row.fields))
            .fetch_all(&self.pool)
            .await?)
    }
}
