//! One screen of the genome.

use fineloci_stats::empirical_bayes::Mixture;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Statistic {
    pub score: f64,
    /// Zero if the covariates explain the variant, which is then not tested.
    pub variance: f64,
}

impl Statistic {
    /// NaN if the variant is not tested.
    pub fn z(self) -> f64 {
        if self.variance > 0.0 { self.score / self.variance.sqrt() } else { f64::NAN }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Scan {
    pub statistics: Vec<Statistic>,
    /// From each score's true tail. NaN where a variant is not tested.
    pub z: Vec<f64>,
    pub mixture: Mixture,
}

impl Scan {
    /// `variants` is the prior's p.
    pub fn new(statistics: Vec<Statistic>, z: Vec<f64>, variants: usize) -> Self {
        Self { mixture: Mixture::fit(&z, variants), statistics, z }
    }
}
