//! `coloc.tsv`.

use std::path::Path;

use fineloci_coloc::Pair;

use super::row::{Row, header};
use crate::{Error, error::write_file};

/// `sources` names the tables that the pairs' loci came from.
pub fn write_pairs(pairs: &[Pair], sources: &[String], folder: &Path) -> Result<(), Error> {
    let mut table = header(
        "trait_a signal_a trait_b signal_b variants h0 h1 h2 h3 h4 shared_variant shared_probability \
         verdict best_a best_b overlap_a overlap_b region_a region_b source_a source_b",
    );
    for Pair { sides, variants, posterior, shared, verdict } in pairs {
        let row = Row::new(&mut table);
        let row =
            sides.iter().fold(row, |row, it| row.name(&it.origin.trait_name).integer(it.signal));
        let row = (0..5)
            .fold(row.integer(*variants), |row, it| row.number_or_missing(posterior.map(|h| h[it])))
            .name(shared.as_ref().map_or("NA", |it| &it.0.name))
            .number_or_missing(shared.as_ref().map(|it| it.1))
            .text((*verdict).into());
        let row = sides.iter().fold(row, |row, it| row.name(&it.best.name));
        let row = sides.iter().fold(row, |row, it| row.number(it.overlap));
        let row = sides.iter().fold(row, |row, it| row.name(&it.origin.region));
        sides.iter().fold(row, |row, it| row.name(&sources[it.origin.order[0]]));
    }
    write_file(folder, "coloc.tsv", &table)
}
