//! What an analysis would do, found without the long work.

mod files;
mod footprint;
mod molecular;

use std::fmt;

use fineloci_cohort::Cohort;

use self::{files::Files, footprint::Footprint};
pub use self::{files::is_one_region, footprint::Size};
use crate::{Context, Refusal, Request, Result, Solver, work::Budget};

/// One trait's analysis, and the memory that it may take beside the mapped genotype files.
#[derive(Clone)]
pub struct Plan {
    footprint: Footprint,
    allowed: u64,
}

/// Plans the traits of one request.
pub struct Planner<'a> {
    request: &'a Request,
    context: &'a Context<'a>,
    files: Files,
    shared: u64,
}

impl<'a> Planner<'a> {
    /// `everyone` has any of the traits, which hold `shared` bytes together.
    pub fn new(
        request: &'a Request,
        context: &'a Context<'a>,
        everyone: &Cohort,
        shared: u64,
    ) -> Result<Self> {
        Ok(Self { request, context, files: Files::new(request, everyone)?, shared })
    }

    /// Refuses an analysis that would not fit.
    pub fn plan(&self, size: Size) -> Result<Plan> {
        let Self { request, context, files, shared } = *self;
        let footprint = Footprint::new(request, context, files, size, shared as usize);
        let plan = Plan { footprint, allowed: context.memory };
        let is_exact = footprint.solver == Some(Solver::Exact);
        let what = if is_exact { "an exact analysis" } else { "the analysis" };
        // The filters may leave few variants, so their windows are judged once they are counted.
        plan.require(what, 0).or_else(|_| plan.require(what, footprint.usual()))?;
        Ok(plan)
    }
}

impl Budget for Plan {
    fn make_room(&self, together: usize) -> Result<(), Refusal> {
        let is_regression = self.footprint.solver.is_none();
        self.require(
            if is_regression {
                "a regression on all variants"
            } else if self.footprint.files.molecular.is_some() {
                "keeping so many traits' results in an analysis"
            } else {
                "so large a locus in an analysis"
            },
            together,
        )
    }
}

impl Plan {
    /// How many such traits there is room for side by side.
    pub fn at_once(&self) -> usize {
        let Self { footprint, allowed } = self;
        let spare = allowed.saturating_sub(footprint.bytes(footprint.usual()) as u64) as usize;
        let (each, kept) = (footprint.further_trait(), footprint.kept_genotypes());
        // The genotypes that tasks keep stop at half of the memory.
        let beside_half = spare.saturating_sub(*allowed as usize / 2) / each;
        1 + beside_half.max(spare.saturating_sub(kept) / (each + kept))
    }

    /// Its people, times its variants.
    pub fn genotypes(&self) -> usize {
        self.footprint.size.people * self.wanted()
    }

    /// The most variants that it may test.
    pub fn wanted(&self) -> usize {
        self.footprint.files.wanted
    }

    fn require(&self, what: &'static str, together: usize) -> Result<(), Refusal> {
        let (needed, allowed, people) =
            (self.needed(together), self.allowed, self.footprint.size.people);
        if needed > allowed {
            Err(Refusal::Memory { what, people, needed, allowed })
        } else {
            Ok(())
        }
    }

    /// The least `--memory` that will do. Tasks may fill half of it with genotypes that they keep.
    fn needed(&self, together: usize) -> u64 {
        let bytes = self.footprint.bytes(together);
        (bytes + self.footprint.kept_genotypes().min(bytes)) as u64
    }

    /// The most that it takes of the memory allowed.
    fn most(&self) -> u64 {
        let kept = (self.footprint.kept_genotypes() as u64).min(self.allowed / 2);
        (self.footprint.bytes(self.footprint.largest()) as u64 + kept).min(self.allowed)
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Footprint { size, files, solver, .. } = &self.footprint;
        let [most, least] =
            [self.most(), self.needed(self.footprint.usual())].map(|it| it.div_ceil(1 << 20));
        write!(
            formatter,
            "{} people and up to {} variants, with {}, in about {most} MiB at most",
            size.people,
            files.wanted,
            solver.map_or("no kinship", Solver::describe),
        )?;
        if least < most { write!(formatter, " (--memory {least}M will do)") } else { Ok(()) }
    }
}
