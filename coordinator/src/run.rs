//! Runs one job's analysis.

use std::{sync::Arc, thread};

use fineloci_analysis::{Context, Digest, Request, Trait, Verdict};
use fineloci_cohort::Watch;
use fineloci_output::Error;
use fineloci_proto::v1::{self, TraitOutcome, job::State as JobState};
use fineloci_tasks::catch_panic;
use tracing::{info, info_span};

use super::{
    ServiceError, batches,
    checkpoints::{self, SavedSteps},
    encoding::decode_request,
    executor::Workers,
    job::{Job, key, now},
    lock,
    queue::Queue,
    result::StoredResult,
    traits::TraitResults,
};

/// What a job's owner is told.
pub struct Failure {
    pub error: String,
    pub bad_input: bool,
}

impl Failure {
    /// Of a job whose traits ended so, if any of them failed.
    pub fn of_traits(traits: &[TraitOutcome]) -> Option<Self> {
        let failed: Vec<_> = traits.iter().filter(|it| !it.error.is_empty()).collect();
        let causes: Vec<_> =
            failed.iter().map(|it| format!("\n  {}: {}", it.name, it.error)).collect();
        let error =
            format!("{} of {} traits failed{}", failed.len(), traits.len(), causes.concat());
        (!failed.is_empty())
            .then(|| Self { error, bad_input: failed.iter().all(|it| it.bad_input) })
    }
}

impl From<String> for Failure {
    fn from(error: String) -> Self {
        Self { error, bad_input: false }
    }
}

impl From<ServiceError> for Failure {
    fn from(error: ServiceError) -> Self {
        error.to_string().into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error: error.to_string(), bad_input: error.is_bad_input() }
    }
}

/// Finds bad input before a request is queued, where it might wait for hours. The job that it
/// returns was never queued, and holds what the check said.
pub fn check(queue: &Queue, request: &[u8]) -> Result<v1::Job, Failure> {
    let unqueued = Job::new(Default::default());
    let request = decode_request(request)?;
    let verdicts = with_context(queue, &unqueued, None, &request, |_, context| {
        fineloci_analysis::check(&request, context)
    })?;
    let traits = verdicts.into_iter().map(|Verdict { of, plan }| {
        outcome(of.as_ref(), plan.map(|it| it.to_string()).map_err(Error::from))
    });
    Ok(v1::Job { traits: traits.collect(), ..unqueued.snapshot(0) })
}

/// What each of a request's results would record, or nothing for a trait with a fault.
pub fn digests(queue: &Queue, request: &[u8]) -> Result<Vec<String>, Failure> {
    let (request, unqueued) = (decode_request(request)?, Job::new(Default::default()));
    let digests = with_context(queue, &unqueued, None, &request, |_, context| {
        Digest::of_results(&request, context)
    })?;
    Ok(digests.into_iter().map(|digest| digest.map(|it| it.0).unwrap_or_default()).collect())
}

/// What the user is told of a trait, given its plan or its fault.
pub fn outcome(of: Option<&Trait>, plan: Result<String, Error>) -> TraitOutcome {
    let (name, folder) = of.map(|it| (it.name.clone(), it.folder.clone())).unwrap_or_default();
    let named = TraitOutcome { name, folder, ..Default::default() };
    match plan {
        Ok(plan) => TraitOutcome { plan, ..named },
        Err(error) => {
            TraitOutcome { error: error.to_string(), bad_input: error.is_bad_input(), ..named }
        }
    }
}

pub fn start(queue: Arc<Queue>, job: Arc<Job>) {
    queue.hub.admit(job.clone());
    job.update(|status| {
        status.set_state(JobState::Running);
        status.started = now();
        status.waiting.clear();
    });
    thread::spawn(move || {
        let outcome = info_span!("job", id = job.id).in_scope(|| run(&queue, &job));
        queue.finish(&job, outcome);
    });
}

fn run(queue: &Queue, job: &Job) -> Result<(), Failure> {
    info!("started");
    let status = job.snapshot(u64::MAX);
    let bytes = lock(&queue.store).request(&status)?;
    let (key, mut request) = (key(&status).and_bytes(&bytes), decode_request(&bytes)?);
    drop(bytes);
    let key = checkpoints::key(key, &request.inputs, &queue.root);
    queue.state.reserve(job.id)?;
    let steps =
        SavedSteps::open(&queue.state.checkpoints(job.id), key, job).map_err(Error::from)?;
    if request.has_several_traits() {
        let results = TraitResults::resume(queue, job, &steps, &mut request)?;
        with_context(queue, job, Some(&steps), &request, |workers, context| {
            fineloci_output::analyse_traits_into(&request, context, &results, |delivery, traits| {
                batches::delegate(workers, delivery, traits)
            })
        })?;
    } else {
        let folder = queue.state.start_result(job.id, |_| false)?;
        with_context(queue, job, Some(&steps), &request, |_, context| {
            fineloci_output::analyse_into(&request, context, &folder)
        })?;
        StoredResult::new(&queue.state, &status, "").seal()?;
    }
    Failure::of_traits(&job.status.borrow().traits).map_or(Ok(()), Err)
}

fn with_context<T, E: Into<Error>>(
    queue: &Queue,
    job: &Job,
    steps: Option<&SavedSteps>,
    request: &Request,
    analysis: impl FnOnce(&Workers, &Context) -> Result<T, E>,
) -> Result<T, Failure> {
    let workers = &Workers::new(&queue.hub, job, Watch::new(&request.inputs, &queue.root));
    let context = Context {
        executor: workers,
        progress: job,
        checkpoints: steps.map(|steps| steps as _),
        root: &queue.root,
        memory: queue.memory,
    };
    let ended = catch_panic(|| analysis(workers, &context).map_err(Into::into));
    Ok(ended.unwrap_or_else(|cause| Err(fineloci_analysis::Error::Crash(cause).into()))?)
}
