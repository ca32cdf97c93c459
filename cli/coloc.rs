//! `fineloci coloc`.

use std::path::PathBuf;

use clap::Args;
use fineloci_coloc::Priors;

use crate::{
    closing, failure::Failure, machine::MachineArgs, output::OutputArgs, progress::ProgressDisplay,
    values::probability,
};

#[derive(Args)]
#[command(after_help = "Examples:\n  fineloci coloc ldl hdl --out shared\n  \
    fineloci coloc ldl QTD000266.lbf_variable.txt.gz --out liver")]
pub struct ColocArgs {
    /// Result folders of `run`, of one trait or several, and tables of Bayes factors such as the eQTL Catalogue's
    #[arg(value_name = "RESULT", required = true)]
    results: Vec<PathBuf>,
    /// Prior probability that a variant is causal for the first trait alone
    #[arg(long, value_name = "PROB", default_value_t = Priors::default().p1, value_parser = probability)]
    p1: f64,
    /// The same for the second trait alone
    #[arg(long, value_name = "PROB", default_value_t = Priors::default().p2, value_parser = probability)]
    p2: f64,
    /// The same for both
    #[arg(long, value_name = "PROB", default_value_t = Priors::default().p12, value_parser = probability)]
    p12: f64,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    machine: MachineArgs,
}

pub fn run(ColocArgs { results, p1, p2, p12, output, machine }: ColocArgs) -> Result<(), Failure> {
    machine.start_threads()?;
    let folder = output.stage(&fineloci_output::coloc::FILES)?;
    let read =
        results.iter().flat_map(|it| [it.clone(), it.join("summary.json")]).collect::<Vec<_>>();
    folder.spare(&Vec::from_iter(read.iter().map(PathBuf::as_path)))?;
    let (priors, memory) = (Priors { p1, p2, p12 }, machine.memory());
    fineloci_output::coloc::write(
        &results,
        priors,
        memory,
        &ProgressDisplay::new(),
        folder.staging(),
    )?;
    closing::print(&folder.commit()?)
}
