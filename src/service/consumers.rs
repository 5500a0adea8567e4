//! What is done to whole consumers: renaming one, and retiring many.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use ensured_client::wire::{RenameBody, Renamed, RetireBody, Synced, SyncedItem};
use ensured_core::base::error::{Code, Error, Result};
use ensured_core::base::warning::{Warning, WarningCode};
use ensured_core::base::words;
use ensured_core::model::identity;
use ensured_core::model::identity::{Consumer, Dependent};
use ensured_core::procedures;
use ensured_core::records::access;
use ensured_core::records::access::{Caller, Permission};
use ensured_core::records::event::{Event, EventAction};
use ensured_core::rules::{rename, retire};

use super::Service;
use super::host::Host;
use super::observe::Located;

impl Service {
    /// One resource after another, so a rename that is cut short is finished by sending it again.
    pub async fn rename(
        self: &Arc<Self>,
        caller: Arc<Caller>,
        body: RenameBody,
    ) -> Result<Renamed> {
        let [from, to] = [("from", &body.from), ("to", &body.to)]
            .map(|(field, typed)| Consumer::read(&identity::label(field, typed)?));
        let (from, to) = (from?, to?);
        if from == to {
            return Err(Error::invalid("to", "is the same as `from`."));
        }
        caller.require_consumer(from.as_str())?;
        caller.require_consumer(to.as_str())?;
        if !body.dry_run {
            caller.require(Permission::Write, "rename a consumer")?;
        }
        let needs = self.store.needs_of(&from).await?;
        if needs.is_empty() {
            return Err(Code::NotFound.because(format!(
                "`{from}` has no dependencies. Check the name, or it has been renamed already."
            )));
        }
        let hidden = needs
            .iter()
            .filter(|(identity, _)| !caller.grant.covers(identity))
            .count();
        if hidden > 0 {
            let why = format!(
                "`{from}` depends on {} outside the scope of the token `{}`, and is renamed whole or not at all.",
                words::count(hidden, "resource"),
                caller.name
            );
            return Err(Code::Forbidden.because(why));
        }
        // Everything is judged first, so that a refusal has no effect.
        let mut work = Vec::new();
        for (identity, via) in needs {
            let [old, new] = [&from, &to].map(|consumer| Dependent {
                consumer: consumer.clone(),
                via: via.clone(),
            });
            let located = Located::on_record(&identity)?;
            let existing = self
                .store
                .snapshot(&identity.key, Some(&new))
                .await?
                .dependency;
            let snapshot = self.store.snapshot(&identity.key, Some(&old)).await?;
            rename::decide(
                located.kind.schema(),
                &snapshot,
                existing.as_ref(),
                &old,
                &new,
            )?;
            work.push((located, old, new));
        }
        let renamed = work
            .iter()
            .map(|(located, old, _)| SyncedItem::new(&located.identity, old, true));
        let answer = Renamed {
            dry_run: body.dry_run,
            renamed: renamed.collect(),
        };
        if body.dry_run {
            return Ok(answer);
        }
        self.detached(|service| async move {
            for (located, old, new) in &work {
                procedures::rename(
                    &Host::at(&service, located, &caller).claim().await?,
                    &caller,
                    old,
                    new,
                )
                .await?;
            }
            service
                .store
                .drop_approvals_of(from.as_str(), &caller.grant)
                .await?;
            service
                .tell(Event::new(
                    EventAction::Rename,
                    &caller,
                    format!("renamed the consumer {from} to {to}"),
                ))
                .await?;
            Ok(answer)
        })
        .await
    }

    pub async fn retire(self: &Arc<Self>, caller: Arc<Caller>, body: RetireBody) -> Result<Synced> {
        let glob = identity::label("consumers", &body.consumers)?;
        if !body.dry_run {
            caller.require(Permission::Use, "release dependencies")?;
        }
        if !body.dry_run && body.unseen_for.is_none() {
            self.end_runs_of(&caller, &glob).await?;
        }
        self.flush_seen().await?;
        let unseen_for = body.unseen_for.unwrap_or_default();
        let matching = self
            .store
            .consumers_like(&glob, unseen_for, &caller.grant)
            .await?;
        let mut synced = Synced {
            dry_run: body.dry_run,
            released: Vec::new(),
            hidden: 0,
            warnings: Vec::new(),
        };
        if matching.is_empty() {
            let wider = access::with_last_part(&glob);
            let is_meant = !self
                .store
                .consumers_like(&wider, unseen_for, &caller.grant)
                .await?
                .is_empty();
            let hint = if is_meant {
                format!(" Did you mean `{wider}`?")
            } else {
                String::new()
            };
            let message = format!("No consumer within this token's scope matches `{glob}`.{hint}");
            synced
                .warnings
                .push(WarningCode::NotRecorded.saying(message));
        }
        // With `unseen_for` it is a routine sweep, and the team stays.
        if body.unseen_for.is_none() {
            let tokens = self.tokens_left_over(&caller, &glob).await?;
            synced.warnings.extend(tokens);
        }
        let mut leaving = Vec::new();
        for (name, _) in matching.iter().filter(|(_, is_unseen)| *is_unseen) {
            let (own, hidden) = self
                .not_kept(&caller, &Consumer::read(name)?, &mut Default::default())
                .await?;
            leaving.extend(own);
            synced.hidden += hidden;
        }
        let synced = self.release_all(caller.clone(), leaving, synced).await?;
        let retired = BTreeSet::from_iter(synced.released.iter().map(|item| &item.consumer));
        if !retired.is_empty() && !body.dry_run {
            for consumer in &retired {
                self.store
                    .drop_approvals_of(consumer, &caller.grant)
                    .await?;
            }
            let summary = format!(
                "retired {} matching {glob}",
                words::count(retired.len(), "consumer")
            );
            self.tell(Event::new(EventAction::Retire, &caller, summary))
                .await?;
        }
        Ok(synced)
    }

    async fn tokens_left_over(&self, caller: &Caller, retired: &str) -> Result<Vec<Warning>> {
        let mut warnings = Vec::new();
        for (id, token) in self.store.lasting_tokens().await? {
            if !retire::may_be_theirs(caller, &token.grant) {
                continue;
            }
            let covered = self.store.consumers_like("*", Duration::ZERO, &token.grant);
            let covered = Vec::from_iter(covered.await?.into_iter().map(|(name, _)| name));
            if retire::is_left_over(&token.grant, retired, &covered) {
                warnings.push(retire::live_token(&token.name, id));
            }
        }
        Ok(warnings)
    }

    /// For administrators, beside the events of each resource.
    async fn tell(&self, event: Event) -> Result<()> {
        let mut tx = self.store.begin().await?;
        tx.add_event(None, event).await?;
        Ok(tx.commit().await?)
    }
}
