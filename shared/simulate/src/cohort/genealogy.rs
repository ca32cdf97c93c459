//! The ancestry of one place in the genome, and how it changes along a chromosome.
//!
//! Haplotypes have labels in `[0, 1)`. When the population had `k` ancestors, their descendants
//! were the `k` intervals between the first `k - 1` of a list of uniform cuts: this is Kingman's
//! coalescent. A mutation on one ancestor is carried by its interval, so nearby variants are nested,
//! disjoint or identical. Recombination moves the cuts, the older ones more often.

use std::ops::Range;

use rand::RngExt;

use super::design::{CohortDesign, Spectrum};
use crate::random::{Random, exponential, gamma, normal};

/// Bases between moves of the oldest cut; cut `k` waits about `k` times as long.
const OLDEST_CUT_BASES: f64 = 7e3;
/// Bases over which a population's drift is forgotten.
const DRIFT_BASES: f64 = 500e3;
const DRIFT_CELLS: usize = 64;
/// How far a variant's ends stray from its clade's, as a share of its minor allele frequency.
const BLUR: f64 = 0.035;

pub struct Genealogy {
    cuts: Vec<f64>,
    /// For each population, the weights of equal cells of labels. They are Dirichlet once scaled, which makes an
    /// interval's frequency `Beta(p (1 - F) / F, (1 - p) (1 - F) / F)`: the Balding-Nichols model. Empty for one population.
    drift: Vec<[f64; DRIFT_CELLS]>,
    drift_shape: f64,
    maf: f64,
    spectrum: Spectrum,
}

impl Genealogy {
    pub fn new(design: &CohortDesign, random: &mut Random) -> Self {
        let drift_shape = (1. / design.fst - 1.) / DRIFT_CELLS as f64;
        let drifting = if design.populations > 1 { design.populations } else { 0 };
        Self {
            // Later ancestors have too few descendants to pass the frequency bound.
            cuts: (0..(4. / design.maf).max(400.) as usize).map(|_| random.random()).collect(),
            drift: (0..drifting)
                .map(|_| std::array::from_fn(|_| gamma(random, drift_shape)))
                .collect(),
            drift_shape,
            maf: design.maf,
            spectrum: design.spectrum,
        }
    }

    /// Moves along the chromosome by `distance` bases of average recombination.
    pub fn advance(&mut self, distance: f64, random: &mut Random) {
        let ages = libm::log(self.cuts.len() as f64);
        for _ in 0..events(distance * ages / OLDEST_CUT_BASES, random) {
            let cut = libm::exp(ages * random.random::<f64>()) as usize - 1;
            self.cuts[cut] = random.random();
        }
        for weights in &mut self.drift {
            for _ in 0..events(distance * DRIFT_CELLS as f64 / DRIFT_BASES, random) {
                weights[random.random_range(0..DRIFT_CELLS)] = gamma(random, self.drift_shape);
            }
        }
    }

    /// Places a mutation. Fills `carriers` with its labels in each population, and returns its mean frequency.
    pub fn mutate(&mut self, carriers: &mut [Range<f64>], random: &mut Random) -> f64 {
        loop {
            for _ in 0..100 {
                let clade = blurred(self.clade(random), random);
                carriers.fill(clade.clone());
                for (labels, weights) in carriers.iter_mut().zip(&self.drift) {
                    *labels = drifted(weights, clade.start)..drifted(weights, clade.end);
                }
                let frequency =
                    carriers.iter().map(|labels| labels.end - labels.start).sum::<f64>()
                        / carriers.len() as f64;
                if frequency.min(1. - frequency) >= self.maf {
                    return frequency;
                }
            }
            // A lopsided tree may have no branch that is common enough.
            self.advance(OLDEST_CUT_BASES, random);
        }
    }

    /// The descendants of one ancestor.
    fn clade(&self, random: &mut Random) -> Range<f64> {
        loop {
            // Mutations on the lineage of one random haplotype, as an array's discovery panel finds them, have
            // uniform frequencies. That lineage spends a time `1 / (k (k - 1))` among `k` ancestors.
            let Some(cuts) = self.cuts.get(..(1. / random.random::<f64>()) as usize) else {
                continue;
            };
            let label: f64 = random.random();
            let narrow = |clade: Range<f64>, &cut: &f64| {
                if cut <= label {
                    clade.start.max(cut)..clade.end
                } else {
                    clade.start..clade.end.min(cut)
                }
            };
            let clade = cuts.iter().fold(0.0..1.0, narrow);
            if self.spectrum == Spectrum::Array
                || random.random::<f64>() * (clade.end - clade.start) < self.maf
            {
                return clade;
            }
        }
    }
}

/// Gene conversion and repeated mutation keep real variants from following one tree exactly.
fn blurred(clade: Range<f64>, random: &mut Random) -> Range<f64> {
    let frequency = clade.end - clade.start;
    let [start, end] = [clade.start, clade.end]
        .map(|end| (end + BLUR * frequency.min(1. - frequency) * normal(random)).clamp(0., 1.));
    start..end.max(start)
}

/// A Poisson count, at a cost that is small when its mean is.
fn events(mean: f64, random: &mut Random) -> usize {
    let mut left = mean;
    std::iter::repeat(())
        .take_while(|()| {
            left -= exponential(random);
            left > 0.
        })
        .count()
}

/// The share of a population whose ancestral label is below `label`.
fn drifted(weights: &[f64; DRIFT_CELLS], label: f64) -> f64 {
    let scaled = label * DRIFT_CELLS as f64;
    let (below, above) = weights.split_at((scaled as usize).min(DRIFT_CELLS - 1));
    let whole_cells: f64 = below.iter().sum();
    (whole_cells + above[0] * (scaled - below.len() as f64))
        / (whole_cells + above.iter().sum::<f64>())
}
