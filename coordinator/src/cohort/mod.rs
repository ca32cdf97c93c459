//! The people, trait and variants of an analysis, read and checked.

mod inputs;

use std::path::PathBuf;

use fineloci_stats::Family;
use fineloci_tables::Variants;
use fineloci_tasks::DataRoot;
use ndarray::Array2;

pub use self::inputs::{Inputs, TraitInputs};
use crate::Progress;

#[derive(Debug, thiserror::Error)]
pub enum InputError {}

/// Everything is in the order of `samples`, which is that of the genotype file.
pub struct Cohort {
    /// Family and individual ID of each person analysed.
    pub samples: Vec<(String, String)>,
    pub genotypes: FileSet,
    /// For each variant of `genotypes`, whether `--chr`, `--extract` and `--exclude` let it be tested.
    pub wanted: Vec<bool>,
    /// `--kinship-bfile`.
    pub kinship_genotypes: Option<FileSet>,
    /// Each `--grm` by name: symmetric, both triangles filled.
    pub kinship_matrices: Vec<(String, Array2<f32>)>,
    /// Absent for `grm`.
    pub phenotype: Option<Phenotype>,
    /// How many people were dropped, by reason.
    pub dropped_samples: Vec<(String, usize)>,
}

/// One PLINK file set, whose `.bed` has the right header and size.
pub struct FileSet {
    /// The `.bed` as the request names it: pass it through the [`DataRoot`] to open it.
    pub bed: PathBuf,
    pub samples_in_file: usize,
    /// Where each person analysed stands in the file.
    pub sample_rows: Vec<u32>,
    pub variants: Variants,
}

pub struct Phenotype {
    pub name: String,
    pub family: Family,
    pub values: Vec<f64>,
    /// On the link scale; zeros when there is none.
    pub offset: Vec<f64>,
    /// Named columns on the user's scale, without the intercept, and of full rank with it.
    pub covariates: Vec<(String, Vec<f64>)>,
    /// Each `--group-name`, with every person's level, numbered from 0 without gaps.
    pub groups: Vec<(String, Vec<u32>)>,
    /// Covariates that were left out, with the reason.
    pub dropped_covariates: Vec<(String, String)>,
}

impl Cohort {
    pub fn load(
        _inputs: &Inputs,
        _root: &DataRoot,
        _memory: u64,
        _progress: &dyn Progress,
    ) -> Result<Self, InputError> {
        todo!()
    }
}
