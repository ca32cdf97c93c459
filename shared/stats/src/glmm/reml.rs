//! Average-information REML for the kappas.
//!
//! Each step solves a linear model for `alpha = P y*`, then sets
//!
//! ```text
//! kappa += I^-1 (alpha' K_i alpha - tr(P K_i)),    I_ij = alpha' K_i P K_j alpha
//! ```
//!
//! Plain steps oscillate on overdispersed counts, so they are damped.

use fineloci_linalg::inverse;
use ndarray::{Array1, Array2, Axis, Zip};

use super::{Covariance, Effect, FitError};

/// The least residual variance, over the trait's or over Poisson's. It keeps H invertible where K is singular.
pub(crate) const MIN_RESIDUAL: f64 = 1e-4;
/// The share of the residual variance that one step may take away.
pub(super) const MAX_FALL: f64 = 0.8;

/// The solution of one linearised model.
pub(super) struct Solution {
    pub residual: Array1<f64>,
    pub coefficients: Array1<f64>,
    pub score: Array1<f64>,
    pub information: Array2<f64>,
    /// `P K_i alpha`: how fast the residual falls as each kappa rises.
    pub slopes: Array2<f64>,
}

impl Solution {
    /// The kappas' standard errors, times `unit`. I is twice their information.
    pub fn errors(&self, unit: f64) -> Option<Vec<f64>> {
        let covariance = inverse(self.information.view()).ok()?;
        Some(covariance.diag().iter().map(|it| unit * (2.0 * it).sqrt()).collect())
    }
}

pub(super) trait StepSolver {
    /// The change in a step below which a fit has converged, and the most steps that it may take.
    fn limits(&self) -> (f64, usize);
    /// While the last `change` is large, a rough solution will do.
    fn solve(
        &mut self,
        covariance: &Covariance,
        working: &Array1<f64>,
        change: f64,
    ) -> Result<Solution, FitError>;
}

/// A trait as REML sees it: a linear model, which may move along with the kappas.
pub(super) trait Linearisation {
    /// The steps that are taken whole before damping begins.
    const FREE_STEPS: usize = 0;
    /// y*, and the part of H's diagonal that no kappa scales. `None` gives up the fit.
    fn linearise(&mut self) -> Result<Option<[Array1<f64>; 2]>, FitError>;
    /// The kappas' step, and the size of the whole change.
    fn propose(
        &mut self,
        covariance: &Covariance,
        working: &Array1<f64>,
        solution: &Solution,
    ) -> Result<(Array1<f64>, f64), FitError>;

    /// Whether a fit that has converged frees another parameter, and goes on.
    fn reopens(&mut self, _kappa: &[f64], _: &Solution) -> bool {
        false
    }

    /// Moves along with the kappas, which take `factor` times what it leaves of `step`.
    fn advance(&mut self, _step: &mut Array1<f64>, _factor: f64, _: &Solution) {}
}

pub(super) struct Estimated {
    pub kappa: Vec<f64>,
    pub working: Array1<f64>,
    pub solution: Solution,
    pub converged: bool,
    pub steps: usize,
}

pub(super) fn estimate<L: Linearisation>(
    effects: &[Effect],
    mut kappa: Vec<f64>,
    model: &mut L,
    solver: &mut dyn StepSolver,
) -> Result<Option<Estimated>, FitError> {
    let (tolerance, max_steps) = solver.limits();
    let (mut damping, mut change, mut steps) = (Damping::new(kappa.len()), 1.0, 0);
    while let Some([working, noise]) = model.linearise()? {
        steps += 1;
        let covariance = Covariance { effects, kappa: kappa.clone(), noise };
        let solution = solver.solve(&covariance, &working, change)?;
        let was_precise = change < 100.0 * tolerance.max(1e-4);
        let mut step;
        (step, change) = model.propose(&covariance, &working, &solution)?;
        let converged = change < tolerance && was_precise;
        if converged && steps < max_steps && model.reopens(&kappa, &solution) {
            change = 1.0;
            continue;
        }
        if converged || steps == max_steps {
            return Ok(Some(Estimated { kappa, working, solution, converged, steps }));
        }
        let factor = if steps <= L::FREE_STEPS { 1.0 } else { damping.factor(&step) };
        model.advance(&mut step, factor, &solution);
        Zip::from(&mut kappa)
            .and(&step)
            .for_each(|kappa, step| *kappa = (*kappa + factor * step).max(0.0));
    }
    Ok(None)
}

/// Newton's step for the kappas that are not held at zero, cut off at zero and at a few times their size.
pub(super) fn kappa_step(kappa: &[f64], solution: &Solution) -> Result<Array1<f64>, FitError> {
    let is_free = |&i: &usize| {
        (kappa[i] > 0.0 || solution.score[i] > 0.0) && solution.information[(i, i)] > 1e-12
    };
    let free: Vec<_> = (0..kappa.len()).filter(is_free).collect();
    let mut information = solution.information.select(Axis(0), &free).select(Axis(1), &free);
    // Two effects with the same covariance share their step.
    information.diag_mut().mapv_inplace(|value| value * (1.0 + 1e-6));
    let moves = inverse(information.view())?.dot(&solution.score.select(Axis(0), &free));
    let mut step = Array1::zeros(kappa.len());
    for (&i, &amount) in free.iter().zip(&moves) {
        step[i] = amount.clamp(-kappa[i], 2.0 + 2.0 * kappa[i]);
    }
    if step.sum().is_finite() { Ok(step) } else { Err(FitError::Diverged) }
}

/// Halves the kappas' step when it reverses, and lets it recover while it holds its course.
struct Damping {
    factor: f64,
    last: Array1<f64>,
}

impl Damping {
    fn new(effects: usize) -> Self {
        Self { factor: 1.0, last: Array1::zeros(effects) }
    }

    fn factor(&mut self, step: &Array1<f64>) -> f64 {
        let persistence = step.dot(&self.last) / self.last.dot(&self.last);
        if persistence < -0.5 {
            self.factor = (self.factor / 2.0).max(0.05);
        } else if persistence > 0.5 && persistence < 1.0 {
            self.factor = (self.factor * 1.25).min(1.0);
        }
        self.last.assign(step);
        self.factor
    }
}
