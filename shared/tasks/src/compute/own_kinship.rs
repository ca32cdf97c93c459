//! What the kinship variants A in and around a stretch absorb, each with the prior variance lambda:
//!
//! `G = X'P0 X - X'P0 A (I / lambda + A'P0 A)^-1 A'P0 X`.
//!
//! The spectral basis is first projected out of A, since F holds that part already. The same formula with
//! `-q lambda` leaves a share q of A out of the kinship again. With the P that results, the scores gain
//! `X'P A` times q of A's fitted effects, which are lambda times its scores.
//!
//! With rows L whose `L'L` is `X'P0 X` wherever A is concerned, either adds
//! `L'((I + L lambda L')^-1 - I) L` to G. LD keeps those rows far fewer than the variants.

use fineloci_simd::{add_scaled, dot};
use fineloci_stats::Policy;

use super::gram::{LocalGram, Term, add_squares};
use crate::OwnKinship;

/// Kinship variants whose rows are computed together.
const BATCH: usize = 12;
/// The most directions that they are taken to span.
const MAX_RANK: usize = 512;
/// Leaving them out multiplies no variance by more than the inverse of this, whatever G's error.
const MIN_PIVOT: f64 = 0.02;

impl LocalGram<'_> {
    pub(super) fn allow_for_kinship(&mut self, own: OwnKinship, absorbs: bool) {
        if absorbs && matches!(own, OwnKinship::Kept | OwnKinship::LeftOut(_)) {
            self.terms_of(1.0, true).into_iter().for_each(|term| self.add(term));
        }
        match own {
            OwnKinship::Kept => (),
            OwnKinship::RoughlyKept => {
                let before = self.scores.clone();
                self.leave_out(1.0, true, Vec::new());
                for (score, before) in self.scores.iter_mut().zip(before) {
                    *score = OwnKinship::rough_score(before, *score);
                }
            }
            OwnKinship::LeftOut(share) => {
                self.leave_out(share, false, self.terms_of(-share, false));
            }
            OwnKinship::LeftOutBeyondBasis(share) => {
                let kept = own.reads_ld().then(|| self.terms_of(1.0 - share, true));
                self.leave_out(share, true, kept.unwrap_or_default());
            }
        }
    }

    /// Gives the scores back this share of the kinship variants' effects. G has it left out once it has
    /// these further terms.
    fn leave_out(&mut self, share: f64, beyond_basis: bool, terms: Vec<Term>) {
        let mut effects = self.times_priors(&self.scores);
        effects.iter_mut().for_each(|it| *it *= share);
        let gained = self.times(&effects, beyond_basis);
        add_scaled(&mut self.scores, 1.0, &gained);
        for term in terms {
            add_scaled(&mut self.scores, term.weight * dot(&effects, &term.values), &term.values);
            self.add(term);
        }
    }

    fn times_priors(&self, values: &[f64]) -> Vec<f64> {
        values.iter().zip(&self.priors).map(|(a, b)| a * b).collect()
    }

    /// L, by Cholesky's factorisation. It stops when a batch of the variants least explained so far adds
    /// next to nothing, at this share of lambda.
    fn span(&self, share: f64, beyond_basis: bool) -> Vec<Vec<f64>> {
        let (mut span, mut left) = (Vec::<Vec<f64>>::new(), self.diagonal(beyond_basis));
        let mut open: Vec<_> = (0..left.len()).filter(|&it| self.priors[it] > 0.0).collect();
        let is_open = |left: &[f64], it: usize| left[it] > Policy::COLLINEAR * self.total(it);
        // A later row is 0 at each earlier pivot.
        let (mut unspanned, mut spanned) = (Vec::from_iter(0..left.len()), Vec::new());
        while span.len() < MAX_RANK {
            open.retain(|&it| is_open(&left, it));
            // Neighbours are often copies, so each comes from a run of its own. Tested variants go first,
            // in case the rank runs out, and rounding must not choose.
            let rank = |&&it: &&usize| {
                (it >= self.kept.len(), (-256.0 * left[it] / self.total(it)).round() as i64)
            };
            let runs = open.chunks(open.len().div_ceil(BATCH).max(1));
            let pivots: Vec<_> =
                runs.filter_map(|run| run.iter().min_by_key(rank)).copied().collect();
            let (mut rows, done, mut most) =
                (self.rows(&pivots, &unspanned, beyond_basis), span.len(), 0.0);
            for earlier in &span {
                for (row, &pivot) in rows.iter_mut().zip(&pivots) {
                    add_scaled(row, -earlier[pivot], earlier);
                }
            }
            for (pivot, mut row) in pivots.into_iter().zip(rows) {
                span[done..]
                    .iter()
                    .for_each(|earlier| add_scaled(&mut row, -earlier[pivot], earlier));
                left[pivot] = row[pivot];
                if is_open(&left, pivot) {
                    let scale = row[pivot].sqrt().recip();
                    row.iter_mut().for_each(|it| *it *= scale);
                    spanned.iter().for_each(|&it| row[it] = 0.0);
                    spanned.push(pivot);
                    unspanned.retain(|&it| it != pivot);
                    add_squares(&mut left, -1.0, &row);
                    most = dot(&self.times_priors(&row), &row).max(most);
                    span.push(row);
                }
            }
            if share * most < Policy::NEGLIGIBLE_ABSORPTION {
                break;
            }
        }
        span
    }

    /// `share` multiplies lambda.
    fn terms_of(&self, share: f64, beyond_basis: bool) -> Vec<Term> {
        // Leaving variants out magnifies whatever is missed, so that takes them all.
        let span = self.span(if share < 0.0 { 1.0 } else { share }, beyond_basis);
        let kinship: Vec<_> = (0..self.priors.len()).filter(|&it| self.priors[it] > 0.0).collect();
        let loadings = |row: &Vec<f64>| {
            Vec::from_iter(kinship.iter().map(|&it| row[it] * self.priors[it].sqrt()))
        };
        let loadings: Vec<_> = span.iter().map(loadings).collect();
        let (mut factor, mut solved) = (Vec::<Vec<f64>>::new(), Vec::<Vec<f64>>::new());
        for (row, own) in span.iter().zip(&loadings) {
            let (mut entries, mut left) = (Vec::new(), row.clone());
            for (at, earlier) in factor.iter().enumerate() {
                let entry = share * dot(own, &loadings[at]) - dot(&entries, &earlier[..at]);
                entries.push(entry / earlier[at]);
                add_scaled(&mut left, -entries[at], &solved[at]);
            }
            let pivot =
                (1.0 + share * dot(own, own) - dot(&entries, &entries)).max(MIN_PIVOT).sqrt();
            left.iter_mut().for_each(|it| *it *= pivot.recip());
            entries.push(pivot);
            factor.push(entries);
            solved.push(left);
        }
        let term = |weight| move |values: Vec<f64>| Term { weight, values: values.into() };
        span.into_iter().map(term(-1.0)).chain(solved.into_iter().map(term(1.0))).collect()
    }
}
