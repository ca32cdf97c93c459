//! What the tasks on loci are given.

use fineloci_finemap::{PriorOdds, Start, VariantIndex, loci::Extent};
use fineloci_tasks::{Broadcast, OwnKinship, Phase, Question, Stretch};

use super::fit::Model;
use crate::{
    Result,
    null_model::{Baseline, Packed, Precision},
};

/// One fit, as loci are judged under it.
pub struct LocusTasks<'a> {
    pub baseline: Baseline<'a>,
    model: &'a Model,
    odds: &'a PriorOdds,
    own: OwnKinship,
    packed: Packed,
    tails: Option<Broadcast>,
}

impl<'a> LocusTasks<'a> {
    pub fn new(
        baseline: Baseline<'a>,
        model: &'a Model,
        odds: &'a PriorOdds,
        own: OwnKinship,
    ) -> Result<Self> {
        let (packed, tails) =
            (baseline.packed(Precision::Loci)?, baseline.tails()?.map(Broadcast::new));
        Ok(Self { baseline, model, odds, own, packed, tails })
    }

    /// `leads` and `favoured` are the whole genome's, in order. The seed follows the locus's place.
    pub fn of(
        &self,
        extent: &Extent,
        leads: &[VariantIndex],
        favoured: &[VariantIndex],
    ) -> (Stretch, Start, u64) {
        let (null, variants) = (self.baseline.null, extent.variants());
        let places = |among| extent.find(among).into_iter().map(|it| it.0).collect();
        let fitted = extent.find(&self.model.leads).into_iter();
        let start = Start {
            fitted: fitted.map(|(place, lead)| (place, self.model.effects[lead])).collect(),
            leads: places(leads),
            favoured: places(favoured),
            log_weights: self.odds.logs(&variants),
            refits_large_effects: null.policy.refits_large_effects
                && !null.phenotype.family.is_linear(),
        };
        let (rows, others) =
            (null.genome.rows_of(&variants), self.model.leads.len() - start.fitted.len());
        let stretch =
            self.baseline.stretch(rows, null.windows().kinship_around(&extent.0), self.own, others);
        (stretch, start, null.method.seed.wrapping_add((variants[0].0 as u64) << 32))
    }

    pub fn run<Q: Question>(
        &self,
        step: &str,
        loci: &[Extent],
        task: impl Fn(&Extent) -> Q,
    ) -> Result<Vec<Q::Reply>> {
        let (work, sizes) =
            (self.baseline.null.work, loci.iter().map(|it| it.0.iter().map(|run| run.len()).sum()));
        work.make_room(sizes.max().unwrap_or(0))?;
        let inputs: Vec<_> = self.packed.inputs().into_iter().chain(&self.tails).collect();
        work.pass(Phase::Search, step, &inputs, loci.iter().map(task))
    }
}
