//! `score`, and the weights that `run` writes for it.

use ndarray::Array1;

use crate::{
    common::{COHORT, Sandbox},
    support::{assert_close, bim, centred, dosages, peer, residual_maker},
};

const HEADER: &str = "variant\teffect_allele\tweight\tchromosome\tposition\tother_allele\n";

fn weight(row: usize) -> f64 {
    (row * 37 % 101) as f64 / 100.0 - 0.495
}

fn complement(allele: &str) -> &str {
    ["T", "G", "C", "A"][["A", "C", "G", "T"].iter().position(|&it| it == allele).unwrap()]
}

/// Every fifth variant is an A/T, and the others A/G.
fn cohort() -> Sandbox {
    let sandbox =
        Sandbox::simulated("--samples 301 --variants 700 --chromosomes 2 --missing-rate 0.03");
    let line = |(row, cells): (usize, Vec<String>)| {
        format!("{}\tA\t{}\n", cells[..4].join("\t"), if row % 5 == 0 { "T" } else { "G" })
    };
    sandbox.write(
        "sim/cohort.bim",
        String::from_iter(bim(&sandbox).into_iter().enumerate().map(line)),
    );
    sandbox
}

/// Every third is of the other allele. `edit` may change a row's cells.
fn write_weights(sandbox: &Sandbox, edit: impl Fn(usize, &mut [String; 6])) {
    let line = |(row, it): (usize, Vec<String>)| {
        let (effect, other) = if row % 3 == 0 { (5, 4) } else { (4, 5) };
        let mut cells = [&it[1], &it[effect], &weight(row).to_string(), &it[0], &it[3], &it[other]]
            .map(String::clone);
        edit(row, &mut cells);
        cells.join("\t") + "\n"
    };
    sandbox.write(
        "weights.tsv",
        HEADER.to_owned() + &String::from_iter(bim(sandbox).into_iter().enumerate().map(line)),
    );
}

#[track_caller]
fn assert_scores(
    sandbox: &Sandbox,
    flags: &str,
    is_kept: impl Fn(usize) -> bool,
) -> serde_json::Value {
    sandbox.ok(&format!("score --bfile sim/cohort {flags} --out out --overwrite"));
    let kept = dosages(sandbox).into_iter().enumerate().filter(|it| is_kept(it.0));
    let terms =
        kept.map(|(row, counts)| weight(row) * if row % 3 == 0 { 2.0 - counts } else { counts });
    let (table, expected) = (sandbox.table("out/scores.tsv"), terms.reduce(|a, b| a + b).unwrap());
    assert_eq!(table.header, ["FID", "IID", "score"]);
    assert_eq!(table.column("IID"), sandbox.table("sim/traits.tsv").column("IID"));
    assert_close(&table.numbers("score"), &expected.to_vec(), 1e-4);
    sandbox.json("out/summary.json")
}

#[test]
fn weights_follow_position_and_alleles_and_the_lost_are_counted() {
    let sandbox = cohort();
    write_weights(&sandbox, |row, cells| {
        cells[0] = "renamed".into();
        cells[3] = format!("chr{}", cells[3]);
        match row % 100 {
            1 => cells[4] = "999999999".into(),
            2 => cells[5] = "AC".into(),
            3 => [cells[1], cells[5]] = [1, 5].map(|it| complement(&cells[it]).to_owned()),
            _ => (),
        }
    });
    let is_kept = |row: usize| !(1..=2).contains(&(row % 100));
    let summary = assert_scores(&sandbox, "--weights weights.tsv", is_kept);
    assert_eq!(
        ["weights", "matched", "flipped"].map(|it| summary[it].as_u64().unwrap()),
        [700, 686, 7]
    );
    let squares = |all: bool| {
        (0..700).filter(|&it| all || !is_kept(it)).map(|it| weight(it).powi(2)).sum::<f64>()
    };
    let shares = ["match_rate", "lost_weight"].map(|it| summary[it].as_f64().unwrap());
    assert_close(&shares, &[0.98, squares(false) / squares(true)], 1e-12);
}

#[test]
fn where_strands_differ_an_ambiguous_variant_is_left_out() {
    let sandbox = cohort();
    write_weights(&sandbox, |row, cells| {
        if row % 2 == 0 {
            [cells[1], cells[5]] = [1, 5].map(|it| complement(&cells[it]).to_owned());
        }
    });
    let summary = assert_scores(&sandbox, "--weights weights.tsv", |row| row % 5 != 0);
    assert!(summary["warnings"][0].as_str().unwrap().contains("140 (A/T or C/G"));
}

#[test]
fn unknown_positions_the_pgs_catalogs_layout_and_a_single_person_are_scored() {
    let sandbox = cohort();
    write_weights(&sandbox, |row, cells| {
        cells[4] = if row % 2 == 0 { "0".into() } else { cells[4].clone() }
    });
    assert_scores(&sandbox, "--weights weights.tsv", |_| true);

    write_weights(&sandbox, |_, _| ());
    let names =
        "#genome_build=GRCh38\nrsID\teffect_allele\teffect_weight\tchr_name\tchr_position\tnote\n";
    sandbox.write("catalog.txt", sandbox.text("weights.tsv").replace(HEADER, names));
    assert_scores(&sandbox, "--weights catalog.txt --chr 2", |row| {
        row >= 700 - bim(&sandbox).iter().filter(|it| it[0] == "2").count()
    });

    sandbox.write("one.txt", sandbox.table("sim/traits.tsv").column("IID")[0]);
    sandbox.ok("score --bfile sim/cohort --keep one.txt --weights weights.tsv --out one");
    let called = sandbox
        .genotypes("sim/cohort")
        .into_iter()
        .enumerate()
        .filter_map(|(row, it)| Some((row, it[0]?)));
    let expected = called
        .map(|(row, count)| weight(row) * f64::from(if row % 3 == 0 { 2 - count } else { count }));
    assert_close(&sandbox.table("one/scores.tsv").numbers("score"), &[expected.sum()], 1e-4);
}

#[test]
fn weights_that_cannot_be_used_are_refused() {
    let sandbox = cohort();
    let refusal = |flags: &str| {
        sandbox.refused(&format!("score --bfile sim/cohort --out out --weights {flags}"))
    };
    write_weights(&sandbox, |_, cells| {
        cells[4] = (cells[4].parse::<u32>().unwrap() + 1).to_string()
    });
    assert!(refusal("weights.tsv").contains("different genome builds"));
    write_weights(&sandbox, |row, cells| cells[2] = if row == 4 { "NA" } else { "1" }.into());
    assert!(refusal("weights.tsv").contains("line 6: \"NA\" in column \"weight\" is not a weight"));
    write_weights(&sandbox, |_, cells| cells[2] = "0".into());
    assert!(refusal("weights.tsv").contains("every weight is 0"));
    assert!(refusal("weights.tsv --skip-done").contains("takes no --skip-done"));
    assert!(refusal("sim").contains("has no weights"));
}

#[test]
#[ignore = "needs plink2"]
fn every_format_gives_the_scores_of_plink2() {
    let sandbox = cohort();
    write_weights(&sandbox, |_, _| ());
    peer(
        &sandbox,
        "plink2 --bfile sim/cohort --score weights.tsv 1 2 3 header cols=scoresums --out theirs",
    );
    let expected = sandbox.table("theirs.sscore").numbers("SCORE1_SUM");
    for (export, flags) in [
        ("--make-bed", "--bfile copy"),
        ("--make-pgen", "--pfile copy"),
        ("--export bgen-1.2 ref-first", "--bgen copy.bgen"),
        ("--export vcf bgz", "--vcf copy.vcf.gz"),
        ("--export bcf", "--bcf copy.bcf"),
    ] {
        peer(&sandbox, &format!("plink2 --bfile sim/cohort {export} --out copy"));
        sandbox.ok(&format!("score {flags} --weights weights.tsv --out out --overwrite"));
        assert_close(&sandbox.table("out/scores.tsv").numbers("score"), &expected, 2e-4);
    }
}

/// The best prediction leaves a residual e for which each lead has `x'e = 0`, and each other kinship variant
/// the weight `x'e kappa / (2 f (1 - f) m var(e))`.
#[test]
fn a_runs_weights_are_its_models_best_prediction() {
    for structure in ["--families 60", "--populations 2 --fst 0.05 --population-effect 3"] {
        let sandbox = Sandbox::simulated(&format!(
            "--samples 600 --variants 900 --chromosomes 6 --maf 0.1 --family gaussian --effects 0.9x2 --kappa 1 {structure}"
        ));
        sandbox.ok(&format!("run {COHORT} --qt --out run"));
        sandbox.ok("score --bfile sim/cohort --weights run --out out");
        let (summary, weights) =
            (sandbox.json("run/summary.json"), sandbox.table("run/score_weights.tsv.gz"));
        let has_axis = summary["final_model"]["coefficients"].get("kinship_pc1").is_some();
        assert_eq!(has_axis, structure.contains("fst"));
        let (traits, leads) = (sandbox.table("sim/traits.tsv"), sandbox.table("run/weights.tsv"));
        assert_eq!(leads.numbers("weight"), sandbox.table("run/signals.tsv").numbers("beta"));

        let [values, age, sex] = ["trait", "age", "sex"].map(|it| Array1::from(traits.numbers(it)));
        let scores = Array1::from(sandbox.table("out/scores.tsv").numbers("score"));
        let residual = residual_maker(&[age, sex])(&(values - scores));
        let [kappa, noise] = [0, 1].map(|it| summary["final_model"]["kappa"][it].as_f64().unwrap());
        let (bim, dosages) = (bim(&sandbox), dosages(&sandbox));
        let (mut found, mut expected) = (Vec::new(), Vec::new());
        for (id, weight) in weights.column("variant").into_iter().zip(weights.numbers("weight")) {
            let counts = &dosages[bim.iter().position(|it| it[1] == id).unwrap()];
            let (mean, score) = (counts.mean().unwrap(), centred(counts).dot(&residual));
            if !leads.column("variant").contains(&id) {
                found.push(weight);
                expected.push(score * kappa / (mean * (1.0 - mean / 2.0) * 900.0 * noise));
            }
        }
        assert!(found.len() > 890 && !leads.rows.is_empty());
        assert_close(&found, &expected, 0.1 * Array1::from(found.clone()).std(0.0));
    }
}
