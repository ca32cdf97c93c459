//! The memory that molecular traits take. Sizes are in bytes.

use fineloci_cohort::Cohort;
use fineloci_tasks::FileRow;

use super::footprint::{F32, F64, Footprint};
use crate::{
    Request,
    molecular::{self, MAX_SPREAD},
};

/// The traits of `--pheno-bed`. Their variants are counted before the filters.
#[derive(Clone, Copy)]
pub(super) struct Molecular {
    pub traits: usize,
    pub has_kinship: bool,
    pub largest_window: usize,
    /// The four-byte numbers that their results may hold, with two signals for each trait.
    pub cells: usize,
}

impl Molecular {
    pub fn new(request: &Request, cohort: &Cohort) -> Option<Self> {
        let (inputs, traits) = (request.inputs.molecular()?, &cohort.phenotype.as_ref()?.molecular);
        let order = cohort.genotypes.variants.genome_order().into_iter();
        let rows = Vec::from_iter(order.filter(|&it| cohort.wanted[it as usize]).map(FileRow));
        let windows = molecular::windows(&cohort.genotypes, &rows, traits, inputs.window);
        let for_each_pair = 2 + if inputs.nominal { molecular::NOMINAL_CELLS } else { 0 };
        Some(Self {
            traits: traits.len(),
            has_kinship: molecular::has_kinship(request, cohort),
            largest_window: windows.iter().map(|it| it.len()).max().unwrap_or(0),
            cells: for_each_pair * windows.iter().map(|it| it.len()).sum::<usize>(),
        })
    }
}

impl Footprint {
    /// The values, a copy in the tasks, and what is found for each trait; the kinship; and each thread's batch.
    pub(super) fn molecular(
        &self,
        Molecular { traits, has_kinship, largest_window, .. }: Molecular,
    ) -> usize {
        /// A survey's alphas, or a posterior's sets and proxies.
        const PER_TRAIT: usize = 16 << 10;
        /// K, and as it is decomposed, its eigenvectors twice and their workspace.
        const MATRICES: usize = 5;
        /// The rows of G that a window's sampler remembers.
        const ROWS_OF_G: usize = 512;
        let rank = if has_kinship { self.size.people } else { 0 };
        let kinship = rank.pow(2) * (F32 + MATRICES * F64)
            + usize::from(has_kinship) * self.gathered_strips();
        let terms = (1 + self.size.covariates + rank) * F64 + self.packed_variant();
        // The batch's terms, and two copies of one window's.
        let batch = largest_window * ((MAX_SPREAD + 2) * terms + ROWS_OF_G * F64)
            + self.vectors(4 * self.size.design());
        self.vectors(2 * traits) + traits * PER_TRAIT + kinship + self.task_threads * batch
    }
}
