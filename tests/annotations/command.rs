//! The flags, with real processes.

use crate::{
    assert_has,
    common::{COHORT, Sandbox},
    gzip,
};

fn annotated() -> Sandbox {
    Sandbox::simulated(
        "--family gaussian --samples 600 --variants 1200 --chromosomes 2 --genome-mb 40 \
         --causal 8 --kappa 0 --annotated 24 --annotated-causal 1",
    )
}

fn arguments(analysis: &str, flags: &str) -> String {
    format!("{analysis} {COHORT} --family gaussian {flags}")
}

#[test]
fn both_analyses_find_the_enrichment_and_report_its_name_as_text() {
    let sandbox = annotated();
    let name = "<script>alert(1)</script>";
    sandbox.write("named.annot", sandbox.text("sim/annotated.annot").replace("annotated", name));
    for analysis in ["run", "effects"] {
        let flags = format!("--annot named.annot sim/shuffled.annot --out {analysis}");
        let log = sandbox.ok(&arguments(analysis, &flags)).stderr;
        assert_has(
            &log,
            &["named.annot: 1200 rows match 1200 of 1200 variants", "shuffled (2.0%)"],
        );
        let summary = sandbox.json(&format!("{analysis}/summary.json"));
        let [real, chance] = [0, 1].map(|index| &summary["enrichments"][index]);
        assert_eq!([&real["name"], &chance["name"]], [name, "shuffled"]);
        assert!(real["lower"].as_f64() > Some(5.0), "{real}");
        assert!(chance["lower"].as_f64() < Some(1.0), "{chance}");
        let page = sandbox.text(&format!("{analysis}/report.html"));
        assert_has(&page, &["id=\"enrichment\"", "&lt;script&gt;", "--annot named.annot"]);
        assert_eq!(page.matches("<script").count(), 1, "only the page's own");
    }
}

#[test]
fn every_format_of_one_annotation_gives_the_same_result() {
    let sandbox = annotated();
    let (mut bed, mut thin) = (String::new(), ["ANNOT\n"; 2].map(String::from));
    for row in sandbox.table("sim/annotated.annot").rows {
        let [chromosome, position, is_in] = [0, 1, 4].map(|it| row[it].parse::<usize>().unwrap());
        thin[chromosome - 1] += &format!("{is_in}\n");
        bed += &format!("chr{chromosome}\t{}\t{position}\n", position - is_in);
    }
    sandbox.write("annotated.bed", bed);
    sandbox.write("annotated.1.annot.gz", gzip(&thin[0]));
    sandbox.write("annotated.2.annot", &thin[1]);
    let results = ["sim/annotated.annot", "annotated.bed", "annotated."].map(|files| {
        sandbox.ok(&arguments("run", &format!("--annot {files} --out run --overwrite")));
        (
            sandbox.text("run/credible_sets.tsv"),
            sandbox.json("run/summary.json")["enrichments"].take(),
        )
    });
    assert!(results[0].1.is_array() && results.iter().all(|it| *it == results[0]));
}

#[test]
fn an_earlier_result_serves_as_a_prior_and_is_never_overwritten() {
    let sandbox = annotated();
    sandbox.ok(&arguments("run", "--out first"));
    let log = sandbox.ok(&arguments("effects", "--prior first --out second")).stderr;
    let rows = sandbox.table("first/credible_sets.tsv").rows.len();
    assert_has(
        &log,
        &[&format!("first/credible_sets.tsv: probabilities in pip; {rows} rows match")],
    );
    let log = sandbox.ok(&arguments("run", "--prior second --out third")).stderr;
    assert_has(&log, &["second/weights.tsv: probabilities in pip"]);

    let refusal = sandbox.refused(&arguments("run", "--prior first --out first --overwrite"));
    assert_has(&refusal, &["credible_sets.tsv"]);
    assert_has(
        &sandbox.refused(&arguments("run", "--prior sim --out no")),
        &["no credible_sets.tsv"],
    );
}

#[test]
fn another_build_is_refused_before_any_work() {
    let sandbox = annotated();
    let moved = sandbox.table("sim/annotated.annot").rows.into_iter().map(|row| {
        format!("{} {} {} 1e-8\n", row[0], row[1].parse::<u32>().unwrap() + 64_620, row[2])
    });
    sandbox.write("moved.txt", "CHR BP SNP SNPVAR\n".to_owned() + &moved.collect::<String>());
    for flag in ["--annot", "--prior"] {
        let refusal = sandbox.refused(&arguments("run", &format!("{flag} moved.txt --out run")));
        assert_has(&refusal, &["moved.txt: matches only 0 of the 1200", "genome builds"]);
    }
    assert_eq!(sandbox.list(""), ["moved.txt", "sim"]);
}
