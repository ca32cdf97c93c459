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
mod own_kinship;
pub mod screen;

use fineloci_genotypes::{Counts, Imputation};
use ndarray::Array2;

use self::inputs::Inputs;
use crate::{Count, MissingSums, Project, TaskError, Weights};

pub fn count(task: &Count, inputs: &Inputs) -> Result<Result<Vec<Counts>, String>, TaskError> {
    inputs.file()?.counts(&task.rows)
}

pub fn missing_sums(task: &MissingSums, inputs: &Inputs) -> Result<Vec<f64>, TaskError> {
    let Weights(weights) = inputs.get()?;
    inputs.file()?.map_blocks(&task.rows, |block| block.missing_sums(weights))
}

pub fn project(task: &Project, inputs: &Inputs) -> Result<Array2<f64>, TaskError> {
    Ok(inputs.file()?.block(&task.rows)?.centred(Imputation::Exact).project(inputs.vectors(0)?))
}

/// One row of a matrix that a kernel returned.
fn row(matrix: &Array2<f64>, row: usize) -> &[f64] {
    matrix.row(row).to_slice().unwrap_or_default()
}
