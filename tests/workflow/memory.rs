//! `--memory` and the dry run's figure, against what real processes take.
#![cfg(target_os = "linux")]

use std::{fs, process::Stdio, thread, time::Duration};

use crate::{
    common::{
        COHORT, Sandbox,
        many::{self, MANY},
    },
    support::{assert_has, noise},
};

/// The number before the first "MiB".
fn mebibytes(text: &str) -> u64 {
    text.split(" MiB").next().unwrap().rsplit(' ').next().unwrap().parse().expect(text)
}

/// The least `--memory` that is not refused.
fn least(sandbox: &Sandbox, analysis: &str) -> u64 {
    let refusal = sandbox.refused(&format!("{analysis} --memory 20 --dry-run --out dry"));
    refusal.lines().filter(|it| it.contains(" MiB")).map(mebibytes).max().unwrap()
}

/// The most anonymous memory that the command was seen to hold, in MiB.
fn peak(sandbox: &Sandbox, arguments: &str) -> u64 {
    let mut command = sandbox.command(arguments);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut kibibytes = 0_u64;
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let now = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
        let now = now.map_or(0, |it| it.trim_end_matches("kB").trim().parse().unwrap());
        kibibytes = kibibytes.max(now);
        thread::sleep(Duration::from_millis(2));
    }
    assert!(child.wait().unwrap().success(), "{arguments}");
    kibibytes.div_ceil(1024)
}

/// A table with a row of `keys` and so many random columns for each line of a file.
fn widen(sandbox: &Sandbox, file: &str, keys: [(&str, usize); 2], columns: usize) -> String {
    let names = (0..columns).map(|column| format!(" c{column}")).collect::<String>();
    let row = |(row, line): (usize, &str)| {
        let cells: Vec<_> = line.split_whitespace().collect();
        let values = (0..columns as u64).map(|column| format!(" {:.3}", noise(row, column)));
        format!("{} {}{}\n", cells[keys[0].1], cells[keys[1].1], values.collect::<String>())
    };
    let rows: String = sandbox.text(file).lines().enumerate().map(row).collect();
    format!("{} {}{names}\n{rows}", keys[0].0, keys[1].0)
}

#[test]
fn an_analysis_stays_within_the_least_memory_that_it_accepts() {
    let sandbox =
        Sandbox::simulated("--samples 900 --families 150 --children 4 --variants 2000 --causal 2");
    sandbox.write("wide.tsv", widen(&sandbox, "sim/cohort.fam", [("FID", 0), ("IID", 1)], 100));
    sandbox.write("wide.annot", widen(&sandbox, "sim/cohort.bim", [("CHR", 0), ("BP", 3)], 300));
    let files = "--bfile sim/cohort --pheno sim/traits.tsv --pheno-name trait";
    for analysis in [
        format!("run {COHORT} --annot wide.annot"),
        format!("scan {files} --covar wide.tsv"),
        format!("scan {COHORT} --exact"),
        format!("effects {files} --covar wide.tsv --method lasso"),
        "grm --bfile sim/cohort".to_owned(),
    ] {
        let analysis = format!("{analysis} --threads 2");
        let least = least(&sandbox, &analysis);
        let most = mebibytes(&sandbox.ok(&format!("{analysis} --dry-run --out dry")).stdout);
        let peak = peak(&sandbox, &format!("{analysis} --memory {least} --out out"));
        assert!(peak <= least && least <= most, "{analysis}: {peak}, {least}, {most}");
        assert!(least <= 10 * peak, "{analysis}: {least} MiB asked for, and {peak} used");
        fs::remove_dir_all(sandbox.path("out")).unwrap();
    }
}

#[test]
fn many_traits_go_side_by_side_only_as_memory_allows() {
    let sandbox = many::simulated("--family gaussian");
    let analysis = format!("scan {MANY} --qt --all-pheno --threads 2");
    let least = least(&sandbox, &analysis);
    assert!(peak(&sandbox, &format!("{analysis} --memory {least} --out out")) <= least);
}

#[test]
fn many_signals_fit_in_the_least_memory() {
    let sandbox = Sandbox::simulated(
        "--samples 2000 --variants 1500 --family gaussian --effects 2x130 --causal-maf 0.2 --kappa 0",
    );
    let analysis = format!("run {COHORT} --qt --kinship-variants 20 --threads 2");
    let least = least(&sandbox, &analysis);
    assert!(peak(&sandbox, &format!("{analysis} --memory {least} --out enough")) <= least);
    assert_eq!(sandbox.json("enough/summary.json")["converged"], true);
    assert!(sandbox.table("enough/signals.tsv").rows.len() > 100);
}

#[test]
fn effects_needs_windows_only_for_the_variants_that_pass_the_filters() {
    let sandbox = Sandbox::simulated("--samples 100 --variants 20000 --causal 0");
    let analysis = format!("effects {COHORT} --sweeps 50 --threads 2");
    let limit = least(&sandbox, &analysis) - 30;
    assert!(peak(&sandbox, &format!("{analysis} --memory {limit} --maf 0.45 --out few")) <= limit);
    let refusal = sandbox.refused(&format!("{analysis} --memory {limit} --out all"));
    assert_has(&refusal, &["a regression on all variants", "--memory"]);
}
