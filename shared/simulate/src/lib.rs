//! Simulated cohorts and traits with known causal variants.
//!
//! [`write_cohort`] makes genotypes, and [`write_trait`] puts a trait on those or on real ones.
//! Both give the same bytes for the same design and seed, on any number of threads.

mod cohort;
mod error;
mod fileset;
mod output;
mod random;
mod traits;

pub use cohort::{CohortDesign, DonorMissing, Spectrum, populations, write_cohort};
pub use error::Error;
pub use fileset::Fileset;
pub use traits::{
    ANNOTATION_FILE, Annotation, Causal, Effects, Level, Linked, SHUFFLED_FILE, Size, Subjects,
    TRAITS_FILE, TRUTH_FILE, TraitDesign, TraitSummary, write_trait,
};
