//! Several traits in one job, on files and a kinship that are read and made once.
//!
//! Many traits also share a [`Panel`], and go in batches that share each pass over the genotypes. What they
//! share depends on the request alone, so no result depends on which traits are skipped or batched together.

mod design;
mod lockstep;
mod panel;
mod passes;

use std::collections::{BTreeSet, HashSet};

use fineloci_cohort::{Cohort, Sources};
use fineloci_stats::Policy;
use fineloci_tasks::{DataRoot, Silence};

use self::{
    design::SharedDesign,
    lockstep::Turn,
    passes::{Need, Passes},
};
pub use self::{
    lockstep::pool,
    panel::{Panel, Window},
    passes::{Seat, Variants},
};
use crate::{
    Analysis, Context, Digest, Error, Genome, Outcome, Plan, Request, Result, Solver, Trait,
    analyse::{analyse_cohort, load, vet},
    digest::Digester,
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

/// The same, with what takes long to make.
pub struct Prepared<'a> {
    pub traits: Traits<'a>,
    digester: Digester,
    passes: Option<Passes>,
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
        let (mut rows, mut sizes, mut design) =
            (BTreeSet::new(), Vec::new(), SharedDesign::default());
        let all = request.traits();
        // Traits that are done count too, so that what is shared is what they had.
        for of in &all {
            sizes.push(sources.cohort(of.index, &Silence).map_err(Error::from).and_then(
                |cohort| {
                    vet(request, &cohort)?;
                    rows.extend(cohort.genotypes.sample_rows.iter().copied());
                    if request.has_many_traits() {
                        design.add(&cohort);
                    }
                    Ok((Size::of(&cohort), cohort.lines()))
                },
            ));
        }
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
        let panel = Panel::bytes(people, everyone.genotypes.variants.len(), kinship.is_some());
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

    /// `panel` is one that another process has made for the same request.
    pub fn prepare(self, context: &Context, panel: Option<Panel>) -> Result<Prepared<'a>> {
        let Self { request, everyone, kinship, .. } = &self;
        let (digester, work) =
            (Digester::new(request, everyone, context)?, &Work::new(context, None));
        let passes = self.design.as_ref().map(|design| {
            let make = || {
                let design = design.among(&everyone.genotypes.sample_rows);
                work.step("panel", || Panel::new(work, request, everyone, kinship.as_ref(), design))
            };
            let panel = panel.map_or_else(make, Ok)?;
            let listed = Genome::listed(work, &everyone.genotypes, "genotypes")?;
            let kinship_source = match &everyone.kinship_genotypes {
                Some(files) => Genome::listed(work, files, "kinship genotypes")?.source,
                None => listed.source.clone(),
            };
            Ok(Passes { panel, listed, kinship_source })
        });
        let passes = everyone.watch.unless_changed::<_, Error>(passes.transpose())?;
        Ok(Prepared { traits: self, digester, passes })
    }
}

/// Runs one trait's analysis in some surroundings.
pub type Analyse<'a> = &'a (dyn Fn(&Context) -> Result<Outcome> + Sync);

impl Prepared<'_> {
    pub fn panel(&self) -> Option<&Panel> {
        self.passes.as_ref().map(|it| &it.panel)
    }

    /// Of the settings and of every file that the traits share.
    pub fn digest(&self) -> Digest {
        self.digester.of(&self.traits.everyone)
    }

    /// Runs the traits in turns, each on so many `threads`, and returns once `deliver` has had them all.
    /// An error is that of a pass which they shared.
    pub fn analyse_batch(
        &self,
        context: &Context,
        batch: &[Planned],
        threads: usize,
        deliver: impl Fn(&Trait, Analyse) + Sync,
    ) -> Result<()> {
        let analyse = |planned: &Planned, turn: &Turn<Need>| {
            deliver(&planned.0, &|context| self.analyse_in_turn(context, planned, Some(turn)))
        };
        let context = &Context { progress: &Silence, ..*context };
        lockstep::run(batch, threads, analyse, Need::kind, |needs| {
            let passes = self.passes.as_ref().expect("only a trait with a seat has needs");
            passes.serve(&Work::new(context, None), needs)
        })
    }

    /// For a request with no panel.
    pub fn analyse(&self, context: &Context, planned: &Planned) -> Result<Outcome> {
        self.analyse_in_turn(context, planned, None)
    }

    fn analyse_in_turn(
        &self,
        context: &Context,
        (of, plan): &Planned,
        turn: Option<&Turn<Need>>,
    ) -> Result<Outcome> {
        let Traits { request, sources, everyone, kinship, warnings, .. } = &self.traits;
        let mut work = Work::new(context, Some(&of.folder));
        work.warnings.recall(warnings);
        let mut cohort = sources.cohort(of.index, work.progress())?;
        cohort.take_matrices(everyone, context.memory)?;
        let is_seated = are_enough(cohort.samples.len(), cohort.lines(), everyone.samples.len());
        let seat = self.passes.as_ref().zip(turn).filter(|_| is_seated);
        let seat =
            seat.map(|(passes, turn)| Seat { passes, turn, places: cohort.places_in(everyone) });
        work.seat = seat.as_ref();
        analyse_cohort(work, request, cohort, plan, Some(&self.digester), kinship.as_ref())
    }
}
