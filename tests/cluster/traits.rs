//! Several traits in one job.

use crate::{
    mock::Mock,
    process::eventually,
    rig::{ACCESS, Cluster, tables},
};

const FILES: &str = "--bfile sim/cohort --pheno several.tsv --covar-name age";

/// Beside `trait` and `sex`, `most` is the trait of most people, and `flat` is constant.
fn cluster() -> Cluster {
    let cluster = Cluster::start("");
    let traits = cluster.sandbox.text("sim/traits.tsv");
    let line = |(row, line): (usize, &str)| match row {
        0 => format!("{line}\tmost\tflat\n"),
        _ => format!(
            "{line}\t{}\t1\n",
            if row % 20 == 0 { "NA" } else { line.split('\t').nth(2).unwrap() }
        ),
    };
    cluster.sandbox.write("several.tsv", traits.lines().enumerate().map(line).collect::<String>());
    cluster
}

#[test]
fn traits_come_back_as_on_one_machine_though_one_fails() {
    let cluster = cluster();
    let (sandbox, _worker) = (&cluster.sandbox, cluster.worker(""));
    let run = format!("run {FILES} --pheno-name trait,flat,most");
    sandbox.refused(&format!("{run} --out alone"));
    let submitted = cluster.client(&format!("submit {run} --out followed")).exits_with(2);
    assert!(
        submitted.stderr.contains("1 of 3 traits failed") && submitted.stdout.contains("== most")
    );
    cluster.client("results 1 --out fetched").exits_with(2);
    for (out, name) in [("followed", "trait"), ("followed", "most"), ("fetched", "most")] {
        assert_eq!(sandbox.traits_in(out), ["most", "trait"]);
        for file in ["index.html", "signals.tsv"] {
            assert!(
                sandbox.bytes(&format!("{out}/{file}")) == sandbox.bytes(&format!("alone/{file}"))
            );
        }
        assert!(
            tables(sandbox, &format!("{out}/{name}")) == tables(sandbox, &format!("alone/{name}")),
            "{out}/{name}"
        );
    }
    assert!(cluster.client("results 1 --out fetched").exits_with(2).stderr.contains("--skip-done"));

    cluster
        .client(&format!(
            "submit run {FILES} --pheno-name trait,most,sex --skip-done --out followed"
        ))
        .exits_with(0);
    assert_eq!(sandbox.traits_in("followed"), ["most", "sex", "trait"]);
    assert_eq!(cluster.json("status 2")["traits"].as_array().unwrap().len(), 1);
}

#[test]
fn a_finished_trait_arrives_at_once_and_outlasts_a_cancelled_job_and_a_restart() {
    let mut cluster = cluster();
    let mut client = cluster
        .spawn(&format!("submit {ACCESS} run {FILES} --pheno-name sex,trait,most --out out"));
    // Each trait begins by counting alleles.
    let mut has_screened = false;
    Mock::join(&cluster.access("worker.toml")).work_until(|lease| {
        has_screened |= lease.phase == "screen";
        has_screened && lease.phase == "count"
    });
    eventually(|| cluster.sandbox.path("out/sex/summary.json").exists());
    cluster.client("cancel 1").exits_with(0);
    client.exits_with(1);

    cluster.coordinator.stop();
    cluster.restart();
    assert!(cluster.client("results 1 --out later").exits_with(1).stderr.contains("cancelled"));
    assert!(tables(&cluster.sandbox, "later/sex") == tables(&cluster.sandbox, "out/sex"));
}

#[test]
fn a_dry_run_queues_nothing() {
    let cluster = cluster();
    let dry = cluster
        .client(&format!("submit run {FILES} --pheno-name trait,most --dry-run"))
        .exits_with(0);
    assert!(
        dry.stdout.contains("most in 570 people") && dry.stderr.contains("600 of its 600 rows")
    );
    cluster.client(&format!("submit run {FILES} --pheno-name flat,Flat --detach")).exits_with(2);
    assert_eq!(cluster.json("jobs"), serde_json::json!([]));
}
