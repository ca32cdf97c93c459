//! A coordinator whose store is lost, or whose files are damaged.

use std::fs;

use crate::{
    common::COHORT,
    mock::Mock,
    process::Process,
    rig::{ACCESS, COORDINATOR, Cluster, tables},
};

/// Kills the coordinator once the usual job has saved its first screen. Returns the job's client.
fn interrupt(cluster: &mut Cluster) -> Process {
    let client = cluster.follow("out");
    let mut holder = Mock::join(&cluster.access("worker.toml"));
    holder.work_until(|lease| lease.phase == "search");
    cluster.coordinator.await_line("first screen");
    cluster.coordinator.kill();
    client
}

#[test]
fn a_job_never_gets_the_checkpoints_or_the_id_of_one_whose_store_was_lost() {
    let mut cluster = Cluster::start("");
    let mut client = interrupt(&mut cluster);
    let foreign = cluster.sandbox.bytes("state/jobs/1/checkpoints.sqlite");
    fs::remove_file(cluster.sandbox.path("state/jobs.sqlite")).unwrap();
    cluster.restart();
    assert!(client.exits_with(2).contains("there is no job 1"));

    let other = "run --bfile sim/cohort --pheno sim/traits.tsv --pheno-name sex";
    assert_eq!(cluster.client(&format!("submit {other} --detach")).exits_with(0).stdout, "2\n");
    cluster.sandbox.write("state/jobs/2/checkpoints.sqlite", foreign);
    let _worker = cluster.worker("");
    let log = cluster.client("results 2 --out other").exits_with(0).stderr;
    assert!(log.contains("starts over") && !log.contains("resumed"), "{log}");
    cluster.sandbox.ok(&format!("{other} --out alone"));
    assert!(tables(&cluster.sandbox, "other") == tables(&cluster.sandbox, "alone"));
}

#[test]
fn a_waiting_client_takes_no_other_job_of_its_id() {
    let mut cluster = Cluster::start("");
    let mut client = cluster.follow("out");
    client.signal("STOP");
    cluster.coordinator.kill();
    fs::remove_file(cluster.sandbox.path("state/jobs.sqlite")).unwrap();
    fs::remove_dir_all(cluster.sandbox.path("state/jobs")).unwrap();
    cluster.restart();
    assert_eq!(cluster.detach(), 1);
    client.signal("CONT");
    assert!(client.exits_with(1).contains("has lost job 1"));
}

#[test]
fn a_job_with_a_damaged_checkpoint_starts_over() {
    let mut cluster = Cluster::start("");
    let mut client = interrupt(&mut cluster);
    // The middle of each page, which SQLite's own structure does not depend on.
    let name = "state/jobs/1/checkpoints.sqlite";
    let mut bytes = cluster.sandbox.bytes(name);
    bytes.chunks_mut(65536).skip(5).for_each(|page| page[32768..][..4096].fill(0));
    cluster.sandbox.write(name, bytes);
    cluster.restart();
    let _worker = cluster.worker("");
    assert!(client.exits_with(0).contains("so it starts over"));
    cluster.assert_usual_tables("out");
}

#[test]
fn a_damaged_result_is_never_delivered_and_the_other_traits_are() {
    let cluster = Cluster::start("");
    let (sandbox, _worker) = (&cluster.sandbox, cluster.worker(""));
    let scan = "submit scan --bfile sim/cohort --pheno sim/traits.tsv --pheno-name";
    cluster.client(&format!("{scan} trait --out one")).exits_with(0);
    cluster.client(&format!("{scan} trait,sex --out both")).exits_with(0);

    let name = "state/jobs/1/result/scan.tsv.gz";
    let sound = sandbox.bytes(name);
    let flipped = [&sound[..500], &[!sound[500]], &sound[501..]].concat();
    let foreign = sandbox.bytes("both/sex/scan.tsv.gz");
    for damaged in [Some(&sound[..1000]), Some(&[]), Some(&flipped), Some(&foreign), None] {
        match damaged {
            Some(bytes) => sandbox.write(name, bytes),
            None => fs::remove_file(sandbox.path(name)).unwrap(),
        }
        let error = cluster.client("results 1 --out again").exits_with(1).stderr;
        assert!(error.contains("scan.tsv.gz is missing or changed; submit it again"), "{error}");
        assert!(!sandbox.path("again").exists());
    }

    // A whole result in another's place, with its own checksums.
    fs::remove_dir_all(sandbox.path("state/jobs/2/result/trait")).unwrap();
    sandbox.write(name, sound);
    cluster.client("results 1 --out again").exits_with(0);
    fs::rename(sandbox.path("state/jobs/1/result"), sandbox.path("state/jobs/2/result/trait"))
        .unwrap();
    assert!(cluster.client("results 2 --out some").exits_with(1).stderr.contains("was damaged"));
    assert_eq!(sandbox.traits_in("some"), ["sex"]);
    assert!(tables(sandbox, "some/sex") == tables(sandbox, "both/sex"));
}

#[test]
fn a_damaged_store_says_what_to_do_and_that_keeps_finished_files() {
    let mut cluster = Cluster::start("");
    let worker = cluster.worker("");
    cluster.spawn(&format!("submit {ACCESS} scan {COHORT} --out out")).exits_with(0);
    drop(worker);
    cluster.detach();
    cluster.coordinator.stop();

    let sound = cluster.sandbox.bytes("state/jobs.sqlite");
    let zeroed =
        |page: usize| [&sound[..page * 4096], &[0; 4096], &sound[(page + 1) * 4096..]].concat();
    for damaged in [zeroed(0), zeroed(1), zeroed(2), zeroed(3), sound[..10_000].to_vec()] {
        cluster.sandbox.write("state/jobs.sqlite", damaged);
        let error = cluster.spawn(COORDINATOR).exits_with(1);
        assert!(error.contains("is damaged") && error.contains("move jobs.sqlite away"), "{error}");
    }
    fs::rename(cluster.sandbox.path("state/jobs.sqlite"), cluster.sandbox.path("away")).unwrap();
    cluster.restart();
    assert_eq!(cluster.detach(), 3);
    let kept = cluster.sandbox.bytes("state/jobs/1/result/scan.tsv.gz");
    assert!(kept == cluster.sandbox.bytes("out/scan.tsv.gz"));
}
