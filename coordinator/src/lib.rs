//! The analyses, their results and the job service.

pub mod cohort;
mod context;
mod error;
pub mod folder;
mod recipes;
pub mod request;
pub mod service;
mod threads;

pub use context::{Checkpoints, Context, Progress};
pub use error::Error;
pub use recipes::{analyse, check};
pub use threads::Threads;
