//! Leads whose effect is too large for the linearised model to judge them or their proxies.
//!
//! Near separation a lead's Wald statistic collapses, and a score cannot tell a variant that decides the
//! trait from a proxy that misses a few people. Such a lead is compared with its proxies by likelihood.

use fineloci_stats::Policy;

use crate::{Evidence, conditional::Conditional};

pub struct LargeEffect {
    pub lead: usize,
    /// The lead and its proxies, each with its chi-square in the lead's place.
    pub rivals: Vec<(usize, f64)>,
}

impl LargeEffect {
    /// `fitted` are the effects in the genome's fit.
    pub fn find(
        evidence: &impl Evidence,
        leads: &Conditional,
        fitted: &[(usize, f64)],
    ) -> Vec<Self> {
        let all = leads.variants();
        let judge = |(member, &lead): (usize, &usize)| {
            let effect = fitted.iter().find(|it| it.0 == lead)?.1;
            let information = leads.information(member);
            let (wald, is_penetrant) =
                (effect * effect * information, effect.abs() > Policy::PENETRANT_EFFECT);
            if !is_penetrant && (effect.abs() < Policy::LARGE_EFFECT || wald > Policy::SAFE_WALD) {
                return None;
            }
            let mut without = leads.clone();
            without.remove(member);
            let ld = evidence.ld(lead);
            let is_rival = |&it: &usize| {
                it == lead
                    || (ld[it] >= Policy::PROXY_R2
                        && without.variances[it] > Policy::COLLINEAR * information
                        && !all.contains(&it))
            };
            let rivals: Vec<_> = (0..ld.len()).filter(is_rival).collect();
            let terms: Vec<_> = rivals.iter().map(|&it| without.residual_of(it)).collect();
            let ratios = evidence.likelihood_ratios(
                &without.residual_of(lead),
                (effect, information),
                &terms,
            )?;
            let large = Self { lead, rivals: rivals.into_iter().zip(ratios).collect() };
            let own = large.chi_square();
            (own > Policy::SIGNIFICANT_CHI_SQUARE.min(2.0 * wald) && (is_penetrant || own > wald))
                .then_some(large)
        };
        all.iter().enumerate().filter_map(judge).collect()
    }

    /// The lead's own.
    pub fn chi_square(&self) -> f64 {
        self.rivals.iter().find(|it| it.0 == self.lead).map_or(0.0, |it| it.1)
    }

    /// The variant that fits best, which is the lead unless another does clearly better.
    pub fn best(&self, log_weights: &[f64]) -> usize {
        let merit = |(variant, chi_square): (usize, f64)| chi_square + 2.0 * log_weights[variant];
        let better = |best: (usize, f64), &rival: &(usize, f64)| {
            if merit(rival) > merit(best) + Policy::MIN_SWAP_GAIN { rival } else { best }
        };
        self.rivals.iter().fold((self.lead, self.chi_square()), better).0
    }
}
