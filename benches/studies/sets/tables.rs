//! These studies' figures, and their bounds.

use super::{
    Study,
    designs::Traits,
    tally::{Bin, CALIBRATION, CAUSAL, COVERAGE, SETS, Tally},
};
use crate::{
    bounds::{LEAST_COVERAGE, Limit, Verdict, judge},
    score::Estimate,
    tables::{Row, figures},
};

/// The share by which causal variants may differ from what the PIPs expect, beyond two standard errors.
const MISCALIBRATION: f64 = 0.15;

pub fn print(studies: &[Study]) {
    let rows = || studies.iter().flat_map(Study::rows);
    figures("Credible sets, beside susieR", SETS, rows());
    figures("PIPs, beside susieR", &[CAUSAL, CALIBRATION].concat(), rows());
}

impl Study {
    fn rows(&self) -> [Row<'_, Tally>; 2] {
        let rival = match self.design.traits {
            Traits::Biobank(_) => "GWAS and SuSiE-RSS",
            Traits::Regions => "SuSiE",
        };
        [(&self.name, "fineloci", &self.ours), (&self.name, rival, &self.theirs)]
    }

    pub fn verdicts(&self) -> impl Iterator<Item = (&str, Verdict)> {
        let mut bounds = vec![(COVERAGE, LEAST_COVERAGE)];
        for (bin, measure) in
            CALIBRATION.into_iter().enumerate().filter(|_| self.design.bounds_pips())
        {
            // A few traits give a poor estimate of the noise, so it is taken from the PIPs.
            let sum = |part: fn(&Bin) -> f64| {
                self.ours.iter().map(|tally| part(&tally.bins[bin])).sum::<f64>()
            };
            let noise = sum(|bin| bin.variance).sqrt() / sum(|bin| bin.expected);
            let slack = MISCALIBRATION + 2. * noise.max(0.);
            bounds.push((measure, Limit::Between(1. - slack, 1. + slack)));
        }
        let pairs = self.ours.iter().zip(&self.theirs);
        let gain = self.design.gain.filter(|_| !self.theirs.is_empty()).map(|gain| Verdict {
            what: "True sets / the competitor's".into(),
            estimate: Estimate::ratio(
                pairs.map(|(ours, theirs)| (ours.firm.true_ones, theirs.firm.true_ones)),
            ),
            limit: Limit::AtLeast(gain),
        });
        gain.into_iter().chain(judge(&bounds, &self.ours)).map(|verdict| (&*self.name, verdict))
    }
}
