//! A topic's subscriptions.

use aws_sdk_sns::{Client, types};
use ensured_core::base::arn::Arn;
use ensured_core::kinds::sns_topic::SCHEMA;
use ensured_core::kinds::sns_topic::subscription::{
    BY_ATTRIBUTES, PROTOCOLS, SUBSCRIPTIONS, Subscription,
};
use ensured_core::model::object::Object;
use ensured_core::rules::writes::FieldWrite;
use futures_util::future::try_join_all;
use serde_json::{Value, json};

use crate::{OrMissing, Outcome, Session, attributes, children};

const SCOPE: &str = "FilterPolicyScope";

pub async fn all(aws: &Session, topic: &str) -> Outcome<Vec<types::Subscription>> {
    let request = (aws.client(Client::new).list_subscriptions_by_topic()).topic_arn(topic);
    let send = |token| request.clone().set_next_token(token).send();
    aws.pages("sns:ListSubscriptionsByTopic", send, |page| {
        (page.subscriptions.unwrap_or_default(), page.next_token)
    })
    .await
}

/// Those that a spec could have: confirmed, and of the topic's own account.
async fn declarable(aws: &Session, topic: &str) -> Outcome<Vec<types::Subscription>> {
    let account = |arn: Option<&str>| Some(Arn::parse(arn?)?.account.to_owned());
    let mut all = all(aws, topic).await?;
    all.retain(|it| {
        PROTOCOLS.contains(&it.protocol().unwrap_or_default())
            && account(it.subscription_arn()).is_some()
            && account(it.endpoint()) == account(Some(topic))
    });
    Ok(all)
}

/// `None` if it has just gone.
async fn read(aws: &Session, listed: &types::Subscription) -> Outcome<Option<Value>> {
    let request = (aws.client(Client::new).get_subscription_attributes())
        .set_subscription_arn(listed.subscription_arn.clone());
    let answer = aws.call("sns:GetSubscriptionAttributes", || request.clone().send());
    Ok(answer.await.or_missing()?.map(|answer| {
        let mut shown = answer.attributes.unwrap_or_default();
        Subscription {
            protocol: listed.protocol.clone(),
            endpoint: listed.endpoint.clone(),
            raw_message_delivery: shown
                .remove("RawMessageDelivery")
                .is_some_and(|it| it == "true"),
            filter_policy: shown.remove("FilterPolicy").into(),
            filter_policy_scope: shown.remove(SCOPE),
            redrive_policy: shown.remove("RedrivePolicy").into(),
        }
        .clean()
    }))
}

pub async fn note(aws: &Session, object: &mut Object) -> Outcome<()> {
    let all = declarable(aws, object.arn()).await?;
    let entries = try_join_all(all.iter().map(|it| read(aws, it))).await?;
    for (listed, entry) in all.iter().zip(entries) {
        if let Some((endpoint, entry)) = listed.endpoint().zip(entry) {
            let details = json!({"arn": listed.subscription_arn()});
            object.set_child(&SCHEMA, (SUBSCRIPTIONS, endpoint), entry, details);
        }
    }
    Ok(())
}

/// In an order that SNS takes: only a filter on the body may be nested.
fn settings(entry: &Value) -> Vec<(&'static str, String)> {
    let it = Subscription::of(entry);
    let is_on_body = it.filter_policy_scope.is_some();
    let mut all = vec![
        (
            "FilterPolicy",
            it.filter_policy.as_str().unwrap_or("{}").to_owned(),
        ),
        (
            SCOPE,
            it.filter_policy_scope.unwrap_or(BY_ATTRIBUTES.into()),
        ),
        ("RawMessageDelivery", it.raw_message_delivery.to_string()),
        ("RedrivePolicy", attributes::text(&it.redrive_policy)),
    ];
    all.swap(0, usize::from(is_on_body));
    all
}

/// Those of `to` that `from` does not have.
fn differing(from: &Value, to: &Value) -> Vec<(&'static str, String)> {
    let (had, mut all) = (settings(from), settings(to));
    // SNS may keep a scope that it shows only beside a filter.
    let is_scope_hidden = !from.is_null() && from["filter_policy"].is_null();
    all.retain(|it| match it.0 {
        SCOPE => !to["filter_policy"].is_null() && (is_scope_hidden || !had.contains(it)),
        _ => !had.contains(it),
    });
    all
}

pub async fn write(aws: &Session, topic: &str, write: &FieldWrite<'_>) -> Outcome<()> {
    let sns = aws.client(Client::new);
    let reading = || declarable(aws, topic);
    let all = children::listed(aws, write, reading, |it| it.endpoint().unwrap_or_default()).await?;
    for (endpoint, to) in write.parts() {
        let listed = all.iter().find(|it| it.endpoint() == Some(endpoint));
        let arn = listed.and_then(|it| it.subscription_arn.clone());
        let present = match listed.filter(|_| !to.is_null()) {
            Some(listed) => read(aws, listed).await?,
            None => None,
        };
        match present {
            _ if to.is_null() && arn.is_none() => {}
            _ if to.is_null() => {
                let request = sns.unsubscribe().set_subscription_arn(arn);
                (aws.call("sns:Unsubscribe", || request.clone().send()).await).or_missing()?;
            }
            Some(present) => {
                for (name, value) in differing(&present, to) {
                    let request = (sns.set_subscription_attributes())
                        .set_subscription_arn(arn.clone())
                        .attribute_name(name)
                        .set_attribute_value(Some(value).filter(|it| !it.is_empty()));
                    aws.change("sns:SetSubscriptionAttributes", || request.clone().send())
                        .await?;
                }
            }
            // With its filter from the first moment.
            None => {
                let request = (sns.subscribe().topic_arn(topic).endpoint(endpoint))
                    .set_protocol(Subscription::of(to).protocol);
                let request = (differing(&Value::Null, to).into_iter())
                    .fold(request, |request, (name, value)| {
                        request.attributes(name, value)
                    });
                aws.change("sns:Subscribe", || request.clone().send())
                    .await?;
            }
        }
    }
    Ok(())
}
