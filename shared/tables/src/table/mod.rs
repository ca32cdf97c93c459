//! Tables with one row a person: traits, covariates, `.fam` files and lists of IDs.

mod genotyped;
mod joined;
mod layout;
mod list;
mod people;
mod read;
mod separator;
mod transposed;
mod unnamed;

use std::{collections::HashMap, sync::OnceLock};

use csv::StringRecord;

use self::layout::is_named;
pub use self::people::PersonId;
pub(crate) use self::separator::Separator;
use crate::{Fault, FileError};

/// Columns that PLINK writes to identify people, and not to describe them.
const ID_COLUMNS: [&str; 5] = ["FID", "IID", "SID", "PAT", "MAT"];

/// Whose rules a table follows, where they differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Plain,
    /// -9 is missing.
    Fam,
    /// So is `NONE`.
    Psam,
    /// There are no IDs: the rows are the people of the genotypes, in order.
    Gemma,
    /// The file has a column for each person, so a row here is on no line of its own.
    Transposed,
}

/// Every cell is kept as text, until a `Column` says what it should be.
pub struct Table {
    name: String,
    /// Empty for a column that is not to be used.
    columns: Vec<String>,
    /// The columns of each name in lower case, from when one is first looked for.
    by_name: OnceLock<HashMap<String, Vec<usize>>>,
    has_header: bool,
    fid: Option<usize>,
    iid: usize,
    sex: Option<usize>,
    /// Row after row.
    cells: StringRecord,
    lines: Vec<usize>,
    pub(crate) separator: Separator,
    pub(crate) dialect: Dialect,
    /// The columns that the file itself calls categorical.
    categorical: Vec<usize>,
    /// By row, where an ID that was found to be `FID_IID` divides.
    splits: HashMap<u32, usize>,
}

impl Table {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The index and name of each column that describes people.
    pub fn value_columns(&self) -> impl Iterator<Item = (usize, &str)> {
        let is_id = |name| ID_COLUMNS.iter().any(|id| is_named(name, id));
        let columns = self.columns.iter().map(String::as_str).enumerate();
        let iid = (self.dialect != Dialect::Gemma).then_some(self.iid);
        columns.filter(move |&(index, name)| Some(index) != iid && !name.is_empty() && !is_id(name))
    }

    pub fn is_categorical(&self, column: usize) -> bool {
        self.categorical.contains(&column)
    }

    /// Whether its rows were given to the people of the genotypes in order, for want of IDs.
    pub fn is_in_genotype_order(&self) -> bool {
        self.dialect == Dialect::Gemma
    }

    /// The column with exactly this name, or else with this name in other capitals.
    pub fn find(&self, name: &str) -> Result<Option<usize>, FileError> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for (index, column) in self.columns.iter().enumerate() {
                by_name.entry(column.to_lowercase()).or_default().push(index);
            }
            by_name
        });
        for is_exact in [true, false] {
            let alike = by_name.get(&name.to_lowercase()).into_iter().flatten().copied();
            let mut found = alike.filter(|&index| !is_exact || self.columns[index] == name);
            match (found.next(), found.next()) {
                (Some(_), Some(_)) => {
                    return Err(self.fault(Fault::RepeatedColumn(name.to_owned())));
                }
                (Some(index), None) if !name.is_empty() => return Ok(Some(index)),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Its columns, as the end of a message.
    pub fn describe_columns(&self) -> String {
        let names = crate::some_of(self.value_columns().map(|(_, name)| name), 12);
        match (names.is_empty(), self.has_header) {
            (true, _) => "it has no columns beside the IDs".to_owned(),
            (false, true) => format!("its columns are {names}"),
            (false, false) => format!(
                "it has no header with an IID column (see --id-name), so its columns are {names}"
            ),
        }
    }

    pub fn column_name(&self, column: usize) -> &str {
        &self.columns[column]
    }

    /// A person's sex in a `.fam`, where it is known: 1 is male and 2 female.
    pub fn fam_sex(&self, row: usize) -> Option<u8> {
        self.cell(row, 4).parse().ok().filter(|sex| matches!(sex, 1 | 2))
    }

    /// A person's sex, where it is known: 1 is male and 2 female. It is in a column named `SEX` or
    /// `GENDER`, or else in column 5 of a `.fam`.
    pub fn sex(&self, row: usize) -> Option<u8> {
        let cell = self.cell(row, self.sex?);
        let cell = cell.strip_suffix(".0").unwrap_or(cell);
        let is_any = |codes: [&str; 3]| codes.iter().any(|code| code.eq_ignore_ascii_case(cell));
        (1..).zip([["1", "M", "male"], ["2", "F", "female"]]).find(|it| is_any(it.1)).map(|it| it.0)
    }

    /// Each row's sex in a table of the user's own, where 0 is female unless something else is.
    pub fn sexes(&self) -> Vec<Option<u8>> {
        let sexes: Vec<_> = (0..self.len()).map(|row| self.sex(row)).collect();
        let Some(column) = self.sex.filter(|_| !sexes.contains(&Some(2))) else { return sexes };
        let is_zero = |row| self.cell(row, column).parse() == Ok(0.0);
        sexes.into_iter().enumerate().map(|(row, sex)| sex.or(is_zero(row).then_some(2))).collect()
    }

    pub fn fault(&self, fault: Fault) -> FileError {
        FileError::new(&self.name, fault)
    }

    pub(crate) fn fault_in(&self, row: usize, fault: Fault) -> FileError {
        match self.dialect {
            Dialect::Transposed => self.fault(fault),
            _ => FileError::at(&self.name, self.lines[row], fault),
        }
    }

    pub(crate) fn cell(&self, row: usize, column: usize) -> &str {
        &self.cells[row * self.columns.len() + column]
    }
}
