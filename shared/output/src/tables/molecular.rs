//! The tables of `run --pheno-bed`, which all have the trait first.

use std::path::Path;

use fineloci_analysis::{MappedTrait, MolecularMap};
use fineloci_finemap::VariantIndex;
use fineloci_stats::{normal::neg_log10_p, normalise::Transform};
use fineloci_tables::GeneMap;

use super::{
    bayes_factors::write_molecular_factors,
    bgzf,
    loci::PIP_COLUMNS,
    row::{Row, header},
    signals::{Placed, SignalTables},
};
use crate::{Error, error::write_file};

pub const NOMINAL: &str = "nominal.tsv.gz";
/// A trait's window is its one locus.
const LOCUS: usize = 1;

pub fn write_molecular(
    found: &MolecularMap,
    genes: Option<&GeneMap>,
    has_nominal: bool,
    folder: &Path,
) -> Result<(), Error> {
    let mut tables = SignalTables::new(&found.genome, genes, true);
    for (MappedTrait { of, window, .. }, posterior) in found.mapped() {
        for (number, &(ref signal, _, variance_explained)) in (1..).zip(&posterior.signals) {
            let placed = Placed { of: Some(of), number, locus: LOCUS, variance_explained };
            tables.add(&signal.renumbered(|it| VariantIndex(window.start + it)), placed);
        }
    }
    tables.write(folder)?;
    write_traits(found, folder)?;
    write_pips(found, folder)?;
    write_molecular_factors(found, folder)?;
    if has_nominal { write_nominal(found, folder) } else { Ok(()) }
}

fn write_traits(found: &MolecularMap, folder: &Path) -> Result<(), Error> {
    const RESULTS: &str = "people variants best_variant neg_log_10_p_value probability q_value expected_causal signals \
        kinship_share overdispersion normalised";
    let mut table =
        header(&format!("trait chromosome first_position last_position {RESULTS} note"));
    for MappedTrait { of, window, posterior, q_value } in &found.traits {
        let row = Row::of_trait(&mut table, Some(of))
            .name(found.genome.files.variants.genome().chromosome(&of.chromosome).name())
            .integer(*of.positions.start())
            .integer(*of.positions.end());
        let posterior = match posterior {
            Ok(posterior) => posterior,
            Err(why) => {
                RESULTS.split(' ').fold(row, |row, _| row.text("NA")).name(why);
                continue;
            }
        };
        row.integer(posterior.fit.people)
            .integer(window.len() - posterior.untested.len())
            .text(
                posterior
                    .best
                    .map_or("NA", |it| found.genome.variant(VariantIndex(window.start + it.0)).id),
            )
            .number_or_missing(posterior.best.map(|it| neg_log10_p(it.1)))
            .number(posterior.probability)
            .number(*q_value)
            .number(posterior.expected_causal)
            .integer(posterior.signals.len())
            .number_or_missing(posterior.fit.kinship_share)
            .number_or_missing(posterior.fit.overdispersion)
            .text(match posterior.fit.normalised {
                Some(Transform::Residuals) => "residuals",
                Some(Transform::Trait) => "trait",
                None => "NA",
            })
            .text(if posterior.fit.converged { "NA" } else { "the fit did not converge" });
    }
    write_file(folder, "traits.tsv", &table)
}

fn write_pips(found: &MolecularMap, folder: &Path) -> Result<(), Error> {
    let (traits, columns) = (Vec::from_iter(found.mapped()), format!("trait {PIP_COLUMNS}"));
    let sizes = traits.iter().map(|it| it.1.pips.len());
    bgzf::write_groups(&folder.join("pips.tsv.gz"), &columns, sizes, |place, at, text| {
        let (MappedTrait { of, window, .. }, posterior) = traits[place];
        let (variant, pip, effect) = posterior.pips[at];
        let site = found.genome.variant(VariantIndex(window.start + variant as usize));
        Row::of_trait(text, Some(of))
            .site(site)
            .integer(LOCUS)
            .number(pip.into())
            .number(effect.into());
    })
}

fn write_nominal(found: &MolecularMap, folder: &Path) -> Result<(), Error> {
    const COLUMNS: &str = "trait chromosome position variant effect_allele other_allele effect_allele_frequency distance \
        beta standard_error z neg_log_10_p_value";
    let traits = Vec::from_iter(found.mapped());
    let sizes = traits.iter().map(|it| it.1.tests.len());
    bgzf::write_groups(&folder.join(NOMINAL), COLUMNS, sizes, |place, at, text| {
        let (MappedTrait { of, window, .. }, posterior) = traits[place];
        let (index, [beta, error, z]) =
            (VariantIndex(window.start + at), posterior.tests[at].map(f64::from));
        if z.is_finite() {
            let site = found.genome.variant(index);
            let row = Row::of_trait(text, Some(of))
                .site(site)
                .number(found.genome.counts[index].frequency());
            row.integer(of.distance(site.position))
                .number(beta)
                .number(error)
                .number(z)
                .number(neg_log10_p(z));
        }
    })
}
