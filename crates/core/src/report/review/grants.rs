//! A resource's statements, and each taken apart into single grants.

use serde_json::{Value, json};

use crate::base::arn::is_account_id;
use crate::model::schema::{Compare, Field, Schema};
use crate::model::values::Values;
use crate::model::{documents, statements};
use crate::policy::{self, Coverage, Work, texts};

const NEGATIONS: [&str; 3] = ["NotAction", "NotResource", "NotPrincipal"];

pub struct Statement {
    pub value: Value,
    pub text: String,
    /// The members that keep it from being put into words.
    pub obscurities: Vec<&'static str>,
    coverage: Coverage,
    names_principals: bool,
    has_variable: bool,
    /// Of each action, what stands before its first wildcard.
    starts: Vec<String>,
}

/// One principal, one action and one resource of a statement.
pub struct Grant<'a> {
    pub who: String,
    pub action: String,
    pub of: &'a Statement,
    resource: Option<String>,
    /// Its own, and for an AWS principal also that of any account.
    forms: Vec<Coverage>,
}

fn start(action: &str) -> String {
    action
        .split(['*', '?'])
        .next()
        .unwrap_or_default()
        .to_lowercase()
}

impl Statement {
    fn new(value: Value) -> Self {
        let (has, text) = (
            |member: &str| value.get(member).is_some(),
            policy::text(&value),
        );
        let obscure = NEGATIONS.into_iter().chain(["Condition", "Version"]);
        Self {
            obscurities: obscure.filter(|member| has(member)).collect(),
            coverage: Coverage::of(&value),
            names_principals: has("Principal") || has("NotPrincipal"),
            has_variable: text.contains("${"),
            starts: texts(&value["Action"]).map(|it| start(&it)).collect(),
            text,
            value,
        }
    }

    fn is_obscured_by(&self, member: &str) -> bool {
        self.obscurities.contains(&member)
    }

    fn is_comparable_to(&self, outer: &Self) -> bool {
        // The same letters are text under one version of the language, and a variable under the other.
        let reads_alike = self.is_obscured_by("Version") == outer.is_obscured_by("Version")
            || !outer.has_variable;
        reads_alike && self.names_principals == outer.names_principals
    }

    pub fn is_within(&self, outer: &Self, work: &Work) -> bool {
        self.is_comparable_to(outer) && self.coverage.is_within(&outer.coverage, work)
    }

    pub fn may_cover(&self, grant: &Grant, work: &Work) -> bool {
        let own = start(&grant.action);
        let may_meet = |theirs: &String| {
            work.spend(own.len()) && (own.starts_with(theirs) || theirs.starts_with(&own))
        };
        self.names_principals == grant.of.names_principals
            && (self.is_obscured_by("NotAction") || self.starts.iter().any(may_meet))
    }

    /// `None` for a statement with a negation, or with more than `most`.
    pub fn grants(&self, holder: &str, most: usize, work: &Work) -> Option<Vec<Grant<'_>>> {
        let principals: Vec<(String, Value)> = match &self.value["Principal"] {
            Value::Null => vec![(holder.to_owned(), Value::Null)],
            Value::Object(by_type) => {
                let named = by_type.iter().flat_map(|(of_type, names)| {
                    texts(names).map(move |name| (who(&name), json!({of_type: name})))
                });
                named.collect()
            }
            everyone => vec![(who("*"), everyone.clone())],
        };
        let actions = Vec::from_iter(texts(&self.value["Action"]));
        let mut resources = Vec::from_iter(texts(&self.value["Resource"]).map(Some));
        if resources.is_empty() {
            resources.push(None);
        }
        let count = principals.len() * actions.len() * resources.len();
        if count == 0 || count > most || NEGATIONS.iter().any(|it| self.is_obscured_by(it)) {
            return None;
        }
        let mut grants = Vec::new();
        for (who, principal) in &principals {
            for action in &actions {
                for resource in &resources {
                    let size = who.len() + action.len() + resource.as_ref().map_or(0, String::len);
                    work.spend(8 * size).then_some(())?;
                    let mut own = self.coverage.clone().by(principal.clone()).doing(action);
                    if let Some(resource) = resource {
                        own = own.on(resource);
                    }
                    let of_any_account = principal
                        .get("AWS")
                        .map(|_| own.clone().by(json!({"AWS": "*"})));
                    grants.push(Grant {
                        who: who.clone(),
                        action: action.clone(),
                        resource: resource.clone(),
                        of: self,
                        forms: [own].into_iter().chain(of_any_account).collect(),
                    });
                }
            }
        }
        Some(grants)
    }
}

fn who(principal: &str) -> String {
    match policy::as_account(principal.to_owned()) {
        name if name == "*" => "Everyone".to_owned(),
        name if is_account_id(&name) => format!("The account {name}"),
        name => name,
    }
}

impl Grant<'_> {
    fn is_covered(&self, by: &Statement, outer: &Coverage, work: &Work) -> bool {
        work.spend(0)
            && self.of.is_comparable_to(by)
            && self.forms.iter().any(|it| it.is_within(outer, work))
    }

    pub fn is_within_any(&self, statements: &[&Statement], work: &Work) -> bool {
        statements
            .iter()
            .any(|it| self.is_covered(it, &it.coverage, work))
    }

    pub fn is_within(&self, wide: &Self, work: &Work) -> bool {
        self.is_covered(wide.of, &wide.forms[0], work)
    }

    /// In a resource's own policy, `*` is that resource.
    pub fn place(&self) -> Option<&str> {
        match self.resource.as_deref()? {
            "*" if self.of.names_principals => None,
            "*" => Some("any resource"),
            resource => Some(resource),
        }
    }
}

pub fn statements_of(schema: &Schema, values: &Values) -> Vec<Statement> {
    let has_entries = schema
        .fields
        .iter()
        .any(|field| field.compare == Compare::Statements);
    let joined = has_entries.then(|| statements::join(schema, values));
    let apart = values
        .iter()
        .filter(|(key, _)| {
            schema.has(key, Field::is_policy) && documents::holding(schema, key).is_none()
        })
        .map(|(_, item)| &*item.value);
    let of_document = |document: &Value| -> Vec<Statement> {
        let read = |statement: &Value| {
            let mut members = statement.as_object()?.clone();
            members.remove("Sid");
            // Under the older version of the language, a variable is plain text.
            if statement.to_string().contains("${") && document["Version"] != statements::VERSION {
                members.insert("Version".into(), "2008-10-17".into());
            }
            Some(Statement::new(members.into()))
        };
        policy::statements(document)
            .iter()
            .filter_map(read)
            .collect()
    };
    joined.iter().chain(apart).flat_map(of_document).collect()
}
