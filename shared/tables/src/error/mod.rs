//! What is wrong with a file, and where.

mod annotation;
mod follow_up;
mod kinship;
mod molecular;

use std::fmt;

pub use self::{annotation::*, follow_up::*, kinship::KinshipFault, molecular::MolecularFault};

pub(crate) const MAX_BYTES: u64 = 4 << 30;

/// A fault in one of the user's files. It may quote IDs and values, so keep it out of logs.
#[derive(Debug, thiserror::Error)]
pub struct FileError {
    pub file: String,
    pub line: Option<usize>,
    #[source]
    pub fault: Box<Fault>,
}

impl FileError {
    pub fn new(file: impl fmt::Display, fault: impl Into<Fault>) -> Self {
        Self { file: file.to_string(), line: None, fault: Box::new(fault.into()) }
    }

    pub fn at(file: impl fmt::Display, line: usize, fault: Fault) -> Self {
        Self { line: Some(line), ..Self::new(file, fault) }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(formatter, "{}, line {line}: {}", self.file, self.fault),
            None => write!(formatter, "{}: {}", self.file, self.fault),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Unreadable(#[from] std::io::Error),
    #[error(transparent)]
    Annotation(#[from] AnnotationFault),
    #[error(transparent)]
    Factors(#[from] FactorFault),
    #[error(transparent)]
    Genes(#[from] GeneFault),
    #[error(transparent)]
    Molecular(#[from] MolecularFault),
    #[error(transparent)]
    Weights(#[from] WeightFault),
    #[error("more than {} GiB of text, which is the limit", MAX_BYTES >> 30)]
    TooLarge,
    #[error("not UTF-8 text; save the file as plain text or CSV, in UTF-8")]
    NotText,
    #[error("the file has no rows of data")]
    Empty,
    #[error("a quote opens here and never closes")]
    OpenQuote,
    #[error(
        "the number of columns is {found}, where line {first_line} has {expected}; \
         write a missing value as NA, and put quotes around text that holds a separator"
    )]
    Ragged { found: usize, expected: usize, first_line: usize },
    #[error("the number of columns is {found}, where this file needs {expected}")]
    Columns { found: usize, expected: &'static str },
    #[error(
        "no header line has a column named {0:?}; give the name of the ID column with --id-name"
    )]
    NoIdColumn(String),
    #[error("no column is named {name:?}; {columns}")]
    NoColumn { name: String, columns: String },
    #[error("two columns are named {0:?}; rename one")]
    RepeatedColumn(String),
    #[error("{id} is also on line {first_line}; keep one row for each person")]
    RepeatedPerson { id: String, first_line: usize },
    #[error(
        "{id} is also on line {first_line}; keep one row for each person, or give --repeated if these are replicates"
    )]
    Replicate { id: String, first_line: usize },
    #[error("the IID {iid:?} is in more than one family of {genotypes}; add an FID column")]
    AmbiguousPerson { iid: String, genotypes: String },
    #[error(
        "{id} may be {first} or {second} of {other}, since an ID may be written FID_IID; write the IDs alike in both files"
    )]
    AmbiguousJoinedId { id: String, first: String, second: String, other: String },
    #[error(
        "its lines match people of {0} both as FID and IID and as single IDs with a space; add a header line, IID or FID IID"
    )]
    AmbiguousSpaces(String),
    #[error(
        "the list matches no one in {genotypes}, though {iid:?} is an IID there; \
         give FID and IID as that file has them, or the IID alone"
    )]
    MisreadList { iid: String, genotypes: String },
    #[error(
        "the header has no IID column, and the row names may be R's row numbers; give the name of the ID column \
         with --id-name, or put IID at the start of the header if the row names are the IDs"
    )]
    RowNumbers,
    #[error(
        "{rows} rows of numbers with no IDs, where {genotypes} has {people} people; \
         give a row for each of them, with NA for a missing value, or add a header with an IID column (see --id-name)"
    )]
    RowsWithoutIds { rows: usize, people: usize, genotypes: String },
    #[error("{value:?} in column {column:?} {problem}")]
    Value { column: String, value: String, problem: ValueProblem },
    #[error(
        "{value} in column {column:?}, in {rows} of its rows, may be a number or a code for a missing value; \
         give --missing-code {codes} if it is missing, or --missing-code NA if it is a number"
    )]
    Code { column: String, value: f64, rows: usize, codes: String },
    #[error(
        "column {0:?} holds both 0 and 2. If 0 means missing, give --missing-code 0; \
         otherwise give --family count or --family gaussian"
    )]
    ZeroAndTwo(String),
    #[error(
        "column {column:?} is not coded as cases and controls: it holds {values}. \
         Give --family gaussian for a measurement, or --family count for counts"
    )]
    UnknownFamily { column: String, values: String },
    #[error(
        "column {column:?} is {value} for all {people} people analysed, so there is nothing to map"
    )]
    ConstantTrait { column: String, value: String, people: usize },
    #[error(
        "column {column:?} spans {range:.1e}; write it in a unit in which that is between 1e-14 and 1e14"
    )]
    TraitRange { column: String, range: f64 },
    #[error("{0:?} is not a base-pair position; write an unknown one as 0")]
    Position(String),
    #[error("{0}; give the number of autosomes with --chr-set (22 for humans)")]
    UnknownSpecies(&'static str),
    #[error(
        "--chr-set and the ##chrSet lines of the files must agree, but they give {0} and {1} autosomes"
    )]
    Autosomes(u32, u32),
    #[error(transparent)]
    Kinship(#[from] KinshipFault),
}

/// Why a cell cannot be used. Each ends a sentence that begins with the value and its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ValueProblem {
    #[error("is not a finite number; correct it, or name it with --missing-code")]
    NotNumber,
    #[error(
        "is not a number, though most of the column is; correct it, name it with --missing-code, \
         or name the column with --cat-covar-name"
    )]
    StrayWord,
    #[error(
        "looks like a measurement or a date; write plain numbers, or name the column with --cat-covar-name"
    )]
    Measurement,
    #[error(
        "is another level in other capitals, spacing or spelling; write them alike, or keep them apart with --cat-covar-name"
    )]
    Respelled,
    #[error(
        "may have a decimal mark or a thousands separator; write the column with no thousands separator, and decimals such as 1.2340"
    )]
    AmbiguousMark,
    #[error(
        "is not a case or a control (0/1, 1/2, TRUE/FALSE, yes/no or case/control); \
         correct it, or name it with --missing-code"
    )]
    NotBinary,
    #[error("mixes words and numbers for cases and controls; use one coding")]
    MixedCoding,
    #[error("is too large for an offset, which is on the log scale; did you mean --exposure-name?")]
    NotOffset,
    #[error("is not a count, which is a whole number from 0 up")]
    NotCount,
    #[error(
        "is not an exposure, which is above 0; correct it, or write NA to leave the person out"
    )]
    NotExposure,
}

/// The first `most` items, for a message.
pub fn some_of(items: impl IntoIterator<Item = impl fmt::Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
