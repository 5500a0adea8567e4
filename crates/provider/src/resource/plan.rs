//! Planning one block. It asks the registry what an ensure would do, and records nothing.

use ensured_client::wire::{Answer, ArnQuery, EnsureBody};
use ensured_core::rules::decision::Action;

use super::{Call, OPTIONS, REVIEW, is_ignored, output, refresh};
use crate::diagnostics::{self, Outcome};
use crate::plugin::messages::{Path, Planned};
use crate::registry::{Registry, refusal};
use crate::schema::Role;
use crate::value::Object;

/// Refusals that the unknown rest of a spec could not cure.
const INCURABLE: [&str; 3] = ["spec_conflict", "immutable_field", "unauthenticated"];

const DIFFERS: &str = "AWS differs from the configuration";

impl Call<'_> {
    pub async fn plan(
        &mut self,
        prior: Option<Object<'_>>,
        config: Option<Object<'_>>,
        passed_on: Vec<u8>,
    ) -> Outcome<Planned> {
        let of = self.of;
        let Some(mut planned) = config else {
            if let Some(prior) = &prior {
                self.plan_release(prior).await?;
            }
            return Ok(Planned {
                state: Object::encode(None),
                ..Planned::default()
            });
        };
        self.fill_in_consumer(&mut planned)?;
        match self
            .registry
            .and_then(|registry| of.labels(&planned, registry))
        {
            Some(labels) => planned.set("all_labels", &labels),
            None => planned.set_unknown("all_labels"),
        }
        let key = of.key(&planned);
        // A block that was imported, or moved from `aws`, holds nothing yet.
        let held = prior.as_ref().filter(|prior| !prior.is_null("id"));
        let kept = held.filter(|held| key.is_some() && of.key(held) == key);
        if let Some(held) = held.filter(|held| of.resource_key(held) != of.resource_key(&planned)) {
            if of.resource_key(&planned).is_some() {
                self.plan_release(held).await?;
            }
            // The tool plans the create next, with no prior state.
            let naming = ["name", "kind"]
                .into_iter()
                .filter(|name| of.block.attribute(name).is_some());
            return Ok(Planned {
                state: Object::encode(Some(planned)),
                replaced_for: naming.map(Path::to).collect(),
                ..Planned::default()
            });
        }
        // When a block is replaced, its destroy gets what the plan of its create has set here.
        let private = match &prior {
            None if passed_on.is_empty() || refresh::is_of_a_refresh(&passed_on) => {
                key.clone().unwrap_or_default().into()
            }
            _ => passed_on,
        };
        if let Some(prior) = &prior {
            self.keep_spelling(&mut planned, prior);
        }
        for name in of.block.names(Role::Output).chain(["id", "last_action"]) {
            planned.set_unknown(name);
        }
        if let Some(kept) = kept {
            planned.copy("id", kept);
        }
        let answer = match self.registry.zip(key) {
            Some((registry, key)) => {
                self.check_siblings(registry, &planned, key)?;
                self.ask(registry, &mut planned, &private).await?
            }
            None => None,
        };
        if let Some(answer) = answer {
            if let Some(arrived) = prior.as_ref().filter(|_| held.is_none()) {
                check_same_resource(arrived, &answer)?;
            }
            self.show(&answer, &mut planned, prior.as_ref());
        } else if let Some(held) = held {
            self.show_refreshed_drift(held);
            // What uses an unknown ARN would plan its own replacement.
            let is_in_place = ["account", "region"]
                .iter()
                .all(|name| planned.get(name) == held.get(name));
            if is_in_place && !planned.is_known("arn") && !held.is_null("arn") {
                planned.copy("arn", held);
            }
        }
        Ok(Planned {
            state: Object::encode(Some(planned)),
            private,
            ..Planned::default()
        })
    }

    fn check_siblings(&self, registry: &Registry, planned: &Object, key: String) -> Outcome<()> {
        let of = self.of;
        let Some((kind, resource)) = of.kind.zip(of.resource_key(planned)) else {
            return Ok(());
        };
        let disputed = self.siblings.add(
            kind.schema(),
            resource,
            key,
            &of.request(planned, registry)?,
        );
        match disputed.is_empty() {
            true => Ok(()),
            false => Err(diagnostics::error(
                format!("spec_conflict: {}", of.subject(planned)),
                format!(
                    "Two blocks have the same `consumer` and `via`, and differ in {}. Make them agree.",
                    disputed.join(", ")
                ),
            )),
        }
    }

    fn fill_in_consumer(&self, planned: &mut Object) -> Outcome<()> {
        match self.registry {
            _ if !planned.is_null("consumer") => {}
            None => planned.set_unknown("consumer"),
            Some(registry) if registry.consumer.is_null() => {
                let cure = "Set `consumer` in the provider block, or ENSURED_CONSUMER, to the name of this root configuration, such as prod/orders.";
                return Err(diagnostics::error(
                    "The ensured provider has no consumer",
                    cure,
                ));
            }
            Some(registry) => planned.set("consumer", &registry.consumer),
        }
        Ok(())
    }

    /// Leaves what means the same as before as it was, so that it shows no diff.
    fn keep_spelling(&self, planned: &mut Object, prior: &Object) {
        let Some(schema) = self.of.kind.map(|kind| kind.schema()) else {
            return;
        };
        for field in self.of.fields() {
            // The tool lets a plan depart from the configuration only for a whole value that was and is set.
            let may_keep = !planned.is_null(field.name)
                && !prior.is_null(field.name)
                && self
                    .of
                    .block
                    .attribute(field.name)
                    .is_some_and(|it| it.nested().is_none());
            if may_keep
                && planned.get(field.name) != prior.get(field.name)
                && let (Some(Ok(new)), Some(Ok(old))) =
                    (self.of.read(planned, field), self.of.read(prior, field))
                && new.same(&old, schema)
            {
                planned.copy(field.name, prior);
            }
        }
    }

    /// `None` if only the apply can tell.
    async fn ask(
        &mut self,
        registry: &Registry,
        planned: &mut Object<'_>,
        private: &[u8],
    ) -> Outcome<Option<Answer>> {
        // The ARN does not depend on these.
        let of_owners = ["owners", "allow"];
        if !OPTIONS
            .iter()
            .all(|name| planned.is_known(name) || of_owners.contains(name))
        {
            return Ok(None);
        }
        let names = self.of.fields().map(|field| field.name);
        let is_whole = names.chain(of_owners).all(|name| planned.is_known(name));
        let mut body = self.of.request(planned, registry)?;
        // This very run may be about to make it, and would wait for itself.
        let is_new_use = self.of.kind.is_none() && !planned.is_known("id");
        let is_own = is_new_use
            && self
                .of
                .resource_key(planned)
                .is_some_and(|it| self.siblings.declare(&it));
        let apply_waits = is_new_use && body.wait.is_some_and(|it| !it.is_zero());
        body.wait.take_if(|_| !is_whole || is_new_use);
        body.repairs = Some(refresh::repairs_in(private));
        if let Some(answer) = self
            .refreshes
            .take(&body)
            .filter(|_| is_whole && refresh::is_of_a_refresh(private))
        {
            return Ok(Some(answer));
        }
        let body = &body;
        match registry
            .call(|client| async move { client.plan(body).await })
            .await
        {
            Ok(answer) if is_whole => return Ok(Some(answer)),
            Err(error)
                if (is_own || apply_waits)
                    && matches!(refusal(&error), Some("not_found" | "not_ready")) =>
            {
                let summary = format!("The apply will wait for {}", self.of.subject(planned));
                self.said
                    .extend((!is_own).then(|| diagnostics::warning(summary, format!("{error:#}"))));
                return Ok(None);
            }
            Err(error)
                if is_whole || refusal(&error).is_none_or(|code| INCURABLE.contains(&code)) =>
            {
                return Err(diagnostics::failed(&self.of.subject(planned), &error));
            }
            _ => {}
        }
        // What uses an unknown ARN would plan its own replacement.
        if planned.is_known("path") {
            let query = &arn_query(body, planned.text("path"));
            let answer = registry
                .call(|client| async move { client.arn(query).await })
                .await;
            if let Some(arn) = answer
                .map_err(|error| diagnostics::failed(&self.of.subject(planned), &error))?
                .arn
            {
                planned.set("arn", &arn.into());
            }
        }
        Ok(None)
    }

    /// The apply repairs what the refresh found, so a plan that cannot ask must still tell of that.
    fn show_refreshed_drift(&mut self, held: &Object) {
        let body = self.registry.and_then(|it| self.of.request(held, it).ok());
        let answer = body.and_then(|body| self.refreshes.take(&body));
        if let Some(answer) = answer.filter(|it| it.repairs.is_some()) {
            self.said.push(diagnostics::review(DIFFERS, &answer));
        }
    }

    fn show(&mut self, answer: &Answer, planned: &mut Object, prior: Option<&Object>) {
        let block = &self.of.block;
        let is_idle = answer.action == Action::None && planned.is_known("id");
        for name in block.names(Role::Output) {
            let value = output(answer, name);
            // These can change before the apply, which must then not contradict the plan.
            let may_change = ["outputs", "unique_id"].contains(&name)
                && !(is_idle
                    && prior.is_some_and(|prior| prior.get(name).as_ref() == Some(&value)));
            if !may_change && (answer.action != Action::Create || !value.is_null()) {
                planned.set(name, &value);
            }
        }
        let unchanged = prior.filter(|prior| {
            self.of
                .fields()
                .map(|field| field.name)
                .chain(["remove"])
                .all(|name| planned.get(name) == prior.get(name))
        });

        if let Some(prior) = unchanged.filter(|_| is_idle) {
            planned.copy("last_action", prior);
        }
        let is_unexplained = match answer.action {
            Action::Create => unchanged.is_some(),
            Action::Update => {
                unchanged.is_some()
                    || answer
                        .changes
                        .iter()
                        .any(|change| overwrites_unseen(change, planned, prior))
            }
            _ => false,
        };
        if is_unexplained {
            self.said.push(diagnostics::review(DIFFERS, answer));
        } else if answer.action == Action::Update && !is_ignored(planned, REVIEW) {
            self.said.push(diagnostics::review(REVIEW, answer));
        }
        self.warn(planned, &answer.warnings);
    }
}

/// A block that was imported or moved must name what it came with, or the apply would make a second.
fn check_same_resource(arrived: &Object, answer: &Answer) -> Outcome<()> {
    let is_other = arrived
        .text("arn")
        .is_some_and(|arn| !answer.resource.outputs.values().any(|it| *it == arn));
    if answer.action != Action::Create && !is_other {
        return Ok(());
    }
    let came_with = arrived
        .text("arn")
        .or(arrived.text("name"))
        .unwrap_or_default();
    Err(diagnostics::error(
        format!("{} is not what was moved or imported", answer.resource),
        format!("That is {came_with}. Set the block's `name`, `account` and `region` to match it."),
    ))
}

/// Whether the plan's diff lacks the value that `change` replaces.
fn overwrites_unseen(
    change: &ensured_core::model::change::Change,
    planned: &Object,
    prior: Option<&Object>,
) -> bool {
    let field = change.field.field();
    match prior.filter(|prior| !prior.is_null(field)) {
        Some(prior) => prior.get(field) == planned.get(field),
        None => !change.from.is_null(),
    }
}

fn arn_query(body: &EnsureBody, path: Option<String>) -> ArnQuery {
    ArnQuery {
        kind: body.kind.clone(),
        name: body.name.clone(),
        path,
        blueprint: body.blueprint.clone(),
        account: body.account.clone(),
        region: body.region.clone(),
        wait: None,
    }
}
