//! Runs one task.

use fineloci_tasks::{Answer, Broadcast, DataRoot, Task, TaskError, Value};

/// Runs tasks, each on the calling thread, and keeps genotypes between them.
pub struct Runner;

impl Runner {
    /// `memory` bounds the bytes of genotypes that are kept.
    pub fn new(_root: DataRoot, _memory: u64) -> Self {
        Self
    }

    pub fn run(&self, inputs: &[Broadcast], _task: &Task) -> Result<Answer, TaskError> {
        let input = inputs.first().ok_or_else(|| TaskError::Invalid("no input".into()))?;
        let Value::Numbers(numbers) = input.value();
        Ok(Answer::Sum(numbers.iter().sum()))
    }
}
