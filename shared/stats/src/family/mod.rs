//! The distributions that a trait may have, one to a file.
//!
//! Links are canonical, so the weight `d mu / d eta` is also the variance, up to a dispersion.

mod binary;
mod count;
mod gaussian;

use std::ops::Deref;

use libm::{exp, log1p};
use ndarray::Array1;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Binary,
    Count,
    Gaussian,
}

impl Deref for Family {
    type Target = dyn Likelihood;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Binary => &binary::Bernoulli,
            Self::Count => &count::Poisson,
            Self::Gaussian => &gaussian::Gaussian,
        }
    }
}

/// All that the analyses know of a family.
pub trait Likelihood: Sync {
    /// mu, from the linear predictor. It is bounded where a weight would round to zero or overflow.
    fn mean(&self, eta: f64) -> f64;
    fn weight(&self, mean: f64) -> f64;
    /// The linear predictor that a fit starts from.
    fn start(&self, values: &Array1<f64>) -> Array1<f64>;
    /// `log E exp(s (y - mu))`.
    fn cumulant_function(&self, mean: f64, s: f64) -> f64;
    /// Its first and second derivatives in s.
    fn cumulant_slopes(&self, mean: f64, s: f64) -> (f64, f64);
    /// Cumulants two to eight.
    fn cumulants(&self, mean: f64) -> [f64; 7];

    /// The c of `weight = mu (1 - c mu)`, in a family that is not linear.
    fn saturation(&self) -> f64 {
        0.0
    }

    /// The variance that drawing a value of this mean amounts to on the link scale, in a family that is not linear.
    fn link_variance(&self, _mean: f64) -> f64 {
        0.0
    }

    /// The name of the random effect that gives each person a variance of their own, if there is one.
    fn own_variance(&self) -> Option<&'static str> {
        None
    }

    /// Whether `mu = eta` with a variance that is estimated, so that nothing needs linearising.
    fn is_linear(&self) -> bool {
        false
    }

    /// Whether values are 1 for a case and 0 for a control.
    fn has_cases(&self) -> bool {
        false
    }

    /// Whether effects multiply the mean.
    fn is_multiplicative(&self) -> bool {
        false
    }

    /// What Firth's penalty adds to `y - mu`, for each unit of leverage.
    fn firth_shift(&self, mean: f64) -> f64 {
        0.5 - self.saturation() * mean
    }
}

pub fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + exp(-log_odds))
}

pub fn logit(probability: f64) -> f64 {
    libm::log(probability / (1.0 - probability))
}

/// `log(exp(a) + exp(b))`.
pub fn log_add(a: f64, b: f64) -> f64 {
    let (high, low) = (a.max(b), a.min(b));
    if low == f64::NEG_INFINITY { high } else { high + log1p(exp(low - high)) }
}
