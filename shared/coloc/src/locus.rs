//! One trait's signals in one locus, and the variants that it shares with another.

use std::{
    cmp::Ordering,
    collections::HashMap,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use fineloci_tables::{FactorVariant, LocusFactors, Orientation, Span};
use libm::exp;
use xxhash_rust::xxh3::xxh3_64;

use crate::Priors;

/// Where a locus was read.
pub struct Origin {
    /// Its table's place among the tables, and its own among that one's loci.
    pub order: [usize; 2],
    pub trait_name: String,
    pub region: String,
}

pub struct Site {
    pub name: String,
    place: Place,
}

/// A hash of the chromosome, the position, and if that is unknown, a hash of the ID.
type Place = (u64, u32, u64);

/// Thousands of traits have the same variants, which are held once.
#[derive(Default)]
pub struct Sites(Mutex<HashMap<(Place, u64), Arc<Site>>>);

pub struct Locus {
    pub origin: Arc<Origin>,
    pub spans: Vec<Span>,
    /// By place.
    pub sites: Vec<Arc<Site>>,
    pub signals: Vec<Signal>,
}

pub struct Signal {
    pub number: usize,
    /// The variant with the largest log Bayes factor, and that.
    pub best: usize,
    pub peak: f64,
    /// Each variant's Bayes factor over the best one's, and their sum.
    pub factors: Vec<f64>,
    pub total: f64,
}

impl Site {
    fn new(FactorVariant { name, span, position }: FactorVariant, spans: &[Span]) -> Self {
        let id = if position == 0 { xxh3_64(name.as_bytes()) } else { 0 };
        Self { place: (xxh3_64(spans[span].chromosome.as_bytes()), position, id), name }
    }

    /// The two have one place. `None` if they are different variants, and least if they are written alike.
    fn distance(&self, other: &Self) -> Option<Option<Orientation>> {
        if self.name == other.name {
            return Some(None);
        }
        let alleles = [self, other].map(|it| FactorVariant::alleles_in(&it.name, it.place.1));
        Orientation::of(alleles[0]?, alleles[1]?).map(Some)
    }
}

impl Sites {
    fn lock(&self) -> MutexGuard<'_, HashMap<(Place, u64), Arc<Site>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn share(&self, sites: Vec<Site>) -> Vec<Arc<Site>> {
        let mut known = self.lock();
        let share = |site: Site| {
            let key = (site.place, xxh3_64(site.name.as_bytes()));
            known.entry(key).or_insert_with(|| site.into()).clone()
        };
        sites.into_iter().map(share).collect()
    }

    pub fn bytes(&self) -> u64 {
        /// With its name, and its entry in a table that is half full.
        const SITE: u64 = 200;
        SITE * self.lock().len() as u64
    }
}

impl Signal {
    fn new(number: usize, mut factors: Vec<f64>) -> Self {
        let best =
            (0..factors.len()).min_by(|&a, &b| factors[b].total_cmp(&factors[a])).unwrap_or(0);
        let peak = factors[best];
        factors.iter_mut().for_each(|it| *it = exp(*it - peak));
        Self { number, best, peak, total: factors.iter().sum(), factors }
    }
}

impl Locus {
    /// Without `numbers`, its signals are the columns that have any evidence. A variant's later rows are dropped.
    pub fn new(
        LocusFactors { trait_name, region, spans, variants, signals }: LocusFactors,
        order: [usize; 2],
        numbers: Option<&Vec<usize>>,
        priors: Priors,
        shared: Option<&Sites>,
    ) -> Self {
        let mut rows: Vec<_> =
            variants.into_iter().map(|it| Site::new(it, &spans)).zip(0usize..).collect();
        rows.sort_by(|(a, _), (b, _)| (a.place, &a.name).cmp(&(b.place, &b.name)));
        rows.dedup_by(|(a, _), (b, _)| a.name == b.name);
        let (sites, rows): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let signal = |(column, factors): (usize, Vec<f64>)| {
            let number = match numbers {
                Some(numbers) => *numbers.get(column)?,
                None => {
                    factors.iter().any(|&it| it > priors.least_evidence()).then_some(column + 1)?
                }
            };
            Some(Signal::new(number, rows.iter().map(|&row| factors[row]).collect()))
        };
        Self {
            origin: Origin { order, trait_name, region }.into(),
            spans,
            signals: signals.into_iter().enumerate().filter_map(signal).collect(),
            sites: match shared {
                Some(shared) => shared.share(sites),
                None => sites.into_iter().map(Arc::new).collect(),
            },
        }
    }

    pub fn signals(&self) -> usize {
        self.signals.len()
    }

    /// Where each signal's best variant is.
    pub fn peaks(&self) -> impl Iterator<Item = Place> {
        self.signals.iter().map(|it| self.sites[it.best].place)
    }

    pub fn bytes(&self) -> u64 {
        (self.sites.len() * size_of::<f64>() * (1 + self.signals.len())) as u64
    }

    /// The share of a signal's posterior that lies within these spans.
    pub fn share_within(&self, signal: &Signal, spans: &[Span]) -> f64 {
        let within = |Span { chromosome, positions }: &Span| {
            let chromosome = xxh3_64(chromosome.as_bytes());
            let place = |site: &Site| (site.place.0, site.place.1);
            let first =
                self.sites.partition_point(|it| place(it) < (chromosome, *positions.start()));
            let end = self.sites.partition_point(|it| place(it) <= (chromosome, *positions.end()));
            signal.factors[first..end].iter().sum::<f64>()
        };
        spans.iter().map(within).sum::<f64>() / signal.total
    }

    /// Each variant that both have, by its place in either. Among several at one position, two are
    /// the same if each is the other's closest.
    pub fn shared_variants(&self, other: &Self) -> Vec<[usize; 2]> {
        let (mut shared, mut ours, mut theirs) = (Vec::new(), 0, 0);
        while let (Some(a), Some(b)) = (self.sites.get(ours), other.sites.get(theirs)) {
            match a.place.cmp(&b.place) {
                Ordering::Less => ours += 1,
                Ordering::Greater => theirs += 1,
                Ordering::Equal => {
                    let (own, others) = (self.at_place_of(ours), other.at_place_of(theirs));
                    for a in own.clone() {
                        let closest = other.closest(others.clone(), &self.sites[a]);
                        let is_mutual = |&b: &usize| {
                            own.len() == 1 || self.closest(own.clone(), &other.sites[b]) == Some(a)
                        };
                        shared.extend(closest.filter(is_mutual).map(|b| [a, b]));
                    }
                    (ours, theirs) = (own.end, others.end);
                }
            }
        }
        shared
    }

    fn at_place_of(&self, first: usize) -> Range<usize> {
        let place = self.sites[first].place;
        first..first + self.sites[first..].iter().take_while(|it| it.place == place).count()
    }

    fn closest(&self, among: Range<usize>, site: &Site) -> Option<usize> {
        Some(among.filter_map(|it| Some((self.sites[it].distance(site)?, it))).min()?.1)
    }
}
