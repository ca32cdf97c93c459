//! Small, seeded versions of the studies in docs/validation.md, scored by the same code and held to the same bounds.
// The benchmark uses the rest of its modules.
#![allow(dead_code)]

#[path = "../../benches/studies/bounds.rs"]
mod bounds;
#[path = "../../benches/common/mod.rs"]
mod common;
#[path = "../../benches/studies/competitor.rs"]
mod competitor;
#[path = "../../benches/studies/designs.rs"]
mod designs;
#[path = "../../benches/studies/glm.rs"]
mod glm;
#[path = "../../benches/studies/lab.rs"]
mod lab;
#[path = "../../benches/studies/relatedness.rs"]
mod relatedness;
#[path = "../../benches/studies/score.rs"]
mod score;
#[path = "../../benches/studies/susie.rs"]
mod susie;
#[path = "../../benches/studies/truth.rs"]
mod truth;

mod scoring;

use tempfile::TempDir;

use crate::{
    bounds::{CAUSAL, NULL, STUDY_1, Verdict, annotations, beats, judge, no_worse},
    competitor::WINDOWS,
    designs::{ANNOTATED, Cohort, Design, RARE_VARIANTS, Source, repeated},
    lab::{Lab, Method},
    score::{F1, Score},
    truth::Truth,
};

const FIRST_STUDY: Cohort = Cohort {
    name: "first",
    source: Source::Coalescent,
    arguments: "--samples 2772 --variants 2000 --genome-mb 60 --families 100 --populations 3",
};
const ARRAY: Cohort = Cohort {
    name: "array",
    source: Source::Coalescent,
    arguments: "--samples 1200 --variants 2000 --genome-mb 40 --families 50 --populations 3 --fst 0.02",
};
const SEQUENCED: Cohort = Cohort {
    name: "sequenced",
    source: Source::Coalescent,
    arguments: "--samples 3000 --variants 1500 --genome-mb 30 --spectrum sequence --maf 0.003",
};

fn lab(cache: &TempDir) -> Lab {
    Lab {
        cache: cache.path().into(),
        examples: Default::default(),
        binary: env!("CARGO_BIN_EXE_fineloci").into(),
        threads: 1,
        seed: 1,
        keep: false,
        share_kinship: false,
    }
}

fn scores(designs: &[Design], method: Method) -> Vec<Score> {
    let cache = TempDir::new().unwrap();
    let (lab, mut scores) = (lab(&cache), Vec::new());
    for design in designs {
        for number in 1..=design.replicates {
            let replicate = lab.replicate(design, number).unwrap();
            let answer = lab.fine_map(design, &replicate, method).unwrap();
            scores.push(Score::new(&answer, &Truth::of(&replicate).unwrap()).unwrap());
        }
    }
    scores
}

#[track_caller]
fn assert_met(verdicts: Vec<Verdict>, scores: &[Score]) {
    let faults: Vec<_> = scores.iter().map(|score| &score.faults).collect();
    for verdict in verdicts {
        let Verdict { what, estimate, limit } = &verdict;
        assert!(verdict.is_met(), "{what} is {estimate}, not {limit}; by trait: {faults:#?}");
    }
}

#[track_caller]
fn assert_calibrated(designs: &[Design]) {
    let scores = scores(designs, Method::Calibrated);
    assert_met(judge(&CAUSAL, &scores), &scores);
}

#[test]
fn the_first_study_meets_its_bounds() {
    let design = |(name, effects)| {
        Design::new(name, FIRST_STUDY, 4, &format!("{} --fixed-signs", repeated(effects, 5)))
    };
    let designs =
        [("a", "1.2,0.3x3"), ("b", "1.6,0.4x3"), ("c", "2,0.5x3"), ("d", "2.4,0.6x3")].map(design);
    let scores = scores(&designs, Method::Calibrated);
    assert_met(judge(&[&STUDY_1[..], &CAUSAL].concat(), &scores), &scores);
}

#[test]
fn the_default_rule_is_no_worse_than_the_published_one() {
    let designs = [Design::new("rules", ARRAY, 3, "--effects 1.2,0.6,1.2,0.6")];
    let (ours, published) =
        (scores(&designs, Method::Calibrated), scores(&designs, Method::Published));
    assert_met(vec![no_worse(F1, "published", &ours, &published)], &ours);
}

#[test]
#[ignore = "needs gemma and r-cran-susier"]
fn more_loci_are_found_than_by_gemma_and_susie() {
    let design = Design::new("rival", ARRAY, 4, &repeated("2.4,0.6x3", 5));
    let cache = TempDir::new().unwrap();
    let (lab, mut ours, mut theirs) = (lab(&cache), Vec::new(), [Vec::new(), Vec::new()]);
    for number in 1..=design.replicates {
        let replicate = lab.replicate(&design, number).unwrap();
        let truth = Truth::of(&replicate).unwrap();
        let score = |answer| Score::new(&answer, &truth).unwrap();
        ours.push(score(lab.fine_map(&design, &replicate, Method::Calibrated).unwrap()));
        let answers = lab.compete(&replicate, &truth).unwrap();
        theirs.iter_mut().zip(answers).for_each(|(scores, answer)| scores.push(score(answer)));
    }
    for ((rival, _), theirs) in WINDOWS.iter().zip(&theirs) {
        assert!(theirs.iter().all(|score| score.loci_found > 0.), "{rival} found nothing");
        assert_met(beats(rival, &ours, theirs), &ours);
    }
}

#[test]
fn an_annotation_helps_and_a_shuffled_one_does_no_harm() {
    let designs = [Design::new("annotated", ARRAY, 4, &format!("--effects 0.8x12 {ANNOTATED}"))];
    let [plain, annotated, shuffled] =
        [Method::Calibrated, Method::Annotated, Method::Shuffled].map(|it| scores(&designs, it));
    assert_met(annotations(&plain, &annotated, &shuffled), &[annotated, shuffled].concat());
}

#[test]
fn linked_variants_are_told_apart() {
    assert_calibrated(&[
        Design::new("same", ARRAY, 3, "--per-locus 2 --effects 0.8x8"),
        Design::new("opposed", ARRAY, 3, "--per-locus 2 --opposed --effects 1.6x8"),
    ]);
}

#[test]
fn sparse_and_overdispersed_counts_are_calibrated() {
    assert_calibrated(&[
        Design::new("sparse", ARRAY, 3, "--family count --mean-count 0.2 --causal 3 --strength 10"),
        Design::new(
            "wide",
            ARRAY,
            3,
            "--family count --mean-count 5 --overdispersion 3 --causal 4",
        ),
    ]);
}

#[test]
fn rare_variants_are_found_among_few_cases() {
    let arguments =
        "--prevalence 0.01 --causal-maf 0.005 --causal-max-maf 0.015 --fixed-signs --effects 4x2";
    assert_calibrated(&[Design::new("rare", SEQUENCED, 3, arguments).analysed(RARE_VARIANTS)]);
}

#[test]
fn stratification_gives_no_false_loci() {
    assert_calibrated(&[Design::new(
        "strata",
        ARRAY,
        4,
        "--population-effect 2 --causal 4 --strength 12",
    )]);
}

#[test]
fn traits_with_no_causal_variant_give_no_signal() {
    let designs = [
        Design::new("binary", ARRAY, 7, "--causal 0"),
        Design::new("count", ARRAY, 6, "--causal 0 --family count"),
        Design::new("rare", SEQUENCED, 7, "--causal 0 --prevalence 0.01").analysed(RARE_VARIANTS),
    ];
    let scores = scores(&designs, Method::Calibrated);
    assert_met(judge(&NULL, &scores), &scores);
}
