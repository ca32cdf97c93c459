//! Proxy imputation: fills in the missing calls of associated variants from one another.
//!
//! Left at the mean, a share m of missing calls takes `m z²` off a variant's chi-square. At a strong
//! signal that is enough to rule out the causal variant for a better-called copy, or to let in both.

use std::collections::BTreeMap;

use fineloci_finemap::VariantIndex;
use fineloci_genotypes::{ImputingProxy, Source};
use fineloci_stats::Policy;
use fineloci_tasks::{Broadcast, ImputingProxies, Phase};

use super::{Genome, products::SHORT_LIST, source_of};
use crate::{Result, work::Work};

impl Genome {
    /// `z` is the first screen's. Returns the variants that are filled.
    pub(crate) fn impute(&mut self, work: &Work, z: &[f64]) -> Result<Vec<VariantIndex>> {
        let mut tasks = Vec::new();
        for (_, run) in self.chromosomes() {
            let associated: Vec<_> =
                VariantIndex::each(run).filter(|&it| z[it].abs() > Policy::IMPUTED_Z).collect();
            for (start, own) in (0usize..).step_by(SHORT_LIST).zip(associated.chunks(SHORT_LIST)) {
                if own.iter().any(|&variant| self.counts[variant].missing > 0) {
                    let first = start.saturating_sub(ImputingProxies::REACH);
                    let end = associated.len().min(start + own.len() + ImputingProxies::REACH);
                    let rows = self.rows_of(&associated[first..end]);
                    tasks.push(ImputingProxies {
                        rows,
                        own: start - first..start - first + own.len(),
                    });
                }
            }
        }
        if tasks.is_empty() {
            return Ok(Vec::new());
        }
        let found = work.pass(Phase::Ld, "filling missing calls", &[&self.source], tasks)?;
        let proxies: BTreeMap<_, _> = found.into_iter().flatten().collect();
        if !proxies.is_empty() {
            work.progress().detail(&format!(
                "{} associated variants take their missing calls from their proxies",
                proxies.len()
            ));
            self.genotypes = self.genotypes.filled(proxies)?.into();
            self.source = self.imputed_alike(&self.source);
        }
        Ok(self.indices().filter(|&it| self.is_imputed(it)).collect())
    }

    /// Of each variant that is filled, by the number of its row.
    pub fn imputing_proxies(&self) -> &BTreeMap<u32, Vec<ImputingProxy>> {
        &self.genotypes.source().proxies
    }

    pub(crate) fn is_imputed(&self, variant: VariantIndex) -> bool {
        self.imputing_proxies().contains_key(&self.rows[variant].0)
    }

    /// A source of any people of the same file, with these proxies.
    pub(crate) fn imputed_alike(&self, other: &Broadcast) -> Broadcast {
        Broadcast::new(Source {
            proxies: self.imputing_proxies().clone(),
            ..source_of(other).clone()
        })
    }
}
