//! Lines and cells of files that may unpack to gigabytes, and of which most rows are passed over.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use flate2::bufread::MultiGzDecoder;

use crate::{AnnotationFault, Fault, FileError, TextFile, error::LONGEST_LINE, text::GZIP_MAGIC};

const BLOCK: u64 = 1 << 18;

/// A header stands among this many lines.
const HEAD: usize = 200;

/// The text of a file, a block of whole lines at a time.
pub(crate) struct Lines<'a> {
    pub name: &'a str,
    source: Box<dyn BufRead + 'a>,
    block: String,
    lines_before: usize,
}

impl<'a> Lines<'a> {
    pub fn new(file: &'a TextFile) -> Result<Self, FileError> {
        Self::of(&file.name, &file.bytes[..])
    }

    /// Of a file that may be too large to hold.
    pub fn open(path: &Path, name: &'a str) -> Result<Self, FileError> {
        Self::of(name, BufReader::new(File::open(path).map_err(|it| FileError::new(name, it))?))
    }

    fn of(name: &'a str, mut bytes: impl BufRead + 'a) -> Result<Self, FileError> {
        let source: Box<dyn BufRead> =
            match bytes.fill_buf().map_err(|it| FileError::new(name, it))? {
                start if start.starts_with(&GZIP_MAGIC) => {
                    Box::new(BufReader::new(MultiGzDecoder::new(bytes)))
                }
                [b'P', b'A', b'R', b'1', next, ..] if next.is_ascii_control() && *next != b'\t' => {
                    return Err(FileError::new(name, AnnotationFault::Parquet));
                }
                [0x6c, 0x1b, ..] => return Err(FileError::new(name, AnnotationFault::Genotypes)),
                _ => Box::new(bytes),
            };
        let mut lines = Self { name, source, block: String::new(), lines_before: 0 };
        lines.refill()?;
        if lines.block.is_empty() { Err(lines.fault(Fault::Empty)) } else { Ok(lines) }
    }

    /// The first lines that are not empty, with their numbers.
    pub fn head(&self) -> impl Iterator<Item = (usize, &str)> {
        self.numbered().take(HEAD)
    }

    /// Visits each line that is not empty, after line `skipped`.
    pub fn each(
        self,
        skipped: usize,
        mut visit: impl FnMut(&str) -> Result<(), Fault>,
    ) -> Result<(), FileError> {
        let name = self.name;
        self.each_numbered(skipped, |number, line| {
            visit(line).map_err(|fault| FileError::at(name, number, fault))
        })
    }

    /// The same, with each one's number.
    pub fn each_numbered<E: From<FileError>>(
        mut self,
        skipped: usize,
        mut visit: impl FnMut(usize, &str) -> Result<(), E>,
    ) -> Result<(), E> {
        while !self.block.is_empty() {
            for (number, line) in self.numbered().filter(|&(number, _)| number > skipped) {
                visit(number, line)?;
            }
            self.refill()?;
        }
        Ok(())
    }

    pub fn fault(&self, fault: impl Into<Fault>) -> FileError {
        FileError::new(self.name, fault)
    }

    fn numbered(&self) -> impl Iterator<Item = (usize, &str)> {
        let is_filled = |line: &str| line.bytes().any(|byte| !b" \t,;\"".contains(&byte));
        (self.lines_before + 1..).zip(self.block.lines()).filter(move |(_, line)| is_filled(line))
    }

    fn refill(&mut self) -> Result<(), FileError> {
        self.lines_before += self.block.bytes().filter(|&byte| byte == b'\n').count();
        let mut bytes = Vec::with_capacity(2 * BLOCK as usize);
        let read = self.source.by_ref().take(BLOCK).read_to_end(&mut bytes);
        let rest = read
            .and_then(|_| self.source.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes));
        if rest.map_err(|error| self.fault(AnnotationFault::Damaged(error)))? as u64 == LONGEST_LINE
        {
            return Err(self.fault(AnnotationFault::LongLine));
        }
        let renumbered = |error: FileError| FileError {
            line: error.line.map(|line| line + self.lines_before),
            ..error
        };
        self.block = TextFile::new(self.name, bytes).text().map_err(renumbered)?.into_owned();
        Ok(())
    }
}

/// What stands between cells. A space stands for any run of spaces and tabs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Delimiter(u8);

impl Delimiter {
    pub const BLANKS: Self = Self(b' ');
    pub const TAB: Self = Self(b'\t');
    pub const SEMICOLON: Self = Self(b';');
    pub const ALL: [Self; 4] = [Self::TAB, Self::SEMICOLON, Self(b','), Self::BLANKS];

    /// Trimmed, and without their quotes.
    pub fn cells(self, line: &str) -> impl Iterator<Item = &str> {
        let is_blanks = self.0 == b' ';
        let mut rest = Some(line);
        std::iter::from_fn(move || {
            let mut text = rest?;
            if is_blanks {
                text = Some(text.trim_ascii_start()).filter(|text| !text.is_empty())?;
            }
            let mut is_quoted = false;
            let end = text.bytes().position(|byte| {
                is_quoted ^= byte == b'"';
                !is_quoted && (byte == self.0 || is_blanks && byte == b'\t')
            });
            rest = end.map(|end| &text[end + 1..]);
            let cell = text[..end.unwrap_or(text.len())].trim_ascii();
            let unquoted = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"'));
            Some(unquoted.map_or(cell, str::trim_ascii))
        })
    }
}

/// A whole number from 0 up. R writes 100000 as `1e+05` and pandas as `100000.0`, but `1.000` may be a thousand.
pub(crate) fn coordinate(cell: &str) -> Option<u64> {
    cell.parse().ok().or_else(|| {
        let is_grouped = cell.split_once('.').is_some_and(|(_, rest)| rest == "000");
        let number: f64 = cell.parse().ok()?;
        (number.fract() == 0.0 && number >= 0.0 && !is_grouped).then_some(number as u64)
    })
}
