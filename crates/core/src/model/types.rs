//! The types of fields, as Terraform needs to know them.

#[derive(Clone, Copy)]
pub enum Type {
    Text,
    /// Text that holds JSON.
    Json,
    Number,
    Flag,
    Any,
    List(&'static Type),
    Set(&'static Type),
    Map(&'static Type),
    Object(&'static [Member]),
}

#[derive(Clone, Copy)]
pub struct Member {
    pub name: &'static str,
    pub of_type: Type,
    pub required: bool,
}

impl Type {
    pub const fn required(self, name: &'static str) -> Member {
        Member {
            name,
            of_type: self,
            required: true,
        }
    }

    pub const fn optional(self, name: &'static str) -> Member {
        Member {
            name,
            of_type: self,
            required: false,
        }
    }
}
