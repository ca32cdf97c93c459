//! What a locus's variants say of one signal, given the leads of its other signals.
//!
//! A variant whose score and variance are then u and v has, as the signal's cause, the Bayes factor
//!
//! `sum over slabs of share sqrt(r / (r + v)) exp(u² / (r + v) / 2)`,
//!
//! where r is the precision that the slab gives its effect. These stand for SuSiE's `lbf_variable`.

use fineloci_stats::Policy;
use libm::{exp, log};
use serde::{Deserialize, Serialize};

use crate::{CausalPrior, Evidence, Locus, Start, Statistic, prior::SLABS};

/// For each variant of the locus. One that the other leads or the covariates explain has 0 in both.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SignalEvidence {
    pub z: Vec<f32>,
    pub log_bayes_factors: Vec<f32>,
}

/// `total` is the variance given no lead, which sets the slabs' scale.
fn log_bayes_factor(prior: &CausalPrior, left: Statistic, total: f64) -> f64 {
    let spreads = Policy::SLABS.map(|g| (total / g + left.variance).recip());
    let (half_square, mut sum) = (0.5 * left.score * left.score, 0.0);
    // The widest slab has the largest exponent.
    let highest = half_square * spreads[SLABS - 1];
    for slab in 0..SLABS {
        let shrinkage = (total / Policy::SLABS[slab] * spreads[slab]).sqrt();
        sum += prior.slabs[slab]
            * shrinkage
            * fineloci_simd::exp(half_square * spreads[slab] - highest);
    }
    highest + log(sum)
}

impl SignalEvidence {
    /// Were it the only doubt in its locus: the log of its mean Bayes factor under these weights, and the
    /// alphas that are at least `least`.
    pub fn alphas(&self, log_weights: &[f64], least: f64) -> (f64, Vec<(usize, f64)>) {
        let each = self
            .log_bayes_factors
            .iter()
            .zip(log_weights)
            .map(|(&it, weight)| f64::from(it) + weight);
        let highest = each.clone().fold(f64::NEG_INFINITY, f64::max);
        let odds = Vec::from_iter(each.map(|it| fineloci_simd::exp(it - highest)));
        let (total, weight) =
            (odds.iter().sum::<f64>(), log_weights.iter().map(|&it| exp(it)).sum::<f64>());
        let alphas = odds.into_iter().map(|it| it / total).enumerate().filter(|it| it.1 >= least);
        (highest + log(total / weight), alphas.collect())
    }

    /// One for each lead of `start`.
    pub fn of_leads(evidence: impl Evidence, start: &Start, prior: &CausalPrior) -> Vec<Self> {
        if start.leads.is_empty() {
            return Vec::new();
        }
        let mut locus = Locus::whole(evidence, start);
        locus.widen();
        let given = locus.given(&start.leads, Policy::COLLINEAR);
        let of_lead = |&lead: &usize| {
            let mut others = given.clone();
            if let Some(member) = given.members.iter().position(|it| it.variant == lead) {
                given.without(member, &mut others);
            }
            let weigh = |(variant, &total): (usize, &f64)| match others.statistic(variant) {
                left if total > 0.0 && left.variance > Policy::COLLINEAR * total => {
                    (left.z() as f32, log_bayes_factor(prior, left, total) as f32)
                }
                _ => (0.0, 0.0),
            };
            let (z, log_bayes_factors) =
                locus.alone.variances.iter().enumerate().map(weigh).unzip();
            let mut found = Self { z, log_bayes_factors };
            // All scores are given a lead of large effect, which has likelihood ratios in their place.
            let rivals = locus.held.iter().filter(|it| it.lead == lead).flat_map(|it| &it.rivals);
            for &(variant, chi_square) in rivals {
                found.z[variant] = chi_square.max(0.0).sqrt() as f32;
                found.log_bayes_factors[variant] = prior.log_bayes_factor(chi_square) as f32;
            }
            found
        };
        start.leads.iter().map(of_lead).collect()
    }
}
