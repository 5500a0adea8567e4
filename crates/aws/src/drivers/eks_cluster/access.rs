//! A cluster's access entries.

use aws_sdk_eks::Client;
use aws_sdk_eks::types::AccessScope;
use ensured_core::kinds::eks_cluster::access_entry::{AccessEntry, Association, usual_user_name};
use ensured_core::kinds::eks_cluster::{ACCESS_ENTRIES, SCHEMA};
use ensured_core::model::object::Object;
use ensured_core::rules::writes::FieldWrite;
use futures_util::future::try_join_all;
use serde_json::Value;

use super::progress::IN_USE;
use crate::{CloudError, Fault, OrMissing, Outcome, Session};

const CREATE: &str = "eks:CreateAccessEntry";

/// `None` for one that EKS keeps for nodes.
async fn read(aws: &Session, cluster: &str, principal: &str) -> Outcome<Option<Value>> {
    let eks = aws.client(Client::new);
    let request = eks
        .describe_access_entry()
        .cluster_name(cluster)
        .principal_arn(principal);
    let answer = aws
        .call("eks:DescribeAccessEntry", || request.clone().send())
        .await?;
    let Some(shown) = answer
        .access_entry
        .filter(|it| it.r#type().is_none_or(|it| it == "STANDARD"))
    else {
        return Ok(None);
    };
    let request = eks
        .list_associated_access_policies()
        .cluster_name(cluster)
        .principal_arn(principal);
    let send = |token| request.clone().set_next_token(token).send();
    let policies = aws.pages("eks:ListAssociatedAccessPolicies", send, |page| {
        (
            page.associated_access_policies.unwrap_or_default(),
            page.next_token,
        )
    });
    let associations = policies.await?.into_iter().map(|it| Association {
        scope: it
            .access_scope()
            .and_then(|it| it.r#type())
            .map(ToString::to_string),
        namespaces: it
            .access_scope
            .and_then(|it| it.namespaces)
            .unwrap_or_default(),
        policy_arn: it.policy_arn.unwrap_or_default(),
    });
    let entry = AccessEntry {
        principal_arn: Some(principal.to_owned()),
        kubernetes_groups: shown.kubernetes_groups.unwrap_or_default(),
        user_name: shown.username,
        policy_associations: associations.collect(),
    };
    Ok(Some(entry.clean()))
}

pub async fn note(aws: &Session, object: &mut Object) -> Outcome<()> {
    let request = aws
        .client(Client::new)
        .list_access_entries()
        .cluster_name(&object.name);
    let send = |token| request.clone().set_next_token(token).send();
    let listing = aws.pages("eks:ListAccessEntries", send, |page| {
        (page.access_entries.unwrap_or_default(), page.next_token)
    });
    let mut principals = listing.await?;
    // EKS makes these for itself.
    principals.retain(|it| !it.contains(":role/aws-service-role/"));
    let cluster = &object.name;
    let reads = principals
        .iter()
        .map(|it| async move { read(aws, cluster, it).await.or_missing() });
    for (principal, entry) in principals.iter().zip(try_join_all(reads).await?) {
        object
            .values
            .set_part(&SCHEMA, ACCESS_ENTRIES, principal, entry.flatten());
    }
    Ok(())
}

async fn put(aws: &Session, cluster: &str, principal: &str, wanted: AccessEntry) -> Outcome<()> {
    let eks = aws.client(Client::new);
    let present = match read(aws, cluster, principal).await.or_missing()? {
        Some(Some(present)) => AccessEntry::of(&present),
        Some(None) => {
            let why = format!(
                "{principal} is a role of the cluster's nodes, and a principal has one entry"
            );
            return Err(CloudError::new(Fault::Refused, CREATE, IN_USE, why));
        }
        None => {
            let request = (eks
                .create_access_entry()
                .cluster_name(cluster)
                .principal_arn(principal))
            .set_kubernetes_groups(Some(wanted.kubernetes_groups.clone()))
            .set_username(wanted.user_name.clone());
            let may_be_new =
                |error: &CloudError| error.says("InvalidParameterException", "invalid principal");
            match aws
                .call_through_lag(CREATE, may_be_new, || request.clone().send())
                .await
            {
                // An attempt whose answer was lost has made it.
                Err(error) if error.code != IN_USE => return Err(error),
                _ => AccessEntry {
                    kubernetes_groups: wanted.kubernetes_groups.clone(),
                    user_name: wanted.user_name.clone(),
                    ..AccessEntry::default()
                },
            }
        }
    };
    if (&present.kubernetes_groups, &present.user_name)
        != (&wanted.kubernetes_groups, &wanted.user_name)
    {
        let request = (eks
            .update_access_entry()
            .cluster_name(cluster)
            .principal_arn(principal))
        .set_kubernetes_groups(Some(wanted.kubernetes_groups))
        .username(
            wanted
                .user_name
                .unwrap_or_else(|| usual_user_name(principal)),
        );
        aws.change("eks:UpdateAccessEntry", || request.clone().send())
            .await?;
    }
    let (had, wanted) = (present.policy_associations, wanted.policy_associations);
    for new in wanted.iter().filter(|it| !had.contains(it)) {
        let scope = (AccessScope::builder().set_type(new.scope.as_deref().map(Into::into)))
            .set_namespaces(Some(new.namespaces.clone()).filter(|it| !it.is_empty()));
        let request = (eks
            .associate_access_policy()
            .cluster_name(cluster)
            .principal_arn(principal))
        .policy_arn(&new.policy_arn)
        .access_scope(scope.build());
        aws.change("eks:AssociateAccessPolicy", || request.clone().send())
            .await?;
    }
    for old in had
        .iter()
        .filter(|old| wanted.iter().all(|it| it.policy_arn != old.policy_arn))
    {
        let request = (eks
            .disassociate_access_policy()
            .cluster_name(cluster)
            .principal_arn(principal))
        .policy_arn(&old.policy_arn);
        (aws.call("eks:DisassociateAccessPolicy", || request.clone().send())
            .await)
            .or_missing()?;
    }
    Ok(())
}

pub async fn write(aws: &Session, cluster: &str, write: &FieldWrite<'_>) -> Outcome<()> {
    for (principal, entry) in write.parts() {
        if !entry.is_null() {
            put(aws, cluster, principal, AccessEntry::of(entry)).await?;
        // One that EKS keeps for nodes is not the registry's to take back.
        } else if read(aws, cluster, principal).await.or_missing()? != Some(None) {
            let request = (aws.client(Client::new).delete_access_entry())
                .cluster_name(cluster)
                .principal_arn(principal);
            (aws.call("eks:DeleteAccessEntry", || request.clone().send())
                .await)
                .or_missing()?;
        }
    }
    Ok(())
}
