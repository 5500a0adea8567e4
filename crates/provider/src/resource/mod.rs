//! The resources. Each block is one holder of a dependency, and its attributes are the request.

mod apply;
mod arrive;
mod plan;
mod refresh;
mod release;
mod siblings;

use ensured_client::wire::{Answer, EnsureBody, ReleaseBody};
use ensured_core::base::error::Error;
use ensured_core::base::input;
use ensured_core::kinds;
use ensured_core::model::kind::Kind;
use ensured_core::model::schema::Field;
use ensured_core::model::spec::Spec;
use ensured_core::rules::holders::NEW_HOLDER;
use serde_json::{Map, Value, json};

use crate::diagnostics::{self, Outcome};
use crate::plugin::messages::Diagnostic;
use crate::registry::Registry;
use crate::schema::Block;
use crate::value::Object;

pub use arrive::dependency_in;
pub use refresh::Refreshes;
pub use siblings::Siblings;

pub const USUAL_KIND: &str = "published";
/// Hides the review, among `ignore_warnings`.
const REVIEW: &str = "review";
/// The attributes that say which dependency a block holds.
const NAMING: [&str; 6] = ["kind", "name", "account", "region", "consumer", "via"];
/// Those that go into a request as they are.
const OPTIONS: [&str; 9] = [
    "remove",
    "owners",
    "allow",
    "spec_version",
    "blueprint",
    "on_release",
    "take_over",
    "refresh",
    "wait",
];

pub struct ResourceType {
    /// `None` for `ensured_use`.
    kind: Option<&'static dyn Kind>,
    pub block: Block,
}

/// One call of the tool on one resource.
pub struct Call<'a> {
    pub of: &'a ResourceType,
    pub registry: Option<&'a Registry>,
    pub refreshes: &'a Refreshes,
    pub siblings: &'a Siblings,
    pub said: Vec<Diagnostic>,
}

impl ResourceType {
    pub fn new(kind: Option<&'static dyn Kind>) -> Self {
        Self {
            kind,
            block: Block::of_resource(kind),
        }
    }

    fn fields(&self) -> impl Iterator<Item = &'static Field> {
        self.kind
            .into_iter()
            .flat_map(|kind| kind.schema().declarable())
    }

    fn kind_of(&self, object: &Object) -> String {
        self.kind
            .map(|kind| kind.schema().kind.to_owned())
            .or(object.text("kind"))
            .unwrap_or(USUAL_KIND.into())
    }

    /// The resource as messages name it.
    fn subject(&self, object: &Object) -> String {
        format!(
            "{} {}",
            self.kind_of(object),
            object.text("name").unwrap_or_default()
        )
    }

    /// Equal for all spellings of one kind and name. `None` while they are unknown.
    fn resource_key(&self, object: &Object) -> Option<String> {
        object.get("kind")?;
        let (kind, name) = (self.kind_of(object), object.text("name")?);
        let folded = kinds::find(&kind)
            .ok()
            .and_then(|kind| Some(kind.fold_name(&kind.read_name(&name).ok()?)));
        Some(format!("{kind}/{}", folded.unwrap_or(name)))
    }

    /// The same for the whole dependency.
    fn key(&self, object: &Object) -> Option<String> {
        let rest = NAMING[2..].iter().map(|name| {
            object
                .get(name)
                .map(|_| object.text(name).filter(|text| text != "default"))
        });
        Some(
            json!([
                self.resource_key(object)?,
                rest.collect::<Option<Vec<_>>>()?
            ])
            .to_string(),
        )
    }

    fn dependency(&self, object: &Object, holder: Option<String>) -> ReleaseBody {
        ReleaseBody {
            consumer: object.text("consumer"),
            kind: self.kind_of(object),
            name: object.text("name").unwrap_or_default(),
            account: object.text("account"),
            region: object.text("region"),
            via: object.text("via"),
            holder,
            ..Default::default()
        }
    }

    /// The provider's and the block's own. `None` while they are unknown.
    fn labels(&self, object: &Object, registry: &Registry) -> Option<Value> {
        let mut labels = registry.labels.clone();
        labels.extend(
            object
                .get("source_labels")?
                .as_object()
                .cloned()
                .unwrap_or_default(),
        );
        Some(labels.into())
    }

    /// Without what is unknown.
    fn request(&self, object: &Object, registry: &Registry) -> Outcome<EnsureBody> {
        let holder = object.text("id").unwrap_or(NEW_HOLDER.into());
        let mut body = json!(self.dependency(object, Some(holder)));
        body["run"] = registry.run.as_str().into();
        for name in OPTIONS {
            body[name] = object.get(name).into();
        }
        let spec: Map<String, Value> = self
            .fields()
            .filter_map(|field| Some((field.name.to_owned(), object.get(field.name)?)))
            .collect();
        body["spec"] = self.kind.map(|_| spec).into();
        body["source"] = self.labels(object, registry).into();
        input::typed(body).map_err(|error| {
            diagnostics::error(format!("Invalid {}", self.subject(object)), error.detail)
        })
    }

    /// The clean form of one field. `None` while it is unknown.
    fn read(&self, object: &Object, field: &Field) -> Option<Result<Spec, Error>> {
        Some(Spec::read(
            self.kind?.schema(),
            &json!({field.name: object.get(field.name)?}),
            &[],
        ))
    }

    /// Finds what the registry would refuse whoever else declares what.
    pub fn validate(&self, config: &Object) -> Vec<Diagnostic> {
        let name = self
            .kind
            .zip(config.get("name"))
            .and_then(|(kind, name)| kind.read_name(name.as_str()?.trim()).err());
        let name = name.map(|why| diagnostics::invalid("name", Error::invalid("name", why)));
        let fields = self.fields().filter_map(|field| {
            Some(diagnostics::invalid(
                field.name,
                self.read(config, field)?.err()?,
            ))
        });
        name.into_iter().chain(fields).collect()
    }
}

/// The request that a block stands for, from its values as `terraform show -json` prints them.
pub fn request_in(resource_type: &str, values: &Value) -> Option<EnsureBody> {
    let kind = kinds::find(resource_type.strip_prefix(crate::PREFIX)?).ok()?;
    let members = NAMING[1..]
        .iter()
        .chain(&OPTIONS)
        .filter(|name| **name != "wait");
    let mut body: Value = members.map(|name| (*name, values[name].clone())).collect();
    body["kind"] = kind.schema().kind.into();
    body["holder"] = values["id"].as_str().unwrap_or(NEW_HOLDER).into();
    body["spec"] = kind
        .schema()
        .declarable()
        .map(|field| (field.name, values[field.name].clone()))
        .collect();
    input::typed(body).ok()
}

/// The value of an attribute with the role `Output`.
fn output(answer: &Answer, name: &str) -> Value {
    match name {
        "outputs" => json!(answer.resource.outputs),
        _ => answer
            .resource
            .outputs
            .get(name)
            .and_then(Value::as_str)
            .into(),
    }
}

fn is_ignored(object: &Object, code: &str) -> bool {
    input::as_list(&object.get("ignore_warnings").unwrap_or_default()).contains(&code.into())
}

impl Call<'_> {
    fn warn(&mut self, object: &Object, warnings: &[ensured_core::base::warning::Warning]) {
        let shown = warnings
            .iter()
            .filter(|warning| !is_ignored(object, &warning.code.to_string()));
        self.said
            .extend(shown.map(|warning| diagnostics::warned(&self.of.subject(object), warning)));
    }
}
