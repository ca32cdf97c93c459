//! Dense products and factorisations whose bits do not depend on the thread count.
//!
//! faer always runs sequentially here; threads share out tiles whose edges depend on the shapes alone.

pub mod fixed_order;

use faer::{
    Accum, Mat, MatRef, Par, Side,
    linalg::{
        matmul::matmul, solvers::DenseSolveCore, triangular_inverse::invert_lower_triangular,
    },
    traits::RealField,
};
use faer_ext::{IntoFaer, IntoNdarray};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, LinalgScalar, s};
use rayon::prelude::*;

pub use self::fixed_order::{into_orthonormal, orthonormal};

/// Multiply-adds below which threads cost more than they save.
const SHARED_WORK: usize = 1 << 19;

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("a matrix that should be positive definite is not")]
pub struct NotPositiveDefinite;

/// `a b`.
pub fn product(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Array2<f64> {
    tiled_product(a, b)
}

/// `a b`, in single precision.
pub fn product_f32(a: ArrayView2<f32>, b: ArrayView2<f32>) -> Array2<f32> {
    tiled_product(a, b)
}

/// `target -= a b`.
pub fn subtract_product(target: &mut Array2<f64>, a: ArrayView2<f64>, b: ArrayView2<f64>) {
    accumulate(target.view_mut(), -1.0, a, b);
}

/// `a rows`, in the room of `rows`. `a` has no more rows than columns.
pub fn product_in_place(a: ArrayView2<f64>, mut rows: Array2<f64>) -> Array2<f64> {
    /// Wide enough to repay packing `a`, and narrow enough that a copy for each thread is small.
    const WIDTH: usize = 384;
    if !rows.is_empty() {
        let tiles: Vec<_> = rows.axis_chunks_iter_mut(Axis(1), WIDTH).collect();
        tiles.into_par_iter().for_each(|mut tile| {
            let before = tile.to_owned();
            let target = tile.slice_mut(s![..a.nrows(), ..]).into_faer();
            matmul(target, Accum::Replace, a.into_faer(), before.view().into_faer(), 1.0, Par::Seq)
        });
    }
    rows.slice_move(s![..a.nrows(), ..])
}

fn tiled_product<T: RealField + LinalgScalar + Send + Sync>(
    a: ArrayView2<T>,
    b: ArrayView2<T>,
) -> Array2<T> {
    const DEPTH: usize = 8192;
    let part = |start: usize, end: usize| {
        let mut target =
            Array2::from_elem((a.nrows(), b.ncols()), faer::traits::math_utils::zero());
        accumulate(
            target.view_mut(),
            faer::traits::math_utils::one(),
            a.slice(s![.., start..end]),
            b.slice(s![start..end, ..]),
        );
        target
    };
    if a.ncols() <= DEPTH || a.nrows().max(b.ncols()) > 512 {
        return part(0, a.ncols());
    }
    // A small result of long vectors: share out the sum instead.
    let starts = (0..a.ncols()).into_par_iter().step_by(DEPTH);
    let parts: Vec<_> = starts.map(|start| part(start, a.ncols().min(start + DEPTH))).collect();
    parts.into_iter().reduce(|sum, part| sum + part).expect("there are at least two parts")
}

fn accumulate<T: RealField + Copy + Send + Sync>(
    mut target: ArrayViewMut2<T>,
    factor: T,
    a: ArrayView2<T>,
    b: ArrayView2<T>,
) {
    if target.is_empty() || a.ncols() == 0 {
        return;
    }
    if target.nrows() > target.ncols() {
        return accumulate(target.reversed_axes(), factor, b.t(), a.t());
    }
    let is_shared = target.len() * a.ncols() > SHARED_WORK;
    let width =
        if is_shared { target.ncols().div_ceil(16).next_multiple_of(192) } else { target.ncols() };
    let tiles: Vec<_> = target
        .axis_chunks_iter_mut(Axis(1), width)
        .zip(b.axis_chunks_iter(Axis(1), width))
        .collect();
    tiles.into_par_iter().for_each(|(target, b)| {
        matmul(target.into_faer(), Accum::Add, a.into_faer(), b.into_faer(), factor, Par::Seq)
    });
}

fn to_array(matrix: MatRef<f64>) -> Array2<f64> {
    matrix.into_ndarray().as_standard_layout().into_owned()
}

fn cholesky(
    matrix: ArrayView2<f64>,
) -> Result<faer::linalg::solvers::Llt<f64>, NotPositiveDefinite> {
    // The transpose of a symmetric matrix is the same matrix, in faer's column order.
    matrix.t().into_faer().llt(Side::Lower).map_err(|_| NotPositiveDefinite)
}

/// The inverse of a symmetric, positive definite matrix.
pub fn inverse(matrix: ArrayView2<f64>) -> Result<Array2<f64>, NotPositiveDefinite> {
    Ok(to_array(cholesky(matrix)?.inverse().transpose()))
}

/// The lower-triangular R with `R'R = matrix^-1`.
pub fn inverse_root(matrix: ArrayView2<f64>) -> Result<Array2<f64>, NotPositiveDefinite> {
    let mut root = Mat::zeros(matrix.nrows(), matrix.nrows());
    invert_lower_triangular(root.as_mut(), cholesky(matrix)?.L(), Par::Seq);
    Ok(to_array(root.as_ref()))
}

/// The eigenvalues of a symmetric matrix, largest first, and its eigenvectors as rows.
/// `None` if the matrix is not finite.
pub fn eigen(matrix: ArrayView2<f64>) -> Option<(Array1<f64>, Array2<f64>)> {
    let eigen = matrix.into_faer().self_adjoint_eigen(Side::Lower).ok()?;
    let values = eigen.S().column_vector().iter().rev().copied().collect();
    Some((
        values,
        to_array(eigen.U().transpose()).slice(s![..;-1, ..]).as_standard_layout().into_owned(),
    ))
}

/// Equal in two processes whose products and factorisations have the same bits. faer and ndarray choose their
/// kernels by these features; the product would show any other choice of theirs that changed a sum's order.
pub fn arithmetic() -> String {
    #[cfg(target_arch = "x86_64")]
    let features = [
        is_x86_feature_detected!("avx"),
        is_x86_feature_detected!("avx2"),
        is_x86_feature_detected!("fma"),
        is_x86_feature_detected!("avx512f"),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let features = ();
    let rows =
        Array2::from_shape_fn((48, 8192), |(row, at)| ((row + 1) as f64 / (at + 1) as f64).sqrt());
    let bits =
        product(rows.view(), rows.t()).fold(0, |bits: u64, it| bits.rotate_left(1) ^ it.to_bits());
    format!("{} {features:?} {bits:x}", std::env::consts::ARCH)
}

/// Each row less its mean.
pub fn centred(mut rows: Array2<f64>) -> Array2<f64> {
    for mut row in rows.rows_mut() {
        row -= row.sum() / row.len() as f64;
    }
    rows
}

pub fn norm(vector: ArrayView1<f64>) -> f64 {
    vector.dot(&vector).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waves(rows: usize, columns: usize) -> Array2<f64> {
        Array2::from_shape_fn((rows, columns), |(row, column)| {
            (((row + 1) * (column + 3)) as f64 * 0.37).sin()
        })
    }

    #[test]
    fn products_are_right_and_the_same_for_any_threads() {
        for (rows, depth, columns) in
            [(3, 20_000, 5), (1, 900, 900), (700, 30, 40), (0, 4, 4), (2, 0, 3)]
        {
            let (a, b) = (waves(rows, depth), waves(depth, columns));
            let on = |threads| {
                rayon::ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .build()
                    .unwrap()
                    .install(|| product(a.view(), b.view()))
            };
            assert_eq!(on(1), on(3));
            assert!((on(1) - a.dot(&b)).iter().all(|gap| gap.abs() < 1e-8));
        }
    }

    #[test]
    fn a_product_in_place_is_the_product() {
        for (rows, depth, columns) in [(5, 5, 1000), (3, 40, 385), (0, 4, 9), (0, 0, 9)] {
            let (a, b) = (waves(rows, depth), waves(depth, columns));
            let gaps = a.dot(&b) - product_in_place(a.view(), b);
            assert!(gaps.dim() == (rows, columns) && gaps.iter().all(|gap| gap.abs() < 1e-10));
        }
    }

    #[test]
    fn factorisations_rebuild_their_matrix() {
        let matrix = waves(6, 9).dot(&waves(6, 9).t()) + Array2::<f64>::eye(6);
        let is_identity = |product: Array2<f64>| {
            (product - Array2::<f64>::eye(6)).iter().all(|gap| gap.abs() < 1e-10)
        };
        assert!(is_identity(inverse(matrix.view()).unwrap().dot(&matrix)));
        let root = inverse_root(matrix.view()).unwrap();
        assert!(is_identity(root.dot(&matrix).dot(&root.t())));
        let (values, vectors) = eigen(matrix.view()).unwrap();
        assert!(
            values[0] > values[5] && is_identity(vectors.dot(&matrix).dot(&vectors.t()) / &values)
        );
        let basis = orthonormal(waves(6, 9).select(Axis(0), &[0, 1, 1, 2, 3, 4, 5]).view());
        assert!(is_identity(basis.dot(&basis.t())));
        assert!(inverse((-matrix).view()).is_err());
    }

    #[test]
    fn loops_of_a_fixed_order_give_what_faer_does() {
        let (rows, weights) = (waves(5, 2500), waves(1, 2500).remove_axis(Axis(0)) + 1.5);
        let are_close = |a: &Array2<f64>, b: Array2<f64>| (a - b).iter().all(|it| it.abs() < 1e-8);
        let gram = fixed_order::gram(rows.view(), weights.view());
        assert!(are_close(&gram, product((&rows * &weights).view(), rows.t())));
        let root = fixed_order::inverse_root(gram.view()).unwrap();
        assert!(are_close(&root, inverse_root(gram.view()).unwrap()));
        let combined = fixed_order::combine(root.view(), rows.view());
        assert!(are_close(&combined, product(root.view(), rows.view())));
        assert!(fixed_order::inverse_root((-gram).view()).is_err());
    }
}
