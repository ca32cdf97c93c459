//! Keeps each of a job's traits as it ends, so that it can be fetched at once and is never done again.

use std::{
    collections::HashSet,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
};

use fineloci_analysis::{Checkpoints, Request, Trait};
use fineloci_output::{Destination, Error, folder::recorded_digest};
use fineloci_proto::v1::TraitOutcome;
use fineloci_tasks::Progress;

use super::{
    checkpoints::SavedSteps,
    job::Job,
    queue::Queue,
    result::StoredResult,
    run::{Failure, outcome},
};

pub struct TraitResults<'a> {
    queue: &'a Queue,
    job: &'a Job,
    steps: &'a SavedSteps,
}

/// It says that the trait's folder was made from the files and by the version that the job has now.
fn checkpoint(of: &Trait) -> String {
    format!("{}: finished", of.folder)
}

fn finished(of: &Trait, folder: &Path) -> TraitOutcome {
    let digest = recorded_digest(folder).map(|it| it.0).unwrap_or_default();
    TraitOutcome { digest, ..outcome(Some(of), Ok(String::new())) }
}

impl<'a> TraitResults<'a> {
    /// Lists the traits that an interrupted run finished, if they are still whole, and marks them as done.
    pub fn resume(
        queue: &'a Queue,
        job: &'a Job,
        steps: &'a SavedSteps,
        request: &mut Request,
    ) -> Result<Self, Failure> {
        let (results, mut kept) = (Self { queue, job, steps }, Vec::new());
        for of in request.traits() {
            let stored = results.stored(&of);
            let is_saved = steps.load(&checkpoint(&of)).map_err(Error::from)?.is_some();
            if is_saved && stored.send("", &|_| Ok(())).is_ok() {
                kept.push(finished(&of, &stored.folder()));
            }
        }
        let folders: HashSet<_> = kept.iter().map(|it| OsString::from(&it.folder)).collect();
        queue.state.start_result(job.id, |name| folders.contains(name))?;
        if let Some(phenotype) = request.inputs.phenotype.as_mut().filter(|_| !kept.is_empty()) {
            job.note(&format!("resumed after the {} traits that were finished", kept.len()));
            phenotype.done.extend(kept.iter().map(|it| it.name.clone()));
        }
        job.update(|status| status.traits = kept);
        Ok(results)
    }

    fn stored<'b>(&'b self, of: &'b Trait) -> StoredResult<'b> {
        StoredResult::new(&self.queue.state, &self.job.status.borrow(), &of.folder)
    }
}

impl Destination for TraitResults<'_> {
    type Folder = PathBuf;

    fn start(&self, of: &Trait) -> Result<PathBuf, Error> {
        let path = self.stored(of).folder();
        fs::create_dir(&path).map_err(|source| Error::Write { path: path.clone(), source })?;
        Ok(path)
    }

    fn finish(&self, of: &Trait, result: Result<PathBuf, Error>) -> Result<(), Error> {
        let ended = match result {
            Ok(path) => {
                let ended = finished(of, &path);
                let sealed = self.stored(of).seal().map_err(io::Error::other);
                sealed.map_err(|source| Error::Write { path, source })?;
                self.steps.save(&checkpoint(of), &[])?;
                ended
            }
            Err(error) => {
                // It may never have been made, and is never sent.
                let _ = fs::remove_dir_all(self.stored(of).folder());
                outcome(Some(of), Err(error))
            }
        };
        self.job.update(|status| status.traits.push(ended));
        Ok(())
    }
}
