//! Scores of models near a reference model.
//!
//! G and s are kept swept on the reference's variants M: `A_MM = -G_M^-1`, `A_Mj` is j's regression on
//! them, and `A_jk` what they leave of `G_jk`; t holds their effects, and the scores that they leave.
//! Adding or dropping the variants T then changes the chi-square by `t_T' A_TT^-1 t_T`, at a cost
//! that depends on the size of the change and not of the model.

use fineloci_simd::add_scaled;
use fineloci_stats::prior::{SizePrior, Zellner};
use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use super::MIN_GAIN;

/// What turns a chi-square into a score.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Scoring {
    pub effect: Zellner,
    pub sizes: SizePrior,
    /// The leads of all other loci, which count towards a model's size.
    pub elsewhere: usize,
    /// In the whole genome.
    pub max_variants: usize,
    /// A model must outscore the current one by this much to replace it.
    pub min_gain: f64,
    /// The candidates that are searched, beside a few for each lead.
    pub pool: usize,
    /// A variant is collinear with a model that leaves less than this share of its variance.
    pub collinear: f64,
    /// The most chi-square that one jump may give up of the current model's. The linearised model
    /// understates what several leads explain together, often by half, so they leave one at a time.
    pub max_loss: f64,
}

impl Scoring {
    /// Of a model with so many variants in this locus.
    pub(super) fn log_prior(&self, size: usize) -> f64 {
        self.sizes.log(self.elsewhere + size)
    }

    pub(super) fn room(&self) -> usize {
        self.max_variants.saturating_sub(self.elsewhere)
    }
}

#[derive(Clone)]
pub struct SweptGram {
    pub(super) swept: Array2<f64>,
    pub(super) targets: Vec<f64>,
    pub(super) included: Vec<bool>,
    /// The variance below which each variant cannot be added.
    pub(super) floors: Vec<f64>,
    pub(super) costs: Vec<f64>,
    pub(super) slope: f64,
    pub(super) log_priors: Vec<f64>,
    pub(super) size: usize,
    /// The reference's chi-square, less the current model's.
    explained: f64,
    /// Likewise its score.
    gained: f64,
    max_loss: f64,
}

impl SweptGram {
    /// G and s over a pool, swept on the current model. `log_weights` are the variants' prior odds.
    pub fn new(
        (gram, scores): (Array2<f64>, Vec<f64>),
        log_weights: &[f64],
        model: &[usize],
        scoring: Scoring,
    ) -> Self {
        let pool = scores.len();
        let mut swept = Self {
            floors: gram.diag().iter().map(|variance| scoring.collinear * variance).collect(),
            swept: gram,
            targets: scores,
            included: vec![false; pool],
            costs: log_weights.iter().map(|weight| scoring.effect.cost() - weight).collect(),
            slope: scoring.effect.slope(),
            log_priors: (0..=pool.min(scoring.room()).max(model.len()))
                .map(|size| scoring.log_prior(size))
                .collect(),
            size: 0,
            explained: 0.0,
            gained: 0.0,
            max_loss: scoring.max_loss,
        };
        swept.move_by(model);
        Self { explained: 0.0, gained: 0.0, ..swept }
    }

    pub fn pool_size(&self) -> usize {
        self.targets.len()
    }

    /// By how much the reference outscores the current model.
    pub fn gained(&self) -> f64 {
        self.gained
    }

    /// The reference model.
    pub fn model(&self) -> Vec<usize> {
        (0..self.pool_size()).filter(|&variant| self.included[variant]).collect()
    }

    /// What adding or dropping each of these variants would add to the score; minus infinity if
    /// the model is collinear or too far a jump.
    pub fn gain(&self, toggles: &[usize], scratch: &mut Vec<f64>) -> f64 {
        // Drops go first, so that a variant may replace one that it is collinear with.
        let order = || {
            toggles
                .iter()
                .filter(|&&j| self.included[j])
                .chain(toggles.iter().filter(|&&j| !self.included[j]))
        };
        let (count, mut size, mut gain, mut explained) =
            (toggles.len(), self.size, 0.0, self.explained);
        scratch.clear();
        scratch.resize(count * (count + 2), 0.0);
        // Row by row: the LDL' multipliers, then the pivot, then the eliminated target.
        for (i, &variant) in order().enumerate() {
            let (done, row) = scratch.split_at_mut(i * (count + 2));
            let (mut pivot, mut target) = (self.swept[(variant, variant)], self.targets[variant]);
            for (j, (earlier, &other)) in done.chunks_exact(count + 2).zip(order()).enumerate() {
                let shared: f64 =
                    (0..j).map(|l| row[l] * earlier[l] * done[l * (count + 2) + count]).sum();
                let entry = self.swept[(variant, other)] - shared;
                row[j] = entry / earlier[count];
                pivot -= row[j] * entry;
                target -= row[j] * earlier[count + 1];
            }
            (row[count], row[count + 1]) = (pivot, target);
            gain += self.step_gain(variant, pivot, target);
            explained += target * target / pivot;
            size = if self.included[variant] { size - 1 } else { size + 1 };
        }
        let is_trusted = explained >= self.explained.min(0.0) - self.max_loss;
        if gain.is_finite() && is_trusted {
            gain + self.prior_gain(size)
        } else {
            f64::NEG_INFINITY
        }
    }

    /// One variant's part of a gain, the prior on sizes aside.
    pub(super) fn step_gain(&self, variant: usize, pivot: f64, target: f64) -> f64 {
        match self.included[variant] {
            true if pivot < 0.0 => self.slope * target * target / pivot + self.costs[variant],
            false if pivot > self.floors[variant] => {
                self.slope * target * target / pivot - self.costs[variant]
            }
            _ => f64::NEG_INFINITY,
        }
    }

    pub(super) fn prior_gain(&self, size: usize) -> f64 {
        self.log_priors
            .get(size)
            .map_or(f64::NEG_INFINITY, |prior| prior - self.log_priors[self.size])
    }

    /// Makes the model with these variants toggled the reference.
    pub fn move_by(&mut self, toggles: &[usize]) {
        let (drops, adds): (Vec<usize>, Vec<usize>) =
            toggles.iter().partition(|&&variant| self.included[variant]);
        drops.into_iter().chain(adds).for_each(|variant| self.sweep(variant));
    }

    fn sweep(&mut self, variant: usize) {
        let (row, target) = (self.swept.row(variant).to_vec(), self.targets[variant]);
        let pivot = row[variant];
        let size = if self.included[variant] { self.size - 1 } else { self.size + 1 };
        self.explained += target * target / pivot;
        self.gained += self.step_gain(variant, pivot, target) + self.prior_gain(size);
        for (mut other, entry) in self.swept.rows_mut().into_iter().zip(&row) {
            add_scaled(other.as_slice_mut().expect("rows are contiguous"), -entry / pivot, &row);
        }
        add_scaled(&mut self.targets, -target / pivot, &row);
        let edge = Array1::from(row) / pivot.abs();
        self.swept.row_mut(variant).assign(&edge);
        self.swept.column_mut(variant).assign(&edge);
        self.swept[(variant, variant)] = -1.0 / pivot;
        self.targets[variant] = target / pivot.abs();
        self.size = size;
        self.included[variant] ^= true;
    }

    /// Moves to the best of all models.
    pub fn enumerate(&mut self) {
        self.climb();
        let (mut scratch, mut toggles, mut best) = (Vec::new(), Vec::new(), (0.0, Vec::new()));
        for subset in 1..1usize << self.pool_size() {
            toggles.clear();
            toggles.extend((0..self.pool_size()).filter(|variant| subset >> variant & 1 == 1));
            let gain = self.gain(&toggles, &mut scratch);
            if gain > best.0 + MIN_GAIN {
                best = (gain, toggles.clone());
            }
        }
        self.move_by(&best.1);
    }
}
