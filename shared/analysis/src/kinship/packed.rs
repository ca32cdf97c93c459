//! K as products with the packed variants, on the workers.

use std::sync::Arc;

use fineloci_genotypes::Columns;
use fineloci_stats::glmm::{Effect, FitError, Operator};
use fineloci_tasks::{Broadcast, KinshipProduct, Vectors};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::KinshipVariants;
use crate::{genome::BLOCK, work::Work};

struct PackedKinship<'a> {
    work: &'a Work<'a>,
    variants: Broadcast,
    blocks: usize,
    people: usize,
}

impl KinshipVariants {
    /// `blocks` are these variants' own.
    pub fn packed<'a>(&self, work: &'a Work<'a>, blocks: Broadcast) -> Effect<'a> {
        let (count, people) = (self.rows.len().div_ceil(BLOCK), self.files.sample_rows.len());
        Effect::Operator(Arc::new(PackedKinship { work, variants: blocks, blocks: count, people }))
    }
}

/// Rounded as [`Operator::apply`] allows.
pub(super) fn in_columns(vectors: ArrayView2<f64>, precise: usize) -> Columns {
    let (precise, rough) = vectors.split_at(Axis(0), precise.min(vectors.nrows()));
    let mut columns = Columns::from_rows(precise, 2);
    columns.push_rows(rough, 1);
    columns
}

impl PackedKinship<'_> {
    /// The sum over the variants for each batch, stacked. Each part of them sends back a whole
    /// answer, so many batches take few parts.
    fn gather(
        &self,
        vectors: &Broadcast,
        batches: &[Option<usize>],
    ) -> Result<Array2<f64>, FitError> {
        const TASKS: usize = 16;
        let parts = (TASKS / batches.len().next_power_of_two()).max(2).min(self.blocks.div_ceil(4));
        let tasks_of = |&batch| {
            (0..parts).map(move |part| KinshipProduct {
                blocks: part * self.blocks / parts..(part + 1) * self.blocks / parts,
                batch,
            })
        };
        let answers = self.work.map(&[&self.variants, vectors], batches.iter().flat_map(tasks_of));
        let answers = answers.map_err(|error| FitError::Operator(Box::new(error)))?;
        let mut sums =
            Array2::zeros((answers.iter().step_by(parts).map(Array2::nrows).sum(), self.people));
        let mut first = 0;
        for answers in answers.chunks(parts) {
            let mut sums = sums.slice_mut(s![first..first + answers[0].nrows(), ..]);
            answers.iter().for_each(|answer| {
                sums.zip_mut_with(answer, |sum, &value| *sum += f64::from(value))
            });
            first += answers[0].nrows();
        }
        Ok(sums)
    }
}

impl Operator for PackedKinship<'_> {
    fn apply(&self, vectors: ArrayView2<f64>, precise: usize) -> Result<Array2<f64>, FitError> {
        const BATCH: usize = 12;
        let batch = |(first, batch)| in_columns(batch, precise.saturating_sub(first));
        let batches: Vec<_> =
            (0..).step_by(BATCH).zip(vectors.axis_chunks_iter(Axis(0), BATCH)).map(batch).collect();
        let indices: Vec<_> = (0..batches.len()).map(Some).collect();
        self.gather(&Broadcast::new(Vectors(batches)), &indices)
    }

    fn diagonal(&self) -> Result<Array1<f64>, FitError> {
        Ok(self.gather(&Broadcast::new(Vectors(Vec::new())), &[None])?.remove_axis(Axis(0)))
    }
}
