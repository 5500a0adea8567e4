//! `iam_policy`: a customer managed policy.

use serde_json::{Value, json};

use super::{iam, tags};
use crate::base::arn::Arn;
use crate::base::error::{Error, Result};
use crate::base::input::check_ascii;
use crate::model::account::Account;
use crate::model::documents::Document;
use crate::model::guardrail;
use crate::model::guardrail::Rule;
use crate::model::identity::Identity;
use crate::model::kind::{Kind, Outputs, Subject};
use crate::model::schema::{
    Compare, Declarers, Field, Life, Location, Schema, Takes, USUAL_LAG, fields,
};
use crate::model::statements;
use crate::model::terraform::Form;
use crate::model::values::Values;
use crate::policy;
use crate::policy::Usage;

const MAX_SIZE: usize = 6144;
const POLICY: Document = Document {
    placeholder: Some(|| json!({"Action": "sts:GetCallerIdentity", "Resource": "*"})),
    ..Document::titled("policy")
};

pub struct IamPolicy;

fields! {
    pub enum PolicyField {
        /// The whole document. Consumers that each add to it use policy_statements instead.
        Policy = Field {
            compare: Compare::Policy,
            required: true,
            removable: true,
            reaches_users: true,
            written_whole: true,
            ..Field::setting("policy", Takes::Document, read_document)
        },
        /// Statements of its policy, by a key of your own.
        PolicyStatements = Field {
            reaches_users: true,
            ..statements::field("policy_statements", "policy", &POLICY, read_entry)
        },
        /// The path, such as /shared/.
        Path = Field {
            read: read_path,
            ..iam::PATH
        },
        /// The policy's description.
        Description = Field {
            immutable: true,
            read: iam::read_any_description,
            removable: false,
            empty_is_omitted: true,
            ..iam::DESCRIPTION
        },
        /// Tags.
        Tags = tags::FIELD,
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "iam_policy",
    about: "A customer managed policy.",
    named: "The policy's name.",
    outputs: &[
        ("arn", "Its ARN."),
        ("name", "Its name, as AWS spells it."),
        (
            "unique_id",
            "The id that AWS gives it, which is new if it is made again.",
        ),
    ],
    location: Location::Global,
    names_ignore_case: true,
    life: Life::Collected,
    lag: USUAL_LAG,
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form {
        import_id: Some("arn"),
        output_aliases: &[("policy_id", "unique_id")],
        ..Form::new("aws_iam_policy", "iam-policy")
    }),
};

fn read_document(typed: &Value) -> Result<Value, String> {
    let document = policy::read(typed, Usage::Permissions)?;
    if document["Version"] != "2012-10-17" {
        return Err("a managed policy needs \"Version\": \"2012-10-17\".".into());
    }
    Ok(document)
}

fn read_entry(typed: &Value) -> Result<Value, String> {
    statements::read(typed, Usage::Permissions)
}

fn read_path(typed: &Value) -> Result<Value, String> {
    let path = iam::read_path(typed)?;
    check_ascii(path.as_str().unwrap_or_default(), 1..=512, "_+=,.@-/").map(|()| path)
}

impl Kind for IamPolicy {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        iam::read_name(typed, 128)
    }

    fn predict(&self, account: &Account, identity: &Identity, path: &str) -> Outputs {
        iam::predict(account, "policy", path, &identity.name)
    }

    fn name_in(&self, arn: &Arn) -> Option<String> {
        arn.iam_name("policy")
            .filter(|_| arn.account != "aws")
            .map(str::to_owned)
    }

    fn check_limits(&self, _account: &Account, values: &Values) -> Result<()> {
        match statements::joined_size(&SCHEMA, values) {
            size if size > MAX_SIZE => Err(Error::invalid(
                if values.has("policy") {
                    "spec.policy"
                } else {
                    "spec.policy_statements"
                },
                format!("{size} characters are over IAM's {MAX_SIZE}. Split the policy."),
            )),
            _ => tags::check_count(values),
        }
    }

    fn guard(
        &self,
        account: &Account,
        name: &str,
        values: &Values,
        subject: Subject,
    ) -> Result<()> {
        account
            .guardrails
            .on(&SCHEMA, name)
            .check_path(values, subject)
    }

    fn protect(&self, account: &Account, name: &str) -> Result<()> {
        if account.guardrails.is_boundary(name) {
            let why =
                format!("{name} is the boundary that this account requires. Manage it elsewhere.");
            return Err(guardrail::refusal(Rule::BoundaryPolicy, why));
        }
        Ok(())
    }

    fn is_privileged(&self, values: &Values) -> bool {
        policy::allows_all_of_iam(&statements::join(&SCHEMA, values))
    }
}
