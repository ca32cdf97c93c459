//! Priors on effects and on models.
//!
//! Under Zellner's prior, k variants that explain a chi-square of c have
//! `log BF = (c g / (1 + g) - k log(1 + g)) / 2`.

use libm::{exp, lgamma, log, log1p};
use serde::{Deserialize, Serialize};

/// An effect's prior variance is g times its sampling variance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Zellner {
    pub g: f64,
}

impl Zellner {
    /// What one unit of chi-square adds to a log Bayes factor.
    #[inline]
    pub fn slope(self) -> f64 {
        0.5 * self.g / (1.0 + self.g)
    }

    /// What each variant takes from it.
    pub fn cost(self) -> f64 {
        0.5 * log1p(self.g)
    }

    pub fn log_bayes_factor(self, chi_square: f64) -> f64 {
        self.log_bayes_factors()(chi_square)
    }

    /// The same as a function, which takes its logarithm once.
    pub fn log_bayes_factors(self) -> impl Fn(f64) -> f64 {
        let (slope, cost) = (self.slope(), self.cost());
        move |chi_square| slope * chi_square - cost
    }
}

/// The prior of a model, by its number of variants.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum SizePrior {
    /// `Beta(k + 1, p - k + 1)`, for p variants: every size is as likely as any other.
    BetaBinomial { variants: usize },
    /// `((1 - pi0) / pi0)^k`.
    Independent { pi0: f64 },
}

impl SizePrior {
    /// The log prior, up to a constant.
    pub fn log(self, size: usize) -> f64 {
        match self {
            Self::BetaBinomial { variants } if size > variants => f64::NEG_INFINITY,
            Self::BetaBinomial { variants } => {
                lgamma(size as f64 + 1.0) + lgamma((variants - size) as f64 + 1.0)
                    - lgamma(variants as f64 + 1.0)
            }
            Self::Independent { pi0 } => size as f64 * log((1.0 - pi0) / pi0),
        }
    }

    /// The chi-square that `added` variants need, to join a model of `size` at these odds.
    pub fn chi_square_for(self, effect: Zellner, size: usize, added: usize, odds: f64) -> f64 {
        (log(odds) + self.log(size) - self.log(size + added) + added as f64 * effect.cost())
            / effect.slope()
    }
}

/// Shifts log weights so that the weights have a mean of 1.
pub fn relative_to_mean(mut logs: Vec<f64>) -> Vec<f64> {
    let highest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let total: f64 = logs.iter().map(|it| exp(it - highest)).sum();
    let mean = highest + log(total / logs.len() as f64);
    logs.iter_mut().for_each(|it| *it -= mean);
    logs
}
