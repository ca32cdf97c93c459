//! Which signals of different traits have the same causal variant.
//!
//! Only loci that overlap are compared. Our own results are held and indexed by place. Other tables,
//! which may be of any size, then pass by them a locus at a time.

mod hypotheses;
mod index;
mod locus;
mod pair;

use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use fineloci_stats::Policy;
use fineloci_tables::{FileError, LocusFactors, Span, read_bayes_factors};
use rayon::prelude::*;

pub use self::{
    hypotheses::Priors,
    locus::{Origin, Site},
    pair::{Pair, Side, Verdict},
};
use self::{
    index::Index,
    locus::{Locus, Sites},
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("the signals' Bayes factors take more than the {} MiB that --memory allows; raise it, or give fewer results", .0 >> 20)]
    Memory(u64),
}

/// A file of Bayes factors.
pub struct Table {
    pub path: PathBuf,
    /// If it is a result's: the numbers of each locus's signals. Any other's go by their columns.
    pub numbers: Option<Vec<Vec<usize>>>,
}

pub struct Colocalisation {
    /// For each table: the signals that it holds, or of one that was passed by, those near a held one.
    pub signals: Vec<usize>,
    /// In the order of the tables and their rows.
    pub pairs: Vec<Pair>,
}

struct Reader<'a> {
    tables: &'a [Table],
    priors: Priors,
    sites: Sites,
    memory: u64,
    bytes: AtomicU64,
}

/// Results come first in `tables`. With none, the first table is held.
pub fn colocalise(tables: &[Table], priors: Priors, memory: u64) -> Result<Colocalisation, Error> {
    let reader = Reader::new(tables, priors, memory);
    let held = tables.partition_point(|it| it.numbers.is_some()).max(1).min(tables.len());
    let loci = in_order((0..held).into_par_iter().map(|table| reader.hold(table)).collect())?;
    let mut signals: Vec<_> = loci.iter().map(|it| it.iter().map(Locus::signals).sum()).collect();
    let loci: Vec<_> = loci.into_iter().flatten().collect();
    let index = Index::new(&loci);

    let with_later = |(place, locus): (usize, &Locus)| {
        let later = index.overlapping(&locus.spans).into_iter().filter(|&it| it > place);
        later.flat_map(|it| Pair::all(locus, &loci[it], priors)).collect::<Vec<_>>()
    };
    let mut pairs: Vec<_> = loci.par_iter().enumerate().flat_map_iter(with_later).collect();
    let passed = (held..tables.len()).into_par_iter().map(|it| reader.pass(it, &loci, &index));
    for (count, found) in in_order(passed.collect())? {
        signals.push(count);
        pairs.extend(found);
    }
    pairs.sort_by_key(Pair::order);
    Ok(Colocalisation { signals, pairs })
}

/// Enough pairs of some results' signals to join those that share a variant. Where hundreds of traits do,
/// all pairs would be too many, so a signal meets only its neighbours along the genome.
pub fn shared_signals(tables: &[Table], priors: Priors, memory: u64) -> Result<Vec<Pair>, Error> {
    let reader = Reader::new(tables, priors, memory);
    let loci = in_order((0..tables.len()).into_par_iter().map(|it| reader.hold(it)).collect())?;
    let loci: Vec<_> = loci.into_iter().flatten().collect();
    let peaks = loci.iter().enumerate().flat_map(|(at, it)| it.peaks().map(move |peak| (peak, at)));
    let mut peaks = Vec::from_iter(peaks);
    peaks.sort_unstable();
    let mut neighbours = BTreeSet::new();
    for (at, &(_, one)) in peaks.iter().enumerate() {
        let later = peaks[at + 1..].iter().take(Policy::SHARING_NEIGHBOURS);
        neighbours.extend(later.map(|&(_, other)| [one.min(other), one.max(other)]));
    }
    let compare = |[a, b]: [usize; 2]| Pair::all(&loci[a], &loci[b], priors);
    let pairs = neighbours.into_par_iter().flat_map_iter(compare);
    let mut pairs: Vec<_> = pairs.filter(|it| it.verdict == Verdict::Shared).collect();
    pairs.sort_by_key(Pair::order);
    Ok(pairs)
}

/// The first table's error, whichever thread met one first.
fn in_order<T>(results: Vec<Result<T, Error>>) -> Result<Vec<T>, Error> {
    results.into_iter().collect()
}

impl<'a> Reader<'a> {
    fn new(tables: &'a [Table], priors: Priors, memory: u64) -> Self {
        Self { tables, priors, sites: Sites::default(), memory, bytes: 0.into() }
    }

    fn each_locus(
        &self,
        table: usize,
        sites: Option<&Sites>,
        is_wanted: impl Fn(&[Span]) -> bool,
        mut visit: impl FnMut(Locus) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (Table { path, numbers }, mut place) = (&self.tables[table], 0);
        read_bayes_factors(path, is_wanted, |factors: LocusFactors| {
            let numbers = numbers.as_ref().and_then(|it| it.get(place));
            let locus = Locus::new(factors, [table, place], numbers, self.priors, sites);
            place += 1;
            if locus.signals() > 0 { visit(locus) } else { Ok(()) }
        })
    }

    fn hold(&self, table: usize) -> Result<Vec<Locus>, Error> {
        let mut loci = Vec::new();
        let keep = |locus: Locus| {
            let bytes = self.bytes.fetch_add(loci.push_mut(locus).bytes(), Relaxed);
            if bytes + self.sites.bytes() > self.memory {
                Err(Error::Memory(self.memory))
            } else {
                Ok(())
            }
        };
        self.each_locus(table, Some(&self.sites), |_| true, keep)?;
        Ok(loci)
    }

    fn pass(
        &self,
        table: usize,
        held: &[Locus],
        index: &Index,
    ) -> Result<(usize, Vec<Pair>), Error> {
        let (mut signals, mut pairs) = (0, Vec::new());
        let compare = |locus: Locus| {
            signals += locus.signals();
            for place in index.overlapping(&locus.spans) {
                pairs.extend(Pair::all(&held[place], &locus, self.priors));
            }
            Ok(())
        };
        self.each_locus(table, None, |spans| !index.overlapping(spans).is_empty(), compare)?;
        Ok((signals, pairs))
    }
}
