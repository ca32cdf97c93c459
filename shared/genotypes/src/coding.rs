//! Products of packed variants with real vectors.
//!
//! The kernels look each two-bit code up in a table of small integers. Any value of a call is a
//! sum of such lookups: `x = constant + sum(factor_p * table_p[code])`, over one to three planes p.
//! Dosages have planes of 16-bit entries in place of the lookups.

use fineloci_simd::{Isa, largest, vectorised};
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::{
    Block, Columns, Counts, STRIP, Sums,
    block::{Calls, Values},
    columns::{Quantiser, limb},
    dosages::{Dosages, change, mean_entry},
    kernels::{
        self, SPREAD_ROWS, Spreader, Table, Weights, WideStrip,
        wide::{self, ONE},
    },
    sums::Scale,
};

/// What one allele counts for in a rounded table. Twice this is the most that kernels accept.
const UNIT: u8 = 15;
const DOSAGE: Table = [2, 0, 1, 0];
const MISSING: Table = [0, 1, 0, 0];
/// The alleles in one unit of a dosage's entry.
const ENTRY: f64 = 1.0 / ONE as f64;

/// How closely a missing call takes its variant's mean. Among dosages, it is always to their own precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Imputation {
    /// A second pass, where any call is missing.
    Exact,
    /// To the nearest fifteenth of an allele, in one pass.
    Rounded,
}

pub(crate) struct Plane {
    pub tables: Vec<Table>,
    pub factors: Vec<f64>,
}

/// Variants of a block, with a value for each call.
pub struct Coded<'a> {
    entries: Entries<'a>,
    /// By plane, then by variant.
    factors: Vec<Vec<f64>>,
    constants: Vec<f64>,
    samples: usize,
}

/// The integers of each plane.
enum Entries<'a> {
    Calls {
        rows: Vec<&'a [u8]>,
        tables: Vec<Vec<Table>>,
    },
    /// Plane 0 is the entries, and planes 1 and 2 are the high and the low bits of their squares.
    Dosages(Vec<&'a [WideStrip]>),
}

#[inline(always)]
fn square_bits(plane: usize) -> impl Fn(i16) -> i16 + Copy {
    // In 16-bit halves, which vectorise without widening.
    move |entry| {
        let (upper, lower) =
            (((i32::from(entry) * i32::from(entry)) >> 16) as i16, entry.wrapping_mul(entry));
        let high = upper << (16 - ONE.ilog2()) | (lower as u16 >> ONE.ilog2()) as i16;
        if plane == 1 { high } else { lower & (ONE - 1) }
    }
}

/// A row at a time, so that its squares never leave the cache.
fn dot_squares(rows: &[&[WideStrip]], plane: usize, columns: &Columns, limbs: usize) -> Vec<i64> {
    let mut squares = rows.first().map_or(Vec::new(), |row| row.to_vec());
    let dot = |row: &&[WideStrip]| {
        change(row, &mut squares, square_bits(plane));
        wide::dot(Isa::active(), &[&squares], &columns.strips, limbs)
    };
    rows.iter().flat_map(dot).collect()
}

fn rounded_table(counts: Counts) -> Table {
    // Ties go to even offsets from one allele, so that swapping the alleles mirrors the table.
    let excess = f64::from(counts.calls[2]) - f64::from(counts.calls[0]);
    let offset = (f64::from(UNIT) * excess / f64::from(counts.observed().max(1))).round_ties_even();
    [2 * UNIT, (f64::from(UNIT) + offset) as u8, UNIT, 0]
}

/// The value of each code, with the missing call imputed.
pub(crate) fn dosages(counts: Counts, imputation: Imputation) -> [f64; 4] {
    match imputation {
        Imputation::Exact => counts.dosages(),
        Imputation::Rounded => {
            rounded_table(counts).map(|entry| f64::from(entry) / f64::from(UNIT))
        }
    }
}

fn centred_dosages(counts: Counts, imputation: Imputation) -> [f64; 4] {
    let values = dosages(counts, imputation);
    let total = counts.dosage_sum() + f64::from(counts.uncalled()) * values[1];
    values.map(|value| value - total / f64::from(counts.observed() + counts.uncalled()))
}

impl Plane {
    fn new(counts: &[Counts], entry: impl Fn(Counts) -> (Table, f64)) -> Self {
        let (tables, factors) = counts.iter().map(|&counts| entry(counts)).unzip();
        Self { tables, factors }
    }

    /// The planes that count alleles: the other allele where `mirrored`.
    pub fn of_dosages(
        counts: &[Counts],
        imputation: Imputation,
        mirrored: impl Fn(Counts) -> bool,
    ) -> Vec<Self> {
        let oriented = |mut counts: Counts| {
            let flip = mirrored(counts);
            if flip {
                counts.calls.reverse();
            }
            (
                counts,
                move |[two, missing, one, none]: Table| {
                    if flip { [none, missing, one, two] } else { [two, missing, one, none] }
                },
            )
        };
        let mut planes = vec![Self::new(counts, |counts| {
            let (counts, orient) = oriented(counts);
            match imputation {
                Imputation::Exact => (orient(DOSAGE), 1.0),
                Imputation::Rounded => (orient(rounded_table(counts)), 1.0 / f64::from(UNIT)),
            }
        })];
        if imputation == Imputation::Exact && any_missing(counts) {
            planes.push(Self::new(counts, |counts| (MISSING, oriented(counts).0.mean())));
        }
        planes
    }
}

fn any_missing(counts: &[Counts]) -> bool {
    counts.iter().any(|counts| counts.uncalled() > 0)
}

impl Block {
    /// Effect-allele counts less their mean.
    pub fn centred(&self, imputation: Imputation) -> Coded<'_> {
        self.centred_among(0..self.len(), imputation)
    }

    /// The same, of some variants.
    pub fn centred_among(
        &self,
        variants: impl Iterator<Item = usize> + Clone,
        imputation: Imputation,
    ) -> Coded<'_> {
        let counts: Vec<_> = variants.clone().map(|variant| self.counts()[variant]).collect();
        match &self.values {
            Values::Calls(calls) => {
                let planes = Plane::of_dosages(&counts, imputation, |_| false);
                self.coded(calls, variants, planes, |counts| centred_dosages(counts, imputation)[3])
            }
            Values::Dosages(dosages) => Coded {
                entries: Entries::Dosages(variants.map(|it| dosages.row(it)).collect()),
                factors: vec![vec![ENTRY; counts.len()]],
                constants: counts.iter().map(|&counts| -mean_entry(counts) * ENTRY).collect(),
                samples: self.samples(),
            },
        }
    }

    /// The squares of [`Block::centred`].
    pub fn squared(&self, imputation: Imputation) -> Coded<'_> {
        let calls = match &self.values {
            Values::Calls(calls) => calls,
            Values::Dosages(dosages) => return self.squared_dosages(dosages),
        };
        let squares = |counts| centred_dosages(counts, imputation).map(|value| value * value);
        let indicator = |&code: &usize| {
            let table = std::array::from_fn(|other| u8::from(other == code));
            Plane::new(self.counts(), |counts| (table, squares(counts)[code] - squares(counts)[3]))
        };
        let codes: &[usize] = if any_missing(self.counts()) { &[0, 1, 2] } else { &[0, 2] };
        self.coded(calls, 0..self.len(), codes.iter().map(indicator).collect(), |counts| {
            squares(counts)[3]
        })
    }

    /// `(y - m)² = -2 m y + y² + m²`.
    fn squared_dosages<'a>(&self, dosages: &'a Dosages) -> Coded<'a> {
        let means = || self.counts().iter().map(|&counts| mean_entry(counts) * ENTRY);
        Coded {
            entries: Entries::Dosages((0..self.len()).map(|it| dosages.row(it)).collect()),
            factors: vec![
                means().map(|mean| -2.0 * mean * ENTRY).collect(),
                vec![ENTRY; self.len()],
                vec![ENTRY * ENTRY; self.len()],
            ],
            constants: means().map(|mean| mean * mean).collect(),
            samples: self.samples(),
        }
    }

    /// The variants themselves as columns, not centred, with rounded imputation.
    pub fn as_columns(&self, variants: impl Iterator<Item = usize>) -> Columns {
        let mut columns = Columns::new(self.samples());
        for variant in variants {
            match &self.values {
                Values::Calls(calls) => columns.push_packed(
                    calls.row(variant, self.samples()),
                    rounded_table(self.counts()[variant]),
                    1.0 / f64::from(UNIT),
                ),
                Values::Dosages(dosages) => columns.push_dosages(dosages.row(variant)),
            }
        }
        columns
    }

    /// Adds a variant's allele counts less one, times some whole `weights` of one limb. That needs no
    /// floats, so it is done only if the block holds calls.
    pub fn push_weighted(&self, variant: usize, weights: &Columns, columns: &mut Columns) -> bool {
        let Values::Calls(calls) = &self.values else { return false };
        columns.push_weighted(
            calls.row(variant, self.samples()),
            self.counts()[variant].dosages(),
            weights,
        );
        true
    }

    fn coded<'a>(
        &self,
        calls: &'a Calls,
        variants: impl Iterator<Item = usize> + Clone,
        planes: Vec<Plane>,
        constant: impl Fn(Counts) -> f64,
    ) -> Coded<'a> {
        let constants = variants.clone().map(|variant| constant(self.counts()[variant])).collect();
        let rows = variants.map(|variant| calls.row(variant, self.samples())).collect();
        let (tables, factors) = planes.into_iter().map(|it| (it.tables, it.factors)).unzip();
        Coded {
            entries: Entries::Calls { rows, tables },
            factors,
            constants,
            samples: self.samples(),
        }
    }
}

impl<'a> Coded<'a> {
    /// Any rows of 16-bit entries, each worth one `unit`.
    pub(crate) fn of_entries(rows: Vec<&'a [WideStrip]>, unit: f64, samples: usize) -> Self {
        let (factors, constants) = (vec![vec![unit; rows.len()]], vec![0.0; rows.len()]);
        Self { entries: Entries::Dosages(rows), factors, constants, samples }
    }

    /// `X'C`, as variants by columns.
    pub fn project(&self, columns: &Columns) -> Array2<f64> {
        assert_eq!(columns.samples(), self.samples);
        let width = columns.len();
        let limbs: usize = columns.columns.iter().map(|column| column.limbs).sum();
        let (sums, scales): (Vec<_>, Vec<_>) =
            columns.columns.iter().map(|column| (column.sum as f64, column.scale)).unzip();
        let dot = |plane: usize| match &self.entries {
            Entries::Calls { rows, tables } => {
                kernels::dot(Isa::active(), rows, &tables[plane], &columns.strips, limbs)
            }
            Entries::Dosages(rows) if plane > 0 => dot_squares(rows, plane, columns, limbs),
            Entries::Dosages(rows) => wide::dot(Isa::active(), rows, &columns.strips, limbs),
        };
        let mut planes: Vec<_> = (0..self.factors.len()).map(dot).collect();
        let mut products = vec![0.0; self.constants.len() * width];
        vectorised(
            #[inline(always)]
            || {
                for (row, products) in products.chunks_exact_mut(width.max(1)).enumerate() {
                    products
                        .iter_mut()
                        .zip(&sums)
                        .for_each(|(product, sum)| *product = self.constants[row] * sum);
                    for (factors, totals) in self.factors.iter().zip(&mut planes) {
                        let (factor, totals) = (factors[row], &mut totals[row * limbs..][..limbs]);
                        if limbs > width {
                            columns.join_limbs(totals);
                        }
                        products
                            .iter_mut()
                            .zip(totals)
                            .for_each(|(product, total)| *product += factor * *total as f64);
                    }
                    products.iter_mut().zip(&scales).for_each(|(product, scale)| *product *= scale);
                }
            },
        );
        Array2::from_shape_vec((self.constants.len(), width), products)
            .expect("the length is the shape's")
    }

    /// Adds `X T` to `sums`, for coefficients T of variants by columns, rounded to `limbs` bytes.
    pub fn combine(&self, coefficients: ArrayView2<f64>, limbs: usize, sums: &mut Sums) {
        self.combine_each(coefficients, &vec![limbs; sums.len()], sums);
    }

    /// The same, with the limbs of each column.
    pub fn combine_each(&self, coefficients: ArrayView2<f64>, limbs: &[usize], sums: &mut Sums) {
        assert_eq!(coefficients.dim(), (self.constants.len(), sums.len()));
        for start in (0..self.constants.len()).step_by(SPREAD_ROWS) {
            let variants = start..self.constants.len().min(start + SPREAD_ROWS);
            for (plane, factors) in self.factors.iter().enumerate() {
                let mut weights = Weights::new(variants.len(), limbs.iter().sum());
                let (mut scales, mut first) = (Vec::new(), 0);
                for (coefficients, &limbs) in coefficients.columns().into_iter().zip(limbs) {
                    let values: Vec<_> =
                        variants.clone().map(|j| coefficients[j] * factors[j]).collect();
                    let quantiser = Quantiser::new(largest(&values), limbs);
                    let mut constant = 0.0;
                    for (j, &value) in variants.clone().zip(&values) {
                        let integer = quantiser.round(value);
                        (0..limbs)
                            .for_each(|k| weights.set(j - start, first + k, limb(integer, k)));
                        // The constant takes the rounded coefficient too, so that centred variants stay centred.
                        let rounded = f64::from(integer) * quantiser.scale;
                        constant += self.constants[j]
                            * if factors[j] == 0.0 {
                                coefficients[j]
                            } else {
                                rounded / factors[j]
                            };
                    }
                    let constant = if plane == 0 { constant as f32 } else { 0.0 };
                    scales.push(Scale { limbs, unit: quantiser.scale as f32, constant });
                    first += limbs;
                }
                let strips = 0..self.samples.div_ceil(STRIP);
                match &self.entries {
                    Entries::Calls { rows, tables } => {
                        let (rows, tables) =
                            (&rows[variants.clone()], &tables[plane][variants.clone()]);
                        sums.add(
                            Spreader::new(Isa::active(), rows, tables, &weights),
                            &scales,
                            strips,
                        );
                    }
                    Entries::Dosages(rows) if plane > 0 => {
                        let (rows, map) = (&rows[variants.clone()], square_bits(plane));
                        sums.add(
                            wide::spreader(Isa::active(), rows, map, &weights),
                            &scales,
                            strips,
                        );
                    }
                    Entries::Dosages(rows) => {
                        let (rows, map) = (&rows[variants.clone()], |entry| entry);
                        sums.add(
                            wide::spreader(Isa::active(), rows, map, &weights),
                            &scales,
                            strips,
                        );
                    }
                }
            }
        }
    }
}
