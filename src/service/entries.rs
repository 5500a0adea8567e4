//! What is said of other consumers' entries, naming them as far as the caller may see them.

use ensured_core::base::error::{Code, Error, Result};
use ensured_core::base::warning::{Warning, WarningCode};
use ensured_core::records::request::Job;
use ensured_core::rules::conflicts::{Clash, Oversize, Share};
use ensured_core::rules::lock_out::LockOut;
use serde_json::json;
use uuid::Uuid;

use super::Service;

const HIDDEN: &str = "a consumer outside this token's scope";

impl Service {
    /// For each entry, its declarers in words, and the names of the other consumers among them.
    async fn whose(
        &self,
        job: &Job,
        id: Uuid,
        shares: &[&Share],
    ) -> Result<Vec<(String, Vec<String>)>> {
        let request = &job.request;
        let fields: Vec<_> = shares
            .iter()
            .map(|share| (&*share.key, share.rank.unwrap_or_default()))
            .collect();
        let others = self
            .store
            .declarers(id, &fields, Some(&request.dependent), &job.caller.grant)
            .await?;
        let describe = |(share, others): (&&Share, Vec<String>)| {
            let is_own = request
                .declaration
                .as_ref()
                .is_some_and(|own| own.spec.opinion(&share.key).is_some());
            let own = is_own.then(|| request.dependent.to_string());
            let words = match (
                own.into_iter().chain(others.clone()).collect::<Vec<_>>(),
                share.rank,
            ) {
                (names, _) if !names.is_empty() => format!("declared by {}", names.join(", ")),
                (_, None) => "not written by the registry".to_owned(),
                (_, Some(_)) => format!("declared by {HIDDEN}, or by one that has left"),
            };
            (words, others)
        };
        Ok(shares.iter().zip(others).map(describe).collect())
    }

    pub(super) async fn clash(
        &self,
        job: &Job,
        id: Uuid,
        Clash {
            address,
            other,
            why,
        }: Clash,
    ) -> Result<Error> {
        let (whose, names) = self.whose(job, id, &[&other]).await?.remove(0);
        let why = format!(
            "`{address}` of {} cannot stand beside `{}`, {whose}: {why}",
            job.request.identity, other.address
        );
        Ok(Code::SpecConflict
            .because(why)
            .with("field", &address)
            .with("consumers", names)
            .observed())
    }

    pub(super) async fn oversize(
        &self,
        job: &Job,
        id: Uuid,
        Oversize {
            mut error,
            mut shares,
        }: Oversize,
    ) -> Result<Error> {
        shares.sort_by_key(|share| std::cmp::Reverse(share.size));
        let whose = self
            .whose(job, id, &shares.iter().collect::<Vec<_>>())
            .await?;
        let (sentences, members): (Vec<String>, Vec<_>) = shares
            .iter()
            .zip(whose)
            .map(|(Share { address, size, .. }, (whose, names))| {
                (
                    format!("{size} in `{address}`, {whose}"),
                    json!({"field": address, "size": size, "consumers": names}),
                )
            })
            .unzip();
        error.detail += &format!(" In characters, the shares are: {}.", sentences.join("; "));
        Ok(error.with("shares", members))
    }

    pub(super) async fn lock_outs(
        &self,
        job: &Job,
        id: Uuid,
        lock_outs: &[LockOut],
    ) -> Result<Vec<Warning>> {
        let fields: Vec<_> = lock_outs.iter().map(|it| (&*it.key, it.rank)).collect();
        let declarers = self
            .store
            .declarers(id, &fields, Some(&job.request.dependent), &job.caller.grant)
            .await?;
        let warn = |(lock_out, names): (&LockOut, Vec<String>)| {
            let named = if names.is_empty() {
                HIDDEN.to_owned()
            } else {
                names.join(", ")
            };
            let more = match lock_out.declarers - names.len().min(lock_out.declarers) {
                more if more > 0 && !names.is_empty() => format!(" and {more} more"),
                _ => String::new(),
            };
            let verb = match lock_out.is_certain {
                true => "no longer lets",
                false => "has too large a policy to compare, and may no longer let",
            };
            WarningCode::LocksOut.saying(format!(
                "With this change, {} {verb} in {} as declared by {named}{more}. \
                 To add to a policy without replacing it, use `{}`.",
                job.request.identity,
                lock_out.principals.join(", "),
                lock_out.entries
            ))
        };
        Ok(lock_outs.iter().zip(declarers).map(warn).collect())
    }
}
