//! What a command prints, and where its warnings are kept.

use crate::{
    common::{COHORT, Sandbox},
    support::{FILES, add_trait, assert_has},
};

const SMALL: &str = "--samples 300 --variants 900 --chromosomes 3 --effects 1.8x2 --causal-maf 0.3";

#[test]
fn steps_are_printed_only_on_request_and_warnings_always() {
    let sandbox = Sandbox::simulated(SMALL);
    let run =
        |flag: &str| sandbox.ok(&format!("run {COHORT} --bsize 5 --out out --overwrite {flag}"));
    let (quiet, usual, verbose) = (run("--quiet"), run(""), run("--verbose"));
    assert_eq!((quiet.stdout.as_str(), quiet.stderr.lines().count()), ("", 1));
    assert_has(&quiet.stderr, &["warning: --bsize has no effect"]);
    assert_has(&usual.stderr, &[&quiet.stderr, "300 people, 900 variants", "variants kept"]);
    assert!(
        usual.stderr.lines().count() <= 6 && !usual.stderr.contains("iteration"),
        "{}",
        usual.stderr
    );
    assert_has(&verbose.stderr, &["iteration 1: ", "sampling each locus"]);
    assert_eq!(usual.stdout, verbose.stdout);
    assert_has(&sandbox.refused("run --bfile absent --out none --quiet"), &["error: absent"]);
}

#[test]
fn a_traits_summary_and_report_have_the_jobs_warnings_and_its_own() {
    let sandbox = Sandbox::simulated(SMALL);
    add_trait(&sandbox, "some", |person, value| if person % 2 == 0 { value } else { f64::NAN });
    add_trait(&sandbox, "odd", |person, _| (person % 2) as f64);
    let flags = "--covar-name odd --pheno-name trait,some --bsize 5 --chr 1,9 --quiet --out out";
    let said = sandbox.ok(&format!("scan {FILES} {flags}")).stderr;
    let said = Vec::from_iter(said.lines().map(|line| line.strip_prefix("warning: ").unwrap()));
    assert_has(&said.join("\n"), &["--bsize", "chromosome 9", "odd is left out"]);
    for (name, count) in [("trait", 2), ("some", 3)] {
        assert_eq!(
            sandbox.json(&format!("out/{name}/summary.json"))["warnings"],
            serde_json::json!(said[..count])
        );
        assert_eq!(
            sandbox.text(&format!("out/{name}/report.html")).matches("Warning:").count(),
            count
        );
    }
}
