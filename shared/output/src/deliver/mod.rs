//! Runs a request, and writes each result as it comes.

mod batches;
pub mod remote;

use std::{
    path::Path,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use fineloci_analysis::{
    self as analysis, Analyse, Context, Outcome, Planned, Prepared, Request, Trait, Traits,
};
use fineloci_tasks::{Transcript, catch_panic};

use crate::{Error, error::failed_at};

/// Takes each trait's result as it finishes.
pub trait Destination: Sync {
    type Folder: AsRef<Path>;

    /// An empty folder for the trait's files.
    fn start(&self, of: &Trait) -> Result<Self::Folder, Error>;
    /// The folder is whole, or the trait has failed, perhaps before it was started.
    fn finish(&self, of: &Trait, outcome: Result<Self::Folder, Error>) -> Result<(), Error>;
}

/// For one trait or none. `folder` exists and is empty.
pub fn analyse_into(request: &Request, context: &Context, folder: &Path) -> Result<(), Error> {
    deliver(request, context, analysis::analyse(request, context)?, folder)
}

fn deliver(
    request: &Request,
    context: &Context,
    outcome: Outcome,
    folder: &Path,
) -> Result<(), Error> {
    context.progress.begin("writing the results", None);
    crate::write(request, &outcome, folder)
}

/// For several traits. An error is one that stopped them all. `delegate` may have some done elsewhere, and
/// returns the rest.
pub fn analyse_traits_into<D: Destination>(
    request: &Request,
    context: &Context,
    destination: &D,
    delegate: impl FnOnce(&Delivery<D>, Vec<Planned>) -> Result<Vec<Planned>, Error>,
) -> Result<(), Error> {
    let (traits, plans) = Traits::preflight(request, context.root, context)?;
    let mut sound = Vec::new();
    for (of, plan) in plans {
        match plan {
            Ok(plan) => sound.push((of, plan)),
            Err(error) => destination.finish(&of, Err(error.into()))?,
        }
    }
    if sound.is_empty() {
        return Ok(());
    }
    let prepared = traits.prepare(context, None)?;
    let delivery = Delivery::new(&prepared, context, destination, sound.len());
    if request.has_many_traits() {
        delivery.count_done();
        return delivery.in_lanes(&delegate(&delivery, sound)?);
    }
    sound.iter().try_for_each(|planned| {
        delivery.announce(&planned.0);
        let written = delivery.write(context, &planned.0, &|it| prepared.analyse(it, planned))?;
        destination.finish(&planned.0, written)
    })
}

/// Some traits on their way to their folders.
pub struct Delivery<'a, D> {
    pub prepared: &'a Prepared<'a>,
    context: &'a Context<'a>,
    destination: &'a D,
    traits: usize,
    announced: AtomicUsize,
    /// Held while one trait's lines are told.
    telling: Mutex<()>,
}

impl<'a, D: Destination> Delivery<'a, D> {
    pub fn new(
        prepared: &'a Prepared<'a>,
        context: &'a Context<'a>,
        destination: &'a D,
        traits: usize,
    ) -> Self {
        let (announced, telling) = Default::default();
        Self { prepared, context, destination, traits, announced, telling }
    }

    fn announce(&self, of: &Trait) {
        let number = self.announced.fetch_add(1, Relaxed) + 1;
        self.context.progress.note(&format!("Trait {number} of {}: {}", self.traits, of.name));
    }

    fn count_done(&self) {
        let done = self.announced.load(Relaxed);
        self.context.progress.begin(&format!("{done} of {} traits are done", self.traits), None);
    }

    /// The outer error stops all traits.
    fn write(
        &self,
        context: &Context,
        of: &Trait,
        analyse: Analyse,
    ) -> Result<Result<D::Folder, Error>, Error> {
        let written = catch_panic(|| {
            let (outcome, folder) = (analyse(context)?, self.destination.start(of)?);
            deliver(self.prepared.traits.request, context, outcome, folder.as_ref())
                .map(|()| folder)
        });
        match written.unwrap_or_else(|cause| Err(analysis::Error::Crash(cause).into())) {
            Err(Error::Analysis(error)) if error.stops_all_traits() => Err(error.into()),
            Err(error @ (Error::Write { .. } | Error::Folder(_))) => Err(error),
            written => Ok(written),
        }
    }

    /// Takes a trait that a worker has done.
    pub fn receive(&self, of: &Trait, finished: &remote::Finished) -> Result<(), Error> {
        let (request, folder) = (self.prepared.traits.request, self.destination.start(of)?);
        finished.write(request, folder.as_ref()).map_err(failed_at(folder.as_ref()))?;
        self.finish(of, &finished.transcript, Ok(folder))
    }

    /// Ends a trait that ran beside others, with all that it had to say.
    fn finish(
        &self,
        of: &Trait,
        transcript: &Transcript,
        outcome: Result<D::Folder, Error>,
    ) -> Result<(), Error> {
        let turn = self.telling.lock();
        self.announce(of);
        transcript.tell(self.context.progress);
        drop(turn);
        self.destination.finish(of, outcome).map(|()| self.count_done())
    }
}
