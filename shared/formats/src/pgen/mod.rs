//! PLINK 2's `.pgen`: a header with each record's type and length, and then the records.
//!
//! Specification: `pgen_spec` in <https://github.com/chrchang/plink-ng>.

mod auxiliary;
mod counts;
mod difflist;

use std::io::Read;

use serde::{Deserialize, Serialize};

use self::counts::Counts;
use crate::{
    Fault, FormatError,
    bytes::Bytes,
    row::Output,
    runs::{Indexer, Run, Runs},
};

const MAGIC: [u8; 2] = [0x6c, 0x1b];
/// The header describes this many records at a time.
const BLOCK: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    length: u32,
    alternatives: u16,
    /// The specification's record type.
    kind: u8,
}

impl Record {
    /// Whether it lists its differences from the last record that does not.
    fn is_ld_compressed(self) -> bool {
        matches!(self.kind & 7, 2 | 3)
    }
}

/// Whether this is a PLINK 1 `.bed`, which PLINK 2 also takes as a `.pgen`.
pub fn is_bed(file: &[u8]) -> bool {
    file.strip_prefix(&MAGIC).is_some_and(|rest| matches!(rest.first(), Some(0 | 1)))
}

/// The text of a `.pvar.zst`.
pub fn unpack_variants(packed: &[u8]) -> Result<Vec<u8>, Fault> {
    const LONGEST: u64 = 4 << 30;
    let mut text = Vec::new();
    if zstd::Decoder::with_buffer(packed)?.take(LONGEST).read_to_end(&mut text)? as u64 == LONGEST {
        return Err(Fault::Unsupported("more than 4 GiB of text in one file"));
    }
    Ok(text)
}

pub(crate) fn index(
    file: &[u8],
    people: usize,
    alternatives: &[u16],
) -> Result<(Runs, Vec<Record>), FormatError> {
    let mut header = Bytes(file.strip_prefix(&MAGIC).ok_or(Fault::OtherFormat("PLINK 2 .pgen"))?);
    let mode = header.byte()?;
    if !matches!(mode, 2..=4 | 0x10 | 0x11) {
        let mode = "this storage mode; rewrite the file with plink2 --make-pgen";
        return Err(Fault::Unsupported(mode).into());
    }
    for (what, list, listed) in
        [("variants", ".pvar", alternatives.len()), ("people", ".psam", people)]
    {
        let found = header.number(4)?;
        if found != listed {
            return Err(Fault::Disagrees { what, found, list, listed }.into());
        }
    }
    let format = Format::new(header.byte()?)?;
    let (start, records) = match mode {
        2..=4 => {
            format.skip_flags(&mut header, alternatives.len())?;
            (file.len() - header.0.len(), fixed_records(mode, people, alternatives))
        }
        _ => format.records(header, alternatives)?,
    };

    let (mut indexer, mut offset) = (Indexer::new(people), start as u64);
    for record in &records {
        indexer.push(offset, !record.is_ld_compressed(), record.alternatives.into())?;
        offset = offset.saturating_add(record.length.into());
    }
    Bytes::at(file, offset)?;
    Ok((indexer.finish(offset), records))
}

/// Hard calls, then dosages in modes 3 and 4, then their phases in mode 4.
fn fixed_records(mode: u8, people: usize, alternatives: &[u16]) -> Vec<Record> {
    let tracks = usize::from(mode - 2);
    let (kind, length) =
        ([0, 0x40, 0xc0][tracks], (people.div_ceil(4) + 2 * people * tracks) as u32);
    alternatives.iter().map(|&alternatives| Record { length, alternatives, kind }).collect()
}

/// How the header is laid out.
struct Format {
    kind_bits: usize,
    length_bytes: usize,
    allele_count_bytes: usize,
    has_flags: bool,
}

impl Format {
    fn new(byte: u8) -> Result<Self, Fault> {
        if byte & 8 != 0 {
            return Err(Fault::Unsupported(
                "this header; rewrite the file with plink2 --make-pgen",
            ));
        }
        Ok(Self {
            kind_bits: if byte & 4 == 0 { 4 } else { 8 },
            length_bytes: usize::from(byte & 3) + 1,
            allele_count_bytes: usize::from(byte >> 4 & 3),
            has_flags: byte >> 6 == 3,
        })
    }

    /// The flags say which REF alleles are provisional.
    fn skip_flags(&self, header: &mut Bytes, variants: usize) -> Result<(), Fault> {
        header.packed(variants, self.has_flags.into()).map(drop)
    }

    /// Where the first record starts, and every record.
    fn records(
        &self,
        mut header: Bytes,
        alternatives: &[u16],
    ) -> Result<(usize, Vec<Record>), Fault> {
        let mut starts = Bytes(header.take(8 * alternatives.len().div_ceil(BLOCK))?);
        let first = starts.clone().number(8)?;
        let (mut records, mut offset) = (Vec::with_capacity(alternatives.len()), first);
        for block in alternatives.chunks(BLOCK) {
            Fault::unless(starts.number(8)? == offset, "the lengths of its records do not add up")?;
            let kinds = header.packed(block.len(), self.kind_bits)?;
            let lengths = header.packed(block.len(), 8 * self.length_bytes)?;
            header.take(block.len() * self.allele_count_bytes)?;
            self.skip_flags(&mut header, block.len())?;
            for (place, &alternatives) in block.iter().enumerate() {
                let (length, kind) = (lengths.get(place), kinds.get(place) as u8);
                records.push(Record { length: length as u32, alternatives, kind });
                offset = offset.saturating_add(length);
            }
        }
        Fault::unless(!records[0].is_ld_compressed(), "its first record refers to an earlier one")?;
        Ok((first, records))
    }
}

pub(crate) fn decode(
    records: &[Record],
    file: &[u8],
    run: Run,
    output: &mut Output,
) -> Result<(), FormatError> {
    let mut rest = Bytes::at(file, run.offset)?;
    let mut base = Counts::new(output.dosages.len());
    let mut patched = base.clone();
    // The last base, if it was skipped.
    let mut unread = None;
    for number in run.records {
        let record = records[number as usize];
        let at = |number| move |fault: Fault| fault.at("variant", number);
        let mut bytes = Bytes(rest.take(record.length as usize).map_err(at(number))?);
        if output.skips(record.alternatives.into()) {
            if !record.is_ld_compressed() {
                unread = Some((number, record, bytes));
            }
            continue;
        }
        let skipped = unread.take();
        let counts = if record.is_ld_compressed() {
            if let Some((number, record, mut bytes)) = skipped {
                base.read(record.kind & 7, &mut bytes).map_err(at(number))?;
            }
            patched.copy(&base);
            &mut patched
        } else {
            &mut base
        };
        counts.read(record.kind & 7, &mut bytes).map_err(at(number))?;
        auxiliary::send(record, counts, bytes, output).map_err(at(number))?;
    }
    Ok(())
}
