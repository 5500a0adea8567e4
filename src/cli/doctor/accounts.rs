//! The checks that read AWS: the credentials, and each account's role, rights and guardrails.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use ensured_aws::{Connection, Lane, Session, drivers, rights};
use ensured_core::base::error::{Code, Result};
use ensured_core::kinds::iam_policy::IamPolicy;
use ensured_core::kinds::iam_role::IamRole;
use ensured_core::model::account::Account;
use ensured_core::model::identity::DEFAULT;
use ensured_core::model::kind::Kind;
use ensured_core::model::statements;
use ensured_core::policy;
use serde_json::Value;

use super::Report;
use crate::config::file::{AccountConfig, Config};

const BOOTSTRAP: &str = "Apply what `ensured bootstrap` prints for this configuration file.";

pub async fn reach(
    name: &str,
    settings: &AccountConfig,
    patience: Duration,
) -> Result<(Account, Arc<Connection>)> {
    let connection = Arc::new(
        Connection::new(&Connection::base().await, name, &settings.access(patience)).await,
    );
    let caller_arn = session(&connection, None).caller_arn().await?;
    let account = settings.unreached().reached_as(&caller_arn);
    Ok((
        account.ok_or_else(|| Code::CloudRefused.because("STS gave no ARN."))?,
        connection,
    ))
}

pub fn session(connection: &Arc<Connection>, region: Option<String>) -> Session {
    Session::new(connection.clone(), region, Lane::alone(), None)
}

fn acting_as(account: &Account) -> String {
    let identity = account
        .own_identity
        .as_ref()
        .map_or("the root user".into(), ToString::to_string);
    format!("{identity} in {}", account.id)
}

pub async fn check(
    report: &mut Report,
    config: &Config,
    only: Option<&str>,
    homes: &[(String, String)],
    patience: Duration,
) {
    match reach(DEFAULT, &AccountConfig::default(), patience).await {
        Ok((own, _)) => report.ok("credentials", acting_as(&own)),
        Err(error)
            if error.detail.contains("Signature expired")
                || error.detail.contains("not yet current") =>
        {
            return report.fail(
                "clock",
                error,
                "Synchronise this machine's clock, as AWS refuses its signatures.",
            );
        }
        Err(error) => {
            return report.fail(
                "credentials",
                error,
                "Give the service its role, or a profile that assumes it.",
            );
        }
    }
    for (name, settings) in config
        .accounts
        .iter()
        .filter(|(name, _)| only.is_none_or(|only| only == *name))
    {
        let check = format!("account {name}");
        let (account, connection) = match reach(name, settings, patience).await {
            Ok(reached) => reached,
            Err(error) => {
                report.fail(
                    &check,
                    error,
                    &format!("Check its `role_arn` and `external_id`. {BOOTSTRAP}"),
                );
                continue;
            }
        };
        match homes
            .iter()
            .find(|(stored, id)| (stored == name) != (*id == account.id))
        {
            Some((stored, id)) => report.fail(
                &check,
                format!(
                    "it reaches {}, but the resources of `{stored}` are recorded in {id}",
                    account.id
                ),
                "Correct the credentials or the file: one name stands for one AWS account.",
            ),
            None => report.ok(&check, acting_as(&account)),
        }
        if let Some(Err(error)) = connection
            .default_region
            .as_ref()
            .map(|region| account.check_region(region))
        {
            report.fail(
                &check,
                error,
                "Correct AWS_REGION, or the account's `region`.",
            );
        }
        let aws = session(&connection, None);
        let assumes = if settings.role_arn.is_none() {
            config.roles_to_assume()
        } else {
            Vec::new()
        };
        let needed = rights::statements(&account, &settings.kinds, &assumes);
        check_rights(
            report,
            &format!("rights in {name}"),
            &aws,
            &account,
            &needed,
        )
        .await;
        check_guardrails(report, &format!("guardrails of {name}"), &aws, &account).await;
    }
    for warning in config.warnings() {
        report.fail(
            "blueprints",
            warning,
            "Bring the blueprint within the guardrails.",
        );
    }
}

async fn read_policy(aws: &Session, arn: &str) -> Result<Option<Value>> {
    let found = drivers::of(&IamPolicy)?
        .observe(aws, arn, Some(arn))
        .await?;
    Ok(found.map(|policy| statements::join(IamPolicy.schema(), &policy.values)))
}

/// The role's policies, and its boundary.
async fn granted(aws: &Session, role: &str) -> Result<(Vec<Value>, Option<Value>)> {
    let values = drivers::of(&IamRole)?
        .observe(aws, role, None)
        .await?
        .unwrap_or_default()
        .values;
    let mut policies: Vec<Value> = values
        .parts("inline_policies")
        .map(|(_, policy)| policy.clone())
        .collect();
    for (arn, _) in values.parts("managed_policy_arns") {
        policies.extend(read_policy(aws, arn).await?);
    }
    match values.text("permissions_boundary") {
        Some(arn) => Ok((policies, read_policy(aws, arn).await?)),
        None => Ok((policies, None)),
    }
}

async fn check_rights(
    report: &mut Report,
    check: &str,
    aws: &Session,
    account: &Account,
    needed: &[Value],
) {
    let Some(role) = account
        .own_identity
        .as_ref()
        .filter(|own| own.kind == "iam_role")
    else {
        let cure = format!("Run the service as a role. {BOOTSTRAP} `--live` tests any identity.");
        return report.warn(
            check,
            "they are not checked, as the identity is no role",
            &cure,
        );
    };
    let (policies, boundary) = match granted(aws, &role.name).await {
        Ok(granted) => granted,
        Err(error) => return report.fail(check, error, BOOTSTRAP),
    };
    let lacking = |is_optional: bool| {
        let is_meant = |it: &&Value| {
            it["Effect"] == "Allow" && (it["Sid"] == rights::ALL_ROLES_AT_ONCE) == is_optional
        };
        let actions = needed.iter().filter(is_meant).flat_map(|statement| {
            let capped = boundary
                .iter()
                .flat_map(|boundary| policy::lacking(statement, std::slice::from_ref(boundary)));
            policy::lacking(statement, &policies)
                .into_iter()
                .chain(capped)
        });
        Vec::from_iter(actions.collect::<BTreeSet<_>>()).join(", ")
    };
    match lacking(false).as_str() {
        "" => report.ok(
            check,
            "its policies allow all that it needs. Only `--live` meets an organization's policies",
        ),
        lacking => report.fail(check, format!("it lacks {lacking}"), BOOTSTRAP),
    }
    if !lacking(true).is_empty() {
        let detail = format!(
            "it lacks {}, so a plan of many roles reads each by itself, which is slow",
            lacking(true)
        );
        report.warn(check, detail, BOOTSTRAP);
    }
    if boundary.is_none() && policies.iter().any(policy::allows_all_of_iam) {
        report.warn(
            check,
            "it may do anything in IAM, so only the registry's own guardrails hold",
            BOOTSTRAP,
        );
    }
}

async fn check_guardrails(report: &mut Report, check: &str, aws: &Session, account: &Account) {
    let guardrails = &account.guardrails;
    match &guardrails.permissions_boundary {
        None => report.warn(
            check,
            "no boundary is required, so any token that can write a role can become an administrator",
            &format!("Set `permissions_boundary`. {BOOTSTRAP}"),
        ),
        Some(arn) => match read_policy(aws, arn).await {
            Ok(Some(boundary)) if policy::allows_all_of_iam(&boundary) && policy::keeps_denies(&boundary, &Value::Null) => {
                report.fail(check, format!("the boundary {arn} allows all of IAM, and so limits nothing"), BOOTSTRAP)
            }
            Ok(Some(_)) => report.ok(check, format!("every role must keep {arn}")),
            Ok(None) => report.fail(check, format!("the boundary {arn} does not exist, so no role can be made"), BOOTSTRAP),
            Err(error) => report.fail(check, error, BOOTSTRAP),
        },
    }
    if guardrails.allowed_principals.is_none() {
        report.warn(
            check,
            "a role may trust any AWS account",
            "List yours, and the services, in `allowed_principals`.",
        );
    }
    if guardrails.allowed_subjects.is_none()
        && guardrails
            .allowed_issuers
            .as_ref()
            .is_some_and(|all| !all.is_empty())
    {
        report.warn(
            check,
            "a role may trust a stranger at an allowed issuer",
            "Set `allowed_subjects`.",
        );
    }
    for exemption in &guardrails.exemptions {
        report.ok(
            check,
            format!(
                "{} is exempt: {}",
                exemption.resources.join(", "),
                exemption.reason
            ),
        );
    }
}
