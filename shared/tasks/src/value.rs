//! The values that tasks read. A stage broadcasts at most one of each kind.

use fineloci_genotypes::{Columns, Imputation, Source};
use fineloci_stats::{ScoreModel, enrichment::Priors, molecular::SharedModel};
use serde::{Deserialize, Serialize};

use crate::{Encapsulated, FileRow, LocalModel, Subsets, WindowedRegression};

/// Variants that are read again and again, such as a kinship's, in blocks that workers keep.
#[derive(Serialize, Deserialize)]
pub struct Blocks {
    pub source: Source,

    pub blocks: Vec<Vec<FileRow>>,
    pub imputation: Imputation,
}

/// Vectors over people, in batches.
#[derive(Serialize, Deserialize)]
pub struct Vectors(pub Vec<Columns>);

/// A weight for each person.
#[derive(Serialize, Deserialize)]
pub struct Weights(pub Vec<f64>);

/// A fitted baseline, as the screen needs it: `P = F'F` if exact, and `P ~ D - F'F` otherwise.
#[derive(Serialize, Deserialize)]
pub struct PackedProjector {
    /// `P y*`, then the rows of F, each divided by the root of its share.
    pub columns: Columns,
    /// What F takes of each one's direction: all of the design's, and a part of the spectral basis's.
    pub shares: Vec<f64>,
    /// D, as its only column.
    pub diagonal: Columns,
    pub is_exact: bool,
    /// A variant is explained by the baseline if it keeps less than this share of `x'Dx`.
    pub explained: f64,
}

/// A type that a [`Value`] may hold.
pub trait Input {
    fn of(value: &Value) -> Option<&Self>;
}

macro_rules! values {
    ($($kind:ident),*) => {
        #[derive(Serialize, Deserialize)]
        pub enum Value {
            $($kind($kind)),*
        }
        $(
            impl From<$kind> for Value {
                fn from(value: $kind) -> Self {
                    Self::$kind(value)
                }
            }
            impl Input for $kind {
                fn of(value: &Value) -> Option<&Self> {
                    if let Value::$kind(inner) = value { Some(inner) } else { None }
                }
            }
        )*
    };
}

values!(
    Source,
    Blocks,
    Vectors,
    Weights,
    PackedProjector,
    ScoreModel,
    LocalModel,
    SharedModel,
    WindowedRegression,
    Priors,
    Subsets,
    Encapsulated
);
