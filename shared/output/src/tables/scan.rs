//! `scan.tsv.gz`: the first screen, with GWAS-SSF's columns first, in BGZF.

use std::path::Path;

use fineloci_analysis::{Association, Genome};
use fineloci_finemap::VariantIndex;
use fineloci_stats::normal::neg_log10_p;

use super::{bgzf, row::Row};
use crate::Error;

const COLUMNS: &str = "chromosome base_pair_location effect_allele other_allele beta standard_error \
    effect_allele_frequency neg_log_10_p_value n variant score variance z posterior info";

pub fn write_scan(found: &Association, folder: &Path) -> Result<(), Error> {
    let Association { genome, scan, .. } = found;
    let (mut tested, posterior) = (order(genome), scan.mixture.posterior());
    tested.retain(|&index| scan.z[index].is_finite());
    bgzf::write(&folder.join("scan.tsv.gz"), COLUMNS, &tested, |index, text| {
        let (variant, counts, statistic, z) =
            (genome.variant(index), genome.counts[index], scan.statistics[index], scan.z[index]);
        let (beta, standard_error) = found.effect(index);
        Row::new(text)
            .text(variant.chromosome.standard_name())
            .integer(variant.position)
            .text(variant.effect_allele)
            .text(variant.other_allele)
            .number(beta)
            .number(standard_error)
            .number(counts.frequency())
            .number(neg_log10_p(z))
            .integer(counts.observed())
            .text(variant.id)
            .number(statistic.score)
            .number(statistic.variance)
            .number(z)
            .number(posterior(z))
            .number(counts.info());
    })
}

/// The genome's order, but for the pseudoautosomal regions, which take their places by position in X.
fn order(genome: &Genome) -> Vec<VariantIndex> {
    let mut order: Vec<_> = genome.indices().collect();
    let runs = genome.chromosomes().filter(|(chromosome, _)| !chromosome.is_autosome());
    if let Some(span) = runs.map(|(_, run)| run).reduce(|first, last| first.start..last.end) {
        order[span].sort_by_cached_key(|&index| {
            let variant = genome.variant(index);
            (variant.chromosome.standard_order(), variant.position)
        });
    }
    order
}
