//! A page as HTML, and the API's lists to hold it against.

use scraper::{Html, Selector};

use super::*;

pub struct Page(Html);

pub fn encoded(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

/// Every item of one of the API's lists, by its cursors. `path` has a query.
pub async fn all_items(api: &Api, path: &str) -> Value {
    let (mut items, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = api
            .get(&format!("{path}&limit=170&cursor={cursor}"))
            .await
            .ok();
        items.extend_from_slice(page["items"].list());
        match page["next_cursor"].as_str() {
            Some(next) => cursor = next.to_owned(),
            None => return items.into(),
        }
    }
}

impl Page {
    pub fn of(reply: &Reply) -> Self {
        assert_mentions(
            reply.headers["content-type"].to_str().unwrap(),
            &["text/html"],
        );
        Self::of_text(&reply.text)
    }

    pub fn of_text(text: &str) -> Self {
        Self(Html::parse_document(text))
    }

    pub async fn at(api: &Api, link: &str) -> Self {
        let reply = api.get(link).await;
        assert_eq!(reply.status, 200, "{link}: {}", reply.text);
        Self::of(&reply)
    }

    pub fn texts(&self, selector: &str) -> Vec<String> {
        let selector = Selector::parse(selector).unwrap();
        self.0
            .select(&selector)
            .map(|node| node.text().collect::<String>().trim().to_owned())
            .collect()
    }

    /// With each run of blanks as one space.
    pub fn says(&self, selector: &str) -> String {
        Vec::from_iter(self.texts(selector).join(" ").split_whitespace()).join(" ")
    }

    pub fn attributes(&self, selector: &str, name: &str) -> Vec<String> {
        let selector = Selector::parse(selector).unwrap();
        self.0
            .select(&selector)
            .filter_map(|node| Some(node.attr(name)?.to_owned()))
            .collect()
    }

    pub fn link(&self, selector: &str) -> Option<String> {
        self.attributes(selector, "href").into_iter().next()
    }

    /// How many items the list in `within` says that it has, and how many more the token may not see.
    pub fn counts(&self, within: &str) -> (usize, usize) {
        let number = |words: String, from_end: bool| {
            let mut numbers = words.split(' ').filter_map(|word| word.parse().ok());
            if from_end {
                numbers.next_back()
            } else {
                numbers.next()
            }
            .unwrap_or(0)
        };
        (
            number(self.says(&format!("{within} .position")), true),
            number(self.says(&format!("{within} .outside")), false),
        )
    }

    /// All of a list, by its "Next" links. Each "Previous" must lead back, and each count must be right.
    pub async fn walk(api: &Api, start: &str, within: &str, row: &str) -> (Vec<String>, usize) {
        let rows = format!("{within} {row}");
        let mut page = Self::at(api, start).await;
        let ((total, hidden), mut all) = (page.counts(within), page.texts(&rows));
        while let Some(next) = page.link(&format!("{within} [rel=next]")) {
            let before = page.texts(&rows);
            page = Self::at(api, &next).await;
            let back = Self::at(api, &page.link(&format!("{within} [rel=prev]")).unwrap()).await;
            assert_eq!(
                (back.texts(&rows), page.counts(within)),
                (before, (total, hidden)),
                "{next}"
            );
            all.extend(page.texts(&rows));
        }
        assert_eq!(all.len(), total, "{start} {within}");
        (all, hidden)
    }
}
