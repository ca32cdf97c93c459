//! Tables with one row a variant, matched to the genotypes on position and alleles.

use std::collections::BTreeSet;

use super::{
    AnnotationFault,
    places::{Places, Spellings},
};
use crate::{
    Chromosome, Fault, FileError, MissingCodes, Orientation, Role, Variant,
    cell::number,
    lines::{Delimiter, Lines, coordinate},
    some_of,
};

const CHROMOSOME: &[&str] = &["CHR", "CHROM", "CHROMOSOME", "HM_CHR", "CHR_NAME"];
const POSITION: &[&str] =
    &["BP", "POS", "POSITION", "BASE_PAIR_LOCATION", "GENPOS", "HM_POS", "CHR_POSITION"];
const ID: &[&str] = &["SNP", "ID", "RSID", "VARIANT", "VARIANT_ID"];
const ALLELES: [[&str; 2]; 5] = [
    ["A1", "A2"],
    ["EFFECT_ALLELE", "OTHER_ALLELE"],
    ["ALT", "REF"],
    ["ALLELE1", "ALLELE0"],
    ["ALLELE1", "ALLELE2"],
];
/// Another genome build matches a few in a hundred by chance.
const MIN_MATCH: f64 = 0.2;

pub(crate) struct Header {
    pub line: usize,
    pub delimiter: Delimiter,
    pub names: Vec<String>,
    /// The chromosome and position.
    place: Option<[usize; 2]>,
    id: Option<usize>,
    alleles: Option<[usize; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rows {
    All,
    /// Those with a variant. The others are read no further than their position.
    Found,
}

/// How well a table, or a set of them, fits the genotypes.
#[derive(Debug, Default)]
pub struct Matches {
    /// Variants of the genotypes that have a row.
    pub variants: usize,
    pub rows: usize,
    /// Rows within the stretches that the genotypes cover.
    pub(super) rows_in_reach: usize,
    /// The table's chromosomes that the genotypes have, and all as it writes them.
    pub(super) chromosomes: BTreeSet<Chromosome>,
    pub(super) spellings: BTreeSet<String>,
}

impl Header {
    /// One whose rows name no variant.
    pub fn bare(line: usize, delimiter: Delimiter, text: &str) -> Self {
        let mut names: Vec<_> = delimiter.cells(text).map(str::to_owned).collect();
        names.truncate(names.iter().rposition(|it| !it.is_empty()).map_or(0, |last| last + 1));
        Self { line, delimiter, names, place: None, id: None, alleles: None }
    }

    /// The first line that names a position, or else an ID, and has a row of its width below.
    pub fn find(lines: &Lines) -> Option<Self> {
        let head: Vec<_> = lines.head().collect();
        let candidates = head.iter().enumerate().flat_map(|(index, &(line, text))| {
            let below = head.get(index + 1).map(|below| below.1);
            Delimiter::ALL.into_iter().filter_map(move |delimiter| {
                let below = below.map(|below| Self::bare(0, delimiter, below).names);
                let header = Self::bare(line, delimiter, text)
                    .keyed(below.as_deref().unwrap_or_default())?;
                let misfits = below.is_some_and(|below| below.len() != header.names.len());
                Some(((header.place.is_none(), misfits), header))
            })
        });
        candidates.min_by_key(|(rank, _)| *rank).map(|(_, header)| header)
    }

    fn keyed(self, first_row: &[String]) -> Option<Self> {
        let pair = |first, second| Some([self.column(first)?, self.column(second)?]);
        let (place, id) = (pair(CHROMOSOME, POSITION), self.column(ID));
        // Annotations may be called A1 and A2, and alleles may be coded from 1 to 4.
        let are_alleles = |columns: &[usize; 2]| match columns.map(|it| number(first_row.get(it)?))
        {
            [Some(a), Some(b)] => {
                a != b && [a, b].iter().all(|it| [1.0, 2.0, 3.0, 4.0].contains(it))
            }
            _ => true,
        };
        let alleles =
            ALLELES.iter().filter_map(|names| pair(&names[..1], &names[1..])).find(are_alleles);
        (place.is_some() || id.is_some()).then_some(Self { place, id, alleles, ..self })
    }

    pub fn has_positions(&self) -> bool {
        self.place.is_some()
    }

    /// The column with the earliest of these names, in any capitals.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.names.iter().position(|cell| is_named(cell, name)))
    }

    /// The columns that do not serve to name variants.
    pub fn value_columns(&self) -> Vec<usize> {
        let keys = [CHROMOSOME, POSITION, ID, &["CM", ""]].concat();
        let is_value = |column: &usize| {
            !keys.iter().any(|key| is_named(&self.names[*column], key))
                && !self.alleles.is_some_and(|it| it.contains(column))
        };
        (0..self.names.len()).filter(is_value).collect()
    }

    pub fn describe_columns(&self) -> String {
        some_of(&self.names, 12)
    }

    /// Further cells may only be empty.
    pub fn check_width(&self, cells: &[&str]) -> Result<(), Fault> {
        let (found, expected) = (cells.len(), self.names.len());
        match cells.get(expected..) {
            Some(further) if further.iter().all(|cell| cell.is_empty()) => Ok(()),
            _ => Err(Fault::Ragged { found, expected, first_line: self.line }),
        }
    }

    /// The number in a column, or NaN if it is missing.
    pub fn number(&self, cells: &[&str], column: usize) -> Result<f64, Fault> {
        let cell = cells[column];
        match cell {
            "0" | "FALSE" | "False" | "false" => Ok(0.0),
            "1" | "TRUE" | "True" | "true" => Ok(1.0),
            _ => match number(cell) {
                Some(value) if (value as f32).is_finite() => Ok(value),
                None if MissingCodes::new(&[]).covers(cell, Role::Continuous) => Ok(f64::NAN),
                _ => Err(AnnotationFault::value(&self.names[column], cell, "a finite number")),
            },
        }
    }

    /// Calls `visit` with the cells of each row that matches variants, those variants, and how
    /// closely, from 1 up.
    pub fn read(
        &self,
        lines: Lines,
        places: &Places,
        mut visit: impl FnMut(&[&str], &[u32], u8) -> Result<(), Fault>,
    ) -> Result<Matches, FileError> {
        let mut closest = Vec::new();
        self.locate(lines, places, Rows::Found, |cells, candidates| {
            let alleles = self.alleles.map(|columns| columns.map(|column| cells[column]));
            let fit = |&row: &u32| closeness(places.get(row), self.id_in(cells), alleles);
            let best = candidates.iter().map(fit).max().unwrap_or(0);
            closest.clear();
            closest
                .extend(candidates.iter().filter(|row| candidates.len() == 1 || fit(row) == best));
            if best > 0 { visit(cells, &closest, best) } else { Ok(()) }
        })
    }

    pub fn id_in<'c>(&self, cells: &[&'c str]) -> Option<&'c str> {
        self.id.map(|column| cells[column])
    }

    /// Calls `visit` with the cells of these rows, and the variants at each one's position. Where either
    /// has none, that is the variant with its ID.
    pub fn locate(
        &self,
        lines: Lines,
        places: &Places,
        rows: Rows,
        mut visit: impl FnMut(&[&str], &[u32]) -> Result<(), Fault>,
    ) -> Result<Matches, FileError> {
        let (mut matches, mut spellings) = (Matches::default(), Spellings::default());
        let keys = self.place.into_iter().flatten().chain(self.id).max().map_or(0, |last| last + 1);
        lines.each(self.line, |line| {
            if line.starts_with('#') {
                return Ok(());
            }
            let mut rest = self.delimiter.cells(line);
            let mut cells = Vec::with_capacity(self.names.len());
            cells.extend(rest.by_ref().take(keys));
            if cells.len() < keys {
                return self.check_width(&cells);
            }
            let place = match self.place {
                // Tables that were joined end to end repeat their header.
                Some([_, column]) if cells[column] == self.names[column] => return Ok(()),
                Some([chromosome, column]) => {
                    self.position(&cells, column)?.map(|it| (chromosome, it))
                }
                None => None,
            };
            matches.rows += 1;
            let id = self.id_in(&cells);
            let candidates =
                match place.map(|(column, at)| (spellings.find(cells[column], places), at)) {
                    Some((Some(chromosome), position)) => {
                        matches.rows_in_reach += usize::from(places.spans(chromosome, position));
                        match places.rows(places.within(chromosome, position - 1, position)) {
                            [] => id.map_or(&[][..], |id| places.unplaced(chromosome, id)),
                            found => found,
                        }
                    }
                    Some((None, _)) => &[],
                    None => {
                        matches.rows_in_reach += 1;
                        id.map_or(&[][..], |id| places.named(id))
                    }
                };
            if candidates.is_empty() && rows == Rows::Found {
                return Ok(());
            }
            cells.extend(rest);
            self.check_width(&cells)?;
            visit(&cells, candidates)
        })?;
        matches.chromosomes = spellings.shared(places).collect();
        matches.spellings = spellings.names().cloned().collect();
        Ok(matches)
    }

    /// `None` if it is unknown.
    fn position(&self, cells: &[&str], column: usize) -> Result<Option<u64>, Fault> {
        match coordinate(cells[column]) {
            Some(position) => Ok((position > 0).then_some(position)),
            None if self.number(cells, column).is_ok_and(|it| it.is_nan() || it < 0.0) => Ok(None),
            None => Err(AnnotationFault::value(&self.names[column], cells[column], "a position")),
        }
    }
}

fn is_named(cell: &str, name: &str) -> bool {
    cell.trim_start_matches('#').eq_ignore_ascii_case(name)
}

/// 0 if the alleles differ. The ID settles ties.
fn closeness(variant: Variant, id: Option<&str>, alleles: Option<[&str; 2]>) -> u8 {
    let rank = match alleles.map(|theirs| Orientation::of(variant.alleles(), theirs)) {
        Some(None) => return 0,
        Some(Some(Orientation { is_flipped: false, is_swapped })) => 3 - u8::from(is_swapped),
        _ => 1,
    };
    2 * rank + u8::from(id == Some(variant.id))
}

impl Matches {
    pub(super) fn add(&mut self, other: Self) {
        self.variants += other.variants;
        self.rows += other.rows;
        self.rows_in_reach += other.rows_in_reach;
        self.chromosomes.extend(other.chromosomes);
        self.spellings.extend(other.spellings);
    }

    /// Either side may be a small part of the other, so the smaller one is what must be found.
    pub(super) fn check(&self, places: &Places) -> Result<(), AnnotationFault> {
        let all = places.variants.len();
        let shared: BTreeSet<_> = self.chromosomes.iter().flat_map(|it| places.index(it)).collect();
        let shared = match shared.into_iter().map(|it| places.on(it).len()).sum() {
            0 => all,
            shared => shared,
        };
        let least = (MIN_MATCH * shared.min(self.rows_in_reach) as f64).max(1.0);
        if self.variants as f64 >= least {
            Ok(())
        } else if self.chromosomes.is_empty() && !self.spellings.is_empty() {
            let (theirs, ours) = (some_of(&self.spellings, 4), places.describe_chromosomes());
            Err(AnnotationFault::Chromosomes { theirs, ours })
        } else {
            Err(AnnotationFault::PoorMatch {
                matched: self.variants,
                variants: all,
                rows: self.rows,
            })
        }
    }
}
