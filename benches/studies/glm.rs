//! Plain logistic and Poisson-lognormal regression, sharing nothing with the product's model.
//!
//! A count's log rate is normal around eta, and is integrated out by Laplace's method.

use fineloci_linalg::{inverse, product};
use ndarray::{Array1, Array2, ArrayView1, Axis, Zip};

use crate::common::Result;

#[derive(Clone, Copy)]
pub enum Glm {
    Logistic,
    PoissonLogNormal { variance: f64 },
}

pub struct Fit {
    /// -2 log likelihood, less a constant.
    pub deviance: f64,
    pub weights: Array1<f64>,
}

/// The weighted least-squares fit of `target` on the rows of `terms`.
pub fn fitted(
    terms: &Array2<f64>,
    weights: &Array1<f64>,
    target: ArrayView1<f64>,
) -> Result<Array1<f64>> {
    let weighted = terms * weights;
    let mut information = product(weighted.view(), terms.t());
    // Keeps a fit going where a term separates the cases.
    information.diag_mut().mapv_inplace(|value| value + 1e-6);
    let coefficients = inverse(information.view())?.dot(&weighted.dot(&target));
    Ok(product(coefficients.view().insert_axis(Axis(0)), terms.view()).remove_axis(Axis(0)))
}

impl Glm {
    /// One person's deviance, weight and working residual.
    fn at(self, y: f64, eta: f64) -> (f64, f64, f64) {
        match self {
            Self::Logistic => {
                let rate = eta.clamp(-30., 30.).exp();
                let mean = rate / (1. + rate);
                let weight = mean / (1. + rate);
                (2. * (rate.ln_1p() - y * eta), weight, (y - mean) / weight)
            }
            Self::PoissonLogNormal { variance } => {
                // Newton's steps fall steadily to the mode from here.
                let (mut mode, mut step) = (eta.max(y.ln()).min(30.), 1.);
                while step > 1e-6 {
                    step =
                        (variance * (mode.exp() - y) + mode - eta) / (variance * mode.exp() + 1.);
                    mode -= step;
                }
                let (mean, own) = (mode.exp(), mode - eta);
                let spread = 1. + variance * mean;
                let deviance = 2. * (mean - y * mode) + own * own / variance + spread.ln();
                let (score, weight) =
                    (y - mean - variance * mean / (2. * spread * spread), mean / spread);
                (deviance, weight, score / weight)
            }
        }
    }

    /// `terms` has one term a row, and must span the intercept.
    pub fn fit(self, terms: &Array2<f64>, y: &Array1<f64>) -> Result<Fit> {
        let deviance =
            |eta: &Array1<f64>| y.iter().zip(eta).map(|(&y, &eta)| self.at(y, eta).0).sum::<f64>();
        let mean = y.mean().ok_or("there are no people")?;
        let start = if matches!(self, Self::Logistic) { mean / (1. - mean) } else { mean };
        let mut eta = Array1::from_elem(y.len(), start.ln());
        let mut current = deviance(&eta);
        loop {
            let parts = Zip::from(y).and(&eta).map_collect(|&y, &eta| self.at(y, eta));
            let weights = parts.mapv(|part| part.1);
            let step = fitted(terms, &weights, parts.mapv(|part| part.2).view())?;
            let mut trials = (0..20)
                .map(|halvings| &eta + &(&step * 0.5f64.powi(halvings)))
                .map(|eta| (deviance(&eta), eta));
            match trials.find(|(next, _)| *next < current) {
                Some((next, trial)) if current - next > 0.01 => (current, eta) = (next, trial),
                last => return Ok(Fit { deviance: last.map_or(current, |last| last.0), weights }),
            }
        }
    }
}
