//! Cohorts and arithmetic that owe nothing to the product's own.

use std::process::Command;

use ndarray::Array1;

use crate::common::{Outcome, Sandbox};

/// Each variant's chromosome, ID, distance, position, effect allele and other allele.
pub fn bim(sandbox: &Sandbox) -> Vec<Vec<String>> {
    let cells = |line: &str| line.split_whitespace().map(String::from).collect();
    sandbox.text("sim/cohort.bim").lines().map(cells).collect()
}

/// Each variant's counts, with its mean for a missing call.
pub fn dosages(sandbox: &Sandbox) -> Vec<Array1<f64>> {
    let filled = |calls: Vec<Option<u8>>| {
        let known = Array1::from_iter(calls.iter().flatten().map(|&it| f64::from(it)));
        calls.into_iter().map(|it| it.map_or(known.mean().unwrap(), f64::from)).collect()
    };
    sandbox.genotypes("sim/cohort").into_iter().map(filled).collect()
}

pub fn centred(values: &Array1<f64>) -> Array1<f64> {
    values - values.mean().unwrap()
}

/// What least squares on some columns and an intercept leaves of any vector.
pub fn residual_maker(columns: &[Array1<f64>]) -> impl Fn(&Array1<f64>) -> Array1<f64> + use<> {
    let left = |basis: &[Array1<f64>], values: &Array1<f64>| {
        basis.iter().fold(centred(values), |left, it| &left - it * (it.dot(&left) / it.dot(it)))
    };
    let mut basis = Vec::new();
    columns.iter().for_each(|column| basis.push(left(&basis, column)));
    move |values| left(&basis, values)
}

/// Runs another program in the sandbox, and returns what it prints.
#[track_caller]
pub fn peer(sandbox: &Sandbox, command: &str) -> String {
    let mut words = command.split_whitespace();
    let mut program = Command::new(words.next().unwrap());
    Outcome::of(program.args(words).current_dir(sandbox.path(""))).exits_with(0).stdout
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], gap: f64) {
    assert_eq!(found.len(), expected.len());
    for (place, (a, b)) in found.iter().zip(expected).enumerate() {
        assert!((a - b).abs() <= gap, "{a} against {b}, at {place}");
    }
}
