//! Boxes and arrows, in pixels. No name is cut: a box grows with its text.

use textwrap::core::Word;
use textwrap::{Options, WordSeparator, WordSplitter};

use super::rows;

pub const LINE: usize = 16;
const PADDING: usize = 7;
const GAP: usize = 10;
const MARGIN: usize = 8;
const GUTTER: usize = 250;
const ARCS: usize = 130;

#[derive(Clone, Copy)]
pub enum Side {
    Left,
    Right,
}

pub struct Node {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub name: String,
    /// Each line, with its class.
    pub lines: Vec<(String, &'static str)>,
    pub link: String,
    pub class: String,
    /// Each arrow's path and class. One that ends here is `inbound`, and shows only while the box is pointed at.
    pub arrows: Vec<(String, &'static str)>,
}

/// From a consumer to a resource, by their indexes.
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub relation: &'static str,
}

pub struct Drawing {
    pub width: usize,
    pub height: usize,
    pub nodes: Vec<Node>,
    /// The top of the first member of the open group.
    pub opened_at: Option<usize>,
}

fn wrap(text: &str, columns: usize, class: &'static str) -> Vec<(String, &'static str)> {
    let words = WordSeparator::Custom(|line| {
        Box::new(
            line.split_inclusive([' ', '/', '-', '_', '.'])
                .map(Word::from),
        )
    });
    let options = Options::new(columns)
        .word_separator(words)
        .word_splitter(WordSplitter::NoHyphenation);
    let lines = textwrap::wrap(text, options)
        .into_iter()
        .filter(|line| !line.is_empty());
    lines.map(|line| (line.into_owned(), class)).collect()
}

impl Node {
    pub fn new(side: Side, name: &str, caption: &str, link: String, class: String) -> Self {
        // The stylesheet's fixed-width letters are at most 7.6 and 6.7 pixels wide.
        let (width, name_columns, caption_columns) = match side {
            Side::Left => (280, 33, 38),
            Side::Right => (440, 54, 62),
        };
        Self {
            x: MARGIN,
            y: 0,
            width,
            name: name.to_owned(),
            lines: [
                wrap(name, name_columns, "name"),
                wrap(caption, caption_columns, "caption"),
            ]
            .concat(),
            link,
            class,
            arrows: Vec::new(),
        }
    }

    pub fn height(&self) -> usize {
        2 * PADDING + LINE * self.lines.len()
    }

    fn middle(&self) -> usize {
        self.y + self.height() / 2
    }
}

fn column_height(nodes: &[Node]) -> usize {
    nodes.iter().map(|node| node.height() + GAP).sum()
}

/// `wanted` has each node's index and middle, from the top down.
fn place(nodes: &mut [Node], wanted: &[(usize, usize)], room: usize) {
    let boxes = Vec::from_iter(
        wanted
            .iter()
            .map(|&(index, middle)| (middle, nodes[index].height() + GAP)),
    );
    for (&(index, _), top) in wanted.iter().zip(rows::stack(&boxes, room)) {
        nodes[index].y = MARGIN + top;
    }
}

fn curve(from: &Node, to: &Node) -> String {
    let (x, y, end_x, end_y) = (from.x + from.width, from.middle(), to.x - 2, to.middle());
    let bend = (x + end_x) / 2;
    format!(
        "M{x} {y}C{bend} {y} {bend} {end_y} {} {end_y}H{end_x}",
        end_x - 8
    )
}

/// Each end lies on the side that faces the other, so that the links of a chain do not cross.
fn arc(from: &Node, to: &Node) -> String {
    let (y, end_y) = match from.y < to.y {
        true => (from.middle() + 4, to.middle() - 13),
        false => (from.middle() - 4, to.middle() + 13),
    };
    let x = from.x + from.width;
    let bend = x + (24 + 4 * y.abs_diff(end_y).isqrt()).min(ARCS * 5 / 4);
    format!(
        "M{x} {y}C{bend} {y} {bend} {end_y} {} {end_y}H{}",
        x + 10,
        x + 2
    )
}

/// Resources of a lower tier stand higher, and those of one tier near their consumers.
pub fn draw(
    mut consumers: Vec<Node>,
    (mut resources, tiers): (Vec<Node>, &[usize]),
    arrows: &[Arrow],
    references: &[(usize, usize)],
) -> Drawing {
    let room = column_height(&consumers).max(column_height(&resources));
    let rank = |to: usize| {
        rows::mean(
            arrows
                .iter()
                .filter(|arrow| arrow.to == to)
                .map(|arrow| 100 * (tiers[to] * consumers.len() + arrow.from)),
        )
    };
    let order = rows::order(&Vec::from_iter((0..resources.len()).map(rank)), references);
    let spread = order
        .iter()
        .enumerate()
        .map(|(row, index)| (*index, (2 * row + 1) * room / (2 * order.len())));
    place(&mut resources, &Vec::from_iter(spread), room);
    let x = MARGIN
        + consumers
            .first()
            .map_or(0, |consumer| consumer.width + GUTTER);
    resources.iter_mut().for_each(|resource| resource.x = x);

    let mut needs = vec![Vec::new(); consumers.len()];
    arrows
        .iter()
        .for_each(|arrow| needs[arrow.from].push(resources[arrow.to].middle() - MARGIN));
    // The median, as one resource that all share must not pull a consumer from its own.
    let median = |mut middles: Vec<usize>| {
        middles.sort_unstable();
        let half = middles.len().saturating_sub(1) / 2;
        rows::mean(middles[half..middles.len() - half].iter().copied()).unwrap_or(0)
    };
    let mut wanted = Vec::from_iter(needs.into_iter().map(median).enumerate());
    wanted.sort_by_key(|(_, middle)| *middle);
    place(&mut consumers, &wanted, room);

    for arrow in arrows {
        let path = curve(&consumers[arrow.from], &resources[arrow.to]);
        resources[arrow.to].arrows.push((path.clone(), "inbound"));
        consumers[arrow.from].arrows.push((path, arrow.relation));
    }
    for &(from, to) in references {
        let path = arc(&resources[from], &resources[to]);
        resources[to].arrows.push((path.clone(), "inbound"));
        resources[from].arrows.push((path, "references"));
    }
    let opened = consumers
        .iter()
        .filter(|node| node.class.ends_with("opened"));
    let opened_at = opened.map(|node| node.y).min();
    let arcs = if references.is_empty() { MARGIN } else { ARCS };
    let width = resources
        .first()
        .map_or(0, |resource| x + resource.width + arcs);
    // The keyboard goes through them in this order.
    consumers.append(&mut resources);
    consumers.sort_by_key(|node| (node.x, node.y));
    Drawing {
        width,
        height: room + MARGIN,
        nodes: consumers,
        opened_at,
    }
}
