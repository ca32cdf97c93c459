//! The variants of a genotype file.

mod list;
mod names;
mod plink;
mod species;
mod unique;

use std::ops::RangeInclusive;

pub use self::list::VariantList;
use crate::{Chromosome, FileError, Karyotype, TextFile};

/// The variants of a cohort's files, by their row in them. Each takes 12 bytes beside its text.
pub struct Variants {
    /// For each variant, with spaces between: ID, effect allele, other allele and, if we replaced it, the file's own ID.
    text: String,
    rows: Vec<Row>,
    /// In genome order.
    chromosomes: Vec<Chromosome>,
    genome: Karyotype,
    renamed: usize,
    text_bytes: usize,
}

#[derive(Clone, Copy)]
struct Row {
    /// Where its line ends in the text.
    end: u32,
    chromosome: u32,
    position: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Variant<'a> {
    /// The file's own ID, or `chr:pos:ref:alt` where that is missing or repeated.
    pub id: &'a str,
    pub chromosome: &'a Chromosome,
    /// 0 when unknown.
    pub position: u32,
    pub effect_allele: &'a str,
    pub other_allele: &'a str,
}

impl<'a> Variant<'a> {
    /// The effect allele first.
    pub fn alleles(self) -> [&'a str; 2] {
        [self.effect_allele, self.other_allele]
    }
}

const NO_ID: &str = ".";

impl Variants {
    /// Reads a `.bim`. `autosomes` is `--chr-set`.
    pub fn from_bim(file: &TextFile, autosomes: Option<u32>) -> Result<Self, FileError> {
        VariantList::from_bim(file)?.finish(&file.name, autosomes)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.rows[..])
    }

    /// What reading it took beside that: the files' text, and a copy as files are joined or IDs replaced.
    pub fn bytes_to_read(&self) -> usize {
        self.text_bytes + 2 * self.bytes()
    }

    pub fn get(&self, row: usize) -> Variant<'_> {
        let Row { chromosome, position, .. } = self.rows[row];
        let mut words = self.line(row).split_ascii_whitespace();
        let [id, effect_allele, other_allele] =
            std::array::from_fn(|_| words.next().unwrap_or_default());
        Variant {
            id,
            chromosome: &self.chromosomes[chromosome as usize],
            position,
            effect_allele,
            other_allele,
        }
    }

    /// Rows by chromosome, then position, then row.
    pub fn genome_order(&self) -> Vec<u32> {
        let mut order: Vec<u32> = (0..self.len() as u32).collect();
        order.sort_by_key(|&row| self.place(row));
        order
    }

    /// An index into [`Self::chromosomes`], and the position.
    pub(crate) fn place(&self, row: u32) -> (usize, u32) {
        let Row { chromosome, position, .. } = self.rows[row as usize];
        (chromosome as usize, position)
    }

    /// Each chromosome once, in genome order.
    pub fn chromosomes(&self) -> &[Chromosome] {
        &self.chromosomes
    }

    pub fn genome(&self) -> Karyotype {
        self.genome
    }

    /// Whether this variant's ID is not the file's own.
    pub fn is_renamed(&self, row: usize) -> bool {
        self.line(row).split_ascii_whitespace().nth(3).is_some()
    }

    /// How many IDs are not the file's own.
    pub fn renamed(&self) -> usize {
        self.renamed
    }

    /// For each row, whether it lies on `name`, which may be a range such as `1-22`.
    pub fn on_chromosomes(&self, name: &str) -> impl Iterator<Item = bool> {
        let named = |name| self.genome.chromosome(name);
        let range = name.split_once('-').map(|(first, last)| named(first)..=named(last));
        let range =
            range.filter(|range| !range.start().is_scaffold() && !range.end().is_scaffold());
        let one = named(name);
        let is_chosen = |it: &Chromosome| match &range {
            Some(range) => range.contains(it) || range.contains(&it.whole()),
            None => one.includes(it),
        };
        let chosen: Vec<_> = self.chromosomes.iter().map(is_chosen).collect();
        self.rows.iter().map(move |row| chosen[row.chromosome as usize])
    }

    /// For each row, whether it lies at these positions of `name`. X and its parts share theirs.
    pub fn within(&self, name: &str, positions: RangeInclusive<u32>) -> Vec<bool> {
        let whole = self.genome.chromosome(name).whole();
        let chosen: Vec<_> = self.chromosomes.iter().map(|it| it.whole() == whole).collect();
        let holds =
            |row: &Row| chosen[row.chromosome as usize] && positions.contains(&row.position);
        self.rows.iter().map(holds).collect()
    }

    fn line(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |previous| self.rows[previous].end);
        &self.text[start as usize..self.rows[row].end as usize]
    }
}
