//! How often each call occurs in a variant, and the moments of its dosages.

use fineloci_simd::vectorised;
use serde::{Deserialize, Serialize};

use crate::{block::LOW_BITS, kernels::wide::ONE};

const UNIT: i64 = ONE as i64;

/// The calls of one variant among the people analysed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// People with 0, 1 and 2 effect alleles, or with dosages nearest to those.
    pub calls: [u32; 3],
    /// People who should have a call, and have none.
    pub missing: u32,
    /// People who lack the chromosome, as females lack Y.
    pub absent: u32,
    /// Those of `calls` who have one copy of the chromosome.
    haploid_calls: [u32; 3],
    /// What dosages add to those calls' sums of `y` and `y²`, where `y = (dosage - 1) * UNIT`.
    extra: [i64; 2],
    /// The sum of `y` over the people with one copy.
    haploid_sum: i64,
}

impl Counts {
    pub fn of_calls(calls: [u32; 3], missing: u32) -> Self {
        Self { calls, missing, absent: 0, haploid_calls: [0; 3], extra: [0; 2], haploid_sum: 0 }
    }

    /// Tells the absent from the missing, and the calls of people with one copy from the rest.
    pub(crate) fn with_haploid_calls(self, absent: u32, calls: [u32; 3]) -> Self {
        self.with_haploid_dosages(absent, (calls, Self::of_calls(calls, 0).entry_sum()))
    }

    pub(crate) fn with_haploid_dosages(self, absent: u32, (calls, sum): ([u32; 3], i64)) -> Self {
        let missing = self.missing - absent;
        Self { missing, absent, haploid_calls: calls, haploid_sum: sum, ..self }
    }

    pub(crate) fn of_dosages(calls: [u32; 3], missing: u32, sum: i64, squares: i64) -> Self {
        let hard = Self::of_calls(calls, missing);
        Self { extra: [sum - hard.entry_sum(), squares - hard.entry_squares()], ..hard }
    }

    /// Counts the first `samples` calls of a packed row.
    pub(crate) fn of(row: &[u8], samples: usize) -> Self {
        let last = !(u64::MAX << (2 * (samples % 32)));
        Self::within(row, samples / 32, |_| u64::MAX, last, samples)
    }

    /// Counts so many `samples`: the calls that `mask` keeps of each of the first `words`, and `last` of the next.
    #[inline(always)]
    pub(crate) fn within(
        row: &[u8],
        words: usize,
        mask: impl Fn(usize) -> u64,
        last: u64,
        samples: usize,
    ) -> Self {
        let ((whole, rest), mut bytes) = (row.split_at(8 * words), [0; 8]);
        bytes.iter_mut().zip(rest).for_each(|(byte, &call)| *byte = call);
        let whole = &whole.as_chunks::<8>().0[..words];
        let word = |at: usize| u64::from_le_bytes(whole[at]) & mask(at);
        let [low, high, both] = vectorised(
            #[inline(always)]
            || {
                // Two words' low bits fill one word, and so do their high bits.
                let bits = |a: u64, b: u64| {
                    let low = a & LOW_BITS | (b & LOW_BITS) << 1;
                    let high = (a & !LOW_BITS) >> 1 | b & !LOW_BITS;
                    [
                        low.count_ones() as u64,
                        high.count_ones() as u64,
                        (low & high).count_ones() as u64,
                    ]
                };
                let odd = if words % 2 == 1 { word(words - 1) } else { 0 };
                let mut sums = bits(odd, u64::from_le_bytes(bytes) & last);
                for at in 0..words / 2 {
                    let [low, high, both] = bits(word(at), word(at + words / 2));
                    sums = [sums[0] + low, sums[1] + high, sums[2] + both];
                }
                sums
            },
        )
        .map(|sum| sum as u32);
        Self::of_calls([both, high - both, samples as u32 + both - low - high], low - both)
    }

    pub fn observed(self) -> u32 {
        self.calls.iter().sum()
    }

    /// Everyone who takes the mean: the missing and the absent.
    pub fn uncalled(self) -> u32 {
        self.missing + self.absent
    }

    /// How many of those observed have one copy.
    pub fn haploids(self) -> u32 {
        self.haploid_calls.iter().sum()
    }

    /// The calls of people with two copies, to whom Hardy-Weinberg proportions apply.
    pub fn diploid_calls(self) -> [u32; 3] {
        std::array::from_fn(|call| self.calls[call] - self.haploid_calls[call])
    }

    pub(crate) fn entry_sum(self) -> i64 {
        (i64::from(self.calls[2]) - i64::from(self.calls[0])) * UNIT + self.extra[0]
    }

    fn entry_squares(self) -> i64 {
        i64::from(self.calls[2] + self.calls[0]) * UNIT * UNIT + self.extra[1]
    }

    /// Whether the sums are those of whole alleles, as they are for hard calls.
    pub fn are_calls(self) -> bool {
        self.extra == [0; 2]
    }

    /// The sum of the dosages, in which a single copy counts twice.
    pub(crate) fn dosage_sum(self) -> f64 {
        f64::from(self.observed()) + self.entry_sum() as f64 / UNIT as f64
    }

    /// The mean dosage of the effect allele; 0 if nobody was called.
    pub fn mean(self) -> f64 {
        self.dosage_sum() / f64::from(self.observed().max(1))
    }

    /// The copies of the chromosome that were observed.
    fn alleles(self) -> f64 {
        f64::from(2 * self.observed() - self.haploids())
    }

    /// How many more than half of them carry the effect allele.
    fn excess(self) -> f64 {
        (2 * self.entry_sum() - self.haploid_sum) as f64 / (2 * UNIT) as f64
    }

    pub fn effect_alleles(self) -> f64 {
        self.alleles() / 2.0 + self.excess()
    }

    pub fn minor_alleles(self) -> f64 {
        self.alleles() / 2.0 - self.excess().abs()
    }

    pub fn frequency(self) -> f64 {
        self.effect_alleles() / self.alleles().max(1.0)
    }

    pub fn minor_frequency(self) -> f64 {
        self.minor_alleles() / self.alleles().max(1.0)
    }

    pub fn missing_rate(self) -> f64 {
        f64::from(self.missing) / f64::from((self.observed() + self.missing).max(1))
    }

    /// Whether all who were called have the same dosage.
    pub fn is_constant(self) -> bool {
        self.sum_of_squares() == 0.0
    }

    /// `x'x` of the centred variant.
    pub fn sum_of_squares(self) -> f64 {
        let (people, sum) = (i128::from(self.observed()), i128::from(self.entry_sum()));
        let spread = people * i128::from(self.entry_squares()) - sum * sum;
        spread as f64 / (UNIT * UNIT) as f64 / f64::from(self.observed().max(1))
    }

    /// Among those who have a call.
    pub fn variance(self) -> f64 {
        self.sum_of_squares() / f64::from(self.observed())
    }

    /// Imputation quality, as MaCH's r²: the variance of the dosages over `2 f (1 - f)`. Hard calls have 1.
    /// A single copy, as 0 or 2, has twice that variance.
    pub fn info(self) -> f64 {
        if self.are_calls() {
            return 1.0;
        }
        self.sum_of_squares() / f64::from(self.observed() + self.haploids()) * self.kinship_weight()
    }

    /// `1 / (2 f (1 - f))`: the variant's weight in a kinship matrix.
    pub fn kinship_weight(self) -> f64 {
        let frequency = self.minor_frequency();
        1.0 / (2.0 * frequency * (1.0 - frequency))
    }

    /// The count of the effect allele for each two-bit code, a missing call taking the mean.
    pub(crate) fn dosages(self) -> [f64; 4] {
        [2.0, self.mean(), 1.0, 0.0]
    }
}
