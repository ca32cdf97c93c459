//! An output folder that appears whole or not at all.
//!
//! Files are written to a hidden staging folder on the same file system, and synced and moved into
//! place at the end. Each result lists its own files in a manifest, and only those are ever replaced.

pub mod durable;
mod manifest;

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard},
};

use fineloci_tasks::lock;
use tempfile::TempDir;

pub(crate) use self::manifest::MANIFEST;
use self::manifest::Manifest;
pub use self::manifest::{files_in, record_digest, recorded_digest};

/// Readers take this file as the sign of a whole result, so it leaves first and arrives last.
pub(crate) const SUMMARY: &str = "summary.json";

/// The staging folders of this process. Held while a result moves, so that no signal can split one.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("{} already holds a result; give --overwrite to replace it, or another --out", .0.display())]
    EarlierResult(PathBuf),
    #[error("{} is in the way, and is no part of an earlier result; move it, or give another --out", .0.display())]
    InTheWay(PathBuf),
    #[error("--overwrite would remove {}, which is an input; give another --out", .0.display())]
    Input(PathBuf),
    #[error("{} is damaged or from a newer fineloci; give another --out", .0.display())]
    Manifest(PathBuf),
    #[error("cannot use {} as the output folder: {source}", path.display())]
    Unusable { path: PathBuf, source: io::Error },
    #[error("cannot move the result into {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("{cause}. The finished result is kept in {}", kept.display())]
    Late { cause: Box<FolderError>, kept: PathBuf },
}

impl FolderError {
    /// Whether the user's choice of folder is at fault (exit status 2).
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Write { .. } | Self::Late { .. })
    }
}

/// A result being written. Dropping it without [`commit`](Self::commit) leaves nothing behind.
pub struct OutputFolder {
    destination: PathBuf,
    overwrite: bool,
    /// Holds `staging`, and the earlier result's files while they are replaced.
    workspace: TempDir,
    staging: PathBuf,
}

impl OutputFolder {
    /// Checks, before the long work, that the files `names` can be put in `destination`.
    pub fn create(
        destination: &Path,
        overwrite: bool,
        names: &[&str],
    ) -> Result<Self, FolderError> {
        let unusable = |source| FolderError::Unusable { path: destination.to_owned(), source };
        let nearest = Self::check(destination, overwrite, names)?;
        let mut unfinished = unfinished();
        let workspace = tempfile::Builder::new()
            .prefix(".fineloci-partial-")
            .tempdir_in(nearest)
            .map_err(unusable)?;
        let staging = workspace.path().join("new");
        fs::create_dir(&staging).map_err(unusable)?;
        unfinished.push(workspace.path().to_owned());
        Ok(Self { destination: destination.to_owned(), overwrite, workspace, staging })
    }

    /// What [`create`](Self::create) checks, with nothing written. Returns the nearest folder that exists.
    pub fn check(
        destination: &Path,
        overwrite: bool,
        names: &[&str],
    ) -> Result<PathBuf, FolderError> {
        let unusable = |source| FolderError::Unusable { path: destination.to_owned(), source };
        let absolute = std::path::absolute(destination).map_err(unusable)?;
        let nearest = absolute.ancestors().find(|path| exists(path)).unwrap_or(&absolute);
        if !nearest.is_dir() {
            return Err(unusable(io::ErrorKind::NotADirectory.into()));
        }
        replaced_files(destination, overwrite, names)?;
        Ok(nearest.to_owned())
    }

    /// Whether `destination` holds a whole result.
    pub fn is_finished(destination: &Path) -> bool {
        [MANIFEST, SUMMARY].iter().all(|name| destination.join(name).is_file())
    }

    /// Refuses to replace an earlier result that holds one of `inputs`.
    pub fn spare(&self, inputs: &[&Path]) -> Result<(), FolderError> {
        Self::spare_in(&self.destination, inputs)
    }

    /// As [`spare`](Self::spare), before a result is begun.
    pub fn spare_in(destination: &Path, inputs: &[&Path]) -> Result<(), FolderError> {
        let inputs: Vec<_> = inputs.iter().filter_map(|path| path.canonicalize().ok()).collect();
        for name in earlier_files(destination)? {
            let path = destination.join(name);
            if path.canonicalize().is_ok_and(|real| inputs.contains(&real)) {
                return Err(FolderError::Input(path));
            }
        }
        Ok(())
    }

    /// The empty folder to write into.
    pub fn staging(&self) -> &Path {
        &self.staging
    }

    /// Puts the result in place and on the disk, and returns where that is.
    pub fn commit(mut self) -> Result<PathBuf, FolderError> {
        let failed = |source| FolderError::Write { path: self.destination.clone(), source };
        let manifest = Manifest::write(&self.staging, recorded_digest(&self.staging));
        let new: Vec<_> = manifest.map_err(failed)?.into_names().collect();
        durable::sync_tree(&self.staging).map_err(failed)?;

        let mut unfinished = unfinished();
        let moved = replaced_files(&self.destination, self.overwrite, &new)
            .and_then(|old| self.replace(&old, &new).map_err(failed));
        if let Err(cause) = moved {
            // Something changed the destination during the work, which may have taken hours.
            unfinished.retain(|path| path != self.workspace.path());
            self.workspace.disable_cleanup(true);
            return Err(FolderError::Late { cause: Box::new(cause), kept: self.staging.clone() });
        }
        Ok(self.destination.clone())
    }

    fn replace(&self, old: &[PathBuf], new: &[PathBuf]) -> io::Result<()> {
        let destination = &std::path::absolute(&self.destination)?;
        if !exists(destination) {
            return self.move_all(&[(self.staging.clone(), destination.clone())]);
        }
        let retired = self.workspace.path().join("old");
        let leaving = old.iter().rev().map(|name| (destination.join(name), retired.join(name)));
        let arriving = new.iter().map(|name| (self.staging.join(name), destination.join(name)));
        self.move_all(&leaving.chain(arriving).collect::<Vec<_>>())?;
        // Subfolders of the earlier result go too, unless something is still in them.
        let subfolders = old.iter().flat_map(|name| name.ancestors().skip(1));
        for name in subfolders.filter(|name| !name.as_os_str().is_empty()) {
            let _ = fs::remove_dir(destination.join(name));
        }
        Ok(())
    }

    /// Makes all the moves or none. The first and the last are those that unmake and make a whole
    /// result, so the disk has the first before any other, and all others before the last.
    fn move_all(&self, moves: &[(PathBuf, PathBuf)]) -> io::Result<()> {
        let top = self.workspace.path().parent().unwrap_or(self.workspace.path());
        let (mut done, mut unsynced) = (0, BTreeSet::new());
        let moved = moves.iter().try_for_each(|(from, to)| {
            to.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::rename(from, to)?;
            done += 1;
            let folders = [from, to].into_iter().flat_map(|path| path.ancestors().skip(1));
            unsynced.extend(
                folders.filter(|it| it.starts_with(top) && !it.starts_with(self.workspace.path())),
            );
            match done == 1 || done + 1 >= moves.len() {
                true => {
                    std::mem::take(&mut unsynced).into_iter().try_for_each(durable::sync_folder)
                }
                false => Ok(()),
            }
        });
        if moved.is_err() {
            moves[..done].iter().rev().try_for_each(|(from, to)| fs::rename(to, from))?;
        }
        moved
    }
}

impl AsRef<Path> for OutputFolder {
    fn as_ref(&self) -> &Path {
        self.staging()
    }
}

impl Drop for OutputFolder {
    fn drop(&mut self) {
        let mut unfinished = unfinished();
        if let Some(index) = unfinished.iter().position(|path| path == self.workspace.path()) {
            let _ = fs::remove_dir_all(unfinished.swap_remove(index));
        }
    }
}

/// Removes every staging folder, then calls `exit` while no result can be committed.
pub fn discard_unfinished(exit: impl FnOnce()) {
    let unfinished = unfinished();
    for path in unfinished.iter() {
        // Other threads may still be adding files.
        let _ = (0..10).any(|_| fs::remove_dir_all(path).is_ok());
    }
    exit();
}

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    lock(&UNFINISHED)
}

/// Unlike [`Path::exists`], true of a dangling link.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The files that must go for `new` to take their place, if they may.
fn replaced_files(
    folder: &Path,
    overwrite: bool,
    new: &[impl AsRef<Path>],
) -> Result<Vec<PathBuf>, FolderError> {
    let old = earlier_files(folder)?;
    if !overwrite && old.iter().any(|name| name != MANIFEST) {
        return Err(FolderError::EarlierResult(folder.to_owned()));
    }
    let foreign =
        |name: &&Path| exists(&folder.join(name)) && !old.iter().any(|own| own.starts_with(name));
    match new.iter().map(AsRef::as_ref).find(foreign) {
        Some(name) => Err(FolderError::InTheWay(folder.join(name))),
        None => Ok(old),
    }
}

/// What is left of the result in `folder`, its manifest first.
fn earlier_files(folder: &Path) -> Result<Vec<PathBuf>, FolderError> {
    let names = Manifest::read(folder)?.into_iter().flat_map(Manifest::into_names);
    Ok(names.filter(|name| folder.join(name).is_file()).collect())
}
