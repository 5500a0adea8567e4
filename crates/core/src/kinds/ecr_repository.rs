//! `ecr_repository`: a private container image repository.

use std::collections::BTreeSet;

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
        /// The lifecycle policy.
        LifecyclePolicy = Field {
            removable: true,
            empty_is_omitted: true,
            ..Field::setting("lifecycle_policy", Takes::Document, read_lifecycle)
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
                fields: &["lifecycle_policy"],
                to_provider: |values| {
                    readers::pruned(json!({"policy": values.get("lifecycle_policy")}))
                },
                to_spec: |state| json!({"lifecycle_policy": state["policy"]}),
            },
        ],
        ..Form::new("aws_ecr_repository", "ecr-repository")
    }),
};

fn read_exclusion(typed: &Value) -> Result<Value, String> {
    let filter = input::text(typed)?;
    check_ascii(filter.trim(), 1..=128, "._*-").map(|()| filter.trim().into())
}

/// Equal for policies that differ only in order, quoted numbers or blanks.
pub fn tidy_lifecycle(mut policy: Value) -> Value {
    fn tidy(value: &mut Value) {
        match value {
            Value::Object(members) => members.retain(|key, member| {
                if let ("rulePriority" | "countNumber", Ok(number)) =
                    (key.as_str(), input::integer(member))
                {
                    *member = number.into();
                }
                tidy(member);
                !input::is_blank(member)
            }),
            Value::Array(items) => {
                items.iter_mut().for_each(tidy);
                items.sort_by_key(|item| (item["rulePriority"].as_i64(), item.to_string()));
            }
            _ => {}
        }
    }
    tidy(&mut policy);
    policy
}

fn read_lifecycle(typed: &Value) -> Result<Value, String> {
    let policy = tidy_lifecycle(input::object(typed)?.into());
    let rules = policy["rules"]
        .as_array()
        .ok_or("needs `rules`, a list with at least one rule.")?;
    let mut priorities = BTreeSet::new();
    for rule in rules {
        let priority = rule["rulePriority"]
            .as_i64()
            .filter(|priority| *priority > 0 && priorities.insert(*priority));
        let priority = priority.ok_or("each rule needs its own positive `rulePriority`.")?;
        let needed = [
            "/selection/tagStatus",
            "/selection/countType",
            "/selection/countNumber",
            "/action/type",
        ];
        if let Some(lacking) = needed
            .iter()
            .find(|pointer| rule.pointer(pointer).is_none())
        {
            return Err(format!(
                "rule {priority} needs `{}`.",
                lacking[1..].replace('/', ".")
            ));
        }
    }
    if policy.to_string().len() > 30_720 {
        return Err("is longer than ECR's 30720 characters.".into());
    }
    Ok(policy)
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
        let message = "The new lifecycle policy may expire images that other consumers still pull.";
        (change.field.field() == "lifecycle_policy" && !change.to.is_null())
            .then(|| WarningCode::DataLoss.saying(message))
    }
}
