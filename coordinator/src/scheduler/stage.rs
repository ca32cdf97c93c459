//! The tasks of one stage, and the queues that they wait in.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    time::{Duration, Instant},
};

use fineloci_tasks::ContentHash;

use super::{JobId, LOSSES_TO_ISOLATE, Lease, LeaseId, WorkerId};

pub struct Stage {
    pub job: JobId,
    pub inputs: Vec<ContentHash>,
    pub tasks: Vec<Task>,
    /// Tasks never leased, by the worker that holds their shard.
    pub fresh: BTreeMap<Option<WorkerId>, VecDeque<usize>>,
    /// Tasks whose lease was lost, refused or overdue.
    pub retries: Vec<usize>,
    /// Workers that cannot take these tasks, though they may take the job's others.
    pub declined_by: BTreeSet<WorkerId>,
    pub last_lease: LeaseId,
    slowest: Duration,
}

#[derive(Default)]
pub struct Task {
    pub shard: Option<u64>,
    pub attempts: u32,
    pub losses: u32,
    pub settled: bool,
}

/// Where a task is taken from.
#[derive(Clone, Copy)]
pub enum Source {
    /// The front of the worker's own queue, or of nobody's.
    Front(Option<WorkerId>),
    /// The back of another worker's queue, which that worker would reach last.
    Back(Option<WorkerId>),
    Retry(usize),
}

impl Task {
    pub fn is_suspect(&self) -> bool {
        self.losses >= LOSSES_TO_ISOLATE
    }
}

impl Stage {
    pub fn new(
        job: JobId,
        inputs: Vec<ContentHash>,
        shards: &[Option<u64>],
        holders: &HashMap<u64, WorkerId>,
    ) -> Self {
        let mut fresh = BTreeMap::<_, VecDeque<_>>::new();
        for (index, shard) in shards.iter().enumerate() {
            let holder = shard.and_then(|shard| holders.get(&shard).copied());
            fresh.entry(holder).or_default().push_back(index);
        }
        let tasks = shards.iter().map(|&shard| Task { shard, ..Task::default() }).collect();
        Self {
            job,
            inputs,
            tasks,
            fresh,
            retries: Vec::new(),
            declined_by: BTreeSet::new(),
            last_lease: 0,
            slowest: Duration::ZERO,
        }
    }

    pub fn fresh_tasks(&self) -> usize {
        self.fresh.values().map(VecDeque::len).sum()
    }

    /// A task whose shard this worker holds, or nobody does.
    pub fn near(&self, worker: WorkerId) -> Option<Source> {
        [Some(worker), None]
            .into_iter()
            .find(|holder| self.fresh.contains_key(holder))
            .map(Source::Front)
    }

    /// A task from the longest queue.
    pub fn far(&self) -> Option<Source> {
        self.fresh
            .iter()
            .max_by_key(|(_, queue)| queue.len())
            .map(|(&holder, _)| Source::Back(holder))
    }

    pub fn retry(&self, suits: impl Fn(usize, &Task) -> bool) -> Option<Source> {
        self.retries.iter().position(|&index| suits(index, &self.tasks[index])).map(Source::Retry)
    }

    pub fn take(&mut self, source: Source) -> Option<usize> {
        let (holder, pop): (_, fn(&mut VecDeque<usize>) -> _) = match source {
            Source::Retry(place) => return Some(self.retries.remove(place)),
            Source::Front(holder) => (holder, VecDeque::pop_front),
            Source::Back(holder) => (holder, VecDeque::pop_back),
        };
        let queue = self.fresh.get_mut(&holder)?;
        let index = pop(queue);
        if queue.is_empty() {
            self.fresh.remove(&holder);
        }
        index
    }

    /// Queues a lease's task, unless that was done when the lease fell overdue.
    pub fn take_back(&mut self, lease: &Lease) {
        if !lease.overdue && !self.tasks[lease.task.index].settled {
            self.retries.push(lease.task.index);
        }
    }

    /// Counts a worker's death against a task, and returns its count.
    pub fn blame(&mut self, index: usize) -> u32 {
        let task = &mut self.tasks[index];
        if task.settled {
            return 0;
        }
        task.losses += 1;
        task.losses
    }

    /// Whether this is the first outcome of the lease's task.
    pub fn settle(&mut self, lease: &Lease, now: Instant) -> bool {
        self.retries.retain(|&index| index != lease.task.index);
        if !lease.overdue {
            self.slowest = self.slowest.max(now - lease.since);
        }
        !std::mem::replace(&mut self.tasks[lease.task.index].settled, true)
    }

    /// It doubles with each attempt, so that a task that is merely long is not run everywhere.
    pub fn term(&self, index: usize, shortest: Duration) -> Duration {
        let doublings = self.tasks[index].attempts.saturating_sub(1).min(10);
        shortest.max(3 * self.slowest) * (1 << doublings)
    }
}
