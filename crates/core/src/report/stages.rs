//! In which stages one configuration can be planned, going by Terraform's own graph of it.
//!
//! Some things cannot be planned until all that they depend on exists: a provider's block, a Kubernetes manifest,
//! and a block that waits for a published value. Each of these gates puts what it depends on into an earlier stage.

use std::collections::{BTreeMap, BTreeSet};

/// The steps of our modules.
const ASKS: &str = ".data.http.plan";
const ACTS: &str = ".data.http.ensure";
const HOLDS: &str = ".terraform_data.dependency";
const GATES: [&str; 3] = [
    "kubernetes_manifest.",
    "ensured_use.",
    "data.ensured_lookup.",
];

#[derive(Debug, Default)]
pub struct Stages {
    /// For each stage but the last, the blocks that a later one waits for.
    awaited: Vec<BTreeSet<String>>,
    /// The first stage in which each resource and data source can be planned.
    blocks: BTreeMap<String, usize>,
}

#[derive(Default)]
struct Graph<'a> {
    needs: BTreeMap<&'a str, Vec<&'a str>>,
    addresses: BTreeSet<&'a str>,
    blocks: BTreeSet<&'a str>,
    placed: BTreeMap<&'a str, Place<'a>>,
}

#[derive(Clone, Default)]
struct Place<'a> {
    stage: usize,
    /// The nearest nodes behind it that an apply acts on.
    actors: BTreeSet<&'a str>,
}

/// `[root] module.a.b.c (expand)` is `module.a.b.c`.
fn address(node: &str) -> &str {
    let named = node.trim_start_matches("[root] ");
    named.split(" (").next().unwrap_or(named)
}

/// The calls that an address lies in, the outermost first, and what is left of it.
fn modules_of(address: &str) -> (Vec<&str>, &str) {
    let (mut modules, mut rest) = (Vec::new(), address);
    while let Some((_, inner)) = rest
        .strip_prefix("module.")
        .and_then(|it| it.split_once('.'))
    {
        modules.push(&address[..address.len() - inner.len() - 1]);
        rest = inner;
    }
    (modules, rest)
}

/// An instance's address without its keys.
pub fn block_of(instance: &str) -> String {
    let (mut in_key, mut in_quotes, mut escaped) = (false, false, false);
    let outside_keys = |c: &char| {
        let was_in_key = in_key;
        match c {
            _ if std::mem::take(&mut escaped) => {}
            '\\' => escaped = true,
            '"' => in_quotes = !in_quotes,
            '[' | ']' if !in_quotes => in_key = *c == '[',
            _ => {}
        }
        !was_in_key && !in_key
    };
    instance.chars().filter(outside_keys).collect()
}

/// The tool refuses a targeted plan that leaves out what a `moved` block names, and lists the targets to add.
pub fn targets_asked_for(error: &str) -> Vec<String> {
    let quoted = error
        .lines()
        .filter_map(|line| line.split_once(" -target="));
    quoted
        .filter_map(|(_, address)| serde_json::from_str(address).ok())
        .collect()
}

impl<'a> Graph<'a> {
    fn read(dot: &'a str) -> Self {
        let mut graph = Self::default();
        for line in dot.lines().filter_map(|it| it.trim().strip_prefix('"')) {
            if let Some((node, needed)) = line.trim_end_matches('"').split_once("\" -> \"") {
                graph.needs.entry(node).or_default().push(needed);
                graph.addresses.extend([node, needed].map(address));
            } else if let Some((node, _)) = line
                .split_once("\" [")
                .filter(|it| it.1.contains("shape = \"box\""))
            {
                graph.blocks.insert(node);
            }
        }
        graph
    }

    fn has(&self, module: &str, inner: &str) -> bool {
        self.addresses.contains(&*format!("{module}{inner}"))
    }

    fn acts(&self, node: &str) -> bool {
        let (address, own) = (address(node), modules_of(address(node)).1);
        let is_ours = |step| {
            address
                .strip_suffix(step)
                .is_some_and(|module| self.has(module, ASKS))
        };
        let is_read = own.starts_with("data.") || own.starts_with("ephemeral.");
        self.blocks.contains(node) && (is_ours(ACTS) || !(is_read || is_ours(HOLDS)))
    }

    fn is_gate(&self, node: &str) -> bool {
        let (address, own) = (address(node), modules_of(address(node)).1);
        // Of our modules, only `use` has no variable for a spec.
        let only_uses = |module| self.has(module, ".var.kind") && !self.has(module, ".var.spec");
        (own.starts_with("provider[") && !node.ends_with("(close)"))
            || GATES.iter().any(|gate| own.starts_with(gate))
            || address.strip_suffix(ASKS).is_some_and(only_uses)
    }

    fn place(&mut self, node: &'a str) -> Place<'a> {
        if let Some(known) = self.placed.get(node) {
            return known.clone();
        }
        // The tool refuses a cycle, and this ends one all the same.
        let mut place = self.placed.entry(node).or_default().clone();
        for needed in self.needs.get(node).cloned().unwrap_or_default() {
            let behind = self.place(needed);
            place.stage = place.stage.max(behind.stage);
            match self.acts(needed) {
                true => _ = place.actors.insert(needed),
                false => place.actors.extend(behind.actors),
            }
        }
        for actor in place.actors.iter().filter(|_| self.is_gate(node)) {
            place.stage = place.stage.max(self.placed[actor].stage + 1);
        }
        self.placed.insert(node, place.clone());
        place
    }
}

impl Stages {
    /// `dot` is what `terraform graph -type=plan` prints.
    pub fn of(dot: &str) -> Self {
        let (mut graph, mut stages) = (Graph::read(dot), Self::default());
        for node in Vec::from_iter(graph.needs.keys().chain(&graph.blocks).copied()) {
            let place = graph.place(node);
            if graph.blocks.contains(node) {
                stages.blocks.insert(address(node).to_owned(), place.stage);
            }
            for actor in place.actors.iter().filter(|_| graph.is_gate(node)) {
                let stage = graph.placed[actor].stage;
                stages
                    .awaited
                    .resize_with(stages.awaited.len().max(stage + 1), BTreeSet::new);
                stages.awaited[stage].insert(address(actor).to_owned());
            }
        }
        stages
    }

    pub fn count(&self) -> usize {
        self.awaited.len() + 1
    }

    /// Nothing for the last stage, which takes all that is left.
    pub fn targets(&self, stage: usize) -> BTreeSet<&str> {
        // A block's address matches nothing inside a call that has `count` or `for_each`, and the graph does not say which have.
        let is_early = |module: &&str| {
            let inside = format!("{module}.");
            self.blocks
                .iter()
                .all(|(block, first)| *first <= stage || !block.starts_with(&inside))
        };
        let awaited = self.awaited.get(stage).into_iter().flatten();
        awaited
            .map(|block| {
                modules_of(block)
                    .0
                    .into_iter()
                    .find(is_early)
                    .unwrap_or(block)
            })
            .collect()
    }

    /// The stage in which a later one waits for this instance, if one does.
    pub fn awaited_in(&self, instance: &str) -> Option<usize> {
        let block = block_of(instance);
        self.awaited.iter().position(|it| it.contains(&block))
    }

    /// One that is no longer in the configuration may need any provider.
    pub fn stage_of(&self, instance: &str) -> usize {
        self.blocks
            .get(&block_of(instance))
            .copied()
            .unwrap_or(self.awaited.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line is a node, and then those that it needs.
    fn stages(lines: &[&str]) -> Stages {
        let mut dot = String::new();
        for nodes in lines.iter().map(|it| Vec::from_iter(it.split(' '))) {
            for node in &nodes {
                let own = modules_of(node).1;
                if !["provider", "var.", "local.", "output."]
                    .iter()
                    .any(|it| own.starts_with(it))
                {
                    dot += &format!(
                        "\"[root] {node} (expand)\" [label = \"{node}\", shape = \"box\"]\n"
                    );
                }
            }
            for needed in &nodes[1..] {
                dot += &format!(
                    "\t\"[root] {} (expand)\" -> \"[root] {needed} (expand)\"\n",
                    nodes[0]
                );
            }
        }
        Stages::of(&dot)
    }

    fn targets(lines: &[&str]) -> Vec<String> {
        let stages = stages(lines);
        Vec::from_iter((0..stages.count()).map(|it| Vec::from_iter(stages.targets(it)).join(" ")))
    }

    #[test]
    fn a_provider_that_needs_no_resource_makes_no_stage() {
        assert_eq!(
            targets(&["a.b provider[x] a.c", "provider[x] var.v data.d.e"]),
            [""]
        );
    }

    #[test]
    fn stages_chain_through_locals_and_data_sources() {
        let lines = [
            "provider[k] local.host",
            "local.host data.cluster.it",
            "data.cluster.it cluster.it",
            "cluster.it network.it",
            "helm.crd provider[k]",
            "kubernetes_manifest.widget helm.crd",
            "bucket.apart",
        ];
        assert_eq!(targets(&lines), ["cluster.it", "helm.crd", ""]);
        let instances = [
            "bucket.apart",
            "helm.crd[\"a.b]\"]",
            "kubernetes_manifest.widget[0]",
            "gone.it",
        ];
        assert_eq!(
            instances.map(|it| stages(&lines).stage_of(it)),
            [0, 1, 2, 2]
        );
        assert_eq!(
            instances.map(|it| stages(&lines).awaited_in(it)),
            [None, Some(1), None, None]
        );
    }

    #[test]
    fn a_module_is_targeted_whole_unless_a_part_of_it_comes_later() {
        let lines = [
            "provider[k] module.eks.module.inner.cluster.it",
            "module.eks.node.it",
        ];
        assert_eq!(targets(&lines), ["module.eks", ""]);
        assert_eq!(
            targets(&[lines[0], "module.eks.map.auth provider[k]"]),
            ["module.eks.module.inner", ""]
        );
    }

    #[test]
    fn a_block_that_waits_for_a_value_comes_after_its_publisher_and_not_after_itself() {
        let using = [
            "module.use.data.http.plan module.use.terraform_data.dependency",
            "module.use.terraform_data.dependency module.use.var.kind",
        ];
        assert_eq!(targets(&using), [""]);
        let publishing = [
            "module.use.var.kind module.db.data.http.ensure",
            "module.db.data.http.ensure module.db.data.http.plan",
        ];
        assert_eq!(targets(&[using, publishing].concat()), ["module.db", ""]);
        assert_eq!(
            targets(&["data.ensured_lookup.db ensured_published.db"]),
            ["ensured_published.db", ""]
        );
    }
}
