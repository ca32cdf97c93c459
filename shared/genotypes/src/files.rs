//! The open files of a [`Source`], and what has been decoded of them.
//!
//! A run of records is decoded when one of its rows is first wanted, for everyone in the file, and
//! is kept in scratch. Whoever needs few of its rows can have just those decoded. All who open
//! the same files in one process share this, while any of them lives.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError, Weak},
};

use fineloci_formats::{FormatError, Index, Row};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    GenotypeError, Mapping, Part, STRIP, Source, Stamp, block::padded_bytes, scratch::Scratch,
    subset::STEP,
};

pub(crate) const BED_HEADER: [u8; 3] = [0x6c, 0x1b, 0x01];
const CHECKED_BYTES: usize = 1 << 24;
/// Rows are gathered until they take this much, and then written to scratch.
const WRITTEN_BYTES: usize = 1 << 20;

static OPEN: Mutex<Vec<Weak<Files>>> = Mutex::new(Vec::new());

pub(crate) struct Files {
    files: Vec<OpenFile>,
    scratch: Scratch,
}

struct OpenFile {
    part: Part,
    map: Arc<Mapping>,
    checksums: Vec<OnceLock<u64>>,
    runs: Vec<Run>,
}

#[derive(Default)]
struct Run {
    rows: OnceLock<Vec<OnceLock<Decoded>>>,
    decoding: Mutex<()>,
}

struct Decoded {
    map: Arc<Mapping>,
    start: u32,
    has_dosages: bool,
}

/// One variant of everyone in its file.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub map: &'a Arc<Mapping>,
    pub start: usize,
    pub has_dosages: bool,
}

impl Files {
    pub fn open(source: &Source, locations: &[PathBuf]) -> Result<Arc<Self>, GenotypeError> {
        let files = source.parts.iter().zip(locations).map(|(part, it)| OpenFile::new(part, it));
        let files: Vec<_> = files.collect::<Result<_, _>>()?;
        fn keys(files: &[OpenFile]) -> impl Iterator<Item = (Option<&Stamp>, &Part)> {
            files.iter().map(|file| (file.map.stamp(), &file.part))
        }
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|it| it.strong_count() > 0);
        let is_same = |it: &Arc<Self>| keys(&it.files).eq(keys(&files)) && it.check().is_ok();
        if let Some(same) = open.iter().filter_map(Weak::upgrade).find(is_same) {
            return Ok(same);
        }
        let this = Arc::new(Self { files, scratch: Scratch::default() });
        if source.parts.iter().any(|part| part.index.is_some()) {
            // A folder that cannot be used should show before any long work.
            this.scratch.keep(&[])?;
        }
        open.push(Arc::downgrade(&this));
        Ok(this)
    }

    /// Fails if any file has changed since it was opened.
    pub fn check(&self) -> Result<(), GenotypeError> {
        self.files.iter().try_for_each(|file| file.map.check())
    }

    /// The same, of all that this process has open of these files.
    pub fn check_open(source: &Source) -> Result<(), GenotypeError> {
        let open = OPEN.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let is_same = |it: &Arc<Self>| it.files.iter().map(|file| &file.part).eq(&source.parts);
        open.iter().filter_map(Weak::upgrade).filter(is_same).try_for_each(|it| it.check())
    }

    /// For each file, a checksum of each stretch.
    pub fn checksums(&self) -> Vec<Vec<u64>> {
        let of = |file: &OpenFile| {
            (0..file.checksums.len()).into_par_iter().map(|it| file.checksum(it)).collect()
        };
        self.files.iter().map(of).collect()
    }

    /// A row of one file, once the bytes that it comes from have been checked.
    pub fn row(
        &self,
        file: usize,
        row: u32,
        checksums: Option<&[u64]>,
    ) -> Result<Stored<'_>, GenotypeError> {
        let file = &self.files[file];
        let Some(index) = &file.part.index else {
            let length = file.part.samples.div_ceil(4);
            let start = BED_HEADER.len() + row as usize * length;
            file.check(start..start + length, checksums)?;
            return Ok(Stored { map: &file.map, start, has_dosages: false });
        };
        let (run, place) = index.find(row);
        file.check(index.bytes(run), checksums)?;
        let slots = file.slots(index, run);
        if slots[place].get().is_none() {
            self.decode(file, index, run, (0..slots.len()).collect())?;
        }
        let Decoded { map, start, has_dosages } = slots[place].wait();
        Ok(Stored { map, start: *start as usize, has_dosages: *has_dosages })
    }

    /// Decodes these ascending rows of one file, without the rest of their runs.
    pub fn decode_only(
        &self,
        file: usize,
        rows: &[u32],
        checksums: Option<&[u64]>,
    ) -> Result<(), GenotypeError> {
        let file = &self.files[file];
        // A file of one run is small, or can only be read from its start: once is enough.
        let Some(index) = file.part.index.as_ref().filter(|it| it.runs() > 1) else {
            return Ok(());
        };
        by_run(index, rows).try_for_each(|(run, places)| {
            file.check(index.bytes(run), checksums)?;
            self.decode(file, index, run, places)
        })
    }

    /// For each person of one file, how many of these ascending rows give them a single allele.
    pub fn count_haploid(&self, file: usize, rows: &[u32]) -> Result<Vec<u32>, GenotypeError> {
        let file = &self.files[file];
        let mut counts = vec![0; file.part.samples];
        let Some(index) = &file.part.index else { return Ok(counts) };
        for (run, places) in by_run(index, rows) {
            let count = &mut |_: Row, people: &[u32]| {
                people.iter().for_each(|&person| counts[person as usize] += 1);
            };
            index.decode(&file.map, run, &places, count).map_err(|it| file.damaged(it))?;
        }
        Ok(counts)
    }

    /// Fills the slots at these places of a run.
    fn decode(
        &self,
        file: &OpenFile,
        index: &Index,
        run: usize,
        mut places: Vec<usize>,
    ) -> Result<(), GenotypeError> {
        let _alone = file.runs[run].decoding.lock().unwrap_or_else(PoisonError::into_inner);
        let slots = file.slots(index, run);
        places.retain(|&place| slots[place].get().is_none());
        if places.is_empty() {
            return Ok(());
        }
        let people = file.part.samples;
        let mut writer = Writer {
            scratch: &self.scratch,
            bytes: Vec::new(),
            pending: Vec::new(),
            rows: Vec::new(),
        };
        let mut written = Ok(());
        let decoded = index.decode(&file.map, run, &places, &mut |row, _| {
            if written.is_ok() {
                written = match row {
                    Row::Calls(calls) => writer.push(calls, padded_bytes(people), false),
                    Row::Dosages(dosages) => {
                        let length = 2 * (people + STEP).next_multiple_of(STRIP / 8);
                        writer.push(bytemuck::cast_slice(dosages), length, true)
                    }
                };
            }
        });
        written?;
        decoded.map_err(|error| file.damaged(error))?;
        writer.flush()?;
        for (place, row) in places.into_iter().zip(writer.rows) {
            slots[place].get_or_init(|| row);
        }
        Ok(())
    }
}

/// Each run that holds some of these ascending rows, with their places in it.
fn by_run(index: &Index, rows: &[u32]) -> impl Iterator<Item = (usize, Vec<usize>)> {
    let mut found = rows.iter().map(|&row| index.find(row)).peekable();
    std::iter::from_fn(move || {
        let run = found.peek()?.0;
        let places = std::iter::from_fn(|| found.next_if(|it| it.0 == run).map(|it| it.1));
        Some((run, places.collect()))
    })
}

struct Writer<'a> {
    scratch: &'a Scratch,
    bytes: Vec<u8>,
    /// Where each row starts in `bytes`, and whether it has dosages.
    pending: Vec<(usize, bool)>,
    rows: Vec<Decoded>,
}

impl Writer<'_> {
    fn push(
        &mut self,
        row: &[u8],
        padded_length: usize,
        has_dosages: bool,
    ) -> Result<(), GenotypeError> {
        let start = self.bytes.len();
        self.pending.push((start, has_dosages));
        self.bytes.extend(row);
        self.bytes.resize(start + padded_length, 0);
        if self.bytes.len() < WRITTEN_BYTES { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<(), GenotypeError> {
        let (map, first) = self.scratch.keep(&self.bytes)?;
        self.bytes.clear();
        self.rows.extend(self.pending.drain(..).map(|(start, has_dosages)| Decoded {
            map: map.clone(),
            start: (first + start) as u32,
            has_dosages,
        }));
        Ok(())
    }
}

impl OpenFile {
    fn new(part: &Part, location: &Path) -> Result<Self, GenotypeError> {
        let path = || part.path.clone();
        let unreadable = |source| GenotypeError::Unreadable { path: path(), source };
        let map = Mapping::new(&part.path, location).map_err(unreadable)?;
        let length = map.len() as u64;
        if length != part.bytes {
            return Err(GenotypeError::Size { path: path(), expected: part.bytes, actual: length });
        }
        if part.index.is_none() && !map.starts_with(&BED_HEADER) {
            return Err(GenotypeError::Header { path: path() });
        }
        let runs = part.index.as_ref().map_or(0, |index| index.runs());
        Ok(Self {
            part: part.clone(),
            checksums: vec![OnceLock::new(); map.len().div_ceil(CHECKED_BYTES)],
            runs: (0..runs).map(|_| Run::default()).collect(),
            map: map.into(),
        })
    }

    fn slots(&self, index: &Index, run: usize) -> &[OnceLock<Decoded>] {
        let empty = || (0..index.rows_in(run)).map(|_| OnceLock::new()).collect();
        self.runs[run].rows.get_or_init(empty)
    }

    fn damaged(&self, error: FormatError) -> GenotypeError {
        GenotypeError::Damaged(format!("{}: {error}", self.part.path.display()))
    }

    fn checksum(&self, stretch: usize) -> u64 {
        let bytes = &self.map[stretch * CHECKED_BYTES..];
        *self.checksums[stretch].get_or_init(|| xxh3_64(&bytes[..bytes.len().min(CHECKED_BYTES)]))
    }

    fn check(&self, bytes: Range<usize>, checksums: Option<&[u64]>) -> Result<(), GenotypeError> {
        let Some(checksums) = checksums else { return Ok(()) };
        let mut stretches =
            bytes.start / CHECKED_BYTES..bytes.end.min(self.map.len()).div_ceil(CHECKED_BYTES);
        if stretches.all(|stretch| checksums.get(stretch) == Some(&self.checksum(stretch))) {
            Ok(())
        } else {
            Err(GenotypeError::Differs { path: self.part.path.clone() })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_who_hold_a_file_open_share_what_is_decoded_of_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, [0x6c, 0x1b, 1, 0]).unwrap();
        let source = Source::whole(file.path(), 4, 1);
        let open = |source| Files::open(source, &[file.path().to_owned()]).unwrap();
        let some = Source { sample_rows: vec![3, 1], ..source.clone() };
        assert!(Arc::ptr_eq(&open(&source), &open(&some)));
    }
}
