//! Simulation studies of fineloci's answers: `cargo bench --bench studies -- --help`.
//! docs/validation.md defines the measures. Needs Linux, for `/proc`.

#[path = "../common/mod.rs"]
mod common;

mod bounds;
mod competitor;
mod designs;
mod glm;
mod lab;
mod molecular;
mod relatedness;
mod score;
mod sets;
mod susie;
mod tables;
mod truth;

use std::{num::NonZero, path::PathBuf, process::ExitCode};

use clap::Parser;

use crate::{
    common::Result,
    designs::{ANNOTATED, Design},
    lab::{Lab, Method},
    score::Score,
    truth::Truth,
};

/// Fine-maps simulated traits, and scores the answers against the truth
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench studies --", after_help = format!("Designs: {}", names().join(", ")))]
struct Options {
    /// Designs, or the starts of their names [default: all]
    designs: Vec<String>,
    /// Traits in each design [default: the design's own]
    #[arg(long, value_name = "N")]
    replicates: Option<NonZero<usize>>,
    /// Give the competitor this many of each compared design's traits or genes; 0 skips it [default: the design's own]
    #[arg(long, value_name = "N")]
    compared: Option<usize>,
    /// Skip `--selection published`
    #[arg(long)]
    no_published: bool,
    /// Seed of the traits and their causal variants
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Study this binary, instead of the one that cargo built
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_fineloci"), hide_default_value = true)]
    binary: PathBuf,
    /// Keep each result folder beside its trait, and list what the default rule got wrong
    #[arg(long)]
    keep: bool,
    /// Build a small cohort's kinship once and pass it as --grm, which halves a run's time
    #[arg(long)]
    share_kinship: bool,
    /// Folder that keeps cohorts, traits and answers between runs
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/studies"))]
    cache: PathBuf,
    /// Folder of GEMMA's gzipped example data
    #[arg(long, value_name = "DIR", default_value = "/usr/share/doc/gemma/example")]
    examples: PathBuf,
    /// QTLtools' archive of example data
    #[arg(
        long,
        value_name = "FILE",
        default_value = "/usr/share/doc/qtltools/examples/examples.tar.xz"
    )]
    qtltools: PathBuf,
    /// Threads for every program
    #[arg(long, value_name = "N", default_value = "1")]
    threads: NonZero<usize>,
    /// Cargo passes this to every benchmark.
    #[arg(long, hide = true)]
    bench: bool,
}

/// Each method's scores on a design's traits, in order.
#[derive(Default)]
struct Study {
    name: &'static str,
    calibrated: Vec<Score>,
    published: Vec<Score>,
    annotated: Vec<Score>,
    shuffled: Vec<Score>,
    /// For each window.
    competitor: [Vec<Score>; 2],
}

fn names() -> Vec<&'static str> {
    let of_sets = sets::designs::ALL.iter().map(|design| design.name);
    let of_sets = of_sets.chain(sets::coloc::DESIGNS.iter().map(|design| design.name));
    designs::all()
        .iter()
        .map(|design| design.name)
        .chain(of_sets)
        .chain(molecular::DESIGNS.map(|it| it.0))
        .collect()
}

fn main() -> ExitCode {
    let options = Options::parse();
    common::start(options.bench, || run(&options))
}

fn run(options: &Options) -> Result<()> {
    let names = names();
    let is_unknown = |start: &&String| !names.iter().any(|name| name.starts_with(*start));
    if let Some(start) = options.designs.iter().find(is_unknown) {
        return Err(format!("no design starts with {start}; there are {}", names.join(", ")).into());
    }
    let is_chosen = |name: &str| {
        options.designs.is_empty() || options.designs.iter().any(|start| name.starts_with(start))
    };
    let lab = Lab {
        cache: options.cache.clone(),
        examples: options.examples.clone(),
        binary: options.binary.clone(),
        threads: options.threads.get(),
        seed: options.seed,
        keep: options.keep,
        share_kinship: options.share_kinship,
    };
    rayon::ThreadPoolBuilder::new().num_threads(lab.threads).build_global()?;
    let mut failed = Vec::new();
    let studies: Vec<_> = (designs::all().iter().filter(|design| is_chosen(design.name)))
        .filter_map(|design| attempt(design.name, &mut failed, || study(&lab, design, options)))
        .collect();
    let of_sets: Vec<_> = (sets::designs::ALL.iter().filter(|design| is_chosen(design.name)))
        .filter_map(|design| {
            attempt(design.name, &mut failed, || sets::study(&lab, design, options))
        })
        .flatten()
        .collect();
    let of_pairs: Vec<_> = (sets::coloc::DESIGNS.iter().filter(|design| is_chosen(design.name)))
        .filter_map(|design| attempt(design.name, &mut failed, || design.study(&lab, options)))
        .collect();
    let of_genes: Vec<_> = (molecular::DESIGNS.iter().filter(|design| is_chosen(design.0)))
        .filter_map(|&(name, study)| {
            attempt(name, &mut failed, || molecular::run(&lab, options, name, study))
        })
        .collect();
    println!("Seed {}. Each figure is followed by its standard error.", options.seed);
    tables::print(&studies);
    sets::tables::print(&of_sets);
    sets::coloc::print(&of_pairs);
    molecular::print(&of_genes);
    let mut verdicts = tables::verdicts(&studies);
    verdicts.extend(of_sets.iter().flat_map(sets::Study::verdicts));
    tables::print_verdicts(&verdicts);
    if failed.is_empty() {
        Ok(())
    } else {
        Err(format!("these designs failed: {}", failed.join(", ")).into())
    }
}

/// A design that fails does not lose the others.
fn attempt<T>(
    name: &'static str,
    failed: &mut Vec<&str>,
    study: impl FnOnce() -> Result<T>,
) -> Option<T> {
    eprintln!("{name}");
    let note = |error: &_| {
        eprintln!("  failed: {error}");
        failed.push(name);
    };
    study().inspect_err(note).ok()
}

fn study(lab: &Lab, design: &Design, options: &Options) -> Result<Study> {
    let mut study = Study { name: design.name, ..Study::default() };
    let compared = options.compared.filter(|_| design.compared > 0).unwrap_or(design.compared);
    for number in 1..=options.replicates.map_or(design.replicates, NonZero::get) {
        let replicate = lab.replicate(design, number)?;
        let truth = Truth::of(&replicate)?;
        let rule = |method| Score::new(&lab.fine_map(design, &replicate, method)?, &truth);
        let score = rule(Method::Calibrated)?;
        for fault in score.faults.iter().filter(|_| options.keep) {
            eprintln!("  {}: {fault}", replicate.folder.display());
        }
        study.calibrated.push(score);
        if number <= design.published && !options.no_published {
            study.published.push(rule(Method::Published)?);
        }
        if design.arguments.contains(ANNOTATED) {
            study.annotated.push(rule(Method::Annotated)?);
            study.shuffled.push(rule(Method::Shuffled)?);
        }
        if number <= compared {
            for (scores, answer) in
                study.competitor.iter_mut().zip(lab.compete(&replicate, &truth)?)
            {
                scores.push(Score::new(&answer, &truth)?);
            }
        }
    }
    Ok(study)
}
