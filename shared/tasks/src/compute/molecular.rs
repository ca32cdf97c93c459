//! One trait after another of a batch: fit its leads, search its window, and repeat until they hold.

use std::cell::OnceCell;

use fineloci_finemap::{Evidence, Locus, Scoring, Start, Statistic};
use fineloci_genotypes::{Block, Columns};
use fineloci_stats::{
    Policy,
    molecular::{FitSummary, SharedModel, TraitError, TraitFit},
    normal,
    prior::{SizePrior, Zellner, relative_to_mean},
};
use ndarray::{Array1, Array2, ArrayView2};

use super::{
    gram::LocalGram,
    inputs::{File, Inputs},
    locus::GenotypeEvidence,
};
use crate::{
    LocalModel, MapTraits, PackedProjector, Survey, SurveyTraits, TaskError, TraitBatch,
    TraitPosterior, WindowedTrait,
};

/// A variant is not tested if the covariates leave less than this share of its variance.
const EXPLAINED: f64 = 1e-3;
/// No weight that distance or annotations could give makes a smaller alpha count.
const MIN_ALPHA: f64 = 1e-5;
/// So that a window with one lead has all its pool's models scored.
const POOL: usize = 5;

/// What a window needs of a fit's weights and directions.
struct Weighing(PackedProjector, LocalModel);

impl Weighing {
    fn new(weights: &Array1<f64>, directions: ArrayView2<f64>) -> Self {
        let (mut columns, mut diagonal) =
            (Columns::new(weights.len()), Columns::new(weights.len()));
        // Each fit brings its own `P y*`.
        columns.push(&vec![0.0; weights.len()], 1);
        columns.push_rows(directions, 2);
        diagonal.push(&weights.to_vec(), 3);
        let shares = vec![1.0; directions.nrows()];
        let model = LocalModel {
            weights: weights.to_vec(),
            is_coarse: weights.iter().all(|&it| it == weights[0]),
            limbs: 2,
            kinship_variance: 0.0,
            absorbs: false,
            is_one_file: true,
            saddlepoint_z: Policy::CALIBRATED.later_saddlepoint_z,
        };
        Self(
            PackedProjector { columns, shares, diagonal, is_exact: false, explained: EXPLAINED },
            model,
        )
    }

    fn gram(&self, block: Block) -> LocalGram<'_> {
        LocalGram::of_block(block, &self.0, &self.1)
    }
}

/// A trait whose leads hold.
struct Settled<'a> {
    locus: Locus<'a, GenotypeEvidence<'a>>,
    evidence: GenotypeEvidence<'a>,
    start: &'a Start,
    fit: &'a TraitFit,
    /// Each variant's effect, standard error and z with no lead.
    tests: Vec<[f64; 3]>,
}

struct Mapper<'a> {
    batch: &'a TraitBatch,
    file: &'a File,
    model: &'a SharedModel,
    weighing: &'a Weighing,
    /// Of the whole batch, for the traits that have no weights of their own.
    shared: OnceCell<LocalGram<'a>>,
}

/// A variant's own test. With a residual variance that allows for the variant, it is Student's.
fn test(
    evidence: &GenotypeEvidence,
    fit: &FitSummary,
    variant: usize,
    statistic: Statistic,
) -> [f64; 3] {
    let (normal, beta) = (statistic.z(), statistic.score / statistic.variance);
    let corrected = evidence.corrected_z(&[(variant, 1.0)], normal);
    match fit.freedom {
        Some(freedom) => {
            let left = ((freedom - normal * normal).max(EXPLAINED) / (freedom - 1.0)).sqrt();
            let z = normal::of_student(normal / left, freedom - 1.0);
            [
                beta,
                left / statistic.variance.sqrt(),
                if corrected == normal { z } else { corrected },
            ]
        }
        None => {
            [beta, statistic.variance.sqrt().recip() * (normal / corrected).max(1.0), corrected]
        }
    }
}

impl<'a> Mapper<'a> {
    fn new(batch: &'a TraitBatch, inputs: &'a Inputs) -> Result<Self, TaskError> {
        let (model, weighing) = inputs.derived(|model: &SharedModel| {
            Ok(Weighing::new(&Array1::ones(model.offset.len()), model.directions().view()))
        })?;
        Ok(Self { batch, file: inputs.file()?, model, weighing, shared: OnceCell::new() })
    }

    /// A trait's own fault is its answer.
    fn each<T>(
        &self,
        finish: impl Fn(Settled, u64) -> T,
    ) -> Result<Vec<Result<T, String>>, TaskError> {
        let one = |of: &WindowedTrait| {
            Ok(self.settle(of, |it| finish(it, of.seed))?.map_err(|it| it.to_string()))
        };
        self.batch.traits.iter().map(one).collect()
    }

    fn shared(&self) -> Result<&LocalGram<'a>, TaskError> {
        if let Some(gram) = self.shared.get() {
            return Ok(gram);
        }
        let block = self.file.block(&self.batch.rows)?;
        Ok(self.shared.get_or_init(|| self.weighing.gram(block)))
    }

    fn settle<T>(
        &self,
        of: &WindowedTrait,
        finish: impl FnOnce(Settled) -> T,
    ) -> Result<Result<T, TraitError>, TaskError> {
        let mut model = match self.model.of_trait(&of.values) {
            Ok(model) => model,
            Err(fault) => return Ok(Err(fault)),
        };
        let (rows, people) = (&self.batch.rows[of.window.clone()], model.people.clone());
        let distances = of.bands.iter().flat_map(|&(length, it)| std::iter::repeat_n(it, length));
        let log_weights =
            self.batch.log_odds[of.window.clone()].iter().zip(distances).map(|(a, b)| a + b);
        // They say where a trait's causal variants are, and not whether it has any.
        let mut start =
            Start { log_weights: relative_to_mean(log_weights.collect()), ..Start::default() };
        let (mut expanded, mut strong, mut tests) =
            (Array2::zeros((0, people.len())), Vec::new(), Vec::new());
        let mut round = 0;
        loop {
            round += 1;
            let fit = match model.fit(expanded.view(), &strong) {
                Ok(fit) => fit,
                Err(fault) => return Ok(Err(fault)),
            };
            start.fitted = start.leads.iter().copied().zip(fit.effects.iter().copied()).collect();
            let mut residual = Columns::new(people.len());
            residual.push(&fit.residual, 3);
            let own = fit
                .own
                .as_ref()
                .map(|(weights, directions)| Weighing::new(weights, directions.view()));
            let gram = match &own {
                Some(own) => own.gram(self.file.block_among(rows, &people)?).part(
                    0..rows.len(),
                    &residual,
                    fit.scale,
                    &fit.shares,
                ),
                None => self.shared()?.part(of.window.clone(), &residual, fit.scale, &fit.shares),
            };
            let evidence = GenotypeEvidence::of(gram, fit.tails.as_ref());
            if round == 1 {
                let each = evidence.gram.statistics().enumerate();
                tests =
                    each.map(|(variant, it)| test(&evidence, &fit.summary, variant, it)).collect();
            }
            let mut locus = Locus::new(evidence.clone(), &start);
            let leads = locus.search(scoring(rows.len(), model.freedom(), round), of.seed).leads;
            if leads.variants == start.leads || round == Policy::MAX_WINDOW_FITS {
                return Ok(Ok(finish(Settled {
                    locus,
                    evidence,
                    start: &start,
                    fit: &fit,
                    tests,
                })));
            }
            let is_strong = |&it: &usize| {
                leads.effects[it].powi(2) > Policy::SHAPING_CHI_SQUARE * leads.covariance[(it, it)]
            };
            strong = (0..leads.variants.len()).filter(is_strong).collect();
            let lead_rows = Vec::from_iter(leads.variants.iter().map(|&it| rows[it]));
            expanded = self.file.block_among(&lead_rows, &people)?.expanded();
            start.leads = leads.variants;
        }
    }
}

fn scoring(variants: usize, freedom: usize, round: usize) -> Scoring {
    let share = (Policy::SEARCHED_CAUSAL / variants as f64).min(1.0 - Policy::MIN_PI0);
    Scoring {
        effect: Zellner { g: Policy::WINDOW_G },
        sizes: SizePrior::Independent { pi0: 1.0 - share },
        elsewhere: 0,
        max_variants: freedom / 2,
        min_gain: Policy::GAIN_PER_ITERATION * (round - 1) as f64,
        pool: POOL,
        collinear: Policy::COLLINEAR,
        max_loss: f64::INFINITY,
    }
}

pub fn survey(
    task: &SurveyTraits,
    inputs: &Inputs,
) -> Result<Vec<Result<Survey, String>>, TaskError> {
    Mapper::new(&task.batch, inputs)?.each(
        |Settled { mut locus, evidence, start, tests, .. }, seed| {
            let signals = evidence.weigh(start, &start.leads, &task.prior);
            Survey {
                tally: locus.tally(&start.leads, task.prior, seed),
                signals: signals
                    .iter()
                    .map(|it| it.alphas(&start.log_weights, MIN_ALPHA))
                    .collect(),
                associated: (0..tests.len())
                    .filter(|&it| tests[it][2].abs() > Policy::IMPUTED_Z)
                    .collect(),
            }
        },
    )
}

pub fn map(
    task: &MapTraits,
    inputs: &Inputs,
) -> Result<Vec<Result<TraitPosterior, String>>, TaskError> {
    Mapper::new(&task.batch, inputs)?.each(
        |Settled { mut locus, evidence, start, fit, tests }, seed| {
            let posterior = locus.posterior(&start.leads, task.sampling, seed);
            let variance =
                |it: usize| evidence.gram.tested.counts()[evidence.gram.kept[it]].variance();
            let weighed =
                evidence.clone().weigh(start, &posterior.leads.variants, &task.sampling.prior);
            let signals =
                posterior.signals.into_iter().zip(weighed).map(|(mut signal, weighed)| {
                    (signal.freedom, signal.standard_error) =
                        (fit.summary.freedom, signal.standard_error / fit.inflation.sqrt());
                    let explained =
                        signal.beta.powi(2) * variance(signal.lead.variant) / fit.summary.variance;
                    (signal, weighed, explained)
                });
            let (tested, untested): (Vec<_>, _) =
                (0..tests.len()).partition(|&it| tests[it][2].is_finite());
            let size = |&it: &usize| tests[it][2].abs();
            let listed = tested
                .iter()
                .filter(|&&it| task.nominal || posterior.pips[it] >= Policy::MIN_LISTED_PIP);
            TraitPosterior {
                fit: fit.summary,
                best: tested
                    .iter()
                    .min_by(|a, b| size(b).total_cmp(&size(a)))
                    .map(|&it| (it, tests[it][2])),
                probability: posterior.probability,
                expected_causal: posterior.pips.iter().sum(),
                signals: signals.collect(),
                pips: listed
                    .map(|&it| (it as u32, posterior.pips[it] as f32, posterior.effects[it] as f32))
                    .collect(),
                tests: tests
                    .iter()
                    .filter(|_| task.nominal)
                    .map(|it| it.map(|it| it as f32))
                    .collect(),
                untested,
            }
        },
    )
}
