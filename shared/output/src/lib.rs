//! Result folders and reports, written from an analysis's [`Outcome`] alone.

mod deliver;
mod error;
pub mod folder;
mod metadata;
mod report;
mod summary;
mod tables;

use std::path::Path;

use fineloci_analysis::{Analysis, Findings, Outcome, Request};

pub use self::{
    deliver::{Destination, analyse_into, analyse_traits_into},
    error::Error,
};
use self::{error::failed_at, summary::Summary};

/// The files that a request writes for each trait.
pub fn files(request: &Request) -> Vec<&'static str> {
    let tables: &[_] = match request.analysis {
        Analysis::Run => &[
            "signals.tsv",
            "credible_sets.tsv",
            "loci.tsv",
            "pips.tsv.gz",
            "scan.tsv.gz",
            "weights.tsv",
        ],
        Analysis::Scan => &["scan.tsv.gz"],
        Analysis::Effects => &["weights.tsv"],
        Analysis::Cv { .. } => &["cv.tsv"],
        Analysis::Grm => &["kinship.grm.bin", "kinship.grm.N.bin", "kinship.grm.id"],
    };
    let mut files = [&[folder::SUMMARY], tables, &[report::FILE]].concat();
    files.extend(request.inputs.genome_build.as_ref().map(|_| metadata::FILE));
    files
}

/// Writes them into `folder`, which exists and is empty.
pub fn write(request: &Request, outcome: &Outcome, folder: &Path) -> Result<(), Error> {
    match &outcome.findings {
        Findings::Association(scan, fine_map) => {
            if let Some(fine_map) = fine_map {
                let loci = fine_map.locus_of_each();
                tables::write_signals(&scan.genome, &fine_map.signals, &loci, folder)?;
                tables::write_loci(scan, fine_map, folder)?;
                tables::write_pips(scan, fine_map, &loci, folder)?;
            }
            tables::write_scan(scan, folder)?;
            metadata::write(request, &outcome.people, &scan.model.null_model, folder)?;
        }
        Findings::Effects(found) => tables::write_effects(&found.genome, &found.effects, folder)?,
        Findings::Validation(ids, validation) => {
            tables::write_predictions(ids, validation, folder)?
        }
        Findings::Kinship(ids, matrix) => {
            let (path, variants) = (folder.join("kinship"), outcome.variants.kinship_variants);
            fineloci_tables::write_gcta(&path, ids, matrix.view(), variants)
                .map_err(failed_at(&path))?
        }
    }
    let summary = Summary::new(request, outcome);
    report::write(request, &outcome.findings, &summary, folder)?;
    summary.write(outcome.clock.clone().stop(), folder)?;
    folder::record_digest(folder, &outcome.digest).map_err(failed_at(folder))
}
