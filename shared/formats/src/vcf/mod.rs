//! VCF and its binary form, BCF, which are told apart by their content.
//!
//! Specification: <https://github.com/samtools/hts-specs>. Only what names a variant, its calls and
//! its dosages are parsed, so a fault in another field does no harm.

mod binary;
mod cells;
mod fields;
mod stream;
mod text;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::fields::Field;
use self::{
    fields::Selection,
    stream::{Packing, Stream},
};
use crate::{
    Fault, FormatError, Site,
    row::Output,
    runs::{Indexer, Run, Runs},
};

/// The columns before the first person's.
const FIXED_COLUMNS: usize = 9;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    packing: Packing,
    selection: Selection,
    form: Form,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Form {
    Text { header_lines: u64 },
    Binary(binary::Dictionary),
}

/// A record, whose genotypes are not parsed yet.
struct Record<'a> {
    chromosome: &'a str,
    id: &'a str,
    position: u32,
    reference: &'a str,
    /// A site with none has `.`, which nobody carries.
    alternatives: Vec<&'a str>,
    genotypes: Genotypes<'a>,
}

enum Genotypes<'a> {
    Text(text::Genotypes<'a>),
    Binary(binary::Genotypes<'a>),
}

/// The `##` lines, and the people.
pub(crate) struct Header {
    pub lines: Vec<String>,
    pub people: Vec<String>,
}

pub(crate) fn list(
    file: &[u8],
    field: Option<Field>,
    visit: &mut dyn FnMut(Site),
) -> Result<(Runs, Layout, Header), FormatError> {
    let packing = Packing::of(file)?;
    let mut stream = Stream::open(file, packing, 0)?;
    let (form, Header { lines, people }) = match binary::read_header(&mut stream)? {
        Some((dictionary, header)) => (Form::Binary(dictionary), header),
        None => {
            let (header_lines, header) = text::read_header(&mut stream)?;
            (Form::Text { header_lines }, header)
        }
    };
    let layout = Layout { packing, selection: Selection::new(field, &lines), form };
    let (mut indexer, mut buffer) = (Indexer::new(people.len()), Vec::new());
    loop {
        let (offset, number) = (stream.position(), indexer.records());
        let mut read = || {
            if stream.is_at_end()? {
                return Ok(false);
            }
            let record = layout.record(&mut stream, &mut buffer, people.len())?;
            let mut rows = 0;
            if let Some(Record { chromosome, id, position, reference, alternatives, .. }) = record {
                rows = alternatives.len();
                for alternative in alternatives {
                    visit(Site { chromosome, id, position, reference, alternative });
                }
            }
            indexer.push(offset, packing != Packing::Gzip, rows).map(|()| true)
        };
        if !read().map_err(|fault| layout.locate(fault, number))? {
            return Ok((indexer.finish(offset), layout, Header { lines, people }));
        }
    }
}

/// The people of the `#CHROM` line.
fn people(line: &[u8]) -> Result<Vec<String>, Fault> {
    let names = crate::bytes::text(line)?.trim_end().split('\t').skip(FIXED_COLUMNS);
    Some(names.map(str::to_owned).collect::<Vec<_>>())
        .filter(|it| !it.is_empty())
        .ok_or(Fault::NoPeople)
}

impl Layout {
    /// `None` for an empty line.
    fn record<'a>(
        &'a self,
        stream: &mut Stream,
        buffer: &'a mut Vec<u8>,
        people: usize,
    ) -> Result<Option<Record<'a>>, Fault> {
        match &self.form {
            Form::Text { .. } => text::record(stream.line(buffer)?, &self.selection, people),
            Form::Binary(dictionary) => {
                dictionary.record(stream, buffer, &self.selection, people).map(Some)
            }
        }
    }

    fn locate(&self, fault: Fault, record: u32) -> FormatError {
        match self.form {
            Form::Text { header_lines } => fault.at("line", header_lines + u64::from(record)),
            Form::Binary(_) => fault.at("variant", record),
        }
    }

    pub fn bytes(&self, positions: Range<usize>) -> Range<usize> {
        self.packing.bytes(positions)
    }

    pub fn decode(&self, file: &[u8], run: Run, output: &mut Output) -> Result<(), FormatError> {
        let (mut stream, mut buffer) = (Stream::open(file, self.packing, run.offset)?, Vec::new());
        for number in run.records {
            if output.is_done() {
                break;
            }
            let mut read = || {
                let record = self.record(&mut stream, &mut buffer, output.dosages.len())?;
                let Some(Record { alternatives, genotypes, .. }) = record else { return Ok(()) };
                for allele in 1..=alternatives.len() {
                    if output.skips(1) {
                        continue;
                    }
                    let row = cells::Row::new(allele, alternatives.len(), output);
                    match &genotypes {
                        Genotypes::Text(genotypes) => genotypes.read(row)?,
                        Genotypes::Binary(genotypes) => genotypes.read(row)?,
                    }
                    output.send_dosages();
                }
                Ok(())
            };
            read().map_err(|fault| self.locate(fault, number))?;
        }
        Ok(())
    }
}
