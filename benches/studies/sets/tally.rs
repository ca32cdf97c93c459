//! An answer's sets and PIPs on one trait, against the truth.

use std::collections::HashSet;

use super::traits::Truth;
use crate::score::{Answer, LEAST_PIP, Measure, Signal};

/// Each bin holds the PIPs over its floor that the next does not.
const FLOORS: [f64; 3] = [LEAST_PIP, 0.5, 0.9];

#[derive(Default)]
pub struct Tally {
    pub firm: Sets,
    all: Sets,
    pub bins: [Bin; FLOORS.len()],
    pub lacks_pips: bool,
    unconverged: f64,
    cpu_seconds: f64,
}

#[derive(Default)]
pub struct Sets {
    count: f64,
    pub true_ones: f64,
    members: f64,
}

#[derive(Default)]
pub struct Bin {
    causal: f64,
    /// The sum of the PIPs.
    pub expected: f64,
    /// That of the number of causal variants, were the PIPs right and independent.
    pub variance: f64,
}

impl Tally {
    pub fn new(answer: &Answer, truth: &Truth) -> Self {
        let causal: HashSet<_> = truth.causal.iter().collect();
        let accepted: HashSet<_> = truth.causal.iter().chain(&truth.proxies).collect();
        let mut tally = Self {
            lacks_pips: answer.pips.is_none(),
            unconverged: f64::from(!answer.converged),
            cpu_seconds: answer.cpu_seconds,
            ..Self::default()
        };
        for Signal { set, is_firm, .. } in &answer.signals {
            for sets in
                [Some(&mut tally.all), is_firm.then_some(&mut tally.firm)].into_iter().flatten()
            {
                sets.count += 1.;
                sets.true_ones += f64::from(set.iter().any(|(id, _)| accepted.contains(id)));
                sets.members += set.len() as f64;
            }
        }
        for (id, pip) in answer.pips.iter().flatten() {
            if let Some(index) = FLOORS.iter().rposition(|floor| pip > floor) {
                let bin = &mut tally.bins[index];
                bin.causal += f64::from(causal.contains(id));
                bin.expected += pip;
                bin.variance += pip * (1. - pip);
            }
        }
        tally
    }

    /// A weight that leaves a trait out of the mean if its PIPs are unknown.
    fn has_pips(&self) -> f64 {
        f64::from(!self.lacks_pips)
    }
}

pub const COVERAGE: Measure<Tally> =
    Measure::new("Coverage", 3, |t| (t.firm.true_ones, t.firm.count));
pub const SETS: &[Measure<Tally>] = &[
    Measure::new("True sets", 2, |t| (t.firm.true_ones, 1.)),
    COVERAGE,
    Measure::new("Set size", 1, |t| (t.firm.members, t.firm.count)),
    Measure::new("True sets, all signals", 2, |t| (t.all.true_ones, 1.)),
    Measure::new("Coverage, all signals", 3, |t| (t.all.true_ones, t.all.count)),
    Measure::new("Unconverged", 2, |t| (t.unconverged, 1.)),
    Measure::new("CPU seconds", 1, |t| (t.cpu_seconds, 1.)),
];
/// For each bin.
pub const CAUSAL: [Measure<Tally>; 3] = [
    Measure::new("Causal at PIP 0.1 to 0.5", 1, |t| (t.bins[0].causal, t.has_pips())),
    Measure::new("Causal at PIP 0.5 to 0.9", 1, |t| (t.bins[1].causal, t.has_pips())),
    Measure::new("Causal at PIP > 0.9", 1, |t| (t.bins[2].causal, t.has_pips())),
];
pub const CALIBRATION: [Measure<Tally>; 3] = [
    Measure::new("Causal / expected, 0.1 to 0.5", 2, |t| (t.bins[0].causal, t.bins[0].expected)),
    Measure::new("Causal / expected, 0.5 to 0.9", 2, |t| (t.bins[1].causal, t.bins[1].expected)),
    Measure::new("Causal / expected, > 0.9", 2, |t| (t.bins[2].causal, t.bins[2].expected)),
];
