//! A quantitative trait whose residuals have heavier tails than normal ones, made normal in its own unit.
//!
//! Effects may add to such a trait, or multiply it. Each case has its transformation:
//!
//! ```text
//! residuals:  y* = X b + S(y - X b) / mean(S')        trait:  y* = S(y) cov(y, S) / var(S)
//! ```
//!
//! S gives normal scores, and b is the rank regression's, which leaves the scores uncorrelated with X.
//! An effect on y* is then the shift that it makes in y, or for a multiplied trait the change in its mean.
//! The right transformation is the one whose residuals spread alike at every fitted value.

use fineloci_linalg::{inverse, orthonormal, product};
use ndarray::{Array1, Array2, ArrayView2, Axis, stack};
use serde::{Deserialize, Serialize};

use crate::{Policy, glmm::FitError, normal};

const MAX_STEPS: usize = 30;
/// A step of the rank regression that explains less chi-square than this is the last.
const TOLERANCE: f64 = 1e-3;
/// S is drawn through the means of runs this wide on the normal scale, which smooths over rounded values.
const KNOT_WIDTH: f64 = 0.5;
/// S' is taken over this share of the interquartile range each way: about the size of a detectable effect.
const SHIFT: f64 = 0.075;

/// What was replaced by its normal scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Transform {
    Residuals,
    Trait,
}

/// A design, whose rows include the intercept and need not be independent.
pub struct Normaliser<'a> {
    design: ArrayView2<'a, f64>,
    estimator: Array2<f64>,
    /// Blom's, by rank.
    quantiles: Vec<f64>,
}

fn sorted(values: &Array1<f64>) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

impl<'a> Normaliser<'a> {
    pub fn new(design: ArrayView2<'a, f64>) -> Result<Self, FitError> {
        let mut gram = product(design, design.t());
        gram.diag_mut().mapv_inplace(|value| value * (1.0 + 1e-10));
        let quantiles = normal::quantiles(design.ncols());
        Ok(Self { design, estimator: inverse(gram.view())?, quantiles })
    }

    /// Of a design whose rows are orthonormal. Workers may use it.
    pub fn of_basis(design: ArrayView2<'a, f64>) -> Self {
        let quantiles = normal::quantiles(design.ncols());
        Self { design, estimator: Array2::eye(design.nrows()), quantiles }
    }

    /// Least squares' residuals.
    pub fn residuals(&self, values: &Array1<f64>) -> Array1<f64> {
        let centred = values - values.sum() / values.len() as f64;
        &centred - self.estimator.dot(&self.design.dot(&centred)).dot(&self.design)
    }

    /// Whether the residuals stand further out than normal ones, on either side.
    pub fn has_heavy_tails(&self, values: &Array1<f64>) -> bool {
        let residuals = self.residuals(values);
        let spread = residuals.std(0.0);
        let excess = |(residual, &quantile): (f64, &f64)| {
            let outward = (residual / spread - quantile) * quantile.signum();
            if quantile.abs() > Policy::TAIL_START { outward.max(0.0).powi(2) } else { 0.0 }
        };
        let total: f64 = sorted(&residuals).into_iter().zip(&self.quantiles).map(excess).sum();
        total > Policy::MAX_TAIL_EXCESS
    }

    /// `None` if the trait will do as it is. One with many ties keeps them, and so may keep heavy tails.
    pub fn normalise(&self, values: &Array1<f64>) -> Option<(Transform, Array1<f64>)> {
        if !self.has_heavy_tails(values) {
            return None;
        }
        let ordered = sorted(values);
        let capped = without_gross_outliers(values, &ordered);
        let scores = self.scores(values, &ordered);
        let of_trait = &scores * (capped.dot(&scores) / scores.dot(&scores));
        let most_tied = ordered.chunk_by(|a, b| a == b).map(<[f64]>::len).max().unwrap_or(0);

        let (transform, normal) = if most_tied as f64 > Policy::MAX_TIED_SHARE * values.len() as f64
        {
            (Transform::Trait, of_trait)
        } else {
            let of_residuals = self.rank_regression(values, &of_trait);
            let gain = self.unevenness(&of_residuals) - self.unevenness(&of_trait);
            match (gain > Policy::MIN_EVENNESS_GAIN, self.has_heavy_tails(&of_trait)) {
                (false, _) => (Transform::Residuals, of_residuals),
                (true, false) => (Transform::Trait, of_trait),
                (true, true) => (Transform::Trait, self.rank_regression(&of_trait, &of_trait)),
            }
        };
        Some((transform, &normal + (capped - &normal).sum() / values.len() as f64))
    }

    /// Ties share the mean of their quantiles.
    fn scores(&self, values: &Array1<f64>, ordered: &[f64]) -> Array1<f64> {
        let mut by_rank = Vec::with_capacity(ordered.len());
        for tied in ordered.chunk_by(|a, b| a == b) {
            let ranks = by_rank.len()..by_rank.len() + tied.len();
            by_rank.resize(ranks.end, mean(&self.quantiles[ranks]));
        }
        values.mapv(|value| by_rank[ordered.partition_point(|&it| it < value)])
    }

    /// Newton's steps, from the fit to `start`.
    fn rank_regression(&self, values: &Array1<f64>, start: &Array1<f64>) -> Array1<f64> {
        let mut fitted = start - self.residuals(start);
        let (mut normal, mut pace, mut last) = (values.clone(), 1.0, f64::INFINITY);
        for _ in 0..MAX_STEPS {
            let scores = self.smooth_scores(&(values - &fitted));
            let step = &scores - self.residuals(&scores);
            normal = &fitted + &scores;
            let chi_square = step.var(0.0) / scores.var(0.0) * values.len() as f64;
            if chi_square < TOLERANCE {
                break;
            }
            if chi_square > last {
                pace /= 2.0;
            }
            fitted.scaled_add(pace, &step);
            last = chi_square;
        }
        normal
    }

    /// `S(e) / mean(S')`.
    fn smooth_scores(&self, residuals: &Array1<f64>) -> Array1<f64> {
        let ordered = sorted(residuals);
        let (mut knots, mut rest) = (Vec::<(f64, f64)>::new(), &ordered[..]);
        for run in
            self.quantiles.chunk_by(|a, b| (a / KNOT_WIDTH).round() == (b / KNOT_WIDTH).round())
        {
            let own;
            (own, rest) = rest.split_at(run.len());
            knots.push((mean(own), mean(run)));
        }
        let score = |residual: f64| {
            let next = knots.partition_point(|knot| knot.0 <= residual);
            let (low, high) = (knots[next.saturating_sub(1)], knots[next.min(knots.len() - 1)]);
            let share = if high.0 > low.0 { (residual - low.0) / (high.0 - low.0) } else { 0.0 };
            low.1 + share * (high.1 - low.1)
        };
        let people = ordered.len();
        let shift = SHIFT * (ordered[3 * people / 4] - ordered[people / 4]);
        let rise: f64 = ordered.iter().map(|it| score(it + shift) - score(it - shift)).sum();
        residuals.mapv(score) * (2.0 * shift * people as f64 / rise)
    }

    /// The chi-square of the squared residual scores against the fitted values and their squares.
    fn unevenness(&self, values: &Array1<f64>) -> f64 {
        let residuals = self.residuals(values);
        let fitted = values - &residuals;
        let fitted = &fitted - fitted.sum() / fitted.len() as f64;
        let squares = self.scores(&residuals, &sorted(&residuals)).powi(2);
        let trends = orthonormal(stack![Axis(0), fitted, fitted.powi(2) - fitted.var(0.0)].view());
        trends.dot(&squares).powi(2).sum() / squares.var(0.0)
    }
}

/// Pulls in the values that lie four times as far from the median as the outer hundredth of the distinct
/// ones begins. A log-normal tail stays whole, and a mistyped value loses its sway over the mean.
fn without_gross_outliers(values: &Array1<f64>, ordered: &[f64]) -> Array1<f64> {
    let mut distinct = ordered.to_vec();
    distinct.dedup();
    let (last, median) = (distinct.len() - 1, distinct[distinct.len() / 2]);
    let outer = last.div_ceil(100).min(last / 4);
    let [low, high] = [outer, last - outer].map(|rank| median + 4.0 * (distinct[rank] - median));
    values.mapv(|value| value.clamp(low, high))
}

#[cfg(test)]
mod tests {
    use libm::exp;
    use rand::{RngExt, SeedableRng};
    use rand_distr::{StandardNormal, StudentT};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    const PEOPLE: usize = 20_000;

    /// The intercept and a known variant; a variant that is not in the design; and normal noise.
    fn draws(seed: u64) -> (Array2<f64>, Array1<f64>, Array1<f64>) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut variant = || {
            let mut allele = || f64::from(random.random_bool(0.3));
            Array1::from_shape_fn(PEOPLE, |_| allele() + allele())
        };
        let (design, hidden) = (stack![Axis(0), Array1::ones(PEOPLE), variant()], variant());
        (design, hidden, Array1::from_shape_fn(PEOPLE, |_| random.sample(StandardNormal)))
    }

    fn slope(x: &Array1<f64>, y: &Array1<f64>) -> f64 {
        let x = x - x.mean().unwrap();
        x.dot(y) / x.dot(&x)
    }

    #[test]
    fn normal_and_light_tailed_traits_are_left_alone() {
        for seed in 0..10 {
            let (design, _, noise) = draws(seed);
            let normaliser = Normaliser::new(design.view()).unwrap();
            assert!(normaliser.normalise(&(&noise + &design.row(1) * 3.0)).is_none());
            assert!(normaliser.normalise(&noise.mapv(libm::tanh)).is_none());
        }
    }

    #[test]
    fn added_effects_keep_their_size_under_any_noise() {
        let (design, hidden, noise) = draws(1);
        let (normaliser, known) =
            (Normaliser::new(design.view()).unwrap(), design.row(1).to_owned());
        let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
        let heavy = noise.mapv(|_| random.sample(StudentT::new(2.0).unwrap()));
        let mut mistyped = noise.clone();
        mistyped[7] = 1e6;
        for (noise, grain) in [(noise.mapv(exp), 1e-9), (heavy, 1e-9), (mistyped, 0.2)] {
            let values = ((noise + &known * 2.0 + &hidden * 0.25) / grain).round() * grain;
            let (transform, normal) = normaliser.normalise(&values).unwrap();
            assert!(transform == Transform::Residuals && !normaliser.has_heavy_tails(&normal));
            let effects = [slope(&known, &normal), slope(&hidden, &normaliser.residuals(&normal))];
            assert!(
                (effects[0] - 2.0).abs() < 0.04 && (effects[1] - 0.25).abs() < 0.04,
                "{effects:?}"
            );
        }
    }

    #[test]
    fn a_multiplied_trait_is_as_good_as_its_logarithm_and_keeps_its_mean_effects() {
        let (design, hidden, noise) = draws(3);
        let logs = noise + &design.row(1) * 0.5 + &hidden * 0.2;
        let values = logs.mapv(exp);
        let (transform, normal) =
            Normaliser::new(design.view()).unwrap().normalise(&values).unwrap();
        assert_eq!(transform, Transform::Trait);
        assert!(slope(&logs, &normal) * slope(&normal, &logs) > 0.999);
        assert!((slope(&hidden, &normal) / slope(&hidden, &values) - 1.0).abs() < 0.1);
        assert!((normal.mean().unwrap() / values.mean().unwrap() - 1.0).abs() < 0.01);
    }
}
