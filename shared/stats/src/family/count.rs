//! Counts: `y ~ Poisson(mu)`, with `log(mu) = eta`.

use libm::{exp, log};
use ndarray::Array1;

use super::Likelihood;

pub struct Poisson;

impl Likelihood for Poisson {
    fn mean(&self, eta: f64) -> f64 {
        exp(eta.clamp(-30.0, 60.0))
    }

    fn weight(&self, mean: f64) -> f64 {
        mean
    }

    fn start(&self, values: &Array1<f64>) -> Array1<f64> {
        values.mapv(|count| log(count + 0.5))
    }

    fn cumulant_function(&self, mean: f64, s: f64) -> f64 {
        mean * (exp(s) - 1.0 - s)
    }

    fn cumulant_slopes(&self, mean: f64, s: f64) -> (f64, f64) {
        let tilted = mean * exp(s);
        (tilted - mean, tilted)
    }

    fn cumulants(&self, mean: f64) -> [f64; 7] {
        [mean; 7]
    }

    /// That of a log-normal number with Poisson's mean and variance.
    fn link_variance(&self, mean: f64) -> f64 {
        log(1.0 + mean.recip())
    }

    fn own_variance(&self) -> Option<&'static str> {
        Some("overdispersion")
    }

    fn is_multiplicative(&self) -> bool {
        true
    }
}
