//! Searches and posteriors of made-up loci, against enumeration of every model and against the truth.

use std::rc::Rc;

use fineloci_linalg::inverse_root;
use fineloci_stats::{
    Policy,
    prior::{SizePrior, Zellner},
};
use libm::{exp, expm1, pow};
use ndarray::{Array1, Array2, array};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

const SCORING: Scoring = Scoring {
    effect: Zellner { g: 30.0 },
    sizes: SizePrior::BetaBinomial { variants: 100_000 },
    elsewhere: 0,
    max_variants: 1000,
    min_gain: 0.0,
    pool: Policy::LOCUS_POOL,
    collinear: Policy::COLLINEAR,
    max_loss: f64::INFINITY,
};

/// Standardised variants along a line, whose r is a power of their distance. An effect is then its z.
#[derive(Clone)]
struct Line {
    places: Vec<usize>,
    /// r, by distance.
    decay: Rc<[f64]>,
    scores: Vec<f64>,
}

impl Line {
    /// `places` ascend. Variants in one place are copies.
    fn simulated(seed: u64, places: Vec<usize>, r: f64, effects: &[(usize, f64)]) -> Self {
        let decay: Rc<[f64]> = (0..=places[places.len() - 1]).map(|it| pow(r, it as f64)).collect();
        let (mut random, mut noise, mut last) =
            (Xoshiro256PlusPlus::seed_from_u64(seed), 0.0, None);
        let score = |&place: &usize| {
            let kept = last.replace(place).map_or(0.0, |last| decay[place - last]);
            noise =
                kept * noise + (1.0 - kept * kept).sqrt() * random.sample::<f64, _>(StandardNormal);
            noise
                + effects.iter().map(|&(it, z)| z * decay[place.abs_diff(places[it])]).sum::<f64>()
        };
        Self { scores: places.iter().map(score).collect(), places, decay }
    }

    fn r(&self, a: usize, b: usize) -> f64 {
        self.decay[self.places[a].abs_diff(self.places[b])]
    }

    fn start(&self, leads: &[usize]) -> Start {
        Start {
            leads: leads.to_vec(),
            log_weights: vec![0.0; self.places.len()],
            ..Start::default()
        }
    }

    fn searched(&self) -> Vec<usize> {
        Locus::new(self.clone(), &self.start(&[])).search(SCORING, 1).leads.variants
    }

    fn posterior(&self, prior: CausalPrior, log_weights: Option<Vec<f64>>) -> Posterior {
        let mut start = self.start(&self.searched());
        start.log_weights = log_weights.unwrap_or(start.log_weights);
        let sampling = Sampling { prior, coverage: 0.95, keeps_leads: false, credits_odds: true };
        Locus::new(self.clone(), &start).posterior(&start.leads, sampling, 1)
    }

    /// Of some variants, each with the prior variance of its effect.
    fn bayes_factor(&self, model: &[(usize, f64)]) -> f64 {
        let entry = |(a, b): (usize, usize)| {
            self.r(model[a].0, model[b].0) + f64::from(a == b) / model[a].1
        };
        let root =
            inverse_root(Array2::from_shape_fn((model.len(), model.len()), entry).view()).unwrap();
        let whitened = root.dot(&Array1::from_iter(model.iter().map(|it| self.scores[it.0])));
        let spreads: f64 = model.iter().map(|it| it.1.sqrt()).product();
        exp(whitened.dot(&whitened) / 2.0) * root.diag().product() / spreads
    }
}

impl Evidence for Line {
    fn scores(&self) -> Vec<f64> {
        self.scores.clone()
    }

    fn variances(&self) -> Vec<f64> {
        vec![1.0; self.places.len()]
    }

    fn covariances(&self, variants: &[usize]) -> Vec<Vec<f64>> {
        variants.iter().map(|&a| (0..self.places.len()).map(|b| self.r(a, b)).collect()).collect()
    }

    fn ld(&self, variant: usize) -> Vec<f64> {
        (0..self.places.len()).map(|other| self.r(variant, other).powi(2)).collect()
    }

    fn keep(&mut self, variants: &[usize]) {
        (self.places, self.scores) =
            variants.iter().map(|&it| (self.places[it], self.scores[it])).unzip();
    }
}

/// Standardised variants, each a direction in one space. Their scores have no noise.
#[derive(Clone)]
struct Directions {
    variants: Vec<Array1<f64>>,
    signal: Array1<f64>,
}

impl Evidence for Directions {
    fn scores(&self) -> Vec<f64> {
        self.variants.iter().map(|it| it.dot(&self.signal)).collect()
    }

    fn variances(&self) -> Vec<f64> {
        vec![1.0; self.variants.len()]
    }

    fn covariances(&self, variants: &[usize]) -> Vec<Vec<f64>> {
        let row =
            |&own: &usize| self.variants.iter().map(|it| it.dot(&self.variants[own])).collect();
        variants.iter().map(row).collect()
    }

    fn ld(&self, variant: usize) -> Vec<f64> {
        self.covariances(&[variant]).remove(0).into_iter().map(|r| r * r).collect()
    }

    fn keep(&mut self, variants: &[usize]) {
        self.variants = variants.iter().map(|&it| self.variants[it].clone()).collect();
    }
}

fn prior(first: f64, further: f64) -> CausalPrior {
    CausalPrior { first, further, slabs: Policy::SLAB_SHARES }
}

fn members(signal: &Signal<usize>) -> Vec<usize> {
    signal.set.iter().map(|it| it.variant).collect()
}

#[test]
fn pips_and_sets_agree_with_every_model_enumerated() {
    const VARIANTS: usize = 8;
    let slabs = [1e-12, 0.7, 0.3, 1e-12, 1e-12, 1e-12, 1e-12];
    let prior = CausalPrior { first: 1e-3, further: 0.04, slabs };
    let cases: [&[_]; 4] =
        [&[(2, 6.0)], &[(1, 5.0), (5, 4.0)], &[(1, 9.0), (6, -9.0)], &[(4, 3.5)]];
    for (seed, effects) in (0..12).zip(cases.into_iter().cycle()) {
        let line = Line::simulated(seed, (0..VARIANTS).collect(), 0.9, effects);
        let logs: Vec<_> = (0..VARIANTS).map(|it| (it % 3) as f64 - 1.0).collect();
        let weight: f64 = logs.iter().copied().map(exp).sum();
        let model = |code: usize| {
            let digits = (0..VARIANTS).map(|it| (it, code / 3usize.pow(it as u32) % 3));
            let model: Vec<_> = digits.filter(|it| it.1 > 0).collect();
            let each = model.iter().map(|&(it, slab)| prior.further * exp(logs[it]) * slabs[slab]);
            let odds =
                each.product::<f64>() * expm1(prior.first * weight) / expm1(prior.further * weight);
            let factor = line
                .bayes_factor(&Vec::from_iter(model.iter().map(|it| (it.0, Policy::SLABS[it.1]))));
            (
                Vec::from_iter(model.iter().map(|it| it.0)),
                if code == 0 { 1.0 } else { odds * factor },
            )
        };
        let models: Vec<_> = (0..3usize.pow(VARIANTS as u32)).map(model).collect();
        let total: f64 = models.iter().map(|it| it.1).sum();
        let holding = |any: &[usize]| {
            models
                .iter()
                .filter(|it| it.0.iter().any(|it| any.contains(it)))
                .map(|it| it.1)
                .sum::<f64>()
                / total
        };

        let found = line.posterior(prior, Some(logs.clone()));
        for (variant, pip) in found.pips.iter().enumerate() {
            assert!((pip - holding(&[variant])).abs() < 0.05, "seed {seed}: {:?}", found.pips);
        }
        assert!((found.probability - (1.0 - 1.0 / total)).abs() < 0.03, "seed {seed}");
        for signal in &found.signals {
            assert!((signal.lead.pip..=found.probability).contains(&signal.probability));
            assert!(
                holding(&members(signal)) > 0.93 * signal.probability,
                "seed {seed}: {signal:?}"
            );
        }
    }
}

#[test]
fn effects_that_the_fit_has_taken_out_are_put_back() {
    let line = Line::simulated(1, (0..60).collect(), 0.9, &[(10, 9.0), (40, 8.0)]);
    let mut left = line.clone();
    (0..60).for_each(|it| left.scores[it] -= 7.0 * line.r(it, 12));
    let start = Start { fitted: vec![(12, 7.0)], ..line.start(&[12]) };
    assert_eq!(Locus::new(left, &start).search(SCORING, 1).leads.variants, line.searched());
    assert_eq!(line.searched().len(), 2);
}

#[test]
fn copies_share_one_signal_equally() {
    let line = Line::simulated(2, vec![0, 30, 30, 30, 60], 0.9, &[(2, 20.0)]);
    let found = line.posterior(prior(1e-4, 0.1), None);
    assert_eq!(Vec::from_iter(found.signals.iter().map(members)), [[1, 2, 3]]);
    assert!(found.pips[1..4].iter().all(|pip| (pip - 1.0 / 3.0).abs() < 1e-6), "{:?}", found.pips);
}

#[test]
fn a_variant_belongs_to_the_signal_that_it_replaces() {
    // Eight copies, and then two variants that differ only by a multiple of those.
    let (copies, lead, rival) = (array![1.0, 0.0], array![0.8, 0.6], array![0.0, 1.0]);
    let signal = 20.0 * (&copies + &lead);
    let variants = [vec![copies; 8], vec![lead, rival]].concat();
    let start = Start { leads: vec![0, 8], log_weights: vec![0.0; 10], ..Start::default() };
    let sampling = Sampling {
        prior: prior(1e-3, 0.01),
        coverage: 0.95,
        keeps_leads: false,
        credits_odds: true,
    };
    let found = Locus::new(Directions { variants, signal }, &start).posterior(&[0, 8], sampling, 1);
    assert!((0.2..0.5).contains(&found.pips[9]), "{:?}", found.pips);
    let sets = Vec::from_iter(found.signals.iter().map(members));
    assert_eq!(sets, [Vec::from_iter(0..8), vec![8, 9]]);
}

#[test]
fn a_set_takes_a_distant_proxy_only_if_close_ones_fall_short() {
    // Sixty close proxies of the lead, and one at an r² of 0.16. All have one z.
    let proxy = |own: usize| {
        let r: f64 = if own == 0 {
            1.0
        } else if own <= 60 {
            0.99
        } else {
            0.4
        };
        let mut direction = Array1::zeros(62);
        (direction[own], direction[0]) = ((1.0 - r * r).sqrt(), r);
        direction
    };
    let variants: Vec<_> = (0..62).map(proxy).collect();
    let along = |(own, it): (usize, &Array1<f64>)| 6.0 * (1.0 - it[0]) / it[own];
    let mut signal = Array1::from_iter(variants.iter().enumerate().map(along));
    signal[0] = 6.0;
    let evidence = Directions { variants, signal };
    let [little, much] = [2.0f64, 9.0].map(|weight| {
        let mut start = Start { leads: vec![0], log_weights: vec![0.0; 62], ..Start::default() };
        (start.log_weights[0], start.log_weights[61]) = (libm::log(20.0), libm::log(weight));
        let sampling = Sampling {
            prior: prior(1e-5, 1e-7),
            coverage: 0.95,
            keeps_leads: false,
            credits_odds: true,
        };
        Locus::new(evidence.clone(), &start).posterior(&[0], sampling, 1)
    });
    assert!(little.pips[61] > little.pips[1] && !members(&little.signals[0]).contains(&61));
    assert!(much.pips[61] > 0.05 && members(&much.signals[0]).contains(&61), "{:?}", much.pips);
}

#[test]
fn a_signal_that_many_proxies_share_is_found_though_none_would_enter_alone() {
    let mut line = Line::simulated(3, vec![0; 200], 0.9, &[]);
    line.scores.fill(4.8);
    let found = line.posterior(prior(1e-5, 1e-5), None);
    assert!(line.searched().is_empty() && found.signals.len() == 1, "{:?}", found.probability);
    assert!(found.signals[0].probability > 0.9 && found.signals[0].set.len() == 200);
}

#[test]
fn a_locus_of_50_000_variants_with_50_signals_is_sampled_like_any_other() {
    let effects: Vec<_> =
        (0..50).map(|it| (500 + 1000 * it, if it % 3 == 0 { -9.0 } else { 9.0 })).collect();
    let line = Line::simulated(4, (0..50_000).collect(), 0.99, &effects);
    let found = line.posterior(prior(1e-4, 1e-3), None);
    let sure: Vec<_> = found.signals.iter().filter(|it| it.probability > 0.99).collect();
    let is_true = |it: &&&Signal<usize>| it.set.iter().any(|it| it.variant % 1000 == 500);
    assert!(sure.len() == 50 && sure.iter().filter(is_true).count() >= 45, "{}", sure.len());
    let mut all: Vec<_> = found.signals.iter().flat_map(members).collect();
    all.sort_unstable();
    assert!(all.windows(2).all(|pair| pair[0] != pair[1]), "the sets are disjoint");
}

#[test]
fn the_prior_is_learned_from_the_loci() {
    const LOCI: usize = 300;
    const VARIANTS: usize = 40;
    // One locus in three has causal variants, and then two.
    let mut random = Xoshiro256PlusPlus::seed_from_u64(5);
    let mut effect =
        |variant| (variant, Policy::SLABS[3].sqrt() * random.sample::<f64, _>(StandardNormal));
    let lines: Vec<_> = (0..LOCI)
        .map(|it| {
            let effects = if it % 3 == 0 { vec![effect(5), effect(30)] } else { Vec::new() };
            Line::simulated(it as u64, (0..VARIANTS).collect(), 0.7, &effects)
        })
        .collect();
    let mut learned = prior(1e-3, 1e-2);
    for seed in 0..3 {
        let tally = |(place, line): (u64, &Line)| {
            let start = line.start(&line.searched());
            Locus::new(line.clone(), &start).tally(&start.leads, learned, 3 * place + seed)
        };
        let tallies: Vec<_> = (0..).zip(&lines).map(tally).collect();
        learned =
            learned.learn(&Vec::from_iter(&tallies), LoneVariants::default(), LOCI * VARIANTS);
    }
    let [any, further] =
        [-expm1(-learned.first * VARIANTS as f64), learned.further * VARIANTS as f64];
    assert!((any - 1.0 / 3.0).abs() < 0.05, "{learned:?}");
    assert!(
        (-further / expm1(-further) - 2.0).abs() < 0.25 && learned.slabs[3] > 0.6,
        "{learned:?}"
    );
}

#[test]
fn the_variance_of_unfound_effects_is_that_of_simulated_ones() {
    const DRAWS: usize = 200_000;
    let (prior, counts) = (prior(1e-3, 1e-3), [30, 10, 5, 0, 0, 0, 1]);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(6);
    let mut normal = || random.sample::<f64, _>(StandardNormal);
    let mut simulated = 0.0;
    for (g, count) in Policy::SLABS.into_iter().zip(counts) {
        let effects = (0..DRAWS).map(|_| (g.sqrt() * normal(), normal()));
        let unfound = effects.filter(|(effect, noise)| (effect + noise).powi(2) < 25.0);
        simulated += f64::from(count) * unfound.map(|it| it.0 * it.0).sum::<f64>() / DRAWS as f64;
    }
    let tally = Tally { prior, weight: 100.0, precision: 100.0, draws: vec![(counts, 1)] };
    let found = prior.unfound(&[&tally], LoneVariants::default(), 25.0);
    assert!((found / simulated - 1.0).abs() < 0.01, "{found} {simulated}");
}

#[test]
fn one_sure_signal_does_not_make_its_locus_seem_crowded() {
    const VARIANTS: usize = 400;
    let line = Line::simulated(1, (0..VARIANTS).collect(), 0.7, &[(200, 12.0)]);
    let start = line.start(&line.searched());
    let mut learned = CausalPrior::new(1, VARIANTS, VARIANTS as f64);
    for seed in 0..3 {
        let tally = Locus::new(line.clone(), &start).tally(&start.leads, learned, seed);
        learned = learned.learn(&[&tally], LoneVariants::default(), VARIANTS);
    }
    assert!(learned.further * (VARIANTS as f64) < 1.5, "{learned:?}");
}

#[test]
fn a_rival_of_a_lead_gets_the_z_of_its_own_regression() {
    // Of a sum of squares of 1,000, the lead explains 700 and its rival 100.
    let (freedom, explained) = (300.0, [700.0, 100.0_f64]);
    let signal = crate::Signal {
        lead: crate::Member { variant: 0, r2_to_lead: 1.0, pip: 1.0, alpha: 1.0 },
        beta: explained[0].sqrt(),
        standard_error: 1.0,
        chi_square: None,
        freedom: Some(freedom),
        probability: 1.0,
        set: Vec::new(),
        proxies: Vec::new(),
    };
    for part in explained {
        let student = (part * freedom / (1000.0 - part)).sqrt();
        let expected = fineloci_stats::normal::of_student(student, freedom);
        assert!((signal.to_normal(part.sqrt()) - expected).abs() < 1e-9, "{part}");
    }
}
