//! The tasks whose answers many traits share.

use serde::{Deserialize, Serialize};

use crate::FileRow;

/// Sets of people, by their rows in the genotypes.
#[derive(Serialize, Deserialize)]
pub struct Subsets(pub Vec<Vec<u32>>);

/// For each set, the variants' calls among its people. Reads a `Source` and `Subsets`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CountAmong {
    pub rows: Vec<FileRow>,
}

/// The r of each of the first few rows with the `MaskedPairs::REACH` after it, and 0 beyond the last.
/// Reads a `Source`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NeighbourLd {
    pub rows: Vec<FileRow>,
    pub leading: usize,
}

/// For each window's variants and its kinship variants, their [`PartialLd`]. Reads a `Source`, orthonormal
/// `Vectors` to take out, and the kinship's `Blocks` if there are any.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WindowLd(pub Vec<[Vec<FileRow>; 2]>);

/// What some directions leave of variants X and kinship variants A.
#[derive(Debug, Serialize, Deserialize)]
pub struct PartialLd {
    /// The share of each x's variance that they explain.
    pub explained: Vec<f32>,
    /// For each x, 1 over the length of what is left; and for each a, that length times its weight in a kinship.
    pub scales: [Vec<f32>; 2],
    /// For each x, with each a.
    pub r: RoundedLd,
}

/// Correlations at 16 bits.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RoundedLd(#[serde(with = "fineloci_genotypes::as_bytes")] pub Vec<i16>);

impl RoundedLd {
    pub const UNIT: f64 = 1.0 / i16::MAX as f64;

    pub(crate) fn push(&mut self, r: f64) {
        self.0.push((r / Self::UNIT).round() as i16);
    }
}

/// Bytes for a batch of whole traits, which only the crates above this one can read.
#[derive(Serialize, Deserialize)]
pub struct Encapsulated(#[serde(with = "fineloci_genotypes::as_bytes")] pub Vec<u8>);
