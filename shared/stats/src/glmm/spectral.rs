//! The linearised model through products with each K, preconditioned by their sketches S.
//!
//! With Q the P of the sketched model, and fixed random signs z,
//!
//! `tr(P K) = tr(Q S) + E[z'P K z - z'Q S z - z'(first-order terms in K - S) z]`.
//!
//! The first trace is exact. `K - S` has a zero diagonal, so the first-order terms average to zero,
//! and taking them out leaves so little noise that a few probes do the work of thousands.

use fineloci_linalg::product;
use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate, s};
use serde::{Deserialize, Serialize};

use super::{
    Covariance, Effect, FitError, PackedDesign, column_squares,
    conjugate::{self, Iterates, row_dots},
    reml::{Solution, StepSolver},
    sketch::{Sketch, signs},
    woodbury::Woodbury,
};

/// The steps of a fit after which it is solved more carefully.
const PATIENCE: usize = 12;
/// After a smaller change, the information is as it was.
const NEARBY: f64 = 0.03;
/// What iterative solves know of the random effects beforehand.
#[derive(Clone, Serialize, Deserialize)]
pub struct SpectralBasis {
    sketches: Vec<Sketch>,
    probes: Array2<f64>,
    /// `K z` for each effect.
    probe_images: Vec<Array2<f64>>,
}

impl SpectralBasis {
    /// Finds `rank` eigenpairs of each effect. `keys` are random numbers that follow each person.
    pub fn new(effects: &[Effect], keys: &[u64], rank: usize) -> Result<Self, FitError> {
        Self::with_first_factor(effects, keys, rank, None)
    }

    /// As [`new`](Self::new), where the first effect's leading factor may be known.
    pub fn with_first_factor(
        effects: &[Effect],
        keys: &[u64],
        rank: usize,
        mut factor: Option<Array2<f64>>,
    ) -> Result<Self, FitError> {
        let sketch = |effect: &Effect| match factor.take() {
            Some(factor) => Ok(Sketch::with_factor(factor, effect.diagonal(keys.len())?)),
            None => Sketch::new(effect, keys, rank),
        };
        let probes = signs(keys, 2, Self::probes(keys.len()));
        Ok(Self {
            sketches: effects.iter().map(sketch).collect::<Result<_, _>>()?,
            probe_images: effects
                .iter()
                .map(|effect| effect.apply(probes.view()))
                .collect::<Result<_, _>>()?,
            probes,
        })
    }

    /// Traces are noisier in small cohorts, where probes are also cheap.
    pub fn probes(people: usize) -> usize {
        (100_000 / people.max(1)).clamp(5, 127)
    }

    /// Enough vectors to fill the kernels. In a large cohort their arrays are most of the memory.
    pub fn solved_together(people: usize) -> usize {
        const LARGE: usize = 1 << 16;
        if people < LARGE { 48 } else { 24 }
    }

    /// The first effect's, as [`Effect::leading_factor`] gives it.
    pub fn leading_factor(&self) -> &Array2<f64> {
        &self.sketches[0].factor
    }

    /// Q, with at most `rank` of the first effect's eigenvectors, and its D as `round` leaves it.
    pub(super) fn approximate(
        &self,
        covariance: &Covariance,
        design: ArrayView2<f64>,
        rank: usize,
        round: impl FnOnce(Array1<f64>) -> Array1<f64>,
    ) -> Result<Woodbury, FitError> {
        let (mut variances, mut parts) = (covariance.noise.clone(), Vec::new());
        let ranks = [rank].into_iter().chain(std::iter::repeat(usize::MAX));
        for ((&kappa, sketch), rank) in covariance.kappa.iter().zip(&self.sketches).zip(ranks) {
            if kappa > 0.0 {
                let (kept, rest) =
                    sketch.factor.view().split_at(Axis(0), rank.min(sketch.factor.nrows()));
                variances.scaled_add(kappa, &(column_squares(&rest.to_owned()) + &sketch.rest));
                parts.push((kappa.sqrt(), kept));
            }
        }
        Woodbury::new(round(variances.mapv(f64::recip)), &parts, design)
    }
}

pub(super) struct SpectralSolver<'a> {
    spectrum: &'a SpectralBasis,
    design: ArrayView2<'a, f64>,
    /// For y*, then each probe.
    iterates: Iterates<'a>,
    /// `S z` for each effect.
    sketched: Vec<Array2<f64>>,
    /// For each effect, every person's `z (K - S) z`, averaged over probes.
    misses: Vec<Array1<f64>>,
    solves: usize,
    /// The last information that took solves of its own, and its slopes.
    solved: Option<[Array2<f64>; 2]>,
}

fn mean_products(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Array1<f64> {
    (&a * &b).sum_axis(Axis(0)) / a.nrows() as f64
}

impl<'a> SpectralSolver<'a> {
    pub fn new(
        spectrum: &'a SpectralBasis,
        design: ArrayView2<'a, f64>,
        packed: Option<&'a dyn PackedDesign>,
    ) -> Self {
        let probes = spectrum.probes.view();
        let sketched: Vec<_> =
            spectrum.sketches.iter().map(|sketch| sketch.apply(probes)).collect();
        let miss = |(image, sketched): (&Array2<f64>, &Array2<f64>)| {
            mean_products(probes, (image - sketched).view())
        };
        let misses = spectrum.probe_images.iter().zip(&sketched).map(miss).collect();
        Self {
            spectrum,
            design,
            iterates: Iterates::zeros((1 + probes.nrows(), probes.ncols()), sketched.len(), packed),
            sketched,
            misses,
            solves: 0,
            solved: None,
        }
    }

    /// `tr(P K)` of each effect, given `P z` and `Q z`.
    fn traces(
        &self,
        kappa: &[f64],
        approximate: &Woodbury,
        exact_probes: ArrayView2<f64>,
        sketched_probes: ArrayView2<f64>,
    ) -> Array1<f64> {
        let d = &approximate.diagonal;
        let own_diagonal = d - column_squares(&approximate.factor);
        let mut total_miss = Array1::zeros(d.len());
        kappa
            .iter()
            .zip(&self.misses)
            .for_each(|(&kappa, miss)| total_miss.scaled_add(kappa, miss));
        let trace = |(effect, sketch): (usize, &Sketch)| {
            let overlap = product(approximate.factor.view(), sketch.factor.t());
            let sketched = own_diagonal.dot(&sketch.rest) + d.dot(&column_squares(&sketch.factor))
                - column_squares(&overlap).sum();
            let sampled = mean_products(exact_probes, self.spectrum.probe_images[effect].view())
                .sum()
                - mean_products(sketched_probes, self.sketched[effect].view()).sum();
            // The terms are `D (K - S) - D (H - sketched H) D S`; products d_a h_b are taken to first order too.
            let h = d * &sketch.rest;
            let (mean_d, mean_h) = (d.sum() / d.len() as f64, h.sum() / d.len() as f64);
            let first_order = d.dot(&self.misses[effect])
                - (&h * mean_d + d * mean_h - mean_d * mean_h).dot(&total_miss);
            sketched + sampled - first_order
        };
        self.spectrum.sketches.iter().enumerate().map(trace).collect()
    }
}

impl StepSolver for SpectralSolver<'_> {
    fn limits(&self) -> (f64, usize) {
        (1e-3, 100)
    }

    fn solve(
        &mut self,
        covariance: &Covariance,
        working: &Array1<f64>,
        change: f64,
    ) -> Result<Solution, FitError> {
        // With a poor sketch, rough probes make the score wander, and Q makes the steps too short.
        let trouble = (2 * (self.solves / PATIENCE)).max(usize::from(self.iterates.is_overshot));
        let finest = [1e-2, 4e-3, 1e-3, 2e-4][trouble.min(3)];
        self.solves += 1;
        let approximate =
            self.spectrum.approximate(covariance, self.design, usize::MAX, |it| it)?;
        let targets =
            concatenate![Axis(0), working.view().insert_axis(Axis(0)), self.spectrum.probes];
        let tolerance = |row| {
            if row == 0 {
                (change * 0.03).clamp(1e-4, 1e-2)
            } else {
                (change * 0.2).clamp(finest, 0.1)
            }
        };
        let approximations = approximate.apply(targets.view());
        let targets = (targets.view(), row_dots(targets.view(), &approximations));
        let improved = self.iterates.improve(covariance, &approximate, targets, tolerance, true)?;

        let moved =
            Array2::from_shape_fn((self.misses.len(), working.len()), |(effect, person)| {
                self.iterates.products[effect][(0, person)]
            });
        let residual = improved.solutions.row(0).to_owned();
        // `a'K a` to second order, from `K x` for the nearby iterate x.
        let explained = moved.dot(&(&residual * 2.0 - self.iterates.solution(0)));
        let probes = s![1.., ..];
        let traces = self.traces(
            &covariance.kappa,
            &approximate,
            improved.solutions.slice(probes),
            approximations.slice(probes),
        );
        // The information sets only the pace, so Q mostly serves for P, and one solve for nearby steps.
        let with_information = |slopes: Array2<f64>| [product(slopes.view(), moved.t()), slopes];
        let [information, slopes] = match self.solved.take() {
            Some(last) if change < NEARBY && trouble < 2 => self.solved.insert(last).clone(),
            _ if trouble > 0 || self.iterates.is_overshot => {
                let slopes = conjugate::solve(covariance, &approximate, moved.view(), 0.1)?;
                self.solved.insert(with_information(slopes)).clone()
            }
            _ => with_information(approximate.apply(moved.view())),
        };
        Ok(Solution {
            coefficients: concatenate![
                Axis(0),
                approximate.coefficients(&improved.leftovers.row(0).to_owned()),
                self.iterates.coefficients.row(0)
            ],
            score: explained - traces,
            information,
            slopes,
            residual,
        })
    }
}
