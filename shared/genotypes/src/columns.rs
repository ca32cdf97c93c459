//! Real vectors over people, as signed bytes that the kernels can multiply.
//!
//! `value = scale * sum(limb_k * 256^k)`, to within `scale / 2`, where the scale fits the largest value.

use fineloci_simd::{largest, vectorised};
use serde::{Deserialize, Serialize};

use crate::{
    STRIP,
    kernels::{LimbStrip, Table, WideStrip, look_up, position, wide::ONE},
};

/// Vectors to multiply genotypes by.
#[derive(Clone, Serialize, Deserialize)]
pub struct Columns {
    samples: usize,
    pub(crate) columns: Vec<Column>,
    /// Each limb's strips, one limb after another.
    #[serde(with = "crate::as_bytes")]
    pub(crate) strips: Vec<LimbStrip>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Column {
    pub limbs: usize,
    pub scale: f64,
    /// Over all people, in units of `scale`.
    pub sum: i64,
}

/// Rounds reals to integers that fit some limbs.
#[derive(Clone, Copy)]
pub(crate) struct Quantiser {
    pub scale: f64,
    inverse: f64,
}

impl Quantiser {
    pub fn new(largest: f64, limbs: usize) -> Self {
        assert!((1..=4).contains(&limbs), "a value has one to four limbs");
        let range = f64::from(127 << (8 * (limbs - 1)));
        let inverse = range / largest;
        Self { scale: largest / range, inverse: if inverse.is_finite() { inverse } else { 0.0 } }
    }

    pub fn of_unit(scale: f64) -> Self {
        Self { scale, inverse: scale.recip() }
    }

    /// Rounds to even by adding 1.5 * 2^52, which vectorises where a cast does not.
    #[inline(always)]
    pub fn round(self, value: f64) -> i32 {
        (value * self.inverse + 6_755_399_441_055_744.0).to_bits() as i32
    }
}

/// One digit of an integer in base 256, with digits from -128 to 127.
#[inline(always)]
pub(crate) fn limb(integer: i32, index: usize) -> i8 {
    (((integer as u32).wrapping_add(0x8080_8080) ^ 0x8080_8080) >> (8 * index)) as i8
}

impl Columns {
    pub fn new(samples: usize) -> Self {
        Self { samples, columns: Vec::new(), strips: Vec::new() }
    }

    /// The rows of a matrix, each with 8 bits a limb.
    pub fn from_rows(rows: ndarray::ArrayView2<f64>, limbs: usize) -> Self {
        let mut columns = Self::new(rows.ncols());
        columns.push_rows(rows, limbs);
        columns
    }

    pub fn len(&self) -> usize {
        self.columns.len()
    }

    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    pub fn samples(&self) -> usize {
        self.samples
    }

    /// Of each column.
    pub fn limbs(&self) -> Vec<usize> {
        self.columns.iter().map(|column| column.limbs).collect()
    }

    pub fn push_rows(&mut self, rows: ndarray::ArrayView2<f64>, limbs: usize) {
        for row in rows.as_standard_layout().rows() {
            self.push(row.as_slice().expect("rows of a standard layout are contiguous"), limbs);
        }
    }

    /// No column's products depend on the others beside it.
    pub fn append(&mut self, mut other: Self) {
        assert_eq!(other.samples, self.samples);
        self.columns.append(&mut other.columns);
        self.strips.append(&mut other.strips);
    }

    pub fn push(&mut self, values: &[f64], limbs: usize) {
        self.push_with(values, limbs, Quantiser::new(largest(values), limbs));
    }

    /// Rounds to whole numbers, which must fit the limbs.
    pub fn push_whole(&mut self, values: &[f64], limbs: usize) {
        self.push_with(values, limbs, Quantiser::of_unit(1.0));
    }

    fn push_with(&mut self, values: &[f64], limbs: usize, quantiser: Quantiser) {
        assert_eq!(values.len(), self.samples);
        let strips = self.samples.div_ceil(STRIP);
        let target = self.grow(limbs);
        let sum = vectorised(
            #[inline(always)]
            || {
                let mut sum = 0;
                for (strip, values) in values.chunks(STRIP).enumerate() {
                    let mut integers = [0; STRIP];
                    for (integer, &value) in integers.iter_mut().zip(values) {
                        *integer = quantiser.round(value);
                    }
                    sum += integers.iter().map(|&integer| i64::from(integer)).sum::<i64>();
                    for index in 0..limbs {
                        let bytes = integers.map(|integer| limb(integer, index) as u8);
                        let quads = bytes.as_chunks::<4>().0;
                        for (pair, line) in target[index * strips + strip].0.iter_mut().enumerate()
                        {
                            for (target, &quad) in line.iter_mut().zip(quads) {
                                *target = (u32::from_le_bytes(quad) >> (8 * pair)) as i8;
                            }
                        }
                    }
                }
                sum
            },
        );
        self.columns.push(Column { limbs, scale: quantiser.scale, sum });
    }

    /// Adds a packed variant as one limb, each call being `scale * table[code]`.
    pub(crate) fn push_packed(&mut self, row: &[u8], table: Table, scale: f64) {
        self.push_limb(
            row.as_chunks::<64>().0.iter(),
            scale,
            #[inline(always)]
            |bytes, strip| {
                // Without this, the compiler would vectorise across strips, with gathers.
                let bytes = *std::hint::black_box(bytes);
                for (pair, line) in strip.0.iter_mut().enumerate() {
                    line.iter_mut()
                        .zip(&bytes)
                        .for_each(|(value, &byte)| *value = look_up(table, byte, pair) as i8);
                }
            },
        );
    }

    /// Adds a packed variant's dosages less one, times the first limb of `weights`, as whole numbers of one limb.
    pub(crate) fn push_weighted(&mut self, row: &[u8], dosages: [f64; 4], weights: &Self) {
        const BITS: u32 = 6;
        let table = dosages.map(|it| ((it - 1.0) * f64::from(1 << BITS)).round() as i8 as u8);
        self.push_limb(
            row.as_chunks::<64>().0.iter().zip(&weights.strips),
            1.0,
            #[inline(always)]
            |(bytes, weights), strip| {
                let bytes = *std::hint::black_box(bytes);
                for (pair, (line, weights)) in strip.0.iter_mut().zip(&weights.0).enumerate() {
                    for ((value, &byte), &weight) in line.iter_mut().zip(&bytes).zip(weights) {
                        let product =
                            i16::from(look_up(table, byte, pair) as i8).wrapping_mul(weight.into());
                        *value = (product.wrapping_add(1 << (BITS - 1)) >> BITS) as i8;
                    }
                }
            },
        );
    }

    /// Adds a variant's dosages as one limb, to the nearest 63rd of an allele.
    pub(crate) fn push_dosages(&mut self, row: &[WideStrip]) {
        const STEPS: i32 = 63;
        let one = i32::from(ONE);
        self.push_limb(
            row.iter(),
            1.0 / f64::from(STEPS),
            #[inline(always)]
            |entries, strip| {
                for (value, &entry) in strip.0.as_flattened_mut().iter_mut().zip(&entries.0) {
                    *value = (((i32::from(entry) + one) * STEPS + one / 2) >> ONE.ilog2()) as i8;
                }
            },
        );
    }

    fn push_limb<T>(
        &mut self,
        row: impl Iterator<Item = T>,
        scale: f64,
        fill: impl Fn(T, &mut LimbStrip),
    ) {
        let samples = self.samples;
        let target = self.grow(1);
        let sum = vectorised(
            #[inline(always)]
            || {
                for (strip, source) in target.iter_mut().zip(row) {
                    fill(source, strip);
                }
                for padding in samples..samples.next_multiple_of(STRIP) {
                    target[padding / STRIP].0.as_flattened_mut()[position(padding % STRIP)] = 0;
                }
                let mut sum = 0;
                for strip in target {
                    sum += i64::from(
                        strip.0.as_flattened().iter().map(|&value| i16::from(value)).sum::<i16>(),
                    );
                }
                sum
            },
        );
        self.columns.push(Column { limbs: 1, scale, sum });
    }

    /// Turns a total for each limb into one for each column, at the front.
    pub(crate) fn join_limbs(&self, totals: &mut [i64]) {
        let mut start = 0;
        for (index, column) in self.columns.iter().enumerate() {
            totals[index] = totals[start..start + column.limbs]
                .iter()
                .rev()
                .fold(0, |total, digit| total * 256 + digit);
            start += column.limbs;
        }
    }

    fn grow(&mut self, limbs: usize) -> &mut [LimbStrip] {
        let start = self.strips.len();
        self.strips.resize(start + limbs * self.samples.div_ceil(STRIP), LimbStrip([[0; 64]; 4]));
        &mut self.strips[start..]
    }
}
