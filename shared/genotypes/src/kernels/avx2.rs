//! The kernels with AVX2, which sums pairs of byte products into 16 bits.
//!
//! Four such sums are added before they are widened: 8 * 30 * 128 fits.

use std::arch::x86_64::*;

use bytemuck::{cast, cast_mut};

use super::{DotTile, Quarter, SpreadTile, SumStrip, TILE_COLUMNS};

#[inline]
#[target_feature(enable = "avx2")]
fn half<T: bytemuck::Pod>(line: T, half: usize) -> __m256i {
    cast::<_, [__m256i; 2]>(line)[half]
}

/// Adds four products of unsigned with signed bytes to 32-bit sums.
#[inline]
#[target_feature(enable = "avx2")]
fn accumulate(sums: __m256i, values: [__m256i; 4], weights: [__m256i; 4]) -> __m256i {
    let product = |index: usize| _mm256_maddubs_epi16(values[index], weights[index]);
    let total = _mm256_add_epi16(
        _mm256_add_epi16(product(0), product(1)),
        _mm256_add_epi16(product(2), product(3)),
    );
    _mm256_add_epi32(sums, _mm256_madd_epi16(total, _mm256_set1_epi16(1)))
}

#[inline]
#[target_feature(enable = "avx2")]
fn codes_of(packed: __m256i, pair: usize) -> __m256i {
    _mm256_and_si256(
        _mm256_srl_epi32(packed, _mm_cvtsi32_si128(2 * pair as i32)),
        _mm256_set1_epi8(3),
    )
}

#[target_feature(enable = "avx2")]
pub fn dot<const WIDTH: usize>(tile: &DotTile) -> [[i32; 4]; TILE_COLUMNS] {
    /// Strips whose limbs stay in the first-level cache while all four rows pass.
    const RUN: usize = 16;
    let mut totals = [[0; 4]; TILE_COLUMNS];
    let mut all_sums = [[_mm256_setzero_si256(); WIDTH]; 4];
    for first in (0..tile.rows[0].len()).step_by(RUN) {
        let run = first..tile.rows[0].len().min(first + RUN);
        let limbs: [_; WIDTH] = std::array::from_fn(|column| &tile.limbs[column][run.clone()]);
        for (row, kept) in all_sums.iter_mut().enumerate() {
            let table = _mm256_set1_epi32(i32::from_le_bytes(tile.tables[row]));
            let mut sums = *kept;
            for (strip, &bytes) in tile.rows[row][run.clone()].iter().enumerate() {
                for side in 0..2 {
                    let value =
                        |pair| _mm256_shuffle_epi8(table, codes_of(half(bytes, side), pair));
                    let values = [value(0), value(1), value(2), value(3)];
                    for column in 0..WIDTH {
                        let limb = |pair: usize| half(limbs[column][strip].0[pair], side);
                        sums[column] =
                            accumulate(sums[column], values, [limb(0), limb(1), limb(2), limb(3)]);
                    }
                }
            }
            *kept = sums;
        }
    }
    for (column, total) in totals[..WIDTH].iter_mut().enumerate() {
        let pair = |row: usize| _mm256_hadd_epi32(all_sums[row][column], all_sums[row + 1][column]);
        let all = _mm256_hadd_epi32(pair(0), pair(2));
        *total =
            cast(_mm_add_epi32(_mm256_castsi256_si128(all), _mm256_extracti128_si256::<1>(all)));
    }
    totals
}

#[target_feature(enable = "avx2")]
pub fn interleave(rows: &[[&[[u8; 64]]; 4]], strip: usize, codes: &mut [Quarter]) {
    // Unpacking works within 128-bit lanes; this transposition makes its results consecutive.
    let order = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);
    for (step, quad) in rows.iter().enumerate() {
        for row in quad {
            _mm_prefetch::<_MM_HINT_T1>(row.as_ptr().wrapping_add(strip + 2).cast());
        }
        for side in 0..2 {
            let load =
                |row: usize| _mm256_permutevar8x32_epi32(half(quad[row][strip], side), order);
            let (a, b, c, d) = (load(0), load(1), load(2), load(3));
            let low = (_mm256_unpacklo_epi8(a, b), _mm256_unpacklo_epi8(c, d));
            let high = (_mm256_unpackhi_epi8(a, b), _mm256_unpackhi_epi8(c, d));
            for (part, (ab, cd)) in [low, high].into_iter().enumerate() {
                codes[(2 * side + part) * rows.len() + step] =
                    cast([_mm256_unpacklo_epi16(ab, cd), _mm256_unpackhi_epi16(ab, cd)]);
            }
        }
    }
}

#[target_feature(enable = "avx2")]
pub fn spread<const WIDTH: usize>(tile: &SpreadTile, sums: &mut [SumStrip]) {
    let table_starts = _mm256_set1_epi32(0x0c08_0400);
    let zero = _mm256_setzero_si256();
    // Weights are gathered into whole groups of four steps, so that the inner loop has no edge.
    let mut weights = [[[0; 4]; WIDTH]; super::SPREAD_ROWS / 16];
    for step in 0..tile.codes.len() {
        for (column, &word) in tile.weights[step * tile.stride..][..WIDTH].iter().enumerate() {
            weights[step / 4][column][step % 4] = word as i32;
        }
    }
    let ((codes, last_codes), (tables, last_tables)) =
        (tile.codes.as_chunks::<4>(), tile.tables.as_chunks::<4>());
    let last_codes: [_; 4] =
        std::array::from_fn(|step| *last_codes.get(step).unwrap_or(&tile.codes[0]));
    let last_tables: [_; 4] =
        std::array::from_fn(|step| *last_tables.get(step).unwrap_or(&tile.tables[0]));
    for side in 0..2 {
        for pair in 0..4 {
            let mut totals = [zero; WIDTH];
            let mut add = |codes: &[Quarter; 4],
                           tables: &[[super::Table; 4]; 4],
                           weights: &[[i32; 4]; WIDTH]| {
                let value = |step: usize| {
                    let indices =
                        _mm256_or_si256(codes_of(half(codes[step], side), pair), table_starts);
                    _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(cast(tables[step])), indices)
                };
                let values = [value(0), value(1), value(2), value(3)];
                for column in 0..WIDTH {
                    let weight = |step: usize| _mm256_set1_epi32(weights[column][step]);
                    totals[column] = accumulate(
                        totals[column],
                        values,
                        [weight(0), weight(1), weight(2), weight(3)],
                    );
                }
            };
            for ((codes, tables), weights) in codes.iter().zip(tables).zip(&weights) {
                add(codes, tables, weights);
            }
            if 4 * codes.len() < tile.codes.len() {
                add(&last_codes, &last_tables, &weights[codes.len()]);
            }
            for (sums, total) in sums.iter_mut().zip(totals) {
                cast_mut::<_, [[[__m256i; 2]; 4]; 4]>(sums)[pair][tile.quarter][side] = total;
            }
        }
    }
}

#[target_feature(enable = "bmi2,popcnt")]
pub fn extract(row: &[u8], masks: &[u64], target: &mut [u8]) {
    super::extract_with(row, masks, target, |word, mask| _pext_u64(word, mask));
}
