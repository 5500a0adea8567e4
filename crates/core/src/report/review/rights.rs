//! Who gains and who loses which actions on which resources.
//!
//! All of a resource's policies count together, so a statement that only moves between two is no change.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Review;
use crate::model::schema::{Compare, Field, Schema};
use crate::model::values::Values;
use crate::model::{documents, statements};
use crate::policy;
use crate::policy::{Coverage, texts};

/// Beyond this many of principal, action and resource, a statement is shown and not spelled out.
const MOST_GRANTS: usize = 1000;
const NEGATIONS: [&str; 3] = ["NotAction", "NotResource", "NotPrincipal"];

struct Statement {
    value: Value,
    coverage: Coverage,
}

/// One principal, one action and one resource of a statement.
struct Grant {
    who: String,
    action: String,
    resource: Option<String>,
    statement: Statement,
}

impl Statement {
    fn new(value: Value) -> Self {
        Self {
            coverage: Coverage::of(&value),
            value,
        }
    }

    fn has(&self, member: &str) -> bool {
        self.value.get(member).is_some()
    }

    fn names_principals(&self) -> bool {
        self.has("Principal") || self.has("NotPrincipal")
    }

    /// The members that keep it from being put into words.
    fn obscurities(&self) -> Vec<&'static str> {
        let all = NEGATIONS.into_iter().chain(["Condition", "Version"]);
        all.filter(|member| self.has(member)).collect()
    }

    fn is_within(&self, outer: &Self) -> bool {
        // The same letters are text under one version of the language, and a variable under the other.
        let reads_alike =
            self.has("Version") == outer.has("Version") || !outer.value.to_string().contains("${");
        reads_alike
            && self.names_principals() == outer.names_principals()
            && self.coverage.is_within(&outer.coverage)
    }

    fn with(&self, member: &str, value: Value) -> Self {
        let mut all = self.value.clone();
        all[member] = value;
        Self::new(all)
    }

    fn may_cover(&self, grant: &Grant) -> bool {
        let start = |action: &str| {
            action
                .split(['*', '?'])
                .next()
                .unwrap_or_default()
                .to_lowercase()
        };
        let own = start(&grant.action);
        let may_meet =
            |theirs: String| own.starts_with(&start(&theirs)) || start(&theirs).starts_with(&own);
        self.names_principals() == grant.statement.names_principals()
            && (self.has("NotAction") || texts(&self.value["Action"]).any(may_meet))
    }

    /// `None` for a statement with a negation, or with more than `most`.
    fn grants(&self, holder: &str, most: usize) -> Option<Vec<Grant>> {
        let principals: Vec<(String, Option<Value>)> = match &self.value["Principal"] {
            Value::Null => vec![(holder.to_owned(), None)],
            Value::Object(by_type) => {
                let named = by_type.iter().flat_map(|(of_type, names)| {
                    texts(names).map(move |name| (who(&name), Some(json!({of_type: name}))))
                });
                named.collect()
            }
            everyone => vec![(who("*"), Some(everyone.clone()))],
        };
        let actions = Vec::from_iter(texts(&self.value["Action"]));
        let mut resources = Vec::from_iter(texts(&self.value["Resource"]).map(Some));
        if resources.is_empty() {
            resources.push(None);
        }
        let count = principals.len() * actions.len() * resources.len();
        if count == 0 || count > most || NEGATIONS.iter().any(|member| self.has(member)) {
            return None;
        }
        let mut grants = Vec::new();
        for (who, principal) in &principals {
            for action in &actions {
                for resource in &resources {
                    let mut single = json!({"Effect": self.value["Effect"], "Action": action, "Principal": principal, "Resource": resource});
                    for member in self.obscurities() {
                        single[member] = self.value[member].clone();
                    }
                    single.as_object_mut()?.retain(|_, value| !value.is_null());
                    grants.push(Grant {
                        who: who.clone(),
                        action: action.clone(),
                        resource: resource.clone(),
                        statement: Statement::new(single),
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
        name if crate::base::arn::is_account_id(&name) => format!("The account {name}"),
        name => name,
    }
}

impl Grant {
    fn is_within(&self, statements: &[&Statement]) -> bool {
        let own = &self.statement;
        let of_any_account = own.value["Principal"]
            .get("AWS")
            .map(|_| own.with("Principal", json!({"AWS": "*"})));
        let forms = [Some(own), of_any_account.as_ref()];
        forms
            .into_iter()
            .flatten()
            .any(|form| statements.iter().any(|outer| form.is_within(outer)))
    }

    /// In a resource's own policy, `*` is that resource.
    fn place(&self) -> Option<&str> {
        match self.resource.as_deref()? {
            "*" if self.statement.names_principals() => None,
            "*" => Some("any resource"),
            resource => Some(resource),
        }
    }
}

fn statements_of(schema: &Schema, values: &Values) -> Vec<Statement> {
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

/// What one side of a change allows, or denies, and the other does not.
struct Shift {
    effect: &'static str,
    is_added: bool,
    /// When it is certain, and when it is not.
    verbs: [&'static str; 2],
}

const SHIFTS: [Shift; 4] = [
    Shift {
        effect: "Allow",
        is_added: true,
        verbs: ["gains", "may gain"],
    },
    Shift {
        effect: "Deny",
        is_added: false,
        verbs: ["is no longer denied", "may no longer be denied"],
    },
    Shift {
        effect: "Allow",
        is_added: false,
        verbs: ["loses", "may lose"],
    },
    Shift {
        effect: "Deny",
        is_added: true,
        verbs: ["is denied", "may be denied"],
    },
];

fn with_effect<'a>(all: &'a [Statement], effect: &str) -> Vec<&'a Statement> {
    all.iter()
        .filter(|statement| statement.value["Effect"] == effect)
        .collect()
}

/// By the verb, the remark and the place: whom, and which actions.
type Sentences = BTreeMap<(&'static str, String, Option<String>), BTreeMap<String, Vec<String>>>;

pub(super) fn compare(schema: &Schema, before: &Values, after: &Values, review: &mut Review) {
    let holder = match schema.reaches_users() {
        true => "Whoever has this policy",
        false => "The role",
    };
    let (before, after) = (statements_of(schema, before), statements_of(schema, after));
    let mut unclear: Vec<&Statement> = Vec::new();
    for shift in SHIFTS {
        let (with, without) = if shift.is_added {
            (&after, &before)
        } else {
            (&before, &after)
        };
        let others = with_effect(without, shift.effect);
        let other_grants = Vec::from_iter(
            others
                .iter()
                .filter_map(|other| other.grants(holder, MOST_GRANTS))
                .flatten()
                .take(MOST_GRANTS),
        );
        let (mut sentences, mut left, mut has_any) = (Sentences::new(), MOST_GRANTS, false);
        for statement in with_effect(with, shift.effect) {
            if others.iter().any(|other| statement.is_within(other)) {
                continue;
            }
            let Some(grants) = statement.grants(holder, left) else {
                unclear.push(statement);
                has_any = true;
                continue;
            };
            left -= grants.len();
            for grant in grants.iter().filter(|grant| !grant.is_within(&others)) {
                has_any = true;
                let near = others
                    .iter()
                    .copied()
                    .filter(|other| other.may_cover(grant));
                let doubts = Vec::from_iter(
                    near.chain([statement])
                        .filter(|it| !it.obscurities().is_empty()),
                );
                let remark = match (shift.is_added, shift.effect) {
                    (true, "Allow") => blocked(grant, &after),
                    (true, _) => String::new(),
                    (false, _) => what_stays(grant, &other_grants),
                };
                let key = (
                    shift.verbs[usize::from(!doubts.is_empty())],
                    remark,
                    grant.place().map(str::to_owned),
                );
                add(
                    sentences
                        .entry(key)
                        .or_default()
                        .entry(grant.who.clone())
                        .or_default(),
                    &grant.action,
                );
                unclear.extend(doubts);
            }
        }
        review.takes_away |= has_any && shift.is_added == (shift.effect == "Deny");
        review.words.extend(in_words(sentences));
    }
    review.words.extend(admit(&unclear, &before, &after));
}

fn add(list: &mut Vec<String>, word: &str) {
    if !list.iter().any(|known| known == word) {
        list.push(word.to_owned());
    }
}

fn blocked(grant: &Grant, after: &[Statement]) -> String {
    let denial = grant.statement.with("Effect", "Deny".into());
    match after.iter().any(|outer| denial.is_within(outer)) {
        true => ", which a Deny still blocks".to_owned(),
        false => String::new(),
    }
}

/// The narrower grants that take the place of a wide one.
fn what_stays(wide: &Grant, others: &[Grant]) -> String {
    let mut kept = Vec::new();
    let plain = others
        .iter()
        .filter(|other| other.statement.obscurities().is_empty());
    for other in plain.filter(|other| other.is_within(&[&wide.statement])) {
        let place = other.place().filter(|place| Some(*place) != wide.place());
        let on = place
            .map(|place| format!(" on {place}"))
            .unwrap_or_default();
        let by = if other.who == wide.who {
            String::new()
        } else {
            format!(" for {}", other.who)
        };
        add(&mut kept, &format!("{}{on}{by}", other.action));
    }
    match kept.is_empty() {
        true => String::new(),
        false => format!(", except {}", kept.join(", ")),
    }
}

/// One sentence for the places on which the same actions shift.
fn in_words(sentences: Sentences) -> impl Iterator<Item = String> {
    let mut places = BTreeMap::<_, Vec<String>>::new();
    for ((verb, remark, place), by_whom) in sentences {
        for (who, actions) in by_whom {
            let key = (
                who,
                verb,
                actions.join(", "),
                remark.clone(),
                place.is_some(),
            );
            places.entry(key).or_default().extend(place.clone());
        }
    }
    places
        .into_iter()
        .map(|((who, verb, actions, remark, has_place), places)| {
            let on = if has_place { " on " } else { "" };
            format!("{who} {verb} {actions}{on}{}{remark}.", places.join(", "))
        })
}

fn admit(unclear: &[&Statement], before: &[Statement], after: &[Statement]) -> Vec<String> {
    let (mut causes, mut lines) = (Vec::new(), Vec::new());
    for statement in unclear {
        let obscurities = statement.obscurities();
        let size = obscurities.is_empty().then_some("their size");
        obscurities
            .into_iter()
            .chain(size)
            .for_each(|cause| add(&mut causes, cause));
        let is_in = |side: &[Statement]| side.iter().any(|other| other.value == statement.value);
        let label = match (is_in(before), is_in(after)) {
            (true, true) => "stays:",
            (true, false) => "goes:",
            _ => "comes:",
        };
        add(
            &mut lines,
            &format!("    {label:8}{}", policy::text(&statement.value)),
        );
    }
    let heading = (!lines.is_empty()).then(|| {
        format!(
            "Cannot tell exactly who gains or loses what, because of {}. Read these statements:",
            causes.join(", ")
        )
    });
    heading.into_iter().chain(lines).collect()
}
