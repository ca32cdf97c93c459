//! Each reader against a writer that shares no code with it, and then on that writer's files, damaged.

mod bgen;
mod pgen;
mod vcf;

use fineloci_formats::{ALLELE, FormatError, Index, MISSING, Row};
use proptest::{prelude::ProptestConfig, test_runner::RngSeed};
use rand::RngExt;

type Random = rand_xoshiro::Xoshiro256PlusPlus;
/// By row, then by person.
type Dosages = Vec<Vec<Option<f64>>>;

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Decodes the last run first, and with every byte that a run does not claim wiped. Rows are also
/// decoded without their neighbours, and must be the same.
fn decode(file: &[u8], index: &Index) -> Result<Dosages, FormatError> {
    let mut runs = Vec::new();
    for run in (0..index.runs()).rev() {
        let claimed = index.bytes(run);
        let mut wiped = file.to_vec();
        wiped[..claimed.start].fill(0xff);
        wiped[claimed.end.min(file.len())..].fill(0xff);
        let every = |step: usize| {
            let (places, mut rows) = (0..index.rows_in(run), Vec::new());
            let places = Vec::from_iter(places.skip(step - 1).step_by(step));
            index.decode(&wiped, run, &places, &mut |row, _| {
                rows.push(dosages(row, index.people()))
            })?;
            Ok::<Dosages, FormatError>(rows)
        };
        let rows = every(1)?;
        assert!(every(3)?.iter().eq(rows.iter().skip(2).step_by(3)));
        runs.push(rows);
    }
    Ok(runs.into_iter().rev().flatten().collect())
}

fn dosages(row: Row, people: usize) -> Vec<Option<f64>> {
    let dosage = |person: usize| match row {
        Row::Calls(calls) => [Some(2.0), None, Some(1.0), Some(0.0)]
            [usize::from(calls[person / 4] >> (person % 4 * 2) & 3)],
        Row::Dosages(all) => {
            (all[person] != MISSING).then(|| f64::from(all[person]) / f64::from(ALLELE))
        }
    };
    let dosages: Vec<_> = (0..people).map(dosage).collect();
    assert!(dosages.iter().flatten().all(|it| (0.0..=2.0).contains(it)));
    let are_whole = dosages.iter().flatten().all(|it| it.fract() == 0.0);
    assert_eq!(are_whole, matches!(row, Row::Calls(_)));
    dosages
}

#[track_caller]
fn assert_close(found: &Dosages, expected: &Dosages) {
    assert_eq!(found.len(), expected.len());
    for (row, (found, expected)) in found.iter().zip(expected).enumerate() {
        let is_close = |(a, b): (&Option<f64>, &Option<f64>)| match a.zip(*b) {
            Some((a, b)) => (a - b).abs() < 0.51 / f64::from(ALLELE),
            None => a == b,
        };
        assert!(
            found.iter().zip(expected).all(is_close),
            "row {row}: {found:?} against {expected:?}"
        );
    }
}

/// `read` may refuse a damaged file or not, but must neither panic nor run out of memory.
fn damage(file: &[u8], random: &mut Random, read: impl Fn(&[u8]) -> Result<Dosages, FormatError>) {
    for round in 0..12 {
        let (mut file, place) = (file.to_vec(), random.random_range(0..file.len()));
        match round % 3 {
            0 => file[place] = random.random(),
            1 => file[place..].iter_mut().take(4).for_each(|byte| *byte = 0xff),
            _ => file.truncate(place),
        }
        _ = read(&file);
    }
}

/// Values of `width` bits, the lowest first.
fn pack(values: impl IntoIterator<Item = usize>, width: usize) -> Vec<u8> {
    let bits: Vec<_> = values
        .into_iter()
        .flat_map(|it| (0..width).map(move |bit| (it >> bit & 1) as u8))
        .collect();
    bits.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit)).collect()
}

fn number(value: usize, bytes: usize) -> Vec<u8> {
    value.to_le_bytes()[..bytes].to_vec()
}
