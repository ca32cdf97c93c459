//! The workers' side of the hub.

use std::time::Instant;

use bytes::Bytes;
use fineloci_proto::{
    payload::Sender,
    v1::{self, Failure, Hello, order},
};
use fineloci_tasks::{Phase, Progress};
use tracing::{info, warn};

use super::Hub;
use crate::{
    JobId, lock,
    scheduler::{Departure, LOSSES_TO_FAIL, LeaseId, WorkerId},
};

pub struct Link {
    pub name: String,
    pub orders: Sender<order::Kind>,
    address: String,
    tasks_done: u64,
}

impl Hub {
    pub fn join(&self, hello: Hello, address: String, orders: Sender<order::Kind>) -> WorkerId {
        info!(worker = hello.name, %address, threads = hello.threads, "a worker joined");
        let id = self.change(|shared| {
            let id = shared.next_id();
            shared.links.insert(id, Link { name: hello.name, orders, address, tasks_done: 0 });
            shared.scheduler.join(id, hello.threads as usize);
            id
        });
        self.changed.notify_one();
        id
    }

    pub fn leave(&self, worker: WorkerId, departure: Departure) {
        self.change(|shared| {
            let name = shared.links.remove(&worker)?.name;
            let tasks = shared.scheduler.workers().get(&worker)?.leases.len();
            match departure {
                Departure::Announced => info!(worker = name, tasks, "a worker left"),
                Departure::Lost => warn!(worker = name, tasks, "a worker was lost"),
            }
            for stage in shared.scheduler.leave(worker, departure) {
                shared.fail(stage, |phase| {
                    format!(
                        "{LOSSES_TO_FAIL} workers died while running one task of the {} phase, the last \
                         of them {name}; see their logs, and whether they ran out of memory",
                        phase.name()
                    )
                });
            }
            Some(())
        });
        self.changed.notify_one();
    }

    pub fn answer(&self, worker: WorkerId, lease: LeaseId, answer: Bytes) {
        self.change(|shared| {
            let task = shared.scheduler.settle(worker, lease, Instant::now())?;
            shared.links.get_mut(&worker)?.tasks_done += 1;
            shared.stages.get(&task.stage)?.outcomes.send(Ok((task.index, answer))).ok()
        });
    }

    pub fn failure(&self, worker: WorkerId, Failure { lease, cause, retry_elsewhere }: Failure) {
        self.change(|shared| {
            let stage =
                shared.scheduler.stage_of(worker, lease).and_then(|it| shared.stages.get(&it));
            let batch_of =
                stage.filter(|it| it.work.phase == Phase::Batch).map(|it| it.job.clone());
            if let Some(job) = batch_of.filter(|_| retry_elsewhere) {
                shared.scheduler.decline(worker, lease).filter(|&is_new| is_new)?;
                let name = &shared.links.get(&worker)?.name;
                job.warn(&format!("worker {name} takes no whole traits: {cause}"));
            } else if retry_elsewhere {
                let job = shared.scheduler.refuse(worker, lease, &cause)?;
                let refusal = refusal(&shared.links.get(&worker)?.name, &cause);
                warn!(job, "{refusal}");
                shared.admitted.get(&job)?.warn(&refusal);
            } else {
                let task = shared.scheduler.settle(worker, lease, Instant::now())?;
                shared.fail(task.stage, |_| cause);
            }
            Some(())
        });
        self.changed.notify_one();
    }

    pub fn expire_leases(&self) {
        self.change(|shared| {
            let late = shared.scheduler.expire(Instant::now());
            for link in late.iter().filter_map(|worker| shared.links.get(worker)) {
                info!(
                    worker = link.name,
                    "a task is overdue, and is offered to the other workers too"
                );
            }
        });
    }

    /// Of all workers.
    pub fn threads(&self) -> usize {
        lock(&self.shared).scheduler.workers().values().map(|it| it.threads).sum()
    }

    /// Why no worker can run this job's tasks, if none can.
    pub fn obstacle(&self, job: JobId) -> Option<String> {
        let shared = lock(&self.shared);
        let refusals = shared.scheduler.workers().iter().map(|(id, worker)| {
            Some(refusal(&shared.links.get(id)?.name, worker.refused.get(&job)?))
        });
        Some(match refusals.collect::<Option<Vec<_>>>()?.as_slice() {
            [] => "no worker is connected".to_owned(),
            [only] => only.clone(),
            [first, others @ ..] => format!("{first}; so are the other {}", others.len()),
        })
    }

    pub fn workers(&self) -> Vec<v1::Worker> {
        let shared = lock(&self.shared);
        let described = shared.scheduler.workers().iter().filter_map(|(id, worker)| {
            let link = shared.links.get(id)?;
            Some(v1::Worker {
                name: link.name.clone(),
                address: link.address.clone(),
                threads: worker.threads as u32,
                tasks_held: worker.leases.len() as u64,
                tasks_done: link.tasks_done,
                broadcasts_held: worker.broadcasts.len() as u64,
                refused: worker.refused.clone().into_iter().collect(),
            })
        });
        described.collect()
    }
}

fn refusal(worker: &str, cause: &str) -> String {
    format!("worker {worker} is refused: {cause}")
}
