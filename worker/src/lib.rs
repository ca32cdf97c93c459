//! Dials the coordinator and works for it, again and again, until told to stop.

mod batch;
mod session;

use std::{io, path::PathBuf, pin::pin, sync::Arc, time::Duration};

use fineloci_proto::{AccessError, Target, is_transient};
use fineloci_tasks::{DataRoot, PathError, Threads};
use session::{Ending, Session};
use tonic::Status;
use tracing::{info, warn};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub struct Settings {
    pub target: Target,
    pub name: String,
    /// Where this machine sees the data root, if not where the coordinator does.
    pub data_root: Option<PathBuf>,
    /// Bytes for whole traits, and for the genotypes that are kept between tasks.
    pub memory: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    #[error(transparent)]
    Access(#[from] AccessError),
    #[error("cannot open the data root {0}; --data-root says where this machine sees it")]
    DataRoot(#[from] PathError),
    #[error("the coordinator refused this worker: {0}")]
    Refused(String),
    #[error("lost the coordinator: {0}")]
    Disconnected(String),
}

impl From<Status> for WorkerError {
    fn from(status: Status) -> Self {
        let variant = if is_transient(&status) { Self::Disconnected } else { Self::Refused };
        variant(status.message().to_owned())
    }
}

impl WorkerError {
    fn may_pass(&self) -> bool {
        match self {
            Self::Access(AccessError::Unreadable { source, .. }) => {
                matches!(
                    source.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::StaleNetworkFileHandle
                )
            }
            Self::Access(AccessError::Unreachable { .. }) | Self::Disconnected(_) => true,
            _ => false,
        }
    }
}

/// Runs the coordinator's tasks on the global rayon pool until `stop`. It waits for an access file
/// or a coordinator that is not there, and fails only where waiting cannot help.
pub async fn work(settings: &Settings, stop: impl Future<Output = ()>) -> Result<(), WorkerError> {
    let mut stop = pin!(stop);
    let mut runner = None;
    let mut pause = FIRST_PAUSE;
    let mut last_complaint = String::new();
    loop {
        let joined = tokio::select! {
            joined = join(settings, &mut runner) => joined,
            () = &mut stop => return Ok(()),
        };
        let error = match joined {
            Ok(session) => {
                (pause, last_complaint) = (FIRST_PAUSE, String::new());
                match session.serve(&mut stop).await {
                    Ending::Stopped => return Ok(()),
                    Ending::Broken(status) => status.into(),
                }
            }
            Err(error) => error,
        };
        if !error.may_pass() {
            return Err(error);
        }
        if last_complaint != error.to_string() {
            last_complaint = error.to_string();
            warn!("{error}; trying again");
        }
        if tokio::time::timeout(pause, &mut stop).await.is_ok() {
            return Ok(());
        }
        pause = (pause * 3 / 2).min(LONGEST_PAUSE);
    }
}

/// The runner outlives sessions, so that its genotypes do, for as long as the data root stays.
async fn join(
    settings: &Settings,
    kept: &mut Option<(PathBuf, Arc<Threads>)>,
) -> Result<Session, WorkerError> {
    let access = settings.target.read()?;
    let folder = settings.data_root.clone().unwrap_or_else(|| access.data_root.clone());
    let runner = match kept {
        Some((kept_folder, runner)) if *kept_folder == folder => runner.clone(),
        _ => {
            let runner = Threads::within(DataRoot::below(&folder)?, settings.memory);
            kept.insert((folder, Arc::new(runner))).1.clone()
        }
    };
    let session = Session::open(access.connect().await?, &settings.name, runner).await?;
    info!(name = settings.name, "joined the coordinator at {}", access.address);
    Ok(session)
}
