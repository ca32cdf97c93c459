//! Learns from the signals how much each annotation raises a variant's odds of being causal.
//!
//! The signals were chosen without the annotations, so they are a fair sample of causal variants.
//! Each counts once, however many proxies it has: EM shares its probability among them as
//! `q_j ~ BF_j exp(a_j . gamma)`, and fits gamma to those q.
//!
//! No locus vouches for its own annotations. Loci are dealt into folds, and a fold's variants take
//! their odds from a fit to the other folds.

use fineloci_stats::{
    Policy,
    enrichment::{Enrichment, Estimate, Priors},
    prior::relative_to_mean,
};
use libm::exp;
use serde::{Deserialize, Serialize};

use crate::{PriorOdds, Signal, VariantIndex};

const MAX_STEPS: usize = 50;
/// A fit has converged when a step moves no variant's log odds by more.
const TOLERANCE: f64 = 0.005;

#[derive(Serialize, Deserialize)]
pub struct Learned {
    pub odds: PriorOdds,
    /// From all signals.
    pub estimates: Vec<Estimate>,
}

/// One signal, before the annotations are heeded.
#[derive(Clone)]
pub struct Label {
    pub probability: f64,
    /// Variants, and their alphas.
    pub alphas: Vec<(VariantIndex, f64)>,
}

impl From<Signal<VariantIndex>> for Label {
    fn from(Signal { probability, proxies, .. }: Signal<VariantIndex>) -> Self {
        Self { probability, alphas: proxies.iter().map(|it| (it.variant, it.alpha)).collect() }
    }
}

struct Fitted {
    model: Enrichment,
    /// For each variant, q.
    posteriors: Vec<f64>,
    /// For each variant, `a . gamma` and a constant.
    lifts: Vec<f64>,
}

impl Fitted {
    /// Starts from no enrichment, so that a fit that is cut short has claimed too little.
    fn new(priors: &Priors, variants: usize, labels: &[&Label]) -> Self {
        let expected: f64 = labels.iter().map(|label| label.probability).sum();
        let model = Enrichment::new(priors, (expected + 1.0) / (variants as f64 + 2.0));
        let (mut start, mut log_odds) = (vec![0.0; variants], vec![0.0; variants]);
        model.log_odds(priors, &mut start);
        let mut fitted =
            Self { model, posteriors: vec![0.0; variants], lifts: vec![0.0; variants] };
        for _ in 0..MAX_STEPS {
            fitted.share(labels);
            fitted.model.step(priors, &fitted.posteriors);
            fitted.model.log_odds(priors, &mut log_odds);
            let mut moved = 0.0;
            for ((lift, now), start) in fitted.lifts.iter_mut().zip(&log_odds).zip(&start) {
                moved = (now - start - *lift).abs().max(moved);
                *lift = now - start;
            }
            if moved < TOLERANCE {
                break;
            }
        }
        fitted
    }

    fn share(&mut self, labels: &[&Label]) {
        let Self { posteriors, lifts, .. } = self;
        posteriors.fill(0.0);
        for Label { probability, alphas } in labels {
            let lifted = |&(variant, alpha): &(VariantIndex, f64)| alpha * exp(lifts[variant]);
            let total: f64 = alphas.iter().map(lifted).sum();
            for member in alphas {
                let posterior = &mut posteriors[member.0];
                *posterior += (1.0 - *posterior) * probability * lifted(member) / total;
            }
        }
    }

    fn log_weights(&self, given: &PriorOdds) -> Vec<f64> {
        let weight = |(variant, lift): (usize, &f64)| lift + given.log(VariantIndex(variant));
        relative_to_mean(self.lifts.iter().enumerate().map(weight).collect())
    }
}

/// What the annotations come to where there is no signal to learn from.
pub fn unlearned(priors: &Priors, variants: usize) -> Vec<Estimate> {
    if !priors.has_annotations() {
        return Vec::new();
    }
    let Fitted { model, posteriors, .. } = Fitted::new(priors, variants, &[]);
    model.estimates(priors, &posteriors)
}

/// `loci` have their variants and signals, which were found with the `given` odds. `priors` are those of
/// all `variants` tested.
pub fn learn(
    loci: &[(Vec<VariantIndex>, Vec<Label>)],
    given: &PriorOdds,
    priors: &Priors,
    variants: usize,
) -> Learned {
    let all = Fitted::new(priors, variants, &Vec::from_iter(loci.iter().flat_map(|it| &it.1)));
    let mut log_weights = all.log_weights(given);

    let folds = Policy::ANNOTATION_FOLDS;
    for fold in 0..loci.len().min(folds) {
        let others = (0..loci.len()).filter(|it| it % folds != fold).flat_map(|it| &loci[it].1);
        let theirs = Fitted::new(priors, variants, &others.collect::<Vec<_>>()).log_weights(given);
        for &variant in loci[fold..].iter().step_by(folds).flat_map(|it| &it.0) {
            log_weights[variant] = theirs[variant];
        }
    }
    let estimates = all.model.estimates(priors, &all.posteriors);
    Learned { odds: PriorOdds::new(log_weights), estimates }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VARIANTS: usize = 5000;

    /// It covers the first hundred variants.
    fn annotation() -> Priors {
        Priors::new(VARIANTS, vec![("a".into(), (0..100).collect())], Vec::new(), None)
    }

    fn estimate(sets: impl Iterator<Item = Vec<usize>>) -> f64 {
        let label = |set: Vec<usize>| Label {
            probability: 1.0,
            alphas: set
                .iter()
                .map(|&variant| (VariantIndex(variant), 1.0 / set.len() as f64))
                .collect(),
        };
        let labels: Vec<_> = sets.map(label).collect();
        let fitted = Fitted::new(&annotation(), VARIANTS, &labels.iter().collect::<Vec<_>>());
        fitted.lifts[0] - fitted.lifts[100]
    }

    #[test]
    fn a_signal_counts_once_however_many_proxies_it_has() {
        let with = |proxies: usize| {
            estimate([(0..proxies).collect()].into_iter().chain((1..8).map(|it| vec![100 * it])))
        };
        assert!((with(1) - with(50)).abs() < 0.01, "{} {}", with(1), with(50));
    }

    #[test]
    fn an_annotation_in_every_set_takes_their_shares() {
        let sure = estimate((0..10).map(|it| vec![it]));
        let tied = estimate((0..10).map(|it| vec![it, 1000 + it, 2000 + it, 3000 + it]));
        // One step from even alphas would give a quarter of the signals, and a ratio of 16.
        assert!(sure > 5.0 && (sure - tied).abs() < 0.2, "{sure} {tied}");
    }
}
