//! One method's answer on one trait, against the truth; and averages over traits.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

pub use crate::common::estimate::Estimate;
use crate::{
    common::Result,
    truth::{STRONG, Truth},
};

const CONFIDENT_PIP: f64 = 0.9;
/// An answer keeps only greater PIPs.
pub const LEAST_PIP: f64 = 0.1;

#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub signals: Vec<Signal>,
    /// Those over [`LEAST_PIP`], in a set or not; `None` if the program writes no such table.
    pub pips: Option<Vec<(String, f64)>>,
    pub converged: bool,
    pub cpu_seconds: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Signal {
    pub lead: String,
    /// Variants and their PIPs.
    pub set: Vec<(String, f64)>,
    /// Whether it is as probable, and its set as pure, as those that SuSiE reports.
    pub is_firm: bool,
}

/// Counts, on one trait.
#[derive(Clone, Default)]
pub struct Score {
    pub causal: f64,
    pub signals: f64,
    pub causal_leads: f64,
    /// The sum of the leads' PIPs.
    pub expected_causal_leads: f64,
    pub loci_found: f64,
    pub false_loci: f64,
    pub covering_sets: f64,
    pub set_members: f64,
    pub confident: f64,
    pub confident_causal: f64,
    pub strong: f64,
    pub strong_found: f64,
    pub unconverged: f64,
    pub cpu_seconds: f64,
    /// What went wrong, in words.
    pub faults: Vec<String>,
}

impl Score {
    pub fn new(answer: &Answer, truth: &Truth) -> Result<Self> {
        let causal: HashSet<_> = truth.loci.iter().flat_map(|locus| &locus.variants).collect();
        let mut score = Self {
            causal: causal.len() as f64,
            signals: answer.signals.len() as f64,
            unconverged: f64::from(!answer.converged),
            cpu_seconds: answer.cpu_seconds,
            faults: Vec::from_iter((!answer.converged).then(|| "unconverged".into())),
            ..Self::default()
        };
        let (mut found, mut leads, mut confident) =
            (HashSet::new(), HashSet::new(), HashSet::new());
        for (number, Signal { lead, set, .. }) in (1..).zip(&answer.signals) {
            let mut loci = Vec::new();
            for (index, locus) in truth.loci.iter().enumerate() {
                if set.iter().any(|(id, _)| locus.variants.contains(id))
                    || truth.is_linked(lead, locus)?
                {
                    loci.push(index);
                }
            }
            let covers = set.iter().any(|(id, _)| causal.contains(id));
            if !covers {
                let place = match loci.first().map(|&index| &truth.loci[index]) {
                    Some(locus) => format!(
                        "misses {} (chi-square {:.0})",
                        locus.variants.join("+"),
                        locus.chi_square
                    ),
                    None => "is a false locus".into(),
                };
                let pip = set.iter().map(|member| member.1).fold(0., f64::max);
                score.faults.push(format!(
                    "signal {number} ({lead}, set of {}, top PIP {pip:.2}) {place}",
                    set.len()
                ));
            }
            score.false_loci += f64::from(loci.is_empty());
            score.covering_sets += f64::from(covers);
            score.expected_causal_leads +=
                set.iter().find(|(id, _)| id == lead).map_or(0., |it| it.1);
            score.set_members += set.len() as f64;
            found.extend(loci);
            leads.insert(lead);
            confident.extend(set.iter().filter(|(_, pip)| *pip > CONFIDENT_PIP).map(|(id, _)| id));
        }
        score.causal_leads = leads.intersection(&causal).count() as f64;
        score.confident = confident.len() as f64;
        score.confident_causal = confident.intersection(&causal).count() as f64;
        score.loci_found = found.len() as f64;
        for (index, locus) in
            truth.loci.iter().enumerate().filter(|(_, locus)| locus.chi_square > STRONG)
        {
            score.strong += 1.;
            if found.contains(&index) {
                score.strong_found += 1.;
            } else {
                score.faults.push(format!(
                    "{} (chi-square {:.0}) is not found",
                    locus.variants.join("+"),
                    locus.chi_square
                ));
            }
        }
        Ok(score)
    }
}

/// A ratio of two counts, each summed over traits.
pub struct Measure<S = Score> {
    pub name: &'static str,
    pub digits: usize,
    pub parts: fn(&S) -> (f64, f64),
}

// Deriving these would ask the same of S.
impl<S> Copy for Measure<S> {}

impl<S> Clone for Measure<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Measure<S> {
    pub const fn new(name: &'static str, digits: usize, parts: fn(&S) -> (f64, f64)) -> Self {
        Self { name, digits, parts }
    }

    pub fn over(self, scores: &[S]) -> Estimate {
        Estimate::ratio(scores.iter().map(self.parts))
    }
}

pub const FOUND: Measure = Measure::new("Causal variants", 1, |s| (s.causal_leads, 1.));
pub const OTHER: Measure = Measure::new("Other variants", 1, |s| (s.signals - s.causal_leads, 1.));
pub const FDR: Measure =
    Measure::new("FDR", 3, |s| ((s.signals - s.causal_leads) / s.signals.max(1.), 1.));
pub const EXPECTED_FDR: Measure = Measure::new("FDR by PIPs", 3, |s| {
    ((s.signals - s.expected_causal_leads) / s.signals.max(1.), 1.)
});
pub const EXCESS_FDR: Measure = Measure::new("FDR less FDR by PIPs", 3, |s| {
    ((s.expected_causal_leads - s.causal_leads) / s.signals.max(1.), 1.)
});
pub const F1: Measure = Measure::new("F1", 3, |s| {
    (2. * s.causal_leads / (s.signals + s.causal).max(1.), s.causal.min(1.))
});
pub const LOCI: Measure = Measure::new("Causal loci", 1, |s| (s.loci_found, 1.));
pub const FALSE_LOCI: Measure = Measure::new("False loci", 2, |s| (s.false_loci, 1.));
pub const FALSE_SHARE: Measure = Measure::new("False share", 3, |s| (s.false_loci, s.signals));
pub const COVERAGE: Measure = Measure::new("Coverage", 3, |s| (s.covering_sets, s.signals));
pub const SET_SIZE: Measure = Measure::new("Set size", 1, |s| (s.set_members, s.signals));
pub const CONFIDENT: Measure =
    Measure::new("Causal at PIP > 0.9", 3, |s| (s.confident_causal, s.confident));
pub const STRONG_LOCI: Measure = Measure::new("Strong loci", 1, |s| (s.strong, 1.));
pub const STRONG_FOUND: Measure =
    Measure::new("Strong loci found", 3, |s| (s.strong_found, s.strong));
pub const ANY_SIGNAL: Measure = Measure::new("Any signal", 3, |s| (s.signals.min(1.), 1.));
pub const UNCONVERGED: Measure = Measure::new("Unconverged", 2, |s| (s.unconverged, 1.));
pub const SECONDS: Measure = Measure::new("CPU seconds", 1, |s| (s.cpu_seconds, 1.));
