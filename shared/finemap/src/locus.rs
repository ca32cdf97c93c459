//! One locus, made ready for its search and its sampler.
//!
//! They work on the variants that are *in play*: those that the leads explain in part, or that have
//! some promise beside them. Each of the rest needs only its own Bayes factor.
//!
//! A corrected z speaks only of what a variant adds to the leads. A near copy in a lead's place must
//! not lose that chi-square, which is a few people's, so the correction widens the part of G that the
//! leads leave: with t the normal z over the corrected one, `G_jk += (t_j t_k - 1) G_jk|leads`.

use std::collections::BTreeMap;

use fineloci_simd::add_scaled;
use fineloci_stats::Policy;
use serde::{Deserialize, Serialize};

use crate::{
    Evidence, Leads, Statistic,
    conditional::{Conditional, Row},
    large_effects::LargeEffect,
};

/// The entries of G that are kept for reuse: so many for each variant of the locus, or for the least number.
const REMEMBERED: (usize, usize) = (512, 8192);

/// What a locus brings from the genome's model.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Start {
    /// The effects b of the fit.
    pub fitted: Vec<(usize, f64)>,
    /// The current model, in ascending order.
    pub leads: Vec<usize>,
    /// Variants that are searched whatever their own promise.
    pub favoured: Vec<usize>,
    /// Each variant's prior odds, over the mean variant's.
    pub log_weights: Vec<f64>,
    pub refits_large_effects: bool,
}

/// Its fields number the variants in play among themselves, unless they say otherwise.
pub struct Locus<'a, E> {
    pub(crate) evidence: E,
    pub(crate) start: &'a Start,
    /// G's trace, over the whole locus.
    pub(crate) precision: f64,
    /// Each one's number in the whole locus.
    pub(crate) in_play: Vec<usize>,
    /// The others, by that number, each given the leads.
    pub(crate) idle: Vec<(usize, Statistic)>,
    /// Leads of large effect, by that number. All else is conditional on them.
    pub(crate) held: Vec<LargeEffect>,
    /// s and G's diagonal, widened. A variance is zero for a variant that cannot enter.
    pub(crate) alone: Conditional,
    /// As the evidence gives them, and then given the leads, and given the held leads.
    plain: Conditional,
    given_leads: Conditional,
    given_held: Conditional,
    widths: Vec<f64>,
    rows: BTreeMap<usize, Row>,
}

/// Given those of some variants that are not collinear with the ones before.
fn given(evidence: &impl Evidence, plain: &Conditional, variants: &[usize]) -> Conditional {
    let mut given = plain.clone();
    for (&variant, row) in variants.iter().zip(evidence.covariances(variants)) {
        if given.variances[variant] > Policy::COLLINEAR * plain.variances[variant] {
            given.add(variant, row.into(), 0.0);
        }
    }
    given
}

impl<'a, E: Evidence> Locus<'a, E> {
    pub fn new(evidence: E, start: &'a Start) -> Self {
        let mut locus = Self::whole(evidence, start);
        let is_in_play = |variant: usize| {
            let (left, total) =
                (locus.given_leads.statistic(variant), locus.plain.variances[variant]);
            let is_beside = |lead: &usize| lead.abs_diff(variant) <= Policy::LOCUS_NEIGHBOURS;
            left.variance < (1.0 - Policy::PROXY_R2) * total
                || left.z().powi(2) + 2.0 * start.log_weights[variant] > Policy::IN_PLAY_CHI_SQUARE
                || start.leads.iter().chain(&start.favoured).any(is_beside)
        };
        let stays: Vec<_> = (0..locus.len()).map(is_in_play).collect();
        let left = Conditional::new(&locus.given_leads.scores, &locus.given_leads.variances);
        locus.narrow(&stays, &left);
        locus.widen();
        locus
    }

    /// With every variant in play, and G not yet widened.
    pub(crate) fn whole(evidence: E, start: &'a Start) -> Self {
        let (mut scores, (fitted, effects)): (_, (Vec<_>, Vec<_>)) =
            (evidence.scores(), start.fitted.iter().copied().unzip());
        for (effect, row) in effects.into_iter().zip(evidence.covariances(&fitted)) {
            add_scaled(&mut scores, effect, &row);
        }
        let plain = Conditional::new(&scores, &evidence.variances());
        let given_leads = given(&evidence, &plain, &start.leads);
        let held = match start.refits_large_effects {
            true => LargeEffect::find(&evidence, &given_leads, &start.fitted),
            false => Vec::new(),
        };
        let given_held = given(&evidence, &plain, &Vec::from_iter(held.iter().map(|it| it.lead)));

        Self {
            evidence,
            start,
            precision: plain.variances.iter().sum(),
            in_play: (0..scores.len()).collect(),
            idle: Vec::new(),
            held,
            alone: plain.clone(),
            plain,
            given_leads,
            given_held,
            widths: vec![1.0; scores.len()],
            rows: BTreeMap::new(),
        }
    }

    pub(crate) fn widen(&mut self) {
        self.widths = (0..self.len()).map(|it| self.width(it)).collect();
        let variances: Vec<_> = (0..self.len()).map(|it| self.variance(it)).collect();
        self.alone = Conditional::new(&self.given_held.scores, &variances);
    }

    /// The variants that do not stay in play are idle from now on, with their statistics in `left`.
    fn narrow(&mut self, stays: &[bool], left: &Conditional) {
        let (kept, idle): (Vec<_>, Vec<_>) = (0..self.len()).partition(|&it| stays[it]);
        self.idle.extend(idle.into_iter().map(|it| (self.in_play[it], left.statistic(it))));
        self.evidence.keep(&kept);
        for given in [&mut self.alone, &mut self.plain, &mut self.given_leads, &mut self.given_held]
        {
            *given = given.among(&kept);
        }
        (self.in_play, self.widths) =
            kept.iter().map(|&it| (self.in_play[it], self.widths[it])).unzip();
        self.rows.clear();
    }

    /// In a crowded locus, keeps in play only the variants that come nearest to joining or replacing one of
    /// these leads. Every row that the sampler draws costs as much as there are of them.
    pub(crate) fn thin(&mut self, leads: &[usize]) {
        let most = Policy::MAX_SAMPLED.0.max(Policy::MAX_SAMPLED.1 * leads.len());
        if self.len() <= most {
            return;
        }
        let given = self.given(&self.places(leads), Policy::COLLINEAR);
        let merit = |given: &Conditional, it: usize| {
            let is_open = given.variances[it] > Policy::COLLINEAR * self.alone.variances[it];
            2.0 * self.start.log_weights[self.in_play[it]]
                + if is_open { given.statistic(it).z().powi(2) } else { 0.0 }
        };
        let mut merits: Vec<_> =
            (0..self.len()).map(|it| merit(&given, it) - Policy::ENTRY_CHI_SQUARE).collect();
        let mut without = Conditional::new(&[], &[]);
        for (member, lead) in given.variants().into_iter().enumerate() {
            given.without(member, &mut without);
            let is_proxy =
                |it: usize| given.variances[it] < (1.0 - Policy::PROXY_R2) * without.variances[it];
            for it in (0..self.len()).filter(|&it| is_proxy(it)) {
                merits[it] = merits[it].max(merit(&without, it) - merit(&without, lead));
            }
        }
        let held = self.held.iter().flat_map(|it| &it.rivals).map(|it| it.0);
        for variant in leads.iter().chain(&self.start.leads).copied().chain(held) {
            self.in_play
                .binary_search(&variant)
                .into_iter()
                .for_each(|it| merits[it] = f64::INFINITY);
        }
        // Copies differ by rounding, and stay or go together.
        let least = *merits.clone().select_nth_unstable_by(most, |a, b| b.total_cmp(a)).1 - 0.01;
        self.narrow(&Vec::from_iter(merits.iter().map(|&it| it >= least)), &given);
    }

    fn width(&self, variant: usize) -> f64 {
        let left = self.given_leads.statistic(variant);
        if left.variance <= (1.0 - Policy::COPY_R2) * self.plain.variances[variant] {
            return 1.0;
        }
        let terms = self.given_leads.residual_of(variant);
        (left.z() / self.evidence.corrected_z(&terms, left.z())).max(1.0)
    }

    fn variance(&self, variant: usize) -> f64 {
        let (left, width) = (self.given_held.variances[variant], self.widths[variant]);
        match left > Policy::COLLINEAR * self.plain.variances[variant] {
            true => left + (width * width - 1.0) * self.given_leads.variances[variant],
            false => 0.0,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.in_play.len()
    }

    /// Those of some variants of the whole locus that can enter.
    pub(crate) fn places(&self, variants: &[usize]) -> Vec<usize> {
        let places = variants.iter().filter_map(|it| self.in_play.binary_search(it).ok());
        places.filter(|&it| self.alone.variances[it] > 0.0).collect()
    }

    pub(crate) fn log_weights(&self) -> Vec<f64> {
        self.in_play.iter().map(|&it| self.start.log_weights[it]).collect()
    }

    pub(crate) fn has_row(&self, variant: usize) -> bool {
        self.rows.contains_key(&variant)
    }

    /// Rows of the widened G. Several together cost little more than one.
    pub(crate) fn rows(&mut self, variants: &[usize]) -> Vec<Row> {
        if self.rows.len() * self.len()
            > REMEMBERED.0 * self.start.log_weights.len().max(REMEMBERED.1)
        {
            self.rows.clear();
        }
        let new: Vec<_> = variants.iter().copied().filter(|&it| !self.has_row(it)).collect();
        for (&variant, plain) in new.iter().zip(self.evidence.covariances(&new)) {
            let mut row = self.given_held.left_of(variant, &plain);
            let left = self.given_leads.left_of(variant, &plain);
            for ((entry, left), width) in row.iter_mut().zip(left).zip(&self.widths) {
                *entry += (width * self.widths[variant] - 1.0) * left;
            }
            row[variant] = self.alone.variances[variant];
            self.rows.insert(variant, row.into());
        }
        variants.iter().map(|it| self.rows[it].clone()).collect()
    }

    pub(crate) fn row(&mut self, variant: usize) -> Row {
        self.rows(&[variant]).remove(0)
    }

    /// Given those of some variants of which the ones before leave more than this share.
    pub(crate) fn given(&mut self, variants: &[usize], collinear: f64) -> Conditional {
        let mut given = self.alone.clone();
        for (&variant, row) in variants.iter().zip(self.rows(variants)) {
            if given.variances[variant] > collinear * self.alone.variances[variant] {
                given.add(variant, row, 0.0);
            }
        }
        given
    }

    /// The joint fit of some variants of the whole locus, which are in play.
    pub(crate) fn fit(&self, variants: impl Iterator<Item = usize>) -> Leads {
        let mut places: Vec<_> =
            variants.filter_map(|it| self.in_play.binary_search(&it).ok()).collect();
        places.sort_unstable();
        given(&self.evidence, &self.plain, &places).leads(|it| self.in_play[it])
    }
}
