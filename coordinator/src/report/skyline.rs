//! A Manhattan plot as the cells that hold a variant, so that its size does not grow with the genome.

use fineloci_stats::empirical_bayes::Mixture;
use serde::{Deserialize, Serialize};

use super::{axis::Axis, sites::Sites};

/// The row of a probability of 1.
pub const PROBABILITY_ROWS: u32 = 40;

/// For each column, a bit for each row.
#[derive(Clone, Serialize, Deserialize)]
pub struct Skyline(Vec<u128>);

impl Skyline {
    /// `row` is below 128, and is asked only of finite z.
    pub(super) fn new(axis: &Axis, z: &[f64], row: impl Fn(f64) -> f64) -> Self {
        let cells = |z: &[f64]| {
            z.iter()
                .filter(|z| z.is_finite())
                .fold(0, |cells, &z| cells | 1 << (row(z) + 0.5) as u32)
        };
        Self(axis.columns().map(|variants| cells(&z[variants])).collect())
    }

    /// Each variant's posterior in a screen.
    pub fn of_screen(sites: &dyn Sites, z: &[f64], mixture: Mixture) -> Self {
        let posterior = mixture.posterior();
        Self::new(&Axis::new(sites), z, |z| posterior(z) * f64::from(PROBABILITY_ROWS))
    }
}
