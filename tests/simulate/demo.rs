//! `fineloci demo`.

use crate::common::{Outcome, Sandbox};

#[test]
fn the_demo_finds_the_truth_and_keeps_a_cohort_that_run_can_use() {
    let sandbox = Sandbox::new();
    let printed = sandbox.ok("demo --out demo").stdout;
    let (truth, sets) =
        (sandbox.table("demo/truth.tsv"), sandbox.table("demo/results/credible_sets.tsv"));
    let causal = truth.column("variant");
    let found = causal.iter().filter(|variant| sets.column("variant").contains(variant)).count();
    assert!(found >= 5 && printed.contains(&format!("hold {found} of the 6 causal")), "{printed}");
    let signals = sandbox.table("demo/results/signals.tsv");
    assert!(
        causal.iter().chain(&signals.column("variant")).all(|variant| printed.contains(variant)),
        "{printed}"
    );

    sandbox.ok("run --bfile demo/cohort --pheno demo/traits.tsv --pheno-name trait --covar-name age,sex --out again");
    assert_eq!(sandbox.table("again/signals.tsv"), signals);
    assert!(sandbox.refused("demo --out demo").contains("--overwrite"));
    assert_eq!(sandbox.ok("demo --out demo --overwrite").stdout, printed);
}

#[test]
fn without_a_folder_the_demo_leaves_nothing() {
    let sandbox = Sandbox::new();
    let outcome =
        Outcome::of(sandbox.command("demo").env("TMPDIR", sandbox.path("."))).exits_with(0);
    assert!(outcome.stdout.contains("of the 6 causal variants"));
    assert_eq!(sandbox.list("."), [""; 0]);
}
