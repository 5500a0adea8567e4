//! The calls for `lb_listener`.

mod read;

use async_trait::async_trait;
use aws_sdk_elasticloadbalancingv2::Client;
use aws_sdk_elasticloadbalancingv2::types::{
    Action, ActionTypeEnum, HostHeaderConditionConfig, PathPatternConditionConfig, RuleCondition,
    RulePriorityPair, Tag,
};
use ensured_core::kinds::lb_listener::order::{self, Placed};
use ensured_core::kinds::lb_listener::rule::Rule;
use ensured_core::kinds::lb_listener::{KEY_TAG, ListenerField, RULES, SCHEMA, outputs};
use ensured_core::model::object::Object;
use ensured_core::model::values::Values;
use ensured_core::rules::writes::FieldWrite;
use serde_json::{Value, json};

use crate::rights::{Reach, allow};
use crate::{CloudError, Driver, Fault, OrMissing, Outcome, Session, children};
use read::{FREE, PRIORITY_TAG, Shown, TAGS_AT_ONCE};

const CREATE: &str = "elasticloadbalancing:CreateRule";

pub struct LbListenerDriver;

fn conditions(rule: &Rule) -> Vec<RuleCondition> {
    let hosts = HostHeaderConditionConfig::builder().set_values(Some(rule.host_headers.clone()));
    let paths = PathPatternConditionConfig::builder().set_values(Some(rule.path_patterns.clone()));
    let hosts = RuleCondition::builder()
        .field("host-header")
        .host_header_config(hosts.build());
    let paths = RuleCondition::builder()
        .field("path-pattern")
        .path_pattern_config(paths.build());
    let both = [(hosts, &rule.host_headers), (paths, &rule.path_patterns)].into_iter();
    both.filter(|(_, values)| !values.is_empty())
        .map(|(it, _)| it.build())
        .collect()
}

/// `listed` are all of the listener's rules.
async fn put(
    aws: &Session,
    listener: &str,
    (key, rule): (&str, Rule),
    listed: Vec<Shown>,
) -> Outcome<()> {
    let elb = aws.client(Client::new);
    let (mut arns, mut all): (Vec<_>, Vec<_>) =
        listed.into_iter().map(|it| (it.arn, it.placed)).unzip();
    let own = all
        .iter()
        .position(|it| it.key == key)
        .map(|it| (arns.remove(it), all.remove(it)));
    // Last, so that it is the one to move.
    all.push(Placed {
        key: key.to_owned(),
        rule: rule.clone(),
        at: own.as_ref().and_then(|(_, it)| it.at),
    });
    arns.extend(own.as_ref().map(|(arn, _)| arn.clone()));
    let given = order::arrange(&all)
        .map_err(|why| CloudError::new(Fault::Refused, CREATE, "NoPriority", why))?;

    let moving = arns
        .iter()
        .zip(&all)
        .filter(|(_, it)| it.at != Some(given[&*it.key]));
    let moves = Vec::from_iter(moving.map(|(arn, it)| {
        RulePriorityPair::builder()
            .rule_arn(arn)
            .priority(given[&*it.key] as i32)
            .build()
    }));
    let forward = Action::builder()
        .r#type(ActionTypeEnum::Forward)
        .set_target_group_arn(rule.target_group_arn.clone());
    let tags = [
        (KEY_TAG, key),
        (PRIORITY_TAG, rule.priority.map_or(FREE, |_| "pinned")),
    ];
    let tags = Vec::from(tags.map(|(key, value)| Tag::builder().key(key).value(value).build()));
    let may_be_new = |error: &CloudError| error.code == "TargetGroupNotFound";
    let Some((
        arn,
        Placed {
            rule: present, at, ..
        },
    )) = own
    else {
        renumber(aws, moves).await?;
        let request = (elb
            .create_rule()
            .listener_arn(listener)
            .priority(given[key] as i32))
        .set_conditions(Some(conditions(&rule)))
        .actions(forward.build())
        .set_tags(Some(tags));
        return aws
            .call_through_lag(CREATE, may_be_new, || request.clone().send())
            .await
            .map(drop);
    };
    // It is never both wide and ahead, where it would take others' requests.
    let (before, after) = match Some(given[key]) < at {
        true => (Vec::new(), moves),
        false => (moves, Vec::new()),
    };
    renumber(aws, before).await?;
    if present
        != (Rule {
            priority: present.priority,
            ..rule.clone()
        })
    {
        let request = (elb.modify_rule().rule_arn(&arn).actions(forward.build()))
            .set_conditions(Some(conditions(&rule)))
            .set_reset_transforms(present.other_actions.then_some(true));
        aws.call_through_lag("elasticloadbalancing:ModifyRule", may_be_new, || {
            request.clone().send()
        })
        .await?;
    }
    renumber(aws, after).await?;
    if present.priority.is_some() != rule.priority.is_some() {
        let request = elb.add_tags().resource_arns(arn).set_tags(Some(tags));
        aws.call("elasticloadbalancing:AddTags", || request.clone().send())
            .await?;
    }
    Ok(())
}

/// In one call, so that no request meets the rules half in order.
async fn renumber(aws: &Session, moves: Vec<RulePriorityPair>) -> Outcome<()> {
    if moves.is_empty() {
        return Ok(());
    }
    let request = (aws.client(Client::new).set_rule_priorities()).set_rule_priorities(Some(moves));
    aws.call("elasticloadbalancing:SetRulePriorities", || {
        request.clone().send()
    })
    .await
    .map(drop)
}

#[async_trait]
impl Driver for LbListenerDriver {
    fn cost_of_look(&self, last: Option<&Object>) -> (&'static str, u32) {
        let rules = last.map_or(1, |it| it.part_details.len());
        (
            "elasticloadbalancing",
            1 + rules.div_ceil(TAGS_AT_ONCE) as u32,
        )
    }

    async fn observe(
        &self,
        aws: &Session,
        name: &str,
        _arn: Option<&str>,
    ) -> Outcome<Option<Object>> {
        let Some(listed) = read::rules(aws, name).await.or_missing()? else {
            return Ok(None);
        };
        let mut object = Object {
            name: name.to_owned(),
            unique_id: name.to_owned(),
            outputs: outputs(name).into(),
            ..Default::default()
        };
        let (arns, all): (Vec<_>, Vec<_>) =
            listed.into_iter().map(|it| (it.arn, it.placed)).unzip();
        let misplaced = order::misplaced(&all);
        for (arn, Placed { key, mut rule, at }) in arns.into_iter().zip(all) {
            rule.misplaced = misplaced.contains(&key);
            object.set_child(
                &SCHEMA,
                (RULES, &key),
                rule.clean(),
                json!({"arn": arn, "priority": at}),
            );
        }
        Ok(Some(object))
    }

    async fn create(&self, _aws: &Session, name: &str, _values: &Values) -> Outcome<()> {
        Err(CloudError::new(
            Fault::Missing,
            CREATE,
            "ListenerNotFound",
            name,
        ))
    }

    async fn write(&self, aws: &Session, object: &Object, write: &FieldWrite<'_>) -> Outcome<()> {
        let (ListenerField::Rules, listener) = (write.field(), &object.name);
        for (key, entry) in write.parts() {
            let mut pauses = aws.pauses();
            loop {
                let listed = children::listed(
                    aws,
                    write,
                    || read::rules(aws, listener),
                    |it| &it.placed.key,
                )
                .await?;
                if entry.is_null() {
                    for Shown { arn, .. } in listed.iter().filter(|it| it.placed.key == key) {
                        let request = aws.client(Client::new).delete_rule().rule_arn(arn);
                        (aws.call("elasticloadbalancing:DeleteRule", || request.clone().send())
                            .await)
                            .or_missing()?;
                    }
                    break;
                }
                // Another tool has been quicker, or an attempt whose answer was lost.
                match (
                    put(aws, listener, (key, Rule::of(entry)), listed).await,
                    pauses.next(),
                ) {
                    (Err(error), Some(pause))
                        if error.code == "PriorityInUse" || error.code == "RuleNotFound" =>
                    {
                        tokio::time::sleep(pause).await
                    }
                    (outcome, _) => break outcome?,
                }
            }
        }
        Ok(())
    }

    /// The rules refuse it.
    async fn delete(&self, _aws: &Session, object: &Object) -> Outcome<()> {
        let why = format!("the registry never deletes {}", object.name);
        Err(CloudError::new(
            Fault::Refused,
            "the request",
            "InvalidInput",
            why,
        ))
    }

    /// A listener has no tag to be recovered by.
    async fn list(&self, _aws: &Session) -> Outcome<Vec<String>> {
        Ok(Vec::new())
    }

    fn rights(&self, reach: &Reach) -> Vec<Value> {
        let service = "elasticloadbalancing";
        let [listeners, rules] = ["listener/app/*", "listener-rule/app/*"]
            .map(|it| reach.account.arn(service, Some("*"), it));
        vec![
            allow("ListenersRead", service, "DescribeRules DescribeTags", "*"),
            // A new rule's tags are judged by its listener too.
            allow("ListenersAdd", service, "CreateRule AddTags", listeners),
            allow(
                "ListenerRules",
                service,
                "ModifyRule DeleteRule SetRulePriorities AddTags",
                rules,
            ),
        ]
    }
}
