//! How an analysis hands out tasks and keeps its finished steps.

use std::sync::{Mutex, MutexGuard};

use fineloci_tasks::{Broadcast, Phase, Progress, Question, Stage, StageError, lock, wire};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Clock, Context, Refusal, Result, batch::Seat, clock::cpu_seconds, warnings::Warnings};

/// Keeps an analysis within the memory allowed.
pub trait Budget: Sync {
    /// For so many variants together, as was not known when it began: those of a locus, or those that
    /// `effects` lays out in windows.
    fn make_room(&self, together: usize) -> Result<(), Refusal>;
}

pub struct Work<'a> {
    pub context: &'a Context<'a>,
    pub budget: Option<&'a dyn Budget>,
    /// Of a trait that shares its passes with a batch.
    pub seat: Option<&'a Seat<'a>>,
    pub warnings: Warnings<'a>,
    /// Keeps the checkpoints of a job's traits apart.
    owner: String,
    clock: Mutex<Clock>,
    /// Starts the name of each step and each checkpoint.
    scope: Mutex<String>,
    /// Follows that in the name of each step.
    iteration: Mutex<String>,
}

impl<'a> Work<'a> {
    /// `owner` names one of several traits.
    pub fn new(context: &'a Context<'a>, owner: Option<&str>) -> Self {
        let (owner, clock) = (label(owner), Mutex::new(Clock::start()));
        Self {
            context,
            budget: None,
            seat: None,
            warnings: Warnings::new(context.progress),
            owner,
            clock,
            scope: Mutex::default(),
            iteration: Mutex::default(),
        }
    }

    pub fn progress(&self) -> &dyn Progress {
        &self.warnings
    }

    pub fn clock(&self) -> MutexGuard<'_, Clock> {
        lock(&self.clock)
    }

    pub fn make_room(&self, together: usize) -> Result<(), Refusal> {
        self.budget.map_or(Ok(()), |budget| budget.make_room(together))
    }

    /// Names the iteration that later steps belong to, if any.
    pub fn set_iteration(&self, iteration: Option<&str>) {
        *lock(&self.iteration) = label(iteration);
    }

    /// Names the fold or chromosome that later steps belong to, if any.
    pub fn set_scope(&self, scope: Option<&str>) {
        *lock(&self.scope) = label(scope);
    }

    /// Charges what follows to `phase`, without telling the user.
    pub fn enter(&self, phase: Phase) {
        self.clock().enter(phase);
    }

    /// Begins a step of unknown length.
    pub fn begin(&self, phase: Phase, step: &str) {
        self.announce(phase, step, None);
    }

    fn announce(&self, phase: Phase, step: &str, tasks: Option<usize>) {
        self.enter(phase);
        self.progress()
            .begin(&format!("{}{}{step}", lock(&self.scope), lock(&self.iteration)), tasks);
    }

    /// Runs tasks within the current step.
    pub fn map<Q: Question>(
        &self,
        inputs: &[&Broadcast],
        tasks: impl IntoIterator<Item = Q>,
    ) -> Result<Vec<Q::Reply>> {
        self.gather(inputs, tasks, &|| ())
    }

    /// Runs tasks as a step of their own, with a bar.
    pub fn pass<Q: Question>(
        &self,
        phase: Phase,
        step: &str,
        inputs: &[&Broadcast],
        tasks: impl IntoIterator<Item = Q>,
    ) -> Result<Vec<Q::Reply>> {
        let tasks: Vec<_> = tasks.into_iter().collect();
        self.announce(phase, step, Some(tasks.len()));
        self.gather(inputs, tasks, &|| self.progress().advance())
    }

    fn gather<Q: Question>(
        &self,
        inputs: &[&Broadcast],
        tasks: impl IntoIterator<Item = Q>,
        finished: &(dyn Fn() + Sync),
    ) -> Result<Vec<Q::Reply>> {
        let tasks: Vec<_> = tasks.into_iter().map(Into::into).collect();
        if tasks.is_empty() {
            return Ok(Vec::new());
        }
        let stage = Stage {
            phase: self.clock().phase,
            inputs: inputs.iter().copied().cloned().collect(),
            tasks,
        };
        let before = cpu_seconds();
        let answers = self.context.executor.map(stage, finished)?;
        if !self.context.executor.is_remote() {
            self.clock().cpu_in_tasks += cpu_seconds() - before;
        }
        let replies = answers.into_iter().map(Q::reply).collect::<Option<_>>();
        Ok(replies
            .ok_or_else(|| StageError::Failed("a worker answered another kind of task".into()))?)
    }

    /// The result of a step: from the job's checkpoint if it got that far before, or else computed and kept.
    pub fn step<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(checkpoints) = self.context.checkpoints else { return compute() };
        let name = &format!("{}{}{name}", self.owner, lock(&self.scope));
        if let Some(bytes) = checkpoints.load(name)? {
            self.progress().note(&format!("resumed from the checkpoint: {name}"));
            let (result, warnings): (T, Vec<String>) = wire::decode(&bytes)?;
            self.warnings.recall(&warnings);
            return Ok(result);
        }
        let earlier = self.warnings.lines().len();
        let result = compute()?;
        checkpoints.save(name, &wire::encode(&(&result, &self.warnings.lines()[earlier..]))?)?;
        Ok(result)
    }
}

fn label(name: Option<&str>) -> String {
    name.map_or_else(String::new, |name| format!("{name}: "))
}
