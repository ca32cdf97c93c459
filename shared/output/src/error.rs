//! Why a result was not written.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::{StoredError, folder::FolderError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Analysis(#[from] fineloci_analysis::Error),
    #[error(transparent)]
    Folder(#[from] FolderError),
    #[error(transparent)]
    File(#[from] fineloci_tables::FileError),
    #[error(transparent)]
    Stored(#[from] StoredError),
    #[error(transparent)]
    Coloc(#[from] fineloci_coloc::Error),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
}

impl Error {
    /// Whether the user's files or flags are at fault (exit status 2).
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Analysis(error) => error.is_bad_input(),
            Self::Folder(error) => error.is_bad_input(),
            Self::File(_) | Self::Stored(_) | Self::Coloc(_) => true,
            Self::Write { .. } => false,
        }
    }
}

pub fn failed_at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    |source| Error::Write { path: path.to_owned(), source }
}

pub fn write_file(folder: &Path, name: &str, bytes: &[u8]) -> Result<(), Error> {
    let path = folder.join(name);
    fs::write(&path, bytes).map_err(failed_at(&path))
}
