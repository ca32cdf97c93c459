//! Counts and LD that many traits share.

use fineloci_genotypes::{Block, Columns, Counts, Imputation};
use fineloci_simd::dot;
use ndarray::Array2;

use super::{
    inputs::Inputs,
    ld::{RUN, against},
    row,
};
use crate::{
    CountAmong, FileRow, MaskedPairs, NeighbourLd, PartialLd, RoundedLd, Subsets, TaskError,
    WindowLd,
};

/// With a smaller share of a variant's variance left, what is left is rounding.
const EXPLAINED: f64 = 1e-3;

pub fn count(task: &CountAmong, inputs: &Inputs) -> Result<Vec<Vec<Counts>>, TaskError> {
    let file = inputs.file()?;
    let among = |Subsets(sets): &Subsets| sets.iter().map(|it| file.among(it.clone())).collect();
    let (_, files): (_, &Vec<_>) = inputs.derived(among)?;
    let mut counts = Vec::from_iter(files.iter().map(|_| Vec::with_capacity(task.rows.len())));
    for &row in &task.rows {
        for (counts, file) in counts.iter_mut().zip(files) {
            counts.push(file.counts(row)?);
        }
    }
    Ok(counts)
}

pub fn neighbours(task: &NeighbourLd, inputs: &Inputs) -> Result<RoundedLd, TaskError> {
    const REACH: usize = MaskedPairs::REACH;
    let (file, mut ld) = (inputs.file()?, RoundedLd::default());
    for first in (0..task.leading).step_by(RUN) {
        let own = RUN.min(task.leading - first);
        let block = file.block(&task.rows[first..task.rows.len().min(first + own + REACH)])?;
        let r = against(&block, &Vec::from_iter(0..own))(&block);
        for (variant, step) in (0..own).flat_map(|it| (1..=REACH).map(move |step| (it, step))) {
            ld.push(r.get((variant + step, variant)).copied().unwrap_or(0.0));
        }
    }
    Ok(ld)
}

/// Some variants' loadings on the directions, and the sums of squares that those leave.
fn take_out(block: &Block, directions: &Columns) -> (Array2<f64>, Vec<f64>) {
    let loadings = block.centred(Imputation::Exact).project(directions);
    let left = |(variant, counts): (usize, &Counts)| {
        let (whole, loadings) = (counts.sum_of_squares(), row(&loadings, variant));
        Some(whole - dot(loadings, loadings)).filter(|&it| it > EXPLAINED * whole).unwrap_or(0.0)
    };
    let left = block.counts().iter().enumerate().map(left).collect();
    (loadings, left)
}

pub fn windows(task: &WindowLd, inputs: &Inputs) -> Result<Vec<PartialLd>, TaskError> {
    let (file, directions) = (inputs.file()?, inputs.vectors(0)?);
    let inverse_root = |it: f64| if it > 0.0 { it.sqrt().recip() } else { 0.0 };
    let window = |[rows, kinship_rows]: &[Vec<FileRow>; 2]| {
        let source = if kinship_rows.is_empty() { file } else { &inputs.blocks()?.1.file };
        let kinship = source.block(kinship_rows)?;
        let columns = kinship.as_columns(0..kinship.len());
        let (kinship_loadings, kinship_left) = take_out(&kinship, directions);
        let weighted = kinship_left.iter().zip(kinship.counts());
        let weighted = weighted.map(|(left, it)| (left.sqrt() * it.kinship_weight()) as f32);
        let (explained, scales, r) = Default::default();
        let mut ld = PartialLd { explained, scales: [scales, weighted.collect()], r };
        for rows in rows.chunks(file.run()) {
            let block = file.block(rows)?;
            let (loadings, left) = take_out(&block, directions);
            let products = block.centred(Imputation::Rounded).project(&columns);
            for (variant, (left, counts)) in left.into_iter().zip(block.counts()).enumerate() {
                ld.explained.push((1.0 - left / counts.sum_of_squares()) as f32);
                ld.scales[0].push(inverse_root(left) as f32);
                for (other, &other_left) in kinship_left.iter().enumerate() {
                    let taken = dot(row(&loadings, variant), row(&kinship_loadings, other));
                    ld.r.push(
                        (products[(variant, other)] - taken) * inverse_root(left * other_left),
                    );
                }
            }
        }
        Ok(ld)
    };
    task.0.iter().map(window).collect()
}
