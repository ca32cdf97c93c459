//! Weighted cross-products of people: `S_ik = sum_j w_j g_ij g_kj`.
//!
//! g counts the minor allele and is not centred; centring S by rows and columns gives the kinship.
//! Weights are rounded relative to the block's largest, so a block should hold similar ones.

use fineloci_simd::{Isa, largest, vectorised};

use crate::{
    Block, Counts, Imputation, STRIP, Sums,
    block::Values,
    coding::{Plane, dosages},
    columns::{Quantiser, limb},
    dosages::Dosages,
    kernels::{
        SPREAD_ROWS, Spreader, Weights, position,
        wide::{ONE, WideSpreader},
    },
    sums::Scale,
};

impl Sums {
    /// Sums for [`Block::add_gram`]: the people of one strip against themselves and all later ones.
    pub fn of_gram(strip: usize, samples: usize) -> Self {
        let first = strip * STRIP;
        Self::of_people(STRIP.min(samples - first), first..samples)
    }
}

fn counts_major(counts: Counts) -> bool {
    counts.entry_sum() > 0
}

impl Block {
    /// Exact imputation also rounds weights to 14 bits, in place of 6.
    pub fn add_gram(&self, weights: &[f64], strip: usize, imputation: Imputation, sums: &mut Sums) {
        let calls = match &self.values {
            Values::Calls(calls) => calls,
            Values::Dosages(dosages) => return self.add_dosage_gram(dosages, weights, strip, sums),
        };
        let limbs = if imputation == Imputation::Exact { 2 } else { 1 };
        for start in (0..self.len()).step_by(SPREAD_ROWS) {
            let variants = start..self.len().min(start + SPREAD_ROWS);
            let counts = &self.counts()[variants.clone()];
            let rows: Vec<_> =
                variants.clone().map(|variant| calls.row(variant, self.samples())).collect();
            for plane in Plane::of_dosages(counts, imputation, counts_major) {
                let units: Vec<_> = weights[variants.clone()]
                    .iter()
                    .zip(&plane.factors)
                    .map(|(weight, factor)| weight * factor)
                    .collect();
                // Two alleles must fit, and be exactly twice one.
                let quantiser = Quantiser::new(largest(&units) * 127.0 / 63.0, limbs);
                let integers = counts.iter().zip(&units).map(|(&counts, &unit)| {
                    let minor = |dosage| if counts_major(counts) { 2.0 - dosage } else { dosage };
                    let unit = f64::from(quantiser.round(unit));
                    dosages(counts, imputation)
                        .map(|dosage| (unit * minor(dosage) + 0.499_999) as i32)
                });
                let weights = people_as_weights(
                    &rows,
                    &integers.collect::<Vec<_>>(),
                    strip,
                    sums.len(),
                    limbs,
                );
                let scales =
                    vec![Scale { limbs, unit: quantiser.scale as f32, constant: 0.0 }; sums.len()];
                let spreader = Spreader::new(Isa::active(), &rows, &plane.tables, &weights);
                sums.add(spreader, &scales, strip..self.samples().div_ceil(STRIP));
            }
        }
    }

    /// Both sides are `sqrt(w) g` rounded to 11 bits, so that the sum is symmetric and semidefinite.
    fn add_dosage_gram(&self, dosages: &Dosages, weights: &[f64], strip: usize, sums: &mut Sums) {
        /// What one allele of the heaviest variant counts for.
        const STEPS: f64 = 1023.0;
        const SHIFT: u32 = 20;
        for start in (0..self.len()).step_by(SPREAD_ROWS) {
            let variants = start..self.len().min(start + SPREAD_ROWS);
            let heaviest = largest(&weights[variants.clone()]);
            let row = |variant: usize| {
                let steps = STEPS * (weights[variant] / heaviest).sqrt();
                let factor = (steps * f64::from(1 << SHIFT) / f64::from(ONE)).round() as i32;
                let start = factor * i32::from(ONE) + (1 << (SHIFT - 1));
                let slope = if counts_major(self.counts()[variant]) { -factor } else { factor };
                (dosages.row(variant), move |entry: i16| {
                    ((start + slope * i32::from(entry)) >> SHIFT) as i16
                })
            };
            let rows: Vec<_> = variants.map(row).collect();
            let of_person = |variant: usize, person: usize| {
                let (entries, value) = &rows[variant];
                value(entries[strip].0[position(person)])
            };
            let spreader = WideSpreader::new(Isa::active(), rows.clone(), sums.len(), of_person);
            let unit = (heaviest / (STEPS * STEPS)) as f32;
            let scales = vec![Scale { limbs: 1, unit, constant: 0.0 }; sums.len()];
            sums.add(spreader, &scales, strip..self.samples().div_ceil(STRIP));
        }
    }
}

/// Each of a strip's first `people` as `limbs` columns of weights, looked up in `integers`.
fn people_as_weights(
    rows: &[&[u8]],
    integers: &[[i32; 4]],
    strip: usize,
    people: usize,
    limbs: usize,
) -> Weights {
    let mut weights = Weights::new(rows.len(), people * limbs);
    vectorised(
        #[inline(always)]
        || {
            for (step, (rows, integers)) in rows.chunks(4).zip(integers.chunks(4)).enumerate() {
                for index in 0..limbs {
                    let mut quads = [0u32; STRIP];
                    for (place, (row, integers)) in rows.iter().zip(integers).enumerate() {
                        let table =
                            u32::from_le_bytes(integers.map(|integer| limb(integer, index) as u8));
                        for (quads, &word) in quads
                            .as_chunks_mut::<16>()
                            .0
                            .iter_mut()
                            .zip(row[strip * STRIP / 4..].as_chunks::<4>().0)
                        {
                            // Without this, the compiler would vectorise across words, with scatters.
                            let word = std::hint::black_box(u32::from_le_bytes(word));
                            for (person, quad) in quads.iter_mut().enumerate() {
                                *quad |= (table >> (8 * (word >> (2 * person) & 3)) & 0xff)
                                    << (8 * place);
                            }
                        }
                    }
                    let target = weights.step_mut(step);
                    if limbs == 1 {
                        target.copy_from_slice(&quads[..people]);
                    } else {
                        target
                            .iter_mut()
                            .skip(index)
                            .step_by(limbs)
                            .zip(quads)
                            .for_each(|(target, quad)| *target = quad);
                    }
                }
            }
        },
    );
    weights
}
