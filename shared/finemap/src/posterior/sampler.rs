//! A Gibbs sampler of one locus's causal variants.
//!
//! There are more slots than causal variants are expected. Each step empties one and refills it from all
//! variants at once.

use fineloci_simd::exp;
use fineloci_stats::Policy;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::chances::Chances;
use crate::{
    CausalPrior, Evidence, Locus, LoneVariants, Tally,
    conditional::{Conditional, Fitted},
    prior::{BySlab, SLABS},
};

/// Rows of G that are computed together, when one of them is needed.
const FETCHED: usize = 12;
/// The sweeps after which the conditionals are made afresh, since G is symmetric only up to rounding.
const REFRESHED: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    Empty,
    /// One of the variants that are not in play, with its slab.
    Idle(usize),
    /// A variant and its slab.
    Holds(usize, usize),
}

/// One step, before its draw.
pub struct Step<'a> {
    pub chances: &'a Chances,
    /// Turns those odds into probabilities.
    pub scale: f64,
    pub slab: usize,
    /// The probabilities of an idle variant, and of any variant.
    pub idle: f64,
    pub filled: f64,
    /// The slot itself is empty here.
    pub slots: &'a [Slot],
}

pub struct Sampler<'a, 'b, E> {
    pub locus: &'a mut Locus<'b, E>,
    pub slots: Vec<Slot>,
    /// The chi-square of each slot's variant given the others when it was drawn.
    pub chi_squares: Vec<f64>,
    pub idle: LoneVariants,
    prior: CausalPrior,
    weight: f64,
    /// By the number of other slots that are filled.
    odds_of_empty: Vec<f64>,
    weights: Vec<f64>,
    /// For each variant, the slots that hold it or a near copy, which cannot be causal beside it.
    barred: Vec<u32>,
    copies: Vec<Vec<usize>>,
    given: Conditional,
    without: Conditional,
    /// Empty slots share these until a variant comes or goes: one for each slab. The last is scratch.
    chances: Vec<Chances>,
    swept: usize,
    random: Xoshiro256PlusPlus,
}

/// The place at which the running sum of some odds passes `left`, or else the last that has any.
fn pick(odds: &[f64], mut left: f64) -> usize {
    let passes = |odds: &f64| {
        left -= odds;
        left < 0.0
    };
    odds.iter().position(passes).or_else(|| odds.iter().rposition(|&it| it > 0.0)).unwrap_or(0)
}

impl<'a, 'b, E: Evidence> Sampler<'a, 'b, E> {
    /// Starts from some variants of the whole locus.
    pub fn new(
        locus: &'a mut Locus<'b, E>,
        start: &[usize],
        prior: CausalPrior,
        seed: u64,
    ) -> Self {
        let mut idle = LoneVariants::default();
        locus.idle.iter().for_each(|(it, left)| idle.add(left.z(), locus.start.log_weights[*it]));
        let weights: Vec<_> = locus.log_weights().into_iter().map(libm::exp).collect();
        // The covariates may explain every variant.
        let weight = (idle.weight + weights.iter().sum::<f64>()).max(f64::EPSILON);
        let start = locus.given(&locus.places(start), 1.0 - Policy::MAX_CAUSAL_R2).variants();
        let expected = prior.further * weight;
        let spare = ((expected + 2.0 * expected.sqrt()) as usize).min(Policy::MAX_SPARE_SLOTS);
        let (slots, held) = (start.len() + spare + Policy::MIN_SPARE_SLOTS, locus.held.len());
        // A set of variants can be laid into the slots in more ways as it grows.
        let odds_of_empty = |others: usize| {
            let [now, next] = [0, 1].map(|more| prior.log_size(weight, held + others + more));
            libm::exp(now - next) * (slots - others) as f64
        };
        let mut sampler = Self {
            slots: vec![Slot::Empty; slots],
            chi_squares: vec![0.0; slots],
            idle,
            prior,
            weight,
            odds_of_empty: (0..slots).map(odds_of_empty).collect(),
            barred: vec![0; weights.len()],
            copies: vec![Vec::new(); slots],
            weights,
            given: locus.alone.clone(),
            without: locus.alone.clone(),
            chances: vec![Chances::default(); SLABS + 1],
            swept: 0,
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
            locus,
        };
        start.into_iter().enumerate().for_each(|(slot, it)| sampler.fill(slot, it, SLABS - 1));
        sampler
    }

    /// As many as this locus can afford.
    pub fn sweeps(&self) -> usize {
        let work = self.slots.len() * self.weights.len().max(1);
        (Policy::SAMPLER_WORK / work).clamp(Policy::MIN_SWEEPS, Policy::MAX_SWEEPS)
    }

    /// A short run, to learn the prior from.
    pub fn tally(mut self) -> Tally {
        let sweeps = Policy::WARM_UP + self.sweeps() / Policy::SWEEPS_PER_TALLIED;
        let draw = |_| {
            self.sweep(|_| ());
            let mut counts = [0; SLABS];
            counts[SLABS / 2] = self.locus.held.len() as u16;
            for slot in &self.slots {
                if let Slot::Idle(slab) | Slot::Holds(_, slab) = *slot {
                    counts[slab] += 1;
                }
            }
            counts
        };
        let mut draws = Vec::from_iter((0..sweeps).map(draw)).split_off(Policy::WARM_UP);
        draws.sort_unstable();
        let draws = draws.chunk_by(|a, b| a == b).map(|it| (it[0], it.len() as u16)).collect();
        let Self { prior, weight, locus, .. } = self;
        Tally { prior, weight, precision: locus.precision, draws }
    }

    pub fn sweep(&mut self, mut observe: impl FnMut(Step)) {
        self.swept += 1;
        if self.swept.is_multiple_of(REFRESHED) {
            self.given = self.locus.alone.clone();
            for slot in self.slots.clone() {
                if let Slot::Holds(variant, slab) = slot {
                    self.condition_on(variant, slab);
                }
            }
        }
        (0..self.slots.len()).for_each(|slot| self.step(slot, &mut observe));
    }

    fn condition_on(&mut self, variant: usize, slab: usize) {
        let row = self.locus.row(variant);
        let ridge = row[variant] / Policy::SLABS[slab];
        self.given.add(variant, row, ridge);
        self.chances.iter_mut().for_each(|it| it.is_current = false);
    }

    fn fill(&mut self, slot: usize, variant: usize, slab: usize) {
        self.condition_on(variant, slab);
        let (row, totals) = (self.locus.row(variant), &self.locus.alone.variances);
        let bound = Policy::MAX_CAUSAL_R2 * totals[variant];
        self.copies[slot].clear();
        self.copies[slot].extend((0..row.len()).filter(|&it| row[it].powi(2) > bound * totals[it]));
        self.copies[slot].iter().for_each(|&copy| self.barred[copy] += 1);
        self.slots[slot] = Slot::Holds(variant, slab);
    }

    /// `without` is given the other slots.
    fn draw_slab(&mut self, slot: Slot) -> usize {
        let mut odds: BySlab = self.prior.slabs;
        match slot {
            Slot::Empty => (),
            Slot::Idle(_) => odds.iter_mut().zip(self.idle.factors).for_each(|(a, b)| *a *= b),
            Slot::Holds(variant, _) => {
                let left = self.without.statistic(variant);
                let ridges = Policy::SLABS.map(|g| self.locus.alone.variances[variant] / g);
                let spread = |ridge: f64| (ridge + left.variance.max(0.0)).recip();
                for (odds, ridge) in odds.iter_mut().zip(ridges) {
                    let lost = left.score.powi(2) * (spread(ridge) - spread(ridges[SLABS - 1]));
                    *odds *= (ridge * spread(ridge)).sqrt() * exp(0.5 * lost);
                }
            }
        }
        pick(&odds, self.random.random::<f64>() * odds.iter().sum::<f64>())
    }

    fn step(&mut self, slot: usize, observe: &mut impl FnMut(Step)) {
        let before = std::mem::replace(&mut self.slots[slot], Slot::Empty);
        let holds = |it: &Fitted| matches!(before, Slot::Holds(own, _) if own == it.variant);
        let member = self.given.members.iter().position(holds);
        if let Some(member) = member {
            self.given.without(member, &mut self.without);
            self.copies[slot].iter().for_each(|&copy| self.barred[copy] -= 1);
        }
        let slab = self.draw_slab(before);
        let (given, place) =
            if member.is_some() { (&self.without, SLABS) } else { (&self.given, slab) };
        let chances = &mut self.chances[place];
        if member.is_some() || !chances.is_current {
            let weights = (&self.weights[..], &self.barred[..]);
            chances.compute(given, &self.locus.alone.variances, weights, Policy::SLABS[slab]);
        }
        let others = self.slots.iter().filter(|&&it| it != Slot::Empty).count();
        let idle = self.idle.factors[slab] * chances.unit;
        let all = chances.total + idle + self.odds_of_empty[others] * chances.unit;
        let filled = (chances.total + idle) / all;
        observe(Step {
            chances,
            scale: all.recip(),
            slab,
            idle: idle / all,
            filled,
            slots: &self.slots,
        });

        let drawn = self.random.random::<f64>() * all;
        self.slots[slot] = if drawn < chances.total {
            let variant = pick(&chances.odds, drawn);
            self.chi_squares[slot] = given.statistic(variant).z().powi(2);
            if !self.locus.has_row(variant) {
                let likely = likeliest_unknown(self.locus, &chances.odds, variant);
                self.locus.rows(&likely);
            }
            Slot::Holds(variant, slab)
        } else if drawn < chances.total + idle {
            Slot::Idle(slab)
        } else {
            Slot::Empty
        };
        match (member, self.slots[slot]) {
            (Some(_), now) if now == before => {
                self.copies[slot].iter().for_each(|&copy| self.barred[copy] += 1);
            }
            (_, now) => {
                if let Some(member) = member {
                    self.given.remove(member);
                    self.chances.iter_mut().for_each(|it| it.is_current = false);
                }
                if let Slot::Holds(variant, slab) = now {
                    self.fill(slot, variant, slab);
                }
            }
        }
    }
}

/// A variant, and those with no row yet that are likely to be drawn soon.
fn likeliest_unknown(locus: &Locus<impl Evidence>, odds: &[f64], variant: usize) -> Vec<usize> {
    let is_likely =
        |&it: &usize| it != variant && odds[it] >= 0.1 * odds[variant] && !locus.has_row(it);
    let mut likely: Vec<_> = (0..odds.len()).filter(is_likely).collect();
    if likely.len() >= FETCHED {
        likely.select_nth_unstable_by(FETCHED - 1, |&a, &b| odds[b].total_cmp(&odds[a]));
        likely.truncate(FETCHED - 1);
    }
    likely.push(variant);
    likely
}
