//! The normal tail on the log scale: plain p-values underflow at z = 39.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LN_10};

use libm::{erfc, exp, log, log1p};

/// The median of a chi-square with one degree of freedom.
pub const MEDIAN_CHI_SQUARE: f64 = 0.454_936_423_119_572_7;
const LOG_ROOT_TAU: f64 = 0.918_938_533_204_672_7;

/// `log P(Z > z)`.
pub fn log_tail(z: f64) -> f64 {
    if z < 30.0 {
        return log(0.5 * erfc(z * FRAC_1_SQRT_2));
    }
    let small = 1.0 / (z * z);
    -0.5 * z * z - LOG_ROOT_TAU + log((1.0 - small * (1.0 - 3.0 * small * (1.0 - 5.0 * small))) / z)
}

/// The z at or above 0 whose two-sided p-value has this logarithm.
pub fn deviate(log_p: f64) -> f64 {
    let target = log_p.min(0.0) - LN_2;
    // The log tail is concave, so Newton's steps fall steadily from this upper bound.
    let mut z = (-2.0 * target).sqrt();
    for _ in 0..50 {
        let tail = log_tail(z);
        let step = (tail - target) * exp(tail + 0.5 * z * z + LOG_ROOT_TAU);
        z += step;
        if step.abs() < 1e-10 * (1.0 + z) {
            break;
        }
    }
    z.max(0.0)
}

/// The z with the tail of Student's t, by Wallace's formula. From 30 degrees of freedom it is right to 0.1%.
pub fn of_student(t: f64, freedom: f64) -> f64 {
    ((freedom - 0.5) * log1p(t * t / freedom)).sqrt().copysign(t)
}

/// Blom's normal score: the quantile of `(rank - 3/8) / (n + 1/4)`, for a rank from 1.
fn score(rank: f64, people: usize) -> f64 {
    let below = (rank - 0.375) / (people as f64 + 0.25);
    deviate(log(2.0 * below.min(1.0 - below))).copysign(below - 0.5)
}

/// The score of each rank.
pub fn quantiles(people: usize) -> Vec<f64> {
    (1..=people).map(|rank| score(rank as f64, people)).collect()
}

/// The score of each value. Ties share their mean rank.
pub fn scores(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let of = |&value: &f64| {
        let ends =
            sorted.partition_point(|&it| it < value) + sorted.partition_point(|&it| it <= value);
        score((ends + 1) as f64 / 2.0, values.len())
    };
    values.iter().map(of).collect()
}

/// `-log10` of the two-sided p-value.
pub fn neg_log10_p(z: f64) -> f64 {
    (-(log_tail(z.abs()) + LN_2) / LN_10).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tails_match_tabulated_values() {
        assert!((neg_log10_p(-1.959_963_985) - 1.301_029_996).abs() < 1e-8);
        assert!((neg_log10_p(5.451_310_438) - 7.301_029_996).abs() < 1e-7);
        assert!((log_tail(40.0) + 804.608_442_014).abs() < 1e-7);
    }

    #[test]
    fn students_tails_match_tabulated_values() {
        // The two-sided 5% and 0.1% points.
        for (t, freedom, z) in [(2.042, 30.0, 1.960), (3.646, 30.0, 3.291), (-3.373, 120.0, -3.291)]
        {
            assert!((of_student(t, freedom) / z - 1.0).abs() < 1e-3, "{t}");
        }
    }

    #[test]
    fn deviate_inverts_the_tail() {
        for z in [0.0, 0.3, 2.0, 29.9, 30.1, 500.0] {
            assert!((deviate(log_tail(z) + LN_2) - z).abs() < 1e-7, "{z}");
        }
    }
}
