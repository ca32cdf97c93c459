//! A task's broadcasts, and the genotypes that they name.
//!
//! Open files and kept blocks hang on their broadcast, so they last exactly as long as the job does.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use fineloci_genotypes::{Block, Columns, Counts, GenotypeError, Genotypes, ImputingProxy, Source};

use crate::{Blocks, Broadcast, DataRoot, FileRow, ImputingProxies, Input, TaskError, Vectors};

pub struct Inputs<'a> {
    pub broadcasts: &'a [Broadcast],
    pub root: &'a DataRoot,
    pub spare_memory: &'a Arc<AtomicU64>,
}

/// A genotype file whose errors are a task's.
pub struct File(Genotypes);

impl File {
    pub fn block(&self, rows: &[FileRow]) -> Result<Block, TaskError> {
        self.0.block(FileRow::numbers(rows)).map_err(unusable)
    }

    /// For the people at these rows of the first file.
    pub fn among(&self, people: Vec<u32>) -> Result<Self, TaskError> {
        self.0.among(people).map(Self).map_err(unusable)
    }

    /// Of the people at these places alone.
    pub fn block_among(&self, rows: &[FileRow], people: &[usize]) -> Result<Block, TaskError> {
        self.among(people.iter().map(|&it| self.0.source().sample_rows[it]).collect())?.block(rows)
    }

    pub fn counts(&self, row: FileRow) -> Result<Counts, TaskError> {
        self.0.counts(row.0).map_err(unusable)
    }

    /// Visits a run of rows at a time. A damaged record is an answer, since it is the user's to mend and no
    /// other worker can help.
    pub fn first_read(
        &self,
        rows: &[FileRow],
        mut visit: impl FnMut(&Genotypes, &[u32]) -> Result<(), GenotypeError>,
    ) -> Result<Result<(), String>, TaskError> {
        let read = FileRow::numbers(rows).chunks(self.run()).try_for_each(|rows| {
            self.0.decode_only(rows)?;
            visit(&self.0, rows)
        });
        match read {
            Err(GenotypeError::Damaged(damage)) => Ok(Err(damage)),
            read => read.map(Ok).map_err(unusable),
        }
    }

    pub fn proxies(
        &self,
        task: &ImputingProxies,
    ) -> Result<Vec<(u32, Vec<ImputingProxy>)>, TaskError> {
        self.0
            .find_proxies(FileRow::numbers(&task.rows), task.own.clone(), ImputingProxies::REACH)
            .map_err(unusable)
    }

    pub fn samples(&self) -> usize {
        self.0.samples()
    }

    /// So many rows stay in the cache.
    pub fn run(&self) -> usize {
        ((1 << 21) / self.samples().max(1)).clamp(64, 256).next_multiple_of(4)
    }

    /// Calls `work` on each run of rows, and joins its results.
    pub fn map_blocks<T, I: IntoIterator<Item = T>>(
        &self,
        rows: &[FileRow],
        mut work: impl FnMut(&Block) -> I,
    ) -> Result<Vec<T>, TaskError> {
        let mut results = Vec::with_capacity(rows.len());
        for rows in rows.chunks(self.run()) {
            results.extend(work(&self.block(rows)?));
        }
        Ok(results)
    }
}

pub struct OpenBlocks {
    pub file: File,
    kept: Vec<OnceLock<Arc<Block>>>,
    spare_memory: Arc<AtomicU64>,
}

impl OpenBlocks {
    pub fn block(&self, layout: &Blocks, index: usize) -> Result<Arc<Block>, TaskError> {
        let (rows, slot) = layout
            .blocks
            .get(index)
            .zip(self.kept.get(index))
            .ok_or_else(|| missing("block of variants"))?;
        if let Some(block) = slot.get() {
            return Ok(block.clone());
        }
        let block = Arc::new(self.file.block(rows)?);
        let bytes = block.owned_bytes() as u64;
        let has_room = self
            .spare_memory
            .try_update(Relaxed, Relaxed, |spare| spare.checked_sub(bytes))
            .is_ok();
        if has_room && slot.set(block.clone()).is_err() {
            self.spare_memory.fetch_add(bytes, Relaxed);
        }
        Ok(block)
    }
}

impl Drop for OpenBlocks {
    fn drop(&mut self) {
        let bytes: usize =
            self.kept.iter().filter_map(OnceLock::get).map(|block| block.owned_bytes()).sum();
        self.spare_memory.fetch_add(bytes as u64, Relaxed);
    }
}

fn unusable(error: impl ToString) -> TaskError {
    TaskError::Genotypes(error.to_string())
}

fn missing(what: &str) -> TaskError {
    TaskError::Invalid(format!("the task lacks its {what}"))
}

impl Inputs<'_> {
    fn find<T: Input>(&self) -> Result<(&T, &Broadcast), TaskError> {
        let found = self
            .broadcasts
            .iter()
            .find_map(|broadcast| Some((T::of(broadcast.value())?, broadcast)));
        found.ok_or_else(|| missing(std::any::type_name::<T>()))
    }

    pub fn get<T: Input>(&self) -> Result<&T, TaskError> {
        Ok(self.find()?.0)
    }

    pub fn vectors(&self, batch: usize) -> Result<&Columns, TaskError> {
        self.get::<Vectors>()?.0.get(batch).ok_or_else(|| missing("batch of vectors"))
    }

    /// A broadcast value with what `derive` made of it, the first time that it was asked for.
    pub fn derived<T: Input, D: Send + Sync + 'static>(
        &self,
        derive: impl FnOnce(&T) -> Result<D, TaskError>,
    ) -> Result<(&T, &D), TaskError> {
        let (value, broadcast) = self.find::<T>()?;
        let derived =
            broadcast.derived(|| derive(value)).ok_or_else(|| missing("derived input"))?;
        Ok((value, derived.as_ref().map_err(Clone::clone)?))
    }

    pub fn file(&self) -> Result<&File, TaskError> {
        Ok(self.derived(|source| self.open(source))?.1)
    }

    pub fn blocks(&self) -> Result<(&Blocks, &OpenBlocks), TaskError> {
        self.derived(|layout: &Blocks| {
            let kept = vec![OnceLock::new(); layout.blocks.len()];
            Ok(OpenBlocks {
                file: self.open(&layout.source)?,
                kept,
                spare_memory: self.spare_memory.clone(),
            })
        })
    }

    /// A task's outcome, unless a file changed under it. That fails the job, since earlier answers
    /// may be as void.
    pub fn unless_changed<T>(&self, outcome: Result<T, TaskError>) -> Result<T, TaskError> {
        let checked = match outcome {
            // The job's next trait opens the file anew, and would take it for a stale copy.
            Err(TaskError::Genotypes(_)) => {
                let layout = self.get().map(|layout: &Blocks| &layout.source);
                self.get().into_iter().chain(layout).try_for_each(Source::check_open)
            }
            _ => {
                let layout = self.blocks().map(|(_, open)| &open.file);
                self.file().into_iter().chain(layout).try_for_each(|file| file.0.check_unchanged())
            }
        };
        checked.map_err(|error| TaskError::Invalid(error.to_string())).and(outcome)
    }

    fn open(&self, source: &Source) -> Result<File, TaskError> {
        let locations: Result<Vec<_>, _> = source.paths().map(|it| self.root.resolve(it)).collect();
        source.open_at(&locations.map_err(unusable)?).map(File).map_err(unusable)
    }
}
