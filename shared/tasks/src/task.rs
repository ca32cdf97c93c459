//! The tasks and their answers.

use std::ops::Range;

use fineloci_finemap::{Choice, Posterior, SignalEvidence, Statistic, Tally, loci::Anchor};
use fineloci_genotypes::{Counts, ImputingProxy};
use fineloci_stats::{effects::sampler::Chain, firth::Refitted};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::{
    Combine, Correlate, CountAmong, Descend, Descended, FileRow, FindAnchors, MapTraits,
    MaskedPairs, NeighbourLd, Pair, PairsInLd, PartialLd, RoundedLd, SampleEffects, SampleLocus,
    ScreenStretches, SearchLocus, Survey, SurveyTraits, TileGram, TraitPosterior, WindowLd,
};

/// Counts each variant's calls, or says how the file is damaged. Reads a `Source`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Count {
    pub rows: Vec<FileRow>,
}

/// For each variant, the sum of the weights of those who lack its call. Reads a `Source` and `Weights`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MissingSums {
    pub rows: Vec<FileRow>,
}

/// Each person's weighted sum of centred variants, or how the file is damaged. Reads a `Source`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScorePeople {
    pub rows: Vec<FileRow>,
    pub weights: Vec<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CentredScores {
    pub sums: Vec<f32>,
    /// What each variant was centred by. `None` if no one has a call.
    pub means: Vec<Option<f64>>,
}

/// The r of each row with each of the first few. Reads a `Source`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Correlations {
    pub rows: Vec<FileRow>,
    pub leading: usize,
}

/// One strip of people against themselves and all later ones, not yet centred. Reads `Blocks`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KinshipStrip {
    pub strip: usize,
}

/// Some blocks' part of `K v` for one batch of vectors, or with none, of K's diagonal.
/// Reads `Blocks` and `Vectors`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KinshipProduct {
    pub blocks: Range<usize>,
    pub batch: Option<usize>,
}

/// `X'V` for the first batch, as variants by vectors. Reads a `Source` and `Vectors`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Project {
    pub rows: Vec<FileRow>,
}

/// Each variant's score and variance. Reads a `Source` and a `PackedProjector`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Screen {
    pub rows: Vec<FileRow>,
}

/// The saddlepoint's z for each test. Reads a `Source` and a `ScoreModel`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Saddlepoint {
    pub tests: Vec<ScoreTest>,
}

/// The normal score test of a weighted sum of variants.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScoreTest {
    pub terms: Vec<(FileRow, f64)>,
    pub z: f64,
}

/// Firth's fit of each variant. Reads a `Source` and a `ScoreModel`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FirthFit {
    /// Each row, with its statistic in the mixed model.
    pub statistics: Vec<(FileRow, Statistic)>,
}

/// The rows that can give others their missing calls. Reads a `Source`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImputingProxies {
    pub rows: Vec<FileRow>,
    /// The places in `rows` to find them for; the rest are their neighbours.
    pub own: Range<usize>,
}

impl ImputingProxies {
    /// Neighbours on each side.
    pub const REACH: usize = 32;
}

/// A task, with the type of its answer.
pub trait Question: Into<Task> {
    type Reply;
    fn answer(reply: Self::Reply) -> Answer;
    fn reply(answer: Answer) -> Option<Self::Reply>;
}

macro_rules! tasks {
    ($($kind:ident -> $reply:ty),* $(,)?) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub enum Task {
            $($kind($kind)),*
        }
        #[derive(Debug, Serialize, Deserialize)]
        pub enum Answer {
            $($kind($reply)),*
        }
        $(
            impl From<$kind> for Task {
                fn from(task: $kind) -> Self {
                    Self::$kind(task)
                }
            }
            impl Question for $kind {
                type Reply = $reply;
                fn answer(reply: $reply) -> Answer {
                    Answer::$kind(reply)
                }
                fn reply(answer: Answer) -> Option<$reply> {
                    if let Answer::$kind(reply) = answer { Some(reply) } else { None }
                }
            }
        )*
    };
}

tasks! {
    Count -> Result<Vec<Counts>, String>,
    MissingSums -> Vec<f64>,
    ScorePeople -> Result<CentredScores, String>,
    Correlations -> Vec<f32>,
    KinshipStrip -> Array2<f32>,
    KinshipProduct -> Array2<f32>,
    Project -> Array2<f64>,
    Screen -> Vec<Statistic>,
    Saddlepoint -> Vec<f64>,
    FirthFit -> Vec<Refitted>,
    MaskedPairs -> Vec<Pair>,
    PairsInLd -> Vec<[usize; 2]>,
    FindAnchors -> Vec<Anchor>,
    ScreenStretches -> Vec<Statistic>,
    ImputingProxies -> Vec<(u32, Vec<ImputingProxy>)>,
    SearchLocus -> (Choice, Option<Tally>),
    SampleLocus -> (Posterior, Vec<SignalEvidence>),
    SurveyTraits -> Vec<Result<Survey, String>>,
    MapTraits -> Vec<Result<TraitPosterior, String>>,
    Correlate -> Array2<f64>,
    Combine -> Array2<f32>,
    TileGram -> Array2<f32>,
    SampleEffects -> Box<Chain>,
    Descend -> Descended,
    CountAmong -> Vec<Vec<Counts>>,
    NeighbourLd -> RoundedLd,
    WindowLd -> Vec<PartialLd>,
}

impl Task {
    /// Tasks with the same key read the same genotypes, so a worker that ran one is best for the next.
    pub fn shard(&self) -> Option<u64> {
        let first = match self {
            Self::KinshipProduct(KinshipProduct { blocks, .. })
            | Self::Correlate(Correlate { blocks })
            | Self::Combine(Combine { blocks, .. }) => return Some(1 << 32 | blocks.start as u64),
            Self::Count(Count { rows })
            | Self::CountAmong(CountAmong { rows })
            | Self::Project(Project { rows })
            | Self::MissingSums(MissingSums { rows })
            | Self::Screen(Screen { rows }) => rows.first(),
            Self::SurveyTraits(SurveyTraits { batch, .. })
            | Self::MapTraits(MapTraits { batch, .. }) => batch.rows.first(),
            Self::MaskedPairs(task) => task.rows.get(task.own.start),
            Self::ScreenStretches(ScreenStretches(stretches)) => stretches.first()?.rows.first(),
            _ => None,
        };
        first.map(|&row| u64::from(row.0))
    }
}
