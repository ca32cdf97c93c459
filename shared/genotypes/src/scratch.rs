//! Private files that keep decoded genotypes. They have no name, so they go when the process does.

use std::{
    fs::File,
    io::{self, Write},
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use crate::{GenotypeError, Mapping};

const SEGMENT_BYTES: usize = 1 << 28;

static FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// Chooses the folder of this process's scratch files, before any is made.
pub fn set_scratch_folder(folder: PathBuf) {
    FOLDER.get_or_init(|| folder);
}

/// The segments that have room and that no thread is writing to. Threads would queue for a single file.
#[derive(Default)]
pub(crate) struct Scratch(Mutex<Vec<Segment>>);

struct Segment {
    file: File,
    map: Arc<Mapping>,
    filled: usize,
}

impl Segment {
    fn new(length: usize) -> io::Result<Self> {
        let file = tempfile::tempfile_in(scratch_folder())?;
        file.set_len(length as u64)?;
        let map = Mapping::private(&file)?;
        Ok(Self { file, map: map.into(), filled: 0 })
    }
}

pub fn scratch_folder() -> PathBuf {
    FOLDER.get().cloned().unwrap_or_else(std::env::temp_dir)
}

impl Scratch {
    /// Where `bytes` can be read from now on.
    pub fn keep(&self, bytes: &[u8]) -> Result<(Arc<Mapping>, usize), GenotypeError> {
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let failed = |source| GenotypeError::Scratch { folder: scratch_folder(), source };
        let segment = idle().pop().filter(|it| it.filled + bytes.len() <= it.map.len());
        let new = || Segment::new(SEGMENT_BYTES.max(bytes.len()));
        let mut segment = segment.map_or_else(new, Ok).map_err(failed)?;
        // Through the mapping, a full disk would be a signal and not an error.
        segment.file.write_all(bytes).map_err(failed)?;
        let place = (segment.map.clone(), segment.filled);
        segment.filled += bytes.len();
        idle().push(segment);
        Ok(place)
    }
}
