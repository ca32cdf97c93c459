//! The polygenic part of a fit, as an effect of each kinship variant.
//!
//! The best prediction of the random effect is `kappa K P y*`. K is `sum x x' / (2 f (1 - f) m)`, so a
//! variant's effect is `kappa x'P y* / (2 f (1 - f) m)`.
//!
//! New people have no values on the axes of ancestry that were made covariates. So P is that of the user's
//! covariates, under which the kinship takes its share of what the axes explain.

use std::sync::Arc;

use fineloci_cohort::FileSet;
use fineloci_stats::glmm::Fit;
use fineloci_tasks::{FileRow, Phase};
use ndarray::{ArrayView1, Axis};

use super::NullModel;
use crate::{
    Result,
    batch::Variants,
    genome::{BLOCK, BlockProducts},
};

pub struct Polygenic {
    /// The kinship's genotypes.
    pub files: Arc<FileSet>,
    /// Empty if the kinship was given, or has no variance.
    pub effects: Vec<(FileRow, f64)>,
}

impl NullModel<'_> {
    pub fn polygenic(&self, fit: &Fit) -> Result<Polygenic> {
        let (variants, variance) = (&self.kinship.variants, self.kinship_variance(fit));
        let files = variants.files.clone();
        if self.kinship.variants_used() == 0 || variance == 0.0 {
            return Ok(Polygenic { files, effects: Vec::new() });
        }
        self.work.begin(Phase::Fit, "weighing the kinship's variants");
        let mut residual = fit.residual.clone().insert_axis(Axis(0));
        let (given, axes) = self.covariates.design.view().split_at(Axis(0), self.covariates.given);
        if !axes.is_empty() {
            let slopes = ArrayView1::from(&fit.coefficients[given.nrows()..][..axes.nrows()]);
            residual += &self.solve(fit, given, slopes.dot(&axes).insert_axis(Axis(0)).view())?;
        }
        let scores = match self.work.seat {
            Some(seat) => {
                let all = seat.scores(self.work, Variants::Kinship, residual.row(0), 0.0)?;
                // The trait's kinship variants are some of everyone's, in their order.
                let mut all = seat.panel().kinship_rows.iter().zip(all);
                variants.rows.iter().filter_map(|row| Some(all.find(|it| it.0 == row)?.1)).collect()
            }
            None => {
                let (blocks, people) = (self.kinship.blocks.clone(), self.genome.samples());
                BlockProducts::over(self.work, blocks, people, variants.rows.len(), BLOCK)
                    .correlate(residual.view(), 3)?
                    .remove_axis(Axis(0))
            }
        };
        let effects =
            scores.iter().zip(&variants.counts).map(|(u, it)| variance * it.kinship_weight() * u);
        Ok(Polygenic { files, effects: variants.rows.iter().copied().zip(effects).collect() })
    }
}
