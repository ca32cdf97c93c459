//! The hidden file in which a result lists its own files, and says what it was made from.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

use fineloci_analysis::Digest;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::{FolderError, SUMMARY};

pub const MANIFEST: &str = ".fineloci-files.json";
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format_version: u32,
    /// In the order that they should arrive.
    files: Vec<PathBuf>,
    /// Absent from what `--skip-done` is not for, and from the results of fineloci 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    digest: Option<Digest>,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Option<Self>, FolderError> {
        let path = folder.join(MANIFEST);
        let unusable = |source| FolderError::Unusable { path: folder.to_owned(), source };
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(unusable)?,
        };
        let stays_inside =
            |name: &PathBuf| name.components().all(|part| matches!(part, Component::Normal(_)));
        let manifest = serde_json::from_slice::<Self>(&bytes)
            .ok()
            .filter(|it| it.format_version == FORMAT_VERSION && it.files.iter().all(stays_inside));
        manifest.map(Some).ok_or(FolderError::Manifest(path))
    }

    /// Lists what is in `folder` now.
    pub fn write(folder: &Path, digest: Option<Digest>) -> io::Result<Self> {
        let mut files = files_in(folder)?;
        files.retain(|name| name != MANIFEST);
        files.sort_by_key(|name| name.ends_with(SUMMARY));
        let manifest = Self { format_version: FORMAT_VERSION, files, digest };
        fs::write(folder.join(MANIFEST), serde_json::to_vec_pretty(&manifest)?)?;
        Ok(manifest)
    }

    /// Its own name, and then those that it lists.
    pub fn into_names(self) -> impl Iterator<Item = PathBuf> {
        [MANIFEST.into()].into_iter().chain(self.files)
    }
}

/// That of the result in `folder`, if it has one.
pub fn recorded_digest(folder: &Path) -> Option<Digest> {
    Manifest::read(folder).ok()??.digest
}

/// Called when the result's files are all in `folder`.
pub fn record_digest(folder: &Path, digest: Option<&Digest>) -> io::Result<()> {
    Manifest::write(folder, digest.cloned()).map(drop)
}

/// Every file at any depth, by its path from `folder`, in order.
pub fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.path().strip_prefix(folder).map_err(io::Error::other)?.to_owned());
        }
    }
    Ok(files)
}
