//! The search for a locus's best model.
//!
//! A model M of k variants, with the prior odds w, scores
//!
//! `(g / (1 + g) s_M' G_M^-1 s_M - k log(1 + g)) / 2 + sum(log w) + log prior(k)`.
//!
//! Forward selection goes over the whole locus, and its near misses make a pool. Small pools are
//! enumerated. Larger ones are climbed, explored by islands of a genetic algorithm, and climbed again.

mod climb;
mod genetic;
mod swept;
#[cfg(test)]
mod tests;

use fineloci_stats::Policy;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

pub use self::swept::Scoring;
use self::{genetic::Islands, swept::SweptGram};
use crate::{Evidence, Leads, Locus, conditional::Conditional};

/// The largest pool whose every model is scored.
const ENUMERATED: usize = 10;
/// A smaller gain is rounding.
const MIN_GAIN: f64 = 1e-6;
/// Gains are ranked in such steps, so that rounding does not reorder equals.
const STEPS_IN_A_UNIT: f64 = 64.0;

/// What one search found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Choice {
    pub leads: Leads,
    /// By how much they outscore the current model.
    pub gain: f64,
    /// The variants in the pool.
    pub searched: usize,
}

fn rank(gain: f64) -> i64 {
    (-gain * STEPS_IN_A_UNIT).round() as i64
}

impl<E: Evidence> Locus<'_, E> {
    pub fn search(&mut self, scoring: Scoring, seed: u64) -> Choice {
        let start = self.start;
        let mut held: Vec<_> = self.held.iter().map(|it| it.best(&start.log_weights)).collect();
        if held.iter().zip(&self.held).any(|(best, it)| *best != it.lead) {
            // The rest is conditional on the old leads, so it waits for the next fit.
            held.extend(start.leads.iter().filter(|&&it| self.held.iter().all(|h| h.lead != it)));
            return Choice { leads: self.fit(held.into_iter()), gain: 0.0, searched: 0 };
        }
        let scoring = Scoring { elsewhere: scoring.elsewhere + held.len(), ..scoring };
        let mut given = self.given(&self.places(&start.leads), scoring.collinear);
        let current = given.variants();
        self.select_forwards(&mut given, scoring);
        let pool = self.pool(&given, scoring);

        let (rows, weights) = (self.rows(&pool), self.log_weights());
        let entry = |(a, b): (usize, usize)| rows[a][pool[b]].midpoint(rows[b][pool[a]]);
        let of_pool = |values: &[f64]| pool.iter().map(|&it| values[it]).collect::<Vec<_>>();
        let evidence =
            (Array2::from_shape_fn((pool.len(), pool.len()), entry), of_pool(&self.alone.scores));
        let mut best = SweptGram::new(
            evidence,
            &of_pool(&weights),
            &Vec::from_iter(0..current.len()),
            scoring,
        );
        best.move_by(&Vec::from_iter(current.len()..given.members.len()));
        match pool.len() <= ENUMERATED {
            true => best.enumerate(),
            false => best = Islands::new(best).search(seed),
        }
        let (model, gain) = match best.gained() > scoring.min_gain {
            true => (best.model().into_iter().map(|it| pool[it]).collect(), best.gained()),
            false => (current, 0.0),
        };
        let leads = self.fit(model.into_iter().map(|it| self.in_play[it]).chain(held));
        Choice { leads, gain, searched: pool.len() }
    }

    /// What each variant would add to the score, the prior on sizes aside.
    fn gains(&self, given: &Conditional, scoring: Scoring) -> Vec<f64> {
        let log_factor = scoring.effect.log_bayes_factors();
        let gain = |variant: usize| {
            let (left, total) = (given.statistic(variant), self.alone.variances[variant]);
            let factor = log_factor(left.z().powi(2));
            match total > 0.0 && left.variance > scoring.collinear * total {
                true => factor + self.start.log_weights[self.in_play[variant]],
                false => f64::NEG_INFINITY,
            }
        };
        (0..self.len()).map(gain).collect()
    }

    fn select_forwards(&mut self, given: &mut Conditional, scoring: Scoring) {
        for size in given.members.len()..scoring.room() {
            let gains = self.gains(given, scoring);
            let needed = scoring.log_prior(size) - scoring.log_prior(size + 1);
            let passes = (0..gains.len()).filter(|&it| gains[it] > needed);
            let Some(best) = passes.min_by_key(|&it| rank(gains[it])) else { return };
            given.add(best, self.row(best), 0.0);
        }
    }

    /// The members, and then the variants that come nearest to joining or replacing one. Of identical
    /// variants, the first with the best odds stands for all.
    fn pool(&mut self, given: &Conditional, scoring: Scoring) -> Vec<usize> {
        let (mut pool, mut gains) = (given.variants(), self.gains(given, scoring));
        let needed = scoring.log_prior(pool.len()) - scoring.log_prior(pool.len() + 1);
        gains.iter_mut().for_each(|gain| *gain -= needed);
        let mut without = Conditional::new(&[], &[]);
        for (member, &lead) in pool.iter().enumerate() {
            given.without(member, &mut without);
            let swaps = self.gains(&without, scoring);
            gains.iter_mut().zip(&swaps).for_each(|(gain, it)| *gain = gain.max(it - swaps[lead]));
        }
        self.places(&self.start.favoured).into_iter().for_each(|it| gains[it] = gains[it].max(0.0));
        let mut candidates: Vec<_> = (0..self.len())
            .filter(|it| gains[*it] > -Policy::HOPELESS_LOSS && !pool.contains(it))
            .collect();
        candidates.sort_by_key(|&it| rank(gains[it]));
        candidates.truncate(scoring.pool + Policy::POOL_PER_LEAD * pool.len());

        let (weights, rows) = (self.log_weights(), self.rows(&candidates));
        for (candidate, row) in candidates.into_iter().zip(rows) {
            let stands_for_it = |&other: &usize| {
                let both = row[candidate] * self.alone.variances[other];
                row[other].powi(2) > Policy::COPY_R2 * both && weights[other] >= weights[candidate]
            };
            if !pool.iter().any(stands_for_it) {
                pool.push(candidate);
            }
        }
        pool
    }
}
