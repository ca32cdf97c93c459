//! Decides which worker runs which task: a state machine with no I/O and no clock of its own.
//!
//! Events change the state, and [`Scheduler::decide`] then says what to send. Every unanswered task
//! of an open stage is either queued once, or under one lease that is not overdue.

mod assign;
mod stage;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::{Duration, Instant},
};

use fineloci_tasks::ContentHash;
use stage::Stage;

use super::JobId;

pub type WorkerId = u64;
pub type StageId = u64;
pub type LeaseId = u64;

/// A task that this many workers died with runs alone, so that no other shares its blame.
const LOSSES_TO_ISOLATE: u32 = 2;
/// A task that this many workers died with is taken to be the cause.
pub const LOSSES_TO_FAIL: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskId {
    pub stage: StageId,
    pub index: usize,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    /// Send one of a stage's inputs.
    Broadcast {
        worker: WorkerId,
        stage: StageId,
        input: usize,
    },
    Lease {
        worker: WorkerId,
        lease: LeaseId,
        task: TaskId,
        attempt: u32,
    },
    Forget {
        worker: WorkerId,
        hash: ContentHash,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Departure {
    Announced,
    Lost,
}

#[derive(Default)]
pub struct Worker {
    pub threads: usize,
    /// A lease stays until it is reported on, even if its stage is over: it still takes a thread.
    pub leases: BTreeMap<LeaseId, Lease>,
    /// The jobs that need each broadcast that the worker has.
    pub broadcasts: HashMap<ContentHash, BTreeSet<JobId>>,
    pub refused: BTreeMap<JobId, String>,
}

pub struct Lease {
    job: JobId,
    task: TaskId,
    since: Instant,
    /// The task is on offer again, though this worker may still answer first.
    overdue: bool,
    alone: bool,
}

pub struct Scheduler {
    workers: BTreeMap<WorkerId, Worker>,
    stages: BTreeMap<StageId, Stage>,
    /// For each job, the worker that last ran each shard.
    holders: HashMap<JobId, HashMap<u64, WorkerId>>,
    shortest_term: Duration,
    last_lease: LeaseId,
    actions: Vec<Action>,
}

impl Scheduler {
    /// No lease is overdue before `shortest_term`.
    pub fn new(shortest_term: Duration) -> Self {
        Self {
            workers: BTreeMap::new(),
            stages: BTreeMap::new(),
            holders: HashMap::new(),
            shortest_term,
            last_lease: 0,
            actions: Vec::new(),
        }
    }

    pub fn workers(&self) -> &BTreeMap<WorkerId, Worker> {
        &self.workers
    }

    pub fn join(&mut self, worker: WorkerId, threads: usize) {
        self.workers.insert(worker, Worker { threads, ..Worker::default() });
    }

    /// Takes back a worker's tasks, and returns the stages that can never finish.
    pub fn leave(&mut self, worker: WorkerId, departure: Departure) -> BTreeSet<StageId> {
        let mut doomed = BTreeSet::new();
        for lease in self.workers.remove(&worker).unwrap_or_default().leases.into_values() {
            let Some(stage) = self.stages.get_mut(&lease.task.stage) else { continue };
            stage.take_back(&lease);
            if departure == Departure::Lost && stage.blame(lease.task.index) >= LOSSES_TO_FAIL {
                doomed.insert(lease.task.stage);
            }
        }
        doomed
    }

    /// Queues one task for each of `shards`.
    pub fn open(
        &mut self,
        id: StageId,
        job: JobId,
        inputs: Vec<ContentHash>,
        shards: &[Option<u64>],
    ) {
        let holders = self.holders.entry(job).or_default();
        self.stages.insert(id, Stage::new(job, inputs, shards, holders));
    }

    pub fn close(&mut self, stage: StageId) {
        self.stages.remove(&stage);
    }

    /// Ends a lease whose task ran, well or badly. Returns the task if it was still wanted.
    pub fn settle(&mut self, worker: WorkerId, lease: LeaseId, now: Instant) -> Option<TaskId> {
        let lease = self.workers.get_mut(&worker)?.leases.remove(&lease)?;
        let stage = self.stages.get_mut(&lease.task.stage)?;
        stage.settle(&lease, now).then_some(lease.task)
    }

    /// Ends a lease that this worker cannot serve, and keeps it from the job. Returns the job the first time.
    pub fn refuse(&mut self, worker: WorkerId, lease: LeaseId, reason: &str) -> Option<JobId> {
        let worker = self.workers.get_mut(&worker)?;
        let lease = worker.leases.remove(&lease)?;
        self.stages.get_mut(&lease.task.stage)?.take_back(&lease);
        worker.refused.insert(lease.job, reason.to_owned()).is_none().then_some(lease.job)
    }

    /// Ends a lease that this worker cannot serve, and keeps it from that stage alone. Returns whether that is new.
    pub fn decline(&mut self, id: WorkerId, lease: LeaseId) -> Option<bool> {
        let lease = self.workers.get_mut(&id)?.leases.remove(&lease)?;
        let stage = self.stages.get_mut(&lease.task.stage)?;
        stage.take_back(&lease);
        Some(stage.declined_by.insert(id))
    }

    /// The stage that a lease is of.
    pub fn stage_of(&self, worker: WorkerId, lease: LeaseId) -> Option<StageId> {
        Some(self.workers.get(&worker)?.leases.get(&lease)?.task.stage)
    }

    /// The stages that every worker has declined, or is refused for.
    pub fn unwanted(&self) -> Vec<StageId> {
        let is_unwanted = |stage: &Stage| {
            let is_out = |(id, worker): (_, &Worker)| {
                stage.declined_by.contains(id) || worker.refused.contains_key(&stage.job)
            };
            !stage.declined_by.is_empty()
                && !self.workers.is_empty()
                && self.workers.iter().all(is_out)
        };
        self.stages.iter().filter(|it| is_unwanted(it.1)).map(|it| *it.0).collect()
    }

    /// Offers the tasks of overdue leases again, and returns the workers that hold them.
    pub fn expire(&mut self, now: Instant) -> BTreeSet<WorkerId> {
        let mut late = BTreeSet::new();
        for (&id, worker) in &mut self.workers {
            for lease in worker.leases.values_mut().filter(|lease| !lease.overdue) {
                let Some(stage) = self.stages.get_mut(&lease.task.stage) else { continue };
                if now - lease.since > stage.term(lease.task.index, self.shortest_term) {
                    stage.take_back(lease);
                    lease.overdue = true;
                    late.insert(id);
                }
            }
        }
        late
    }

    /// Frees the broadcasts that `job` is done with, wherever no other job needs them.
    pub fn release(&mut self, job: JobId, is_done_with: impl Fn(&ContentHash) -> bool) {
        for (&id, worker) in &mut self.workers {
            worker.broadcasts.retain(|&hash, jobs| {
                if is_done_with(&hash) && jobs.remove(&job) && jobs.is_empty() {
                    self.actions.push(Action::Forget { worker: id, hash });
                }
                !jobs.is_empty()
            });
        }
    }

    /// Drops all of a job but its refusals, which still hold if it starts again.
    pub fn halt(&mut self, job: JobId) {
        self.stages.retain(|_, stage| stage.job != job);
        self.holders.remove(&job);
        self.release(job, |_| true);
    }

    pub fn forget_refusals(&mut self, job: JobId) {
        for worker in self.workers.values_mut() {
            worker.refused.remove(&job);
        }
    }
}
