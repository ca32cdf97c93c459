//! Many traits in batches, each against its own analysis alone.

use std::{collections::HashMap, fs};

use crate::{
    common::{
        Sandbox,
        many::{MANY, TRAITS, simulated},
    },
    support::{assert_has, assert_near, assert_same_file, edit_bim, kappas},
};

const TABLES: [&str; 4] =
    ["scan.tsv.gz", "pips.tsv.gz", "credible_sets.tsv", "score_weights.tsv.gz"];

/// The root mean square of the differences in one column of two results' tables, over that of the column.
#[track_caller]
fn gap(sandbox: &Sandbox, folders: [&str; 2], file: &str, column: &str) -> f64 {
    let [first, second] = folders.map(|folder| sandbox.table(&format!("{folder}/{file}")));
    let known: HashMap<_, _> =
        first.column("variant").into_iter().zip(first.numbers(column)).collect();
    let pairs = second.column("variant").into_iter().zip(second.numbers(column));
    let squares = pairs.map(|(variant, it)| [it - known[variant], it].map(|it| it * it));
    let [gaps, sizes] = squares.fold([0.0; 2], |[a, b], [gap, size]| [a + gap, b + size]);
    (gaps / sizes).sqrt()
}

/// Analyses all the traits into `all`, and `t1` into `alone`. Returns the former's messages.
#[track_caller]
fn assert_as_alone(sandbox: &Sandbox, analysis: &str) -> String {
    let all =
        sandbox.ok(&format!("{analysis} --all-pheno --out all --overwrite --verbose --threads 2"));
    sandbox.ok(&format!("{analysis} --pheno-name t1 --out alone --overwrite"));
    assert_eq!(sandbox.traits_in("all").len(), TRAITS);
    let of_first = all.stderr.split("\nTrait ").find(|it| it.contains(": t1\n")).unwrap();
    assert!(of_first.contains("which will do") && !of_first.contains("has its own"), "{of_first}");

    let folders = ["all/t1", "alone"];
    let [batched, alone] = folders.map(|it| sandbox.table(&format!("{it}/scan.tsv.gz")));
    for column in ["variant", "n", "effect_allele_frequency"] {
        assert!(batched.column(column) == alone.column(column), "{analysis}: {column}");
    }
    for column in ["z", "variance"] {
        let gap = gap(sandbox, folders, "scan.tsv.gz", column);
        assert!(gap < 0.015, "{analysis}: {column} differs by {gap}");
    }
    all.stderr
}

#[test]
fn each_gets_what_it_would_alone_however_the_batches_are_cut() {
    let sandbox = simulated("--family gaussian --kappa 0.1 --missing-rate 0.01 --populations 2");
    let run = format!("run {MANY} --qt");
    let messages = assert_as_alone(&sandbox, &run);
    assert_eq!(messages.matches("measuring each window's LD").count(), 1);
    let folders = ["all/t1", "alone"];
    assert_near(&kappas(&sandbox, "all/t1"), &kappas(&sandbox, "alone"), 0.01);
    assert!(gap(&sandbox, folders, "pips.tsv.gz", "pip") < 0.05);
    assert!(gap(&sandbox, folders, "score_weights.tsv.gz", "weight") < 0.03);
    assert_eq!(sandbox.table("all/t1/signals.tsv").rows.len(), 2);

    // A trait of few people shares nothing, and one of a single population has everyone's allele frequencies.
    sandbox.ok(&format!("{run} --pheno-name t3 --out t3"));
    TABLES.iter().for_each(|name| assert_same_file(&sandbox, ["all/t3", "t3"], name));
    sandbox.ok(&format!("{run} --pheno-name t2 --out t2"));
    assert!(gap(&sandbox, ["all/t2", "t2"], "scan.tsv.gz", "z") < 0.03);

    let summary = sandbox.json("all/t7/summary.json");
    assert_eq!(summary["settings"]["inputs"]["pheno_name"], serde_json::json!(["t7"]));
    assert_has(&sandbox.text("all/t7/report.html"), &["--pheno-name t7 ", "one of 16 traits"]);

    // One batch of three, where there were two of eight.
    fs::create_dir(sandbox.path("first")).unwrap();
    for name in ["t1", "t2", "t16"] {
        fs::rename(sandbox.path(format!("all/{name}")), sandbox.path(format!("first/{name}")))
            .unwrap();
    }
    sandbox.ok(&format!("{run} --all-pheno --out all --skip-done --threads 1"));
    for (name, file) in ["t1", "t2", "t16"].into_iter().flat_map(|it| TABLES.map(|file| (it, file)))
    {
        assert_same_file(&sandbox, [&format!("all/{name}"), &format!("first/{name}")], file);
    }
}

#[test]
fn so_it_does_with_cases_sex_chromosomes_and_a_known_variant() {
    let sandbox = simulated("--prevalence 0.3 --kappa 1");
    edit_bim(&sandbox, |_, cells| {
        if cells[0] == "4" {
            cells[0] = "X".into();
        }
    });
    let known = sandbox.table("sim/truth.tsv").column("variant")[0].to_owned();
    assert_as_alone(&sandbox, &format!("scan {MANY} --condition {known}"));
}

#[test]
fn so_it_does_with_any_kinship() {
    // Where so few variants hold much more, everyone's LD is too far from a trait's own.
    let sandbox = simulated("--family gaussian --kappa 0.05 --strength 5");
    // Without a filter, everyone and the trait pick their 700 from the same list.
    let thinned = "--kinship-variants 700 --maf 0";
    for kinship in ["--no-kinship", "--kinship-bfile sim/cohort --chr 2", thinned] {
        assert_as_alone(&sandbox, &format!("scan {MANY} --qt {kinship}"));
    }
}

#[test]
fn one_bad_trait_loses_no_other_of_its_batch() {
    let sandbox = simulated("--family gaussian");
    let mut table = sandbox.table("many.tsv");
    let place = |name| table.header.iter().position(|it| it == name).unwrap();
    let (age, flat, older) = (place("age"), place("t5"), place("t6"));
    for row in &mut table.rows {
        (row[flat], row[older]) = ("1".into(), format!("{}0", row[age]));
    }
    crate::support::write_table(&sandbox, "many.tsv", &table);
    let refusal = sandbox.refused(&format!("scan {MANY} --qt --all-pheno --out all"));
    assert_has(&refusal, &["2 of 16 traits failed", "t5: ", "t6: ", "exactly"]);
    assert_eq!(sandbox.traits_in("all").len(), TRAITS - 2);
}
