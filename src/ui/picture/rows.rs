//! In what order boxes stand, and how far down, so that arrows stay short.

/// A resource with more references than this does not draw the others to its side.
const MOST_PULLED: usize = 3;

pub fn mean(numbers: impl Iterator<Item = usize>) -> Option<usize> {
    let (sum, count) = numbers.fold((0, 0), |(sum, count), number| (sum + number, count + 1));
    sum.checked_div(count)
}

/// Indexes by `rank`, but each followed by those that it is linked to.
pub fn order(ranks: &[Option<usize>], links: &[(usize, usize)]) -> Vec<usize> {
    let mut linked = vec![Vec::new(); ranks.len()];
    for &(a, b) in links {
        linked[a].push(b);
        linked[b].push(a);
    }
    let rank = |index: usize| {
        ranks[index].or_else(|| mean(linked[index].iter().filter_map(|other| ranks[*other])))
    };
    let mut stack = Vec::from_iter(0..ranks.len());
    stack.sort_by_cached_key(|index| rank(*index).unwrap_or(usize::MAX));
    stack.reverse();
    let is_small = |index: &usize| linked[*index].len() <= MOST_PULLED;
    let mut rows = Vec::new();
    while let Some(index) = stack.pop() {
        if !rows.contains(&index) {
            rows.push(index);
            stack.extend(
                linked[index]
                    .iter()
                    .filter(|other| is_small(&index) && is_small(other)),
            );
        }
    }
    rows
}

/// The top of each box, as near to the middle that it wants as the others let it be.
/// `boxes` are the middles in order, each with a height, and all fit into `room`.
pub fn stack(boxes: &[(usize, usize)], room: usize) -> Vec<usize> {
    let (mut free, mut to_come) = (0, boxes.iter().map(|(_, height)| height).sum::<usize>());
    let mut tops = Vec::new();
    for &(middle, height) in boxes {
        // Those that want the same place share it.
        let rivals: usize = boxes
            .iter()
            .filter(|other| other.0 == middle)
            .map(|other| other.1)
            .sum();
        let top = middle
            .saturating_sub(rivals / 2)
            .min(room - to_come)
            .max(free);
        tops.push(top);
        (free, to_come) = (top + height, to_come - height);
    }
    tops
}
