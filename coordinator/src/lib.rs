//! The coordinator as a service: a durable queue of jobs, whose tasks run on gRPC workers.
//!
//! `jobs_rpc` feeds the `queue`, which runs each analysis on a thread of its own. The analysis maps
//! its stages through an `executor`, and the `hub` carries out what the `scheduler` decides, over the
//! streams of `work_rpc`.

mod batches;
mod checkpoints;
mod credentials;
mod database;
mod encoding;
mod error;
mod executor;
mod hub;
mod job;
mod jobs_rpc;
mod link_rpc;
mod queue;
mod result;
mod run;
mod scheduler;
mod state;
mod store;
mod traits;
mod work_rpc;

use std::{net::SocketAddr, path::PathBuf, pin::pin, sync::Arc, time::Duration};

use credentials::{Credentials, Role};
pub use error::ServiceError;
use fineloci_proto::{
    DESCRIPTORS, FRAME, WINDOW,
    v1::{jobs_server::JobsServer, link_server::LinkServer, work_server::WorkServer},
};
use fineloci_tasks::{DataRoot, lock};
use hub::Hub;
use jobs_rpc::JobsRpc;
use link_rpc::LinkRpc;
use queue::Queue;
use state::State;
use tokio::sync::oneshot;
use tonic::{
    Status,
    service::{Routes, interceptor::InterceptedService},
    transport::{Server, ServerTlsConfig, server::TcpIncoming},
};
use tracing::info;
use work_rpc::WorkRpc;

pub use self::{
    encoding::encode_request,
    run::{Failure, outcome},
};

type JobId = u64;

/// How long a stopping coordinator waits for its connections to close.
const GRACE: Duration = Duration::from_secs(2);

pub struct Settings {
    pub listen: SocketAddr,
    /// The `host` or `host:port` that the access files give.
    pub advertise: String,
    pub state: PathBuf,
    pub data_root: PathBuf,
    /// Where to write `worker.toml`, if not in the state folder.
    pub worker_access: Option<PathBuf>,
    /// How many jobs run at once. They share `memory` equally.
    pub jobs: usize,
    /// The most jobs that may be queued or running.
    pub max_queue: usize,
    /// How long a worker may stay silent, and the least time that it has for a task.
    pub worker_timeout: Duration,
    pub memory: u64,
}

/// Serves until `stop`. Unfinished jobs carry on from their checkpoints at the next start.
pub async fn serve(settings: Settings, stop: impl Future<Output = ()>) -> Result<(), ServiceError> {
    let root = DataRoot::below(&settings.data_root)?;
    let state = State::open(&settings.state, &root)?;
    let credentials = Credentials::load_or_create(&state)?;
    let unbound = |source| ServiceError::Listen { address: settings.listen, source };
    let incoming = TcpIncoming::bind(settings.listen).map_err(unbound)?.with_nodelay(Some(true));
    let bound = incoming.local_addr().map_err(unbound)?;

    let hub = Arc::new(Hub::new(settings.worker_timeout));
    let queue = Arc::new(Queue::open(state, root, hub.clone(), &settings)?);
    let tls =
        ServerTlsConfig::new().identity(credentials.identity()).timeout(settings.worker_timeout);
    let (close, closed) = oneshot::channel();
    let mut server = pin!(
        Server::builder()
            .tls_config(tls)?
            .initial_stream_window_size(WINDOW)
            .initial_connection_window_size(WINDOW)
            .max_frame_size(FRAME)
            .http2_keepalive_interval(Some(settings.worker_timeout / 3))
            .http2_keepalive_timeout(Some(settings.worker_timeout * 2 / 3))
            .add_routes(routes(&credentials, &queue, &hub)?)
            .serve_with_incoming_shutdown(incoming, async { closed.await.unwrap_or(()) })
    );
    let access = credentials.publish(&settings, bound.port(), &queue.state, &queue.root)?;
    info!("listening on {bound}; clients need {}", access.display());

    tokio::select! {
        served = &mut server => return Ok(served?),
        () = queue.schedule() => {}
        () = stop => {}
    }
    info!("stopping");
    hub.close();
    let _ = close.send(());
    let _ = tokio::time::timeout(GRACE, server).await;
    Ok(())
}

fn routes(
    credentials: &Credentials,
    queue: &Arc<Queue>,
    hub: &Arc<Hub>,
) -> Result<Routes, ServiceError> {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let (_, health) = tonic_health::server::health_reporter();
    let anyone = || credentials.guard(Role::Worker);
    Ok(Routes::new(health)
        .add_service(InterceptedService::new(reflection().build_v1()?, anyone()))
        .add_service(InterceptedService::new(reflection().build_v1alpha()?, anyone()))
        .add_service(LinkServer::with_interceptor(LinkRpc(hub.clone()), anyone()))
        .add_service(WorkServer::with_interceptor(WorkRpc(hub.clone()), anyone()))
        .add_service(JobsServer::with_interceptor(
            JobsRpc::new(queue.clone()),
            credentials.guard(Role::Client),
        )))
}

fn check_version(theirs: &str) -> Result<(), Status> {
    let ours = fineloci_proto::version();
    if theirs == ours {
        return Ok(());
    }
    Err(Status::failed_precondition(format!(
        "this is fineloci {theirs} and the coordinator is {ours}; use one version throughout"
    )))
}

/// Names are shown in logs and on other users' terminals.
fn check_name(name: &str) -> Result<(), Status> {
    if (1..=200).contains(&name.chars().count()) && !name.contains(char::is_control) {
        return Ok(());
    }
    Err(Status::invalid_argument("a name has 1 to 200 characters, and no control characters"))
}
