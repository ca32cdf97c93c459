//! Integer products of two-bit codes, looked up in a table for each row, with signed bytes.
//!
//! [`dot`] sums over people and [`Spreader`] over variants. Both take people a strip at a time.
//! This module cuts the work into tiles and checks their bounds; its children compute one tile.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod avx512bw;
#[cfg(target_arch = "x86_64")]
mod pairs;
mod portable;
#[cfg(test)]
mod tests;
pub(crate) mod wide;

use bytemuck::{Pod, Zeroable};
use fineloci_simd::Isa;
#[cfg(target_arch = "x86_64")]
use fineloci_simd::Level;

pub(crate) use self::wide::WideStrip;

/// People in 64 packed bytes.
pub const STRIP: usize = 256;
/// The most variants that a [`Spreader`] takes: their strips then fill the first-level cache.
pub(crate) const SPREAD_ROWS: usize = 512;
/// The most limbs in one call of a `dot` kernel.
const DOT_COLUMNS: usize = 48;

/// A value for each code. None is above 30, so that AVX2's 16-bit sums hold eight products.
pub(crate) type Table = [u8; 4];

/// One limb of a strip, in the order of [`position`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct LimbStrip(pub [[i8; 64]; 4]);

/// One sum for each person of a strip, in the order of [`position`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct SumStrip(pub [i32; STRIP]);

/// A strip of four rows, byte by byte: 16 groups of four bytes in each quarter.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Quarter([[u8; 4]; 16]);

/// Where a person stands in a strip: one shift of the packed bytes exposes each run of 64.
pub(crate) fn position(person: usize) -> usize {
    person % 4 * 64 + person / 4
}

/// The table's entry for one pair of a byte's bits. It selects with masks, so that loops over it vectorise.
#[inline(always)]
pub(crate) fn look_up(table: Table, byte: u8, pair: usize) -> u8 {
    let mask = |bit: usize| if byte & 1 << (2 * pair + bit) == 0 { 0 } else { 0xff };
    let select = |mask: u8, clear: u8, set: u8| clear ^ (clear ^ set) & mask;
    select(mask(1), select(mask(0), table[0], table[1]), select(mask(0), table[2], table[3]))
}

/// Calls a kernel of this instruction set.
macro_rules! on {
    ($isa:expr, $kernel:ident $arguments:tt) => {
        match $isa.level() {
            // SAFETY: an `Isa` exists only for features that this processor has.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { avx512::$kernel $arguments },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512Bw => unsafe { avx512bw::$kernel $arguments },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { avx2::$kernel $arguments },
            _ => portable::$kernel $arguments,
        }
    };
}

/// Four rows of some strips, and the limbs that they meet.
struct DotTile<'a> {
    rows: [&'a [[u8; 64]]; 4],
    tables: [Table; 4],
    limbs: &'a [&'a [LimbStrip]],
    /// The next tile's rows, to prefetch.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    next: [&'a [[u8; 64]]; 4],
}

/// `sum_i table[code_i] * limb_i` for each row and each of `columns` limbs, row by row.
pub(crate) fn dot(
    isa: Isa,
    rows: &[&[u8]],
    tables: &[Table],
    limbs: &[LimbStrip],
    columns: usize,
) -> Vec<i64> {
    /// Limbs in use at once should stay in the second-level cache.
    const CACHED_STRIPS: usize = 1536;
    let mut sums = vec![0; rows.len() * columns];
    let strips = limbs.len() / columns.max(1);
    if sums.is_empty() || strips == 0 {
        return sums;
    }
    let width = columns.div_ceil(columns.div_ceil(DOT_COLUMNS));
    // At most 1,536 strips of 256 products of 30 by 128 also fit a tile's 32-bit sums.
    let length = strips.div_ceil(strips.div_ceil(CACHED_STRIPS / width));
    let mut totals = [[0; 4]; DOT_COLUMNS];
    for first in (0..strips).step_by(length) {
        let span = first..strips.min(first + length);
        let spans: Vec<_> = limbs.chunks_exact(strips).map(|limb| &limb[span.clone()]).collect();
        let quad = |top: usize| [0, 1, 2, 3].map(|row| (top + row).min(rows.len() - 1));
        let bytes = |top: usize| quad(top).map(|row| &rows[row].as_chunks().0[span.clone()]);
        for (group, limbs) in spans.chunks(width).enumerate() {
            for (top, sums) in (0..).step_by(4).zip(sums.chunks_mut(4 * columns)) {
                let tile = DotTile {
                    rows: bytes(top),
                    tables: quad(top).map(|row| tables[row]),
                    limbs,
                    next: bytes(top + 4),
                };
                on!(isa, dot(&tile, &mut totals[..limbs.len()]));
                for (row, sums) in sums.chunks_exact_mut(columns).enumerate() {
                    let sums = sums[group * width..].iter_mut().zip(&totals[..limbs.len()]);
                    sums.for_each(|(sum, totals)| *sum += i64::from(totals[row]));
                }
            }
        }
    }
    sums
}

/// Signed bytes for variants by columns. A step is four variants, whose bytes share a word.
pub(crate) struct Weights {
    words: Vec<u32>,
    columns: usize,
    stride: usize,
}

impl Weights {
    pub fn new(variants: usize, columns: usize) -> Self {
        // A stride of a power of two would put every step in the same cache set.
        let stride = if columns.is_multiple_of(32) { columns + 16 } else { columns };
        Self { words: vec![0; variants.div_ceil(4) * stride], columns, stride }
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Each weight is set at most once.
    pub fn set(&mut self, variant: usize, column: usize, weight: i8) {
        self.words[variant / 4 * self.stride + column] |=
            u32::from(weight as u8) << (variant % 4 * 8);
    }

    fn get(&self, variant: usize, column: usize) -> i8 {
        (self.words[variant / 4 * self.stride + column] >> (variant % 4 * 8)) as i8
    }

    fn step(&self, step: usize) -> &[u32] {
        &self.words[step * self.stride..][..self.columns]
    }

    pub fn step_mut(&mut self, step: usize) -> &mut [u32] {
        &mut self.words[step * self.stride..][..self.columns]
    }
}

/// A quarter of a strip of every row, and the weights that it meets.
struct SpreadTile<'a> {
    codes: &'a [Quarter],
    tables: &'a [[Table; 4]],
    weights: &'a Weights,
    quarter: usize,
}

/// Sums weighted variants for the people of one strip.
pub(crate) trait Spread {
    /// A sum for each column of weights.
    fn spread(&mut self, strip: usize) -> &[SumStrip];
}

/// Computes `sum_j table_j[code_ij] * weight_j` for each person i and column.
pub(crate) struct Spreader<'a> {
    isa: Isa,
    rows: Vec<[&'a [[u8; 64]]; 4]>,
    tables: Vec<[Table; 4]>,
    weights: &'a Weights,
    /// Quarter by quarter, then step by step.
    codes: Vec<Quarter>,
    sums: Vec<SumStrip>,
}

impl<'a> Spreader<'a> {
    pub fn new(isa: Isa, rows: &[&'a [u8]], tables: &[Table], weights: &'a Weights) -> Self {
        assert!(rows.len() <= SPREAD_ROWS);
        // A last, short step repeats a row, with a weight of zero.
        let quads = (0..rows.len())
            .step_by(4)
            .map(|top| std::array::from_fn::<_, 4, _>(|row| (top + row).min(rows.len() - 1)));
        Self {
            isa,
            rows: quads.clone().map(|quad| quad.map(|row| rows[row].as_chunks().0)).collect(),
            tables: quads.map(|quad| quad.map(|row| tables[row])).collect(),
            weights,
            codes: vec![Quarter::zeroed(); 4 * rows.len().div_ceil(4)],
            sums: vec![SumStrip::zeroed(); weights.columns],
        }
    }
}

impl Spread for Spreader<'_> {
    fn spread(&mut self, strip: usize) -> &[SumStrip] {
        on!(self.isa, interleave(&self.rows, strip, &mut self.codes));
        for (quarter, codes) in self.codes.chunks_exact(self.rows.len().max(1)).enumerate() {
            let tile = SpreadTile { codes, tables: &self.tables, weights: self.weights, quarter };
            on!(self.isa, spread(&tile, &mut self.sums));
        }
        &self.sums
    }
}
