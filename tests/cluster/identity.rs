//! A cluster of any size gives the bytes of one machine.

use crate::{
    common::{COHORT, Sandbox, molecular},
    process::eventually,
    rig::{Cluster, tables},
};

#[test]
fn one_two_and_five_workers_give_the_tables_of_run() {
    let cluster = Cluster::start("");
    let mut workers = Vec::new();
    for (job, count) in [(1, 1), (2, 2), (3, 5)] {
        workers.resize_with(count, || cluster.worker(""));
        let printed =
            cluster.client(&format!("submit run {COHORT} --out by-{count}")).exits_with(0).stdout;
        cluster.assert_usual_tables(&format!("by-{count}"));
        assert!(printed.contains(
            cluster.sandbox.table(&format!("by-{count}/signals.tsv")).column("variant")[0]
        ));
        for phase in ["count", "kinship", "screen", "refine", "linkage", "search"] {
            assert!(
                cluster.phases(job).iter().any(|name| name == phase),
                "no {phase} task ran on a worker"
            );
        }
    }
    let all = |check: fn(&serde_json::Value) -> bool| {
        cluster.json("workers").as_array().unwrap().iter().all(check)
    };
    assert!(all(|worker| worker["tasks_done"] != 0));
    eventually(|| all(|worker| worker["broadcasts_held"] == 0 && worker["tasks_held"] == 0));
}

#[track_caller]
fn assert_same_on_two_workers(cohort: &str, analyses: &[&str]) -> Cluster {
    let cluster = Cluster::start_in(Sandbox::simulated(cohort), "");
    let _workers = [cluster.worker(""), cluster.worker("")];
    for analysis in analyses {
        cluster.sandbox.ok(&format!("{analysis} --out alone --overwrite"));
        cluster.client(&format!("submit {analysis} --out together --overwrite")).exits_with(0);
        assert!(
            tables(&cluster.sandbox, "alone") == tables(&cluster.sandbox, "together"),
            "{analysis}"
        );
    }
    cluster
}

#[test]
fn so_do_a_scan_of_counts_and_a_kinship_file_larger_than_a_message() {
    let scan = format!("scan {COHORT} --family count");
    let cohort =
        "--samples 1500 --variants 1000 --chromosomes 2 --family count --missing-rate 0.01";
    let cluster = assert_same_on_two_workers(cohort, &[&scan, "grm --bfile sim/cohort"]);
    assert!(cluster.sandbox.bytes("together/kinship.grm.bin").len() > 4 << 20);
}

#[test]
fn so_does_a_cohort_whose_kinship_products_run_on_the_workers() {
    let cohort = "--samples 8300 --variants 2000 --chromosomes 2 --effects 0.4x2";
    let cluster = assert_same_on_two_workers(cohort, &[&format!("run {COHORT}")]);
    assert!(cluster.phases(1).contains(&"fit".to_owned()));
    assert!(!cluster.sandbox.table("together/signals.tsv").rows.is_empty());
}

#[test]
fn so_does_a_cohort_whose_missing_calls_are_filled() {
    let cohort = "--samples 1000 --variants 1000 --chromosomes 2 --genome-mb 2 --effects 1.2x2 \
                  --missing-rate 0.02";
    let cluster = assert_same_on_two_workers(cohort, &[&format!("run {COHORT}")]);
    assert!(cluster.sandbox.json("together/summary.json")["variants_filled"].as_u64() > Some(0));
}

#[test]
fn so_do_the_methods_of_effects() {
    let analyses = ["posterior --sweeps 100", "mixture", "lasso"]
        .map(|it| format!("effects {COHORT} --method {it}"));
    let cohort = "--samples 400 --variants 700 --chromosomes 2 --effects 1.5x2";
    let cluster = assert_same_on_two_workers(cohort, &analyses.each_ref().map(String::as_str));
    assert!(cluster.sandbox.table("together/weights.tsv").column("called").contains(&"1"));
}

#[test]
fn so_do_genes_scores_and_ld() {
    let cluster = Cluster::start("");
    let _worker = cluster.worker("");
    cluster.sandbox.write("genes.bed", "1\t10\t900000\tFIRST\n2\t10\t900000\tSECOND\n");
    for (analysis, out) in [
        (&*format!("run {COHORT} --genes genes.bed"), "run"),
        ("score --bfile sim/cohort --weights run", "score"),
        ("ld --bfile sim/cohort --chr 2", "ld"),
    ] {
        cluster.sandbox.ok(&format!("{analysis} --out {out}"));
        cluster.client(&format!("submit {analysis} --out together --overwrite")).exits_with(0);
        assert!(
            tables(&cluster.sandbox, out) == tables(&cluster.sandbox, "together"),
            "{analysis}"
        );
    }
}

#[test]
fn so_do_molecular_traits() {
    let cluster = Cluster::start_in(
        Sandbox::simulated(&format!("{} --missing-rate 0.01", molecular::GENOTYPES)),
        "",
    );
    let mut genes = molecular::genes(&cluster.sandbox, 12, 0.7);
    genes.iter_mut().for_each(|it| it.values = (&it.values + 1.0).exp().floor());
    genes[2].values[7] = f64::NAN;
    molecular::write(&cluster.sandbox, &genes);
    let _workers = [cluster.worker(""), cluster.worker("")];
    for family in ["gaussian", "count --covar sim/traits.tsv --covar-name sex --exposure-name age"]
    {
        let analysis = format!("run {} --nominal --family {family}", molecular::FILES);
        cluster.sandbox.ok(&format!("{analysis} --out alone --overwrite"));
        cluster.client(&format!("submit {analysis} --out together --overwrite")).exits_with(0);
        assert!(
            tables(&cluster.sandbox, "alone") == tables(&cluster.sandbox, "together"),
            "{family}"
        );
        assert!(cluster.sandbox.table("together/signals.tsv").rows.len() > 3);
    }
}
