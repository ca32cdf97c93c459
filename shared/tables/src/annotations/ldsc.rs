//! LDSC's `.annot`: a row for each variant, with its position or, if the file is thin, without.

use super::{
    AnnotationFault, AnnotationFile, FileName, MAX_ANNOTATIONS, Matches, Places, Values,
    keyed::Header,
};
use crate::{
    Fault, FileError,
    cell::number,
    lines::{Delimiter, Lines},
};

/// The rows that were kept.
struct Kept<'a> {
    header: &'a Header,
    columns: Vec<(usize, Cells)>,
    rows: u32,
}

/// One column of them.
enum Cells {
    /// The rows that hold 1, for as long as all others hold 0.
    Ones(Vec<u32>),
    All(Vec<f32>),
}

impl Cells {
    fn push(&mut self, row: u32, value: f32) {
        match self {
            Self::All(values) => values.push(value),
            Self::Ones(rows) if value == 1.0 => rows.push(row),
            Self::Ones(_) if value == 0.0 => {}
            Self::Ones(rows) => {
                let mut values = dense(rows, row);
                values.push(value);
                *self = Self::All(values);
            }
        }
    }
}

fn dense(ones: &[u32], rows: u32) -> Vec<f32> {
    let mut values = vec![0.0; rows as usize];
    ones.iter().for_each(|&row| values[row as usize] = 1.0);
    values
}

impl<'a> Kept<'a> {
    fn new(header: &'a Header, lines: &Lines) -> Result<Self, FileError> {
        let columns: Vec<_> =
            header.value_columns().into_iter().map(|it| (it, Cells::Ones(Vec::new()))).collect();
        match columns.len() {
            0 => Err(lines.fault(AnnotationFault::NoAnnotation)),
            1..=MAX_ANNOTATIONS => Ok(Self { header, columns, rows: 0 }),
            _ => Err(lines.fault(AnnotationFault::TooMany)),
        }
    }

    fn push(&mut self, cells: &[&str]) -> Result<u32, Fault> {
        for (column, values) in &mut self.columns {
            values.push(self.rows, self.header.number(cells, *column)? as f32);
        }
        self.rows += 1;
        Ok(self.rows - 1)
    }

    /// `listed` pairs variants with their kept rows.
    fn finish(self, name: FileName, listed: &[(u32, u32)], mut matches: Matches) -> AnnotationFile {
        matches.variants = listed.len();
        let describe = |(column, cells): (usize, Cells)| {
            let values = match cells {
                Cells::Ones(ones) => {
                    let values = dense(&ones, self.rows);
                    let covered = listed.iter().filter(|it| values[it.1 as usize] == 1.0);
                    Values::Covered(covered.map(|it| it.0).collect())
                }
                Cells::All(all) => {
                    Values::Listed(listed.iter().map(|it| all[it.1 as usize]).collect())
                }
            };
            // What LDSC's make_annot.py calls every annotation.
            let column = &self.header.names[column];
            (if column == "ANNOT" { name.stem.clone() } else { column.clone() }, values)
        };
        let columns = self.columns.into_iter().map(describe).collect();
        let listed = listed.iter().map(|it| it.0).collect();
        AnnotationFile { name, listed, columns, matches: Some(matches) }
    }
}

pub(super) fn full(
    lines: Lines,
    header: &Header,
    name: FileName,
    places: &Places,
) -> Result<AnnotationFile, FileError> {
    let mut kept = Kept::new(header, &lines)?;
    // The closeness and the kept row of each variant's first closest match.
    let mut best = vec![(0_u8, 0_u32); places.variants.len()];
    let matches = header.read(lines, places, |cells, variants, closeness| {
        if variants.iter().any(|&it| closeness > best[it as usize].0) {
            let row = kept.push(cells)?;
            for &variant in variants {
                if closeness > best[variant as usize].0 {
                    best[variant as usize] = (closeness, row);
                }
            }
        }
        Ok(())
    })?;
    if matches.rows == 0 {
        return Err(FileError::new(name.path, Fault::Empty));
    }
    let listed: Vec<_> =
        (0..).zip(best).filter(|(_, it)| it.0 > 0).map(|(at, it)| (at, it.1)).collect();
    Ok(kept.finish(name, &listed, matches))
}

/// The rows are the variants of the chromosome in the file's name, or all, in the genotypes' order.
pub(super) fn thin(
    lines: Lines,
    name: FileName,
    places: &Places,
) -> Result<AnnotationFile, FileError> {
    let header = thin_header(&lines).ok_or_else(|| lines.fault(AnnotationFault::NoNames))?;
    let (mut kept, all) = (Kept::new(&header, &lines)?, places.variants.len());
    let mut matches = Matches::default();
    lines.each(header.line, |line| {
        if line.starts_with('#') {
            return Ok(());
        }
        let cells: Vec<_> = header.delimiter.cells(line).collect();
        header.check_width(&cells)?;
        matches.rows += 1;
        if matches.rows <= all { kept.push(&cells).map(drop) } else { Ok(()) }
    })?;

    let (rows, mut variants) = (matches.rows, Vec::from_iter(0..all as u32));
    let mut place = String::new();
    matches.chromosomes.extend(places.variants.chromosomes().iter().cloned());
    if let Some(named) = name.chromosome.as_ref().filter(|_| rows != all) {
        let chromosome = places.chromosome(named);
        let index = places.index(&chromosome);
        variants = index.map_or(Vec::new(), |it| places.rows(places.on(it)).to_vec());
        // XY may be part of X's file, or have its own.
        if rows != variants.len() && !chromosome.is_autosome() {
            variants.retain(|&row| places.get(row).chromosome.name() == chromosome.name());
        }
        variants.sort_unstable();
        place = format!(" of chromosome {named}");
        (matches.chromosomes, matches.spellings) =
            (index.map(|_| chromosome).into_iter().collect(), [named.clone()].into());
    }
    if rows != variants.len() && !variants.is_empty() {
        let fault = AnnotationFault::Thin { rows, variants: variants.len(), place };
        return Err(FileError::new(name.path, fault));
    }
    let listed: Vec<_> = variants.into_iter().zip(0..).collect();
    Ok(kept.finish(name, &listed, matches))
}

/// The line above the first that begins with a value.
fn thin_header(lines: &Lines) -> Option<Header> {
    let head: Vec<_> = lines.head().collect();
    let begins_with_value = |&(_, text): &(usize, &str)| {
        let first = text.split(['\t', ';', ',', ' ', '"']).find(|it| !it.is_empty());
        let is_word = |cell: &str| {
            ["NA", "NaN", ".", "TRUE", "FALSE"].iter().any(|it| it.eq_ignore_ascii_case(cell))
        };
        first.is_some_and(|cell| number(cell).is_some() || is_word(cell))
    };
    let (line, text) = head[head.iter().position(begins_with_value)?.checked_sub(1)?];
    let splits = |delimiter: &Delimiter| delimiter.cells(text).nth(1).is_some();
    let delimiter = Delimiter::ALL.into_iter().find(splits).unwrap_or(Delimiter::BLANKS);
    Some(Header::bare(line, delimiter, text))
}
