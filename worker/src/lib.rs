//! Runs fine-mapping tasks on genotype shards.

pub mod connection;
mod runner;

pub use runner::Runner;
