//! From the provider's resources in a state to the spec that says the same.

use ensured_core::input::{as_list, is_blank};
use ensured_core::kinds::terraform::{Child, Companion, Form, Link};
use ensured_core::kinds::{Field, Shape};
use ensured_core::spec::Spec;
use serde_json::{Map, Value, json};

use super::{Document, Instance, Named, Relation, text};
use crate::cli::output;

/// A spec, and the instances that it takes the place of.
#[derive(Default)]
pub struct Converted<'a> {
    pub spec: Map<String, Value>,
    pub replaced: Vec<&'a Instance>,
}

impl<'a> Converted<'a> {
    /// Leaves out what the registry would refuse, and its sources with it.
    fn add(&mut self, named: &Named, what: &str, typed: Value, sources: Vec<&'a Instance>) {
        let schema = named.kind.schema();
        match Spec::read(schema, &typed, &[]) {
            Ok(read) => {
                self.spec.extend(read.values().to_spec(schema));
                self.replaced.extend(sources);
            }
            Err(_) => output::note(format!(
                "leaving out `{what}` of {}, which the registry would refuse",
                named.identity
            )),
        }
    }
}

impl Document {
    /// Of a resource that this state does not manage, only the documents that it writes.
    pub fn convert<'a>(&'a self, named: &Named<'a>, form: &Form) -> Converted<'a> {
        let mut converted = Converted::default();
        if named.relation == Relation::Manages {
            converted.replaced.push(named.instance);
            for field in named.kind.schema().declarable() {
                let (typed, sources) = match form.child(field.name) {
                    Some(child) => self.of_children(named, field, child),
                    None if form
                        .companions
                        .iter()
                        .any(|companion| companion.fields.contains(&field.name)) =>
                    {
                        continue;
                    }
                    None => (own(&named.instance.values(), form, field), Vec::new()),
                };
                if !is_blank(&typed) && typed != "" {
                    converted.add(named, field.name, json!({field.name: typed}), sources);
                }
            }
        }
        for companion in form.companions {
            for instance in self
                .managed(companion.resource)
                .filter(|instance| belongs(companion, instance, named))
            {
                converted.add(
                    named,
                    companion.resource,
                    (companion.to_spec)(&instance.values()),
                    vec![instance],
                );
            }
        }
        converted
    }

    fn managed(&self, resource_type: &str) -> impl Iterator<Item = &Instance> {
        self.instances
            .iter()
            .filter(move |instance| instance.is_managed && instance.resource_type == resource_type)
    }

    /// From the children alone, as the parent's attributes also show what other states attached.
    fn of_children(&self, named: &Named, field: &Field, child: &Child) -> (Value, Vec<&Instance>) {
        let is_its = |instance: &&Instance| {
            text(&instance.values()[child.parent_attribute])
                .eq_ignore_ascii_case(&named.identity.name)
        };
        let sources: Vec<&Instance> = self.managed(child.resource).filter(is_its).collect();
        let part = |instance: &&Instance| {
            let member = |name: Option<&str>| {
                name.map(|name| instance.values()[name].clone())
                    .unwrap_or_default()
            };
            (
                text(&member(child.key.map(|(name, _)| name))),
                member(child.value_attribute),
            )
        };
        let typed = match field.shape {
            Shape::Setting => sources.first().map(part).unwrap_or_default().1,
            Shape::Set => sources.iter().map(|source| part(source).0).collect(),
            Shape::Map(_) => sources.iter().map(part).collect(),
        };
        (typed, sources)
    }
}

fn own(values: &Value, form: &Form, field: &Field) -> Value {
    if let Some(repeated) = form.repeated(field.name) {
        return as_list(&values[repeated.block])
            .iter()
            .map(|block| block[repeated.attribute].clone())
            .collect();
    }
    // A nested block is a list of one in a state, and a number that is not set may be 0.
    let path = form.attribute(field.name);
    match path.split_once('.') {
        Some((block, inner)) => values[block][0][inner].clone(),
        None if values[path] == 0 && (field.read)(&values[path]).is_err() => Value::Null,
        None => values[path].clone(),
    }
}

fn belongs(companion: &Companion, instance: &Instance, named: &Named) -> bool {
    let (values, main, name) = (
        instance.values(),
        named.instance.values(),
        &named.identity.name,
    );
    let key = Some(text(&main["target_key_id"])).filter(|key| !key.is_empty());
    let link = match companion.link {
        Link::ToMain(attribute) => text(&values[attribute]),
        Link::FromMain(_) => text(&values[companion.id]),
    };
    // The link may be a name, an id, or an ARN or a URL that ends in one.
    let last = link
        .rsplit(['/', ':'])
        .next()
        .filter(|_| link.contains(':'))
        .unwrap_or(&link);
    let is_in_region = values["region"]
        .as_str()
        .is_none_or(|region| named.identity.region.as_deref() == Some(region));
    is_in_region && last == key.as_ref().unwrap_or(name)
}
