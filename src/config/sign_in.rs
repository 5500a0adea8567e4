//! The issuer at which people sign in, and what they may then do.

use std::path::PathBuf;
use std::time::Duration;

use ensured_core::base::{lenient, words};
use ensured_core::records::access::Grant;
use ensured_core::records::profile;
use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;

use super::issuer::{SafeUrl, check_owner_is_pinned};
use super::rule::Rule;

const WORKING_DAY: Duration = Duration::from_secs(8 * 3600);

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    /// As it stands in the `iss` claim.
    pub url: SafeUrl,
    #[serde(with = "lenient::RequiredText")]
    pub client_id: String,
    /// Without it, the registry is a public client.
    pub client_secret_file: Option<PathBuf>,
    /// Beside `openid` and `email`.
    #[serde(default, with = "lenient::List")]
    pub scopes: Vec<String>,
    /// The default is `email`. A person without it goes by `sub`.
    name_claim: Option<String>,
    rules: Vec<Spanned<Rule>>,
}

pub struct Person {
    pub name: String,
    pub grant: Grant,
    pub lifetime: Duration,
}

impl SignIn {
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().map(Spanned::get_ref)
    }

    pub fn check_rules(&self) -> Result<(), (usize, String)> {
        check_owner_is_pinned(&self.url, &self.rules)
    }

    fn name_claim(&self) -> &str {
        self.name_claim.as_deref().unwrap_or("email")
    }

    pub fn is_answered_by(&self, claims: &Value) -> bool {
        !claims[self.name_claim()].is_null() && self.rules().all(|rule| rule.is_answered_by(claims))
    }

    /// Whom an issuer's verified `claims` stand for, or why they may do nothing.
    pub fn person(&self, mut claims: Value) -> Result<Person, String> {
        // Anyone can type an address into a profile.
        let is_unverified = profile::is_unverified(&claims);
        if is_unverified {
            claims["email"] = Value::Null;
        }
        let named = [self.name_claim(), "sub"].map(|claim| claims[claim].as_str());
        let name = named
            .into_iter()
            .flatten()
            .find(|it| !it.is_empty())
            .unwrap_or_default();
        let name = words::shorten(&words::plain(name), 200);
        let refused = |why: &str| {
            let address = if is_unverified {
                " The issuer has not verified your address, so that does not count."
            } else {
                ""
            };
            format!(
                "The issuer knows you as {name}, but {why}.{address} Ask whoever runs the registry for a rule."
            )
        };
        let mut matching = self.rules().filter(|rule| rule.matches(&claims));
        let first = matching
            .next()
            .ok_or_else(|| refused("no rule in the server's configuration matches your claims"))?;
        let mut grant = first
            .grant_for(&claims)
            .map_err(|why| refused(&format!("your rule does not fit, as {why}")))?;
        // For a member of two teams. Adding more than consumers would give what no rule does.
        for other in matching.filter_map(|rule| rule.grant_for(&claims).ok()) {
            if (other.permission, &other.resources, &other.blueprints)
                == (grant.permission, &grant.resources, &grant.blueprints)
            {
                grant.consumers.extend(other.consumers);
            }
        }
        Ok(Person {
            name: format!("person:{name}"),
            grant,
            lifetime: first.lifetime.unwrap_or(WORKING_DAY),
        })
    }
}
