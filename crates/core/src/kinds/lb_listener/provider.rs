//! A rule as the `aws` provider writes it.

use serde_json::{Value, json};

use super::rule::{self, Rule};
use super::{KEY_TAG, RULES, foreign_key};
use crate::base::input::{as_list, is_blank};
use crate::base::words::bare;
use crate::model::terraform::{Child, Exported, Part};

const RESOURCE: &str = "aws_lb_listener_rule";

pub(super) const CHILD: Child = Child {
    field: RULES,
    resources: &[RESOURCE, "aws_alb_listener_rule"],
    link: ("listener_arn", "arn"),
    listed_in: None,
    stands_alone: true,
    to_parts: |state| Vec::from_iter(rule_in(state)),
    to_provider: exported,
};

fn rule_in(state: &Value) -> Option<(String, Value)> {
    let [action] = as_list(&state["action"]) else {
        return None;
    };
    let forward = &action["forward"][0];
    let group = match as_list(&forward["target_group"]) {
        [] => &action["target_group_arn"],
        [only] if forward["stickiness"][0]["enabled"] != true => &only["arn"],
        _ => return None,
    };
    let mut typed = json!({"target_group_arn": group, "priority": state["priority"]});
    let conditions = as_list(&state["condition"])
        .iter()
        .filter_map(Value::as_object)
        .flatten();
    for (sort, block) in conditions.filter(|(_, block)| !is_blank(block)) {
        if !["host_header", "path_pattern"].contains(&sort.as_str())
            || !is_blank(&block[0]["regex_values"])
        {
            return None;
        }
        typed[format!("{sort}s")] = block[0]["values"].clone();
    }
    let key = state["tags_all"][KEY_TAG]
        .as_str()
        .map_or_else(|| foreign_key(bare(&state["arn"])), str::to_owned);
    let entry = rule::read(&typed)
        .ok()
        .filter(|_| is_blank(&state["transform"]))?;
    Some((key, entry))
}

fn exported(part: &Part) -> Vec<Exported> {
    let rule = Rule::of(part.value);
    let conditions = [
        ("host_header", rule.host_headers),
        ("path_pattern", rule.path_patterns),
    ];
    let conditions = conditions
        .into_iter()
        .filter(|(_, values)| !values.is_empty());
    vec![Exported {
        resource: RESOURCE,
        unread: &["tags"],
        id: bare(&part.details["arn"]).to_owned(),
        attributes: json!({
            "priority": part.details["priority"],
            "action": [{"type": "forward", "target_group_arn": rule.target_group_arn}],
            "condition": conditions.map(|(sort, values)| json!({sort: [{"values": values}]})).collect::<Value>(),
        }),
    }]
}
