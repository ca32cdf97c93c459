//! Runs an analysis on this machine.

use std::path::{Path, PathBuf};

use clap::Args;
use fineloci_analysis::{Context, Digest, Request, Trait, Verdict};
use fineloci_coordinator::outcome;
use fineloci_output::{Destination, Error, folder::OutputFolder};
use fineloci_proto::v1::TraitOutcome;
use fineloci_tasks::{Progress, Threads};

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
        let progress = context.progress;
        let mut folders =
            TraitFolders { request, output, progress, current: None, ended: Vec::new() };
        fineloci_output::analyse_traits_into(request, context, &mut folders)?;
        Ok::<_, Error>(folders.ended)
    })?;
    results::list_traits(&output.out, memory, true)?;
    results::conclude(&ended)
}

struct TraitFolders<'a> {
    request: &'a Request,
    output: &'a OutputArgs,
    progress: &'a dyn Progress,
    current: Option<OutputFolder>,
    ended: Vec<TraitOutcome>,
}

impl Destination for TraitFolders<'_> {
    fn start(&mut self, of: &Trait) -> Result<PathBuf, Error> {
        let OutputArgs { out, overwrite } = self.output.inside(&of.folder);
        let folder = OutputFolder::create(&out, overwrite, &fineloci_output::files(self.request))?;
        Ok(self.current.insert(folder).staging().to_owned())
    }

    fn finish(&mut self, of: &Trait, result: Result<(), Error>) -> Result<(), Error> {
        self.progress.end();
        let folder = self.current.take();
        let result = result.and_then(|()| Ok(folder.map(OutputFolder::commit).transpose()?));
        if let Ok(Some(folder)) = &result
            && let Err(failure) = results::print_trait(&of.name, folder)
        {
            self.progress.warn(&failure.to_string());
        }
        let ended = self.ended.push_mut(outcome(Some(of), result.map(|_| String::new())));
        if !ended.error.is_empty() {
            results::warn_of_failure(ended, self.progress);
        }
        Ok(())
    }
}
