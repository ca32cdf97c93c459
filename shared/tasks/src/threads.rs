//! The executor of a single machine.

use rayon::prelude::*;

use crate::{Answer, DataRoot, Executor, Runner, Stage, StageError};

/// Runs tasks on the current rayon pool, and opens no socket.
pub struct Threads {
    pub runner: Runner,
    /// Bytes that an analysis may hold.
    pub memory: u64,
}

impl Threads {
    pub fn new(memory: u64) -> Self {
        Self::within(DataRoot::Anywhere, memory)
    }

    pub fn within(root: DataRoot, memory: u64) -> Self {
        Self { runner: Runner::new(root, memory), memory }
    }
}

impl Executor for Threads {
    fn map(&self, stage: Stage, finished: &(dyn Fn() + Sync)) -> Result<Vec<Answer>, StageError> {
        let run = |task| self.runner.run(&stage.inputs, task).inspect(|_| finished());
        let answers: Result<_, _> = stage.tasks.par_iter().with_max_len(1).map(run).collect();
        answers.map_err(|error| StageError::Failed(error.to_string()))
    }

    fn is_remote(&self) -> bool {
        false
    }
}
