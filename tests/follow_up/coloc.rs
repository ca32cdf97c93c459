//! `coloc` on tables, against every way to place two causal variants.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{common::Sandbox, support::assert_close};

const HEADER: &str =
    "molecular_trait_id\tregion\tvariant\tchromosome\tposition\tlbf_variable1\tlbf_variable2\n";

/// One locus's rows, at these positions of chromosome 1. Its second signal is unused.
fn rows(name: &str, factors: impl IntoIterator<Item = (usize, f64)>) -> String {
    let row = |(at, factor)| format!("{name}\tr\tchr1_{at}_A_G\t1\t{at}\t{factor}\t0\n");
    factors.into_iter().map(row).collect()
}

/// A peak at one of every tenth position.
fn peak(name: &str, positions: std::ops::Range<usize>, top: usize) -> String {
    rows(name, positions.step_by(10).map(|at| (at, if at == top { 30.0 } else { -1.0 })))
}

fn enumerated(a: &[f64], b: &[f64], [p1, p2, p12]: [f64; 3]) -> Vec<f64> {
    let mut odds = [1.0, 0.0, 0.0, 0.0, 0.0];
    for first in 0..a.len() {
        odds[1] += p1 * a[first].exp();
        odds[2] += p2 * b[first].exp();
        for (second, factor) in b.iter().enumerate() {
            let (hypothesis, prior) = if first == second { (4, p12) } else { (3, p1 * p2) };
            odds[hypothesis] += prior * (a[first] + factor).exp();
        }
    }
    odds.iter().map(|it| it / odds.iter().sum::<f64>()).collect()
}

#[test]
fn every_pair_of_traits_has_the_probabilities_of_an_enumeration() {
    let (sandbox, mut random) = (Sandbox::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    let mut draw = |_| {
        let mut factors = Vec::from_iter((0..30).map(|_| random.random_range(-2.0..4.0)));
        factors[random.random_range(0..3)] = random.random_range(4.0..14.0);
        factors
    };
    let factors: Vec<_> = (0..8).map(&mut draw).collect();
    let locus =
        |(name, own): (usize, &Vec<f64>)| rows(&name.to_string(), (1..).zip(own.iter().copied()));
    sandbox.write(
        "all.tsv",
        HEADER.to_owned() + &String::from_iter(factors.iter().enumerate().map(locus)),
    );
    sandbox.ok("coloc all.tsv --p1 0.002 --p2 0.001 --p12 0.0001 --out out");

    let table = sandbox.table("out/coloc.tsv");
    assert_eq!(
        table.header[..10].join(" "),
        "trait_a signal_a trait_b signal_b variants h0 h1 h2 h3 h4"
    );
    assert_eq!(table.rows.len(), 8 * 7 / 2);
    for row in &table.rows {
        let [a, b] = [0, 2].map(|column| &factors[row[column].parse::<usize>().unwrap()]);
        let found: Vec<f64> = row[5..10].iter().map(|it| it.parse().unwrap()).collect();
        assert_close(&found, &enumerated(a, b, [0.002, 0.001, 0.0001]), 1e-6);
        let best = (0..30).max_by(|&i, &j| (a[i] + b[i]).total_cmp(&(a[j] + b[j]))).unwrap();
        assert_eq!(row[10], format!("chr1_{}_A_G", best + 1));
    }
    assert!(
        ["shared", "distinct", "unclear"].iter().all(|it| table.column("verdict").contains(it))
    );
}

#[test]
fn variants_match_on_position_and_alleles_however_they_are_written() {
    let sandbox = Sandbox::new();
    let ours = rows("ours", [(10, 2.0), (20, 3.0), (30, 1.0), (40, 1.0)])
        + "ours\tr\tchr1_50_A_AT\t1\t50\t25\t0\nours\tr\tchr1_50_AT_A\t1\t50\t1\t0\n";
    sandbox.write("ours.tsv", HEADER.to_owned() + &ours);
    let theirs = "position,chromosome,variant,region,molecular_trait_id,lbf_variable1,lbf_variable2\r\n\
        50,chr01,1:50:AT:A,x,theirs,0,NA\r\n50,chr01,1:50:A:AT,x,theirs,20,NA\r\n\
        40,chr01,1:40:A:C,x,theirs,1,NA\r\n30,chr01,1:30:c:t,x,theirs,1,NA\r\n\
        20,chr01,1:20:G:A,x,theirs,1,NA\r\n10,chr2,2:10:A:G,x,theirs,1,NA\r\n";
    sandbox.write("theirs.csv", theirs);
    sandbox.ok("coloc ours.tsv theirs.csv --out out");
    let table = sandbox.table("out/coloc.tsv");
    assert_eq!(table.column("variants"), ["4"]);
    assert_eq!(
        (table.column("verdict"), table.column("shared_variant")),
        (vec!["shared"], vec!["chr1_50_A_AT"])
    );
}

#[test]
fn a_pair_is_not_judged_where_one_lacks_the_others_variant() {
    let sandbox = Sandbox::new();
    sandbox.write("ours.tsv", HEADER.to_owned() + &peak("ours", 100..500, 300));
    let others = [
        peak("lacking", 100..500, 200).replace("chr1_300_A_G", "chr1_300_A_C"),
        peak("beside", 250..900, 800),
        peak("touching", 450..900, 800),
        peak("far", 2000..3000, 2500),
    ];
    sandbox.write("theirs.tsv", HEADER.to_owned() + &others.concat());
    let said = sandbox.ok("coloc ours.tsv theirs.tsv --out out");
    let table = sandbox.table("out/coloc.tsv");
    assert_eq!(table.column("trait_b"), ["lacking", "beside"]);
    assert_eq!(
        (table.column("verdict"), table.column("h4")),
        (vec!["too_few_variants", "apart"], vec!["NA"; 2])
    );
    for text in [said.stderr, sandbox.text("out/summary.json"), sandbox.text("out/report.html")] {
        assert!(text.contains("1 of 2 pairs of signals share too few variants"), "{text}");
    }
}

#[test]
fn a_table_that_could_be_misread_is_refused() {
    let (sandbox, good) = (Sandbox::new(), peak("a", 100..200, 150));
    let faults = [
        (
            good.clone() + &peak("b", 100..200, 150) + &peak("a", 300..400, 350),
            "line 22: the rows of \"a\" go on",
        ),
        (good.replace("chr1_120_A_G", "rs7"), "line 4: \"rs7\" in column \"variant\""),
        (
            good.replace("\t30\t", "\tNA\t"),
            "line 7: column \"lbf_variable1\" has a value for only some",
        ),
        (good.replace("\t30\t0", ""), "line 7: the number of columns is 5"),
    ];
    for (rows, message) in faults {
        sandbox.write("bad.tsv", HEADER.to_owned() + &rows);
        let said = sandbox.refused("coloc bad.tsv --out out");
        assert!(said.contains(message), "{said}");
    }
    sandbox.write("bad.tsv", "variant\tpip\nrs1\t0.5\n");
    assert!(sandbox.refused("coloc bad.tsv --out out").contains("not a table of Bayes factors"));
    sandbox.write("good.tsv", HEADER.to_owned() + &good);
    assert!(sandbox.refused("coloc good.tsv --memory 1K --out out").contains("--memory"));
    assert_eq!(sandbox.list(""), ["bad.tsv", "good.tsv"]);
}
