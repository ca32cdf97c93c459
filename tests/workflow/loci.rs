//! Loci: their tables, the scan that leaves each one out, single regions, and hundreds of signals.

use std::collections::BTreeSet;

use crate::common::{COHORT, Sandbox};

const REGION: &str = "--chromosomes 1 --genome-mb 0.5 --family gaussian --kappa 0";

fn causal(sandbox: &Sandbox) -> BTreeSet<String> {
    sandbox.table("sim/truth.tsv").column("variant").into_iter().map(String::from).collect()
}

/// The signals whose sets hold a causal variant.
fn true_sets(sandbox: &Sandbox, out: &str) -> usize {
    let (sets, causal) = (sandbox.table(&format!("{out}/credible_sets.tsv")), causal(sandbox));
    let members = sets.column("signal").into_iter().zip(sets.column("variant"));
    BTreeSet::from_iter(members.filter(|it| causal.contains(it.1)).map(|it| it.0)).len()
}

#[test]
fn the_tables_of_loci_and_pips_agree_with_the_scan_and_the_signals() {
    let sandbox = Sandbox::simulated("--samples 1200 --variants 4000 --chromosomes 4 --causal 5");
    sandbox.ok(&format!("run {COHORT} --out out"));
    let [scan, pips, loci, signals, sets] =
        ["scan.tsv.gz", "pips.tsv.gz", "loci.tsv", "signals.tsv", "credible_sets.tsv"]
            .map(|name| sandbox.table(&format!("out/{name}")));
    assert_eq!(pips.column("variant"), scan.column("variant"));
    let (ids, of_locus, pip) = (pips.column("variant"), pips.column("locus"), pips.numbers("pip"));
    let place = |id: &str| ids.iter().position(|&it| it == id).unwrap();

    let strengths = scan.numbers("neg_log_10_p_value");
    let significant: Vec<_> = (0..ids.len()).filter(|&it| strengths[it] > 7.302).collect();
    assert!(!significant.is_empty() && significant.iter().all(|&it| of_locus[it] != "NA"));
    for (row, locus) in loci.column("locus").into_iter().enumerate() {
        let own = || (0..ids.len()).filter(|&it| of_locus[it] == locus);
        let figure = |column| loci.numbers(column)[row];
        assert!((own().map(|it| pip[it]).sum::<f64>() - figure("expected_causal")).abs() < 1e-3);
        assert_eq!(own().map(|it| strengths[it]).fold(0.0, f64::max), figure("neg_log_10_p_value"));
        assert_eq!(
            signals.column("locus").iter().filter(|&&it| it == locus).count() as f64,
            figure("signals")
        );
        assert!(own().all(|it| pip[it] <= figure("probability") + 0.01));
    }
    let members = sets.column("variant");
    assert_eq!(BTreeSet::from_iter(&members).len(), members.len());
    assert_eq!(Vec::from_iter(members.iter().map(|it| pip[place(it)])), sets.numbers("pip"));
    // A sure lead's posterior mean is its effect, shrunk a little.
    let (means, betas) = (pips.numbers("posterior_beta"), signals.numbers("beta"));
    let sure =
        signals.column("variant").into_iter().zip(betas).filter(|it| pip[place(it.0)] > 0.99);
    let ratios: Vec<_> = sure.map(|(lead, beta)| means[place(lead)] / beta).collect();
    assert!(!ratios.is_empty() && ratios.iter().all(|it| (0.85..1.02).contains(it)), "{ratios:?}");
}

#[test]
fn a_variant_does_not_compete_with_its_own_locus() {
    let sandbox = Sandbox::simulated(
        "--samples 1500 --variants 1000 --chromosomes 10 --genome-mb 20 --family gaussian --causal 20 \
         --heritability 0.5 --kappa 0",
    );
    let strength = |out: &str, flags: &str| {
        sandbox.ok(&format!("scan {COHORT} --qt {flags} --out {out}"));
        let (scan, causal) = (sandbox.table(&format!("{out}/scan.tsv.gz")), causal(&sandbox));
        let each = scan.column("variant").into_iter().zip(scan.numbers("z"));
        each.filter(|it| causal.contains(it.0)).map(|it| it.1 * it.1).sum::<f64>()
    };
    let (own, whole) = (strength("own", ""), strength("whole", "--selection published"));
    // That also leaves the rest of the chromosome's effects in the residual, so it gains a little less.
    let chromosome = strength("loco", "--loco");
    assert!(
        own > 2.0 * whole && (1.0..1.25).contains(&(own / chromosome)),
        "{own} {whole} {chromosome}"
    );
}

#[test]
fn weak_effects_are_not_counted_again_in_the_kinship() {
    let sandbox = Sandbox::simulated(
        "--samples 1000 --variants 500 --chromosomes 10 --genome-mb 20 --family gaussian --causal 100 \
         --random-causal --heritability 0.7 --kappa 0",
    );
    sandbox.ok("grm --bfile sim/cohort --out grm");
    // A matrix has no variants to leave out.
    let ways = [("own", ""), ("exact", "--exact"), ("whole", "--grm grm/kinship")];
    let [own, exact, whole] = ways.map(|(out, flags)| {
        sandbox.ok(&format!("run {COHORT} --qt {flags} --out {out}"));
        let (pips, causal) = (sandbox.table(&format!("{out}/pips.tsv.gz")), causal(&sandbox));
        let each = pips.column("variant").into_iter().zip(pips.numbers("pip"));
        let overlap = sandbox.json(&format!("{out}/summary.json"))["kinship_overlap"].as_f64();
        (overlap.unwrap(), each.filter(|it| causal.contains(it.0)).map(|it| it.1).sum::<f64>())
    });
    assert!(own.0 > 0.3 && whole.0 == 0.0 && own.1 > 1.1 * whole.1, "{own:?} {whole:?}");
    assert!((own.1 / exact.1 - 1.0).abs() < 0.05, "{own:?} {exact:?}");
}

#[test]
fn a_file_of_one_region_needs_no_flag() {
    let sandbox = Sandbox::simulated(&format!(
        "--samples 400 --variants 500 {REGION} --causal 2 --heritability 0.3"
    ));
    let said = sandbox.ok(&format!("run {COHORT} --qt --out out")).stderr;
    let summary = sandbox.json("out/summary.json");
    assert!(said.contains("one region") && summary["route"] == "no_kinship", "{said}");
    assert_eq!(summary["null_model"]["random_effects"], serde_json::json!(["residual"]));
    assert_eq!(true_sets(&sandbox, "out"), 2);
    assert_eq!(
        sandbox.table("out/loci.tsv").numbers("variants"),
        [summary["variants"].as_f64().unwrap()]
    );
}

#[test]
fn a_genome_with_placeholders_for_positions_is_no_region() {
    let sandbox = Sandbox::simulated("--samples 150 --variants 400 --families 20 --causal 1");
    let line = |(number, line): (usize, &str)| {
        let cells: Vec<_> = line.split_whitespace().collect();
        format!("1 {} 0 {number}000 {} {}\n", cells[1], cells[4], cells[5])
    };
    let bim: String = (1..).zip(sandbox.text("sim/cohort.bim").lines()).map(line).collect();
    sandbox.write("sim/cohort.bim", bim);
    sandbox.ok(&format!("scan {COHORT} --out out"));
    assert_eq!(sandbox.json("out/summary.json")["null_model"]["random_effects"][0], "kinship");
}

#[test]
fn with_no_kinship_the_scan_is_least_squares() {
    let sandbox =
        Sandbox::simulated("--samples 700 --variants 200 --family gaussian --causal 2 --maf 0.1");
    sandbox.ok("scan --bfile sim/cohort --pheno sim/traits.tsv --pheno-name trait --qt --no-kinship --out out");
    let centred = |values: Vec<f64>| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        Vec::from_iter(values.into_iter().map(|it| it - mean))
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let y = centred(sandbox.table("sim/traits.tsv").numbers("trait"));
    let (scan, calls) = (sandbox.table("out/scan.tsv.gz"), sandbox.genotypes("sim/cohort"));
    assert_eq!(scan.rows.len(), calls.len());
    for ((calls, z), beta) in calls.iter().zip(scan.numbers("z")).zip(scan.numbers("beta")) {
        let x = centred(calls.iter().map(|it| f64::from(it.unwrap())).collect());
        assert!((beta - dot(&x, &y) / dot(&x, &x)).abs() < 1e-4, "{beta}");
        assert!((z - dot(&x, &y) * (699.0 / dot(&x, &x) / dot(&y, &y)).sqrt()).abs() < 5e-3, "{z}");
    }
    assert!(
        sandbox
            .refused(&format!("scan {COHORT} --qt --no-kinship --loco --out none"))
            .contains("--no-kinship")
    );
}

#[test]
fn a_region_has_a_prior_of_its_own_and_a_range_the_genomes() {
    let sandbox = Sandbox::simulated(
        "--samples 600 --variants 5000 --chromosomes 2 --genome-mb 100 --causal 0",
    );
    let expected = ["range", "region"].map(|flag| {
        sandbox.ok(&format!("run {COHORT} --{flag} 1:1-2000000 --out {flag}"));
        let summary = sandbox.json(&format!("{flag}/summary.json"));
        assert_eq!(summary["prior_variants"] == summary["variants"], flag == "region");
        assert!(summary["kinship_variants"].as_u64().unwrap() > 4000);
        assert!(
            sandbox.text(&format!("{flag}/report.html")).contains(&format!("--{flag} 1:1-2000000"))
        );
        summary["expected_causal"].as_f64().unwrap()
    });
    assert!(expected[1] > 10.0 * expected[0], "{expected:?}");
}

#[test]
fn hundreds_of_signals_are_found_with_their_effects() {
    let sandbox = Sandbox::simulated(
        "--samples 6000 --variants 2500 --genome-mb 2000 --family gaussian --effects 1x320 --causal-maf 0.2 \
         --kappa 0",
    );
    sandbox.ok(&format!("run {COHORT} --qt --out out"));
    let (signals, truth) = (sandbox.table("out/signals.tsv"), sandbox.table("sim/truth.tsv"));
    assert_eq!(sandbox.json("out/summary.json")["converged"], true);
    assert!(
        true_sets(&sandbox, "out") >= 318 && signals.rows.len() <= 335,
        "{}",
        signals.rows.len()
    );
    let (causal, effects) = (truth.column("variant"), truth.numbers("beta"));
    let each = signals
        .column("variant")
        .into_iter()
        .zip(signals.numbers("beta"))
        .zip(signals.numbers("standard_error"));
    let squares: Vec<_> = each
        .filter_map(|((lead, beta), error)| {
            Some(((beta - effects[causal.iter().position(|&it| it == lead)?]) / error).powi(2))
        })
        .collect();
    let mean = squares.iter().sum::<f64>() / squares.len() as f64;
    assert!((mean - 1.0).abs() < 0.25, "the errors are {mean} times what they claim");
}
