//! Annotations, priors and weights, matched to the variants of the genotypes.

pub(crate) mod bed;
mod given;
pub(crate) mod keyed;
mod ldsc;
mod places;
mod weights;

use std::{collections::HashSet, path::Path};

use self::keyed::Header;
pub use self::{
    given::PriorTable,
    keyed::Matches,
    places::Places,
    weights::{Loss, Weight},
};
use crate::lines::Lines;
use crate::{AnnotationFault, FileError, TextFile, error::MAX_ANNOTATIONS};

/// Four bytes, for the file's variants, for the tested ones, and for a worker.
const BYTES_A_VALUE: u64 = 12;
const GRAPH_ENDINGS: [&str; 3] = ["bedgraph", "bdg", "bg"];

/// The annotations of one file.
pub struct AnnotationFile {
    name: FileName,
    /// The variants that [`Values::Listed`] describes.
    listed: Vec<u32>,
    columns: Vec<(String, Values)>,
    /// Intervals have none.
    matches: Option<Matches>,
}

enum Values {
    Covered(Vec<u32>),
    /// NaN is missing.
    Listed(Vec<f32>),
}

/// `data/baseline.22.annot.gz` has the stem `baseline` and the chromosome `22`.
struct FileName {
    path: String,
    stem: String,
    chromosome: Option<String>,
    is_annot: bool,
    is_graph: bool,
}

/// The annotations of all files. Each variant is its row in the genotypes.
#[derive(Debug, Default)]
pub struct Annotations {
    /// The variants that each covers.
    pub binary: Vec<(String, Vec<u32>)>,
    /// Every variant's value, or NaN where it is unknown.
    pub continuous: Vec<(String, Vec<f32>)>,
    /// Those that are the same for every variant, and so are in neither list.
    pub constant: Vec<String>,
    /// For each table, or set of tables by chromosome.
    pub matches: Vec<(String, Matches)>,
}

impl FileName {
    fn new(path: &str, places: &Places) -> Self {
        let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
        let name = name.strip_suffix(".gz").or(name.strip_suffix(".bgz")).unwrap_or(&name);
        let (stem, ending) =
            name.rsplit_once('.').filter(|it| !it.0.is_empty()).unwrap_or((name, ""));
        let is_annot = ending.eq_ignore_ascii_case("annot");
        let is_chromosome = |last| !places.variants.genome().chromosome(last).is_scaffold();
        let (stem, chromosome) = match stem.rsplit_once(['.', '_']) {
            Some((stem, last)) if is_annot && is_chromosome(last) => (stem, Some(last.to_owned())),
            None if is_annot && stem.ends_with(char::is_numeric) && is_chromosome(stem) => {
                ("annotation", Some(stem.to_owned()))
            }
            _ => (stem, None),
        };
        let is_graph = GRAPH_ENDINGS.iter().any(|it| it.eq_ignore_ascii_case(ending));
        Self { path: path.to_owned(), stem: stem.to_owned(), chromosome, is_annot, is_graph }
    }
}

impl AnnotationFile {
    /// A table if its header names positions, or its name ends in `.annot`; otherwise intervals.
    pub fn read(file: &TextFile, places: &Places) -> Result<Self, FileError> {
        let (lines, name) = (Lines::new(file)?, FileName::new(&file.name, places));
        let is_table = |header: &Header| {
            let has_ends = header.column(&["END", "CHROMEND", "STOP"]).is_some();
            name.is_annot || header.has_positions() && !has_ends
        };
        match Header::find(&lines).filter(is_table) {
            Some(header) => ldsc::full(lines, &header, name, places),
            None if name.is_annot => ldsc::thin(lines, name, places),
            None => bed::read(lines, name, places),
        }
    }

    /// Whether the two are tables of the same annotations, for different chromosomes.
    fn complements(&self, other: &Self) -> bool {
        let (Some(ours), Some(theirs)) = (&self.matches, &other.matches) else { return false };
        let are_siblings = match (&self.name.chromosome, &other.name.chromosome) {
            (Some(one), Some(another)) => one != another && self.name.stem == other.name.stem,
            _ => !ours.spellings.is_empty() && !theirs.spellings.is_empty(),
        };
        are_siblings
            && ours.chromosomes.is_disjoint(&theirs.chromosomes)
            && self.columns.iter().map(|it| &it.0).eq(other.columns.iter().map(|it| &it.0))
    }
}

/// A continuous annotation has one for every variant, and a binary one for each that it covers.
fn count_values(set: &[AnnotationFile], variants: usize) -> u64 {
    let count = |column: usize| {
        let counts = set.iter().map(|file| match &file.columns[column].1 {
            Values::Covered(covered) => covered.len(),
            Values::Listed(_) => variants,
        });
        counts.sum::<usize>().min(variants) as u64
    };
    (0..set[0].columns.len()).map(count).sum()
}

impl Annotations {
    /// Takes no further file once they would need more than `memory` bytes.
    pub fn gather(
        files: impl Iterator<Item = Result<AnnotationFile, FileError>>,
        places: &Places,
        memory: u64,
    ) -> Result<Self, FileError> {
        let mut sets: Vec<Vec<AnnotationFile>> = Vec::new();
        for file in files {
            let file = file?;
            let name = file.name.path.clone();
            match sets.iter_mut().find(|set| set.iter().all(|it| it.complements(&file))) {
                Some(set) => set.push(file),
                None => sets.push(vec![file]),
            }
            let needed = BYTES_A_VALUE
                * sets.iter().map(|set| count_values(set, places.variants.len())).sum::<u64>();
            if needed > memory {
                return Err(FileError::new(
                    name,
                    AnnotationFault::Memory { needed, allowed: memory },
                ));
            } else if sets.iter().map(|set| set[0].columns.len()).sum::<usize>() > MAX_ANNOTATIONS {
                return Err(FileError::new(name, AnnotationFault::TooMany));
            }
        }
        let (mut all, mut names) = (Self::default(), HashSet::new());
        for mut set in sets {
            let label = match set.len() - 1 {
                0 => set[0].name.path.clone(),
                more => format!("{} and {more} more", set[0].name.path),
            };
            for column in 0..set[0].columns.len() {
                let own = &set[0].columns[column].0;
                let copies = (2..).map(|copy| format!("{own} ({copy})"));
                let free =
                    [own.clone()].into_iter().chain(copies).find(|it| names.insert(it.clone()));
                let parts = set.iter_mut().map(|file| {
                    let values = &mut file.columns[column].1;
                    (&file.listed[..], std::mem::replace(values, Values::Covered(Vec::new())))
                });
                all.add(free.unwrap_or_default(), parts.collect(), places);
            }
            let matches = set.into_iter().filter_map(|file| file.matches).reduce(|mut sum, it| {
                sum.add(it);
                sum
            });
            if let Some(matches) = matches {
                matches.check(places).map_err(|fault| FileError::new(&label, fault))?;
                all.matches.push((label, matches));
            }
        }
        Ok(all)
    }

    /// Joins one annotation's parts. A column may hold only 0 and 1 on one chromosome, and not on another.
    fn add(&mut self, name: String, parts: Vec<(&[u32], Values)>, places: &Places) {
        let mut values = vec![f32::NAN; places.variants.len()];
        for (listed, part) in parts {
            match part {
                Values::Covered(covered) => {
                    listed.iter().for_each(|&row| values[row as usize] = 0.0);
                    covered.into_iter().for_each(|row| values[row as usize] = 1.0);
                }
                Values::Listed(own) => {
                    listed.iter().zip(own).for_each(|(&row, value)| values[row as usize] = value);
                }
            }
        }
        (0..values.len())
            .filter(|&row| !places.is_kept(row))
            .for_each(|row| values[row] = f32::NAN);
        let mut known = values.iter().filter(|it| !it.is_nan());
        if known.clone().all(|&it| it == 0.0 || it == 1.0) {
            let covered: Vec<u32> =
                (0..).zip(&values).filter(|it| *it.1 == 1.0).map(|it| it.0).collect();
            if (1..places.kept()).contains(&covered.len()) {
                return self.binary.push((name, covered));
            }
        } else if known.next().is_some_and(|first| known.any(|it| it != first)) {
            return self.continuous.push((name, values));
        }
        self.constant.push(name);
    }
}
