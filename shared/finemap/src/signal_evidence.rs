//! What a locus's variants say of one signal, given the leads of its other signals.
//!
//! A variant whose score and variance are then u and v has, as the signal's cause, the Bayes factor
//!
//! `sum over slabs of share sqrt(r / (r + v)) exp(u² / (r + v) / 2)`,
//!
//! where r is the precision that the slab gives its effect. These stand for SuSiE's `lbf_variable`.

use fineloci_stats::{Policy, log_add};
use libm::log;
use serde::{Deserialize, Serialize};

use crate::{CausalPrior, Evidence, Locus, Start, Statistic};

/// For each variant of the locus. One that the other leads or the covariates explain has 0 in both.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SignalEvidence {
    pub z: Vec<f32>,
    pub log_bayes_factors: Vec<f32>,
}

/// `total` is the variance given no lead, which sets the slabs' scale.
fn log_bayes_factor(prior: &CausalPrior, left: Statistic, total: f64) -> f64 {
    let of_slab = |(g, share): (f64, f64)| {
        let spread = (total / g + left.variance).recip();
        log(share * (total / g * spread).sqrt()) + 0.5 * left.score * left.score * spread
    };
    Policy::SLABS.into_iter().zip(prior.slabs).map(of_slab).fold(f64::NEG_INFINITY, log_add)
}

impl SignalEvidence {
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
