//! LD within a short list of variants, on the workers.

use fineloci_finemap::VariantIndex;
use fineloci_tasks::{PairsInLd, Phase};

use super::Genome;
use crate::{Result, work::Work};

/// Variants in a task over a short list.
pub const SHORT_LIST: usize = 128;

impl Genome {
    /// The places of the pairs that have this r², of which the first is among the first `leading`.
    pub(crate) fn pairs_in_ld(
        &self,
        work: &Work,
        variants: &[VariantIndex],
        leading: usize,
        r2: f64,
    ) -> Result<Vec<[usize; 2]>> {
        let starts = (0..leading).step_by(SHORT_LIST);
        let task = |start: usize| PairsInLd {
            rows: self.rows_of(&variants[start..]),
            leading: SHORT_LIST.min(leading - start),
            r2,
        };
        work.enter(Phase::Ld);
        let found = starts.clone().zip(work.map(&[&self.source], starts.map(task))?);
        Ok(found
            .flat_map(|(start, pairs)| pairs.into_iter().map(move |pair| pair.map(|it| start + it)))
            .collect())
    }
}
