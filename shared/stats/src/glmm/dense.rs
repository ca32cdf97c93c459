//! The linearised model by Cholesky factorisation of H, with exact traces. Cubic in people.

use fineloci_linalg::{inverse, inverse_root, product, subtract_product};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::{
    Covariance, Effect, FitError, column_squares,
    reml::{Solution, StepSolver},
};

fn matrices(effects: &[Effect], people: usize) -> Result<Vec<Array2<f64>>, FitError> {
    effects.iter().map(|effect| effect.dense(people)).collect()
}

fn total(covariance: &Covariance, matrices: &[Array2<f64>]) -> Array2<f64> {
    let mut total = Array2::from_diag(&covariance.noise);
    for (&kappa, matrix) in covariance.kappa.iter().zip(matrices) {
        total.scaled_add(kappa, matrix);
    }
    total
}

pub(super) struct DenseSolver<'a> {
    matrices: Vec<Array2<f64>>,
    design: ArrayView2<'a, f64>,
}

impl<'a> DenseSolver<'a> {
    pub fn new(effects: &[Effect], design: ArrayView2<'a, f64>) -> Result<Self, FitError> {
        Ok(Self { matrices: matrices(effects, design.ncols())?, design })
    }
}

impl StepSolver for DenseSolver<'_> {
    fn limits(&self) -> (f64, usize) {
        (1e-6, 300)
    }

    fn solve(
        &mut self,
        covariance: &Covariance,
        working: &Array1<f64>,
        _: f64,
    ) -> Result<Solution, FitError> {
        let mut projector = inverse(total(covariance, &self.matrices).view())?;
        let solved = product(self.design, projector.view());
        let estimator =
            product(inverse(product(solved.view(), self.design.t()).view())?.view(), solved.view());
        subtract_product(&mut projector, solved.t(), estimator.view());

        let residual = projector.dot(working);
        let mut moved = Array2::zeros((self.matrices.len(), working.len()));
        for (mut row, matrix) in moved.rows_mut().into_iter().zip(&self.matrices) {
            row.assign(&matrix.dot(&residual));
        }
        let trace = |matrix: &Array2<f64>| {
            matrix.axis_iter(Axis(0)).zip(projector.rows()).map(|(a, b)| a.dot(&b)).sum::<f64>()
        };
        let slopes = product(moved.view(), projector.view());
        Ok(Solution {
            coefficients: estimator.dot(working),
            score: moved.dot(&residual) - self.matrices.iter().map(trace).collect::<Array1<_>>(),
            information: product(slopes.view(), moved.t()),
            slopes,
            residual,
        })
    }
}

/// `P = F'F`, where F whitens by H and then projects the design out.
pub(super) struct DenseProjector {
    pub diagonal: Array1<f64>,
    pub factor: Array2<f64>,
}

impl DenseProjector {
    pub fn new(covariance: &Covariance, design: ArrayView2<f64>) -> Result<Self, FitError> {
        let mut factor =
            inverse_root(total(covariance, &matrices(covariance.effects, design.ncols())?).view())?;
        let diagonal = column_squares(&factor);
        let whitened = product(design, factor.t());
        let basis = product(
            inverse_root(product(whitened.view(), whitened.t()).view())?.view(),
            whitened.view(),
        );
        let loadings = product(basis.view(), factor.view());
        subtract_product(&mut factor, basis.t(), loadings.view());
        Ok(Self { diagonal, factor })
    }

    pub fn apply(&self, vectors: ArrayView2<f64>) -> Array2<f64> {
        product(product(vectors, self.factor.t()).view(), self.factor.view())
    }
}
