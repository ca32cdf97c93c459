//! `fineloci simulate`: a cohort and a trait, with the truth beside them.

mod cohort;
mod traits;

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::{Args, value_parser};
use fineloci_cohort::{Inputs, Watch};
use fineloci_simulate::{
    ANNOTATION_FILE, CohortDesign, SHUFFLED_FILE, Subjects, TRAITS_FILE, TRUTH_FILE, TraitDesign,
    TraitSummary, populations, write_cohort, write_trait,
};
use fineloci_stats::Family;
use fineloci_tables::PlinkPaths;
use fineloci_tasks::{DataRoot, Progress};
use serde::Serialize;

use self::{cohort::CohortArgs, traits::TraitArgs};
use crate::{
    failure::Failure,
    machine::MachineArgs,
    output::{self, OutputArgs},
    progress::ProgressDisplay,
};

/// The prefix of the simulated genotype files.
pub const COHORT: &str = "cohort";
const SUMMARY_FILE: &str = "summary.json";
const FORMAT_VERSION: u32 = 1;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  fineloci simulate --samples 5000 --variants 100000 --causal 20 --out cohort\n  \
    fineloci simulate --bfile mice --family count --effects 0.5x3,0.2x7 --out trait"
)]
pub struct SimulateArgs {
    #[command(flatten)]
    cohort: CohortArgs,
    /// Put the trait on these PLINK 1 genotypes, and simulate none
    #[arg(
        long,
        alias = "bed",
        value_name = "PREFIX",
        conflicts_with = "cohort",
        help_heading = "Genotypes"
    )]
    bfile: Option<PathBuf>,
    /// Number of autosomes in --bfile [default: 22]
    #[arg(long, value_name = "N", requires = "bfile", value_parser = value_parser!(u32).range(1..=1_000_000),
        help_heading = "Genotypes")]
    chr_set: Option<u32>,
    #[command(flatten)]
    phenotype: TraitArgs,
    /// Seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Output")]
    seed: u64,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    machine: MachineArgs,
}

/// All that decides the files.
#[derive(Serialize)]
pub struct Simulation {
    pub seed: u64,
    pub genotypes: Genotypes,
    #[serde(rename = "trait")]
    pub phenotype: TraitDesign,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Genotypes {
    Simulated(CohortDesign),
    Given(Subjects),
}

#[derive(Serialize)]
struct Summary<'a> {
    format_version: u32,
    version: &'a str,
    #[serde(flatten)]
    drawn: &'a TraitSummary,
    settings: &'a Simulation,
}

pub fn run(args: SimulateArgs) -> Result<(), Failure> {
    let genotypes = match &args.bfile {
        Some(prefix) => Genotypes::Given(Subjects {
            paths: PlinkPaths::new(prefix),
            autosomes: args.chr_set,
            populations: Vec::new(),
        }),
        None => Genotypes::Simulated(args.cohort.into()),
    };
    let simulation =
        Simulation { seed: args.seed, genotypes, phenotype: args.phenotype.into_design()? };
    let folder = args.output.stage(&simulation.files())?;
    let inputs = match &simulation.genotypes {
        Genotypes::Given(subjects) => Some(subjects.paths.clone()),
        Genotypes::Simulated(design) => design.mosaic_of.as_deref().map(PlinkPaths::new),
    };
    let watch = inputs.as_ref().map(|it| Watch::new(&Inputs::new(&it.bed), &DataRoot::Anywhere));
    if let Some(paths) = inputs {
        folder.spare(&[&paths.bed, &paths.bim, &paths.fam])?;
    }
    args.machine.start_threads()?;
    let description = simulation.write(folder.staging());
    watch.iter().try_for_each(Watch::check).map_err(Failure::bad_input)?;
    let description = description?;
    output::announce(&format!("{description}\nThe files are in {}\n", folder.commit()?.display()))
}

impl Simulation {
    pub fn files(&self) -> Vec<&'static str> {
        let mut files = vec![TRAITS_FILE, TRUTH_FILE, SUMMARY_FILE];
        if matches!(self.genotypes, Genotypes::Simulated(_)) {
            files.extend(["cohort.bed", "cohort.bim", "cohort.fam"]);
        }
        if self.phenotype.annotation.is_some() {
            files.extend([ANNOTATION_FILE, SHUFFLED_FILE]);
        }
        files
    }

    /// Writes the files in `folder`, and says in a sentence what they hold.
    pub fn write(&self, folder: &Path) -> Result<String, Failure> {
        let drawn = self.draw(folder).map_err(|error| Failure::new(error.is_bad_input(), error))?;
        let version = env!("CARGO_PKG_VERSION");
        let summary =
            Summary { format_version: FORMAT_VERSION, version, drawn: &drawn, settings: self };
        let text = serde_json::to_string_pretty(&summary).map_err(Failure::other)? + "\n";
        let path = folder.join(SUMMARY_FILE);
        fs::write(&path, text)
            .map_err(|error| Failure::other(format!("cannot write {}: {error}", path.display())))?;

        let TraitSummary { samples, variants, causal_variants, trait_mean, .. } = drawn;
        let outcome = match self.phenotype.family {
            Family::Binary => format!("{:.0} cases", trait_mean * samples as f64),
            Family::Count => format!("mean count {trait_mean:.2}"),
            Family::Gaussian => format!("mean {trait_mean:.2}"),
        };
        Ok(format!(
            "Simulated {samples} people ({outcome}) and {variants} variants ({causal_variants} causal)"
        ))
    }

    fn draw(&self, folder: &Path) -> Result<TraitSummary, fineloci_simulate::Error> {
        let progress = ProgressDisplay::new();
        let subjects = match &self.genotypes {
            Genotypes::Given(subjects) => subjects.clone(),
            Genotypes::Simulated(design) => {
                design.check()?;
                self.phenotype.check(design.variants)?;
                let paths = PlinkPaths::new(&folder.join(COHORT));
                progress.begin("Simulating genotypes", Some(design.batches()));
                write_cohort(design, self.seed, &paths, &|| progress.advance())?;
                Subjects { paths, autosomes: None, populations: populations(design) }
            }
        };
        progress.begin("Simulating the trait", None);
        write_trait(&self.phenotype, self.seed, &subjects, folder)
    }
}
