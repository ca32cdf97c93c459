//! `--dry-run`.

use crate::{
    common::{COHORT, Sandbox},
    support::{FILES, add_trait, assert_has},
};

#[test]
fn a_dry_run_tells_what_matched_and_the_memory_that_is_enough() {
    let sandbox = Sandbox::simulated("--samples 600 --variants 300 --causal 1");
    let dry = sandbox.ok(&format!("scan {COHORT} --dry-run --out deep/out"));
    assert_has(&dry.stderr, &["600 of its 600 rows match", "cases"]);
    assert_has(&dry.stdout, &["600 people and up to 300 variants", "packed kinship", "deep/out"]);
    assert_eq!(sandbox.list("."), ["sim"]);

    let mebibytes: u32 =
        dry.stdout.split(" MiB").next().unwrap().rsplit(' ').next().unwrap().parse().unwrap();
    assert_has(
        &sandbox.refused(&format!("scan {COHORT} --dry-run --memory {} --out out", mebibytes - 1)),
        &["--memory"],
    );
    sandbox.ok(&format!("scan {COHORT} --memory {mebibytes} --out out"));
    assert_has(&sandbox.refused(&format!("scan {COHORT} --dry-run --out out")), &["--overwrite"]);
}

#[test]
fn a_dry_run_judges_each_trait() {
    let sandbox = Sandbox::simulated("--samples 100 --variants 100 --causal 1");
    add_trait(&sandbox, "half", |person, value| if person < 50 { value } else { f64::NAN });
    add_trait(&sandbox, "flat", |_, _| 1.0);
    let mut command =
        sandbox.command(&format!("run {FILES} --pheno-name trait,flat,half --dry-run --out out"));
    let dry = crate::common::Outcome::of(&mut command).exits_with(2);
    assert_has(&dry.stdout, &["trait in 100 people", "half in 50 people", "out/half"]);
    assert_has(&dry.stderr, &["50 (no value for half)", "1 of 3 traits failed", "flat: "]);
    assert_eq!(sandbox.list("."), ["sim"]);
}
