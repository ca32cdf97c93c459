//! Each lead's signal, with its credible set.
//!
//! A variant's PIP is its share of a signal times the signal's probability, combined over signals
//! as `1 - prod(1 - .)`.

use std::collections::BTreeSet;

use fineloci_tasks::Phase;

use super::{
    Outcome, Scan, loci,
    proxies::{Conditional, Proxies, linked_variants},
    safeguards,
};
use crate::{
    Error,
    request::Selection,
    study::{Baseline, Study},
};

pub struct Signal {
    pub lead: Member,
    pub beta: f64,
    pub standard_error: f64,
    pub z: f64,
    pub probability: f64,
    /// By falling PIP.
    pub set: Vec<Member>,
    /// Every variant that could stand in the lead's place, in the genome's order.
    pub linked: Vec<Member>,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub variant: usize,
    pub r2_to_lead: f64,
    pub pip: f64,
}

pub fn describe(study: &Study, outcome: &Outcome, first: &Scan) -> Result<Vec<Signal>, Error> {
    if outcome.model.is_empty() {
        return Ok(Vec::new());
    }
    let variants = linked_variants(study, &outcome.model)?;
    study.work.begin(Phase::Refine, "building credible sets");
    let (fit, model, scoring) = (&outcome.fit, &outcome.model, first.scoring(study));
    let (solved, baseline) = match &outcome.solved {
        Some(solved) => (solved.clone(), Baseline::again(study, fit, model, solved)?),
        None => Baseline::new(study, fit, model)
            .and_then(|baseline| Ok((baseline.solve_leads()?, baseline)))?,
    };
    let proxies = Proxies::new(&baseline, solved, variants)?;
    let is_calibrated = study.method.selection == Selection::Calibrated;
    let refits = if is_calibrated {
        safeguards::large_effects(&baseline, &proxies.leads)?
    } else {
        Vec::new()
    };
    let signal = |lead| {
        Conditional::new(
            &baseline,
            &proxies,
            lead,
            refits.iter().find(|refit| refit.place == lead && refit.shortfall > 0.0),
            scoring,
        )
    };
    let signals = (0..outcome.model.len()).map(signal).collect::<Result<Vec<_>, _>>()?;

    let mut sets: Vec<Vec<_>> = signals.iter().map(|signal| signal.set().collect()).collect();
    let mut shares: Vec<Vec<_>> = signals
        .iter()
        .map(|signal| signal.places.iter().copied().zip(signal.credible.shares.clone()).collect())
        .collect();
    for (group, posterior) in if is_calibrated {
        loci::sample(&baseline, &proxies, &signals, scoring)?
    } else {
        Vec::new()
    } {
        for (own, &signal) in group.signals.iter().enumerate() {
            sets[signal] = posterior.sets[own].iter().map(|&at| group.places[at]).collect();
            let owned = (0..group.places.len()).filter(|&at| group.owners[at] == own);
            shares[signal] = owned.map(|at| (group.places[at], posterior.inclusion[at])).collect();
        }
    }
    let mut not_causal = vec![1.0; proxies.variants.len()];
    for (signal, shares) in signals.iter().zip(shares) {
        shares.into_iter().for_each(|(place, share)| {
            not_causal[place] *= 1.0 - share * signal.credible.probability
        });
    }

    let describe = |(lead, (signal, set)): (usize, (&Conditional, Vec<usize>))| {
        let member = |place: usize| Member {
            variant: proxies.variants[place],
            r2_to_lead: proxies.r2[(place, lead)],
            pip: 1.0 - not_causal[place],
        };
        let linked: BTreeSet<_> = signal.places.iter().chain(&set).copied().collect();
        let mut set: Vec<_> = set.into_iter().map(member).collect();
        // In steps, so that rounding does not reorder equals.
        set.sort_by_key(|member| (-(member.pip * 1e4).round() as i64, member.variant));
        Signal {
            lead: member(signal.lead),
            beta: proxies.leads.effects[lead],
            standard_error: proxies.leads.covariance[(lead, lead)].sqrt(),
            z: signal.chi_square.sqrt(),
            probability: signal.credible.probability,
            set,
            linked: linked.into_iter().map(member).collect(),
        }
    };
    Ok(signals.iter().zip(sets).enumerate().map(describe).collect())
}
