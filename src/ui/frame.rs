//! What the header of every page shows.

use super::filters::{OF_BEHIND, OF_CONSUMERS, OF_FINDINGS, OF_RESOURCES};
use super::here::Here;

/// The lists that take filters, and hand them on to one another.
const FILTERED: [(&str, &[&str]); 5] = [
    ("/", OF_RESOURCES),
    ("/findings", OF_FINDINGS),
    ("/consumers", OF_CONSUMERS),
    ("/behind", OF_BEHIND),
    ("/graph", OF_RESOURCES),
];
const SECTIONS: [(&str, &str); 7] = [
    ("/", "Overview"),
    ("/findings", "Findings"),
    ("/approvals", "Approvals"),
    ("/consumers", "Consumers"),
    ("/graph", "Graph"),
    ("/order", "Order"),
    ("/history", "History"),
];

pub struct Frame {
    /// The token's name, where it is known.
    pub viewer: Option<String>,
    pub here: Here,
    /// What each form that changes something must send.
    pub form_token: String,
}

impl Frame {
    /// For a page that is shown whether or not anyone has signed in.
    pub fn outside(path: &str) -> Self {
        Self {
            viewer: None,
            here: Here::at(path),
            form_token: String::new(),
        }
    }

    fn is_filtered(&self) -> bool {
        FILTERED.iter().any(|(path, _)| *path == self.here.path)
    }

    /// `path`, with those of this page's filters that it takes too.
    pub fn towards(&self, path: &str) -> Here {
        match FILTERED
            .iter()
            .find(|(list, _)| *list == path && self.is_filtered())
        {
            Some((_, filters)) => self.here.only(filters).to(path),
            None => Here::at(path),
        }
    }

    pub fn sections(&self) -> impl Iterator<Item = (Here, &'static str)> {
        SECTIONS
            .into_iter()
            .map(|(path, title)| (self.towards(path), title))
    }

    /// The filters that a search keeps.
    pub fn search_within(&self) -> Vec<(String, String)> {
        self.search().without(&["q", "search"]).parameters
    }

    /// Where the search box leads, with the text that it holds. Only the overview lists all sorts of things.
    pub fn search(&self) -> Here {
        self.towards("/")
    }
}
