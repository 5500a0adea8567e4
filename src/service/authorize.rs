//! Whether a caller may carry out a decision.

use super::Service;
use super::inquire::Inquiry;
use super::observe::Located;
use ensured_aws::Outcome;
use ensured_aws::drivers;
use ensured_aws::{Session, Stopwatch};
use ensured_core::records::access::Caller;

use ensured_core::base::error::{Code, Error, Result};
use ensured_core::kinds;
use ensured_core::model::guardrail;
use ensured_core::model::guardrail::Rule;
use ensured_core::model::identity::Identity;
use ensured_core::model::kind::CloudUser;
use ensured_core::model::object::Object;
use ensured_core::policy;
use ensured_core::rules::decision::Action;
use ensured_core::rules::decision::Decision;
use ensured_core::rules::guard::Detachments;

use ensured_core::base::words;
use ensured_core::records::record::Snapshot;
use ensured_core::records::request::Job;

impl Service {
    /// An ensure that is about to write passes its session. Without one, what only AWS can tell is
    /// checked if AWS answers soon.
    pub(super) async fn authorize(
        &self,
        job: &Job,
        snapshot: &Snapshot,
        decision: &Decision,
        aws: Option<&Session>,
    ) -> Result<()> {
        let (caller, request, schema) = (&job.caller, &job.request, job.kind.schema());
        if decision.action == Action::None {
            return Ok(());
        }
        let changes_others = match decision.creates() {
            true => schema.reaches_users(),
            false => decision
                .changes
                .iter()
                .any(|change| change.reaches_users(schema)),
        };
        // First, because it may end in a guardrail's refusal, which a plan must not soften to a warning.
        if changes_others {
            Box::pin(self.authorize_reach(caller, &Located::of(job), snapshot.object(), aws))
                .await?;
        }
        if decision.writes() {
            let before = snapshot.object().map(|it| it.values.clone());
            let (located, before) = (Located::of(job), before.unwrap_or_default());
            let passed = self.newly_passed(&located, &before, &decision.result);
            let mut passed = Box::pin(passed).await?;
            // Outside the token's scope, the refusal for that must come first, and tell nothing.
            passed.retain(|it| request.blueprint().is_some() || caller.grant.covers(it));
            Box::pin(self.guard_passed(caller, &located, &passed, aws)).await?;
        }
        if let Some(detachments) = &decision.detachments {
            Box::pin(self.guard_detachments(caller, &Located::of(job), detachments, aws)).await?;
        }
        decision.check_permission(job)?;
        let is_granted = request
            .blueprint()
            .is_some_and(|name| caller.has_blueprint(name));
        let Some(declaration) = request.declaration.as_ref().filter(|_| !is_granted) else {
            return Ok(());
        };
        self.passed(&Located::of(job), &declaration.spec.values())
            .await?
            .iter()
            .try_for_each(|passed| caller.require_resource(passed))
    }

    /// Taking a policy off narrows a role only if that policy denies nothing.
    pub(super) async fn guard_detachments(
        &self,
        caller: &Caller,
        located: &Located,
        detachments: &Detachments,
        aws: Option<&Session>,
    ) -> Result<()> {
        let Detachments { arns, refusal } = detachments;
        let inquiry = Inquiry {
            service: self,
            caller,
            located,
            aws,
        };
        for arn in arns {
            if inquiry
                .text_of(arn)
                .await?
                .is_some_and(|text| policy::denies(&text))
            {
                let detail = format!(
                    "{arn} denies something, so taking it off may widen the role. {refusal}"
                );
                return Err(Error {
                    detail,
                    ..refusal.clone()
                });
            }
        }
        Ok(())
    }

    /// Changing a policy changes everything that it is attached to.
    pub(super) async fn authorize_reach(
        &self,
        caller: &Caller,
        located: &Located,
        object: Option<&Object>,
        aws: Option<&Session>,
    ) -> Result<()> {
        let identity = &located.identity;
        let users = match drivers::of(located.kind).ok().zip(object) {
            Some((driver, object)) => {
                self.ask(caller, located, aws, async |aws: &Session| {
                    driver.users(aws, object).await
                })
                .await?
            }
            None => Vec::new(),
        };
        if let Some(own) = users
            .iter()
            .find(|user| located.account.acts_as(user.kind, &user.name))
        {
            return Err(guardrail::refusal(
                Rule::OwnRole,
                format!("{identity} is attached to the service's own {own}. Manage it elsewhere."),
            ));
        }
        let key_of = |user: &CloudUser| {
            Some(
                Identity::new(
                    kinds::find(user.kind).ok()?,
                    &identity.account,
                    None,
                    &user.name,
                )
                .ok()?
                .key,
            )
        };
        let mut reached = self
            .store
            .registered(&users.iter().filter_map(key_of).collect::<Vec<_>>())
            .await?;
        reached.extend(self.store.referrers(&identity.key).await?);
        reached.sort_by(|a, b| a.key.cmp(&b.key));
        reached.dedup_by(|a, b| a.key == b.key);
        let beyond = reached
            .iter()
            .filter(|other| !caller.grant.covers(other))
            .count();
        if beyond > 0 {
            return Err(Code::Forbidden.because(format!(
                "Writing {identity} changes the rights of {} outside the scope of the token `{}`. Use a token that may change them too.",
                words::count(beyond, "resource"),
                caller.name
            )));
        }
        Ok(())
    }

    /// Asks through the writer's session. With none, an AWS that fails or is slow counts as having nothing to say.
    pub(super) async fn ask<T: Default>(
        &self,
        caller: &Caller,
        located: &Located,
        aws: Option<&Session>,
        question: impl AsyncFnOnce(&Session) -> Outcome<T>,
    ) -> Result<T> {
        if let Some(aws) = aws {
            return Ok(question(aws).await?);
        }
        let stopwatch = Stopwatch::default();
        let asking = async {
            let (_running, lane) = (stopwatch.run(), self.lane(caller, &located.identity, false));
            let aws = self
                .aws(&located.identity, &located.account, lane, None)
                .await
                .ok()?;
            question(&aws.timed_by(&stopwatch)).await.ok()
        };
        // Only half, because the request may already have waited for a look.
        let answer = stopwatch
            .within(self.settings.fallback_after / 2, asking)
            .await;
        Ok(answer.flatten().unwrap_or_default())
    }
}
