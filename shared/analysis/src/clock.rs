//! Accounts for an analysis's time.

use std::{collections::BTreeMap, time::Instant};

use fineloci_tasks::Phase;
use rustix::time::{ClockId, clock_gettime};
use serde::Serialize;

/// It keeps running after the analysis, so that writing the result can be counted.
#[derive(Clone)]
pub struct Clock {
    pub(crate) phase: Phase,
    since: Stopwatch,
    spent: BTreeMap<&'static str, Seconds>,
    pub(crate) cpu_in_tasks: f64,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Seconds {
    wall_seconds: f64,
    cpu_seconds: f64,
}

#[derive(Clone)]
pub(crate) struct Stopwatch(Instant, f64);

#[derive(Serialize)]
pub struct Timings {
    timings: BTreeMap<&'static str, Seconds>,
    /// This process's, outside tasks.
    coordinator_cpu_seconds: f64,
}

/// The process's; or of an analysis that has a pool of threads to itself, that pool's.
pub(crate) fn cpu_seconds() -> f64 {
    let read = |clock| {
        let time = clock_gettime(clock);
        time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
    };
    match rayon::current_thread_index() {
        Some(_) => rayon::broadcast(|_| read(ClockId::ThreadCPUTime)).into_iter().sum(),
        None => read(ClockId::ProcessCPUTime),
    }
}

impl Stopwatch {
    pub fn start() -> Self {
        Self(Instant::now(), cpu_seconds())
    }

    /// The time so far, in so many equal parts.
    pub fn share(&self, parts: usize) -> Seconds {
        Seconds {
            wall_seconds: self.0.elapsed().as_secs_f64() / parts as f64,
            cpu_seconds: (cpu_seconds() - self.1) / parts as f64,
        }
    }
}

impl Clock {
    pub(crate) fn start() -> Self {
        let since = Stopwatch::start();
        Self { phase: Phase::Read, since, spent: BTreeMap::new(), cpu_in_tasks: 0.0 }
    }

    /// Charges the present phase with some time, in the place of what has passed since it was last charged.
    pub(crate) fn charge(&mut self, seconds: Seconds) {
        let spent = self.spent.entry(self.phase.name()).or_default();
        spent.wall_seconds += seconds.wall_seconds;
        spent.cpu_seconds += seconds.cpu_seconds;
        self.since = Stopwatch::start();
    }

    pub(crate) fn enter(&mut self, phase: Phase) {
        self.charge(self.since.share(1));
        self.phase = phase;
    }

    pub fn stop(mut self) -> Timings {
        self.enter(self.phase);
        let total: f64 = self.spent.values().map(|seconds| seconds.cpu_seconds).sum();
        Timings { timings: self.spent, coordinator_cpu_seconds: total - self.cpu_in_tasks }
    }
}
