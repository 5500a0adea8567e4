//! One managed node group.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use super::settings;
use crate::base::input::check_ascii;
use crate::base::lenient;
use crate::kinds::{passed_roles, readers};
use crate::model::kind::Sentence;
use crate::model::types::Type;

/// A successor has another name than its key, as both exist for a while.
pub const KEY_TAG: &str = "ensured:key";
/// What EKS cannot change in a group. A group that has failed has a `status`.
const FIXED: [&str; 8] = [
    "node_role_arn",
    "subnet_ids",
    "instance_types",
    "ami_type",
    "capacity_type",
    "disk_size",
    "other_settings",
    "status",
];
const EFFECTS: [&str; 3] = ["NO_SCHEDULE", "NO_EXECUTE", "PREFER_NO_SCHEDULE"];
/// Sent where none is declared, as EKS's own choice depends on the cluster's version.
pub const USUAL_AMI: &str = "AL2023_x86_64_STANDARD";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NodeGroup {
    #[serde(with = "lenient::Text")]
    pub node_role_arn: Option<String>,
    #[serde(with = "lenient::List")]
    pub subnet_ids: Vec<String>,
    /// In order, as EKS takes the first that it can.
    #[serde(with = "lenient::List")]
    pub instance_types: Vec<String>,
    #[serde(with = "lenient::Text")]
    pub ami_type: Option<String>,
    #[serde(with = "lenient::Text")]
    pub capacity_type: Option<String>,
    #[serde(with = "lenient::Integer")]
    pub disk_size: Option<i64>,
    #[serde(with = "lenient::Integer")]
    pub min_size: Option<i64>,
    #[serde(with = "lenient::Integer")]
    pub max_size: Option<i64>,
    #[serde(with = "lenient::Integer")]
    pub desired_size: Option<i64>,
    #[serde(with = "lenient::Integer")]
    pub max_unavailable: Option<i64>,
    #[serde(with = "lenient::Integer")]
    pub max_unavailable_percentage: Option<i64>,
    #[serde(with = "lenient::Text")]
    pub version: Option<String>,
    #[serde(with = "lenient::Labels")]
    pub labels: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
    /// It has a launch template or remote access, which no spec can say.
    pub other_settings: bool,
    pub status: Option<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Taint {
    #[serde(with = "lenient::RequiredText")]
    pub key: String,
    #[serde(with = "lenient::RequiredText")]
    pub effect: String,
    #[serde(default, with = "lenient::Text")]
    pub value: Option<String>,
}

pub(super) const TYPE: Type = Type::Object(&[
    Type::Text.required("node_role_arn"),
    Type::Set(&Type::Text).required("subnet_ids"),
    Type::List(&Type::Text).optional("instance_types"),
    Type::Text.optional("ami_type"),
    Type::Text.optional("capacity_type"),
    Type::Number.optional("disk_size"),
    Type::Number.required("min_size"),
    Type::Number.required("max_size"),
    Type::Number.optional("desired_size"),
    Type::Number.optional("max_unavailable"),
    Type::Number.optional("max_unavailable_percentage"),
    Type::Text.optional("version"),
    Type::Map(&Type::Text).optional("labels"),
    Type::List(&Type::Object(&[
        Type::Text.required("key"),
        Type::Text.optional("value"),
        Type::Text.required("effect"),
    ]))
    .optional("taints"),
]);

impl NodeGroup {
    /// Of a clean entry.
    pub fn of(entry: &Value) -> Self {
        Self::deserialize(entry).unwrap_or_default()
    }

    /// Without what EKS fills in by itself.
    pub fn clean(mut self) -> Value {
        let usual_disk = if self.ami_type.iter().any(|it| it.starts_with("WINDOWS")) {
            50
        } else {
            20
        };
        self.disk_size.take_if(|it| *it == usual_disk);
        self.ami_type.take_if(|it| it == USUAL_AMI);
        self.capacity_type.take_if(|it| it == "ON_DEMAND");
        self.max_unavailable.take_if(|it| *it <= 1);
        self.max_unavailable_percentage.take_if(|it| *it == 0);
        if self.instance_types == ["t3.medium"] {
            self.instance_types.clear();
        }
        self.subnet_ids.sort();
        self.taints
            .iter_mut()
            .for_each(|taint| _ = taint.value.take_if(|it| it.is_empty()));
        self.taints.sort();
        readers::pruned(json!(self))
    }

    /// The size nearest to `size` that its bounds allow.
    pub fn fit(&self, size: Option<i64>) -> i64 {
        (size.unwrap_or(0).min(self.max_size.unwrap_or(1))).max(self.min_size.unwrap_or(0))
    }
}

pub fn check_key(key: &str) -> Result<(), String> {
    check_ascii(key, 1..=63, "_-")?;
    match key.starts_with(['_', '-']) {
        true => Err("must start with a letter or a digit.".into()),
        false => Ok(()),
    }
}

/// What the name of each group for `key` starts with.
pub fn stem(key: &str) -> &str {
    key.get(..56).unwrap_or(key)
}

/// The same for each replica, so that EKS refuses a second create.
pub fn free_name(key: &str, entry: &Value, taken: &[String]) -> String {
    let fixed = FIXED.map(|member| entry[member].to_string()).concat();
    let marked = (0..).map(|number| {
        let mark = Uuid::new_v5(&Uuid::from_u128(number), fixed.as_bytes())
            .simple()
            .to_string();
        format!("{}-{}", stem(key), &mark[..6])
    });
    let mut all = [key.to_owned()].into_iter().chain(marked);
    all.find(|name| !taken.contains(name))
        .expect("there is no end to them")
}

/// The members that differ, and that only a new group can have.
pub fn needs_successor(from: &Value, to: &Value) -> Vec<&'static str> {
    FIXED
        .into_iter()
        .filter(|member| from[member] != to[member])
        .collect()
}

/// An autoscaler owns the desired size.
pub(super) fn meaning(entry: &Value) -> Value {
    NodeGroup {
        desired_size: None,
        ..NodeGroup::of(entry)
    }
    .clean()
}

pub(super) fn is_smaller(new: &Value, old: &Value) -> bool {
    let (new, was) = (NodeGroup::of(new), NodeGroup::of(old));
    let is_within = new.min_size <= was.min_size && new.max_size <= was.max_size;
    is_within
        && meaning(
            &NodeGroup {
                min_size: was.min_size,
                max_size: was.max_size,
                ..new
            }
            .clean(),
        ) == meaning(old)
}

fn check_sizes(group: &NodeGroup) -> Result<(), String> {
    let (min, max) = group
        .min_size
        .zip(group.max_size)
        .ok_or("needs `min_size` and `max_size`.")?;
    let bounds = [
        ("max_size", group.max_size, 1, 100_000),
        ("min_size", group.min_size, 0, max),
        ("desired_size", group.desired_size, min, max),
        ("disk_size", group.disk_size, 1, 65_536),
        ("max_unavailable", group.max_unavailable, 1, 100),
        (
            "max_unavailable_percentage",
            group.max_unavailable_percentage,
            1,
            100,
        ),
    ];
    for (member, number, least, most) in bounds {
        if let Some(number) = number {
            readers::within(&number.into(), least..=most)
                .map_err(|why| format!("{member}: {why}"))?;
        }
    }
    match group.max_unavailable.and(group.max_unavailable_percentage) {
        Some(_) => {
            Err("takes only one of `max_unavailable` and `max_unavailable_percentage`.".into())
        }
        None => Ok(()),
    }
}

pub(super) fn read(typed: &Value) -> Result<Value, String> {
    let mut group: NodeGroup = readers::members(typed)?;
    if group.other_settings || group.status.is_some() {
        return Err("`other_settings` and `status` are only shown, and cannot be declared.".into());
    }
    let at = |member: &'static str| move |why: String| format!("{member}: {why}");
    let text = |value: Value| value.as_str().map(str::to_owned);
    let role = group.node_role_arn.take().ok_or("needs `node_role_arn`.")?;
    group.node_role_arn = text(passed_roles::read(&role.into()).map_err(at("node_role_arn"))?);
    group.subnet_ids = readers::sorted(&group.subnet_ids, |id| readers::ec2_id("subnet", id))
        .map_err(at("subnet_ids"))?;
    if group.subnet_ids.is_empty() {
        return Err("needs `subnet_ids`.".into());
    }
    check_sizes(&group)?;
    for name in &mut group.instance_types {
        *name = name.trim().to_lowercase();
        check_ascii(name, 3..=40, ".-").map_err(at("instance_types"))?;
    }
    if let Some(name) = &mut group.ami_type {
        *name = name.trim().to_uppercase().replace("X86_64", "x86_64");
        check_ascii(name, 3..=60, "_").map_err(at("ami_type"))?;
    }
    if let Some(word) = &mut group.capacity_type {
        *word = readers::word(word, &["ON_DEMAND", "SPOT"])
            .map_err(at("capacity_type"))?
            .into();
    }
    if let Some(typed) = group.version.take() {
        group.version = text(settings::version(&typed.into()).map_err(at("version"))?);
    }
    for taint in &mut group.taints {
        // Kubernetes spells them without the underscores.
        let known = EFFECTS.into_iter().find(|it| {
            it.replace('_', "")
                .eq_ignore_ascii_case(taint.effect.trim())
        });
        taint.effect = known
            .map_or_else(|| readers::word(&taint.effect, &EFFECTS), Ok)
            .map_err(at("taints: effect"))?
            .into();
    }
    Ok(group.clean())
}

pub(super) fn tell(key: &str, from: &Value, to: &Value) -> Sentence {
    let quoted = |members: Vec<&str>| format!("`{}`", members.join("`, `"));
    if to.is_null() {
        return Sentence::taking(format!(
            "The node group {key} goes, and its pods must find other nodes."
        ));
    }
    let NodeGroup {
        min_size,
        max_size,
        node_role_arn,
        ..
    } = NodeGroup::of(to);
    let size = format!(
        "{} to {} nodes",
        min_size.unwrap_or(0),
        max_size.unwrap_or(0)
    );
    if from.is_null() {
        let role = node_role_arn.unwrap_or_default();
        return Sentence::giving(format!(
            "The node group {key} starts, with {size} that act as {role}."
        ));
    }
    match needs_successor(from, to) {
        fixed if !fixed.is_empty() => Sentence::taking(format!(
            "The node group {key} is replaced, as EKS cannot change its {}. Its successor runs {}, and is active before it goes.",
            quoted(fixed),
            to["version"].as_str().unwrap_or("the cluster's version")
        )),
        _ if from["version"] != to["version"] && !to["version"].is_null() => {
            Sentence::taking(format!(
                "The node group {key} changes in place, and has {size}. EKS replaces those that run another version, one by one."
            ))
        }
        _ => Sentence {
            text: format!("The node group {key} changes in place, and has {size}."),
            takes_away: !is_smaller(from, to),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::role_arn;

    fn group(more: Value) -> Result<Value, String> {
        let mut typed = json!({"node_role_arn": role_arn("n"), "subnet_ids": ["subnet-b", "subnet-a"], "min_size": 1, "max_size": 3});
        typed
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        read(&typed)
    }

    #[test]
    fn what_eks_fills_in_and_the_desired_size_mean_nothing() {
        let spelled = json!({"instance_types": "T3.medium", "ami_type": "al2023_x86_64_standard", "capacity_type": "on_demand",
            "disk_size": "20", "max_unavailable": 1, "desired_size": 2, "labels": {}, "subnet_ids": ["subnet-a", "subnet-b", "subnet-a"]});
        assert_eq!(Ok(meaning(&group(spelled).unwrap())), group(json!({})));
        let taint = |effect| {
            group(json!({"taints": [{"key": "gpu", "value": "", "effect": effect}]})).unwrap()
        };
        assert_eq!(taint("NoSchedule"), taint("NO_SCHEDULE"));
    }

    #[test]
    fn sizes_that_eks_would_refuse_are_refused() {
        for (more, words) in [
            (json!({"min_size": 4}), "min_size: must be from 0 to 3"),
            (
                json!({"desired_size": 0}),
                "desired_size: must be from 1 to 3",
            ),
            (json!({"max_size": null}), "needs `min_size` and `max_size`"),
            (json!({"launch_template": {"id": "lt-1"}}), "unknown field"),
        ] {
            assert!(group(more).unwrap_err().contains(words), "{words}");
        }
    }

    #[test]
    fn only_what_eks_cannot_change_needs_a_successor() {
        let from = group(json!({})).unwrap();
        let resized =
            group(json!({"max_size": 9, "labels": {"a": "b"}, "version": "1.33"})).unwrap();
        assert!(needs_successor(&from, &resized).is_empty());
        let retyped = group(json!({"instance_types": ["m5.large"]})).unwrap();
        assert_eq!(needs_successor(&from, &retyped), ["instance_types"]);
    }

    #[test]
    fn a_successor_has_a_name_that_is_free_and_that_eks_takes() {
        let (key, entry) = ("k".repeat(63), group(json!({})).unwrap());
        let mut taken = Vec::new();
        for _ in 0..3 {
            let name = free_name(&key, &entry, &taken);
            assert!(
                check_key(&name).is_ok() && name.starts_with(stem(&key)) && !taken.contains(&name)
            );
            taken.push(name);
        }
        assert_eq!(taken[0], key);
    }
}
