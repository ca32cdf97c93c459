//! The iterations: fit the leads, screen the genome, search each promising locus, and repeat.

use fineloci_finemap::{
    CausalPrior, Choice, PriorOdds, Scan, Scoring, Tally, VariantIndex, loci::Extent,
};
use fineloci_stats::{
    Policy,
    prior::{SizePrior, Zellner},
};
use fineloci_tasks::{OwnKinship, Phase, SearchLocus};
use serde::{Deserialize, Serialize};

use super::{Iteration, fit::Model, map::LocusMap, published, tasks::LocusTasks};
use crate::{
    Result,
    null_model::{Baseline, NullModel},
    raster::ManhattanRaster,
};

/// What an iteration leaves to the next.
#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    /// The fit that the iteration began with, and its screen.
    pub model: Model,
    pub screen: Scan,
    /// rho under that fit.
    pub scale: f64,
    pub map: LocusMap,
    pub loci: Vec<Searched>,
    pub prior: CausalPrior,
    /// The share of each locus's own kinship that the loci were last searched without, as the posterior is.
    pub overlap: f64,
    /// Whether the leads that it chose are near enough to the model's.
    pub is_settled: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Searched {
    pub extent: Extent,
    pub choice: Choice,
    pub tally: Option<Tally>,
    /// Whether its leads are not the ones that it was searched from.
    pub has_changed: bool,
}

/// What all iterations share.
pub struct Selection<'a> {
    pub null: &'a NullModel<'a>,
    pub odds: PriorOdds,
    pub scoring: Scoring,
}

impl Searched {
    pub fn leads(&self) -> Vec<VariantIndex> {
        let variants = self.extent.variants();
        self.choice.leads.variants.iter().map(|&it| variants[it]).collect()
    }
}

impl State {
    pub fn new(null: &NullModel, model: Model, screen: Scan) -> Self {
        let prior = CausalPrior::new(0, null.prior_variants, null.prior_variants as f64);
        Self {
            model,
            screen,
            scale: null.scale(),
            map: LocusMap::new(null),
            loci: Vec::new(),
            prior,
            overlap: 0.0,
            is_settled: false,
        }
    }

    /// As the searches chose them, in order.
    pub fn leads(&self) -> Vec<VariantIndex> {
        let mut leads: Vec<_> = self.loci.iter().flat_map(Searched::leads).collect();
        leads.sort_unstable();
        leads
    }
}

impl<'a> Selection<'a> {
    /// The first screen sets how models are scored.
    pub fn new(null: &'a NullModel<'a>, first: &Scan, odds: PriorOdds) -> Self {
        let (policy, variants) = (null.policy, null.prior_variants);
        let effect = Zellner { g: first.mixture.effect.g.max(policy.min_g) };
        let sizes = match policy.takes_size_from_screen {
            true => SizePrior::Independent { pi0: first.mixture.pi0 },
            false => SizePrior::BetaBinomial { variants },
        };
        let freedom = null.genome.samples().saturating_sub(null.covariates.len());
        let scoring = Scoring {
            effect,
            sizes,
            elsewhere: 0,
            max_variants: Policy::MAX_SIGNALS.min(freedom / 2),
            min_gain: 0.0,
            pool: if policy.searches_loci { Policy::LOCUS_POOL } else { Policy::GENOME_POOL },
            collinear: Policy::COLLINEAR,
            max_loss: if policy.searches_loci {
                sizes.chi_square_for(effect, 0, 1, 1.0)
            } else {
                f64::INFINITY
            },
        };
        Self { null, odds, scoring }
    }

    /// The variants whose weighed chi-square exceeds this one.
    fn exceeding(&self, z: &[f64], chi_square: f64) -> Vec<VariantIndex> {
        let weighed = self.odds.weigh(z, self.scoring.effect);
        self.null.genome.indices().filter(|it| weighed[it.0].powi(2) > chi_square).collect()
    }

    /// The chi-square that so many variants need, to join the model at these odds.
    pub fn needed(&self, model: &Model, added: usize, odds: f64) -> f64 {
        let sizes = SizePrior::BetaBinomial { variants: self.null.prior_variants };
        sizes.chi_square_for(self.scoring.effect, model.leads.len(), added, odds)
    }

    /// A screen's candidates, and all else that should have a locus, strongest first.
    fn promising(
        &self,
        State { model, screen, .. }: &State,
        candidates: &[VariantIndex],
    ) -> Vec<VariantIndex> {
        let mut variants = self.exceeding(&screen.z, self.needed(model, 1, Policy::LOCUS_ODDS));
        let is_significant = |it: &VariantIndex| screen.z[*it].abs() > Policy::GENOME_WIDE_Z;
        variants.extend(
            self.null.genome.indices().filter(is_significant).chain(candidates.iter().copied()),
        );
        // In steps, so that rounding does not reorder equals.
        variants.sort_by_key(|&it| ((-256.0 * screen.z[it].abs()) as i64, it));
        variants.dedup();
        variants
    }

    /// `earlier` are the iterations under the present odds, and `is_first` means that `state` has this
    /// one's fit and screen already.
    pub fn iterate(
        &self,
        mut state: State,
        earlier: &[Iteration],
        is_first: bool,
    ) -> Result<(State, Iteration)> {
        let null = self.null;
        if !is_first {
            null.work.begin(Phase::Fit, "fitting the baseline");
            state.model = self.fit(&state)?;
        }
        let model = state.model.clone();
        let design = null.design(if null.policy.searches_loci { &[] } else { &model.leads })?;
        let baseline = match is_first {
            true => Baseline::new(null, &model.fit, state.scale),
            false => Baseline::calibrated(null, &model.fit, design.view())?,
        };
        state.scale = baseline.scale;
        if !is_first {
            let threshold = null.policy.later_saddlepoint_z;
            state.screen = match null.policy.searches_loci {
                true => baseline.rough_scan(&state.screen, threshold)?,
                false => baseline.scan(OwnKinship::Kept, threshold)?,
            };
        }
        let mixture = state.screen.mixture;
        let z = self.odds.weigh(&state.screen.z, mixture.effect);
        let candidates: Vec<_> =
            mixture.candidates(&z, null.method.fdr).into_iter().map(VariantIndex).collect();
        let screen = ManhattanRaster::of_screen(&null.genome, &z, mixture);
        state.map.extend(null, &model.leads, &self.promising(&state, &candidates))?;

        if null.policy.searches_loci {
            let own = if is_first { null.leaving_out(1.0) } else { OwnKinship::Kept };
            let tasks = LocusTasks::new(baseline, &model, &self.odds, own)?;
            let min_gain = Policy::GAIN_PER_ITERATION * earlier.len() as f64;
            self.search_loci(
                &mut state,
                &tasks,
                Scoring { min_gain, ..self.scoring },
                earlier.len(),
                is_first,
            )?;
        } else {
            state.loci = vec![published::search(self, &model, &candidates, earlier)?];
            state.is_settled = !state.loci[0].has_changed;
        }
        state.prior = self.learn_prior(&state);
        let searched = state.loci.iter().map(|it| it.choice.searched).sum();
        let gain = state.loci.iter().filter(|it| it.has_changed).map(|it| it.choice.gain).sum();
        let iteration = Iteration { mixture, screen, searched, model: state.leads(), gain };
        Ok((state, iteration))
    }

    /// Under a fit whose rho is known, and without this share of each locus's own kinship.
    pub fn tasks<'b>(
        &'b self,
        model: &'b Model,
        scale: f64,
        overlap: f64,
    ) -> Result<LocusTasks<'b>> {
        let baseline = Baseline::new(self.null, &model.fit, scale);
        LocusTasks::new(baseline, model, &self.odds, self.null.leaving_out(overlap))
    }

    /// Of the leads that the searches chose.
    pub fn fit(&self, state: &State) -> Result<Model> {
        if !self.null.policy.searches_loci {
            return Model::dense(self.null, state.leads(), &state.model.fit);
        }
        let loci: Vec<_> =
            state.loci.iter().map(|it| (it.extent.variants(), &it.choice.leads)).collect();
        Model::of_loci(self.null, &loci, &state.model)
    }

    fn search_loci(
        &self,
        state: &mut State,
        tasks: &LocusTasks,
        scoring: Scoring,
        round: usize,
        is_first: bool,
    ) -> Result<()> {
        let reopening =
            self.exceeding(&state.screen.z, self.needed(&state.model, 1, Policy::REOPENING_ODDS));
        // The first search has other evidence, and so has the first under new odds.
        let is_current = |it: &Searched| round > 0 && it.tally.is_some() && !it.has_changed;
        state.loci.retain(|it| is_current(it) && it.extent.find(&reopening).is_empty());
        let is_settled = |state: &State| {
            let changes = state.loci.iter().filter(|it| it.has_changed).count();
            changes <= state.model.leads.len() / Policy::LEADS_PER_CHANGE
        };
        self.search_the_rest(state, tasks, scoring, is_first)?;
        if is_settled(state) {
            let needed = self.needed(&state.model, 2, Policy::LOCUS_ODDS);
            let paired =
                state.map.add_masked_pairs(&tasks.baseline, &state.screen.statistics, needed)?;
            state.loci.retain(|it| it.extent.find(&paired).is_empty());
            self.search_the_rest(state, tasks, scoring, is_first)?;
        }
        state.is_settled = is_settled(state);
        Ok(())
    }

    /// Searches each locus that has no result, until no two have leads in LD.
    pub fn search_the_rest(
        &self,
        state: &mut State,
        tasks: &LocusTasks,
        scoring: Scoring,
        is_first: bool,
    ) -> Result<()> {
        let State { model, map, loci, prior, .. } = state;
        loop {
            let open = Extent::not_done(map.extents(), loci, |it| &it.extent);
            let task = |extent: &Extent| {
                let (stretch, start, seed) = tasks.of(extent, &model.leads, &map.favoured);
                let scoring =
                    Scoring { elsewhere: model.leads.len() - start.leads.len(), ..scoring };
                SearchLocus { stretch, start, scoring, prior: (!is_first).then_some(*prior), seed }
            };
            let found = tasks.run("searching each locus", &open, task)?;
            for (extent, (choice, tally)) in open.into_iter().zip(found) {
                let has_changed =
                    !extent.find(&model.leads).iter().map(|it| &it.0).eq(&choice.leads.variants);
                loci.push(Searched { extent, choice, tally, has_changed });
            }
            loci.sort_by_key(|it| it.extent.start());
            if !map.link(self.null, &Vec::from_iter(loci.iter().map(Searched::leads)))? {
                return Ok(());
            }
        }
    }
}
