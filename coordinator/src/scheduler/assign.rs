//! Matches queued tasks with free threads.

use std::time::Instant;

use super::{
    Action, Lease, Scheduler, StageId, TaskId, Worker, WorkerId,
    stage::{Source, Stage},
};

/// The rounds in which tasks are given out. Each goes on while any worker takes a task in it.
#[derive(Clone, Copy, PartialEq)]
enum Round {
    /// Free threads get tasks that need no other worker's shard.
    Near,
    /// Threads still free get any task.
    Any,
    /// Busy workers get one task in advance, which hides the round trip. The end of a stage is
    /// kept back, for whichever worker is free first.
    Advance,
}

impl Scheduler {
    /// Leases all that can be leased, and returns what to send, in order.
    pub fn decide(&mut self, now: Instant) -> Vec<Action> {
        let workers: Vec<WorkerId> = self.workers.keys().copied().collect();
        for round in [Round::Near, Round::Any, Round::Advance] {
            // One task each in turn, so that a short stage is spread over the workers.
            let mut takers = workers.clone();
            while !takers.is_empty() {
                takers.retain(|&worker| {
                    let choice = self.choose(worker, round);
                    choice
                        .and_then(|(stage, source)| self.lease(worker, stage, source, now))
                        .is_some()
                });
            }
        }
        std::mem::take(&mut self.actions)
    }

    fn choose(&self, id: WorkerId, round: Round) -> Option<(StageId, Source)> {
        let worker = self.workers.get(&id)?;
        let room = worker.threads + usize::from(round == Round::Advance);
        if worker.leases.len() >= room || worker.leases.values().any(|lease| lease.alone) {
            return None;
        }
        let stages = || {
            let open = self.stages.iter().map(|(&id, stage)| (id, stage));
            open.filter(|(_, stage)| {
                !worker.refused.contains_key(&stage.job) && !stage.declined_by.contains(&id)
            })
        };
        let retry = |id: StageId, stage: &Stage, suspect: bool| {
            stage.retry(|index, task| {
                task.is_suspect() == suspect && !worker.holds(TaskId { stage: id, index })
            })
        };

        // A suspect needs an idle worker, so workers take nothing else until one is.
        if let Some(suspect) = stages().find_map(|(id, stage)| Some((id, retry(id, stage, true)?)))
        {
            return worker.leases.is_empty().then_some(suspect);
        }
        let offers = stages().filter_map(|(stage_id, stage)| {
            let source = match round {
                Round::Near => stage.near(id),
                Round::Any => stage.far().or_else(|| retry(stage_id, stage, false)),
                Round::Advance if stage.fresh_tasks() >= self.workers.len() => stage.near(id),
                Round::Advance => None,
            };
            Some((stage.last_lease, stage_id, source?))
        });
        // Jobs take turns, so that a long stage does not hold up a short job.
        offers.min_by_key(|&(last_lease, ..)| last_lease).map(|(_, stage, source)| (stage, source))
    }

    fn lease(
        &mut self,
        id: WorkerId,
        stage_id: StageId,
        source: Source,
        now: Instant,
    ) -> Option<()> {
        let (worker, stage) = (self.workers.get_mut(&id)?, self.stages.get_mut(&stage_id)?);
        let task = TaskId { stage: stage_id, index: stage.take(source)? };
        for (input, &hash) in stage.inputs.iter().enumerate() {
            let jobs = worker.broadcasts.entry(hash).or_default();
            if jobs.is_empty() {
                self.actions.push(Action::Broadcast { worker: id, stage: stage_id, input });
            }
            jobs.insert(stage.job);
        }

        let state = &mut stage.tasks[task.index];
        state.attempts += 1;
        if let Some(shard) = state.shard {
            self.holders.entry(stage.job).or_default().insert(shard, id);
        }
        self.last_lease += 1;
        stage.last_lease = self.last_lease;
        let lease =
            Lease { job: stage.job, task, since: now, overdue: false, alone: state.is_suspect() };
        worker.leases.insert(self.last_lease, lease);
        self.actions.push(Action::Lease {
            worker: id,
            lease: self.last_lease,
            task,
            attempt: state.attempts,
        });
        Some(())
    }
}

impl Worker {
    fn holds(&self, task: TaskId) -> bool {
        self.leases.values().any(|lease| lease.task == task)
    }
}
