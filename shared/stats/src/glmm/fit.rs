//! A fitted mixed model, and the choice of how it is fitted.

use ndarray::{Array1, ArrayView2};
use serde::{Deserialize, Serialize};

use super::{
    Effect, FitError, MixedModel, PackedDesign, dense::DenseSolver, plain::PlainSolver,
    reml::StepSolver, spectral::SpectralSolver,
};
use crate::{Family, ScoreModel};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fit {
    /// One for each random effect.
    pub kappa: Vec<f64>,
    /// Their standard errors, unless the data cannot tell two effects apart.
    pub kappa_errors: Option<Vec<f64>>,
    /// phi, which is under 1 for underdispersed counts alone.
    pub dispersion: f64,
    /// One for each row of the design, and then for each packed column.
    pub coefficients: Vec<f64>,
    /// Whether Firth's adjustment was needed.
    pub firth: bool,
    pub converged: bool,
    pub steps: usize,
    /// y*.
    pub working: Array1<f64>,
    /// `P y*`.
    pub residual: Array1<f64>,
    pub(super) eta: Array1<f64>,
}

impl Fit {
    pub fn means(&self, family: Family) -> Array1<f64> {
        self.eta.mapv(|eta| family.mean(eta))
    }

    pub(crate) fn noise(&self, family: Family) -> Array1<f64> {
        match family.is_linear() {
            true => Array1::zeros(self.eta.len()),
            false => self.eta.mapv(|eta| self.dispersion / family.weight(family.mean(eta))),
        }
    }
}

impl MixedModel<'_> {
    /// Fits a design, starting from an earlier fit if there is one.
    pub fn fit(&self, design: ArrayView2<f64>, start: Option<&Fit>) -> Result<Fit, FitError> {
        self.fit_with(design, None, start)
    }

    /// The same with further columns, whose coefficients come last. They need a spectral basis.
    pub fn fit_with(
        &self,
        design: ArrayView2<f64>,
        packed: Option<&dyn PackedDesign>,
        start: Option<&Fit>,
    ) -> Result<Fit, FitError> {
        if self.family.is_linear() {
            return self.fit_linear(&mut *self.solver(design, packed)?, design, start);
        }
        let attempt = |start: Option<&Fit>, firth| {
            self.fit_quasi(&mut *self.solver(design, packed)?, design, start, firth)
        };
        match attempt(start, false) {
            Ok(Some(fit)) if fit.converged => Ok(fit),
            Err(error @ FitError::Operator(_)) => Err(error),
            plain => match (attempt(None, true), plain) {
                (Ok(Some(adjusted)), Ok(Some(plain))) if !adjusted.converged => Ok(plain),
                (adjusted, _) => adjusted?.ok_or(FitError::Diverged),
            },
        }
    }

    /// What one more variant is judged against, beside a fit of this design.
    pub fn score_model(&self, fit: &Fit, design: ArrayView2<f64>) -> Result<ScoreModel, FitError> {
        let means = fit.means(self.family);
        let deviations = match self.family.is_linear() {
            true => fit.residual.clone(),
            false => &self.values - &means,
        };
        ScoreModel::new(self.family, &means, &deviations, fit.dispersion, design)
    }

    /// The place of the effect that gives each person a variance of their own.
    pub(super) fn own_effect(&self) -> Option<usize> {
        self.effects.iter().position(|effect| matches!(effect, Effect::Identity))
    }

    fn solver<'s, 'd: 's>(
        &'s self,
        design: ArrayView2<'d, f64>,
        packed: Option<&'s dyn PackedDesign>,
    ) -> Result<Box<dyn StepSolver + 's>, FitError> {
        Ok(match &self.spectrum {
            None if PlainSolver::suits(&self.effects) => Box::new(PlainSolver(design.reborrow())),
            None => Box::new(DenseSolver::new(&self.effects, design)?),
            Some(spectrum) => Box::new(SpectralSolver::new(spectrum, design.reborrow(), packed)),
        })
    }
}
