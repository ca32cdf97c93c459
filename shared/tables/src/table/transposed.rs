//! Tables with a column for each person, as tensorQTL and QTLtools have them.

use std::collections::HashSet;

use csv::StringRecord;
use unicode_normalization::UnicodeNormalization;

use super::{
    Dialect, Table,
    layout::{Layout, is_named},
    read::composed_text,
    separator::{Located, Separator},
};
use crate::{Fault, FileError, MolecularFault, TextFile};

impl Table {
    /// Each of `rows` has a name, and then a cell for each of the `people`, who are named on this line.
    pub(crate) fn by_columns(
        name: &str,
        line: usize,
        people: &[String],
        rows: &[Vec<String>],
    ) -> Result<Self, FileError> {
        let (mut cells, mut seen) = (StringRecord::new(), HashSet::new());
        for (place, person) in people.iter().enumerate() {
            let id = String::from_iter(person.nfc());
            cells.push_field(&id);
            cells.extend(rows.iter().map(|row| &row[1 + place]));
            if !seen.insert(id) {
                return Err(FileError::at(name, line, Fault::RepeatedColumn(person.clone())));
            }
        }
        let columns = Vec::from_iter(
            ["IID".to_owned()].into_iter().chain(rows.iter().map(|row| row[0].clone())),
        );
        Ok(Self {
            name: name.to_owned(),
            sex: columns.iter().position(|it| is_named(it, "SEX") || is_named(it, "GENDER")),
            columns,
            by_name: Default::default(),
            has_header: true,
            fid: None,
            iid: 0,
            cells,
            lines: vec![line; people.len()],
            separator: Separator::Tab,
            dialect: Dialect::Transposed,
            categorical: Vec::new(),
            splits: Default::default(),
        })
    }

    /// `None` unless a line names half of the people of `others`, or more.
    pub fn parse_transposed(file: &TextFile, others: &Table) -> Result<Option<Self>, FileError> {
        let text = composed_text(file)?;
        let known: HashSet<_> = (0..others.len()).map(|row| others.id(row).iid).collect();
        let is_header = |cells: &[String]| {
            let named: HashSet<_> = cells.iter().filter(|it| known.contains(it.as_str())).collect();
            2 * named.len() >= known.len()
        };
        let Some(layout) = Layout::with_header_that(&text, is_header) else { return Ok(None) };
        let mut first_fault = None;
        for &separator in &layout.separators {
            match split(&layout, separator, &known) {
                Ok((people, rows)) => {
                    let table = Self::by_columns(&file.name, layout.first_line, &people, &rows)?;
                    return Ok(Some(Self { separator, ..table }));
                }
                Err(fault) => drop(first_fault.get_or_insert(fault)),
            }
        }
        first_fault.map_or(Ok(None), |(line, fault)| Err(FileError::at(&file.name, line, fault)))
    }

    /// What each person has of it, for messages.
    pub fn parts(&self) -> &'static str {
        if self.dialect == Dialect::Transposed { "columns" } else { "rows" }
    }
}

/// The people, and the rows below them. R writes no cell above the rows' names.
fn split(
    layout: &Layout,
    separator: Separator,
    known: &HashSet<&str>,
) -> Result<(Vec<String>, Vec<Vec<String>>), Located> {
    let (mut rows, first_line) = (Vec::new(), layout.first_line);
    separator.split(layout.text, first_line, |line, cells| {
        let filled = cells.iter().rposition(|it| !it.is_empty()).map_or(0, |last| last + 1);
        if rows.is_empty() || !cells[0].starts_with('#') {
            rows.push((line, filled, Vec::from_iter(cells.iter().map(|&it| it.to_owned()))));
        }
        Ok(())
    })?;
    let Some(((_, named, header), rows @ [_, ..])) = rows.split_first() else {
        return Err((first_line, Fault::Empty));
    };
    let lacks_corner = known.contains(&*header[0]) || rows.iter().all(|row| row.1 > *named);
    let people = &header[usize::from(!lacks_corner)..*named];
    let expected = 1 + people.len();
    let row = |(line, filled, cells): &(usize, usize, Vec<String>)| {
        if cells[0].is_empty() {
            return Err((*line, MolecularFault::UnnamedCovariate.into()));
        }
        let ragged = (*line, Fault::Ragged { found: cells.len(), expected, first_line });
        cells.get(..expected).filter(|_| *filled <= expected).map(<[_]>::to_vec).ok_or(ragged)
    };
    Ok((people.to_vec(), rows.iter().map(row).collect::<Result<_, _>>()?))
}
