//! `iam_service_linked_role`: the role that one AWS service acts through. AWS chooses its name.

use super::iam;
use crate::base::arn::Arn;
use crate::base::error::Result;
use crate::base::input::check_ascii;
use crate::model::account::Account;
use crate::model::identity::Identity;
use crate::model::kind::{Kind, Outputs, Reference};
use crate::model::object::Object;
use crate::model::schema::{Declarers, Field, Life, Location, Schema, USUAL_LAG, fields};
use crate::model::terraform::Form;

pub struct ServiceLinkedRole;

fields! {
    pub enum ServiceRoleField {
        /// The role's description.
        Description = iam::DESCRIPTION,
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "iam_service_linked_role",
    about: "The role that one AWS service acts through.",
    named: "The service, such as ecs.amazonaws.com.",
    outputs: &[
        (
            "arn",
            "Its ARN. AWS chooses it, so it is unknown until the role exists.",
        ),
        ("name", "Its name, as AWS spells it."),
        (
            "unique_id",
            "The id that AWS gives it, which is new if it is made again.",
        ),
    ],
    location: Location::Global,
    names_ignore_case: false,
    life: Life::Kept,
    lag: USUAL_LAG,
    declarers: Declarers::Many,
    fields: FIELDS,
    terraform: Some(Form {
        name_attributes: &["aws_service_name"],
        import_id: Some("arn"),
        unread: &["tags"],
        ..Form::new("aws_iam_service_linked_role", "iam-service-linked-role")
    }),
};

/// A custom suffix follows an underscore. So does the standard name of a service with a compound
/// name, such as ecs.application-autoscaling.amazonaws.com.
pub fn is_standard(service: &str, role: &str) -> bool {
    !role.contains('_') || service.split('.').count() > 3
}

impl Kind for ServiceLinkedRole {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        check_ascii(typed, 1..=128, ".-")?;
        if !typed.contains('.') {
            return Err(
                "must be the service's full name, such as ecs.amazonaws.com, and not the role's."
                    .into(),
            );
        }
        Ok(typed.to_owned())
    }

    fn predict(&self, _account: &Account, _identity: &Identity, _path: &str) -> Outputs {
        iam::outputs(None, None, None)
    }

    fn name_in(&self, arn: &Arn) -> Option<String> {
        let (service, role) = arn.iam("role/aws-service-role")?.split_once('/')?;
        is_standard(service, role).then(|| service.to_owned())
    }

    fn alias(&self, object: &Object) -> Option<Reference> {
        let name = Arn::parse(object.arn())?.iam_name("role")?.to_owned();
        Some(Reference {
            kind: "iam_role",
            account_id: None,
            name,
            passes_rights: false,
        })
    }
}
