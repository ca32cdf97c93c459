//! The posterior of one locus over all its configurations of causal variants.
//!
//! Holding the other leads fixed is too sure of itself where causal variants are linked: one variant
//! may tag two, or two leads may both be proxies. So the k leads' variants are sampled jointly, with
//! up to three more. A configuration C has the weight
//!
//! `exp((g / (1 + g) (s_C' G_C^-1 s_C - handicaps) - |C| log(1 + g)) / 2) q^(|C| - k)`,
//!
//! where q, the prior odds of a further causal variant, is far higher beside a signal than elsewhere.
//! Each Gibbs step empties one slot and refills it from every variant at once.

use fineloci_simd::{add_scaled, vectorised};
use libm::{exp, log};
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use crate::prior::Zellner;

const SPARE_SLOTS: usize = 3;
/// q, unless that would expect more than `MOST_EXPECTED` further causal variants.
const FURTHER_ODDS: f64 = 0.03;
const MOST_EXPECTED: f64 = 2.0;

/// Some linked variants, given the covariates and every other locus's leads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Locus {
    pub gram: Array2<f64>,
    pub scores: Vec<f64>,
    pub handicaps: Vec<f64>,
    /// For each signal, the variants that its set starts from, lead first.
    pub sets: Vec<Vec<usize>>,
    /// The signal that each variant could best stand in for.
    pub owners: Vec<usize>,
    pub effect: Zellner,
    /// A variant cannot join others that leave less than this share of its variance.
    pub collinear: f64,
    pub coverage: f64,
    pub seed: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocusPosterior {
    /// For each variant, given that the signals are real.
    pub inclusion: Vec<f64>,
    /// Each signal's set, grown until it holds a causal variant with the coverage asked.
    pub sets: Vec<Vec<usize>>,
}

impl Locus {
    pub fn posterior(&self) -> LocusPosterior {
        let (variants, leads) = (self.scores.len(), self.sets.len());
        let mut slots: Vec<_> =
            self.sets.iter().map(|set| Some(set[0])).chain([None; SPARE_SLOTS]).collect();
        let sweeps = (20 * variants).clamp(400, 2000);
        let log_odds = log(FURTHER_ODDS.min(MOST_EXPECTED / variants as f64));
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let (mut inclusion, mut draws) = (vec![0.0; variants], Vec::new());
        // Most steps refill a slot beside the same variants as last time.
        let mut remembered: Vec<Option<(Vec<usize>, Vec<f64>)>> = vec![None; slots.len()];
        let warm_up = sweeps / 10;
        for sweep in 0..warm_up + sweeps {
            for slot in 0..slots.len() {
                slots[slot] = None;
                let others: Vec<_> = slots.iter().flatten().copied().collect();
                // A configuration can be laid into the slots in fewer ways as it fills them.
                let log_empty = if others.len() < leads {
                    f64::NEG_INFINITY
                } else {
                    log((slots.len() - others.len()) as f64) - log_odds
                };
                let known = remembered[slot].take().filter(|(earlier, _)| *earlier == others);
                let chances = &remembered[slot]
                    .insert(
                        known.unwrap_or_else(|| (others.clone(), self.chances(&others, log_empty))),
                    )
                    .1;
                let mut left: f64 = random.random();
                slots[slot] = chances.iter().position(|chance| {
                    left -= chance;
                    left < 0.0
                });
                if sweep >= warm_up {
                    add_scaled(&mut inclusion, 1.0 / sweeps as f64, chances);
                    draws.push(slots.iter().flatten().copied().collect::<Vec<_>>());
                }
            }
        }
        inclusion.iter_mut().for_each(|probability| *probability = probability.min(1.0));
        LocusPosterior {
            sets: (0..leads).map(|signal| self.grow(signal, &draws, &inclusion)).collect(),
            inclusion,
        }
    }

    /// Each variant's chance of filling a slot beside `others`. What is left is the chance that none does.
    fn chances(&self, others: &[usize], log_empty: f64) -> Vec<f64> {
        let totals = self.gram.diag().to_vec();
        let (mut variances, mut scores, mut directions) =
            (totals.clone(), self.scores.clone(), Vec::<Vec<f64>>::new());
        for &other in others {
            let mut direction = self.gram.row(other).to_vec();
            directions
                .iter()
                .for_each(|earlier| add_scaled(&mut direction, -earlier[other], earlier));
            let scale = variances[other].max(f64::MIN_POSITIVE).sqrt().recip();
            let explained = scores[other] * scale;
            vectorised(|| {
                for ((entry, variance), score) in
                    direction.iter_mut().zip(&mut variances).zip(&mut scores)
                {
                    *entry *= scale;
                    *variance -= *entry * *entry;
                    *score -= *entry * explained;
                }
            });
            directions.push(direction);
        }
        let (slope, cost) = (self.effect.slope(), self.effect.cost());
        let log_weight = |j: usize| match variances[j] > self.collinear * totals[j] {
            true => slope * (scores[j] * scores[j] / variances[j] - self.handicaps[j]) - cost,
            false => f64::NEG_INFINITY,
        };
        let mut chances: Vec<_> = (0..totals.len()).map(log_weight).collect();
        let highest =
            chances.iter().fold(log_empty.max(f64::MIN), |highest, &weight| highest.max(weight));
        chances.iter_mut().for_each(|weight| {
            *weight = if *weight > highest - 30.0 { exp(*weight - highest) } else { 0.0 }
        });
        let total = (chances.iter().sum::<f64>() + exp(log_empty - highest)).max(f64::MIN_POSITIVE);
        chances.iter_mut().for_each(|chance| *chance /= total);
        chances
    }

    /// Adds whichever of the signal's variants is in most of the draws that the set still misses.
    fn grow(&self, signal: usize, draws: &[Vec<usize>], inclusion: &[f64]) -> Vec<usize> {
        let mut set = self.sets[signal].clone();
        let is_own = |variant: &usize| {
            self.owners[*variant] == signal || self.sets[signal].contains(variant)
        };
        let mut missed: Vec<_> = draws.iter().filter(|draw| draw.iter().any(is_own)).collect();
        let allowed = (1.0 - self.coverage) * missed.len() as f64;
        loop {
            missed.retain(|draw| !draw.iter().any(|variant| set.contains(variant)));
            if missed.len() as f64 <= allowed {
                return set;
            }
            let mut hits = vec![0; inclusion.len()];
            missed
                .iter()
                .flat_map(|draw| draw.iter())
                .filter(|variant| is_own(variant))
                .for_each(|&variant| hits[variant] += 1);
            let best = (0..hits.len())
                .fold(0, |best, variant| if hits[variant] > hits[best] { variant } else { best });
            // Variants that the data cannot tell apart join together.
            let is_twin = |&variant: &usize| {
                (inclusion[variant] - inclusion[best]).abs() <= 1e-4 * inclusion[best]
                    && is_own(&variant)
            };
            let twins: Vec<_> =
                (0..hits.len()).filter(is_twin).filter(|variant| !set.contains(variant)).collect();
            set.extend(twins);
        }
    }
}

#[cfg(test)]
mod tests {
    use fineloci_linalg::inverse;
    use ndarray::{Array1, Axis, array};

    use super::*;

    /// Variant 0 tags the causal 1 and 2 better than either tags the other; 3 and 4 are bystanders.
    fn tagged_pair() -> Locus {
        let gram = array![
            [1.0, 0.83, 0.83, 0.4, 0.3],
            [0.83, 1.0, 0.5, 0.3, 0.3],
            [0.83, 0.5, 1.0, 0.3, 0.2],
            [0.4, 0.3, 0.3, 1.0, 0.1],
            [0.3, 0.3, 0.2, 0.1, 1.0]
        ];
        let scores = gram.dot(&array![0.0, 6.5, 6.5, 0.0, 0.0]).to_vec();
        let handicaps = vec![0.0, 0.0, 0.5, 0.0, 0.0];
        Locus {
            gram,
            scores,
            handicaps,
            sets: vec![vec![0]],
            owners: vec![0; 5],
            effect: Zellner { g: 10.0 },
            collinear: 1e-6,
            coverage: 0.95,
            seed: 1,
        }
    }

    #[test]
    fn inclusion_matches_enumeration() {
        let locus = tagged_pair();
        let (mut total, mut expected) = (0.0, [0.0; 5]);
        for subset in 1..31 {
            let members: Vec<usize> = (0..5).filter(|variant| subset >> variant & 1 == 1).collect();
            let scores = Array1::from(locus.scores.clone()).select(Axis(0), &members);
            let gram = locus.gram.select(Axis(0), &members).select(Axis(1), &members);
            let handicap: f64 = members.iter().map(|&variant| locus.handicaps[variant]).sum();
            let chi_square = inverse(gram.view()).unwrap().dot(&scores).dot(&scores) - handicap;
            let weight = exp(chi_square * 5.0 / 11.0)
                * (FURTHER_ODDS / 11f64.sqrt()).powi(members.len() as i32);
            total += weight;
            members.iter().for_each(|&variant| expected[variant] += weight);
        }
        let chains: Vec<_> =
            (0..200).map(|seed| Locus { seed, ..locus.clone() }.posterior().inclusion).collect();
        for variant in 0..5 {
            let sampled = chains.iter().map(|inclusion| inclusion[variant]).sum::<f64>() / 200.0;
            assert!(
                (sampled - expected[variant] / total).abs() < 0.05,
                "{variant}: {sampled} {}",
                expected[variant] / total
            );
        }
    }

    #[test]
    fn a_tag_of_two_causal_variants_does_not_make_a_set_alone() {
        let posterior = tagged_pair().posterior();
        assert!(posterior.inclusion[0] < 0.9, "{posterior:?}");
        assert!(matches!(posterior.sets[0][..], [0, 1 | 2]), "{posterior:?}");
    }
}
