//! A cohort made ready for analysis: its variants filtered, its kinship built, its mixed model stated.

mod audit;
mod baseline;
mod loco;
mod polygenic;
mod sample;
mod shared_screen;

use std::sync::Arc;

use fineloci_cohort::{Cohort, Phenotype};
use fineloci_finemap::VariantIndex;
use fineloci_stats::{
    Policy,
    glmm::{Effect, Fit, MixedModel, PackedDesign, directions},
};
use fineloci_tasks::{OwnKinship, Phase};
use indexmap::IndexMap;
use ndarray::{Array2, ArrayView2, Axis, concatenate, s};
use serde::Serialize;

pub use self::{
    audit::{Audit, FIRST_RANK},
    baseline::{Baseline, LOOSE_RUN, Packed, Precision},
    polygenic::Polygenic,
};
use crate::{
    Checks, Genome, Method, Refusal, Request, Result, Solver,
    covariates::{Axes, Covariates},
    genome::keys,
    kinship::{Kinship, SharedKinship, Windows, are_of_one_region, given, read_variants},
    work::Work,
};

/// The place of the main kinship among the random effects, as [`random_effects`] lays them out.
const KINSHIP: usize = 0;

/// Only this folder changes one, and only before it is first lent out.
pub struct NullModel<'a> {
    pub work: &'a Work<'a>,
    pub method: &'a Method,
    pub policy: Policy,
    pub solver: Solver,
    /// The variants to test.
    pub genome: Genome,
    /// The prior's p: the variants that pass the filters, tested or not.
    pub prior_variants: usize,
    pub kinship: Kinship<'a>,
    /// As it is analysed. Its covariates have moved to `covariates`.
    pub phenotype: Arc<Phenotype>,
    pub covariates: Arc<Covariates>,
    pub checks: Checks,
    /// Whether scores need no saddlepoint.
    is_normal: bool,
    pub model: MixedModel<'a>,
    /// How far spectral variances can be trusted. Absent if they are exact.
    pub audit: Option<Audit>,
    /// Whether the variants tested are one region, with a prior of its own.
    pub is_one_region: bool,
    /// Random numbers that follow each person's ID.
    keys: Vec<u64>,
}

/// A fit, on the user's scale.
#[derive(Serialize)]
pub struct FittedModel {
    /// One for each of `random_effects`.
    pub kappa: Vec<f64>,
    pub kappa_standard_errors: Option<Vec<f64>>,
    pub dispersion: f64,
    pub random_effects: Vec<String>,
    pub coefficients: IndexMap<String, f64>,
    pub firth: bool,
    pub converged: bool,
    pub steps: usize,
}

/// The main kinship, each person's own variance if the family has one, other kinships, and groups.
fn random_effects<'a>(
    kinship: &Kinship<'a>,
    phenotype: &Phenotype,
) -> (Vec<String>, Vec<Effect<'a>>) {
    let (main, others) = kinship.effects.split_at(kinship.effects.len().min(KINSHIP + 1));
    let own = phenotype.family.own_variance().map(|name| (name.to_owned(), Effect::Identity));
    let groups =
        phenotype.groups.iter().map(|(name, it)| (name.clone(), Effect::Groups(it.clone())));
    main.iter().cloned().chain(own).chain(others.iter().cloned()).chain(groups).unzip()
}

fn mixed_model<'a>(kinship: &Kinship<'a>, phenotype: &Phenotype) -> MixedModel<'a> {
    let Phenotype { family, values, offset, .. } = phenotype;
    MixedModel::new(*family, values.clone(), offset.clone(), random_effects(kinship, phenotype).1)
}

impl<'a> NullModel<'a> {
    /// The model and its fit. `shared` is the kinship of several traits.
    pub fn new(
        work: &'a Work<'a>,
        request: &'a Request,
        mut cohort: Cohort,
        shared: Option<&'a SharedKinship>,
    ) -> Result<(Self, Fit)> {
        let mut phenotype = cohort.phenotype.take().ok_or(Refusal::NoTrait)?;
        let (people, method) = (cohort.samples.len(), &request.method);
        let (expected, policy) = (Solver::expected(request, people), method.selection.policy());
        let keys = keys(&cohort.samples, method.seed);
        let given = given::effects(work, std::mem::take(&mut cohort.kinship_matrices), &keys)?;

        let shared = shared
            .and_then(|it| it.of_trait(work, request, expected, &cohort.genotypes.sample_rows));
        let (mut genome, variants) = match &shared {
            None => read_variants(work, request, &cohort)?,
            Some(shared) => shared.read_variants(work, &cohort)?,
        };
        let (in_file, is_one_chromosome) = (genome.rows.len(), genome.chromosomes().count() == 1);
        let is_own_kinship = given.is_empty() && cohort.kinship_genotypes.is_none();
        let is_small_file = is_one_chromosome && are_of_one_region(&genome.files, &genome.rows);
        genome.keep_wanted(work, &cohort.wanted)?;
        let is_one_region = request.inputs.region.is_some() || is_small_file;
        let prior_variants =
            if request.inputs.region.is_some() { genome.rows.len() } else { in_file };
        let mut solver = Solver::choose(request, people, variants.rows.len());
        if is_own_kinship && solver != Solver::NoKinship && !method.loco {
            if is_small_file {
                work.progress().note("the genotypes hold one region, so there is no kinship; for relatives or mixed ancestry, give --grm or --kinship-bfile");
                solver = Solver::NoKinship;
            } else if is_one_chromosome {
                work.progress().warn("the genotypes hold one chromosome, so the kinship and the prior cover it alone; --grm or --kinship-bfile gives a genome-wide kinship");
            }
        }
        let shared = shared.filter(|_| solver != Solver::NoKinship);
        let covariates = Covariates::new(std::mem::take(&mut phenotype.covariates), people);
        let checks = Checks::apply(work, policy, &mut genome, &covariates, &mut phenotype)?;
        let kinship = Kinship::new(work, solver, variants, given, shared)?;

        let mut null = Self {
            work,
            method,
            policy,
            solver,
            genome,
            prior_variants,
            model: mixed_model(&kinship, &phenotype),
            kinship,
            is_normal: phenotype.family.is_linear(),
            phenotype: phenotype.into(),
            covariates: covariates.into(),
            checks,
            audit: None,
            is_one_region,
            keys,
        };
        let mut fit = null.fit_and_audit()?;
        if policy.adjusts_for_ancestry && !null.kinship.variants.rows.is_empty() {
            fit = null.adjust_for_ancestry(fit)?;
        }
        null.is_normal &= !null.checks.leaves_heavy_tails(&fit.residual)?;
        if fit.dispersion < 1.0 {
            work.progress().note(&format!(
                "the counts vary less than Poisson's, so their variance is taken as {:.2} times their mean",
                fit.dispersion
            ));
        }
        Ok((null, fit))
    }

    /// Makes covariates of the axes that the trait follows, and returns the fit that has them.
    fn adjust_for_ancestry(&mut self, fit: Fit) -> Result<Fit> {
        let (work, mut covariates) = (self.work, Covariates::clone(&self.covariates));
        let Some(axes) = self.axes()? else { return Ok(fit) };
        let fit = axes.adjust(
            &mut covariates,
            fit,
            |fit| fit.residual.clone(),
            |fit, covariates, rows| {
                Ok(self.model.projector(fit, covariates.design.view())?.apply(rows, 0.1)?)
            },
            |round, fit, covariates| {
                work.step(&format!("null model with ancestry {round}"), || {
                    work.begin(Phase::Fit, "fitting the null model");
                    self.fit_design(covariates.design.view(), None, Some(fit))
                })
            },
        )?;
        let has_grown = covariates.len() > self.covariates.len();
        self.covariates = covariates.into();
        if let Some(audit) = self.audit.filter(|_| has_grown) {
            let scale = Baseline::calibrated(self, &fit, self.covariates.design.view())?.scale;
            self.audit = Some(Audit { scale, ..audit });
        }
        Ok(fit)
    }

    /// The user's kinship may be a sparse one or a pedigree's, which hold families and no ancestry.
    fn axes(&self) -> Result<Option<Axes<'a>>> {
        let (work, Kinship { variants, is_given, .. }) = (self.work, &self.kinship);
        if *is_given || !self.kinship.exists() {
            let axes = Axes::of_genotypes(work, variants, &self.keys)?;
            if axes.is_some() || !self.kinship.exists() {
                return Ok(axes);
            }
        }
        let rows = match self.model.basis() {
            Some(basis) => directions(basis.leading_factor()),
            None => directions(&self.kinship.main().leading_factor(&self.keys, FIRST_RANK)?),
        };
        let rows = rows.slice(s![..Policy::KINSHIP_AXES.min(rows.nrows()), ..]).to_owned();
        Ok(Some(Axes { work, variants: variants.clone(), rows }))
    }

    pub fn windows(&self) -> Windows<'_> {
        Windows { genome: &self.genome, kinship: &self.kinship.variants }
    }

    /// How H is solved. Its limits are still those of `solver`, which its size chose.
    pub fn route(&self) -> Solver {
        let is_rounded = self.work.seat.is_some_and(|it| it.panel().matrix.is_some());
        if is_rounded && self.kinship.exists() { Solver::StoredKinship } else { self.solver }
    }

    /// rho under the null model's own fit.
    pub fn scale(&self) -> f64 {
        self.audit.map_or(1.0, |audit| audit.scale)
    }

    /// Whether H is more than a diagonal.
    fn has_random_structure(&self) -> bool {
        self.kinship.exists() || !self.phenotype.groups.is_empty()
    }

    /// The main kinship's.
    pub fn kappa(&self, fit: &Fit) -> f64 {
        if self.kinship.exists() { fit.kappa[KINSHIP] } else { 0.0 }
    }

    /// Where to start a fit whose new leads explain this much. The kinship held most of that, and the
    /// larger its kappa, the more steps each solve takes.
    pub fn start_without(&self, fit: &Fit, explained: f64) -> Fit {
        let (mut start, kappa) = (fit.clone(), self.kappa(fit));
        if self.kinship.variants_used() > 0 {
            start.kappa[KINSHIP] =
                (kappa - explained).clamp(Policy::MIN_START_KAPPA * kappa, kappa);
        }
        start
    }

    /// The prior variance of a standardised kinship variant's effect.
    fn kinship_variance(&self, fit: &Fit) -> f64 {
        self.kappa(fit) / self.kinship.variants.rows.len().max(1) as f64
    }

    /// The user's kinship has no variants to leave out, and `--loco` has left them out already.
    pub fn leaves_locus_out(&self) -> bool {
        self.policy.leaves_locus_out && self.kinship.variants_used() > 0 && !self.method.loco
    }

    /// The way to take this share of the kinship variants around each variant out of the kinship.
    pub fn leaving_out(&self, share: f64) -> OwnKinship {
        match self.audit {
            _ if !self.leaves_locus_out() || share == 0.0 => OwnKinship::Kept,
            Some(audit) if !audit.holds_loci => OwnKinship::LeftOutBeyondBasis(share),
            _ => OwnKinship::LeftOut(share),
        }
    }

    /// The same, with the missing calls of associated variants filled if the policy says so.
    pub fn imputed(mut self, first_z: &[f64]) -> Result<Self> {
        if self.policy.imputes_from_proxies {
            self.genome.impute(self.work, first_z)?;
        }
        Ok(self)
    }

    /// The covariates and then these variants.
    pub fn design(&self, variants: &[VariantIndex]) -> Result<Array2<f64>> {
        Ok(concatenate![Axis(0), self.covariates.design, self.genome.block(variants)?.expanded()])
    }

    /// Of the covariates alone.
    fn fit(&self, start: Option<&Fit>) -> Result<Fit> {
        self.fit_design(self.covariates.design.view(), None, start)
    }

    pub fn fit_design(
        &self,
        design: ArrayView2<f64>,
        packed: Option<&dyn PackedDesign>,
        start: Option<&Fit>,
    ) -> Result<Fit> {
        self.work.enter(Phase::Fit);
        let fit = self.model.fit_with(design, packed, start)?;
        tracing::debug!(terms = fit.coefficients.len(), kappa = ?fit.kappa, steps = fit.steps, firth = fit.firth, "fitted");
        if !fit.converged {
            self.work.progress().warn(&format!(
                "the mixed model with {} fixed effects did not converge in {} steps",
                fit.coefficients.len(),
                fit.steps
            ));
        }
        Ok(fit)
    }

    pub fn describe(&self, fit: &Fit) -> FittedModel {
        FittedModel {
            kappa: fit.kappa.clone(),
            kappa_standard_errors: fit.kappa_errors.clone(),
            dispersion: fit.dispersion,
            random_effects: random_effects(&self.kinship, &self.phenotype).0,
            coefficients: self.covariates.named(&fit.coefficients),
            firth: fit.firth,
            converged: fit.converged,
            steps: fit.steps,
        }
    }
}
