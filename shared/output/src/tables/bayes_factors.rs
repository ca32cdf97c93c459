//! `bayes_factors.tsv.gz`, in the eQTL Catalogue's layout.

use std::{collections::HashSet, path::Path};

use fineloci_analysis::{FineMap, Genome};
use fineloci_finemap::{VariantIndex, loci::Extent};
use fineloci_tables::{FactorVariant, factor_columns};

use super::{bgzf, row::Row};
use crate::Error;

pub const FILE: &str = "bayes_factors.tsv.gz";

/// As `chr1:100-200`, with commas between its parts.
fn region(genome: &Genome, extent: &Extent) -> String {
    let parts = extent.0.iter().map(|run| {
        let [first, last] = [run.start, run.end - 1].map(|it| genome.variant(VariantIndex(it)));
        format!("chr{}:{}-{}", first.chromosome.lettered_name(), first.position, last.position)
    });
    Vec::from_iter(parts).join(",")
}

/// Readers tell loci and variants apart by name, so one that is taken gets a number.
fn distinct(name: String, taken: &mut HashSet<String>) -> String {
    let mut free = name.clone();
    for copy in 2.. {
        if taken.insert(free.clone()) {
            break;
        }
        free = format!("{name}_{copy}");
    }
    free
}

/// A variant's name, unless one before it in its locus has the same position and alleles.
fn name(genome: &Genome, variants: &[VariantIndex], place: usize) -> String {
    let own = genome.variant(variants[place]);
    let before = variants[..place].iter().rev().map(|&it| genome.variant(it));
    let here = before.take_while(|it| own.position > 0 && it.position == own.position);
    match here.filter(|it| it.alleles() == own.alleles()).count() {
        0 => FactorVariant::name_of(own),
        copies => format!("{}_{}", FactorVariant::name_of(own), copies + 1),
    }
}

/// `z` is the first screen's, which says what was tested.
pub fn write_bayes_factors(
    trait_name: &str,
    genome: &Genome,
    z: &[f64],
    found: &FineMap,
    folder: &Path,
) -> Result<(), Error> {
    let mut factors = vec![Vec::new(); found.loci.len()];
    found.details.iter().for_each(|it| factors[it.locus].push(&it.evidence.log_bayes_factors));
    let (mut loci, mut rows, mut regions) = (Vec::new(), Vec::new(), HashSet::new());
    for (locus, factors) in found.loci.iter().zip(factors).filter(|it| !it.1.is_empty()) {
        let variants = locus.extent.variants();
        let tested = (0..variants.len()).filter(|&place| z[variants[place]].is_finite());
        rows.extend(tested.map(|place| (loci.len(), place)));
        loci.push((distinct(region(genome, &locus.extent), &mut regions), variants, factors));
    }
    let most = loci.iter().map(|it| it.2.len()).max().unwrap_or(0);
    let columns = factor_columns(most);
    bgzf::write(&folder.join(FILE), &columns.join(" "), &rows, |(locus, place), text| {
        let (region, variants, factors) = &loci[locus];
        let variant = genome.variant(variants[place]);
        let row = Row::new(text)
            .name(trait_name)
            .name(region)
            .name(&name(genome, variants, place))
            .name(variant.chromosome.lettered_name())
            .integer(variant.position);
        let row = factors.iter().fold(row, |row, it| row.four_decimals(it[place].into()));
        columns[5 + factors.len()..].iter().fold(row, |row, _| row.text("0"));
    })
}
