//! Shows a job's progress until it ends, then downloads its results.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, Write},
    path::{Component, Path},
    time::Duration,
};

use fineloci_coordinator::{Progress, folder::OutputFolder};
use fineloci_proto::{
    is_transient,
    v1::{Event, FilePiece, Job, JobRequest, WatchRequest, event::Kind, job::State},
};
use tonic::Status;

use super::{client::Client, view};
use crate::{closing, failure::Failure, progress::ProgressDisplay};

const RECONNECT_PAUSE: Duration = Duration::from_millis(500);

/// Outlasts any outage of the coordinator.
pub async fn fetch(
    client: &mut Client,
    id: u64,
    folder: OutputFolder,
    json: bool,
) -> Result<(), Failure> {
    let mut follower = Follower {
        id,
        display: ProgressDisplay::new(),
        events: Vec::new(),
        tasks_done: 0,
        waiting: String::new(),
    };
    let job = loop {
        match follower.attempt(client, folder.staging()).await {
            Ok(job) => break job,
            Err(status) if is_transient(&status) => {
                follower.wait("lost the coordinator, and dialling it again")
            }
            Err(status) => return Err(status.into()),
        }
        tokio::time::sleep(RECONNECT_PAUSE).await;
        client.reconnect().await?;
    };
    drop(follower);
    let results = (job.state() == State::Done).then(|| folder.commit()).transpose()?;
    if json {
        view::print_json(&view::job_json(&job))?;
    }
    match results {
        Some(_) if json => Ok(()),
        Some(results) => closing::print(&results),
        None if job.state() == State::Failed => {
            Err(Failure::new(job.bad_input, format!("job {id} failed: {}", job.error)))
        }
        None => Err(Failure::other(format!("job {id} was cancelled"))),
    }
}

/// What has been shown, so that nothing is shown twice.
struct Follower {
    id: u64,
    display: ProgressDisplay,
    events: Vec<Event>,
    tasks_done: u64,
    waiting: String,
}

impl Follower {
    async fn attempt(&mut self, client: &mut Client, folder: &Path) -> Result<Job, Status> {
        let after = self.events.last().map_or(0, |event| event.time);
        let request = WatchRequest { id: self.id, after };
        let mut updates = client.jobs.watch(request).await?.into_inner();
        while let Some(job) = updates.message().await? {
            self.show(&job);
            if job.state() == State::Done {
                download(client, self.id, folder).await?;
            }
            if job.has_ended() {
                return Ok(Job { events: std::mem::take(&mut self.events), ..job });
            }
        }
        Err(Status::unavailable("it is stopping"))
    }

    fn show(&mut self, job: &Job) {
        for event in &job.events {
            self.events.push(event.clone());
            match &event.kind {
                Some(Kind::Begin(step)) => {
                    self.tasks_done = 0;
                    self.display.begin(&step.name, step.tasks.map(|tasks| tasks as usize));
                }
                Some(Kind::Note(line)) => self.display.note(line),
                Some(Kind::Warning(line)) => self.display.warn(line),
                None => {}
            }
        }
        while self.tasks_done < job.step.as_ref().map_or(0, |step| step.tasks_done) {
            self.tasks_done += 1;
            self.display.advance();
        }
        self.wait(&job.waiting);
    }

    fn wait(&mut self, reason: &str) {
        if !reason.is_empty() && reason != self.waiting {
            self.display.note(&format!("waiting: {reason}"));
        }
        reason.clone_into(&mut self.waiting);
    }
}

async fn download(client: &mut Client, id: u64, folder: &Path) -> Result<(), Status> {
    let mut pieces = client.jobs.download(JobRequest { id }).await?.into_inner();
    let mut begun = HashSet::new();
    while let Some(piece) = pieces.message().await? {
        write(&piece, folder, begun.insert(piece.path.clone())).map_err(|error| {
            Status::aborted(format!(
                "cannot save {}: {error}; the coordinator still has job {id}",
                piece.path
            ))
        })?;
    }
    Ok(())
}

fn write(piece: &FilePiece, folder: &Path, is_first: bool) -> io::Result<()> {
    if !Path::new(&piece.path).components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(io::ErrorKind::InvalidFilename.into());
    }
    let path = folder.join(&piece.path);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let file = if is_first { File::create(path) } else { File::options().append(true).open(path) };
    file?.write_all(&piece.data)
}
