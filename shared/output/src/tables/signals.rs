//! `signals.tsv`, `credible_sets.tsv` and `weights.tsv`.

use std::path::Path;

use fineloci_analysis::{FineMap, Genome};
use fineloci_stats::normal::neg_log10_p;
use fineloci_tables::GeneMap;
use indexmap::IndexSet;

use super::row::{Row, header};
use crate::{Error, error::write_file, overview::Listed};

pub fn write_signals(
    genome: &Genome,
    found: &FineMap,
    genes: Option<&GeneMap>,
    folder: &Path,
) -> Result<(), Error> {
    let of_genes = if genes.is_some() { " nearest_gene gene_distance" } else { "" };
    let mut table = header(&format!(
        "signal variant chromosome position effect_allele other_allele effect_allele_frequency beta \
         standard_error neg_log_10_p_value probability pip set_size set_min_r2 locus variance_explained{of_genes}",
    ));
    let mut sets =
        header("signal variant chromosome position effect_allele other_allele pip r2_to_lead");
    let mut weights = header(Row::WEIGHT);
    for (number, (signal, detail)) in (1..).zip(found.signals.iter().zip(&found.details)) {
        let lead = genome.variant(signal.lead.variant);
        let row = Row::new(&mut table)
            .integer(number)
            .variant(lead)
            .number(genome.counts[signal.lead.variant].frequency())
            .number(signal.beta)
            .number(signal.standard_error)
            .number(neg_log10_p(signal.z()))
            .number(signal.probability)
            .number(signal.lead.pip)
            .integer(signal.set.len())
            .number(signal.min_r2())
            .integer(detail.locus + 1)
            .number(detail.variance_explained);
        match genes.map(|it| it.nearest(lead)) {
            Some(Some(nearest)) => row.text(&nearest.names).integer(nearest.distance),
            Some(None) => row.text("NA").text("NA"),
            None => row,
        };
        for member in &signal.set {
            Row::new(&mut sets)
                .integer(number)
                .variant(genome.variant(member.variant))
                .number(member.pip)
                .number(member.r2_to_lead);
        }
        Row::new(&mut weights).weight(lead, signal.beta);
    }
    write_file(folder, "signals.tsv", &table)?;
    write_file(folder, "credible_sets.tsv", &sets)?;
    write_file(folder, "weights.tsv", &weights)
}

/// The rows of several traits' `signals.tsv`, which may not all have every column.
pub fn all_signals(traits: &[Listed], columns: &IndexSet<String>) -> Vec<u8> {
    let mut table = Vec::new();
    columns.iter().fold(Row::new(&mut table).text("trait"), |row, column| row.text(column));
    for Listed { result, signals } in traits {
        for signal in signals {
            let row =
                Row::new(&mut table).name(result.summary["trait"].as_str().unwrap_or_default());
            columns
                .iter()
                .fold(row, |row, column| row.text(signal.get(column).map_or("NA", |it| it)));
        }
    }
    table
}
