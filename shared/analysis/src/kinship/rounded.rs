//! A trait's K as a part of everyone's rounded matrix: `C K C`, where C centres on the trait's people.

use std::sync::Arc;

use fineloci_genotypes::RoundedMatrix;
use fineloci_linalg::centred;
use fineloci_stats::glmm::{Effect, FitError, Operator};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::packed::in_columns;
use crate::{batch::Seat, work::Work};

struct RoundedKinship<'a> {
    /// Among its people.
    diagonal: Array1<f64>,
    /// Multiplies by the rest of their part.
    multiply: Box<Multiply<'a>>,
}

type Multiply<'a> = dyn Fn(ArrayView2<f64>, usize) -> crate::Result<Array2<f64>> + Send + Sync + 'a;

/// For a trait in a batch whose panel has a matrix.
pub fn of_trait<'a>(work: &'a Work<'a>) -> Option<Effect<'a>> {
    let seat: &Seat = work.seat?;
    let diagonal = seat.own(&seat.panel().matrix.as_ref()?.diagonal);
    let multiply = Box::new(move |vectors: ArrayView2<f64>, precise| {
        let products = seat.multiply(work, in_columns(seat.padded(vectors).view(), precise))?;
        Ok(products.select(Axis(1), &seat.places))
    });
    Some(Effect::Operator(Arc::new(RoundedKinship { diagonal, multiply })))
}

/// It waits for no batch.
pub fn of_everyone(matrix: &RoundedMatrix) -> Effect<'_> {
    let multiply = Box::new(|vectors: ArrayView2<f64>, precise| {
        Ok(matrix.multiply(&in_columns(vectors, precise)))
    });
    let diagonal = matrix.diagonal.clone().into();
    Effect::Operator(Arc::new(RoundedKinship { diagonal, multiply }))
}

impl RoundedKinship<'_> {
    fn uncentred(&self, vectors: Array2<f64>, precise: usize) -> Result<Array2<f64>, FitError> {
        let others = (self.multiply)(vectors.view(), precise);
        Ok(vectors * &self.diagonal + others.map_err(|it| FitError::Operator(Box::new(it)))?)
    }
}

impl Operator for RoundedKinship<'_> {
    fn apply(&self, vectors: ArrayView2<f64>, precise: usize) -> Result<Array2<f64>, FitError> {
        Ok(centred(self.uncentred(centred(vectors.to_owned()), precise)?))
    }

    fn diagonal(&self) -> Result<Array1<f64>, FitError> {
        let people = self.diagonal.len();
        let even = Array2::from_elem((1, people), 1.0 / people as f64);
        let means = self.uncentred(even, 0)?.remove_axis(Axis(0));
        Ok(&self.diagonal - 2.0 * &means + means.sum() / people as f64)
    }
}
