//! A screen that costs a trait one vector in its batch's pass over the genotypes.
//!
//! The pass gives each score `u = x'P y*`. A variance v is a multiple of the variant's sum of squares, or of its
//! variance in the last screen. The kinship variants a around it, each of prior variance lambda, are left
//! out by the panel's LD:
//!
//! `u + v / x'x * sum_a x'a lambda_a u_a`.
//!
//! A few windows are also screened as they would be alone. They set the multiple, and judge the whole.

use std::{collections::HashSet, ops::Range};

use fineloci_finemap::{Statistic, VariantIndex};
use fineloci_stats::Policy;
use fineloci_tasks::{OwnKinship, ScreenStretches};
use libm::exp;

use super::{Baseline, LOOSE_RUN, NullModel, Packed, sample::log_ratios};
use crate::{
    Result,
    batch::{Seat, Variants, Window},
};

struct SharedScreen<'a, 'null> {
    baseline: &'a Baseline<'null>,
    packed: &'a Packed,
    own: OwnKinship,
    seat: &'a Seat<'a>,
    /// Of the trait's variants in the panel.
    places: Vec<usize>,
}

impl Baseline<'_> {
    /// `None` if the trait has no seat, or if the result would be too far from its own screen's.
    pub(super) fn shared_screen(
        &self,
        packed: &Packed,
        own: OwnKinship,
        earlier: Option<&[Statistic]>,
    ) -> Result<Option<Vec<Statistic>>> {
        let NullModel { work, genome, .. } = self.null;
        let has_ld = |seat: &&Seat| seat.panel().has_kinship_ld && !own.reads_ld();
        let Some(seat) = work.seat.filter(|seat| !self.is_tied(own) || has_ld(seat)) else {
            return Ok(None);
        };
        let Some(places) = seat.panel().places(&genome.rows) else { return Ok(None) };
        let screen = SharedScreen { baseline: self, packed, own, seat, places };
        let tolerance = if earlier.is_some() { Policy::ROUGH_SPREAD } else { Policy::AUDIT_SPREAD };
        let sample = screen.sample()?;
        let mut statistics = screen.with_kinship_kept(earlier, &sample, tolerance / 2.0)?;
        if self.is_tied(own) {
            screen.leave_kinship_out(&mut statistics)?;
        }
        let gaps = sample.iter().map(|(it, exact)| (statistics[it.0].z() - exact.z()).powi(2));
        let gaps = Vec::from_iter(gaps.filter(|it| it.is_finite()));
        let error = (gaps.iter().sum::<f64>() / gaps.len().max(1) as f64).sqrt();
        let verdict = if error <= tolerance { "which will do" } else { "so the trait has its own" };
        work.progress()
            .detail(&format!("the batch's screen has z to within {error:.4}, {verdict}"));
        Ok((error <= tolerance).then_some(statistics))
    }
}

impl SharedScreen<'_, '_> {
    /// The trait's variants in a window.
    fn run(&self, window: &Window) -> Range<usize> {
        let before = |end: usize| self.places.partition_point(|&it| it < end);
        before(window.tested.start)..before(window.tested.end)
    }

    /// Some variants, with their statistics in the trait's own screen.
    fn sample(&self) -> Result<Vec<(VariantIndex, Statistic)>> {
        let (NullModel { work, genome, kinship, .. }, panel) =
            (self.baseline.null, self.seat.panel());
        let windows = Vec::from_iter(panel.windows.iter().filter(|it| !self.run(it).is_empty()));
        let windows =
            windows.iter().step_by(windows.len().div_ceil(Policy::AUDITED_WINDOWS).max(1));
        let usable: HashSet<_> = kinship.variants.rows.iter().collect();
        let task = |window: &&Window| {
            let around = panel.kinship_rows[window.kinship.clone()].iter();
            let around = Vec::from_iter(around.filter(|it| usable.contains(it)).copied());
            ScreenStretches(self.baseline.stretches(
                &genome.rows[self.run(window)],
                &around,
                self.own,
            ))
        };
        let exact = work.map(&self.packed.inputs(), windows.clone().map(task))?;
        Ok(windows.flat_map(|it| VariantIndex::each(self.run(it))).zip(exact.concat()).collect())
    }

    /// Variants whose variance no multiple would give have theirs computed, and so have all if the multiple
    /// varies by more than `tolerance`.
    fn with_kinship_kept(
        &self,
        earlier: Option<&[Statistic]>,
        sample: &[(VariantIndex, Statistic)],
        tolerance: f64,
    ) -> Result<Vec<Statistic>> {
        let (NullModel { work, genome, .. }, panel) = (self.baseline.null, self.seat.panel());
        let guess = |it: VariantIndex| match earlier {
            Some(earlier) => earlier[it].variance,
            None => genome.counts[it].sum_of_squares(),
        };
        // A rare variant's variance rests on the weights of its few carriers.
        let fewest_alleles = (self.packed.unevenness() / Policy::AUDIT_SPREAD).powi(2);
        let is_unusual = |it: VariantIndex| match earlier {
            Some(_) => genome.is_imputed(it),
            None => {
                panel.follows_design[self.places[it]]
                    || genome.counts[it].minor_alleles() < fewest_alleles
            }
        };
        let usual = sample.iter().filter(|it| !is_unusual(it.0));
        let (exact, guessed): (Vec<_>, Vec<_>) =
            usual.map(|&(it, exact)| (exact.variance, guess(it))).unzip();
        let (bias, spread) = log_ratios(&exact, &guessed);
        let (multiple, is_steady) =
            (exp(bias), spread <= tolerance && exact.len() >= Policy::FIRST_AUDITED);

        let (residual, error) =
            (self.baseline.fit.residual.view(), earlier.map_or(0.0, |_| tolerance / 2.0));
        let scores = self.seat.scores(work, Variants::Tested, residual, error)?;
        let mut statistics = Vec::from_iter(genome.indices().map(|it| {
            let variance = multiple * guess(it);
            Statistic {
                score: if variance > 0.0 { scores[self.places[it]] } else { 0.0 },
                variance,
            }
        }));
        let computed = Vec::from_iter(genome.indices().filter(|&it| !is_steady || is_unusual(it)));
        tracing::debug!(spread, computed = computed.len(), "scaled the variances");
        let tasks = computed.chunks(4 * LOOSE_RUN).map(|variants| {
            ScreenStretches(self.baseline.stretches(&genome.rows_of(variants), &[], self.own))
        });
        let found = work.map(&self.packed.inputs(), tasks)?.into_iter().flatten();
        computed.into_iter().zip(found).for_each(|(it, found)| statistics[it] = found);
        Ok(statistics)
    }

    fn leave_kinship_out(&self, statistics: &mut [Statistic]) -> Result<()> {
        let (Baseline { null, fit, .. }, panel) = (self.baseline, self.seat.panel());
        let scores = match &panel.kinship_places {
            Some(places) => {
                let mut scores = vec![0.0; panel.rows.len()];
                self.places.iter().zip(&*statistics).for_each(|(&at, it)| scores[at] = it.score);
                places.iter().map(|&it| scores[it]).collect()
            }
            None => self.seat.scores(null.work, Variants::Kinship, fit.residual.view(), 0.0)?,
        };
        let prior = null.kinship_variance(fit);
        for window in &panel.windows {
            let mut gain = window.gains(&scores);
            for variant in self.run(window) {
                let Statistic { score, variance } = &mut statistics[variant];
                let left_out = *score + prior * *variance * gain(self.places[variant]);
                *score = match self.own {
                    OwnKinship::RoughlyKept => OwnKinship::rough_score(*score, left_out),
                    _ => left_out,
                };
            }
        }
        Ok(())
    }
}
