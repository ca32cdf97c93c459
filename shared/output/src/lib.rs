//! Result folders and reports, written from an analysis's [`Outcome`] alone, and what is made from such folders.

pub mod coloc;
mod deliver;
mod error;
pub mod folder;
mod metadata;
mod overview;
mod report;
mod stored;
mod summary;
mod tables;

use std::path::Path;

use fineloci_analysis::{Analysis, Findings, Outcome, Request};

pub use self::{
    deliver::{Delivery, Destination, analyse_into, analyse_traits_into, remote},
    error::Error,
    overview::write_overview,
    stored::{SignalTable, StoredError, StoredResult},
};
use self::{error::failed_at, summary::Summary};

/// The files that a request writes for each trait.
pub fn files(request: &Request) -> Vec<&'static str> {
    let tables: &[_] = match request.analysis {
        Analysis::Run if request.inputs.molecular().is_some() => &[
            "traits.tsv",
            "signals.tsv",
            "credible_sets.tsv",
            "pips.tsv.gz",
            tables::BAYES_FACTORS,
        ],
        Analysis::Run => &[
            "signals.tsv",
            "credible_sets.tsv",
            "loci.tsv",
            "pips.tsv.gz",
            tables::BAYES_FACTORS,
            "scan.tsv.gz",
            "weights.tsv",
            tables::SCORE_WEIGHTS,
        ],
        Analysis::Scan => &["scan.tsv.gz"],
        Analysis::Effects => &["weights.tsv"],
        Analysis::Cv { .. } => &["cv.tsv"],
        Analysis::Grm => &["kinship.grm.bin", "kinship.grm.N.bin", "kinship.grm.id"],
        Analysis::Score => &["scores.tsv"],
        Analysis::Ld => &["ld.tsv.gz"],
    };
    let mut files = [&[folder::SUMMARY], tables, &[report::FILE]].concat();
    files.extend(match request.inputs.molecular() {
        Some(molecular) => molecular.nominal.then_some(tables::NOMINAL),
        None => request.inputs.genome_build.as_ref().map(|_| metadata::FILE),
    });
    files
}

/// Writes them into `folder`, which exists and is empty.
pub fn write(request: &Request, outcome: &Outcome, folder: &Path) -> Result<(), Error> {
    let mapped = match &outcome.findings {
        Findings::Molecular(found) => Some(&found.genome),
        _ => outcome.signals().map(|it| it.0),
    };
    let genes = request.inputs.genes.as_ref().zip(mapped);
    let genes = genes.map(|(genes, genome)| genes.beside(&genome.files.variants)).transpose()?;
    match &outcome.findings {
        Findings::Association(scan, fine_map) => {
            if let Some(fine_map) = fine_map {
                let name = outcome.people.trait_name().unwrap_or_default();
                tables::write_signals(&scan.genome, fine_map, genes.as_ref(), folder)?;
                tables::write_score_weights(&scan.genome, fine_map, folder)?;
                tables::write_bayes_factors(name, &scan.genome, &scan.scan.z, fine_map, folder)?;
                tables::write_loci(scan, fine_map, folder)?;
                tables::write_pips(scan, fine_map, folder)?;
            }
            tables::write_scan(scan, folder)?;
            metadata::write(request, &outcome.people, &scan.model.null_model, folder)?;
        }
        Findings::Molecular(found) => {
            let has_nominal = request.inputs.molecular().is_some_and(|it| it.nominal);
            tables::write_molecular(found, genes.as_ref(), has_nominal, folder)?
        }
        Findings::Effects(found) => tables::write_effects(&found.genome, &found.effects, folder)?,
        Findings::Validation(ids, validation) => {
            tables::write_predictions(ids, validation, folder)?
        }
        Findings::Scores(ids, found) => tables::write_scores(ids, &found.scores, folder)?,
        Findings::Ld(matrix) => tables::write_ld(matrix, folder)?,
        Findings::Kinship(ids, matrix) => {
            let (path, variants) = (folder.join("kinship"), outcome.variants.kinship_variants);
            fineloci_tables::write_gcta(&path, ids, matrix.view(), variants)
                .map_err(failed_at(&path))?
        }
    }
    let summary = Summary::new(request, outcome);
    report::write(request, &outcome.findings, genes.as_ref(), &summary, folder)?;
    summary.write(outcome.clock.clone().stop(), folder)?;
    folder::record_digest(folder, outcome.digest.as_ref()).map_err(failed_at(folder))
}
