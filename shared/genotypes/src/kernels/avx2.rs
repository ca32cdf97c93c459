//! The kernels with AVX2.

use std::arch::x86_64::{
    __m256i as Vector, _mm256_add_epi16 as add_halves, _mm256_add_epi32 as add_words,
    _mm256_and_si256 as and, _mm256_broadcastsi128_si256 as splat_lane,
    _mm256_madd_epi16 as multiply_halves, _mm256_maddubs_epi16 as multiply_bytes,
    _mm256_or_si256 as or, _mm256_set1_epi32 as splat, _mm256_shuffle_epi8 as look_up,
    _mm256_srl_epi32 as shift, *,
};

use bytemuck::cast;

use super::{DotTile, Quarter, SpreadTile, SumStrip, pairs::pair_kernels};

const SIDES: usize = 2;
const SUMS: usize = 2;

pair_kernels!("avx2");

#[inline]
#[target_feature(enable = "avx2")]
fn sum_each([a, b, c, d]: [Vector; 4]) -> __m128i {
    let all = _mm256_hadd_epi32(_mm256_hadd_epi32(a, b), _mm256_hadd_epi32(c, d));
    _mm_add_epi32(_mm256_castsi256_si128(all), _mm256_extracti128_si256::<1>(all))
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
                |row: usize| _mm256_permutevar8x32_epi32(side_of(&quad[row][strip], side), order);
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
