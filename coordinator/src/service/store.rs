//! The queue on disk. A job is written when it is submitted and when it ends; one that has not
//! ended is queued again at the next start.

use std::path::{Path, PathBuf};

use fineloci_proto::v1;
use prost::Message;
use rusqlite::Connection;

use super::{JobId, ServiceError};

const SCHEMA_VERSION: u32 = 1;

const SCHEMA: &str = "
    CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, record BLOB NOT NULL) STRICT;
    CREATE TABLE requests (job INTEGER PRIMARY KEY, version TEXT NOT NULL, bytes BLOB NOT NULL) STRICT;
";

/// Opens or makes a database. It keeps a rollback journal, since WAL mode fails on NFS.
pub fn open_database(
    path: &Path,
    settings: &str,
    schema: &str,
) -> Result<Connection, ServiceError> {
    let database = Connection::open(path)?;
    // Nothing may spill into a temporary folder: it is not private, and a container may have none.
    database.execute_batch(&format!("PRAGMA temp_store = MEMORY; {settings}"))?;
    match database.pragma_query_value(None, "user_version", |row| row.get(0))? {
        0 => database.execute_batch(&format!(
            "BEGIN; {schema} PRAGMA user_version = {SCHEMA_VERSION}; COMMIT;"
        ))?,
        SCHEMA_VERSION => {}
        _ => return Err(ServiceError::Format(path.to_owned())),
    }
    Ok(database)
}

pub struct Store {
    database: Connection,
    path: PathBuf,
}

impl Store {
    pub fn open(path: PathBuf) -> Result<Self, ServiceError> {
        // Requests hold traits, so their bytes are overwritten when they go.
        let database = open_database(&path, "PRAGMA secure_delete = ON;", SCHEMA)?;
        Ok(Self { database, path })
    }

    pub fn jobs(&self) -> Result<Vec<v1::Job>, ServiceError> {
        let mut query = self.database.prepare("SELECT id, record FROM jobs")?;
        let rows = query.query_map([], |row| <(i64, Vec<u8>)>::try_from(row))?;
        rows.map(|row| {
            let (id, record) = row?;
            let job = v1::Job::decode(&record[..])
                .map_err(|_| ServiceError::Format(self.path.clone()))?;
            Ok(v1::Job { id: id as JobId, ..job })
        })
        .collect()
    }

    /// Returns an ID that no other job has had.
    pub fn add(&mut self, job: &v1::Job, request: &[u8]) -> Result<JobId, ServiceError> {
        let change = self.database.transaction()?;
        change.execute("INSERT INTO jobs (record) VALUES (?)", [job.encode_to_vec()])?;
        let id = change.last_insert_rowid();
        change.execute(
            "INSERT INTO requests VALUES (?, ?, ?)",
            (id, fineloci_proto::version(), request),
        )?;
        change.commit()?;
        Ok(id as JobId)
    }

    /// An unfinished job's request, after the version that it was submitted to.
    pub fn request(&self, job: JobId) -> Result<(String, Vec<u8>), ServiceError> {
        let query = "SELECT version, bytes FROM requests WHERE job = ?";
        Ok(self.database.query_row(query, [job as i64], |row| row.try_into())?)
    }

    pub fn end(&mut self, job: &v1::Job) -> Result<(), ServiceError> {
        let change = self.database.transaction()?;
        change.execute("DELETE FROM requests WHERE job = ?", [job.id as i64])?;
        change.execute(
            "UPDATE jobs SET record = ? WHERE id = ?",
            (job.encode_to_vec(), job.id as i64),
        )?;
        Ok(change.commit()?)
    }

    pub fn remove(&mut self, job: JobId) -> Result<(), ServiceError> {
        let change = self.database.transaction()?;
        change.execute("DELETE FROM requests WHERE job = ?", [job as i64])?;
        change.execute("DELETE FROM jobs WHERE id = ?", [job as i64])?;
        Ok(change.commit()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ended_job_keeps_its_record_and_loses_its_traits_and_ids_are_not_reused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("jobs.sqlite");
        let holds_traits =
            || std::fs::read(&path).unwrap().windows(6).any(|bytes| bytes == b"traits");
        let mut store = Store::open(path.clone()).unwrap();
        let id = store.add(&v1::Job::default(), &b"traits".repeat(10_000)).unwrap();
        assert!(holds_traits());
        let ended = v1::Job { id, error: "why".into(), ..v1::Job::default() };
        store.end(&ended).unwrap();
        assert!(!holds_traits());

        let mut store = Store::open(path.clone()).unwrap();
        assert_eq!(store.jobs().unwrap(), [ended]);
        store.remove(id).unwrap();
        assert_eq!(store.add(&v1::Job::default(), b"").unwrap(), id + 1);
    }

    #[test]
    fn a_store_of_another_version_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        Connection::open(file.path()).unwrap().pragma_update(None, "user_version", 99).unwrap();
        assert!(matches!(Store::open(file.path().to_owned()), Err(ServiceError::Format(_))));
    }
}
