//! The prior of all traits, learned from a survey that gave no weight to distance or annotations.
//!
//! A variant's odds for a trait are those of its distance times its own. The two are fitted in turn, each
//! given the other, since a promoter's variants are also near their gene.

use fineloci_finemap::{
    CausalPrior, LoneVariants, PriorOdds, VariantIndex,
    annotations::{self, Label},
    distance::DistancePrior,
};
use fineloci_stats::{
    Policy,
    enrichment::{Estimate, Given, Priors},
    logistic,
};
use fineloci_tasks::Survey;
use libm::{exp, exp2, expm1, log, log2};

use super::Traits;

/// Of EM's usual steps. Thousands of traits' draws bear far more reweighting than a few loci's.
const ROUNDS: usize = 5;

pub struct Learned {
    pub causal: CausalPrior,
    pub distances: DistancePrior,
    pub odds: PriorOdds,
    pub enrichments: Vec<Estimate>,
}

impl Traits {
    /// Half of the traits have a causal variant, so that the survey's draws suit any other share.
    pub(super) fn first_prior(&self) -> CausalPrior {
        let (traits, pairs) = (self.mapped().count(), self.pairs());
        CausalPrior::new(traits.div_ceil(2), pairs, pairs as f64 / traits as f64)
    }

    /// There is a survey for each trait that could be fitted, which had the `given` odds.
    pub(super) fn learn(
        &self,
        surveys: &[Option<Survey>],
        given: PriorOdds,
        priors: &Priors,
    ) -> Learned {
        let tallies = Vec::from_iter(surveys.iter().flatten().map(|it| &it.tally));
        let weight = tallies.iter().map(|it| it.weight).sum::<f64>().round().max(1.0) as usize;
        let learn = |prior: CausalPrior, _| prior.learn(&tallies, LoneVariants::default(), weight);
        let causal = (0..ROUNDS).fold(self.first_prior(), learn);

        let labels = |(survey, window): (&Option<Survey>, &std::ops::Range<usize>)| {
            let Some(Survey { tally, signals, .. }) = survey else { return Vec::new() };
            let label = |(log_factor, alphas): &(f64, Vec<(usize, f64)>)| Label {
                probability: logistic(
                    log_factor + log(expm1(causal.first * tally.weight).min(1.0)),
                ),
                alphas: alphas
                    .iter()
                    .map(|&(it, alpha)| (VariantIndex(window.start + it), alpha))
                    .collect(),
            };
            signals
                .iter()
                .map(label)
                .filter(|it| it.probability >= Policy::MIN_SIGNAL_PROBABILITY)
                .collect()
        };
        let labels: Vec<Vec<Label>> = surveys.iter().zip(&self.windows).map(labels).collect();
        let distances = self.learn_distances(&labels, &given, &given);
        if !priors.has_annotations() {
            return Learned { causal, distances, odds: given, enrichments: Vec::new() };
        }
        let annotations::Learned { odds, estimates } =
            self.learn_annotations(&labels, &distances, &given, priors);
        Learned {
            causal,
            distances: self.learn_distances(&labels, &given, &odds),
            odds,
            enrichments: estimates,
        }
    }

    /// Under these `odds`. The labels' alphas are under the `given` ones.
    fn learn_distances(
        &self,
        labels: &[Vec<Label>],
        given: &PriorOdds,
        odds: &PriorOdds,
    ) -> DistancePrior {
        let mut sums = vec![0.0];
        self.genome.indices().for_each(|it| sums.push(sums[it.0] + exp(odds.log(it))));
        let runs = Vec::from_iter(self.mapped().flat_map(|place| self.bands(place)));
        let mut exposures = vec![0.0; runs.iter().map(|it| it.1 + 1).max().unwrap_or(1)];
        runs.into_iter().for_each(|(run, band)| exposures[band] += sums[run.end] - sums[run.start]);
        let of_trait = |(place, labels): (usize, &Vec<Label>)| {
            let banded = |Label { probability, alphas }: &Label| {
                let mut by_band = vec![0.0; exposures.len()];
                for &(variant, alpha) in alphas {
                    by_band[self.band(place, variant)] +=
                        alpha * exp(odds.log(variant) - given.log(variant));
                }
                (*probability, by_band)
            };
            labels.iter().map(banded).collect()
        };
        let signals = Vec::from_iter(labels.iter().enumerate().map(of_trait));
        DistancePrior::learn(exposures, &signals)
    }

    /// Each shard of the genome stands for a locus, since neighbouring traits share their signals.
    fn learn_annotations(
        &self,
        labels: &[Vec<Label>],
        distances: &DistancePrior,
        given: &PriorOdds,
        priors: &Priors,
    ) -> annotations::Learned {
        let (weights, shards) = (distances.weights(), &self.genome.shards);
        let mut exposures = vec![0.0; self.genome.rows.len()];
        for (run, band) in self.mapped().flat_map(|place| self.bands(place)) {
            exposures[run].iter_mut().for_each(|it| *it += weights[band]);
        }
        // In quarters of a doubling, so that variants still fall into few classes.
        let rounded =
            |it: VariantIndex| exp2((4.0 * log2(exposures[it] * exp(given.log(it)))).round() / 4.0);
        let values = self.genome.indices().map(rounded).collect();

        let mut loci = Vec::from_iter(
            shards.iter().map(|it| (VariantIndex::each(it.clone()).collect(), Vec::new())),
        );
        for (place, label) in
            labels.iter().enumerate().flat_map(|(place, own)| own.iter().map(move |it| (place, it)))
        {
            let weighed =
                label.alphas.iter().map(|&(it, alpha)| (it, alpha * weights[self.band(place, it)]));
            let label = Label { alphas: weighed.collect(), ..*label };
            if let Some(&(likeliest, _)) = label.alphas.iter().max_by(|a, b| a.1.total_cmp(&b.1)) {
                loci[shards.partition_point(|it| it.end <= likeliest.0)].1.push(label);
            }
        }
        annotations::learn(
            &loci,
            given,
            &priors.with_given(Given { values, is_probability: false }),
            exposures.len(),
        )
    }
}
