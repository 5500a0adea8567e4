//! The specs that were read lately. Consumers of one module send the same with every plan, and
//! checking its policies is much of a plan's cost.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::RwLock;

use ensured_client::wire::EnsureBody;
use ensured_core::base::error::Result;
use ensured_core::model::schema::Schema;
use ensured_core::model::spec::Declaration;
use ensured_core::records::request::read_declaration;
use serde_json::Value;

/// Of the specs' text. What is kept of them takes about ten times as much.
const REMEMBERED_BYTES: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Specs(RwLock<Remembered>);

#[derive(Default)]
struct Remembered {
    by_hash: HashMap<u64, Read>,
    bytes: usize,
}

struct Read {
    typed: (&'static str, Value, Vec<String>, Option<i64>),
    declaration: Option<Declaration>,
}

impl Specs {
    pub fn read(&self, schema: &Schema, body: &EnsureBody) -> Result<Option<Declaration>> {
        let typed = (schema.kind, &body.spec, &body.remove, body.spec_version);
        let remembered = self.0.read().expect("no holder panics");
        let hash = remembered.by_hash.hasher().hash_one(typed);
        let known = remembered.by_hash.get(&hash).filter(|read| {
            let (kind, spec, remove, version) = &read.typed;
            (*kind, spec, remove, *version) == typed
        });
        if let Some(read) = known {
            return Ok(read.declaration.clone());
        }
        drop(remembered);

        let declaration = read_declaration(schema, &body.spec, &body.remove, body.spec_version)?;
        // The rest of an entry counts too, or specs of a few bytes would never fill it.
        let bytes = 100 + body.spec.to_string().len() + body.remove.concat().len();
        let mut remembered = self.0.write().expect("no holder panics");
        if remembered.bytes + bytes > REMEMBERED_BYTES {
            remembered.by_hash.clear();
            remembered.bytes = 0;
        }
        if bytes <= REMEMBERED_BYTES / 8 {
            let typed = (
                schema.kind,
                body.spec.clone(),
                body.remove.clone(),
                body.spec_version,
            );
            remembered.bytes += bytes;
            remembered.by_hash.insert(
                hash,
                Read {
                    typed,
                    declaration: declaration.clone(),
                },
            );
        }
        Ok(declaration)
    }
}
