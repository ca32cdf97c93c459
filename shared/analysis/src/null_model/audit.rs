//! Chooses the spectral form of P: its rank is raised until random variants' variances come out right.

use fineloci_stats::{
    Policy,
    glmm::{Fit, SpectralBasis},
};
use fineloci_tasks::{OwnKinship, Phase};
use serde::{Deserialize, Serialize};

use super::{
    Baseline, NullModel, Precision,
    sample::{IN_WINDOW, Sample, log_ratios},
};
use crate::{Result, Solver, covariates::structure, solver::STORED, work::Work};

pub const FIRST_RANK: usize = 16;
/// The standard error that rho is set to, from one or two windows.
const SCALE_ERROR: f64 = 0.002;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Audit {
    /// The eigenvectors that the variances use.
    pub rank: usize,
    /// The fewest that do for the later screens.
    pub rough_rank: usize,
    pub variants: usize,
    /// The standard deviation of `log(exact / approximate)` variance.
    pub spread: f64,
    /// 1 if the variances allow for LD to the kinship variants nearby, and otherwise 0.
    pub local_correction: f64,
    /// The median share of `x'D x` that is left in a variance.
    pub retained: f64,
    pub passed: bool,
    /// rho.
    pub scale: f64,
    /// Whether the basis holds a part of single loci, so that leaving one out needs its LD.
    pub holds_loci: bool,
}

impl Audit {
    pub(super) fn note(self, work: &Work) {
        if !self.passed {
            let percent = 50.0 * self.spread;
            work.progress().note(&format!("the scan's z are approximate to about {percent:.1}%"));
        }
    }

    pub(super) fn needed_for_scale(self) -> usize {
        ((self.spread / SCALE_ERROR).powi(2) as usize).clamp(IN_WINDOW, 2 * IN_WINDOW)
    }
}

impl NullModel<'_> {
    pub(super) fn fit_and_audit(&mut self) -> Result<Fit> {
        let work = self.work;
        // With `--loco`, this fit tests nothing: it only starts each chromosome's own.
        if self.solver == Solver::Exact || self.method.loco || !self.has_random_structure() {
            // A diagonal H needs a basis only to be solved as one, and no checkpoint keeps that.
            if !self.has_random_structure() {
                self.find_basis(0)?;
            }
            return work.step("null model", || {
                if self.solver != Solver::Exact && self.method.loco {
                    self.find_basis(FIRST_RANK)?;
                }
                work.begin(Phase::Fit, "fitting the null model");
                self.fit(None)
            });
        }
        let (fit, audit, basis) = work.step("null model", || {
            let (fit, audit) = self.raise_rank(FIRST_RANK, None)?;
            // Only a checkpoint needs a copy of the basis.
            let basis = self.model.basis().filter(|_| work.context.checkpoints.is_some());
            Ok((fit, audit, basis.cloned()))
        })?;
        basis.into_iter().for_each(|basis| self.model.set_basis(basis));
        self.audit = Some(audit);
        audit.note(self.work);
        Ok(fit)
    }

    fn find_basis(&mut self, rank: usize) -> Result<()> {
        if self.has_random_structure() {
            self.work.begin(Phase::Kinship, &format!("finding a spectral basis of rank {rank}"));
        }
        let shared = self.kinship.shared.as_ref().filter(|shared| shared.has_basis());
        let factor = shared.map(|shared| shared.factor(self.work, rank)).transpose()?;
        self.model.set_basis(SpectralBasis::with_first_factor(
            self.model.effects(),
            &self.keys,
            rank,
            factor,
        )?);
        Ok(())
    }

    pub(super) fn raise_rank(
        &mut self,
        mut rank: usize,
        start: Option<&Fit>,
    ) -> Result<(Fit, Audit)> {
        let most = self.solver.max_rank(self.genome.samples());
        let is_small = self.genome.samples() <= STORED && self.solver != Solver::SparseKinship;
        // A few variants pass on any basis, though the kappas of close relatives need a good one.
        if self.genome.rows.len() < Policy::AUDITED_VARIANTS && is_small {
            rank = rank.max(most.min(256));
        }
        self.find_basis(rank)?;
        self.work.begin(Phase::Fit, "fitting the null model");
        let (fit, first_rank) = (self.fit(start)?, rank);
        self.work.begin(Phase::Refine, "auditing the basis");
        let (design, structure) = (self.covariates.design.view(), self.structure_rank()?);
        let mut sample = Sample::new(self, &fit, design, Policy::FIRST_AUDITED)?;
        let mut best = self.audit(&fit, &sample, structure)?;
        if best.spread > Policy::AUDIT_SPREAD / 2.0 {
            sample = Sample::new(self, &fit, design, Policy::AUDITED_VARIANTS)?;
            best = self.audit(&fit, &sample, structure)?;
        }
        while !best.passed {
            let audit = self.audit(&fit, &sample, rank)?;
            let has_stalled = audit.spread > Policy::MAX_LEFT_BY_RANK * best.spread;
            let rough_rank =
                if best.spread <= Policy::ROUGH_SPREAD { best.rough_rank } else { rank };
            best = if has_stalled && !audit.passed { best } else { Audit { rough_rank, ..audit } };
            // Where small families set the error, no rank that a large cohort can afford helps.
            let is_hopeless = has_stalled && rank > first_rank && !is_small;
            if best.passed || rank >= most || is_hopeless {
                break;
            }
            rank = most.min(4 * rank);
            self.find_basis(rank)?;
            self.work.begin(Phase::Refine, "auditing the basis");
        }
        if self.leaves_locus_out() && best.rank > 0 {
            let baseline = Baseline::under(self, &fit, best);
            let packed = baseline.packed(Precision::Loci)?;
            let [exact, rough] = [OwnKinship::LeftOut(1.0), OwnKinship::LeftOutBeyondBasis(1.0)]
                .map(|own| sample.variances(&baseline, &packed, own, best.scale));
            let (bias, spread) = log_ratios(&exact?, &rough?);
            best.holds_loci = libm::hypot(bias, spread) > Policy::AUDIT_SPREAD.max(best.spread);
        }
        tracing::debug!(?best, "audited");
        self.work.begin(Phase::Fit, "fitting the null model");
        Ok((if rank > first_rank { self.fit(Some(&fit))? } else { fit }, best))
    }

    fn structure_rank(&self) -> Result<usize> {
        let Some(basis) = self.model.basis().filter(|_| self.kinship.exists()) else {
            return Ok(FIRST_RANK);
        };
        Ok(structure(self.work, &self.kinship.variants, basis.leading_factor())?.nrows())
    }

    fn audit(&self, fit: &Fit, sample: &Sample, rank: usize) -> Result<Audit> {
        let retained = sample.retained(self, fit, rank)?;
        let limit = if self.genome.samples() <= STORED {
            Policy::AUDIT_SPREAD
        } else {
            Policy::AUDIT_SPREAD_IF_LARGE
        };
        let trial = |local_correction| {
            let (variants, passed, holds_loci) = (sample.exact.len(), false, false);
            let audit = Audit {
                rank,
                rough_rank: rank,
                variants,
                spread: 0.0,
                local_correction,
                retained,
                passed,
                scale: 1.0,
                holds_loci,
            };
            let (scale, spread) = sample.calibrate(&Baseline::under(self, fit, audit), 1.0)?;
            Ok::<_, crate::Error>(Audit { scale, spread, passed: spread <= limit, ..audit })
        };
        if self.leaves_locus_out() {
            return trial(1.0);
        }
        // With the whole kinship, LD costs a pass over the genome. And the user's may be of other variants.
        let plain = trial(0.0)?;
        if plain.spread <= Policy::AUDIT_SPREAD / 2.0 || self.method.loco {
            return Ok(plain);
        }
        let local = trial(1.0)?;
        Ok(if local.spread < Policy::MAX_LEFT_BY_RANK * plain.spread { local } else { plain })
    }
}
