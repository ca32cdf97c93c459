//! Tests of Hardy-Weinberg equilibrium, from the people with 0, 1 and 2 copies of an allele.
//!
//! Given the allele counts, h heterozygotes beside a and b homozygotes have a probability in proportion
//! to `2^h / (a! h! b!)`. The exact p-value sums the tables that are no likelier than the one seen.

use libm::log;

use crate::family::log_add;

/// The logarithm of the exact p-value.
pub fn log_p(calls: [u32; 3]) -> f64 {
    /// Tables this much less likely than the one seen, on the log scale, add nothing.
    const NEGLIGIBLE: f64 = -40.0;
    let (mut tail, mut total) = (0.0, 0.0);
    for step in [1.0, -1.0] {
        let ([mut a, mut h, mut b], mut weight) = (calls.map(f64::from), 0.0);
        while weight > NEGLIGIBLE {
            let ratio = match step > 0.0 {
                true => 4.0 * a * b / ((h + 1.0) * (h + 2.0)),
                false => h * (h - 1.0) / (4.0 * (a + 1.0) * (b + 1.0)),
            };
            weight += log(ratio.abs());
            (a, h, b) = (a - step, h + 2.0 * step, b - step);
            total = log_add(total, weight);
            if weight < 1e-9 {
                tail = log_add(tail, weight);
            }
        }
    }
    tail - total
}

/// Pearson's statistic, `n F²`.
pub fn chi_square(calls: [u32; 3]) -> f64 {
    let [a, h, b] = calls.map(f64::from);
    (a + h + b) * ((4.0 * a * b - h * h) / ((2.0 * a + h) * (2.0 * b + h))).powi(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p_values_match_a_count_of_every_way_to_pair_the_alleles() {
        const PEOPLE: u32 = 7;
        let table = |alleles: u32| {
            let mut calls = [0; 3];
            (0..PEOPLE).for_each(|it| calls[(alleles >> (2 * it) & 3).count_ones() as usize] += 1);
            calls
        };
        for copies in 0..=2 * PEOPLE {
            let ways = (0..1 << (2 * PEOPLE)).filter(|it: &u32| it.count_ones() == copies);
            let mut tables = std::collections::BTreeMap::new();
            ways.for_each(|alleles| *tables.entry(table(alleles)).or_insert(0.0) += 1.0);
            for (&calls, ways) in &tables {
                let rarer: f64 = tables.values().filter(|other| *other <= ways).sum();
                let expected = rarer / tables.values().sum::<f64>();
                assert!((libm::exp(log_p(calls)) - expected).abs() < 1e-12, "{calls:?}");
            }
        }
    }

    #[test]
    fn large_samples_agree_with_pearson_and_do_not_underflow() {
        let calls = [25_200, 49_600, 25_200];
        assert!((chi_square(calls) - 6.4).abs() < 1e-9);
        assert!((libm::exp(log_p(calls)) - 0.0114).abs() < 3e-4);
        assert!((-7000.0..-6900.0).contains(&log_p([5000, 0, 5000])));
    }
}
