//! Copies some people's genotypes out of a row.

use fineloci_simd::vectorised;

use crate::Counts;

/// Dosages copied at once. Rows are padded by as many.
pub(crate) const STEP: usize = 16;
/// Bytes that copying calls may write beyond them.
pub(crate) const SPILL: usize = 8;
/// Calls in a word, and words that are squeezed together.
const CALLS: usize = 32;
const WORDS: usize = 8;
const ROUNDS: usize = CALLS.ilog2() as usize;

pub(crate) struct Subset {
    calls: Calls,
    /// From where to where each step copies. What it takes beyond its run, the next overwrites.
    steps: Vec<(u32, u32)>,
    people_in_file: usize,
}

enum Calls {
    Everyone,
    /// With the bits that are kept of each word, and of one more.
    InOrder(Vec<Squeeze>, Vec<u64>),
    Rows(Vec<u32>),
}

/// Closes the gaps in some words: in round r, a call moves down by 2^r places if that bit is set in
/// the number of gaps below it. BMI2's `pext` does this too, but takes hundreds of cycles on many AMD processors.
#[derive(Clone, Default)]
struct Squeeze {
    kept: [u64; WORDS],
    moved: [[u64; WORDS]; ROUNDS],
    bits: [u8; WORDS],
}

impl Squeeze {
    fn keep(&mut self, word: usize, mut place: usize) {
        let gaps = place - usize::from(self.bits[word] / 2);
        self.kept[word] |= 3 << (2 * place);
        self.bits[word] += 2;
        for round in (0..ROUNDS).filter(|round| gaps >> round & 1 == 1) {
            self.moved[round][word] |= 3 << (2 * place);
            place -= 1 << round;
        }
    }

    #[inline(always)]
    fn apply(&self, bytes: &[u8; 8 * WORDS]) -> [u64; WORDS] {
        let mut words: [_; WORDS] =
            std::array::from_fn(|it| u64::from_le_bytes(bytes.as_chunks().0[it]) & self.kept[it]);
        for (round, moved) in self.moved.iter().enumerate() {
            for (word, moved) in words.iter_mut().zip(moved) {
                *word = *word & !moved | (*word & moved) >> (2 << round);
            }
        }
        words
    }
}

/// `target` has room for a word beyond the calls kept.
#[inline(always)]
fn squeeze(row: &[u8], squeezes: &[Squeeze], target: &mut [u8]) {
    let ((whole, rest), mut last) = (row.as_chunks(), [0; 8 * WORDS]);
    last[..rest.len()].copy_from_slice(rest);
    let (target, mut pending, mut bits) = (target.as_chunks_mut().0, 0, 0);
    for (index, squeeze) in squeezes.iter().enumerate() {
        // Without this, the compiler would squeeze word by word.
        let words = std::hint::black_box(squeeze.apply(whole.get(index).unwrap_or(&last)));
        for (word, length) in words.into_iter().zip(squeeze.bits) {
            let (filled, length) = (bits % 64, usize::from(length));
            pending |= word << filled;
            target[bits / 64] = pending.to_le_bytes();
            pending = if filled + length < 64 { pending } else { word >> 1 >> (63 - filled) };
            bits += length;
        }
    }
    target[bits / 64] = pending.to_le_bytes();
}

impl Subset {
    pub fn new(rows: &[u32], people_in_file: usize) -> Self {
        let calls = if rows.iter().copied().eq(0..people_in_file as u32) {
            Calls::Everyone
        } else if rows.is_sorted_by(|a, b| a < b) {
            let mut squeezes = vec![Squeeze::default(); people_in_file.div_ceil(CALLS * WORDS)];
            for row in rows.iter().map(|&row| row as usize) {
                squeezes[row / CALLS / WORDS].keep(row / CALLS % WORDS, row % CALLS);
            }
            let masks = squeezes.iter().flat_map(|it| it.kept).chain([0]).collect();
            Calls::InOrder(squeezes, masks)
        } else {
            Calls::Rows(rows.to_vec())
        };
        let (mut steps, mut copied) = (Vec::new(), 0);
        for step in rows.chunk_by(|a, b| a + 1 == *b).flat_map(|run| run.chunks(STEP)) {
            steps.push((step[0], copied));
            copied += step.len() as u32;
        }
        Self { calls, steps, people_in_file }
    }

    /// In the file's order.
    pub fn is_everyone(&self) -> bool {
        matches!(self.calls, Calls::Everyone)
    }

    /// Those of the people's calls, unless that needs a copy of them. `bytes` starts with the row.
    pub fn counts(&self, bytes: &[u8], samples: usize) -> Option<Counts> {
        let row = &bytes[..self.people_in_file.div_ceil(4)];
        match &self.calls {
            Calls::Everyone => Some(Counts::of(row, samples)),
            Calls::InOrder(_, masks) => {
                let words = self.people_in_file / CALLS;
                let (last, masks) = (masks[words], &masks[..words]);
                Some(Counts::within(row, words, |it| masks[it], last, samples))
            }
            Calls::Rows(_) => None,
        }
    }

    /// `bytes` starts with the row. Up to [`SPILL`] bytes beyond the calls are overwritten too.
    pub fn copy_calls(&self, bytes: &[u8], target: &mut [u8]) {
        let row = &bytes[..self.people_in_file.div_ceil(4)];
        match &self.calls {
            Calls::Everyone => target[..row.len()].copy_from_slice(row),
            Calls::InOrder(squeezes, _) => vectorised(
                #[inline(always)]
                || squeeze(row, squeezes, target),
            ),
            Calls::Rows(rows) => {
                for (byte, people) in target.iter_mut().zip(rows.chunks(4)) {
                    let call = |person: u32| row[person as usize / 4] >> (person % 4 * 2) & 3;
                    *byte = people.iter().rev().fold(0, |byte, &person| byte << 2 | call(person));
                }
            }
        }
    }

    /// The people's dosages, and some padding. `bytes` starts with the row, and `spare` may be used.
    pub fn dosages<'a>(&self, bytes: &'a [u8], spare: &'a mut [u16]) -> &'a [u16] {
        let row = bytemuck::cast_slice(&bytes[..2 * (self.people_in_file + STEP)]);
        if self.is_everyone() {
            return row;
        }
        vectorised(
            #[inline(always)]
            || {
                for &(from, to) in &self.steps {
                    spare[to as usize..][..STEP].copy_from_slice(&row[from as usize..][..STEP]);
                }
            },
        );
        spare
    }
}
