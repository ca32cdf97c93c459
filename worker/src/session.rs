//! One stay in the cluster: keeps broadcasts, runs leased tasks and reports on them.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
    time::Duration,
};

use bytes::Bytes;
use fineloci_proto::{
    Connection,
    payload::{self, MAX_VALUE, Sender},
    v1::{Answer, Failure, Goodbye, Hello, Lease, Order, order, report, work_client::WorkClient},
};
use fineloci_tasks::{Broadcast, Phase, TaskError, Threads, catch_panic, wire};
use tonic::{Status, Streaming};
use tracing::{debug, info, info_span, warn};

use crate::batch;

/// How long a stopping worker waits for its goodbye to be heard.
const FAREWELL: Duration = Duration::from_secs(1);

/// A broadcast that its first task decodes, so that the connection's thread never waits.
type Input = Arc<LazyLock<Decoded, Box<dyn FnOnce() -> Decoded + Send>>>;
type Decoded = Result<Broadcast, TaskError>;

pub struct Session {
    _connection: Connection,
    orders: Streaming<Order>,
    reports: Sender<report::Kind>,
    broadcasts: HashMap<Bytes, Input>,
    local: Arc<Threads>,
}

pub enum Ending {
    Stopped,
    Broken(Status),
}

impl Session {
    pub async fn open(
        connection: Connection,
        name: &str,
        local: Arc<Threads>,
    ) -> Result<Self, Status> {
        let (reports, outgoing) = payload::channel();
        let threads = rayon::current_num_threads() as u32;
        let hello = Hello { version: fineloci_proto::version(), name: name.to_owned(), threads };
        let _ = reports.send((report::Kind::Hello(hello), Bytes::new()));
        let orders = WorkClient::new(connection.clone()).join(outgoing).await?.into_inner();
        Ok(Self { _connection: connection, orders, reports, broadcasts: HashMap::new(), local })
    }

    pub async fn serve(mut self, stop: impl Future<Output = ()>) -> Ending {
        tokio::select! {
            status = self.obey() => return Ending::Broken(status),
            () = stop => {}
        }
        info!("leaving the cluster");
        let _ = self.reports.send((report::Kind::Goodbye(Goodbye {}), Bytes::new()));
        let heard = async { while let Ok(Some(_)) = self.orders.message().await {} };
        let _ = tokio::time::timeout(FAREWELL, heard).await;
        Ending::Stopped
    }

    async fn obey(&mut self) -> Status {
        loop {
            match payload::receive(&mut self.orders).await {
                Ok(Some((order::Kind::Keep(keep), bytes))) => {
                    let decode = move || Broadcast::decode(&bytes).map_err(invalid);
                    // A copy, or the key would keep the whole receive buffer alive.
                    let hash = Bytes::copy_from_slice(&keep.hash);
                    self.broadcasts.insert(hash, Arc::new(LazyLock::new(Box::new(decode))));
                }
                Ok(Some((order::Kind::Forget(forget), _))) => {
                    self.broadcasts.remove(&forget.hash);
                }
                Ok(Some((order::Kind::Lease(lease), task))) => self.start(lease, task),
                Ok(None) => return Status::unavailable("it is stopping"),
                Err(status) => return status,
            }
        }
    }

    fn start(&self, lease: Lease, task: Bytes) {
        let inputs: Option<Vec<Input>> =
            lease.inputs.iter().map(|hash| self.broadcasts.get(hash).cloned()).collect();
        // Weak, so that the stream closes with the session, and tasks still queued are skipped.
        let (local, reports) = (self.local.clone(), self.reports.downgrade());
        rayon::spawn_fifo(move || {
            if reports.strong_count() == 0 {
                return;
            }
            let Lease { id, job, phase, task: index, attempt, .. } = lease;
            let _span = info_span!("task", job, %phase, index, attempt).entered();
            debug!("started");
            let outcome = catch_panic(|| run(&local, &phase, inputs, &task))
                .unwrap_or_else(|cause| Err(invalid(format!("a task crashed: {cause}"))));
            let report = match outcome {
                Ok(answer) => (report::Kind::Answer(Answer { lease: id }), answer.into()),
                Err(error) => (report::Kind::Failure(failure(id, error)), Bytes::new()),
            };
            debug!("finished");
            if let Some(reports) = reports.upgrade() {
                let _ = reports.send(report);
            }
        });
    }
}

fn run(
    local: &Threads,
    phase: &str,
    inputs: Option<Vec<Input>>,
    task: &[u8],
) -> Result<Vec<u8>, TaskError> {
    let inputs = inputs.ok_or_else(|| invalid("a task came before its broadcast"))?;
    // The session drops a broadcast when its job ends.
    let kept = Vec::from_iter(inputs.iter().map(Arc::downgrade));
    let inputs = inputs.into_iter().map(|it| Decoded::clone(&it)).collect::<Result<Vec<_>, _>>()?;
    let answer = match &inputs[..] {
        [brief] if phase == Phase::Batch.name() => {
            let traits: Vec<_> = wire::decode(task).map_err(invalid)?;
            let finished = batch::run(local, brief, &traits, &|| kept[0].strong_count() > 0);
            wire::encode(&finished.map_err(TaskError::Unsuited)?)
        }
        _ => wire::encode(&local.runner.run(&inputs, &wire::decode(task).map_err(invalid)?)?),
    };
    let answer = answer.map_err(invalid)?;
    payload::check_size(answer.len() as u64, MAX_VALUE).map_err(invalid)?;
    Ok(answer)
}

fn failure(lease: u64, error: TaskError) -> Failure {
    // Any other cause may quote the job's data, so only the job's owner hears it.
    match error {
        TaskError::Genotypes(_) => warn!("cannot work on this job: {error}"),
        TaskError::Unsuited(_) => info!("takes no whole traits of this job"),
        TaskError::Invalid(_) => warn!("failed"),
    }
    let retry_elsewhere = !matches!(error, TaskError::Invalid(_));
    Failure { lease, cause: error.to_string(), retry_elsewhere }
}

fn invalid(cause: impl ToString) -> TaskError {
    TaskError::Invalid(cause.to_string())
}
