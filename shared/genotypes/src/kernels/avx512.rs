//! The kernels with VNNI, which multiplies and sums 64 pairs of bytes at once.

use std::arch::x86_64::*;

use bytemuck::{cast, cast_mut};

pub use super::avx2::extract;
use super::{DotTile, Quarter, SpreadTile, SumStrip, TILE_COLUMNS};

#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
pub fn dot<const WIDTH: usize>(tile: &DotTile) -> [[i32; 4]; TILE_COLUMNS] {
    let strips = tile.rows[0].len();
    let rows: [_; 4] = std::array::from_fn(|row| &tile.rows[row][..strips]);
    let limbs: [_; WIDTH] = std::array::from_fn(|column| &tile.limbs[column][..strips]);
    let tables = tile.tables.map(|table| _mm512_set1_epi32(i32::from_le_bytes(table)));
    let mask = _mm512_set1_epi8(3);
    let mut sums = [[_mm512_setzero_si512(); 4]; WIDTH];
    for strip in 0..strips {
        for pair in 0..4 {
            let shift = _mm_cvtsi32_si128(2 * pair as i32);
            let mut values = [mask; 4];
            for row in 0..4 {
                let codes = _mm512_and_si512(_mm512_srl_epi32(cast(rows[row][strip]), shift), mask);
                values[row] = _mm512_shuffle_epi8(tables[row], codes);
            }
            for column in 0..WIDTH {
                let limb = cast(limbs[column][strip].0[pair]);
                for row in 0..4 {
                    sums[column][row] = _mm512_dpbusd_epi32(sums[column][row], values[row], limb);
                }
            }
        }
    }
    let mut totals = [[0; 4]; TILE_COLUMNS];
    for (total, [a, b, c, d]) in totals.iter_mut().zip(sums) {
        let ab = _mm512_add_epi32(_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b));
        let cd = _mm512_add_epi32(_mm512_unpacklo_epi32(c, d), _mm512_unpackhi_epi32(c, d));
        let all = _mm512_add_epi32(_mm512_unpacklo_epi64(ab, cd), _mm512_unpackhi_epi64(ab, cd));
        let half =
            _mm256_add_epi32(_mm512_castsi512_si256(all), _mm512_extracti64x4_epi64::<1>(all));
        *total =
            cast(_mm_add_epi32(_mm256_castsi256_si128(half), _mm256_extracti128_si256::<1>(half)));
    }
    totals
}

#[target_feature(enable = "avx512f,avx512bw")]
pub fn interleave(rows: &[[&[[u8; 64]]; 4]], strip: usize, codes: &mut [Quarter]) {
    // Unpacking works within 128-bit lanes; this transposition makes its results consecutive.
    let order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    for (step, quad) in rows.iter().enumerate() {
        let load = |row: usize| {
            _mm_prefetch::<_MM_HINT_T1>(quad[row].as_ptr().wrapping_add(strip + 2).cast());
            _mm512_permutexvar_epi32(order, cast(quad[row][strip]))
        };
        let (a, b, c, d) = (load(0), load(1), load(2), load(3));
        let (ab_low, ab_high) = (_mm512_unpacklo_epi8(a, b), _mm512_unpackhi_epi8(a, b));
        let (cd_low, cd_high) = (_mm512_unpacklo_epi8(c, d), _mm512_unpackhi_epi8(c, d));
        codes[step] = cast(_mm512_unpacklo_epi16(ab_low, cd_low));
        codes[rows.len() + step] = cast(_mm512_unpackhi_epi16(ab_low, cd_low));
        codes[2 * rows.len() + step] = cast(_mm512_unpacklo_epi16(ab_high, cd_high));
        codes[3 * rows.len() + step] = cast(_mm512_unpackhi_epi16(ab_high, cd_high));
    }
}

#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
pub fn spread<const WIDTH: usize>(tile: &SpreadTile, sums: &mut [SumStrip]) {
    let (mask, table_starts) = (_mm512_set1_epi8(3), _mm512_set1_epi32(0x0c08_0400));
    let mut totals = [[_mm512_setzero_si512(); 4]; WIDTH];
    for (step, (&codes, &tables)) in tile.codes.iter().zip(tile.tables).enumerate() {
        let tables = _mm512_broadcast_i32x4(cast(tables));
        let mut values = [mask; 4];
        for (pair, value) in values.iter_mut().enumerate() {
            let shifted = _mm512_srl_epi32(cast(codes), _mm_cvtsi32_si128(2 * pair as i32));
            *value = _mm512_shuffle_epi8(
                tables,
                _mm512_or_si512(_mm512_and_si512(shifted, mask), table_starts),
            );
        }
        let weights = &tile.weights[step * tile.stride..][..WIDTH];
        for column in 0..WIDTH {
            let weight = _mm512_set1_epi32(weights[column] as i32);
            for pair in 0..4 {
                totals[column][pair] =
                    _mm512_dpbusd_epi32(totals[column][pair], values[pair], weight);
            }
        }
    }
    for (sums, totals) in sums[..WIDTH].iter_mut().zip(totals) {
        let sums: &mut [[__m512i; 4]; 4] = cast_mut(sums);
        for pair in 0..4 {
            sums[pair][tile.quarter] = totals[pair];
        }
    }
}
