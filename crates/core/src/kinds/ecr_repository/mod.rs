//! `ecr_repository`: a private container image repository.

pub mod lifecycle;

use serde_json::{Value, json};

use super::resource_policy;
use super::resource_policy::{ENTRIES, Limits};
use super::{readers, tags};
use crate::base::arn::Arn;
use crate::base::error::{Error, Result};
use crate::base::input;
use crate::base::input::check_ascii;
use crate::base::warning::{Warning, WarningCode};
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::documents::Document;
use crate::model::identity::Identity;
use crate::model::kind::{Effect, Kind, Outputs, Reference};
use crate::model::schema::{
    Declarers, Field, Life, Location, Schema, Shape, Takes, USUAL_LAG, fields,
};
use crate::model::statements;
use crate::model::terraform::{Companion, Form, Link, Repeated};
use crate::model::values::Values;
use crate::policy::Usage;

pub const EXCLUSIONS: &str = "image_tag_mutability_exclusions";
const MAX_EXCLUSIONS: usize = 5;
const MUTABILITIES: [&str; 4] = [
    "MUTABLE",
    "IMMUTABLE",
    "MUTABLE_WITH_EXCLUSION",
    "IMMUTABLE_WITH_EXCLUSION",
];

const LIMITS: Limits = Limits {
    service: "ECR",
    bytes: 10_240,
    statements: usize::MAX,
};

const POLICY: Document = Document {
    needed_actions: &[
        "ecr:DeleteRepositoryPolicy",
        "ecr:DescribeRepositories",
        "ecr:GetLifecyclePolicy",
        "ecr:GetRepositoryPolicy",
        "ecr:ListTagsForResource",
        "ecr:SetRepositoryPolicy",
    ],
    ..Document::titled("repository policy")
};

const LIFECYCLE: Document = Document {
    clash: lifecycle::overlap,
    ..Document::titled("lifecycle policy")
};

pub struct EcrRepository;

fields! {
    pub enum RepositoryField {
        /// MUTABLE or IMMUTABLE, or either with _WITH_EXCLUSION.
        ImageTagMutability = Field::setting("image_tag_mutability", Takes::Text, |typed| readers::one_of(typed, &MUTABILITIES)).or("MUTABLE"),
        /// Patterns such as dev-*, for the tags that a _WITH_EXCLUSION mutability treats the other way.
        Exclusions = Field {
            written_whole: true,
            written_with: Some("image_tag_mutability"),
            ..Field::parts(EXCLUSIONS, Shape::Set, Takes::Text, read_exclusion)
        },
        /// Whether images are scanned when pushed.
        ScanOnPush = Field::setting("scan_on_push", Takes::Flag, readers::flag).or("false"),
        /// A whole lifecycle policy. Consumers that each have rules of their own use lifecycle_rules instead.
        LifecyclePolicy = Field {
            removable: true,
            empty_is_omitted: true,
            written_whole: true,
            ..Field::setting(lifecycle::BASE, Takes::Document, lifecycle::read_base)
        },
        /// Rules of the lifecycle policy, by a key of your own. The registry numbers them.
        LifecycleRules = Field {
            written_with: Some(lifecycle::BASE),
            ..Field::entries(lifecycle::RULES, Shape::Map(lifecycle::check_key), Takes::Document, lifecycle::read_rule, &LIFECYCLE)
        },
        /// AES256, KMS or KMS_DSSE.
        Encryption = Field {
            immutable: true,
            empty_is_omitted: true,
            ..Field::setting("encryption_type", Takes::Text, |typed| readers::one_of(typed, &["AES256", "KMS", "KMS_DSSE"])).or("AES256")
        },
        /// The ARN of the key that encrypts images.
        Key = Field {
            immutable: true,
            empty_is_omitted: true,
            ..Field::setting("kms_key", Takes::Text, readers::key_arn)
        },
        Policy = statements::REST,
        /// Statements of its policy, by a key of your own.
        PolicyStatements = statements::field(ENTRIES, "policy", &POLICY, |typed| statements::read(typed, Usage::ImpliedResource)),
        /// Tags.
        Tags = tags::FIELD,
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "ecr_repository",
    about: "A private container image repository.",
    named: "The repository's name.",
    outputs: &[
        ("arn", "Its ARN."),
        ("name", "Its name, as AWS spells it."),
        ("repository_url", "Where to push and pull."),
    ],
    location: Location::Regional,
    names_ignore_case: false,
    life: Life::Kept,
    lag: USUAL_LAG,
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form {
        renamed: &[
            ("scan_on_push", "image_scanning_configuration.scan_on_push"),
            (
                "encryption_type",
                "encryption_configuration.encryption_type",
            ),
            ("kms_key", "encryption_configuration.kms_key"),
        ],
        repeated: &[Repeated {
            field: EXCLUSIONS,
            block: "image_tag_mutability_exclusion_filter",
            attribute: "filter",
            constant: ("filter_type", "WILDCARD"),
        }],
        companions: &[
            Companion::policy(
                "aws_ecr_repository_policy",
                "repository",
                "name",
                |values| Companion::policy_of(&SCHEMA, values),
            ),
            Companion {
                resource: "aws_ecr_lifecycle_policy",
                link: Link::ToMain("repository"),
                id: "name",
                fields: &[lifecycle::BASE, lifecycle::RULES],
                to_provider: |values| match lifecycle::join(values) {
                    Value::Null => Value::Null,
                    policy => json!({"policy": policy}),
                },
                to_spec: |state| {
                    let mut values = Values::default();
                    let policy = input::object(&state["policy"]);
                    lifecycle::note(
                        &mut values,
                        policy.map_or(state["policy"].clone(), Value::from),
                    );
                    values.to_spec(&SCHEMA).into()
                },
            },
        ],
        ..Form::new("aws_ecr_repository", "ecr-repository")
    }),
};

fn read_exclusion(typed: &Value) -> Result<Value, String> {
    let filter = input::text(typed)?;
    check_ascii(filter.trim(), 1..=128, "._*-").map(|()| filter.trim().into())
}

pub fn outputs(arn: Option<&str>, name: &str, url: Option<&str>) -> Outputs {
    [
        ("arn".into(), json!(arn)),
        ("name".into(), json!(name)),
        ("repository_url".into(), json!(url)),
    ]
    .into_iter()
    .collect()
}

impl Kind for EcrRepository {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        check_ascii(typed, 2..=256, "._-/")?;
        let is_separator = |run: &str| {
            matches!(run, "" | "." | "_" | "__") || run.bytes().all(|byte| byte == b'-')
        };
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        let is_segment = |part: &str| {
            part.starts_with(is_plain)
                && part.ends_with(is_plain)
                && part.split(is_plain).all(is_separator)
        };
        if !typed.split('/').all(is_segment) {
            return Err(format!(
                "`{typed}` must be lower-case letters and digits, with . _ - or / only between them."
            ));
        }
        Ok(typed.to_owned())
    }

    fn predict(&self, account: &Account, identity: &Identity, _path: &str) -> Outputs {
        let (name, region) = (&identity.name, identity.region.as_deref());
        let domain = match account.partition.as_str() {
            "aws" | "aws-us-gov" => Some("amazonaws.com"),
            "aws-cn" => Some("amazonaws.com.cn"),
            _ => None,
        };
        let url = domain
            .zip(region)
            .map(|(domain, region)| format!("{}.dkr.ecr.{region}.{domain}/{name}", account.id));
        outputs(
            Some(&account.arn("ecr", region, &format!("repository/{name}"))),
            name,
            url.as_deref(),
        )
    }

    fn name_in(&self, arn: &Arn) -> Option<String> {
        arn.resource
            .strip_prefix("repository/")
            .filter(|_| arn.service == "ecr")
            .map(str::to_owned)
    }

    fn check_limits(&self, _account: &Account, values: &Values) -> Result<()> {
        LIMITS.check(&SCHEMA, values)?;
        lifecycle::check_together(values)
            .map_err(|why| Error::invalid("spec.lifecycle_rules", why))?;
        let exclusions = values.parts(EXCLUSIONS).count();
        let why = match values.text("image_tag_mutability") {
            _ if exclusions > MAX_EXCLUSIONS => {
                format!("{exclusions} are over ECR's {MAX_EXCLUSIONS}. Drop some.")
            }
            Some(plain @ ("MUTABLE" | "IMMUTABLE")) if exclusions > 0 => {
                format!("{plain} takes none. Remove them, or use {plain}_WITH_EXCLUSION.")
            }
            _ => return tags::check_count(values),
        };
        Err(Error::invalid(&format!("spec.{EXCLUSIONS}"), why))
    }

    fn check_for_name(&self, _name: &str, values: &Values) -> Result<()> {
        if values.has("kms_key")
            && values
                .text("encryption_type")
                .is_none_or(|word| word == "AES256")
        {
            return Err(Error::invalid(
                "spec.kms_key",
                "counts only where `encryption_type` is KMS or KMS_DSSE. Set that too.",
            ));
        }
        Ok(())
    }

    fn effect(&self, change: &Change) -> Effect {
        resource_policy::effect(&SCHEMA, change)
    }

    fn references(&self, values: &Values) -> Vec<Reference> {
        resource_policy::references(&SCHEMA, values)
    }

    fn caution(&self, change: &Change) -> Option<Warning> {
        let loss = match change.field.field() {
            lifecycle::RULES if change.is_removal() => {
                format!(
                    "Without `{}`, a wider rule may expire {}",
                    change.field,
                    lifecycle::images(&change.from)
                )
            }
            _ if change.is_removal() => return None,
            lifecycle::BASE => "The new lifecycle policy may expire images".to_owned(),
            lifecycle::RULES => format!(
                "`{}` may expire {}",
                change.field,
                lifecycle::images(&change.to)
            ),
            _ => return None,
        };
        Some(WarningCode::DataLoss.saying(format!("{loss} that other consumers still pull.")))
    }
}
