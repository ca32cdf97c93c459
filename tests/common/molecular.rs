//! Molecular traits on a simulated cohort.

use ndarray::Array1;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Sandbox;

/// For [`Sandbox::simulated`].
pub const GENOTYPES: &str =
    "--samples 200 --variants 2400 --chromosomes 2 --genome-mb 24 --maf 0.1 --causal 0";
/// The arguments that analyse what [`write`] wrote.
pub const FILES: &str = "--bfile sim/cohort --pheno-bed traits.bed --cis-window 300000";

#[derive(Clone)]
pub struct Gene {
    pub name: String,
    pub chromosome: String,
    pub position: u32,
    /// The variant at that position, and its centred calls.
    pub variant: String,
    pub calls: Array1<f64>,
    pub values: Array1<f64>,
}

pub fn people(sandbox: &Sandbox) -> Vec<String> {
    sandbox.table("sim/traits.tsv").column("IID").into_iter().map(String::from).collect()
}

pub fn centred(calls: &[Option<u8>]) -> Array1<f64> {
    let mean = Array1::from_iter(calls.iter().flatten().map(|&it| f64::from(it))).mean().unwrap();
    calls.iter().map(|it| it.map_or(0.0, |it| f64::from(it) - mean)).collect()
}

/// So many, evenly spread. Each is normal noise, and every other one gains this much for each standard
/// deviation of its own variant.
pub fn genes(sandbox: &Sandbox, count: usize, effect: f64) -> Vec<Gene> {
    let (bim, genotypes) = (sandbox.text("sim/cohort.bim"), sandbox.genotypes("sim/cohort"));
    let (lines, mut random) = (Vec::from_iter(bim.lines()), Xoshiro256PlusPlus::seed_from_u64(1));
    let gene = |number: usize| {
        let row = (2 * number + 1) * lines.len() / (2 * count);
        let (cells, calls) =
            (Vec::from_iter(lines[row].split_whitespace()), centred(&genotypes[row]));
        let effect = if number.is_multiple_of(2) { effect / calls.std(0.0) } else { 0.0 };
        Gene {
            name: format!("gene{number}"),
            chromosome: cells[0].to_owned(),
            position: cells[3].parse().unwrap(),
            variant: cells[1].to_owned(),
            values: calls.mapv(|it| effect * it + random.sample::<f64, _>(StandardNormal)),
            calls,
        }
    };
    (0..count).map(gene).collect()
}

/// As `traits.bed`, in tensorQTL's layout. NaN is a missing value.
pub fn write(sandbox: &Sandbox, genes: &[Gene]) {
    let mut text = format!("#chr\tstart\tend\tphenotype_id\t{}\n", people(sandbox).join("\t"));
    for Gene { name, chromosome, position, values, .. } in genes {
        let values = Vec::from_iter(values.iter().map(f64::to_string)).join("\t");
        text += &format!("chr{chromosome}\t{}\t{position}\t{name}\t{values}\n", position - 1);
    }
    sandbox.write("traits.bed", text);
}
