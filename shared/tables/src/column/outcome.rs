//! Binary, count and quantitative traits.

use std::ops::RangeInclusive;

use super::{Column, Role, number, tally::Tally};
use crate::{Fault, FileError, ValueProblem, cell::is_count, some_of};

const CASES: [&str; 6] = ["true", "t", "yes", "y", "case", "affected"];
const CONTROLS: [&str; 6] = ["false", "f", "no", "n", "control", "unaffected"];
/// Ranges of a quantitative trait whose variance, and its inverse, single precision can hold.
const RANGES: RangeInclusive<f64> = 1e-14..=1e14;

impl Column<'_> {
    pub fn measurements(&self) -> Result<Vec<f64>, FileError> {
        let values = self.varying(self.continuous(ValueProblem::NotNumber, Role::Measurement)?)?;
        let extreme = |pick: fn(f64, f64) -> f64| values.iter().copied().fold(values[0], pick);
        let range = extreme(f64::max) - extreme(f64::min);
        if !RANGES.contains(&range) {
            return Err(self
                .table
                .fault(Fault::TraitRange { column: self.name().to_owned(), range }));
        }
        Ok(values)
    }

    pub fn counts(&self) -> Result<Vec<f64>, FileError> {
        let values = self.numbers(ValueProblem::NotNumber)?;
        let values = self.require(values, is_count, ValueProblem::NotCount)?;
        self.refuse_codes(&values, Role::Count)?;
        self.varying(values)
    }

    /// 1 for a case and 0 for a control.
    pub fn cases(&self) -> Result<Vec<f64>, FileError> {
        let in_words = self.is_text();
        // The coding is the file's: a subset of 0, 1 and 2 would pass for another.
        let in_file = |code: f64| {
            let mut cells = (0..self.table.len()).map(|row| self.table.cell(row, self.index));
            !self.codes.has_number(code, Role::Binary) && cells.any(|it| number(it) == Some(code))
        };
        let control = if in_file(2.0) { 1.0 } else { 0.0 };
        if !in_words && control == 1.0 && in_file(0.0) {
            return Err(self.table.fault(Fault::ZeroAndTwo(self.name().to_owned())));
        }
        let parse = |cell: &str| {
            let among = |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
            let (value, is_word) = match number(cell) {
                Some(code) if code == control || code == control + 1.0 => (code - control, false),
                None if among(CASES) => (1.0, true),
                None if among(CONTROLS) => (0.0, true),
                _ => return Err(ValueProblem::NotBinary),
            };
            if is_word == in_words { Ok(value) } else { Err(ValueProblem::MixedCoding) }
        };
        let values = self
            .cells()
            .enumerate()
            .map(|(person, cell)| parse(cell).map_err(|it| self.problem(person, it)));
        self.varying(values.collect::<Result<_, _>>()?)
    }

    /// As [`cases`](Self::cases), for a trait whose family the user has not stated.
    pub fn presumed_cases(&self) -> Result<Vec<f64>, FileError> {
        let mut values: Vec<_> = self.cells().filter_map(number).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        if !self.is_text() && values.iter().any(|value| ![0.0, 1.0, 2.0].contains(value)) {
            let (column, values) = (self.name().to_owned(), some_of(values, 5));
            return Err(self.table.fault(Fault::UnknownFamily { column, values }));
        }
        self.cases()
    }

    /// Whether it holds more than two numbers, missing values aside.
    pub fn has_many_numbers(&self) -> bool {
        let present = self.cells().zip(self.missing(Role::Binary)).filter(|it| !it.1);
        Tally::new(present.filter_map(|(cell, _)| number(cell))).values().count() > 2
    }

    fn varying(&self, values: Vec<f64>) -> Result<Vec<f64>, FileError> {
        if values.windows(2).any(|pair| pair[0] != pair[1]) {
            return Ok(values);
        }
        let (column, value) =
            (self.name().to_owned(), self.cells().next().unwrap_or_default().to_owned());
        Err(self.table.fault(Fault::ConstantTrait { column, value, people: values.len() }))
    }
}
