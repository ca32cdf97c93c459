//! A few variants whose variances are solved exactly, to hold the spectral ones against.

use std::ops::Range;

use fineloci_finemap::VariantIndex;
use fineloci_linalg::product;
use fineloci_stats::{Policy, glmm::Fit};
use fineloci_tasks::{FileRow, OwnKinship, ScreenStretches, Stretch};
use libm::{exp, log};
use ndarray::{Array2, ArrayView1, ArrayView2};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Baseline, NullModel, Packed, Precision};
use crate::Result;

/// With less than this left, the audited variants are explained by the design, and not by random effects.
const MIN_RETAINED: f64 = 1e-3;
const MAX_SCALE_STEPS: usize = 4;
/// Audited variants that share a window, whose kinship variants are most of the cost.
pub const IN_WINDOW: usize = 6;

/// Random variants with their exact variances. A smaller sample is the start of a larger one.
pub struct Sample {
    /// Their rows, window by window, and each window's kinship variants.
    windows: Vec<[Vec<FileRow>; 2]>,
    expanded: Array2<f64>,
    pub exact: Vec<f64>,
}

/// The mean and the standard deviation of the logs of some ratios. Those of variants that are not tested
/// are left out.
pub fn log_ratios(above: &[f64], below: &[f64]) -> (f64, f64) {
    let logs = above.iter().zip(below).map(|(a, b)| log(a / b)).filter(|it| it.is_finite());
    let count = logs.clone().count() as f64;
    let mean = logs.clone().sum::<f64>() / count.max(1.0);
    (mean, (logs.map(|it| (it - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0)).sqrt())
}

impl Sample {
    pub fn new(null: &NullModel, fit: &Fit, design: ArrayView2<f64>, size: usize) -> Result<Self> {
        let (genome, mut variants, mut windows) = (&null.genome, Vec::new(), Vec::new());
        let mut draws =
            (0u64..).map(|it| xxh3_64_with_seed(&it.to_le_bytes(), null.method.seed) as usize);
        let mut draw = |run: Range<usize>| run.start + draws.next().unwrap_or(0) % run.len();
        for _ in 0..size.div_ceil(IN_WINDOW) {
            let first = draw(0..genome.rows.len());
            let shard = &genome.shards[genome.shards.partition_point(|it| it.end <= first)];
            for [run, kinship] in
                null.windows().of_run(shard.clone()).into_iter().filter(|it| it[0].contains(&first))
            {
                let own: Vec<_> = (0..IN_WINDOW).map(|_| VariantIndex(draw(run.clone()))).collect();
                windows.push([genome.rows_of(&own), null.kinship.variants.rows[kinship].to_vec()]);
                variants.extend(own);
            }
        }
        let expanded = genome.block(&variants)?.expanded();
        let solved = null.solve(fit, design, expanded.view())?;
        let exact =
            expanded.rows().into_iter().zip(solved.rows()).map(|(x, it)| x.dot(&it)).collect();
        Ok(Self { windows, expanded, exact })
    }

    pub fn variances(
        &self,
        baseline: &Baseline,
        packed: &Packed,
        own: OwnKinship,
        scale: f64,
    ) -> Result<Vec<f64>> {
        let task = |[rows, kinship]: [Vec<FileRow>; 2]| {
            ScreenStretches(vec![Stretch { rows, kinship_rows: kinship, own, scale }])
        };
        let found =
            baseline.null.work.map(&packed.inputs(), self.windows.iter().cloned().map(task))?;
        Ok(found.into_iter().flatten().map(|statistic| statistic.variance).collect())
    }

    /// rho, from a guess at it, and the spread that it leaves.
    pub fn calibrate(&self, baseline: &Baseline, guess: f64) -> Result<(f64, f64)> {
        let packed = baseline.packed(Precision::Loci)?;
        let gap = |scale: f64| {
            self.variances(baseline, &packed, OwnKinship::Kept, scale)
                .map(|it| log_ratios(&self.exact, &it))
        };
        let (mut scale, mut slope) = (guess, 1.0);
        let (mut left, mut spread) = gap(scale)?;
        // Secant steps. The more precise the variants are, the more their kinship absorbs, so a variance
        // rises less than rho does.
        for _ in 0..MAX_SCALE_STEPS {
            if left.abs() < Policy::AUDIT_SPREAD {
                break;
            }
            let (step, before) = (left / slope, left);
            scale *= exp(step);
            (left, spread) = gap(scale)?;
            slope = ((before - left) / step).clamp(0.25, 1.0);
        }
        Ok((scale * exp(left / slope), spread))
    }

    /// The median share of `x'D x` that this many eigenvectors leave.
    pub fn retained(&self, null: &NullModel, fit: &Fit, rank: usize) -> Result<f64> {
        let form = null.model.low_rank(fit, null.covariates.design.view(), rank, false)?;
        let loadings = product(self.expanded.view(), form.directions.t());
        let share = |(x, loadings): (ArrayView1<f64>, ArrayView1<f64>)| {
            let taken: f64 =
                loadings.iter().zip(&form.shares).map(|(it, share)| share * it * it).sum();
            1.0 - taken / (&x * &form.diagonal).dot(&x)
        };
        let mut shares: Vec<_> =
            self.expanded.rows().into_iter().zip(loadings.rows()).map(share).collect();
        shares.sort_by(f64::total_cmp);
        Ok(shares[shares.len() / 2].max(MIN_RETAINED))
    }
}
