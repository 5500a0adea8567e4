//! The provider for Terraform and OpenTofu. It is the `ensured` binary, when one of them launches it.

mod diagnostics;
mod lookup;
mod plugin;
mod provider;
mod registry;
mod resource;
mod schema;
mod sign_in;
mod value;
mod watcher;

pub use plugin::{is_launched, serve};
pub use resource::{dependency_in, request_in};
pub use sign_in::AwsIdentity;

/// Starts the name of every resource type.
pub const PREFIX: &str = "ensured_";
