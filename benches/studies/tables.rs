//! The Markdown that the studies print.

use crate::{
    Study,
    bounds::{self, Verdict},
    competitor::WINDOWS,
    lab::Method,
    score::*,
};

const VARIANTS: &[Measure] = &[FOUND, OTHER, FDR, EXPECTED_FDR, F1, UNCONVERGED, SECONDS];
const SETS: &[Measure] =
    &[LOCI, FALSE_LOCI, FALSE_SHARE, COVERAGE, SET_SIZE, CONFIDENT, STRONG_LOCI, STRONG_FOUND];
const NULLS: &[Measure] = &[ANY_SIGNAL, FALSE_LOCI, UNCONVERGED, SECONDS];
const RIVALS: &[Measure] =
    &[FOUND, OTHER, FDR, F1, LOCI, FALSE_LOCI, COVERAGE, SET_SIZE, CONFIDENT, SECONDS];

/// A design, a method, and its scores.
pub type Row<'a, S = Score> = (&'a str, &'a str, &'a [S]);

fn table(title: &str, headings: &[&str], rows: Vec<Vec<String>>) {
    if !rows.is_empty() {
        println!(
            "\n### {title}\n\n| {} |\n|{}",
            headings.join(" | "),
            "---|".repeat(headings.len())
        );
        rows.iter().for_each(|cells| println!("| {} |", cells.join(" | ")));
    }
}

pub fn figures<'a, S: 'a>(
    title: &str,
    measures: &[Measure<S>],
    rows: impl Iterator<Item = Row<'a, S>>,
) {
    let headings: Vec<_> = ["Design", "Method", "Traits"]
        .into_iter()
        .chain(measures.iter().map(|measure| measure.name))
        .collect();
    let cells = |(design, method, scores): Row<S>| {
        let figures =
            measures.iter().map(|measure| format!("{:.*}", measure.digits, measure.over(scores)));
        [design.into(), method.into(), scores.len().to_string()]
            .into_iter()
            .chain(figures)
            .collect()
    };
    table(title, &headings, rows.filter(|row| !row.2.is_empty()).map(cells).collect());
}

impl Study {
    fn is_null(&self) -> bool {
        self.calibrated.iter().all(|score| score.causal == 0.)
    }

    /// Each of fineloci's methods on the first `traits`.
    fn rules(&self, traits: usize) -> [Row<'_>; 4] {
        [
            (Method::Calibrated, &self.calibrated),
            (Method::Published, &self.published),
            (Method::Annotated, &self.annotated),
            (Method::Shuffled, &self.shuffled),
        ]
        .map(|(method, scores)| (self.name, method.name(), &scores[..traits.min(scores.len())]))
    }

    fn rivals(&self) -> impl Iterator<Item = Row<'_>> {
        let theirs = WINDOWS
            .iter()
            .zip(&self.competitor)
            .map(|(window, scores)| (self.name, window.0, &scores[..]));
        self.rules(self.competitor[0].len()).into_iter().chain(theirs)
    }
}

pub fn print(studies: &[Study]) {
    let rows = |null| {
        studies
            .iter()
            .filter(move |study| study.is_null() == null)
            .flat_map(|study| study.rules(usize::MAX))
    };
    figures("Variants", VARIANTS, rows(false));
    figures("Loci and credible sets", SETS, rows(false));
    figures("No causal variant", NULLS, rows(true));
    figures(
        "Beside GEMMA and SuSiE-RSS, on the same traits",
        RIVALS,
        studies.iter().flat_map(Study::rivals),
    );
}

/// Each verdict comes with the designs that it is about.
pub fn print_verdicts(verdicts: &[(&str, Verdict)]) {
    let cells = |(scope, verdict): &(&str, Verdict)| {
        let word = if verdict.is_met() { "met" } else { "**missed**" };
        vec![
            scope.to_string(),
            verdict.what.clone(),
            verdict.estimate.to_string(),
            verdict.limit.to_string(),
            word.into(),
        ]
    };
    table(
        "Bounds",
        &["Design", "Measure", "Figure", "Bound", "Verdict"],
        verdicts.iter().map(cells).collect(),
    );
    let met = verdicts.iter().filter(|(_, verdict)| verdict.is_met()).count();
    if !verdicts.is_empty() {
        println!("\n{met} of {} bounds are met.", verdicts.len());
    }
}

pub fn verdicts(studies: &[Study]) -> Vec<(&str, Verdict)> {
    let pooled = |scores: &dyn Fn(&Study) -> &[Score]| {
        studies.iter().flat_map(scores).cloned().collect::<Vec<_>>()
    };
    let mut verdicts = Vec::new();
    let mut add = |scope, more: Vec<Verdict>| {
        verdicts.extend(more.into_iter().map(|verdict| (scope, verdict)))
    };

    for scope in ["study1", "typed"] {
        let sizes = || studies.iter().filter(|study| study.name.starts_with(scope));
        if sizes().count() < 4 {
            continue;
        }
        let ours: Vec<_> = sizes().flat_map(|study| study.calibrated.clone()).collect();
        add(scope, bounds::judge(&bounds::STUDY_1, &ours));
        let pairs = sizes().flat_map(|study| study.calibrated.iter().zip(&study.published));
        let (ours, theirs): (Vec<_>, Vec<_>) = pairs.map(|(a, b)| (a.clone(), b.clone())).unzip();
        if !theirs.is_empty() {
            add(scope, vec![bounds::no_worse(F1, "published", &ours, &theirs)]);
        }
    }
    for study in studies {
        add(
            study.name,
            bounds::judge(
                if study.is_null() { &bounds::NULL } else { &bounds::CAUSAL },
                &study.calibrated,
            ),
        );
        if !study.annotated.is_empty() {
            add(
                study.name,
                bounds::annotations(&study.calibrated, &study.annotated, &study.shuffled),
            );
        }
    }
    let nulls = pooled(&|study| if study.is_null() { &study.calibrated } else { &[] });
    if !nulls.is_empty() {
        add("all nulls", bounds::judge(&bounds::NULL, &nulls));
    }
    let ours = pooled(&|study| &study.calibrated[..study.competitor[0].len()]);
    for (index, (rival, _)) in WINDOWS.iter().enumerate().filter(|_| !ours.is_empty()) {
        let theirs = pooled(&|study| &study.competitor[index]);
        add("all compared", bounds::beats(rival, &ours, &theirs));
    }
    verdicts
}
