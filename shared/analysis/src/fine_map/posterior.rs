//! Samples every locus, and gathers the genome's signals and PIPs.

use fineloci_finemap::{Posterior, Sampling, Signal, SignalEvidence, VariantIndex, loci::Extent};
use fineloci_stats::Policy;
use fineloci_tasks::{Phase, SampleLocus};
use serde::{Deserialize, Serialize};

use super::{
    FineMap, Locus, SignalDetail,
    fit::Model,
    select::{Selection, State},
};
use crate::{Result, Solver, solver::STORED};

#[derive(Serialize, Deserialize)]
pub struct Sampled {
    pub extent: Extent,
    pub posterior: Posterior,
    /// One for each signal.
    evidence: Vec<SignalEvidence>,
}

impl Sampled {
    pub fn signals(&self) -> Vec<Signal<VariantIndex>> {
        let variants = self.extent.variants();
        self.posterior.signals.iter().map(|it| it.renumbered(|place| variants[place])).collect()
    }

    fn leads(&self) -> Vec<VariantIndex> {
        let variants = self.extent.variants();
        self.posterior.leads.variants.iter().map(|&it| variants[it]).collect()
    }
}

impl Selection<'_> {
    /// In the genome's order. Loci whose signals turn out to be in LD are joined, and sampled again.
    pub fn sample(&self, state: &State) -> Result<Vec<Sampled>> {
        let (null, leads, mut map) = (self.null, state.leads(), state.map.clone());
        if map.extents().is_empty() {
            return Ok(Vec::new());
        }
        let tasks = self.tasks(&state.model, state.scale, state.overlap)?;
        let (coverage, keeps_leads) = (null.method.coverage, !null.policy.samples_signals);
        let sampling = Sampling { prior: state.prior, coverage, keeps_leads, credits_odds: true };
        let (favoured, mut loci) = (map.favoured.clone(), Vec::<Sampled>::new());
        let task = |extent: &Extent| {
            let (stretch, start, seed) = tasks.of(extent, &leads, &favoured);
            SampleLocus { stretch, start, sampling, seed }
        };
        loop {
            let open = Extent::not_done(map.extents(), &mut loci, |it| &it.extent);
            let found = tasks.run("sampling each locus", &open, task)?;
            loci.extend(
                open.into_iter().zip(found).map(|(extent, (posterior, evidence))| Sampled {
                    extent,
                    posterior,
                    evidence,
                }),
            );
            loci.sort_by_key(|it| it.extent.start());
            if !map.link(null, &Vec::from_iter(loci.iter().map(Sampled::leads)))? {
                return Ok(loci);
            }
        }
    }

    /// The fit of the signals' leads, and their standard errors if solves are cheap. Among many people,
    /// the leads of other loci matter too little to a locus's own errors to be worth them.
    pub fn final_model(
        &self,
        state: &State,
        loci: &[Sampled],
    ) -> Result<(Model, Option<Vec<f64>>)> {
        let (null, mut leads) = (self.null, Vec::from_iter(loci.iter().flat_map(Sampled::leads)));
        leads.sort_unstable();
        null.work.begin(Phase::Fit, "fitting the final model");
        let model = if leads == state.model.leads {
            state.model.clone()
        } else {
            let loci: Vec<_> =
                loci.iter().map(|it| (it.extent.variants(), &it.posterior.leads)).collect();
            Model::of_loci(null, &loci, &state.model)?
        };
        null.work.enter(Phase::Refine);
        let people = null.genome.samples();
        let are_few = (people <= STORED || null.solver == Solver::Exact)
            && (1..=null.solver.expanded_leads(people)).contains(&leads.len());
        let errors = are_few.then(|| null.standard_errors(&model.fit, &leads)).transpose()?;
        Ok((model, errors))
    }

    /// Fills in the signals, the loci and every variant's PIP. `first_z` is the first screen's.
    pub fn describe(
        &self,
        state: &State,
        loci: Vec<Sampled>,
        errors: Option<&[f64]>,
        first_z: &[f64],
        found: &mut FineMap,
    ) {
        let lone = |it| {
            state.prior.of_lone(state.screen.statistics[it], state.screen.z[it], self.odds.log(it))
        };
        (found.pips, found.effects) = self.null.genome.indices().map(lone).unzip();
        let mut signals = Vec::new();
        for locus in loci {
            let (variants, Posterior { pips, effects, probability, .. }) =
                (locus.extent.variants(), &locus.posterior);
            for (place, &variant) in variants.iter().enumerate() {
                (found.pips[variant], found.effects[variant]) = (pips[place], effects[place]);
            }
            let is_significant =
                variants.iter().any(|&it| first_z[it].abs() > Policy::GENOME_WIDE_Z);
            if is_significant || !locus.posterior.signals.is_empty() {
                let (own, place) = (locus.signals(), found.loci.len());
                let (extent, probability) = (locus.extent, *probability);
                found.loci.push(Locus { extent, probability, signals: own.len() });
                signals.extend(own.into_iter().zip(locus.evidence).map(|it| (it, place)));
            }
        }
        signals.sort_by_key(|((signal, _), _)| signal.lead.variant);
        let shares = found.model.variance_explained(self.null);
        for (place, ((signal, evidence), locus)) in signals.into_iter().enumerate() {
            let standard_error = errors.map_or(signal.standard_error, |it| it[place]);
            found.signals.push(Signal {
                beta: found.model.effects[place],
                standard_error,
                ..signal
            });
            found.details.push(SignalDetail { locus, evidence, variance_explained: shares[place] });
        }
    }
}
