//! Runs a batch of whole traits as one task, on one thread's worth of this machine.

use std::{
    collections::HashMap, fs::Permissions, os::unix::fs::PermissionsExt, panic::resume_unwind,
    sync::mpsc::channel, thread,
};

use fineloci_analysis::{
    Context, Panel, Planned, Prepared, Request, Trait, Traits, arithmetic, pool,
};
use fineloci_genotypes::scratch_folder;
use fineloci_output::{
    Delivery, Destination, Error,
    remote::{Brief, Finished},
};
use fineloci_tasks::{
    Answer, Broadcast, DataRoot, Encapsulated, Executor, Input, Silence, Stage, StageError,
    Threads, wire,
};
use tempfile::TempDir;

/// What a job's batches share on this worker.
struct Job<'a> {
    prepared: Prepared<'a>,
    /// By their places in the request.
    traits: HashMap<usize, Planned>,
    /// The traits that each thread has room for.
    at_once: usize,
}

self_cell::self_cell!(
    struct OpenJob {
        owner: (Request, DataRoot),
        #[covariant]
        dependent: Job,
    }
);

/// Stops a batch once its job has ended.
struct WhileWanted<'a>(&'a Threads, &'a (dyn Fn() -> bool + Sync));

impl Executor for WhileWanted<'_> {
    fn map(&self, stage: Stage, finished: &(dyn Fn() + Sync)) -> Result<Vec<Answer>, StageError> {
        if self.1() { self.0.map(stage, finished) } else { Err(StageError::Stopped) }
    }

    fn is_remote(&self) -> bool {
        false
    }
}

/// Private folders, which go when they are dropped.
struct Scratch;

impl Destination for Scratch {
    type Folder = TempDir;

    fn start(&self, _: &Trait) -> Result<TempDir, Error> {
        let (path, mut builder) = (scratch_folder(), tempfile::Builder::new());
        builder.prefix("fineloci-").permissions(Permissions::from_mode(0o700));
        builder.tempdir_in(&path).map_err(|source| Error::Write { path, source })
    }

    fn finish(&self, _: &Trait, _: Result<TempDir, Error>) -> Result<(), Error> {
        Ok(())
    }
}

fn open(brief: &Broadcast, context: &Context, threads: usize) -> Result<OpenJob, String> {
    let Encapsulated(bytes) = Input::of(brief.value()).ok_or("a batch came without its request")?;
    let brief: Brief<Request, Panel> = wire::decode(bytes).map_err(text)?;
    if brief.arithmetic != arithmetic() {
        return Err("its processor is of another kind than the coordinator's".to_owned());
    }
    OpenJob::try_new((brief.request, context.root.clone()), |(request, root)| {
        let (traits, plans) = Traits::preflight(request, root, context).map_err(text)?;
        let plans = plans.into_iter().filter_map(|(of, plan)| Some((of.index, (of, plan.ok()?))));
        let plans: HashMap<_, _> = plans.collect();
        let at_once = plans.values().map(|it| it.1.at_once()).min().unwrap_or(0) / threads;
        if at_once == 0 {
            return Err(format!(
                "its --memory is too small for a trait on each of {threads} threads"
            ));
        }
        let prepared = traits.prepare(context, brief.panel).map_err(text)?;
        if prepared.digest() != brief.digest {
            return Err("its copy of the job's files differs from the coordinator's".to_owned());
        }
        Ok(Job { prepared, traits: plans, at_once })
    })
}

/// An error says why this worker takes no batch of the job.
pub fn run(
    local: &Threads,
    brief: &Broadcast,
    indices: &[usize],
    is_wanted: &(dyn Fn() -> bool + Sync),
) -> Result<Vec<Finished>, String> {
    let threads = rayon::current_num_threads();
    let context = &Context {
        executor: &WhileWanted(local, is_wanted),
        root: &local.runner.root,
        ..Context::local(local, &Silence)
    };
    let analyse = || {
        let opened = brief
            .derived(|| pool(threads).map_err(text)?.install(|| open(brief, context, threads)));
        let job = opened.ok_or("its request is in other use")?.as_ref()?.borrow_dependent();
        let traits = Vec::from_iter(indices.iter().filter_map(|it| job.traits.get(it)).cloned());
        let (delivery, (sender, finished)) =
            (Delivery::new(&job.prepared, context, &Scratch, traits.len()), channel());
        for traits in traits.chunks(job.at_once) {
            let keep = |of: &Trait, transcript, folder: Result<TempDir, _>| {
                drop(folder.map(|it| sender.send(Finished::read(of.index, transcript, it.path()))));
                Ok(())
            };
            delivery.batch(traits, 1, keep).map_err(text)?;
        }
        finished.try_iter().collect::<Result<_, _>>().map_err(text)
    };
    // A thread of the pool would take other tasks while it waited.
    thread::scope(|scope| scope.spawn(analyse).join()).unwrap_or_else(|panic| resume_unwind(panic))
}

fn text(error: impl ToString) -> String {
    error.to_string()
}
