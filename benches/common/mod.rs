//! What the benchmarks share.
// Each uses its own share of this.
#![allow(dead_code)]

pub mod cache;
pub mod estimate;
pub mod measure;

use std::{error::Error, fs::File, io::Read, path::Path, process::ExitCode};

use flate2::read::MultiGzDecoder;

/// For `simulate`: with [`IMPUTED_VARIANTS`], a sixtieth of a genome at the density of imputed data.
pub const IMPUTED_GENOME: &str = "--chromosomes 10 --genome-mb 50 --spectrum sequence --maf 0.015";
pub const IMPUTED_VARIANTS: usize = 117_000;
/// A sixtieth of `run`'s default, which gives that genome a kinship as sparse as a whole one's.
pub const SPARSE_KINSHIP: usize = 1_667;

/// The causal variants of ten simulated genes.
pub const CAUSAL_IN_GENES: [usize; 10] = [0, 0, 0, 0, 1, 1, 1, 2, 2, 3];

/// The variance of one of those: 1% to 30%, evenly on the log scale, as `uniform` goes from 0 to 1.
pub fn qtl_variance(uniform: f64) -> f64 {
    0.01 * 30f64.powf(uniform)
}

/// A result's table of every variant's PIP.
pub const PIPS_FILE: &str = "pips.tsv.gz";

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// `cargo test --all-targets` starts benchmarks too, but without `--bench`.
pub fn start(has_bench_flag: bool, run: impl FnOnce() -> Result<()>) -> ExitCode {
    match has_bench_flag.then(run) {
        Some(Err(error)) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// One column of a tab-separated table, which may be gzipped.
pub fn column(path: &Path, name: &str) -> Result<Vec<String>> {
    let file =
        File::open(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let is_packed = path.extension().is_some_and(|ending| ending == "gz");
    let text: Box<dyn Read> =
        if is_packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_reader(text);
    let index = reader.headers()?.iter().position(|heading| heading == name);
    let index = index.ok_or_else(|| format!("{} has no column {name}", path.display()))?;
    reader.records().map(|record| Ok(record?[index].to_owned())).collect()
}

pub fn numbers(path: &Path, name: &str) -> Result<Vec<f64>> {
    column(path, name)?.iter().map(|cell| Ok(cell.parse()?)).collect()
}

/// The variants of a table whose PIP is over `floor`.
pub fn pips_over(floor: f64, path: &Path) -> Result<Vec<(String, f64)>> {
    let all = column(path, "variant")?.into_iter().zip(numbers(path, "pip")?);
    Ok(all.filter(|(_, pip)| *pip > floor).collect())
}
