//! Saddlepoints against exact tails.

use libm::lgamma;

use super::*;

/// The corrected z of `cases` among the first `carriers` of 20,000 people, and the normal one.
fn corrected(family: Family, mean: f64, carriers: usize, cases: f64) -> (f64, f64) {
    const PEOPLE: usize = 20_000;
    let model =
        NullModel::new(family, vec![mean; PEOPLE], Array2::ones((1, PEOPLE)).view()).unwrap();
    let mut x: Vec<_> = (0..PEOPLE).map(|person| f64::from(person < carriers)).collect();
    let size = carriers as f64;
    let z =
        (cases - size * mean) / (size * (1.0 - size / PEOPLE as f64) * family.weight(mean)).sqrt();
    (model.tails().correct(&mut x, z), z)
}

/// The deviate of a discrete upper tail, smoothed as a continuous formula sees it: the mid-p
/// value times `tanh(t / 2) / (t / 2)`, where t tilts the mean to the observed count.
fn exact_deviate(log_mass: impl Fn(f64) -> f64, observed: u32, most: u32, t: f64) -> f64 {
    let beyond: f64 = (observed + 1..=most).map(|count| exp(log_mass(f64::from(count)))).sum();
    let mid_p = beyond + 0.5 * exp(log_mass(f64::from(observed)));
    normal::deviate(log(mid_p * libm::tanh(t / 2.0) / (t / 2.0)))
}

#[test]
fn rare_cases_match_the_binomial_tail() {
    let mass = |k: f64| {
        lgamma(41.0) - lgamma(k + 1.0) - lgamma(41.0 - k) + k * log(0.01) + (40.0 - k) * log(0.99)
    };
    let (z, normal) = corrected(Family::Binary, 0.01, 40, 5.0);
    assert!(
        normal > 7.0 && (z - exact_deviate(mass, 5, 40, log(5.0 / 35.0 * 99.0))).abs() < 0.02,
        "{z}"
    );
}

#[test]
fn sparse_counts_match_the_poisson_tail() {
    let (z, _) = corrected(Family::Count, 0.05, 30, 9.0);
    let exact = exact_deviate(|k| k * log(1.5) - 1.5 - lgamma(k + 1.0), 9, 60, log(6.0));
    assert!((z - exact).abs() < 0.02, "{z} {exact}");
}

#[test]
fn a_balanced_common_variant_is_nearly_normal() {
    let (z, normal) = corrected(Family::Binary, 0.5, 8000, 3850.0);
    assert!(normal < -4.0 && (z / normal - 1.0).abs() < 1e-3, "{z} {normal}");
}

#[test]
fn a_score_beyond_its_range_stays_finite() {
    let (z, normal) = corrected(Family::Binary, 0.01, 3, 4.0);
    assert!(z > 4.0 && z < normal / 2.0, "{z} {normal}");
}
