//! Results against the truth, and against sums worked out here.

use crate::{
    common::{COHORT, Sandbox},
    edit::{Cohort, centred, largest_gap, sure_signals},
};

#[test]
fn finds_the_causal_variants_and_their_effects() {
    let sandbox = Sandbox::simulated(
        "--samples 1500 --variants 3000 --effects 0.9x4 --causal-maf 0.2 --fixed-signs",
    );
    let shown = sandbox.ok(&format!("run {COHORT} --out out")).stdout;
    let (signals, sets) =
        (sandbox.table("out/signals.tsv"), sandbox.table("out/credible_sets.tsv"));
    let sure = sure_signals(&sandbox);
    assert_eq!(sure.rows.len(), 4);
    assert!(
        sandbox
            .table("sim/truth.tsv")
            .column("variant")
            .iter()
            .all(|causal| sets.column("variant").contains(causal))
    );
    assert!(signals.column("variant").iter().all(|lead| shown.contains(lead)));
    for (beta, error) in sure.numbers("beta").into_iter().zip(sure.numbers("standard_error")) {
        assert!((beta - 0.9).abs() < 3.0 * error && error < 0.12, "{beta} {error}");
    }
    assert!(sets.numbers("pip").iter().sum::<f64>() >= 4.0 * 0.95);
    assert_eq!(sandbox.table("out/weights.tsv").column("weight"), signals.column("beta"));

    let scan = sandbox.table("out/scan.tsv.gz");
    let [beta, error, z, score, variance] =
        ["beta", "standard_error", "z", "score", "variance"].map(|column| scan.numbers(column));
    let steps: Vec<_> = (0..z.len())
        .filter(|&it| (beta[it] * variance[it] / score[it] - 1.0).abs() < 2e-5)
        .collect();
    // Where the step was rough, Firth's fit has an error of its own.
    let ratios = |it: &usize| (beta[*it] / error[*it], z[*it]);
    let (ratios, z): (Vec<_>, Vec<_>) = steps.iter().map(ratios).unzip();
    assert!(10 * steps.len() > 8 * beta.len() && largest_gap(&ratios, &z) < 2e-5);
}

#[test]
fn a_trait_with_no_causal_variant_gives_no_signal() {
    let sandbox = Sandbox::simulated("--samples 600 --variants 3000 --causal 0");
    assert!(
        sandbox.ok(&format!("run {COHORT} --out out")).stdout.to_lowercase().contains("no signal")
    );
    assert!(sandbox.table("out/signals.tsv").rows.is_empty());
    assert_eq!(sandbox.json("out/summary.json")["converged"], true);
}

#[test]
fn the_kinship_is_the_mean_product_of_standardised_calls() {
    const PEOPLE: usize = 270;
    let sandbox = Sandbox::simulated(
        "--samples 270 --variants 300 --missing-rate 0.02 --maf 0.05 --families 20",
    );
    sandbox.ok("grm --bfile sim/cohort --maf 0 --mac 1 --geno 1 --kinship-variants all --out grm");
    let variants: Vec<_> =
        sandbox.genotypes("sim/cohort").iter().map(|calls| centred(calls)).collect();
    let bytes = sandbox.bytes("grm/kinship.grm.bin");
    let cells = (0..PEOPLE).flat_map(|a| (0..=a).map(move |b| (a, b)));
    assert_eq!(bytes.len(), 4 * cells.clone().count());
    for ((a, b), &value) in cells.zip(bytes.as_chunks().0) {
        let expected =
            variants.iter().map(|(x, f)| x[a] * x[b] / (2.0 * f * (1.0 - f))).sum::<f64>() / 300.0;
        assert!((f64::from(f32::from_le_bytes(value)) - expected).abs() < 5e-5, "{a} {b}");
    }

    // The default rule leaves each locus out of a kinship that it builds.
    let scan = format!("scan {COHORT} --maf 0 --mac 1 --geno 1 --selection published");
    sandbox.ok(&format!("{scan} --kinship-variants all --out built"));
    sandbox.ok(&format!("{scan} --grm grm/kinship --out given"));
    assert!(sandbox.bytes("built/scan.tsv.gz") == sandbox.bytes("given/scan.tsv.gz"));
}

#[test]
fn with_no_relatedness_the_scan_is_the_trend_test() {
    let sandbox =
        Sandbox::simulated("--samples 200 --variants 100 --causal 1 --maf 0.1 --missing-rate 0.01");
    let cohort = Cohort::read(&sandbox);
    sandbox.write("none.grm.bin", vec![0; 4 * 200 * 201 / 2]);
    sandbox.write(
        "none.grm.id",
        cohort.fam.iter().map(|cells| format!("{} {}\n", cells[0], cells[1])).collect::<String>(),
    );
    sandbox.ok("scan --bfile sim/cohort --pheno sim/traits.tsv --pheno-name trait --grm none --selection published --out out");
    let share = (0..200).filter(|&person| cohort.is_case(person)).count() as f64 / 200.0;
    let trend = |calls: &Vec<_>| {
        let x = centred(calls).0;
        let score: f64 =
            (0..200).filter(|&person| cohort.is_case(person)).map(|person| x[person]).sum();
        score / (share * (1.0 - share) * x.iter().map(|x| x * x).sum::<f64>()).sqrt()
    };
    let z = sandbox.table("out/scan.tsv.gz").numbers("z");
    assert_eq!(z.len(), 100);
    assert!(z.iter().zip(&cohort.calls).all(|(z, calls)| (z - trend(calls)).abs() < 1e-4));
}

#[test]
fn unusable_variants_are_counted_and_none_left_is_an_error() {
    let sandbox = Sandbox::simulated("--samples 200 --variants 100 --causal 1 --maf 0.1");
    let mut cohort = Cohort::read(&sandbox);
    (cohort.calls[3], cohort.calls[4], cohort.calls[5]) =
        (vec![Some(1); 200], vec![Some(0); 200], vec![None; 200]);
    cohort.calls[6] = cohort.traits[1..]
        .iter()
        .map(|cells| Some(u8::from(cells[4] == cohort.traits[1][4])))
        .collect();
    cohort.write(&sandbox);
    sandbox.ok(&format!("run {COHORT} --out out"));
    let summary = sandbox.json("out/summary.json");
    assert_eq!(summary["dropped_variants"], serde_json::json!({ "--geno": 1, "constant": 2 }));
    assert_eq!(summary["variants_explained_by_covariates"], 1);
    assert_eq!(sandbox.table("out/scan.tsv.gz").rows.len(), 96);
    assert!(sandbox.refused(&format!("run {COHORT} --mac 500 --out none")).contains("97 (--mac)"));
    assert!(
        sandbox
            .refused(&format!("run {COHORT} --memory 1M --out none"))
            .contains("--memory allows")
    );
    assert!(!sandbox.path("none").exists());
}

#[test]
fn a_matrix_that_is_no_covariance_is_refused() {
    let sandbox = Sandbox::simulated("--samples 100 --variants 300 --causal 1");
    sandbox.ok("grm --bfile sim/cohort --out grm");
    let mut bytes = sandbox.bytes("grm/kinship.grm.bin");
    bytes[4..8].copy_from_slice(&4f32.to_le_bytes());
    sandbox.write("grm/kinship.grm.bin", bytes);
    assert!(
        sandbox
            .refused(&format!("run {COHORT} --grm grm/kinship --out out"))
            .contains("eigenvalue of -")
    );
}
