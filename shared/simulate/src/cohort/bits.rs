//! 512 haplotypes at a time, one bit each.
//!
//! Everything here is integer arithmetic that is inlined into its caller, so that the compiler
//! vectorises it for the caller's instruction set and every CPU gives the same bits.

use std::{
    array::from_fn,
    ops::{BitAnd, BitOr, BitXor, Not},
};

use rand::RngExt;

use crate::random::Random;

const WORDS: usize = 8;
/// Person `i` has bits `2i` and `2i + 1`, as in a `.bed` row.
pub const PEOPLE: usize = WORDS * 32;
/// The binary digits of a label or a probability.
pub const DIGITS: usize = 16;
/// A label or probability of one, in those digits.
pub const ONE: u32 = 1 << DIGITS;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Bits(pub [u64; WORDS]);

macro_rules! wordwise {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Bits {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, u64::$method)
            }
        }
    )*};
}
wordwise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for Bits {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self::all(true)
    }
}

impl Bits {
    /// Each person's first bit.
    pub const FIRST: Self = Self([0x5555_5555_5555_5555; WORDS]);

    #[inline(always)]
    pub fn all(set: bool) -> Self {
        Self([u64::from(set).wrapping_neg(); WORDS])
    }

    pub fn random(random: &mut Random) -> Self {
        Self(from_fn(|_| random.random()))
    }

    #[inline(always)]
    fn zip(mut self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        for word in 0..WORDS {
            self.0[word] = join(self.0[word], other.0[word]);
        }
        self
    }

    #[inline(always)]
    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        self.zip(self, |word, _| change(word))
    }

    /// `set` where this is set, and `clear` elsewhere.
    #[inline(always)]
    pub fn choose(self, set: Self, clear: Self) -> Self {
        (self & set) | (!self & clear)
    }

    /// Exchanges each person's two bits.
    #[inline(always)]
    pub fn swapped(self) -> Self {
        Self::FIRST.choose(self.map(|word| word >> 1), self.map(|word| word << 1))
    }

    pub fn flip(&mut self, bit: usize) {
        self.0[bit / 64] ^= 1 << (bit % 64);
    }
}

/// Which of 512 uniform numbers are below `bound / ONE`. `digit` gives their complemented digits, lowest first.
#[inline(always)]
pub fn below(bound: u32, mut digit: impl FnMut(usize) -> Bits) -> Bits {
    let mut below = Bits::all(false);
    for place in 0..DIGITS {
        let digit = digit(place);
        below = Bits::all(bound >> place & 1 == 1).choose(digit | below, digit & below);
    }
    below | Bits::all(bound >= ONE)
}

/// Eight xoshiro256++ generators side by side (Blackman and Vigna).
#[derive(Clone, Copy)]
pub struct Coins([Bits; 4]);

impl Coins {
    pub fn new(mut random: Random) -> Self {
        Self(from_fn(|_| Bits::random(&mut random)))
    }

    #[inline(always)]
    pub fn fair(&mut self) -> Bits {
        let [a, b, c, d] = self.0;
        let (c, mixed) = (c ^ a, d ^ b);
        self.0 = [
            a ^ mixed,
            b ^ c,
            c ^ b.map(|word| word << 17),
            mixed.map(|word| word.rotate_left(45)),
        ];
        a.zip(d, |a, d| a.wrapping_add(d).rotate_left(23).wrapping_add(a))
    }

    /// Each bit is set with probability `chance / ONE`.
    #[inline(always)]
    pub fn biased(&mut self, chance: u32) -> Bits {
        below(
            chance,
            #[inline(always)]
            |_| self.fair(),
        )
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn each_lane_is_the_published_generator() {
        let mut coins = Coins::new(Random::seed_from_u64(1));
        let state = coins.0.map(|part| part.0[5].to_le_bytes());
        let mut single = Random::from_seed(state.as_flattened().try_into().unwrap());
        for _ in 0..100 {
            assert_eq!(coins.fair().0[5], single.random::<u64>());
        }
    }

    #[test]
    fn comparing_digits_agrees_with_comparing_numbers() {
        let mut random = Random::seed_from_u64(2);
        let digits: [Bits; DIGITS] = from_fn(|_| Bits::random(&mut random));
        let bit = |bits: Bits, at: usize| (bits.0[at / 64] >> (at % 64) & 1) as u32;
        let number = |at| (0..DIGITS).map(|place| bit(!digits[place], at) << place).sum::<u32>();
        for bound in [0, 1, 777, number(9), number(9) + 1, ONE - 1, ONE] {
            let found = below(bound, |place| digits[place]);
            assert!((0..2 * PEOPLE).all(|at| (bit(found, at) == 1) == (number(at) < bound)));
        }
    }
}
