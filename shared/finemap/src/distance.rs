//! Learns from many traits' signals how a variant's odds of being causal fall with its distance from a trait.
//!
//! Distances are cut into bands, each twice as far as the last. Band b has the share `e_b` of all pairs of
//! a trait and a variant, counted by the variants' other odds, and `q_b` of the signals. Its weight is
//!
//! `d_b = (q_b + c e_b) / ((sum q + c) e_b)`,
//!
//! where c imagined signals lie evenly. EM shares each signal among the bands as `alpha d_b`. No trait
//! vouches for itself: its own weights leave its own signals out of q.

use fineloci_simd::add_scaled;
use fineloci_stats::Policy;

const STEPS: usize = 50;

/// The band that holds a distance.
pub fn band(distance: u64) -> usize {
    distance.div_ceil(Policy::NEAREST_BAND.into()).next_power_of_two().ilog2() as usize
}

/// The largest distance in a band.
pub fn edge(band: usize) -> u64 {
    u64::from(Policy::NEAREST_BAND) << band
}

/// One signal's probability, and its alphas summed by band.
pub type BandedSignal = (f64, Vec<f64>);

pub struct DistancePrior {
    /// e.
    pub exposures: Vec<f64>,
    /// q.
    pub signals: Vec<f64>,
    /// Each trait's part of q.
    own: Vec<Vec<f64>>,
}

impl DistancePrior {
    /// `exposures` may be on any scale. `traits` have the signals that were found with no regard to distance.
    pub fn learn(mut exposures: Vec<f64>, traits: &[Vec<BandedSignal>]) -> Self {
        let total: f64 = exposures.iter().sum();
        exposures.iter_mut().for_each(|it| *it /= total);
        let none = vec![0.0; exposures.len()];
        let mut prior = Self { exposures, signals: none.clone(), own: Vec::new() };
        for _ in 0..STEPS {
            let weights = prior.weights();
            let share = |signals: &Vec<BandedSignal>| {
                let mut own = none.clone();
                for (probability, alphas) in signals {
                    let odds = Vec::from_iter(alphas.iter().zip(&weights).map(|(a, b)| a * b));
                    add_scaled(&mut own, probability / odds.iter().sum::<f64>(), &odds);
                }
                own
            };
            (prior.own, prior.signals) = (traits.iter().map(share).collect(), none.clone());
            prior.own.iter().for_each(|own| add_scaled(&mut prior.signals, 1.0, own));
        }
        prior
    }

    /// d, from all signals.
    pub fn weights(&self) -> Vec<f64> {
        self.weights_from(&self.signals)
    }

    /// d, for the trait at this place.
    pub fn weights_of(&self, place: usize) -> Vec<f64> {
        let others =
            self.signals.iter().zip(&self.own[place]).map(|(all, own)| (all - own).max(0.0));
        self.weights_from(&Vec::from_iter(others))
    }

    fn weights_from(&self, signals: &[f64]) -> Vec<f64> {
        let total = signals.iter().sum::<f64>() + Policy::EVEN_SIGNALS;
        let weight = |(seen, exposure): (&f64, &f64)| {
            (seen / exposure.max(f64::MIN_POSITIVE) + Policy::EVEN_SIGNALS) / total
        };
        signals.iter().zip(&self.exposures).map(weight).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_double() {
        assert_eq!([0, 2000, 2001, 4000, 4001, 1_000_000].map(band), [0, 0, 1, 1, 2, 9]);
        assert_eq!([0, 9].map(edge), [2000, 1_024_000]);
    }

    #[test]
    fn clear_signals_settle_the_doubtful_ones_and_none_vouches_for_itself() {
        let exposures = vec![1.0, 0.0, 99.0];
        let (near, tied) = (vec![(1.0, vec![1.0, 0.0, 0.0])], vec![(1.0, vec![0.5, 0.0, 0.5])]);
        let prior = DistancePrior::learn(
            exposures.clone(),
            &[vec![near.clone(); 50], vec![tied; 50]].concat(),
        );
        assert!(prior.signals[0] > 99.9 && prior.weights()[0] > 95.0, "{:?}", prior.signals);
        let mean: f64 = prior.weights().iter().zip(&prior.exposures).map(|(a, b)| a * b).sum();
        assert!((mean - 1.0).abs() < 1e-12);

        let alone = DistancePrior::learn(exposures, &[near, Vec::new()]);
        assert_eq!(alone.weights_of(0), [1.0; 3]);
        assert!(alone.weights_of(1)[0] > 20.0);
    }
}
