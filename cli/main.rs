//! The `fineloci` command.

mod analysis;
mod closing;
mod cluster;
mod coloc;
mod demo;
mod failure;
mod local;
mod machine;
mod output;
mod progress;
mod results;
mod settings;
mod simulate;
mod values;
mod verbosity;

use std::{io::Write, process::ExitCode};

use clap::{Parser, Subcommand};
use clap_complete::Shell;

use crate::{
    analysis::AnalysisCommand, failure::Failure, local::LocalArgs, verbosity::VerbosityArgs,
};

/// Genome-wide fine-mapping of binary, count and quantitative traits
#[derive(Parser)]
#[command(name = "fineloci", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    verbosity: VerbosityArgs,
}

impl Cli {
    fn run(self) -> Result<(), Failure> {
        self.verbosity.apply();
        self.command.run()
    }
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Analysis(Box<AnalysisCommand<LocalArgs>>),
    /// Find the signals of different traits that have the same causal variant
    Coloc(coloc::ColocArgs),
    /// Simulate a cohort and a trait, or put a trait on given genotypes, with the truth beside it
    Simulate(Box<simulate::SimulateArgs>),
    /// Simulate a small cohort, fine-map it, and show the signals beside the truth
    Demo(demo::DemoArgs),
    #[command(flatten)]
    Cluster(cluster::ClusterCommand),
    /// Print a shell's script for completing commands and flags
    #[command(after_help = "Example:\n  source <(fineloci completions bash)")]
    Completions { shell: Shell },
}

impl Command {
    fn run(self) -> Result<(), Failure> {
        match self {
            Self::Analysis(command) => local::run(*command),
            Self::Coloc(args) => coloc::run(args),
            Self::Simulate(args) => simulate::run(*args),
            Self::Demo(args) => demo::run(args),
            Self::Cluster(command) => command.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut settings::command::<Cli>(),
                    "fineloci",
                    &mut script,
                );
                output::print(&String::from_utf8_lossy(&script))
            }
        }
    }
}

fn main() -> ExitCode {
    match settings::parse::<Cli>().and_then(Cli::run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            let _ = writeln!(std::io::stderr(), "error: {failure}");
            failure.exit_code()
        }
    }
}
