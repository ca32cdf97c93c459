//! Generalised linear mixed models: `link(E y) = offset + X b + sum(a_i)`, with `a_i ~ N(0, kappa_i K_i)`.
//!
//! Penalised quasi-likelihood linearises the model around its weights W:
//!
//! ```text
//! y* = eta - offset + (y - mu) / W        H = sum(kappa_i K_i) + 1 / W
//! P  = H^-1 - H^-1 X (X' H^-1 X)^-1 X' H^-1
//! ```
//!
//! A Gaussian trait needs no linearising, and has an [`Effect::Identity`] in the place of `1 / W`.
//! [`MixedModel`] works with H either as a dense matrix, or through products with each K alone.

mod conjugate;
mod dense;
mod effect;
mod fit;
mod linear;
mod packed;
mod plain;
mod quasi;
mod reml;
mod score_model;
mod sketch;
mod spectral;
#[cfg(test)]
mod tests;
mod woodbury;

pub use effect::{Effect, Operator};
use fineloci_linalg::{NotPositiveDefinite, eigen, fixed_order, product, product_in_place};
pub use fit::Fit;
use ndarray::{Array1, Array2, ArrayView2};
pub use packed::PackedDesign;
pub use plain::PlainFit;
pub(crate) use reml::MIN_RESIDUAL;
pub use score_model::ScoreModel;
pub use sketch::{directions, factor_among, outstanding};
pub use spectral::SpectralBasis;

use self::{dense::DenseProjector, woodbury::Woodbury};
use crate::Family;

/// A direction of which P takes a smaller share is rounding.
const MIN_SHARE: f64 = 1e-8;
/// The relative error that rounding D may give the variance of a variant with one carrier. With fifty, it
/// is a seventh of that.
const MAX_ROUNDING: f64 = 0.014;

#[derive(Debug, thiserror::Error)]
pub enum FitError {
    #[error("the mixed model cannot be fitted: its covariance or its design is singular")]
    Singular,
    #[error("the mixed model cannot be fitted: its equations have no finite solution")]
    Diverged,
    #[error(
        "the covariates and variants in the model explain the trait exactly, which leaves no variance to estimate"
    )]
    Explained,
    /// An [`Operator`] failed.
    #[error(transparent)]
    Operator(Box<dyn std::error::Error + Send + Sync>),
}

impl From<NotPositiveDefinite> for FitError {
    fn from(_: NotPositiveDefinite) -> Self {
        Self::Singular
    }
}

/// A trait and its random effects. Designs vary from fit to fit.
pub struct MixedModel<'a> {
    family: Family,
    values: Array1<f64>,
    offset: Array1<f64>,
    effects: Vec<Effect<'a>>,
    /// Absent for dense factorisations.
    spectrum: Option<SpectralBasis>,
}

impl<'a> MixedModel<'a> {
    /// A model that is solved exactly, until it is given a basis. A Gaussian trait's effects must
    /// include the identity, and its designs the intercept.
    pub fn new(
        family: Family,
        values: Vec<f64>,
        offset: Vec<f64>,
        effects: Vec<Effect<'a>>,
    ) -> Self {
        Self { family, values: values.into(), offset: offset.into(), effects, spectrum: None }
    }

    pub fn family(&self) -> Family {
        self.family
    }

    pub fn effects(&self) -> &[Effect<'a>] {
        &self.effects
    }

    pub fn basis(&self) -> Option<&SpectralBasis> {
        self.spectrum.as_ref()
    }

    /// From now on, solve by conjugate gradients.
    pub fn set_basis(&mut self, basis: SpectralBasis) {
        self.spectrum = Some(basis);
    }

    fn covariance(&self, fit: &Fit) -> Covariance<'_> {
        Covariance {
            effects: &self.effects,
            kappa: fit.kappa.clone(),
            noise: fit.noise(self.family),
        }
    }

    /// The same P in a shape for packed genotypes, with at most `rank` of the first effect's eigenvectors.
    pub fn low_rank(
        &self,
        fit: &Fit,
        design: ArrayView2<f64>,
        rank: usize,
        may_round: bool,
    ) -> Result<LowRankProjector, FitError> {
        let Some(spectrum) = &self.spectrum else {
            let DenseProjector { diagonal, factor } =
                DenseProjector::new(&self.covariance(fit), design)?;
            let shares = vec![1.0; factor.nrows()];
            return Ok(LowRankProjector {
                diagonal,
                directions: factor,
                shares,
                is_coarse: false,
                is_exact: true,
            });
        };
        let mut is_coarse = false;
        let round = |weights: Array1<f64>| {
            let rounded = may_round.then(|| in_one_byte(&weights)).flatten();
            is_coarse = rounded.is_some();
            rounded.unwrap_or(weights)
        };
        let Woodbury { diagonal, factor, .. } =
            spectrum.approximate(&self.covariance(fit), design, rank, round)?;
        let overlaps = product((&factor / &diagonal).view(), factor.t());
        let (shares, turn) = eigen(overlaps.view()).ok_or(FitError::Diverged)?;
        let shares: Vec<_> = shares.into_iter().take_while(|&share| share > MIN_SHARE).collect();
        let turn = Array2::from_shape_fn((shares.len(), turn.ncols()), |at| {
            turn[at] / shares[at.0].sqrt()
        });
        let directions = product_in_place(turn.view(), factor);
        Ok(LowRankProjector { diagonal, directions, shares, is_coarse, is_exact: false })
    }

    /// P for a fit's H and any design.
    pub fn projector<'m>(
        &'m self,
        fit: &Fit,
        design: ArrayView2<f64>,
    ) -> Result<Projector<'m>, FitError> {
        let covariance = self.covariance(fit);
        Ok(match &self.spectrum {
            None => Projector(Multiplier::Dense(DenseProjector::new(&covariance, design)?)),
            Some(spectrum) => Projector(Multiplier::Iterative(
                spectrum.approximate(&covariance, design, usize::MAX, |it| it)?,
                covariance,
            )),
        })
    }
}

/// H.
struct Covariance<'a> {
    effects: &'a [Effect<'a>],
    kappa: Vec<f64>,
    /// `1 / W`; zero for a Gaussian trait.
    noise: Array1<f64>,
}

/// Multiplies by P.
pub struct Projector<'a>(Multiplier<'a>);

enum Multiplier<'a> {
    Dense(DenseProjector),
    Iterative(Woodbury, Covariance<'a>),
}

/// P in a shape that packed genotypes can be multiplied by.
pub struct LowRankProjector {
    /// D. For an exact form, the diagonal of `H^-1`: a scale to judge variances by.
    pub diagonal: Array1<f64>,
    /// The rows of F, each divided by the root of its share. Unless they are exact, they are orthonormal
    /// under `1 / D`, and the design's come first, with shares of 1.
    pub directions: Array2<f64>,
    pub shares: Vec<f64>,
    /// Whether D was rounded, so that its products with calls fit one signed byte exactly.
    pub is_coarse: bool,
    /// Whether `P = F'F`. If not, `P ~ D - F'F`.
    pub is_exact: bool,
}

impl Projector<'_> {
    /// `P v` for each row v, to this relative error.
    pub fn apply(&self, vectors: ArrayView2<f64>, tolerance: f64) -> Result<Array2<f64>, FitError> {
        match &self.0 {
            Multiplier::Dense(dense) => Ok(dense.apply(vectors)),
            Multiplier::Iterative(approximate, covariance) => {
                conjugate::solve(covariance, approximate, vectors, tolerance)
            }
        }
    }
}

/// In 127ths of the largest, with the same sum. `None` if they differ too much for that.
fn in_one_byte(weights: &Array1<f64>) -> Option<Array1<f64>> {
    let largest = weights.fold(0.0, |largest, &it| it.max(largest));
    let mut rounded = weights.mapv(|it| (it * 127.0 / largest).round().max(1.0));
    rounded *= weights.sum() / rounded.sum();
    let mean = weights.sum() / weights.len() as f64;
    ((&rounded - weights).std(0.0) <= MAX_ROUNDING * mean).then_some(rounded)
}

/// Rows Q that span the design, with `Q W Q' = I`.
pub fn weighted_basis(
    design: ArrayView2<f64>,
    weights: &Array1<f64>,
) -> Result<Array2<f64>, FitError> {
    let root = fixed_order::inverse_root(fixed_order::gram(design, weights.view()).view())?;
    Ok(fixed_order::combine(root.view(), design))
}

/// The sum of squares of each column.
fn column_squares(rows: &Array2<f64>) -> Array1<f64> {
    let mut sums = Array1::zeros(rows.ncols());
    for row in rows.rows() {
        sums.zip_mut_with(&row, |sum, value| *sum += value * value);
    }
    sums
}
