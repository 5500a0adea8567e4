//! The form above a list.

use ensured_core::kinds;
use ensured_core::records::event::EventAction;
use ensured_core::records::record::Status;
use ensured_core::report::findings::FindingCode;
use strum::{VariantArray, VariantNames};

use super::here::Here;
use super::session::Visit;
use super::show;
use crate::web::Result;

pub const OF_RESOURCES: &[&str] = &[
    "q", "search", "kind", "account", "region", "status", "origin", "owner", "owned_by", "drifted",
    "needs", "waits_on",
];
pub const OF_CONSUMERS: &[&str] = &[
    "q",
    "search",
    "owner",
    "owned_by",
    "unseen_for",
    "needs",
    "waits_on",
];
pub const OF_BEHIND: &[&str] = &["q", "search", "owner", "owned_by"];
pub const OF_HISTORY: &[&str] = &["action", "actor", "consumer", "resource_id"];
pub const OF_FINDINGS: &[&str] = &["code", "account", "resource_id", "consumer"];

pub struct Filters {
    /// The page with its filters, and nothing else.
    pub set: Here,
    pub kinds: Vec<String>,
    pub accounts: Vec<String>,
    pub statuses: Vec<String>,
    pub codes: Vec<String>,
    pub actions: Vec<String>,
    /// The filters that have no field in the form, each in words and with the link that takes it off.
    pub others: Vec<(String, Here)>,
}

impl Filters {
    pub async fn new(visit: &Visit, names: &[&str]) -> Result<Self> {
        let (set, grant) = (visit.here.only(names), &visit.caller.grant);
        let name_of = async |id| -> Result<String> {
            Ok(visit
                .service
                .item(&visit.caller, id)
                .await?
                .resource
                .to_string())
        };
        let mut others = Vec::new();
        for (name, value) in &set.parameters {
            let words = match (name.as_str(), value.parse()) {
                ("needs", Ok(id)) => format!("needs {}", name_of(id).await?),
                ("resource_id", Ok(id)) => name_of(id).await?,
                ("waits_on", _) => {
                    visit.service.require_known(&visit.caller, value).await?;
                    format!("waits on {value}")
                }
                ("consumer", _) => {
                    visit.service.require_known(&visit.caller, value).await?;
                    format!("of {value}")
                }
                ("q" | "search", _) => format!("search: {value}"),
                ("region" | "origin" | "owned_by", _) => {
                    format!("{} {value}", name.replace('_', " "))
                }
                _ => continue,
            };
            others.push((words, set.without(&[name])));
        }
        let accounts = visit
            .service
            .config
            .accounts
            .keys()
            .filter(|name| grant.reaches_account(name));
        Ok(Self {
            kinds: show::texts(kinds::names()),
            accounts: show::texts(accounts),
            statuses: show::texts(Status::VARIANTS),
            codes: show::texts(FindingCode::VARIANTS),
            actions: show::texts(EventAction::VARIANTS),
            others,
            set,
        })
    }

    pub fn are_set(&self) -> bool {
        !self.set.parameters.is_empty()
    }

    /// What the form must send besides its own fields.
    pub fn unshown(&self) -> Vec<(String, String)> {
        self.set
            .without(&[
                "kind",
                "account",
                "status",
                "owner",
                "drifted",
                "unseen_for",
                "code",
                "action",
                "actor",
            ])
            .parameters
    }
}
