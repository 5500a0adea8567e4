//! From the provider's resources in a state to the spec that says the same.

use ensured_core::base::input;
use ensured_core::base::input::{as_list, is_blank};
use ensured_core::model::object::is_own_tag;
use ensured_core::model::schema::{Field, Life, Schema, Shape};
use ensured_core::model::spec::Spec;
use ensured_core::model::terraform::{Child, Companion, Form, Link};
use ensured_core::model::values::Values;
use serde_json::{Map, Value, json};

use super::{Document, Instance, Named, Relation, left_behind, text};

/// A spec, and the instances that it takes the place of.
#[derive(Default)]
pub struct Converted<'a> {
    pub spec: Map<String, Value>,
    pub replaced: Vec<&'a Instance>,
    /// What the state says and the spec does not, by name and never by value.
    pub left_behind: Vec<String>,
}

impl<'a> Converted<'a> {
    /// Leaves out what the registry would refuse, and its sources with it.
    fn add(&mut self, schema: &Schema, what: &str, typed: Value, sources: Vec<&'a Instance>) {
        match Spec::read(schema, &typed, &[]) {
            Ok(read) => {
                self.spec.extend(read.values().to_spec(schema));
                self.replaced.extend(sources);
            }
            Err(_) => self
                .left_behind
                .push(format!("{what}, which the registry would refuse")),
        }
    }
}

/// With the provider's default tags among its tags, and none that AWS or the registry sets.
fn with_all_tags(mut attributes: Value) -> Value {
    let both = ["tags_all", "tags"]
        .into_iter()
        .filter_map(|name| attributes[name].as_object())
        .flatten();
    let tags: Map<String, Value> = both
        .filter(|(key, _)| !key.starts_with("aws:") && !is_own_tag(key))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    if !tags.is_empty() || attributes["tags"].is_object() {
        attributes["tags"] = tags.into();
    }
    attributes
}

/// The keys and values of the parts in a child resource, or in an item of its parent's list.
fn parts_in(child: &Child, attributes: &Value) -> Vec<(String, Value)> {
    let mut parts = (child.to_parts)(attributes);
    parts.retain(|(key, _)| !key.is_empty());
    parts
}

fn listed(child: &Child, parent: &Value) -> Vec<(String, Value)> {
    let items = child
        .listed_in
        .map_or(&[][..], |name| as_list(&parent[name]));
    items
        .iter()
        .flat_map(|item| parts_in(child, item))
        .collect()
}

/// Objects with one key are one part, and their lists are joined.
fn as_field(field: &Field, parts: Vec<(String, Value)>) -> Value {
    if matches!(field.shape, Shape::Set) {
        return parts.into_iter().map(|(key, _)| key).collect();
    }
    let mut all = Map::new();
    for (key, value) in parts {
        match (all.get_mut(&key), value) {
            (Some(Value::Object(known)), Value::Object(more)) => {
                for (name, member) in more {
                    match (known.get_mut(&name), member) {
                        (Some(Value::Array(list)), Value::Array(items)) => list.extend(items),
                        (_, member) => _ = known.insert(name, member),
                    }
                }
            }
            (_, value) => _ = all.insert(key, value),
        }
    }
    all.into()
}

fn is_companions(form: &Form, field: &Field) -> bool {
    form.companions
        .iter()
        .any(|companion| companion.fields.contains(&field.name))
}

/// All that one of the provider's resources says, be it the main one, a child or a companion.
pub fn values_in(schema: &Schema, form: &Form, resource_type: &str, attributes: &Value) -> Values {
    let attributes = &with_all_tags(attributes.clone());
    let is_main = form.resource == resource_type;
    let companion = form
        .companions
        .iter()
        .find(|companion| companion.resource == resource_type && !attributes.is_null());
    let mut spec = companion
        .map(|companion| (companion.to_spec)(attributes))
        .unwrap_or_default();
    for field in schema.declarable().filter(|_| !attributes.is_null()) {
        spec[field.name] = match form.child(field.name) {
            Some(child) if child.resources.contains(&resource_type) => {
                as_field(field, parts_in(child, attributes))
            }
            Some(child) if is_main => as_field(field, listed(child, attributes)),
            None if is_main && !is_companions(form, field) => own(attributes, form, field),
            _ => continue,
        };
    }
    let mut values = Values::default();
    for (name, typed) in spec
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, typed)| !is_blank(typed) && *typed != "")
    {
        // What the registry would not take is in force all the same.
        let read = Spec::read(schema, &json!({name: typed}), &[]).map(|read| read.values());
        let read = read.unwrap_or_else(|_| {
            Values::from_spec(schema, &Map::from_iter([(name.clone(), parsed(typed))]))
        });
        read.iter().for_each(|(_, item)| {
            values.set(schema, item.address.clone(), Value::clone(&item.value))
        });
    }
    let holds_policy = is_main || companion.is_some_and(|it| it.fields.contains(&"policy"));
    let policy = &attributes[form.attribute("policy")];
    if holds_policy && schema.has("policy", |rest| !rest.declarable) && policy != "" {
        values.set(schema, "policy", parsed(policy));
    }
    values
}

/// The provider keeps documents as text.
fn parsed(typed: &Value) -> Value {
    match typed {
        Value::String(_) => input::object(typed).map_or_else(|_| typed.clone(), Value::from),
        Value::Object(parts) => parts
            .iter()
            .map(|(key, part)| (key.clone(), parsed(part)))
            .collect(),
        _ => typed.clone(),
    }
}

impl Document {
    /// Of a resource that this state does not manage, only the parts and documents that it writes.
    /// `others` are the other states that name the resource.
    pub fn convert<'a>(
        &'a self,
        named: &Named<'a>,
        form: &Form,
        others: &[&Document],
    ) -> Converted<'a> {
        let (mut converted, schema) = (Converted::default(), named.kind.schema());
        let is_managed = named.relation == Relation::Manages && schema.life != Life::Found;
        let main = if is_managed {
            with_all_tags(named.instance.values())
        } else {
            Value::Null
        };
        converted
            .replaced
            .extend(is_managed.then_some(named.instance));
        for field in schema
            .declarable()
            .filter(|field| !is_companions(form, field))
        {
            let (typed, sources) = match form.child(field.name) {
                Some(child) => {
                    let (sources, doubtful): (Vec<_>, Vec<_>) = self
                        .children(named, child)
                        .into_iter()
                        .partition(|part| self.is_beside(part, named));
                    converted.left_behind.extend(doubtful.iter().map(|part| {
                        format!(
                            "{}, which may belong to a namesake in another account",
                            part.address
                        )
                    }));
                    let mut parts = Vec::from_iter(
                        sources
                            .iter()
                            .flat_map(|source| parts_in(child, &source.values())),
                    );
                    // The parent's list also shows what other states attached.
                    let elsewhere = others.iter().flat_map(|other| other.children(named, child));
                    let taken = Vec::from_iter(
                        sources
                            .iter()
                            .copied()
                            .chain(elsewhere)
                            .flat_map(|instance| parts_in(child, &instance.values()))
                            .map(|(key, _)| key),
                    );
                    parts.extend(
                        listed(child, &main)
                            .into_iter()
                            .filter(|(key, _)| !taken.contains(key)),
                    );
                    (as_field(field, parts), sources)
                }
                None => (own(&main, form, field), Vec::new()),
            };
            if !is_blank(&typed) && typed != "" {
                converted.add(schema, field.name, json!({field.name: typed}), sources);
            }
        }
        for companion in form.companions {
            for instance in self
                .managed(companion.resource)
                .filter(|instance| belongs(companion, instance, named))
            {
                converted.add(
                    schema,
                    companion.resource,
                    (companion.to_spec)(&with_all_tags(instance.values())),
                    vec![instance],
                );
            }
        }
        let carried = Values::from_spec(schema, &converted.spec);
        let left = converted
            .replaced
            .iter()
            .flat_map(|instance| left_behind::of(schema, form, instance, &carried));
        converted.left_behind.extend(left.collect::<Vec<_>>());
        converted
            .left_behind
            .extend(left_behind::resources(self, named, form));
        converted
    }

    fn managed(&self, resource_type: &str) -> impl Iterator<Item = &Instance> {
        self.instances
            .iter()
            .filter(move |instance| instance.is_managed && instance.resource_type == resource_type)
    }

    /// Whether a part that names its parent only by name is known to lie in the same account.
    fn is_beside(&self, part: &Instance, named: &Named) -> bool {
        let (parent, own) = (named.instance, named.instance.values());
        let is_namesake = |other: &Instance| {
            let theirs = other.values();
            theirs["name"] == own["name"]
                && theirs["arn"] != own["arn"]
                && theirs["region"] == own["region"]
        };
        match (&part.provider, &parent.provider) {
            _ if !parent.is_whole() => true,
            (Some(its), Some(parents)) => its == parents,
            _ => !self.managed(&parent.resource_type).any(is_namesake),
        }
    }

    fn children(&self, named: &Named, child: &Child) -> Vec<&Instance> {
        let name = named.aws_id.as_ref().unwrap_or(&named.identity.name);
        let is_its = |instance: &&Instance| {
            let values = instance.values();
            is_linked(&values, child.link.0, named, name) && !parts_in(child, &values).is_empty()
        };
        let all = child.resources.iter().flat_map(|it| self.managed(it));
        all.filter(is_its).collect()
    }
}

/// The link may be a name, an id, or an ARN or a URL that ends in one.
pub(super) fn is_linked(attributes: &Value, link: &str, named: &Named, name: &str) -> bool {
    let link = text(&attributes[link]);
    let last = link
        .rsplit(['/', ':'])
        .next()
        .filter(|_| link.contains(':'))
        .unwrap_or(&link);
    let is_in_region = attributes["region"]
        .as_str()
        .zip(named.identity.region.as_deref())
        .is_none_or(|(theirs, own)| theirs == own);
    is_in_region
        && (link == name
            || last == name
            || (named.identity.ignores_case && last.eq_ignore_ascii_case(name)))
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
    let main = named.instance.values();
    let key = [&main["target_key_id"], &main["key_id"]]
        .into_iter()
        .filter_map(Value::as_str)
        .find(|key| !key.is_empty());
    let key = key
        .filter(|_| companion.id == "key_id")
        .and_then(|key| key.rsplit('/').next());
    let link = match companion.link {
        Link::ToMain(attribute) => attribute,
        Link::FromMain(_) => companion.id,
    };
    is_linked(
        &instance.values(),
        link,
        named,
        key.unwrap_or(&named.identity.name),
    )
}
