//! Runs some analyses in turns, each until it needs a pass over the data, and serves their needs together.
//!
//! Each has threads of its own, which hold its place and count its time. Only one analysis runs at a time.

use std::{
    sync::{
        Mutex,
        mpsc::{Receiver, Sender, channel},
    },
    thread,
};

use fineloci_tasks::lock;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{
    Error, Result,
    clock::{Seconds, Stopwatch},
};

/// An analysis's way to wait for the others.
pub struct Turn<Need> {
    needs: Sender<Need>,
    resumptions: Mutex<Receiver<Seconds>>,
}

impl<Need> Turn<Need> {
    /// Returns its share of the time that serving took, or `None` if that failed.
    pub fn wait(&self, need: Need) -> Option<Seconds> {
        self.needs.send(need).ok()?;
        lock(&self.resumptions).recv().ok()
    }
}

pub fn pool(threads: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| Error::Crash(format!("cannot start a thread: {error}")))
}

/// Needs of the least `kind` are served first, so the last kind is served once all need it. The caller is
/// no thread of a pool, which would take other work while it waits.
pub fn run<Member: Sync, Need: Send, Kind: Ord>(
    members: &[Member],
    threads: usize,
    analyse: impl Fn(&Member, &Turn<Need>) + Sync,
    kind: impl Fn(&Need) -> Kind,
    serve: impl Fn(Vec<Need>) -> Result<()> + Sync,
) -> Result<()> {
    let (server, analyse) = (pool(threads)?, &analyse);
    thread::scope(|scope| {
        let mut waiting = Vec::new();
        for member in members {
            let ((needs, asks), (resume, resumptions)) = (channel(), channel());
            let (turn, pool) = (Turn { needs, resumptions: resumptions.into() }, pool(threads)?);
            scope.spawn(move || pool.install(|| analyse(member, &turn)));
            waiting.extend(asks.recv().map(|need| (need, (resume, asks))));
        }
        while let Some(least) = waiting.iter().map(|it| kind(&it.0)).min() {
            let (needs, served): (Vec<_>, Vec<_>) =
                waiting.extract_if(.., |it| kind(&it.0) == least).unzip();
            let share = server.install(|| {
                let (watch, count) = (Stopwatch::start(), needs.len());
                serve(needs).map(|()| watch.share(count))
            })?;
            for (resume, asks) in served {
                let next = resume.send(share).ok().and_then(|()| asks.recv().ok());
                waiting.extend(next.map(|need| (need, (resume, asks))));
            }
        }
        Ok(())
    })
}
