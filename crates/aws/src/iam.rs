//! What the IAM kinds have in common.

use aws_sdk_iam::primitives::DateTime;
use aws_sdk_iam::types::{Role, Tag};
use serde_json::Value;

use super::{Outcome, Session, tags};
use ensured_core::base::arn::Arn;
use ensured_core::kinds::iam::outputs;
use ensured_core::model::kind::CloudUser;
use ensured_core::model::object::Object;
use ensured_core::model::schema::Schema;
use ensured_core::model::values::Values;
use ensured_core::policy;

pub fn object(schema: &Schema, arn: &str, name: &str, unique_id: &str, all_tags: &[Tag]) -> Object {
    let outputs = outputs(Some(arn), Some(name), Some(unique_id));
    let mut object = Object {
        name: name.to_owned(),
        unique_id: unique_id.to_owned(),
        outputs: outputs.into(),
        ..Default::default()
    };
    tags::note(
        &mut object,
        schema,
        all_tags.iter().map(|tag| (tag.key(), tag.value())),
    );
    object
}

/// IAM returns documents percent-encoded. One that cannot be read stays text, which equals no policy.
pub fn decode(document: &str) -> Value {
    let decoded = || percent_encoding::percent_decode_str(document).decode_utf8_lossy();
    let parsed = serde_json::from_str(document).or_else(|_| serde_json::from_str(&decoded()));
    parsed.unwrap_or_else(|_| document.into())
}

pub fn tag(key: &str, value: &str) -> Outcome<Tag> {
    Ok(Tag::builder().key(key).value(value).build()?)
}

pub fn tag_list(values: &Values) -> Outcome<Option<Vec<Tag>>> {
    tags::pairs(values)
        .map(|(key, value)| tag(key, value))
        .collect::<Outcome<_>>()
        .map(Some)
}

pub fn owned(values: &Values, key: &str) -> Option<String> {
    values.text(key).map(str::to_owned)
}

pub fn filled(text: Option<&str>) -> Option<&str> {
    text.filter(|text| !text.is_empty())
}

pub fn moment(time: &DateTime) -> Option<chrono::DateTime<chrono::Utc>> {
    chrono::DateTime::from_timestamp(time.secs(), time.subsec_nanos())
}

pub async fn roles_under(aws: &Session, path: &str) -> Outcome<Vec<Role>> {
    let request = aws.iam().list_roles().path_prefix(path).max_items(1000);
    aws.pages(
        "iam:ListRoles",
        |marker| request.clone().set_marker(marker).send(),
        |page| (page.roles, page.marker),
    )
    .await
}

/// IAM deletes a principal that roles trust without a word, and they stop working for good.
pub async fn roles_trusting(aws: &Session, arn: &str) -> Outcome<Vec<CloudUser>> {
    // A trusted session names its role without the path.
    let as_role = |text: &str| {
        Arn::parse(text)
            .and_then(|arn| Some((arn.account.to_owned(), arn.role_name()?.to_lowercase())))
    };
    let meant_role = as_role(arn);
    let is_meant = |name: &str| {
        name.eq_ignore_ascii_case(arn) || (meant_role.is_some() && as_role(name) == meant_role)
    };
    let trusts = |role: &Role| {
        let document = role
            .assume_role_policy_document()
            .map(decode)
            .unwrap_or_default();
        role.arn != arn
            && policy::trust::trusted(&document)
                .iter()
                .any(|trusted| is_meant(&trusted.name))
    };
    let roles = roles_under(aws, "/").await?.into_iter().filter(trusts);
    Ok(roles
        .map(|role| CloudUser::new("iam_role", role.role_name))
        .collect())
}
