//! Several traits in one job, on files and a kinship that are read and made once.
//!
//! Many traits also share a [`Panel`], and go in batches that share each pass over the genotypes. What they
//! share depends on the request alone, so no result depends on which traits are skipped or batched together.

mod design;
mod lockstep;
mod panel;
mod passes;
mod prepared;

use std::collections::{BTreeSet, HashSet};

use fineloci_cohort::{Cohort, Sources};
use fineloci_stats::Policy;
use fineloci_tasks::{DataRoot, Silence};

use self::design::SharedDesign;
pub use self::{
    lockstep::pool,
    panel::{Panel, Window},
    passes::{Seat, Variants},
    prepared::{Analyse, Prepared},
};
use crate::{
    Analysis, Context, Error, Plan, Request, Result, Solver, Trait,
    analyse::{load, vet},
    genome::keys,
    kinship::{SharedKinship, are_enough, given},
    plan::{Planner, Size, is_one_region},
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
        let (shared, traits) = Traits::preflight(request, context.root, context)?;
        // This says of each sound trait what its analysis would.
        for (of, _) in traits.iter().filter(|(_, plan)| plan.is_ok()) {
            drop(shared.sources.cohort(of.index, context.progress));
        }
        let verdicts = traits.into_iter().map(|(of, plan)| Verdict { of: Some(of), plan });
        (shared.everyone, verdicts.collect())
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

/// What a request's traits have in common.
pub struct Traits<'a> {
    pub request: &'a Request,
    sources: Sources<'a>,
    /// Those who have any trait.
    everyone: Cohort,
    kinship: Option<SharedKinship>,
    /// If they are to have a panel.
    design: Option<SharedDesign>,
    /// Those that hold for every trait.
    warnings: Vec<String>,
}

/// A trait that is still to do, with its plan or its fault.
pub type Judged = (Trait, Result<Plan>);

/// A trait that is sound, and still to do.
pub type Planned = (Trait, Plan);

/// Whether a panel would serve them. Among few people, a trait may be solved exactly.
fn suits_panel(request: &Request, everyone: &Cohort) -> bool {
    let Request { analysis, method, .. } = request;
    request.has_many_traits()
        && matches!(analysis, Analysis::Run | Analysis::Scan)
        && method.selection.policy().searches_loci
        && !(method.loco || method.exact || is_one_region(&everyone.genotypes))
        && Solver::always_iterates(everyone.samples.len() as f64 * Policy::SHARED_PEOPLE)
}

impl<'a> Traits<'a> {
    /// Reads and checks every trait before any long work, and lists those that are still to do.
    pub fn preflight(
        request: &'a Request,
        root: &'a DataRoot,
        context: &Context,
    ) -> Result<(Self, Vec<Judged>)> {
        let warnings = Warnings::new(context.progress);
        warnings.recall(&request.inputs.warnings);
        let sources = Sources::open(&request.inputs, root, context.memory, &warnings)?;
        let (all, mut rows, mut design) =
            (request.traits(), BTreeSet::new(), SharedDesign::default());
        // Traits that are done count too, so that what is shared is what they had.
        let size = |of: &Trait| {
            let cohort = sources.cohort(of.index, &Silence)?;
            vet(request, &cohort)?;
            rows.extend(cohort.genotypes.sample_rows.iter().copied());
            if request.has_many_traits() {
                design.add(&cohort);
            }
            Ok::<_, Error>((Size::of(&cohort), cohort.lines()))
        };
        let sizes = Vec::from_iter(all.iter().map(size));
        let everyone = sources.everyone(rows.into_iter().collect(), &warnings)?;
        let people = everyone.samples.len();
        let is_seated = |(size, lines): &&(Size, usize)| are_enough(size.people, *lines, people);
        let has_panel =
            suits_panel(request, &everyone) && sizes.iter().flatten().any(|it| is_seated(&it));
        let unseated = sizes.iter().flatten().filter(|it| !(has_panel && is_seated(it)));
        let kinship =
            SharedKinship::new(request, &everyone, &Vec::from_iter(unseated.map(|it| it.0.people)))
                .filter(|_| matches!(request.analysis, Analysis::Run | Analysis::Scan));

        let given = everyone.kinship_matrices.iter().map(|(_, matrix)| matrix.bytes());
        let panel = Panel::bytes(&everyone, kinship.is_some());
        // A coordinator encodes it, for its checkpoint and for the workers.
        let copies = u64::from(has_panel) * (1 + u64::from(context.executor.is_remote()));
        let shared = given.chain(kinship.iter().map(SharedKinship::bytes)).sum::<u64>();
        let planner = Planner::new(request, context, &everyone, shared + copies * panel)?;
        let done: HashSet<_> = request.inputs.phenotype.iter().flat_map(|it| &it.done).collect();
        let traits = all.into_iter().zip(sizes).filter(|(of, _)| !done.contains(&of.name));
        let traits =
            traits.map(|(of, size)| (of, size.and_then(|it| planner.plan(it.0)))).collect();
        let (design, warnings) = (has_panel.then_some(design), warnings.lines());
        Ok((Self { request, sources, everyone, kinship, design, warnings }, traits))
    }
}
