//! A read-or-create registry for cloud resources that several Terraform configurations share.
//!
//! The binary is the product. This library exists for `main.rs`, and for the test that writes the manual's reference.

mod blocks;
mod cli;
mod environment;
mod modules;
mod package;

#[cfg(feature = "server")]
mod api;
#[cfg(feature = "server")]
mod auth;
#[cfg(feature = "server")]
mod config;
#[cfg(feature = "server")]
mod distribution;
#[cfg(feature = "server")]
mod keyed;
#[cfg(feature = "server")]
mod reconcile;
#[cfg(feature = "server")]
pub mod reference;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "server")]
mod service;
#[cfg(feature = "server")]
mod store;
#[cfg(feature = "server")]
mod ui;
#[cfg(feature = "server")]
mod web;

pub use cli::run;
