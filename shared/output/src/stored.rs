//! Reads finished result folders, of this release or an earlier one.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use fineloci_coloc::Table;
use fineloci_tables::{Fault, FileError, TextFile};
use indexmap::IndexMap;
use serde_json::Value;

use crate::{
    folder::SUMMARY,
    tables::{BAYES_FACTORS, SCORE_WEIGHTS},
};

#[derive(Debug, thiserror::Error)]
pub enum StoredError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{} is not as fineloci wrote it: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("{} holds no result of `run`, and nor do the folders in it", .0.display())]
    NoResult(PathBuf),
    #[error("{} has no Bayes factors; give a result of `run`, from fineloci 0.2.0 or later", .0.display())]
    NoBayesFactors(PathBuf),
    #[error("{} has no weights; give the result of `run` or `effects` for one trait", .0.display())]
    NoWeights(PathBuf),
    #[error("{} has positions on {}, and {} on {}; lift one over", .0.display(), .1, .2.display(), .3)]
    Builds(PathBuf, String, PathBuf, String),
    #[error("{} is the only trait; give a second result, or a table of Bayes factors", .0.display())]
    OneTrait(PathBuf),
}

/// A row of a table, by its columns' names.
pub(crate) type Record = IndexMap<String, String>;

#[derive(Default)]
pub struct SignalTable {
    pub columns: Vec<String>,
    pub rows: Vec<Record>,
}

pub struct StoredResult {
    pub folder: PathBuf,
    pub summary: Value,
}

fn damaged<E: ToString>(path: &Path) -> impl FnOnce(E) -> StoredError {
    |cause| StoredError::Damaged { path: path.to_owned(), cause: cause.to_string() }
}

impl StoredResult {
    pub fn open(folder: &Path) -> Result<Self, StoredError> {
        let path = folder.join(SUMMARY);
        let summary =
            serde_json::from_slice(&TextFile::read(&path)?.bytes).map_err(damaged(&path))?;
        Ok(Self { folder: folder.to_owned(), summary })
    }

    /// Those of the traits in `folder`, by their folders' names.
    pub(crate) fn inside(folder: &Path) -> Result<Vec<Self>, StoredError> {
        let unreadable = |error| FileError::new(folder.display(), Fault::Unreadable(error));
        let entries = fs::read_dir(folder).map_err(unreadable)?.map(|it| Ok(it?.path()));
        let mut folders = entries.collect::<Result<Vec<_>, _>>().map_err(unreadable)?;
        folders.retain(|it| it.join(SUMMARY).is_file());
        folders.sort();
        let mut results = folders.iter().map(|it| Self::open(it)).collect::<Result<Vec<_>, _>>()?;
        results.retain(|it| it.summary["trait"].is_string() && !it.is_molecular());
        Ok(results)
    }

    /// The one in `folder`, or else those of `run` in the folders of its traits.
    pub(crate) fn all(folder: &Path) -> Result<Vec<Self>, StoredError> {
        if folder.join(SUMMARY).is_file() {
            return Ok(vec![Self::open(folder)?]);
        }
        let mut results = Self::inside(folder)?;
        results.retain(|it| it.summary["analysis"] == "run");
        if results.is_empty() { Err(StoredError::NoResult(folder.into())) } else { Ok(results) }
    }

    /// Whether it is of `--pheno-bed`.
    pub fn is_molecular(&self) -> bool {
        self.summary["traits"].is_number()
    }

    /// `signals.tsv`, if its analysis looks for signals.
    pub fn signals(&self) -> Result<Option<SignalTable>, StoredError> {
        if self.summary["analysis"] != "run" {
            return Ok(None);
        }
        let path = self.folder.join("signals.tsv");
        let file = TextFile::read(&path)?;
        let mut reader =
            csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).from_reader(&file.bytes[..]);
        let columns = reader.headers().map_err(damaged(&path))?.iter().map(str::to_owned).collect();
        let rows = reader.deserialize().collect::<Result<_, _>>().map_err(damaged(&path))?;
        Ok(Some(SignalTable { columns, rows }))
    }

    /// The table that `score` takes. A `run` of an earlier release has only its leads' effects.
    pub fn weights(folder: &Path) -> Result<PathBuf, StoredError> {
        let tables = [SCORE_WEIGHTS, "weights.tsv"].map(|name| folder.join(name));
        tables.into_iter().find(|it| it.is_file()).ok_or(StoredError::NoWeights(folder.into()))
    }

    pub(crate) fn bayes_factors(&self) -> Result<Table, StoredError> {
        let path = self.folder.join(BAYES_FACTORS);
        if self.is_molecular() {
            return Ok(Table { path, numbers: None });
        }
        let Some(signals) = self.signals()?.filter(|_| path.is_file()) else {
            return Err(StoredError::NoBayesFactors(self.folder.clone()));
        };
        let mut loci = BTreeMap::<usize, Vec<usize>>::new();
        for row in signals.rows {
            let number = |name| row.get(name).map_or("", String::as_str).parse();
            let numbers = number("locus").and_then(|locus| Ok((locus, number("signal")?)));
            let (locus, signal) = numbers.map_err(damaged(&self.folder.join("signals.tsv")))?;
            loci.entry(locus).or_default().push(signal);
        }
        Ok(Table { path, numbers: Some(loci.into_values().collect()) })
    }
}
