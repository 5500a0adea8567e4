//! A listener's rules as AWS has them.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_elasticloadbalancingv2::Client;
use aws_sdk_elasticloadbalancingv2::types::{self, Action, ActionTypeEnum};
use ensured_core::kinds::lb_listener::order::Placed;
use ensured_core::kinds::lb_listener::rule::Rule;
use ensured_core::kinds::lb_listener::{KEY_TAG, check_key, foreign_key};
use futures_util::future::try_join_all;

use crate::{CloudError, Fault, Outcome, Session};

/// Its value is [`FREE`] on a rule that the registry may move.
pub const PRIORITY_TAG: &str = "ensured:priority";
pub const FREE: &str = "free";
pub const TAGS_AT_ONCE: usize = 20;

pub struct Shown {
    pub arn: String,
    pub placed: Placed,
}

type Tags = BTreeMap<String, String>;

fn only_group(actions: &[Action]) -> Option<&str> {
    let [action] = actions else { return None };
    let forward = action.forward_config();
    let stickiness = forward.and_then(|it| it.target_group_stickiness_config()?.enabled());
    let group = match forward.map(|it| it.target_groups()).unwrap_or_default() {
        [] => action.target_group_arn(),
        [only] if stickiness != Some(true) => only.target_group_arn(),
        _ => None,
    };
    group.filter(|_| action.r#type() == Some(&ActionTypeEnum::Forward))
}

fn rule_of(listed: &types::Rule) -> Rule {
    let group = only_group(listed.actions());
    let mut rule = Rule {
        target_group_arn: group.map(str::to_owned),
        other_actions: group.is_none() || !listed.transforms().is_empty(),
        ..Rule::default()
    };
    // AWS gives the values in either of two places, or in both. A regular expression has none.
    for condition in listed.conditions() {
        let hosts = condition.host_header_config().map(|it| it.values());
        let paths = condition.path_pattern_config().map(|it| it.values());
        let values = hosts
            .or(paths)
            .filter(|it| !it.is_empty())
            .unwrap_or(condition.values());
        match condition.field() {
            Some("host-header") if !values.is_empty() => rule.host_headers = values.to_vec(),
            Some("path-pattern") if !values.is_empty() => rule.path_patterns = values.to_vec(),
            _ => rule.other_conditions = true,
        }
    }
    rule.guards = listed.actions().iter().any(|it| match it.r#type() {
        Some(ActionTypeEnum::Forward) => false,
        // For all requests, it is only what is left when no other rule matches.
        Some(ActionTypeEnum::Redirect | ActionTypeEnum::FixedResponse) => !rule.is_for_all(),
        _ => true,
    });
    Rule::of(&rule.clean())
}

async fn tags(aws: &Session, rules: &[types::Rule]) -> Outcome<Vec<(String, Tags)>> {
    let arns = rules.iter().filter_map(|it| it.rule_arn.clone());
    let request = (aws.client(Client::new).describe_tags()).set_resource_arns(Some(arns.collect()));
    let answer = aws
        .call("elasticloadbalancing:DescribeTags", || {
            request.clone().send()
        })
        .await?;
    let all = answer
        .tag_descriptions
        .unwrap_or_default()
        .into_iter()
        .map(|it| {
            let pairs = it
                .tags
                .into_iter()
                .flatten()
                .filter_map(|tag| tag.key.zip(tag.value));
            (it.resource_arn.unwrap_or_default(), pairs.collect())
        });
    Ok(all.collect())
}

/// In their order, without the listener's default.
pub async fn rules(aws: &Session, listener: &str) -> Outcome<Vec<Shown>> {
    let request = aws
        .client(Client::new)
        .describe_rules()
        .listener_arn(listener);
    let mut pauses = aws.pauses();
    let (mut listed, tagged) = loop {
        let send = |marker| request.clone().set_marker(marker).send();
        let all = aws.pages("elasticloadbalancing:DescribeRules", send, |page| {
            (page.rules.unwrap_or_default(), page.next_marker)
        });
        let mut all = all.await?;
        all.retain(|it| it.is_default() != Some(true));
        match try_join_all(all.chunks(TAGS_AT_ONCE).map(|some| tags(aws, some))).await {
            // One has gone between the two calls, which must not read as the listener's absence.
            Err(error) if error.is_missing() => match pauses.next() {
                Some(pause) => tokio::time::sleep(pause).await,
                None => {
                    return Err(CloudError {
                        fault: Fault::Busy,
                        ..error
                    });
                }
            },
            tagged => break (all, BTreeMap::from_iter(tagged?.into_iter().flatten())),
        }
    };
    let place = |it: &types::Rule| it.priority()?.parse::<i64>().ok();
    listed.sort_by_key(place);
    let mut keys = BTreeSet::new();
    let all = listed.iter().map(|it| {
        let arn = it.rule_arn().unwrap_or_default();
        let tag = |name| tagged.get(arn)?.get(name);
        // A copy of one of the registry's rules is foreign.
        let key = tag(KEY_TAG).filter(|key| check_key(key).is_ok() && keys.insert(*key));
        let is_free = key.is_some() && tag(PRIORITY_TAG).is_some_and(|it| it == FREE);
        let placed = Placed {
            key: key.cloned().unwrap_or_else(|| foreign_key(arn)),
            rule: Rule {
                priority: place(it).filter(|_| !is_free),
                ..rule_of(it)
            },
            at: place(it),
        };
        Shown {
            arn: arn.to_owned(),
            placed,
        }
    });
    Ok(all.collect())
}
