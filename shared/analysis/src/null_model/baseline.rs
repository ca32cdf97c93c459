//! Tests of variants under one fit's H and y*.
//!
//! With P the projector of the fit's design, a variant has the score `u = x'P y*`, which is exact. Its
//! variance `v = x'P x` comes from a spectral form of P, scaled by rho to agree with a few exact ones.

use std::ops::Range;

use fineloci_finemap::{Scan, Statistic, VariantIndex};
use fineloci_genotypes::Columns;
use fineloci_linalg::{inverse, inverse_root, product};
use fineloci_stats::{ScoreModel, glmm::Fit};
use fineloci_tasks::{
    Broadcast, FileRow, Input, LocalModel, OwnKinship, PackedProjector, Phase, ScreenStretches,
    Stretch,
};
use ndarray::{Array2, ArrayView2, Axis, aview1};

use super::{Audit, NullModel, sample::Sample};
use crate::Result;

/// The relative error of a solve for a variance, whose own error is the square of this.
const SOLVE_ERROR: f64 = 0.04;
/// Variants that are screened together where no kinship variant ties them.
pub const LOOSE_RUN: usize = 256;

/// How finely real vectors are rounded for the kernels.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    /// Enough for each variant alone.
    Genome,
    /// Enough for what a lead leaves of its closest proxies.
    Loci,
}

pub struct Baseline<'a> {
    pub null: &'a NullModel<'a>,
    pub fit: &'a Fit,
    /// The rows that the variances allow for. The fit may have more.
    design: ArrayView2<'a, f64>,
    /// Absent if variances are exact.
    audit: Option<Audit>,
    /// rho.
    pub scale: f64,
    /// Fewer eigenvectors and their rho, if those do for a rough screen.
    rough: Option<Audit>,
}

/// What tasks on stretches read.
pub struct Packed([Broadcast; 4]);

impl Packed {
    pub fn inputs(&self) -> Vec<&Broadcast> {
        self.0.iter().collect()
    }

    /// D's standard deviation among people, over its mean.
    pub(super) fn unevenness(&self) -> f64 {
        let model = self.0.iter().find_map(|it| LocalModel::of(it.value()));
        let weights = aview1(model.map_or(&[], |it| &it.weights));
        weights.std(0.0) * weights.len() as f64 / weights.sum()
    }
}

impl<'a> Baseline<'a> {
    /// Its variances allow for the covariates alone. rho is known already: the null model's is its audit's.
    pub fn new(null: &'a NullModel<'a>, fit: &'a Fit, scale: f64) -> Self {
        let design = null.covariates.design.view();
        Self { null, fit, design, audit: null.audit, scale, rough: None }
    }

    /// Finds rho by a few exact solves.
    pub fn calibrated(
        null: &'a NullModel<'a>,
        fit: &'a Fit,
        design: ArrayView2<'a, f64>,
    ) -> Result<Self> {
        null.work.enter(Phase::Refine);
        let mut baseline = Self { design, ..Self::new(null, fit, 1.0) };
        if let Some(audit) = null.audit {
            let sample = Sample::new(null, fit, design, audit.needed_for_scale())?;
            baseline.scale = sample.calibrate(&baseline, 1.0)?.0;
            if audit.rough_rank < audit.rank && null.policy.searches_loci {
                let rough = Audit { rank: audit.rough_rank, ..audit };
                let scale = sample.calibrate(&Self::under(null, fit, rough), 1.0)?.0;
                baseline.rough = Some(Audit { scale, ..rough });
            }
        }
        Ok(baseline)
    }

    /// A screen that is good enough to find the promising variants, after an `earlier` one.
    pub fn rough_scan(&self, earlier: &Scan, threshold: f64) -> Result<Scan> {
        let rough = self.rough.map(|audit| Self::under(self.null, self.fit, audit));
        let rough = rough.as_ref().unwrap_or(self);
        let statistics = rough.screen(OwnKinship::RoughlyKept, Some(&earlier.statistics))?;
        let z = rough.corrected_z(&statistics, threshold)?;
        Ok(Scan::new(statistics, z, self.null.prior_variants))
    }

    /// As it would be under this audit.
    pub(super) fn under(null: &'a NullModel<'a>, fit: &'a Fit, audit: Audit) -> Self {
        Self { audit: Some(audit), ..Self::new(null, fit, audit.scale) }
    }

    pub fn packed(&self, precision: Precision) -> Result<Packed> {
        let (null, rank) = (self.null, self.audit.map_or(0, |audit| audit.rank));
        let absorbs = self.audit.is_some_and(|audit| audit.local_correction > 0.0);
        let low_rank = null.model.low_rank(
            self.fit,
            self.design,
            rank,
            absorbs || precision == Precision::Loci,
        )?;
        // Where the basis takes most of `x'D x` away, as it does among replicates, the rest shows its rounding.
        let retained = self.audit.map_or(1.0, |audit| audit.retained);
        let (limbs, explained) = match low_rank.is_exact {
            true => (3, 1e-6),
            false if retained < 0.25 => (3, 1e-3 * retained.max(0.01)),
            false => (2, 1e-3),
        };
        let mut columns =
            Columns::from_rows(self.fit.residual.view().insert_axis(Axis(0)), limbs + 1);
        // The basis's rounding errors average out over people. The design's need not: its rows take few values.
        let is_rough = !low_rank.is_exact && precision == Precision::Genome;
        let fine = if is_rough { self.design.nrows() } else { usize::MAX };
        let (fine, rough) =
            low_rank.directions.view().split_at(Axis(0), fine.min(low_rank.shares.len()));
        columns.push_rows(fine, limbs);
        columns.push_rows(rough, 1 + usize::from(retained < 0.25) + usize::from(retained < 0.01));
        let diagonal = Columns::from_rows(low_rank.diagonal.view().insert_axis(Axis(0)), limbs + 1);
        let local = LocalModel {
            weights: low_rank.diagonal.to_vec(),
            is_coarse: low_rank.is_coarse,
            limbs,
            kinship_variance: null.kinship_variance(self.fit),
            absorbs,
            is_one_file: null.windows().is_one_file(),
            saddlepoint_z: null.policy.later_saddlepoint_z,
        };
        let (shares, is_exact) = (low_rank.shares, low_rank.is_exact);
        let projector =
            Broadcast::new(PackedProjector { columns, shares, diagonal, is_exact, explained });
        Ok(Packed([
            null.genome.source.clone(),
            null.kinship.blocks.clone(),
            projector,
            Broadcast::new(local),
        ]))
    }

    /// The fit has so many `others` beside the design and these variants' own leads. Each takes a degree
    /// of freedom from every variance.
    pub fn stretch(
        &self,
        rows: Vec<FileRow>,
        kinship_rows: Vec<FileRow>,
        own: OwnKinship,
        others: usize,
    ) -> Stretch {
        let freedom =
            self.null.genome.samples().saturating_sub(self.design.nrows()).max(2 * others).max(1);
        Stretch {
            rows,
            kinship_rows,
            own,
            scale: self.scale * (1.0 - others as f64 / freedom as f64),
        }
    }

    /// Whether a variant's test depends on the kinship variants around it.
    pub(super) fn is_tied(&self, own: OwnKinship) -> bool {
        let is_left_out = matches!(own, OwnKinship::LeftOut(_));
        self.null.kinship_variance(self.fit) > 0.0
            && self.audit.map_or(is_left_out, |it| it.local_correction > 0.0)
    }

    /// As a screen tests some variants, which have these kinship variants around them.
    pub(super) fn stretches(
        &self,
        rows: &[FileRow],
        kinship: &[FileRow],
        own: OwnKinship,
    ) -> Vec<Stretch> {
        let others = self.fit.coefficients.len() - self.design.nrows();
        let kinship = if self.is_tied(own) { kinship } else { &[] };
        let runs = rows.chunks(if kinship.is_empty() { LOOSE_RUN } else { rows.len() });
        runs.map(|rows| self.stretch(rows.to_vec(), kinship.to_vec(), own, others)).collect()
    }

    fn screen(&self, own: OwnKinship, earlier: Option<&[Statistic]>) -> Result<Vec<Statistic>> {
        let NullModel { work, genome, kinship, .. } = self.null;
        work.enter(Phase::Screen);
        let packed = self.packed(Precision::Genome)?;
        if let Some(statistics) = self.shared_screen(&packed, own, earlier)? {
            return Ok(statistics);
        }
        let stretches = |[run, around]: [Range<usize>; 2]| {
            self.stretches(&genome.rows[run], &kinship.variants.rows[around], own)
        };
        let task = |shard: &Range<usize>| {
            let windows = self.null.windows().of_run(shard.clone());
            ScreenStretches(windows.into_iter().flat_map(stretches).collect())
        };
        let tasks = genome.shards.iter().map(task);
        Ok(work.pass(Phase::Screen, "screening", &packed.inputs(), tasks)?.concat())
    }

    fn corrected_z(&self, statistics: &[Statistic], threshold: f64) -> Result<Vec<f64>> {
        let NullModel { work, genome, .. } = self.null;
        let normal = genome.indices().zip(statistics.iter().map(|statistic| statistic.z()));
        genome.corrected_z(work, || self.tails(), normal, threshold)
    }

    /// Every variant's statistic and z, which is a saddlepoint's beyond `threshold`.
    pub fn test_all(&self, own: OwnKinship, threshold: f64) -> Result<(Vec<Statistic>, Vec<f64>)> {
        let statistics = self.screen(own, None)?;
        self.corrected_z(&statistics, threshold).map(|z| (statistics, z))
    }

    /// Tests every variant, and fits the mixture of their z.
    pub fn scan(&self, own: OwnKinship, threshold: f64) -> Result<Scan> {
        let (statistics, z) = self.test_all(own, threshold)?;
        Ok(Scan::new(statistics, z, self.null.prior_variants))
    }

    /// `None` if scores are normal.
    pub fn tails(&self) -> Result<Option<ScoreModel>> {
        let model =
            (!self.null.is_normal).then(|| self.null.model.score_model(self.fit, self.design));
        Ok(model.transpose()?)
    }
}

impl NullModel<'_> {
    /// `P x` for each row x, where P is a design's.
    pub(super) fn solve(
        &self,
        fit: &Fit,
        design: ArrayView2<f64>,
        x: ArrayView2<f64>,
    ) -> Result<Array2<f64>> {
        Ok(self.model.projector(fit, design)?.apply(x, SOLVE_ERROR)?)
    }

    /// The standard errors of a fit's leads, by exact solves.
    pub fn standard_errors(&self, fit: &Fit, leads: &[VariantIndex]) -> Result<Vec<f64>> {
        let x = self.genome.block(leads)?.expanded();
        // Leads in LD are solved as orthonormal combinations, or their small difference would be lost.
        let root = inverse_root(product(x.view(), x.t()).view())?;
        let combined = product(root.view(), x.view());
        let solved = self.solve(fit, self.covariates.design.view(), combined.view())?;
        let gram = product(solved.view(), combined.t());
        let spread = product(inverse(((&gram + &gram.t()) / 2.0).view())?.view(), root.view());
        Ok((spread * root).sum_axis(Axis(0)).into_iter().map(f64::sqrt).collect())
    }
}
