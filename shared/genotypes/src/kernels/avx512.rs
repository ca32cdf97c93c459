//! The kernels with VNNI, which multiplies and sums 64 pairs of bytes at once.

use std::arch::x86_64::*;

use bytemuck::{cast, cast_mut};

use super::{DotTile, Quarter, SpreadTile, SumStrip};

/// Calls a kernel on runs of `$results`, of up to the six columns whose sums fit the registers.
macro_rules! in_runs {
    ($kernel:ident, $tile:expr, $results:expr) => {
        let (columns, runs) = ($results.len(), $results.len().div_ceil(6));
        let (mut left, short) = (0, columns / runs.max(1));
        for run in 0..runs {
            let results =
                &mut $results[left..][..short + usize::from(run < columns - short * runs)];
            match results.len() {
                1 => $kernel::<1>($tile, left, results),
                2 => $kernel::<2>($tile, left, results),
                3 => $kernel::<3>($tile, left, results),
                4 => $kernel::<4>($tile, left, results),
                5 => $kernel::<5>($tile, left, results),
                _ => $kernel::<6>($tile, left, results),
            }
            left += results.len();
        }
    };
}

#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
pub fn dot(tile: &DotTile, totals: &mut [[i32; 4]]) {
    in_runs!(dot_run, tile, totals);
}

#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
pub fn spread(tile: &SpreadTile, sums: &mut [SumStrip]) {
    in_runs!(spread_run, tile, sums);
}

#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
fn dot_run<const WIDTH: usize>(tile: &DotTile, left: usize, totals: &mut [[i32; 4]]) {
    let strips = tile.rows[0].len();
    let rows: [_; 4] = std::array::from_fn(|row| &tile.rows[row][..strips]);
    let limbs: [_; WIDTH] = std::array::from_fn(|column| &tile.limbs[left + column][..strips]);
    let (tables, mask) = (_mm512_broadcast_i32x4(cast(tile.tables)), _mm512_set1_epi8(3));
    let mut sums = [[_mm512_setzero_si512(); 4]; WIDTH];
    // Unrolled, the loop over pairs of bits would spill the sums.
    let pairs = if WIDTH > 4 { std::hint::black_box(4) } else { 4 };
    for strip in 0..strips {
        if left == 0 {
            tile.next.iter().for_each(|row| {
                _mm_prefetch::<_MM_HINT_T1>(row.as_ptr().wrapping_add(strip).cast())
            });
        }
        for pair in 0..pairs {
            let shift = _mm512_set1_epi32(2 * pair as i32);
            let mut values = [mask; 4];
            for row in 0..4 {
                let codes =
                    _mm512_and_si512(_mm512_srlv_epi32(cast(rows[row][strip]), shift), mask);
                values[row] = _mm512_shuffle_epi8(
                    tables,
                    _mm512_or_si512(codes, _mm512_set1_epi8(4 * row as i8)),
                );
            }
            for column in 0..WIDTH {
                let limb = cast(limbs[column][strip].0[pair & 3]);
                for row in 0..4 {
                    sums[column][row] = _mm512_dpbusd_epi32(sums[column][row], values[row], limb);
                }
            }
        }
    }
    for (total, sums) in totals.iter_mut().zip(sums) {
        *total = cast(sum_each(sums));
    }
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
pub fn sum_each([a, b, c, d]: [__m512i; 4]) -> __m128i {
    let ab = _mm512_add_epi32(_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b));
    let cd = _mm512_add_epi32(_mm512_unpacklo_epi32(c, d), _mm512_unpackhi_epi32(c, d));
    let all = _mm512_add_epi32(_mm512_unpacklo_epi64(ab, cd), _mm512_unpackhi_epi64(ab, cd));
    let half = _mm256_add_epi32(_mm512_castsi512_si256(all), _mm512_extracti64x4_epi64::<1>(all));
    _mm_add_epi32(_mm256_castsi256_si128(half), _mm256_extracti128_si256::<1>(half))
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
fn spread_run<const WIDTH: usize>(tile: &SpreadTile, left: usize, sums: &mut [SumStrip]) {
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
        let weights = &tile.weights.words[step * tile.weights.stride + left..][..WIDTH];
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
