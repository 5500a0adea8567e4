//! What the other blocks of this run declare, as far as the tool has planned them.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use ensured_client::wire::EnsureBody;
use ensured_core::model::schema::Schema;
use ensured_core::model::spec::Declaration;
use ensured_core::records::request::read_declaration;
use ensured_core::rules::holders::disputes;

/// By the resource's key, and then by the dependency's.
type Declared = HashMap<String, HashMap<String, Vec<Declaration>>>;

#[derive(Default)]
pub struct Siblings(Mutex<Declared>);

impl Siblings {
    fn all(&self) -> MutexGuard<'_, Declared> {
        self.0.lock().expect("nothing panics while it is held")
    }

    /// Gives the fields in which another block of the same dependency differs. Whichever of the two comes second finds that.
    pub fn add(
        &self,
        schema: &Schema,
        resource: String,
        dependency: String,
        body: &EnsureBody,
    ) -> Vec<String> {
        let mut all = self.all();
        let others = all
            .entry(resource)
            .or_default()
            .entry(dependency)
            .or_default();
        let Ok(Some(own)) = read_declaration(schema, &body.spec, &body.remove, body.spec_version)
        else {
            return Vec::new();
        };
        let mut peers = others.iter().filter(|it| it.version == own.version);
        let disputed =
            peers.find_map(|it| Some(disputes(schema, &own, it)).filter(|it| !it.is_empty()));
        if !others.contains(&own) {
            others.push(own);
        }
        disputed.unwrap_or_default()
    }

    /// Certain only for a block that the asker refers to, as that is planned first.
    pub fn declare(&self, resource: &str) -> bool {
        self.all().contains_key(resource)
    }
}
