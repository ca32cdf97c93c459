//! Score tests of variants, and the tails and estimates that go beyond them, on the workers.

use fineloci_finemap::{Statistic, VariantIndex};
use fineloci_stats::{ScoreModel, firth::Refitted};
use fineloci_tasks::{Broadcast, FirthFit, Phase, Saddlepoint, ScoreTest, Screen};

use super::{Genome, products::SHORT_LIST};
use crate::{Result, work::Work};

/// Each test is a few passes over everyone, so even a short list is worth sharing out.
fn in_tasks<T>(tests: &[T]) -> impl Iterator<Item = &[T]> {
    tests.chunks(tests.len().div_ceil(16).clamp(16, 256))
}

impl Genome {
    /// Every variant's statistic, as a step of its own.
    pub(crate) fn screen(
        &self,
        work: &Work,
        step: &str,
        projector: &Broadcast,
    ) -> Result<Vec<Statistic>> {
        let tasks = self.shard_rows().map(|rows| Screen { rows });
        Ok(work.pass(Phase::Screen, step, &[&self.source, projector], tasks)?.concat())
    }

    pub(crate) fn scores(
        &self,
        work: &Work,
        variants: &[VariantIndex],
        projector: &Broadcast,
    ) -> Result<Vec<Statistic>> {
        let tasks = variants.chunks(SHORT_LIST).map(|it| Screen { rows: self.rows_of(it) });
        Ok(work.map(&[&self.source, projector], tasks)?.concat())
    }

    /// The z that each test's saddlepoint tail amounts to. With no model, scores are normal.
    pub(crate) fn saddlepoints(
        &self,
        work: &Work,
        model: impl FnOnce() -> Result<Option<ScoreModel>>,
        tests: &[ScoreTest],
    ) -> Result<Vec<f64>> {
        if tests.is_empty() {
            return Ok(Vec::new());
        }
        let Some(model) = model()? else { return Ok(tests.iter().map(|test| test.z).collect()) };
        let tasks = in_tasks(tests).map(|it| Saddlepoint { tests: it.to_vec() });
        Ok(work.map(&[&self.source, &Broadcast::new(model)], tasks)?.concat())
    }

    /// Each variant's z: by its saddlepoint beyond `threshold`, and as it is given within it.
    pub(crate) fn corrected_z(
        &self,
        work: &Work,
        model: impl FnOnce() -> Result<Option<ScoreModel>>,
        normal: impl Iterator<Item = (VariantIndex, f64)>,
        threshold: f64,
    ) -> Result<Vec<f64>> {
        let (mut all, mut tests) = (Vec::new(), Vec::new());
        for (variant, z) in normal {
            all.push(z);
            tests.extend(
                (z.abs() > threshold)
                    .then(|| ScoreTest { terms: vec![(self.rows[variant], 1.0)], z }),
            );
        }
        let beyond = all.iter_mut().filter(|z| z.abs() > threshold);
        beyond.zip(self.saddlepoints(work, model, &tests)?).for_each(|(z, true_z)| *z = true_z);
        Ok(all)
    }

    /// Firth's fit of each variant, which comes with its statistic.
    pub(crate) fn firth_fits(
        &self,
        work: &Work,
        model: ScoreModel,
        variants: &[(VariantIndex, Statistic)],
    ) -> Result<Vec<Refitted>> {
        let tasks = in_tasks(variants).map(|variants| FirthFit {
            statistics: variants
                .iter()
                .map(|&(it, statistic)| (self.rows[it], statistic))
                .collect(),
        });
        Ok(work.map(&[&self.source, &Broadcast::new(model)], tasks)?.concat())
    }
}
