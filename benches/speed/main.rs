//! Times fineloci beside its peers: `cargo bench --bench speed -- --help`. Needs Linux, for `/proc`.

#[path = "../common/mod.rs"]
mod common;

mod cases;
mod cluster;
mod cohorts;
mod formats;
mod kernels;
mod memory;
mod molecular;
mod peers;
mod phenome;
mod polygenic;
mod report;
mod session;
mod tiny;

use std::{num::NonZero, path::PathBuf, process::ExitCode};

use clap::{
    Parser,
    builder::{PossibleValue, PossibleValuesParser},
};

use crate::{
    cases::Case,
    cohorts::Size,
    common::{Result, measure},
    peers::Peer,
    session::Session,
};

/// Every group of cases.
fn all_cases() -> impl Iterator<Item = &'static Case> {
    [
        cases::CASES,
        polygenic::CASES,
        molecular::CASES,
        phenome::CASES,
        tiny::CASES,
        memory::CASES,
        formats::CASES,
        kernels::CASES,
        cluster::CASES,
    ]
    .into_iter()
    .flatten()
}

/// Times fineloci beside its peers, on simulated cohorts
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench speed --")]
struct Options {
    /// What to measure
    #[arg(default_value = "small", value_parser = PossibleValuesParser::new(
        all_cases().map(|case| PossibleValue::new(case.name).help(case.about)).chain([PossibleValue::new("all")])))]
    cases: Vec<String>,
    /// The cohort of the cases that are not named after one
    #[arg(long, value_name = "COHORT")]
    on: Option<Size>,
    /// Peers to run beside small, wide, medium and large; all but plink2 on small take minutes to days
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    peers: Vec<Peer>,
    /// Folder that keeps the cohorts between runs
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/cohorts"))]
    cohorts: PathBuf,
    /// Folder of GEMMA's gzipped example data
    #[arg(long, value_name = "DIR", default_value = "/usr/share/doc/gemma/example")]
    examples: PathBuf,
    /// Threads for every program [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
    /// Run fineloci this many times, and report the run with the least CPU time
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZero<usize>,
    /// Take this many CPU seconds as the yardstick, instead of measuring it
    #[arg(long, value_name = "SECONDS")]
    yardstick: Option<f64>,
    /// Divide every cohort's people and variants by this, to try the benchmark itself
    #[arg(long, value_name = "N", default_value = "1")]
    shrink: NonZero<usize>,
    /// Time this binary, instead of the one that cargo built
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_fineloci"), hide_default_value = true)]
    fineloci: PathBuf,
    /// Cargo passes this to every benchmark.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
    common::start(options.bench, || run(options))
}

/// A case that fails does not lose the others.
fn run(options: Options) -> Result<()> {
    let is_chosen =
        |case: &&Case| options.cases.iter().any(|name| name == case.name || name == "all");
    let chosen: Vec<_> = all_cases().filter(is_chosen).collect();
    let mut session = Session::start(options)?;
    let mut failed = Vec::new();
    for case in chosen {
        println!("\n== {}: {}", case.name, case.about);
        if let Err(error) = (case.run)(&mut session) {
            println!("failed: {error}");
            failed.push(case.name);
        }
    }
    if failed.is_empty() {
        Ok(())
    } else {
        Err(format!("these cases failed: {}", failed.join(", ")).into())
    }
}
