//! What a worker can be asked, and how it is computed.
//!
//! An analysis is a series of [`Stage`]s. Each broadcasts some values and maps tasks over them.
//! Tasks are pure, and their boundaries depend on the data alone, so the gathered answers are the
//! same whichever [`Executor`] runs them, however often.

mod broadcast;
mod compute;
mod data_root;
mod effects;
mod executor;
mod loci;
mod molecular;
mod panel;
mod panic;
mod progress;
mod row;
mod runner;
mod task;
mod threads;
mod value;
pub mod wire;

pub use broadcast::{Broadcast, ContentHash, Encoded};
pub use data_root::{DataRoot, PathError};
pub use effects::*;
pub use executor::{Executor, Phase, Stage, StageError, TaskError};
pub use loci::*;
pub use molecular::*;
pub use panel::*;
pub use panic::{catch_panic, lock};
pub use progress::{Progress, Silence, Transcript};
pub use row::FileRow;
pub use runner::Runner;
pub use task::*;
pub use threads::Threads;
pub use value::*;
