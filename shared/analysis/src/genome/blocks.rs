//! Products with many variants, in blocks that workers keep. Matrices hold one vector a row.

use std::ops::Range;

use fineloci_genotypes::{Columns, Imputation};
use fineloci_tasks::{Blocks, Broadcast, Combine, Correlate, FileRow, Vectors};
use ndarray::{Array2, ArrayView2, s};

use super::source_of;
use crate::{Result, work::Work};

/// The variants in a block that kernels are fastest on.
pub const BLOCK: usize = 512;
/// Calls in a task: enough to outweigh its round trip.
const TASK_CALLS: usize = 1 << 23;
/// Each task of `X T` sends back whole vectors, so they stay few.
const MAX_TASKS: usize = 64;

/// For one product with so many variants.
pub fn tasks_for(variants: usize, people: usize) -> usize {
    (variants * people).div_ceil(TASK_CALLS).min(MAX_TASKS)
}

pub fn in_blocks<'a>(
    source: &Broadcast,
    blocks: impl Iterator<Item = &'a [FileRow]>,
    imputation: Imputation,
) -> Broadcast {
    let (source, blocks) = (source_of(source).clone(), blocks.map(<[_]>::to_vec).collect());
    Broadcast::new(Blocks { source, blocks, imputation })
}

pub struct BlockProducts<'a> {
    work: &'a Work<'a>,
    pub blocks: Broadcast,
    people: usize,
    variants: usize,
    block: usize,
}

impl<'a> BlockProducts<'a> {
    /// `source` is a genome's.
    pub fn new(work: &'a Work<'a>, source: &Broadcast, rows: &[FileRow], block: usize) -> Self {
        let blocks = in_blocks(source, rows.chunks(block), Imputation::Exact);
        Self::over(work, blocks, source_of(source).sample_rows.len(), rows.len(), block)
    }

    /// With blocks that workers may be keeping already.
    pub fn over(
        work: &'a Work<'a>,
        blocks: Broadcast,
        people: usize,
        variants: usize,
        block: usize,
    ) -> Self {
        Self { work, blocks, people, variants, block }
    }

    /// Each task's blocks and variants.
    fn parts(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        let blocks = self.variants.div_ceil(self.block);
        let parts = tasks_for(self.variants, self.people).min(blocks);
        (0..parts).map(move |part| {
            let (start, end) = (part * blocks / parts, (part + 1) * blocks / parts);
            (start..end, start * self.block..self.variants.min(end * self.block))
        })
    }

    /// `X'v`, for the centred variants X.
    pub fn correlate(&self, vectors: ArrayView2<f64>, limbs: usize) -> Result<Array2<f64>> {
        let columns = Broadcast::new(Vectors(vec![Columns::from_rows(vectors, limbs)]));
        let parts = self
            .work
            .map(&[&self.blocks, &columns], self.parts().map(|(blocks, _)| Correlate { blocks }))?;
        let mut products = Array2::zeros((vectors.nrows(), self.variants));
        for ((_, variants), part) in self.parts().zip(parts) {
            products.slice_mut(s![.., variants]).assign(&part.t());
        }
        Ok(products)
    }

    /// `X t`.
    pub fn combine(&self, coefficients: ArrayView2<f64>, limbs: usize) -> Result<Array2<f64>> {
        let tasks = self.parts().map(|(blocks, variants)| Combine {
            blocks,
            coefficients: coefficients.slice(s![.., variants]).t().to_owned(),
            limbs,
        });
        let mut sums = Array2::zeros((coefficients.nrows(), self.people));
        for part in self.work.map(&[&self.blocks], tasks)? {
            sums.zip_mut_with(&part, |sum, &value| *sum += f64::from(value));
        }
        Ok(sums)
    }
}
