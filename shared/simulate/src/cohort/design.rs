//! What a simulated cohort should look like.

use std::path::PathBuf;

use serde::Serialize;

use crate::error::{Error, require, within};

/// The human autosomes' lengths in megabases.
const AUTOSOMES: [f64; 22] = [
    249., 242., 198., 190., 182., 171., 159., 145., 138., 134., 135., 133., 114., 107., 102., 90.,
    83., 80., 59., 64., 47., 51.,
];

/// PLINK keeps a position in 31 bits.
const LONGEST_GENOME_MB: f64 = 2_000.;

/// How the variants were found, which decides how many are rare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Spectrum {
    /// Every minor allele frequency is about equally likely.
    Array,
    /// The neutral spectrum: the density of frequency `p` is proportional to `1 / p`.
    Sequence,
}

/// What a mosaic copies where a donor's call is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DonorMissing {
    /// The call that the best-correlated neighbour suggests, which keeps the donors' LD.
    Proxy,
    /// The call nearest to the variant's mean, which weakens the tightest LD.
    Mean,
    /// A missing call. The others are those of `Proxy` with the same seed.
    Keep,
}

#[derive(Clone, Debug, Serialize)]
pub struct CohortDesign {
    pub samples: usize,
    pub variants: usize,
    pub chromosomes: usize,
    /// The chromosomes' total length; `None` gives each its human length.
    pub genome_mb: Option<f64>,
    /// The least minor allele frequency in the populations. A sample's own can be lower by chance.
    pub maf: f64,
    pub spectrum: Spectrum,
    pub populations: usize,
    pub fst: f64,
    /// Each family is two parents and their `children`, and counts towards `samples`.
    pub families: usize,
    pub children: usize,
    pub missing_rate: f64,
    /// The PLINK files of real people to copy, in place of `genome_mb` and `spectrum`.
    pub mosaic_of: Option<PathBuf>,
    pub donor_missing: DonorMissing,
}

/// One chromosome's share of the genome.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub length: usize,
    pub variants: usize,
}

impl CohortDesign {
    /// Unrelated people of one population, typed on an array.
    pub fn new(samples: usize, variants: usize) -> Self {
        Self {
            samples,
            variants,
            chromosomes: AUTOSOMES.len(),
            genome_mb: None,
            maf: 0.01,
            spectrum: Spectrum::Array,
            populations: 1,
            fst: 0.01,
            families: 0,
            children: 2,
            missing_rate: 0.,
            mosaic_of: None,
            donor_missing: DonorMissing::Proxy,
        }
    }

    pub fn check(&self) -> Result<(), Error> {
        within("--samples", self.samples, 2..=10_000_000)?;
        within("--variants", self.variants, 1..=100_000_000)?;
        within("--chromosomes", self.chromosomes, 1..=AUTOSOMES.len())?;
        if let Some(length) = self.genome_mb {
            within(
                "--genome-mb",
                length,
                0.001..=LONGEST_GENOME_MB * self.chromosomes as f64 / 2.,
            )?;
        }
        within("--maf", self.maf, 0.0005..=0.4)?;
        within("--populations", self.populations, 1..=self.samples.min(100))?;
        // Past this, a population would copy hardly more than one donor at a time.
        within("--fst", self.fst, 0.0001..=if self.mosaic_of.is_some() { 0.1 } else { 0.5 })?;
        within("--children", self.children, 1..=100)?;
        within("--missing-rate", self.missing_rate, 0.0..=0.9)?;
        let (families, size) = (self.families, self.children + 2);
        require(families <= self.samples / size, || {
            format!("{families} families of {size} do not fit in --samples {}", self.samples)
        })?;
        require(self.spans().iter().all(|span| span.variants <= span.length), || {
            format!("--genome-mb is too short to give {} variants a position each", self.variants)
        })
    }

    pub(super) fn spans(&self) -> Vec<Span> {
        let human = &AUTOSOMES[..self.chromosomes];
        let total: f64 = human.iter().sum();
        let bases_per_mb = 1e6 * self.genome_mb.map_or(1., |length| length / total);
        let (mut covered, mut placed) = (0., 0);
        let span = |mb: &f64| {
            covered += mb;
            let variants = (self.variants as f64 * covered / total).round() as usize - placed;
            placed += variants;
            Span { length: (mb * bases_per_mb) as usize, variants }
        };
        human.iter().map(span).collect()
    }
}
