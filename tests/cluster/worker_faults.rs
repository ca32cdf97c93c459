//! Workers that die, freeze, hang, fail or read other genotypes.

use std::{collections::BTreeSet, time::Duration};

use crate::{
    mock::Mock,
    rig::{Cluster, copy_cohort},
};

#[test]
fn a_worker_is_killed_in_each_phase() {
    let cluster = Cluster::start("");
    let mut client = cluster.follow("out");
    let mut worker = cluster.worker("");
    let mut struck = BTreeSet::new();
    while !client.has_ended() {
        let Some(line) = worker.next_line(Duration::from_millis(20)) else { continue };
        let phase = line.split(' ').find_map(|word| word.strip_prefix("phase="));
        if phase.is_some_and(|phase| struck.insert(phase.to_owned())) {
            worker.kill();
            worker = cluster.worker("");
        }
    }
    client.exits_with(0);
    cluster.assert_usual_tables("out");
    assert!(struck.len() >= 4, "{struck:?}");
}

/// A signal may land just after its phase, so this worker hangs up with the task in its hands.
#[test]
fn a_task_lost_in_each_phase_is_leased_again() {
    let cluster = Cluster::start("");
    let (mut client, access) = (cluster.follow("out"), cluster.access("worker.toml"));
    let mut worker = Mock::join(&access);
    let (mut struck, mut retried) = (BTreeSet::new(), BTreeSet::new());
    while !client.has_ended() {
        let Some((lease, task)) = worker.poll() else { continue };
        if struck.insert(lease.phase.clone()) {
            worker = Mock::join(&access);
            continue;
        }
        worker.answer(&lease, &task);
        retried.extend((lease.attempt == 2).then_some(lease.phase));
    }
    client.exits_with(0);
    cluster.assert_usual_tables("out");
    assert_eq!(retried, cluster.phases(1).into_iter().collect());
}

#[test]
fn a_frozen_worker_is_dropped_and_works_again_when_woken() {
    let mut cluster = Cluster::start("--worker-timeout 3");
    let job = cluster.detach();
    let mut sleeper = cluster.worker("--worker-name sleeper");
    sleeper.await_line("phase=kinship");
    sleeper.signal("STOP");
    cluster.coordinator.await_line("a worker was lost worker=\"sleeper\"");
    sleeper.signal("CONT");
    sleeper.await_line("joined");
    cluster.assert_finishes(job);

    sleeper.signal("STOP");
    let _other = cluster.worker("");
    cluster.assert_finishes(cluster.detach());
}

#[test]
fn the_task_of_a_worker_that_hangs_goes_to_another_and_its_late_answer_is_ignored() {
    let mut cluster = Cluster::start("--worker-timeout 3");
    let job = cluster.detach();
    let mut hanging = Mock::join(&cluster.access("worker.toml"));
    let late = hanging.work_until(|_| true);
    let mut other = cluster.worker("");
    cluster.coordinator.await_line("overdue");
    other.await_line("phase=kinship");
    hanging.fail(&late, "too late to matter");
    drop(hanging);
    cluster.assert_finishes(job);
}

#[test]
fn a_job_that_loses_every_worker_waits_for_a_new_one() {
    let cluster = Cluster::start("");
    let mut client = cluster.follow("out");
    client.await_line("waiting: no worker is connected");
    let mut holder = Mock::join(&cluster.access("worker.toml"));
    holder.work_until(|lease| lease.phase == "screen");
    let mut workers = [cluster.worker(""), cluster.worker("")];
    workers[0].kill();
    workers[1].stop();
    drop(holder);
    client.await_line("waiting: no worker is connected");
    assert_eq!(cluster.json("status 1")["state"], "running");
    let _new = cluster.worker("");
    client.exits_with(0);
    cluster.assert_usual_tables("out");
}

#[test]
fn a_worker_whose_genotypes_differ_or_are_missing_is_refused_by_name() {
    let cluster = Cluster::start("");
    copy_cohort(&cluster.sandbox, "stale");
    let mut bed = cluster.sandbox.bytes("stale/cohort.bed");
    *bed.last_mut().unwrap() ^= 0b11;
    cluster.sandbox.write("stale/cohort.bed", bed);
    std::fs::create_dir(cluster.sandbox.path("empty")).unwrap();

    let mut client = cluster.follow("out");
    let mut refused = Vec::new();
    for folder in ["stale", "empty"] {
        refused.push(cluster.worker(&format!("--data-root {folder} --worker-name {folder}-node")));
        client.await_line(&format!("warning: worker {folder}-node is refused"));
    }
    cluster.await_status(1, "waiting", "worker stale-node is refused");
    for worker in cluster.json("workers").as_array().unwrap() {
        assert!(worker["refused"]["1"].as_str().unwrap().contains("cohort.bed"), "{worker}");
    }

    copy_cohort(&cluster.sandbox, "mirror");
    let _good = cluster.worker("--data-root mirror");
    client.exits_with(0);
    cluster.assert_usual_tables("out");
}

#[test]
fn a_task_that_fails_ends_its_job_with_the_cause_and_the_next_job_runs() {
    let mut cluster = Cluster::start("");
    let mut client = cluster.follow("out");
    let mut failing = Mock::join(&cluster.access("worker.toml"));
    let lease = failing.work_until(|lease| lease.phase == "screen");
    failing.fail(&lease, "person P17 divides by zero");
    assert!(client.exits_with(1).contains("error: job 1 failed: person P17 divides by zero"));
    assert!(!cluster.sandbox.path("out").exists());
    drop(failing);

    let _worker = cluster.worker("");
    cluster.assert_finishes(cluster.detach());
    assert!(!cluster.coordinator.stop().contains("P17"));
}

#[test]
fn a_task_that_kills_every_worker_ends_its_job_and_the_next_job_runs() {
    let cluster = Cluster::start("");
    let (doomed, next) = (cluster.detach(), cluster.detach());
    for _ in 0..4 {
        Mock::join(&cluster.access("worker.toml")).work_until(|lease| lease.task == 0);
    }
    cluster.await_status(
        doomed,
        "error",
        "4 workers died while running one task of the count phase",
    );
    let _worker = cluster.worker("");
    cluster.assert_finishes(next);
}
