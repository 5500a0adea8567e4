//! How a block gets its state without a create: by `import`, or by `moved` from another type.

use ensured_client::wire::{EnsureBody, LookupQuery};
use ensured_core::base::arn::Arn;
use ensured_core::kinds;
use ensured_core::model::schema::Life;
use serde_json::{Value, json};

use super::{Call, NAMING, ResourceType, USUAL_KIND, output};
use crate::PREFIX;
use crate::diagnostics::{self, Outcome};
use crate::provider::configured;
use crate::schema::Role;
use crate::value::Object;

impl<'a> Call<'a> {
    /// It records nothing. The update that follows joins, and declares what the block says.
    pub async fn import(&self, id: &str) -> Outcome<Object<'a>> {
        let registry = configured(self.registry)?;
        let mut state = self.of.named_by(id)?;
        let body = self.of.dependency(&state, None);
        let consumer = body
            .consumer
            .or(registry.consumer.as_str().map(str::to_owned));
        let consumer = consumer.ok_or_else(|| {
            diagnostics::error(
                format!("Cannot import `{id}`"),
                "The provider has no consumer, so add ` consumer=NAME` to the id.",
            )
        })?;
        let query = LookupQuery {
            kind: body.kind,
            name: body.name,
            account: body.account,
            region: body.region,
            ..Default::default()
        };
        let using = &EnsureBody::using(&consumer, query);
        let found = registry
            .call(|client| async move { client.plan(using).await })
            .await;
        let answer =
            found.map_err(|error| diagnostics::failed(&self.of.subject(&state), &error))?;
        for name in self.of.block.names(Role::Output) {
            state.set(name, &output(&answer, name));
        }
        Ok(state)
    }
}

impl ResourceType {
    /// Reads `NAME account=… region=…`. No name holds a space.
    fn named_by(&self, id: &str) -> Outcome<Object<'_>> {
        let form = if self.kind.is_some() {
            "NAME"
        } else {
            "KIND/NAME"
        };
        let refuse = || {
            diagnostics::error(
                format!("Cannot import `{id}`"),
                format!(
                    "The id is {form}, as in the block. `account=NAME`, `region=NAME` and `consumer=NAME` may follow, each after a space."
                ),
            )
        };
        let (mut state, mut words) = (Object::empty(&self.block), id.split_whitespace());
        let mut name = words.next().ok_or_else(refuse)?;
        if self.kind.is_none() {
            let kind;
            (kind, name) = name.split_once('/').ok_or_else(refuse)?;
            state.set("kind", &json!(kind));
        }
        // The `aws` provider imports some kinds by their ARN.
        let in_arn = self
            .kind
            .zip(Arn::parse(name))
            .and_then(|(kind, arn)| kind.name_in(&arn));
        state.set("name", &json!(in_arn.as_deref().unwrap_or(name)));
        for word in words {
            let (member, value) = word
                .split_once('=')
                .filter(|(member, _)| ["account", "region", "consumer"].contains(member))
                .ok_or_else(refuse)?;
            state.set(member, &json!(value));
        }
        Ok(state)
    }

    /// The tool asks before it configures the provider, so nothing here calls the registry.
    pub fn moved_from(&self, source_type: &str, source: &Value) -> Outcome<Object<'_>> {
        let refuse =
            |why: String| diagnostics::error(format!("Cannot move from {source_type}"), why);
        let named = dependency_in(source_type, source).ok_or_else(|| {
            refuse("Move from a module's `terraform_data.dependency`, from another ensured resource, or from the `aws` resource of the same kind, which for a listener is one of its rules. \
                Drop the parts of that, such as its policies, with `removed` blocks.".into())
        })?;
        if let Some(kind) = self
            .kind
            .map(|kind| kind.schema().kind)
            .filter(|kind| named["kind"] != *kind)
        {
            return Err(refuse(format!(
                "It is of the kind {}, and not {kind}.",
                named["kind"]
            )));
        }
        let mut state = Object::empty(&self.block);
        for name in NAMING.into_iter().chain(["id", "arn"]) {
            state.set(name, &named[name].as_str().into());
        }
        Ok(state)
    }
}

/// The members that name the dependency, with `id` if the source is a holder of it.
pub fn dependency_in(source_type: &str, source: &Value) -> Option<Value> {
    if source_type == "terraform_data" {
        // A state file wraps a value of dynamic type, and `terraform show` does not.
        let input = source["input"].get("value").unwrap_or(&source["input"]);
        let mut named = Value::from(input["ensured_dependency"].as_object()?.clone());
        named["id"] = source["id"].clone();
        return Some(named);
    }
    if let Some(kind) = source_type.strip_prefix(PREFIX) {
        let mut named = Value::from(source.as_object()?.clone());
        named["kind"] = if kind == "use" {
            source["kind"].as_str().unwrap_or(USUAL_KIND)
        } else {
            kind
        }
        .into();
        return Some(named);
    }
    // A key does not know its alias. The plan holds the block's against its ARN.
    if source_type == "aws_kms_key" {
        return Some(json!({"kind": "kms_key", "region": source["region"], "arn": source["arn"]}));
    }
    // What the registry never makes must stay managed where it is, so one of its parts moves.
    let mut found = kinds::ALL
        .iter()
        .map(|kind| kind.schema())
        .filter(|it| it.life == Life::Found);
    if let Some((kind, child)) =
        found.find_map(|it| Some((it.kind, it.terraform.as_ref()?.child_in(source_type)?)))
    {
        return Some(
            json!({"kind": kind, "name": source[child.link.0], "region": source["region"]}),
        );
    }
    let schema =
        Some(kinds::of_provider_type(source_type)?.schema()).filter(|it| it.life != Life::Found)?;
    let name = schema.terraform.as_ref()?.name_in(source)?;
    Some(
        json!({"kind": schema.kind, "name": name, "region": source["region"], "arn": source["arn"]}),
    )
}
