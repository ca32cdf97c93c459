//! The user's kinship matrices, as random effects.

use std::sync::Arc;

use fineloci_stats::glmm::{Effect, FitError, Operator};
use fineloci_tables::{KinshipMatrix, SparseMatrix};
use ndarray::{Array1, Array2, ArrayView2, Zip};
use xxhash_rust::xxh3::Xxh3;

use crate::{Refusal, Result, work::Work};

struct SparseOperator(SparseMatrix);

impl Operator for SparseOperator {
    fn apply(&self, vectors: ArrayView2<f64>, _: usize) -> Result<Array2<f64>, FitError> {
        let mut products = Array2::zeros(vectors.dim());
        Zip::from(products.rows_mut()).and(vectors.rows()).for_each(|product, vector| {
            for (sum, entries) in product.into_iter().zip(self.0.rows()) {
                *sum = entries
                    .iter()
                    .map(|&(column, value)| f64::from(value) * vector[column as usize])
                    .sum();
            }
        });
        Ok(products)
    }

    fn diagonal(&self) -> Result<Array1<f64>, FitError> {
        Ok(self.0.diagonal().map(f64::from).collect())
    }
}

/// The matrices, once they are known to be covariances.
pub fn effects<'a>(
    work: &Work,
    matrices: Vec<(String, KinshipMatrix)>,
    keys: &[u64],
) -> Result<Vec<(String, Effect<'a>)>> {
    /// Pairwise estimates from calls with gaps dip a little below zero, which does no harm.
    const TOLERATED: f64 = 0.1;
    let mut effects = Vec::new();
    for (index, (name, matrix)) in matrices.into_iter().enumerate() {
        if work.context.checkpoints.is_some() {
            let checksum = checksum(&matrix);
            if work.step(&format!("kinship matrix {}", index + 1), || Ok(checksum))? != checksum {
                return Err(Refusal::InputsChanged.into());
            }
        }
        let effect = match matrix {
            KinshipMatrix::Dense(matrix) => Effect::Matrix(matrix.into()),
            KinshipMatrix::Sparse(matrix) => Effect::Operator(Arc::new(SparseOperator(matrix))),
        };
        let diagonal = effect.diagonal(keys.len())?.sum() / keys.len() as f64;
        let eigenvalue = effect.smallest_eigenvalue(keys)?;
        if eigenvalue < -TOLERATED * diagonal {
            return Err(Refusal::Indefinite { name, eigenvalue, diagonal }.into());
        }
        effects.push((name, effect));
    }
    Ok(effects)
}

fn checksum(matrix: &KinshipMatrix) -> u64 {
    let mut hasher = Xxh3::new();
    let mut add = |words: Vec<[u8; 4]>| hasher.update(words.as_flattened());
    match matrix {
        KinshipMatrix::Dense(matrix) => matrix
            .rows()
            .into_iter()
            .for_each(|row| add(row.iter().map(|it| it.to_le_bytes()).collect())),
        KinshipMatrix::Sparse(matrix) => matrix.rows().for_each(|row| {
            add(row.iter().flat_map(|it| [it.0.to_le_bytes(), it.1.to_le_bytes()]).collect())
        }),
    }
    hasher.digest()
}
