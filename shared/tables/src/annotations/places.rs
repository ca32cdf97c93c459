//! The variants of the genotypes, by place.

use std::{collections::HashMap, ops::Range, sync::OnceLock};

use crate::lines::coordinate;
use crate::{Chromosome, Variant, Variants, some_of};

pub struct Places<'a> {
    pub(super) variants: &'a Variants,
    /// By row. These count towards no mean or spread. Empty if there are none.
    excluded: &'a [bool],
    /// In genome order. The pseudoautosomal regions lie on X.
    chromosomes: Vec<Chromosome>,
    /// By chromosome, then position.
    rows: Vec<u32>,
    positions: Vec<u32>,
    /// Where each chromosome starts in those, and where the last ends.
    starts: Vec<usize>,
    ids: OnceLock<HashMap<&'a str, u32>>,
}

/// Numbers a file's chromosomes as the genotypes do.
#[derive(Default)]
pub(super) struct Spellings {
    last: Option<(String, Option<usize>)>,
    known: HashMap<String, Option<usize>>,
}

impl<'a> Places<'a> {
    pub fn new(variants: &'a Variants) -> Self {
        let wholes: Vec<_> = variants.chromosomes().iter().map(|it| it.whole()).collect();
        let mut chromosomes = wholes.clone();
        chromosomes.sort();
        chromosomes.dedup();
        let index = |whole| chromosomes.partition_point(|other| other < whole);
        let indices: Vec<_> = wholes.iter().map(index).collect();
        let place = |&row: &u32| {
            let (chromosome, position) = variants.place(row);
            (indices[chromosome], position)
        };
        let mut rows = Vec::from_iter(0..variants.len() as u32);
        rows.sort_by_key(place);
        let start = |chromosome| rows.partition_point(|row| place(row).0 < chromosome);
        let starts = (0..=chromosomes.len()).map(start).collect();
        let positions = rows.iter().map(|row| place(row).1).collect();
        Self { variants, excluded: &[], chromosomes, rows, positions, starts, ids: OnceLock::new() }
    }

    /// Excluded variants keep their rows, which a thin file counts.
    #[must_use]
    pub fn excluding(self, excluded: &'a [bool]) -> Self {
        Self { excluded, ..self }
    }

    pub(super) fn is_kept(&self, row: usize) -> bool {
        self.excluded.get(row) != Some(&true)
    }

    /// How many variants are not excluded.
    pub fn kept(&self) -> usize {
        self.variants.len() - self.excluded.iter().filter(|&&it| it).count()
    }

    pub(super) fn get(&self, row: u32) -> Variant<'a> {
        self.variants.get(row as usize)
    }

    pub(super) fn chromosome(&self, name: &str) -> Chromosome {
        let number = coordinate(name).map(|number| number.to_string());
        self.variants.genome().chromosome(number.as_deref().unwrap_or(name))
    }

    pub(super) fn index(&self, chromosome: &Chromosome) -> Option<usize> {
        self.chromosomes.binary_search(&chromosome.whole()).ok()
    }

    pub(super) fn on(&self, chromosome: usize) -> Range<usize> {
        self.starts[chromosome]..self.starts[chromosome + 1]
    }

    /// The places of the variants in a BED interval, whose positions are above `start`, up to `end`.
    pub(super) fn within(&self, chromosome: usize, start: u64, end: u64) -> Range<usize> {
        let all = self.on(chromosome);
        let positions = &self.positions[all.clone()];
        let first = positions.partition_point(|&it| u64::from(it) <= start);
        let count = match positions.get(first) {
            Some(&next) if u64::from(next) > end => 0,
            _ => positions[first..].partition_point(|&it| u64::from(it) <= end),
        };
        all.start + first..all.start + first + count
    }

    /// Whether a position lies from the first to the last variant of its chromosome.
    pub(super) fn spans(&self, chromosome: usize, position: u64) -> bool {
        let Range { start, end } = self.on(chromosome);
        (self.positions[start].into()..=self.positions[end - 1].into()).contains(&position)
    }

    pub(super) fn rows(&self, places: Range<usize>) -> &[u32] {
        &self.rows[places]
    }

    /// Our IDs are unique, so one that the genotype file repeats names nothing.
    pub(super) fn named(&self, id: &str) -> &[u32] {
        let ids = || self.rows.iter().map(|&row| (self.get(row).id, row)).collect();
        self.ids.get_or_init(ids).get(id).map_or(&[], std::slice::from_ref)
    }

    /// The same, if it is on this chromosome and its position is unknown.
    pub(super) fn unplaced(&self, chromosome: usize, id: &str) -> &[u32] {
        let all = self.on(chromosome);
        let unplaced =
            &self.rows[all.clone()][..self.positions[all].partition_point(|&it| it == 0)];
        match unplaced {
            [] => unplaced,
            _ => Some(self.named(id))
                .filter(|it| it.iter().all(|row| unplaced.binary_search(row).is_ok()))
                .unwrap_or_default(),
        }
    }

    pub(super) fn describe_chromosomes(&self) -> String {
        some_of(self.variants.chromosomes().iter().map(|it| it.name()), 4)
    }
}

impl Spellings {
    pub fn find(&mut self, name: &str, places: &Places) -> Option<usize> {
        if self.last.as_ref().is_none_or(|(last, _)| last != name) {
            let find = || places.index(&places.chromosome(name));
            let found = self.known.entry(name.to_owned()).or_insert_with(find);
            self.last = Some((name.to_owned(), *found));
        }
        self.last.as_ref()?.1
    }

    /// The file's chromosomes that the genotypes have too.
    pub fn shared(&self, places: &Places) -> impl Iterator<Item = Chromosome> {
        self.known.iter().filter(|it| it.1.is_some()).map(|it| places.chromosome(it.0))
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.known.keys()
    }
}
