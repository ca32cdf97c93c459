//! The yardstick itself, against answers that are known.

use tempfile::TempDir;

use crate::{
    FIRST_STUDY,
    designs::Design,
    lab,
    score::{Answer, Estimate, F1, FDR, Score, Signal},
    truth::Truth,
};

#[test]
fn an_answer_is_counted_as_defined() {
    let cache = TempDir::new().unwrap();
    let design = Design::new("known", FIRST_STUDY, 1, "--causal 3 --strength 14");
    let replicate = lab(&cache).replicate(&design, 1).unwrap();
    let truth = Truth::of(&replicate).unwrap();
    let causal: Vec<_> =
        truth.loci.iter().map(|locus| truth.row(&locus.variants[0]).unwrap()).collect();
    let variant = |row: u32| replicate.files.variants.get(row as usize);
    let is_far = |&row: &u32| {
        causal.iter().all(|&causal| variant(causal).chromosome != variant(row).chromosome)
    };
    let signal = |row: u32| Signal {
        lead: variant(row).id.into(),
        set: vec![(variant(row).id.into(), 0.95)],
        is_firm: true,
    };
    let signals = [causal[0], causal[1] + 1, (0..).find(is_far).unwrap()].map(signal).into();

    let answer = Answer { signals, pips: None, converged: true, cpu_seconds: 0. };
    let score = Score::new(&answer, &truth).unwrap();
    assert_eq!(
        [score.causal_leads, score.covering_sets, score.loci_found, score.false_loci],
        [1., 1., 2., 1.]
    );
    assert_eq!(
        [score.confident, score.confident_causal, score.strong, score.strong_found],
        [3., 1., 3., 2.]
    );
    assert_eq!([F1, FDR].map(|measure| (measure.parts)(&score).0), [1. / 3., 2. / 3.]);
}

#[test]
fn a_chi_square_is_near_the_simulated_strength() {
    let cache = TempDir::new().unwrap();
    for (name, arguments) in [("binary", ""), ("count", "--family count")] {
        let design = Design::new(
            name,
            FIRST_STUDY,
            1,
            &format!("--causal 6 --strength 7 --kappa 0 {arguments}"),
        );
        let replicate = lab(&cache).replicate(&design, 1).unwrap();
        let loci = Truth::of(&replicate).unwrap().loci;
        let mean = loci.iter().map(|locus| locus.chi_square).sum::<f64>() / 6.;
        assert!((33.0..66.).contains(&mean), "{name}: {mean}");
    }
}

#[test]
fn the_error_of_a_mean_is_the_usual_one() {
    let Estimate { value, error } = Estimate::ratio([1., 2., 6.].into_iter().map(|x| (x, 1.)));
    assert_eq!(value, 3.);
    assert!((error - (7f64 / 3.).sqrt()).abs() < 1e-12);
}
