//! `bayes_factors.tsv.gz`, in the eQTL Catalogue's layout.

use std::{collections::HashSet, path::Path};

use fineloci_analysis::{FineMap, Genome, Locus, MolecularMap};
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

/// A variant's name, unless one before it in the genome has the same position and alleles.
fn name(genome: &Genome, variant: VariantIndex) -> String {
    let own = genome.variant(variant);
    let before = VariantIndex::each(0..variant.0).rev().map(|it| genome.variant(it));
    let here = before.take_while(|it| {
        own.position > 0 && (it.position, it.chromosome) == (own.position, own.chromosome)
    });
    match here.filter(|it| it.alleles() == own.alleles()).count() {
        0 => FactorVariant::name_of(own),
        copies => format!("{}_{}", FactorVariant::name_of(own), copies + 1),
    }
}

/// A locus that has signals.
struct Rows<'a> {
    trait_name: &'a str,
    region: String,
    extent: Extent,
    /// The places in it, in order, that have no row.
    untested: Vec<usize>,
    factors: Vec<&'a [f32]>,
}

/// `z` is the first screen's, which says what was tested.
pub fn write_bayes_factors(
    trait_name: &str,
    genome: &Genome,
    z: &[f64],
    found: &FineMap,
    folder: &Path,
) -> Result<(), Error> {
    let (mut factors, mut regions) = (vec![Vec::new(); found.loci.len()], HashSet::new());
    found.details.iter().for_each(|it| factors[it.locus].push(&it.evidence.log_bayes_factors[..]));
    let with_signals = found.loci.iter().zip(factors).filter(|it| !it.1.is_empty());
    let loci = with_signals.map(|(Locus { extent, .. }, factors)| Rows {
        trait_name,
        region: distinct(region(genome, extent), &mut regions),
        extent: extent.clone(),
        untested: (0..)
            .zip(extent.variants())
            .filter(|it| !z[it.1].is_finite())
            .map(|it| it.0)
            .collect(),
        factors,
    });
    write(genome, &Vec::from_iter(loci), folder)
}

pub fn write_molecular_factors(found: &MolecularMap, folder: &Path) -> Result<(), Error> {
    let loci = found.mapped().filter(|it| !it.1.signals.is_empty()).map(|(mapped, posterior)| {
        let extent = Extent(vec![mapped.window.clone()]);
        Rows {
            trait_name: &mapped.of.name,
            region: region(&found.genome, &extent),
            extent,
            untested: posterior.untested.clone(),
            factors: posterior.signals.iter().map(|it| &it.1.log_bayes_factors[..]).collect(),
        }
    });
    write(&found.genome, &Vec::from_iter(loci), folder)
}

fn write(genome: &Genome, loci: &[Rows], folder: &Path) -> Result<(), Error> {
    let columns = factor_columns(loci.iter().map(|it| it.factors.len()).max().unwrap_or(0));
    let sizes = loci.iter().map(|it| it.factors[0].len());
    bgzf::write_groups(&folder.join(FILE), &columns.join(" "), sizes, |locus, place, text| {
        let Rows { trait_name, region, extent, untested, factors } = &loci[locus];
        let index = extent.variant(place).filter(|_| untested.binary_search(&place).is_err());
        let Some(index) = index else { return };
        let variant = genome.variant(index);
        let row = Row::new(text)
            .name(trait_name)
            .name(region)
            .name(&name(genome, index))
            .name(variant.chromosome.lettered_name())
            .integer(variant.position);
        let row = factors.iter().fold(row, |row, it| row.four_decimals(it[place].into()));
        columns[5 + factors.len()..].iter().fold(row, |row, _| row.text("0"));
    })
}
