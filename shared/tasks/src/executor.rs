//! The one interface that analyses are written against.

use serde::{Deserialize, Serialize};

use crate::{Answer, Broadcast, Task};

/// Broadcasts a stage's inputs, maps its tasks and gathers their answers in order.
pub trait Executor: Sync {
    /// `finished` is called once for each task, as its answer comes in.
    fn map(&self, stage: Stage, finished: &(dyn Fn() + Sync)) -> Result<Vec<Answer>, StageError>;

    /// Whether tasks read their own copy of the genotype files, which then need a fingerprint.
    fn is_remote(&self) -> bool;
}

/// Tasks that read the same broadcasts and may run in any order.
pub struct Stage {
    pub phase: Phase,
    pub inputs: Vec<Broadcast>,
    pub tasks: Vec<Task>,
}

/// The part of an analysis that some work belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Phase {
    Read,
    Count,
    Kinship,
    Fit,
    Screen,
    Refine,
    Ld,
    Search,
    Write,
    /// All of those for some traits, as one task.
    Batch,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Count => "count",
            Self::Kinship => "kinship",
            Self::Fit => "fit",
            Self::Screen => "screen",
            Self::Refine => "refine",
            Self::Ld => "linkage",
            Self::Search => "search",
            Self::Write => "write",
            Self::Batch => "batch",
        }
    }
}

/// Why one task gave no answer.
#[derive(Clone, Debug, thiserror::Error)]
pub enum TaskError {
    /// This worker cannot read the job's genotypes, or its copy differs. Another worker may do.
    #[error("{0}")]
    Genotypes(String),
    /// This worker cannot take a batch of whole traits, though it may do for the job's other tasks.
    #[error("{0}")]
    Unsuited(String),
    /// The task would fail on any worker.
    #[error("{0}")]
    Invalid(String),
}

/// Why a stage gave no answers.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StageError {
    #[error("{0}")]
    Failed(String),
    /// The job was cancelled, or the coordinator is stopping.
    #[error("the job was stopped")]
    Stopped,
}
