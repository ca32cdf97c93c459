//! Several traits in one job, on files and a kinship that are read and made once.

use std::{collections::BTreeSet, sync::OnceLock};

use fineloci_cohort::{Cohort, Sources};
use fineloci_tasks::Silence;

use crate::{
    Analysis, Context, Error, Outcome, Plan, Request, Result, Trait,
    analyse::{analyse_cohort, load, vet},
    digest::Digester,
    genome::keys,
    kinship::{SharedKinship, given},
    plan::{Planner, Size},
    warnings::Warnings,
    work::Work,
};

/// What would become of a request, or of one of its several traits.
pub struct Verdict {
    pub of: Option<Trait>,
    pub plan: Result<Plan>,
}

/// Reads and checks a request's inputs. Of several traits, each that is still to do has a verdict.
pub fn check(request: &Request, context: &Context) -> Result<Vec<Verdict>> {
    let (cohort, verdicts) = if request.has_several_traits() {
        let (batch, traits) = Batch::preflight(request, context)?;
        // This says of each sound trait what its analysis would.
        for (of, _) in traits.iter().filter(|(_, plan)| plan.is_ok()) {
            drop(batch.sources.cohort(of.index, context.progress));
        }
        let verdicts = traits.into_iter().map(|(of, plan)| Verdict { of: Some(of), plan });
        (batch.everyone, verdicts.collect())
    } else {
        let (cohort, plan) = load(request, &Work::new(context, None))?;
        (cohort, vec![Verdict { of: None, plan: Ok(plan) }])
    };
    if !cohort.samples.is_empty() {
        let keys = keys(&cohort.samples, request.method.seed);
        given::effects(&Work::new(context, None), cohort.kinship_matrices, &keys)?;
    }
    Ok(verdicts)
}

/// What the traits have in common.
pub struct Batch<'a> {
    request: &'a Request,
    context: &'a Context<'a>,
    sources: Sources<'a>,
    /// Those who have any trait.
    everyone: Cohort,
    kinship: Option<SharedKinship>,
    digester: OnceLock<Digester>,
    /// Those that hold for every trait.
    warnings: Vec<String>,
}

type Planned = Vec<(Trait, Result<Plan>)>;

impl<'a> Batch<'a> {
    /// Reads and checks every trait before any long work, and lists those that are still to do.
    pub fn preflight(request: &'a Request, context: &'a Context) -> Result<(Self, Planned)> {
        let warnings = Warnings::new(context.progress);
        warnings.recall(&request.inputs.warnings);
        let sources = Sources::open(&request.inputs, context.root, context.memory, &warnings)?;
        let (mut rows, mut sizes) = (BTreeSet::new(), Vec::new());
        // Traits that are done count too, so that the kinship is the one that they had.
        for index in 0..request.traits().len() {
            sizes.push(sources.cohort(index, &Silence).map_err(Error::from).and_then(|cohort| {
                vet(request, &cohort)?;
                rows.extend(cohort.genotypes.sample_rows.iter().copied());
                Ok(Size::of(&cohort))
            }));
        }
        let everyone = sources.everyone(rows.into_iter().collect(), &warnings)?;
        let sound: Vec<_> = sizes.iter().flatten().map(|size| size.people).collect();
        let kinship = SharedKinship::new(request, &everyone, &sound)
            .filter(|_| matches!(request.analysis, Analysis::Run | Analysis::Scan));

        let given = everyone.kinship_matrices.iter().map(|(_, matrix)| matrix.bytes());
        let shared = given.chain(kinship.iter().map(SharedKinship::bytes)).sum();
        let planner = Planner::new(request, context, &everyone, shared)?;
        let traits = request.traits().into_iter().zip(sizes).filter(|(of, _)| !request.is_done(of));
        let traits = traits.map(|(of, size)| (of, size.and_then(|it| planner.plan(it)))).collect();
        let (digester, warnings) = (OnceLock::new(), warnings.lines());
        Ok((Self { request, context, sources, everyone, kinship, digester, warnings }, traits))
    }

    pub fn analyse(&self, of: &Trait, plan: &Plan) -> Result<Outcome> {
        let Self { request, context, sources, everyone, kinship, digester, warnings } = self;
        let digester = match digester.get() {
            Some(digester) => digester,
            None => {
                Digester::new(request, everyone, context).map(|it| digester.get_or_init(|| it))?
            }
        };
        let work = Work::new(context, Some(&of.folder));
        work.warnings.recall(warnings);
        let mut cohort = sources.cohort(of.index, work.progress())?;
        cohort.take_matrices(everyone, context.memory)?;
        analyse_cohort(work, request, cohort, plan, Some(digester), kinship.as_ref())
    }
}
