//! The effects that the scan reports.
//!
//! Most are one scoring step, `u / v`. That overshoots where few people carry a variant or few have the
//! trait, so those get Firth's fit.

use std::collections::BTreeMap;

use fineloci_finemap::{Statistic, VariantIndex};
use fineloci_stats::{
    firth::{Refitted, Roughness},
    glmm::Fit,
};
use fineloci_tasks::{FileRow, Phase};
use serde::{Deserialize, Serialize};

use crate::{Result, null_model::NullModel};

/// Holds the variants that were refitted.
#[derive(Default, Serialize, Deserialize)]
pub struct ScanEffects(pub BTreeMap<FileRow, Refitted>);

impl ScanEffects {
    pub fn new(null: &NullModel, fit: &Fit, statistics: &[Statistic]) -> Result<Self> {
        if null.phenotype.family.is_linear() {
            return Ok(Self::default());
        }
        let (work, genome) = (null.work, &null.genome);
        work.begin(Phase::Refine, "refitting rough effects");
        let model = null.model.score_model(fit, null.covariates.design.view())?;
        let roughness = Roughness::new(&model);
        let is_rough = |&variant: &VariantIndex| {
            let (counts, Statistic { score, variance }) =
                (genome.counts[variant], statistics[variant.0]);
            let (squares, people) = (counts.sum_of_squares(), f64::from(counts.observed()));
            let inbreeding = squares / people * counts.kinship_weight();
            variance > 0.0
                && roughness.is_rough((score, variance), counts.frequency(), squares, inbreeding)
        };
        let rough: Vec<_> =
            genome.indices().filter(is_rough).map(|it| (it, statistics[it.0])).collect();
        let refits = genome.firth_fits(work, model, &rough)?;
        let is_finite =
            |(_, refit): &(FileRow, Refitted)| (refit.beta + refit.standard_error).is_finite();
        Ok(Self(rough.iter().map(|it| genome.rows[it.0]).zip(refits).filter(is_finite).collect()))
    }
}
