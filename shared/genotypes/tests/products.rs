//! Packed products against the same sums over expanded calls.

mod files;

use fineloci_genotypes::{Block, Columns, GenotypeError, Imputation, STRIP, Source, Sums};
use ndarray::{Array1, Array2, Axis};
use proptest::{prelude::*, test_runner::RngSeed};
use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::files::{write_bed, write_dosages};

/// A block of random variants for some people, and its centred calls worked out from scratch.
/// If it is `imputed`, two variants in three have dosages.
fn cohort(
    seed: u64,
    people: usize,
    variants: usize,
    missing: f64,
    imputed: bool,
) -> (Block, Array2<f64>, Xoshiro256PlusPlus) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let frequencies: Vec<f64> = (0..variants).map(|_| random.random_range(0.02..0.98)).collect();
    let calls = Array2::from_shape_fn((variants, people), |(variant, _)| {
        let alleles: u8 = (0..2).map(|_| u8::from(random.random_bool(frequencies[variant]))).sum();
        let doubt = if imputed && variant % 3 < 2 { random.random_range(-6000..6000) } else { 0 };
        (!random.random_bool(missing))
            .then_some((f64::from(alleles) + f64::from(doubt) / 16384.0).clamp(0.0, 2.0))
    });
    let (_file, mut source) = if imputed {
        write_dosages(&calls)
    } else {
        let file = write_bed(&calls.mapv(|call| call.map(|call| call as u8)));
        let source = Source::whole(file.path(), people, variants);
        (file, source)
    };
    if !seed.is_multiple_of(3) {
        source.sample_rows.retain(|&row| row == 0 || random.random_bool(0.8));
    }
    if seed % 3 > 1 {
        source.sample_rows.shuffle(&mut random);
    }
    let rows: Vec<_> = source.sample_rows.iter().map(|&row| row as usize).collect();
    let calls = calls.select(Axis(1), &rows);
    let means = calls.map_axis(Axis(1), |calls| {
        calls.iter().flatten().sum::<f64>() / calls.iter().flatten().count().max(1) as f64
    });
    let centred = Array2::from_shape_fn(calls.dim(), |cell| {
        calls[cell].map_or(0.0, |call| call - means[cell.0])
    });
    let all: Vec<_> = (0..variants as u32).collect();
    let block = source.open().unwrap().block(&all).unwrap();
    assert!((0..variants).all(|variant| block.dosages(variant).eq(calls.row(variant).to_vec())));
    (block, centred, random)
}

fn largest_gap(actual: &Array2<f64>, expected: &Array2<f64>) -> f64 {
    assert_eq!(actual.dim(), expected.dim());
    (actual - expected)
        .iter()
        .fold(0.0, |gap, difference| if difference.abs() <= gap { gap } else { difference.abs() })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn products_match_expanded_calls(seed: u64, people in 1..600usize, variants in 1..600usize, missing: bool, imputed: bool) {
        let (block, x, mut random) = cohort(seed, people, variants, if missing { 0.1 } else { 0.0 }, imputed);
        prop_assert!(largest_gap(&block.expanded(), &x) < 1e-12);
        let squares = x.mapv(|value| value * value);
        for (counts, squares) in block.counts().iter().zip(squares.rows()) {
            prop_assert!((counts.sum_of_squares() - squares.sum()).abs() < 1e-9);
        }

        let vectors = Array2::from_shape_fn((3, block.samples()), |_| random.random_range(-1.0..1.0));
        let columns = Columns::from_rows(vectors.view(), 4);
        // A missing dosage takes the mean to 14 bits.
        let exact = if imputed && missing { 1e-3 } else { 1e-7 };
        prop_assert!(largest_gap(&block.centred(Imputation::Exact).project(&columns), &x.dot(&vectors.t())) < exact);
        prop_assert!(largest_gap(&block.squared(Imputation::Exact).project(&columns), &squares.dot(&vectors.t())) < exact);
        let rounding = if missing { 0.5 } else { 1e-7 };
        prop_assert!(largest_gap(&block.centred(Imputation::Rounded).project(&columns), &x.dot(&vectors.t())) < rounding);
        let ld = block.centred(Imputation::Exact).project(&block.as_columns(0..1));
        prop_assert!(largest_gap(&ld, &x.dot(&x.row(0)).insert_axis(Axis(1))) < 3.0 * rounding + 0.5 * f64::from(imputed));

        let coefficients = Array2::from_shape_fn((variants, 2), |_| random.random_range(-1.0..1.0));
        for (coded, values) in [(block.centred(Imputation::Exact), &x), (block.squared(Imputation::Exact), &squares)] {
            let mut sums = Sums::new(2, block.samples());
            coded.combine_each(coefficients.view(), &[4, 3], &mut sums);
            prop_assert!(largest_gap(&sums.finish().mapv(f64::from), &coefficients.t().dot(values)) < exact.max(1e-4));
        }

        let weights = Array1::from_shape_fn(block.samples(), |_| f64::from(random.random_range(1..=127)));
        let [mut whole, mut weighted] = [(); 2].map(|()| Columns::new(block.samples()));
        whole.push_whole(&weights.to_vec(), 1);
        if block.push_weighted(0, &whole, &mut weighted) {
            let expected = x.dot(&((&x.row(0) + (block.counts()[0].mean() - 1.0)) * weights)).insert_axis(Axis(1));
            // A missing call's product is rounded.
            let rounding = 1e-7 + 3.0 * f64::from(block.counts()[0].missing);
            prop_assert!(largest_gap(&block.centred(Imputation::Exact).project(&weighted), &expected) < rounding);
        } else {
            prop_assert!(imputed);
        }
    }

    #[test]
    fn gram_centres_to_the_kinship(seed: u64, people in 2..400usize, variants in 50..600usize, missing: bool, imputed: bool) {
        let (block, x, mut random) = cohort(seed, people, variants, if missing { 0.1 } else { 0.0 }, imputed);
        let weights = Array1::from_shape_fn(variants, |_| random.random_range(0.8..1.0) / variants as f64);
        let expected = (&x.t() * &weights).dot(&x);
        for (imputation, tolerance) in [(Imputation::Exact, 3e-5), (Imputation::Rounded, 6e-3)] {
            let mut gram = Array2::zeros(expected.dim());
            for strip in 0..block.samples().div_ceil(STRIP) {
                let mut sums = Sums::of_gram(strip, block.samples());
                block.add_gram(weights.as_slice().unwrap(), strip, imputation, &mut sums);
                for ((a, b), &value) in sums.finish().indexed_iter() {
                    gram[(strip * STRIP + a, strip * STRIP + b)] = f64::from(value);
                    gram[(strip * STRIP + b, strip * STRIP + a)] = f64::from(value);
                }
            }
            for axis in [Axis(0), Axis(1)] {
                gram = &gram - &gram.mean_axis(axis).unwrap().insert_axis(axis);
            }
            let tolerance = if imputed { 4e-4 } else { tolerance };
            prop_assert!(largest_gap(&gram, &expected) < tolerance);
        }
    }
}

#[test]
fn content_keys_ignore_which_allele_is_counted() {
    let calls = ndarray::array![[0, 1, 2, 9, 0], [2, 1, 0, 9, 2], [0, 1, 2, 9, 1]]
        .mapv(|call| (call < 9).then_some(call));
    let file = write_bed(&calls);
    let block = Source::whole(file.path(), 5, 3).open().unwrap().block(&[0, 1, 2]).unwrap();
    assert_eq!(block.content_key(0), block.content_key(1));
    assert_ne!(block.content_key(0), block.content_key(2));
}

#[test]
fn a_copy_with_one_changed_call_is_refused() {
    let mut calls = Array2::from_elem((3, 9), Some(1));
    let original = write_bed(&calls);
    let mut source = Source::whole("cohort.bed", 9, 3);
    source.fingerprint = Some(source.open_at(&[original.path().into()]).unwrap().fingerprint());
    assert!(source.open_at(&[original.path().into()]).unwrap().block(&[2]).is_ok());
    calls[(2, 8)] = Some(0);
    let copy = write_bed(&calls);
    assert!(matches!(
        source.open_at(&[copy.path().into()]).unwrap().block(&[2]),
        Err(GenotypeError::Differs { .. })
    ));
}

#[test]
fn content_keys_of_dosages_do_too_and_those_of_calls_ignore_their_block() {
    let rows = ndarray::array![
        [0.0, 1.0, 9.0, 2.0, 2.0],
        [0.25, 1.0, 9.0, 2.0, 2.0],
        [1.75, 1.0, 9.0, 0.0, 0.0]
    ];
    let (_file, source) = write_dosages(&rows.mapv(|it| (it < 9.0).then_some(it)));
    let genotypes = source.open().unwrap();
    let (alone, block) = (genotypes.block(&[0]).unwrap(), genotypes.block(&[0, 1, 2]).unwrap());
    assert_eq!(
        (alone.content_key(0), alone.counts()[0]),
        (block.content_key(0), block.counts()[0])
    );
    assert_ne!(block.content_key(0), block.content_key(1));
    assert_eq!(block.content_key(1), block.content_key(2));
}

#[test]
fn a_rewritten_file_is_decoded_anew_and_its_holder_is_told() {
    let (file, source) = write_dosages(&Array2::from_elem((2, 5), Some(0.5)));
    let mean = |source: &Source| source.open().unwrap().block(&[1]).unwrap().counts()[0].mean();
    let holder = source.open().unwrap();
    assert_eq!(mean(&source), 0.5);
    let fingerprint = Some(holder.fingerprint());
    // Neither its size nor its date of modification shows the change. The clock of files is coarse.
    std::thread::sleep(std::time::Duration::from_millis(20));
    let modified = file.as_file().metadata().unwrap().modified().unwrap();
    std::fs::copy(write_dosages(&Array2::from_elem((2, 5), Some(1.5))).0, &file).unwrap();
    file.as_file().set_modified(modified).unwrap();
    assert_eq!(mean(&source), 1.5);
    assert!(matches!(holder.check_unchanged(), Err(GenotypeError::Changed { .. })));

    std::fs::copy(write_dosages(&Array2::from_elem((2, 5), Some(0.25))).0, &file).unwrap();
    let changed = Source { fingerprint, ..source }.open().unwrap();
    assert!(matches!(changed.block(&[0]), Err(GenotypeError::Differs { .. })));
}
