//! Large messages and slow links.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    thread,
    time::Duration,
};

use crate::{
    common::Sandbox,
    rig::{ACCESS, Cluster, tables},
};

/// A table of traits with these names, and the flags that scan them.
fn traits(sandbox: &Sandbox, names: &[String], value: impl Fn(usize) -> usize) -> &'static str {
    let people = sandbox.table("sim/traits.tsv");
    let line = |(row, id): (usize, &str)| {
        format!("{id}{}\n", format!("\t{}", value(row)).repeat(names.len()))
    };
    let lines: String = people.column("IID").into_iter().enumerate().map(line).collect();
    sandbox.write("many.tsv", format!("IID\t{}\n{lines}", names.join("\t")));
    sandbox.write("many.toml", format!("pheno-name = {names:?}"));
    "scan --bfile sim/cohort --pheno many.tsv --config many.toml"
}

fn small_cluster() -> Cluster {
    Cluster::start_in(Sandbox::simulated("--samples 60 --variants 40 --maf 0.1 --causal 0"), "")
}

#[test]
fn a_refusal_of_any_length_reads_as_on_one_machine() {
    let cluster = small_cluster();
    let names: Vec<_> = (0..400).map(|number| format!("größe_{number}")).collect();
    let scan = traits(&cluster.sandbox, &names, |_| 1);
    let error = cluster.client(&format!("submit {scan} --detach")).exits_with(2).stderr;
    assert!(error.starts_with("error: 400 of 400 traits failed") && error.len() > 16 << 10);
    assert!(cluster.sandbox.refused(&format!("{scan} --out alone")).ends_with(&error));
    assert_eq!(cluster.client("jobs").stdout, "no jobs\n");
}

/// A few long names make as large a record as thousands of traits do.
#[test]
fn a_job_whose_record_is_over_four_mebibytes_can_be_listed_downloaded_and_removed() {
    let cluster = small_cluster();
    let names = ["a", "b"].map(|letter| letter.repeat(2_200_000));
    let scan = traits(&cluster.sandbox, &names, |row| row % 2);
    let _worker = cluster.worker("");
    cluster.client(&format!("submit {scan} --detach")).exits_with(0);
    cluster.await_status(1, "state", "done");
    cluster.client("results 1 --out out").exits_with(0);
    assert_eq!(cluster.sandbox.traits_in("out"), ["a".repeat(60), "b".repeat(60)]);
    assert!(cluster.client("jobs --json").exits_with(0).stdout.len() > 4 << 20);
    cluster.client("remove 1").exits_with(0);
}

/// Passes each connection on to `address` at 1 Mbit/s each way, and returns where it listens. The
/// system's own buffers stand for those of a real link.
fn slow_link(address: String) -> String {
    const BYTES_A_SECOND: f64 = 125_000.0;
    let relay = |from: &TcpStream, to: &TcpStream| {
        let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
        thread::spawn(move || {
            let mut bytes = [0; 8192];
            while let Ok(count @ 1..) = from.read(&mut bytes)
                && to.write_all(&bytes[..count]).is_ok()
            {
                thread::sleep(Duration::from_secs_f64(count as f64 / BYTES_A_SECOND));
            }
            to.shutdown(Shutdown::Both)
        })
    };
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let own = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let Ok(server) = TcpStream::connect(&address) else { return };
            relay(&client, &server);
            relay(&server, &client);
        }
    });
    own
}

/// The transfers run at once, and mostly sleep. Each outlasts the time that an end waits for a ping's answer.
#[test]
fn an_upload_a_download_and_a_worker_all_get_through_a_slow_link() {
    let cluster = Cluster::start("--worker-timeout 9");
    let sandbox = &cluster.sandbox;
    let slow = format!("--address {}", slow_link(cluster.access("access.toml").address));
    let worker = cluster.worker("");
    cluster.client("submit grm --bfile sim/cohort --out near").exits_with(0);
    drop(worker);

    let filler = "x".repeat(3700);
    let wide: String =
        sandbox.text("sim/traits.tsv").lines().map(|it| format!("{it}\t{filler}\n")).collect();
    sandbox.write("wide.tsv", wide);
    let mut transfers = [
        "submit scan --bfile sim/cohort --pheno wide.tsv --pheno-name trait --dry-run",
        "results 1 --out far",
    ]
    .map(|command| cluster.spawn(&format!("{command} {ACCESS} {slow}")));
    let mut worker = cluster.worker(&slow);
    cluster.client("submit grm --bfile sim/cohort --out by-far").exits_with(0);

    let logs = transfers.each_mut().map(|it| it.exits_with(0)).concat() + &worker.stop();
    assert!(!logs.contains("lost the coordinator"), "{logs}");
    assert!(tables(sandbox, "far") == tables(sandbox, "near"));
    assert!(tables(sandbox, "by-far") == tables(sandbox, "near"));
}
