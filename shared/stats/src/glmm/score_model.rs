//! The fitted model that one more variant is judged against, with its random effects held at their estimates.

use fineloci_simd::{add_scaled, dot, vectorised};
use ndarray::{Array1, Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::{
    Family,
    glmm::{FitError, weighted_basis},
};

#[derive(Serialize, Deserialize)]
pub struct ScoreModel {
    pub(crate) family: Family,
    pub(crate) means: Vec<f64>,
    /// `y - mu`.
    pub(crate) deviations: Vec<f64>,
    pub(crate) weights: Vec<f64>,
    /// Whether the deviations' own distribution stands in for the family's.
    pub(crate) is_empirical: bool,
    /// The design, orthonormal under the weights.
    basis: Array2<f64>,
}

impl ScoreModel {
    /// A Gaussian trait's `deviations` may be on any scale, and its `means` are not used.
    /// Counts have the variance `dispersion * mu`.
    pub fn new(
        family: Family,
        means: &Array1<f64>,
        deviations: &Array1<f64>,
        dispersion: f64,
        design: ArrayView2<f64>,
    ) -> Result<Self, FitError> {
        let means = means / dispersion;
        let weights = means.mapv(|mean| family.weight(mean));
        Ok(Self {
            family,
            basis: weighted_basis(design, &weights)?,
            means: means.to_vec(),
            deviations: (deviations / dispersion).to_vec(),
            weights: weights.to_vec(),
            is_empirical: family.is_linear() || dispersion < 1.0,
        })
    }

    /// The same trait about other means, with the intercept as its design.
    pub(crate) fn with_means(&self, means: Vec<f64>) -> Self {
        let weights: Vec<_> = means.iter().map(|&mean| self.family.weight(mean)).collect();
        let values = self.deviations.iter().zip(&self.means).map(|(a, b)| a + b);
        Self {
            deviations: values.zip(&means).map(|(value, mean)| value - mean).collect(),
            basis: Array2::from_elem((1, means.len()), weights.iter().sum::<f64>().sqrt().recip()),
            means,
            weights,
            ..*self
        }
    }

    /// Takes the design out of x, and returns `x'W x` of what is left.
    pub(crate) fn project(&self, x: &mut [f64]) -> f64 {
        let mut weighted = vec![0.0; x.len()];
        vectorised(|| {
            let terms = weighted.iter_mut().zip(&*x).zip(&self.weights);
            terms.for_each(|((product, x), weight)| *product = x * weight)
        });
        let basis = || self.basis.rows().into_iter().filter_map(|row| row.to_slice());
        let loadings: Vec<_> = basis().map(|direction| dot(direction, &weighted)).collect();
        let total = dot(x, &weighted);
        basis().zip(&loadings).for_each(|(direction, loading)| add_scaled(x, -loading, direction));
        total - dot(&loadings, &loadings)
    }
}
