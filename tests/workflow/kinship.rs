//! One kinship, as each program writes it.

use std::process::Command;

use crate::{
    common::{COHORT, Outcome, Sandbox},
    support::{assert_has, assert_near, kappas, read_kinship, z_gap},
};

/// Writes the pedigree's kinship as `k.grm.sp` and `k.mtx`.  Children come after their parents.
fn write_pedigree(sandbox: &Sandbox) -> Vec<(usize, usize, f32)> {
    let fam = sandbox.text("sim/cohort.fam");
    let people: Vec<Vec<_>> = fam.lines().map(|line| line.split_whitespace().collect()).collect();
    let mut entries = Vec::new();
    for (a, one) in people.iter().enumerate() {
        for (b, other) in
            people[..a].iter().enumerate().filter(|(_, other)| one[2] != "0" && other[0] == one[0])
        {
            if one[2] == other[2] || one[2..4].contains(&other[1]) {
                entries.push((a, b, 0.5));
            }
        }
        entries.push((a, a, 1.0));
    }
    let lines = |first: usize| {
        entries
            .iter()
            .map(|(a, b, it)| format!("{} {} {it}\n", a + first, b + first))
            .collect::<String>()
    };
    let header = format!(
        "%%MatrixMarket matrix coordinate real symmetric\n{0} {0} {1}\n",
        people.len(),
        entries.len()
    );
    sandbox.write("k.grm.sp", lines(0));
    sandbox.write(
        "k.grm.id",
        people.iter().map(|it| format!("{}\t{}\n", it[0], it[1])).collect::<String>(),
    );
    sandbox.write("k.mtx", header + &lines(1));
    sandbox.write("people.txt", people.iter().map(|it| format!("{}\n", it[1])).collect::<String>());
    assert!(entries.len() > people.len() * 3 / 2);
    entries
}

#[test]
fn a_sparse_kinship_agrees_with_the_exact_route() {
    let sandbox = Sandbox::simulated(
        "--samples 640 --variants 800 --families 140 --kappa 1 --causal 2 --family gaussian",
    );
    write_pedigree(&sandbox);
    sandbox.ok(&format!("run {COHORT} --qt --grm k --out gcta"));
    sandbox.ok(&format!(
        "run {COHORT} --qt --sparseGRMFile=k.mtx --sparseGRMSampleIDFile=people.txt --out saige"
    ));
    sandbox.ok(&format!("run {COHORT} --qt --grm k.grm.sp --exact --out exact"));
    assert_eq!(sandbox.json("gcta/summary.json")["route"], "sparse_kinship");
    assert_eq!(sandbox.table("gcta/scan.tsv.gz"), sandbox.table("saige/scan.tsv.gz"));
    assert_has(&sandbox.text("saige/report.html"), &["--grm-id people.txt"]);
    assert_near(&kappas(&sandbox, "gcta"), &kappas(&sandbox, "exact"), 0.02);
    // The scan is as good as its audit says, and the signals are exact.
    let spread = sandbox.json("gcta/summary.json")["audit"]["spread"].as_f64().unwrap();
    assert!(
        spread < 0.03 && z_gap(&sandbox, ["gcta", "exact"]) < 2.5 * spread,
        "{}",
        z_gap(&sandbox, ["gcta", "exact"])
    );
    let [found, exact] = ["gcta", "exact"].map(|out| sandbox.table(&format!("{out}/signals.tsv")));
    assert_eq!((found.column("variant"), found.rows.len()), (exact.column("variant"), 2));
    assert_near(&found.numbers("standard_error"), &exact.numbers("standard_error"), 0.005);
}

#[test]
fn a_sparse_kinship_stays_sparse_and_keeps_families_in_one_fold() {
    // Dense, it would take 381 MiB.
    let sandbox = Sandbox::simulated("--samples 10000 --variants 200 --families 2000 --causal 1");
    let entries = write_pedigree(&sandbox);
    // With no family IDs left, the kinship alone says who is related.
    for name in ["sim/cohort.fam", "k.grm.id"] {
        let unnamed = |line: &str| format!("0\t{}\n", line.split_once([' ', '\t']).unwrap().1);
        sandbox.write(name, sandbox.text(name).lines().map(unnamed).collect::<String>());
    }
    sandbox.write("sim/traits.tsv", sandbox.text("sim/traits.tsv").replacen("FID", "family", 1));
    sandbox.ok(&format!("cv {COHORT} --grm k.grm.sp --folds 2 --memory 300M --out cv"));
    let predictions = sandbox.table("cv/cv.tsv");
    let folds = predictions.column("fold");
    assert!(entries.iter().all(|&(a, b, _)| folds[a] == folds[b]));
    assert_eq!(sandbox.json("cv/summary.json")["cross_validation"]["relatives"]["families"], 2000);
}

#[test]
fn a_singular_matrix_is_taken_and_an_indefinite_one_is_not() {
    let sandbox = Sandbox::simulated("--samples 150 --variants 100 --causal 1");
    sandbox.ok("grm --bfile sim/cohort --out k");
    let mut matrix = read_kinship(&sandbox, "k");
    let write = |matrix: &ndarray::Array2<f32>| {
        let line = |row: ndarray::ArrayView1<f32>| {
            row.iter().map(|it| format!("{it}\t")).collect::<String>() + "\n"
        };
        sandbox.write("k.sXX.txt", matrix.rows().into_iter().map(line).collect::<String>());
    };
    write(&matrix);
    sandbox.ok(&format!("scan {COHORT} --grm k/kinship --out own"));
    sandbox.ok(&format!("scan {COHORT} --grm k.sXX.txt --out text"));
    assert_eq!(sandbox.table("text/scan.tsv.gz"), sandbox.table("own/scan.tsv.gz"));

    (matrix[(3, 90)], matrix[(90, 3)]) = (4.0, 4.0);
    write(&matrix);
    for flags in ["", "--dry-run"] {
        let message = sandbox.refused(&format!("scan {COHORT} --grm k.sXX.txt --out bad {flags}"));
        assert_has(&message, &["k.sXX.txt", "an eigenvalue of -3."]);
    }
}

#[test]
#[ignore = "needs plink2"]
fn every_matrix_that_plink_writes_gives_one_scan() {
    let sandbox = Sandbox::simulated(
        "--samples 150 --variants 400 --families 20 --kappa 2 --causal 1 --family gaussian --maf 0.1",
    );
    sandbox.ok("grm --bfile sim/cohort --kinship-variants all --out k");
    sandbox.ok(&format!("scan {COHORT} --qt --grm k/kinship --out own"));
    assert!(kappas(&sandbox, "own")[0] > 0.1);
    let shapes = ["square", "square0", "triangle"]
        .map(|shape| ["", "bin", "bin4"].map(|it| format!("--make-rel {shape} {it}")));
    let others = ["--make-grm-bin".to_owned(), "--make-grm-list".to_owned()];
    for (number, flags) in shapes.as_flattened().iter().chain(&others).enumerate() {
        let mut plink = Command::new("plink2");
        plink.args(
            format!("--bfile sim/cohort --nonfounders --memory 700 {flags} --out k{number}")
                .split_whitespace(),
        );
        Outcome::of(plink.current_dir(sandbox.path("."))).exits_with(0);
        sandbox.ok(&format!("scan {COHORT} --qt --grm k{number} --out given --overwrite"));
        assert!(z_gap(&sandbox, ["given", "own"]) < 1e-3, "{flags}");
    }
}
