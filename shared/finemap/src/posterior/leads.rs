//! Finds the signals in a locus's draws, and the variants that belong to each.

use std::collections::BTreeMap;

use fineloci_stats::Policy;

use super::{
    occupancy::Occupancy,
    sampler::{Slot, Step},
};
use crate::{Evidence, Locus, conditional::Conditional};

/// The search's lead is passed over only for a variant with this many times its PIP.
const LEAD_MARGIN: f64 = 1.1;
/// A first run cannot tell a smaller chance from none.
const MIN_DOUBT: f64 = 0.01;

/// By falling PIP, in steps, so that rounding does not reorder equals.
fn by_pip(variants: &mut [usize], pip: impl Fn(usize) -> f64) {
    variants.sort_by_cached_key(|&it| ((-libm::log(pip(it)) * 256.0) as i64, it));
}

/// Each variant in turn, by falling PIP, claims its closest proxy in each draw. It leads a signal if most
/// draws have one for it. So a variant that is drawn beside a lead starts a signal of its own.
pub fn find(
    locus: &mut Locus<impl Evidence>,
    mut draws: Vec<Vec<usize>>,
    pips: &[f64],
    searched: &[usize],
) -> Vec<usize> {
    let mut candidates: Vec<_> = draws.iter().flatten().chain(searched).copied().collect();
    candidates.sort_unstable();
    candidates.dedup();
    by_pip(&mut candidates, |it| pips[it] * if searched.contains(&it) { LEAD_MARGIN } else { 1.0 });
    let (mut leads, mut claimed) = (Vec::new(), vec![0; pips.len()]);
    for candidate in candidates {
        if claimed[candidate] > draws.iter().filter(|draw| draw.contains(&candidate)).count() {
            continue;
        }
        let row = locus.row(candidate);
        let r2 = |it: usize| row[it].powi(2) / (row[candidate] * locus.alone.variances[it]);
        let closest = |draw: &Vec<usize>| {
            let proxies = (0..draw.len()).filter(|&at| r2(draw[at]) >= Policy::PROXY_R2);
            proxies.max_by(|&a, &b| r2(draw[a]).total_cmp(&r2(draw[b])))
        };
        let claims: Vec<_> = draws.iter().map(closest).collect();
        if 2 * claims.iter().flatten().count() > draws.len() {
            leads.push(candidate);
            for (draw, claim) in draws.iter_mut().zip(claims) {
                claim.into_iter().for_each(|at| claimed[draw.swap_remove(at)] += 1);
            }
        }
    }
    leads
}

/// The variants that belong to one signal. No variant belongs to two.
pub struct Cluster {
    pub lead: usize,
    /// By falling PIP.
    pub variants: Vec<usize>,
    /// For each, the summed probability that it is causal and that none before it is. So any first few
    /// add up to the probability that they hold a causal variant.
    pub sums: Vec<f64>,
    pub occupancy: Occupancy,
    /// Of each variant of the locus among `variants`, or else their number.
    ranks: Vec<u32>,
}

/// For each variant, the leads that it could replace, with what it shares with each given the others.
fn rival_leads(given: &Conditional, totals: &[f64]) -> Vec<Vec<(usize, f64)>> {
    let of = |variant: usize| {
        if let Some(own) = given.members.iter().position(|it| it.variant == variant) {
            return vec![(own, 1.0)];
        }
        let shared =
            |it: usize| given.members[it].regressions[variant].powi(2) * given.information(it);
        let is_proxy = |&(_, shared): &(usize, f64)| {
            shared >= Policy::PROXY_R2 * (shared + given.variances[variant])
        };
        (0..given.members.len()).map(|it| (it, shared(it))).filter(is_proxy).collect()
    };
    (0..totals.len()).map(|it| if totals[it] > 0.0 { of(it) } else { Vec::new() }).collect()
}

/// A variant belongs to the lead that it has most in common with, times the chance that the lead's signal
/// is vacant when the variant is causal. Until the draws tell, that is the chance that the lead is not causal.
fn owners(
    rivals: &[Vec<(usize, f64)>],
    doubts: &[f64],
    draws: &[Vec<usize>],
) -> Vec<Option<usize>> {
    let owner = |variant: usize, vacancy: &dyn Fn(usize) -> f64| {
        let claims = rivals[variant].iter().map(|&(lead, shared)| (lead, shared * vacancy(lead)));
        claims.max_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
    };
    let mut owners: Vec<_> = (0..rivals.len()).map(|it| owner(it, &|lead| doubts[lead])).collect();
    let mut contested = BTreeMap::<_, Vec<_>>::new();
    for draw in draws {
        for &variant in draw.iter().filter(|&&it| rivals[it].len() > 1) {
            contested.entry(variant).or_default().push(draw);
        }
    }
    for (variant, draws) in contested {
        let vacancy = |lead: usize| {
            let is_other = |&it: &usize| it != variant && owners[it] == Some(lead);
            draws.iter().filter(|draw| !draw.iter().any(is_other)).count() as f64 + doubts[lead]
        };
        owners[variant] = owner(variant, &vacancy);
    }
    owners
}

impl Cluster {
    /// One for each lead. `pips` and `draws` are a first run's.
    pub fn around(
        locus: &mut Locus<impl Evidence>,
        leads: &[usize],
        pips: &[f64],
        draws: &[Vec<usize>],
    ) -> Vec<Self> {
        let given = locus.given(leads, Policy::COLLINEAR);
        let doubt = |lead: usize| (1.0 - pips[lead]).max(MIN_DOUBT);
        let doubts: Vec<_> = given.variants().into_iter().map(doubt).collect();
        let owners = owners(&rival_leads(&given, &locus.alone.variances), &doubts, draws);
        let mut owned = vec![Vec::new(); doubts.len()];
        for (variant, owner) in owners.into_iter().enumerate() {
            owner.into_iter().for_each(|it| owned[it].push(variant));
        }
        let cluster = |(lead, mut variants): (usize, Vec<usize>)| {
            by_pip(&mut variants, |it| pips[it]);
            let mut ranks = vec![variants.len() as u32; pips.len()];
            (0..).zip(&variants).for_each(|(rank, &variant)| ranks[variant] = rank);
            Self {
                lead,
                sums: vec![0.0; variants.len()],
                occupancy: Occupancy::default(),
                variants,
                ranks,
            }
        };
        given.variants().into_iter().zip(owned).map(cluster).collect()
    }

    pub fn add(&mut self, step: &Step) {
        let rank = |slot: &Slot| match *slot {
            Slot::Holds(variant, _) => Some(self.ranks[variant] as usize),
            _ => None,
        };
        let held = || step.slots.iter().filter_map(rank).filter(|&it| it < self.variants.len());
        let chance =
            || step.scale * self.variants.iter().map(|&it| step.chances.odds[it]).sum::<f64>();
        self.occupancy.add(held().count(), step.slots.len(), chance);
        let first_held = held().min().unwrap_or(self.variants.len());
        for (sum, &variant) in self.sums.iter_mut().zip(&self.variants[..first_held]) {
            *sum += step.scale * step.chances.odds[variant];
        }
    }
}
