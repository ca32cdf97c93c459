//! Gives a job's many traits to the workers in whole batches, so that the coordinator only stores their files.

use std::collections::BTreeMap;

use fineloci_analysis::{self as analysis, Planned, arithmetic};
use fineloci_output::{
    Delivery, Destination, Error,
    remote::{Brief, Finished},
};
use fineloci_tasks::{Broadcast, Encapsulated, Phase, Progress, StageError, wire};

use super::executor::Workers;

/// The genotypes of a trait that takes one thread some minutes. A few larger ones are done sooner if each is
/// spread over all threads.
const MAX_GENOTYPES: usize = 1 << 35;
/// The variants of all a batch's traits, whose files then take about 256 MB.
const MAX_VARIANTS: usize = 2_400_000;

/// Returns the traits that no worker finished.
pub fn delegate<D: Destination>(
    workers: &Workers,
    delivery: &Delivery<D>,
    traits: Vec<Planned>,
) -> Result<Vec<Planned>, Error> {
    let (threads, plans) = (workers.hub.threads().max(1), traits.iter().map(|it| &it.1));
    if traits.len() < threads && plans.clone().any(|it| it.genotypes() > MAX_GENOTYPES) {
        return Ok(traits);
    }
    let variants = plans.map(|it| it.wanted()).fold(1, usize::max);
    let size = traits.len().div_ceil(threads).min(delivery.largest_batch());
    let indices = Vec::from_iter(traits.iter().map(|it| it.0.index));
    let batches = Vec::from_iter(indices.chunks(size.min(MAX_VARIANTS / variants).max(1)));

    let (prepared, request) = (delivery.prepared, delivery.prepared.traits.request);
    let (panel, digest) = (prepared.panel(), prepared.digest());
    let brief = wire::encode(&Brief { request, panel, digest, arithmetic: arithmetic() });
    let brief = Broadcast::new(Encapsulated(brief.map_err(analysis::Error::from)?));
    let mut left: BTreeMap<_, _> = indices.iter().copied().zip(traits).collect();
    let mut store = |finished: Finished| {
        left.remove(&finished.index).map_or(Ok(()), |(of, _)| delivery.receive(&of, &finished))
    };
    let shards = vec![None; batches.len()];
    let ended = workers.each(Phase::Batch, &[brief], &batches, &shards, |_, answer: Vec<_>| {
        answer.into_iter().try_for_each(&mut store)
    });
    match ended {
        Ok(stored) => stored?,
        Err(StageError::Failed(cause)) => workers.job.warn(&format!(
            "{cause}; so the coordinator leads the other {} traits, which takes longer",
            left.len()
        )),
        Err(stopped) => return Err(analysis::Error::from(stopped).into()),
    }
    Ok(left.into_values().collect())
}
