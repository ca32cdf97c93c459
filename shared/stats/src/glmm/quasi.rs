//! Penalised quasi-likelihood: after each step of REML, `eta = offset + y* - P y* / W`.
//!
//! Counts that vary less than Poisson's law allows hold their overdispersion at zero. Its equation then
//! estimates the dispersion phi of `var(y) = phi mu` instead, and H has `phi / W` for `1 / W`.

use ndarray::{Array1, ArrayView2};

use super::{
    Covariance, Effect, Fit, FitError, MixedModel, column_squares,
    reml::{self, Linearisation, MAX_FALL, MIN_RESIDUAL, Solution, StepSolver, kappa_step},
    weighted_basis,
};
use crate::Policy;

/// A weight below this means that the design separates the trait.
const SEPARATED: f64 = 1e-10;
const MAX_ETA_STEP: f64 = 3.0;

struct Quasi<'a> {
    model: &'a MixedModel<'a>,
    /// The design, if Firth's adjustment is made.
    firth: Option<ArrayView2<'a, f64>>,
    eta: Array1<f64>,
    dispersion: f64,
    /// The overdispersion's place, while its step moves the dispersion.
    borrowed: Option<usize>,
    weights: Array1<f64>,
    eta_step: Array1<f64>,
    last_eta_step: Array1<f64>,
}

impl MixedModel<'_> {
    /// `None` if the trait is separated and `firth` is off.
    pub(super) fn fit_quasi(
        &self,
        solver: &mut dyn StepSolver,
        design: ArrayView2<f64>,
        start: Option<&Fit>,
        firth: bool,
    ) -> Result<Option<Fit>, FitError> {
        let (eta, kappa) =
            start.map_or_else(|| self.cold_start(), |fit| (fit.eta.clone(), fit.kappa.clone()));
        let dispersion = start.map_or(1.0, |fit| fit.dispersion);
        let mut quasi = Quasi {
            model: self,
            firth: firth.then_some(design.reborrow()),
            last_eta_step: &eta * 0.0,
            eta,
            dispersion,
            borrowed: self.own_effect().filter(|_| dispersion < 1.0),
            weights: Array1::default(0),
            eta_step: Array1::default(0),
        };
        Ok(reml::estimate(&self.effects, kappa, &mut quasi, solver)?.map(|found| Fit {
            kappa: found.kappa,
            kappa_errors: found.solution.errors(1.0),
            dispersion: quasi.dispersion,
            coefficients: found.solution.coefficients.to_vec(),
            firth,
            converged: found.converged,
            steps: found.steps,
            working: found.working,
            residual: found.solution.residual,
            eta: quasi.eta,
        }))
    }

    fn cold_start(&self) -> (Array1<f64>, Vec<f64>) {
        let eta = self.family.start(&self.values);
        let overdispersion = (&eta - &self.offset).var(0.0)
            - self.values.mapv(|count| 1.0 / (count + 0.5)).mean().unwrap_or(0.0);
        let kappa = |effect: &Effect| {
            if matches!(effect, Effect::Identity) { overdispersion.max(0.1) } else { 0.1 }
        };
        (eta, self.effects.iter().map(kappa).collect())
    }
}

impl Quasi<'_> {
    /// A unit of overdispersion adds as much to H as this much dispersion does.
    fn exchange(&self) -> f64 {
        self.weights.dot(&self.weights) / self.weights.sum()
    }

    fn eta_change(&self) -> f64 {
        self.eta_step.fold(0.0, |largest: f64, step| largest.max(step.abs()))
    }
}

impl Linearisation for Quasi<'_> {
    /// The first steps reverse as eta catches up, which is no oscillation.
    const FREE_STEPS: usize = 2;

    fn linearise(&mut self) -> Result<Option<[Array1<f64>; 2]>, FitError> {
        let MixedModel { family, values, offset, .. } = self.model;
        let means = self.eta.mapv(|eta| family.mean(eta));
        self.weights = means.mapv(|mean| family.weight(mean));
        let (weights, mut deviations) = (&self.weights, values - &means);
        if let Some(design) = self.firth {
            let leverages = column_squares(&weighted_basis(design, weights)?) * weights;
            deviations += &(leverages * means.mapv(|it| self.dispersion * family.firth_shift(it)));
        } else if weights.iter().any(|&weight| weight < SEPARATED) {
            return Ok(None);
        }
        Ok(Some([&self.eta - offset + deviations / weights, self.dispersion / weights]))
    }

    fn propose(
        &mut self,
        Covariance { kappa, noise, .. }: &Covariance,
        working: &Array1<f64>,
        solution: &Solution,
    ) -> Result<(Array1<f64>, f64), FitError> {
        self.eta_step = &self.model.offset + working - &solution.residual * noise - &self.eta;
        if !self.eta_step.sum().is_finite() {
            return Err(FitError::Diverged);
        }
        let (mut room, dispersion, weights) = (kappa.clone(), self.dispersion, &self.weights);
        if let Some(own) = self.borrowed {
            room[own] = (MAX_FALL * dispersion).min(dispersion - MIN_RESIDUAL) / self.exchange();
        }
        let step = kappa_step(&room, solution)?;
        // Large counts have so little noise of their own that a tiny kappa matters.
        let scale = kappa.iter().sum::<f64>()
            + dispersion * (4.0 * weights.len() as f64 / weights.sum()).min(1.0);
        let change = step.fold(self.eta_change(), |largest, step| largest.max(step.abs() / scale));
        Ok((step, change))
    }

    fn reopens(&mut self, kappa: &[f64], solution: &Solution) -> bool {
        let is_underdispersed = |&own: &usize| {
            let error = (2.0 * solution.information[(own, own)]).sqrt();
            kappa[own] == 0.0 && solution.score[own] < -Policy::UNDERDISPERSION_Z * error
        };
        if self.borrowed.is_some() {
            return false;
        }
        self.borrowed = self.model.own_effect().filter(is_underdispersed);
        self.borrowed.is_some()
    }

    fn advance(&mut self, step: &mut Array1<f64>, factor: f64, solution: &Solution) {
        // The slopes were solved under the dispersion before this step.
        let scale = factor * self.dispersion;
        if let Some(own) = self.borrowed {
            let rise = factor * std::mem::take(&mut step[own]) * self.exchange();
            self.dispersion = (self.dispersion + rise).clamp(MIN_RESIDUAL, 1.0);
            self.borrowed = self.borrowed.filter(|_| self.dispersion < 1.0);
        }
        // Left at the old kappas, eta would lag a step behind them, and they would oscillate.
        self.eta_step += &(step.dot(&solution.slopes) * scale / &self.weights);
        let stride = self.firth.map_or(1.0, |_| stride(&self.eta_step, &self.last_eta_step));
        let stride = stride.min(MAX_ETA_STEP / self.eta_change());
        self.eta.scaled_add(stride, &self.eta_step);
        self.last_eta_step = std::mem::take(&mut self.eta_step);
    }
}

/// The multiple of a step to take. Beside a variant that separates the trait, Firth's likelihood is nearly
/// flat along the covariates, and steps that shrink slowly along one line are summed as a geometric series.
fn stride(step: &Array1<f64>, last: &Array1<f64>) -> f64 {
    const MIN_COSINE_SQUARED: f64 = 0.99;
    const MAX_STRIDE: f64 = 20.0;
    let (overlap, ratio) = (step.dot(last), step.dot(last) / last.dot(last));
    let is_straight = ratio * overlap > MIN_COSINE_SQUARED * step.dot(step);
    if is_straight && ratio > 0.0 { (1.0 - ratio).max(1.0 / MAX_STRIDE).recip() } else { 1.0 }
}
