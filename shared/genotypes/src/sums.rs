//! Vectors over people that weighted variants are added to.

use std::ops::Range;

use fineloci_simd::vectorised;
use ndarray::Array2;

use crate::{
    STRIP,
    kernels::{Spread, position},
};

/// Running sums, kept in the kernels' order of people.
pub struct Sums {
    /// Strip by strip, then column by column.
    strips: Vec<[f32; STRIP]>,
    people: Range<usize>,
    columns: usize,
}

/// A column gains `unit * sum(value * weight) + constant`, for weights of so many limbs.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    pub limbs: usize,
    pub unit: f32,
    pub constant: f32,
}

impl Sums {
    pub fn new(columns: usize, samples: usize) -> Self {
        Self::of_people(columns, 0..samples)
    }

    /// `people` starts where a strip does.
    pub(crate) fn of_people(columns: usize, people: Range<usize>) -> Self {
        Self { strips: vec![[0.0; STRIP]; columns * people.len().div_ceil(STRIP)], people, columns }
    }

    pub fn len(&self) -> usize {
        self.columns
    }

    pub fn is_empty(&self) -> bool {
        self.columns == 0
    }

    pub(crate) fn add(
        &mut self,
        mut spreader: impl Spread,
        scales: &[Scale],
        strips: Range<usize>,
    ) {
        if self.is_empty() {
            return;
        }
        for (strip, targets) in strips.zip(self.strips.chunks_exact_mut(self.columns)) {
            let mut integers = spreader.spread(strip);
            vectorised(
                #[inline(always)]
                || {
                    for (target, &Scale { limbs, unit, constant }) in targets.iter_mut().zip(scales)
                    {
                        let digits;
                        (digits, integers) = integers.split_at(limbs);
                        let mut total = [0.0f32; STRIP];
                        for digit in digits.iter().rev() {
                            total
                                .iter_mut()
                                .zip(&digit.0)
                                .for_each(|(total, &digit)| *total = *total * 256.0 + digit as f32);
                        }
                        target
                            .iter_mut()
                            .zip(total)
                            .for_each(|(target, total)| *target += unit * total + constant);
                    }
                },
            );
        }
    }

    /// One column a row, in the people's own order.
    pub fn finish(self) -> Array2<f32> {
        let mut values =
            Vec::with_capacity(self.columns * self.people.len().next_multiple_of(STRIP));
        for column in 0..self.columns {
            for strip in self.strips.iter().skip(column).step_by(self.columns) {
                values.extend((0..STRIP).map(|person| strip[position(person)]));
            }
            values.truncate((column + 1) * self.people.len());
        }
        Array2::from_shape_vec((self.columns, self.people.len()), values)
            .expect("the length is the shape's")
    }
}
