//! A covariance as its top eigenpairs and a diagonal: `K ~ L'L + diag(rest)`.
//!
//! Subspace iteration finds the span, and Nystrom's formula the eigenpairs (lambda, U) in it, which
//! never overstate K. With c the mean of the other eigenvalues, `L = sqrt(lambda - c) U`, and `rest`
//! completes K's own diagonal.

use fineloci_linalg::{centred, eigen, into_orthonormal, norm, product, product_in_place};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

use super::{Effect, FitError, column_squares};

const EXTRA_VECTORS: usize = 8;
const PRODUCTS: usize = 3;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Sketch {
    /// L. Its rows are orthogonal.
    pub factor: Array2<f64>,
    pub rest: Array1<f64>,
}

/// Random signs that follow each person's key, so that the order of people does not matter.
pub(super) fn signs(keys: &[u64], stream: u64, vectors: usize) -> Array2<f64> {
    Array2::from_shape_fn((vectors, keys.len()), |(vector, person)| {
        // SplitMix64.
        let state = keys[person]
            .wrapping_add((stream << 32 | vector as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        if (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 63 == 0 {
            1.0
        } else {
            -1.0
        }
    })
}

/// The clearly positive eigenvalues of `gram`, and `rows` turned to match, each divided by the root of its own.
fn whiten(gram: Array2<f64>, rows: Array2<f64>) -> Result<(Array1<f64>, Array2<f64>), FitError> {
    if gram.is_empty() {
        return Ok((Array1::zeros(0), rows));
    }
    let (values, vectors) = eigen(((&gram + &gram.t()) / 2.0).view()).ok_or(FitError::Diverged)?;
    let kept = values.iter().take_while(|&&value| value > 1e-5 * values[0].abs()).count();
    let values = values.slice(s![..kept]).to_owned();
    let rotation = &vectors.slice(s![..kept, ..]) / &values.mapv(f64::sqrt).insert_axis(Axis(1));
    Ok((values, product_in_place(rotation.view(), rows)))
}

/// The eigenvectors that a leading factor is made of.
pub fn directions(factor: &Array2<f64>) -> Array2<f64> {
    factor / &factor.map_axis(Axis(1), norm).insert_axis(Axis(1))
}

/// How many of a leading factor's eigenvalues stand out: twice as far from the rest as the last of the
/// first `rank` does.
pub fn outstanding(factor: &Array2<f64>, rank: usize) -> usize {
    let excesses: Vec<_> = factor.rows().into_iter().map(|row| row.dot(&row)).collect();
    let last = excesses.get(rank - 1).copied().unwrap_or(0.0);
    excesses.iter().take(rank).take_while(|&&excess| excess > 2.0 * last).count()
}

/// A leading factor among the people at these places: centred on them, with orthogonal rows again.
pub fn factor_among(factor: &Array2<f64>, places: &[usize]) -> Result<Array2<f64>, FitError> {
    let rows = centred(Array2::from_shape_fn((factor.nrows(), places.len()), |(row, at)| {
        factor[(row, places[at])]
    }));
    let (values, vectors) = whiten(product(rows.view(), rows.t()), rows)?;
    Ok(vectors * values.mapv(f64::sqrt).insert_axis(Axis(1)))
}

impl Sketch {
    pub fn new(effect: &Effect, keys: &[u64], rank: usize) -> Result<Self, FitError> {
        let people = keys.len();
        let diagonal = effect.diagonal(people)?;
        if matches!(effect, Effect::Identity) {
            return Ok(Self { factor: Array2::zeros((0, people)), rest: diagonal });
        }
        let mut basis = signs(keys, 1, rank + EXTRA_VECTORS);
        for _ in 1..PRODUCTS {
            basis = into_orthonormal(effect.apply_roughly(basis.view(), 0)?);
        }
        let image = effect.apply(basis.view())?;
        let gram = product(image.view(), basis.t());
        drop(basis);
        let (_, root) = whiten(gram, image)?;
        let (values, vectors) = whiten(product(root.view(), root.t()), root)?;

        let values = values.slice(s![..rank.min(values.len())]);
        let others =
            ((diagonal.sum() - values.sum()) / (people - values.len()).max(1) as f64).max(0.0);
        let scales: Array1<_> = values
            .iter()
            .take_while(|&&value| value > 1.01 * others)
            .map(|value| (value - others).sqrt())
            .collect();
        let factor = &vectors.slice(s![..scales.len(), ..]) * &scales.insert_axis(Axis(1));
        Ok(Self::with_factor(factor, diagonal))
    }

    pub fn with_factor(factor: Array2<f64>, diagonal: Array1<f64>) -> Self {
        let rest = (diagonal - column_squares(&factor)).mapv(|value| value.max(0.0));
        Self { factor, rest }
    }

    pub fn apply(&self, vectors: ArrayView2<f64>) -> Array2<f64> {
        product(product(vectors, self.factor.t()).view(), self.factor.view())
            + &vectors * &self.rest
    }
}
