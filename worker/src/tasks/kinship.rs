//! `K = sum_j x_j x_j' / (2 f_j (1 - f_j) m)`, over the m variants of the panel.

use fineloci_genotypes::{Block, Sums};
use fineloci_tasks::{KinshipProduct, KinshipStrip, Panel, TaskError};
use ndarray::{Array1, Array2, Axis};

use crate::inputs::Inputs;

fn weights(panel: &Panel, block: &Block) -> Vec<f64> {
    let variants: usize = panel.blocks.iter().map(Vec::len).sum();
    block.counts().iter().map(|counts| counts.kinship_weight() / variants as f64).collect()
}

pub fn strip(task: &KinshipStrip, inputs: &Inputs) -> Result<Array2<f32>, TaskError> {
    let (panel, open) = inputs.panel()?;
    let mut sums = Sums::of_gram(task.strip, open.file.samples());
    for index in 0..panel.blocks.len() {
        let block = open.block(panel, index)?;
        block.add_gram(&weights(panel, &block), task.strip, panel.imputation, &mut sums);
    }
    Ok(sums.finish())
}

pub fn product(task: &KinshipProduct, inputs: &Inputs) -> Result<Array2<f32>, TaskError> {
    let (panel, open) = inputs.panel()?;
    let vectors = task.batch.map(|batch| inputs.vectors(batch)).transpose()?;
    let mut sums = Sums::new(vectors.map_or(1, |vectors| vectors.len()), open.file.samples());
    for index in task.blocks.clone() {
        let block = open.block(panel, index)?;
        let weights = Array1::from(weights(panel, &block)).insert_axis(Axis(1));
        match vectors {
            Some(vectors) => {
                let variants = block.centred(panel.imputation);
                variants.combine((variants.project(vectors) * weights).view(), 2, &mut sums);
            }
            None => block.squared(panel.imputation).combine(weights.view(), 3, &mut sums),
        }
    }
    Ok(sums.finish())
}
