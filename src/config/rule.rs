//! From the claims of a pipeline or a person to what it may do.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};

use ensured_core::base::glob::glob_matches;
use ensured_core::base::{input, lenient};
use ensured_core::kinds;
use ensured_core::policy::texts;
use ensured_core::records::access::Grant;

const MAX_LIFETIME: Duration = Duration::from_secs(12 * 3600);

#[derive(Clone, Deserialize)]
#[serde(try_from = "RuleTable")]
pub struct Rule {
    /// Each claim must match one of its globs.
    pub(super) claims: BTreeMap<String, Vec<String>>,
    /// Its globs may hold `{claim}`.
    pub(super) grant: Grant,
    pub lifetime: Option<Duration>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleTable {
    claims: Map<String, Value>,
    #[serde(with = "lenient::List")]
    permissions: Vec<String>,
    #[serde(with = "lenient::List")]
    consumers: Vec<String>,
    #[serde(with = "lenient::List")]
    resources: Vec<String>,
    #[serde(default, with = "lenient::List")]
    blueprints: Vec<String>,
    #[serde(default, with = "lenient::Span")]
    expires_in: Option<Duration>,
}

impl TryFrom<RuleTable> for Rule {
    type Error = String;

    fn try_from(table: RuleTable) -> Result<Self, String> {
        let claims: BTreeMap<String, Vec<String>> = table
            .claims
            .iter()
            .map(|(name, globs)| (name.clone(), texts(globs).collect()))
            .collect();
        let narrows = |globs: &Vec<String>| {
            globs
                .iter()
                .all(|glob| !glob.trim_matches(['*', '/', ':']).is_empty())
        };
        if !claims.values().any(narrows) {
            return Err("`claims` must pin something, such as the repository's owner, or anyone with an account at the issuer matches".into());
        }
        let grant = Grant::read(
            &table.permissions,
            &table.consumers,
            &table.resources,
            &table.blueprints,
            &kinds::names(),
        );
        let grant = grant.map_err(|error| error.detail)?;
        match table.expires_in {
            lifetime if lifetime <= Some(MAX_LIFETIME) => Ok(Self {
                claims,
                grant,
                lifetime,
            }),
            _ => Err("`expires_in` must be at most 12h".into()),
        }
    }
}

impl Rule {
    /// Refuses a rule that names an account or a blueprint which does not exist.
    pub fn check_names(
        &self,
        accounts: &[&str],
        blueprints: &[&str],
    ) -> ensured_core::base::error::Result<()> {
        let mut grant = self.grant.clone();
        grant.resources.retain(|glob| {
            !glob
                .split('/')
                .next()
                .is_some_and(|start| start.contains('{'))
        });
        grant.blueprints.retain(|glob| !glob.contains('{'));
        grant.check_names(accounts, blueprints)
    }

    /// Whether `claims` has all that it takes to tell what this rule gives.
    pub fn is_answered_by(&self, claims: &Value) -> bool {
        self.claims.keys().all(|name| !claims[name].is_null())
            && (!self.matches(claims) || self.grant_for(claims).is_ok())
    }

    pub fn matches(&self, claims: &Value) -> bool {
        self.claims.iter().all(|(name, globs)| {
            texts(&claims[name])
                .any(|value| globs.iter().any(|glob| glob_matches(glob, &value, false)))
        })
    }

    pub fn grant_for(&self, claims: &Value) -> Result<Grant, String> {
        let fill = |globs: &[String]| {
            globs
                .iter()
                .map(|glob| self.fill_in(glob, claims))
                .collect::<Result<Vec<_>, _>>()
                .map(|filled| filled.concat())
        };
        let Grant {
            permission,
            consumers,
            resources,
            blueprints,
        } = &self.grant;
        Ok(Grant {
            permission: *permission,
            consumers: fill(consumers)?,
            resources: fill(resources)?,
            blueprints: fill(blueprints)?,
        })
    }

    /// A list, such as of groups, gives one glob for each member that the rule matches.
    /// A claim is the caller's text, so it must not be able to widen the glob or name an account.
    fn fill_in(&self, glob: &str, claims: &Value) -> Result<Vec<String>, String> {
        let placeholder = glob
            .split_once('{')
            .and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
        let Some((before, (name, after))) = placeholder else {
            return Ok(vec![glob.to_owned()]);
        };
        let is_plain = |value: &String| {
            !value.is_empty()
                && !value
                    .contains(|c: char| "*?:".contains(c) || c.is_whitespace() || c.is_control())
        };
        let is_matched = |value: &String| {
            self.claims
                .get(name)
                .is_none_or(|globs| globs.iter().any(|glob| glob_matches(glob, value, false)))
        };
        let values = input::as_list(&claims[name])
            .iter()
            .filter_map(|it| input::text(it).ok());
        let (values, ends) = (
            values.filter(is_plain).filter(is_matched),
            self.fill_in(after, claims)?,
        );
        let filled =
            values.flat_map(|value| ends.iter().map(move |end| format!("{before}{value}{end}")));
        Some(Vec::from_iter(filled))
            .filter(|it| !it.is_empty())
            .ok_or_else(|| {
                format!("its claim `{name}` is missing, or holds a space or one of * ? :")
            })
    }
}
