//! What the default path owes `--exact`.

use crate::{
    common::{COHORT, Sandbox},
    edit::largest_gap,
};

fn check(cohort: &str, family: &str, method: &str) {
    let sandbox = Sandbox::simulated(&format!(
        "--samples 600 --variants 3000 --chromosomes 3 --causal 3 --family {family} {cohort}"
    ));
    sandbox.ok(&format!("run {COHORT} --family {family} {method} --out fast"));
    sandbox.ok(&format!("run {COHORT} --family {family} {method} --exact --out exact"));
    let tables = |name: &str| ["fast", "exact"].map(|out| sandbox.table(&format!("{out}/{name}")));

    let [fast, exact] = ["fast", "exact"].map(|out| sandbox.json(&format!("{out}/summary.json")));
    assert!(fast["route"] == "stored_kinship" && fast["converged"] == true);
    let kappas = |summary: &serde_json::Value| {
        serde_json::from_value::<Vec<f64>>(summary["null_model"]["kappa"].clone()).unwrap()
    };
    for (fast, exact) in kappas(&fast).into_iter().zip(kappas(&exact)) {
        assert!((fast - exact).abs() < f64::max(0.02, 0.03 * exact), "{fast} {exact}");
    }

    let [fast, exact] = tables("scan.tsv.gz").map(|scan| scan.numbers("z"));
    let mut gaps: Vec<_> = fast
        .iter()
        .zip(&exact)
        .filter(|(_, z)| z.abs() > 1.0)
        .map(|(a, b)| (a / b - 1.0).abs())
        .collect();
    gaps.sort_by(f64::total_cmp);
    let (median, high) = (gaps[gaps.len() / 2], gaps[gaps.len() * 99 / 100]);
    assert!(median < 0.005 && high < 0.03, "{median} {high}");

    let [fast, exact] = tables("signals.tsv");
    assert!(!exact.rows.is_empty());
    assert_eq!(fast.column("variant"), exact.column("variant"));
    for column in ["beta", "standard_error", "neg_log_10_p_value", "probability"] {
        assert!(largest_gap(&fast.numbers(column), &exact.numbers(column)) < 0.01, "{column}");
    }
}

#[test]
fn unrelated_people() {
    check("--kappa 0.5", "binary", "");
}

#[test]
fn families_with_counts_and_missing_calls() {
    check(
        "--kappa 0.5 --families 60 --children 6 --populations 3 --fst 0.05 --missing-rate 0.03",
        "count",
        "",
    );
}

#[test]
fn the_published_rule() {
    check("--families 100", "binary", "--selection published");
}
