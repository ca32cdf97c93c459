//! The first screen: each variant alone, under the null model.

mod effects;

use std::ops::Range;

use fineloci_finemap::{Scan, VariantIndex};
use fineloci_stats::{glmm::Fit, normal::MEDIAN_CHI_SQUARE};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use self::effects::ScanEffects;
use crate::{
    Checks, FittedModel, Genome, Result, Solver,
    null_model::{Audit, Baseline, NullModel},
};

pub struct Association {
    pub genome: Genome,
    pub scan: Scan,
    pub model: ScanModel,
    effects: ScanEffects,
}

/// How the variants were tested.
#[derive(Serialize)]
pub struct ScanModel {
    #[serde(flatten)]
    pub checks: Checks,
    pub variants_explained_by_covariates: usize,
    pub prior_variants: usize,
    pub one_region: bool,
    #[serde(rename = "route")]
    pub solver: Solver,
    pub audit: Option<Audit>,
    pub null_model: FittedModel,
    /// Genomic control: the median chi-square over its expectation.
    pub lambda: Option<f64>,
    /// With `--loco`, the model of each chromosome.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub loco: IndexMap<String, LeftOut>,
}

#[derive(Serialize, Deserialize)]
pub struct LeftOut {
    pub kappa: Vec<f64>,
    pub converged: bool,
}

pub struct Scanned {
    pub scan: Scan,
    effects: ScanEffects,
    audit: Option<Audit>,
    loco: IndexMap<String, LeftOut>,
}

pub fn first_screen(null: &NullModel, fit: &Fit) -> Result<Scan> {
    null.work.step("first screen", || {
        Baseline::new(null, fit, null.scale())
            .scan(null.leaving_out(1.0), null.policy.saddlepoint_z)
    })
}

pub fn run(null: &NullModel, fit: &Fit) -> Result<Scanned> {
    if !null.method.loco {
        let scan = first_screen(null, fit)?;
        let effects = null
            .work
            .step("the scan's effects", || ScanEffects::new(null, fit, &scan.statistics))?;
        return Ok(Scanned { scan, effects, audit: null.audit, loco: IndexMap::new() });
    }
    let (parts, audit) = null.each_left_out(fit, |name, null, fit| {
        let (statistics, z) = Baseline::new(null, fit, null.scale())
            .test_all(null.leaving_out(1.0), null.policy.saddlepoint_z)?;
        let model = LeftOut { kappa: fit.kappa.clone(), converged: fit.converged };
        Ok((name.to_owned(), model, ScanEffects::new(null, fit, &statistics)?, statistics, z))
    })?;
    let (mut statistics, mut z) = (Vec::new(), Vec::new());
    let (mut effects, mut loco) = (ScanEffects::default(), IndexMap::new());
    for (name, model, own_effects, own_statistics, own_z) in parts {
        statistics.extend(own_statistics);
        z.extend(own_z);
        effects.0.extend(own_effects.0);
        loco.insert(name, model);
    }
    Ok(Scanned { scan: Scan::new(statistics, z, null.prior_variants), effects, audit, loco })
}

impl Association {
    pub(crate) fn new(null: NullModel, fit: &Fit, scanned: Scanned) -> Self {
        let Scanned { scan, effects, audit, loco } = scanned;
        let mut squares: Vec<_> = scan.z.iter().filter(|z| z.is_finite()).map(|z| z * z).collect();
        let tested = squares.len();
        let median =
            (tested > 0).then(|| *squares.select_nth_unstable_by(tested / 2, f64::total_cmp).1);
        let model = ScanModel {
            null_model: null.describe(fit),
            solver: null.route(),
            checks: null.checks,
            variants_explained_by_covariates: scan.z.len() - tested,
            prior_variants: null.prior_variants,
            one_region: null.is_one_region,
            audit,
            lambda: median.map(|median| median / MEDIAN_CHI_SQUARE),
            loco,
        };
        Self { genome: null.genome, scan, model, effects }
    }

    /// The first of some variants that has their largest z.
    pub fn strongest(&self, run: Range<usize>) -> VariantIndex {
        let size =
            |it: usize| if self.scan.z[it].is_finite() { self.scan.z[it].abs() } else { 0.0 };
        VariantIndex(run.clone().min_by(|&a, &b| size(b).total_cmp(&size(a))).unwrap_or(run.start))
    }

    /// A tested variant's effect and its standard error.
    pub fn effect(&self, variant: VariantIndex) -> (f64, f64) {
        if let Some(refit) = self.effects.0.get(&self.genome.rows[variant]) {
            return (refit.beta, refit.standard_error);
        }
        let (statistic, z) = (self.scan.statistics[variant], self.scan.z[variant]);
        let beta = statistic.score / statistic.variance;
        (beta, if z == 0.0 { statistic.variance.sqrt().recip() } else { beta / z })
    }

    /// Whether every fit that tested a variant did.
    pub fn converged(&self) -> bool {
        let ScanModel { loco, null_model, .. } = &self.model;
        loco.values().all(|it| it.converged) && (null_model.converged || !loco.is_empty())
    }
}
