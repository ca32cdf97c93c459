//! BGEN 1.1 to 1.3: a header, perhaps the people's IDs, and a record for each variant.
//!
//! Specification: <https://www.well.ox.ac.uk/~gav/bgen_format/>.

mod probabilities;
mod unpack;

use serde::{Deserialize, Serialize};

use self::{
    probabilities::Probabilities,
    unpack::{Compression, Unpacker},
};
use crate::{
    Fault, FormatError, Site,
    bytes::{Bytes, text},
    row::Output,
    runs::{Indexer, Run, Runs},
};

const SHORTEST_HEADER: usize = 20;
const HAS_IDS: usize = 1 << 31;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// Version 1.1 has two alleles, and three 16-bit probabilities for everyone.
    is_first: bool,
    compression: Compression,
    ref_first: bool,
    people: usize,
}

struct Record<'a> {
    ids: [&'a [u8]; 2],
    chromosome: &'a [u8],
    position: u32,
    alleles: Vec<&'a [u8]>,
    packed: &'a [u8],
    unpacked_length: usize,
}

pub(crate) fn list(
    file: &[u8],
    ref_first: bool,
    visit: &mut dyn FnMut(Site),
) -> Result<(Runs, Layout, Option<Vec<String>>), FormatError> {
    if !matches!(file.get(16..20), Some(b"bgen" | [0, 0, 0, 0])) {
        return Err(Fault::OtherFormat("BGEN").into());
    }
    let mut header = Bytes(file);
    let mut field = || header.number(4);
    let (start, length, variants, people) = (field()? + 4, field()?, field()?, field()?);
    Fault::unless((SHORTEST_HEADER..=start - 4).contains(&length), "its header has no room")?;
    let mut header = Bytes::at(file, length as u64)?;
    let flags = header.number(4)?;
    let is_first = match flags >> 2 & 15 {
        1 => true,
        2 => false,
        _ => return Err(Fault::Unsupported("versions of BGEN other than 1.1 to 1.3").into()),
    };
    let layout = Layout { is_first, compression: Compression::new(flags & 3)?, ref_first, people };
    let ids = (flags & HAS_IDS != 0).then(|| read_ids(header, people)).transpose()?;

    let (mut rest, mut indexer) = (Bytes::at(file, start as u64)?, Indexer::new(people));
    for number in 0..variants as u32 {
        let mut read = || {
            let offset = (file.len() - rest.0.len()) as u64;
            let record = layout.record(&mut rest)?;
            layout.visit_sites(&record, visit)?;
            indexer.push(offset, true, record.alleles.len() - 1)
        };
        read().map_err(|fault| fault.at("variant", number))?;
    }
    Fault::unless(rest.0.is_empty(), "it goes on after the last variant that its header counts")?;
    Ok((indexer.finish(file.len() as u64), layout, ids))
}

fn read_ids(mut block: Bytes, people: usize) -> Result<Vec<String>, Fault> {
    block.take(4)?;
    Fault::unless(block.number(4)? == people, "it has two counts of its people")?;
    (0..people).map(|_| Ok(text(block.counted(2)?)?.to_owned())).collect()
}

impl Layout {
    fn record<'a>(&self, rest: &mut Bytes<'a>) -> Result<Record<'a>, Fault> {
        if self.is_first {
            Fault::unless(rest.number(4)? == self.people, "it has two counts of its people")?;
        }
        let (ids, chromosome) = ([rest.counted(2)?, rest.counted(2)?], rest.counted(2)?);
        let position = rest.number(4)? as u32;
        let count = if self.is_first { 2 } else { rest.number(2)? };
        Fault::unless(count > 0, "a variant has no alleles")?;
        let alleles = (0..count).map(|_| rest.counted(4)).collect::<Result<_, _>>()?;
        let (packed, unpacked_length) = match (self.is_first, self.compression) {
            (true, Compression::None) => (rest.take(6 * self.people)?, 6 * self.people),
            (true, _) => (rest.counted(4)?, 6 * self.people),
            (false, Compression::None) => rest.counted(4).map(|bytes| (bytes, bytes.len()))?,
            (false, _) => {
                let mut block = Bytes(rest.counted(4)?);
                let length = block.number(4)?;
                (block.0, length)
            }
        };
        if unpacked_length > probabilities::longest(self.people, count) {
            return Err(Fault::Damaged("a record is too long for people with one or two alleles"));
        }
        Ok(Record { ids, chromosome, position, alleles, packed, unpacked_length })
    }

    /// The REF allele, and the others.
    fn alleles(&self, record: &Record) -> (usize, std::ops::Range<usize>) {
        let last = record.alleles.len() - 1;
        if self.ref_first { (0, 1..last + 1) } else { (last, 0..last) }
    }

    fn visit_sites(&self, record: &Record, visit: &mut dyn FnMut(Site)) -> Result<(), Fault> {
        let [id, rsid] = record.ids;
        let id = text(if matches!(rsid, b"" | b".") { id } else { rsid })?;
        let (reference, alternatives) = self.alleles(record);
        let (chromosome, reference) = (text(record.chromosome)?, text(record.alleles[reference])?);
        for allele in alternatives {
            let alternative = text(record.alleles[allele])?;
            visit(Site { chromosome, id, position: record.position, reference, alternative });
        }
        Ok(())
    }

    pub fn decode(&self, file: &[u8], run: Run, output: &mut Output) -> Result<(), FormatError> {
        let (mut rest, mut unpacker) =
            (Bytes::at(file, run.offset)?, Unpacker::new(self.compression)?);
        for number in run.records {
            let mut read = || {
                let record = self.record(&mut rest)?;
                if output.skips(self.alleles(&record).1.len()) {
                    return Ok(());
                }
                let bytes = unpacker.unpack(record.packed, record.unpacked_length)?;
                for allele in self.alleles(&record).1 {
                    if self.is_first {
                        probabilities::read_triples(bytes, allele, &mut output.dosages);
                    } else {
                        let chances = Probabilities::new(bytes, self.people, record.alleles.len())?;
                        chances.read(allele, &mut output.dosages)?;
                        output.haploid.extend(chances.haploid_people());
                    }
                    output.send_dosages();
                }
                Ok(())
            };
            read().map_err(|fault: Fault| fault.at("variant", number))?;
        }
        Ok(())
    }
}
