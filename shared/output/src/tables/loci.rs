//! `loci.tsv` and `pips.tsv.gz`.

use std::path::Path;

use fineloci_analysis::{Association, FineMap};
use fineloci_finemap::VariantIndex;
use fineloci_stats::normal::neg_log10_p;

use super::{
    bgzf,
    row::{Row, header},
};
use crate::{Error, error::write_file};

pub(super) const PIP_COLUMNS: &str =
    "chromosome position variant effect_allele other_allele locus pip posterior_beta";

pub fn write_loci(scan: &Association, found: &FineMap, folder: &Path) -> Result<(), Error> {
    let mut table = header(
        "locus chromosome first_position last_position variants best_variant neg_log_10_p_value \
         probability expected_causal signals",
    );
    for (number, locus) in (1..).zip(&found.loci) {
        for run in &locus.extent.0 {
            let [first, last] =
                [run.start, run.end - 1].map(|it| scan.genome.variant(VariantIndex(it)));
            let (best, leads) = (scan.strongest(run.clone()), found.signals_among(run));
            Row::new(&mut table)
                .integer(number)
                .text(first.chromosome.name())
                .integer(first.position)
                .integer(last.position)
                .integer(run.len())
                .text(scan.genome.variant(best).id)
                .number(neg_log10_p(scan.scan.z[best]))
                .number(locus.probability)
                .number(found.pips[run.clone()].iter().sum())
                .integer(leads);
        }
    }
    write_file(folder, "loci.tsv", &table)
}

pub fn write_pips(scan: &Association, found: &FineMap, folder: &Path) -> Result<(), Error> {
    let loci = found.locus_of_each();
    let tested: Vec<_> = scan.genome.indices().filter(|&it| scan.scan.z[it].is_finite()).collect();
    bgzf::write(&folder.join("pips.tsv.gz"), PIP_COLUMNS, &tested, |index, text| {
        let row = Row::new(text).site(scan.genome.variant(index));
        let row = match loci[index] {
            Some(place) => row.integer(place + 1),
            None => row.text("NA"),
        };
        row.number(found.pips[index]).number(found.effects[index]);
    })
}
