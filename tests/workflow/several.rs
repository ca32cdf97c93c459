//! Several traits in one job.

use crate::{
    common::Sandbox,
    support::{FILES, add_trait, assert_has, assert_near, assert_same_file, kappas, noise, z_gap},
};

/// `Y1` and `Y2` are known for everyone, `most` for nine in ten, and `flat` is constant.
fn traits(cohort: &str) -> Sandbox {
    let sandbox =
        Sandbox::simulated(&format!("{cohort} --family gaussian --causal 2 --chromosomes 2"));
    add_trait(&sandbox, "Y1", |_, value| value);
    add_trait(&sandbox, "Y2", |person, value| value + 2.0 * noise(person, 1));
    add_trait(&sandbox, "most", |person, value| if person % 10 == 3 { f64::NAN } else { value });
    add_trait(&sandbox, "flat", |_, _| 2.5);
    sandbox
}

/// `once` is the step that must not be repeated for each trait.
fn check_sharing(cohort: &str, once: &str) {
    let sandbox = traits(cohort);
    let all =
        sandbox.ok(&format!("run {FILES} --qt --pheno-name most,Y{{1:2}} --out all --verbose"));
    assert_eq!(sandbox.traits_in("all"), ["Y1", "Y2", "most"]);
    assert_has(&all.stdout, &["== most\n", "== Y2\n", "Results are in all/Y1"]);

    sandbox.ok(&format!("run {FILES} --qt --pheno-name Y2 --out Y2"));
    for name in ["scan.tsv.gz", "signals.tsv", "credible_sets.tsv"] {
        assert_same_file(&sandbox, ["all/Y2", "Y2"], name);
    }
    assert_eq!(all.stderr.matches(once).count(), 1, "{}", all.stderr);

    // Whichever trait comes first measures what the others use.
    sandbox.ok(&format!("scan {FILES} --qt --pheno-name Y2,most --out second"));
    assert_same_file(&sandbox, ["all/most", "second/most"], "scan.tsv.gz");

    // Its kinship has everyone's allele frequencies, and is otherwise its own.
    sandbox.ok(&format!("scan {FILES} --qt --pheno-name most --out most"));
    let samples =
        |folder: &str| sandbox.json(&format!("{folder}/summary.json"))["samples"].as_u64().unwrap();
    assert_eq!(
        (samples("all/most"), samples("all/most")),
        (samples("most"), samples("all/Y1") / 10 * 9)
    );
    assert_near(&kappas(&sandbox, "all/most"), &kappas(&sandbox, "most"), 0.01);
    assert!(
        z_gap(&sandbox, ["all/most", "most"]) < 0.05,
        "{}",
        z_gap(&sandbox, ["all/most", "most"])
    );
}

#[test]
fn traits_share_a_stored_kinship() {
    check_sharing("--samples 700 --variants 1500 --maf 0.05", "building the kinship");
}

#[test]
fn traits_share_the_basis_of_a_packed_kinship() {
    check_sharing(
        "--samples 9200 --variants 300 --maf 0.05 --kappa 0.005",
        "all traits' basis of rank 16",
    );
}

#[test]
fn a_failure_loses_no_other_trait_and_a_rerun_skips_those_done() {
    let sandbox = traits("--samples 200 --variants 300");
    let ages = sandbox.table("sim/traits.tsv").numbers("age");
    add_trait(&sandbox, "older", |person, _| 2.0 * ages[person]);
    let scan = format!("scan {FILES} --qt --pheno-name Y1,flat,older,most --out out");
    assert_has(
        &sandbox.refused(&scan),
        &["2 of 4 traits failed", "flat: ", "is 2.5 for all", "older: ", "exactly"],
    );
    assert_eq!(
        (sandbox.traits_in("out"), sandbox.list(".")),
        (vec!["Y1".into(), "most".into()], vec!["out".into(), "sim".into()])
    );
    assert_has(&sandbox.refused(&scan), &["out/Y1 already holds", "--skip-done"]);

    let (kept, most) =
        (sandbox.bytes("out/Y1/summary.json"), sandbox.bytes("out/most/scan.tsv.gz"));
    std::fs::remove_dir_all(sandbox.path("out/most")).unwrap();
    let rerun = format!("scan {FILES} --qt --pheno-name Y1,most --out out --skip-done");
    assert_has(&sandbox.ok(&rerun).stderr, &["out/Y1 is done already"]);
    assert!(
        sandbox.bytes("out/Y1/summary.json") == kept
            && sandbox.bytes("out/most/scan.tsv.gz") == most
    );
    assert_eq!(sandbox.ok(&rerun).stdout, "");

    assert_has(&sandbox.refused(&format!("{rerun} --maf 0.2")), &["other settings", "--overwrite"]);
    sandbox.ok(&format!("{rerun} --maf 0.2 --overwrite"));
    assert!(sandbox.bytes("out/most/scan.tsv.gz") != most);
    assert_has(
        &sandbox.refused(&format!("scan {FILES} --qt --pheno-name Y1,Y3 --out typo")),
        &["\"Y3\""],
    );
    assert!(!sandbox.path("typo").exists());
}

#[test]
fn folders_have_safe_and_distinct_names() {
    let sandbox = traits("--samples 100 --variants 100");
    let names = ["../up", "mg/dl", "mg:dl", "größe", ".."];
    names.iter().for_each(|name| add_trait(&sandbox, name, |_, value| value));
    sandbox.ok(&format!("scan {FILES} --qt --pheno-name {} --out out", names.join(",")));
    let folders = sandbox.traits_in("out");
    assert_eq!(folders[..3], ["_._up", "__", "größe"]);
    assert!(folders[3..].iter().all(|name| name.starts_with("mg_dl-")) && folders.len() == 5);
    assert_eq!(sandbox.json("out/_._up/summary.json")["trait"], "../up");
}

#[test]
fn every_analysis_takes_several_traits() {
    let sandbox = traits("--samples 200 --variants 300");
    sandbox.ok("grm --bfile sim/cohort --out k");
    for (analysis, file) in [
        ("cv --folds 2", "cv.tsv"),
        ("effects --method ridge", "weights.tsv"),
        ("scan --grm k/kinship", "scan.tsv.gz"),
        ("scan --loco", "scan.tsv.gz"),
    ] {
        sandbox.ok(&format!("{analysis} {FILES} --qt --pheno-name Y1,most --out both --overwrite"));
        sandbox.ok(&format!("{analysis} {FILES} --qt --pheno-name most --out most --overwrite"));
        assert_same_file(&sandbox, ["both/most", "most"], file);
    }
    sandbox.ok(&format!("scan {FILES} --qt --pheno-name Y1,most --strict --out strict"));
    assert_eq!(sandbox.json("strict/Y1/summary.json")["samples"], 180);
}
