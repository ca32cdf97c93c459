//! Where a job may read.

use std::path::{Path, PathBuf};

/// Turns the paths in a job into paths on this machine.
#[derive(Clone, Debug)]
pub enum DataRoot {
    /// Paths are the user's own.
    Anywhere,
    /// Paths are relative to this canonical folder, and must stay below it.
    Below(PathBuf),
}

#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error("{}: {source}", path.display())]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("{} is outside the data root", path.display())]
    Outside { path: PathBuf },
}

impl DataRoot {
    /// The file to open for `path`. Links are followed before the check.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf, PathError> {
        let Self::Below(root) = self else { return Ok(path.to_owned()) };
        let unreadable = |source| PathError::Unreadable { path: path.to_owned(), source };
        let real = root.join(path).canonicalize().map_err(unreadable)?;
        if real.starts_with(root) {
            Ok(real)
        } else {
            Err(PathError::Outside { path: path.to_owned() })
        }
    }
}
