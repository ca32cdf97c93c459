//! Makes what the traits share, and runs them on it.

use fineloci_tasks::Silence;

use super::{
    Panel, Planned, Seat, Traits,
    lockstep::{self, Turn},
    passes::{Need, Passes},
};
use crate::{
    Context, Digest, Error, Genome, Outcome, Result, Trait, analyse::analyse_cohort,
    digest::Digester, kinship::are_enough, work::Work,
};

/// The traits, with what takes long to make.
pub struct Prepared<'a> {
    pub traits: Traits<'a>,
    digester: Digester,
    passes: Option<Passes>,
}

impl<'a> Traits<'a> {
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
