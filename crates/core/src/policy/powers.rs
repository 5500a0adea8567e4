//! The rights with which an identity can get more rights.
//!
//! Only the action counts. A resource or a condition may hold such a right to something harmless, and a
//! Deny may cancel it, but each of those can change outside this document.

use serde_json::Value;

use super::{statements, texts};
use crate::base::glob::{glob_covers, glob_matches};

/// Every action of these changes identities or what they may do, unless it only reads.
const SERVICES: [&str; 8] = [
    "iam",
    "organizations",
    "account",
    "sso",
    "sso-directory",
    "identitystore",
    "rolesanywhere",
    "controltower",
];

const READS: [&str; 6] = ["get", "list", "describe", "simulate", "generate", "search"];

/// These become another role, or run the caller's code under one that is in place already, with no `iam:PassRole`.
const ACTIONS: [&str; 38] = [
    "sts:AssumeRole",
    "sts:AssumeRoot",
    "lambda:UpdateFunctionCode",
    "lambda:UpdateFunctionConfiguration",
    "ssm:SendCommand",
    "ssm:StartSession",
    "ssm:ResumeSession",
    "ssm:CreateAssociation",
    "ssm:CreateAssociationBatch",
    "ssm:UpdateAssociation",
    "ssm:StartAutomationExecution",
    "ssm:RegisterTaskWithMaintenanceWindow",
    "ec2:ModifyInstanceAttribute",
    "ec2:CreateLaunchTemplateVersion",
    "ec2-instance-connect:SendSSHPublicKey",
    "ec2-instance-connect:SendSerialConsoleSSHPublicKey",
    "ecs:ExecuteCommand",
    "eks:CreateAccessEntry",
    "eks:UpdateAccessEntry",
    "eks:AssociateAccessPolicy",
    "cloudformation:UpdateStack",
    "cloudformation:UpdateStackSet",
    "cloudformation:CreateChangeSet",
    "cloudformation:ExecuteChangeSet",
    "codebuild:StartBuild",
    "codebuild:StartBuildBatch",
    "codebuild:UpdateProject",
    "codestar:AssociateTeamMember",
    "glue:UpdateDevEndpoint",
    "glue:UpdateJob",
    "sagemaker:CreatePresignedNotebookInstanceUrl",
    "sagemaker:CreatePresignedDomainUrl",
    "sagemaker:UpdateNotebookInstance",
    "sagemaker:UpdateNotebookInstanceLifecycleConfig",
    "states:UpdateStateMachine",
    "apprunner:UpdateService",
    "elasticmapreduce:AddJobFlowSteps",
    "elasticbeanstalk:UpdateEnvironment",
];

pub fn is_power(pattern: &str) -> bool {
    let pattern = pattern.to_lowercase();
    let (service, name) = pattern.split_once(':').unwrap_or((&pattern, "*"));
    let is_of_identities = SERVICES.iter().any(|it| glob_matches(service, it, false));
    (is_of_identities && !READS.iter().any(|verb| name.starts_with(verb)))
        || ACTIONS.iter().any(|it| glob_matches(&pattern, it, true))
}

/// The first power that an identity's statement allows, as it reads in a sentence.
pub fn power_in(statement: &Value) -> Option<String> {
    // One that names principals gives rights on its resource, and none to it.
    let is_of_a_resource =
        !statement["Principal"].is_null() || !statement["NotPrincipal"].is_null();
    if statement["Effect"] == "Deny" || is_of_a_resource {
        return None;
    }
    if statement["NotAction"].is_null() {
        return texts(&statement["Action"]).find(|action| is_power(action));
    }
    let spared = Vec::from_iter(texts(&statement["NotAction"]).map(|it| it.to_lowercase()));
    let all = SERVICES.map(|service| format!("{service}:*"));
    let mut all = all.iter().map(String::as_str).chain(ACTIONS);
    let left = all.find(|power| {
        !spared
            .iter()
            .any(|glob| glob_covers(glob, &power.to_lowercase()))
    });
    left.map(|power| format!("{power}, by NotAction"))
}

pub fn first_power(document: &Value) -> Option<String> {
    statements(document).iter().find_map(power_in)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn allowing(member: &str, actions: Value) -> Option<String> {
        power_in(&json!({"Effect": "Allow", member: actions, "Resource": "*"}))
    }

    #[test]
    fn not_action_is_a_power_unless_it_spares_every_one() {
        let mut spared =
            Vec::from_iter(SERVICES.map(|service| format!("{}:*", service.to_uppercase())));
        let left = allowing("NotAction", json!(spared));
        assert_eq!(left.unwrap(), "sts:AssumeRole, by NotAction");

        spared.extend(ACTIONS.map(str::to_owned));
        assert_eq!(allowing("NotAction", json!(spared)), None);
        spared[0] = "iam:Create*".into();
        assert_eq!(
            allowing("NotAction", json!(spared)).unwrap(),
            "iam:*, by NotAction"
        );
    }

    #[test]
    fn a_deny_and_a_resources_own_statement_give_no_power() {
        for statement in [
            json!({"Effect": "Deny", "Action": "*", "Resource": "*"}),
            json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "a.com"}}),
        ] {
            assert_eq!(power_in(&statement), None);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(24), failure_persistence: None, ..ProptestConfig::with_cases(500) })]

        #[test]
        fn no_wildcard_or_letter_case_hides_a_power(
            action in prop::sample::select([&ACTIONS[..], &["iam:PassRole", "iam:PutRolePolicy", "sso:CreateAccountAssignment"]].concat()),
            disguises in prop::collection::vec(0..8, 60),
        ) {
            let (service, name) = action.split_once(':').unwrap();
            let disguise = |(letter, how): (char, i32)| match how {
                0 => '*',
                1 => '?',
                2 | 3 => letter.to_ascii_uppercase(),
                _ => letter.to_ascii_lowercase(),
            };
            let pattern = format!("{service}:{}", String::from_iter(name.chars().zip(disguises).map(disguise)));
            prop_assert_eq!(allowing("Action", json!(["s3:GetObject", pattern])), Some(pattern));
        }
    }
}
