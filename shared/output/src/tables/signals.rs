//! `signals.tsv`, `credible_sets.tsv` and `weights.tsv`.

use std::path::Path;

use fineloci_analysis::{FineMap, Genome};
use fineloci_finemap::{Signal, VariantIndex};
use fineloci_stats::normal::neg_log10_p;
use fineloci_tables::{GeneMap, MolecularTrait};
use indexmap::IndexSet;

use super::row::{Row, header};
use crate::{Error, error::write_file, overview::Listed};

/// `signals.tsv` and `credible_sets.tsv`, as they grow.
pub(super) struct SignalTables<'a> {
    genome: &'a Genome,
    genes: Option<&'a GeneMap<'a>>,
    signals: Vec<u8>,
    sets: Vec<u8>,
}

/// What a signal's row says beyond the signal itself.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub of: Option<&'a MolecularTrait>,
    pub number: usize,
    pub locus: usize,
    pub variance_explained: f64,
}

impl<'a> SignalTables<'a> {
    pub fn new(genome: &'a Genome, genes: Option<&'a GeneMap<'a>>, is_molecular: bool) -> Self {
        let (of_trait, distance) = if is_molecular { ("trait ", " distance") } else { ("", "") };
        let of_genes = if genes.is_some() { " nearest_gene gene_distance" } else { "" };
        let site =
            format!("{of_trait}signal variant chromosome position effect_allele other_allele");
        let signals = header(&format!(
            "{site} effect_allele_frequency beta standard_error neg_log_10_p_value probability pip set_size set_min_r2 \
             locus variance_explained{distance}{of_genes}",
        ));
        Self { genome, genes, signals, sets: header(&format!("{site} pip r2_to_lead")) }
    }

    pub fn add(
        &mut self,
        signal: &Signal<VariantIndex>,
        Placed { of, number, locus, variance_explained }: Placed,
    ) {
        let lead = self.genome.variant(signal.lead.variant);
        let row = Row::of_trait(&mut self.signals, of)
            .integer(number)
            .variant(lead)
            .number(self.genome.counts[signal.lead.variant].frequency())
            .number(signal.beta)
            .number(signal.standard_error)
            .number(neg_log10_p(signal.z()))
            .number(signal.probability)
            .number(signal.lead.pip)
            .integer(signal.set.len())
            .number(signal.min_r2())
            .integer(locus)
            .number(variance_explained);
        let row = of.iter().fold(row, |row, it| row.integer(it.distance(lead.position)));
        match self.genes.map(|it| it.nearest(lead)) {
            Some(Some(nearest)) => row.text(&nearest.names).integer(nearest.distance),
            Some(None) => row.text("NA").text("NA"),
            None => row,
        };
        for member in &signal.set {
            let row = Row::of_trait(&mut self.sets, of).integer(number);
            row.variant(self.genome.variant(member.variant))
                .number(member.pip)
                .number(member.r2_to_lead);
        }
    }

    pub fn write(self, folder: &Path) -> Result<(), Error> {
        write_file(folder, "signals.tsv", &self.signals)?;
        write_file(folder, "credible_sets.tsv", &self.sets)
    }
}

pub fn write_signals(
    genome: &Genome,
    found: &FineMap,
    genes: Option<&GeneMap>,
    folder: &Path,
) -> Result<(), Error> {
    let (mut tables, mut weights) = (SignalTables::new(genome, genes, false), header(Row::WEIGHT));
    for (number, (signal, detail)) in (1..).zip(found.signals.iter().zip(&found.details)) {
        let (locus, variance_explained) = (detail.locus + 1, detail.variance_explained);
        tables.add(signal, Placed { of: None, number, locus, variance_explained });
        Row::new(&mut weights).weight(genome.variant(signal.lead.variant), signal.beta);
    }
    tables.write(folder)?;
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
