//! Algebra on a few long rows, in loops whose bits are the same on every processor. So workers may use it.

use fineloci_simd::{add_scaled, dot};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, s};
use rayon::prelude::*;

use crate::NotPositiveDefinite;

/// Entries of each row that stay in the cache together.
const TILE: usize = 1024;

/// `X W X'`, for the rows X.
pub fn gram(rows: ArrayView2<f64>, weights: ArrayView1<f64>) -> Array2<f64> {
    let (size, length) = rows.dim();
    let (rows, weights) = (rows.as_standard_layout(), weights.to_vec());
    let cells = rows.as_slice().unwrap_or_default();
    let of_tile = |start: usize| {
        let row = |at: usize| &cells[at * length..][start..length.min(start + TILE)];
        let mut lower = Array2::zeros((size, size));
        for a in 0..size {
            let weighted = Vec::from_iter(row(a).iter().zip(&weights[start..]).map(|(x, w)| x * w));
            (0..=a).for_each(|b| lower[(a, b)] = dot(&weighted, row(b)));
        }
        lower
    };
    let (starts, mut lower) =
        (Vec::from_iter((0..length).step_by(TILE)), Array2::zeros((size, size)));
    // A few tiles at a time, since each has a whole matrix.
    for starts in starts.chunks(rayon::current_num_threads()) {
        let parts: Vec<Array2<f64>> = starts.par_iter().map(|&start| of_tile(start)).collect();
        parts.iter().for_each(|part| lower += part);
    }
    Array2::from_shape_fn((size, size), |(a, b)| lower[(a.max(b), a.min(b))])
}

/// The lower-triangular R with `R'R = matrix^-1`.
pub fn inverse_root(matrix: ArrayView2<f64>) -> Result<Array2<f64>, NotPositiveDefinite> {
    let (matrix, mut root) = (matrix.as_standard_layout(), Vec::<Vec<f64>>::new());
    for (at, entries) in matrix.rows().into_iter().enumerate() {
        let entries = entries.to_slice().unwrap_or_default();
        let factors = Vec::from_iter(root.iter().map(|row| dot(row, &entries[..row.len()])));
        let pivot = entries[at] - dot(&factors, &factors);
        if !(pivot > 0.0 && pivot.is_finite()) {
            return Err(NotPositiveDefinite);
        }
        let (mut row, scale) = (vec![0.0; at + 1], pivot.sqrt().recip());
        root.iter()
            .zip(factors)
            .for_each(|(earlier, it)| add_scaled(&mut row, -it * scale, earlier));
        row[at] = scale;
        root.push(row);
    }
    Ok(Array2::from_shape_fn(matrix.dim(), |(a, b)| root[a].get(b).copied().unwrap_or(0.0)))
}

/// `a rows`, where a is small.
pub fn combine(a: ArrayView2<f64>, rows: ArrayView2<f64>) -> Array2<f64> {
    let (rows, mut sums) = (rows.as_standard_layout(), Array2::zeros((a.nrows(), rows.ncols())));
    let tiles = sums.axis_chunks_iter_mut(Axis(1), TILE).zip(rows.axis_chunks_iter(Axis(1), TILE));
    Vec::from_iter(tiles).into_par_iter().for_each(|(mut sums, rows)| {
        for (sum, factors) in sums.rows_mut().into_iter().zip(a.rows()) {
            let sum = sum.into_slice().unwrap_or_default();
            for (row, &factor) in rows.rows().into_iter().zip(factors).filter(|it| *it.1 != 0.0) {
                add_scaled(sum, factor, row.to_slice().unwrap_or_default());
            }
        }
    });
    sums
}

/// Takes some orthonormal rows, in standard layout, out of a vector.
pub fn take_out(basis: ArrayView2<f64>, vector: &mut [f64]) {
    for row in basis.rows() {
        let row = row.to_slice().expect("rows of a standard layout are contiguous");
        add_scaled(vector, -dot(row, vector), row);
    }
}

/// Orthonormal rows with the same span. Rows that add nothing to it are dropped.
pub fn orthonormal(rows: ArrayView2<f64>) -> Array2<f64> {
    into_orthonormal(rows.as_standard_layout().into_owned())
}

/// As [`orthonormal`], by modified Gram-Schmidt in the room of `rows`.
pub fn into_orthonormal(mut rows: Array2<f64>) -> Array2<f64> {
    const DEPENDENT: f64 = 1e-6;
    if !rows.is_standard_layout() {
        return orthonormal(rows.view());
    }
    let mut kept = 0;
    for index in 0..rows.nrows() {
        let mut next = rows.row(index).to_vec();
        let whole = dot(&next, &next).sqrt();
        take_out(rows.slice(s![..kept, ..]), &mut next);
        let left = dot(&next, &next).sqrt();
        if left > DEPENDENT * whole {
            rows.row_mut(kept).iter_mut().zip(next).for_each(|(it, next)| *it = next / left);
            kept += 1;
        }
    }
    rows.slice_move(s![..kept, ..])
}
