//! Cases and controls: `y ~ Bernoulli(mu)`, with `logit(mu) = eta`.

use libm::{exp, log};
use ndarray::Array1;

use super::{Likelihood, logistic, logit};

pub struct Bernoulli;

impl Likelihood for Bernoulli {
    fn mean(&self, eta: f64) -> f64 {
        logistic(eta.clamp(-30.0, 30.0))
    }

    fn weight(&self, mean: f64) -> f64 {
        mean * (1.0 - mean)
    }

    fn start(&self, values: &Array1<f64>) -> Array1<f64> {
        Array1::from_elem(values.len(), logit(values.mean().unwrap_or(0.5)))
    }

    fn cumulant_function(&self, mean: f64, s: f64) -> f64 {
        log(1.0 - mean + mean * exp(s)) - s * mean
    }

    fn cumulant_slopes(&self, mean: f64, s: f64) -> (f64, f64) {
        let raised = mean * exp(s);
        let tilted = raised / (1.0 - mean + raised);
        (tilted - mean, self.weight(tilted))
    }

    fn cumulants(&self, mean: f64) -> [f64; 7] {
        let (w, skew) = (self.weight(mean), 1.0 - 2.0 * mean);
        [
            1.0,
            skew,
            1.0 - 6.0 * w,
            skew * (1.0 - 12.0 * w),
            1.0 - w * (30.0 - 120.0 * w),
            skew * (1.0 - w * (60.0 - 360.0 * w)),
            1.0 - w * (126.0 - w * (1680.0 - 5040.0 * w)),
        ]
        .map(|factor| w * factor)
    }

    fn saturation(&self) -> f64 {
        1.0
    }

    /// The logistic distribution's.
    fn link_variance(&self, _: f64) -> f64 {
        std::f64::consts::PI.powi(2) / 3.0
    }

    fn has_cases(&self) -> bool {
        true
    }
}
