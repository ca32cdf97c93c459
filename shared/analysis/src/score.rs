//! Polygenic scores: `sum over variants of weight × copies of its effect allele`.
//!
//! A missing call counts as the mean of the people who are scored, as in PLINK.

use std::collections::BTreeMap;

use fineloci_cohort::Cohort;
use fineloci_genotypes::GenotypeError;
use fineloci_stats::Policy;
use fineloci_tables::{Loss, Weight};
use fineloci_tasks::{CentredScores, FileRow, Phase, ScorePeople};
use indexmap::IndexMap;
use serde::Serialize;

use crate::{
    Refusal, Result, VariantCounts,
    genome::{source_for_tasks, tasks_for},
    work::Work,
};

pub struct Scores {
    pub scores: Vec<f64>,
    pub matching: Matching,
}

/// What became of the weights that are not 0.
#[derive(Serialize)]
pub struct Matching {
    weights: usize,
    matched: usize,
    /// Those of `matched` whose effect allele is the genotypes' other one, and those on the other strand.
    swapped: usize,
    flipped: usize,
    match_rate: f64,
    /// Of the squared weights.
    lost_weight: f64,
    lost: IndexMap<&'static str, Lost>,
}

#[derive(Default, Serialize)]
struct Lost {
    variants: usize,
    weight: f64,
}

fn reason(loss: Loss) -> &'static str {
    match loss {
        Loss::Absent => "not in the genotypes",
        Loss::OtherAlleles => "other alleles at its position",
        Loss::UnknownStrand => "A/T or C/G, where strands differ",
        Loss::LeftOut => "--chr, --range, --extract or --exclude",
        Loss::NoCalls => "no one has a call",
    }
}

impl Matching {
    fn new(weights: &[Weight]) -> Self {
        let squares: f64 = weights.iter().map(|it| it.value * it.value).sum();
        let mut lost = BTreeMap::<_, Lost>::new();
        for Weight { value, found, .. } in weights {
            if let Err(loss) = found {
                let entry = lost.entry(*loss).or_default();
                (entry.variants, entry.weight) =
                    (entry.variants + 1, entry.weight + value * value / squares);
            }
        }
        let found = || weights.iter().filter_map(|it| Some(it.found.ok()?.1));
        Self {
            weights: weights.len(),
            matched: found().count(),
            swapped: found().filter(|it| it.is_swapped).count(),
            flipped: found().filter(|it| it.is_flipped).count(),
            match_rate: found().count() as f64 / weights.len() as f64,
            lost_weight: lost.values().fold(0.0, |sum, it| sum + it.weight),
            lost: lost.into_iter().map(|(loss, lost)| (reason(loss), lost)).collect(),
        }
    }

    fn losses(&self) -> String {
        Vec::from_iter(self.lost.iter().map(|(reason, it)| format!("{} ({reason})", it.variants)))
            .join(", ")
    }
}

pub fn run(work: &Work, cohort: &Cohort) -> Result<(VariantCounts, Scores)> {
    let (files, mut weights) = (&cohort.genotypes, cohort.weights.to_vec());
    let mut terms: Vec<_> =
        weights.iter_mut().filter_map(|it| Some((it.found.ok()?, it))).collect();
    terms.sort_by_key(|((row, _), _)| *row);
    let source =
        files.broadcast(source_for_tasks(work, &files.genotypes(&files.sample_rows)?, "genotypes"));
    // A reader passes over the rows between, so they count too.
    let spanned = terms.first().zip(terms.last()).map_or(0, |(first, last)| last.0.0 - first.0.0);
    let each =
        terms.len().div_ceil(tasks_for(spanned as usize + 1, cohort.samples.len()).max(1)).max(1);
    let tasks = terms.chunks(each).map(|terms| {
        let signed = terms.iter().map(|((row, orientation), it)| {
            (FileRow(*row), if orientation.is_swapped { -it.value } else { it.value })
        });
        let (rows, weights) = signed.unzip();
        ScorePeople { rows, weights }
    });
    let parts = work.pass(Phase::Screen, "scoring", &[&source], tasks)?;

    let (mut scores, mut mean_score) = (vec![0.0; cohort.samples.len()], 0.0);
    for (terms, part) in terms.chunks_mut(each).zip(parts) {
        let CentredScores { sums, means } = part.map_err(GenotypeError::Damaged)?;
        scores.iter_mut().zip(sums).for_each(|(score, sum)| *score += f64::from(sum));
        for (((_, orientation), weight), mean) in terms.iter_mut().zip(means) {
            match mean {
                Some(mean) if orientation.is_swapped => mean_score += weight.value * (2.0 - mean),
                Some(mean) => mean_score += weight.value * mean,
                None => weight.found = Err(Loss::NoCalls),
            }
        }
    }
    scores.iter_mut().for_each(|score| *score += mean_score);

    let matching = Matching::new(&weights);
    if matching.matched == 0 {
        return Err(
            Refusal::NoVariants { path: files.name.clone(), dropped: matching.losses() }.into()
        );
    } else if matching.lost_weight > Policy::MAX_LOST_WEIGHT {
        let (percent, losses) = (100.0 * matching.lost_weight, matching.losses());
        work.progress().warn(&format!(
            "{percent:.0}% of the weight is lost, so the scores will predict less well: {losses}"
        ));
    }
    let dropped_variants =
        matching.lost.iter().map(|(&reason, it)| (reason, it.variants)).collect();
    let counts =
        VariantCounts { variants: matching.matched, dropped_variants, kinship_variants: 0 };
    Ok((counts, Scores { scores, matching }))
}
