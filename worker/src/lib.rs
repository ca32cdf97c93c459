//! Runs fine-mapping tasks on genotype shards.

pub mod connection;
mod inputs;
mod runner;
mod tasks;

pub use runner::Runner;
