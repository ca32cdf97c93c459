//! The coordinator's private folder.
//!
//! ```text
//! lock                           held by the coordinator that runs
//! credentials.toml               its key and tokens
//! access.toml, worker.toml       what clients and workers need
//! jobs.sqlite                    the queue
//! jobs/ID/checkpoints.sqlite     an unfinished job's steps
//! jobs/ID/result/                its files, whole once the queue says that it is done
//! jobs/ID/result/TRAIT/          those of one of several traits, whole once the job lists it
//! ```

use std::{
    ffi::OsStr,
    fs::{self, File, Permissions, TryLockError},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use fineloci_output::folder::durable;
use fineloci_tasks::DataRoot;
use tempfile::NamedTempFile;
use tracing::warn;

use super::{JobId, ServiceError};

pub struct State {
    folder: PathBuf,
    _lock: File,
}

impl State {
    pub fn open(folder: &Path, root: &DataRoot) -> Result<Self, ServiceError> {
        keep_outside(folder, root)?;
        let failed = ServiceError::file(folder);
        durable::create_folder(folder).map_err(&failed)?;
        let lock = folder.join("lock");
        let mut entries = fs::read_dir(folder).map_err(&failed)?.flatten();
        if entries.any(|entry| entry.file_name() != "lost+found") && !lock.exists() {
            return Err(ServiceError::ForeignFolder(folder.to_owned()));
        }
        fs::set_permissions(folder, Permissions::from_mode(0o700)).map_err(&failed)?;
        let lock = File::options().create(true).append(true).open(lock).map_err(&failed)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => ServiceError::Locked(folder.to_owned()),
            TryLockError::Error(error) => failed(error),
        })?;
        Ok(Self { folder: folder.to_owned(), _lock: lock })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn checkpoints(&self, job: JobId) -> PathBuf {
        self.job(job).join("checkpoints.sqlite")
    }

    pub fn result(&self, job: JobId) -> PathBuf {
        self.job(job).join("result")
    }

    pub fn job(&self, job: JobId) -> PathBuf {
        self.folder.join("jobs").join(job.to_string())
    }

    /// The jobs that have a folder. They may include some of a queue that was lost.
    pub fn jobs(&self) -> Vec<JobId> {
        let entries = fs::read_dir(self.folder.join("jobs")).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    }

    /// Makes the job's folder, which keeps its ID from other jobs if the queue is lost.
    pub fn reserve(&self, job: JobId) -> Result<(), ServiceError> {
        let folder = self.job(job);
        durable::create_folder(&folder).map_err(ServiceError::file(&folder))
    }

    /// The folder for a job's result, emptied of what an interrupted run left but for the traits that are kept.
    pub fn start_result(
        &self,
        job: JobId,
        is_kept: impl Fn(&OsStr) -> bool,
    ) -> Result<PathBuf, ServiceError> {
        let folder = self.result(job);
        let empty = || {
            fs::create_dir_all(&folder)?;
            for entry in fs::read_dir(&folder)? {
                match entry? {
                    entry if is_kept(&entry.file_name()) => (),
                    entry if entry.file_type()?.is_dir() => fs::remove_dir_all(entry.path())?,
                    entry => fs::remove_file(entry.path())?,
                }
            }
            Ok(())
        };
        empty().map_err(ServiceError::file(&folder))?;
        Ok(folder)
    }

    /// Makes a result, or one trait's, outlive a power cut, before the queue calls it done.
    pub fn sync(&self, folder: &Path) -> Result<(), ServiceError> {
        let synced =
            durable::sync_tree(folder).and_then(|()| durable::sync_above(folder, &self.folder));
        synced.map_err(ServiceError::file(folder))
    }

    /// Deletes everything of a job that has ended.
    pub fn delete(&self, job: JobId) -> Result<(), ServiceError> {
        let folder = self.job(job);
        unless_absent(fs::remove_dir_all(&folder)).map_err(ServiceError::file(&folder))
    }

    /// Deletes what a job that has ended no longer needs. The next start tries again.
    pub fn tidy(&self, job: JobId, keep_result: bool) {
        let deleted = match keep_result {
            true => delete_database(&self.checkpoints(job)),
            false => self.delete(job),
        };
        deleted.unwrap_or_else(|error| warn!("{error}"));
    }
}

/// With its journal, which a later database of that name would otherwise take for its own.
pub fn delete_database(path: &Path) -> Result<(), ServiceError> {
    let mut journal = path.as_os_str().to_owned();
    journal.push("-journal");
    [journal.as_ref(), path]
        .into_iter()
        .try_for_each(|path| unless_absent(fs::remove_file(path)).map_err(ServiceError::file(path)))
}

fn unless_absent(removed: io::Result<()>) -> io::Result<()> {
    removed
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Refuses a place for secrets, which need not exist yet, if jobs could read it.
pub fn keep_outside(path: &Path, root: &DataRoot) -> Result<(), ServiceError> {
    match root.relative(path) {
        Some(_) => Err(ServiceError::Exposed(path.to_owned())),
        None => Ok(()),
    }
}

/// Replaces a file at once with one that only its owner can read.
pub fn write_private(path: &Path, text: &str) -> Result<(), ServiceError> {
    // A coordinator must start on a full disk too, so that users can fetch and remove results.
    let is_private = path.metadata().is_ok_and(|file| file.permissions().mode() & 0o077 == 0);
    if is_private && fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let write = || {
        let folder = std::path::absolute(path)?.with_file_name("");
        let mut file = NamedTempFile::new_in(&folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        durable::sync_folder(&folder)
    };
    write().map_err(ServiceError::file(path))
}
