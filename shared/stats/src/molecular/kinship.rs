//! A kinship that is decomposed once, for thousands of traits.
//!
//! With the covariates projected out of K, `K = U' diag(lambda) U`, and the mean lambda is 1. A trait of
//! which the kinship explains the share h has the covariance `h K + (1 - h) I`, whose inverse is
//! `U' diag(w) U` with `w = 1 / (h lambda + 1 - h)`. So once a trait is rotated by U, each h costs one pass over it.
//!
//! A variant x has `(u_i x)²` in proportion to `lambda_i`, on average. Its variance takes the first few
//! directions exactly, and the rest at rho, the mean of their w under those proportions.

use fineloci_linalg::{eigen, product, subtract_product};
use fineloci_simd::{add_scaled, dot};
use libm::log;
use ndarray::{Array2, ArrayView2, s};
use serde::{Deserialize, Serialize};

use crate::{Policy, glmm::FitError, logistic};

#[derive(Serialize, Deserialize)]
pub struct Decomposition {
    /// U.
    vectors: Vec<Vec<f64>>,
    values: Vec<f64>,
    /// The directions that variances take exactly.
    pub rank: usize,
    /// Each h that is tried, with the log determinant of its covariance.
    pub(super) shares: Vec<(f64, f64)>,
}

impl Decomposition {
    /// `covariates` are orthonormal rows.
    pub fn new(
        mut kinship: Array2<f64>,
        covariates: ArrayView2<f64>,
        is_exact: bool,
    ) -> Result<Self, FitError> {
        kinship /= kinship.diag().sum() / kinship.nrows() as f64;
        for _ in 0..2 {
            let loadings = product(kinship.view(), covariates.t());
            subtract_product(&mut kinship, loadings.view(), covariates);
            kinship.swap_axes(0, 1);
        }
        // The covariates' own directions sink below any that K lacks.
        subtract_product(&mut kinship, covariates.t(), covariates);
        let (values, vectors) = eigen(kinship.view()).ok_or(FitError::Diverged)?;
        let values = values.slice(s![..values.len() - covariates.nrows()]).mapv(|it| it.max(0.0));
        let mean = (values.sum() / values.len() as f64).max(f64::EPSILON);
        let mut found = Self {
            vectors: vectors.rows().into_iter().take(values.len()).map(|it| it.to_vec()).collect(),
            rank: values.len(),
            values: (values / mean).to_vec(),
            shares: Vec::new(),
        };
        let shares = [0.0].into_iter().chain((-24..=16).map(|it| logistic(f64::from(it) / 4.0)));
        let log_determinant = |share| -found.weights(share).into_iter().map(log).sum::<f64>();
        found.shares = shares.map(|it| (it, log_determinant(it))).collect();
        let passes = |rank: &usize| !is_exact && found.spread(*rank) <= Policy::AUDIT_SPREAD;
        found.rank = (0..found.rank).find(passes).unwrap_or(found.rank);
        Ok(found)
    }

    /// w.
    pub(super) fn weights(&self, share: f64) -> Vec<f64> {
        self.values.iter().map(|value| (share * value + 1.0 - share).recip()).collect()
    }

    /// rho. It is no less than any weight before `rank`.
    pub(super) fn scale(&self, weights: &[f64], rank: usize) -> f64 {
        let rest = &self.values[rank..];
        match rest.iter().sum::<f64>() {
            total if total > f64::EPSILON => dot(rest, &weights[rank..]) / total,
            _ => weights[weights.len() - 1],
        }
    }

    /// The relative error that rho leaves in a variance, if the kinship explains half of a trait.
    fn spread(&self, rank: usize) -> f64 {
        let weights = self.weights(0.5);
        let (scale, rest) =
            (self.scale(&weights, rank), self.values.iter().zip(&weights).skip(rank));
        let squares: f64 = rest.map(|(value, weight)| (value * (weight - scale)).powi(2)).sum();
        (2.0 * squares).sqrt() / dot(&self.values, &weights)
    }

    pub(super) fn leading(&self) -> &[Vec<f64>] {
        &self.vectors[..self.rank]
    }

    /// `U v` for each row v.
    pub(super) fn rotate(&self, rows: &[Vec<f64>]) -> Array2<f64> {
        let mut rotated = Array2::zeros((rows.len(), self.vectors.len()));
        for (mut column, vector) in rotated.columns_mut().into_iter().zip(&self.vectors) {
            column.iter_mut().zip(rows).for_each(|(it, row)| *it = dot(vector, row));
        }
        rotated
    }

    /// `U' t`.
    pub(super) fn rotate_back(&self, rotated: &[f64]) -> Vec<f64> {
        let mut sum = vec![0.0; self.vectors.first().map_or(0, Vec::len)];
        self.vectors.iter().zip(rotated).for_each(|(vector, &it)| add_scaled(&mut sum, it, vector));
        sum
    }
}
