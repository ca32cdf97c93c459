//! The probability that some variants hold a causal one.

/// Sums over the sampler's steps.
///
/// A step at which no other slot holds any of them gives the odds of one against none with next to no
/// noise. Only the probability of several rests on how often it is drawn.
#[derive(Clone, Copy, Default)]
pub struct Occupancy {
    steps: f64,
    none: f64,
    one: f64,
    several: f64,
}

impl Occupancy {
    /// So many `others` of the slots hold one of them, and this one would with this chance.
    pub fn add(&mut self, others: usize, slots: usize, chance: impl FnOnce() -> f64) {
        self.steps += 1.0;
        match others {
            0 => {
                let chance = chance();
                // A draw that has one is seen from its own slot alone.
                (self.none, self.one) =
                    (self.none + 1.0 - chance, self.one + chance * slots as f64);
            }
            1 => self.several += chance(),
            _ => self.several += 1.0,
        }
    }

    pub fn probability(self) -> f64 {
        let none = self.none.max(0.0) / (self.none + self.one).max(f64::MIN_POSITIVE);
        1.0 - none * (1.0 - self.several / self.steps)
    }
}
