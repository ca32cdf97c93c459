//! The ways to write "no value".

use super::{
    Column, number,
    sentinel::{MINUS_NINE, Sentinel},
    tally::Tally,
};
use crate::{Fault, FileError, cell::is_usual_word, table::Dialect};

/// PLINK 2's missing category, in these capitals only.
const PSAM_WORD: &str = "NONE";
/// In a trait of -1, 0 and 1, a larger share of -1 is a third outcome rather than unanswered questions.
const MAX_UNANSWERED: f64 = 0.2;

/// What a column is used as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Binary,
    Count,
    /// A quantitative trait.
    Measurement,
    Continuous,
    Categorical,
}

/// The usual words, and the user's `--missing-code`s.
pub struct MissingCodes {
    words: Vec<String>,
    numbers: Vec<f64>,
}

impl MissingCodes {
    pub fn new(codes: &[String]) -> Self {
        let numbers = codes.iter().filter_map(|code| number(code)).collect();
        let words = codes.iter().filter(|code| number(code).is_none()).cloned().collect();
        Self { words, numbers }
    }

    pub(crate) fn covers(&self, cell: &str, role: Role) -> bool {
        number(cell).map_or_else(|| self.has_word(cell), |value| self.has_number(value, role))
    }

    fn has_word(&self, cell: &str) -> bool {
        is_usual_word(cell) || self.words.iter().any(|word| word.eq_ignore_ascii_case(cell))
    }

    /// A code of 0 is for the trait alone: no one means to drop a sex or the non-smokers by it.
    pub(crate) fn has_number(&self, value: f64, role: Role) -> bool {
        self.numbers.contains(&value)
            && (value != 0.0 || !matches!(role, Role::Continuous | Role::Categorical))
    }

    /// Whether the user has said how continuous columns mark a missing value.
    fn are_stated(&self) -> bool {
        !self.words.is_empty() || self.numbers.iter().any(|&code| code != 0.0)
    }

    /// Naming a word that is missing anyway, such as `NA`, says that the other numbers are numbers.
    fn are_complete(&self) -> bool {
        self.words.iter().any(|word| is_usual_word(word))
    }
}

impl Column<'_> {
    pub fn missing(&self, role: Role) -> Vec<bool> {
        let numbers: Vec<_> = self.cells().map(number).collect();
        let is_stated = |value: &f64| self.codes.has_number(*value, role);
        let implied =
            self.impossible(numbers.iter().flatten().copied().filter(|it| !is_stated(it)), role);
        let is_missing = |(cell, number): (&str, &Option<f64>)| match number {
            Some(value) => is_stated(value) || implied.contains(value),
            None => self.is_missing_word(cell),
        };
        self.cells().zip(&numbers).map(is_missing).collect()
    }

    pub(super) fn is_missing_word(&self, cell: &str) -> bool {
        self.codes.has_word(cell) || self.table.dialect == Dialect::Psam && cell == PSAM_WORD
    }

    /// The codes that cannot be values of a column with these numbers.
    fn impossible(&self, numbers: impl Iterator<Item = f64>, role: Role) -> Vec<f64> {
        if matches!(role, Role::Measurement | Role::Continuous) {
            let is_plink = matches!(self.table.dialect, Dialect::Fam | Dialect::Psam);
            return Vec::from_iter(is_plink.then_some(MINUS_NINE));
        }
        let tally = Tally::new(numbers);
        let negatives = tally.values().take_while(|&value| value < 0.0);
        let mut codes: Vec<_> = match role {
            Role::Binary if self.is_binary_but_for_codes(&tally) => {
                tally.values().filter(|&value| Sentinel::of(value).is_some()).collect()
            }
            Role::Count => negatives.filter(|&value| Sentinel::is_usual(value)).collect(),
            // UK Biobank numbers its first genotyping batches from -1 to -11.
            Role::Categorical
                if [-10.0, -8.0].map(|it| tally.count(|x| x == it) > 0) == [true; 2] =>
            {
                return Vec::new();
            }
            Role::Categorical if !self.codes.are_complete() => {
                let are_all_codes = !tally.is_signed() && negatives.clone().all(Sentinel::is_usual);
                negatives
                    .filter(|&it| are_all_codes || Sentinel::of(it) == Some(Sentinel::Nines))
                    .collect()
            }
            _ => Vec::new(),
        };
        codes.push(MINUS_NINE);
        codes
    }

    fn is_binary_but_for_codes(&self, tally: &Tally) -> bool {
        let others: Vec<_> = tally.values().filter(|&it| Sentinel::of(it).is_none()).collect();
        let share = tally.count(|value| value == -1.0) as f64 / self.rows.len() as f64;
        match others[..] {
            [] => self.is_text(),
            [0.0, 1.0] => !tally.is_signed() || share <= MAX_UNANSWERED,
            [1.0, 2.0] | [0.0, 1.0, 2.0] => !tally.is_signed(),
            _ => false,
        }
    }

    /// Refuses numbers that may be codes for a missing value. `values` has NaN for a word.
    pub(super) fn refuse_codes(&self, values: &[f64], role: Role) -> Result<(), FileError> {
        let may_be_code = |&value: &f64| match value {
            0.0 => role == Role::Measurement,
            _ => Sentinel::of(value).is_some(),
        };
        if self.codes.are_complete() || !values.iter().any(may_be_code) {
            return Ok(());
        }
        let tally = Tally::new(values.iter().copied().filter(|value| !value.is_nan()));
        let mut codes = tally.suspects();
        if role == Role::Categorical {
            // Levels are numbered at will, so only the plainest codes count, as do those among words.
            let is_plain = |code: &f64| *code > 0.0 && Sentinel::is_usual(*code);
            if tally.values().all(|value| is_plain(&value)) {
                codes = tally.values().collect();
            }
            codes.retain(is_plain);
        } else if !self.codes.are_stated()
            && values.contains(&MINUS_NINE)
            && !codes.contains(&MINUS_NINE)
        {
            codes.insert(0, MINUS_NINE);
        }
        if role == Role::Measurement && tally.has_stray_zeros() {
            codes.push(0.0);
        }
        let Some(person) = values.iter().position(|value| codes.contains(value)) else {
            return Ok(());
        };
        let stated = self.codes.numbers.iter().map(f64::to_string).chain(self.codes.words.clone());
        let all: Vec<_> = stated.chain(codes.iter().map(f64::to_string)).collect();
        let fault = Fault::Code {
            column: self.name().to_owned(),
            value: values[person],
            rows: values.iter().filter(|&&value| value == values[person]).count(),
            codes: all.join(","),
        };
        Err(self.table.fault_in(self.rows[person] as usize, fault))
    }
}
