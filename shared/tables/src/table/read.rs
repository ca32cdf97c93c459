//! Reads tables of traits and covariates, and the rows of every table.

use std::{borrow::Cow, collections::HashSet};

use csv::StringRecord;
use unicode_normalization::UnicodeNormalization;

use super::{
    Dialect, Table,
    layout::{Layout, is_named},
    separator::{Located, Separator},
};
use crate::{Fault, FileError, TextFile};

/// FID, IID and a value.
const MIN_COLUMNS_WITHOUT_HEADER: usize = 3;

/// How the rows stand to the first line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Even,
    /// Each begins with a name of its own, for which the header has no cell or an empty one.
    RowNames,
    /// They may be longer.
    Spare,
}

impl Table {
    /// Reads traits or covariates. With no header, the columns are FID, IID, `{stem}1`, `{stem}2`...
    pub fn parse(file: &TextFile, id_column: Option<&str>, stem: &str) -> Result<Self, FileError> {
        Self::parse_for(file, id_column, stem, None)
    }

    /// As [`parse`](Self::parse), but rows with no IDs at all belong to the people of `fam`, in order.
    pub fn parse_for(
        file: &TextFile,
        id_column: Option<&str>,
        stem: &str,
        fam: Option<&Table>,
    ) -> Result<Self, FileError> {
        let ending = file.name.trim_end_matches(".gz").rsplit_once('.').map(|it| it.1);
        match ending {
            Some("fam") => return Self::from_fam(file),
            Some("psam") => return Self::from_psam(file),
            _ => {}
        }
        let text = composed_text(file)?;
        // `--id-name` may be meant for the other table.
        let layout =
            id_column.into_iter().chain(["IID"]).find_map(|name| Layout::with_header(&text, name));
        if (ending == Some("sample") || text.starts_with("ID_1"))
            && let Some(table) = Self::from_oxford(file, &text)?
        {
            return Ok(table);
        }
        match (layout, id_column) {
            (None, Some(name)) => {
                Err(FileError::new(&file.name, Fault::NoIdColumn(name.to_owned())))
            }
            (None, None) => Self::without_id_column(file, &text, stem, fam),
            (layout, _) => Self::read(file, layout, id_column, &[Shape::Even, Shape::RowNames]),
        }
    }

    fn without_id_column(
        file: &TextFile,
        text: &str,
        stem: &str,
        fam: Option<&Table>,
    ) -> Result<Self, FileError> {
        let mut table = match Self::with_row_names(file, text) {
            Some(table) if !table.has_row_numbers() => return Ok(table),
            Some(table) if table.has_numbered_columns() => table.without_row_numbers(),
            Some(table) => return Err(table.fault(Fault::RowNumbers)),
            None => {
                let layout = Layout::without_header(text, MIN_COLUMNS_WITHOUT_HEADER, false);
                Self::read(file, layout, None, &[Shape::Even])?
            }
        };
        let is_narrow = table.width() < MIN_COLUMNS_WITHOUT_HEADER;
        if let Some(fam) =
            fam.filter(|fam| (is_narrow || fam.len() == table.len()) && table.lacks_ids())
        {
            return table.in_order_of(fam, stem);
        }
        table.need_columns(
            MIN_COLUMNS_WITHOUT_HEADER,
            "a header with an IID column (see --id-name), or FID, IID and values",
        )?;
        table.number_columns(2, stem);
        Ok(table)
    }

    /// Takes the first shape and separator that fit every row.
    pub(super) fn read(
        file: &TextFile,
        layout: Option<Layout>,
        id_column: Option<&str>,
        shapes: &[Shape],
    ) -> Result<Self, FileError> {
        let empty = || FileError::new(&file.name, Fault::Empty);
        let layout = layout.ok_or_else(empty)?;
        let mut first_fault = None;
        let shapes = shapes.iter().filter(|&&shape| shape != Shape::RowNames || layout.has_header);
        for (shape, separator) in
            shapes.flat_map(|&it| layout.separators.iter().map(move |&by| (it, by)))
        {
            match Self::split(&file.name, &layout, separator, shape, id_column) {
                Ok(table) if table.is_empty() => break,
                Ok(table) if shape == Shape::RowNames && !table.has_distinct_row_names() => {}
                Ok(table) => return Ok(table),
                Err(fault) => drop(first_fault.get_or_insert(fault)),
            }
        }
        Err(first_fault.map_or_else(empty, |(line, fault)| FileError::at(&file.name, line, fault)))
    }

    fn has_distinct_row_names(&self) -> bool {
        let mut seen = HashSet::new();
        (0..self.len()).all(|row| seen.insert(self.cell(row, 0)))
    }

    fn split(
        name: &str,
        layout: &Layout,
        separator: Separator,
        shape: Shape,
        id_column: Option<&str>,
    ) -> Result<Self, Located> {
        let Layout { text, first_line, has_header, .. } = *layout;
        let (mut columns, mut cells, mut lines) = (Vec::new(), StringRecord::new(), Vec::new());
        separator.split(text, first_line, |line, row| {
            let filled = row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
            if columns.is_empty() {
                let width = if has_header { filled } else { row.len() };
                let corner = (shape == Shape::RowNames && !row[0].is_empty()).then_some("");
                columns = corner.iter().chain(&row[..width]).map(|&cell| cell.to_owned()).collect();
                if has_header {
                    return Ok(());
                }
            }
            let least = if shape == Shape::Spare { 0 } else { filled };
            if (least..=row.len()).contains(&columns.len()) {
                cells.extend(&row[..columns.len()]);
                lines.push(line);
            } else if !row[0].starts_with('#') {
                return Err(Fault::Ragged {
                    found: row.len(),
                    expected: columns.len(),
                    first_line,
                });
            }
            Ok(())
        })?;

        let mut table = Self {
            name: name.to_owned(),
            columns,
            by_name: Default::default(),
            has_header,
            fid: None,
            iid: 0,
            sex: None,
            cells,
            lines,
            separator,
            dialect: Dialect::Plain,
            categorical: Vec::new(),
            splits: Default::default(),
        };
        if has_header {
            let named = |name| table.columns.iter().position(|cell| is_named(cell, name));
            let iid = id_column.and_then(named).or(named("IID"));
            let row_names = (shape == Shape::RowNames).then_some(0);
            table.iid = iid.or(row_names).ok_or((first_line, Fault::OpenQuote))?;
            table.sex = named("SEX").or(named("GENDER"));
            table.fid = named("FID").filter(|&fid| Some(fid) != iid);
        } else {
            table.find_columns_without_header();
        }
        Ok(table)
    }

    /// The IDs come first, and last columns that are always empty are only trailing separators.
    pub(super) fn find_columns_without_header(&mut self) {
        let is_filled =
            |&column: &usize| (0..self.len()).any(|row| !self.cell(row, column).is_empty());
        let width = (0..self.columns.len()).rfind(is_filled).map_or(0, |last| last + 1);
        self.columns[width..].fill(String::new());
        self.columns[..width].fill("unnamed".to_owned());
        (self.fid, self.iid) = if width > 1 { (Some(0), 1) } else { (None, 0) };
    }

    pub(super) fn need_columns(
        &self,
        least: usize,
        expected: &'static str,
    ) -> Result<(), FileError> {
        let found = self.columns.len();
        if found < least {
            Err(self.fault_in(0, Fault::Columns { found, expected }))
        } else {
            Ok(())
        }
    }

    pub(super) fn number_columns(&mut self, skipped: usize, stem: &str) {
        self.columns[..skipped].fill(String::new());
        for (name, number) in self.columns[skipped..].iter_mut().zip(1..) {
            if !name.is_empty() {
                *name = format!("{stem}{number}");
            }
        }
    }
}

/// An accented letter can be one character or two; IDs and levels that look alike must match.
pub(super) fn composed_text(file: &TextFile) -> Result<Cow<'_, str>, FileError> {
    let text = file.text()?;
    Ok(if text.is_ascii() { text } else { text.nfc().collect() })
}
