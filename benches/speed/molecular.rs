//! A whole transcriptome, each gene in its own window.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use fineloci_simulate::Fileset;
use fineloci_tables::PlinkPaths;
use ndarray::Array1;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{
    Result,
    cases::Case,
    common::{CAUSAL_IN_GENES, qtl_variance},
    session::Session,
};

pub const CASES: &[Case] = &[Case {
    name: "molecular",
    about: "20,000 genes of 1,000 people, on 5 million variants",
    run: molecular,
}];

const COVARIATES: usize = 50;
/// A gene's causal variants are at most so many rows from it.
const REACH: usize = 100;

fn molecular(session: &mut Session) -> Result<()> {
    let [genes, variants, megabases] =
        [20_000, 5_000_000, 2_900].map(|count| count / session.options.shrink);
    let arguments = format!("--samples 1000 --variants {variants} --genome-mb {megabases}");
    let cohort = session.custom("-molecular", &arguments)?;
    let (bed, covariates) = (session.scratch("genes.bed"), session.scratch("covariates.txt"));
    let files = Fileset::open(&PlinkPaths::new(&cohort.bfile), None)?;
    write_traits(&files, genes, &bed, &covariates)?;
    cohort.warm()?;
    let mut run = session.fineloci("run");
    run.arg("--bfile")
        .arg(&cohort.bfile)
        .arg("--pheno-bed")
        .arg(bed)
        .arg("--covar")
        .arg(covariates);
    let usage = session.time("fineloci run --pheno-bed", &mut run, None)?;
    session.judge("minutes", usage.wall_seconds / 60., Some(10.));
    session.judge("MB beside the mapped file", usage.peak_bytes as f64 / 1e6, Some(2_000.));
    Ok(())
}

/// The noise has a variance of 1.
fn write_traits(files: &Fileset, genes: usize, bed: &Path, covariates: &Path) -> Result<()> {
    let (people, rows) = (files.people.len(), &files.autosomal);
    let ids = Vec::from_iter((0..people).map(|it| files.people.id(it).iid)).join("\t");
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let noise = |random: &mut Xoshiro256PlusPlus| {
        Array1::<f64>::from_shape_simple_fn(people, || random.sample(StandardNormal))
    };
    let cells =
        |values: Array1<f64>| Vec::from_iter(values.iter().map(|it| format!("{it:.6}"))).join("\t");

    let mut text = BufWriter::new(File::create(covariates)?);
    writeln!(text, "id\t{ids}")?;
    for number in 1..=COVARIATES {
        writeln!(text, "factor{number}\t{}", cells(noise(&mut random)))?;
    }
    text.flush()?;

    let mut text = BufWriter::new(File::create(bed)?);
    writeln!(text, "#chr\tstart\tend\tgene\t{ids}")?;
    for number in 1..=genes {
        let (place, mut values) =
            (random.random_range(REACH..rows.len() - REACH), noise(&mut random));
        for _ in 0..CAUSAL_IN_GENES[number % 10] {
            let row = rows[random.random_range(place - REACH..place + REACH)];
            let calls = files.genotypes.block(&[row])?.expanded();
            let effect = qtl_variance(random.random()).sqrt();
            values.scaled_add(effect / calls.std(0.).max(f64::EPSILON), &calls.row(0));
        }
        let site = files.variants.get(rows[place] as usize);
        let (chromosome, end) = (site.chromosome.name(), site.position);
        writeln!(text, "{chromosome}\t{}\t{end}\tgene{number}\t{}", end - 1, cells(values))?;
    }
    Ok(text.flush()?)
}
