//! The linear mixed model, `y = offset + X b + sum(a_i)`, by average-information REML.
//!
//! The residual is one of the effects a_i. The steps are taken on the least-squares residual of y,
//! divided by its standard deviation s, so neither the trait's origin nor its unit can reach them.
//! The fit is then put back on the trait's own scale: b by s, the kappas by s², and `P y` by 1 / s.

use fineloci_linalg::{inverse, product};
use ndarray::{Array1, ArrayView2};

use super::{
    Covariance, Fit, FitError, MixedModel,
    reml::{
        self, Estimated, Linearisation, MAX_FALL, MIN_RESIDUAL, Solution, StepSolver, kappa_step,
    },
};

/// With less than this share of the trait's variance left, what is left is rounding.
const MIN_UNEXPLAINED: f64 = 1e-14;

impl MixedModel<'_> {
    pub(super) fn fit_linear(
        &self,
        solver: &mut dyn StepSolver,
        design: ArrayView2<f64>,
        start: Option<&Fit>,
    ) -> Result<Fit, FitError> {
        let people = self.values.len();
        let mut working = &self.values - &self.offset;
        let mean = working.sum() / people as f64;
        working -= mean;
        let estimator = inverse(product(design, design.t()).view())?;
        let least_squares = |vector: &Array1<f64>| estimator.dot(&design.dot(vector));
        let plain = least_squares(&working);
        let left = &working - plain.dot(&design);
        if left.dot(&left) <= MIN_UNEXPLAINED * working.dot(&working) {
            return Err(FitError::Explained);
        }
        let variance = left.dot(&left) / people.saturating_sub(design.nrows()).max(1) as f64;
        let (unit, standardised) = (variance.sqrt(), left / variance.sqrt());

        let own = self.own_effect().ok_or(FitError::Singular)?;
        let kappa = self.linear_start(own, start.map(|fit| &fit.kappa[..]), variance);
        let mut linear = Linear { standardised, own };
        let Estimated { kappa, solution, converged, steps, .. } =
            reml::estimate(&self.effects, kappa, &mut linear, solver)?.ok_or(FitError::Diverged)?;
        let kappa_errors = solution.errors(variance);
        let (mut coefficients, taken) =
            (solution.coefficients * unit, plain + least_squares(&Array1::ones(people)) * mean);
        coefficients.iter_mut().zip(taken).for_each(|(it, taken)| *it += taken);
        Ok(Fit {
            kappa: kappa.iter().map(|kappa| kappa * variance).collect(),
            kappa_errors,
            dispersion: 1.0,
            coefficients: coefficients.to_vec(),
            firth: false,
            converged,
            steps,
            working,
            eta: &self.values - &solution.residual * (kappa[own] * unit),
            residual: solution.residual / unit,
        })
    }

    /// Kappas over s². `own` is the residual's place.
    fn linear_start(&self, own: usize, earlier: Option<&[f64]>, variance: f64) -> Vec<f64> {
        let mut kappa =
            vec![0.3 / self.effects.len().saturating_sub(1).max(1) as f64; self.effects.len()];
        kappa[own] = 0.7;
        // A model that explains most of what the earlier one left is better started afresh.
        if let Some(earlier) = earlier.filter(|earlier| earlier[own] < 1.5 * variance) {
            kappa = earlier.iter().map(|kappa| kappa / variance).collect();
            kappa[own] = kappa[own].max(MIN_RESIDUAL);
        }
        kappa
    }
}

struct Linear {
    standardised: Array1<f64>,
    /// The residual's place among the effects.
    own: usize,
}

impl Linearisation for Linear {
    fn linearise(&mut self) -> Result<Option<[Array1<f64>; 2]>, FitError> {
        Ok(Some([self.standardised.clone(), Array1::zeros(self.standardised.len())]))
    }

    fn propose(
        &mut self,
        Covariance { kappa, .. }: &Covariance,
        _: &Array1<f64>,
        solution: &Solution,
    ) -> Result<(Array1<f64>, f64), FitError> {
        let (own, mut room) = (self.own, kappa.clone());
        room[own] = if kappa[own] > 1.01 * MIN_RESIDUAL { kappa[own] - MIN_RESIDUAL } else { 0.0 };
        let mut step = kappa_step(&room, solution)?;
        step[own] = step[own].max(-MAX_FALL * kappa[own]);
        // A small residual variance is all that tells near copies apart, so it is judged by its own size.
        let scale = |effect| if effect == own { kappa[own] } else { kappa.iter().sum() };
        let changes = step.iter().enumerate().map(|(effect, step)| step.abs() / scale(effect));
        let change = changes.fold(0.0, f64::max);
        Ok((step, change))
    }
}
