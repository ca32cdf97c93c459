//! Several causal variants in one locus.

use fineloci_genotypes::{Block, Counts};

use super::design::Linked;

/// A locus lies within this many variants.
pub const REACH: usize = 100;

pub struct Member {
    pub row: u32,
    /// Of its effect, relative to that of its locus's first variant.
    pub sign: f64,
}

impl Linked {
    /// The first of `rows`, whose calls are `block`, and its nearest partners; if it has enough.
    pub(super) fn locus(
        &self,
        rows: &[u32],
        block: &Block,
        suits: impl Fn(Counts) -> bool,
    ) -> Option<Vec<Member>> {
        let (calls, counts) = (block.expanded(), block.counts());
        let r = |a: usize, b: usize| {
            calls.row(a).dot(&calls.row(b))
                / (counts[a].sum_of_squares() * counts[b].sum_of_squares()).sqrt()
        };
        let mut chosen = vec![0];
        for next in (1..rows.len()).filter(|&next| suits(counts[next])) {
            if chosen.len() < self.per_locus
                && r(0, next).powi(2) >= self.min_r2
                && chosen.iter().all(|&earlier| r(earlier, next).powi(2) <= self.max_r2)
            {
                chosen.push(next);
            }
        }
        let member = |(rank, &index): (usize, &usize)| {
            let direction = if self.opposed && rank % 2 == 1 { -1. } else { 1. };
            Member { row: rows[index], sign: direction * r(0, index).signum() }
        };
        (chosen.len() == self.per_locus).then(|| chosen.iter().enumerate().map(member).collect())
    }
}
