//! Several jobs from several clients.

use crate::{
    common::COHORT,
    mock::Mock,
    rig::{Cluster, copy_cohort},
};

#[test]
fn jobs_of_several_clients_share_the_workers() {
    let cluster = Cluster::start("--jobs 2");
    let mut clients = ["a", "b", "c"].map(|out| (cluster.follow(out), out));
    let _workers = [cluster.worker(""), cluster.worker("")];
    for (client, out) in &mut clients {
        client.exits_with(0);
        cluster.assert_usual_tables(out);
    }
    assert_eq!(cluster.client("jobs").stdout.matches("run cohort trait  done").count(), 3);
}

#[test]
fn jobs_wait_their_turn_and_can_be_cancelled_and_the_queue_has_a_limit() {
    let cluster = Cluster::start("--max-queue 3");
    let mut client = cluster.follow("out");
    let (second, third) = (cluster.detach(), cluster.detach());
    assert!(cluster.client("status 1").stdout.contains("queued\nwaiting: no worker is connected"));
    let full = cluster.client(&format!("submit run {COHORT} --detach")).exits_with(1);
    assert!(full.stderr.contains("the queue is full, with 3 jobs"));

    let mut idler = Mock::join(&cluster.access("worker.toml"));
    assert_eq!(idler.work_until(|_| true).job, 1);
    cluster.await_status(third, "waiting", "jobs ahead of this one: 2");
    assert!(cluster.client("remove 1").exits_with(1).stderr.contains("must be cancelled first"));
    assert_eq!(cluster.json(&format!("cancel {second}"))["state"], "cancelled");
    cluster.client("cancel 1").exits_with(0);
    assert!(client.exits_with(1).contains("job 1 was cancelled"));
    drop(idler);

    let _worker = cluster.worker("");
    cluster.assert_finishes(third);
    assert!(cluster.client("cancel 3").exits_with(1).stderr.contains("job 3 is done"));
    assert_eq!(cluster.sandbox.list("state/jobs"), ["3"]);
}

#[test]
fn a_job_that_no_worker_can_read_gives_way_to_the_next() {
    let cluster = Cluster::start("");
    copy_cohort(&cluster.sandbox, "sim/new");
    copy_cohort(&cluster.sandbox, "mirror");
    let _partial = cluster.worker("--data-root mirror");
    let stuck = COHORT.replace("sim/cohort", "sim/new/cohort");
    cluster.client(&format!("submit run {stuck} --detach")).exits_with(0);
    cluster.assert_finishes(cluster.detach());
    cluster.await_status(1, "waiting", "new/cohort.bed");

    let _whole = cluster.worker("");
    cluster.assert_finishes(1);
}

#[test]
fn a_table_larger_than_a_message_is_uploaded_from_anywhere() {
    let cluster = Cluster::start("");
    let padding = "x".repeat(10_000);
    let table = cluster.sandbox.text("sim/traits.tsv");
    let wide: String = table.lines().map(|line| format!("{line}\t{padding}\n")).collect();
    assert!(wide.len() > 4 << 20);
    cluster.sandbox.write("wide.tsv", wide);
    let _worker = cluster.worker("");
    // These genotypes are named from the data root, as a client that cannot see it would.
    let flags = COHORT.replace("sim/traits", "wide").replace("sim/cohort", "cohort");
    cluster.client(&format!("submit run {flags} --out out")).exits_with(0);
    cluster.assert_usual_tables("out");
}
