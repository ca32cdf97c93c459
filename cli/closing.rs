//! The closing printout, made from a finished result folder.

use std::path::Path;

use fineloci_output::{SignalTable, StoredResult};
use serde_json::Value;

use crate::{failure::Failure, output};

/// The columns of `signals.tsv` that are shown: name, heading, and decimals for rounded numbers.
const COLUMNS: [(&str, &str, Option<usize>); 12] = [
    ("trait", "trait", None),
    ("signal", "signal", None),
    ("variant", "variant", None),
    ("chromosome", "chr", None),
    ("position", "position", None),
    ("effect_allele", "allele", None),
    ("beta", "beta", Some(3)),
    ("neg_log_10_p_value", "-log10 p", Some(1)),
    ("probability", "probability", Some(3)),
    ("pip", "pip", Some(3)),
    ("set_size", "set size", None),
    ("nearest_gene", "nearest gene", None),
];

/// With more signals, the table would scroll the warnings away.
const MAX_SHOWN: usize = 100;

/// Prints the signals in `folder`, if its analysis looks for any, and what to know about the fit.
pub fn print(folder: &Path) -> Result<(), Failure> {
    let result = StoredResult::open(folder).map_err(Failure::other)?;
    let (summary, mut text) = (&result.summary, String::new());
    if let Some(signals) = result.signals().map_err(Failure::other)? {
        text += &signal_table(&signals);
        if let (Some(0), Some(loci @ 1..)) = (summary["signals"].as_u64(), summary["loci"].as_u64())
        {
            text += &format!("loci with p < 5e-8: {loci}; loci.tsv has each one's probability\n");
        }
    }
    if result.is_molecular() {
        let [found, mapped] = ["discovered_traits", "mapped_traits"].map(|it| &summary[it]);
        let rate = &summary["settings"]["method"]["fdr"];
        text += &format!(
            "{found} of {mapped} traits have a causal variant, at a false discovery rate of {rate}; traits.tsv lists them\n"
        );
    }
    if let (Some(called), Some(method)) = (summary["called"].as_u64(), summary["method"].as_str()) {
        let variants = &summary["variants"];
        text += &format!(
            "{method}: {called} of {variants} variants are called; weights.tsv has every effect\n"
        );
    }
    if let Some(validation) = summary.get("cross_validation") {
        text += &accuracy(validation);
    }
    if let (Some(rate), Some(lost)) =
        (summary["match_rate"].as_f64(), summary["lost_weight"].as_f64())
    {
        let [matched, all, swapped] = ["matched", "weights", "swapped"].map(|it| &summary[it]);
        text += &format!(
            "{matched} of {all} weights matched ({:.1}%), {swapped} with swapped alleles; {:.1}% of the weight was lost\n",
            100.0 * rate,
            100.0 * lost
        );
    }
    if summary["analysis"] == "coloc" {
        text += &verdicts(summary);
    }
    if summary["firth"] == true {
        text += "note: the fit used Firth's penalty to keep its coefficients finite\n";
    }
    output::announce(&format!("{text}Results are in {}\n", folder.display()))
}

fn accuracy(validation: &Value) -> String {
    let [with, without, difference] =
        ["with_signals", "covariates_only", "difference"].map(|name| {
            let part = |part: &str| validation[name][part].as_f64().unwrap_or(f64::NAN);
            format!(
                "{} (SE {})",
                in_any_unit(part("mean"), 4),
                in_any_unit(part("standard_error"), 4)
            )
        });
    let metric = if validation["metric"] == "auc" { "AUC" } else { "Mean squared error" };
    format!(
        "{metric} {with} with the variants, {without} with covariates only; difference {difference}\n"
    )
}

/// With these decimals, unless the trait's unit makes that too few digits or too many.
fn in_any_unit(number: f64, decimals: usize) -> String {
    let least = 10_f64.powi(1 - decimals as i32);
    if number == 0.0 || (least..1e6).contains(&number.abs()) {
        format!("{number:.decimals$}")
    } else {
        format!("{number:.2e}")
    }
}

fn verdicts(summary: &Value) -> String {
    let counts =
        summary["verdicts"].as_object().into_iter().flatten().filter(|(_, count)| **count != 0);
    let counts = Vec::from_iter(counts.map(|(verdict, count)| format!("{count} {verdict}")));
    match summary["pairs"].as_u64() {
        Some(0) => "no signal lies in a locus of another trait\n".to_owned(),
        _ => format!("Pairs of signals in coloc.tsv: {}\n", counts.join(", ")),
    }
}

fn signal_table(SignalTable { columns, rows: signals }: &SignalTable) -> String {
    let shown = || COLUMNS.iter().filter(|(name, ..)| columns.iter().any(|it| it == name));
    let mut rows = vec![Vec::from_iter(shown().map(|(_, heading, _)| heading.to_string()))];
    for signal in signals {
        let cells =
            shown().map(|&(name, _, decimals)| match (decimals, signal[name].parse::<f64>()) {
                (Some(_), Ok(beta)) if name == "beta" => in_any_unit(beta, 3),
                (Some(decimals), Ok(number)) => format!("{number:.decimals$}"),
                _ => signal[name].clone(),
            });
        rows.push(cells.collect());
    }
    match rows.len() - 1 {
        0 => "no signal found\n".to_owned(),
        1..=MAX_SHOWN => aligned(&rows),
        signals => format!("{signals} signals; signals.tsv lists them\n"),
    }
}

/// Lines of cells in columns: numbers to the right, text to the left. The first row is the heading.
pub fn aligned(rows: &[Vec<String>]) -> String {
    let cells = |column: usize| rows.iter().filter_map(move |row| row.get(column));
    let layout = |column| {
        let width = cells(column).map(|cell| cell.chars().count()).max().unwrap_or(0);
        (width, cells(column).skip(1).all(|cell| cell.parse::<f64>().is_ok()))
    };
    let layouts: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(layout).collect();
    let line = |row: &Vec<String>| {
        let padded = row.iter().zip(&layouts).map(|(cell, &(width, is_numeric))| {
            if is_numeric { format!("{cell:>width$}") } else { format!("{cell:width$}") }
        });
        format!("{}\n", padded.collect::<Vec<_>>().join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
