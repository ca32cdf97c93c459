//! What is found, against the truth and against least squares.

use std::collections::HashMap;

use ndarray::{Array1, Array2, Axis};
use rand::{RngExt, SeedableRng};
use rand_distr::{Poisson, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::common::{
    Sandbox,
    molecular::{self, FILES, GENOTYPES, Gene, centred, genes},
};

/// How many of these have their own variant in a set.
fn found<'a>(sandbox: &Sandbox, out: &str, genes: impl Iterator<Item = &'a Gene>) -> usize {
    let sets = sandbox.table(&format!("{out}/credible_sets.tsv"));
    let members = Vec::from_iter(sets.column("trait").into_iter().zip(sets.column("variant")));
    genes.filter(|it| members.contains(&(&it.name, &it.variant))).count()
}

#[test]
fn genes_with_a_causal_variant_are_told_from_those_with_none_and_nearness_is_learned() {
    let sandbox = Sandbox::simulated(GENOTYPES);
    let genes = genes(&sandbox, 40, 0.6);
    molecular::write(&sandbox, &genes);
    let printed = sandbox.ok(&format!("run {FILES} --out out")).stdout;
    assert_eq!(found(&sandbox, "out", genes.iter().step_by(2)), 20);

    let traits = sandbox.table("out/traits.tsv");
    let (probabilities, q_values) = (traits.numbers("probability"), traits.numbers("q_value"));
    assert!(probabilities.iter().step_by(2).all(|&it| it > 0.99));
    assert!(
        probabilities.iter().skip(1).step_by(2).filter(|&&it| it > 0.8).count() <= 1,
        "{probabilities:?}"
    );
    let called = q_values.iter().filter(|&&it| it <= 0.05).count();
    assert!(
        (20..=22).contains(&called) && printed.contains(&format!("{called} of 40")),
        "{q_values:?}"
    );
    let summary = sandbox.json("out/summary.json");
    let weight = |band: usize| summary["distances"][band]["weight"].as_f64().unwrap();
    assert!(weight(0) > 20.0 && weight(6) < 0.5, "{}", summary["distances"]);
    for table in ["traits.tsv", "signals.tsv", "credible_sets.tsv", "pips.tsv.gz"] {
        assert_eq!(sandbox.table(&format!("out/{table}")).header[0], "trait");
    }
    assert!(!sandbox.path("out/nominal.tsv.gz").exists());
    assert_eq!(sandbox.text("out/report.html").matches("<h3 id=\"trait-").count(), 20);
}

#[test]
fn nominal_tests_are_least_squares_among_those_who_have_a_value() {
    let sandbox = Sandbox::simulated(GENOTYPES);
    let (mut genes, ages) =
        (genes(&sandbox, 2, 0.7), Array1::from(sandbox.table("sim/traits.tsv").numbers("age")));
    genes.iter_mut().for_each(|it| it.values.scaled_add(0.05, &ages));
    genes[1].values.iter_mut().step_by(5).for_each(|it| *it = f64::NAN);
    molecular::write(&sandbox, &genes);
    sandbox.ok(&format!(
        "run {FILES} --covar sim/traits.tsv --covar-name age --no-kinship --nominal --out out"
    ));

    let bim = sandbox.text("sim/cohort.bim");
    let ids = bim.lines().map(|it| it.split_whitespace().nth(1).unwrap());
    let calls: HashMap<_, _> = ids.zip(sandbox.genotypes("sim/cohort")).collect();
    let table = sandbox.table("out/nominal.tsv.gz");
    let [betas, errors, distances, positions] =
        ["beta", "standard_error", "distance", "position"].map(|it| table.numbers(it));
    assert!(
        table.rows.len() > 80 && table.rows.len() == sandbox.table("out/pips.tsv.gz").rows.len()
    );
    for (row, (name, variant)) in
        table.column("trait").into_iter().zip(table.column("variant")).enumerate()
    {
        let gene = genes.iter().find(|it| it.name == name).unwrap();
        let people = Vec::from_iter((0..ages.len()).filter(|&it| !gene.values[it].is_nan()));
        let [x, y, age] = [&centred(&calls[variant]), &gene.values, &ages].map(|all| {
            let own = all.select(Axis(0), &people);
            &own - own.mean().unwrap()
        });
        let [x, y] = [x, y].map(|it| &it - &age * (it.dot(&age) / age.dot(&age)));
        let beta = x.dot(&y) / x.dot(&x);
        let error = ((&y - &x * beta).powi(2).sum() / (people.len() - 3) as f64 / x.dot(&x)).sqrt();
        assert!(
            (betas[row] - beta).abs() < 2e-3 * error && (errors[row] / error - 1.0).abs() < 1e-3,
            "{name} {variant}"
        );
        assert_eq!(distances[row], positions[row] - f64::from(gene.position));
    }
}

#[test]
fn a_kinship_keeps_heritable_traits_of_relatives_from_false_signals() {
    let sandbox = Sandbox::simulated(&format!(
        "{GENOTYPES} --families 20 --children 8 --populations 2 --fst 0.1"
    ));
    let (mut genes, mut random) = (genes(&sandbox, 30, 0.0), Xoshiro256PlusPlus::seed_from_u64(2));
    let genotypes = Vec::from_iter(sandbox.genotypes("sim/cohort").iter().map(|it| centred(it)));
    let genotypes = Array2::from_shape_fn((genotypes.len(), 200), |(variant, person)| {
        genotypes[variant][person]
    });
    for gene in &mut genes {
        let genetic = Array1::from_shape_fn(genotypes.nrows(), |_| random.sample(StandardNormal))
            .dot(&genotypes);
        gene.values.scaled_add(2.0 / genetic.std(0.0), &genetic);
    }
    genes[0].values.iter_mut().step_by(4).for_each(|it| *it = f64::NAN);
    molecular::write(&sandbox, &genes);
    let [with, without] = ["", "--no-kinship"].map(|flag| {
        sandbox.ok(&format!("run {FILES} --nominal {flag} --out out --overwrite"));
        let z = Array1::from(sandbox.table("out/nominal.tsv.gz").numbers("z"));
        (z.powi(2).mean().unwrap(), sandbox.table("out/signals.tsv").rows.len())
    });
    assert!((0.85..1.15).contains(&with.0) && with.1 <= 1, "{with:?}");
    assert!(without.0 > 2.0 && without.1 > 5, "{without:?}");
}

#[test]
fn counts_give_log_rate_ratios_whatever_the_library_sizes() {
    let sandbox = Sandbox::simulated(GENOTYPES);
    let (mut genes, mut random) = (genes(&sandbox, 100, 0.0), Xoshiro256PlusPlus::seed_from_u64(3));
    // Were these not allowed for, they would be a signal of every gene near that variant.
    let libraries = (&genes[1].calls * 1.5).exp();
    for (number, gene) in genes.iter_mut().enumerate() {
        let effect = if number % 10 == 0 { 0.7 } else { 0.0 };
        let means = (&gene.values * 0.4 + &gene.calls * effect).exp() * &libraries * 6.0;
        gene.values = means.mapv(|it| random.sample(Poisson::new(it).unwrap()));
    }
    molecular::write(&sandbox, &genes);
    assert!(sandbox.refused(&format!("run {FILES} --out out")).contains("--family count"));
    sandbox.ok(&format!("run {FILES} --family count --out out"));
    assert_eq!(found(&sandbox, "out", genes.iter().step_by(10)), 10);
    let (signals, traits) = (sandbox.table("out/signals.tsv"), sandbox.table("out/traits.tsv"));
    let mean = |values: Vec<f64>| Array1::from(values).abs().mean().unwrap();
    assert!(signals.rows.len() <= 11 && traits.numbers("probability")[1] < 0.5);
    assert!((mean(signals.numbers("beta")) - 0.7).abs() < 0.08);
    assert!((mean(traits.numbers("overdispersion")) - 0.16).abs() < 0.03);

    molecular::write(&sandbox, &genes[..99]);
    assert!(
        sandbox
            .refused(&format!("run {FILES} --family count --out few"))
            .contains("--exposure-name")
    );
}

#[test]
fn an_annotation_is_credited_only_with_what_distance_does_not_explain() {
    let sandbox = Sandbox::simulated(GENOTYPES);
    let mut genes = genes(&sandbox, 60, 0.7);
    let interval = |it: &Gene| format!("{}\t{}\t{}\n", it.chromosome, it.position - 1, it.position);
    sandbox.write("own.bed", String::from_iter(genes.iter().map(interval)));
    let ratios = [0, 200_000].map(|spread| {
        genes
            .iter_mut()
            .zip(0..)
            .for_each(|(gene, number)| gene.position += spread * (number % 7) / 6);
        molecular::write(&sandbox, &genes);
        sandbox.ok(&format!("run {FILES} --annot own.bed --out out --overwrite"));
        sandbox.json("out/summary.json")["enrichments"][0]["odds_ratio"].as_f64().unwrap()
    });
    assert!(ratios[1] > 20.0 && ratios[1] > 2.0 * ratios[0], "{ratios:?}");
}

#[test]
fn coloc_finds_the_gene_that_shares_a_traits_variant() {
    let sandbox = Sandbox::simulated(GENOTYPES);
    let genes = genes(&sandbox, 8, 0.9);
    molecular::write(&sandbox, &genes);
    let values = &genes[1].values + &genes[4].calls * 2.0;
    let rows =
        molecular::people(&sandbox).into_iter().zip(values).map(|(id, it)| format!("{id}\t{it}\n"));
    sandbox.write("trait.tsv", format!("IID\tldl\n{}", String::from_iter(rows)));
    sandbox.ok(&format!("run {FILES} --out genes"));
    sandbox.ok("run --bfile sim/cohort --pheno trait.tsv --qt --out ldl");
    sandbox.ok("coloc genes ldl --out shared");
    let pairs = sandbox.table("shared/coloc.tsv");
    assert_eq!(
        ["trait_a", "trait_b", "signal_b", "verdict"].map(|it| pairs.column(it)),
        [["ldl"], ["gene4"], ["1"], ["shared"]]
    );
    assert!(
        sandbox
            .refused("score --bfile sim/cohort --weights genes --out scores")
            .contains("no weights")
    );
}
