//! A list as a page shows it: never cut without a count and a way to the rest.

use ensured_client::wire::{Count, Counted, Page, Paging};

use super::here::Here;

pub const ROWS: i64 = 50;
/// Counting on would make a page slower as the registry grows, so it is left to a link.
const COUNTED: i64 = 500;

pub struct Listing<T> {
    pub items: Vec<T>,
    pub offset: usize,
    pub total: Count,
    /// How many more lie outside the token's scope, if any do.
    pub hidden: Option<Count>,
    pub previous: Option<Here>,
    pub next: Option<Here>,
    /// The same page with exact counts, if these are not.
    pub count_all: Option<Here>,
}

/// Asks for `rows` items and for their count, unless the address says otherwise.
pub fn counted<Q: Counted>(query: Q, rows: i64) -> Q {
    let Paging {
        limit,
        offset,
        count,
    } = query.paging();
    let beyond = offset.unwrap_or(0).saturating_add(COUNTED).max(1);
    query.with_paging(Paging {
        limit: limit.or(Some(rows)),
        offset,
        count: count.or(Some(beyond)),
    })
}

impl<T> Listing<T> {
    /// `whole` is the page that goes through all of the list.
    pub fn new(page: Page<T>, asked: &impl Counted, whole: &Here) -> Self {
        let Paging { limit, offset, .. } = asked.paging();
        let (rows, offset) = (limit.unwrap_or(ROWS) as usize, offset.unwrap_or(0) as usize);
        let total = page.total.unwrap_or(Count::exactly(page.items.len()));
        let hidden = page.hidden.filter(|hidden| !hidden.is_zero());
        let from = |offset: usize| match offset {
            0 => whole.without(&["offset"]),
            _ => whole.with("offset", offset),
        };
        let is_exact = total.is_exact && hidden.is_none_or(|hidden| hidden.is_exact);
        Self {
            previous: (offset > 0).then(|| from(offset.min(total.number).saturating_sub(rows))),
            next: page.next_cursor.map(|_| from(offset + page.items.len())),
            count_all: (!is_exact).then(|| whole.with("count", i32::MAX)),
            items: page.items,
            offset,
            total,
            hidden,
        }
    }

    /// True only when there is nothing, within the token's scope or beyond it.
    pub fn is_known_empty(&self) -> bool {
        self.total.is_zero() && self.hidden.is_none()
    }

    /// Such as "51–100 of 300".
    pub fn position(&self) -> String {
        match self.items.len() {
            0 => format!("{} in all", self.total),
            shown if self.total == Count::exactly(shown) => format!("{shown} in all"),
            shown => format!(
                "{}–{} of {}",
                self.offset + 1,
                self.offset + shown,
                self.total
            ),
        }
    }
}
