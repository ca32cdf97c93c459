//! The one door between fine-mapping and its data.
//!
//! With P the projector of the covariates and of every other locus's leads, a locus's variants X have
//! the scores `s = X'P y*`, whose covariance is `G = X'P X`. Variants are numbered within the locus.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// What the data say of one locus. Methods with a body suit scores that are normal.
pub trait Evidence {
    /// `s - G b`, where b are the effects that the genome's fit has in this locus.
    fn scores(&self) -> Vec<f64>;
    /// G's diagonal. Zero for a variant that the covariates explain.
    fn variances(&self) -> Vec<f64>;
    /// Some rows of G.
    fn covariances(&self, variants: &[usize]) -> Vec<Vec<f64>>;
    /// The r² between one variant's genotypes and each other's.
    fn ld(&self, variant: usize) -> Vec<f64>;
    /// Forgets all but these variants, which are numbered anew in their order.
    fn keep(&mut self, variants: &[usize]);

    /// The z that has the true tail of a normal score test of this weighted sum of variants.
    fn corrected_z(&self, _terms: &[(usize, f64)], z: f64) -> f64 {
        z
    }

    /// Twice the log likelihood ratio of each rival in the place of a lead, which has this effect in the
    /// fit and this variance of its score. Each is a weighted sum of variants. `None` if the model is
    /// linear, so that scores say as much.
    fn likelihood_ratios(
        &self,
        _lead: &[(usize, f64)],
        _fitted: (f64, f64),
        _rivals: &[Vec<(usize, f64)>],
    ) -> Option<Vec<f64>> {
        None
    }
}

/// Variants of one locus, fitted jointly.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Leads {
    /// In ascending order.
    pub variants: Vec<usize>,
    pub effects: Vec<f64>,
    /// `G^-1`.
    pub covariance: Array2<f64>,
}
