//! A locus's posterior: each variant's PIP, and its signals with their credible sets.
//!
//! A first run of the sampler finds the signals' leads. A second averages each step's probabilities,
//! which have far less noise than its draws.

mod chances;
mod leads;
mod occupancy;
mod sampler;
mod signal;

use fineloci_simd::{add_scaled, vectorised};
use fineloci_stats::Policy;
use serde::{Deserialize, Serialize};

pub use self::signal::{Member, Signal};
use self::{
    leads::Cluster,
    occupancy::Occupancy,
    sampler::{Sampler, Slot, Step},
};
use crate::{
    CausalPrior, Evidence, Leads, Locus, Tally,
    prior::{BySlab, SLABS, mean_effect},
};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sampling {
    pub prior: CausalPrior,
    /// Of a credible set.
    pub coverage: f64,
    /// Whether the signals are those of the search's leads, however probable, and no others.
    pub keeps_leads: bool,
    /// Whether a variant's prior odds count towards the chi-square that a signal needs. Beside a gene they
    /// are so high that they would make a signal by themselves.
    pub credits_odds: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Posterior {
    /// For each variant: its PIP, and its mean effect.
    pub pips: Vec<f64>,
    pub effects: Vec<f64>,
    /// That any variant is causal.
    pub probability: f64,
    /// In the order of their leads.
    pub signals: Vec<Signal<usize>>,
    pub leads: Leads,
}

impl Posterior {
    /// A signal is at least as probable as any of its variants, and a locus as any of its signals. They
    /// are separate averages, which sampling error could put the other way round.
    fn keep_in_order(&mut self) {
        for Signal { probability, set, .. } in &mut self.signals {
            *probability = set.iter().map(|it| it.pip).fold(*probability, f64::max);
        }
        let parts = self.signals.iter().map(|it| it.probability).chain(self.pips.iter().copied());
        self.probability = parts.fold(self.probability, f64::max);
    }
}

/// Sums over steps.
struct Sums {
    pips: Vec<f64>,
    effects: Vec<f64>,
    idle: BySlab,
    any: Occupancy,
}

impl Sums {
    fn new(variants: usize) -> Self {
        Self {
            pips: vec![0.0; variants],
            effects: vec![0.0; variants],
            idle: [0.0; SLABS],
            any: Occupancy::default(),
        }
    }

    fn add(&mut self, &Step { chances, scale, slab, idle, filled, slots }: &Step) {
        add_scaled(&mut self.pips, scale, &chances.odds);
        vectorised(
            #[inline(always)]
            || {
                let terms = self.effects.iter_mut().zip(&chances.odds).zip(&chances.effects);
                terms.for_each(|((sum, odds), effect)| *sum += scale * odds * effect);
            },
        );
        self.idle[slab] += idle;
        self.any.add(slots.iter().filter(|&&it| it != Slot::Empty).count(), slots.len(), || filled);
    }
}

impl<E: Evidence> Locus<'_, E> {
    /// A few draws, which start from these leads.
    pub fn tally(&mut self, leads: &[usize], prior: CausalPrior, seed: u64) -> Tally {
        self.thin(leads);
        Sampler::new(self, leads, prior, seed).tally()
    }

    /// The draws start from these leads.
    pub fn posterior(&mut self, leads: &[usize], sampling: Sampling, seed: u64) -> Posterior {
        self.thin(leads);
        let (variants, searched) = (self.len(), self.places(leads));
        let log_weights = self.log_weights();
        let credit = |it: usize| if sampling.credits_odds { 2.0 * log_weights[it] } else { 0.0 };
        let mut sampler = Sampler::new(self, leads, sampling.prior, seed);
        let sweeps = sampler.sweeps();

        (0..Policy::WARM_UP).for_each(|_| sampler.sweep(|_| ()));
        let (mut first, mut draws) = (Sums::new(variants), Vec::<Vec<_>>::new());
        for _ in 0..sweeps / 3 {
            sampler.sweep(|step| first.add(&step));
            let strong = |(slot, &chi_square): (&Slot, &f64)| match *slot {
                Slot::Holds(variant, _)
                    if chi_square + credit(variant) > Policy::MIN_SIGNAL_CHI_SQUARE =>
                {
                    Some(variant)
                }
                _ => None,
            };
            draws.push(sampler.slots.iter().zip(&sampler.chi_squares).filter_map(strong).collect());
        }
        first.pips.iter_mut().for_each(|it| *it /= draws.len() as f64);
        let found = match sampling.keeps_leads {
            true => searched,
            false => leads::find(sampler.locus, draws.clone(), &first.pips, &searched),
        };
        let mut clusters = Cluster::around(sampler.locus, &found, &first.pips, &draws);

        let mut sums = Sums::new(variants);
        for _ in 0..sweeps {
            sampler.sweep(|step| {
                sums.add(&step);
                clusters.iter_mut().for_each(|cluster| cluster.add(&step));
            });
        }
        let (idle, share) = (sampler.idle, 1.0 / sweeps as f64);
        let rates = std::array::from_fn(|it| {
            share * sums.idle[it] / idle.factors[it].max(f64::MIN_POSITIVE)
        });
        let mut posterior = self.of_variants(&sums, share, rates);
        posterior.probability = sums.any.probability();

        let mut signals = self.held_signals(sampling, &mut posterior);
        let sampled = clusters.iter().map(|it| self.signal(it));
        signals.extend(
            sampled.filter(|it| {
                sampling.keeps_leads || it.probability >= Policy::MIN_SIGNAL_PROBABILITY
            }),
        );
        posterior.leads = self.fit(signals.iter().map(|it| it.lead.variant));
        posterior.signals = self.completed(signals, &posterior, sampling.coverage);
        posterior.keep_in_order();
        posterior
    }

    /// `rates` turn an idle variant's Bayes factors into its PIP.
    fn of_variants(&self, sums: &Sums, share: f64, rates: BySlab) -> Posterior {
        let weights = &self.start.log_weights;
        let (mut pips, mut effects) = (vec![0.0; weights.len()], vec![0.0; weights.len()]);
        for (place, &variant) in self.in_play.iter().enumerate() {
            (pips[variant], effects[variant]) =
                ((sums.pips[place] * share).min(1.0), sums.effects[place] * share);
        }
        for &(variant, left) in &self.idle {
            (pips[variant], effects[variant]) =
                mean_effect(rates, left, left.z(), weights[variant]);
        }
        Posterior { pips, effects, probability: 0.0, signals: Vec::new(), leads: Leads::default() }
    }
}
