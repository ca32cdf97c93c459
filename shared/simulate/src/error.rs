//! Why nothing was simulated.

use std::{
    fmt::Display,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use fineloci_genotypes::GenotypeError;
use fineloci_tables::FileError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The settings are out of range, or do not fit each other or the genotypes.
    #[error("{0}")]
    Design(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Genotypes(#[from] GenotypeError),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: std::io::Error },
}

impl Error {
    /// Whether the user's files or flags are at fault.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Write { .. })
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(std::io::Error) -> Self {
        |source| Self::Write { path: path.to_owned(), source }
    }
}

pub(crate) fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Design(message())) }
}

pub(crate) fn within<T: PartialOrd + Display>(
    flag: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), Error> {
    require(range.contains(&value), || {
        format!("{flag} is {value}, but must be from {} to {}", range.start(), range.end())
    })
}
