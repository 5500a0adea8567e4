//! How a policy splits into entries and joins again.
//!
//! An entry is `{"Statement": […]}`. In AWS its statements carry a `Sid` that is made from its key,
//! so a policy can be split without the records. All else stays in a setting, the rest.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::documents::Document;
use super::schema::{Compare, Field, Reader, Schema, Shape, Takes};
use super::values::Values;
use crate::base::input;
use crate::base::input::check_ascii;
use crate::policy;
use crate::policy::Usage;
use crate::policy::trust;
use crate::policy::trust::Trusted;

/// Ends the `Sid` of an entry's first statement. A number follows it on the others.
const MARK: &str = "ViaEnsured";
pub(crate) const VERSION: &str = "2012-10-17";
/// Of what SNS and KMS put into the policy of a new topic or key.
const DEFAULT_SIDS: [&str; 2] = ["__default_statement_ID", "Enable IAM User Permissions"];

const PLACEHOLDER_SID: &str = "EnsuredPlaceholder";

/// The rest of a policy that takes only entries.
pub const REST: Field = Field {
    compare: Compare::Policy,
    declarable: false,
    written_whole: true,
    ..Field::setting("policy", Takes::Document, |typed| Ok(typed.clone()))
};

/// The entries of the policy whose rest is the setting `rest`.
pub const fn field(
    name: &'static str,
    rest: &'static str,
    document: &'static Document,
    read: Reader,
) -> Field {
    Field {
        compare: Compare::Statements,
        grants: true,
        written_with: Some(rest),
        ..Field::entries(name, Shape::Map(check_key), Takes::Document, read, document)
    }
}

fn check_key(key: &str) -> Result<(), String> {
    check_ascii(key, 1..=64, "._-/")?;
    if stem(key).is_empty() {
        return Err("needs a letter or a digit, as the statement's Sid is made from it.".into());
    }
    Ok(())
}

/// `prod/thumb-nails` gives `ProdThumbNails`, as IAM takes only letters and digits.
pub(crate) fn stem(key: &str) -> String {
    let words = key
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    words
        .map(|word| word[..1].to_ascii_uppercase() + &word[1..])
        .collect()
}

fn key_of(statement: &Value) -> Option<&str> {
    let (stem, number) = statement["Sid"].as_str()?.rsplit_once(MARK)?;
    let is_stem = !stem.is_empty() && stem.bytes().all(|byte| byte.is_ascii_alphanumeric());
    (is_stem && number.bytes().all(|byte| byte.is_ascii_digit())).then_some(stem)
}

pub fn has_default_sid(statement: &Value) -> bool {
    DEFAULT_SIDS.iter().any(|sid| statement["Sid"] == *sid)
}

/// Whether it is still as AWS wrote it, in that it lets in only the resource's own account.
pub fn is_aws_default(statement: &Value, account: &str) -> bool {
    let is_own = |trusted: &Trusted| {
        policy::as_account(trusted.name.clone()) == account
            || trusted
                .held_to("aws:SourceOwner")
                .any(|owners| owners == [account])
    };
    has_default_sid(statement)
        && statement["NotPrincipal"].is_null()
        && trust::trusted_by(statement).all(|it| is_own(&it))
}

/// The statements of a policy or an entry, as they are declared.
pub(crate) fn without_sids(document: &Value) -> Value {
    let mut statements = policy::statements(document).to_vec();
    for statement in statements.iter_mut().filter_map(Value::as_object_mut) {
        statement.remove("Sid");
    }
    json!({"Statement": statements})
}

/// Reads one statement, a list of them, or a whole policy.
pub fn read(typed: &Value, usage: Usage) -> Result<Value, String> {
    let mut document = match typed {
        Value::Array(_) => json!({"Statement": typed}),
        _ => match input::object(typed)? {
            whole if whole.contains_key("Statement") || whole.contains_key("Version") => {
                whole.into()
            }
            statement => json!({"Statement": statement}),
        },
    };
    document["Statement"] = without_sids(&document)["Statement"].take();
    Ok(without_sids(&policy::read(&document, usage)?))
}

pub fn read_for_resource(typed: &Value) -> Result<Value, String> {
    read(typed, Usage::Resource)
}

/// No account has this id, so the condition never holds.
fn never() -> Value {
    json!({"StringEquals": {"aws:PrincipalAccount": "000000000000"}})
}

fn is_inert(statement: &Value) -> bool {
    let condition =
        |condition: &Value| policy::meaning(&json!({"Statement": [{"Condition": condition}]}));
    statement["Effect"] == "Deny" && condition(&statement["Condition"]) == condition(&never())
}

/// What stands in a policy with no statement, where AWS takes no empty one. It grants nothing and denies nothing.
pub fn placeholder(schema: &Schema) -> Option<Value> {
    let mut statement = schema
        .documents()
        .find_map(|field| field.document?.placeholder)?();
    statement["Sid"] = PLACEHOLDER_SID.into();
    statement["Effect"] = "Deny".into();
    statement["Condition"] = never();
    Some(json!({"Version": VERSION, "Statement": [statement]}))
}

/// The kind's whole policy as it is sent, or `Null` to take it off.
pub fn for_aws(schema: &Schema, values: &Values) -> Value {
    match join(schema, values) {
        Value::Null => placeholder(schema).unwrap_or_default(),
        document => document,
    }
}

/// Gives the rest, and the entries by their keys. `Null` is no policy.
pub fn split(mut document: Value) -> (Value, BTreeMap<String, Value>) {
    let mut entries = BTreeMap::<String, (String, Vec<Value>)>::new();
    let mut others = Vec::new();
    for statement in policy::statements(&document) {
        match key_of(statement) {
            None if statement["Sid"] == PLACEHOLDER_SID && is_inert(statement) => {}
            Some(key) => {
                let first = || (key.to_owned(), Vec::new());
                entries
                    .entry(key.to_lowercase())
                    .or_insert_with(first)
                    .1
                    .push(statement.clone());
            }
            None => others.push(statement.clone()),
        }
    }
    if others.len() < policy::statements(&document).len() {
        document["Statement"] = others.into();
    }
    if document == json!({"Version": VERSION, "Statement": []}) {
        document = Value::Null;
    }
    let entries = entries
        .into_values()
        .map(|(key, statements)| (key, json!({"Statement": statements})));
    (document, entries.collect())
}

fn policy_field(schema: &Schema) -> (&'static str, &'static str) {
    let field = schema
        .documents()
        .find(|field| field.compare == Compare::Statements);
    let names = field.and_then(|field| Some((field.written_with?, field.name)));
    names.expect("only kinds with a policy split or join one")
}

/// Files an observed policy.
pub fn note(values: &mut Values, schema: &Schema, document: Value) {
    let (rest_name, entries_name) = policy_field(schema);
    let (rest, entries) = split(document);
    values.set(schema, rest_name, rest);
    for (key, entry) in entries {
        values.set_part(schema, entries_name, &key, entry);
    }
}

/// An entry's statements as they stand in AWS.
pub(crate) fn stamped(key: &str, entry: &Value) -> Vec<Value> {
    let mut statements = policy::statements(entry).to_vec();
    for (statement, number) in statements.iter_mut().zip(1..) {
        if statement["Sid"].is_null() {
            let number = if number == 1 {
                String::new()
            } else {
                format!("{number}")
            };
            statement["Sid"] = format!("{}{MARK}{number}", stem(key)).into();
        }
    }
    statements
}

/// The kind's whole policy, or `Null` if it has no statement. The rest keeps its `Version`, as a
/// newer one could change what its statements mean.
pub fn join(schema: &Schema, values: &Values) -> Value {
    joined(schema, values).into_owned()
}

/// The size of [`join`], as IAM counts it.
pub fn joined_size(schema: &Schema, values: &Values) -> usize {
    policy::size(&joined(schema, values))
}

fn joined<'a>(schema: &Schema, values: &'a Values) -> Cow<'a, Value> {
    let (rest_name, entries_name) = policy_field(schema);
    let rest = values.get(rest_name);
    let entries: Vec<Value> = values
        .parts(entries_name)
        .flat_map(|(key, entry)| stamped(key, entry))
        .collect();
    if entries.is_empty() {
        return Cow::Borrowed(match policy::statements(rest) {
            [] => &Value::Null,
            _ => rest,
        });
    }
    let mut document = if rest.is_object() {
        rest.clone()
    } else {
        json!({"Version": VERSION})
    };
    // A new topic's policy has the older version, and nothing in it that the newer would read otherwise.
    let has_variable = entries.iter().any(|entry| entry.to_string().contains("${"));
    if has_variable && policy::statements(rest).iter().all(has_default_sid) {
        document["Version"] = VERSION.into();
    }
    document["Statement"] = [policy::statements(rest), &entries].concat().into();
    Cow::Owned(document)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{ROLE, trusting};

    fn through_aws(document: &Value) -> Values {
        let mut values = Values::default();
        note(&mut values, ROLE, document.clone());
        values
    }

    #[test]
    fn a_statement_a_list_and_a_whole_policy_are_one_entry() {
        let mut named = trusting("a");
        named["Sid"] = "any text, as it is dropped".into();
        let whole = json!({"Version": "2012-10-17", "Statement": [named]});
        for typed in [
            named.clone(),
            json!([named]),
            whole.to_string().into(),
            whole,
        ] {
            assert_eq!(
                read(&typed, Usage::Trust),
                Ok(json!({"Statement": [trusting("a")]}))
            );
        }
        let error = read(
            &json!({"Version": "2012-10-17", "Statment": [trusting("a")]}),
            Usage::Trust,
        )
        .unwrap_err();
        assert!(error.contains("did you mean `Statement`"), "{error}");
    }

    #[test]
    fn an_entry_reads_back_under_its_key() {
        let entry = json!({"Statement": [trusting("a"), trusting("b")]});
        let mut values = Values::default();
        values.set_part(
            ROLE,
            "trust_statements",
            "prod/thumb-nails_2",
            entry.clone(),
        );
        let document = join(ROLE, &values);
        let sids: Vec<&Value> = policy::statements(&document)
            .iter()
            .map(|it| &it["Sid"])
            .collect();
        assert_eq!(
            sids,
            ["ProdThumbNails2ViaEnsured", "ProdThumbNails2ViaEnsured2"]
        );
        assert_eq!(
            crate::model::change::Change::between(ROLE, &through_aws(&document), &values),
            []
        );
    }

    #[test]
    fn foreign_statements_and_unknown_members_stay_as_they_are() {
        let foreign = json!([{"Effect": "Allow", "Novel": [1]}, {"Sid": "Twin"}, {"Sid": "Twin"}, {"Sid": "ViaEnsured"}, {"Sid": "AViaEnsuredToo"}]);
        let document =
            json!({"Version": "2008-10-17", "Id": "theirs", "Novel": true, "Statement": foreign});
        let mut values = through_aws(&document);
        assert_eq!(values.parts("trust_statements").count(), 0);
        values.set_part(
            ROLE,
            "trust_statements",
            "a",
            json!({"Statement": [trusting("a")]}),
        );
        let mut values = through_aws(&join(ROLE, &values));
        values.set_part(ROLE, "trust_statements", "a", Value::Null);
        assert_eq!(join(ROLE, &values), document);
    }

    #[test]
    fn a_default_statement_that_was_edited_to_let_others_in_is_no_longer_one() {
        let [of_topic, of_key] = DEFAULT_SIDS;
        let owned_by = |account: &str| json!({"StringEquals": {"AWS:SourceOwner": account}});
        for (sid, principal, condition, is_default) in [
            (of_key, "arn:aws:iam::111122223333:root", Value::Null, true),
            (of_key, "arn:aws:iam::444455556666:root", Value::Null, false),
            ("Theirs", "111122223333", Value::Null, false),
            (of_topic, "*", owned_by("111122223333"), true),
            (of_topic, "*", owned_by("444455556666"), false),
            (of_topic, "*", Value::Null, false),
        ] {
            let statement =
                json!({"Sid": sid, "Principal": {"AWS": principal}, "Condition": condition});
            assert_eq!(
                is_aws_default(&statement, "111122223333"),
                is_default,
                "{statement}"
            );
        }
    }

    #[test]
    fn a_heading_alone_is_no_policy() {
        assert_eq!(
            join(ROLE, &through_aws(&json!({"Id": "x", "Statement": []}))),
            Value::Null
        );
    }

    #[test]
    fn a_variable_raises_the_version_only_beside_what_aws_itself_wrote() {
        let schema = &crate::kinds::sns_topic::SCHEMA;
        for (sid, version) in [
            ("__default_statement_ID", VERSION),
            ("theirs", "2008-10-17"),
        ] {
            let mut values = Values::default();
            note(
                &mut values,
                schema,
                json!({"Version": "2008-10-17", "Statement": [{"Sid": sid}]}),
            );
            values.set_part(
                schema,
                "policy_statements",
                "a",
                json!({"Statement": [{"Resource": "${aws:userid}"}]}),
            );
            assert_eq!(join(schema, &values)["Version"], version);
        }
    }
}
