//! How many causal variants a locus is expected to have, and how large their effects are.
//!
//! A locus whose variants' weights add up to W has some with probability `1 - exp(-first W)`. Their
//! number is then Poisson's, of mean `further W`, given that it is not 0. With equal rates, all variants
//! are independent; causal variants that cluster make the second the larger. An effect is normal, and its
//! variance over its sampling variance is one of a few *slabs*.
//!
//! EM learns the rates and the slabs' shares from each locus's draws, weighted from the prior that they
//! were drawn under to the one at hand, and from the Bayes factors of the variants outside all loci.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use fineloci_simd::dot;
use fineloci_stats::{Policy, log_add, logistic, prior::Zellner};
use libm::{erf, exp, expm1, log};
use serde::{Deserialize, Serialize};

use crate::Statistic;

pub(crate) const SLABS: usize = Policy::SLABS.len();
pub(crate) type BySlab = [f64; SLABS];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct CausalPrior {
    pub first: f64,
    pub further: f64,
    pub slabs: [f64; SLABS],
}

/// A few draws from one locus's posterior.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tally {
    pub(crate) prior: CausalPrior,
    /// W.
    pub weight: f64,
    /// G's trace, which says how large a sampling variance is.
    pub precision: f64,
    /// How often each number of causal variants, by slab, was drawn.
    pub(crate) draws: Vec<([u16; SLABS], u16)>,
}

/// Variants that are too weak to need more than their own Bayes factors.
#[derive(Clone, Copy, Default)]
pub struct LoneVariants {
    pub(crate) weight: f64,
    /// The sum of their weights times their Bayes factors.
    pub(crate) factors: BySlab,
}

/// For each slab, a variant's Bayes factor times its weight.
fn factors(z: f64, log_weight: f64) -> BySlab {
    let factors = fineloci_simd::vectorised(
        #[inline(always)]
        || {
            // A whole number of vectors.
            let mut factors = [0.0; SLABS + 1];
            for (slab, factor) in factors.iter_mut().enumerate() {
                let g = Policy::SLABS[slab % SLABS];
                *factor = fineloci_simd::exp(Zellner { g }.slope() * z * z + log_weight)
                    / (1.0 + g).sqrt();
            }
            factors
        },
    );
    std::array::from_fn(|it| if z.is_finite() { factors[it] } else { 0.0 })
}

impl LoneVariants {
    pub fn add(&mut self, z: f64, log_weight: f64) {
        self.weight += if z.is_finite() { exp(log_weight) } else { 0.0 };
        self.factors.iter_mut().zip(factors(z, log_weight)).for_each(|(sum, it)| *sum += it);
    }

    /// Were they cut into loci of this weight: how many would have a causal variant, and the number of
    /// those by slab. The loci that were drawn are the likelier to have several, so these must count too.
    fn expected(&self, prior: &CausalPrior, weight: f64) -> (f64, BySlab) {
        let by_slab: BySlab = std::array::from_fn(|it| prior.slabs[it] * self.factors[it]);
        let total: f64 = by_slab.iter().sum();
        if total == 0.0 {
            return (0.0, by_slab);
        }
        let mean = prior.further * weight * total / self.weight;
        let log_odds = prior.log_size(weight, 1) - prior.log_size(weight, 0) - log(prior.further)
            + mean
            + log(-expm1(-mean));
        let any = self.weight / weight * logistic(log_odds);
        (any, by_slab.map(|it| any * mean_if_any(mean) * it / total))
    }
}

fn mean_weight(tallies: &[&Tally]) -> f64 {
    tallies.iter().map(|it| it.weight).sum::<f64>() / tallies.len().max(1) as f64
}

/// The mean of a Poisson number, given that it is not 0.
fn mean_if_any(mean: f64) -> f64 {
    -mean / expm1(-mean)
}

impl CausalPrior {
    /// Before anything is learned, for so many leads among so many variants, in loci of this mean weight.
    pub fn new(leads: usize, variants: usize, weight: f64) -> Self {
        let first = leads.max(1) as f64 / variants as f64;
        Self { first, further: first.max(1.0 / weight), slabs: Policy::SLAB_SHARES }
    }

    /// Of one set of variants of this size, before their weights and slabs.
    pub(crate) fn log_size(&self, weight: f64, size: usize) -> f64 {
        let (first, further) = (self.first * weight, self.further * weight);
        match size {
            0 => -first,
            _ => log(expm1(-first) / expm1(-further)) - further + size as f64 * log(self.further),
        }
    }

    /// The prior odds that a locus of this weight has only faint effects, against none. No data tell the
    /// two apart, so these odds rest on the slabs' shape alone.
    pub fn odds_of_faint(&self, weight: f64) -> f64 {
        let each = Policy::SLABS.map(|g| erf(Policy::FAINT_EFFECT * FRAC_1_SQRT_2 / g.sqrt()));
        let (faint, mean) = (dot(&self.slabs, &each), self.further * weight);
        exp(self.log_size(weight, 1) - self.log_size(weight, 0)) / self.further
            * expm1(mean * faint)
    }

    /// Of a variant alone.
    pub(crate) fn log_bayes_factor(&self, chi_square: f64) -> f64 {
        let each = Policy::SLABS.iter().zip(self.slabs);
        each.map(|(&g, share)| log(share) + Zellner { g }.log_bayes_factor(chi_square))
            .fold(f64::NEG_INFINITY, log_add)
    }

    /// The PIP and the posterior mean effect of a variant outside all loci, whose corrected z is given.
    pub fn of_lone(&self, statistic: Statistic, z: f64, log_weight: f64) -> (f64, f64) {
        let (odds, mean) =
            mean_effect(self.slabs.map(|it| it * self.first), statistic, z, log_weight);
        (odds / (1.0 + odds), mean / (1.0 + odds))
    }

    /// For each locus, and then for the lone variants: a weight, how many loci have a causal variant, and
    /// the number of those by slab.
    fn expected(
        self,
        tallies: &[&Tally],
        lone: LoneVariants,
    ) -> impl Iterator<Item = (f64, (f64, BySlab))> {
        let loci = tallies.iter().map(move |tally| (tally.weight, tally.expected(&self)));
        let usual = mean_weight(tallies);
        loci.chain([(usual, lone.expected(&self, usual))])
    }

    /// The summed squares, in sampling variances, of the effects whose chi-square falls short of `needed`.
    /// An effect b of the slab g has `z ~ N(0, 1 + g)`, and `E(b² | z) = s + s² z²` with `s = g / (1 + g)`.
    pub fn unfound(self, tallies: &[&Tally], lone: LoneVariants, needed: f64) -> f64 {
        let each = Policy::SLABS.map(|g| {
            let (edge, shrinkage) = ((needed.max(0.0) / (1.0 + g)).sqrt(), g / (1.0 + g));
            let within = erf(edge * FRAC_1_SQRT_2);
            let squares = within - edge * exp(-0.5 * edge * edge) * (2.0 / PI).sqrt();
            shrinkage * (within + g * squares)
        });
        self.expected(tallies, lone).map(|(_, (_, counts))| dot(&counts, &each)).sum()
    }

    /// `variants` is the prior's p. Those that are not tested count as having no effect.
    pub fn learn(mut self, tallies: &[&Tally], lone: LoneVariants, variants: usize) -> Self {
        let usual = mean_weight(tallies);
        for _ in (0..Policy::PRIOR_STEPS).take_while(|_| !tallies.is_empty()) {
            let (mut firsts, mut counts) = (0.0, [0.0; SLABS]);
            // The further variants that there seem to be, and that the prior expects. Imagined loci add to both.
            let further = |mean: f64| mean_if_any(mean) - 1.0;
            let [mut seen, mut expected] =
                [1.0, self.further * usual].map(|it| Policy::PRIOR_LOCI * further(it));
            for (weight, (any, own)) in self.expected(tallies, lone) {
                firsts += any * mean_if_any(self.first * weight);
                seen += own.iter().sum::<f64>() - any;
                expected += any * further(self.further * weight);
                counts.iter_mut().zip(own).for_each(|(count, own)| *count += own);
            }
            // Causal variants do not repel each other, so a lower second rate is pooled with the first.
            // Where every locus has a signal, nothing else keeps the first from growing without end.
            let exposure = expected / self.further;
            let pooled = (firsts + seen) / (variants as f64 + exposure);
            let first = pooled.min(firsts / variants as f64);
            self.first = first.min(1.0 - Policy::MIN_PI0).max(1.0 / variants as f64);
            self.further = (seen / exposure).max(self.first);
            let all = counts.iter().sum::<f64>() + Policy::PRIOR_EFFECTS;
            self.slabs = std::array::from_fn(|it| {
                (counts[it] + Policy::PRIOR_EFFECTS * Policy::SLAB_SHARES[it]) / all
            });
        }
        self
    }
}

/// The sum over slabs of a rate times a variant's factor, and the same times its mean effect.
pub(crate) fn mean_effect(
    rates: BySlab,
    statistic: Statistic,
    z: f64,
    log_weight: f64,
) -> (f64, f64) {
    let estimate = if z.is_finite() { statistic.score / statistic.variance } else { 0.0 };
    let each = rates.into_iter().zip(factors(z, log_weight)).zip(Policy::SLABS);
    each.fold((0.0, 0.0), |(odds, mean), ((rate, factor), g)| {
        (odds + rate * factor, mean + rate * factor * estimate * g / (1.0 + g))
    })
}

impl Tally {
    /// The probability of any causal variant under another prior, and their mean number by slab.
    fn expected(&self, prior: &CausalPrior) -> (f64, BySlab) {
        let ratio =
            |size| prior.log_size(self.weight, size) - self.prior.log_size(self.weight, size);
        let (none, one, each) = (ratio(0), ratio(1), ratio(2) - ratio(1));
        let shifts: BySlab =
            std::array::from_fn(|it| each + log(prior.slabs[it] / self.prior.slabs[it]));
        let log_weight = |draw: &[u16; SLABS]| match *draw == [0; SLABS] {
            true => none,
            false => {
                one - each + (0..SLABS).map(|it| f64::from(draw[it]) * shifts[it]).sum::<f64>()
            }
        };
        let highest =
            self.draws.iter().map(|it| log_weight(&it.0)).fold(f64::NEG_INFINITY, f64::max);
        let (mut total, mut any, mut counts) = (0.0, 0.0, [0.0; SLABS]);
        for (draw, times) in &self.draws {
            let weight = f64::from(*times) * exp(log_weight(draw) - highest);
            total += weight;
            any += if *draw == [0; SLABS] { 0.0 } else { weight };
            counts.iter_mut().zip(draw).for_each(|(sum, &it)| *sum += weight * f64::from(it));
        }
        (any / total, counts.map(|count| count / total))
    }
}
