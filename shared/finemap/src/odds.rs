//! Each variant's prior odds of being causal, as a multiple w of the mean variant's.
//!
//! w multiplies the variant's Bayes factor wherever it has one, which is the same as adding
//! `log(w) 2 (1 + g) / g` to its chi-square.

use std::borrow::Cow;

use fineloci_stats::{
    enrichment::{Enrichment, Priors},
    logistic,
    prior::{Zellner, relative_to_mean},
};
use libm::log;
use serde::{Deserialize, Serialize};

use crate::VariantIndex;

/// `log w` for each variant. Empty if all are alike.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PriorOdds(Vec<f64>);

impl PriorOdds {
    pub fn new(log_weights: Vec<f64>) -> Self {
        Self(relative_to_mean(log_weights))
    }

    /// In proportion to the user's own priors, if there are any. Their sum is not taken on trust,
    /// so even a variant that is given as certain needs evidence from the trait.
    pub fn given(priors: &Priors) -> Self {
        let Some(given) = priors.given() else { return Self::default() };
        let variants = given.values.len() as f64;
        let expected = if given.is_probability { given.values.iter().sum() } else { 1.0 };
        let mut log_odds = vec![0.0; given.values.len()];
        Enrichment::new(priors, (expected.max(1.0) / variants).min(0.5))
            .log_odds(priors, &mut log_odds);
        Self::new(log_odds.into_iter().map(|log_odds| log(logistic(log_odds))).collect())
    }

    pub fn log(&self, variant: VariantIndex) -> f64 {
        if self.0.is_empty() { 0.0 } else { self.0[variant] }
    }

    /// `log w` of some variants.
    pub fn logs(&self, variants: &[VariantIndex]) -> Vec<f64> {
        variants.iter().map(|&variant| self.log(variant)).collect()
    }

    /// The z that would give each variant the same posterior at even odds.
    pub fn weigh<'a>(&self, z: &'a [f64], effect: Zellner) -> Cow<'a, [f64]> {
        if self.0.is_empty() {
            return z.into();
        }
        // Unlike `max`, `clamp` keeps an untested variant's NaN.
        let weighed = |(variant, z): (usize, &f64)| {
            (z * z + self.0[variant] / effect.slope()).clamp(0.0, f64::INFINITY).sqrt()
        };
        z.iter().enumerate().map(weighed).collect()
    }
}
