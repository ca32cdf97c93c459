//! The tasks that fit and fine-map whole traits, each within its own window.

use std::ops::Range;

use fineloci_finemap::{CausalPrior, Sampling, Signal, SignalEvidence, Tally};
use fineloci_stats::molecular::FitSummary;
use serde::{Deserialize, Serialize};

use crate::FileRow;

/// Neighbouring traits, whose windows share most of their variants. Reads a `Source` and a `SharedModel`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraitBatch {
    pub rows: Vec<FileRow>,
    /// For each row, the log of its prior odds whatever the trait.
    pub log_odds: Vec<f64>,
    pub traits: Vec<WindowedTrait>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WindowedTrait {
    /// NaN where one is missing.
    pub values: Vec<f64>,
    /// Places in the batch's rows.
    pub window: Range<usize>,
    /// Runs that fill the window: each one's length, and what its distance adds to the log odds.
    pub bands: Vec<(usize, f64)>,
    pub seed: u64,
}

/// Each trait's leads and a few draws, to learn the prior from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SurveyTraits {
    pub batch: TraitBatch,
    pub prior: CausalPrior,
}

/// Variants are numbered within the window, here and below.
#[derive(Debug, Serialize, Deserialize)]
pub struct Survey {
    pub tally: Tally,
    /// For each lead: the log of its window's mean Bayes factor given the other leads, and the alphas that matter.
    pub signals: Vec<(f64, Vec<(usize, f64)>)>,
    /// Those whose missing calls could matter.
    pub associated: Vec<usize>,
}

/// Each trait's posterior.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MapTraits {
    pub batch: TraitBatch,
    pub sampling: Sampling,
    /// Whether every variant's test and PIP are kept.
    pub nominal: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TraitPosterior {
    pub fit: FitSummary,
    /// The variant with the largest z, and that.
    pub best: Option<(usize, f64)>,
    /// That any is causal.
    pub probability: f64,
    pub expected_causal: f64,
    /// In the order of their leads, each with its evidence and the share of the variance that it explains.
    pub signals: Vec<(Signal<usize>, SignalEvidence, f64)>,
    /// Variants with their PIPs and mean effects.
    pub pips: Vec<(u32, f32, f32)>,
    /// Each variant's own effect, standard error and z, if they were asked for.
    pub tests: Vec<[f32; 3]>,
    /// Those that the covariates explain, in order.
    pub untested: Vec<usize>,
}
