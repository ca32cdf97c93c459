//! The polygenic effect `sqrt(kappa / m) Z u`, for standard normal `u`.
//!
//! Z holds the m common autosomal variants, each centred and divided by `sqrt(2 f (1 - f))`,
//! so the effect's covariance is kappa times the kinship matrix `Z Z' / m`.

use fineloci_genotypes::{Genotypes, Imputation, Sums};
use ndarray::Array2;
use rayon::prelude::*;

use crate::{
    error::{Error, require},
    random::{Purpose, normal, stream},
};

const COMMON: f64 = 0.01;
/// A fixed split, so that the order of the sums does not depend on the threads.
const PARTS: usize = 64;
const BLOCK_VARIANTS: usize = 256;
/// Two bytes hold a random coefficient well enough.
const LIMBS: usize = 2;

pub fn effect(
    kappa: f64,
    seed: u64,
    genotypes: &Genotypes,
    autosomal: &[u32],
) -> Result<Vec<f64>, Error> {
    let mut effect = vec![0.; genotypes.samples()];
    if kappa == 0. {
        return Ok(effect);
    }
    let part = |(index, rows): (usize, &[u32])| {
        let mut random = stream(seed, Purpose::Polygenic, index);
        let (mut sums, mut used) = (Sums::new(1, genotypes.samples()), 0);
        for rows in rows.chunks(BLOCK_VARIANTS) {
            let block = genotypes.block(rows)?;
            let mut coefficients = Array2::zeros((rows.len(), 1));
            for (coefficient, counts) in coefficients.iter_mut().zip(block.counts()) {
                if !counts.is_constant() && counts.minor_frequency() >= COMMON {
                    *coefficient = normal(&mut random) * counts.kinship_weight().sqrt();
                    used += 1;
                }
            }
            block.centred(Imputation::Rounded).combine(coefficients.view(), LIMBS, &mut sums);
        }
        Ok((sums.finish(), used))
    };
    let part_variants = autosomal.len().div_ceil(PARTS).max(BLOCK_VARIANTS);
    let parts: Vec<_> =
        autosomal.par_chunks(part_variants).enumerate().map(part).collect::<Result<_, Error>>()?;
    let used: usize = parts.iter().map(|(_, used)| used).sum();
    require(used > 0, || {
        format!(
            "no autosomal variant has a minor allele frequency of {COMMON} for a polygenic effect; give --kappa 0"
        )
    })?;
    let scale = (kappa / used as f64).sqrt();
    for (sums, _) in parts {
        effect.iter_mut().zip(sums).for_each(|(effect, sum)| *effect += scale * f64::from(sum));
    }
    Ok(effect)
}
