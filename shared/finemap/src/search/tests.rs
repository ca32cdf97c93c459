//! Searches against scores computed from the definition.

use fineloci_linalg::inverse;
use fineloci_stats::prior::{SizePrior, Zellner};
use ndarray::{Array1, Array2, Axis};
use proptest::{prelude::*, test_runner::RngSeed};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

const SCORING: Scoring = Scoring {
    effect: Zellner { g: 20.0 },
    sizes: SizePrior::BetaBinomial { variants: 2000 },
    elsewhere: 0,
    max_variants: 100,
    min_gain: 0.0,
    pool: 0,
    collinear: 1e-6,
    max_loss: f64::INFINITY,
};

struct Pool {
    gram: Array2<f64>,
    scores: Array1<f64>,
    log_weights: Vec<f64>,
}

impl Pool {
    /// Each variant copies the last but for 3% of people; four have effects, of either sign.
    fn in_tight_ld(seed: u64, variants: usize) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut x = Array2::zeros((variants, 600));
        for (variant, person) in ndarray::indices(x.dim()) {
            let is_fresh = variant == 0 || random.random_bool(0.03);
            x[(variant, person)] = if is_fresh {
                f64::from(random.random_range(-1..=1))
            } else {
                x[(variant - 1, person)]
            };
        }
        let mut y = Array1::from_shape_simple_fn(600, || random.sample::<f64, _>(StandardNormal));
        for _ in 0..4 {
            y.scaled_add(
                if random.random() { 0.9 } else { -0.9 },
                &x.row(random.random_range(0..variants)),
            );
        }
        Self {
            gram: x.dot(&x.t()),
            scores: x.dot(&y),
            log_weights: (0..variants)
                .map(|_| -random.random_range(-1.0..2.0) * SCORING.effect.slope())
                .collect(),
        }
    }

    fn score(&self, model: &[usize]) -> f64 {
        let covariance =
            inverse(self.gram.select(Axis(0), model).select(Axis(1), model).view()).unwrap();
        let scores = self.scores.select(Axis(0), model);
        let explained = covariance.dot(&scores).dot(&scores);
        let weight: f64 = model.iter().map(|&variant| self.log_weights[variant]).sum();
        weight
            + (20.0 / 21.0 * explained - model.len() as f64 * libm::log(21.0)) / 2.0
            + SCORING.sizes.log(model.len())
    }

    /// With the first `k` variants as the current model.
    fn swept(&self, k: usize) -> SweptGram {
        let evidence = (self.gram.clone(), self.scores.to_vec());
        SweptGram::new(evidence, &self.log_weights, &Vec::from_iter(0..k), SCORING)
    }
}

fn members(subset: u32) -> Vec<usize> {
    (0..32).filter(|variant| subset >> variant & 1 == 1).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn gains_are_differences_of_scores_from_any_reference(seed: u64, moves in prop::array::uniform3(0..1024u32)) {
        let pool = Pool::in_tight_ld(seed, 10);
        let (mut swept, mut model) = (pool.swept(3), 0b111);
        for toggles in moves {
            let expected = pool.score(&members(model ^ toggles)) - pool.score(&members(model));
            prop_assert!((swept.gain(&members(toggles), &mut Vec::new()) - expected).abs() < 1e-6);
            swept.move_by(&members(toggles));
            model ^= toggles;
            prop_assert_eq!(swept.model(), members(model));
prop_assert!((swept.gained() - pool.score(&members(model)) + pool.score(&[0, 1, 2])).abs() < 1e-6);
        }
    }

    #[test]
    fn enumeration_finds_the_highest_score(seed: u64) {
        let pool = Pool::in_tight_ld(seed, 8);
        let mut swept = pool.swept(2);
        swept.enumerate();
        let best = (0..256).map(members).max_by(|a, b| pool.score(a).total_cmp(&pool.score(b)));
        prop_assert_eq!(Some(swept.model()), best);
    }
}

#[test]
fn the_genetic_algorithm_finds_the_enumerated_model_where_climbing_does_not() {
    let mut rescued = 0;
    for seed in 0..60 {
        let start = Pool::in_tight_ld(seed, 16).swept(seed as usize % 3);
        let (mut enumerated, mut climbed) = (start.clone(), start.clone());
        enumerated.enumerate();
        climbed.climb();
        assert_eq!(Islands::new(start).search(0).model(), enumerated.model(), "seed {seed}");
        rescued += usize::from(climbed.model() != enumerated.model());
    }
    assert!(rescued > 0, "climbing alone solved every pool");
}

#[test]
fn leads_that_each_earn_their_place_do_not_leave_together() {
    // The fifth lead needs a chi-square of 15.8 and the first 19.1, so no leads would outscore these.
    let model_with = |max_loss| {
        let (evidence, all) = ((Array2::eye(5), vec![16.5f64.sqrt(); 5]), [0, 1, 2, 3, 4]);
        let mut swept = SweptGram::new(evidence, &[0.0; 5], &all, Scoring { max_loss, ..SCORING });
        swept.enumerate();
        swept.model().len()
    };
    assert_eq!((model_with(f64::INFINITY), model_with(30.0)), (0, 5));
}
