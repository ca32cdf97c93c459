//! Generalised least squares of a trait on its leads, under the kinship's share that REML prefers.
//!
//! With R the inverse root of the weighted products of the leads and then the trait, R's last row is
//! `(-b, 1) / sqrt(RSS)`. REML minimises `log det V + log det(X'V^-1 X) + freedom log RSS`.

use fineloci_linalg::fixed_order::{gram, inverse_root};
use libm::log;
use ndarray::{Array2, ArrayView1, ArrayView2, s};

use super::Decomposition;
use crate::glmm::{FitError, MIN_RESIDUAL};

pub(super) struct Regression {
    /// h.
    pub share: f64,
    root: Array2<f64>,
}

impl Regression {
    fn under(share: f64, rows: ArrayView2<f64>, weights: &[f64]) -> Result<Self, FitError> {
        let (mut products, last) = (gram(rows, ArrayView1::from(weights)), rows.nrows() - 1);
        products[(last, last)] *= 1.0 + MIN_RESIDUAL;
        Ok(Self { share, root: inverse_root(products.view())? })
    }

    /// `rows` are the leads and then the trait, all less the covariates' part.
    pub fn plain(rows: ArrayView2<f64>) -> Result<Self, FitError> {
        Self::under(0.0, rows, &vec![1.0; rows.ncols()])
    }

    /// The same rows, rotated.
    pub fn mixed(rows: ArrayView2<f64>, kinship: &Decomposition) -> Result<Self, FitError> {
        let (freedom, mut best) = ((rows.ncols() + 1 - rows.nrows()) as f64, None);
        for &(share, log_determinant) in &kinship.shares {
            let fit = Self::under(share, rows, &kinship.weights(share))?;
            let of_leads: f64 =
                fit.root.diag().iter().take(fit.leads()).map(|&it| -2.0 * log(it)).sum();
            let loss = log_determinant + of_leads + freedom * log(fit.squares());
            // A kinship that is all but the identity leaves the choice to rounding.
            if best.as_ref().is_none_or(|&(least, _)| loss < least - 1e-6) {
                best = Some((loss, fit));
            }
        }
        best.map(|it| it.1).ok_or(FitError::Diverged)
    }

    fn leads(&self) -> usize {
        self.root.nrows() - 1
    }

    /// RSS.
    pub fn squares(&self) -> f64 {
        self.root[(self.leads(), self.leads())].powi(-2)
    }

    /// `(-b, 1)`, which turns the rows into the residual.
    pub fn contrast(&self) -> Array2<f64> {
        &self.root.slice(s![self.leads().., ..]) / self.root[(self.leads(), self.leads())]
    }

    /// What each lead takes off RSS, given the others.
    pub fn explained(&self) -> Vec<f64> {
        let (contrast, own) = (self.contrast(), self.root.slice(s![..-1, ..-1]));
        let each = own.columns().into_iter().zip(contrast);
        each.map(|(column, effect)| effect * effect / column.dot(&column)).collect()
    }
}
