//! The mixed model of each of many traits that share their people, covariates and kinship.
//!
//! A trait has a working response y* and weights W: its own values and 1, or for counts those of the
//! overdispersed model with no kinship. With M the projector of the covariates under those weights,
//!
//! `P = W^½ M V^-1 M W^½ / s²        V = h K + (1 - h) I`.
//!
//! For a quantitative trait that everyone has, this is the linear mixed model exactly. Otherwise each
//! person's genetic variance is taken to follow their whole variance. Counts have `s² = 1`.
//! It is all in loops of a fixed order, since workers fit these models.

mod kinship;
mod regression;
#[cfg(test)]
mod tests;

use fineloci_linalg::{
    fixed_order::{combine, take_out},
    into_orthonormal, orthonormal,
};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, CowArray, Ix2, concatenate};
use serde::{Deserialize, Serialize};

pub use self::kinship::Decomposition;
use self::regression::Regression;
use crate::{
    Family, Policy, ScoreModel,
    glmm::{Effect, Fit, FitError, MixedModel},
    normal,
    normalise::{Normaliser, Transform},
};

/// With less than this share of a trait's sum of squares left, what is left is rounding.
const MIN_UNEXPLAINED: f64 = 1e-20;
/// One for a variant, and two for the residual.
const MIN_FREEDOM: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum TraitError {
    #[error("too few people have a value")]
    TooFewPeople,
    #[error("everyone has the same value")]
    Constant,
    #[error(transparent)]
    Fit(#[from] FitError),
}

#[derive(Serialize, Deserialize)]
pub struct SharedModel {
    pub family: Family,
    pub offset: Vec<f64>,
    /// Orthonormal rows that span the intercept and the covariates.
    pub basis: Array2<f64>,
    pub kinship: Option<Decomposition>,
}

/// One trait, among those who have a value.
pub struct TraitModel<'a> {
    shared: &'a SharedModel,
    /// Their places among everyone.
    pub people: Vec<usize>,
    values: Array1<f64>,
    offset: Array1<f64>,
    basis: CowArray<'a, f64, Ix2>,
    /// A count's next fit starts from it.
    last: Option<Fit>,
}

/// A fit as variants are tested against it: `P ~ scale (W - sum share d d')`, over some directions d.
pub struct TraitFit {
    /// `P y*`, given the leads.
    pub residual: Vec<f64>,
    pub effects: Vec<f64>,
    pub scale: f64,
    pub shares: Vec<f64>,
    /// W and the directions, unless they are 1 and [`SharedModel::directions`].
    pub own: Option<(Array1<f64>, Array2<f64>)>,
    /// Absent if scores are normal.
    pub tails: Option<ScoreModel>,
    /// What the leads' variances were multiplied by, beyond what least squares gives.
    pub inflation: f64,
    pub summary: FitSummary,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FitSummary {
    pub people: usize,
    pub normalised: Option<Transform>,
    /// h.
    pub kinship_share: Option<f64>,
    pub overdispersion: Option<f64>,
    /// Of the residual variance, if that was estimated.
    pub freedom: Option<f64>,
    /// The trait's whole variance, on the scale of its effects.
    pub variance: f64,
    pub converged: bool,
}

/// y*, and what else a family makes of a trait.
struct Linearised {
    working: Array1<f64>,
    weights: Option<Array1<f64>>,
    tails: Option<ScoreModel>,
    summary: FitSummary,
}

fn stacked(rows: &[Vec<f64>], length: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows.len(), length), |(row, at)| rows[row][at])
}

impl SharedModel {
    /// The covariates', and then the kinship's first few.
    pub fn directions(&self) -> Array2<f64> {
        let leading = self.kinship.as_ref().map_or(&[][..], Decomposition::leading);
        concatenate![Axis(0), self.basis, stacked(leading, self.basis.ncols())]
    }

    /// NaN is a missing value.
    pub fn of_trait(&self, values: &[f64]) -> Result<TraitModel<'_>, TraitError> {
        let people = Vec::from_iter((0..values.len()).filter(|&it| !values[it].is_nan()));
        let basis = match people.len() == values.len() {
            true => CowArray::from(self.basis.view()),
            false => into_orthonormal(self.basis.select(Axis(1), &people)).into(),
        };
        if people.len() < basis.nrows() + MIN_FREEDOM {
            return Err(TraitError::TooFewPeople);
        }
        let [values, offset] = [values, &self.offset]
            .map(|all| people.iter().map(|&it| all[it]).collect::<Array1<_>>());
        if values.iter().all(|&it| it == values[0]) {
            return Err(TraitError::Constant);
        }
        Ok(TraitModel { shared: self, people, values, offset, basis, last: None })
    }
}

impl TraitModel<'_> {
    /// What the covariates leave.
    pub fn freedom(&self) -> usize {
        self.people.len() - self.basis.nrows()
    }

    /// Heavy tails are judged given the `strong` ones among the leads.
    pub fn fit(
        &mut self,
        leads: ArrayView2<f64>,
        strong: &[usize],
    ) -> Result<TraitFit, TraitError> {
        let Linearised { working, weights, tails, summary } = match self.shared.family.is_linear() {
            true => self.normalised(leads.select(Axis(0), strong).view())?,
            false => self.overdispersed(leads)?,
        };
        let roots = weights.as_ref().map_or_else(|| Array1::ones(working.len()), |it| it.sqrt());
        let basis = match weights {
            Some(_) => CowArray::from(into_orthonormal(&self.basis.view() * &roots)),
            None => self.basis.view().into(),
        };
        let left = |mut row: Vec<f64>| {
            take_out(basis.view(), &mut row);
            row
        };
        let rows = leads.rows().into_iter().chain([working.view()]);
        let rows = Vec::from_iter(rows.map(|row| left((&row * &roots).to_vec())));

        let (regression, solved) = self.regress(&rows)?;
        let (variance, inflation) = match summary.freedom {
            Some(freedom) => residual_variance(&regression, freedom - leads.nrows() as f64),
            None => (1.0, 1.0),
        };
        let (mut scale, mut shares) = (1.0, vec![1.0; basis.nrows()]);
        let kinship = self.shared.kinship.as_ref().filter(|_| regression.share > 0.0);
        if let Some(kinship) = kinship {
            let weights = kinship.weights(regression.share);
            scale = kinship.scale(&weights, kinship.rank);
            shares.extend(weights[..kinship.rank].iter().map(|it| 1.0 - it / scale));
        }
        let own = (weights.is_some() || self.people.len() < self.shared.offset.len()).then(|| {
            let leading = kinship.iter().flat_map(|it| it.leading()).map(|it| left(self.among(it)));
            let leading = stacked(&Vec::from_iter(leading), roots.len());
            (roots.powi(2), concatenate![Axis(0), basis, leading] * &roots)
        });
        Ok(TraitFit {
            residual: (Array1::from(left(solved)) * &roots / variance).to_vec(),
            effects: regression.contrast().iter().take(leads.nrows()).map(|it| -it).collect(),
            scale: scale / variance,
            shares,
            own,
            tails,
            inflation,
            summary: FitSummary {
                kinship_share: self.shared.kinship.as_ref().map(|_| regression.share),
                freedom: summary.freedom.map(|it| it - leads.nrows() as f64),
                ..summary
            },
        })
    }

    /// The fit of the last row on the others, and `V^-1` times its residual.
    fn regress(&self, rows: &[Vec<f64>]) -> Result<(Regression, Vec<f64>), FitError> {
        let residual = |fit: &Regression, rows: &Array2<f64>| {
            combine(fit.contrast().view(), rows.view()).remove_axis(Axis(0))
        };
        if let Some(kinship) = &self.shared.kinship {
            let rotated =
                kinship.rotate(&Vec::from_iter(rows.iter().map(|it| self.for_everyone(it))));
            let fit = Regression::mixed(rotated.view(), kinship)?;
            if fit.share > 0.0 {
                let solved = residual(&fit, &rotated) * Array1::from(kinship.weights(fit.share));
                return Ok((fit, self.among(&kinship.rotate_back(&solved.to_vec()))));
            }
        }
        let rows = stacked(rows, self.people.len());
        let fit = Regression::plain(rows.view())?;
        let solved = residual(&fit, &rows).to_vec();
        Ok((fit, solved))
    }

    fn among(&self, everyone: &[f64]) -> Vec<f64> {
        self.people.iter().map(|&it| everyone[it]).collect()
    }

    fn for_everyone(&self, own: &[f64]) -> Vec<f64> {
        let mut everyone = vec![0.0; self.shared.offset.len()];
        self.people.iter().zip(own).for_each(|(&person, &it)| everyone[person] = it);
        everyone
    }

    /// Orthonormal rows for the covariates and these variants.
    fn design(&self, variants: ArrayView2<f64>) -> Array2<f64> {
        let mut left = variants.as_standard_layout().into_owned();
        for row in left.rows_mut() {
            take_out(self.basis.view(), row.into_slice().unwrap_or_default());
        }
        concatenate![Axis(0), self.basis, orthonormal(left.view())]
    }

    fn summary(&self, variance: f64) -> FitSummary {
        let (normalised, kinship_share, overdispersion, freedom) = Default::default();
        FitSummary {
            people: self.people.len(),
            normalised,
            kinship_share,
            overdispersion,
            freedom,
            variance,
            converged: true,
        }
    }

    fn normalised(&self, strong: ArrayView2<f64>) -> Result<Linearised, FitError> {
        let (given, design) = (&self.values - &self.offset, self.design(strong));
        let normaliser = Normaliser::of_basis(design.view());
        let mut left = given.to_vec();
        take_out(self.basis.view(), &mut left);
        if ArrayView1::from(&left).powi(2).sum() <= MIN_UNEXPLAINED * given.dot(&given) {
            return Err(FitError::Explained);
        }
        let (normalised, working) = match normaliser.normalise(&given) {
            Some((transform, values)) => (Some(transform), values),
            None => (None, given),
        };
        let tails = (normalised.is_some() && normaliser.has_heavy_tails(&working)).then(|| {
            ScoreModel::new(
                Family::Gaussian,
                &working,
                &normaliser.residuals(&working),
                1.0,
                design.view(),
            )
        });
        let freedom = Some(self.freedom() as f64);
        let summary = FitSummary { normalised, freedom, ..self.summary(working.var(0.0)) };
        Ok(Linearised { working, weights: None, tails: tails.transpose()?, summary })
    }

    fn overdispersed(&mut self, leads: ArrayView2<f64>) -> Result<Linearised, FitError> {
        let (family, design) = (self.shared.family, self.design(leads));
        let model = MixedModel::new(
            family,
            self.values.to_vec(),
            self.offset.to_vec(),
            vec![Effect::Identity],
        );
        let fit = model.fit(design.view(), self.last.as_ref())?;
        let variances = fit.noise(family) + fit.kappa[0];
        let fixed = (&fit.working - &fit.residual * &variances).var(0.0);
        let variance = fixed
            + fit.kappa[0]
            + family.link_variance(self.values.sum() / self.values.len() as f64);
        let linearised = Linearised {
            working: fit.working.clone(),
            weights: Some(variances.recip()),
            tails: Some(model.score_model(&fit, design.view())?),
            summary: FitSummary {
                overdispersion: Some(fit.kappa[0]),
                converged: fit.converged,
                ..self.summary(variance)
            },
        };
        self.last = Some(fit);
        Ok(linearised)
    }
}

/// s², and what it has been multiplied by. Least squares' own gives a lead the square of Student's t, which
/// among few people is too sure. So the weakest lead gets the chi-square of its true tail, if that could matter.
fn residual_variance(regression: &Regression, freedom: f64) -> (f64, f64) {
    let variance = regression.squares() / freedom;
    let weakest = regression.explained().into_iter().reduce(f64::min).map(|it| it / variance);
    let with_tail = weakest.map(|it| (it, normal::of_student(it.sqrt(), freedom).powi(2)));
    let doubtful = with_tail.filter(|it| it.1 > 0.0 && it.1 < Policy::SURE_CHI_SQUARE);
    let inflation = doubtful.map_or(1.0, |(student, normal)| student / normal);
    (variance * inflation, inflation)
}
