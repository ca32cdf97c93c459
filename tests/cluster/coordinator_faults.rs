//! A coordinator that is killed, stopped or out of disk, and a client that leaves.

use std::process::Command;

use crate::{
    common::COHORT,
    mock::Mock,
    process::Process,
    rig::{ACCESS, COORDINATOR, Cluster, tables},
};

#[test]
fn after_kill_9_the_job_resumes_and_its_client_and_workers_return() {
    let mut cluster = Cluster::start("");
    let mut client = cluster.follow("out");
    let queued = cluster.detach();
    // This worker stops answering after the first search, which holds the job still.
    let mut holder = Mock::join(&cluster.access("worker.toml"));
    let mut has_searched = false;
    holder.work_until(|lease| {
        has_searched |= lease.phase == "search";
        has_searched && lease.phase == "screen"
    });
    let mut worker = cluster.worker("");
    cluster.coordinator.kill();
    client.await_line("lost the coordinator");
    worker.await_line("lost the coordinator");

    cluster.restart();
    assert!(client.exits_with(0).to_lowercase().contains("resumed"));
    cluster.assert_usual_tables("out");
    let redone = cluster.phases(1);
    assert!(redone.contains(&"screen".into()), "{redone:?}");
    assert!(!redone.contains(&"count".into()) && !redone.contains(&"kinship".into()), "{redone:?}");
    cluster.assert_finishes(queued);
}

#[test]
fn a_job_whose_files_changed_while_it_was_interrupted_starts_over() {
    let mut cluster = Cluster::start("");
    let variants = cluster.sandbox.text("sim/cohort.bim");
    let reversed: String = variants.lines().rev().map(|line| format!("{line}\n")).collect();
    cluster.sandbox.write("sim/cohort.bim", reversed);
    let mut client = cluster.follow("out");
    Mock::join(&cluster.access("worker.toml")).work_until(|lease| lease.phase == "screen");
    cluster.coordinator.kill();

    cluster.sandbox.write("sim/cohort.bim", variants);
    cluster.restart();
    let _worker = cluster.worker("");
    assert!(client.exits_with(0).contains("so it starts over"));
    cluster.assert_usual_tables("out");
}

#[test]
fn a_cross_validation_resumes_in_its_second_fold() {
    let mut cluster = Cluster::start("");
    cluster.sandbox.ok(&format!("cv {COHORT} --folds 2 --out alone"));
    let mut client = cluster.spawn(&format!("submit {ACCESS} cv {COHORT} --folds 2 --out out"));
    let (mut holder, mut has_screened) = (Mock::join(&cluster.access("worker.toml")), false);
    holder.work_until(|lease| {
        has_screened |= lease.phase == "screen";
        has_screened && lease.phase == "count"
    });
    cluster.coordinator.kill();
    cluster.restart();
    let _worker = cluster.worker("");
    assert!(client.exits_with(0).contains("checkpoint: fold 1 of 2: iteration 1"));
    assert!(tables(&cluster.sandbox, "out") == tables(&cluster.sandbox, "alone"));
}

#[test]
fn sigterm_stops_it_cleanly_and_results_last_until_they_are_removed() {
    let mut cluster = Cluster::start("");
    let mut worker = cluster.worker("");
    let (first, second) = (cluster.detach(), cluster.detach());
    worker.await_line("job=2");
    cluster.coordinator.stop();
    assert!(cluster.client("jobs").exits_with(1).stderr.contains("cannot reach the coordinator"));

    cluster.restart();
    cluster.assert_finishes(first);
    cluster.assert_finishes(second);
    assert_eq!(cluster.sandbox.list("state/jobs/1"), ["result"]);
    cluster.client("remove 1").exits_with(0);
    cluster.coordinator.stop();

    cluster.restart();
    assert!(
        cluster.client("results 1 --out gone").exits_with(2).stderr.contains("there is no job 1")
    );
    assert_eq!(cluster.sandbox.list("state/jobs"), ["2"]);
    worker.stop();
}

#[test]
fn a_job_outlives_its_client() {
    let cluster = Cluster::start("");
    let mut client = cluster.follow("out");
    let mut worker = cluster.worker("");
    worker.await_line("started");
    client.kill();
    cluster.await_status(1, "state", "done");
    cluster.assert_finishes(1);
}

/// A limit on file size fails writes as a full disk does, and needs no privilege.
#[test]
fn a_full_disk_is_an_error_and_loses_no_earlier_job() {
    let mut cluster = Cluster::start("");
    let _worker = cluster.worker("");
    cluster.assert_finishes(cluster.detach());
    cluster.coordinator.stop();

    let limited = |cluster: &Cluster, blocks: u32| {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {COORDINATOR}");
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_fineloci")])
            .current_dir(cluster.sandbox.path(""));
        let mut coordinator = Process::start(&mut shell);
        coordinator.await_line("listening");
        coordinator
    };
    let submit = format!("submit {ACCESS} run {COHORT} --out out");
    for (blocks, cause) in
        [(8, "cannot keep its state"), (600, "job 2 failed: cannot keep the job's checkpoint")]
    {
        cluster.coordinator = limited(&cluster, blocks);
        assert!(cluster.spawn(&submit).exits_with(1).contains(cause));
        assert!(!cluster.sandbox.path("out").exists());
        cluster.assert_finishes(1);
        cluster.coordinator.stop();
    }

    cluster.restart();
    assert_eq!(cluster.json("status 2")["state"], "failed");
    cluster.assert_finishes(1);
    cluster.assert_finishes(cluster.detach());
}
