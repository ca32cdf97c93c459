//! Sample and variant lists, traits, covariates and kinship files.

mod error;
mod gcta;
mod paths;
mod text;
mod variants;

pub use error::{Fault, FileError, ValueProblem};
pub use gcta::write_gcta;
pub use paths::{GctaPaths, PlinkPaths};
pub use text::TextFile;
pub use variants::{Chromosome, Variant, Variants};
