//! Every test drives the real binary. Run them with `scripts/test`, which installs what they need.

mod drift;
mod ensure;
mod faults;
mod harness;
mod input;
mod model;
mod real_aws;
mod sharing;
mod terraform;
