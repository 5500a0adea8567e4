//! The three ways in which the `aws` provider writes a group's rules.

use serde_json::{Value, json};

use super::rule::{self, ITSELF};
use super::{EGRESS, INGRESS};
use crate::base::input::as_list;
use crate::base::words::bare;
use crate::kinds::readers::picked;
use crate::model::terraform::{Child, Exported, Part};

const OF_INGRESS: &str = "aws_vpc_security_group_ingress_rule";
const OF_EGRESS: &str = "aws_vpc_security_group_egress_rule";
const OF_EITHER: &str = "aws_security_group_rule";

pub(super) const CHILDREN: &[Child] = &[
    Child {
        field: INGRESS,
        resources: &[OF_INGRESS, OF_EITHER],
        link: ("security_group_id", "id"),
        listed_in: Some("ingress"),
        stands_alone: false,
        to_parts: |state| rules_in("ingress", state),
        to_provider: |part| exported(OF_INGRESS, part),
    },
    Child {
        field: EGRESS,
        resources: &[OF_EGRESS, OF_EITHER],
        link: ("security_group_id", "id"),
        listed_in: Some("egress"),
        stands_alone: false,
        to_parts: |state| rules_in("egress", state),
        to_provider: |part| exported(OF_EGRESS, part),
    },
];

/// Each member of a rule, and the attributes that give it a value or several.
const PEERS: [(&str, &[&str]); 4] = [
    ("cidr_ipv4", &["cidr_ipv4", "cidr_blocks"]),
    ("cidr_ipv6", &["cidr_ipv6", "ipv6_cidr_blocks"]),
    ("prefix_list_id", &["prefix_list_id", "prefix_list_ids"]),
    (
        REFERENCED,
        &[REFERENCED, "source_security_group_id", "security_groups"],
    ),
];
const REFERENCED: &str = "referenced_security_group_id";

fn rules_in(direction: &str, state: &Value) -> Vec<(String, Value)> {
    if state["type"].as_str().is_some_and(|it| it != direction) {
        return Vec::new();
    }
    let mut common = picked(state, "from_port to_port description");
    common["ip_protocol"] = state
        .get("ip_protocol")
        .unwrap_or(&state["protocol"])
        .clone();
    let peers = PEERS.iter().flat_map(|(member, attributes)| {
        let values = attributes.iter().flat_map(|it| as_list(&state[it]));
        values
            .filter(|it| *it != "")
            .map(move |it| match *it == state["security_group_id"] {
                true => (*member, ITSELF),
                false => (*member, bare(it)),
            })
    });
    let itself = (state["self"] == true).then_some((REFERENCED, ITSELF));
    let rules = peers.chain(itself).map(|(member, peer)| {
        let mut typed = common.clone();
        typed[member] = json!(peer);
        rule::read(&typed).map(|entry| (rule::name(&entry), entry))
    });
    rules.collect::<Result<_, _>>().unwrap_or_default()
}

fn exported(resource: &'static str, part: &Part) -> Vec<Exported> {
    let mut attributes = part.value.clone();
    if attributes[REFERENCED] == ITSELF {
        attributes[REFERENCED] = part.details[REFERENCED].clone();
    }
    vec![Exported {
        resource,
        unread: &["tags"],
        id: bare(&part.details["id"]).to_owned(),
        attributes,
    }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_with_several_peers_is_a_rule_for_each() {
        let block = json!({"type": "ingress", "protocol": "tcp", "from_port": 80, "to_port": 81, "description": "", "self": true,
            "cidr_blocks": ["10.0.0.0/16", "10.1.0.0/16"], "ipv6_cidr_blocks": [], "source_security_group_id": null});
        let names = Vec::from_iter(rules_in("ingress", &block).into_iter().map(|it| it.0));
        assert_eq!(
            names,
            [
                "tcp:80-81:10.0.0.0/16",
                "tcp:80-81:10.1.0.0/16",
                "tcp:80-81:self"
            ]
        );
        assert!(rules_in("egress", &block).is_empty());
    }
}
