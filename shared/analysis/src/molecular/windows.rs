//! The variants around each trait, and the batches that neighbouring traits make.

use std::ops::Range;

use fineloci_cohort::FileSet;
use fineloci_finemap::distance;
use fineloci_tables::MolecularTrait;
use fineloci_tasks::FileRow;

use crate::raster::partition;

/// Enough to share the work on each variant, and few enough to balance.
const MAX_TRAITS: usize = 24;
/// A batch's variants are at most so many times its first window's.
pub const MAX_SPREAD: usize = 3;

/// Each trait's places among `rows`, which are in the genome's order. Empty if it has none.
pub fn windows(
    files: &FileSet,
    rows: &[FileRow],
    traits: &[MolecularTrait],
    reach: u32,
) -> Vec<Range<usize>> {
    let place = |at: usize| {
        let variant = files.variant(rows[at]);
        (variant.chromosome, variant.position)
    };
    let window = |of: &MolecularTrait| {
        let own = files.variants.genome().chromosome(&of.chromosome).whole();
        // A position of 0 is unknown.
        let (first, last) = (
            of.positions.start().saturating_sub(reach).max(1),
            of.positions.end().saturating_add(reach),
        );
        // X and its pseudoautosomal parts share their positions.
        let parts = files
            .variants
            .chromosomes()
            .iter()
            .filter(|it| **it == own || !it.is_autosome() && it.whole() == own);
        let on = |part| {
            partition(0..rows.len(), |it| place(it) < (part, first))
                ..partition(0..rows.len(), |it| place(it) <= (part, last))
        };
        parts.map(on).max_by_key(Range::len).unwrap_or_default()
    };
    traits.iter().map(window).collect()
}

/// A window's runs of variants, each with its band of distances.
pub fn bands(
    position: impl Fn(usize) -> u32,
    of: &MolecularTrait,
    mut window: Range<usize>,
) -> Vec<(Range<usize>, usize)> {
    let side_and_band = |variant: usize| {
        (
            position(variant) < *of.positions.start(),
            distance::band(of.distance(position(variant)).unsigned_abs()),
        )
    };
    let mut runs = Vec::new();
    while !window.is_empty() {
        let own = side_and_band(window.start);
        let end = partition(window.clone(), |it| side_and_band(it) == own);
        runs.push((window.start..end, own.1));
        window.start = end;
    }
    runs
}

/// Some traits' places, in batches, each with the variants that its windows span.
pub fn batches(
    mut traits: Vec<usize>,
    windows: &[Range<usize>],
) -> Vec<(Vec<usize>, Range<usize>)> {
    traits.sort_by_key(|&it| windows[it].start);
    let mut batches = Vec::<(Vec<usize>, Range<usize>)>::new();
    for place in traits {
        let window = &windows[place];
        let has_room = |(own, span): &&mut (Vec<usize>, Range<usize>)| {
            own.len() < MAX_TRAITS
                && window.start < span.end
                && window.end - span.start <= MAX_SPREAD * windows[own[0]].len()
        };
        match batches.last_mut().filter(has_room) {
            Some((own, span)) => {
                own.push(place);
                span.end = span.end.max(window.end);
            }
            None => batches.push((vec![place], window.clone())),
        }
    }
    batches
}
