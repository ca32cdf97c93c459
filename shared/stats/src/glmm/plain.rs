//! Models with no kinship, where H is diagonal: `1 / W`, and for counts perhaps an overdispersion.

use fineloci_linalg::{fixed_order, inverse, product};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::{
    Covariance, Effect, FitError, MixedModel,
    reml::{Solution, StepSolver},
};
use crate::Family;

/// A fit with no random effect, and the weighted least squares that stands for it.
pub struct PlainFit {
    pub coefficients: Vec<f64>,
    /// The overdispersion, if that was fitted.
    pub kappa: Vec<f64>,
    /// Under 1 if that found the counts underdispersed instead.
    pub dispersion: f64,
    pub means: Array1<f64>,
    /// y*, up to a part that the design explains.
    pub working: Array1<f64>,
    pub weights: Array1<f64>,
    pub firth: bool,
    pub converged: bool,
}

impl PlainFit {
    pub fn new(
        family: Family,
        values: &[f64],
        offset: &[f64],
        design: ArrayView2<f64>,
    ) -> Result<Self, FitError> {
        if family.is_linear() {
            let working = &ArrayView1::from(values) - &ArrayView1::from(offset);
            let coefficients =
                inverse(product(design, design.t()).view())?.dot(&design.dot(&working));
            return Ok(Self {
                means: coefficients.dot(&design) + ArrayView1::from(offset),
                coefficients: coefficients.to_vec(),
                kappa: Vec::new(),
                dispersion: 1.0,
                working,
                weights: Array1::ones(values.len()),
                firth: false,
                converged: true,
            });
        }
        let fit = MixedModel::new(family, values.to_vec(), offset.to_vec(), Vec::new())
            .fit(design, None)?;
        Ok(Self {
            means: fit.means(family),
            weights: 1.0 / fit.noise(family),
            coefficients: fit.coefficients,
            kappa: fit.kappa,
            dispersion: 1.0,
            working: fit.working,
            firth: fit.firth,
            converged: fit.converged,
        })
    }

    /// Takes a count's scores from a model with a log-normal effect for each person, in which a few
    /// large counts have no great sway.
    ///
    /// That model's own weights grow with each person's count, so they would not do for a regression
    /// that estimates its noise. These have their total, and depend on the design alone.
    pub fn overdispersed(
        self,
        family: Family,
        values: &[f64],
        offset: &[f64],
        design: ArrayView2<f64>,
    ) -> Result<Self, FitError> {
        let model =
            MixedModel::new(family, values.to_vec(), offset.to_vec(), vec![Effect::Identity]);
        let fit = model.fit(design, None)?;
        let mut weights = 1.0 / (1.0 / &self.means + fit.kappa[0]);
        weights *= (1.0 / (fit.noise(family) + fit.kappa[0])).sum() / weights.sum();
        let converged = self.converged && fit.converged;
        let (kappa, dispersion, working) = (fit.kappa, fit.dispersion, fit.residual / &weights);
        Ok(Self { kappa, dispersion, working, weights, converged, ..self })
    }
}

/// Holds the design. Workers fit with it too.
pub(super) struct PlainSolver<'a>(pub ArrayView2<'a, f64>);

impl PlainSolver<'_> {
    pub fn suits(effects: &[Effect]) -> bool {
        matches!(effects, [] | [Effect::Identity])
    }
}

impl StepSolver for PlainSolver<'_> {
    fn limits(&self) -> (f64, usize) {
        (1e-8, 200)
    }

    fn solve(
        &mut self,
        covariance: &Covariance,
        working: &Array1<f64>,
        _: f64,
    ) -> Result<Solution, FitError> {
        let weights = 1.0 / (&covariance.noise + covariance.kappa.iter().sum::<f64>());
        let root = fixed_order::inverse_root(fixed_order::gram(self.0, weights.view()).view())?;
        let spread = fixed_order::combine(root.t(), root.view());
        let explain = |values: &Array1<f64>| spread.dot(&self.0.dot(&(values * &weights)));
        let project = |values: &Array1<f64>| {
            let fitted = fixed_order::combine(explain(values).insert_axis(Axis(0)).view(), self.0);
            (values - fitted.remove_axis(Axis(0))) * &weights
        };

        let (residual, effects) = (project(working), covariance.kappa.len());
        let trace =
            || weights.sum() - (fixed_order::gram(self.0, weights.powi(2).view()) * &spread).sum();
        let slope = project(&residual);
        Ok(Solution {
            coefficients: explain(working),
            score: Array1::from_shape_fn(effects, |_| residual.dot(&residual) - trace()),
            information: Array2::from_elem((effects, effects), residual.dot(&slope)),
            slopes: Array2::from_shape_fn((effects, slope.len()), |at| slope[at.1]),
            residual,
        })
    }
}
