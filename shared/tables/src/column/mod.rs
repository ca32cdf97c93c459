//! One column of a table, read as a trait, as numbers or as levels.

mod levels;
mod missing;
mod outcome;
mod sentinel;
mod tally;

use self::sentinel::Sentinel;
pub use self::{
    levels::Levels,
    missing::{MissingCodes, Role},
};
use crate::{
    Fault, FileError, Table, ValueProblem,
    cell::{LARGEST_NUMBER, number},
    table::Separator,
};

/// `exp` of more than this is no rate or odds that anyone means.
const LARGEST_OFFSET: f64 = 100.0;

/// The cells of some people. Leave out those who are [`missing`](Self::missing) before reading values.
pub struct Column<'a> {
    table: &'a Table,
    index: usize,
    rows: &'a [u32],
    codes: &'a MissingCodes,
}

impl<'a> Column<'a> {
    pub fn new(table: &'a Table, index: usize, rows: &'a [u32], codes: &'a MissingCodes) -> Self {
        Self { table, index, rows, codes }
    }

    pub fn name(&self) -> &'a str {
        self.table.column_name(self.index)
    }

    /// Whether most of its values are words.
    pub fn is_text(&self) -> bool {
        let vote = |cell| match number(cell) {
            Some(it) if self.codes.has_number(it, Role::Categorical) || Sentinel::is_usual(it) => 0,
            Some(_) => -1,
            None => i64::from(!self.is_missing_word(cell)),
        };
        self.cells().map(vote).sum::<i64>() > 0
    }

    pub fn covariate(&self) -> Result<Vec<f64>, FileError> {
        self.continuous(ValueProblem::StrayWord, Role::Continuous)
    }

    /// Numbers of any size.
    pub fn quantities(&self) -> Result<Vec<f64>, FileError> {
        self.continuous(ValueProblem::NotNumber, Role::Continuous)
    }

    /// An offset on the log scale.
    pub fn offset(&self) -> Result<Vec<f64>, FileError> {
        let values = self.quantities()?;
        self.require(values, |value| value.abs() <= LARGEST_OFFSET, ValueProblem::NotOffset)
    }

    pub fn exposure(&self) -> Result<Vec<f64>, FileError> {
        let values = self.quantities()?;
        self.require(values, |value| value > 0.0, ValueProblem::NotExposure)
    }

    fn continuous(&self, word: ValueProblem, role: Role) -> Result<Vec<f64>, FileError> {
        let values = self.numbers(word)?;
        self.refuse_codes(&values, role)?;
        Ok(values)
    }

    fn numbers(&self, word: ValueProblem) -> Result<Vec<f64>, FileError> {
        let parse = |(person, cell)| number(cell).ok_or_else(|| self.problem(person, word));
        let values = self.cells().enumerate().map(parse).collect::<Result<_, _>>()?;
        if let Some(person) =
            ambiguous_mark(self.cells(), self.table.separator == Separator::Semicolon)
        {
            return Err(self.problem(person, ValueProblem::AmbiguousMark));
        }
        self.require(values, |value| value.abs() < LARGEST_NUMBER, ValueProblem::NotNumber)
    }

    fn require(
        &self,
        values: Vec<f64>,
        rule: impl Fn(f64) -> bool,
        problem: ValueProblem,
    ) -> Result<Vec<f64>, FileError> {
        match values.iter().position(|&value| !rule(value)) {
            Some(person) => Err(self.problem(person, problem)),
            None => Ok(values),
        }
    }

    fn cells(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.rows.iter().map(|&row| self.table.cell(row as usize, self.index))
    }

    fn problem(&self, person: usize, problem: ValueProblem) -> FileError {
        let row = self.rows[person] as usize;
        let value = self.table.cell(row, self.index).chars().take(60).collect();
        self.table.fault_in(row, Fault::Value { column: self.name().to_owned(), value, problem })
    }
}

/// A cell such as `1,234` that the rest of its column does not show to be a decimal.
pub(crate) fn ambiguous_mark<'a>(
    cells: impl Iterator<Item = &'a str> + Clone,
    has_semicolons: bool,
) -> Option<usize> {
    let first_with = |mark| cells.clone().position(|cell| cell.contains(mark));
    let (mark, first) = match (first_with(','), first_with('.')) {
        (Some(comma), Some(_)) => return Some(comma),
        (Some(comma), None) => (',', comma),
        (None, point) => ('.', point?),
    };
    let may_be_thousands = |cell: &str| {
        let Some((whole, rest)) = cell.trim_start_matches('-').split_once(mark) else {
            return true;
        };
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
    };
    // Three decimals throughout are no surprise after a point, or between semicolons.
    let is_usual = mark == '.' || has_semicolons;
    let is_bare =
        |cell: &str| number(cell).is_some_and(|it| it == 0.0 || it < 0.0 && Sentinel::is_usual(it));
    let is_expected = is_usual && cells.clone().all(|cell| cell.contains(mark) || is_bare(cell));
    (!is_expected && cells.clone().all(may_be_thousands)).then_some(first)
}
