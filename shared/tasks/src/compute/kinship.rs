//! `K = sum_j x_j x_j' / (2 f_j (1 - f_j) m)`, over the m kinship variants.

use fineloci_genotypes::{Block, Sums};
use ndarray::{Array1, Array2, Axis};

use super::inputs::Inputs;
use crate::{Blocks, KinshipProduct, KinshipStrip, TaskError};

fn weights(layout: &Blocks, block: &Block) -> Vec<f64> {
    let variants: usize = layout.blocks.iter().map(Vec::len).sum();
    block.counts().iter().map(|counts| counts.kinship_weight() / variants as f64).collect()
}

pub fn strip(task: &KinshipStrip, inputs: &Inputs) -> Result<Array2<f32>, TaskError> {
    let (layout, open) = inputs.blocks()?;
    let mut sums = Sums::of_gram(task.strip, open.file.samples());
    for index in 0..layout.blocks.len() {
        let block = open.block(layout, index)?;
        block.add_gram(&weights(layout, &block), task.strip, layout.imputation, &mut sums);
    }
    Ok(sums.finish())
}

pub fn product(task: &KinshipProduct, inputs: &Inputs) -> Result<Array2<f32>, TaskError> {
    let (layout, open) = inputs.blocks()?;
    let vectors = task.batch.map(|batch| inputs.vectors(batch)).transpose()?;
    let mut sums = Sums::new(vectors.map_or(1, |vectors| vectors.len()), open.file.samples());
    for index in task.blocks.clone() {
        let block = open.block(layout, index)?;
        let weights = Array1::from(weights(layout, &block)).insert_axis(Axis(1));
        match vectors {
            Some(vectors) => {
                let variants = block.centred(layout.imputation);
                let effects = variants.project(vectors) * weights;
                variants.combine_each(effects.view(), &vectors.limbs(), &mut sums);
            }
            None => block.squared(layout.imputation).combine(weights.view(), 3, &mut sums),
        }
    }
    Ok(sums.finish())
}
