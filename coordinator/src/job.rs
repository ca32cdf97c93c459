//! One job's status, as its analysis reports it and as clients watch it.

use std::time::SystemTime;

use fineloci_analysis::Checksum;
use fineloci_proto::v1::{self, Event, PhaseTotals, Step, event};
use fineloci_tasks::{Phase, Progress};
use tokio::sync::watch;

use super::JobId;

pub struct Job {
    pub id: JobId,
    pub status: watch::Sender<v1::Job>,
}

/// In microseconds since 1970.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as u64)
}

/// Begins every checksum of what is stored for a job, so that none holds for another job, even one of
/// the same ID.
pub fn key(job: &v1::Job) -> Checksum {
    Checksum::default().and(&(job.id, job.submitted))
}

impl Job {
    pub fn new(status: v1::Job) -> Self {
        Self { id: status.id, status: watch::Sender::new(status) }
    }

    /// The status, with only the events later than `after`.
    pub fn snapshot(&self, after: u64) -> v1::Job {
        self.news(after, 0)
    }

    /// As [`snapshot`](Self::snapshot), and without the first `traits` unless the job has ended.
    pub fn news(&self, after: u64, traits: usize) -> v1::Job {
        let status = self.status.borrow();
        let events = status.events.partition_point(|event| event.time <= after);
        let traits = if status.has_ended() { 0 } else { traits.min(status.traits.len()) };
        v1::Job {
            name: status.name.clone(),
            waiting: status.waiting.clone(),
            error: status.error.clone(),
            step: status.step.clone(),
            events: status.events[events..].to_vec(),
            phases: status.phases.clone(),
            traits: status.traits[traits..].to_vec(),
            ..*status
        }
    }

    pub fn state(&self) -> v1::job::State {
        self.status.borrow().state()
    }

    pub fn has_ended(&self) -> bool {
        self.status.borrow().has_ended()
    }

    /// A cancelled job's analysis may run on for a moment, and changes nothing.
    pub fn update(&self, change: impl FnOnce(&mut v1::Job)) {
        self.status
            .send_if_modified(|status| (!status.has_ended()).then(|| change(status)).is_some());
    }

    pub fn set_waiting(&self, reason: String) {
        if self.status.borrow().waiting != reason {
            self.update(|status| status.waiting = reason);
        }
    }

    pub fn count(&self, phase: Phase, add: impl FnOnce(&mut PhaseTotals)) {
        self.update(|status| {
            let phases = &mut status.phases;
            match phases.iter_mut().find(|totals| totals.phase == phase.name()) {
                Some(totals) => add(totals),
                None => add(phases
                    .push_mut(PhaseTotals { phase: phase.name().into(), ..Default::default() })),
            }
        });
    }

    fn record(&self, kind: event::Kind) {
        self.update(|status| {
            if let event::Kind::Begin(step) = &kind {
                status.step = Some(step.clone());
            }
            let time = now().max(status.events.last().map_or(0, |last| last.time + 1));
            status.events.push(Event { time, kind: Some(kind) });
        });
    }
}

impl Progress for Job {
    fn begin(&self, step: &str, tasks: Option<usize>) {
        tracing::debug!("{step}");
        let tasks = tasks.map(|tasks| tasks as u64);
        self.record(event::Kind::Begin(Step { name: step.to_owned(), tasks, tasks_done: 0 }));
    }

    fn advance(&self) {
        self.update(|status| status.step.iter_mut().for_each(|step| step.tasks_done += 1));
    }

    fn note(&self, line: &str) {
        self.record(event::Kind::Note(line.to_owned()));
    }

    fn detail(&self, line: &str) {
        self.record(event::Kind::Detail(line.to_owned()));
    }

    fn warn(&self, line: &str) {
        self.record(event::Kind::Warning(line.to_owned()));
    }
}
