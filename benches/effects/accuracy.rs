//! The methods on the paper's architecture, scaled down with the same signal for each causal variant.

use std::fs;

use crate::{
    common::{Result, estimate::Estimate},
    lab::{Lab, SIMULATED},
    score::{self, CALLED, CONFIDENT, CORRELATION, PPV, Score, Truth, over},
};

/// At this density, single-variant effects correlate with the truth by about 0.18.
const COHORT: &str = "--samples 10000 --variants 2000 --chromosomes 1 --genome-mb 5";
const TRAIT: &str =
    "--causal 20 --random-causal --heritability 0.024 --annotated 40 --annotated-causal 1";

const METHODS: [(&str, &str); 13] = [
    ("Univariate", "--method univariate"),
    ("Ridge", "--method ridge"),
    ("LASSO", "--method lasso"),
    ("Elastic net", "--method elastic-net"),
    ("MM-CP", "--method mixture"),
    ("MM-DAP, from `run`", "--method mixture --prior mapped"),
    ("Posterior", ""),
    ("MM-DAP, from the posterior", "--method mixture --prior previous.tsv"),
    ("Posterior, shuffled annotation", "--annot sim/shuffled.annot"),
    ("Posterior, annotation", "--annot sim/annotated.annot"),
    ("MM-EP, learned rates", "--method mixture --annot sim/annotated.annot"),
    ("MM-EP, true rates", "--method mixture --prior rates.txt"),
    ("RegPI, true rates", "--method regpi --prior rates.txt"),
];

/// Half of the annotated variants are causal, and no other.
fn write_true_rates(lab: &Lab) -> Result<()> {
    let (bim, annotation) = (
        fs::read_to_string(lab.path("sim/cohort.bim"))?,
        fs::read_to_string(lab.path("sim/annotated.annot"))?,
    );
    let line = |(variant, annotated): (&str, &str)| {
        let cells: Vec<_> = variant.split('\t').collect();
        let rate = if annotated.ends_with('1') { 0.5 } else { 0. };
        format!("{} {} {} {} {rate}\n", cells[0], cells[3], cells[4], cells[5])
    };
    let lines: String = bim.lines().zip(annotation.lines().skip(1)).map(line).collect();
    Ok(fs::write(lab.path("rates.txt"), format!("CHR BP A1 A2 PRIOR\n{lines}"))?)
}

/// Each method's scores. Every trait has a cohort of its own.
fn study(
    lab: &Lab,
    seeds: impl Iterator<Item = u64>,
    (design, prepare): (&str, &dyn Fn() -> Result<()>),
    methods: &[&str],
) -> Result<Vec<Vec<Score>>> {
    let mut scores: Vec<_> = methods.iter().map(|_| Vec::new()).collect();
    for seed in seeds {
        lab.simulate(&format!("{COHORT} {design} --seed {seed}"))?;
        prepare()?;
        let truth = Truth::read(lab)?;
        for (scores, method) in scores.iter_mut().zip(methods) {
            lab.effects(method)?;
            scores.push(Score::read(lab, &truth)?);
            fs::copy(lab.path("out/weights.tsv"), lab.path("previous.tsv"))?;
        }
    }
    Ok(scores)
}

pub fn methods(lab: &Lab, seeds: impl Iterator<Item = u64> + Clone) -> Result<()> {
    let prepare = || {
        lab.fineloci(&format!("run {SIMULATED} --overwrite --out mapped"))?;
        write_true_rates(lab)
    };
    let scores = study(lab, seeds.clone(), (TRAIT, &prepare), &METHODS.map(|it| it.1))?;
    let nulls = study(lab, seeds, ("--causal 0", &|| Ok(())), &[""])?.remove(0);
    let rows = || METHODS.iter().zip(&scores).map(|(method, scores)| (method.0, &scores[..]));
    score::print("Methods", rows());

    let of = |name: &str| rows().find(|row| row.0 == name).map_or(&[][..], |row| row.1);
    let gain = |name: &str, base: &str| {
        Estimate::ratio(
            of(name).iter().zip(of(base)).map(|(a, b)| (a.correlation - b.correlation, 1.)),
        )
    };
    println!(
        "\n### Targets\n\n| Method | Measure | Figure | Target | Verdict |\n|---|---|---|---|---|"
    );
    let verdict = |is_met: bool| if is_met { "met" } else { "**missed**" };
    let at_least = |name: &str, measure: &str, figure: Estimate, least: f64| {
        println!(
            "| {name} | {measure} | {figure} | ≥ {least} | {} |",
            verdict(figure.value >= least)
        );
    };
    for (name, correlation, ppv) in [
        ("MM-CP", 0.41, Some(0.6)),
        ("MM-EP, true rates", 0.82, Some(0.9)),
        ("RegPI, true rates", 0.86, None),
        ("Posterior, annotation", 0.88, Some(0.75)),
    ] {
        at_least(name, "Correlation", over(CORRELATION, of(name)), correlation);
        ppv.inspect(|&least| at_least(name, "PPV", over(PPV, of(name)), least));
    }
    at_least("Posterior", "Correlation less MM-CP's", gain("Posterior", "MM-CP"), 0.02);
    let shuffled = "Posterior, shuffled annotation";
    at_least(shuffled, "Correlation less that with none", gain(shuffled, "Posterior"), -0.02);
    for name in ["Posterior", shuffled, "Posterior, annotation"] {
        at_least(name, "Causal at PIP > 0.9", over(CONFIDENT, of(name)), 0.9);
    }
    let calls = over(CALLED, &nulls);
    println!(
        "| Posterior | Calls with no causal variant | {calls} | ≤ 0.1 | {} |",
        verdict(calls.value <= 0.1)
    );
    println!("\nMM-CP's correlation less the LASSO's: {}", gain("MM-CP", "LASSO"));
    Ok(())
}

pub fn grid(lab: &Lab, seeds: impl Iterator<Item = u64>) -> Result<()> {
    let mixtures = [0.99, 0.5, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0001]
        .map(|it| format!("--method mixture --causal-share {it}"));
    let lassos = [0.01, 0.015, 0.02, 0.025, 0.03, 0.04, 0.05]
        .map(|it| format!("--method lasso --lambda {it}"));
    let methods: Vec<_> = mixtures.iter().chain(&lassos).map(String::as_str).collect();
    let scores = study(lab, seeds, (TRAIT, &|| Ok(())), &methods)?;
    score::print(
        "Priors and penalties",
        methods.iter().zip(&scores).map(|(name, scores)| (&name["--method ".len()..], &scores[..])),
    );
    Ok(())
}
