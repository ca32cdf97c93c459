//! The people, trait and variants of an analysis, read and checked.

mod columns;
mod condition;
mod design;
mod error;
mod genotypes;
mod inputs;
mod kinship;
mod molecular;
mod people;
mod phenotype;
mod priors;
mod regions;
mod sex;
mod sources;
mod subset;
mod tested;
mod watch;
mod weights;

use std::sync::Arc;

use fineloci_stats::{Family, enrichment::Priors};
use fineloci_tables::{KinshipMatrix, MolecularTrait, Weight};
use fineloci_tasks::{DataRoot, Progress};

pub use self::{
    error::InputError,
    genotypes::FileSet,
    inputs::{Inputs, TraitInputs},
    molecular::MolecularInputs,
    priors::PriorInputs,
    regions::Region,
    sources::Sources,
    subset::select,
    watch::Watch,
};

/// Everything is in the order of `samples`, which is that of the genotype file.
pub struct Cohort {
    /// Family and individual ID of each person analysed. With `--repeated`, a line has a run of equal ones.
    pub samples: Vec<(String, String)>,
    pub genotypes: FileSet,
    /// For each variant of `genotypes`, whether the flags let it be tested.
    pub wanted: Arc<[bool]>,
    /// `--annot` and `--prior`, for each variant of `genotypes`.
    pub priors: Arc<Priors>,
    /// `--weights`, matched to `genotypes`.
    pub weights: Arc<[Weight]>,
    /// `--kinship-bfile`.
    pub kinship_genotypes: Option<FileSet>,
    /// Each `--grm` by name.
    pub kinship_matrices: Vec<(String, KinshipMatrix)>,
    pub phenotype: Option<Phenotype>,
    /// How many people were dropped, by reason.
    pub dropped_samples: Vec<(String, usize)>,
    /// To be asked before any result is given.
    pub watch: Watch,
}

#[derive(serde::Serialize)]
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
    /// The traits of `--pheno-bed`, which share all the rest. `values` are then 0.
    #[serde(skip)]
    pub molecular: Vec<MolecularTrait>,
}

impl Cohort {
    /// Reads and checks everything but the genotypes themselves, for the first trait. `memory` is in bytes.
    pub fn load(
        inputs: &Inputs,
        root: &DataRoot,
        memory: u64,
        progress: &dyn Progress,
    ) -> Result<Self, InputError> {
        let sources = Sources::open(inputs, root, memory, progress)?;
        let mut cohort = sources.cohort(0, progress)?;
        let mut rows = cohort.genotypes.sample_rows.clone();
        rows.dedup();
        let lines = sources.everyone(rows, progress)?;
        if lines.samples.len() == cohort.samples.len() {
            cohort.kinship_matrices = lines.kinship_matrices;
        } else {
            cohort.take_matrices(&lines, memory)?;
        }
        Ok(cohort)
    }

    /// The number of distinct genotypes, which is below that of `samples` only with `--repeated`.
    pub fn lines(&self) -> usize {
        self.genotypes.sample_rows.chunk_by(|a, b| a == b).count()
    }

    /// Of its people, in a cohort that has them all.
    pub fn places_in(&self, whole: &Self) -> Vec<usize> {
        let place = |row: &u32| whole.genotypes.sample_rows.partition_point(|other| other < row);
        self.genotypes.sample_rows.iter().map(place).collect()
    }

    /// Copies its people's part of each kinship matrix from a cohort that has them all.
    pub fn take_matrices(&mut self, whole: &Self, memory: u64) -> Result<(), InputError> {
        let matrices = whole.kinship_matrices.iter();
        let dense =
            matrices.clone().filter(|(_, it)| matches!(it, KinshipMatrix::Dense(_))).count();
        kinship::room_beside(dense, self.samples.len(), memory)?;
        let places = self.places_in(whole);
        self.kinship_matrices =
            matrices.map(|(name, it)| (name.clone(), it.among(&places))).collect();
        Ok(())
    }
}

impl Phenotype {
    /// The numbers of cases and controls, if the trait has them.
    pub fn cases(&self) -> Option<[usize; 2]> {
        let cases = self.values.iter().filter(|&&value| value == 1.0).count();
        self.family.has_cases().then_some([cases, self.values.len() - cases])
    }

    fn describe(&self) -> String {
        match self.cases() {
            Some([cases, controls]) => {
                format!(" ({}: {cases} cases, {controls} controls)", self.name)
            }
            None if self.family.is_linear() => format!(" ({}: quantitative)", self.name),
            None => format!(" ({}: counts)", self.name),
        }
    }
}

fn unite(flags: &mut [bool], others: Vec<bool>) {
    flags.iter_mut().zip(others).for_each(|(flag, other)| *flag |= other);
}
