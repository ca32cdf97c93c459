//! What all traits' models share: the covariates, and the kinship's decomposition.

use fineloci_cohort::{Cohort, Phenotype};
use fineloci_linalg::orthonormal;
use fineloci_stats::molecular::{Decomposition, SharedModel};
use fineloci_tasks::Phase;

use crate::{
    Request, Result, Solver,
    covariates::Covariates,
    genome::keys,
    kinship::{Kinship, KinshipVariants, given},
    work::Work,
};

/// A kinship from the one chromosome that is tested would take up the traits' own signals.
pub fn has_kinship(request: &Request, cohort: &Cohort) -> bool {
    let inputs = &request.inputs;
    let autosomes = cohort.genotypes.variants.chromosomes().iter().filter(|it| it.is_autosome());
    let is_given = !inputs.kinship_matrices.is_empty() || inputs.kinship_genotypes.is_some();
    !request.method.no_kinship && (is_given || autosomes.count() > 1)
}

/// With the number of variants in the kinship.
pub fn shared_model(
    work: &Work,
    request: &Request,
    cohort: Cohort,
    phenotype: &mut Phenotype,
    variants: KinshipVariants,
) -> Result<(SharedModel, usize)> {
    let people = cohort.samples.len();
    let covariates = Covariates::new(std::mem::take(&mut phenotype.covariates), people);
    let (family, offset) = (phenotype.family, phenotype.offset.clone());
    let mut model =
        SharedModel { family, offset, basis: orthonormal(covariates.design.view()), kinship: None };
    if !has_kinship(request, &cohort) {
        if !request.method.no_kinship {
            work.progress().note("the genotypes hold one chromosome, so there is no kinship; for relatives, give --grm or --kinship-bfile");
        }
        return Ok((model, 0));
    }
    let given =
        given::effects(work, cohort.kinship_matrices, &keys(&cohort.samples, request.method.seed))?;
    let kinship = Kinship::new(work, Solver::StoredKinship, variants, given, None)?;
    model.kinship = Some(work.step("decomposition", || {
        work.begin(Phase::Kinship, "decomposing the kinship");
        Ok(Decomposition::new(
            kinship.main().dense(people)?,
            model.basis.view(),
            request.method.exact,
        )?)
    })?);
    Ok((model, kinship.variants_used()))
}
