//! The usual pipeline: a mixed-model GWAS that leaves each chromosome out, then SuSiE-RSS wherever it finds a hit.

use std::{
    collections::{HashMap, HashSet},
    fs,
};

use fineloci_genotypes::Block;
use fineloci_simulate::Fileset;
use ndarray::{Array1, Array2, Axis, s};
use rand::SeedableRng;

use super::{
    traits::{Random, common_rows, normal},
    windows::windows,
};
use crate::{
    common::Result,
    competitor::plain_z,
    lab::{Lab, Replicate},
    relatedness::{blocks, kinship_times, solve},
    score::Answer,
    truth::stacked,
};

/// p = 5e-8.
const SIGNIFICANT_Z: f64 = 5.451_31;
const TOLERANCE: f64 = 1e-4;
/// Random vectors that estimate the trace of the kinship's square.
const PROBES: usize = 24;

pub fn then_susie(lab: &Lab, replicate: &Replicate, kinship_variants: usize) -> Result<Answer> {
    let (files, list) = (&replicate.files, replicate.left_out_list());
    let list = if list.exists() { fs::read_to_string(list)? } else { String::new() };
    let (left_out, mut tested) = (list.lines().collect::<HashSet<_>>(), common_rows(files)?);
    let variant = |row: &u32| files.variants.get(*row as usize);
    tested.retain(|row| !left_out.contains(variant(row).id));
    let chromosomes: Vec<_> =
        tested.chunk_by(|a, b| variant(a).chromosome == variant(b).chromosome).collect();

    let share = (kinship_variants as f64 / tested.len() as f64).min(1.);
    let z = z_scores(files, &chromosomes, share, replicate.values("trait")?)?;
    let mut hit = Vec::new();
    for rows in chromosomes {
        let has_hit = |window: &&[u32]| window.iter().any(|row| z[row].abs() > SIGNIFICANT_Z);
        hit.extend(windows(files, rows)?.into_iter().filter(has_hit).map(<[u32]>::to_vec));
    }
    lab.susie_rss(files, &hit, &z)
}

/// Tests each chromosome against the trait less its BLUP from the others, as BOLT-LMM's infinitesimal model does.
/// The kinship is of this `share` of the variants, evenly spread. A disease is taken as 0 and 1.
fn z_scores(
    files: &Fileset,
    chromosomes: &[&[u32]],
    share: f64,
    y: Array1<f64>,
) -> Result<HashMap<u32, f64>> {
    let y = (&y - y.mean().ok_or("no people")?) / y.std(0.);
    let (mut all, mut parts) = (Vec::new(), Vec::new());
    for rows in chromosomes {
        let count = (share * rows.len() as f64).round() as usize;
        let spread: Vec<_> =
            (0..count).map(|rank| rows[(2 * rank + 1) * rows.len() / (2 * count)]).collect();
        let start = all.len();
        all.extend(blocks(files, &spread)?);
        parts.push((start..all.len(), count as f64));
    }
    let total: f64 = parts.iter().map(|(_, count)| count).sum();
    let heritability = heritability(&all, &y)?;
    let residuals = solve(&stacked(&vec![y; parts.len()])?, TOLERANCE, |vectors| {
        let mut products = kinship_times(&all, vectors);
        for (index, (own, count)) in parts.iter().enumerate() {
            let own = kinship_times(&all[own.clone()], &vectors.select(Axis(0), &[index]));
            products.row_mut(index).scaled_add(-count / total, &own.row(0));
        }
        products * (heritability / (1. - heritability)) + vectors
    });
    let mut z = HashMap::new();
    for (rows, residuals) in chromosomes.iter().zip(residuals.rows()) {
        z.extend(plain_z(files, rows, &residuals / residuals.std(0.))?);
    }
    Ok(z)
}

/// Of a standardised trait, by Haseman-Elston regression.
fn heritability(kinship: &[Block], y: &Array1<f64>) -> Result<f64> {
    let (mut random, people) = (Random::seed_from_u64(1), y.len() as f64);
    let mut vectors = Array2::from_shape_simple_fn((PROBES, y.len()), || normal(&mut random));
    vectors.push_row(y.view())?;
    let products = kinship_times(kinship, &vectors);
    let trace = products.slice(s![..PROBES, ..]).pow2().sum() / PROBES as f64;
    Ok(((products.row(PROBES).dot(y) - people) / (trace - people)).clamp(0.01, 0.9))
}
