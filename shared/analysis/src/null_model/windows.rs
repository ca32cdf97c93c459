//! Which kinship variants are a stretch's own.

use std::{ops::Range, sync::Arc};

use fineloci_cohort::FileSet;
use fineloci_finemap::VariantIndex;
use fineloci_stats::Policy;
use fineloci_tasks::FileRow;

use super::NullModel;
use crate::{genome::with_margin, raster::partition};

impl NullModel<'_> {
    /// Whether the kinship variants come from the genotypes that are tested.
    pub(super) fn is_one_file(&self) -> bool {
        Arc::ptr_eq(&self.kinship.variants.files.variants, &self.genome.files.variants)
    }

    /// Where a variant stands in the genome's order. Within one file, rows order those of equal position.
    fn order<'f>(&self, files: &'f FileSet, row: FileRow) -> impl Ord + use<'f> {
        let variant = files.variant(row);
        (variant.chromosome, variant.position, if self.is_one_file() { row.0 } else { 0 })
    }

    /// The kinship variants of a tested variant's chromosome, and the first that does not come before it.
    fn among_kinship(&self, variant: usize) -> (Range<usize>, usize) {
        let (kinship, tested) = (&self.kinship.variants, &self.genome);
        let chromosome = tested.variant(VariantIndex(variant)).chromosome;
        let of = |row: &FileRow| kinship.files.variant(*row).chromosome;
        let own = self.order(&tested.files, tested.rows[variant]);
        let place = kinship.rows.partition_point(|&row| self.order(&kinship.files, row) < own);
        let rows = &kinship.rows;
        (
            rows.partition_point(|it| of(it) < chromosome)
                ..rows.partition_point(|it| of(it) <= chromosome),
            place,
        )
    }

    fn kinship_position(&self, place: usize) -> u32 {
        self.kinship.variants.files.variant(self.kinship.variants.rows[place]).position
    }

    /// Some kinship variants of a chromosome, with a margin on each side.
    fn widened(&self, chromosome: Range<usize>, places: Range<usize>) -> Range<usize> {
        with_margin(places, chromosome, Policy::KINSHIP_MARGIN, |it| self.kinship_position(it))
    }

    /// Those in and around some runs of tested variants, each of one chromosome.
    pub fn kinship_around(&self, runs: &[Range<usize>]) -> Vec<FileRow> {
        let around = |run: &Range<usize>| {
            let ((chromosome, first), (_, last)) =
                (self.among_kinship(run.start), self.among_kinship(run.end - 1));
            self.widened(chromosome, first..last + 1)
        };
        let mut places: Vec<_> = runs.iter().flat_map(around).collect();
        places.sort_unstable();
        places.dedup();
        places.into_iter().map(|it| self.kinship.variants.rows[it]).collect()
    }

    /// Cuts a run of one chromosome's tested variants into the scan's windows, each with its kinship
    /// variants. A window is twice as long as a margin, and does not depend on which variants are tested.
    pub(super) fn windows(&self, run: Range<usize>) -> Vec<(Range<usize>, &[FileRow])> {
        let (chromosome, _) = self.among_kinship(run.start);
        let ((variants, bases), mut windows) = (Policy::KINSHIP_MARGIN, Vec::new());
        let (mut core, mut start) = (chromosome.start..chromosome.start, run.start);
        while start < run.end {
            let first = if core.end < chromosome.end { self.kinship_position(core.end) } else { 0 };
            let is_near =
                |it| first > 0 && self.kinship_position(it) < first.saturating_add(2 * bases);
            let end = partition(core.end..chromosome.end, is_near).max(core.end + 2 * variants);
            core = core.end..end.min(chromosome.end);
            let next = self.kinship.variants.rows[..chromosome.end].get(core.end);
            let next = next.map(|&row| self.order(&self.kinship.variants.files, row));
            let is_inside = |it: usize| {
                next.as_ref()
                    .is_none_or(|next| self.order(&self.genome.files, self.genome.rows[it]) < *next)
            };
            let end = partition(start..run.end, is_inside);
            if end > start {
                let own = self.widened(chromosome.clone(), core.clone());
                windows.push((start..end, &self.kinship.variants.rows[own]));
            }
            start = end;
        }
        windows
    }
}
