//! Runs one job's analysis.

use std::{sync::Arc, thread};

use fineloci_proto::v1::job::State as JobState;
use fineloci_tasks::{catch_panic, wire};
use tracing::{info, info_span};

use super::{
    ServiceError,
    checkpoints::SavedSteps,
    executor::Workers,
    job::{Job, now},
    lock,
    queue::Queue,
};
use crate::{Context, Error, request::Request};

/// What a job's owner is told.
pub struct Failure {
    pub error: String,
    pub bad_input: bool,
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

/// Finds bad input before a request is queued, where it might wait for hours.
pub fn check(queue: &Queue, request: &[u8]) -> Result<(), Failure> {
    let unqueued = Job::new(Default::default());
    with_context(queue, &unqueued, None, request, |request, context| crate::check(request, context))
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
    let (version, request) = lock(&queue.store).request(job.id)?;
    if version != fineloci_proto::version() {
        return Err(format!("the job was submitted to fineloci {version}; submit it again").into());
    }
    let folder = queue.state.start_result(job.id)?;
    let steps = SavedSteps::open(&queue.state.checkpoints(job.id))?;
    with_context(queue, job, Some(&steps), &request, |request, context| {
        steps.drop_if_stale(&mut request.inputs, context)?;
        crate::analyse(request, context, &folder)
    })?;
    Ok(queue.state.sync_result(job.id)?)
}

fn with_context(
    queue: &Queue,
    job: &Job,
    steps: Option<&SavedSteps>,
    request: &[u8],
    recipe: impl FnOnce(&mut Request, &Context) -> Result<(), Error>,
) -> Result<(), Failure> {
    let context = Context {
        executor: &Workers::new(&queue.hub, job),
        progress: job,
        checkpoints: steps.map(|steps| steps as _),
        root: &queue.root,
        memory: queue.memory,
    };
    let outcome = catch_panic(|| recipe(&mut wire::decode(request)?, &context));
    Ok(outcome.map_err(|cause| format!("the analysis crashed: {cause}"))??)
}
