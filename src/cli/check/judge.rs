//! What each step of one plan does to a registered resource.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use ensured_client::wire::{Answer, EnsureBody, LookupQuery, ReleaseBody, ResourceDetail};
use ensured_core::base::input::{self, is_blank};
use ensured_core::kinds;
use ensured_core::model::address::Key;
use ensured_core::model::change::Change;
use ensured_core::model::identity::{DEFAULT, Identity};
use ensured_core::model::schema::{Life, Schema};
use ensured_core::model::spec::Spec;
use ensured_core::model::terraform::Form;
use ensured_core::model::values::Values;
use ensured_core::report::check::{Judged, Verdict};
use ensured_core::report::review::Review;

use serde_json::Value;

use crate::cli::client::{Client, found};
use crate::cli::state::{Accounts, Document, Home, Instance, Step, changed_unread, values_in};
use crate::cli::target::{detail, registered_id};

struct Judge<'a> {
    client: &'a Client,
    accounts: &'a mut Accounts,
    home: Option<Home>,
    steps: &'a [Step],
    own: Option<&'a str>,
    /// The keys and `via`s of the dependencies that some block holds after the apply.
    staying: Vec<(Option<String>, String)>,
    /// What the plan's own modules and `ensured` resources declare, by the resource's key.
    declared: Vec<(String, Values)>,
}

pub(super) async fn plan(
    client: &Client,
    accounts: &mut Accounts,
    plan: &Document,
    steps: &[Step],
    own: Option<&str>,
) -> Result<Vec<Judged>> {
    accounts.place_all(plan);
    let staying = steps
        .iter()
        .filter_map(|step| step.after.dependency())
        .map(|dependency| held(accounts, &dependency))
        .collect();
    let mut judge = Judge {
        declared: declared(accounts, plan, steps),
        client,
        home: accounts.home_of(plan),
        accounts,
        steps,
        own,
        staying,
    };
    let mut all = Vec::new();
    for step in steps
        .iter()
        .filter(|step| !step.does("no-op") && !step.does("forget"))
    {
        all.extend(
            judge
                .step(step, plan)
                .await
                .with_context(|| format!("cannot check {}", step.before.address))?,
        );
    }
    for step in steps
        .iter()
        .filter(|step| step.before.is_managed && !step.does("no-op") && !step.does("forget"))
    {
        all.extend(judge.unread(step).await?);
    }
    for instance in &plan.instances {
        all.extend(judge.answer_in(instance).await?);
    }
    // The parts of what goes whole need no word of their own.
    let deleted = Vec::from_iter(
        all.iter()
            .filter(|it| it.verdict == Verdict::Deletes)
            .map(|it| it.resource.clone()),
    );
    all.retain(|it| it.verdict == Verdict::Deletes || !deleted.contains(&it.resource));
    Ok(all)
}

fn declared(accounts: &Accounts, plan: &Document, steps: &[Step]) -> Vec<(String, Values)> {
    let of_block = |it: &Instance| {
        let of_module = || {
            input::body::<EnsureBody>(it.call_to("/v1/plan")?.request.to_string().as_bytes()).ok()
        };
        let body =
            ensured_provider::request_in(&it.resource_type, &it.values()).or_else(of_module)?;
        let spec = Spec::read(kinds::find(&body.kind).ok()?.schema(), &body.spec, &[]).ok()?;
        let named = ReleaseBody {
            kind: body.kind,
            name: body.name,
            account: body.account,
            region: body.region,
            ..Default::default()
        };
        Some((accounts.key_of(&named)?, spec.values()))
    };
    let is_leaving = |module: &str| {
        steps.iter().any(|step| {
            step.actions == ["delete"] && step.before.address.starts_with(&format!("{module}."))
        })
    };
    let modules = plan
        .instances
        .iter()
        .filter(|it| module_of(&it.address).is_some_and(|module| !is_leaving(module)));
    steps
        .iter()
        .map(|step| &step.after)
        .chain(modules)
        .filter_map(of_block)
        .collect()
}

fn held(accounts: &Accounts, dependency: &ReleaseBody) -> (Option<String>, String) {
    (
        accounts.key_of(dependency),
        dependency.via.clone().unwrap_or(DEFAULT.into()),
    )
}

fn lookup(dependency: &ReleaseBody) -> LookupQuery {
    let ReleaseBody {
        kind,
        name,
        account,
        region,
        ..
    } = dependency.clone();
    LookupQuery {
        kind,
        name,
        account,
        region,
        ..Default::default()
    }
}

fn has_unknown(unknown: &Value) -> bool {
    match unknown {
        Value::Array(items) => items.iter().any(has_unknown),
        Value::Object(members) => members.values().any(has_unknown),
        flag => *flag == true,
    }
}

/// What AWS holds in the place of a part or a document that a plan creates with the values `new`.
fn overwritten(
    schema: &Schema,
    form: &Form,
    resource_type: &str,
    detail: &ResourceDetail,
    new: &Values,
) -> Values {
    let companion = form
        .companions
        .iter()
        .find(|companion| companion.resource == resource_type);
    let is_replaced = |key: &Key, field: &str| match companion {
        Some(companion) => companion.fields.contains(&field),
        None => resource_type != form.resource && new.has(key),
    };
    let observed = Values::from_spec(schema, &detail.observed.clone().unwrap_or_default());
    let replaced = observed
        .iter()
        .filter(|(key, item)| is_replaced(key, item.address.field()));
    replaced
        .map(|(key, item)| (key.clone(), item.clone()))
        .collect()
}

/// The module call that a step of one of our modules lies in.
fn module_of(address: &str) -> Option<&str> {
    address.strip_suffix(".data.http.plan")
}

impl Judge<'_> {
    async fn registered(&self, named: &LookupQuery) -> Result<Option<ResourceDetail>> {
        match found(registered_id(self.client, named).await)? {
            Some(id) => detail(self.client, id, false).await.map(Some),
            None => Ok(None),
        }
    }

    fn judged(
        &self,
        verdict: Verdict,
        address: &str,
        detail: ResourceDetail,
        review: Option<String>,
    ) -> Judged {
        let (own, consumers): (Vec<_>, Vec<_>) = detail
            .impact
            .consumers
            .into_iter()
            .partition(|consumer| Some(consumer.as_str()) == self.own);
        let consumer_count = detail.impact.consumer_count - own.len();
        Judged {
            verdict: if consumer_count == 0 && verdict != Verdict::Deletes {
                Verdict::Changes
            } else {
                verdict
            },
            fails: false,
            address: address.to_owned(),
            resource: detail.item.resource.to_string(),
            consumers,
            consumer_count,
            contacts: detail.contacts,
            review,
        }
    }

    async fn step(&mut self, step: &Step, plan: &Document) -> Result<Option<Judged>> {
        let address = &step.before.address;
        if let Some(module) = module_of(address).filter(|_| step.does("read")) {
            let holder = format!("{module}.terraform_data.dependency");
            let before = plan.instances.iter().find(|other| other.address == holder);
            let new = self
                .steps
                .iter()
                .map(|step| &step.after)
                .find(|it| it.address == holder);
            let only_uses = step.after.call_to("/v1/plan").is_some_and(|call| {
                ["spec", "remove", "blueprint"]
                    .iter()
                    .all(|member| is_blank(&call.request[member]))
            });
            let holder = before.or(new.filter(|_| !only_uses));
            return self
                .unknown(module, holder.and_then(Instance::dependency))
                .await;
        }
        if !step.before.is_managed {
            return Ok(None);
        }
        if let Some(dependency) = step.before.dependency().filter(|_| step.does("delete"))
            && !self.staying.contains(&held(self.accounts, &dependency))
        {
            return self.release(address, &dependency).await;
        }
        if step
            .after
            .resource_type
            .starts_with(ensured_provider::PREFIX)
        {
            return self.request(step).await;
        }
        self.plain(step).await
    }

    /// Even a block that is new may hold a Deny.
    async fn unknown(&self, address: &str, named: Option<ReleaseBody>) -> Result<Option<Judged>> {
        let Some(named) = named else {
            return Ok(None);
        };
        Ok(self
            .registered(&lookup(&named))
            .await?
            .map(|detail| self.judged(Verdict::CannotTell, address, detail, None)))
    }

    /// What the registry has told one of our modules.
    async fn answer_in(&self, instance: &Instance) -> Result<Option<Judged>> {
        let is_read_again = self
            .steps
            .iter()
            .any(|step| step.before.address == instance.address && !step.does("no-op"));
        let Some(module) = module_of(&instance.address).filter(|_| !is_read_again) else {
            return Ok(None);
        };
        let is_leaving = self.steps.iter().any(|step| {
            step.actions == ["delete"]
                && step.before.address == format!("{module}.terraform_data.dependency")
        });
        match instance
            .call_to("/v1/plan")
            .filter(|_| !is_leaving)
            .and_then(|call| serde_json::from_value(call.answer).ok())
        {
            Some(answer) => self.answer(module, answer).await,
            None => Ok(None),
        }
    }

    async fn answer(&self, address: &str, answer: Answer) -> Result<Option<Judged>> {
        if answer.review.is_none() {
            return Ok(None);
        }
        let verdict = match answer.resource.id {
            Some(_) => Verdict::of(answer.takes_from_others, &answer.changes),
            None => Verdict::Changes,
        };
        Ok(Some(match answer.resource.id {
            Some(id) => self.judged(
                verdict,
                address,
                detail(self.client, id, false).await?,
                answer.review,
            ),
            None => Judged {
                verdict,
                fails: false,
                address: address.to_owned(),
                resource: answer.resource.to_string(),
                consumers: Vec::new(),
                consumer_count: 0,
                contacts: Vec::new(),
                review: answer.review,
            },
        }))
    }

    /// A resource of our provider keeps no answer in the plan, so the registry is asked again.
    async fn request(&self, step: &Step) -> Result<Option<Judged>> {
        let (address, kind) = (
            &step.after.address,
            step.after
                .resource_type
                .trim_start_matches(ensured_provider::PREFIX),
        );
        let fields = kinds::find(kind)
            .into_iter()
            .flat_map(|kind| kind.schema().declarable())
            .map(|field| field.name);
        if fields
            .chain(["name", "remove", "spec_version"])
            .any(|name| has_unknown(&step.unknown[name]))
        {
            return self
                .unknown(
                    address,
                    step.before.dependency().or_else(|| step.after.dependency()),
                )
                .await;
        }
        match ensured_provider::request_in(&step.after.resource_type, &step.after.values()) {
            Some(body) => self.answer(address, self.client.plan(&body).await?).await,
            None => Ok(None),
        }
    }

    async fn release(&self, address: &str, dependency: &ReleaseBody) -> Result<Option<Judged>> {
        let (Ok(kind), Some(consumer)) = (kinds::find(&dependency.kind), &dependency.consumer)
        else {
            return Ok(None);
        };
        let Some(detail) = self.registered(&lookup(dependency)).await? else {
            return Ok(None);
        };
        if kind.schema().life == Life::WithDeclarer {
            let mut declarers = detail.fields.iter().flat_map(|field| &field.declared_by);
            let is_publisher = declarers.any(|by| by.split(" (via ").next() == Some(consumer));
            return Ok(Some(self.judged(Verdict::Deletes, address, detail, None))
                .filter(|it| is_publisher && it.consumer_count > 0));
        }
        let preview = ReleaseBody {
            dry_run: true,
            ..dependency.clone()
        };
        let released = self.client.release(&preview).await?;
        let verdict = Verdict::of(released.takes_from_others, &[]);
        Ok(released
            .review
            .map(|review| self.judged(verdict, address, detail, Some(review))))
    }

    /// A resource of the `aws` provider. Its values stay on this machine.
    async fn plain(&mut self, step: &Step) -> Result<Option<Judged>> {
        let (mut before, mut after) = (step.before.values(), step.after.values());
        let instance = if before.is_null() {
            &step.after
        } else {
            &step.before
        };
        let Some((kind, identity)) = self.accounts.whole_of(instance, self.home.as_ref()) else {
            return Ok(None);
        };
        let (schema, resource_type) = (kind.schema(), &instance.resource_type);
        if let Some(judged) = self.deletes_what_is_declared(step, schema, &identity) {
            return Ok(Some(judged));
        }
        let (Some(form), Some(detail)) = (
            &schema.terraform,
            self.registered(&(&identity).into()).await?,
        ) else {
            return Ok(None);
        };
        if step.does("delete") && (instance.is_whole() || resource_type == "aws_kms_key") {
            return Ok(
                Some(self.judged(Verdict::Deletes, &instance.address, detail, None))
                    .filter(|it| it.consumer_count > 0),
            );
        }
        let successor = self.accounts.whole_of(&step.after, self.home.as_ref());
        let moves_away =
            step.does("delete") && successor.is_none_or(|(_, other)| other != identity);
        if moves_away {
            after = Value::Null;
        }
        let read = |attributes: &Value| values_in(schema, form, resource_type, attributes);
        let unknown = step
            .unknown
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, flags)| has_unknown(flags) && !moves_away);
        let (stated, is_new) = (read(&before), step.actions == ["create"]);
        let mut is_unknown = false;
        for (name, _) in unknown {
            is_unknown |= ["policy", "policy_arn", "permissions_boundary"].contains(&name.as_str());
            before.as_object_mut().map(|members| members.remove(name));
        }
        is_unknown |= read(&before) != stated;
        // A part that cannot be read for what is unknown may be any.
        let child = form
            .child_in(resource_type)
            .filter(|it| !it.stands_alone && !after.is_null());
        is_unknown |= child.is_some_and(|it| (it.to_parts)(&after).is_empty());
        let known = match is_new {
            true => overwritten(schema, form, resource_type, &detail, &read(&after)),
            false => stated,
        };
        if is_unknown {
            let review =
                "Cannot tell who gains or loses what, as a value is known only after the apply.";
            return Ok(Some(self.judged(
                Verdict::CannotTell,
                &instance.address,
                detail,
                Some(review.to_owned()),
            )));
        }
        let changes = Change::between(schema, &known, &read(&after));
        let is_declared = |it: &Change| detail.fields.iter().any(|field| field.field == *it.field);
        let stands_alone = form
            .child_in(resource_type)
            .is_some_and(|it| it.stands_alone);
        if stands_alone && !changes.iter().any(is_declared) {
            return Ok(None);
        }
        let unread = changed_unread(schema, form, resource_type, [&before, &after]);
        if changes.is_empty() && unread.is_empty() {
            return Ok(None);
        }
        // By itself: the role's other policies may allow the same today, and be going in this very plan.
        let review = Review::of(kind, &known, &changes);
        let mut verdict = Verdict::of(review.takes_away, &changes);
        let mut told = Vec::from_iter((!changes.is_empty()).then(|| review.text(None)));
        if !unread.is_empty() {
            verdict = verdict.min(Verdict::CannotTell);
            told.push(format!(
                "Cannot tell what a change of {} does.",
                Vec::from_iter(unread).join(", ")
            ));
        }
        Ok(Some(self.judged(
            verdict,
            &instance.address,
            detail,
            Some(told.join("\n")),
        )))
    }

    /// A resource of the `aws` provider that was to get a `removed` block, as what it holds has moved to one of ours.
    fn deletes_what_is_declared(
        &self,
        step: &Step,
        schema: &Schema,
        identity: &Identity,
    ) -> Option<Judged> {
        let (form, instance) = (schema.terraform.as_ref()?, &step.before);
        let going = values_in(schema, form, &instance.resource_type, &instance.values());
        let mut own = self.declared.iter().filter(|(key, _)| *key == identity.key);
        let is_declared = own
            .any(|(_, values)| instance.is_whole() || going.iter().any(|(key, _)| values.has(key)));
        (step.actions == ["delete"] && is_declared).then(|| Judged {
            verdict: Verdict::Deletes,
            fails: true,
            address: instance.address.clone(),
            resource: match instance.is_whole() {
                true => identity.to_string(),
                false => format!("a part of {identity}"),
            },
            consumers: Vec::new(),
            consumer_count: 0,
            contacts: Vec::new(),
            review: Some("Another block of this plan declares it. To keep it, give this one a `removed` block with `destroy = false`.".into()),
        })
    }

    /// A resource of the `aws` provider that configures a registered one, and that no field stands for.
    async fn unread(&mut self, step: &Step) -> Result<Vec<Judged>> {
        let (home, mut all) = (self.home.as_ref(), Vec::new());
        let mut configured = BTreeMap::new();
        for side in [&step.before, &step.after] {
            if self.accounts.whole_of(side, home).is_none() {
                let found = self.accounts.configured_by(side, home).into_iter();
                configured.extend(found.map(|identity| (identity.key.clone(), identity)));
            }
        }
        for identity in configured.values() {
            let review = format!("Cannot tell what {} does.", step.before.resource_type);
            let detail = self.registered(&identity.into()).await?;
            all.extend(detail.map(|it| {
                self.judged(Verdict::CannotTell, &step.before.address, it, Some(review))
            }));
        }
        Ok(all)
    }
}
