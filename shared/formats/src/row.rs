//! One variant of everyone in a file, as every reader gives it.

use fineloci_simd::vectorised;

/// The dosage of one allele. PGEN has the same unit.
pub const ALLELE: u16 = 1 << 14;
pub const MISSING: u16 = u16::MAX;

#[derive(Clone, Copy, Debug)]
pub enum Row<'a> {
    /// As in a PLINK 1 `.bed`. Whatever the format, a variant with only whole dosages comes so.
    Calls(&'a [u8]),
    Dosages(&'a [u16]),
}

/// Takes a row and the people whom it gives a single allele.
pub type Emit<'a> = dyn FnMut(Row, &[u32]) + 'a;

/// Hands the wanted rows over, each in its smaller form.
pub(crate) struct Output<'a> {
    /// For a reader to fill.
    pub dosages: Vec<u16>,
    /// For a reader to add to: the people whom the row gives a single allele.
    pub haploid: Vec<u32>,
    calls: Vec<u8>,
    place: usize,
    /// The places still to come, ascending.
    wanted: &'a [usize],
    emit: &'a mut Emit<'a>,
}

const LOW_BITS: u8 = 0x55;

/// From counts of the allele, with 3 for missing, to PLINK 1's codes.
#[inline(always)]
fn bed_codes(counts: u8) -> u8 {
    !(counts ^ (counts >> 1 & LOW_BITS))
}

impl<'a> Output<'a> {
    pub fn new(people: usize, wanted: &'a [usize], emit: &'a mut Emit<'a>) -> Self {
        let (dosages, calls) = (vec![0; people], vec![0; people.div_ceil(4)]);
        Self { dosages, haploid: Vec::new(), calls, place: 0, wanted, emit }
    }

    pub fn is_done(&self) -> bool {
        self.wanted.is_empty()
    }

    /// Passes over the next `rows`, unless one of them is wanted.
    pub fn skips(&mut self, rows: usize) -> bool {
        let skips = self.wanted.first().is_none_or(|&next| next >= self.place + rows);
        self.place += if skips { rows } else { 0 };
        skips
    }

    /// Two bits a person: their count of the allele, or 3 if it is missing.
    pub fn send_counts(&mut self, counts: &[u8]) {
        vectorised(
            #[inline(always)]
            || self.calls.iter_mut().zip(counts).for_each(|(call, &byte)| *call = bed_codes(byte)),
        );
        self.send(false);
    }

    pub fn send_dosages(&mut self) {
        let is_hard = vectorised(
            #[inline(always)]
            || {
                let fraction = |&dosage: &u16| if dosage == MISSING { 0 } else { dosage % ALLELE };
                let is_whole = |some: &[u16]| some.iter().map(fraction).fold(0, |a, b| a | b) == 0;
                self.dosages.chunks(1024).all(is_whole)
            },
        );
        if !is_hard {
            return self.send(true);
        }
        vectorised(
            #[inline(always)]
            || {
                let pack = |four: &[u16]| {
                    bed_codes(four.iter().rev().fold(0, |byte, it| byte << 2 | (it / ALLELE) as u8))
                };
                let (quads, rest) = self.dosages.as_chunks::<4>();
                self.calls.iter_mut().zip(quads).for_each(|(call, quad)| *call = pack(quad));
                if !rest.is_empty() {
                    self.calls[quads.len()] = pack(rest);
                }
            },
        );
        self.send(false);
    }

    fn send(&mut self, has_dosages: bool) {
        if !self.skips(1) {
            let row =
                if has_dosages { Row::Dosages(&self.dosages) } else { Row::Calls(&self.calls) };
            (self.emit)(row, &self.haploid);
            (self.place, self.wanted) = (self.place + 1, &self.wanted[1..]);
        }
        self.haploid.clear();
    }
}
