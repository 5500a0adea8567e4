//! Every test drives the real binary. Run them with `scripts/test`, which installs what they need.

mod accounts;
mod drift;
mod ensure;
mod faults;
mod guardrails;
mod harness;
mod input;
mod kind_rules;
mod kinds;
mod model;
mod oidc;
mod permissions;
mod real_aws;
mod report;
mod sharing;
mod terraform;
