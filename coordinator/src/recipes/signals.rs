//! Each lead's signal: the variants that could stand in its place, and how likely each is to.
//!
//! A variant's PIP is its share of a signal times the signal's probability, combined over signals
//! as `1 - prod(1 - .)`.

use std::collections::BTreeMap;

use fineloci_linalg::product;
use fineloci_stats::credible::CredibleSet;
use fineloci_tasks::{Broadcast, Linked, Phase, Statistic, Vectors};

use super::{
    Outcome, Scan, safeguards,
    screen::{overstatement, saddlepoint_threshold},
};
use crate::{
    Error,
    request::Selection,
    study::{Baseline, Study},
};

/// The r² to a lead from which a variant belongs to its signal.
const LINKED: f64 = 0.1;

pub struct Signal {
    pub lead: Member,
    pub beta: f64,
    pub standard_error: f64,
    pub z: f64,
    pub probability: f64,
    /// By falling share.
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
    let model = &outcome.model;
    if model.is_empty() {
        return Ok(Vec::new());
    }
    let variants = linked_variants(study, model)?;
    study.work.begin(Phase::Refine, "building credible sets");
    let baseline = Baseline::new(study, &outcome.fit, model)?;
    let solved = baseline.solve_leads()?;
    let leads = &solved.leads;
    let statistics = baseline.test(&variants)?;
    let corrected = baseline.corrected(
        |place| variants[place],
        &statistics,
        saddlepoint_threshold(&baseline),
    )?;
    let regressions =
        product(study.project(&variants, solved.solved.view())?.view(), leads.covariance.view());
    let shared = study.project(&variants, study.genome.block(model)?.expanded().view())?;
    let large = if study.method.selection == Selection::Calibrated {
        safeguards::large_effects(&baseline, leads)?
    } else {
        Vec::new()
    };
    let (effect, squares) = (first.scoring(study).effect, |variant: usize| {
        study.genome.counts[variant].sum_of_squares()
    });

    let (mut signals, mut not_causal) = (Vec::new(), BTreeMap::new());
    for (lead, &lead_variant) in model.iter().enumerate() {
        let r2 = |place: usize| {
            (shared[(place, lead)].powi(2) / (squares(variants[place]) * squares(lead_variant)))
                .min(1.0)
        };
        let is_other_lead = |variant: usize| variant != lead_variant && model.contains(&variant);
        let places: Vec<_> = (0..variants.len())
            .filter(|&place| r2(place) >= LINKED && !is_other_lead(variants[place]))
            .collect();
        let members: Vec<_> = places.iter().map(|&place| variants[place]).collect();
        let chi_squares: Vec<_> = match large
            .iter()
            .find(|large| large.place == lead && large.shortfall > 0.0)
        {
            Some(large) => {
                let without = Baseline::new(study, &large.refit, &large.others)?;
                let z = without.corrected(|place| members[place], &without.test(&members)?, 2.0)?;
                z.into_iter().map(|z| (z * z).max(0.0)).collect()
            }
            None => {
                let in_its_place = |&place: &usize| match statistics[place] {
                    // A copy of the lead, as far as the solves can tell.
                    Statistic { variance: 0.0, .. } if r2(place) > 1.0 - 1e-5 => leads.wald(lead),
                    Statistic { score, variance } => {
                        leads.replaced(lead, score, variance, regressions[(place, lead)])
                            - overstatement(statistics[place], corrected[place])
                    }
                };
                places.iter().map(in_its_place).collect()
            }
        };
        let factors: Vec<_> =
            chi_squares.iter().map(|&chi_square| effect.log_bayes_factor(chi_square)).collect();
        let set =
            CredibleSet::new(&factors, model.len(), study.prior_variants, study.method.coverage);
        for (&variant, share) in members.iter().zip(&set.shares) {
            *not_causal.entry(variant).or_insert(1.0) *= 1.0 - share * set.probability;
        }
        let own_chi_square =
            members.binary_search(&lead_variant).map_or(leads.wald(lead), |at| chi_squares[at]);
        let member =
            |&at: &usize| Member { variant: members[at], r2_to_lead: r2(places[at]), pip: 0.0 };
        signals.push(Signal {
            lead: Member { variant: lead_variant, r2_to_lead: 1.0, pip: 0.0 },
            beta: leads.effects[lead],
            standard_error: leads.covariance[(lead, lead)].sqrt(),
            z: own_chi_square.sqrt(),
            probability: set.probability,
            set: set.members.iter().map(member).collect(),
            linked: (0..members.len()).map(|at| member(&at)).collect(),
        });
    }
    for member in signals.iter_mut().flat_map(|signal| {
        signal.set.iter_mut().chain(&mut signal.linked).chain([&mut signal.lead])
    }) {
        member.pip = 1.0 - not_causal.get(&member.variant).unwrap_or(&1.0);
    }
    Ok(signals)
}

/// Every variant that may be linked to a lead, in the genome's order.
fn linked_variants(study: &Study, leads: &[usize]) -> Result<Vec<usize>, Error> {
    let genome = &study.genome;
    let vectors = Broadcast::new(Vectors(vec![genome.block(leads)?.as_columns(0..leads.len())]));
    // This pass rounds missing calls, so it casts a little wider.
    let bounds: Vec<_> =
        leads.iter().map(|&lead| 0.9 * LINKED * genome.counts[lead].sum_of_squares()).collect();
    let tasks = genome
        .shards
        .iter()
        .map(|shard| Linked { rows: genome.rows[shard.clone()].to_vec(), bounds: bounds.clone() });
    let answers = study.work.pass(
        Phase::Linkage,
        "finding the leads' proxies",
        &[&genome.source, &vectors],
        tasks,
    )?;
    Ok(genome
        .shards
        .iter()
        .zip(answers)
        .flat_map(|(shard, places)| places.into_iter().map(|place| shard.start + place))
        .collect())
}
