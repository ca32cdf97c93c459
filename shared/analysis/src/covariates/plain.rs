//! A trait's model with no kinship, and each variant's score in it.
//!
//! The fit gives a working response y, and weights W, scaled to a mean of 1. With rows B that span the
//! design, `B W B' = I` and `M = W - W B'B W`, a variant's score is `x'M y` and its variance `x'M x`,
//! once y is scaled so that `y'M y = n`.

use fineloci_cohort::Phenotype;
use fineloci_genotypes::Columns;
use fineloci_linalg::{product, subtract_product};
use fineloci_stats::glmm::{FitError, PlainFit, weighted_basis};
use fineloci_tasks::{Broadcast, PackedProjector};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::Result;

/// A variant is not tested if the design leaves less than this share of its variance.
const EXPLAINED: f64 = 0.01;

pub struct PlainModel {
    pub fit: PlainFit,
    pub weights: Array1<f64>,
    pub basis: Array2<f64>,
    /// y, less the design's part.
    pub response: Array1<f64>,
    /// y's unit.
    pub spread: f64,
}

impl PlainModel {
    pub fn new(phenotype: &Phenotype, design: ArrayView2<f64>) -> Result<Self> {
        let Phenotype { family, values, offset, .. } = phenotype;
        let mut fit = PlainFit::new(*family, values, offset, design)?;
        if !family.is_linear() && family.own_variance().is_some() {
            fit = fit.overdispersed(*family, values, offset, design)?;
        }
        let people = values.len() as f64;
        let weights = &fit.weights * (people / fit.weights.sum());
        let (basis, response) = (weighted_basis(design, &weights)?, fit.working.clone());
        let mut model = Self { fit, weights, basis, response, spread: 1.0 };
        let left =
            model.residuals(model.response.clone().insert_axis(Axis(0))).remove_axis(Axis(0));
        let spread = ((&left * &model.weights).dot(&left) / people).sqrt();
        if spread <= 1e-7 * model.response.std(0.0) {
            return Err(FitError::Explained.into());
        }
        (model.response, model.spread) = (left / spread, spread);
        Ok(model)
    }

    /// Each row less the design's part.
    pub fn residuals(&self, mut rows: Array2<f64>) -> Array2<f64> {
        let explained = product((&rows * &self.weights).view(), self.basis.t());
        subtract_product(&mut rows, explained.view(), self.basis.view());
        rows
    }

    /// `M y`: what each person adds to a score, for each allele.
    pub fn scores(&self) -> Array1<f64> {
        &self.response * &self.weights
    }

    /// M, as workers screen against it.
    pub fn projector(&self) -> Broadcast {
        let mut columns = Columns::from_rows(self.scores().insert_axis(Axis(0)).view(), 4);
        columns.push_rows((&self.basis * &self.weights).view(), 3);
        let diagonal = Columns::from_rows(self.weights.view().insert_axis(Axis(0)), 3);
        let shares = vec![1.0; self.basis.nrows()];
        Broadcast::new(PackedProjector {
            columns,
            shares,
            diagonal,
            is_exact: false,
            explained: EXPLAINED,
        })
    }
}
