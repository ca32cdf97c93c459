//! Edits a simulated cohort, and compares results.

pub use crate::common::noise;
use crate::common::{Sandbox, Table};

/// The genotypes and covariates of [`Sandbox::simulated`].
pub const FILES: &str = "--bfile sim/cohort --pheno sim/traits.tsv --covar-name age,sex";

pub fn write_table(sandbox: &Sandbox, name: &str, table: &Table) {
    let lines = [&table.header].into_iter().chain(&table.rows);
    sandbox.write(name, lines.map(|cells| cells.join("\t") + "\n").collect::<String>());
}

/// Adds a column to the traits, from each person's place and trait. NaN is a missing value.
pub fn add_trait(sandbox: &Sandbox, name: &str, value: impl Fn(usize, f64) -> f64) {
    let mut table = sandbox.table("sim/traits.tsv");
    for (person, own) in table.numbers("trait").into_iter().enumerate() {
        table.rows[person].push(value(person, own).to_string());
    }
    table.header.push(name.to_owned());
    write_table(sandbox, "sim/traits.tsv", &table);
}

/// Changes the cells of each line of the `.bim`.
pub fn edit_bim(sandbox: &Sandbox, edit: impl Fn(usize, &mut Vec<String>)) {
    let line = |(row, line): (usize, &str)| {
        let mut cells = line.split_whitespace().map(String::from).collect();
        edit(row, &mut cells);
        cells.join("\t") + "\n"
    };
    let bim: String = sandbox.text("sim/cohort.bim").lines().enumerate().map(line).collect();
    sandbox.write("sim/cohort.bim", bim);
}

/// The largest difference between the z of two scans, over the variants of the first, as a share of
/// z or of 1.
#[track_caller]
pub fn z_gap(sandbox: &Sandbox, folders: [&str; 2]) -> f64 {
    let [first, second] = folders.map(|folder| sandbox.table(&format!("{folder}/scan.tsv.gz")));
    let known: std::collections::HashMap<_, _> =
        second.column("variant").into_iter().zip(second.numbers("z")).collect();
    assert!(first.rows.len() > 50, "too few variants to compare");
    let gap = |(variant, z): (&str, f64)| (z - known[variant]).abs() / z.abs().max(1.0);
    first.column("variant").into_iter().zip(first.numbers("z")).map(gap).fold(0.0, f64::max)
}

pub fn kappas(sandbox: &Sandbox, folder: &str) -> Vec<f64> {
    let summary = sandbox.json(&format!("{folder}/summary.json"));
    serde_json::from_value(summary["null_model"]["kappa"].clone()).unwrap()
}

#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64], share: f64) {
    assert_eq!(found.len(), expected.len());
    let scale = expected.iter().fold(0.0, |largest: f64, it| largest.max(it.abs()));
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= share * scale);
    assert!(is_near, "{found:?} against {expected:?}");
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}

#[track_caller]
pub fn assert_same_file(sandbox: &Sandbox, folders: [&str; 2], name: &str) {
    let [first, second] = folders.map(|folder| sandbox.bytes(&format!("{folder}/{name}")));
    assert!(first == second, "{name} differs between {folders:?}");
}

/// The kinship that `fineloci grm` wrote into `folder`.
pub fn read_kinship(sandbox: &Sandbox, folder: &str) -> ndarray::Array2<f32> {
    let bytes = sandbox.bytes(&format!("{folder}/kinship.grm.bin"));
    let people = sandbox.text(&format!("{folder}/kinship.grm.id")).lines().count();
    let entry =
        |(a, b): (usize, usize)| bytes.as_chunks().0[a.max(b) * (a.max(b) + 1) / 2 + a.min(b)];
    ndarray::Array2::from_shape_fn((people, people), |pair| f32::from_le_bytes(entry(pair)))
}
