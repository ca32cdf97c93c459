//! Sample and variant lists, traits, covariates and kinship files.

mod variants;

pub use variants::{Chromosome, Variant, Variants};
