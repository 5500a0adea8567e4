//! Folds many consumers into a few boxes: by owner, or by the start of their names.

use std::collections::BTreeMap;

use uuid::Uuid;

use crate::service::Tie;

/// Up to this many, each consumer has a box of its own.
const MOST_ALONE: usize = 14;
const MOST_GROUPS: usize = 24;
const OTHERS: &str = "others";

/// One consumer, or several that are drawn as one.
pub struct Group {
    pub title: String,
    pub owner: Option<String>,
    pub size: usize,
    /// What opens it, if it is several.
    pub key: Option<String>,
    /// Whether it is one of the group that is open.
    pub is_opened: bool,
    /// Each resource, with whether any member declares it.
    pub needs: BTreeMap<Uuid, bool>,
}

/// Each consumer's ties.
type Members<'a> = Vec<Vec<&'a Tie>>;

fn sort_into<'a>(
    consumers: &Members<'a>,
    key: fn(&Tie) -> Option<String>,
) -> BTreeMap<String, Members<'a>> {
    let mut boxes = BTreeMap::<_, Members>::new();
    for ties in consumers {
        boxes
            .entry(key(ties[0]).unwrap_or(OTHERS.to_owned()))
            .or_default()
            .push(ties.clone());
    }
    let mut by_size = Vec::from_iter(
        boxes
            .iter()
            .map(|(key, members)| (members.len(), key.clone())),
    );
    by_size.sort();
    for (_, key) in by_size.into_iter().rev().skip(MOST_GROUPS) {
        let members = boxes.remove(&key).unwrap_or_default();
        boxes.entry(OTHERS.to_owned()).or_default().extend(members);
    }
    boxes
}

impl Group {
    fn of(members: &[Vec<&Tie>], key: &str, is_opened: bool) -> Self {
        let (first, is_many) = (members[0][0], members.len() > 1);
        let mut needs = BTreeMap::new();
        members
            .iter()
            .flatten()
            .for_each(|tie| *needs.entry(tie.resource_id).or_default() |= tie.declares);
        let title = match key.split_once(':') {
            _ if !is_many => first.consumer.clone(),
            Some((_, name)) => name.to_owned(),
            None => "Other consumers".to_owned(),
        };
        Self {
            title,
            owner: first.owner.clone(),
            size: members.len(),
            key: is_many.then(|| key.to_owned()),
            is_opened,
            needs,
        }
    }
}

/// The group whose key is `open` is given member by member.
pub fn group(ties: &[Tie], open: &str) -> Vec<Group> {
    let mut by_name: BTreeMap<&str, Vec<&Tie>> = BTreeMap::new();
    ties.iter()
        .for_each(|tie| by_name.entry(&tie.consumer).or_default().push(tie));
    let consumers: Members = by_name.into_values().collect();
    if consumers.len() <= MOST_ALONE {
        return consumers
            .chunks(1)
            .map(|one| Group::of(one, "", false))
            .collect();
    }
    let mut boxes = sort_into(&consumers, |tie| {
        Some(format!("owner:{}", tie.owner.as_ref()?))
    });
    if boxes.len() == 1 && boxes.contains_key(OTHERS) {
        boxes = sort_into(&consumers, |tie| {
            Some(format!("name:{}/*", tie.consumer.split_once('/')?.0))
        });
    }
    let groups = |(key, members): (&String, &Members)| -> Vec<Group> {
        let size = if key == open { 1 } else { members.len() };
        members
            .chunks(size)
            .map(|some| Group::of(some, key, key == open))
            .collect()
    };
    boxes.iter().flat_map(groups).collect()
}
