//! One signal, and its credible set.

use fineloci_stats::{Policy, log_add, logistic, normal};
use libm::{exp, log};
use serde::{Deserialize, Serialize};

use super::{Posterior, Sampling, leads::Cluster};
use crate::{Evidence, Locus};

/// Variants that the data cannot tell apart are in a set or out of it together.
const TIE: f64 = 1e-3;

/// `V` numbers a variant: in its locus, or in the genome.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signal<V> {
    pub lead: Member<V>,
    pub beta: f64,
    pub standard_error: f64,
    /// By the likelihood, where the effect is too large for Wald's.
    pub chi_square: Option<f64>,
    /// Of the residual variance, where there may be so few that beta over its error is not normal.
    pub freedom: Option<f64>,
    /// That it holds a causal variant.
    pub probability: f64,
    /// By falling PIP.
    pub set: Vec<Member<V>>,
    /// Every variant that could take the lead's place, in the genome's order.
    pub proxies: Vec<Member<V>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Member<V> {
    pub variant: V,
    pub r2_to_lead: f64,
    pub pip: f64,
    /// Its posterior within the signal.
    pub alpha: f64,
}

impl<V: Copy> Signal<V> {
    /// Of the lead, given the other leads.
    pub fn z(&self) -> f64 {
        let wald = self.to_normal(self.beta / self.standard_error).abs();
        wald.max(self.chi_square.unwrap_or(0.0).sqrt())
    }

    /// The z of a variant in the lead's place. `ratio` is its effect over a standard error that has the
    /// residual variance which the lead leaves. A weaker variant leaves more.
    pub fn to_normal(&self, ratio: f64) -> f64 {
        let Some(freedom) = self.freedom else { return ratio };
        let unexplained = ((self.beta / self.standard_error).powi(2) - ratio * ratio).max(0.0);
        normal::of_student(ratio / (1.0 + unexplained / freedom).sqrt(), freedom)
    }

    /// The least r² between the lead and a member of its set.
    pub fn min_r2(&self) -> f64 {
        self.set.iter().map(|member| member.r2_to_lead).fold(1.0, f64::min)
    }

    pub fn renumbered<W>(&self, number: impl Fn(V) -> W) -> Signal<W> {
        let member = |&Member { variant, r2_to_lead, pip, alpha }: &Member<V>| Member {
            variant: number(variant),
            r2_to_lead,
            pip,
            alpha,
        };
        let Self { beta, standard_error, chi_square, freedom, probability, .. } = *self;
        let [set, proxies] = [&self.set, &self.proxies].map(|it| it.iter().map(member).collect());
        Signal {
            lead: member(&self.lead),
            beta,
            standard_error,
            chi_square,
            freedom,
            probability,
            set,
            proxies,
        }
    }
}

impl Signal<usize> {
    /// With no set, effect, PIPs or LD yet.
    fn new(lead: usize, mut alphas: Vec<(usize, f64)>, probability: f64) -> Self {
        let member =
            |&(variant, alpha): &(usize, f64)| Member { variant, r2_to_lead: 0.0, pip: 0.0, alpha };
        alphas.sort_by_key(|it| it.0);
        let proxies: Vec<_> = alphas.iter().map(member).collect();
        Self {
            lead: proxies[proxies.partition_point(|it| it.variant < lead)],
            beta: 0.0,
            standard_error: 0.0,
            chi_square: None,
            freedom: None,
            probability,
            set: Vec::new(),
            proxies,
        }
    }

    /// The lead, and the fewest proxies whose alphas hold the coverage: close ones alone, if those can.
    fn credible_set(&self, coverage: f64) -> Vec<Member<usize>> {
        let is_close = |it: &Member<usize>| it.r2_to_lead >= Policy::PURE_R2;
        let close: f64 = self.proxies.iter().filter(|it| is_close(it)).map(|it| it.alpha).sum();
        let (mut set, mut held, mut last) = (self.proxies.clone(), 0.0, f64::INFINITY);
        set.retain(|it| is_close(it) || close < coverage);
        set.sort_by(|a, b| b.alpha.total_cmp(&a.alpha));
        set.retain(|it| {
            if held < coverage {
                (held, last) = (held + it.alpha, it.alpha);
            }
            it.alpha >= last * (1.0 - TIE) || it.variant == self.lead.variant
        });
        set
    }
}

impl<E: Evidence> Locus<'_, E> {
    pub(super) fn signal(&self, cluster: &Cluster) -> Signal<usize> {
        let total = cluster.sums.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let alphas = cluster.variants.iter().zip(&cluster.sums);
        let alphas = alphas.map(|(&it, sum)| (self.in_play[it], sum / total)).collect();
        Signal::new(self.in_play[cluster.lead], alphas, cluster.occupancy.probability())
    }

    /// Those of large effect, whose parts it adds to the variants' PIPs and effects.
    pub(super) fn held_signals(
        &self,
        sampling: Sampling,
        posterior: &mut Posterior,
    ) -> Vec<Signal<usize>> {
        let mut signals = Vec::new();
        for held in &self.held {
            let factor = |&(variant, chi_square): &(usize, f64)| {
                sampling.prior.log_bayes_factor(chi_square) + self.start.log_weights[variant]
            };
            let total = held.rivals.iter().map(factor).fold(f64::NEG_INFINITY, log_add);
            let probability = logistic(total + log(sampling.prior.first));
            let alphas: Vec<_> =
                held.rivals.iter().map(|it| (it.0, exp(factor(it) - total))).collect();
            posterior.probability += (1.0 - posterior.probability) * probability;
            let place = |variant| self.in_play.partition_point(|&it| it < variant);
            let row = self.evidence.covariances(&[place(held.lead)]).remove(0);
            let effect =
                self.start.fitted.iter().find(|it| it.0 == held.lead).map_or(0.0, |it| it.1);
            for &(variant, alpha) in
                alphas.iter().filter(|it| self.in_play.binary_search(&it.0).is_ok())
            {
                posterior.pips[variant] += (1.0 - posterior.pips[variant]) * alpha * probability;
                posterior.effects[variant] +=
                    alpha * probability * effect * row[place(variant)].signum();
            }
            let signal = Signal::new(held.lead, alphas, probability);
            signals.push(Signal { chi_square: Some(held.chi_square()), ..signal });
        }
        signals
    }

    /// Those whose leads were fitted, in order, with their effects, PIPs, LD and sets. A variant
    /// that two sets would hold stays in the first that was given.
    pub(super) fn completed(
        &self,
        mut signals: Vec<Signal<usize>>,
        posterior: &Posterior,
        coverage: f64,
    ) -> Vec<Signal<usize>> {
        let Posterior { leads, pips, .. } = posterior;
        let mut is_taken = vec![false; pips.len()];
        leads.variants.iter().for_each(|&lead| is_taken[lead] = true);
        signals.retain_mut(|signal| {
            let lead = signal.lead.variant;
            let Ok(place) = leads.variants.binary_search(&lead) else { return false };
            (signal.beta, signal.standard_error) =
                (leads.effects[place], leads.covariance[(place, place)].sqrt());
            let ld = self.evidence.ld(self.in_play.partition_point(|&it| it < lead));
            for member in [&mut signal.lead].into_iter().chain(&mut signal.proxies) {
                member.r2_to_lead =
                    self.in_play.binary_search(&member.variant).map_or(0.0, |it| ld[it]);
                member.pip = pips[member.variant];
            }
            signal.set = signal.credible_set(coverage);
            signal.set.retain(|it| {
                !std::mem::replace(&mut is_taken[it.variant], true) || it.variant == lead
            });
            // In steps, so that rounding does not reorder equals.
            signal.set.sort_by_key(|it| (-(it.pip * 1e4).round() as i64, it.variant));
            true
        });
        signals.sort_by_key(|it| it.lead.variant);
        signals
    }
}
