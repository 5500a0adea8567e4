//! `kms_key`: a symmetric key, known by an alias, whose policy its consumers share.

use serde_json::{Value, json};

use super::resource_policy;
use super::resource_policy::{ENTRIES, Limits};
use super::{readers, tags};
use crate::Time;
use crate::base::arn::Arn;
use crate::base::error::Result;
use crate::base::input;
use crate::base::input::check_ascii;
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::documents::Document;
use crate::model::identity::Identity;
use crate::model::kind::{Effect, Kind, Outputs, Reference};
use crate::model::object::Halt;
use crate::model::schema::{Declarers, Field, Life, Location, Schema, Takes, USUAL_LAG, fields};
use crate::model::statements;
use crate::model::terraform::{Companion, Form, Link};
use crate::model::values::Values;

const PREFIX: &str = "alias/";

/// Says which alias a key was made for, so that one whose creation was cut short is found again.
pub const ALIAS_TAG: &str = "ensured:alias";

const LIMITS: Limits = Limits {
    service: "KMS",
    bytes: 32_768,
    statements: usize::MAX,
};

const POLICY: Document = Document {
    placeholder: Some(
        || json!({"Principal": {"AWS": "*"}, "Action": "kms:Encrypt", "Resource": "*"}),
    ),
    needed_actions: &[
        "kms:DescribeKey",
        "kms:GetKeyPolicy",
        "kms:GetKeyRotationStatus",
        "kms:ListResourceTags",
        "kms:PutKeyPolicy",
    ],
    ..Document::titled("key policy")
};

pub struct KmsKey;

fields! {
    pub enum KeyField {
        /// The key's description.
        Description = Field { removable: true, ..Field::setting("description", Takes::Text, read_description) },
        /// Whether KMS renews the key material each year.
        Rotation = Field::setting("enable_key_rotation", Takes::Flag, readers::flag).or("false"),
        Policy = statements::REST,
        /// Statements of its policy, by a key of your own.
        PolicyStatements = statements::field(ENTRIES, "policy", &POLICY, statements::read_for_resource),
        /// Tags.
        Tags = tags::FIELD,
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "kms_key",
    about: "A symmetric KMS key, known by its alias.",
    named: "The key's alias, such as alias/shared.",
    outputs: &[
        ("arn", "The key's ARN, which is unknown until it exists."),
        ("key_id", "The key's id, which is unknown until it exists."),
        ("name", "Its alias."),
        ("alias_arn", "The alias's ARN."),
    ],
    location: Location::Regional,
    names_ignore_case: false,
    life: Life::Kept,
    lag: USUAL_LAG,
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form {
        companions: &[
            Companion {
                resource: "aws_kms_key",
                link: Link::FromMain("target_key_id"),
                id: "key_id",
                fields: &[
                    "description",
                    "enable_key_rotation",
                    "policy",
                    ENTRIES,
                    "tags",
                ],
                to_provider: |values| {
                    let mut key = values.to_spec(&SCHEMA);
                    key.remove(ENTRIES);
                    key.insert("policy".into(), statements::join(&SCHEMA, values));
                    key.into()
                },
                to_spec: |key| {
                    let description = Some(&key["description"]).filter(|text| *text != "");
                    json!({"description": description, "enable_key_rotation": key["enable_key_rotation"], "tags": key["tags"]})
                },
            },
            Companion::policy("aws_kms_key_policy", "key_id", "key_id", |_| Value::Null),
        ],
        id_output: Some("key_id"),
        ..Form::new("aws_kms_alias", "kms-key")
    }),
};

fn read_description(typed: &Value) -> Result<Value, String> {
    let text = input::text(typed)?;
    match text.chars().count() {
        0 => Ok(Value::Null),
        1..=8192 => Ok(text.into()),
        length => Err(format!("is {length} characters long, and KMS allows 8192.")),
    }
}

pub fn outputs(
    account: &Account,
    region: Option<&str>,
    alias: &str,
    key_id: Option<&str>,
) -> Outputs {
    let arn = |resource: &str| account.arn("kms", region, resource);
    Outputs::from_iter([
        (
            "arn".into(),
            json!(key_id.map(|id| arn(&format!("key/{id}")))),
        ),
        ("key_id".into(), json!(key_id)),
        ("name".into(), json!(alias)),
        ("alias_arn".into(), json!(arn(alias))),
    ])
}

/// For a key whose `KeyState` is `state`.
pub fn halt(state: &str, deletion: Option<Time>, arn: &str) -> Option<Halt> {
    let region = Arn::parse(arn).map_or("", |it| it.region);
    let command = |verb: &str| format!("`aws kms {verb} --region {region} --key-id {arn}`");
    let date = deletion.map(|at| at.format(" on %Y-%m-%d at %H:%M UTC").to_string());
    let disabled =
        |why: String| Halt::Disabled(format!("It encrypts and decrypts nothing, as {why}."));
    Some(match state {
        "PendingDeletion" | "PendingReplicaDeletion" => Halt::PendingDeletion(format!(
            "AWS will delete it{}, and all that it has encrypted is then lost. To keep it, run {}, and then the same with `enable-key`.",
            date.unwrap_or_default(),
            command("cancel-key-deletion"),
        )),
        "Disabled" => disabled(format!(
            "someone has disabled it. To use it again, run {}",
            command("enable-key")
        )),
        "PendingImport" => disabled("it has no key material. Import that".into()),
        "Unavailable" => disabled("its key store is disconnected. Connect that".into()),
        _ => return None,
    })
}

impl Kind for KmsKey {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn unseen_access(&self) -> Option<&'static str> {
        Some("The key's grants, which AWS services make as they need them")
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        if typed.starts_with("arn:") || uuid::Uuid::try_parse(typed).is_ok() {
            return Err(
                "must be an alias, such as alias/shared. A key that has none needs one first."
                    .into(),
            );
        }
        let stem = typed.strip_prefix(PREFIX).unwrap_or(typed);
        if stem.starts_with("aws/") {
            return Err("AWS keeps alias/aws/… for keys that it manages itself.".into());
        }
        check_ascii(stem, 1..=256 - PREFIX.len(), "/_-").map(|()| format!("{PREFIX}{stem}"))
    }

    fn predict(&self, account: &Account, identity: &Identity, _path: &str) -> Outputs {
        outputs(account, identity.region.as_deref(), &identity.name, None)
    }

    fn name_in(&self, arn: &Arn) -> Option<String> {
        (arn.service == "kms" && arn.resource.starts_with(PREFIX)).then(|| arn.resource.to_owned())
    }

    fn check_limits(&self, _account: &Account, values: &Values) -> Result<()> {
        LIMITS.check(&SCHEMA, values)?;
        tags::check_count_beside(values, 2)
    }

    fn effect(&self, change: &Change) -> Effect {
        resource_policy::effect(&SCHEMA, change)
    }

    fn references(&self, values: &Values) -> Vec<Reference> {
        resource_policy::references(&SCHEMA, values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_name_gives_the_clean_one() {
        for (typed, clean) in [
            ("shared", "alias/shared"),
            ("alias/team/shared", "alias/team/shared"),
        ] {
            assert_eq!(KmsKey.read_name(typed).unwrap(), clean);
        }
    }

    #[test]
    fn a_name_that_aws_would_not_take_is_refused_with_its_cause() {
        for (typed, cause) in [
            ("alias/aws/s3", "manages itself"),
            ("0b0e6f0c-5a54-4a0e-9d0b-6f1f4f3f7a11", "must be an alias"),
        ] {
            let why = KmsKey.read_name(typed).unwrap_err();
            assert!(why.contains(cause), "{why}");
        }
    }

    #[test]
    fn only_a_state_that_waiting_will_not_end_is_a_halt() {
        let arn = "arn:aws:kms:eu-west-1:123456789012:key/1";
        let doomed = halt("PendingDeletion", "2030-02-01T08:30:00Z".parse().ok(), arn).unwrap();
        assert!(matches!(doomed, Halt::PendingDeletion(_)));
        for words in [
            "on 2030-02-01 at 08:30 UTC",
            &format!("cancel-key-deletion --region eu-west-1 --key-id {arn}`"),
        ] {
            assert!(doomed.words().contains(words), "{doomed:?}");
        }
        for state in ["Disabled", "PendingImport", "Unavailable"] {
            assert!(matches!(halt(state, None, arn), Some(Halt::Disabled(_))));
        }
        for state in ["Enabled", "Creating", "Updating"] {
            assert_eq!(halt(state, None, arn), None);
        }
    }
}
