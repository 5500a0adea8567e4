//! Whether a Deny in a resource's policy would hit the service itself, which could then not take it back.

use serde_json::{Value, json};

use crate::base::arn::Arn;
use crate::base::glob::glob_matches;
use crate::model::account::Account;
use crate::policy::{as_account, texts};

/// The first of `needed` that `statement` may deny to the service, on the resource `arn` if that is known.
pub(super) fn denied<'a>(
    account: &Account,
    arn: Option<&str>,
    needed: &[&'a str],
    statement: &Value,
) -> Option<&'a str> {
    let covers = |key: &str, name: &str| {
        let lists = |key: &str| texts(&statement[key]).any(|glob| glob_matches(&glob, name, true));
        if statement[key].is_null() {
            !lists(&format!("Not{key}"))
        } else {
            lists(key)
        }
    };
    let applies = statement["Effect"] == "Deny"
        && names_service(account, &statement["Principal"])
        && arn.is_none_or(|arn| covers("Resource", arn))
        && !conditions(statement)
            .any(|(operator, key, values)| spares(account, operator, &key, values));
    needed
        .iter()
        .copied()
        .find(|action| applies && covers("Action", action))
}

/// The condition that keeps a Deny off the service, under whatever path it is.
pub(super) fn sparing(account: &Account) -> Value {
    let resources = match &account.own_identity {
        Some(own) => Vec::from(
            ["", "*/"]
                .map(|path| format!("{}/{path}{}", own.kind.trim_start_matches("iam_"), own.name)),
        ),
        None => vec!["root".to_owned()],
    };
    let arns = Vec::from_iter(resources.iter().map(|it| account.arn("iam", None, it)));
    json!({"ArnNotLike": {"aws:PrincipalArn": arns}})
}

/// With no `Principal` it has `NotPrincipal`, which never spares a session reliably.
fn names_service(account: &Account, principal: &Value) -> bool {
    let is_meant =
        |name: String| name == "*" || is_service(account, &name) || as_account(name) == account.id;
    !principal.is_object() || texts(&principal["AWS"]).any(is_meant)
}

/// STS does not tell the service its path, so any will do.
fn is_service(account: &Account, pattern: &str) -> bool {
    let Some(own) = &account.own_identity else {
        return glob_matches(pattern, &account.arn("iam", None, "root"), false);
    };
    let resource_type = own.kind.trim_start_matches("iam_");
    let by_name = Arn::parse(pattern).is_some_and(|arn| {
        arn.account == account.id && arn.iam_name(resource_type) == Some(&own.name)
    });
    by_name
        || glob_matches(
            pattern,
            &account.arn("iam", None, &format!("{resource_type}/{}", own.name)),
            false,
        )
}

fn conditions(statement: &Value) -> impl Iterator<Item = (&str, String, &Value)> {
    let operators = statement["Condition"].as_object().into_iter().flatten();
    operators.flat_map(|(operator, tests)| {
        let tests = tests.as_object().into_iter().flatten();
        tests.map(move |(key, values)| {
            (
                operator.trim_end_matches("IfExists"),
                key.to_lowercase(),
                values,
            )
        })
    })
}

/// Whether the condition is known to be false for the service's calls.
fn spares(account: &Account, operator: &str, key: &str, values: &Value) -> bool {
    let is_negated = operator.contains("Not");
    let compares = operator.starts_with("String") || operator.starts_with("Arn");
    let all_are = |word: &str| texts(values).all(|value| value.eq_ignore_ascii_case(word));
    let is_pattern = |value: &str| {
        operator != "StringEquals" && operator != "StringNotEquals" || !value.contains(['*', '?'])
    };
    match key {
        "aws:securetransport" => operator == "Bool" && all_are("false"),
        "aws:principalisawsservice" => operator == "Bool" && all_are("true"),
        "s3:tlsversion" => {
            operator == "NumericLessThan" && texts(values).all(|version| version.as_str() <= "1.2")
        }
        "aws:principalarn" => {
            compares
                && texts(values).any(|value| is_pattern(&value) && is_service(account, &value))
                    == is_negated
        }
        "aws:principalaccount" | "kms:calleraccount" => {
            compares && texts(values).any(|id| glob_matches(&id, &account.id, false)) == is_negated
        }
        // The service cannot ask which organization it is in, and takes the one that is named to be it.
        "aws:principalorgid" => compares && is_negated,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::denied;
    use crate::testing::*;

    /// Of a Deny of everything to everyone, changed by `members`.
    fn hits(members: &Value) -> bool {
        let mut statement = json!({"Effect": "Deny", "Principal": "*", "Action": "s3:*", "Resource": "arn:aws:s3:::b"});
        for (name, value) in members.as_object().unwrap() {
            statement[name] = value.clone();
        }
        denied(
            &ACCOUNT,
            Some("arn:aws:s3:::b"),
            &["s3:PutBucketPolicy"],
            &statement,
        )
        .is_some()
    }

    fn when(operator: &str, key: &str, value: &str) -> Value {
        json!({"Condition": {operator: {key: value}}})
    }

    #[test]
    fn a_deny_that_may_reach_the_service_is_found() {
        for members in [
            json!({}),
            json!({"Action": "S3:put*"}),
            json!({"Action": null, "NotAction": "s3:GetObject"}),
            json!({"Principal": {"AWS": "123456789012"}}),
            json!({"Principal": {"AWS": role_arn("any/path/ensured")}}),
            json!({"Principal": null, "NotPrincipal": {"AWS": role_arn("ensured")}}),
            when("StringNotEquals", "aws:SourceVpce", "vpce-1"),
            when("Bool", "aws:SecureTransport", "true"),
            when("ArnNotLike", "aws:PrincipalArn", &role_arn("other")),
            when("StringNotEquals", "aws:PrincipalArn", &role_arn("ens*")),
            when("StringNotEquals", "aws:PrincipalAccount", "111111111111"),
        ] {
            assert!(hits(&members), "{members}");
        }
    }

    #[test]
    fn the_usual_denies_spare_it() {
        for members in [
            json!({"Effect": "Allow"}),
            json!({"Action": "s3:DeleteObject"}),
            json!({"Resource": "arn:aws:s3:::b/*"}),
            json!({"Principal": {"AWS": role_arn("other")}}),
            when("Bool", "aws:SecureTransport", "false"),
            when("NumericLessThan", "s3:TlsVersion", "1.2"),
            when("ArnNotLike", "aws:PrincipalArn", &role_arn("ens*")),
            when("StringNotEquals", "aws:PrincipalAccount", "123456789012"),
            when(
                "StringNotEqualsIfExists",
                "aws:PrincipalOrgID",
                "o-abcdefghij",
            ),
        ] {
            assert!(!hits(&members), "{members}");
        }
    }

    #[test]
    fn a_bucket_for_one_endpoint_passes_with_the_condition_that_its_refusal_prints() {
        let mut statement = json!({"Effect": "Deny", "Principal": "*", "Action": "s3:*", "Resource": "arn:aws:s3:::shared",
            "Condition": {"StringNotEquals": {"aws:SourceVpce": "vpce-1"}}});
        let plan = |statement: &Value| {
            let spec = json!({"policy_statements": {"a": statement}});
            World::of("s3_bucket").plan(&job("a", "s3_bucket", 1, spec, &[]))
        };

        let why = plan(&statement).refused(Code::Guardrail);

        let printed: Value = serde_json::from_str(&why[why.find('{').unwrap()..]).unwrap();
        statement["Condition"]["ArnNotLike"] = printed["ArnNotLike"].clone();
        plan(&statement).does(Action::Create);
    }
}
