//! `signals.tsv`, `credible_sets.tsv` and `weights.tsv`.

use std::path::Path;

use fineloci_analysis::Genome;
use fineloci_finemap::{Signal, VariantIndex};
use fineloci_stats::normal::neg_log10_p;

use super::row::{Row, header};
use crate::{Error, error::write_file};

/// `loci` has each variant's place among the loci.
pub fn write_signals(
    genome: &Genome,
    signals: &[Signal<VariantIndex>],
    loci: &[Option<u32>],
    folder: &Path,
) -> Result<(), Error> {
    let mut table = header(
        "signal variant chromosome position effect_allele other_allele effect_allele_frequency beta \
         standard_error neg_log_10_p_value probability pip set_size set_min_r2 locus",
    );
    let mut sets =
        header("signal variant chromosome position effect_allele other_allele pip r2_to_lead");
    let mut weights = header(Row::WEIGHT);
    for (number, signal) in (1..).zip(signals) {
        let lead = genome.variant(signal.lead.variant);
        Row::new(&mut table)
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
            .integer(loci[signal.lead.variant].map_or(0, |place| place + 1));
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
