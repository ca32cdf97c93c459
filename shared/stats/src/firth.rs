//! One variant's effect beside a fitted model, where a single scoring step would be rough.
//!
//! With the design projected out of x, and everything else held at its estimate, Firth's penalised
//! likelihood gives the a and t of `link(E y) = eta + a + t x`. The mixed model's score s and variance v
//! hold the part that the random effects have taken, which the plain score `u = x'(y - mu)` lacks:
//!
//! ```text
//! beta = t + s / v - u / x'W x        var(beta) = var(t) + 1 / v - 1 / x'W x
//! ```
//!
//! For a small effect these are `s / v` and `1 / v`.

use fineloci_simd::{LANES, dot, exp, largest, vectorised};
use serde::{Deserialize, Serialize};

use crate::{Policy, ScoreModel};

const MAX_STEPS: usize = 60;
/// The most that one step moves anyone on the link scale.
const MAX_MOVE: f64 = 3.0;
/// A step of this many standard errors is the last.
const TOLERANCE: f64 = 0.01;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Refitted {
    pub beta: f64,
    pub standard_error: f64,
}

/// Tells from a variant's frequency and score alone whether its step is rough.
pub struct Roughness {
    mean_weight: f64,
    /// The third cumulant of the trait over its second.
    skew: f64,
}

impl Roughness {
    pub fn new(model: &ScoreModel) -> Self {
        let total: f64 = model.weights.iter().sum();
        let thirds = model.means.iter().map(|&mean| 2.0 * model.family.firth_shift(mean));
        Self {
            mean_weight: total / model.weights.len() as f64,
            skew: thirds.zip(&model.weights).map(|(skew, weight)| skew * weight).sum::<f64>()
                / total,
        }
    }

    /// By the next two terms of the step's series. `squares` is the centred variant's `x'x`, and
    /// `inbreeding` the factor by which that exceeds Hardy-Weinberg's.
    pub fn is_rough(
        &self,
        (score, variance): (f64, f64),
        frequency: f64,
        squares: f64,
        inbreeding: f64,
    ) -> bool {
        let (information, reach) = (self.mean_weight * squares, inbreeding.max(1.0));
        let step = score / information;
        let second =
            self.skew * reach * (1.0 - 2.0 * frequency) * (step * step - 1.0 / information);
        let third = reach * reach * step.abs() * (step * step + 3.0 / information);
        (second.abs() / 2.0 + third / 6.0) * variance.sqrt() > Policy::MAX_STEP_ERROR
    }
}

/// Sums over people at one (a, t), each times `1, x, x², ...`.
struct Sums {
    /// Of the rise in the mean.
    rise: [f64; 2],
    weight: [f64; 3],
    /// Of the weight's slope.
    third: [f64; 4],
}

/// A mean, once its link has risen by this much.
#[inline(always)]
fn tilted(mean: f64, rise: f64, saturation: f64) -> f64 {
    let raised = mean * exp(rise);
    raised / (1.0 + saturation * (raised - mean))
}

impl ScoreModel {
    /// The effect of x, a binary or count trait's variant that has this score and variance in the mixed model.
    pub fn refit(&self, x: &mut [f64], score: f64, variance: f64) -> Refitted {
        let absorbed = (1.0 / variance - 1.0 / self.project(x)).max(0.0);
        let (plain, ([_, slope], spread)) = (dot(x, &self.deviations), self.maximise(x));
        Refitted {
            beta: slope + absorbed * plain + (score - plain) / variance,
            standard_error: (spread + absorbed).sqrt(),
        }
    }

    /// Twice the log likelihood ratio of each rival, in the place of a lead that has this effect in the
    /// model and this variance of its score. `None` for a quantitative trait.
    ///
    /// The random effects stay at their estimates, which overstates the evidence where they could have
    /// taken the lead's part. So all ratios shrink by as much as that widens the lead's error.
    pub fn likelihood_ratios(
        &self,
        mut lead: Vec<f64>,
        (effect, variance): (f64, f64),
        rivals: impl Iterator<Item = Vec<f64>>,
    ) -> Option<Vec<f64>> {
        let without = (!self.family.is_linear()).then(|| self.without(&lead, effect))?;
        let ratio = |mut x: Vec<f64>| {
            without.project(&mut x);
            let (at, deviations) = (without.maximise(&x).0, &without.deviations);
            let gain = at[0] * deviations.iter().sum::<f64>() + at[1] * dot(&x, deviations);
            (2.0 * (gain - without.cumulant_function(&x, at))).max(0.0)
        };
        let own = ratio(lead.clone());
        let absorbed = (1.0 / variance - 1.0 / self.project(&mut lead)).max(0.0);
        Some(rivals.map(|x| ratio(x) / (1.0 + absorbed * own / (effect * effect))).collect())
    }

    /// With this effect of x taken out, and an intercept alone fitted again.
    fn without(&self, x: &[f64], effect: f64) -> Self {
        let (mut intercept, total) = (0.0, self.deviations.iter().sum::<f64>());
        for _ in 0..MAX_STEPS {
            let Sums { rise, weight, .. } = self.sums(x, [intercept, -effect]);
            let step = (total - rise[0]) / weight[0];
            intercept += step.clamp(-1.0, 1.0);
            if step * step * weight[0] < TOLERANCE * TOLERANCE {
                break;
            }
        }
        let saturation = self.family.saturation();
        let mean = |(x, &mean): (&f64, &f64)| tilted(mean, intercept - effect * x, saturation);
        self.with_means(x.iter().zip(&self.means).map(mean).collect())
    }

    /// Firth's a and t, and the variance of t.
    fn maximise(&self, x: &[f64]) -> ([f64; 2], f64) {
        let scores = [self.deviations.iter().sum(), dot(x, &self.deviations)];
        let (reach, mut at, mut spread) = (largest(x), [0.0; 2], f64::NAN);
        let (mut most, mut last) = (MAX_MOVE, 0.0);
        for _ in 0..MAX_STEPS {
            let Sums { rise, weight, third } = self.sums(x, at);
            let determinant = weight[0] * weight[2] - weight[1] * weight[1];
            let inverse = [weight[2], -weight[1], weight[0]].map(|it| it / determinant);
            let [own, slope] = [0, 1].map(|power| {
                let leverages = inverse[0] * third[power]
                    + 2.0 * inverse[1] * third[power + 1]
                    + inverse[2] * third[power + 2];
                scores[power] - rise[power] + leverages / 2.0
            });
            let step =
                [inverse[0] * own + inverse[1] * slope, inverse[1] * own + inverse[2] * slope];
            let size = step[0].abs() + step[1].abs() * reach;
            if step[1] * last < 0.0 {
                most = most.min(last.abs() * reach + step[0].abs()) / 2.0;
            }
            let share = (most / size).min(1.0);
            (at, spread) = ([at[0] + share * step[0], at[1] + share * step[1]], inverse[2]);
            last = share * step[1];
            if own * step[0] + slope * step[1] < TOLERANCE * TOLERANCE {
                break;
            }
        }
        (at, spread)
    }

    fn cumulant_function(&self, x: &[f64], [a, t]: [f64; 2]) -> f64 {
        let term = |(x, &mean): (&f64, &f64)| self.family.cumulant_function(mean, a + t * x);
        x.iter().zip(&self.means).map(term).sum()
    }

    fn sums(&self, x: &[f64], [a, t]: [f64; 2]) -> Sums {
        let saturation = self.family.saturation();
        let ((x, x_rest), (means, means_rest)) = (x.as_chunks(), self.means.as_chunks());
        let padded = |rest: &[f64]| -> [f64; LANES] {
            std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(0.0))
        };
        let last = (padded(x_rest), padded(means_rest));
        let lanes = vectorised(
            #[inline(always)]
            || {
                let mut sums = [[0.0; LANES]; 9];
                for chunk in 0..=x.len() {
                    let (x, means) =
                        x.get(chunk).zip(means.get(chunk)).unwrap_or((&last.0, &last.1));
                    for lane in 0..LANES {
                        let (x, mean) = (x[lane], means[lane]);
                        let tilted = tilted(mean, a + t * x, saturation);
                        let (rise, weight) = (tilted - mean, tilted * (1.0 - saturation * tilted));
                        let (third, square) = (weight * (1.0 - 2.0 * saturation * tilted), x * x);
                        sums[0][lane] += rise;
                        sums[1][lane] += rise * x;
                        sums[2][lane] += weight;
                        sums[3][lane] += weight * x;
                        sums[4][lane] += weight * square;
                        sums[5][lane] += third;
                        sums[6][lane] += third * x;
                        sums[7][lane] += third * square;
                        sums[8][lane] += third * square * x;
                    }
                }
                sums
            },
        );
        let [r0, r1, w0, w1, w2, t0, t1, t2, t3] = lanes.map(|lanes| lanes.iter().sum());
        Sums { rise: [r0, r1], weight: [w0, w1, w2], third: [t0, t1, t2, t3] }
    }
}

#[cfg(test)]
mod tests {
    use libm::log;
    use ndarray::{Array1, Array2};
    use proptest::prelude::*;

    use super::*;
    use crate::Family;

    /// The refit of a table of carriers and others, each as (cases, controls).
    fn refit(table: [(usize, usize); 2], absorbed: f64) -> (Refitted, f64) {
        let group = |(x, (cases, controls)): (f64, (usize, usize))| {
            (0..cases + controls).map(move |person| (x, f64::from(person < cases)))
        };
        let (mut x, y): (Vec<_>, Vec<_>) =
            [1.0, 0.0].into_iter().zip(table).flat_map(group).unzip();
        let (people, y) = (x.len(), Array1::from(y));
        let means = Array1::from_elem(people, y.sum() / people as f64);
        let (design, deviations) = (Array2::ones((1, people)), &y - &means);
        let model =
            ScoreModel::new(Family::Binary, &means, &deviations, 1.0, design.view()).unwrap();
        let score = dot(&x, &model.deviations);
        let information = model.project(&mut x);
        (model.refit(&mut x, score, 1.0 / (1.0 / information + absorbed)), score)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        /// For a table, Firth's estimate adds a half to each cell.
        #[test]
        fn a_table_gets_haldanes_odds_ratio(
            a in 0..40usize, b in 0..40usize, c in 0..300usize, d in 0..3000usize
        ) {
            prop_assume!(a + b > 0 && c + d > 0 && a + c > 0 && b + d > 0);
            let (Refitted { beta, standard_error, .. }, _) = refit([(a, b), (c, d)], 0.0);
            let [a, b, c, d] = [a, b, c, d].map(|cell| cell as f64 + 0.5);
            prop_assert!((beta - log(a * d / (b * c))).abs() < 0.02 * standard_error, "{beta}");
        }
    }

    #[test]
    fn a_small_effect_gets_the_mixed_models_step() {
        let (refitted, score) = refit([(5100, 4900), (5000, 5000)], 4e-4);
        let variance = 1.0 / (1.0 / 1250.0 + 4e-4);
        assert!((refitted.beta / (score / variance) - 1.0).abs() < 1e-3);
        assert!((refitted.standard_error * variance.sqrt() - 1.0).abs() < 1e-3);
    }

    #[test]
    fn a_perfect_fit_explains_the_whole_deviance() {
        let deviance = -2.0 * (100.0 * log(0.1) + 900.0 * log(0.9));
        // A fit in which carrying adds 10 to the log odds.
        let y = Array1::from_shape_fn(1000, |person| f64::from(person < 100));
        let (x, means) = ((&y - 0.1).to_vec(), y.mapv(|it| crate::logistic(10.0 * it - 5.0)));
        let design = Array2::ones((1, 1000));
        let model = ScoreModel::new(Family::Binary, &means, &(&y - &means), 1.0, design.view());
        let rivals = [x.clone()].into_iter();
        let chi_square = model.unwrap().likelihood_ratios(x, (10.0, 1e9), rivals).unwrap()[0];
        // Firth's fit stops half a person short of perfect in each group.
        assert!((chi_square - (deviance - 2.0)).abs() < 0.1, "{chi_square}");
    }
}
