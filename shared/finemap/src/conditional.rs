//! Conditional analysis: every variant's score and its variance, given some members of the locus.
//!
//! With `C = (G_MM + ridges)^-1` for the members M, and `B = C G_M.`,
//!
//! `effects = C s_M        scores = s - B's_M        variances = diag(G - G_.M B)`.
//!
//! A member's ridge is the precision of its effect's prior, or 0 for a flat one.

use std::rc::Rc;

use fineloci_simd::{add_scaled, vectorised};
use ndarray::Array2;

use crate::{Leads, Statistic};

/// One row of G.
pub type Row = Rc<[f64]>;

#[derive(Clone)]
pub struct Conditional {
    pub scores: Vec<f64>,
    pub variances: Vec<f64>,
    pub members: Vec<Fitted>,
}

#[derive(Clone)]
pub struct Fitted {
    pub variant: usize,
    pub effect: f64,
    /// Its row of B.
    pub regressions: Vec<f64>,
    /// Its row of C.
    covariances: Vec<f64>,
    row: Row,
}

impl Conditional {
    /// Given no variant.
    pub fn new(scores: &[f64], variances: &[f64]) -> Self {
        Self { scores: scores.to_vec(), variances: variances.to_vec(), members: Vec::new() }
    }

    pub fn statistic(&self, variant: usize) -> Statistic {
        Statistic { score: self.scores[variant], variance: self.variances[variant] }
    }

    pub fn variants(&self) -> Vec<usize> {
        self.members.iter().map(|member| member.variant).collect()
    }

    /// What the other members leave of one's variance, with its ridge.
    pub fn information(&self, member: usize) -> f64 {
        self.members[member].covariances[member].recip()
    }

    /// A variant less its regression on the members, as a weighted sum of variants.
    pub fn residual_of(&self, variant: usize) -> Vec<(usize, f64)> {
        let members = self.members.iter().map(|it| (it.variant, -it.regressions[variant]));
        [(variant, 1.0)].into_iter().chain(members).collect()
    }

    /// What the members leave of a variant's row of G.
    pub fn left_of(&self, variant: usize, row: &[f64]) -> Vec<f64> {
        let mut left = row.to_vec();
        for member in &self.members {
            add_scaled(&mut left, -member.regressions[variant], &member.row);
        }
        left
    }

    pub fn add(&mut self, variant: usize, row: Row, ridge: f64) {
        let left = self.left_of(variant, &row);
        let pivot = left[variant].max(0.0) + ridge;
        let (effect, regressions): (_, Vec<_>) =
            (self.scores[variant] / pivot, left.iter().map(|it| it * pivot.recip()).collect());
        let overlaps: Vec<_> = self.members.iter().map(|it| it.regressions[variant]).collect();
        for (member, overlap) in self.members.iter_mut().zip(&overlaps) {
            add_scaled(&mut member.regressions, -overlap, &regressions);
            add_scaled(&mut member.covariances, overlap / pivot, &overlaps);
            member.covariances.push(-overlap / pivot);
            member.effect -= overlap * effect;
        }
        shift((&mut self.scores, &mut self.variances), &regressions, effect, -pivot);
        let covariances = overlaps.iter().map(|it| -it / pivot).chain([pivot.recip()]).collect();
        self.members.push(Fitted { variant, effect, regressions, covariances, row });
    }

    pub fn remove(&mut self, member: usize) {
        let (information, gone) = (self.information(member), self.members.remove(member));
        for other in &mut self.members {
            let share = other.covariances[member] * information;
            add_scaled(&mut other.regressions, -share, &gone.regressions);
            add_scaled(&mut other.covariances, -share, &gone.covariances);
            other.covariances.remove(member);
            other.effect -= share * gone.effect;
        }
        shift((&mut self.scores, &mut self.variances), &gone.regressions, gone.effect, information);
    }

    /// Writes the scores and variances given all members but one.
    pub fn without(&self, member: usize, target: &mut Self) {
        let Fitted { regressions, effect, .. } = &self.members[member];
        target.scores.clone_from(&self.scores);
        target.variances.clone_from(&self.variances);
        let target = (&mut target.scores[..], &mut target.variances[..]);
        shift(target, regressions, *effect, self.information(member));
    }

    /// The same among some variants, which hold the members.
    pub fn among(&self, variants: &[usize]) -> Self {
        let select = |values: &[f64]| variants.iter().map(|&it| values[it]).collect::<Vec<_>>();
        let member = |it: &Fitted| Fitted {
            variant: variants.partition_point(|&other| other < it.variant),
            regressions: select(&it.regressions),
            row: select(&it.row).into(),
            covariances: it.covariances.clone(),
            effect: it.effect,
        };
        Self {
            scores: select(&self.scores),
            variances: select(&self.variances),
            members: self.members.iter().map(member).collect(),
        }
    }

    /// The members, which are in ascending order, under the names that `name` gives them.
    pub fn leads(&self, name: impl Fn(usize) -> usize) -> Leads {
        let size = self.members.len();
        Leads {
            variants: self.members.iter().map(|it| name(it.variant)).collect(),
            effects: self.members.iter().map(|it| it.effect).collect(),
            covariance: Array2::from_shape_fn((size, size), |(a, b)| {
                self.members[a].covariances[b]
            }),
        }
    }
}

/// Gives a member's part back to the scores and variances, or takes it if `information` is negative.
fn shift(target: (&mut [f64], &mut [f64]), regressions: &[f64], effect: f64, information: f64) {
    vectorised(
        #[inline(always)]
        || {
            for ((score, variance), regression) in
                target.0.iter_mut().zip(target.1).zip(regressions)
            {
                *score += regression * information * effect;
                *variance += regression * information * regression;
            }
        },
    )
}
