//! The tasks that find, search and sample loci.

use std::ops::Range;

use fineloci_finemap::{CausalPrior, Sampling, Scoring, Start};
use fineloci_stats::Policy;
use serde::{Deserialize, Serialize};

use crate::FileRow;

/// What a stretch needs of a fitted model, beside its `PackedProjector`.
#[derive(Serialize, Deserialize)]
pub struct LocalModel {
    /// D, and whether it is in 127ths of its largest entry.
    pub weights: Vec<f64>,
    pub is_coarse: bool,
    /// The bytes that any other vector is rounded to.
    pub limbs: usize,
    /// The prior variance of a standardised kinship variant's effect: kappa over their number.
    pub kinship_variance: f64,
    /// Whether the kinship variants are known to absorb a part of their neighbours' variances.
    pub absorbs: bool,
    /// Whether a row of the kinship variants is the same row of the tested ones.
    pub is_one_file: bool,
    /// The normal z beyond which a locus takes a saddlepoint's.
    pub saddlepoint_z: f64,
}

/// How the kinship variants in and around a stretch are treated.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum OwnKinship {
    Kept,
    /// Good enough to find the promising variants by their z. The score and variance mean nothing alone.
    RoughlyKept,
    /// This share of their variance is taken out of the kinship.
    LeftOut(f64),
    /// The same with less work, if the spectral basis holds nothing of the stretch itself.
    LeftOutBeyondBasis(f64),
}

impl OwnKinship {
    pub fn reads_ld(self) -> bool {
        !matches!(self, Self::RoughlyKept | Self::LeftOutBeyondBasis(1.0))
    }

    /// The score of [`Self::RoughlyKept`]. Leaving out a cluster of copies divides both a score and its
    /// variance by one factor.
    pub fn rough_score(kept: f64, left_out: f64) -> f64 {
        (left_out * kept).max(0.0).sqrt().copysign(kept)
    }
}

/// Variants to test together. Reads a `Source`, the kinship's `Blocks`, a `PackedProjector` and a `LocalModel`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stretch {
    pub rows: Vec<FileRow>,
    pub kinship_rows: Vec<FileRow>,
    pub own: OwnKinship,
    /// What the projector's variances are multiplied by.
    pub scale: f64,
}

/// Each variant's score and variance.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScreenStretches(pub Vec<Stretch>);

/// A locus's best model, and if a prior is given, a few draws under it.
/// Reads a `ScoreModel` too, unless scores are normal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SearchLocus {
    pub stretch: Stretch,
    pub start: Start,
    pub scoring: Scoring,
    pub prior: Option<CausalPrior>,
    pub seed: u64,
}

/// A locus's posterior, and the evidence of each of its signals. Reads the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SampleLocus {
    pub stretch: Stretch,
    pub start: Start,
    pub sampling: Sampling,
    pub seed: u64,
}

/// How far some variants' proxies reach among `rows`. Reads a `Source`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FindAnchors {
    pub rows: Vec<FileRow>,
    /// Places in `rows`. After the first `required`, one that is within an earlier one's reach is skipped.
    pub candidates: Vec<usize>,
    pub required: usize,
    /// So many variants with no proxy among them end the search.
    pub gap: usize,
}

/// The places of the pairs that have this r², of the first few rows with all later ones. Reads a `Source`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PairsInLd {
    pub rows: Vec<FileRow>,
    pub leading: usize,
    pub r2: f64,
}

/// Neighbours whose joint chi-square exceeds `needed`, though neither's own does. Reads a `Source`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MaskedPairs {
    pub rows: Vec<FileRow>,
    pub z: Vec<f32>,
    /// The places in `rows` that a pair may start from; the rest are their neighbours.
    pub own: Range<usize>,
    pub needed: f64,
}

impl MaskedPairs {
    /// Neighbours on each side.
    pub const REACH: usize = 50;

    /// The places of the variants of some strength, which pairs start from.
    pub fn starts(&self) -> Vec<usize> {
        let is_start = |z: f64| z.abs() > Policy::PAIR_ANCHOR_Z && z * z < self.needed;
        self.own.clone().filter(|&it| is_start(self.z[it].into())).collect()
    }

    /// Scores one with each neighbour by `(z1² + z2² - 2 r z1 z2) / (1 - r²)`, given its r with each
    /// and their sums of squares.
    pub fn best_pair(
        &self,
        first: usize,
        r: impl Fn(usize) -> f64,
        squares: impl Fn(usize) -> f64,
    ) -> Option<Pair> {
        let z = |place: usize| f64::from(self.z[place]);
        let pair_with = |second: usize| {
            let (r, places) = (r(second), [first, second]);
            let joint =
                [z(first) - r * z(second), z(second) - r * z(first)].map(|it| it / (1.0 - r * r));
            let chi_square = joint[0] * z(first) + joint[1] * z(second);
            (r * r < Policy::MAX_PAIR_R2 && chi_square > self.needed).then(|| {
                let effects = [0, 1].map(|it| joint[it] / squares(places[it]).sqrt());
                Pair { places, effects, chi_square }
            })
        };
        (first.saturating_sub(Self::REACH)..self.z.len().min(first + Self::REACH + 1))
            .filter_map(pair_with)
            .reduce(|a, b| if b.chi_square > a.chi_square * (1.0 + 1e-6) { b } else { a })
            .filter(|pair| z(pair.places[1]).powi(2) < self.needed)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pair {
    /// Places in the task's rows.
    pub places: [usize; 2],
    pub effects: [f64; 2],
    pub chi_square: f64,
}
