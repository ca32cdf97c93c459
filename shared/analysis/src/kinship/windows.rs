//! Which kinship variants are a stretch's own.

use std::{ops::Range, sync::Arc};

use fineloci_cohort::FileSet;
use fineloci_finemap::VariantIndex;
use fineloci_stats::Policy;
use fineloci_tasks::FileRow;

use super::KinshipVariants;
use crate::{Genome, genome::with_margin, raster::partition};

/// The variants that are tested, beside the kinship's.
#[derive(Clone, Copy)]
pub struct Windows<'a> {
    pub genome: &'a Genome,
    pub kinship: &'a KinshipVariants,
}

impl Windows<'_> {
    /// Whether the kinship variants come from the genotypes that are tested.
    pub fn is_one_file(&self) -> bool {
        Arc::ptr_eq(&self.kinship.files.variants, &self.genome.files.variants)
    }

    /// Where a variant stands in the genome's order. Within one file, rows order those of equal position.
    fn order<'f>(&self, files: &'f FileSet, row: FileRow) -> impl Ord + use<'f> {
        let variant = files.variant(row);
        (variant.chromosome, variant.position, if self.is_one_file() { row.0 } else { 0 })
    }

    /// The kinship variants of a tested variant's chromosome, and the first that does not come before it.
    fn among_kinship(&self, variant: usize) -> (Range<usize>, usize) {
        let (kinship, tested) = (self.kinship, self.genome);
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
        self.kinship.files.variant(self.kinship.rows[place]).position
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
        places.into_iter().map(|it| self.kinship.rows[it]).collect()
    }

    /// Cuts a run of one chromosome's tested variants into the scan's windows, each with the places of its
    /// kinship variants. A window is twice as long as a margin, and does not depend on which variants are tested.
    pub fn of_run(&self, run: Range<usize>) -> Vec<[Range<usize>; 2]> {
        let (chromosome, _) = self.among_kinship(run.start);
        let ((variants, bases), mut windows) = (Policy::KINSHIP_MARGIN, Vec::new());
        let (mut core, mut start) = (chromosome.start..chromosome.start, run.start);
        while start < run.end {
            let first = if core.end < chromosome.end { self.kinship_position(core.end) } else { 0 };
            let is_near =
                |it| first > 0 && self.kinship_position(it) < first.saturating_add(2 * bases);
            let end = partition(core.end..chromosome.end, is_near).max(core.end + 2 * variants);
            core = core.end..end.min(chromosome.end);
            let next = self.kinship.rows[..chromosome.end].get(core.end);
            let next = next.map(|&row| self.order(&self.kinship.files, row));
            let is_inside = |it: usize| {
                next.as_ref()
                    .is_none_or(|next| self.order(&self.genome.files, self.genome.rows[it]) < *next)
            };
            let end = partition(start..run.end, is_inside);
            if end > start {
                windows.push([start..end, self.widened(chromosome.clone(), core.clone())]);
            }
            start = end;
        }
        windows
    }
}
