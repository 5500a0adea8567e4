//! A repository's lifecycle policy: a base whose rules have their own numbers, and entries that the registry numbers.
//!
//! In AWS an entry's `description` starts with its key, so the policy can be split without the records.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::SCHEMA;
use crate::base::glob::glob_covers;
use crate::base::input::{self, as_list, check_ascii};
use crate::base::words::bare;
use crate::model::values::Values;

pub const BASE: &str = "lifecycle_policy";
pub const RULES: &str = "lifecycle_rules";
const MARK: &str = "ensured:";
const PRIORITY: &str = "rulePriority";
/// ECR wants a rule for all images last, so beside entries the base's own moves back by this.
const ROOM: i64 = 10_000;
const MOST_RULES: usize = 50;
const MOST_BYTES: usize = 30_720;

/// Equal for policies that differ only in order, quoted numbers or blanks.
fn tidy(value: &mut Value) {
    match value {
        Value::Object(members) => members.retain(|key, member| {
            if let (PRIORITY | "countNumber", Ok(number)) = (key.as_str(), input::integer(member)) {
                *member = number.into();
            }
            tidy(member);
            !input::is_blank(member)
        }),
        Value::Array(items) => {
            items.iter_mut().for_each(tidy);
            items.sort_by_key(|item| (item[PRIORITY].as_i64(), item.to_string()));
        }
        _ => {}
    }
}

fn check_complete(rule: &Value) -> Result<(), String> {
    let needed = [
        "/selection/tagStatus",
        "/selection/countType",
        "/selection/countNumber",
        "/action/type",
    ];
    match needed
        .iter()
        .find(|pointer| rule.pointer(pointer).is_none())
    {
        Some(lacking) => Err(format!("needs `{}`.", lacking[1..].replace('/', "."))),
        None => Ok(()),
    }
}

/// An entry's key, and its own description.
fn marked(rule: &Value) -> Option<(&str, &str)> {
    let rest = rule["description"].as_str()?.strip_prefix(MARK)?;
    Some(rest.split_once(' ').unwrap_or((rest, ""))).filter(|(key, _)| check_key(key).is_ok())
}

pub(super) fn read_base(typed: &Value) -> Result<Value, String> {
    let mut policy = input::object(typed)?.into();
    tidy(&mut policy);
    let rules = policy["rules"]
        .as_array()
        .ok_or("needs `rules`, a list with at least one rule.")?;
    let mut priorities = BTreeSet::new();
    for rule in rules {
        let priority = rule[PRIORITY]
            .as_i64()
            .filter(|priority| *priority > 0 && priorities.insert(*priority));
        let priority = priority.ok_or("each rule needs its own positive `rulePriority`.")?;
        check_complete(rule).map_err(|why| format!("rule {priority} {why}"))?;
        if let Some((key, _)) = marked(rule) {
            return Err(format!(
                "rule {priority} is the entry `{key}`, by its description. Declare it in `{RULES}`."
            ));
        }
    }
    match policy.to_string().len() > MOST_BYTES {
        true => Err(format!("is longer than ECR's {MOST_BYTES} characters.")),
        false => Ok(policy),
    }
}

pub(super) fn check_key(key: &str) -> Result<(), String> {
    check_ascii(key, 1..=64, "._-/")
}

pub(super) fn read_rule(typed: &Value) -> Result<Value, String> {
    let mut rule = Value::from(input::object(typed)?);
    tidy(&mut rule);
    let members = rule.as_object_mut().expect("it was read as one");
    members.retain(|_, member| member != "");
    if members.contains_key(PRIORITY) {
        return Err(format!(
            "drop `{PRIORITY}`: the registry numbers the rules, the narrower first."
        ));
    }
    let known = ["description", "selection", "action"];
    if let Some(odd) = members.keys().find(|name| !known.contains(&name.as_str())) {
        return Err(crate::base::words::unknown("member", odd, known));
    }
    check_complete(&rule)?;
    if rule.get("description").is_some_and(|it| !it.is_string()) {
        return Err("description: must be text.".into());
    }
    let selection = &rule["selection"];
    let lists = ["tagPrefixList", "tagPatternList"].map(|name| selection.get(name));
    match (
        bare(&selection["tagStatus"]),
        lists.iter().flatten().count(),
    ) {
        ("tagged", 1) | ("untagged" | "any", 0) => {}
        ("tagged", _) => {
            return Err(
                "needs one of `selection.tagPrefixList` and `selection.tagPatternList`.".into(),
            );
        }
        ("untagged" | "any", _) => {
            return Err("takes a list of tags only where `selection.tagStatus` is tagged.".into());
        }
        (odd, _) => {
            return Err(crate::base::words::unknown(
                "tagStatus",
                odd,
                ["tagged", "untagged", "any"],
            ));
        }
    }
    match bare(&selection["countType"]).starts_with("since") && selection["countUnit"].is_null() {
        true => Err("needs `selection.countUnit`, which is days.".into()),
        false => Ok(rule),
    }
}

fn is_for_all(rule: &Value) -> bool {
    rule["selection"]["tagStatus"] == "any"
}

/// An image must have a tag for each of them.
fn tags_of(rule: &Value) -> Vec<String> {
    let selection = &rule["selection"];
    let prefixes = as_list(&selection["tagPrefixList"])
        .iter()
        .map(|it| format!("{}*", bare(it)));
    let patterns = as_list(&selection["tagPatternList"])
        .iter()
        .map(|it| bare(it).to_owned());
    prefixes.chain(patterns).collect()
}

/// The images that a rule picks, in words.
pub(super) fn images(rule: &Value) -> String {
    match bare(&rule["selection"]["tagStatus"]) {
        "tagged" => format!("images tagged {}", tags_of(rule).join(" and ")),
        "untagged" => "untagged images".to_owned(),
        _ => "all images".to_owned(),
    }
}

/// ECR takes one rule for the same images.
pub(super) fn overlap(a: &Value, b: &Value) -> Option<String> {
    let picks = |rule: &Value| {
        let class = rule["selection"]["storageClass"]
            .as_str()
            .unwrap_or("standard");
        (images(rule), class.to_owned(), rule["action"].clone())
    };
    (picks(a) == picks(b)).then(|| {
        format!(
            "both are for {}, and ECR takes one such rule. Share one key, or narrow the tags.",
            images(a)
        )
    })
}

/// Files an observed policy.
pub fn note(values: &mut Values, mut policy: Value) {
    tidy(&mut policy);
    let mut rest = Vec::new();
    for rule in as_list(&policy["rules"]) {
        match marked(rule).filter(|(key, _)| !values.has(&format!("{RULES}.{key}"))) {
            Some((key, description)) => {
                let mut entry = rule.clone();
                entry["description"] = description.into();
                let members = entry.as_object_mut().expect("it has a description");
                members.retain(|name, member| name != PRIORITY && member != "");
                values.set_part(&SCHEMA, RULES, key, entry);
            }
            None => rest.push(rule.clone()),
        }
    }
    if rest.len() < as_list(&policy["rules"]).len() {
        for rule in rest.iter_mut().filter(|rule| is_for_all(rule)) {
            let moved = rule[PRIORITY].as_i64().filter(|it| *it > ROOM);
            rule[PRIORITY] = moved.map_or(rule[PRIORITY].clone(), |it| (it - ROOM).into());
        }
        policy = (!rest.is_empty()).then(|| json!({"rules": rest})).into();
    }
    values.set(&SCHEMA, BASE, policy);
}

/// Whether `wider` picks every image that `rule` does.
fn covers(wider: &Value, rule: &Value) -> bool {
    let (needed, had) = (tags_of(wider), tags_of(rule));
    let is_had = |glob: &String| had.iter().any(|it| glob_covers(glob, it));
    is_for_all(wider) || (!needed.is_empty() && needed.iter().all(is_had))
}

/// Keeps their order, but for one that must wait for a narrower.
fn narrower_first<'a>(mut entries: Vec<(&'a str, &'a Value)>) -> Vec<(&'a str, &'a Value)> {
    let mut ordered = Vec::new();
    while !entries.is_empty() {
        let can_go = |(_, rule): &(_, &Value)| {
            !entries
                .iter()
                .any(|(_, it)| covers(rule, it) && !covers(it, rule))
        };
        ordered.push(entries.remove(entries.iter().position(can_go).unwrap_or(0)));
    }
    ordered
}

/// The whole policy, or `Null` if it has no rule. An image belongs to the first rule that picks it, so the narrower
/// goes first. Else the one that keeps more does, as an image may have several tags.
pub fn join(values: &Values) -> Value {
    let (base, mut entries) = (values.get(BASE), Vec::from_iter(values.parts(RULES)));
    if entries.is_empty() {
        return base.clone();
    }
    entries.sort_by_key(|(_, rule)| {
        (
            Reverse(rule["selection"]["countNumber"].as_i64()),
            images(rule),
        )
    });
    let entries = narrower_first(entries);
    let number = |rule: &Value| rule[PRIORITY].as_i64().unwrap_or_default();
    let (mut last, mut rules): (Vec<_>, Vec<_>) = as_list(&base["rules"])
        .iter()
        .cloned()
        .partition(is_for_all);
    last.iter_mut()
        .for_each(|rule| rule[PRIORITY] = (number(rule) + ROOM).into());
    let first = rules.iter().map(number).max().unwrap_or(0) + 1;
    for ((key, entry), priority) in entries.into_iter().zip(first..) {
        let mut rule = entry.clone();
        rule["description"] = format!("{MARK}{key} {}", bare(&entry["description"]))
            .trim_end()
            .into();
        rule[PRIORITY] = priority.into();
        rules.push(rule);
    }
    json!({"rules": ([rules, last].concat())})
}

/// What ECR would refuse of the base and the entries together.
pub(super) fn check_together(values: &Values) -> Result<(), String> {
    let base = as_list(&values.get(BASE)["rules"]);
    let count = base.len() + values.parts(RULES).count();
    if count > MOST_RULES {
        return Err(format!("{count} rules are over ECR's {MOST_RULES}."));
    }
    for (key, entry) in values.parts(RULES) {
        let hides = |rule: &&Value| {
            !is_for_all(rule) && rule["action"] == entry["action"] && covers(rule, entry)
        };
        if let Some(rule) = base.iter().find(hides) {
            return Err(format!(
                "`{key}` would do nothing, as a rule of `{BASE}` for {} comes first. Make that rule an entry.",
                images(rule)
            ));
        }
        if let Some(why) = base.iter().find_map(|rule| overlap(entry, rule)) {
            return Err(format!(
                "`{key}` cannot stand beside a rule of `{BASE}`: {why}"
            ));
        }
    }
    match join(values).to_string().len() {
        size if size > MOST_BYTES => Err(format!("{size} characters are over ECR's {MOST_BYTES}.")),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keeping(tags: &str) -> Value {
        let mut selection =
            json!({"tagStatus": tags, "countType": "imageCountMoreThan", "countNumber": 5});
        if !["any", "untagged"].contains(&tags) {
            (selection["tagStatus"], selection["tagPrefixList"]) = ("tagged".into(), json!([tags]));
        }
        json!({"selection": selection, "action": {"type": "expire"}})
    }

    fn policy(base: &[&str], entries: &[&str]) -> Values {
        let mut values = Values::default();
        let numbered = base.iter().zip(1..).map(|(tags, number)| {
            let mut rule = keeping(tags);
            rule[PRIORITY] = number.into();
            rule
        });
        let base = json!({"rules": numbered.collect::<Value>()});
        values.set(&SCHEMA, BASE, read_base(&base).ok());
        for tags in entries {
            values.set_part(&SCHEMA, RULES, tags, read_rule(&keeping(tags)).unwrap());
        }
        values
    }

    #[test]
    fn narrower_entries_come_first_and_the_rule_for_all_images_last() {
        let joined = join(&policy(&["old", "any"], &["untagged", "web", "web-prod"]));
        let rules = as_list(&joined["rules"]).iter();
        let told = Vec::from_iter(rules.map(|rule| format!("{} {}", rule[PRIORITY], images(rule))));
        let expected = [
            "1 images tagged old*",
            "2 images tagged web-prod*",
            "3 images tagged web*",
            "4 untagged images",
            "10002 all images",
        ];
        assert_eq!(told, expected);
    }

    #[test]
    fn of_two_that_may_pick_one_image_the_one_that_keeps_more_comes_first() {
        let (mut values, mut releases) = (policy(&[], &["commit-"]), keeping("prod"));
        releases["selection"]["countNumber"] = 500.into();
        values.set_part(&SCHEMA, RULES, "prod", releases);
        assert_eq!(images(&join(&values)["rules"][0]), "images tagged prod*");
        assert!(
            check_together(&policy(&["web"], &["web-prod"]))
                .unwrap_err()
                .contains("would do nothing")
        );
    }

    #[test]
    fn a_policy_reads_back_as_its_base_and_its_entries() {
        for (base, entries) in [
            (&[][..], &["web", "any"][..]),
            (&["old", "any"], &["web"]),
            (&["any"], &[]),
        ] {
            let (mut sent, mut read) = (policy(base, entries), Values::default());
            if !entries.is_empty() {
                let mut described = keeping("api");
                described["description"] = "two words".into();
                sent.set_part(&SCHEMA, RULES, "team/api", described);
            }
            note(&mut read, join(&sent));
            assert_eq!(read, sent);
        }
    }

    #[test]
    fn two_rules_for_the_same_images_are_refused() {
        assert!(overlap(&keeping("untagged"), &keeping("untagged")).is_some());
        assert!(overlap(&keeping("web"), &keeping("web-prod")).is_none());
        assert!(
            check_together(&policy(&["any"], &["any"]))
                .unwrap_err()
                .contains("all images")
        );
    }

    #[test]
    fn an_entry_has_no_number_of_its_own() {
        let mut numbered = keeping("web");
        numbered[PRIORITY] = 1.into();
        assert!(
            read_rule(&numbered)
                .unwrap_err()
                .contains("the registry numbers")
        );
    }
}
