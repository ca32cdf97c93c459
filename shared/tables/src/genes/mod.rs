//! Genes, and which of them lie at or near a position.

mod read;

use std::{collections::BTreeMap, ops::RangeInclusive};

use serde::{Deserialize, Serialize};

use crate::{AnnotationFault, Chromosome, FileError, Variant, Variants, some_of};

/// All that is kept of a file, which is small enough to send with a request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Genes {
    pub file: String,
    /// `--gene-type`.
    pub types: Vec<String>,
    /// As the file spells them.
    by_chromosome: BTreeMap<String, Vec<Gene>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gene {
    pub name: String,
    /// From 1, with both ends included.
    pub first: u32,
    pub last: u32,
    pub is_forward: Option<bool>,
    pub is_coding: bool,
}

/// The genes on the chromosomes of some genotypes, with those that code for proteins first.
pub struct GeneMap<'a>(BTreeMap<Chromosome, Vec<&'a Gene>>);

#[derive(Serialize)]
pub struct NearestGene {
    /// With commas between genes that are equally near.
    pub names: String,
    /// In bases, and 0 within the gene.
    pub distance: u32,
}

impl Genes {
    /// Fails if they have no chromosome in common.
    pub fn beside(&self, variants: &Variants) -> Result<GeneMap<'_>, FileError> {
        let mut map = BTreeMap::<_, Vec<_>>::from_iter(
            variants.chromosomes().iter().map(|it| (it.whole(), Vec::new())),
        );
        for (name, genes) in &self.by_chromosome {
            map.entry(variants.genome().chromosome(name).whole()).and_modify(|it| it.extend(genes));
        }
        map.values_mut()
            .for_each(|genes| genes.sort_by_key(|it| (!it.is_coding, it.first, &it.name)));
        if map.values().all(Vec::is_empty) {
            let theirs = some_of(self.by_chromosome.keys(), 4);
            let ours = some_of(map.keys().map(Chromosome::name), 4);
            return Err(FileError::new(&self.file, AnnotationFault::Chromosomes { theirs, ours }));
        }
        Ok(GeneMap(map))
    }
}

impl<'a> GeneMap<'a> {
    fn on(&self, chromosome: &Chromosome) -> impl Iterator<Item = &'a Gene> + Clone {
        self.0.get(&chromosome.whole()).into_iter().flatten().copied()
    }

    pub fn overlapping(
        &self,
        chromosome: &Chromosome,
        positions: RangeInclusive<u32>,
    ) -> impl Iterator<Item = &'a Gene> {
        self.on(chromosome)
            .filter(move |it| it.first <= *positions.end() && *positions.start() <= it.last)
    }

    /// `None` if its position is unknown, or its chromosome has no gene.
    pub fn nearest(&self, Variant { chromosome, position, .. }: Variant) -> Option<NearestGene> {
        let away = |gene: &Gene| position.abs_diff(position.clamp(gene.first, gene.last));
        let distance = self.on(chromosome).map(away).min().filter(|_| position > 0)?;
        let mut names = Vec::new();
        for gene in self.on(chromosome).filter(|it| away(it) == distance) {
            // A BED may have a row for each transcript.
            if !names.contains(&&*gene.name) {
                names.push(&gene.name);
            }
        }
        Some(NearestGene { names: names.join(","), distance })
    }
}
