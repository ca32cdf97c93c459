//! Fills in the missing calls of associated variants from one another.
//!
//! Left at the mean, a share m of missing calls takes `m z²` off a variant's chi-square. At a strong
//! signal that is enough to rule out the causal variant for a better-called copy, or to let in both.

use std::collections::BTreeMap;

use fineloci_tasks::{Phase, StandIns};

use super::{Study, products::SHORT_LIST};
use crate::Error;

/// Below this z, missing calls cost a chi-square of less than 1 under the default `--geno`.
const ASSOCIATED: f64 = 4.0;

impl Study<'_> {
    /// `z` is the first screen's.
    pub fn fill_missing_calls(&mut self, z: &[f64]) -> Result<(), Error> {
        let (work, genome) = (self.work, &self.genome);
        let mut tasks = Vec::new();
        for (_, chromosome) in genome.chromosomes() {
            let associated: Vec<_> = chromosome.filter(|&it| z[it].abs() > ASSOCIATED).collect();
            for (start, own) in (0usize..).step_by(SHORT_LIST).zip(associated.chunks(SHORT_LIST)) {
                if own.iter().any(|&variant| genome.counts[variant].missing > 0) {
                    let first = start.saturating_sub(StandIns::REACH);
                    let end = associated.len().min(start + own.len() + StandIns::REACH);
                    let rows = genome.rows_of(&associated[first..end]);
                    tasks.push(StandIns { rows, own: start - first..start - first + own.len() });
                }
            }
        }
        if tasks.is_empty() {
            return Ok(());
        }
        let found = work.pass(Phase::Linkage, "filling missing calls", &[&genome.source], tasks)?;
        let stand_ins: BTreeMap<_, _> = found.into_iter().flatten().collect();
        if !stand_ins.is_empty() {
            work.context.progress.note(&format!(
                "{} associated variants take their missing calls from their proxies",
                stand_ins.len()
            ));
            self.genome.fill_from(stand_ins)?;
        }
        Ok(())
    }
}
