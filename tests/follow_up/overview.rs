//! Several traits: their combined table, their index, and the signals that they share.

use crate::{
    common::Sandbox,
    support::{bim, dosages},
};

const FILES: &str = "--bfile sim/cohort --pheno three.tsv --qt --out all";

/// Of four causal variants, `a` has the first and second, `b/#` the second and third, and `c` the last.
fn three_traits() -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::simulated(
        "--samples 600 --variants 1200 --chromosomes 4 --genome-mb 24 --causal 4 --causal-maf 0.25",
    );
    let (bim, dosages, truth) = (bim(&sandbox), dosages(&sandbox), sandbox.table("sim/truth.tsv"));
    let causal = |at: usize| {
        &dosages[bim.iter().position(|it| it[1] == truth.column("variant")[at]).unwrap()]
    };
    let genetic = [causal(0) + causal(1), causal(2) - causal(1), causal(3).clone()];
    let mut table = "IID\ta\tb/#\tc\n".to_owned();
    for (person, id) in sandbox.table("sim/traits.tsv").column("IID").into_iter().enumerate() {
        let noise = |stream| {
            xxhash_rust::xxh3::xxh3_64_with_seed(id.as_bytes(), stream as u64) as f64
                / u64::MAX as f64
        };
        let [a, b, c] = [0, 1, 2].map(|it| genetic[it][person] + 4.0 * noise(it));
        table += &format!("{id}\t{a}\t{b}\t{c}\n");
    }
    sandbox.write("three.tsv", table);
    (sandbox, truth.column("position").into_iter().map(String::from).collect())
}

#[test]
fn a_signal_that_very_many_traits_share_is_one_row_of_the_index() {
    let (sandbox, _) = three_traits();
    sandbox.ok(&format!("run {FILES} --pheno-name a,c"));
    for copy in 0..150 {
        std::fs::create_dir(sandbox.path(format!("all/c{copy}"))).unwrap();
        for file in ["summary.json", "signals.tsv", "bayes_factors.tsv.gz"] {
            sandbox.write(&format!("all/c{copy}/{file}"), sandbox.bytes(&format!("all/c/{file}")));
        }
    }
    sandbox.ok(&format!("run {FILES} --pheno-name a,c --skip-done"));
    let index = sandbox.text("all/index.html");
    assert!(index.matches("class=\"chips\"").count() == 1 && index.contains("and 101 more"));
}

#[test]
fn traits_are_listed_as_they_are_added_with_the_signal_that_they_share() {
    let (sandbox, positions) = three_traits();
    sandbox.ok(&format!("run {FILES} --pheno-name c,a"));
    assert!(sandbox.text("all/index.html").contains("No two traits are likely"));
    assert!(
        sandbox
            .ok(&format!("run {FILES} --all-pheno --skip-done"))
            .stdout
            .contains("all/index.html")
    );
    let (all, own) = (sandbox.table("all/signals.tsv"), sandbox.table("all/b__/signals.tsv"));
    assert_eq!(all.column("trait"), ["a", "a", "b/#", "b/#", "c"]);
    assert_eq!((&all.header[1..], &all.rows[3][1..]), (&own.header[..], &own.rows[1][..]));
    let index = sandbox.text("all/index.html");
    assert_eq!(index.matches("#signal-").count(), 2);
    assert!(
        index.contains("report.html#signal-2\">a<")
            && index.contains("report.html#signal-1\">b&#x2f;#<")
    );

    sandbox.ok("coloc all --out job");
    let pairs = sandbox.table("job/coloc.tsv");
    let shared = Vec::from_iter(pairs.rows.iter().filter(|row| row[12] == "shared"));
    assert_eq!(Vec::from_iter(shared.iter().map(|row| row[..4].join(" "))), ["a 2 b/# 1"]);
    assert!(shared[0][10].contains(&format!("_{}_", positions[1])), "{shared:?}");

    // A table's signals go by their columns, and a result comes first wherever it is named.
    sandbox.ok("coloc all/a/bayes_factors.tsv.gz all/b__ --out table");
    let passed = &sandbox.table("table/coloc.tsv").rows[0];
    assert_eq!((passed[..4].join(" "), &passed[9]), ("b/# 1 a 1".to_owned(), &shared[0][9]));

    assert!(sandbox.refused("coloc all/a --out none").contains("the only trait"));
    assert!(sandbox.refused("coloc all/a all/c --out all/a --overwrite").contains("is an input"));
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cluster/released/result");
    let mut command = sandbox.command("coloc all --out none");
    assert!(
        crate::common::Outcome::of(command.arg(released))
            .exits_with(2)
            .stderr
            .contains("no Bayes factors")
    );
}

#[test]
fn a_users_own_table_is_never_replaced() {
    let (sandbox, _) = three_traits();
    sandbox.ok(&format!("run {FILES} --pheno-name c,a"));
    sandbox.write("all/signals.tsv", "my notes");
    let said = sandbox.ok(&format!("run {FILES} --all-pheno --skip-done --overwrite")).stderr;
    assert!(said.contains("all/signals.tsv is not as fineloci wrote it"), "{said}");
    assert_eq!(sandbox.text("all/signals.tsv"), "my notes");
    assert!(sandbox.text("all/index.html").contains("<h1>3 traits"));
}

#[test]
fn a_name_that_could_break_a_table_stays_one_cell_and_a_stale_table_goes() {
    let (sandbox, _) = three_traits();
    sandbox.write("three.tsv", sandbox.text("three.tsv").replacen("\ta\t", "\t\"#a\n5\"\"\"\t", 1));
    sandbox.ok(&format!("run {FILES} --all-pheno"));
    sandbox.ok("coloc all --out job");
    assert_eq!(sandbox.table("job/coloc.tsv").column("trait_a")[0], "\"#a 5\"\"\"");
    assert_eq!(sandbox.table("all/signals.tsv").column("trait")[0], "\"#a 5\"\"\"");

    sandbox.ok(&format!("scan {FILES} --all-pheno --overwrite"));
    assert!(!sandbox.path("all/signals.tsv").exists() && sandbox.path("all/index.html").exists());
}
