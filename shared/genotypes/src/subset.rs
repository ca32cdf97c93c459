//! Copies some people's calls out of a packed row.

use fineloci_simd::{Isa, Level};

use crate::kernels;

pub(crate) enum Subset {
    /// People in the file's order: the bits to keep of each word.
    Masks(Vec<u64>),
    Rows(Vec<u32>),
}

impl Subset {
    pub fn new(rows: &[u32]) -> Self {
        if Isa::active().level() == Level::Portable || !rows.is_sorted_by(|a, b| a < b) {
            return Self::Rows(rows.to_vec());
        }
        let mut masks = vec![0; rows.last().map_or(0, |last| *last as usize / 32 + 1)];
        for &row in rows {
            masks[row as usize / 32] |= 3 << (row % 32 * 2);
        }
        Self::Masks(masks)
    }

    /// `target` is zeroed, and padded to whole words.
    pub fn copy(&self, row: &[u8], target: &mut [u8]) {
        match self {
            Self::Masks(masks) => kernels::extract(Isa::active(), row, masks, target),
            Self::Rows(rows) => {
                for (byte, people) in target.iter_mut().zip(rows.chunks(4)) {
                    let call = |person: u32| row[person as usize / 4] >> (person % 4 * 2) & 3;
                    *byte = people.iter().rev().fold(0, |byte, &person| byte << 2 | call(person));
                }
            }
        }
    }
}
