//! The finished steps of one job, in a database of its own: a large step then holds up no other
//! job, and deleting the file frees its space at once.

use std::{convert::Infallible, os::unix::fs::MetadataExt, path::Path, sync::Mutex};

use fineloci_tasks::wire;
use rusqlite::Connection;
use tracing::info;

use super::{ServiceError, lock, store::open_database};
use crate::{Checkpoints, Context, Error, cohort::Inputs};

/// SQLite takes no value over 1 GB, and copies each that it is given.
const PIECE: usize = 4 << 20;

/// The step that holds the size and date of each file that the other steps came from.
const STAMPS: &str = "input files";

const SCHEMA: &str = "CREATE TABLE pieces (step TEXT, number INTEGER, bytes BLOB NOT NULL, PRIMARY KEY (step, number)) STRICT;";

pub struct SavedSteps(Mutex<Connection>);

impl SavedSteps {
    pub fn open(path: &Path) -> Result<Self, ServiceError> {
        Ok(Self(Mutex::new(open_database(path, "PRAGMA page_size = 65536;", SCHEMA)?)))
    }

    /// Drops the steps if the job's files have changed since, so that no result mixes old and new.
    pub fn drop_if_stale(&self, inputs: &mut Inputs, context: &Context) -> Result<(), Error> {
        let mut stamps = Vec::new();
        let Ok(()) = inputs.map_paths(|path| {
            let file = context.root.resolve(path).ok().and_then(|real| real.metadata().ok());
            stamps.push(file.map(|file| (file.len(), file.mtime(), file.mtime_nsec())));
            Ok::<_, Infallible>(path.to_owned())
        });
        let stamps = wire::encode(&stamps)?;
        match self.load(STAMPS)? {
            Some(saved) if saved == stamps => return Ok(()),
            Some(_) => {
                context
                    .progress
                    .warn("the job's files changed while it was interrupted, so it starts over");
                lock(&self.0).execute("DELETE FROM pieces", []).map_err(failed)?;
            }
            None => {}
        }
        self.write(STAMPS, &stamps).map_err(failed)
    }

    fn read(&self, step: &str) -> rusqlite::Result<Option<Vec<u8>>> {
        let database = lock(&self.0);
        let mut query =
            database.prepare("SELECT bytes FROM pieces WHERE step = ? ORDER BY number")?;
        let mut rows = query.query([step])?;
        let mut bytes = None;
        while let Some(row) = rows.next()? {
            bytes.get_or_insert_with(Vec::new).extend_from_slice(row.get_ref(0)?.as_blob()?);
        }
        Ok(bytes)
    }

    fn write(&self, step: &str, bytes: &[u8]) -> rusqlite::Result<()> {
        let mut database = lock(&self.0);
        let change = database.transaction()?;
        change.execute("DELETE FROM pieces WHERE step = ?", [step])?;
        let pieces = bytes.chunks(PIECE).chain(bytes.is_empty().then_some(bytes));
        for (number, piece) in (0_i64..).zip(pieces) {
            change.execute("INSERT INTO pieces VALUES (?, ?, ?)", (step, number, piece))?;
        }
        change.commit()
    }
}

impl Checkpoints for SavedSteps {
    fn load(&self, step: &str) -> Result<Option<Vec<u8>>, Error> {
        self.read(step).map_err(failed)
    }

    fn save(&self, step: &str, bytes: &[u8]) -> Result<(), Error> {
        self.write(step, bytes).map_err(failed)?;
        info!(step, bytes = bytes.len(), "saved a checkpoint");
        Ok(())
    }
}

fn failed(error: rusqlite::Error) -> Error {
    Error::Checkpoint(error.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_of_any_size_are_kept_and_replaced_whole() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for size in [2 * PIECE + 5, PIECE, 3, 0] {
            let bytes: Vec<u8> = (0..size).map(|index| (index % 251) as u8).collect();
            SavedSteps::open(file.path()).unwrap().save("kinship", &bytes).unwrap();
            let reopened = SavedSteps::open(file.path()).unwrap();
            assert!(reopened.load("kinship").unwrap() == Some(bytes));
            assert!(reopened.load("screen").unwrap().is_none());
        }
    }
}
