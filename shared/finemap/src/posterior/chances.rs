//! What one slot may hold, given the others.
//!
//! A variant with the score u and variance v given the other slots, and a slab that gives its effect the
//! precision r, has the Bayes factor
//!
//! `sqrt(r / (r + v)) exp(u² / (r + v) / 2)`.

use fineloci_simd::{LANES, dot, exp, vectorised};

use crate::conditional::Conditional;

/// With one slab. All odds are in one unit.
#[derive(Clone, Default)]
pub struct Chances {
    /// For each variant in play: its odds, and its mean effect if it is drawn.
    pub odds: Vec<f64>,
    pub effects: Vec<f64>,
    pub total: f64,
    /// The odds of a Bayes factor of 1.
    pub unit: f64,
    pub is_current: bool,
}

impl Chances {
    /// `totals` are the variances given no variant. `weights` are the prior odds, and the slots that bar each variant.
    pub fn compute(
        &mut self,
        given: &Conditional,
        totals: &[f64],
        weights: (&[f64], &[u32]),
        g: f64,
    ) {
        self.odds.resize(totals.len(), 0.0);
        self.effects.resize(totals.len(), 0.0);
        let size = totals.len();
        let (odds, effects) = (&mut self.odds[..size], &mut self.effects[..size]);
        let (scores, variances) = (&given.scores[..size], &given.variances[..size]);
        let (weights, barred, share) = (&weights.0[..size], &weights.1[..size], g.recip());
        let (highest, total) = vectorised(
            #[inline(always)]
            || {
                for at in 0..size {
                    let is_open = barred[at] == 0 && totals[at] > 0.0;
                    let spread = (totals[at] * share + variances[at].max(0.0)).recip();
                    odds[at] = if is_open { totals[at] * share * spread } else { 0.0 };
                    effects[at] = if is_open { scores[at] * spread } else { 0.0 };
                }
                let mut highest = [0.0; LANES];
                for (effects, scores) in effects.chunks(LANES).zip(scores.chunks(LANES)) {
                    for ((highest, effect), score) in highest.iter_mut().zip(effects).zip(scores) {
                        *highest =
                            if effect * score > *highest { effect * score } else { *highest };
                    }
                }
                let highest = highest.into_iter().fold(0.0, f64::max);
                for at in 0..size {
                    odds[at] = odds[at].sqrt() * exp(0.5 * (effects[at] * scores[at] - highest));
                }
                let total = dot(odds, weights);
                odds.iter_mut().zip(weights).for_each(|(odds, weight)| *odds *= weight);
                (highest, total)
            },
        );
        (self.total, self.unit, self.is_current) = (total, libm::exp(-0.5 * highest), true);
    }
}
