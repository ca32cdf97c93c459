//! Many traits, as whole batches on the workers.

use std::{collections::BTreeMap, fs, sync::LazyLock};

use crate::{
    common::{
        Sandbox,
        many::{MANY, TRAITS, simulated},
    },
    mock::Mock,
    process::{Process, eventually},
    rig::{ACCESS, Cluster, tables},
};

const COHORT: &str = "--family gaussian --missing-rate 0.01";
const RUN: &str = "--qt --all-pheno --out out";

type Results = BTreeMap<String, BTreeMap<String, Vec<u8>>>;

static ALONE: LazyLock<Results> = LazyLock::new(|| {
    let sandbox = simulated(COHORT);
    sandbox.ok(&format!("run {MANY} {RUN}"));
    results(&sandbox)
});

fn results(sandbox: &Sandbox) -> Results {
    let of = |name: String| (name.clone(), tables(sandbox, &format!("out/{name}")));
    sandbox.traits_in("out").into_iter().map(of).collect()
}

fn submit(cluster: &Cluster) -> Process {
    let mut client = cluster.spawn(&format!("submit {ACCESS} run {MANY} {RUN}"));
    client.await_line("Submitted");
    client
}

#[test]
fn finished_traits_arrive_at_once_and_are_not_done_again_after_a_restart() {
    let mut cluster = Cluster::start_in(simulated(COHORT), "");
    let mut client = submit(&cluster);
    // This worker makes the panel, and then holds a batch for ever.
    let mut holder = Mock::join(&cluster.access("worker.toml"));
    holder.work_until(|lease| lease.phase == "batch");
    holder.poll();
    let _worker = cluster.worker("");
    let arrived = || fs::read_dir(cluster.sandbox.path("out")).into_iter().flatten().flatten();
    eventually(|| arrived().filter(|it| it.path().join("summary.json").exists()).count() >= 2);
    cluster.coordinator.kill();

    cluster.restart();
    assert!(client.exits_with(0).contains("traits that were finished"));
    assert_eq!(cluster.phases(1), ["batch"]);
    assert_eq!(cluster.json("status 1")["traits"].as_array().unwrap().len(), TRAITS);
    assert!(results(&cluster.sandbox) == *ALONE);
}

#[test]
fn the_coordinator_leads_the_traits_if_no_worker_can_take_them() {
    let cluster = Cluster::start_in(simulated(COHORT), "");
    // One has little memory, and the other a copy whose variants have other names.
    fs::create_dir(cluster.sandbox.path("copy")).unwrap();
    for ending in ["bed", "bim", "fam"] {
        let bytes = cluster.sandbox.bytes(&format!("sim/cohort.{ending}"));
        cluster.sandbox.write(&format!("copy/cohort.{ending}"), bytes);
    }
    cluster
        .sandbox
        .write("copy/cohort.bim", cluster.sandbox.text("sim/cohort.bim").replace("snp", "rs"));
    let _workers = ["--memory 10M", "--data-root copy"].map(|flags| cluster.worker(flags));
    let messages = submit(&cluster).exits_with(0);
    for cause in
        ["its --memory is too small", "files differs", "the coordinator leads the other 16"]
    {
        assert!(messages.contains(cause), "{cause}: {messages}");
    }
    assert!(results(&cluster.sandbox) == *ALONE);
}
