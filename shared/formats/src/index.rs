//! Where a file's runs of records start, and how to read them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{
    Fault, FormatError, Site, bgen, pgen,
    row::{Emit, Output},
    runs::{Run, Runs},
    vcf,
};

/// All that a process needs to decode any run of a file. It holds no genotypes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Index {
    encoding: Encoding,
    runs: Runs,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Encoding {
    Pgen(Vec<pgen::Record>),
    Bgen(bgen::Layout),
    Vcf(vcf::Layout),
}

/// A file that names its own variants.
pub struct Listing {
    pub index: Index,
    /// Each person's ID, if the file has them.
    pub people: Option<Vec<String>>,
    /// The `##` lines of a VCF or BCF.
    pub header_lines: Vec<String>,
}

impl Listing {
    /// Gives `visit` each row's site. REF is the first allele of each variant, or else the last.
    pub fn of_bgen(
        file: &[u8],
        ref_first: bool,
        visit: &mut dyn FnMut(Site),
    ) -> Result<Self, FormatError> {
        let (runs, layout, people) = bgen::list(file, ref_first, visit)?;
        Ok(Self {
            index: Index { encoding: Encoding::Bgen(layout), runs },
            people,
            header_lines: Vec::new(),
        })
    }

    /// The same of a VCF or BCF. Without a `field`, dosages are read wherever there are any.
    pub fn of_vcf(
        file: &[u8],
        field: Option<vcf::Field>,
        visit: &mut dyn FnMut(Site),
    ) -> Result<Self, FormatError> {
        let (runs, layout, vcf::Header { lines, people }) = vcf::list(file, field, visit)?;
        Ok(Self {
            index: Index { encoding: Encoding::Vcf(layout), runs },
            people: Some(people),
            header_lines: lines,
        })
    }
}

impl Index {
    /// `alternatives` is each variant's number of ALT alleles in the `.pvar`, and at least 1.
    pub fn of_pgen(file: &[u8], people: usize, alternatives: &[u16]) -> Result<Self, FormatError> {
        let (runs, records) = pgen::index(file, people, alternatives)?;
        Ok(Self { encoding: Encoding::Pgen(records), runs })
    }

    pub fn people(&self) -> usize {
        self.runs.people
    }

    pub fn rows(&self) -> usize {
        self.runs.marks[self.runs()].row as usize
    }

    pub fn runs(&self) -> usize {
        self.runs.marks.len() - 1
    }

    /// The run that holds a row, and the row's place in it.
    pub fn find(&self, row: u32) -> (usize, usize) {
        let run = self.runs.marks.partition_point(|mark| mark.row <= row) - 1;
        (run, (row - self.runs.marks[run].row) as usize)
    }

    /// The bytes that decoding a run may read. They may reach past the end of the file.
    pub fn bytes(&self, run: usize) -> Range<usize> {
        let offsets =
            self.runs.marks[run].offset as usize..self.runs.marks[run + 1].offset as usize;
        match &self.encoding {
            Encoding::Vcf(layout) => layout.bytes(offsets),
            _ => offsets,
        }
    }

    pub fn rows_in(&self, run: usize) -> usize {
        (self.runs.marks[run + 1].row - self.runs.marks[run].row) as usize
    }

    /// Gives `emit` the rows at these ascending places of a run. A PGEN names no one as haploid.
    pub fn decode(
        &self,
        file: &[u8],
        run: usize,
        places: &[usize],
        emit: &mut Emit,
    ) -> Result<(), FormatError> {
        let (start, end) = (self.runs.marks[run], self.runs.marks[run + 1]);
        let run = Run { offset: start.offset, records: start.record..end.record };
        let output = &mut Output::new(self.runs.people, places, emit);
        match &self.encoding {
            Encoding::Pgen(records) => pgen::decode(records, file, run, output),
            Encoding::Bgen(layout) => layout.decode(file, run, output),
            Encoding::Vcf(layout) => layout.decode(file, run, output),
        }?;
        Ok(Fault::unless(output.is_done(), "it changed while it was read")?)
    }
}
