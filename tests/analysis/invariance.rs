//! What must leave the signals alone, on each route.

use crate::{
    common::{COHORT, Sandbox},
    edit::{Cohort, largest_gap},
};

const TABLES: [&str; 4] = ["signals.tsv", "credible_sets.tsv", "scan.tsv.gz", "weights.tsv"];

fn check(route: &str, cohort: &str, family: &str) {
    let sandbox = Sandbox::simulated(&format!(
        "{cohort} --family {family} --causal 3 --chromosomes 2 --missing-rate 0.01 --populations 2"
    ));
    let run = |out: &str, more: &str| {
        sandbox.ok(&format!("run {COHORT} --family {family} --out {out} {more}"))
    };
    run("first", "--threads 2");
    assert_eq!(sandbox.json("first/summary.json")["route"], route);
    let first = sandbox.table("first/signals.tsv");
    assert!(first.rows.len() >= 2, "{first:?}");

    run("alone", "--threads 1");
    let mut other_kernels = sandbox.command(&format!("scan {COHORT} --family {family} --out avx2"));
    assert!(other_kernels.env("FINELOCI_KERNELS", "avx2").output().unwrap().status.success());
    for table in TABLES {
        assert!(
            sandbox.bytes(&format!("first/{table}")) == sandbox.bytes(&format!("alone/{table}")),
            "{table}"
        );
    }
    assert!(sandbox.bytes("first/scan.tsv.gz") == sandbox.bytes("avx2/scan.tsv.gz"));

    let original = Cohort::read(&sandbox);
    let unchanged = |out: &str, sign: f64, edit: &dyn Fn(&mut Cohort)| {
        let mut cohort = original.clone();
        edit(&mut cohort);
        cohort.write(&sandbox);
        run(out, "");
        let signals = sandbox.table(&format!("{out}/signals.tsv"));
        assert_eq!(signals.column("variant"), first.column("variant"), "{out}");
        let sets = [out, "first"].map(|out| sandbox.table(&format!("{out}/credible_sets.tsv")));
        assert_eq!(sets[0].column("variant"), sets[1].column("variant"), "{out}");
        for (column, sign) in [("beta", sign), ("standard_error", 1.0), ("pip", 1.0)] {
            let values: Vec<_> = signals.numbers(column).iter().map(|value| sign * value).collect();
            assert!(largest_gap(&values, &first.numbers(column)) < 1e-3, "{out} {column}");
        }
    };
    unchanged("swapped", -1.0, &|cohort| {
        cohort.calls.iter_mut().flatten().flatten().for_each(|call| *call = 2 - *call);
        cohort.bim.iter_mut().for_each(|cells| cells.swap(4, 5));
    });
    unchanged("reordered", 1.0, &|cohort| {
        cohort.calls.iter_mut().for_each(|calls| calls.reverse());
        cohort.fam.reverse();
    });
    unchanged("rescaled", 1.0, &|cohort| {
        cohort.traits[1..].iter_mut().for_each(|cells| {
            cells[3] = format!("{:e}", 1e9 - 3e6 * cells[3].parse::<f64>().unwrap())
        });
    });
}

#[test]
fn exact_route() {
    check("exact", "--samples 300 --variants 600", "count");
}

#[test]
fn stored_kinship() {
    check("stored_kinship", "--samples 700 --variants 2000", "binary");
}

#[test]
fn packed_kinship() {
    check("packed_kinship", "--samples 8200 --variants 1000 --kappa 0.02", "binary");
}

#[test]
fn narrowing_the_test_keeps_the_model() {
    let sandbox = Sandbox::simulated("--samples 300 --variants 600 --chromosomes 3 --causal 3");
    sandbox.ok(&format!("scan {COHORT} --out all"));
    sandbox.ok(&format!("scan {COHORT} --chr 2 --out one"));
    let [all, one] = ["all", "one"].map(|out| sandbox.json(&format!("{out}/summary.json")));
    assert_eq!(
        (&all["null_model"], &all["prior_variants"]),
        (&one["null_model"], &one["prior_variants"])
    );
    let [all, one] = ["all", "one"].map(|out| sandbox.table(&format!("{out}/scan.tsv.gz")));
    let on_second = all
        .column("chromosome")
        .into_iter()
        .zip(all.column("z"))
        .filter(|(chromosome, _)| *chromosome == "2");
    assert_eq!(on_second.map(|(_, z)| z).collect::<Vec<_>>(), one.column("z"));
}
