//! `score_weights.tsv.gz`, which `run` writes for `score`, and that command's `scores.tsv`.

use std::path::Path;

use fineloci_analysis::{FineMap, Genome, Polygenic};

use super::{
    bgzf,
    row::{Row, header},
};
use crate::{Error, error::write_file};

pub const WEIGHTS: &str = "score_weights.tsv.gz";

/// The leads' effects and the kinship variants', summed where a variant is both.
pub fn write_score_weights(genome: &Genome, found: &FineMap, folder: &Path) -> Result<(), Error> {
    let leads = found.signals.iter().map(|it| (genome.variant(it.lead.variant), it.beta));
    let polygenic = found.polygenic.iter().flat_map(|Polygenic { files, effects }| {
        effects.iter().map(|&(row, effect)| (files.variant(row), effect))
    });
    let mut rows = Vec::from_iter(polygenic.chain(leads));
    rows.sort_by_key(|(it, _)| (it.chromosome, it.position, it.id));
    rows.dedup_by(|(later, weight), (earlier, sum)| {
        let is_same = later.id == earlier.id
            && later.position == earlier.position
            && later.alleles() == earlier.alleles();
        *sum += if is_same { *weight } else { 0.0 };
        is_same
    });
    bgzf::write(&folder.join(WEIGHTS), Row::WEIGHT, &rows, |(variant, weight), text| {
        Row::new(text).weight(variant, weight);
    })
}

pub fn write_scores(
    samples: &[(String, String)],
    scores: &[f64],
    folder: &Path,
) -> Result<(), Error> {
    let mut table = header("FID IID score");
    for ((family, person), &score) in samples.iter().zip(scores) {
        Row::new(&mut table).text(family).text(person).number(score);
    }
    write_file(folder, "scores.tsv", &table)
}
