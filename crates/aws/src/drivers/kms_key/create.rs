//! Making a key and its alias, which takes two calls. CreateKey has neither a name nor a token, so
//! sending it again makes another key: its tag is the only way back to one whose reply was lost.

use std::collections::BTreeSet;

use aws_sdk_kms::Client;
use aws_sdk_kms::types::{KeyState, KeyUsageType};
use ensured_core::kinds::kms_key::ALIAS_TAG;
use ensured_core::model::object::MARKER_TAG;
use ensured_core::model::values::Values;

use super::{aliases, describe, read_tags, schedule_deletion, tag};
use crate::{CloudError, Fault, Outcome, Session, iam, tags};

/// A usable key that was made for `alias`, and has none.
async fn find_unnamed(aws: &Session, alias: &str) -> Outcome<Option<String>> {
    let named: BTreeSet<String> = aliases(aws, None)
        .await?
        .into_iter()
        .filter_map(|alias| alias.target_key_id)
        .collect();
    let request = aws.client(Client::new).list_keys().limit(1000);
    let send = |marker| request.clone().set_marker(marker).send();
    let keys = aws
        .pages("kms:ListKeys", send, |page| {
            (page.keys.unwrap_or_default(), page.next_marker)
        })
        .await?;
    for id in keys
        .into_iter()
        .filter_map(|key| key.key_id)
        .filter(|id| !named.contains(id))
    {
        let is_for_alias = match read_tags(aws, &id).await {
            Ok(tags) => tags
                .get(ALIAS_TAG)
                .is_some_and(|made_for| made_for == alias),
            // One that the service may not read is not of its making.
            Err(error) if !error.is_transient() => false,
            Err(error) => return Err(error),
        };
        if is_for_alias
            && describe(aws, &id)
                .await?
                .is_some_and(|key| key.key_state == Some(KeyState::Enabled))
        {
            return Ok(Some(id));
        }
    }
    Ok(None)
}

/// With KMS's default policy, which lets the account's IAM policies count. Entries are added to it.
async fn make(aws: &Session, alias: &str, values: &Values) -> Outcome<String> {
    let request = aws
        .client(Client::new)
        .create_key()
        .key_usage(KeyUsageType::EncryptDecrypt)
        .set_description(iam::owned(values, "description"))
        .set_tags(Some(
            tags::pairs(values)
                .chain([(ALIAS_TAG, alias)])
                .map(tag)
                .collect::<Outcome<_>>()?,
        ));
    let unanswered = match aws
        .call_once("kms:CreateKey", || request.clone().send())
        .await
    {
        Err(error) if error.fault == Fault::Outage => error,
        outcome => {
            return Ok(outcome?
                .key_metadata
                .map(|key| key.key_id)
                .unwrap_or_default());
        }
    };
    await_unnamed(aws, alias).await?.ok_or(unanswered)
}

async fn await_unnamed(aws: &Session, alias: &str) -> Outcome<Option<String>> {
    for pause in aws.pauses() {
        tokio::time::sleep(pause).await;
        if let Some(id) = find_unnamed(aws, alias).await? {
            return Ok(Some(id));
        }
    }
    Ok(None)
}

/// From now on the key may hold data, so it must never pass for a new one, even if it loses its alias.
async fn unmark(aws: &Session, id: &str) -> Outcome<()> {
    let request = aws
        .client(Client::new)
        .untag_resource()
        .key_id(id)
        .tag_keys(ALIAS_TAG);
    aws.change("kms:UntagResource", || request.clone().send())
        .await
        .map(drop)
}

/// The look that found no alias may have been stale, and a key too many cannot be taken back at once.
async fn check_alias_is_free(aws: &Session, alias: &str) -> Outcome<()> {
    match describe(aws, alias).await? {
        Some(_) => Err(CloudError::new(
            Fault::Exists,
            "kms:CreateAlias",
            "AlreadyExistsException",
            "the alias exists",
        )),
        None => Ok(()),
    }
}

pub(super) async fn create(aws: &Session, alias: &str, values: &Values) -> Outcome<()> {
    if let Some(id) = find_unnamed(aws, alias).await? {
        return take_up(aws, alias, &id, values).await;
    }
    check_alias_is_free(aws, alias).await?;
    name(aws, alias, &make(aws, alias, values).await?, true).await
}

/// Makes no key, as ListKeys may not show yet the one that an earlier attempt has made.
pub(super) async fn create_again(aws: &Session, alias: &str, values: &Values) -> Outcome<()> {
    check_alias_is_free(aws, alias).await?;
    let Some(id) = await_unnamed(aws, alias).await? else {
        let why = "an earlier attempt may have made a key that is not listed yet, so a new one must wait a minute or two";
        return Err(CloudError::new(
            Fault::Busy,
            "kms:CreateKey",
            "NotShown",
            why,
        ));
    };
    take_up(aws, alias, &id, values).await
}

async fn take_up(aws: &Session, alias: &str, id: &str, values: &Values) -> Outcome<()> {
    // The record that it was made for may have been given up since.
    let marker = tags::pairs(values)
        .filter(|(key, _)| *key == MARKER_TAG)
        .map(tag)
        .collect::<Outcome<_>>()?;
    let request = aws
        .client(Client::new)
        .tag_resource()
        .key_id(id)
        .set_tags(Some(marker));
    aws.change("kms:TagResource", || request.clone().send())
        .await?;
    name(aws, alias, id, false).await
}

/// A key that `is_unused` goes again if another has taken its alias.
async fn name(aws: &Session, alias: &str, id: &str, is_unused: bool) -> Outcome<()> {
    let request = aws
        .client(Client::new)
        .create_alias()
        .alias_name(alias)
        .target_key_id(id);
    let taken = match aws
        .change("kms:CreateAlias", || request.clone().send())
        .await
    {
        Err(error) if error.fault == Fault::Exists => error,
        outcome => {
            outcome?;
            return unmark(aws, id).await;
        }
    };
    match describe(aws, alias).await? {
        Some(key) if key.key_id == id => return unmark(aws, id).await,
        Some(_) if is_unused => schedule_deletion(aws, id).await?,
        _ => {}
    }
    Err(taken)
}
