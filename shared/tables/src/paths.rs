//! The files that share a prefix.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// A PLINK 1 file set.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlinkPaths {
    pub bed: PathBuf,
    pub bim: PathBuf,
    pub fam: PathBuf,
}

impl PlinkPaths {
    /// From the prefix, or the name of any of the three files.
    pub fn new(prefix_or_file: &Path) -> Self {
        let [bed, bim, fam] = siblings(prefix_or_file, [".bed", ".bim", ".fam"]);
        Self { bed, bim, fam }
    }
}

/// A dense kinship matrix in GCTA's binary format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GctaPaths {
    pub matrix: PathBuf,
    pub ids: PathBuf,
}

pub(crate) const GCTA_ENDINGS: [&str; 3] = [".grm.bin", ".grm.id", ".grm.N.bin"];

impl GctaPaths {
    /// From the prefix, or the name of any of its files.
    pub fn new(prefix_or_file: &Path) -> Self {
        let [matrix, ids, _] = siblings(prefix_or_file, GCTA_ENDINGS);
        Self { matrix, ids }
    }
}

/// Endings are appended, since a prefix may itself hold dots.
pub(crate) fn siblings<const N: usize>(path: &Path, endings: [&str; N]) -> [PathBuf; N] {
    let stripped =
        path.to_str().and_then(|name| endings.iter().find_map(|end| name.strip_suffix(end)));
    let prefix = stripped.map_or(path, Path::new);
    endings.map(|ending| {
        let mut name = prefix.as_os_str().to_owned();
        name.push(ending);
        name.into()
    })
}
