//! A symmetric matrix over people at 16 bits an entry, which the kernels of dosages multiply.

use bytemuck::Zeroable;
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    Coded, Columns, STRIP,
    columns::Quantiser,
    kernels::{WideStrip, position, wide::ONE},
};

#[derive(Serialize, Deserialize)]
pub struct RoundedMatrix {
    /// Kept apart, since a kinship's would leave few bits for the rest. It is raised by the norm of the
    /// rounding errors, so that a semidefinite matrix stays so.
    pub diagonal: Vec<f64>,
    /// Row after row, with 0 on the diagonal.
    #[serde(with = "crate::as_bytes")]
    strips: Vec<WideStrip>,
    unit: f64,
}

impl RoundedMatrix {
    pub fn new(matrix: ArrayView2<f32>) -> Self {
        let (people, width) = (matrix.nrows(), matrix.nrows().div_ceil(STRIP));
        let others =
            |row: usize| matrix.row(row).into_iter().enumerate().filter(move |it| it.0 != row);
        let largest = |row| others(row).fold(0.0, |largest, (_, it)| it.abs().max(largest));
        let largest =
            (0..people).into_par_iter().map(largest).reduce(|| f32::MIN_POSITIVE, f32::max);
        let unit = f64::from(largest) / f64::from(ONE);
        let quantiser = Quantiser::of_unit(unit);
        let mut strips = vec![WideStrip::zeroed(); people * width];
        strips.par_chunks_mut(width).enumerate().for_each(|(row, strips)| {
            for (column, &value) in others(row) {
                strips[column / STRIP].0[position(column % STRIP)] =
                    quantiser.round(value.into()) as i16;
            }
        });
        // Wigner's law, for errors that are even within half a unit.
        let norm = 2.0 * unit * (people as f64 / 12.0).sqrt();
        let diagonal = matrix.diag().iter().map(|&it| f64::from(it) + norm).collect();
        Self { diagonal, strips, unit }
    }

    /// The matrix without its diagonal, times each column. The products are rows.
    pub fn multiply(&self, columns: &Columns) -> Array2<f64> {
        const ROWS: usize = 64;
        let (people, width) = (self.diagonal.len(), self.diagonal.len().div_ceil(STRIP));
        let mut products = Array2::zeros((columns.len(), people));
        let parts =
            products.axis_chunks_iter_mut(Axis(1), ROWS).zip(self.strips.chunks(ROWS * width));
        Vec::from_iter(parts).into_par_iter().for_each(|(mut products, strips)| {
            let rows = Coded::of_entries(strips.chunks(width).collect(), self.unit, people);
            products.assign(&rows.project(columns).t());
        });
        products
    }
}
