//! Fixed effects that are too many to expand: thousands of leads X, known by their products alone.
//!
//! The approximate P that has them in its design takes a vector v to `Q (v - X t)`, where t minimises
//! `(v - X t)'Q (v - X t)`. Conjugate gradients find t in a few steps, because the leads of different
//! loci are all but orthogonal, and each locus's own block of `X'P X` is known.

use ndarray::{Array2, ArrayView2, Axis};

use super::{FitError, conjugate::row_dots, woodbury::Woodbury};

const MAX_STEPS: usize = 200;

/// Matrices hold one vector a row.
pub trait PackedDesign {
    fn columns(&self) -> usize;
    /// `X'v`.
    fn correlate(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>, FitError>;
    /// `X t`.
    fn combine(&self, coefficients: ArrayView2<f64>) -> Result<Array2<f64>, FitError>;
    /// Multiplies by something near `(X'P X)^-1`.
    fn precondition(&self, scores: &Array2<f64>) -> Array2<f64>;
}

/// Takes `X t` out of each row of `leftovers`, keeps `corrections` at Q times those, and returns t.
/// A row is done when X explains less than its goal of `leftover'Q leftover`.
pub(super) fn take_out(
    design: &dyn PackedDesign,
    approximate: &Woodbury,
    (leftovers, corrections): (&mut Array2<f64>, &mut Array2<f64>),
    goals: &[f64],
) -> Result<Array2<f64>, FitError> {
    let mut taken = Array2::zeros((goals.len(), design.columns()));
    let (mut directions, mut errors) = (taken.clone(), vec![f64::INFINITY; goals.len()]);
    let mut active: Vec<_> = (0..goals.len()).collect();
    for _ in 0..MAX_STEPS {
        let scores = design.correlate(corrections.select(Axis(0), &active).view())?;
        let steps = design.precondition(&scores);
        let each = active.iter().zip(steps.rows()).zip(row_dots(steps.view(), &scores));
        for ((&row, step), error) in each {
            let carried = error / std::mem::replace(&mut errors[row], error);
            directions.row_mut(row).zip_mut_with(&step, |it, step| *it = step + carried * *it);
        }
        active.retain(|&row| errors[row] > goals[row]);
        if active.is_empty() {
            return Ok(taken);
        }
        let moved = design.combine(directions.select(Axis(0), &active).view())?;
        let images = approximate.apply(moved.view());
        for (place, (&row, curvature)) in
            active.iter().zip(row_dots(moved.view(), &images)).enumerate()
        {
            let length = errors[row] / curvature;
            taken.row_mut(row).scaled_add(length, &directions.row(row));
            leftovers.row_mut(row).scaled_add(-length, &moved.row(place));
            corrections.row_mut(row).scaled_add(-length, &images.row(place));
        }
    }
    Err(FitError::Diverged)
}
