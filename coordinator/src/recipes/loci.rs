//! Gathers linked signals into loci, and has each locus's configurations sampled.

use std::collections::BTreeSet;

use fineloci_linalg::{inverse, product};
use fineloci_stats::{
    glmm::FitError,
    locus::{Locus, LocusPosterior},
    prior::relative_to_mean,
    search::Scoring,
};
use fineloci_tasks::{Phase, SampleLocus};
use ndarray::{Array1, ArrayView2, Axis, s};

use super::proxies::{Conditional, Proxies};
use crate::{Error, study::Baseline};

/// The most variants of a locus that are sampled, and of all whose G is computed at once.
const MOST_VARIANTS: usize = 600;
const MOST_SIGNALS: usize = 12;

/// Signals that share linked variants. Variants are named by their place among the [`Proxies`].
pub struct Group {
    pub signals: Vec<usize>,
    pub places: Vec<usize>,
    /// For each of `places`, its signal among `signals`.
    pub owners: Vec<usize>,
}

/// Each locus that can be sampled, with its posterior. That leaves out a locus with a refitted
/// lead, whose linearised model is no guide, and one whose sets alone are too large.
pub fn sample(
    baseline: &Baseline,
    proxies: &Proxies,
    signals: &[Conditional],
    scoring: Scoring,
) -> Result<Vec<(Group, LocusPosterior)>, Error> {
    let groups: Vec<_> = linked_signals(signals)
        .into_iter()
        .filter_map(|members| Group::new(members, proxies, signals))
        .collect();
    let mut tasks = Vec::new();
    let mut rest = &groups[..];
    while !rest.is_empty() {
        let mut total = 0;
        let fits = |group: &&Group| {
            total += group.places.len();
            total <= MOST_VARIANTS
        };
        let batch;
        (batch, rest) = rest.split_at(rest.iter().take_while(fits).count());
        let places = batch.iter().flat_map(|group| &group.places);
        let (variants, variances): (Vec<_>, Vec<_>) = places
            .map(|&place| (proxies.variants[place], proxies.statistics[place].variance))
            .unzip();
        let given = baseline.covariances(&variants, &variances)?;
        let mut start = 0;
        for group in batch {
            let own = start..start + group.places.len();
            start = own.end;
            tasks.push(SampleLocus(group.locus(
                baseline,
                proxies,
                signals,
                given.slice(s![own.clone(), own]),
                scoring,
            )?));
        }
    }
    let posteriors = baseline.study.work.pass(Phase::Search, "sampling each locus", &[], tasks)?;
    Ok(groups.into_iter().zip(posteriors).collect())
}

/// The signals of each locus.
pub fn linked_signals(signals: &[Conditional]) -> Vec<Vec<usize>> {
    let mut loci: Vec<(Vec<usize>, BTreeSet<usize>)> = Vec::new();
    for (index, signal) in signals.iter().enumerate() {
        let (mut members, mut places) = (vec![index], BTreeSet::from_iter(signal.locus()));
        for (others, theirs) in
            loci.extract_if(.., |(_, theirs)| signal.locus().any(|place| theirs.contains(&place)))
        {
            members.extend(others);
            places.extend(theirs);
        }
        members.sort_unstable();
        loci.push((members, places));
    }
    loci.into_iter().map(|(members, _)| members).collect()
}

impl Group {
    fn new(members: Vec<usize>, proxies: &Proxies, signals: &[Conditional]) -> Option<Self> {
        let own = || members.iter().map(|&signal| &signals[signal]);
        let mut places: BTreeSet<_> = own().flat_map(Conditional::set).collect();
        if members.len() > MOST_SIGNALS
            || places.len() > MOST_VARIANTS
            || own().any(|signal| signal.is_refitted)
        {
            return None;
        }
        let mut by_share: Vec<_> =
            own().flat_map(|signal| signal.credible.shares.iter().zip(&signal.places)).collect();
        by_share.sort_by(|a, b| b.0.total_cmp(a.0));
        let neighbours = own().flat_map(|signal| signal.neighbours.clone());
        for place in neighbours.chain(by_share.into_iter().map(|(_, &place)| place)) {
            if places.len() < MOST_VARIANTS {
                places.insert(place);
            }
        }
        // A variant belongs to the lead whose own variance it carries most of.
        let carried = |place: usize, signal: usize| {
            proxies.regressions[(place, signal)].powi(2)
                / proxies.leads.covariance[(signal, signal)]
        };
        let owner = |&place: &usize| {
            (0..members.len())
                .max_by(|&a, &b| carried(place, members[a]).total_cmp(&carried(place, members[b])))
        };
        let owners = places.iter().map(owner).collect::<Option<_>>()?;
        Some(Self { signals: members, places: places.into_iter().collect(), owners })
    }

    /// Puts back what this locus's own leads explain of G and s, from what all leads leave of them.
    fn locus(
        &self,
        baseline: &Baseline,
        proxies: &Proxies,
        signals: &[Conditional],
        given: ArrayView2<f64>,
        scoring: Scoring,
    ) -> Result<Locus, Error> {
        let covariance =
            proxies.leads.covariance.select(Axis(0), &self.signals).select(Axis(1), &self.signals);
        let regressions =
            proxies.regressions.select(Axis(0), &self.places).select(Axis(1), &self.signals);
        let cross =
            product(regressions.view(), inverse(covariance.view()).map_err(FitError::from)?.view());
        let left: Array1<_> =
            self.places.iter().map(|&place| proxies.statistics[place].score).collect();
        let set = |&signal: &usize| {
            signals[signal]
                .set()
                .filter_map(|place| self.places.binary_search(&place).ok())
                .collect()
        };
        // The sampler has its own odds of further causal variants, so priors only say which are likelier.
        let log_priors =
            relative_to_mean(self.places.iter().map(|&place| proxies.log_odds[place]).collect());
        Ok(Locus {
            gram: product(cross.view(), regressions.t()) + given,
            scores: (left + cross.dot(&proxies.leads.effects.select(Axis(0), &self.signals)))
                .to_vec(),
            log_priors,
            sets: self.signals.iter().map(set).collect(),
            owners: self.owners.clone(),
            effect: scoring.effect,
            collinear: scoring.collinear,
            coverage: baseline.study.method.coverage,
            seed: baseline.study.method.seed,
        })
    }
}
