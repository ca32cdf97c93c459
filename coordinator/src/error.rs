//! Why an analysis gave no result.

use fineloci_tasks::{StageError, wire::WireError};

use crate::cohort::InputError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Stage(#[from] StageError),
    #[error("cannot keep the job's checkpoint: {0}")]
    Checkpoint(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error(transparent)]
    Wire(#[from] WireError),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: std::path::PathBuf, source: std::io::Error },
}

impl Error {
    /// Whether the user's files or flags are at fault (exit status 2).
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Input(_))
    }
}
