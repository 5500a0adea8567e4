//! `published`: values that one configuration makes known to others.

use std::time::Duration;

use serde_json::{Value, json};

use super::secrets;
use crate::base::error::Result;
use crate::base::input::check_ascii;
use crate::base::{input, words};
use crate::model::account::Account;
use crate::model::change::Change;
use crate::model::guardrail::{self, Rule};
use crate::model::identity::Identity;
use crate::model::kind::{Kind, Outputs, Sentence, Subject};
use crate::model::schema::{Declarers, Field, Life, Location, Schema, Takes, fields};
use crate::model::types::Type;

use crate::model::object::Object;
use crate::model::probe::ReadyWhen;
use crate::model::values::Values;

const MAX_OUTPUTS_SIZE: usize = 256 * 1024;

const READY_WHEN: Type = Type::Object(&[
    Type::Text.required("probe"),
    Type::Text.optional("path"),
    Type::Number.optional("status"),
    Type::Any.optional("json"),
]);

pub struct Published;

fields! {
    pub enum PublishedField {
        /// An object with the values to publish. They are not secret.
        Outputs = Field { object: Some(&Type::Any), ..Field::setting("outputs", Takes::Document, read_outputs) },
        /// Holds users back until a probe from the registry's configuration passes. `json` is what the body must contain.
        ReadyWhen = Field { object: Some(&READY_WHEN), ..Field::setting("ready_when", Takes::Document, read_ready_when) },
    }
}

pub static SCHEMA: Schema = Schema {
    kind: "published",
    about: "Values that one configuration makes known to others.",
    named: "The name that users ask for, such as prod/database.",
    outputs: &[],
    location: Location::Registry,
    names_ignore_case: false,
    life: Life::WithDeclarer,
    lag: Duration::ZERO,
    declarers: Declarers::One,
    fields: FIELDS,
    terraform: None,
};

fn read_ready_when(typed: &Value) -> Result<Value, String> {
    ReadyWhen::read(typed).map(|condition| json!(condition))
}

fn read_outputs(typed: &Value) -> Result<Value, String> {
    match Value::from(input::object(typed)?) {
        outputs if outputs.to_string().len() > MAX_OUTPUTS_SIZE => {
            Err("is larger than 256 KiB.".into())
        }
        outputs => Ok(outputs),
    }
}

impl Kind for Published {
    fn schema(&self) -> &'static Schema {
        &SCHEMA
    }

    fn read_name(&self, typed: &str) -> Result<String, String> {
        check_ascii(typed, 1..=256, "._-/").map(|()| typed.to_owned())
    }

    fn tell(&self, change: &Change, _is_new: bool) -> Vec<Sentence> {
        let before = change
            .from
            .as_object()
            .filter(|_| change.field.field() == "outputs");
        let names = before.into_iter().flat_map(|outputs| outputs.keys());
        let lost = names.filter(|name| change.to.get(name).is_none());
        lost.map(|name| Sentence::taking(format!("Its users lose the output {name}.")))
            .collect()
    }

    fn explain_absence(&self, identity: &Identity, _lacking: &[&str]) -> String {
        format!(
            "{identity} has no publisher yet. Apply it first, or set or raise `wait`. \
             To publish, send at least one output; for a cloud resource, set `kind`."
        )
    }

    fn describe(&self, name: &str, values: &Values) -> Object {
        Object {
            name: name.to_owned(),
            outputs: values
                .get("outputs")
                .as_object()
                .cloned()
                .unwrap_or_default()
                .into(),
            values: values.clone(),
            not_ready: values.has("ready_when"),
            ..Object::default()
        }
    }

    fn guard(&self, _: &Account, _: &str, values: &Values, _: Subject) -> Result<()> {
        let Some((path, sign)) = secrets::find("outputs", values.get("outputs")) else {
            return Ok(());
        };
        let why = format!(
            "`{}` {sign}, and every token that covers the name could read it. Keep it in Secrets Manager or \
             Parameter Store, and publish its ARN. If it only names a secret, end its key in `_name` or `_id`.",
            words::shorten(&path, 200)
        );
        Err(guardrail::refusal(Rule::PublishedSecret, why))
    }

    fn predict(&self, _account: &Account, _identity: &Identity, _path: &str) -> Outputs {
        Outputs::new()
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    fn publish(outputs: Value) -> Job {
        job("a", "published", 1, json!({"outputs": outputs}), &[])
    }

    #[test]
    fn a_secret_is_refused_with_the_cure_and_is_not_repeated() {
        let secret = publish(json!({"host": "db", "password": "hunter2"}));
        for mut world in [
            World::of("published"),
            World::after([publish(json!({"host": "db"}))]),
        ] {
            let why = world.plan(&secret).refused(Code::Guardrail);
            assert!(why.contains("`outputs.password`") && why.contains("publish its ARN"));
            assert!(!why.contains("hunter2"));
            world.ensure(&secret).refused(Code::Guardrail);
        }
    }
}
