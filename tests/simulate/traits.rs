//! The traits against the model that they claim.

use crate::{assert_near, common::Sandbox, covariance, dosages, frequency, mean, standardised};

/// The fixed effects' columns, and the linear predictor that the truth and the summary give them.
fn fixed_effects(sandbox: &Sandbox) -> (Vec<Vec<f64>>, Vec<f64>) {
    let (traits, truth) = (sandbox.table("sim/traits.tsv"), sandbox.table("sim/truth.tsv"));
    let (summary, genotypes) = (sandbox.json("sim/summary.json"), sandbox.genotypes("sim/cohort"));
    let bim = sandbox.text("sim/cohort.bim");
    let setting = |name: &str| summary["settings"]["trait"][name].as_f64().unwrap();
    let mut terms = vec![
        (summary["intercept"].as_f64().unwrap(), vec![1.; traits.rows.len()]),
        (setting("age_effect"), traits.numbers("age")),
        (setting("sex_effect"), traits.numbers("sex")),
    ];
    for (row, beta) in truth.rows.iter().zip(truth.numbers("beta")) {
        let [id, chromosome, position, effect, other, listed_frequency, _] = &row[..] else {
            panic!("{row:?}")
        };
        let line = format!("{chromosome}\t{id}\t0\t{position}\t{effect}\t{other}");
        let calls = &genotypes[bim.lines().position(|other| other == line).unwrap()];
        assert_near(listed_frequency.parse().unwrap(), frequency(calls), 1e-6);
        terms.push((beta, dosages(calls)));
    }
    let eta = |person: usize| terms.iter().map(|(beta, column)| beta * column[person]).sum();
    let predictors = (0..traits.rows.len()).map(eta).collect();
    (terms.into_iter().map(|term| term.1).collect(), predictors)
}

/// Under the true model, each column's score is normal with mean zero.
fn assert_scores_vanish(
    columns: &[Vec<f64>],
    values: &[f64],
    means: &[f64],
    variance: impl Fn(f64) -> f64,
) {
    for (index, column) in columns.iter().enumerate() {
        let centre = if index == 0 { 0. } else { mean(column.iter().copied()) };
        let (mut score, mut information) = (0., 0.);
        for ((x, y), &mu) in column.iter().zip(values).zip(means) {
            score += (x - centre) * (y - mu);
            information += (x - centre).powi(2) * variance(mu);
        }
        assert_near(score / information.sqrt(), 0., 3.5);
    }
}

#[test]
fn a_binary_trait_follows_its_logistic_model() {
    let sandbox = Sandbox::simulated(
        "--samples 30000 --variants 60 --effects 1.2x2,0.3x6 --kappa 0 --prevalence 0.1",
    );
    let (columns, predictors) = fixed_effects(&sandbox);
    let risks: Vec<_> = predictors.iter().map(|eta| 1. / (1. + (-eta).exp())).collect();
    assert_near(mean(risks.iter().copied()), 0.1, 1e-5);
    assert_scores_vanish(
        &columns,
        &sandbox.table("sim/traits.tsv").numbers("trait"),
        &risks,
        |mu| mu * (1. - mu),
    );

    let effects = sandbox.table("sim/truth.tsv").numbers("beta");
    assert_eq!(
        effects.iter().map(|beta| beta.abs()).collect::<Vec<_>>(),
        [1.2, 1.2, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3]
    );
    assert!(effects.iter().any(|&beta| beta < 0.) && effects.iter().any(|&beta| beta > 0.));
}

#[test]
fn a_count_is_poisson_lognormal_over_its_exposure() {
    let sandbox = Sandbox::simulated(
        "--samples 30000 --variants 60 --family count --effects 0.3,-0.2 --kappa 0 --overdispersion 0.3 --exposure \
         --mean-count 5",
    );
    assert_eq!(sandbox.table("sim/truth.tsv").numbers("beta"), [0.3, -0.2]);
    let (traits, (columns, predictors)) =
        (sandbox.table("sim/traits.tsv"), fixed_effects(&sandbox));
    let counts = traits.numbers("trait");
    assert_near(mean(counts.iter().copied()), 5., 0.05);
    let expected = |(eta, exposure): (&f64, f64)| exposure * (eta + 0.3 / 2.).exp();
    let means: Vec<_> = predictors.iter().zip(traits.numbers("exposure")).map(expected).collect();
    let variance = |mu: f64| mu + mu * mu * 0.3f64.exp_m1();
    assert_scores_vanish(&columns, &counts, &means, variance);
    assert_near(
        mean(counts.iter().zip(&means).map(|(y, &mu)| (y - mu).powi(2) / variance(mu))),
        1.,
        0.06,
    );
}

/// The log of a count this large shows the linear predictor itself.
const PLAIN_PREDICTOR: &str =
    "--family count --mean-count 1e6 --overdispersion 0 --age-effect 0 --sex-effect 0 --causal 0";

fn log_counts(sandbox: &Sandbox) -> Vec<f64> {
    sandbox.table("sim/traits.tsv").numbers("trait").iter().map(|count| count.ln()).collect()
}

#[test]
fn the_polygenic_effect_has_the_kinship_as_its_covariance() {
    // With few variants and many people, regression recovers each variant's coefficient, sqrt(kappa / m) u.
    let sandbox = Sandbox::simulated(&format!(
        "--samples 8000 --variants 400 --maf 0.03 --kappa 0.5 {PLAIN_PREDICTOR}"
    ));
    let (effect, genotypes) = (log_counts(&sandbox), sandbox.genotypes("sim/cohort"));
    assert_near(covariance(&effect, &effect), 0.5, 0.11);
    let squares: Vec<_> =
        standardised(&genotypes).iter().map(|z| covariance(z, &effect).powi(2)).collect();
    assert_near(
        squares.iter().sum::<f64>() / covariance(&effect, &effect),
        1. + 400. / 8000.,
        0.07,
    );
    // Rare variants explain as much as common ones.
    let rare = squares.iter().zip(&genotypes).filter(|(_, calls)| frequency(calls) < 0.15);
    assert_near(mean(rare.map(|(square, _)| *square)) / mean(squares.iter().copied()), 1., 0.35);
}

#[test]
fn populations_differ_by_their_environment() {
    let sandbox = Sandbox::simulated(&format!(
        "--samples 30 --variants 10 --populations 3 --population-effect 1 --kappa 0 {PLAIN_PREDICTOR}"
    ));
    let effect = log_counts(&sandbox);
    assert_near(effect[15] - effect[0], 0.5, 0.01);
    assert_near(effect[29] - effect[0], 1., 0.01);
}

#[test]
fn default_effects_are_detectable_and_evenly_spread() {
    let sandbox = Sandbox::simulated(
        "--samples 4000 --variants 1000 --chromosomes 1 --causal 5 --strength 8",
    );
    let (columns, _) = fixed_effects(&sandbox);
    let values = sandbox.table("sim/traits.tsv").numbers("trait");
    let z = |x: &Vec<f64>| {
        covariance(x, &values).abs()
            * (4000. / covariance(x, x) / covariance(&values, &values)).sqrt()
    };
    assert_near(mean(columns[3..].iter().map(z)), 8., 1.5);
    for (rank, position) in sandbox.table("sim/truth.tsv").numbers("position").iter().enumerate() {
        assert_near(position / 249e6, 0.1 + 0.2 * rank as f64, 0.05);
    }
}
