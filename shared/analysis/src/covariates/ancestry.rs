//! Axes of ancestry that the trait follows more closely than its model can account for.
//!
//! One kappa serves all of a kinship's directions. Where populations differ in risk, it is too small
//! along their axes and too large along the rest: variants that differ between the populations get
//! too large a z, and the others too small a one. A model with no kinship, or with one of families
//! alone, is worse off still. So a leading eigenvector e becomes a covariate if `(e'P y*)² / e'P e` is large.

use fineloci_genotypes::Columns;
use fineloci_linalg::{orthonormal, product};
use fineloci_stats::{
    Policy,
    glmm::{directions, outstanding},
};
use fineloci_tasks::{Broadcast, Phase, Project, Vectors};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use super::Covariates;
use crate::{
    Result,
    kinship::{KinshipVariants, are_of_one_region},
    null_model::FIRST_RANK,
    work::Work,
};

const SAMPLED_VARIANTS: usize = 256;
const STRETCHES: usize = 64;
const ASIDE_ONE_IN: usize = 8;

/// A kinship's top eigenvectors, as rows of unit length, and the variants that they should span.
pub struct Axes<'a> {
    pub work: &'a Work<'a>,
    pub variants: KinshipVariants,
    pub rows: Array2<f64>,
}

/// An axis's number, and its values: at a variance of 1, and signed so that the trait rises along it.
type Followed = (usize, Vec<f64>);

impl<'a> Axes<'a> {
    /// Those of these variants' own kinship. `None` if they are of one region.
    ///
    /// Among many more people than variants, even a chance axis is correlated with the variants that
    /// it came from, and a heritable trait follows it. So some stretches are kept aside, to test it on.
    pub fn of_genotypes(
        work: &'a Work<'a>,
        variants: &KinshipVariants,
        keys: &[u64],
    ) -> Result<Option<Self>> {
        if are_of_one_region(&variants.files, &variants.rows) {
            return Ok(None);
        }
        let is_aside =
            |place: usize| (place * STRETCHES / variants.rows.len()).is_multiple_of(ASIDE_ONE_IN);
        let rows = work.step("axes of ancestry", || {
            work.begin(Phase::Kinship, "finding axes of ancestry");
            let common =
                variants.filtered(|place, _| !is_aside(place)).common(Policy::AXIS_VARIANTS);
            let kinship = common.packed(work, common.blocks());
            let rank = Policy::GENOTYPE_AXES.min(keys.len() / 4);
            Ok(directions(&kinship.leading_factor(keys, rank)?))
        })?;
        Ok(Some(Self { work, variants: variants.filtered(|place, _| is_aside(place)), rows }))
    }

    /// Makes covariates of the axes that the trait follows, until it follows no other, and returns the
    /// last fit. `scores` is a fit's `P y*`, and `project` multiplies rows by its P.
    pub fn adjust<F>(
        &self,
        covariates: &mut Covariates,
        mut fit: F,
        scores: impl Fn(&F) -> Array1<f64>,
        project: impl Fn(&F, &Covariates, ArrayView2<f64>) -> Result<Array2<f64>>,
        refit: impl Fn(usize, &F, &Covariates) -> Result<F>,
    ) -> Result<F> {
        // Each round lowers the variance that is left, which may bring out further axes.
        for round in 1..=self.rows.nrows() {
            let followed = self.work.step(&format!("ancestry {round}"), || {
                self.work.enter(Phase::Fit);
                let design = orthonormal(covariates.design.view());
                let explained = product(self.rows.view(), design.t());
                let left = &self.rows - product(explained.view(), design.view());
                self.followed(&left, &project(&fit, covariates, left.view())?, &scores(&fit))
            })?;
            if followed.is_empty() {
                break;
            }
            for (number, values) in followed {
                self.work.progress().detail(&format!(
                    "the trait varies with the kinship's principal component {number}, which is now a covariate"
                ));
                covariates.push(format!("kinship_pc{number}"), values);
            }
            fit = refit(round, &fit, covariates)?;
        }
        Ok(fit)
    }

    /// `left` is what the covariates leave of the axes, and `solved` that times P.
    fn followed(
        &self,
        left: &Array2<f64>,
        solved: &Array2<f64>,
        scores: &Array1<f64>,
    ) -> Result<Vec<Followed>> {
        let mut followed = Vec::new();
        for (number, (axis, solved)) in (1..).zip(left.rows().into_iter().zip(solved.rows())) {
            let (score, squares) = (axis.dot(scores), axis.dot(&axis));
            if squares > Policy::MIN_UNEXPLAINED_AXIS
                && score * score > Policy::FOLLOWED_CHI_SQUARE * axis.dot(&solved)
            {
                let axis = &axis * (axis.len() as f64 / squares).sqrt().copysign(score);
                if spans_genome(self.work, &self.variants, axis.view().insert_axis(Axis(0)))?[0] {
                    followed.push((number, axis.to_vec()));
                }
            }
        }
        Ok(followed)
    }
}

/// The eigenvectors of a leading factor that stand out and span the genome. The others may be single loci's haplotypes.
pub fn structure(
    work: &Work,
    variants: &KinshipVariants,
    factor: &Array2<f64>,
) -> Result<Array2<f64>> {
    let rows = directions(factor).slice_move(s![..outstanding(factor, FIRST_RANK), ..]);
    let spans = spans_genome(work, variants, (&rows * (rows.ncols() as f64).sqrt()).view())?;
    Ok(rows.slice_move(s![..spans.into_iter().take_while(|&it| it).count(), ..]))
}

/// For each axis, which has a mean of 0 and a variance of 1, whether most of these variants follow it.
fn spans_genome(
    work: &Work,
    variants: &KinshipVariants,
    axes: ArrayView2<f64>,
) -> Result<Vec<bool>> {
    let step = variants.rows.len().div_ceil(SAMPLED_VARIANTS).max(1);
    let task = Project { rows: variants.rows.iter().copied().step_by(step).collect() };
    let vectors = Broadcast::new(Vectors(vec![Columns::from_rows(axes, 3)]));
    let products = work.map(&[&variants.source, &vectors], [task])?.remove(0);
    let spans = |products: ArrayView1<f64>| {
        let each = products.iter().zip(variants.counts.iter().step_by(step));
        let correlated =
            each.filter(|&(it, counts)| it * it > Policy::GENOME_WIDE * counts.sum_of_squares());
        2 * correlated.count() > products.len()
    };
    Ok(products.columns().into_iter().map(spans).collect())
}
