//! Where a job may read.

use std::path::{Component, Path, PathBuf};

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
    pub fn below(folder: &Path) -> Result<Self, PathError> {
        folder.canonicalize().map(Self::Below).map_err(|source| unreadable(folder, source))
    }

    /// The file to open for `path`. Links are followed before the check.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf, PathError> {
        let Self::Below(root) = self else { return Ok(path.to_owned()) };
        let outside = || PathError::Outside { path: path.to_owned() };
        // Refused unseen, so that the answer does not tell which files exist outside.
        if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(outside());
        }
        let real = root.join(path).canonicalize().map_err(|source| unreadable(path, source))?;
        if !real.starts_with(root) {
            return Err(outside());
        }
        // Opening a pipe would hold a service up for good.
        if !real.is_file() {
            return Err(unreadable(path, std::io::Error::other("not a regular file")));
        }
        Ok(real)
    }

    /// What a job calls `path`, a path on this machine that need not exist; `None` if it is outside.
    pub fn relative(&self, path: &Path) -> Option<PathBuf> {
        let Self::Below(root) = self else { return Some(path.to_owned()) };
        let path = std::path::absolute(path).ok()?;
        let (known, mut real) =
            path.ancestors().find_map(|known| Some((known, known.canonicalize().ok()?)))?;
        for part in path.strip_prefix(known).ok()?.components() {
            match part {
                Component::ParentDir => _ = real.pop(),
                name => real.push(name),
            }
        }
        Some(real.strip_prefix(root).ok()?.to_owned())
    }
}

fn unreadable(path: &Path, source: std::io::Error) -> PathError {
    PathError::Unreadable { path: path.to_owned(), source }
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;

    #[test]
    fn nothing_outside_the_root_resolves() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for name in ["data/a.bed", "data-2/a.bed"] {
            fs::create_dir(top.join(name).parent().unwrap()).unwrap();
            fs::write(top.join(name), "").unwrap();
        }
        symlink("a.bed", top.join("data/inward.bed")).unwrap();
        symlink("../data-2", top.join("data/outward")).unwrap();
        symlink("data", top.join("alias")).unwrap();
        let root = DataRoot::below(&top.join("alias")).unwrap();

        assert_eq!(root.resolve("./inward.bed".as_ref()).unwrap(), top.join("data/a.bed"));
        for path in [
            "outward/a.bed".into(),
            "../data-2/a.bed".into(),
            "../absent".into(),
            top.join("data-2/a.bed"),
        ] {
            assert!(matches!(root.resolve(&path), Err(PathError::Outside { .. })), "{path:?}");
        }
        assert!(root.resolve(".".as_ref()).is_err());
        assert_eq!(root.relative(&top.join("alias/new/b.bed")), Some("new/b.bed".into()));
        assert_eq!(root.relative(&top.join("new/../data/b.bed")), Some("b.bed".into()));
        assert_eq!(root.relative(&top.join("data/outward/a.bed")), None);
    }
}
