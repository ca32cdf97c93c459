//! Each signal's Bayes factors and variance, against least squares.

use fineloci_stats::Policy;
use ndarray::Array1;

use crate::{
    common::{COHORT, Sandbox},
    support::{assert_close, bim, dosages, residual_maker},
};

#[test]
fn a_signals_factors_are_given_the_other_lead_and_cover_its_locus() {
    let sandbox = Sandbox::simulated(
        "--samples 1500 --variants 300 --chromosomes 1 --genome-mb 1 --family gaussian --kappa 0 \
         --effects 0.45x2 --causal-maf 0.2",
    );
    sandbox.ok(&format!("run {COHORT} --qt --out out"));
    let (signals, factors) =
        (sandbox.table("out/signals.tsv"), sandbox.table("out/bayes_factors.tsv.gz"));
    assert_eq!(signals.column("locus"), ["1", "1"]);
    assert_eq!(
        factors.header[..5].join(" "),
        "molecular_trait_id region variant chromosome position"
    );
    assert_eq!(factors.header[14], "lbf_variable10");
    assert_eq!(factors.rows.len(), sandbox.table("out/pips.tsv.gz").rows.len());
    assert!(factors.numbers("lbf_variable3").iter().all(|&it| it == 0.0));

    let (bim, dosages, traits) =
        (bim(&sandbox), dosages(&sandbox), sandbox.table("sim/traits.tsv"));
    let [values, age, sex] = ["trait", "age", "sex"].map(|it| Array1::from(traits.numbers(it)));
    let summary = sandbox.json("out/summary.json");
    let noise = summary["final_model"]["kappa"][0].as_f64().unwrap();
    let shares: Vec<f64> = serde_json::from_value(summary["prior"]["slabs"].clone()).unwrap();
    let lead = |signal: usize| {
        &dosages[bim.iter().position(|it| it[1] == signals.column("variant")[signal]).unwrap()]
    };
    let alone = residual_maker(&[age.clone(), sex.clone()]);
    for signal in 0..2 {
        let given = residual_maker(&[age.clone(), sex.clone(), lead(1 - signal).clone()]);
        let expected = |name: &str| {
            let row =
                bim.iter().position(|it| format!("chr1_{}_{}_{}", it[3], it[5], it[4]) == name);
            let (whole, left) = (alone(&dosages[row.unwrap()]), given(&dosages[row.unwrap()]));
            let [total, variance, score] =
                [whole.dot(&whole), left.dot(&left), left.dot(&values)].map(|it| it / noise);
            let of_slab = |(g, share): (f64, &f64)| {
                let ridge = total / g;
                share
                    * (ridge / (ridge + variance)).sqrt()
                    * (score * score / (ridge + variance) / 2.0).exp()
            };
            Policy::SLABS.into_iter().zip(&shares).map(of_slab).sum::<f64>().ln()
        };
        let expected: Vec<_> = factors.column("variant").into_iter().map(expected).collect();
        assert!(expected.iter().any(|&it| it > 20.0));
        assert_close(&factors.numbers(&format!("lbf_variable{}", signal + 1)), &expected, 0.3);

        let share =
            signals.numbers("beta")[signal].powi(2) * lead(signal).var(0.0) / values.var(0.0);
        assert_close(&[signals.numbers("variance_explained")[signal]], &[share], 1e-5);
    }
}

#[test]
fn a_variant_that_nearly_decides_a_disease_has_the_largest_factor() {
    let sandbox = Sandbox::simulated(
        "--samples 1500 --variants 200 --chromosomes 1 --genome-mb 0.2 --kappa 0 --effects 7x1 --causal-maf 0.2",
    );
    sandbox.ok(&format!("run {COHORT} --out out"));
    let factors = sandbox.table("out/bayes_factors.tsv.gz");
    let each = factors.numbers("lbf_variable1").into_iter().zip(factors.column("position"));
    let (largest, position) = each.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    assert!(largest > 100.0, "{largest}");
    assert_eq!(position, sandbox.table("sim/truth.tsv").column("position")[0]);
}
