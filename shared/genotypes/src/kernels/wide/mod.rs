//! Integer products of 16-bit values, such as dosages, with signed bytes.
//!
//! They mirror the kernels of two-bit codes. AVX-512 machines run the AVX2 ones.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;
#[cfg(test)]
mod tests;

use bytemuck::{Pod, Zeroable};
use fineloci_formats::{ALLELE, MISSING};
use fineloci_simd::{Isa, vectorised};

use super::{LimbStrip, SPREAD_ROWS, STRIP, Spread, SumStrip, Weights};

/// A strip of values from -2^14 to 2^14, in the order of [`position`](super::position).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct WideStrip(pub [i16; STRIP]);

/// The values of two rows for 16 people.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([[i16; 2]; 16]);

/// One allele, as an entry: `y = (dosage - 1) * ONE`.
pub(crate) const ONE: i16 = ALLELE as i16;
/// The entry of a missing dosage, until it is imputed.
pub(crate) const UNKNOWN: i16 = MISSING.wrapping_sub(ALLELE) as i16;
const LINES: usize = STRIP / 16;
/// Each strip adds at most 2^26 to a 32-bit lane, and four rows of these stay in the first-level cache.
const DOT_STRIPS: usize = 12;

/// Calls a kernel of this instruction set.
macro_rules! on {
    ($isa:expr, $kernel:ident $arguments:tt) => {
        match $isa.level() {
            // SAFETY: an `Isa` exists only for features that this processor has.
            #[cfg(target_arch = "x86_64")]
            level if level >= fineloci_simd::Level::Avx2 => unsafe { avx2::$kernel $arguments },
            _ => portable::$kernel $arguments,
        }
    };
}

/// Sums over entries, of which the missing count only as such.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Tally {
    pub missing: u32,
    pub nearest_none: u32,
    pub nearest_two: u32,
    pub sum: i64,
    pub squares: i64,
}

/// Appends dosages to `strips` as entries, and adds them to `tally`.
pub(crate) fn arrange(
    isa: Isa,
    dosages: &[[u16; STRIP]],
    strips: &mut Vec<WideStrip>,
    tally: &mut Tally,
) {
    // As many as 16-bit counters hold.
    for dosages in dosages.chunks(1024) {
        on!(isa, arrange(dosages, strips, tally));
    }
}

/// `sum_i value_i * limb_i` for each row and each of `columns` limbs, row by row.
pub(crate) fn dot(
    isa: Isa,
    rows: &[&[WideStrip]],
    limbs: &[LimbStrip],
    columns: usize,
) -> Vec<i64> {
    let mut sums = vec![0; rows.len() * columns];
    let strips = limbs.len() / columns.max(1);
    let (mut some_rows, mut some_limbs) = (Vec::new(), Vec::new());
    for first in (0..strips).step_by(DOT_STRIPS) {
        let span = first..strips.min(first + DOT_STRIPS);
        some_rows.splice(.., rows.iter().map(|row| &row[span.clone()]));
        some_limbs.splice(.., limbs.chunks_exact(strips).map(|limb| &limb[span.clone()]));
        on!(isa, dot(&some_rows, &some_limbs, &mut sums));
    }
    sums
}

/// Computes `sum_j value_ij * weight_j` for each person i and column. No product may exceed 2^22 - 1.
pub(crate) struct WideSpreader<'a, Map> {
    isa: Isa,
    /// Each row, with what turns its entries into values.
    rows: Vec<(&'a [WideStrip], Map)>,
    /// Column by column, for each pair of rows.
    weights: Vec<[i16; 2]>,
    /// For each 16 people, a line for each pair of rows and a spare, which keeps them in different cache sets.
    lines: Vec<Line>,
    sums: Vec<SumStrip>,
}

impl<'a, Map: Fn(i16) -> i16> WideSpreader<'a, Map> {
    /// `weight` is given a row and a column.
    pub fn new(
        isa: Isa,
        rows: Vec<(&'a [WideStrip], Map)>,
        columns: usize,
        weight: impl Fn(usize, usize) -> i16,
    ) -> Self {
        assert!((1..=SPREAD_ROWS).contains(&rows.len()));
        let pairs = rows.len().div_ceil(2);
        let mut weights = vec![[0; 2]; pairs * columns];
        for (column, weights) in weights.chunks_exact_mut(pairs).enumerate() {
            for (row, target) in weights.as_flattened_mut()[..rows.len()].iter_mut().enumerate() {
                *target = weight(row, column);
            }
        }
        let lines = vec![Line::zeroed(); LINES * (pairs + 1)];
        Self { isa, rows, weights, lines, sums: vec![SumStrip::zeroed(); columns] }
    }
}

/// Rows that `map` turns into values, with weights of one byte.
pub(crate) fn spreader<'a, Map: Fn(i16) -> i16 + Copy>(
    isa: Isa,
    rows: &[&'a [WideStrip]],
    map: Map,
    weights: &Weights,
) -> WideSpreader<'a, Map> {
    let rows = rows.iter().map(|&row| (row, map)).collect();
    WideSpreader::new(isa, rows, weights.columns(), |row, column| weights.get(row, column).into())
}

impl<Map: Fn(i16) -> i16> Spread for WideSpreader<'_, Map> {
    fn spread(&mut self, strip: usize) -> &[SumStrip] {
        /// Rows lie too far apart for the processor to foresee them.
        const AHEAD: usize = 6;
        let pairs = self.rows.len().div_ceil(2);
        vectorised(
            #[inline(always)]
            || {
                for (pair, rows) in self.rows.chunks(2).enumerate() {
                    // A last row alone is repeated, with a weight of zero.
                    let ((first, map_first), (second, map_second)) =
                        (&rows[0], &rows[rows.len() - 1]);
                    let halves = first[strip]
                        .0
                        .as_chunks::<16>()
                        .0
                        .iter()
                        .zip(second[strip].0.as_chunks::<16>().0);
                    for (line, (a, b)) in halves.enumerate() {
                        let line = &mut self.lines[line * (pairs + 1) + pair].0;
                        let (a, b) = (*a, *b);
                        for person in 0..16 {
                            line[person] = [map_first(a[person]), map_second(b[person])];
                        }
                    }
                    for (later, _) in self.rows.iter().skip(2 * pair + AHEAD).take(2) {
                        on!(self.isa, prefetch(&later[strip]));
                    }
                }
            },
        );
        for (line, values) in self.lines.chunks_exact(pairs + 1).enumerate() {
            on!(self.isa, spread(&values[..pairs], &self.weights, line, &mut self.sums));
        }
        &self.sums
    }
}
