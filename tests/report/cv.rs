//! `cv`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::common::{COHORT, Sandbox};

const SMALL: &str = "--samples 360 --variants 3000";

fn validate(sandbox: &Sandbox, arguments: &str, out: &str) -> Value {
    sandbox.ok(&format!("cv {arguments} --out {out}"));
    sandbox.json(&format!("{out}/summary.json"))["cross_validation"].take()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<_> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

/// For each fold, its people's traits and predictions.
fn by_fold(sandbox: &Sandbox, out: &str, column: &str) -> Vec<Vec<(f64, f64)>> {
    let table = sandbox.table(&format!("{out}/cv.tsv"));
    let people =
        sandbox.table("sim/traits.tsv").numbers("trait").into_iter().zip(table.numbers(column));
    let mut folds: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (fold, person) in table.column("fold").into_iter().zip(people) {
        folds.entry(fold).or_default().push(person);
    }
    folds.into_values().collect()
}

/// Gives everyone this family ID, and returns those that they had.
fn rename_families(sandbox: &Sandbox, name: &str) -> Vec<String> {
    let families =
        sandbox.table("sim/traits.tsv").column("FID").into_iter().map(String::from).collect();
    for (file, header) in [("sim/cohort.fam", 0), ("sim/traits.tsv", 1)] {
        let rename = |(row, line): (usize, &str)| match line.split_once([' ', '\t']) {
            Some((_, rest)) if row >= header => format!("{name}\t{rest}\n"),
            _ => format!("{line}\n"),
        };
        sandbox.write(file, sandbox.text(file).lines().enumerate().map(rename).collect::<String>());
    }
    families
}

#[test]
fn the_auc_is_the_share_of_pairs_in_order_for_any_threads() {
    let sandbox = Sandbox::simulated(&format!(
        "{SMALL} --effects 1.8x2 --causal-maf 0.3 --missing-rate 0.01"
    ));
    // With sex alone, most of the covariates' predictions are ties.
    let arguments = format!("{} --folds 3", COHORT.replace("age,sex", "sex"));
    let result = validate(&sandbox, &format!("{arguments} --threads 1"), "one");
    for column in ["with_signals", "covariates_only"] {
        let share = |fold: &Vec<(f64, f64)>| {
            let of = |kind: f64| fold.iter().filter(move |it| it.0 == kind).map(|it| it.1);
            let pairs =
                of(1.0).flat_map(|case| of(0.0).map(move |control| case.total_cmp(&control)));
            mean(pairs.map(|order| f64::from(order as i8 + 1) / 2.0))
        };
        let shares: Vec<_> = by_fold(&sandbox, "one", column).iter().map(share).collect();
        for (fold, share) in shares.iter().enumerate() {
            assert!((number(&result["folds"][fold][column]) - share).abs() < 1e-9);
        }
        let centre = mean(shares.clone());
        let error = (mean(shares.iter().map(|share| (share - centre).powi(2))) / 2.0).sqrt();
        assert!((number(&result[column]["mean"]) - centre).abs() < 1e-3);
        assert!((number(&result[column]["standard_error"]) - error).abs() < 1e-3);
    }
    assert!(number(&result["difference"]["mean"]) > 0.2, "{result}");

    let printed = sandbox.ok(&format!("cv {arguments} --threads 2 --out two")).stdout;
    assert!(printed.starts_with(&format!("AUC {:.4}", number(&result["with_signals"]["mean"]))));
    for file in ["cv.tsv", "report.html"] {
        assert!(sandbox.bytes(&format!("one/{file}")) == sandbox.bytes(&format!("two/{file}")));
    }
}

#[test]
fn a_fold_is_predicted_by_a_run_that_never_saw_it() {
    let sandbox = Sandbox::simulated(&format!(
        "{SMALL} --family count --exposure --effects 0.8x2 --causal-maf 0.3 --missing-rate 0.01 --overdispersion 0.5"
    ));
    let arguments = format!("{COHORT} --family count --exposure-name exposure");
    let result = validate(&sandbox, &format!("{arguments} --folds 3"), "cv");
    let (table, traits) = (sandbox.table("cv/cv.tsv"), sandbox.table("sim/traits.tsv"));
    let (held_out, training): (Vec<_>, Vec<_>) = (0..360).partition(|&it| table.rows[it][2] == "2");
    let ids = held_out.iter().map(|&person| table.rows[person][..2].join(" ") + "\n");
    sandbox.write("fold.txt", ids.collect::<String>());
    sandbox.ok(&format!("run {arguments} --remove fold.txt --out run"));

    let (weights, summary) = (sandbox.table("run/weights.tsv"), sandbox.json("run/summary.json"));
    assert_eq!(result["folds"][1]["model"], serde_json::json!(weights.column("variant")));
    assert!(!weights.rows.is_empty());
    let mut rates = traits.numbers("exposure");
    let mut scale = |values: Vec<f64>, beta: f64| {
        rates.iter_mut().zip(values).for_each(|(rate, value)| *rate *= (beta * value).exp());
    };
    for name in ["age", "sex"] {
        scale(traits.numbers(name), number(&summary["final_model"]["coefficients"][name]));
    }
    let (bim, genotypes) = (sandbox.text("sim/cohort.bim"), sandbox.genotypes("sim/cohort"));
    for (id, beta) in weights.column("variant").into_iter().zip(weights.numbers("weight")) {
        let row = bim.lines().position(|line| line.split_whitespace().nth(1) == Some(id));
        let calls = &genotypes[row.unwrap()];
        let typical = mean(training.iter().filter_map(|&person| calls[person].map(f64::from)));
        scale(calls.iter().map(|call| call.map_or(typical, f64::from)).collect(), beta);
    }
    let (counts, predicted) = (traits.numbers("trait"), table.numbers("with_signals"));
    let factor =
        mean(training.iter().map(|&it| counts[it])) / mean(training.iter().map(|&it| rates[it]));
    assert!(held_out.iter().all(|&it| (factor * rates[it] / predicted[it] - 1.0).abs() < 1e-4));
    let error = mean(held_out.iter().map(|&it| (counts[it] - predicted[it]).powi(2)));
    assert!((error / number(&result["folds"][1]["with_signals"]) - 1.0).abs() < 1e-4);
    assert!(number(&result["difference"]["mean"]) < 0.0);
}

#[test]
fn a_null_trait_is_predicted_by_chance() {
    let sandbox = Sandbox::simulated(
        "--samples 600 --variants 3000 --causal 0 --kappa 0 --age-effect 0 --sex-effect 0",
    );
    let result = validate(&sandbox, &format!("{COHORT} --folds 4"), "out");
    // Chance has a standard error of 0.024 here.
    assert!((number(&result["with_signals"]["mean"]) - 0.5).abs() < 0.07, "{result}");
}

#[test]
fn relatives_share_a_fold_whatever_their_ids_and_populations_do_not() {
    let sandbox = Sandbox::simulated(
        "--samples 600 --variants 6000 --causal 0 --families 60 --children 3 --populations 3 --fst 0.15 --prevalence 0.2",
    );
    let families = rename_families(&sandbox, "cohort");
    sandbox.ok("grm --bfile sim/cohort --out grm");
    for (kinship, out) in [("", "genotypes"), ("--grm grm/kinship", "matrix")] {
        let result = validate(&sandbox, &format!("{COHORT} {kinship} --folds 3"), out);
        let relatives = &result["relatives"];
        for (name, expected) in
            [("structure_axes", 2), ("families", 60), ("related_pairs", 540), ("pairs_split", 0)]
        {
            assert_eq!(relatives[name], expected, "{relatives}");
        }
        let table = sandbox.table(&format!("{out}/cv.tsv"));
        let placed: BTreeSet<_> = families.iter().zip(table.column("fold")).collect();
        assert_eq!(placed.len(), families.iter().collect::<BTreeSet<_>>().len());
        let folds = by_fold(&sandbox, out, "with_signals");
        let cases: Vec<f64> = folds.iter().map(|fold| fold.iter().map(|it| it.0).sum()).collect();
        assert!(folds.iter().all(|fold| fold.len().abs_diff(200) <= 2));
        assert!(cases.iter().all(|count| (count - cases[0]).abs() <= 1.0), "{cases:?}");
    }
}

#[test]
fn a_sibship_as_large_as_a_population_shares_a_fold() {
    let sandbox =
        Sandbox::simulated("--samples 700 --variants 6000 --causal 0 --families 1 --children 50");
    let families = rename_families(&sandbox, "0");
    let result = validate(&sandbox, &format!("{COHORT} --folds 2"), "out");
    assert_eq!(result["relatives"]["structure_axes"], 1);
    let table = sandbox.table("out/cv.tsv");
    let placed: BTreeSet<_> = families.iter().zip(table.column("fold")).collect();
    assert_eq!(placed.len(), 700 - 51);
}

#[test]
fn a_family_too_large_for_a_fold_is_cut_with_a_warning() {
    let sandbox =
        Sandbox::simulated("--samples 120 --variants 3000 --causal 0 --families 1 --children 28");
    let outcome = sandbox.ok(&format!("cv {COHORT} --out out"));
    assert!(outcome.stderr.contains("relatives connect"), "{}", outcome.stderr);
    assert!(
        sandbox.json("out/summary.json")["warnings"][0]
            .as_str()
            .unwrap()
            .contains("relatives connect")
    );
    assert!(sandbox.text("out/report.html").contains("related pairs are split"));
}

#[test]
fn more_folds_than_cases_are_refused_and_a_rare_covariate_is_dropped_where_it_is_constant() {
    let sandbox = Sandbox::simulated("--samples 150 --variants 3000 --causal 0 --prevalence 0.15");
    assert!(
        sandbox
            .refused(&format!("cv {COHORT} --folds 50 --out out"))
            .contains("with a case for 50 folds")
    );
    assert!(sandbox.refused(&format!("cv {COHORT} --folds 1 --out out")).contains("--folds"));

    let traits = sandbox.text("sim/traits.tsv");
    let line = |(row, line): (usize, &str)| match row {
        0 => format!("{line}\trare\tsite\n"),
        _ => format!("{line}\t{}\t{}\n", u8::from(row == 7), row / 2),
    };
    sandbox.write("sim/traits.tsv", traits.lines().enumerate().map(line).collect::<String>());
    let arguments = format!("{} --group-name site --folds 3", COHORT.replace("age", "rare,age"));
    let messages = sandbox.ok(&format!("cv {arguments} --out out")).stderr;
    assert_eq!(messages.matches("rare is left out").count(), 1, "{messages}");
    assert!(
        sandbox
            .table("out/cv.tsv")
            .numbers("with_signals")
            .iter()
            .all(|it| (0.0..=1.0).contains(it))
    );
}

#[test]
fn strangers_who_share_a_regions_haplotype_are_no_relatives() {
    let sandbox =
        Sandbox::simulated("--samples 360 --variants 300 --chromosomes 1 --genome-mb 0.3");
    let result = validate(&sandbox, &format!("{COHORT} --folds 3"), "cv");
    assert_eq!(result["relatives"]["related_pairs"], 0);
}
