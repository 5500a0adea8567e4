//! Reading one role, or all of them at once.

use std::collections::HashMap;

use aws_sdk_iam::types::{AttachedPolicy, EntityType, Role};
use ensured_core::kinds::iam_role::SCHEMA;
use ensured_core::model::object::Object;
use ensured_core::model::statements;
use ensured_core::model::values::Values;
use futures_util::future::{try_join, try_join_all};
use serde_json::Value;

use crate::{CloudError, Fault, OrMissing, Outcome, Session, iam};

fn object(role: &Role, inline: Vec<(String, Value)>, attached: &[AttachedPolicy]) -> Object {
    let mut object = iam::object(
        &SCHEMA,
        &role.arn,
        &role.role_name,
        &role.role_id,
        role.tags(),
    );
    let last_used = role.role_last_used().and_then(|used| used.last_used_date());
    object.last_used = last_used.and_then(iam::moment);
    let values = &mut object.values;
    let trust = role.assume_role_policy_document().map(iam::decode);
    statements::note(values, &SCHEMA, trust.unwrap_or_default());
    values.set(&SCHEMA, "path", role.path());
    values.set(&SCHEMA, "description", iam::filled(role.description()));
    values.set(&SCHEMA, "max_session_duration", role.max_session_duration());
    let boundary = role
        .permissions_boundary()
        .and_then(|it| it.permissions_boundary_arn());
    values.set(&SCHEMA, "permissions_boundary", iam::filled(boundary));
    for (name, document) in inline {
        values.set_part(&SCHEMA, "inline_policies", &name, document);
    }
    for arn in attached.iter().filter_map(AttachedPolicy::policy_arn) {
        values.set_part(&SCHEMA, "managed_policy_arns", arn, arn);
    }
    object
}

/// Of the role as it was `last` seen, the inline policies in the values are taken to be unchanged.
pub(super) async fn role(
    aws: &Session,
    name: &str,
    last: Option<(&Object, &Values)>,
) -> Outcome<Object> {
    let client = aws.iam();
    let unsettled = || {
        CloudError::new(
            Fault::Busy,
            "iam:GetRole",
            "Unsettled",
            "the new role has no ARN yet",
        )
    };
    let mut pauses = aws.pauses();
    // For a moment after a create, the ARN field holds the unique id.
    let role = loop {
        let answer = aws
            .call("iam:GetRole", || client.get_role().role_name(name).send())
            .await?;
        match answer.role.filter(|role| role.arn.starts_with("arn:")) {
            Some(role) => break role,
            None => tokio::time::sleep(pauses.next().ok_or_else(unsettled)?).await,
        }
    };
    let same = last.filter(|(last, _)| last.unique_id == role.role_id);
    let inline = inline_policies(aws, &role.role_name, same.map(|(_, unread)| unread));
    let request = client
        .list_attached_role_policies()
        .role_name(&role.role_name);
    let attached = aws.pages(
        "iam:ListAttachedRolePolicies",
        |marker| request.clone().set_marker(marker).send(),
        |page| (page.attached_policies.unwrap_or_default(), page.marker),
    );
    let (inline, attached) = try_join(inline, attached).await?;
    Ok(object(&role, inline, &attached))
}

async fn inline_policies(
    aws: &Session,
    role: &str,
    unread: Option<&Values>,
) -> Outcome<Vec<(String, Value)>> {
    let request = aws.iam().list_role_policies().role_name(role);
    let send = |marker| request.clone().set_marker(marker).send();
    let names = aws.pages("iam:ListRolePolicies", send, |page| {
        (page.policy_names, page.marker)
    });
    let read = |name: String| async move {
        let known = unread.and_then(|it| {
            it.parts("inline_policies")
                .find(|(known, _)| *known == name)
        });
        if let Some((_, document)) = known {
            return Ok(Some((name, document.clone())));
        }
        let request = aws
            .iam()
            .get_role_policy()
            .role_name(role)
            .policy_name(name);
        let policy = aws
            .call("iam:GetRolePolicy", || request.clone().send())
            .await;
        let policy = policy.or_missing()?;
        Outcome::Ok(policy.map(|it| (it.policy_name, iam::decode(&it.policy_document))))
    };
    let all = try_join_all(names.await?.into_iter().map(read)).await?;
    Ok(all.into_iter().flatten().collect())
}

/// One list lacks the description and the length of a session, and the other all that is attached.
pub(super) async fn all_roles(aws: &Session) -> Outcome<Vec<Object>> {
    let request = aws
        .iam()
        .get_account_authorization_details()
        .filter(EntityType::Role)
        .max_items(200);
    let details = aws.pages(
        "iam:GetAccountAuthorizationDetails",
        |marker| request.clone().set_marker(marker).send(),
        |page| (page.role_detail_list.unwrap_or_default(), page.marker),
    );
    let (details, listed) = try_join(details, iam::roles_under(aws, "/")).await?;
    let mut listed: HashMap<_, _> = listed
        .into_iter()
        .map(|it| (it.role_id.clone(), it))
        .collect();
    let joined = details.into_iter().filter_map(|detail| {
        let mut role = listed.remove(detail.role_id.as_ref()?)?;
        (role.tags, role.permissions_boundary) = (detail.tags, detail.permissions_boundary);
        let inline = (detail.role_policy_list.into_iter().flatten())
            .filter_map(|it| Some((it.policy_name?, iam::decode(&it.policy_document?))));
        Some(object(
            &role,
            inline.collect(),
            &detail.attached_managed_policies.unwrap_or_default(),
        ))
    });
    Ok(joined.collect())
}
