//! `s3_bucket`: a bucket, whose policy, notifications and lifecycle rules its consumers share.

pub mod lifecycle;
pub mod notification;
mod prefix;
mod provider;

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::resource_policy;
use super::resource_policy::{ENTRIES, Limits};
use super::{readers, tags};
use crate::base::arn::Arn;
use crate::base::error::{Error, Result};
use crate::base::glob::glob_matches;
use crate::base::input::check_ascii;
use crate::base::warning::{Warning, WarningCode};
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::documents::Document;
use crate::model::identity::Identity;
use crate::model::kind::{Effect, Kind, Outputs, Reference, Sentence};
use crate::model::schema::{
    Declarers, Field, Life, Location, Schema, Shape, Takes, USUAL_LAG, fields,
};
use crate::model::statements;
use crate::model::terraform::{Form, Home};
use crate::model::values::{Item, Values};
use crate::policy;

pub const NOTIFICATIONS: &str = "notifications";
pub const LIFECYCLE_RULES: &str = "lifecycle_rules";

/// As the `aws` provider names them.
pub const BLOCKS: [&str; 4] = [
    "block_public_acls",
    "ignore_public_acls",
    "block_public_policy",
    "restrict_public_buckets",
];

const LIMITS: Limits = Limits {
    service: "S3",
    bytes: 20_480,
    statements: usize::MAX,
};

const POLICY: Document = Document {
    needed_actions: &[
        "s3:GetBucketLocation",
        "s3:GetBucketNotification",
        "s3:GetBucketPolicy",
        "s3:GetBucketPublicAccessBlock",
        "s3:GetBucketTagging",
        "s3:GetBucketVersioning",
        "s3:GetEncryptionConfiguration",
        "s3:GetLifecycleConfiguration",
        "s3:DeleteBucketPolicy",
        "s3:PutBucketNotification",
        "s3:PutBucketPolicy",
        "s3:PutLifecycleConfiguration",
    ],
    keeps_to: Some(prefix::of_statements),
    ..Document::titled("bucket policy")
};

const NOTIFYING: Document = Document {
    clash: notification::overlap,
    destination: |entry| notification::destination(entry).map(str::to_owned),
    keeps_to: Some(prefix::of_notification),
    does_less: prefix::notifies_less,
    ..Document::titled("notifications")
};

const LIFECYCLE: Document = Document {
    keeps_to: Some(prefix::of_rule),
    does_less: prefix::expires_less,
    ..Document::titled("lifecycle rules")
};

pub struct S3Bucket;

fields! {
    pub enum BucketField {
        // Before the policy, which S3 checks against it.
        /// All four of S3's blocks on public access.
        BlockPublicAccess = Field::setting("block_public_access", Takes::Flag, readers::flag).or("true"),
        /// Whether versions are kept. False suspends it.
        Versioning = Field::setting("versioning", Takes::Flag, readers::flag).or("false"),
        /// AES256, aws:kms or aws:kms:dsse.
        Algorithm = Field {
            empty_is_omitted: true,
            ..Field::setting("sse_algorithm", Takes::Text, |typed| readers::one_of(typed, &["AES256", "aws:kms", "aws:kms:dsse"])).or("AES256")
        },
        /// The key for aws:kms: its ARN, its id or an alias.
        Key = Field {
            removable: true,
            empty_is_omitted: true,
            written_whole: true,
            written_with: Some("sse_algorithm"),
            ..Field::setting("kms_key_id", Takes::Text, readers::key)
        },
        Policy = statements::REST,
        /// Statements of its policy, by a key of your own.
        PolicyStatements = statements::field(ENTRIES, "policy", &POLICY, statements::read_for_resource),
        /// Whether all events also go to EventBridge.
        EventBridge = Field { written_whole: true, ..Field::setting("eventbridge", Takes::Flag, readers::flag).or("false") },
        /// Where events go, by a key of your own. No event may match two.
        Notifications = Field {
            written_with: Some("eventbridge"),
            object: Some(&notification::TYPE),
            ..Field::entries(NOTIFICATIONS, Shape::Map(check_id), Takes::Document, notification::read, &NOTIFYING)
        },
        /// Lifecycle rules, by a key of your own. They act on other consumers' objects too.
        LifecycleRules = Field {
            object: Some(&lifecycle::TYPE),
            ..Field::entries(LIFECYCLE_RULES, Shape::Map(check_id), Takes::Document, lifecycle::read, &LIFECYCLE)
        },
        /// Tags.
        Tags = Field { written_whole: true, ..tags::FIELD },
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "s3_bucket",
    about: "An S3 bucket, with its policy, notifications and lifecycle rules.",
    named: "The bucket's name.",
    outputs: &[
        ("arn", "Its ARN."),
        ("name", "Its name, as AWS spells it."),
        ("region", "Its region."),
    ],
    location: Location::Regional,
    names_ignore_case: false,
    life: Life::Kept,
    lag: USUAL_LAG,
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form {
        name_attributes: &["bucket"],
        output_aliases: &[("bucket", "name")],
        home: Home::Anywhere,
        companions: provider::COMPANIONS,
        ..Form::new("aws_s3_bucket", "s3-bucket")
    }),
};

fn check_id(id: &str) -> Result<(), String> {
    match (1..=255).contains(&id.len()) && id == id.trim() && !id.contains(char::is_control) {
        true => Ok(()),
        false => Err("must be one line of 1 to 255 bytes, with no space at either end.".into()),
    }
}

/// A flag if all four of [`BLOCKS`] agree. A mix equals no spec, and is kept so that it can be put back.
pub fn blocking(flags: [bool; 4]) -> Value {
    match flags.iter().all(|flag| *flag == flags[0]) {
        true => flags[0].into(),
        false => BLOCKS.into_iter().zip(flags).collect(),
    }
}

pub fn blocks_of(blocking: &Value) -> [bool; 4] {
    BLOCKS.map(|name| *blocking == true || blocking[name] == true)
}

pub fn outputs(account: &Account, name: &str, region: Option<&str>) -> Outputs {
    Outputs::from_iter([
        (
            "arn".into(),
            json!(format!("arn:{}:s3:::{name}", account.partition)),
        ),
        ("name".into(), json!(name)),
        ("region".into(), json!(region)),
    ])
}

fn check_resources(name: &str, values: &Values) -> Result<()> {
    for (key, entry) in values.parts(ENTRIES) {
        let mut resources = policy::statements(entry)
            .iter()
            .flat_map(|statement| policy::texts(&statement["Resource"]));
        let is_other = |resource: &String| {
            Arn::parse(resource).is_some_and(|arn| {
                !S3Bucket
                    .name_in(&arn)
                    .is_some_and(|glob| glob_matches(&glob, name, false))
            })
        };
        if let Some(other) = resources.find(is_other) {
            let why = format!(
                "names {other}, but a bucket's policy speaks only of that bucket and its objects."
            );
            return Err(Error::invalid(&format!("spec.{ENTRIES}.{key}"), why));
        }
    }
    Ok(())
}

impl Kind for S3Bucket {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn admits(&self, part: &Item) -> Option<(String, Vec<String>)> {
        let destination = SCHEMA.field(&part.address)?.document?.destination;
        Some((
            destination(&part.value)?,
            vec!["receive its events".to_owned()],
        ))
    }

    fn unseen_access(&self) -> Option<&'static str> {
        Some("ACLs, access points, replication and presigned URLs")
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        if typed.contains([':', '/']) {
            return Err("must be the bucket's name alone, not an ARN or a URL.".into());
        }
        check_ascii(typed, 3..=63, ".-")?;
        let is_plain = |c: char| c.is_ascii_alphanumeric();
        let is_framed = typed
            .split('.')
            .all(|label| label.starts_with(is_plain) && label.ends_with(is_plain));
        if !is_framed || typed != typed.to_lowercase() || typed.parse::<Ipv4Addr>().is_ok() {
            return Err(format!(
                "`{typed}` must be lower-case letters and digits, with . or - only between them, and no IP address."
            ));
        }
        Ok(typed.to_owned())
    }

    fn predict(&self, account: &Account, identity: &Identity, _path: &str) -> Outputs {
        outputs(account, &identity.name, identity.region.as_deref())
    }

    /// Access points and jobs have a region and an account in their ARNs. Buckets have neither.
    fn name_in(&self, arn: &Arn) -> Option<String> {
        let is_bucket = arn.service == "s3" && arn.account.is_empty();
        arn.resource
            .split('/')
            .next()
            .filter(|_| is_bucket)
            .map(str::to_owned)
    }

    fn has_unique_id(&self) -> bool {
        false
    }

    fn check_limits(&self, _account: &Account, values: &Values) -> Result<()> {
        LIMITS.check(&SCHEMA, values)?;
        for (field, most) in [(NOTIFICATIONS, 100), (LIFECYCLE_RULES, 1000)] {
            let count = values.parts(field).count();
            if count > most {
                return Err(Error::invalid(
                    &format!("spec.{field}"),
                    format!("{count} are over S3's {most}. Drop some."),
                ));
            }
        }
        tags::check_count(values)
    }

    fn check_for_name(&self, name: &str, values: &Values) -> Result<()> {
        if values.has("kms_key_id")
            && values
                .text("sse_algorithm")
                .is_none_or(|word| word == "AES256")
        {
            let why = "counts only where `sse_algorithm` is aws:kms or aws:kms:dsse. Set that, or put `kms_key_id` in `remove`.";
            return Err(Error::invalid("spec.kms_key_id", why));
        }
        check_resources(name, values)
    }

    fn effect(&self, change: &Change) -> Effect {
        match change.field.field() {
            "block_public_access" => Effect::narrows_if(change.to == true),
            _ => resource_policy::effect(&SCHEMA, change),
        }
    }

    fn references(&self, values: &Values) -> Vec<Reference> {
        let destinations = values.parts(NOTIFICATIONS).filter_map(|(_, entry)| {
            let arn = Arn::parse(notification::destination(entry)?)?;
            match arn.service {
                "sqs" => Some(Reference::to("sqs_queue", &arn)),
                "sns" => Some(Reference::to("sns_topic", &arn)),
                _ => None,
            }
        });
        let mut all = resource_policy::references(&SCHEMA, values);
        all.extend(destinations.chain(readers::key_reference(values.text("kms_key_id"))));
        all
    }

    fn tell(&self, change: &Change, is_new: bool) -> Vec<Sentence> {
        match change.field.field() {
            "block_public_access" if !is_new && change.to == true => {
                vec![Sentence::taking(
                    "Everyone loses what a public policy or ACL allows.",
                )]
            }
            "block_public_access" if !is_new && change.from == true => {
                vec![Sentence::giving(
                    "Everyone may gain what a public policy or ACL allows.",
                )]
            }
            _ => Vec::new(),
        }
    }

    fn caution(&self, change: &Change) -> Option<Warning> {
        let loss = match change.field.field() {
            LIFECYCLE_RULES => format!("`{}` {}", change.field, lifecycle::loss(&change.to)?),
            "versioning" if change.to == false => {
                "Versioning is suspended: from now on, what is overwritten or deleted is gone."
                    .into()
            }
            _ => return None,
        };
        Some(WarningCode::DataLoss.saying(loss))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_name_gives_the_clean_one() {
        for (typed, clean) in [("a.b-c", "a.b-c"), ("123", "123")] {
            assert_eq!(S3Bucket.read_name(typed).unwrap(), clean);
        }
    }

    #[test]
    fn a_name_that_aws_would_not_take_is_refused_with_its_cause() {
        for (typed, cause) in [
            ("s3://uploads", "name alone"),
            ("Uploads", "lower-case"),
            ("a..b", "between them"),
            ("10.0.0.1", "IP address"),
        ] {
            let why = S3Bucket.read_name(typed).unwrap_err();
            assert!(why.contains(cause), "{why}");
        }
    }
}
