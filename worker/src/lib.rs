//! Runs fine-mapping tasks on genotype shards.

mod runner;

pub use runner::Runner;
