//! The work of each task.
//!
//! Workers may differ in processor, so nothing here calls a BLAS: products are integer kernels or
//! loops of a fixed order.

pub mod effects;
mod gram;
pub mod inputs;
pub mod kinship;
pub mod ld;
pub mod locus;
pub mod molecular;
mod own_kinship;
pub mod panel;
pub mod screen;

use fineloci_genotypes::{Counts, Imputation, Sums};
use ndarray::{Array2, ArrayView1, Axis};

use self::inputs::Inputs;
use crate::{CentredScores, Count, MissingSums, Project, ScorePeople, TaskError, Weights};

pub fn count(task: &Count, inputs: &Inputs) -> Result<Result<Vec<Counts>, String>, TaskError> {
    let mut counts = Vec::with_capacity(task.rows.len());
    let read = inputs.file()?.first_read(&task.rows, |genotypes, rows| {
        rows.iter().try_for_each(|&row| genotypes.counts(row).map(|it| counts.push(it)))
    })?;
    Ok(read.map(|()| counts))
}

pub fn score(
    task: &ScorePeople,
    inputs: &Inputs,
) -> Result<Result<CentredScores, String>, TaskError> {
    let file = inputs.file()?;
    let (mut sums, mut means) = (Sums::new(1, file.samples()), Vec::new());
    let read = file.first_read(&task.rows, |genotypes, rows| {
        let block = genotypes.block(rows)?;
        let weights = ArrayView1::from(&task.weights[means.len()..][..block.len()]);
        block.centred(Imputation::Exact).combine(weights.insert_axis(Axis(1)), 3, &mut sums);
        means.extend(block.counts().iter().map(|it| (it.observed() > 0).then(|| it.mean())));
        Ok(())
    })?;
    Ok(read.map(|()| CentredScores { sums: sums.finish().into_iter().collect(), means }))
}

pub fn missing_sums(task: &MissingSums, inputs: &Inputs) -> Result<Vec<f64>, TaskError> {
    let Weights(weights) = inputs.get()?;
    inputs.file()?.map_blocks(&task.rows, |block| block.missing_sums(weights))
}

pub fn project(task: &Project, inputs: &Inputs) -> Result<Array2<f64>, TaskError> {
    let columns = inputs.vectors(0)?;
    let products = inputs
        .file()?
        .map_blocks(&task.rows, |it| it.centred(Imputation::Exact).project(columns))?;
    Ok(Array2::from_shape_vec((task.rows.len(), columns.len()), products)
        .expect("the length is the shape's"))
}

/// One row of a matrix that a kernel returned.
fn row(matrix: &Array2<f64>, row: usize) -> &[f64] {
    matrix.row(row).to_slice().unwrap_or_default()
}
