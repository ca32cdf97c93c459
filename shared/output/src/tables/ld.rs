//! `ld.tsv.gz`: a row and a column for each variant.

use std::path::Path;

use fineloci_analysis::LdMatrix;

use super::{bgzf, row::Row};
use crate::Error;

pub fn write_ld(matrix: &LdMatrix, folder: &Path) -> Result<(), Error> {
    let (genome, variants) = (&matrix.genome, Vec::from_iter(matrix.genome.indices()));
    let ids = Vec::from_iter(variants.iter().map(|&it| genome.variant(it).id));
    let columns =
        format!("variant chromosome position effect_allele other_allele {}", ids.join(" "));
    bgzf::write(&folder.join("ld.tsv.gz"), &columns, &variants, |variant, text| {
        let row = Row::new(text).variant(genome.variant(variant));
        variants.iter().fold(row, |row, other| row.number(matrix.r(variant.0, other.0).into()));
    })
}
