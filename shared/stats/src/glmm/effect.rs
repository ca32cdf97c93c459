//! The covariance K of one random effect.

use std::sync::Arc;

use fineloci_linalg::{eigen, norm, product_f32};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::{
    FitError,
    sketch::{Sketch, signs},
};

/// A covariance that is never formed.
pub trait Operator: Send + Sync {
    /// `K v` for each row v. After the first `precise`, it may round them to a hundredth of their size.
    fn apply(&self, vectors: ArrayView2<f64>, precise: usize) -> Result<Array2<f64>, FitError>;
    fn diagonal(&self) -> Result<Array1<f64>, FitError>;
}

#[derive(Clone)]
pub enum Effect<'a> {
    /// A count's overdispersion, or a Gaussian trait's residual.
    Identity,
    Matrix(Arc<Array2<f32>>),
    /// A random intercept for each level, given everyone's level.
    Groups(Vec<u32>),
    Operator(Arc<dyn Operator + 'a>),
}

impl Effect<'_> {
    /// `K v` for each row v.
    pub(super) fn apply(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>, FitError> {
        self.apply_roughly(vectors, vectors.nrows())
    }

    /// As [`Operator::apply`].
    pub(super) fn apply_roughly(
        &self,
        vectors: ArrayView2<f64>,
        precise: usize,
    ) -> Result<Array2<f64>, FitError> {
        Ok(match self {
            Self::Identity => vectors.to_owned(),
            Self::Matrix(matrix) => {
                let products = product_f32(vectors.mapv(|value| value as f32).view(), matrix.t());
                products.mapv(f64::from)
            }
            Self::Groups(levels) => {
                let mut products = vectors.to_owned();
                for mut row in products.rows_mut() {
                    let mut totals = vec![0.0; levels.len()];
                    levels
                        .iter()
                        .zip(&row)
                        .for_each(|(&level, value)| totals[level as usize] += value);
                    levels
                        .iter()
                        .zip(&mut row)
                        .for_each(|(&level, value)| *value = totals[level as usize]);
                }
                products
            }
            Self::Operator(operator) => operator.apply(vectors, precise)?,
        })
    }

    pub fn diagonal(&self, people: usize) -> Result<Array1<f64>, FitError> {
        match self {
            Self::Identity | Self::Groups(_) => Ok(Array1::ones(people)),
            Self::Matrix(matrix) => Ok(matrix.diag().mapv(f64::from)),
            Self::Operator(operator) => operator.diagonal(),
        }
    }

    /// Rows F, by falling length, whose `F'F` is what K's top eigenpairs hold beyond the rest.
    pub fn leading_factor(&self, keys: &[u64], rank: usize) -> Result<Array2<f64>, FitError> {
        Ok(Sketch::new(self, keys, rank)?.factor)
    }

    /// K, in double precision.
    pub fn dense(&self, people: usize) -> Result<Array2<f64>, FitError> {
        match self {
            Self::Matrix(matrix) => Ok(matrix.mapv(f64::from)),
            _ => self.apply(Array2::eye(people).view()),
        }
    }

    /// An upper bound on the smallest eigenvalue, from Lanczos steps. It is tight where that one stands apart.
    pub fn smallest_eigenvalue(&self, keys: &[u64]) -> Result<f64, FitError> {
        let steps = keys.len().min(32);
        let mut tridiagonal = Array2::zeros((steps + 1, steps + 1));
        let mut basis = signs(keys, 0, 1) / (keys.len() as f64).sqrt();
        for step in 0..steps {
            let mut next =
                self.apply(basis.slice(ndarray::s![step..=step, ..]))?.remove_axis(Axis(0));
            let scale = norm(next.view());
            tridiagonal[(step, step)] = next.dot(&basis.row(step));
            for earlier in basis.rows() {
                let overlap = next.dot(&earlier);
                next.scaled_add(-overlap, &earlier);
            }
            let length = norm(next.view());
            if length <= 1e-5 * scale || step + 1 == steps {
                break;
            }
            tridiagonal[(step + 1, step)] = length;
            basis.push_row((next / length).view()).map_err(|_| FitError::Singular)?;
        }
        let used = basis.nrows();
        let (values, _) =
            eigen(tridiagonal.slice(ndarray::s![..used, ..used])).ok_or(FitError::Diverged)?;
        Ok(values[used - 1])
    }
}
