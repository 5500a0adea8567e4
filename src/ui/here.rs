//! A page's address, and the links that are made from it.

use std::fmt;

use axum::http::Uri;
use ensured_core::base::words;
use serde::de::DeserializeOwned;
use url::form_urlencoded::{Serializer, parse};
use utoipa::IntoParams;

use crate::web::Result;
use crate::web::extract::read_form;

#[derive(Clone)]
pub struct Here {
    pub path: String,
    /// As they were typed.
    pub parameters: Vec<(String, String)>,
}

impl Here {
    pub fn of(uri: &Uri) -> Self {
        let all = parse(uri.query().unwrap_or_default().as_bytes()).into_owned();
        Self {
            path: uri.path().to_owned(),
            // Pages go by `offset`. From a cursor on, their counts would be too low.
            parameters: all
                .filter(|(name, value)| name != "cursor" && !value.trim().is_empty())
                .collect(),
        }
    }

    pub fn at(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            parameters: Vec::new(),
        }
    }

    /// Empty if it is not set.
    pub fn get(&self, name: &str) -> &str {
        let found = self.parameters.iter().find(|(known, _)| known == name);
        found.map_or("", |(_, value)| value)
    }

    /// An empty value takes the parameter off.
    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        let (mut changed, value) = (self.without(&[name]), value.to_string());
        changed
            .parameters
            .extend((!value.is_empty()).then(|| (name.to_owned(), value)));
        changed
    }

    pub fn without(&self, names: &[&str]) -> Self {
        self.keeping(|name| !names.contains(&name))
    }

    pub fn only(&self, names: &[&str]) -> Self {
        self.keeping(|name| names.contains(&name))
    }

    fn keeping(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        let mut kept = self.clone();
        kept.parameters.retain(|(name, _)| is_kept(name));
        kept
    }

    /// Another page with the same parameters.
    pub fn to(&self, path: &str) -> Self {
        Self {
            path: path.to_owned(),
            ..self.clone()
        }
    }

    /// The question for the service. On a page, `q` and `owner` stand for their lenient forms, and a bare
    /// number of `unseen_for` is days. What trackers and chats add to a link is left out, but a slip is refused.
    pub fn asks<T: DeserializeOwned + IntoParams>(&self) -> Result<T> {
        let known = T::into_params(|| None);
        let lenient = self.parameters.iter().filter_map(|(name, value)| {
            let (name, value) = match name.as_str() {
                "q" => ("search", value.clone()),
                "owner" => ("owned_by", value.clone()),
                "unseen_for" if value.trim().parse::<f64>().is_ok() => {
                    ("unseen_for", format!("{}d", value.trim()))
                }
                name => (name, value.clone()),
            };
            known
                .iter()
                .any(|it| words::is_nearly(name, &it.name))
                .then_some((name, value))
        });
        read_form(
            Serializer::new(String::new())
                .extend_pairs(lenient)
                .finish()
                .as_bytes(),
        )
    }
}

impl fmt::Display for Here {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let query = Serializer::new(String::new())
            .extend_pairs(&self.parameters)
            .finish();
        write!(
            f,
            "{}{}{query}",
            self.path,
            if query.is_empty() { "" } else { "?" }
        )
    }
}
