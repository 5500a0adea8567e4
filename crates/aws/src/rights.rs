//! The least-privilege policies for the service's own identity in one account.

use ensured_core::base::glob::glob_covers;
use ensured_core::base::input::as_list;
use ensured_core::model::account::Account;
use ensured_core::model::guardrail::{Guardrails, Rule};
use ensured_core::model::kind::Kind;
use ensured_core::policy;
use serde_json::{Value, json};

use crate::drivers;

/// Where `ensured bootstrap` puts the service's policies, which it may therefore not write.
pub const OWN_PATH: &str = "/ensured-service/";
/// The `Sid` of the one right that the service can do without.
pub const ALL_ROLES_AT_ONCE: &str = "RolesReadAtOnce";
/// Of a managed policy.
const MAX_SIZE: usize = 6144;
const ROLES_IN_A_STATEMENT: usize = 8;

/// What one set of rights is for: all that the guardrails allow, or what an exemption adds.
pub struct Reach<'a> {
    pub account: &'a Account,
    pub guardrails: Guardrails,
    /// A glob.
    pub names: &'a str,
}

impl Reach<'_> {
    /// The roles that may be handed out: those under the path, or exempt from it.
    pub fn roles_to_pass(&self) -> Value {
        let guardrails = &self.account.guardrails;
        let roles = |guardrails, names| {
            Reach {
                account: self.account,
                guardrails,
                names,
            }
            .writable("role")
        };
        let exempt = guardrails
            .exemptions
            .iter()
            .filter(|exemption| exemption.rules.contains(&Rule::PathPrefix));
        let others = exempt
            .flat_map(|exemption| exemption.names("iam_role"))
            .map(|names| roles(Guardrails::default(), names));
        let all = std::iter::once(roles(guardrails.clone(), "*")).chain(others);
        all.flat_map(|arns| as_list(&arns).to_vec()).collect()
    }

    /// The right to hand those roles to `service`.
    pub fn passing(&self, sid: &str, service: &str) -> Value {
        let passing = allow(sid, "iam", "PassRole", self.roles_to_pass());
        only_if(
            passing,
            "StringEquals",
            "iam:PassedToService",
            Some(service),
        )
    }

    /// The IAM resources of one type that may be written.
    pub fn writable(&self, resource_type: &str) -> Value {
        let path = self.guardrails.path_prefix.as_deref().unwrap_or("/");
        let arn = |rest: String| {
            self.account
                .arn("iam", None, &format!("{resource_type}{path}{rest}"))
        };
        match self.names {
            "*" => arn("*".into()).into(),
            names => json!([arn(names.into()), arn(format!("*/{names}"))]),
        }
    }
}

/// `actions` are separated by spaces.
pub fn allow(sid: &str, service: &str, actions: &str, resource: impl Into<Value>) -> Value {
    let actions: Vec<String> = actions
        .split_whitespace()
        .map(|action| format!("{service}:{action}"))
        .collect();
    json!({"Sid": sid, "Effect": "Allow", "Action": actions, "Resource": resource.into()})
}

pub fn deny(sid: &str, service: &str, actions: &str, resource: impl Into<Value>) -> Value {
    let mut statement = allow(sid, service, actions, resource);
    statement["Effect"] = "Deny".into();
    statement
}

pub fn only_if(
    mut statement: Value,
    operator: &str,
    key: &str,
    value: Option<impl Into<Value>>,
) -> Value {
    if let Some(value) = value {
        statement["Condition"][operator][key] = value.into();
    }
    statement
}

fn without(guardrails: &Guardrails, rules: &[Rule]) -> Guardrails {
    let mut left = guardrails.clone();
    for rule in rules {
        match rule {
            Rule::PermissionsBoundary => left.permissions_boundary = None,
            Rule::PathPrefix => left.path_prefix = None,
            Rule::AllowedManagedPolicies => left.allowed_managed_policies = None,
            Rule::AllowedIssuers => left.allowed_issuers = None,
            // IAM has no condition for the others.
            _ => {}
        }
    }
    left
}

fn of_kind(account: &Account, kind: &dyn Kind) -> Vec<Value> {
    let Ok(driver) = drivers::of(kind) else {
        return Vec::new();
    };
    let rights = |guardrails, names| {
        driver.rights(&Reach {
            account,
            guardrails,
            names,
        })
    };
    let mut statements = rights(account.guardrails.clone(), "*");
    for exemption in &account.guardrails.exemptions {
        for names in exemption.names(kind.schema().kind) {
            let covering = account.guardrails.exemptions.iter().filter(|other| {
                other
                    .names(kind.schema().kind)
                    .any(|glob| glob_covers(glob, names))
            });
            let rules: Vec<Rule> = covering.flat_map(|other| other.rules.clone()).collect();
            for mut added in rights(without(&account.guardrails, &rules), names) {
                if added["Effect"] == "Allow"
                    && !policy::lacking(&added, &[document(&statements)]).is_empty()
                {
                    let sid = added["Sid"].as_str().unwrap_or_default();
                    added["Sid"] = format!("{sid}Exempt{}", statements.len()).into();
                    statements.push(added);
                }
            }
        }
    }
    statements
}

pub fn statements(account: &Account, kinds: &[&dyn Kind], roles_to_assume: &[&str]) -> Vec<Value> {
    let mut all: Vec<Value> = kinds
        .iter()
        .flat_map(|kind| of_kind(account, *kind))
        .collect();
    let reading = "GetRole ListRolePolicies GetRolePolicy ListAttachedRolePolicies GetPolicy GetPolicyVersion";
    let for_doctor = allow("DoctorReadsOwnRights", "iam", reading, "*");
    if !policy::lacking(&for_doctor, &[document(&all)]).is_empty() {
        all.push(for_doctor);
    }
    for (number, roles) in roles_to_assume.chunks(ROLES_IN_A_STATEMENT).enumerate() {
        let suffix = if number == 0 {
            String::new()
        } else {
            (number + 1).to_string()
        };
        all.push(allow(
            &format!("OtherAccounts{suffix}"),
            "sts",
            // A session of EKS Pod Identity has tags, which go on to each role that it assumes.
            "AssumeRole TagSession",
            roles,
        ));
    }
    all
}

fn document(statements: &[Value]) -> Value {
    json!({"Version": "2012-10-17", "Statement": statements})
}

/// As few managed policies as hold the statements in their order.
pub fn policies(statements: Vec<Value>) -> Vec<Value> {
    let (mut full, mut open) = (Vec::new(), Vec::new());
    for statement in statements {
        open.push(statement);
        if open.len() > 1 && policy::size(&document(&open)) > MAX_SIZE {
            let next = open.split_off(open.len() - 1);
            full.push(document(&std::mem::replace(&mut open, next)));
        }
    }
    full.push(document(&open));
    full
}

/// The most that a shared role can do: anything but manage identities, or become one outside the path.
pub fn boundary(account: &Account) -> Value {
    let managing = [
        "account:*",
        "iam:*",
        "identitystore:*",
        "organizations:*",
        "sso:*",
        "sso-directory:*",
        "sts:AssumeRole",
        "sts:AssumeRoot",
    ];
    let mut statements = vec![
        json!({"Sid": "AllButIdentities", "Effect": "Allow", "NotAction": managing, "Resource": "*"}),
        allow("ReadIam", "iam", "Get* List*", "*"),
    ];
    if let Some(path) = account
        .guardrails
        .path_prefix
        .as_deref()
        .filter(|path| *path != "/")
    {
        let shared = account.arn("iam", None, &format!("role{path}*"));
        statements.push(json!({"Sid": "SharedRoles", "Effect": "Allow", "Action": ["iam:PassRole", "sts:AssumeRole"], "Resource": shared}));
    }
    let own = own_role_arns(account);
    if !as_list(&own).is_empty() {
        statements.push(json!({"Sid": "NotTheService", "Effect": "Deny", "Action": ["iam:PassRole", "sts:AssumeRole"], "Resource": own}));
    }
    document(&statements)
}

/// Under any path, which STS does not tell.
pub fn own_role_arns(account: &Account) -> Value {
    let own = account
        .own_identity
        .iter()
        .filter(|own| own.kind == "iam_role");
    own.flat_map(|own| {
        ["role/", "role/*/"].map(|path| account.arn("iam", None, &format!("{path}{}", own.name)))
    })
    .collect()
}
