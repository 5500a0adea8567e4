//! Whose an object is, and whose each of its parts.

mod owners;
mod replacement;
mod standing;

pub use owners::{Owner, Owners, PartEvent};
pub use replacement::Replacement;
pub use standing::{Committed, Standing, Undeclared};
