//! What fineloci owes with its default settings.

use std::fmt;

use crate::score::{
    ANY_SIGNAL, CONFIDENT, COVERAGE, EXCESS_FDR, Estimate, F1, FALSE_SHARE, LOCI, Measure,
    SET_SIZE, STRONG_FOUND, Score,
};

#[derive(Clone, Copy)]
pub enum Limit {
    AtLeast(f64),
    AtMost(f64),
    Above(f64),
    Below(f64),
    Between(f64, f64),
}

pub struct Verdict {
    pub what: String,
    pub estimate: Estimate,
    pub limit: Limit,
}

type Bound<S = Score> = (Measure<S>, Limit);

pub const LEAST_COVERAGE: Limit = Limit::AtLeast(0.93);
pub const STUDY_1: [Bound; 2] = [(F1, Limit::AtLeast(0.55)), (EXCESS_FDR, Limit::AtMost(0.02))];
pub const CAUSAL: [Bound; 4] = [
    (COVERAGE, LEAST_COVERAGE),
    (FALSE_SHARE, Limit::AtMost(0.05)),
    (CONFIDENT, Limit::AtLeast(0.9)),
    (STRONG_FOUND, Limit::AtLeast(0.9)),
];
pub const NULL: [Bound; 1] = [(ANY_SIGNAL, Limit::AtMost(0.05))];

pub fn judge<S>(bounds: &[Bound<S>], scores: &[S]) -> Vec<Verdict> {
    let verdict = |&(measure, limit): &Bound<S>| Verdict {
        what: measure.name.into(),
        estimate: measure.over(scores),
        limit,
    };
    bounds.iter().map(verdict).collect()
}

/// Ours less theirs, on the traits that both have had.
pub fn difference(measure: Measure, ours: &[Score], theirs: &[Score]) -> Estimate {
    let ours = &ours[..theirs.len()];
    let [ours, theirs] = [ours, theirs].map(|scores| {
        let parts = || scores.iter().map(measure.parts);
        let (value, weight) = (
            measure.over(scores).value,
            parts().map(|part| part.1).sum::<f64>() / scores.len() as f64,
        );
        // Each trait's linearised share of the ratio.
        parts().map(|(top, bottom)| value + (top - value * bottom) / weight).collect::<Vec<_>>()
    });
    Estimate::ratio(ours.iter().zip(&theirs).map(|(ours, theirs)| (ours - theirs, 1.)))
}

/// Whether ours falls short by no more than two standard errors of the paired difference.
pub fn no_worse(measure: Measure, rival: &str, ours: &[Score], theirs: &[Score]) -> Verdict {
    let estimate = difference(measure, ours, theirs);
    Verdict {
        what: format!("{} less {rival}", measure.name),
        estimate,
        limit: Limit::AtLeast(-2. * estimate.error),
    }
}

/// More causal loci than the rival's, at no lower coverage.
pub fn beats(rival: &str, ours: &[Score], theirs: &[Score]) -> Vec<Verdict> {
    let verdict = |(measure, limit): Bound| Verdict {
        what: format!("{} less {rival}", measure.name),
        estimate: difference(measure, ours, theirs),
        limit,
    };
    [(LOCI, Limit::Above(0.)), (COVERAGE, Limit::AtLeast(0.))].map(verdict).into()
}

/// What an annotation must gain over none, and the most that a shuffled one may cost.
pub fn annotations(plain: &[Score], annotated: &[Score], shuffled: &[Score]) -> Vec<Verdict> {
    let changes = [
        ("annotated", annotated, F1, Limit::Above(0.)),
        ("annotated", annotated, SET_SIZE, Limit::Below(0.)),
        ("shuffled", shuffled, F1, Limit::AtLeast(-0.02)),
    ];
    let mut verdicts = Vec::from(changes.map(|(name, scores, measure, limit)| Verdict {
        what: format!("{}, {name} less none", measure.name),
        estimate: difference(measure, scores, plain),
        limit,
    }));
    for (name, scores) in [("annotated", annotated), ("shuffled", shuffled)] {
        let named = |it: Verdict| Verdict { what: format!("{}, {name}", it.what), ..it };
        verdicts.extend(judge(&CAUSAL, scores).into_iter().map(named));
    }
    verdicts
}

impl Verdict {
    /// A bound with nothing to count is not met.
    pub fn is_met(&self) -> bool {
        match self.limit {
            Limit::AtLeast(least) => self.estimate.value >= least,
            Limit::AtMost(most) => self.estimate.value <= most,
            Limit::Above(floor) => self.estimate.value > floor,
            Limit::Below(ceiling) => self.estimate.value < ceiling,
            Limit::Between(least, most) => (least..=most).contains(&self.estimate.value),
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::AtLeast(least) => write!(out, "≥ {least:.3}"),
            Self::AtMost(most) => write!(out, "≤ {most:.3}"),
            Self::Above(floor) => write!(out, "> {floor:.3}"),
            Self::Below(ceiling) => write!(out, "< {ceiling:.3}"),
            Self::Between(least, most) => write!(out, "{least:.3} to {most:.3}"),
        }
    }
}
