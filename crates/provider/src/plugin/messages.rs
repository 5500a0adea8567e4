//! As much of plugin protocol 6 as the provider uses. Only the field numbers must match the tools'.

use std::collections::BTreeMap;

/// Declares messages as `number name: Type [prost's attributes]`.
macro_rules! messages {
    ($($name:ident { $($tag:literal $field:ident: $type:ty [$($how:tt)*],)* })*) => {$(
        #[derive(Clone, PartialEq, prost::Message)]
        pub struct $name { $(#[prost($($how)*, tag = $tag)] pub $field: $type,)* }
    )*};
}

pub const ERROR: i32 = 1;
pub const WARNING: i32 = 2;
pub const NESTING_SINGLE: i32 = 1;
pub const NESTING_LIST: i32 = 2;
pub const NESTING_MAP: i32 = 4;

messages! {
    Empty {}
    Encoded {
        "1" msgpack: Vec<u8> [bytes = "vec"],
        "2" json: Vec<u8> [bytes = "vec"],
    }
    Stored {
        "1" json: Vec<u8> [bytes = "vec"],
    }
    Step {
        "1" attribute: String [string],
    }
    Path {
        "1" steps: Vec<Step> [message, repeated],
    }
    Diagnostic {
        "1" severity: i32 [int32],
        "2" summary: String [string],
        "3" detail: String [string],
        "4" path: Option<Path> [message, optional],
    }
    Diagnosed {
        "1" diagnostics: Vec<Diagnostic> [message, repeated],
    }
    Attribute {
        "1" name: String [string],
        "2" type_json: Vec<u8> [bytes = "vec"],
        "3" description: String [string],
        "4" required: bool [bool],
        "5" optional: bool [bool],
        "6" computed: bool [bool],
        "10" nested: Option<Nested> [message, optional],
    }
    Nested {
        "1" attributes: Vec<Attribute> [message, repeated],
        "3" nesting: i32 [int32],
    }
    Block {
        "2" attributes: Vec<Attribute> [message, repeated],
        "4" description: String [string],
    }
    Schema {
        "2" block: Option<Block> [message, optional],
    }
    Capabilities {
        "1" plans_destroy: bool [bool],
        "2" schema_is_cacheable: bool [bool],
        "3" moves_state: bool [bool],
    }
    Schemas {
        "1" provider: Option<Schema> [message, optional],
        "2" resources: BTreeMap<String, Schema> [btree_map = "string, message"],
        "3" data_sources: BTreeMap<String, Schema> [btree_map = "string, message"],
        "6" capabilities: Option<Capabilities> [message, optional],
    }
    Configure {
        "2" config: Option<Encoded> [message, optional],
    }
    Typed {
        "1" type_name: String [string],
        "2" value: Option<Encoded> [message, optional],
    }
    Read {
        "1" type_name: String [string],
        "2" state: Option<Encoded> [message, optional],
    }
    Refreshed {
        "1" state: Option<Encoded> [message, optional],
        "3" private: Vec<u8> [bytes = "vec"],
    }
    State {
        "1" state: Option<Encoded> [message, optional],
        "2" diagnostics: Vec<Diagnostic> [message, repeated],
    }
    Upgrade {
        "3" stored: Option<Stored> [message, optional],
    }
    Plan {
        "1" type_name: String [string],
        "2" prior: Option<Encoded> [message, optional],
        "4" config: Option<Encoded> [message, optional],
        "5" private: Vec<u8> [bytes = "vec"],
    }
    Planned {
        "1" state: Option<Encoded> [message, optional],
        "2" replaced_for: Vec<Path> [message, repeated],
        "3" private: Vec<u8> [bytes = "vec"],
        "4" diagnostics: Vec<Diagnostic> [message, repeated],
    }
    Apply {
        "1" type_name: String [string],
        "2" prior: Option<Encoded> [message, optional],
        "3" planned: Option<Encoded> [message, optional],
        "5" private: Vec<u8> [bytes = "vec"],
    }
    Applied {
        "1" state: Option<Encoded> [message, optional],
        "3" diagnostics: Vec<Diagnostic> [message, repeated],
    }
    Import {
        "1" type_name: String [string],
        "2" id: String [string],
    }
    Imported {
        "1" resources: Vec<Typed> [message, repeated],
        "2" diagnostics: Vec<Diagnostic> [message, repeated],
    }
    Move {
        "2" source_type: String [string],
        "4" source: Option<Stored> [message, optional],
        "5" type_name: String [string],
    }
}

impl Path {
    pub fn to(attribute: &str) -> Self {
        Self {
            steps: vec![Step {
                attribute: attribute.to_owned(),
            }],
        }
    }
}
