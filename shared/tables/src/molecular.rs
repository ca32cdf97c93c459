//! Molecular traits in tensorQTL's or QTLtools' BED: a row for each trait, and a column for each person.

use std::{collections::HashMap, ops::RangeInclusive};

use crate::{
    Fault, FileError, MissingCodes, MolecularFault, Role, Table, TextFile, ValueProblem,
    cell::{LARGEST_NUMBER, is_count, number},
    column::ambiguous_mark,
    lines::{Delimiter, Lines, coordinate},
};

/// Chromosome, start, end and name. QTLtools adds a group and a strand.
const PLAIN_COLUMNS: usize = 4;
const STRANDED_COLUMNS: usize = 6;

pub struct MolecularTrait {
    pub name: String,
    /// As it is written.
    pub chromosome: String,
    /// Counted from 1.
    pub positions: RangeInclusive<u32>,
    pub is_on_reverse_strand: bool,
    /// NaN where one is missing. A bad value is the fault of its own trait alone.
    pub values: Result<Vec<f64>, String>,
}

pub struct MolecularTable<'a> {
    file: &'a TextFile,
    header_line: usize,
    delimiter: Delimiter,
    /// The columns before the first person's.
    leading: usize,
    people: Vec<String>,
}

/// Without the empty ones at its end, which a spreadsheet may add.
fn filled_cells(delimiter: Delimiter, line: &str) -> Vec<&str> {
    let mut cells = Vec::from_iter(delimiter.cells(line));
    cells.truncate(cells.iter().rposition(|it| !it.is_empty()).map_or(0, |last| last + 1));
    cells
}

impl MolecularTrait {
    /// Negative upstream of it, and 0 within it.
    pub fn distance(&self, position: u32) -> i64 {
        let nearest = position.clamp(*self.positions.start(), *self.positions.end());
        let distance = i64::from(position) - i64::from(nearest);
        if self.is_on_reverse_strand { -distance } else { distance }
    }
}

impl<'a> MolecularTable<'a> {
    /// Reads the header alone.
    pub fn open(file: &'a TextFile) -> Result<Self, FileError> {
        let lines = Lines::new(file)?;
        let is_row = |cells: &[&str]| {
            cells.iter().skip(1).take(2).filter_map(|it| coordinate(it)).count() == 2
        };
        let head = Vec::from_iter(lines.head());
        // The header is the line above the first trait's, so titles and comments may stand over it.
        let layout = |(&[(header_line, header), (_, row)], delimiter): (
            &[(usize, &'_ str); 2],
            Delimiter,
        )| {
            let (header, row) = (filled_cells(delimiter, header), filled_cells(delimiter, row));
            (header.len() > PLAIN_COLUMNS && !is_row(&header) && is_row(&row)).then(|| {
                let has_strand = header
                    .get(STRANDED_COLUMNS - 1)
                    .is_some_and(|it| it.eq_ignore_ascii_case("strand"))
                    || matches!(row.get(STRANDED_COLUMNS - 1), Some(&("+" | "-")));
                let leading = if has_strand { STRANDED_COLUMNS } else { PLAIN_COLUMNS };
                let people = header.into_iter().skip(leading).map(str::to_owned).collect();
                Self { file, header_line, delimiter, leading, people }
            })
        };
        let mut layouts = head.array_windows().flat_map(|pair| Delimiter::ALL.map(|it| (pair, it)));
        layouts.find_map(layout).ok_or_else(|| lines.fault(MolecularFault::Header))
    }

    /// With a row for each person's column.
    pub fn people(&self) -> Result<Table, FileError> {
        Table::by_columns(&self.file.name, self.header_line, &self.people, &[])
    }

    /// Every trait, with the values of the people at these rows of [`Self::people`].
    pub fn traits(
        &self,
        people: &[u32],
        role: Role,
        codes: &MissingCodes,
    ) -> Result<Vec<MolecularTrait>, FileError> {
        let (mut traits, mut seen, name) = (Vec::new(), HashMap::new(), &self.file.name);
        Lines::new(self.file)?.each_numbered(self.header_line, |number, line| {
            if line.starts_with('#') {
                return Ok(());
            }
            let here = |fault: Fault| FileError::at(name, number, fault);
            let cells = self.cells(line).map_err(here)?;
            let [start, end] =
                [1, 2].map(|it| coordinate(cells[it]).and_then(|it| u32::try_from(it).ok()));
            let bounds = start.zip(end).filter(|(start, end)| start <= end && *end > 0);
            let (start, end) = bounds.ok_or_else(|| here(MolecularFault::Interval.into()))?;
            if cells[3].is_empty() {
                return Err(here(MolecularFault::Unnamed.into()));
            }
            if let Some(first_line) = seen.insert(cells[3].to_owned(), number) {
                return Err(here(
                    MolecularFault::Repeated { name: cells[3].to_owned(), first_line }.into(),
                ));
            }
            let values = self.values(&cells[self.leading..], people, role, codes);
            traits.push(MolecularTrait {
                name: cells[3].to_owned(),
                chromosome: cells[0].to_owned(),
                positions: end.min(start.saturating_add(1))..=end,
                is_on_reverse_strand: self.leading == STRANDED_COLUMNS
                    && cells[self.leading - 1] == "-",
                values: values.map_err(|fault| format!("line {number}: {fault}")),
            });
            Ok(())
        })?;
        Ok(traits)
    }

    fn cells<'l>(&self, line: &'l str) -> Result<Vec<&'l str>, Fault> {
        let expected = self.leading + self.people.len();
        let fits = |cells: &[&str]| {
            cells.get(expected..).is_some_and(|rest| rest.iter().all(|it| it.is_empty()))
        };
        let cells = Vec::from_iter(self.delimiter.cells(line));
        let ragged = Fault::Ragged { found: cells.len(), expected, first_line: self.header_line };
        if fits(&cells) {
            return Ok(cells);
        }
        // QTLtools also takes spaces between the values, and one of its own examples has them.
        Some(Vec::from_iter(Delimiter::BLANKS.cells(line))).filter(|it| fits(it)).ok_or(ragged)
    }

    fn values(
        &self,
        cells: &[&str],
        people: &[u32],
        role: Role,
        codes: &MissingCodes,
    ) -> Result<Vec<f64>, Fault> {
        let own = people.iter().map(|&person| cells[person as usize]);
        let fault = |place: usize, problem| {
            let person = people[place] as usize;
            let value = cells[person].chars().take(60).collect();
            Fault::Value { column: self.people[person].clone(), value, problem }
        };
        let value = |(place, cell)| match number(cell) {
            Some(value) if codes.has_number(value, role) => Ok(f64::NAN),
            Some(value) if role == Role::Count && !is_count(value) => {
                Err(fault(place, ValueProblem::NotCount))
            }
            Some(value) if value.abs() < LARGEST_NUMBER => Ok(value),
            None if codes.covers(cell, role) => Ok(f64::NAN),
            _ => Err(fault(place, ValueProblem::NotNumber)),
        };
        let values: Vec<_> = own.clone().enumerate().map(value).collect::<Result<_, _>>()?;
        let numbers = own.zip(&values).map(|(cell, value)| if value.is_nan() { "0" } else { cell });
        match ambiguous_mark(numbers, self.delimiter == Delimiter::SEMICOLON) {
            Some(place) => Err(fault(place, ValueProblem::AmbiguousMark)),
            None => Ok(values),
        }
    }
}
