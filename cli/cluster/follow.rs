//! Shows a job's progress until it ends, and downloads its results: of several traits, each as it finishes.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, Write},
    path::{Component, Path},
    time::Duration,
};

use fineloci_analysis::Digest;
use fineloci_output::folder::OutputFolder;
use fineloci_proto::{
    is_transient,
    v1::{
        DownloadRequest, Event, FilePiece, Job, TraitOutcome, WatchRequest, event::Kind, job::State,
    },
};
use fineloci_tasks::Progress;
use tonic::{Code, Status};

use super::{client::Client, view};
use crate::{
    closing, failure::Failure, machine::allowed_memory, output::OutputArgs,
    progress::ProgressDisplay, results,
};

const RECONNECT_PAUSE: Duration = Duration::from_millis(500);

/// Where a job's results go. Only the job itself says whether it has one result or several.
pub struct Download {
    output: OutputArgs,
    skip_done: bool,
    /// For a single result.
    whole: OutputFolder,
    /// The folders of the traits that have been dealt with.
    ended: HashSet<String>,
    /// Why some of them could not be had. The others are still worth having.
    losses: Vec<String>,
}

impl Download {
    pub fn stage(output: OutputArgs, names: &[&str], skip_done: bool) -> Result<Self, Failure> {
        Ok(Self {
            whole: output.stage(names)?,
            output,
            skip_done,
            ended: HashSet::new(),
            losses: Vec::new(),
        })
    }
}

/// Why an attempt to follow a job ended early.
enum Interruption {
    Call(Status),
    Here(Failure),
}

impl From<Status> for Interruption {
    fn from(status: Status) -> Self {
        Self::Call(status)
    }
}

impl From<Failure> for Interruption {
    fn from(failure: Failure) -> Self {
        Self::Here(failure)
    }
}

/// Outlasts any outage of the coordinator.
pub async fn fetch(
    client: &mut Client,
    mut follower: Follower,
    mut download: Download,
    json: bool,
) -> Result<(), Failure> {
    let id = follower.id;
    let job = loop {
        match follower.attempt(client, &mut download, json).await {
            Ok(job) => break job,
            Err(Interruption::Call(status)) if is_transient(&status) => {
                follower.wait("lost the coordinator, and dialling it again")
            }
            Err(Interruption::Call(status)) => return Err(status.into()),
            Err(Interruption::Here(failure)) => return Err(failure),
        }
        tokio::time::sleep(RECONNECT_PAUSE).await;
        client.reconnect().await?;
    };
    drop(follower);
    let results = has_one_result(&job).then(|| download.whole.commit()).transpose()?;
    if job.finished_traits().next().is_some() {
        results::list_traits(&download.output.out, allowed_memory(), !json)?;
    }
    if json {
        view::print_json(&view::job_json(&job))?;
    }
    if !download.losses.is_empty() {
        return Err(Failure::other(download.losses.join("\n")));
    }
    match results {
        Some(_) if json => Ok(()),
        Some(results) => closing::print(&results),
        None if job.state() == State::Done => Ok(()),
        None if job.state() == State::Failed => {
            Err(Failure::new(job.bad_input, format!("job {id} failed: {}", job.error)))
        }
        None => Err(Failure::other(format!("job {id} was cancelled"))),
    }
}

fn has_one_result(job: &Job) -> bool {
    job.state() == State::Done && job.traits.is_empty()
}

/// What has been shown, so that nothing is shown twice.
pub struct Follower {
    id: u64,
    /// Tells the job from a later one of its ID, which a coordinator that lost its store might give.
    submitted: Option<u64>,
    display: ProgressDisplay,
    events: Vec<Event>,
    tasks_done: u64,
    waiting: String,
}

impl Follower {
    pub fn of(job: &Job) -> Self {
        Self { submitted: Some(job.submitted), ..Self::new(job.id) }
    }

    pub fn new(id: u64) -> Self {
        Self {
            id,
            submitted: None,
            display: ProgressDisplay::new(),
            events: Vec::new(),
            tasks_done: 0,
            waiting: String::new(),
        }
    }

    async fn attempt(
        &mut self,
        client: &mut Client,
        download: &mut Download,
        json: bool,
    ) -> Result<Job, Interruption> {
        let after = self.events.last().map_or(0, |event| event.time);
        let request = WatchRequest { id: self.id, after, new_traits_only: true };
        let mut updates = client.jobs.watch(request).await?.into_inner();
        while let Some(job) = updates.message().await? {
            if *self.submitted.get_or_insert(job.submitted) != job.submitted {
                let lost = format!("the coordinator has lost job {}; submit it again", self.id);
                return Err(Failure::other(lost).into());
            }
            self.show(&job);
            for outcome in &job.traits {
                if !download.ended.contains(&outcome.folder) {
                    match self.take_trait(client, outcome, download, json).await {
                        Err(Interruption::Call(status)) if status.code() == Code::DataLoss => {
                            download.losses.push(status.message().to_owned());
                        }
                        taken => taken?,
                    }
                    download.ended.insert(outcome.folder.clone());
                }
            }
            if has_one_result(&job) {
                save(client, self.id, "", download.whole.staging()).await?;
            }
            if job.has_ended() {
                return Ok(Job { events: std::mem::take(&mut self.events), ..job });
            }
        }
        Err(Status::unavailable("it is stopping").into())
    }

    async fn take_trait(
        &self,
        client: &mut Client,
        outcome: &TraitOutcome,
        download: &Download,
        json: bool,
    ) -> Result<(), Interruption> {
        if !outcome.error.is_empty() {
            results::warn_of_failure(outcome, &self.display);
            return Ok(());
        }
        if !is_inside(&outcome.folder) {
            return Err(Failure::other(format!(
                "the coordinator names a folder {:?}",
                outcome.folder
            ))
            .into());
        }
        let place = download.output.inside(&outcome.folder);
        let digest = Digest(outcome.digest.clone());
        if download.skip_done && place.is_done(Some(&digest), &self.display)? {
            return Ok(());
        }
        let folder = OutputFolder::create(&place.out, place.overwrite, &["summary.json"])
            .map_err(results::advise_skipping(true))?;
        save(client, self.id, &outcome.folder, folder.staging()).await?;
        let folder = folder.commit().map_err(Failure::from)?;
        if !json {
            self.display.end();
            results::print_trait(&outcome.name, &folder)?;
        }
        Ok(())
    }

    pub fn show(&mut self, job: &Job) {
        for event in &job.events {
            self.events.push(event.clone());
            match &event.kind {
                Some(Kind::Begin(step)) => {
                    self.tasks_done = 0;
                    self.display.begin(&step.name, step.tasks.map(|tasks| tasks as usize));
                }
                Some(Kind::Note(line)) => self.display.note(line),
                Some(Kind::Detail(line)) => self.display.detail(line),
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

/// `part` is a trait's folder, or empty for the whole result.
async fn save(client: &mut Client, id: u64, part: &str, folder: &Path) -> Result<(), Status> {
    let mut pieces =
        client.jobs.download(DownloadRequest { id, folder: part.to_owned() }).await?.into_inner();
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

fn is_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

fn write(piece: &FilePiece, folder: &Path, is_first: bool) -> io::Result<()> {
    if !is_inside(&piece.path) {
        return Err(io::ErrorKind::InvalidFilename.into());
    }
    let path = folder.join(&piece.path);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let file = if is_first { File::create(path) } else { File::options().append(true).open(path) };
    file?.write_all(&piece.data)
}
