//! A notice as a webhook's body.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Notice;
use crate::base::words;

/// Slack takes 3,000 characters in a section, and an escape is up to five.
const MOST_IN_SLACK: usize = 590;
const MOST_SECTIONS: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// That of Standard Webhooks.
    #[default]
    Standard,
    Slack,
}

/// Slack reads no markup in `plain_text`, and no mention or link once these three are escaped.
fn as_plain_text(text: &str) -> Value {
    let text = words::shorten(&words::plain(text), MOST_IN_SLACK);
    let text = text
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    json!({"type": "section", "text": {"type": "plain_text", "text": text, "emoji": false}})
}

impl Notice {
    /// `report` is the registry's own URL, with no slash at its end.
    pub fn body(&self, format: Format, report: Option<&str>) -> Value {
        let page = match (self.approval_id, self.resource_id) {
            (Some(id), _) if self.topic == "approval.requested" => format!("/approvals#{id}"),
            (_, Some(id)) => format!("/resources/{id}"),
            _ => "/".to_owned(),
        };
        let url = report.map(|report| format!("{report}{page}"));
        match format {
            Format::Standard => {
                let named = |text: &String| Some(text.clone()).filter(|it| !it.is_empty());
                json!({"type": self.topic, "timestamp": self.at, "data": {
                    "summary": self.summary, "details": self.details, "url": url,
                    "resource_id": self.resource_id, "kind": named(&self.kind), "name": named(&self.name),
                    "account": self.account, "region": self.region,
                    "consumer": self.consumer, "actor": self.actor, "approval_id": self.approval_id,
                }})
            }
            Format::Slack => self.for_slack(url),
        }
    }

    fn for_slack(&self, url: Option<String>) -> Value {
        let by = self
            .actor
            .as_ref()
            .map(|it| format!(", by {it}"))
            .unwrap_or_default();
        let rest = self.details.len().saturating_sub(MOST_SECTIONS);
        let lines = [format!("{}{by}", self.summary)]
            .into_iter()
            .chain(self.details.iter().take(MOST_SECTIONS).cloned());
        let lines = lines.chain((rest > 0).then(|| format!("And {rest} more.")));
        let link = url.map(|url| json!({"type": "section", "text": {"type": "mrkdwn", "verbatim": true, "text": format!("<{url}|Open the report>")}}));
        // Slack links and mentions what it finds in `text`, so that holds nobody's words.
        json!({
            "text": format!("ensured: {}", self.topic.replace(['.', '_'], " ")),
            "blocks": Vec::from_iter(lines.map(|line| as_plain_text(&line)).chain(link)),
            "unfurl_links": false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_notice_fits_slacks_limits() {
        let long = "&".repeat(5000);
        let notice = Notice {
            summary: long.clone(),
            details: vec![long; 500],
            ..Notice::default()
        };
        let body = notice.body(Format::Slack, Some("https://ensured.example.com"));
        let blocks = body["blocks"].as_array().unwrap();
        assert!(
            blocks.len() <= 50
                && blocks
                    .iter()
                    .all(|it| it["text"]["text"].as_str().unwrap().chars().count() <= 3000)
        );
        assert!(body.to_string().contains("And 490 more."));
    }
}
