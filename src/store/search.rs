//! Searching by text. The trigram index reads an entry for each resource that shares a word with
//! the text, so a word that most have, such as `prod` or `arn`, is kept out of its sight.

use std::collections::{HashMap, HashSet};

use ensured_core::records::access::Grant;

use super::scope::{Query, Scoped};
use super::{Result, Store};

/// What the two trigram indexes hold, for `resources r` and `consumers c`.
const RESOURCE_WORDS: &str = "(r.name || ' ' || coalesce(r.arn, ''))";
pub(super) const CONSUMER_WORDS: &str = "(c.name || ' ' || coalesce(c.source ->> 'owner', '') || ' ' || coalesce(c.source ->> 'contact', ''))";
pub(super) const LABELS: &str = "concat_ws(' ', c.source ->> 'owner', c.source ->> 'contact')";

const SAMPLE: i64 = 200;
/// A word is common when this many of the sample have it.
const COMMON: usize = 40;

fn words(text: &str) -> HashSet<String> {
    let all = text.split(|c: char| !c.is_ascii_alphanumeric());
    all.filter(|word| word.len() >= 3)
        .map(str::to_ascii_lowercase)
        .collect()
}

impl Store {
    /// Ids are random, so the first are a fair sample.
    pub async fn sample_names(&self) -> Result<()> {
        let names = sqlx::query_scalar!(
            r#"select name || ' ' || coalesce(arn, '') as "words!" from resources order by id limit $1"#,
            SAMPLE
        );
        let mut counts = HashMap::<String, usize>::new();
        for word in names
            .fetch_all(&self.pool)
            .await?
            .iter()
            .flat_map(|name| words(name))
        {
            *counts.entry(word).or_default() += 1;
        }
        counts.retain(|_, count| *count >= COMMON);
        *self.common_words.write().expect("no holder panics") = counts.into_keys().collect();
        Ok(())
    }

    /// Keeps the resources whose name or ARN has `text`.
    pub(super) fn mentions(&self, query: &mut Query, text: &str) {
        let (all, common) = (
            words(text),
            self.common_words.read().expect("no holder panics"),
        );
        if all.is_disjoint(&common) || all.is_subset(&common) {
            query.contains(RESOURCE_WORDS, Some(text));
            return;
        }
        for rare in all.difference(&common) {
            query.contains(RESOURCE_WORDS, Some(rare));
        }
        // No index serves this expression.
        query.contains("concat_ws(' ', r.name, r.arn)", Some(text));
    }

    /// Whether some consumer's owner or contact has `text`.
    pub(super) async fn is_in_a_label(&self, text: &str, grant: &Grant) -> Result<bool> {
        let mut query = Query::new("select count(*) > 0 from consumers c where true");
        query
            .contains(CONSUMER_WORDS, Some(text))
            .contains(LABELS, Some(text))
            .consumers_in(grant, "c.name");
        Ok(query
            .build_query_scalar()
            .persistent(false)
            .fetch_one(&self.pool)
            .await?)
    }

    /// In lower case: the owner of that name, or else all that have it in theirs.
    pub(super) async fn owners_like(
        &self,
        typed: Option<&str>,
        grant: &Grant,
    ) -> Result<Option<Vec<String>>> {
        let Some(typed) = typed.map(str::trim) else {
            return Ok(None);
        };
        let [mut whole, mut part] = [(); 2].map(|()| {
            Query::new("select distinct lower(source ->> 'owner') from consumers c where true")
        });
        whole
            .push(" and lower(source ->> 'owner') = lower(")
            .push_bind(typed)
            .push(")");
        part.contains(CONSUMER_WORDS, Some(typed))
            .contains("source ->> 'owner'", Some(typed));
        for mut query in [whole, part] {
            query
                .push(" and exists (select from dependencies where consumer = c.name)")
                .consumers_in(grant, "c.name");
            let found: Vec<String> = query
                .build_query_scalar()
                .persistent(false)
                .fetch_all(&self.pool)
                .await?;
            if !found.is_empty() {
                return Ok(Some(found));
            }
        }
        Ok(Some(Vec::new()))
    }
}
