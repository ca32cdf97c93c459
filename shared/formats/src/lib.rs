//! Readers of PGEN, BGEN, VCF and BCF genotype files, written from their specifications.
//!
//! A file is listed once, which gives its variants and an [`Index`]. The index cuts the file into
//! runs of records that any process can then decode, in any order. A record gives one row for each
//! ALT allele, which counts that allele: 0 to 2 in a diploid person, and 0 or 2 in a haploid one.

mod bgen;
mod bytes;
mod error;
mod index;
pub mod pgen;
mod row;
mod runs;
pub mod vcf;

pub use error::{Fault, FormatError};
pub use index::{Index, Listing};
pub use row::{ALLELE, Emit, MISSING, Row};

/// What one row counts.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    pub chromosome: &'a str,
    pub id: &'a str,
    pub position: u32,
    pub reference: &'a str,
    pub alternative: &'a str,
}
