//! Molecular traits, each fine-mapped within its own window.
//!
//! A survey of all traits finds their leads, and the prior is learned from those. A second pass then
//! samples each window's posterior under that prior.

mod model;
mod prior;
mod results;
mod windows;

use std::ops::Range;

use fineloci_cohort::{Cohort, MolecularInputs};
use fineloci_finemap::{
    PriorOdds, Sampling, VariantIndex,
    distance::{self, DistancePrior},
};
use fineloci_tables::{MolecularTrait, some_of};
use fineloci_tasks::{
    Broadcast, FileRow, MapTraits, Phase, Question, Survey, SurveyTraits, TraitBatch, WindowedTrait,
};
use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use self::{
    model::has_kinship,
    results::{Band, MappedTrait, MolecularMap, NOMINAL_CELLS},
    windows::{MAX_SPREAD, windows},
};
use crate::{Genome, Refusal, Request, Result, VariantCounts, kinship::read_variants, work::Work};

/// The batches between checkpoints.
const WAVE: usize = 256;
const OUTSIDE: &str = "in no trait's window";

struct Traits {
    genome: Genome,
    all: Vec<MolecularTrait>,
    windows: Vec<Range<usize>>,
    seed: u64,
}

/// What the passes over the traits share.
struct Passes<'a> {
    work: &'a Work<'a>,
    model: Broadcast,
}

impl Traits {
    /// Drops the variants that are in no window.
    fn new(mut genome: Genome, all: Vec<MolecularTrait>, reach: u32, seed: u64) -> Result<Self> {
        let mut is_near = vec![false; genome.files.variants.len()];
        for window in windows(&genome.files, &genome.rows, &all, reach) {
            genome.rows[window].iter().for_each(|row| is_near[row.index()] = true);
        }
        let chromosomes = some_of(genome.chromosomes().map(|it| it.0.lettered_name()), 3);
        genome.retain(|row, _| (!is_near[row.index()]).then_some(OUTSIDE));
        let traits =
            Self { windows: windows(&genome.files, &genome.rows, &all, reach), genome, all, seed };
        if traits.mapped().count() == 0 {
            let places =
                traits.all.iter().map(|it| format!("{}:{}", it.chromosome, it.positions.end()));
            return Err(Refusal::NoWindows { places: some_of(places, 3), chromosomes }.into());
        }
        Ok(traits)
    }

    /// The places of those that have values and variants.
    fn mapped(&self) -> impl Iterator<Item = usize> {
        (0..self.all.len())
            .filter(|&it| self.all[it].values.is_ok() && !self.windows[it].is_empty())
    }

    /// Of a trait and a variant.
    fn pairs(&self) -> usize {
        self.mapped().map(|it| self.windows[it].len()).sum()
    }

    fn position(&self, variant: usize) -> u32 {
        self.genome.variant(VariantIndex(variant)).position
    }

    fn band(&self, place: usize, variant: VariantIndex) -> usize {
        distance::band(self.all[place].distance(self.position(variant.0)).unsigned_abs())
    }

    fn bands(&self, place: usize) -> Vec<(Range<usize>, usize)> {
        windows::bands(|it| self.position(it), &self.all[place], self.windows[place].clone())
    }

    /// A trait's seed follows its name, and not its place.
    fn batch(
        &self,
        (places, span): &(Vec<usize>, Range<usize>),
        odds: &PriorOdds,
        distances: Option<&DistancePrior>,
    ) -> TraitBatch {
        let windowed = |&place: &usize| {
            let (of, window) = (&self.all[place], &self.windows[place]);
            let weights = distances.map(|it| it.weights_of(place));
            let weighed = |(run, band): (Range<usize>, usize)| {
                (run.len(), weights.as_ref().map_or(0.0, |it| libm::log(it[band])))
            };
            WindowedTrait {
                values: of.values.clone().unwrap_or_default(),
                window: window.start - span.start..window.end - span.start,
                bands: self.bands(place).into_iter().map(weighed).collect(),
                seed: xxh3_64_with_seed(of.name.as_bytes(), self.seed),
            }
        };
        TraitBatch {
            rows: self.genome.rows[span.clone()].to_vec(),
            log_odds: VariantIndex::each(span.clone()).map(|it| odds.log(it)).collect(),
            traits: places.iter().map(windowed).collect(),
        }
    }
}

impl Passes<'_> {
    /// Gives `take` the answers of each wave, with their traits' places.
    fn run<T: Serialize + DeserializeOwned, Q: Question<Reply = Vec<T>>>(
        &self,
        (verb, traits): (&str, &Traits),
        task: impl Fn(&(Vec<usize>, Range<usize>)) -> Q,
        mut take: impl FnMut(Vec<(usize, T)>),
    ) -> Result<()> {
        let (batches, all, mut done) = (
            windows::batches(traits.mapped().collect(), &traits.windows),
            traits.mapped().count(),
            0,
        );
        for wave in batches.chunks(WAVE) {
            let places = Vec::from_iter(wave.iter().flat_map(|it| it.0.iter().copied()));
            let step = format!("{verb} traits {} to {} of {all}", done + 1, done + places.len());
            done += places.len();
            let inputs = [&traits.genome.source, &self.model];
            let answers = self.work.step(&step, || {
                self.work.pass(Phase::Search, &step, &inputs, wave.iter().map(&task))
            })?;
            take(places.into_iter().zip(answers.into_iter().flatten()).collect());
        }
        Ok(())
    }
}

pub fn run<'a>(
    work: &'a Work<'a>,
    request: &Request,
    inputs: &MolecularInputs,
    mut cohort: Cohort,
) -> Result<(VariantCounts, MolecularMap)> {
    let mut phenotype = cohort.phenotype.take().ok_or(Refusal::NoTrait)?;
    let (mut genome, variants) = read_variants(work, request, &cohort)?;
    genome.keep_wanted(work, &cohort.wanted)?;
    let mut traits = Traits::new(
        genome,
        std::mem::take(&mut phenotype.molecular),
        inputs.window,
        request.method.seed,
    )?;
    let kept = if inputs.nominal { results::NOMINAL_CELLS * traits.pairs() } else { 0 };
    work.make_room(kept)?;
    let priors = cohort.priors.select(FileRow::numbers(&traits.genome.rows));
    let (model, kinship_variants) =
        model::shared_model(work, request, cohort, &mut phenotype, variants)?;
    let kinship_rank = model.kinship.as_ref().map(|it| it.rank);
    let passes = Passes { work, model: Broadcast::new(model) };

    let (given, prior) = (PriorOdds::given(&priors), traits.first_prior());
    let mut surveys = Vec::from_iter(traits.all.iter().map(|_| None::<Survey>));
    passes.run(
        ("surveying", &traits),
        |batch| SurveyTraits { batch: traits.batch(batch, &given, None), prior },
        |found| found.into_iter().for_each(|(place, survey)| surveys[place] = survey.ok()),
    )?;
    work.begin(Phase::Refine, "learning the prior");
    let learned = traits.learn(&surveys, given, &priors);
    let (mut associated, mut factors) = (vec![0.0; traits.genome.rows.len()], 0);
    for (survey, window) in
        surveys.into_iter().zip(&traits.windows).filter_map(|(a, b)| Some((a?, b)))
    {
        survey.associated.iter().for_each(|it| associated[window.start + it] = f64::INFINITY);
        factors += survey.signals.len() * window.len();
    }
    work.make_room(kept + factors)?;
    traits.genome.impute(work, &associated)?;

    let sampling = Sampling {
        prior: learned.causal,
        coverage: request.method.coverage,
        keeps_leads: false,
        credits_odds: false,
    };
    let mut found = results::Gathered::new(&traits);
    passes.run(
        ("fine-mapping", &traits),
        |batch| MapTraits {
            batch: traits.batch(batch, &learned.odds, Some(&learned.distances)),
            sampling,
            nominal: inputs.nominal,
        },
        |wave| found.add(wave),
    )?;
    let counts = traits.genome.tally(kinship_variants);
    Ok((counts, found.finish(work, traits, learned, kinship_rank)?))
}
