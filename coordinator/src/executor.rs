//! The executor of a cluster.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Arc, Mutex, Weak},
    time::{Duration, Instant},
};

use bytes::Bytes;
use fineloci_cohort::Watch;
use fineloci_proto::payload::{MAX_VALUE, check_size};
use fineloci_tasks::{
    Answer, Broadcast, ContentHash, Encoded, Executor, Phase, Stage, StageError, Task, wire,
};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    hub::{EncodedStage, Hub},
    job::Job,
    lock,
};

/// How long a job waits for an answer before it looks whether its files have changed, which would
/// make every worker refuse it.
const PATIENCE: Duration = Duration::from_secs(1);

/// Runs one job's tasks on the workers.
pub struct Workers<'a> {
    pub hub: &'a Hub,
    pub job: &'a Job,
    watch: Watch,
    /// Workers keep a broadcast for as long as the analysis does.
    alive: Mutex<HashMap<ContentHash, Weak<Encoded>>>,
}

impl<'a> Workers<'a> {
    pub fn new(hub: &'a Hub, job: &'a Job, watch: Watch) -> Self {
        Self { hub, job, watch, alive: Mutex::default() }
    }

    fn encode(&self, broadcast: &Broadcast) -> Result<Arc<Encoded>, StageError> {
        let encoded = broadcast.encoded().map_err(failed)?;
        check_size(encoded.bytes.len() as u64, MAX_VALUE).map_err(failed)?;
        lock(&self.alive).insert(encoded.hash, Arc::downgrade(&encoded));
        Ok(encoded)
    }

    fn release_dropped(&self) {
        let mut alive = lock(&self.alive);
        alive.retain(|_, encoded| encoded.strong_count() > 0);
        self.hub.release(self.job.id, |hash| !alive.contains_key(hash));
    }

    /// Gives `take` each task's place and answer as it comes, until that fails.
    pub fn each<A: DeserializeOwned, E>(
        &self,
        phase: Phase,
        inputs: &[Broadcast],
        tasks: &[impl Serialize],
        shards: &[Option<u64>],
        mut take: impl FnMut(usize, A) -> Result<(), E>,
    ) -> Result<Result<(), E>, StageError> {
        let started = Instant::now();
        let encode_task = |task| wire::encode(task).map(Bytes::from).map_err(failed);
        let work = EncodedStage {
            phase,
            inputs: inputs.iter().map(|input| self.encode(input)).collect::<Result<_, _>>()?,
            tasks: tasks.iter().map(encode_task).collect::<Result<_, _>>()?,
        };
        self.release_dropped();
        let (open, mut answer_bytes) = (self.hub.open(self.job.id, work, shards)?, 0);
        for _ in tasks {
            let (index, bytes) = loop {
                match open.next_answer(PATIENCE) {
                    Some(outcome) => break outcome?,
                    None => self.watch.check().map_err(failed)?,
                }
            };
            answer_bytes += bytes.len() as u64;
            if let Err(error) = take(index, wire::decode(&bytes).map_err(failed)?) {
                return Ok(Err(error));
            }
        }
        self.job.count(phase, |totals| {
            totals.stages += 1;
            totals.tasks += tasks.len() as u64;
            totals.seconds += started.elapsed().as_secs_f64();
            totals.answer_bytes += answer_bytes;
        });
        Ok(Ok(()))
    }
}

impl Executor for Workers<'_> {
    fn map(&self, stage: Stage, finished: &(dyn Fn() + Sync)) -> Result<Vec<Answer>, StageError> {
        let shards: Vec<_> = stage.tasks.iter().map(Task::shard).collect();
        let mut answers: Vec<Option<Answer>> = stage.tasks.iter().map(|_| None).collect();
        let Ok(()) =
            self.each(stage.phase, &stage.inputs, &stage.tasks, &shards, |index, answer| {
                answers[index] = Some(answer);
                finished();
                Ok::<_, Infallible>(())
            })?;
        Ok(answers.into_iter().flatten().collect())
    }

    fn is_remote(&self) -> bool {
        true
    }
}

fn failed(cause: impl ToString) -> StageError {
    StageError::Failed(cause.to_string())
}
