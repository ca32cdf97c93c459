//! From a request to its outcome.

use fineloci_cohort::Cohort;
use fineloci_genotypes::Imputation;
use fineloci_stats::Policy;
use fineloci_tasks::Phase;

use crate::{
    Analysis, Association, Context, Findings, FineMap, LdMatrix, Outcome, People, Plan, Refusal,
    Request, Result, VariantCounts, cv,
    digest::Digester,
    effects, fine_map,
    kinship::{SharedKinship, read_variants},
    molecular,
    null_model::NullModel,
    plan::{Planner, Size},
    regression::Regression,
    scan, score,
    work::Work,
};

/// Runs an analysis of one trait or none. `Traits` has those of several.
pub fn analyse(request: &Request, context: &Context) -> Result<Outcome> {
    let work = Work::new(context, None);
    work.warnings.recall(&request.inputs.warnings);
    let (cohort, plan) = load(request, &work)?;
    let digester =
        (!request.analysis.reads_in_part()).then(|| Digester::new(request, &cohort, context));
    analyse_cohort(work, request, cohort, &plan, digester.transpose()?.as_ref(), None)
}

/// The cohort of a request with one trait or none.
pub fn load(request: &Request, work: &Work) -> Result<(Cohort, Plan)> {
    let context = work.context;
    let cohort = Cohort::load(&request.inputs, context.root, context.memory, work.progress())?;
    vet(request, &cohort)?;
    let plan = Planner::new(request, context, &cohort, 0)?.plan(Size::of(&cohort))?;
    Ok((cohort, plan))
}

/// Refuses a model that the analysis cannot take.
pub fn vet(request: &Request, cohort: &Cohort) -> Result<(), Refusal> {
    let is_decomposed =
        request.inputs.molecular().is_some() && molecular::has_kinship(request, cohort);
    if is_decomposed && cohort.samples.len() > Policy::MAX_DECOMPOSED {
        return Err(Refusal::TooManyToDecompose(cohort.samples.len()));
    }
    match cohort.phenotype.iter().find_map(|it| it.groups.first()) {
        Some((name, _)) if request.estimation.is_some() => Err(Refusal::RandomEffect(name.clone())),
        _ => Ok(()),
    }
}

pub fn analyse_cohort<'a>(
    mut work: Work<'a>,
    request: &Request,
    cohort: Cohort,
    plan: &'a Plan,
    digester: Option<&Digester>,
    shared: Option<&SharedKinship>,
) -> Result<Outcome> {
    work.budget = Some(plan);
    let (people, digest, watch) =
        (People::of(&cohort), digester.map(|it| it.of(&cohort)), cohort.watch.clone());
    let (variants, findings) = watch.unless_changed(find(&work, request, cohort, shared))?;
    if !findings.converged() {
        work.progress().warn("the fit did not converge, so treat these results with care");
    }
    work.enter(Phase::Write);
    let warnings = work.warnings.lines();
    Ok(Outcome { people, variants, findings, warnings, digest, clock: work.clock().clone() })
}

fn find(
    work: &Work,
    request: &Request,
    cohort: Cohort,
    shared: Option<&SharedKinship>,
) -> Result<(VariantCounts, Findings)> {
    Ok(match request.analysis {
        Analysis::Grm => {
            let (genome, variants) = read_variants(work, request, &cohort)?;
            genome.check_filters(work)?;
            variants.require_some()?;
            let matrix = variants.matrix(work, Imputation::Exact)?;
            (genome.tally(variants.rows.len()), Findings::Kinship(cohort.samples, matrix))
        }
        Analysis::Score => {
            let (counts, scores) = score::run(work, &cohort)?;
            (counts, Findings::Scores(cohort.samples, scores.into()))
        }
        Analysis::Ld => {
            let matrix = LdMatrix::new(work, request, &cohort)?;
            (matrix.genome.tally(0), Findings::Ld(matrix.into()))
        }
        Analysis::Cv { folds } => {
            let (counts, validation) = cv::run(work, request, &cohort, folds)?;
            (counts, Findings::Validation(cohort.samples, validation.into()))
        }
        Analysis::Effects => {
            let found = effects::run(Regression::new(work, request, cohort)?, request)?;
            (found.genome.tally(0), Findings::Effects(found.into()))
        }
        Analysis::Run if let Some(inputs) = request.inputs.molecular() => {
            let (counts, found) = molecular::run(work, request, inputs, cohort)?;
            (counts, Findings::Molecular(found.into()))
        }
        Analysis::Scan | Analysis::Run => {
            let priors = cohort.priors.clone();
            let (mut null, fit) = NullModel::new(work, request, cohort, shared)?;
            let (scanned, mut signals) = (scan::run(&null, &fit)?, None);
            if request.analysis == Analysis::Run {
                null = null.imputed(&scanned.scan.z)?;
                let found = fine_map::run(&null, &fit, &scanned.scan, &priors)?;
                let polygenic = Some(null.polygenic(&found.model.fit)?);
                signals = Some(FineMap { polygenic, ..found }.into());
            }
            let counts = null.genome.tally(null.kinship.variants_used());
            (counts, Findings::Association(Association::new(null, &fit, scanned).into(), signals))
        }
    })
}
