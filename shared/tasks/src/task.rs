//! The tasks, their answers and the values that they read.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Value {
    Numbers(Vec<f64>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Task {
    Sum,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    Sum(f64),
}

impl Task {
    /// Tasks with the same key read the same genotypes, so a worker that ran one is best for the next.
    pub fn shard(&self) -> Option<u64> {
        None
    }
}
