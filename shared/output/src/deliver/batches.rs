//! Many traits on one machine: *lanes* share its threads, and each takes one batch after another.
//!
//! How they are cut depends on the threads and the memory, which is safe, since it changes no result.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use fineloci_analysis::{Context, Planned, Trait};
use fineloci_tasks::Transcript;

use super::{Delivery, Destination};
use crate::Error;

/// So many traits' vectors fill the kernels. More would only take memory, and keep each other waiting.
const MAX_BATCH: usize = 8;

/// The lanes, and the batches: as large as they may be, and as many for each lane.
fn cut(traits: usize, threads: usize, at_once: usize, largest: usize) -> (usize, usize) {
    let lanes = threads.min(traits).min(at_once).max(1);
    let batches = traits.div_ceil(largest.min(at_once / lanes).max(1));
    (lanes, batches.next_multiple_of(lanes).min(traits))
}

impl<D: Destination> Delivery<'_, D> {
    pub(super) fn in_lanes(&self, traits: &[Planned]) -> Result<(), Error> {
        let at_once = traits.iter().map(|(_, plan)| plan.at_once()).min().unwrap_or(1);
        let (threads, largest) = (rayon::current_num_threads(), self.largest_batch());
        let (lanes, batches) = cut(traits.len(), threads, at_once, largest);
        let (next, fault) = (AtomicUsize::new(0), OnceLock::new());
        let lane = || {
            let taken = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            for batch in taken.take_while(|&it| it < batches && fault.get().is_none()) {
                let [start, end] = [batch, batch + 1].map(|it| it * traits.len() / batches);
                let finish = |of: &Trait, lines, outcome| self.finish(of, &lines, outcome);
                if let Err(error) = self.batch(&traits[start..end], threads / lanes, finish) {
                    drop(fault.set(error));
                }
            }
        };
        thread::scope(|scope| {
            for _ in 0..lanes {
                scope.spawn(lane);
            }
        });
        fault.into_inner().map_or(Ok(()), Err)
    }

    /// Traits with no panel have no pass to share.
    pub fn largest_batch(&self) -> usize {
        if self.prepared.panel().is_some() { MAX_BATCH } else { 1 }
    }

    /// Runs one batch on so many threads. `finish` is given each trait with its lines and its folder.
    pub fn batch(
        &self,
        traits: &[Planned],
        threads: usize,
        finish: impl Fn(&Trait, Transcript, Result<D::Folder, Error>) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let fault = OnceLock::new();
        self.prepared.analyse_batch(self.context, traits, threads, |of, analyse| {
            let transcript = Transcript::default();
            let written =
                self.write(&Context { progress: &transcript, ..*self.context }, of, analyse);
            if let Err(error) = written.and_then(|it| finish(of, transcript, it)) {
                drop(fault.set(error));
            }
        })?;
        fault.into_inner().map_or(Ok(()), Err)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_fill_the_threads_evenly_and_stay_within_memory() {
        assert_eq!(cut(128, 2, 100, 8), (2, 16));
        assert_eq!(cut(17, 2, 100, 8), (2, 4));
        assert_eq!(cut(17, 64, 100, 8), (17, 17));
        assert_eq!(cut(100, 4, 9, 8), (4, 52));
        assert_eq!(cut(100, 4, 1, 8), (1, 100));
        assert_eq!(cut(0, 4, 1, 8), (1, 0));
    }
}
