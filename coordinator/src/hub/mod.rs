//! Tells the scheduler what jobs and workers do, and sends what it decides. Nothing here blocks.

mod workers;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, mpsc},
    time::{Duration, Instant},
};

use bytes::Bytes;
use fineloci_proto::v1::{Forget, Keep, Lease, order};
use fineloci_tasks::{ContentHash, Encoded, Phase, StageError};
use tokio::sync::{Notify, watch};
use tracing::debug;
use workers::Link;

use super::{
    JobId,
    job::Job,
    lock,
    scheduler::{Action, Scheduler, StageId, WorkerId},
};

pub struct Hub {
    shared: Mutex<Shared>,
    /// Something happened that may let a job start, or make one wait.
    pub changed: Notify,
    /// True once the coordinator is stopping.
    pub closed: watch::Sender<bool>,
}

struct Shared {
    scheduler: Scheduler,
    links: HashMap<WorkerId, Link>,
    /// The jobs that may open stages.
    admitted: HashMap<JobId, Arc<Job>>,
    stages: HashMap<StageId, Running>,
    last_id: u64,
}

/// A stage as it travels.
pub struct EncodedStage {
    pub phase: Phase,
    pub inputs: Vec<Arc<Encoded>>,
    pub tasks: Vec<Bytes>,
}

struct Running {
    job: Arc<Job>,
    work: EncodedStage,
    outcomes: mpsc::Sender<Outcome>,
}

/// A task's place and answer, or why its stage failed.
type Outcome = Result<(usize, Bytes), StageError>;

/// A stage that is on offer to the workers until this is dropped.
pub struct OpenStage<'a> {
    hub: &'a Hub,
    id: StageId,
    outcomes: mpsc::Receiver<Outcome>,
}

impl Hub {
    pub fn new(shortest_term: Duration) -> Self {
        let shared = Shared {
            scheduler: Scheduler::new(shortest_term),
            links: HashMap::new(),
            admitted: HashMap::new(),
            stages: HashMap::new(),
            last_id: 0,
        };
        Self {
            shared: Mutex::new(shared),
            changed: Notify::new(),
            closed: watch::Sender::new(false),
        }
    }

    pub fn admit(&self, job: Arc<Job>) {
        lock(&self.shared).admitted.insert(job.id, job);
    }

    /// Stops a job's stages, now and from now on. False if they were stopped already.
    pub fn halt(&self, job: JobId) -> bool {
        self.change(|shared| {
            shared.scheduler.halt(job);
            shared.stages.retain(|_, stage| stage.job.id != job);
            shared.admitted.remove(&job).is_some()
        })
    }

    pub fn forget_refusals(&self, job: JobId) {
        lock(&self.shared).scheduler.forget_refusals(job);
    }

    pub fn open(
        &self,
        job: JobId,
        work: EncodedStage,
        shards: &[Option<u64>],
    ) -> Result<OpenStage<'_>, StageError> {
        self.change(|shared| {
            let job = shared.admitted.get(&job).ok_or(StageError::Stopped)?.clone();
            let id = shared.next_id();
            shared.scheduler.open(
                id,
                job.id,
                work.inputs.iter().map(|input| input.hash).collect(),
                shards,
            );
            let (sender, outcomes) = mpsc::channel();
            shared.stages.insert(id, Running { job, work, outcomes: sender });
            Ok(OpenStage { hub: self, id, outcomes })
        })
    }

    pub fn release(&self, job: JobId, is_done_with: impl Fn(&ContentHash) -> bool) {
        self.change(|shared| shared.scheduler.release(job, is_done_with));
    }

    pub fn close(&self) {
        self.closed.send_replace(true);
    }

    fn change<T>(&self, event: impl FnOnce(&mut Shared) -> T) -> T {
        let mut shared = lock(&self.shared);
        let result = event(&mut shared);
        for stage in shared.scheduler.unwanted() {
            shared.fail(stage, |_| "no worker takes whole traits".to_owned());
        }
        for action in shared.scheduler.decide(Instant::now()) {
            shared.perform(action);
        }
        result
    }
}

impl Shared {
    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn close(&mut self, stage: StageId) -> Option<Running> {
        self.scheduler.close(stage);
        self.stages.remove(&stage)
    }

    fn fail(&mut self, stage: StageId, cause: impl FnOnce(Phase) -> String) {
        if let Some(stage) = self.close(stage) {
            let _ = stage.outcomes.send(Err(StageError::Failed(cause(stage.work.phase))));
        }
    }

    fn perform(&self, action: Action) -> Option<()> {
        let name = |hash: &ContentHash| Bytes::copy_from_slice(hash.as_bytes());
        let (worker, order) = match action {
            Action::Broadcast { worker, stage, input } => {
                let Running { job, work, .. } = self.stages.get(&stage)?;
                let input = work.inputs[input].clone();
                job.count(work.phase, |totals| totals.broadcast_bytes += input.bytes.len() as u64);
                let keep = Keep { hash: name(&input.hash) };
                (worker, (order::Kind::Keep(keep), Bytes::from_owner(Lent(input))))
            }
            Action::Lease { worker, lease, task, attempt } => {
                let Running { job, work, .. } = self.stages.get(&task.stage)?;
                let (phase, link) = (work.phase.name(), self.links.get(&worker)?);
                debug!(job = job.id, %phase, task = task.index, attempt, worker = link.name, "leased");
                let inputs = work.inputs.iter().map(|input| name(&input.hash)).collect();
                let lease = Lease {
                    id: lease,
                    job: job.id,
                    phase: phase.into(),
                    task: task.index as u64,
                    attempt,
                    inputs,
                };
                (worker, (order::Kind::Lease(lease), work.tasks[task.index].clone()))
            }
            Action::Forget { worker, hash } => {
                (worker, (order::Kind::Forget(Forget { hash: name(&hash) }), Bytes::new()))
            }
        };
        // A worker whose stream has closed is about to leave, and its leases go back then.
        self.links.get(&worker)?.orders.send(order).ok()
    }
}

/// Lets every worker's stream read one copy of a broadcast.
struct Lent(Arc<Encoded>);

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        &self.0.bytes
    }
}

impl OpenStage<'_> {
    /// An answer, if one comes in time. Each task has exactly one.
    pub fn next_answer(&self, patience: Duration) -> Option<Outcome> {
        match self.outcomes.recv_timeout(patience) {
            Err(mpsc::RecvTimeoutError::Timeout) => None,
            received => Some(received.unwrap_or(Err(StageError::Stopped))),
        }
    }
}

impl Drop for OpenStage<'_> {
    fn drop(&mut self) {
        self.hub.change(|shared| shared.close(self.id));
    }
}
