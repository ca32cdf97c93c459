//! Drops the variants whose calls are missing by trait.
//!
//! If a cluster of calls fails among cases alone, the calls that are left differ between cases and
//! controls, and no way of filling in the rest can be trusted to undo that.

use fineloci_cohort::Phenotype;
use fineloci_finemap::VariantIndex;
use fineloci_stats::{
    Policy,
    missingness::{Missing, by_trait},
};
use fineloci_tables::some_of;
use fineloci_tasks::{Broadcast, MissingSums, Phase, Weights};
use ndarray::{Array1, ArrayView2, Axis, aview1};

use crate::{Genome, Result, covariates::PlainModel, work::Work};

const REASON: &str = "calls missing by trait";

/// Returns their IDs, in the genome's order.
pub fn drop_missing_by_trait(
    work: &Work,
    genome: &mut Genome,
    covariates: ArrayView2<f64>,
    phenotype: &Phenotype,
) -> Result<Vec<String>> {
    if genome.counts.iter().all(|counts| counts.missing == 0) {
        return Ok(Vec::new());
    }
    let mut rows = work.step("missing calls", || {
        work.enter(Phase::Fit);
        let variants = find(work, genome, &PlainModel::new(phenotype, covariates)?)?;
        Ok(genome.rows_of(&variants))
    })?;
    let ids: Vec<_> = rows.iter().map(|&row| genome.files.variant(row).id.to_owned()).collect();
    if !rows.is_empty() {
        work.progress().note(&format!(
            "{} variants are dropped, since who lacks their calls depends on the trait: {}",
            rows.len(),
            some_of(&ids, 3)
        ));
        rows.sort_unstable();
        genome.retain(|row, _| rows.binary_search(&row).ok().map(|_| REASON));
    }
    Ok(ids)
}

fn find(work: &Work, genome: &Genome, model: &PlainModel) -> Result<Vec<VariantIndex>> {
    let (residuals, replicates) = by_line(&model.scores(), &genome.files.sample_rows);
    let has_gaps = |&variant: &VariantIndex| genome.counts[variant].missing > 0;
    let parts: Vec<Vec<_>> = genome
        .shards
        .iter()
        .map(|shard| VariantIndex::each(shard.clone()).filter(has_gaps).collect())
        .collect();
    let tasks = parts.iter().filter(|it| !it.is_empty());
    // Everyone's calls are read where they lie, and some people's must be copied.
    let (source, weights) = match work.seat {
        Some(seat) => {
            let padded = seat.padded(aview1(&residuals).insert_axis(Axis(0)));
            (seat.source(), padded.into_iter().collect())
        }
        None => (&genome.source, residuals.clone()),
    };
    let sums = work.pass(
        Phase::Count,
        "testing missing calls",
        &[source, &Broadcast::new(Weights(weights))],
        tasks.map(|variants| MissingSums { rows: genome.rows_of(variants) }),
    )?;
    let (variants, sums) = (parts.concat(), sums.concat());
    let missing = |(&variant, sum): (&VariantIndex, &f64)| {
        let rows = f64::from(genome.counts[variant].missing);
        Missing { people: (rows / replicates).max(1.0), mean_residual: sum / rows }
    };
    let missing: Vec<_> = variants.iter().zip(&sums).map(missing).collect();
    let found = by_trait(&residuals, &missing, genome.rows.len());

    let suspects: Vec<_> = found.iter().map(|&(place, _)| variants[place]).collect();
    let statistics = genome.scores(work, &suspects, &model.projector())?;
    let may_be_false = |&at: &usize| {
        let ((place, chi_square), statistic) = (found[at], statistics[at]);
        let is_chance = chi_square + statistic.z().powi(2) < Policy::SIGNIFICANT_CHI_SQUARE;
        // A causal variant's heterozygotes may be hard to call, and then its missing calls follow the trait too.
        let left = (statistic.score.abs() - 2.0 * sums[place].abs()).max(0.0);
        !is_chance && left * left <= Policy::SIGNIFICANT_CHI_SQUARE * statistic.variance
    };
    Ok((0..suspects.len()).filter(may_be_false).map(|at| suspects[at]).collect())
}

/// Gives each row its line's mean, since replicates lack a call together. Also returns the rows of a mean line.
fn by_line(scores: &Array1<f64>, rows: &[u32]) -> (Vec<f64>, f64) {
    let (mut means, mut lines) = (Vec::with_capacity(rows.len()), 0);
    for line in rows.chunk_by(|a, b| a == b) {
        let places = means.len()..means.len() + line.len();
        let total: f64 = places.clone().map(|place| scores[place]).sum();
        means.resize(places.end, total / line.len() as f64);
        lines += 1;
    }
    (means, rows.len() as f64 / f64::from(lines))
}
