//! coloc's five hypotheses about two signals (Giambartolomei et al., 2014; Wallace, 2021).
//!
//! With Bayes factors a and b, summed over the variants that both traits tested, their odds are
//!
//! ```text
//! h0 = 1        h1 = p1 sum(a)        h2 = p2 sum(b)
//! h3 = p1 p2 (sum(a) sum(b) - sum(a b))        h4 = p12 sum(a b).
//! ```

use fineloci_stats::log_add;
use libm::{exp, log};
use serde::Serialize;

/// That a variant is causal for the first trait alone, for the second alone, and for both.
#[derive(Clone, Copy, Serialize)]
pub struct Priors {
    pub p1: f64,
    pub p2: f64,
    pub p12: f64,
}

impl Default for Priors {
    /// Those of R's coloc.
    fn default() -> Self {
        Self { p1: 1e-4, p2: 1e-4, p12: 5e-6 }
    }
}

impl Priors {
    /// A signal with no larger log Bayes factor leaves h4 under h1 or h2, whatever it is compared with.
    /// SuSiE's unused effects are such.
    pub(crate) fn least_evidence(self) -> f64 {
        log(self.p1.min(self.p2) / self.p12).max(0.0)
    }

    /// Each signal's factors were divided by the exponential of its peak, before they were summed.
    pub(crate) fn posterior(self, peaks: [f64; 2], [a, b]: [f64; 2], products: f64) -> [f64; 5] {
        let odds = [
            0.0,
            log(self.p1 * a) + peaks[0],
            log(self.p2 * b) + peaks[1],
            log(self.p1 * self.p2 * (a * b - products).max(0.0)) + peaks[0] + peaks[1],
            log(self.p12 * products) + peaks[0] + peaks[1],
        ];
        let total = odds.into_iter().fold(f64::NEG_INFINITY, log_add);
        odds.map(|it| exp(it - total))
    }
}
