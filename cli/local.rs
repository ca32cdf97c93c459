//! Runs an analysis on this machine.

use std::{
    path::Path,
    sync::{Mutex, PoisonError},
};

use clap::Args;
use fineloci_analysis::{Context, Digest, Request, Trait, Verdict};
use fineloci_coordinator::outcome;
use fineloci_output::{Destination, Error, folder::OutputFolder};
use fineloci_proto::v1::TraitOutcome;
use fineloci_tasks::{Progress, Threads, lock};

use crate::{
    analysis::AnalysisCommand,
    closing,
    failure::Failure,
    machine::MachineArgs,
    output::{self, OutputArgs},
    progress::ProgressDisplay,
    results::{self, RerunArgs},
};

#[derive(Args)]
pub struct LocalArgs {
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    rerun: RerunArgs,
    #[command(flatten)]
    machine: MachineArgs,
}

pub fn run(command: AnalysisCommand<LocalArgs>) -> Result<(), Failure> {
    let (mut request, LocalArgs { output, rerun, machine }) = command.into_request()?;
    rerun.check(&request)?;
    machine.start_threads()?;
    let memory = machine.memory();
    let digests = match rerun.skip_done && output.holds_any(&request) {
        true => with_context(memory, |context| Digest::of_results(&request, context))?,
        false => Vec::new(),
    };
    if !output.prepare(&mut request, &digests)? {
        return rerun.finish_skipped(&request, &output.out, memory);
    }
    if rerun.dry_run {
        let verdicts = with_context(memory, |context| fineloci_analysis::check(&request, context))?;
        let told = |Verdict { of, plan }| {
            outcome(of.as_ref(), plan.map(|it| it.to_string()).map_err(Error::from))
        };
        return results::print_plans(
            &verdicts.into_iter().map(told).collect::<Vec<_>>(),
            Some(&output.out),
        );
    }
    if request.has_several_traits() {
        return analyse_traits(&request, memory, &output);
    }
    let folder = output.stage(&fineloci_output::files(&request))?;
    analyse(&request, memory, folder.staging())?;
    closing::print(&folder.commit()?)
}

/// Runs `request` on the global thread pool, showing progress, and writes its files into `folder`.
pub fn analyse(request: &Request, memory: u64, folder: &Path) -> Result<(), Failure> {
    with_context(memory, |context| fineloci_output::analyse_into(request, context, folder))
}

fn with_context<T, E: Into<Error>>(
    memory: u64,
    analysis: impl FnOnce(&Context) -> Result<T, E>,
) -> Result<T, Failure> {
    Ok(analysis(&Context::local(&Threads::new(memory), &ProgressDisplay::new()))
        .map_err(Into::into)?)
}

fn analyse_traits(request: &Request, memory: u64, output: &OutputArgs) -> Result<(), Failure> {
    output::discard_on_signal()?;
    let ended = with_context(memory, |context| {
        let folders =
            TraitFolders { request, output, progress: context.progress, ended: Mutex::default() };
        fineloci_output::analyse_traits_into(request, context, &folders, |_, all| Ok(all))?;
        Ok::<_, Error>(folders.ended.into_inner().unwrap_or_else(PoisonError::into_inner))
    })?;
    results::list_traits(&output.out, memory, true)?;
    results::conclude(&ended)
}

struct TraitFolders<'a> {
    request: &'a Request,
    output: &'a OutputArgs,
    progress: &'a dyn Progress,
    /// Held while a trait is printed.
    ended: Mutex<Vec<TraitOutcome>>,
}

impl Destination for TraitFolders<'_> {
    type Folder = OutputFolder;

    fn start(&self, of: &Trait) -> Result<OutputFolder, Error> {
        let OutputArgs { out, overwrite } = self.output.inside(&of.folder);
        Ok(OutputFolder::create(&out, overwrite, &fineloci_output::files(self.request))?)
    }

    fn finish(&self, of: &Trait, result: Result<OutputFolder, Error>) -> Result<(), Error> {
        let result = result.and_then(|folder| Ok(folder.commit()?));
        let mut ended = lock(&self.ended);
        self.progress.end();
        if let Ok(folder) = &result
            && let Err(failure) = results::print_trait(&of.name, folder)
        {
            self.progress.warn(&failure.to_string());
        }
        let ended = ended.push_mut(outcome(Some(of), result.map(|_| String::new())));
        if !ended.error.is_empty() {
            results::warn_of_failure(ended, self.progress);
        }
        Ok(())
    }
}
