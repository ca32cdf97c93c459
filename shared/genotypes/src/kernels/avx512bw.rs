//! The kernels with AVX-512 but no VNNI, as Skylake has it.

use std::arch::x86_64::{
    __m512i as Vector, _mm512_add_epi16 as add_halves, _mm512_add_epi32 as add_words,
    _mm512_and_si512 as and, _mm512_broadcast_i32x4 as splat_lane,
    _mm512_madd_epi16 as multiply_halves, _mm512_maddubs_epi16 as multiply_bytes,
    _mm512_or_si512 as or, _mm512_set1_epi32 as splat, _mm512_shuffle_epi8 as look_up,
    _mm512_srl_epi32 as shift, *,
};

pub use super::avx512::interleave;
use super::{DotTile, SpreadTile, SumStrip, avx512::sum_each, pairs::pair_kernels};

const SIDES: usize = 1;
const SUMS: usize = 4;

pair_kernels!("avx512f,avx512bw");
