//! AWS in memory: one object, whose reads can lag and whose writes can land late.

use serde_json::Value;
use uuid::Uuid;

use super::{ROLE, World, address_of, identity_of, role_arn, trust, value_for, word_of};
use crate::Time;
use crate::base::error::{Code, Error, Result};
use crate::model::change::Change;
use crate::model::object::Object;
use crate::model::statements;
use crate::model::values::Values;
use crate::records::journal::MAY_LAND;

/// A write as AWS gets it.
#[derive(Clone, Hash)]
pub struct Packet {
    pub changes: Vec<Change>,
    /// The whole object as its writer believes it to be afterwards.
    pub result: Values,
    pub sent_at: Time,
}

impl World {
    fn as_kept(&self, mut values: Values) -> Values {
        if let Some((sent, kept)) = self.respells {
            for (_, item) in values
                .clone()
                .iter()
                .filter(|(_, it)| word_of(&it.value) == sent)
            {
                let name = if item.value.is_string() { "d" } else { "p" };
                values.set(ROLE, item.address.clone(), value_for(name, kept));
            }
        }
        values
    }

    pub(super) fn make(&mut self, values: Values, marker: Option<Uuid>) {
        self.objects_made += 1;
        (self.past, self.in_flight) = (Vec::new(), None);
        self.cloud = Some(Object {
            name: identity_of(self.kind.0).name,
            unique_id: self.objects_made.to_string(),
            values: self.as_kept(values),
            marker,
            ..Default::default()
        });
    }

    /// Gives what it has changed.
    pub(super) fn receive(&mut self, packet: &Packet) -> Result<Vec<Change>> {
        let schema = self.kind.schema();
        let is_sent = |key: &str| schema.is_one_call(&schema.key(&packet.changes[0].field), key);
        self.check_principals(&packet.result.only(|key| is_sent(key)))?;
        let kept = self.as_kept(packet.result.clone());
        let missing = || Code::CloudRefused.because("It is missing.");
        let object = self.cloud.as_mut().ok_or_else(missing)?;
        // AWS replaces all that the call holds with what the writer believes it to be.
        let mut made = Change::between(schema, &object.values, &kept);
        made.retain(|change| is_sent(&schema.key(&change.field)));
        if !made.is_empty() {
            self.past.push((self.now, object.clone()));
            object.values = object.values.after(schema, &made);
        }
        if crate::model::documents::is_gone(schema, &object.values) {
            self.cloud = None;
        }
        Ok(made)
    }

    /// The write that got no answer takes effect now, if AWS still takes it.
    pub fn land(&mut self) {
        if let Some(packet) = self.in_flight.take() {
            let _ = self.receive(&packet);
        }
    }

    pub(super) fn forget_the_past(&mut self) {
        let (now, lag) = (self.now, self.kind.schema().lag);
        self.past
            .retain(|(replaced_at, _)| now < *replaced_at + lag);
        self.in_flight.take_if(|it| it.sent_at + MAY_LAND <= now);
    }

    pub(super) fn check_principals(&self, values: &Values) -> Result<()> {
        if self.deleted_principals.is_empty() && !self.has_deleted_principals {
            return Ok(());
        }
        let text = serde_json::to_string(values).unwrap();
        let deleted = self.deleted_principals.iter().map(|name| role_arn(name));
        let ids = text.split('"').filter(|word| word.starts_with("AROA"));
        let mut names = ids.map(str::to_owned).chain(deleted);
        match names.find(|name| text.contains(&format!("{name:?}"))) {
            Some(name) => Err(Error {
                is_for_a_name: true,
                ..Code::CloudRefused
                    .because(format!("Invalid principal in policy: \"AWS\":{name:?}."))
            }),
            None => Ok(()),
        }
    }

    /// In place of whatever is there.
    pub fn make_by_hand(&mut self) {
        let mut values = Values::default();
        if self.kind.schema().field("assume_role_policy").is_some() {
            values.set(self.kind.schema(), "assume_role_policy", trust());
        }
        self.make(values, None);
    }

    /// Every read shows it at once.
    pub fn set_by_hand(&mut self, address: &str, value: Value) {
        let past = self.past.iter_mut().map(|(_, object)| object);
        for object in self.cloud.iter_mut().chain(past) {
            (object.values).set(self.kind.schema(), address, value.clone());
        }
    }

    /// `field` is like `p=x`.
    pub fn edit_by_hand(&mut self, field: &str) {
        let (name, word) = field.split_once('=').unwrap();
        self.set_by_hand(&address_of(name), value_for(name, word));
    }

    /// AWS then shows its unique id wherever its ARN stood.
    pub fn delete_principal(&mut self, name: &str) {
        self.deleted_principals.insert(name.to_owned());
        self.has_deleted_principals = true;
        let arn = format!("{:?}", role_arn(name));
        let id = format!("\"AROA{}\"", name.to_uppercase());
        let past = self.past.iter_mut().map(|(_, object)| object);
        for object in self.cloud.iter_mut().chain(past) {
            let text = serde_json::to_string(&object.values).unwrap();
            object.values = serde_json::from_str(&text.replace(&arn, &id)).unwrap();
        }
    }

    /// The names of the roles that the trust policy names, sorted, like `a b`.
    pub fn trusted(&self) -> String {
        let document = (self.cloud.as_ref()).map(|object| statements::join(ROLE, &object.values));
        let mut names: Vec<String> = crate::policy::trust::trusted(&document.unwrap_or_default())
            .iter()
            .map(|trusted| {
                trusted
                    .name
                    .replace(&role_arn(""), "")
                    .replace(".amazonaws.com", "")
            })
            .collect();
        names.sort();
        names.join(" ")
    }

    /// The role's description and inline policies, like `d=x p=y`.
    pub fn role(&self) -> String {
        let Some(object) = &self.cloud else {
            return "missing".into();
        };
        let description = (object.values.text("description")).map(|word| format!("d={word}"));
        let policies = (object.values.parts("inline_policies"))
            .map(|(name, value)| format!("{name}={}", word_of(value)));
        Vec::from_iter(description.into_iter().chain(policies)).join(" ")
    }

    /// A cluster's node groups, like `a=small b=large`.
    pub fn groups(&self) -> String {
        let all = self
            .cloud
            .iter()
            .flat_map(|it| it.values.parts("node_groups"));
        Vec::from_iter(all.map(|(key, it)| format!("{key}={}", word_of(&it["instance_types"][0]))))
            .join(" ")
    }

    /// `Null` if it is absent.
    pub fn holds(&self, key: &str) -> &Value {
        (self.cloud.as_ref()).map_or(&Value::Null, |object| object.values.get(key))
    }
}
