//! The order in which consumers can be applied.
//!
//! A consumer needs each resource that it uses and cannot create. Any one creator meets that need.

mod reasons;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

pub use reasons::Reason;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Order {
    /// All that follows, in the one sequence in which it can be done.
    #[serde(default)]
    pub steps: Vec<Step>,
    /// The consumers of one wave can be applied together, once the waves before are done.
    pub waves: Vec<Vec<String>>,
    /// Groups of consumers that wait for one another.
    pub cycles: Vec<Vec<String>>,
    /// Consumers that are in no cycle, but wait for one.
    pub blocked: Vec<String>,
    /// How many more consumers lie outside the token's scope.
    pub hidden: usize,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Step {
    pub stage: Stage,
    pub consumers: Vec<String>,
    /// How many more in this step lie outside the token's scope.
    pub hidden: usize,
    /// What its consumers wait for. In the whole order, only what puts them this late.
    #[serde(default)]
    pub reasons: Vec<Reason>,
    /// How many more resources they wait for.
    #[serde(default)]
    pub more_reasons: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Wave,
    /// They wait for one another, so a person must decide which goes first.
    Cycle,
    /// A wave that waits for a cycle.
    Blocked,
}

impl Order {
    fn of(steps: Vec<Step>) -> Self {
        let groups = |stage| -> Vec<Vec<String>> {
            let shown = steps
                .iter()
                .filter(|step| step.stage == stage && !step.consumers.is_empty());
            shown.map(|step| step.consumers.clone()).collect()
        };
        let (mut cycles, mut blocked) = (groups(Stage::Cycle), groups(Stage::Blocked).concat());
        cycles.sort();
        blocked.sort();
        Self {
            waves: groups(Stage::Wave),
            cycles,
            blocked,
            hidden: steps.iter().map(|step| step.hidden).sum(),
            steps,
        }
    }
}

/// Names are kept once and edges as numbers, as there can be millions.
#[derive(Default)]
pub struct Needs {
    consumers: Vec<String>,
    consumer_numbers: HashMap<String, u32>,
    resources: Vec<Uuid>,
    resource_numbers: HashMap<Uuid, u32>,
    /// Sorted pairs of consumer and resource.
    creates: Vec<(u32, u32)>,
    uses: Vec<(u32, u32)>,
}

fn partners(pairs: &[(u32, u32)], of: u32) -> impl Iterator<Item = u32> {
    let start = pairs.partition_point(|pair| pair.0 < of);
    pairs[start..]
        .iter()
        .take_while(move |pair| pair.0 == of)
        .map(|pair| pair.1)
}

fn flipped(pairs: &[(u32, u32)]) -> Vec<(u32, u32)> {
    let mut flipped: Vec<_> = pairs.iter().map(|&(a, b)| (b, a)).collect();
    flipped.sort_unstable();
    flipped
}

impl Needs {
    /// Gives it a place in the order, even if it needs nothing.
    pub fn add_consumer(&mut self, consumer: &str) -> u32 {
        self.consumer_numbers
            .get(consumer)
            .copied()
            .unwrap_or_else(|| {
                let next = self.consumers.len() as u32;
                self.consumers.push(consumer.to_owned());
                self.consumer_numbers.insert(consumer.to_owned(), next);
                next
            })
    }

    pub fn add(&mut self, consumer: &str, resource: Uuid, can_create: bool) {
        let consumer_number = self.add_consumer(consumer);
        let resource_number = self.resource_numbers.entry(resource).or_insert_with(|| {
            self.resources.push(resource);
            self.resources.len() as u32 - 1
        });
        let pair = (consumer_number, *resource_number);
        if can_create {
            &mut self.creates
        } else {
            &mut self.uses
        }
        .push(pair);
    }

    /// `only` narrows the order to one consumer and those that must go before it.
    pub fn order(
        mut self,
        only: Option<&str>,
        destroys: bool,
        is_visible: impl Fn(&str) -> bool,
    ) -> Order {
        for pairs in [&mut self.creates, &mut self.uses] {
            pairs.sort_unstable();
            pairs.dedup();
        }
        let creators = flipped(&self.creates);
        // What nobody can create is there already, or no order would help.
        self.uses.retain(|pair| {
            self.creates.binary_search(pair).is_err()
                && partners(&creators, pair.1).next().is_some()
        });

        let (waves, first_creator) = self.waves();
        let chosen = only.map(|name| match destroys {
            true => self.needing(name, &creators),
            false => self.needed_by(name, &creators, &first_creator),
        });
        let is_chosen = |consumer: &u32| {
            chosen
                .as_ref()
                .is_none_or(|chosen| chosen.contains(consumer))
        };
        let mut stuck: BTreeSet<u32> = (0..self.consumers.len() as u32).filter(is_chosen).collect();
        for consumer in waves.iter().flatten() {
            stuck.remove(consumer);
        }
        let mut groups = Vec::from_iter(waves.into_iter().map(|wave| (Stage::Wave, wave)));
        groups.extend(self.cycles_and_blocked(&stuck, &creators, &first_creator));
        let mut place = vec![0; self.consumers.len()];
        for (number, (_, group)) in groups.iter().enumerate() {
            group
                .iter()
                .for_each(|consumer| place[*consumer as usize] = number);
        }
        let name = |consumer: &u32| &self.consumers[*consumer as usize];
        let mut steps = Vec::new();
        for (number, (stage, mut group)) in groups.into_iter().enumerate() {
            group.retain(is_chosen);
            group.sort_by_key(name);
            let (shown, unseen): (Vec<u32>, Vec<u32>) =
                group.iter().partition(|it| is_visible(name(it)));
            let is_reason = |resource: u32| match (first_creator[resource as usize], stage) {
                (None, Stage::Cycle) => {
                    partners(&creators, resource).any(|it| place[it as usize] == number)
                }
                (_, Stage::Cycle) => false,
                _ if destroys && only.is_some() => {
                    partners(&creators, resource).all(|it| is_chosen(&it))
                }
                (Some(first), _) => {
                    only.is_some() || (stage == Stage::Wave && place[first as usize] + 1 == number)
                }
                (None, _) => true,
            };
            // In the whole order, what hidden consumers wait for would crowd out the reader's own.
            let waiting = shown.iter().chain(
                unseen
                    .iter()
                    .filter(|_| only.is_some() || stage == Stage::Cycle),
            );
            let (reasons, more_reasons) = self.reasons(
                waiting.copied(),
                is_reason,
                (&creators, &place),
                &is_visible,
            );
            steps.extend((!group.is_empty()).then(|| Step {
                stage,
                consumers: shown.iter().map(name).cloned().collect(),
                hidden: unseen.len(),
                reasons,
                more_reasons,
            }));
        }
        if destroys {
            steps.reverse();
            // What needs a cycle goes before it, and so waits for nothing.
            for step in steps.iter_mut().filter(|step| step.stage == Stage::Blocked) {
                step.stage = Stage::Wave;
            }
        }
        Order::of(steps)
    }

    /// Also gives, for each resource that can be reached, the creator that comes first.
    fn waves(&self) -> (Vec<Vec<u32>>, Vec<Option<u32>>) {
        let users = flipped(&self.uses);
        let mut unmet: Vec<usize> = (0..self.consumers.len() as u32)
            .map(|c| partners(&self.uses, c).count())
            .collect();
        let mut first_creator = vec![None; self.resources.len()];
        let mut waves = Vec::new();
        let mut wave: Vec<u32> = (0..self.consumers.len() as u32)
            .filter(|&c| unmet[c as usize] == 0)
            .collect();
        while !wave.is_empty() {
            wave.sort_by_key(|&consumer| &self.consumers[consumer as usize]);
            let mut next = Vec::new();
            for &consumer in &wave {
                for resource in partners(&self.creates, consumer) {
                    if first_creator[resource as usize].is_some() {
                        continue;
                    }
                    first_creator[resource as usize] = Some(consumer);
                    for user in partners(&users, resource) {
                        unmet[user as usize] -= 1;
                        if unmet[user as usize] == 0 {
                            next.push(user);
                        }
                    }
                }
            }
            waves.push(std::mem::replace(&mut wave, next));
        }
        (waves, first_creator)
    }

    fn needed_by(
        &self,
        name: &str,
        creators: &[(u32, u32)],
        first_creator: &[Option<u32>],
    ) -> BTreeSet<u32> {
        let mut needed = BTreeSet::new();
        let mut queue: Vec<u32> = self
            .consumer_numbers
            .get(name)
            .copied()
            .into_iter()
            .collect();
        while let Some(consumer) = queue.pop() {
            if !needed.insert(consumer) {
                continue;
            }
            for resource in partners(&self.uses, consumer) {
                match first_creator[resource as usize] {
                    Some(creator) => queue.push(creator),
                    None => queue.extend(partners(creators, resource)),
                }
            }
        }
        needed
    }

    /// It, and the users of all that would be left with no creator.
    fn needing(&self, name: &str, creators: &[(u32, u32)]) -> BTreeSet<u32> {
        let (users, mut going) = (flipped(&self.uses), BTreeSet::new());
        let mut queue = Vec::from_iter(self.consumer_numbers.get(name).copied());
        while let Some(consumer) = queue.pop() {
            if !going.insert(consumer) {
                continue;
            }
            for resource in partners(&self.creates, consumer) {
                if partners(creators, resource).all(|creator| going.contains(&creator)) {
                    queue.extend(partners(&users, resource));
                }
            }
        }
        going
    }

    /// The consumers that no wave reaches, each after all that it waits for.
    fn cycles_and_blocked(
        &self,
        stuck: &BTreeSet<u32>,
        creators: &[(u32, u32)],
        first_creator: &[Option<u32>],
    ) -> Vec<(Stage, Vec<u32>)> {
        // Resources are nodes too, numbered after the consumers, so that edges do not multiply.
        let first_resource = self.consumers.len() as u32;
        let is_unmet = |resource: u32| first_creator[resource as usize].is_none();
        let uses = self
            .uses
            .iter()
            .filter(|pair| stuck.contains(&pair.0) && is_unmet(pair.1));
        let makers = creators.iter().filter(|pair| is_unmet(pair.0));
        let waits_for = DiGraph::<(), ()>::from_edges(
            uses.map(|&(consumer, resource)| (consumer, first_resource + resource))
                .chain(makers.map(|&(resource, creator)| (first_resource + resource, creator))),
        );
        let (mut depths, mut steps) = (
            vec![0; waits_for.node_count()],
            BTreeMap::<_, Vec<u32>>::new(),
        );
        // Each group comes after all that it leads to.
        for (number, group) in kosaraju_scc(&waits_for).into_iter().enumerate() {
            let members = Vec::from_iter(
                group
                    .iter()
                    .map(|node| node.index() as u32)
                    .filter(|node| stuck.contains(node)),
            );
            let awaited = group.iter().flat_map(|node| waits_for.neighbors(*node));
            let depth = awaited.map(|node| depths[node.index()]).max().unwrap_or(0)
                + usize::from(!members.is_empty());
            group.iter().for_each(|node| depths[node.index()] = depth);
            let place = match members.len() {
                0 => continue,
                1 => (depth, Stage::Blocked, 0),
                _ => (depth, Stage::Cycle, number),
            };
            steps.entry(place).or_default().extend(members);
        }
        steps
            .into_iter()
            .map(|((_, stage, _), group)| (stage, group))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// `a+1` can create resource 1, and `b-1` uses it.
    fn needs(text: &str) -> Needs {
        let mut needs = Needs::default();
        for word in text.split_whitespace() {
            let (consumer, resource) = word.split_once(['+', '-']).unwrap();
            needs.add(
                consumer,
                Uuid::from_u128(resource.parse().unwrap()),
                word.contains('+'),
            );
        }
        needs
    }

    fn steps(text: &str, only: Option<&str>, destroys: bool) -> String {
        let order = needs(text).order(only, destroys, |name| name != "secret");
        let step = |step: &Step| {
            let names = step.consumers.concat() + &"?".repeat(step.hidden);
            if step.stage == Stage::Cycle {
                format!("({names})")
            } else {
                names
            }
        };
        Vec::from_iter(order.steps.iter().map(step)).join(" ")
    }

    #[test]
    fn one_consumer_is_applied_after_what_it_needs_and_destroyed_after_what_needs_it() {
        let chain = "a+1 b-1 b+2 c-2 d+3";
        assert_eq!(steps(chain, Some("b"), false), "a b");
        assert_eq!(steps(chain, Some("b"), true), "c b");
        assert_eq!(steps(chain, Some("a"), true), "c b a");
        assert_eq!(steps("a+1 b+1 c-1", Some("a"), true), "a");
    }

    #[test]
    fn cycles_and_hidden_consumers_have_their_place() {
        let tangle = "e+9 a-9 a+1 a-2 b+2 b-1 c-1 c+3 d-3";
        assert_eq!(steps(tangle, None, false), "e (ab) c d");
        assert_eq!(steps(tangle, None, true), "d c (ab) e");
        assert_eq!(
            needs(tangle).order(Some("d"), true, |_| true).waves,
            [["d"]]
        );
        assert_eq!(steps("a+1 secret-1 secret+2 c-2", Some("a"), true), "c ? a");
    }

    fn reasons(text: &str, only: Option<&str>, destroys: bool) -> Vec<String> {
        let order = needs(text).order(only, destroys, |name| name != "secret");
        let all = order.steps.into_iter().flat_map(|step| step.reasons);
        let named = |it: Reason| Reason {
            resource: it.resource_id.map(|id| id.as_u128().to_string()),
            ..it
        };
        all.map(|it| named(it).to_string()).collect()
    }

    #[test]
    fn each_step_says_what_it_waits_for_and_that_any_creator_would_do() {
        assert_eq!(
            reasons("b+1 a+1 secret+1 c-1 c+2 d-2 d-1", Some("d"), false),
            [
                "c needs 1, which any one of 3 can create: a, b and 1 more",
                "d needs 1, which any one of 3 can create: a, b and 1 more",
                "d needs 2, which only c can create"
            ]
        );
        assert_eq!(
            reasons("a+1 b-1 b+2 c-2 c-1 d-2", None, false),
            [
                "b needs 1, which only a can create",
                "c, d need 2, which only b can create"
            ]
        );
        assert_eq!(
            reasons("a+1 secret-1 x+2 b-1 b-2", Some("a"), true),
            ["b and 1 more need 1, which only a can create"]
        );
    }

    #[test]
    fn a_cycle_names_the_uses_that_make_it() {
        assert_eq!(
            reasons("e+9 a-9 a+1 a-2 b+2 b-1", None, false),
            [
                "a needs 2, which only b can create",
                "b needs 1, which only a can create"
            ]
        );
    }

    /// Each tie is a consumer and a resource, and whether the one can create the other.
    fn can_be_followed(ties: &BTreeMap<(u8, u8), bool>, only: Option<u8>, destroys: bool) -> bool {
        let mut needs = Needs::default();
        for (&(consumer, resource), &creates) in ties {
            needs.add(
                &consumer.to_string(),
                Uuid::from_u128(resource.into()),
                creates,
            );
        }
        let only = only.map(|consumer| consumer.to_string());
        let steps = needs.order(only.as_deref(), destroys, |_| true).steps;
        let place = |consumer: u8| {
            steps
                .iter()
                .position(|step| step.consumers.contains(&consumer.to_string()))
        };
        let serves = |creator: u8, user: u8| match (place(creator), place(user)) {
            (Some(creator), Some(user)) if creator == user => steps[user].stage == Stage::Cycle,
            (Some(creator), Some(user)) => (creator > user) == destroys,
            (None, Some(_)) => destroys,
            (Some(_), None) => !destroys,
            (None, None) => true,
        };
        let (creators, users): (Vec<_>, Vec<_>) = ties.keys().partition(|tie| ties[tie]);
        users.into_iter().all(|&(user, resource)| {
            let own = Vec::from_iter(creators.iter().filter(|tie| tie.1 == resource));
            own.is_empty() || own.iter().any(|tie| serves(tie.0, user))
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_user_is_applied_after_a_creator_and_destroyed_before_the_last(
            ties in prop::collection::btree_map((0..7u8, 0..6u8), any::<bool>(), 1..16),
            only in prop::option::of(0..7u8),
            destroys: bool,
        ) {
            prop_assert!(can_be_followed(&ties, only, destroys));
        }
    }
}
