//! Mosaics against their donors, and causal variants that are linked or rare.

use crate::{
    assert_near,
    common::Sandbox,
    covariance, dosages, frequency,
    genotypes::{kinship, r2_at},
    mean, standardised,
};

const GENOME: &str = "--variants 6000 --genome-mb 120 --maf 0.1";

fn mosaic(donors: &str, arguments: &str) -> (Sandbox, Vec<Vec<Option<u8>>>) {
    let sandbox = Sandbox::simulated(&format!("--samples 200 {GENOME} {donors}"));
    sandbox.ok(&format!("simulate --mosaic-of sim/cohort --variants 5900 {arguments} --out copy"));
    let genotypes = sandbox.genotypes("copy/cohort");
    (sandbox, genotypes)
}

#[test]
fn a_mosaic_keeps_close_linkage_and_adds_no_distant_linkage_or_relatives() {
    let (sandbox, copies) = mosaic("", "--samples 1000");
    let (donors, copies) = (standardised(&sandbox.genotypes("sim/cohort")), standardised(&copies));
    assert_near(r2_at(&copies, 1), r2_at(&donors, 1), 0.02);
    // Copying whole people would give 1 / 200 here.
    assert_near(r2_at(&copies, 1000), 0., 0.0005);
    let pairs = (0..100).flat_map(|a| (0..a).map(move |b| (a, b)));
    assert!(pairs.into_iter().all(|(a, b)| kinship(&copies, a, b) < 0.2));
}

#[test]
fn children_of_a_mosaic_obey_mendel_and_keep_the_linkage() {
    let (_, calls) = mosaic("--missing-rate 0.01", "--samples 750 --families 250 --children 1");
    for calls in calls.iter().map(|calls| dosages(calls)) {
        for family in 0..250 {
            let parents = [calls[family], calls[250 + family]].map(|call| call / 2.);
            let [least, most] =
                [f64::floor, f64::ceil].map(|end| end(parents[0]) + end(parents[1]));
            assert!((least..=most).contains(&calls[500 + family]));
        }
    }
    let r2 = |first: usize| {
        let people: Vec<_> = calls.iter().map(|calls| calls[first..first + 250].to_vec()).collect();
        r2_at(&standardised(&people), 1)
    };
    assert_near(r2(500), r2(0), 0.03);
}

#[test]
fn a_mosaic_can_keep_the_missing_calls_of_its_donors() {
    let (sandbox, kept) = mosaic("--missing-rate 0.01", "--samples 600 --donor-missing keep");
    sandbox.ok("simulate --mosaic-of sim/cohort --variants 5900 --samples 600 --out filled");
    let (donors, filled) = (sandbox.genotypes("sim/cohort"), sandbox.genotypes("filled/cohort"));
    let mut calls = kept.iter().flatten().zip(filled.iter().flatten());
    assert!(calls.all(|(kept, filled)| filled.is_some() && (kept.is_none() || kept == filled)));

    let rate = |calls: &[Option<u8>]| mean(calls.iter().map(|call| f64::from(call.is_none())));
    assert_near(mean(kept.iter().map(|calls| rate(calls))), 0.01, 0.001);
    // Of calls hidden at random among 600 people, hardly any variant would have none.
    let complete = |all: &[Vec<_>]| mean(all.iter().map(|calls| f64::from(rate(calls) == 0.)));
    assert_near(complete(&kept), complete(&donors), 0.03);
}

#[test]
fn a_mosaic_can_fill_missing_calls_with_the_rounded_mean() {
    let (sandbox, kept) = mosaic("--missing-rate 0.01", "--samples 600 --donor-missing keep");
    let flags = "--variants 5900 --samples 600 --donor-missing mean";
    sandbox.ok(&format!("simulate --mosaic-of sim/cohort {flags} --out filled"));
    let mut missing = 0;
    for (kept, filled) in kept.iter().zip(sandbox.genotypes("filled/cohort")) {
        let average = mean(kept.iter().flatten().map(|&call| f64::from(call)));
        for (kept, filled) in kept.iter().zip(filled) {
            missing += usize::from(kept.is_none());
            // The mosaic's mean is only close to the donors'.
            let is_nearest = (f64::from(filled.unwrap()) - average).abs() < 0.7;
            assert!(kept.map_or(is_nearest, |_| *kept == filled));
        }
    }
    assert!(missing > 10_000);
}

#[test]
fn populations_of_a_mosaic_differ_by_fst() {
    let (_, calls) = mosaic("", "--samples 1000 --populations 2 --fst 0.03");
    let halves = || calls.iter().map(|calls| (frequency(&calls[..500]), frequency(&calls[500..])));
    // Hudson's estimator.
    let between =
        mean(halves().map(|(a, b)| (a - b).powi(2) - (a * (1. - a) + b * (1. - b)) / 999.));
    assert_near(between / mean(halves().map(|(a, b)| a * (1. - b) + b * (1. - a))), 0.03, 0.006);
}

#[test]
fn a_mosaic_needs_enough_variants_and_spares_its_donors() {
    let sandbox = Sandbox::simulated("--samples 100 --variants 500");
    let message = sandbox.refused("simulate --mosaic-of sim/cohort --variants 501 --out copy");
    assert!(message.contains("--variants is 501") && message.contains("sim/cohort"), "{message}");
    let before = sandbox.bytes("sim/cohort.bed");
    sandbox.refused("simulate --mosaic-of sim/cohort --variants 100 --out sim --overwrite");
    assert_eq!(sandbox.bytes("sim/cohort.bed"), before);
}

#[test]
fn linked_causal_variants_reinforce_or_mask_each_other() {
    for (flag, direction) in [("", 1.), ("--opposed", -1.)] {
        let sandbox =
            Sandbox::simulated(&format!("--samples 400 {GENOME} --causal 20 --per-locus 2 {flag}"));
        let (bim, calls) = (sandbox.text("sim/cohort.bim"), sandbox.genotypes("sim/cohort"));
        let truth = sandbox.table("sim/truth.tsv");
        let effect = |(id, beta): (&str, f64)| {
            let row = bim.lines().position(|line| line.split('\t').nth(1) == Some(id)).unwrap();
            dosages(&calls[row]).iter().map(|dosage| beta * dosage).collect::<Vec<_>>()
        };
        let effects: Vec<_> =
            truth.column("variant").into_iter().zip(truth.numbers("beta")).map(effect).collect();
        assert_eq!(effects.len(), 20);
        for [a, b] in effects.as_chunks().0 {
            let r = covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt();
            assert!((0.3..=0.8).contains(&(direction * r * r.abs())), "{r}");
        }
    }
}

#[test]
fn causal_variants_can_be_rare() {
    let sandbox = Sandbox::simulated(
        "--variants 2000 --spectrum sequence --maf 0.002 --causal-maf 0.003 --causal-max-maf 0.01",
    );
    let frequencies = sandbox.table("sim/truth.tsv").numbers("effect_allele_frequency");
    assert_eq!(frequencies.len(), 10);
    assert!(frequencies.iter().all(|frequency| (0.003..=0.01).contains(frequency)));
}
