//! The attributes of the provider, of its resources and of its data source.

use ensured_core::model::kind::Kind;
use ensured_core::model::schema::Location;
use ensured_core::model::types::{Member, Type};
use serde_json::{Value, json};

use crate::plugin::messages;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Required,
    Optional,
    /// Optional, and filled in when it is left out.
    Defaulted,
    Computed,
    /// One of the resource's outputs in the registry's answer.
    Output,
}

pub struct Attribute {
    pub name: &'static str,
    pub about: &'static str,
    pub of_type: Type,
    pub role: Role,
    /// The type as Terraform writes it in JSON.
    pub cty: Value,
}

pub struct Block {
    about: &'static str,
    pub attributes: Vec<Attribute>,
}

fn cty(of_type: Type) -> Value {
    match of_type {
        Type::Text | Type::Json => json!("string"),
        Type::Number => json!("number"),
        Type::Flag => json!("bool"),
        Type::Any => json!("dynamic"),
        Type::List(item) => json!(["list", cty(*item)]),
        Type::Set(item) => json!(["set", cty(*item)]),
        Type::Map(item) => json!(["map", cty(*item)]),
        Type::Object(members) => json!([
            "object",
            members
                .iter()
                .map(|member| (member.name, cty(member.of_type)))
                .collect::<Value>()
        ]),
    }
}

impl Attribute {
    fn new(name: &'static str, of_type: Type, role: Role, about: &'static str) -> Self {
        Self {
            name,
            about,
            of_type,
            role,
            cty: cty(of_type),
        }
    }

    /// Only as nested attributes can an object's members be left out.
    pub fn nested(&self) -> Option<(i32, &'static [Member])> {
        match self.of_type {
            Type::Object(members) => Some((messages::NESTING_SINGLE, members)),
            Type::List(Type::Object(members)) => Some((messages::NESTING_LIST, members)),
            Type::Map(Type::Object(members)) => Some((messages::NESTING_MAP, members)),
            _ => None,
        }
    }

    fn message(&self) -> messages::Attribute {
        let of_member = |member: &Member| {
            Self::new(
                member.name,
                member.of_type,
                if member.required {
                    Role::Required
                } else {
                    Role::Optional
                },
                "",
            )
            .message()
        };
        let nested = self.nested().map(|(nesting, members)| messages::Nested {
            nesting,
            attributes: members.iter().map(of_member).collect(),
        });
        messages::Attribute {
            name: self.name.into(),
            type_json: if nested.is_some() {
                Vec::new()
            } else {
                self.cty.to_string().into()
            },
            description: self.about.into(),
            required: self.role == Role::Required,
            optional: matches!(self.role, Role::Optional | Role::Defaulted),
            computed: matches!(self.role, Role::Defaulted | Role::Computed | Role::Output),
            nested,
        }
    }
}

const WORDS: Type = Type::Set(&Type::Text);
const LABELS: Type = Type::Map(&Type::Text);

fn optional(name: &'static str, of_type: Type, about: &'static str) -> Attribute {
    Attribute::new(name, of_type, Role::Optional, about)
}

/// What names a resource, of `kind` or of any.
fn naming(kind: Option<&dyn Kind>) -> Vec<Attribute> {
    let mut all = vec![
        Attribute::new(
            "name",
            Type::Text,
            Role::Required,
            kind.map_or("The resource's name.", |kind| kind.schema().named),
        ),
        optional(
            "account",
            Type::Text,
            "An account's name in the registry's configuration.",
        ),
        optional(
            "wait",
            Type::Number,
            "Seconds to wait for a resource that someone else creates or publishes, or for an approval.",
        ),
    ];
    if kind.is_none_or(|kind| kind.schema().location == Location::Regional) {
        all.push(optional(
            "region",
            Type::Text,
            "The region. The default is the account's.",
        ));
    }
    if kind.is_none() {
        all.extend([
            optional(
                "kind",
                Type::Text,
                "The resource's kind. The default is published.",
            ),
            Attribute::new("arn", Type::Text, Role::Output, "A cloud resource's ARN."),
            Attribute::new(
                "outputs",
                Type::Any,
                Role::Output,
                "All of its outputs, or the published values.",
            ),
        ]);
    }
    all
}

impl Block {
    pub fn of_provider() -> Self {
        Self {
            about: "The token comes from ENSURED_TOKEN or from signing in, so that no plan or state holds it.",
            attributes: vec![
                optional(
                    "url",
                    Type::Text,
                    "The registry's URL. The default is ENSURED_URL.",
                ),
                optional(
                    "consumer",
                    Type::Text,
                    "The name of this root configuration and its state. The default is ENSURED_CONSUMER.",
                ),
                optional(
                    "ca_cert_pem",
                    Type::Text,
                    "The authority of the registry's certificate. The default is the file in ENSURED_CA_CERT.",
                ),
                optional(
                    "sign_in",
                    Type::Text,
                    "oidc or aws: how to get a token when ENSURED_TOKEN is not set. The default is ENSURED_SIGN_IN, or oidc.",
                ),
                optional(
                    "audience",
                    Type::Text,
                    "What a token for signing in is asked for. The default is the URL.",
                ),
                optional(
                    "source_labels",
                    LABELS,
                    "Labels for the report, on every dependency.",
                ),
                optional(
                    "retries",
                    Type::Number,
                    "How often to repeat a request that got no answer, a 429 or a 503. The default is 10.",
                ),
            ],
        }
    }

    pub fn of_lookup() -> Self {
        Self {
            about: "Reads a resource, and records no dependency.",
            attributes: naming(None),
        }
    }

    /// Without a kind, it is `ensured_use`.
    pub fn of_resource(kind: Option<&dyn Kind>) -> Self {
        let mut attributes = naming(kind);
        attributes.extend([
            Attribute::new(
                "id",
                Type::Text,
                Role::Computed,
                "Stands for this block among the dependency's holders.",
            ),
            Attribute::new(
                "last_action",
                Type::Text,
                Role::Computed,
                "What the last apply did. It is unknown in a plan that has work to do.",
            ),
            Attribute::new(
                "consumer",
                Type::Text,
                Role::Defaulted,
                "The default is the provider's.",
            ),
            optional(
                "via",
                Type::Text,
                "Tells apart two uses of one resource by one consumer.",
            ),
            optional(
                "refresh",
                Type::Flag,
                "Has the registry look at AWS on every plan.",
            ),
            optional(
                "source_labels",
                LABELS,
                "Labels for the report, beside the provider's.",
            ),
            Attribute::new(
                "all_labels",
                LABELS,
                Role::Computed,
                "Its labels and the provider's.",
            ),
            optional(
                "ignore_warnings",
                WORDS,
                "Codes of warnings that plans need not show.",
            ),
        ]);
        let Some(schema) = kind.map(Kind::schema) else {
            return Self {
                about: "Depends on a resource, with no opinion on it.",
                attributes,
            };
        };
        attributes.push(optional(
            "take_over",
            Type::Flag,
            "Lets the registry change what it found and did not make, or replace a publisher.",
        ));
        if schema.is_in_aws() {
            attributes.extend([
                optional(
                    "spec_version",
                    Type::Number,
                    "Raise it to change a field that others declare too.",
                ),
                optional("remove", WORDS, "Fields that must be absent."),
                optional("owners", WORDS, "Globs of the consumers whose consent others need. The default is the one that creates the resource."),
                optional("allow", Type::Any, "What other consumers may declare without asking. It counts only from an owner."),
                optional(
                    "blueprint",
                    Type::Text,
                    "A reviewed spec in the registry's configuration, in place of one here.",
                ),
                optional(
                    "on_release",
                    Type::Text,
                    "keep or remove: what becomes of its parts after a destroy.",
                ),
            ]);
        }
        attributes.extend(
            schema
                .declarable()
                .map(|field| optional(field.name, field.of_type(), field.about())),
        );
        let outputs = schema
            .outputs
            .iter()
            .filter(|(name, _)| !["name", "region"].contains(name));
        attributes.extend(
            outputs.map(|(name, about)| Attribute::new(name, Type::Text, Role::Output, about)),
        );
        Self {
            about: schema.about,
            attributes,
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes
            .iter()
            .find(|attribute| attribute.name == name)
    }

    pub fn names(&self, role: Role) -> impl Iterator<Item = &'static str> {
        self.attributes
            .iter()
            .filter(move |attribute| attribute.role == role)
            .map(|attribute| attribute.name)
    }

    pub fn message(&self) -> messages::Schema {
        let attributes = self.attributes.iter().map(Attribute::message).collect();
        messages::Schema {
            block: Some(messages::Block {
                attributes,
                description: self.about.into(),
            }),
        }
    }
}
