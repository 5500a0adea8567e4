//! What is told to people about the records. Nothing here changes them.

pub mod access;
pub mod audit;
pub mod breach;
pub mod check;
pub mod findings;
pub mod graph;
pub mod notices;
pub mod order;
pub mod review;
pub mod stages;
