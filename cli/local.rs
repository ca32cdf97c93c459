//! Runs an analysis on this machine.

use std::path::Path;

use clap::Args;
use fineloci_coordinator::{Context, Threads, request::Request};
use fineloci_tasks::DataRoot;

use crate::{
    analysis::AnalysisCommand, closing, failure::Failure, machine::MachineArgs, output::OutputArgs,
    progress::ProgressDisplay,
};

#[derive(Args)]
pub struct LocalArgs {
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    machine: MachineArgs,
}

pub fn run(command: AnalysisCommand<LocalArgs>) -> Result<(), Failure> {
    let (request, LocalArgs { output, machine }) = command.into_request()?;
    let folder = output.stage(request.analysis.files())?;
    folder.spare(&request.inputs.files())?;
    machine.start_threads()?;
    analyse(&request, machine.memory(), folder.staging())?;
    closing::print(&folder.commit()?)
}

/// Runs `request` on the global thread pool, showing progress, and writes its files into `folder`.
pub fn analyse(request: &Request, memory: u64, folder: &Path) -> Result<(), Failure> {
    let context = Context {
        executor: &Threads::new(memory),
        progress: &ProgressDisplay::new(),
        checkpoints: None,
        root: &DataRoot::Anywhere,
        memory,
    };
    Ok(fineloci_coordinator::analyse(request, &context, folder)?)
}
