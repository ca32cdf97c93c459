//! Genotype files, packed blocks and their SIMD kernels.
//!
//! Hard calls stay at two bits, and dosages at 16. Real vectors are written as a few signed bytes ("limbs"),
//! so that every product is a sum of integers: exact, and the same on every instruction set.
//!
//! Matrices hold one vector a row: `k x n` for k vectors over n people.

pub mod as_bytes;
mod block;
mod coding;
mod columns;
mod counts;
mod dosages;
mod files;
mod gram;
mod kernels;
mod mapping;
mod ploidy;
mod proxies;
mod rounded;
mod scratch;
mod source;
mod stamp;
mod subset;
mod sums;

pub use block::Block;
pub use coding::{Coded, Imputation};
pub use columns::Columns;
pub use counts::Counts;
pub use kernels::STRIP;
pub use mapping::Mapping;
pub use ploidy::{HaploidCoding, Ploidy};
pub use proxies::ImputingProxy;
pub use rounded::RoundedMatrix;
pub use scratch::{scratch_folder, set_scratch_folder};
pub use source::{Fingerprint, GenotypeError, Genotypes, Part, Source};
pub use stamp::{Change, Stamp};
pub use sums::Sums;
