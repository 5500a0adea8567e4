//! What a kind is, and what a resource of any kind holds, in an account with its guardrails.

pub mod account;
pub mod address;
pub mod allow;
pub mod change;
pub mod documents;
pub mod guardrail;
pub mod identity;
pub mod kind;
pub mod narrower;
pub mod object;
pub mod probe;
pub mod rank;
pub mod region;
pub mod schema;
pub mod spec;
pub mod statements;
pub mod terraform;
pub mod types;
pub mod values;
