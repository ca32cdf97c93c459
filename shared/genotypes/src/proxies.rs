//! Missing hard calls, copied from variants that nearly always agree.
//!
//! b is a proxy of a if, among the people called at both, `mean (a - b)²` or `mean (a - (2 - b))²`
//! is under half of a's variance, which is the squared error of taking the mean instead.

use fineloci_simd::vectorised;
use serde::{Deserialize, Serialize};

use crate::{
    Counts,
    block::{LOW_BITS, missing},
};

/// A call that this many proxies all lack stays missing.
const MAX_PROXIES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImputingProxy {
    pub row: u32,
    /// Whether its effect allele goes with the other allele.
    pub is_opposite: bool,
}

/// The low bit of each homozygous call.
#[inline(always)]
fn homozygous(word: u64) -> u64 {
    !(word ^ word >> 1) & LOW_BITS
}

/// One variant's calls, in whole words that are padded with missing ones.
pub(crate) struct Words {
    row: u32,
    words: Vec<u64>,
    counts: Counts,
}

impl Words {
    pub fn new(row: u32, calls: &[u8], counts: Counts, samples: usize) -> Self {
        let mut words: Vec<_> = calls.as_chunks().0[..samples.div_ceil(32)]
            .iter()
            .map(|&it| u64::from_le_bytes(it))
            .collect();
        if let Some(last) = words.get_mut(samples / 32) {
            let padding = u64::MAX << (2 * (samples % 32));
            *last = *last & !padding | LOW_BITS & padding;
        }
        Self { row, words, counts }
    }

    /// The best of `others`, best first. Of equals, the earlier one comes first.
    pub fn proxies<'a>(&self, others: impl Iterator<Item = &'a Self>) -> Vec<ImputingProxy> {
        if self.counts.missing == 0 {
            return Vec::new();
        }
        let variance = self.counts.variance();
        let mut ranked: Vec<_> = others
            .filter(|other| other.row != self.row)
            .map(|other| self.error_of(other))
            .filter(|(error, _)| *error < variance / 2.0)
            .collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        ranked.into_iter().take(MAX_PROXIES).map(|(_, proxy)| proxy).collect()
    }

    /// The mean squared error of copying `other`, the better way round.
    fn error_of(&self, other: &Self) -> (f64, ImputingProxy) {
        let [called, one_off, equal, unequal] = vectorised(
            #[inline(always)]
            || {
                let mut sums = [0; 4];
                for (&a, &b) in self.words.iter().zip(&other.words) {
                    let called = LOW_BITS & !(missing(a) | missing(b));
                    let both = homozygous(a) & homozygous(b);
                    let one_off = called & (homozygous(a) ^ homozygous(b));
                    let people = [called, one_off, both & !(a ^ b), both & (a ^ b)];
                    for (sum, people) in sums.iter_mut().zip(people) {
                        *sum += u64::from(people.count_ones());
                    }
                }
                sums
            },
        );
        // One error more than was seen, so that agreement among a few people counts for little.
        let squares = 1 + one_off + 4 * equal.min(unequal);
        (
            squares as f64 / called as f64,
            ImputingProxy { row: other.row, is_opposite: equal < unequal },
        )
    }
}

/// Gives the missing ones of `calls` those of a proxy. Both are padded to whole words.
pub(crate) fn fill(calls: &mut [u8], from: &[u8], is_opposite: bool) {
    for (call, &from) in calls.as_chunks_mut().0.iter_mut().zip(from.as_chunks().0) {
        let (own, from) = (u64::from_le_bytes(*call), u64::from_le_bytes(from));
        let from = if is_opposite { from ^ (3 * homozygous(from)) } else { from };
        let wanted = 3 * missing(own);
        *call = (own & !wanted | from & wanted).to_le_bytes();
    }
}
