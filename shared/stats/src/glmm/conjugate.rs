//! `x = P b` by projected conjugate gradients.
//!
//! `P b` minimises `x'Hx / 2 - b'x` subject to `X'x = 0`. The approximate P is the preconditioner,
//! and keeps every step within that constraint, so the design's own columns are never solved for.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::{
    Covariance, Effect, FitError, PackedDesign, packed, spectral::SpectralBasis, woodbury::Woodbury,
};

const MAX_STEPS: usize = 500;
/// The relative errors to which packed columns are taken out of the first row, and of the others. Those
/// errors stay in the iterates, so they must suit the finest solve that may follow.
const PACKED_ERRORS: [f64; 2] = [3e-5, 3e-3];

/// Solutions with their products by each K, from which a solve for another H or b starts for free.
pub(super) struct Iterates<'a> {
    /// The design's further columns, and each row's coefficients on them.
    packed: Option<&'a dyn PackedDesign>,
    pub coefficients: Array2<f64>,
    /// Whether a step has been much shorter than the preconditioner proposed.
    pub is_overshot: bool,
    solutions: Array2<f64>,
    pub products: Vec<Array2<f64>>,
}

pub(super) struct Improved {
    /// The iterates after one more, free, step with the preconditioner, unless that may overshoot.
    pub solutions: Array2<f64>,
    /// `b - H x`: all but a combination of the design's rows has been solved away.
    pub leftovers: Array2<f64>,
}

pub(super) fn row_dots(a: ArrayView2<f64>, b: &Array2<f64>) -> Array1<f64> {
    a.rows().into_iter().zip(b.rows()).map(|(a, b)| a.dot(&b)).collect()
}

impl Covariance<'_> {
    /// The relative error that rough products leave in a solve. It is random, so it averages out of traces
    /// and variances. It grows as H rests less on each person's own variance.
    fn rounding(&self) -> f64 {
        let kinds = self.effects.iter().zip(&self.kappa);
        let own: f64 = kinds.filter(|it| matches!(it.0, Effect::Identity)).map(|it| it.1).sum();
        let shared = self.kappa.iter().sum::<f64>() - own;
        let precision = self.noise.fold(0.0, |sum, it| sum + (own + it).recip());
        crate::Policy::ROUGH_PRODUCT_ERROR * (shared * precision / self.noise.len() as f64).sqrt()
    }

    /// `H v`, given each `K v`.
    fn total(&self, vectors: &Array2<f64>, products: &[Array2<f64>]) -> Array2<f64> {
        let mut total = vectors * &self.noise;
        self.kappa
            .iter()
            .zip(products)
            .for_each(|(&kappa, product)| total.scaled_add(kappa, product));
        total
    }
}

impl<'a> Iterates<'a> {
    pub fn zeros(
        shape: (usize, usize),
        effects: usize,
        packed: Option<&'a dyn PackedDesign>,
    ) -> Self {
        Self {
            packed,
            is_overshot: false,
            coefficients: Array2::zeros((shape.0, packed.map_or(0, PackedDesign::columns))),
            solutions: Array2::zeros(shape),
            products: vec![Array2::zeros(shape); effects],
        }
    }

    /// Q times some rows of `leftovers`, once the packed columns are out of those.
    fn precondition(
        &mut self,
        preconditioner: &Woodbury,
        leftovers: &mut Array2<f64>,
        rows: &[usize],
        goal: impl Fn(usize) -> f64,
    ) -> Result<Array2<f64>, FitError> {
        let mut left = leftovers.select(Axis(0), rows);
        let mut corrections = preconditioner.apply(left.view());
        if let Some(design) = self.packed {
            let goals: Vec<_> = rows.iter().copied().map(goal).collect();
            let taken =
                packed::take_out(design, preconditioner, (&mut left, &mut corrections), &goals)?;
            for (place, &row) in rows.iter().enumerate() {
                self.coefficients.row_mut(row).scaled_add(1.0, &taken.row(place));
                leftovers.row_mut(row).assign(&left.row(place));
            }
        }
        Ok(corrections)
    }

    pub fn solution(&self, row: usize) -> ndarray::ArrayView1<'_, f64> {
        self.solutions.row(row)
    }

    /// Steps until each row's relative error is under its `tolerance`. `sizes` are each `b'Q b`, for the preconditioner Q.
    /// With `keep_products` off, effects of no variance are skipped, and the iterates cannot be reused.
    pub fn improve(
        &mut self,
        covariance: &Covariance,
        preconditioner: &Woodbury,
        (targets, sizes): (ArrayView2<f64>, Array1<f64>),
        tolerance: impl Fn(usize) -> f64,
        keep_products: bool,
    ) -> Result<Improved, FitError> {
        // A target that the design explains is solved already, whatever rounding leaves of it.
        let floors = row_dots(targets, &(&targets * &preconditioner.diagonal)) * 1e-13;
        let goal = |row: usize| floors[row].max(sizes[row] * tolerance(row) * tolerance(row));

        let mut leftovers = &targets - covariance.total(&self.solutions, &self.products);
        if let Some(design) = self.packed {
            leftovers -= &design.combine(self.coefficients.view())?;
        }
        let packed_goal = |row: usize| {
            (0.1 * goal(row)).min(floors[row].max(sizes[row] * PACKED_ERRORS[row.min(1)].powi(2)))
        };
        let all = Vec::from_iter(0..targets.nrows());
        let mut corrections =
            self.precondition(preconditioner, &mut leftovers, &all, packed_goal)?;
        let mut errors = row_dots(leftovers.view(), &corrections);
        let (mut directions, rounding) = (corrections.clone(), covariance.rounding());
        // A fit's first row is its trait, whose errors would stay in the iterates as the tolerance falls.
        let is_precise = |row| (keep_products && row == 0) || tolerance(row) < rounding;
        for _ in 0..MAX_STEPS {
            let active: Vec<_> =
                (0..targets.nrows()).filter(|&row| errors[row] > goal(row)).collect();
            if active.is_empty() {
                let solutions = if self.is_overshot {
                    self.solutions.clone()
                } else {
                    corrections + &self.solutions
                };
                return Ok(Improved { solutions, leftovers });
            }
            let moving = directions.select(Axis(0), &active);
            let precise = active.iter().rposition(|&row| is_precise(row)).map_or(0, |it| it + 1);
            let product = |(effect, &kappa): (&Effect, &f64)| match keep_products || kappa > 0.0 {
                true => effect.apply_roughly(moving.view(), precise),
                false => Ok(Array2::zeros(moving.dim())),
            };
            let products = covariance
                .effects
                .iter()
                .zip(&covariance.kappa)
                .map(product)
                .collect::<Result<Vec<_>, _>>()?;
            let images = covariance.total(&moving, &products);
            for (place, (&row, curvature)) in
                active.iter().zip(row_dots(moving.view(), &images)).enumerate()
            {
                if curvature <= 0.0 {
                    return Err(FitError::Singular);
                }
                let length = errors[row] / curvature;
                self.is_overshot |= length < 0.5;
                self.solutions.row_mut(row).scaled_add(length, &moving.row(place));
                leftovers.row_mut(row).scaled_add(-length, &images.row(place));
                for (kept, product) in self.products.iter_mut().zip(&products) {
                    kept.row_mut(row).scaled_add(length, &product.row(place));
                }
            }
            drop((moving, products, images));
            let corrected =
                self.precondition(preconditioner, &mut leftovers, &active, packed_goal)?;
            for (&row, correction) in active.iter().zip(corrected.rows()) {
                let error = leftovers.row(row).dot(&correction);
                let carried = error / errors[row];
                directions.row_mut(row).zip_mut_with(&correction, |direction, correction| {
                    *direction = correction + carried * *direction
                });
                corrections.row_mut(row).assign(&correction);
                errors[row] = error;
            }
        }
        Err(FitError::Diverged)
    }
}

/// `P b` for each row b, from a cold start.
pub(super) fn solve(
    covariance: &Covariance,
    preconditioner: &Woodbury,
    targets: ArrayView2<f64>,
    tolerance: f64,
) -> Result<Array2<f64>, FitError> {
    let mut solutions = Array2::zeros(targets.dim());
    let most = SpectralBasis::solved_together(targets.ncols());
    let batch = targets.nrows().div_ceil(targets.nrows().div_ceil(most).max(1)).max(1);
    for (targets, mut solutions) in
        targets.axis_chunks_iter(Axis(0), batch).zip(solutions.axis_chunks_iter_mut(Axis(0), batch))
    {
        let mut iterates = Iterates::zeros(targets.dim(), 0, None);
        let sizes = row_dots(targets, &preconditioner.apply(targets));
        let improved =
            iterates.improve(covariance, preconditioner, (targets, sizes), |_| tolerance, false)?;
        solutions.assign(&improved.solutions);
    }
    Ok(solutions)
}
