//! How a kind looks in the Terraform `aws` provider, for moving resources in and out.

use serde_json::{Map, Value, json};

use super::identity::DEFAULT;
use super::kind::Outputs;
use super::schema::{Compare, Schema, Shape};
use super::statements;
use super::values::Values;
use crate::base::input;

pub struct Form {
    /// The type of the provider's resource, and of its data source.
    pub resource: &'static str,
    /// The typed module's folder.
    pub module: &'static str,
    /// If there are several, slashes join them in the name.
    pub name_attributes: &'static [&'static str],
    /// What each of them is, where the kind's `named` does not say it.
    pub name_abouts: &'static [&'static str],
    /// Stands before the name in that attribute.
    pub name_prefix: &'static str,
    /// The output that `import` takes, if it does not take the name.
    pub import_id: Option<&'static str>,
    /// Fields whose attribute has another name. `block.attribute` lies in a nested block.
    pub renamed: &'static [(&'static str, &'static str)],
    /// Attributes whose variable in the module has another name, as theirs is taken there.
    pub variables: &'static [(&'static str, &'static str)],
    /// Second names that the provider has for outputs, each with its output.
    pub output_aliases: &'static [(&'static str, &'static str)],
    pub home: Home,
    /// The output by which other resources name it, if that is an id which AWS chooses.
    pub id_output: Option<&'static str>,
    pub repeated: &'static [Repeated],
    pub children: &'static [Child],
    pub companions: &'static [Companion],
    /// Attributes that the registry does not read, and that an export therefore tells Terraform to leave.
    pub unread: &'static [&'static str],
    /// Attributes that AWS works out, so that an import leaves nothing behind in them.
    pub computed: &'static [&'static str],
    /// How the provider spells a member of a set, given the resource's name.
    pub respell: fn(&str, &str) -> String,
    /// Whether an export leaves this value of a field out: it is off, or AWS does not show it.
    pub is_implied: fn(&str, &Value) -> bool,
}

/// A set that the provider writes as one nested block for each member.
pub struct Repeated {
    pub field: &'static str,
    pub block: &'static str,
    pub attribute: &'static str,
    /// An attribute that every block has, and its value.
    pub constant: (&'static str, &'static str),
}

/// How to tell from a state which resource one of the provider's is.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    /// By its ARN.
    Arn,
    /// By its name, in the account of the state's other resources.
    State,
    /// By its name alone, which no other account can have.
    Anywhere,
}

/// A field whose parts the provider keeps in resources of their own.
pub struct Child {
    pub field: &'static str,
    /// Several of them may add up to one part.
    pub resources: &'static [&'static str],
    /// Their attribute that names the parent, and the parent's attribute that it holds.
    pub link: (&'static str, &'static str),
    /// The parent's attribute that lists all of them, whoever manages each.
    pub listed_in: Option<&'static str>,
    /// One that nobody declares concerns none of the parent's other users.
    pub stands_alone: bool,
    /// The keys and values in a resource's attributes, or in an item of that list. None if no spec could say the same.
    pub to_parts: fn(&Value) -> Vec<(String, Value)>,
    pub to_provider: fn(&Part) -> Vec<Exported>,
}

/// One part of the resource `parent`, as AWS has it.
pub struct Part<'a> {
    pub parent: &'a str,
    pub key: &'a str,
    pub value: &'a Value,
    pub details: &'a Value,
}

/// One of the provider's resources.
pub struct Exported {
    pub resource: &'static str,
    /// What `import` takes.
    pub id: String,
    /// As a state has them, without the link.
    pub attributes: Value,
    /// As [`Form::unread`].
    pub unread: &'static [&'static str],
}

/// A resource of the provider that holds some fields whole, and so wipes out what others add to them.
pub struct Companion {
    pub resource: &'static str,
    pub link: Link,
    /// The output that links the two, and that `import` takes.
    pub id: &'static str,
    pub fields: &'static [&'static str],
    /// Its attributes as a state has them, where a nested block is a list of objects. Blank if none is needed.
    pub to_provider: fn(&Values) -> Value,
    pub to_spec: fn(&Value) -> Value,
}

/// The attribute by which one of the two names the other.
#[derive(Clone, Copy)]
pub enum Link {
    ToMain(&'static str),
    FromMain(&'static str),
}

impl Companion {
    /// Its statements give no entries: each would stand twice, as the original stays foreign.
    pub const fn policy(
        resource: &'static str,
        attribute: &'static str,
        id: &'static str,
        to_provider: fn(&Values) -> Value,
    ) -> Self {
        Self {
            resource,
            link: Link::ToMain(attribute),
            id,
            fields: &["policy", "policy_statements"],
            to_provider,
            to_spec: |_| json!({}),
        }
    }

    pub fn policy_of(schema: &Schema, values: &Values) -> Value {
        match statements::join(schema, values) {
            Value::Null => Value::Null,
            policy => json!({"policy": policy}),
        }
    }
}

impl Form {
    pub const fn new(resource: &'static str, module: &'static str) -> Self {
        Self {
            resource,
            module,
            name_attributes: &["name"],
            name_abouts: &[],
            name_prefix: "",
            import_id: None,
            renamed: &[],
            variables: &[],
            output_aliases: &[],
            home: Home::Arn,
            id_output: None,
            repeated: &[],
            children: &[],
            companions: &[],
            unread: &[],
            computed: &[],
            respell: |_, member| member.to_owned(),
            is_implied: |_, value| *value == false,
        }
    }

    /// The name that a state's `attributes` give, as typed. A record's `name` may leave its zone out.
    pub fn name_in(&self, attributes: &Value) -> Option<String> {
        let part = |attribute: &&str| {
            let whole = attributes["fqdn"].as_str().filter(|_| *attribute == "name");
            whole.or(attributes[attribute].as_str())
        };
        let parts: Option<Vec<&str>> = self.name_attributes.iter().map(part).collect();
        Some(match parts? {
            none if none.is_empty() => DEFAULT.to_owned(),
            parts => parts.join("/"),
        })
    }

    /// One for each of its attributes. Of three, the second may itself hold slashes.
    fn parts<'a>(&self, name: &'a str) -> Vec<&'a str> {
        let mut parts = Vec::from_iter(name.splitn(self.name_attributes.len().min(2), '/'));
        if let Some((middle, last)) = parts
            .get(1)
            .and_then(|it| it.rsplit_once('/'))
            .filter(|_| self.name_attributes.len() > 2)
        {
            parts = vec![parts[0], middle, last];
        }
        parts
    }

    /// The attributes that give the resource its name.
    pub fn naming(&self, name: &str) -> impl Iterator<Item = (&'static str, String)> {
        self.name_attributes
            .iter()
            .zip(self.parts(name))
            .map(|(attribute, part)| (*attribute, format!("{}{part}", self.name_prefix)))
    }

    pub fn import_id(&self, name: &str, outputs: &Outputs) -> String {
        let output = self
            .import_id
            .and_then(|output| outputs.get(output)?.as_str());
        output.map_or_else(|| self.parts(name).join("_"), str::to_owned)
    }

    /// What the main resource holds of `values`, by field. A policy is whole, and what is off is left out.
    pub fn own_fields(&self, schema: &Schema, name: &str, values: &Values) -> Map<String, Value> {
        let mut spec = values.to_spec(schema);
        for field in schema.fields {
            match (field.compare, field.shape, field.written_with) {
                (Compare::Statements, _, Some(rest)) => {
                    spec.remove(field.name);
                    spec.insert(rest.into(), statements::for_aws(schema, values));
                }
                (_, Shape::Set, _) => {
                    let members = values
                        .parts(field.name)
                        .map(|(member, _)| (self.respell)(name, member));
                    spec.insert(field.name.into(), members.collect());
                }
                _ => {}
            }
        }
        let is_own = |field: &str| {
            self.child(field).is_none()
                && !self
                    .companions
                    .iter()
                    .any(|companion| companion.fields.contains(&field))
        };
        spec.retain(|field, value| {
            is_own(field) && !input::is_blank(value) && !(self.is_implied)(field, value)
        });
        spec
    }

    pub fn attribute(&self, field: &'static str) -> &'static str {
        self.renamed
            .iter()
            .find(|(name, _)| *name == field)
            .map_or(field, |(_, attribute)| attribute)
    }

    pub fn variable(&self, attribute: &'static str) -> &'static str {
        let renamed = self.variables.iter().find(|(name, _)| *name == attribute);
        renamed.map_or(attribute, |(_, variable)| variable)
    }

    pub fn repeated(&self, field: &str) -> Option<&Repeated> {
        self.repeated
            .iter()
            .find(|repeated| repeated.field == field)
    }

    /// For a child or a companion, its attribute that tells whose it is.
    pub fn link_of(&self, resource_type: &str) -> Option<&'static str> {
        let child = self.child_in(resource_type);
        let companion = self
            .companions
            .iter()
            .find(|companion| companion.resource == resource_type);
        child
            .map(|child| child.link.0)
            .or(companion.map(|companion| match companion.link {
                Link::ToMain(attribute) => attribute,
                Link::FromMain(_) => companion.id,
            }))
    }

    pub fn child_in(&self, resource_type: &str) -> Option<&Child> {
        (self.children.iter()).find(|child| child.resources.contains(&resource_type))
    }

    pub fn child(&self, field: &str) -> Option<&Child> {
        self.children.iter().find(|child| child.field == field)
    }
}
