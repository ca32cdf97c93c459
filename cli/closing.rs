//! The closing printout, made from a finished result folder.

use std::{fs, path::Path};

use serde_json::Value;

use crate::{failure::Failure, output};

/// The columns of `signals.tsv` that are shown: name, heading, and decimals for rounded numbers.
const COLUMNS: [(&str, &str, Option<usize>); 10] = [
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
];

/// With more signals, the table would scroll the warnings away.
const MAX_SHOWN: usize = 100;

/// Prints the signals in `folder`, if its analysis looks for any, and what to know about the fit.
pub fn print(folder: &Path) -> Result<(), Failure> {
    let unreadable = |error: &dyn std::error::Error| {
        Failure::other(format!("cannot read the result in {}: {error}", folder.display()))
    };
    let summary = fs::read(folder.join("summary.json")).map_err(|error| unreadable(&error))?;
    let summary: Value = serde_json::from_slice(&summary).map_err(|error| unreadable(&error))?;
    let signals = folder.join("signals.tsv");

    let mut text = String::new();
    if signals.is_file() {
        text += &signal_table(&fs::read_to_string(signals).map_err(|error| unreadable(&error))?);
        if let (Some(0), Some(loci @ 1..)) = (summary["signals"].as_u64(), summary["loci"].as_u64())
        {
            text += &format!("loci with p < 5e-8: {loci}; loci.tsv has each one's probability\n");
        }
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

fn signal_table(tsv: &str) -> String {
    let mut lines = tsv.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let header = lines.next().unwrap_or_default();
    let mut rows = vec![COLUMNS.map(|(_, heading, _)| heading.to_owned()).to_vec()];
    for cells in lines {
        let shown = COLUMNS.map(|(name, _, decimals)| {
            let cell = header.iter().zip(&cells).find(|(it, _)| **it == name).map_or("", |it| it.1);
            match (decimals, cell.parse::<f64>()) {
                (Some(_), Ok(beta)) if name == "beta" => in_any_unit(beta, 3),
                (Some(decimals), Ok(number)) => format!("{number:.decimals$}"),
                _ => cell.to_owned(),
            }
        });
        rows.push(shown.to_vec());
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
