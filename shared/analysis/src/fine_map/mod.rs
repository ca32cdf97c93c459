//! GINA-X, locus by locus: iterate until the leads hold, and then sample each locus's posterior.
//!
//! Annotations are learned from the first model that holds, and the iterations then go on with them.

mod fit;
mod map;
mod posterior;
mod prior;
mod published;
mod select;
mod tasks;

use std::ops::Range;

use fineloci_finemap::{
    CausalPrior, PriorOdds, Scan, Signal, SignalEvidence, VariantIndex, annotations, loci::Extent,
};
use fineloci_stats::{
    Policy,
    empirical_bayes::Mixture,
    enrichment::{Estimate, Priors},
    glmm::Fit,
};
use fineloci_tasks::{FileRow, Phase};
use serde::{Deserialize, Serialize};

pub use self::fit::Model;
use self::select::{Selection, State};
use crate::{
    FittedModel, Refusal, Result,
    null_model::{NullModel, Polygenic},
    raster::ManhattanRaster,
};

pub struct FineMap {
    /// In the genome's order, like the loci.
    pub signals: Vec<Signal<VariantIndex>>,
    /// One for each signal.
    pub details: Vec<SignalDetail>,
    /// Those with a signal, or with a variant that is significant in the first screen.
    pub loci: Vec<Locus>,
    /// For each variant: its PIP, and its posterior mean effect.
    pub pips: Vec<f64>,
    pub effects: Vec<f64>,
    pub prior: CausalPrior,
    /// The share of each locus's own kinship that the prior stood in for.
    pub overlap: f64,
    pub iterations: Vec<Iteration>,
    /// Of the signals' leads.
    pub(crate) model: Model,
    pub final_model: FittedModel,
    /// The rest of that model's prediction. `cv` has no use for it.
    pub polygenic: Option<Polygenic>,
    /// Whether the model held before the iterations ran out.
    pub settled: bool,
    /// One for each annotation.
    pub enrichments: Vec<Estimate>,
}

pub struct SignalDetail {
    /// Its place among the loci.
    pub locus: usize,
    pub evidence: SignalEvidence,
    pub variance_explained: f64,
}

pub struct Locus {
    pub extent: Extent,
    /// That it holds a causal variant.
    pub probability: f64,
    pub signals: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Iteration {
    pub mixture: Mixture,
    pub screen: ManhattanRaster,
    /// The variants in all loci's pools.
    pub searched: usize,
    /// The leads that it chose, and by how much they outscore those before.
    pub model: Vec<VariantIndex>,
    pub gain: f64,
}

impl FineMap {
    /// How many signals have their lead among some variants.
    pub fn signals_among(&self, run: &Range<usize>) -> usize {
        let before = |end| self.signals.partition_point(|it| it.lead.variant.0 < end);
        before(run.end) - before(run.start)
    }

    /// Each variant's place among `loci`, if it is in one.
    pub fn locus_of_each(&self) -> Vec<Option<u32>> {
        let mut places = vec![None; self.pips.len()];
        for (place, locus) in (0..).zip(&self.loci) {
            locus.extent.0.iter().for_each(|run| places[run.clone()].fill(Some(place)));
        }
        places
    }
}

/// `priors` are for the rows of the genotype file.
pub fn run(null: &NullModel, fit: &Fit, first: &Scan, priors: &Priors) -> Result<FineMap> {
    let (work, variants) = (null.work, null.genome.rows.len());
    let priors = priors.select(FileRow::numbers(&null.genome.rows));
    let mut selection = Selection::new(null, first, PriorOdds::given(&priors));
    let mut state = State::new(null, Model::null(fit), first.clone());
    // Gains under other odds say nothing of a cycle, so the iterations count anew once those change.
    let (mut iterations, mut since, mut enrichments) = (Vec::new(), 0, None);
    for number in 1..=Policy::MAX_ITERATIONS {
        let name = format!("iteration {number}");
        work.set_iteration(Some(&name));
        let iteration: Iteration;
        (state, iteration) =
            work.step(&name, || selection.iterate(state, &iterations[since..], number == 1))?;
        let leads = iteration.model.len();
        work.progress()
            .detail(&format!("{name}: {leads} of {} candidates chosen", iteration.searched));
        if leads >= selection.scoring.max_variants.max(1) {
            return Err(Refusal::TooManySignals(leads).into());
        }
        iterations.push(iteration);
        let is_time_to_learn = state.is_settled || number >= Policy::MAX_ITERATIONS / 2;
        if is_time_to_learn && priors.has_annotations() && leads > 0 && enrichments.is_none() {
            let learned = work.step("enrichments", || learn(&selection, &state, &priors))?;
            (selection.odds, enrichments, since) =
                (learned.odds, Some(learned.estimates), iterations.len());
        } else if state.is_settled {
            break;
        }
    }
    work.set_iteration(None);

    let overlap = selection.overlap(&state);
    if overlap > 0.0 {
        state = work.step("weak effects", || selection.relearn(state, overlap))?;
    }
    let loci = work.step("posterior", || selection.sample(&state))?;
    let (model, errors) = work.step("final model", || selection.final_model(&state, &loci))?;
    let mut found = FineMap {
        signals: Vec::new(),
        details: Vec::new(),
        loci: Vec::new(),
        pips: Vec::new(),
        effects: Vec::new(),
        prior: state.prior,
        overlap,
        iterations,
        final_model: null.describe(&model.fit),
        model,
        polygenic: None,
        settled: state.is_settled,
        enrichments: enrichments.unwrap_or_else(|| annotations::unlearned(&priors, variants)),
    };
    selection.describe(&state, loci, errors.as_deref(), &first.z, &mut found);
    Ok(found)
}

fn learn(selection: &Selection, state: &State, priors: &Priors) -> Result<annotations::Learned> {
    let sampled = selection.sample(state)?;
    selection.null.work.begin(Phase::Refine, "learning the annotations' enrichments");
    let with_signals = sampled.iter().filter(|it| !it.posterior.signals.is_empty());
    let labels = |signals: Vec<_>| signals.into_iter().map(annotations::Label::from).collect();
    let loci: Vec<_> =
        with_signals.map(|it| (it.extent.variants(), labels(it.signals()))).collect();
    Ok(annotations::learn(&loci, &selection.odds, priors, selection.null.genome.rows.len()))
}
