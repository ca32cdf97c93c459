//! What one slot may hold, given the others.
//!
//! A variant with the score u and variance v given the other slots, and a slab that gives its effect the
//! precision r, has the Bayes factor
//!
//! `sqrt(r / (r + v)) exp(u² / (r + v) / 2)`.

use fineloci_simd::{dot, exp, largest, vectorised};

use crate::conditional::Conditional;

/// With one slab. All odds are in one unit.
#[derive(Clone, Default)]
pub struct Chances {
    /// For each variant in play: its odds, and its mean effect if it is drawn.
    pub odds: Vec<f64>,
    pub effects: Vec<f64>,
    exponents: Vec<f64>,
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
        let size = totals.len();
        let [odds, effects, exponents] = [&mut self.odds, &mut self.effects, &mut self.exponents]
            .map(|it| {
                it.resize(size, 0.0);
                &mut it[..]
            });
        let (highest, total) = vectorised(
            #[inline(always)]
            move || {
                let (odds, effects, exponents) =
                    (&mut odds[..size], &mut effects[..size], &mut exponents[..size]);
                let (scores, variances, totals) =
                    (&given.scores[..size], &given.variances[..size], &totals[..size]);
                let (weights, barred, share) = (&weights.0[..size], &weights.1[..size], g.recip());
                // With no branch, so that it vectorises.
                for at in 0..size {
                    let open = f64::from(u32::from((barred[at] == 0) & (totals[at] > 0.0)));
                    let left = if variances[at] > 0.0 { variances[at] } else { 0.0 };
                    let spread = open / (totals[at] * share + left + (1.0 - open));
                    effects[at] = scores[at] * spread;
                    odds[at] = totals[at] * share * spread;
                    exponents[at] = effects[at] * scores[at];
                }
                let highest = largest(exponents);
                for at in 0..size {
                    odds[at] = odds[at].sqrt() * exp(0.5 * (exponents[at] - highest));
                }
                let total = dot(odds, weights);
                odds.iter_mut().zip(weights).for_each(|(odds, weight)| *odds *= weight);
                (highest, total)
            },
        );
        (self.total, self.unit, self.is_current) = (total, libm::exp(-0.5 * highest), true);
    }
}
