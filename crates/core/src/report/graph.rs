//! The dependency graph as text, written piece by piece so that it can be streamed.

use std::collections::HashMap;
use std::fmt::Write;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::Time;
use crate::model::identity::place;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = GraphFormat)]
pub enum Format {
    #[default]
    Json,
    Dot,
    Mermaid,
    Csv,
}

#[derive(Serialize, ToSchema)]
pub struct Node {
    /// A resource's id, or an id derived from a consumer's name.
    pub id: Uuid,
    /// `consumer`, or the resource's kind.
    pub kind: String,
    pub name: String,
    pub account: Option<String>,
    pub region: Option<String>,
    pub status: Option<String>,
    /// The resource's dependencies, those outside the token's scope included.
    #[serde(skip)]
    pub dependents: usize,
    /// How many dependencies and referrers of it lie outside the token's scope.
    pub hidden: usize,
}

#[derive(Serialize, ToSchema)]
pub struct Edge {
    /// The consumer or resource that depends.
    pub from: Uuid,
    pub to: Uuid,
    /// `declares`, `uses` or `references`.
    pub relation: String,
    pub via: Option<String>,
    #[serde(skip)]
    pub row: Row,
}

/// What a line of the CSV form says beside its relation.
#[derive(Default)]
pub struct Row {
    pub dependent: String,
    pub kind: String,
    pub name: String,
    pub account: String,
    pub region: Option<String>,
    pub status: String,
    pub spec_version: Option<i32>,
    pub owner: Option<String>,
    pub last_seen_at: Option<Time>,
    /// For a dependent that is a resource.
    pub dependent_account: Option<String>,
    pub dependent_region: Option<String>,
    pub hidden: Option<usize>,
}

const CSV_HEADER: &str = "dependent,relation,via,kind,name,account,region,status,spec_version,owner,last_seen_at,\
    dependent_account,dependent_region,hidden\n";

const MERMAID_OPENING: &str = "flowchart LR\n";
const MERMAID_MOST_BYTES: usize = 50_000;
const MERMAID_MOST_EDGES: usize = 500;
pub const TOO_LARGE_FOR_MERMAID: &str = "This graph is over Mermaid's default limits of 50,000 characters and 500 edges. \
    Narrow it to one owner, kind, account, consumer or resource, or use DOT, or raise maxTextSize and maxEdges in Mermaid.";

pub fn consumer_id(name: &str) -> Uuid {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, name.as_bytes())
}

impl Edge {
    /// Without its row. Only a dependency that declares has a `spec_version`.
    pub fn dependency(consumer: &str, to: Uuid, via: String, spec_version: Option<i32>) -> Self {
        Self {
            from: consumer_id(consumer),
            to,
            relation: spec_version.map_or("uses", |_| "declares").to_owned(),
            via: Some(via),
            row: Row::default(),
        }
    }
}

impl Node {
    pub fn consumer(name: String) -> Self {
        Self {
            id: consumer_id(&name),
            kind: "consumer".into(),
            name,
            account: None,
            region: None,
            status: None,
            dependents: 0,
            hidden: 0,
        }
    }

    fn label(&self) -> String {
        let Some(account) = &self.account else {
            return self.name.clone();
        };
        let hidden =
            (self.hidden > 0).then(|| format!("{} outside this token's scope", self.hidden));
        let place = Some(place(account, self.region.as_deref())).filter(|place| !place.is_empty());
        match Vec::from_iter(place.into_iter().chain(hidden))
            .join(", ")
            .as_str()
        {
            "" => format!("{} {}", self.kind, self.name),
            remarks => format!("{} {} ({remarks})", self.kind, self.name),
        }
    }

    /// For a resource of which the edges would not tell all.
    fn row(&self) -> Option<Row> {
        let account = self
            .account
            .clone()
            .filter(|_| self.dependents == 0 || self.hidden > 0)?;
        Some(Row {
            kind: self.kind.clone(),
            name: self.name.clone(),
            account,
            region: self.region.clone(),
            status: self.status.clone().unwrap_or_default(),
            hidden: Some(self.hidden),
            ..Row::default()
        })
    }
}

/// Takes all nodes, then all edges.
pub struct Writer {
    format: Format,
    text: String,
    is_first: bool,
    /// Mermaid's short names for the nodes, as ids would use up its limit.
    numbers: HashMap<Uuid, usize>,
    edges: usize,
    /// Set while a notice may still have to go to the top.
    holds_back: bool,
}

impl Format {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Dot => "text/vnd.graphviz; charset=utf-8",
            Self::Mermaid => "text/plain; charset=utf-8",
            Self::Csv => "text/csv; charset=utf-8",
        }
    }

    pub fn extension(self) -> &'static str {
        ["json", "dot", "mmd", "csv"][self as usize]
    }
}

impl Writer {
    pub fn new(format: Format) -> Self {
        let opening = [
            "{\"nodes\":[",
            "digraph ensured {\n  rankdir=LR;\n",
            MERMAID_OPENING,
            CSV_HEADER,
        ];
        Self {
            format,
            text: opening[format as usize].to_owned(),
            is_first: true,
            numbers: HashMap::new(),
            edges: 0,
            holds_back: format == Format::Mermaid,
        }
    }

    pub fn needs_rows(&self) -> bool {
        self.format == Format::Csv
    }

    fn number(&mut self, id: Uuid) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(id).or_insert(next)
    }

    pub fn node(&mut self, node: &Node) {
        let (id, is_consumer) = (node.id.simple(), node.account.is_none());
        let _ = match self.format {
            Format::Json => return self.json(node),
            Format::Csv => return node.row().iter().for_each(|row| self.csv("", "", row)),
            Format::Dot => {
                let shape = if is_consumer { "ellipse" } else { "box" };
                writeln!(
                    self.text,
                    "  n{id} [label=\"{}\", shape={shape}];",
                    dot_text(&node.label())
                )
            }
            Format::Mermaid => {
                let (number, text) = (self.number(node.id), mermaid_text(&node.label()));
                let (open, close) = if is_consumer {
                    ("([", "])")
                } else {
                    ("[", "]")
                };
                writeln!(self.text, "  n{number}{open}\"{text}\"{close}")
            }
        };
    }

    pub fn begin_edges(&mut self) {
        if self.format == Format::Json {
            self.text.push_str("],\"edges\":[");
            self.is_first = true;
        }
    }

    pub fn edge(&mut self, edge: &Edge) {
        let (from, to, relation) = (edge.from.simple(), edge.to.simple(), &edge.relation);
        let _ = match self.format {
            Format::Json => return self.json(edge),
            Format::Csv => {
                return self.csv(relation, edge.via.as_deref().unwrap_or_default(), &edge.row);
            }
            Format::Dot => writeln!(self.text, "  n{from} -> n{to} [label=\"{relation}\"];"),
            Format::Mermaid => {
                let (from, to) = (self.number(edge.from), self.number(edge.to));
                self.edges += 1;
                writeln!(self.text, "  n{from} -->|{relation}| n{to}")
            }
        };
    }

    /// Gives the rest of the text.
    pub fn finish(mut self) -> String {
        let rest = self.take();
        rest + &self.text + ["]}\n", "}\n", "", ""][self.format as usize]
    }

    /// Whether what is held back has outgrown its format.
    fn is_too_large(&self) -> bool {
        self.holds_back && (self.text.len() > MERMAID_MOST_BYTES || self.edges > MERMAID_MOST_EDGES)
    }

    /// What can be sent of all that has been written since the last call.
    pub fn take(&mut self) -> String {
        if self.is_too_large() {
            self.text.insert_str(
                MERMAID_OPENING.len(),
                &format!("  %% {TOO_LARGE_FOR_MERMAID}\n"),
            );
            self.holds_back = false;
        }
        match self.holds_back {
            true => String::new(),
            false => std::mem::take(&mut self.text),
        }
    }

    fn json(&mut self, item: &impl Serialize) {
        if !std::mem::take(&mut self.is_first) {
            self.text.push(',');
        }
        self.text
            .push_str(&serde_json::to_string(item).expect("nodes and edges hold only text"));
    }

    fn csv(&mut self, relation: &str, via: &str, row: &Row) {
        let text = |cell: &Option<String>| cell.clone().unwrap_or_default();
        let row = [
            row.dependent.clone(),
            relation.to_owned(),
            via.to_owned(),
            row.kind.clone(),
            row.name.clone(),
            row.account.clone(),
            text(&row.region),
            row.status.clone(),
            text(&row.spec_version.map(|version| version.to_string())),
            text(&row.owner),
            text(
                &row.last_seen_at
                    .map(|at| at.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)),
            ),
            text(&row.dependent_account),
            text(&row.dependent_region),
            text(&row.hidden.map(|count| count.to_string())),
        ];
        // A spreadsheet would run a cell that starts like a formula.
        let is_formula = |cell: &str| {
            cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r'])
        };
        let cells = row.iter().map(|cell| {
            if is_formula(cell) {
                format!("'{cell}")
            } else {
                cell.clone()
            }
        });
        let mut line = csv::WriterBuilder::new()
            .buffer_capacity(512)
            .from_writer(Vec::new());
        line.write_record(cells).expect("memory takes any write");
        self.text.push_str(&String::from_utf8_lossy(
            &line.into_inner().expect("memory takes any write"),
        ));
    }
}

/// Graphviz reads backslash escapes and HTML entities in a label.
fn dot_text(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}

/// Mermaid reads HTML and Markdown even between quotes, so all but plain characters become codes.
fn mermaid_text(text: &str) -> String {
    let mut written = String::new();
    for c in text.chars() {
        let is_plain = match c {
            // At the start it would begin a list, and after that word a statement.
            '-' | ' ' => !written.is_empty() && !written.ends_with("direction"),
            _ => c.is_alphanumeric() || c == '/',
        };
        match is_plain {
            true => written.push(c),
            false => written += &format!("#{};", u32::from(c)),
        }
    }
    written
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mermaid(name: &str, edges: usize) -> String {
        let (mut writer, node) = (Writer::new(Format::Mermaid), Node::consumer(name.into()));
        writer.node(&node);
        let mut text = writer.take();
        for _ in 0..edges {
            writer.edge(&Edge {
                from: node.id,
                to: node.id,
                relation: "uses".into(),
                via: None,
                row: Row::default(),
            });
            text += &writer.take();
        }
        text + &writer.finish()
    }

    #[test]
    fn a_graph_beyond_mermaids_limits_says_so_at_its_top_and_is_whole() {
        assert!(!mermaid("a", 500).contains("%%"));
        for (name, edges) in [("a".to_owned(), 600), ("a".repeat(50_000), 1)] {
            let text = mermaid(&name, edges);
            assert!(
                text.lines()
                    .nth(1)
                    .unwrap()
                    .ends_with(TOO_LARGE_FOR_MERMAID)
            );
            assert_eq!(
                (text.matches("%%").count(), text.matches("-->").count()),
                (1, edges)
            );
        }
    }

    #[test]
    fn a_name_is_no_markup_to_mermaid() {
        assert_eq!(
            mermaid_text("-_a_ b-c 1. direction TB"),
            "#45;#95;a#95; b-c 1#46; direction#32;TB"
        );
    }
}
