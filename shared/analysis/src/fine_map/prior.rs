//! Learns the prior of causal variants, and keeps the kinship from counting their effects again.
//!
//! kappa is estimated given the leads alone, so it holds every weaker effect. The sampler draws many of those
//! too. So each locus's own kinship variants give up a share of their variance, the *overlap*:
//!
//! `(the variance of the causal variants that the prior expects to fall short of a lead) / kappa`.

use fineloci_finemap::{CausalPrior, LoneVariants, Tally, VariantIndex};
use fineloci_stats::Policy;

use super::select::{Selection, State};
use crate::Result;

impl State {
    fn tallies(&self) -> Vec<&Tally> {
        self.loci.iter().filter_map(|it| it.tally.as_ref()).collect()
    }
}

impl Selection<'_> {
    /// Those in no locus.
    fn lone_variants(&self, state: &State) -> LoneVariants {
        let (mut is_lone, mut lone) = (vec![true; state.screen.z.len()], LoneVariants::default());
        for run in state.map.extents().into_iter().flat_map(|it| it.0) {
            is_lone[run].fill(false);
        }
        for variant in self.null.genome.indices().filter(|it| is_lone[it.0]) {
            lone.add(state.screen.z[variant], self.odds.log(variant));
        }
        lone
    }

    pub fn learn_prior(&self, state: &State) -> CausalPrior {
        let (variants, tallies) = (self.null.prior_variants, state.tallies());
        if tallies.is_empty() {
            let extents = state.map.extents();
            let in_loci: usize = extents.iter().flat_map(|it| &it.0).map(|run| run.len()).sum();
            let weight = in_loci.max(1) as f64 / extents.len().max(1) as f64;
            return CausalPrior::new(state.leads().len(), variants, weight);
        }
        let prior = state.prior.learn(&tallies, self.lone_variants(state), variants);
        tracing::debug!(?prior, loci = tallies.len(), "learned");
        prior
    }

    /// Of the effect of a standardised variant, in the loci that were drawn from.
    fn precision(&self, state: &State) -> f64 {
        let drawn = state.loci.iter().filter(|it| it.tally.is_some());
        let variance = |it: VariantIndex| self.null.genome.counts[it].kinship_weight().recip();
        let variances: f64 = drawn.flat_map(|it| it.extent.variants()).map(variance).sum();
        state.tallies().iter().map(|it| it.precision).sum::<f64>() / variances
    }

    /// Zero if one kinship variant absorbs too little of it to be worth another search.
    pub fn overlap(&self, state: &State) -> f64 {
        let (null, tallies) = (self.null, state.tallies());
        if tallies.is_empty() || !null.leaves_locus_out() {
            return 0.0;
        }
        let kinship = null.kappa(&state.model.fit) * self.precision(state);
        let negligible = Policy::NEGLIGIBLE_ABSORPTION * null.kinship.variants.rows.len() as f64;
        if kinship <= negligible {
            return 0.0;
        }
        let needed = self.needed(&state.model, 1, 1.0);
        let shared = state.prior.unfound(&tallies, self.lone_variants(state), needed).min(kinship);
        if shared > negligible { shared / kinship } else { 0.0 }
    }

    /// Searches every locus once more under the same fit, without the overlap, and learns the prior again.
    pub fn relearn(&self, mut state: State, overlap: f64) -> Result<State> {
        let model = state.model.clone();
        let tasks = self.tasks(&model, state.scale, overlap)?;
        state.loci.clear();
        self.search_the_rest(&mut state, &tasks, self.scoring, false)?;
        Ok(State { prior: self.learn_prior(&state), overlap, ..state })
    }
}
