//! What was found for all traits.

use std::ops::Range;

use fineloci_finemap::{CausalPrior, distance};
use fineloci_stats::enrichment::Estimate;
use fineloci_tables::{MolecularTrait, some_of};
use fineloci_tasks::TraitPosterior;
use serde::Serialize;

use super::{Traits, prior::Learned};
use crate::{Genome, Refusal, Result, work::Work};

/// The four-byte numbers that `--nominal` keeps for each pair of a trait and a variant.
pub const NOMINAL_CELLS: usize = 6;
/// The traits that keep what a plot needs.
const PLOTTED: usize = 20;
const NO_VARIANTS: &str = "no variant is in its window";

pub struct MolecularMap {
    pub genome: Genome,
    /// In their file's order.
    pub traits: Vec<MappedTrait>,
    /// The places of those with the strongest signals, the strongest first. Only their signals have proxies and z.
    pub plotted: Vec<usize>,
    pub prior: CausalPrior,
    pub distances: Vec<Band>,
    pub enrichments: Vec<Estimate>,
    pub kinship_rank: Option<usize>,
}

pub struct MappedTrait {
    pub of: MolecularTrait,
    pub window: Range<usize>,
    /// Or else why it was not mapped.
    pub posterior: Result<TraitPosterior, String>,
    /// The expected share of traits with no causal variant or only faint ones, among those that are at least as sure.
    pub q_value: f64,
}

/// The variants up to some distance from their trait, and beyond the band before.
#[derive(Serialize)]
pub struct Band {
    pub distance: u64,
    pub variant_share: f64,
    pub signals: f64,
    pub weight: f64,
}

impl MolecularMap {
    /// The traits that have a posterior.
    pub fn mapped(&self) -> impl Iterator<Item = (&MappedTrait, &TraitPosterior)> + Clone {
        self.traits.iter().filter_map(|it| Some((it, it.posterior.as_ref().ok()?)))
    }
}

pub(super) struct Gathered {
    posteriors: Vec<Result<TraitPosterior, String>>,
    plotted: Vec<(usize, f64)>,
}

impl Gathered {
    pub fn new(traits: &Traits) -> Self {
        let why_not = |it: &MolecularTrait| {
            Err(it.values.as_ref().err().map_or(NO_VARIANTS, |it| it).to_owned())
        };
        Self { posteriors: traits.all.iter().map(why_not).collect(), plotted: Vec::new() }
    }

    pub fn add(&mut self, wave: Vec<(usize, Result<TraitPosterior, String>)>) {
        for (place, posterior) in wave {
            let best = posterior.iter().filter(|it| !it.signals.is_empty()).find_map(|it| it.best);
            self.plotted.extend(best.map(|(_, z)| (place, z.abs())));
            self.posteriors[place] = posterior;
        }
        self.plotted.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        for (place, _) in self.plotted.drain(PLOTTED.min(self.plotted.len())..) {
            for (signal, evidence, _) in
                self.posteriors[place].iter_mut().flat_map(|it| &mut it.signals)
            {
                (signal.proxies, evidence.z) = Default::default();
            }
        }
    }

    pub fn finish(
        self,
        work: &Work,
        traits: Traits,
        learned: Learned,
        kinship_rank: Option<usize>,
    ) -> Result<MolecularMap> {
        let doubt = |(posterior, window): (&Result<TraitPosterior, _>, &Range<usize>)| {
            let faint = learned.causal.odds_of_faint(window.len() as f64);
            posterior
                .as_ref()
                .map_or(f64::NAN, |it| ((1.0 - it.probability) * (1.0 + faint)).min(1.0))
        };
        let q_values =
            q_values(&Vec::from_iter(self.posteriors.iter().zip(&traits.windows).map(doubt)));
        let each = traits.all.into_iter().zip(traits.windows).zip(self.posteriors).zip(q_values);
        let mapped = each.map(|(((of, window), posterior), q_value)| MappedTrait {
            of: MolecularTrait { values: Ok(Vec::new()), ..of },
            window,
            posterior,
            q_value,
        });
        let Learned { causal, distances, enrichments, .. } = learned;
        let band = |(band, weight)| Band {
            distance: distance::edge(band),
            variant_share: distances.exposures[band],
            signals: distances.signals[band],
            weight,
        };
        let found = MolecularMap {
            genome: traits.genome,
            traits: mapped.collect(),
            plotted: self.plotted.into_iter().map(|it| it.0).collect(),
            prior: causal,
            distances: distances.weights().into_iter().enumerate().map(band).collect(),
            enrichments,
            kinship_rank,
        };
        tell_of_the_rest(work, &found)?;
        Ok(found)
    }
}

fn tell_of_the_rest(work: &Work, found: &MolecularMap) -> Result<(), Refusal> {
    let unmapped =
        found.traits.iter().filter_map(|it| Some((&it.of.name, it.posterior.as_ref().err()?)));
    let (bare, faulty): (Vec<_>, Vec<_>) = unmapped.partition(|it| it.1 == NO_VARIANTS);
    let faults = some_of(faulty.iter().map(|(name, why)| format!("{name} ({why})")), 3);
    if found.mapped().count() == 0 {
        return Err(Refusal::NoTraitMapped(faults));
    }
    if !bare.is_empty() {
        work.progress().note(&format!(
            "{} of {} traits have no variant in their window",
            bare.len(),
            found.traits.len()
        ));
    }
    if !faulty.is_empty() {
        work.progress().warn(&format!(
            "{} of {} traits were not mapped: {faults}",
            faulty.len(),
            found.traits.len()
        ));
    }
    Ok(())
}

/// From each one's probability of being false. NaN stays NaN, and equals have one q.
fn q_values(doubts: &[f64]) -> Vec<f64> {
    let mut order = Vec::from_iter((0..doubts.len()).filter(|&it| !doubts[it].is_nan()));
    order.sort_by(|&a, &b| doubts[a].total_cmp(&doubts[b]));
    let (mut q_values, mut called, mut false_calls) = (doubts.to_vec(), 0.0, 0.0);
    for tied in order.chunk_by(|&a, &b| doubts[a] == doubts[b]) {
        called += tied.len() as f64;
        false_calls += tied.len() as f64 * doubts[tied[0]];
        tied.iter().for_each(|&it| q_values[it] = false_calls / called);
    }
    q_values
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_q_value_is_the_mean_doubt_down_to_its_trait() {
        let found = super::q_values(&[0.75, f64::NAN, 0.0, 0.375, 0.375]);
        assert_eq!(format!("{found:?}"), "[0.375, NaN, 0.0, 0.25, 0.25]");
    }
}
