//! The genotype files of a cohort, as seen by the people analysed.

use std::{
    collections::BTreeMap,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use fineloci_formats::Index;
use fineloci_simd::{Isa, UnknownLevel};
use serde::{Deserialize, Serialize};

use crate::{
    Block, Change, Counts, HaploidCoding, Mapping, Ploidy,
    block::{Calls, padded_bytes},
    dosages::Dosages,
    files::{BED_HEADER, Files, Stored},
    ploidy::Copies,
    proxies::{self, ImputingProxy, Words},
    subset::{SPILL, Subset},
};

/// Names genotype files and the people to read from them. It holds no genotypes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// Rows are numbered through all of them.
    pub parts: Vec<Part>,
    /// Where each person analysed stands in the first file.
    pub sample_rows: Vec<u32>,
    pub fingerprint: Option<Fingerprint>,
    /// For some rows of hard calls, the rows that their missing calls are copied from, in turn.
    pub proxies: BTreeMap<u32, Vec<ImputingProxy>>,
    pub ploidy: Arc<Ploidy>,
}

/// One file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub path: PathBuf,
    pub bytes: u64,
    pub samples: usize,
    pub variants: usize,
    /// Absent for a `.bed`, which is read in place.
    pub index: Option<Arc<Index>>,
    /// Where each person of the first file stands in this one, unless that is the same place.
    pub order: Option<Arc<[Option<u32>]>>,
}

/// A checksum for each stretch of each file, so that a reader checks just what it reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint(Vec<Vec<u64>>);

#[derive(Debug, thiserror::Error)]
pub enum GenotypeError {
    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("{} has {actual} bytes, but its people and variants need {expected}", path.display())]
    Size { path: PathBuf, expected: u64, actual: u64 },
    #[error("{} does not start as a variant-major PLINK 1 .bed file does", path.display())]
    Header { path: PathBuf },
    #[error("{} differs from the file that the job was started with", path.display())]
    Differs { path: PathBuf },
    #[error(
        "{} {change} while the job ran, so the job has no result; start it again once the file is final",
        path.display()
    )]
    Changed { path: PathBuf, change: Change },
    #[error("{} has no variant {index}", path.display())]
    OutOfRange { path: PathBuf, index: u32 },
    #[error(
        "{} lacks {count} of the people analysed; list those whom every file has with --keep",
        path.display()
    )]
    PeopleLacking { path: PathBuf, count: usize },
    /// A record that no reader could decode.
    #[error("{0}")]
    Damaged(String),
    #[error(
        "cannot keep decoded genotypes in {}: {source}; name a folder with more room with --scratch",
        folder.display()
    )]
    Scratch { folder: PathBuf, source: std::io::Error },
    #[error(transparent)]
    Kernels(#[from] UnknownLevel),
}

/// An open [`Source`]. While it lives, this process decodes no record of its files twice.
pub struct Genotypes {
    source: Source,
    files: Arc<Files>,
    /// For each file, its first row and the people to take from it.
    parts: Vec<(u32, Subset)>,
    /// For each pattern of the ploidy.
    copies: Vec<Arc<Copies>>,
}

impl Source {
    /// Everyone in the first file.
    pub fn new(parts: Vec<Part>) -> Self {
        let sample_rows = (0..parts.first().map_or(0, |part| part.samples as u32)).collect();
        let (proxies, ploidy) = Default::default();
        Self { parts, sample_rows, fingerprint: None, proxies, ploidy }
    }

    /// Everyone in a `.bed`.
    pub fn whole(path: impl Into<PathBuf>, samples: usize, variants: usize) -> Self {
        Self::new(vec![Part::bed(path, samples, variants)])
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.parts.iter().map(|part| part.path.as_path())
    }

    /// Maps the files where their paths say.
    pub fn open(&self) -> Result<Genotypes, GenotypeError> {
        self.open_at(&self.paths().map(Path::to_owned).collect::<Vec<_>>())
    }

    /// Maps the files, which this machine holds at `locations`.
    pub fn open_at(&self, locations: &[PathBuf]) -> Result<Genotypes, GenotypeError> {
        Isa::requested()?;
        Genotypes::new(self.clone(), Files::open(self, locations)?)
    }

    /// Fails if this process has had the files open since before they changed.
    pub fn check_open(&self) -> Result<(), GenotypeError> {
        Files::check_open(self)
    }
}

impl Part {
    /// A PLINK 1 `.bed`.
    pub fn bed(path: impl Into<PathBuf>, samples: usize, variants: usize) -> Self {
        let bytes = (BED_HEADER.len() + samples.div_ceil(4) * variants) as u64;
        Self { path: path.into(), bytes, samples, variants, index: None, order: None }
    }

    /// A file of any other format, and of this many bytes.
    pub fn indexed(path: impl Into<PathBuf>, bytes: usize, index: Index) -> Self {
        let (samples, variants, bytes) = (index.people(), index.rows(), bytes as u64);
        Self { path: path.into(), bytes, samples, variants, index: Some(index.into()), order: None }
    }

    /// Where a person of the first file stands in this one, if they are in it.
    pub fn place(&self, person: u32) -> Option<u32> {
        let place = match &self.order {
            Some(order) => *order.get(person as usize)?,
            None => Some(person),
        };
        place.filter(|&it| (it as usize) < self.samples)
    }

    fn subset(&self, people: &[u32]) -> Result<Subset, GenotypeError> {
        let rows: Vec<_> = people.iter().filter_map(|&person| self.place(person)).collect();
        match people.len() - rows.len() {
            0 => Ok(Subset::new(&rows, self.samples)),
            count => Err(GenotypeError::PeopleLacking { path: self.path.clone(), count }),
        }
    }
}

impl Genotypes {
    fn new(source: Source, files: Arc<Files>) -> Result<Self, GenotypeError> {
        let (mut parts, mut first) = (Vec::new(), 0);
        for part in &source.parts {
            parts.push((first, part.subset(&source.sample_rows)?));
            first += part.variants as u32;
        }
        let among = |pattern: &Vec<u8>| Arc::new(Copies::new(pattern, &source.sample_rows));
        let copies = source.ploidy.patterns.iter().map(among).collect();
        Ok(Self { source, files, parts, copies })
    }

    /// The same files, for these people of the first.
    pub fn among(&self, sample_rows: Vec<u32>) -> Result<Self, GenotypeError> {
        Self::new(Source { sample_rows, ..self.source.clone() }, self.files.clone())
    }

    /// The same files and people, with missing calls copied from these proxies.
    pub fn filled(
        &self,
        proxies: BTreeMap<u32, Vec<ImputingProxy>>,
    ) -> Result<Self, GenotypeError> {
        Self::new(Source { proxies, ..self.source.clone() }, self.files.clone())
    }

    /// The same files and people, with these numbers of copies.
    pub fn with_ploidy(&self, ploidy: Ploidy) -> Result<Self, GenotypeError> {
        Self::new(Source { ploidy: ploidy.into(), ..self.source.clone() }, self.files.clone())
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn samples(&self) -> usize {
        self.source.sample_rows.len()
    }

    /// Fails if a file has changed since it was opened, which voids all that was read of it.
    pub fn check_unchanged(&self) -> Result<(), GenotypeError> {
        self.files.check()
    }

    /// Reads the whole of the files, the first time.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint(self.files.checksums())
    }

    /// The variants at these rows. Calls are read in place where that is possible.
    pub fn block(&self, rows: &[u32]) -> Result<Block, GenotypeError> {
        let rows = rows.iter().map(|&row| self.read(row)).collect::<Result<Vec<_>, _>>()?;
        let (samples, width) = (self.samples(), padded_bytes(self.samples()));
        if rows.iter().any(|row| row.stored.has_dosages) {
            return Ok(Dosages::gather(&rows, samples));
        }
        let is_in_place = |Row { stored, subset, copies, proxies }: &Row| {
            let is_as_stored =
                proxies.is_empty() && copies.is_none_or(|(copies, coding)| copies.leaves(coding));
            subset.is_everyone() && is_as_stored && stored.start + width <= stored.map.len()
        };
        if rows.iter().all(is_in_place) {
            let mut maps: Vec<Arc<Mapping>> = Vec::new();
            let place = |Row { stored: row, .. }: &Row| {
                if maps.last().is_none_or(|last| !Arc::ptr_eq(last, row.map)) {
                    maps.push(row.map.clone());
                }
                (maps.len() - 1, row.start)
            };
            let places = rows.iter().map(place).collect();
            return Ok(Block::of_calls(Calls::Mapped { maps, places }, &rows, samples));
        }
        let mut bytes = vec![0; rows.len() * width + SPILL];
        for (place, row) in rows.iter().enumerate() {
            row.copy_calls(&mut bytes[place * width..], samples);
        }
        Ok(Block::of_calls(Calls::Owned(bytes), &rows, samples))
    }

    /// As the row's block would have them.
    pub fn counts(&self, row: u32) -> Result<Counts, GenotypeError> {
        let Row { stored, subset, copies, proxies } = self.read(row)?;
        let is_as_stored = !stored.has_dosages && copies.is_none() && proxies.is_empty();
        match is_as_stored.then(|| subset.counts(&stored.map[stored.start..], self.samples())) {
            Some(Some(counts)) => Ok(counts),
            _ => Ok(self.block(&[row])?.counts()[0]),
        }
    }

    /// Decodes these rows and not their neighbours, for a caller that will read no others.
    pub fn decode_only(&self, rows: &[u32]) -> Result<(), GenotypeError> {
        (0..self.parts.len()).try_for_each(|file| {
            self.files.decode_only(file, &self.rows_within(file, rows), self.checksums(file))
        })
    }

    /// Those of `rows` that a file holds, as it numbers them, ascending and each once.
    fn rows_within(&self, file: usize, rows: &[u32]) -> Vec<u32> {
        let (first, variants) = (self.parts[file].0, self.source.parts[file].variants);
        let own = rows.iter().filter_map(|row| row.checked_sub(first));
        let mut own = Vec::from_iter(own.filter(|&row| (row as usize) < variants));
        own.sort_unstable();
        own.dedup();
        own
    }

    fn checksums(&self, file: usize) -> Option<&[u64]> {
        self.source.fingerprint.as_ref().map(|it| &it.0[file][..])
    }

    /// For each person, how many of these rows their file gives a single allele. Only VCF, BCF
    /// and BGEN can.
    pub fn count_haploid(&self, rows: &[u32]) -> Result<Vec<u32>, GenotypeError> {
        let mut totals = vec![0; self.samples()];
        for (file, part) in self.source.parts.iter().enumerate() {
            let counts = self.files.count_haploid(file, &self.rows_within(file, rows))?;
            for (total, &person) in totals.iter_mut().zip(&self.source.sample_rows) {
                *total += part.place(person).map_or(0, |place| counts[place as usize]);
            }
        }
        Ok(totals)
    }

    /// Each of the `own` rows that has proxies among the rows within `reach` places of it.
    pub fn find_proxies(
        &self,
        rows: &[u32],
        own: Range<usize>,
        reach: usize,
    ) -> Result<Vec<(u32, Vec<ImputingProxy>)>, GenotypeError> {
        let mut calls = vec![0; padded_bytes(self.samples()) + SPILL];
        let words = |&number: &u32| {
            let row = self.locate(number)?;
            Ok((!row.stored.has_dosages).then(|| {
                row.copy_calls(&mut calls, self.samples());
                let counts = row.by_copies(Counts::of(&calls, self.samples()), &calls);
                Words::new(number, &calls, counts, self.samples())
            }))
        };
        let words = rows.iter().map(words).collect::<Result<Vec<_>, GenotypeError>>()?;
        let found = own.filter_map(|place| {
            let near = &words[place.saturating_sub(reach)..words.len().min(place + reach + 1)];
            Some((rows[place], words[place].as_ref()?.proxies(near.iter().flatten())))
        });
        Ok(found.filter(|(_, proxies)| !proxies.is_empty()).collect())
    }

    fn read(&self, row: u32) -> Result<Row<'_>, GenotypeError> {
        let proxies = self.source.proxies.get(&row).into_iter().flatten();
        let proxies = proxies.map(|it| Ok((self.locate(it.row)?, it.is_opposite)));
        Ok(Row { proxies: proxies.collect::<Result<_, GenotypeError>>()?, ..self.locate(row)? })
    }

    /// A row as the file has it.
    fn locate(&self, row: u32) -> Result<Row<'_>, GenotypeError> {
        let file = self.parts.partition_point(|(first, _)| *first <= row) - 1;
        let ((first, subset), part) = (&self.parts[file], &self.source.parts[file]);
        if (row - first) as usize >= part.variants {
            return Err(GenotypeError::OutOfRange { path: part.path.clone(), index: row - first });
        }
        let stored = self.files.row(file, row - first, self.checksums(file))?;
        let copies = self.source.ploidy.of(row).map(|(it, coding)| (&self.copies[it], coding));
        Ok(Row { stored, subset, copies, proxies: Vec::new() })
    }
}

/// One variant, and what is to be read of it.
pub(crate) struct Row<'a> {
    pub stored: Stored<'a>,
    pub subset: &'a Subset,
    /// Unless everyone has two.
    pub copies: Option<(&'a Arc<Copies>, HaploidCoding)>,
    /// Each with whether it is opposite.
    proxies: Vec<(Row<'a>, bool)>,
}

impl Row<'_> {
    /// `target` has room for a padded row and [`SPILL`] bytes more.
    pub fn copy_calls(&self, target: &mut [u8], samples: usize) {
        self.subset.copy_calls(&self.stored.map[self.stored.start..], target);
        for (proxy, is_opposite) in &self.proxies {
            let width = padded_bytes(samples);
            let mut calls = vec![0; width + SPILL];
            proxy.copy_calls(&mut calls, samples);
            proxies::fill(&mut target[..width], &calls, *is_opposite);
        }
        if let Some((copies, coding)) = self.copies.filter(|(copies, it)| !copies.leaves(*it)) {
            copies.recode_calls(coding, target);
        }
    }

    /// Divides the counts of its `calls` by people's numbers of copies.
    pub fn by_copies(&self, counts: Counts, calls: &[u8]) -> Counts {
        self.copies.map_or(counts, |(copies, _)| {
            counts.with_haploid_calls(copies.absent(), copies.haploid_calls(calls))
        })
    }
}
