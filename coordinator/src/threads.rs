//! The executor of a single machine.

use fineloci_tasks::{Answer, DataRoot, Executor, Stage, StageError};
use fineloci_worker::Runner;
use rayon::prelude::*;

/// Runs tasks on the current rayon pool, and opens no socket.
pub struct Threads(Runner);

impl Threads {
    pub fn new(memory: u64) -> Self {
        Self(Runner::new(DataRoot::Anywhere, memory))
    }
}

impl Executor for Threads {
    fn map(&self, stage: Stage, finished: &(dyn Fn() + Sync)) -> Result<Vec<Answer>, StageError> {
        let run = |task| self.0.run(&stage.inputs, task).inspect(|_| finished());
        let answers: Result<_, _> = stage.tasks.par_iter().with_max_len(1).map(run).collect();
        answers.map_err(|error| StageError::Failed(error.to_string()))
    }

    fn is_remote(&self) -> bool {
        false
    }
}
