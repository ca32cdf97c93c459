//! Chooses the variants that a kinship is made from.

use std::{collections::BTreeSet, sync::Arc};

use fineloci_cohort::FileSet;
use fineloci_finemap::VariantIndex;
use fineloci_genotypes::{Counts, Imputation};
use fineloci_stats::Policy;
use fineloci_tasks::{Broadcast, FileRow};

use crate::{
    Genome, Refusal,
    genome::{BLOCK, in_blocks},
};

/// The variants that the kinship is made from, in the genome's order.
#[derive(Clone)]
pub struct KinshipVariants {
    pub files: Arc<FileSet>,
    pub rows: Vec<FileRow>,
    pub counts: Vec<Counts>,
    pub source: Broadcast,
}

/// At most `most` of some variants, evenly spread.
fn spread<T: Copy>(variants: &[T], most: usize) -> impl Iterator<Item = T> {
    let count = most.min(variants.len());
    (0..count).map(move |place| variants[place * variants.len() / count])
}

/// Thins stretches that were typed far more densely than the rest of the genome. Their variants
/// would otherwise weigh so much in the kinship that it absorbs their own signals. A small genome
/// is thinned throughout, since a locus's work grows with the square of its kinship variants.
fn without_crowding(genome: &Genome, variants: &[VariantIndex]) -> Vec<VariantIndex> {
    const STRETCH: u32 = 500_000;
    const MAX_OVER_MEDIAN: usize = 4;
    let stretch = |variant: VariantIndex| {
        (genome.variant(variant).chromosome, genome.variant(variant).position.div_ceil(STRETCH))
    };
    let stretches: Vec<_> = variants.chunk_by(|&a, &b| stretch(a) == stretch(b)).collect();
    let mut sizes: Vec<_> = stretches.iter().map(|variants| variants.len()).collect();
    sizes.sort_unstable();
    let most = sizes.get(sizes.len() / 2).map_or(0, |median| (MAX_OVER_MEDIAN * median).max(32));
    let (in_stretch, in_all) = Policy::MAX_KINSHIP_DENSITY;
    let most = most.min(in_stretch.max(in_all.div_ceil(sizes.len().max(1))));
    // Stretch 0 holds the variants of unknown position.
    stretches
        .into_iter()
        .flat_map(|variants| {
            spread(variants, if stretch(variants[0]).1 == 0 { variants.len() } else { most })
        })
        .collect()
}

/// Whether some variants cover too little of the genome to show ancestry or relatives. Positions that
/// merely number them, in even steps, say nothing of that.
pub fn are_of_one_region(files: &FileSet, rows: &[FileRow]) -> bool {
    let megabase = |&row: &FileRow| {
        let variant = files.variant(row);
        // A variant of unknown position may be anywhere.
        let known = variant.position > 0;
        (variant.chromosome, if known { variant.position / 1_000_000 } else { u32::MAX - row.0 })
    };
    let position = |row: FileRow| files.variant(row).position;
    let gaps = || rows.windows(2).map(|pair| position(pair[0]).abs_diff(position(pair[1])));
    let step = gaps().filter(|&gap| gap > 0).min();
    let are_numbered = rows.len() > Policy::LOCUS_NEIGHBOURS
        && 2 * gaps().filter(|&gap| Some(gap) == step).count() > rows.len();
    !are_numbered
        && rows.iter().map(megabase).collect::<BTreeSet<_>>().len() < Policy::MIN_GENOME_MEGABASES
}

impl KinshipVariants {
    /// At most `most` autosomal variants, evenly spread, or else all of them. There may be none.
    pub fn choose(genome: &Genome, most: Option<usize>) -> Self {
        let autosomes = genome.chromosomes().filter(|(chromosome, _)| chromosome.is_autosome());
        let mut chosen: Vec<_> = autosomes.flat_map(|(_, run)| VariantIndex::each(run)).collect();
        if let Some(most) = most {
            chosen = spread(&without_crowding(genome, &chosen), most).collect();
        }
        Self::of(genome, chosen.into_iter())
    }

    fn of(genome: &Genome, variants: impl Iterator<Item = VariantIndex>) -> Self {
        let (rows, counts) = variants.map(|it| (genome.rows[it], genome.counts[it])).unzip();
        Self { files: genome.files.clone(), rows, counts, source: genome.source.clone() }
    }

    /// Those of them that another genome of the same files has, among its people.
    pub fn within(&self, genome: &Genome) -> Self {
        let mut is_chosen = vec![false; self.files.variants.len()];
        self.rows.iter().for_each(|row| is_chosen[row.index()] = true);
        Self::of(genome, genome.indices().filter(|&it| is_chosen[genome.rows[it].index()]))
    }

    /// Those that pass, given each one's place and row.
    pub fn filtered(&self, passes: impl Fn(usize, FileRow) -> bool) -> Self {
        let places = (0..self.rows.len()).filter(|&place| passes(place, self.rows[place]));
        let (rows, counts) = places.map(|place| (self.rows[place], self.counts[place])).unzip();
        Self { files: self.files.clone(), rows, counts, source: self.source.clone() }
    }

    pub fn require_some(&self) -> Result<(), Refusal> {
        if self.rows.is_empty() {
            Err(Refusal::NoKinshipVariants(self.files.name.clone()))
        } else {
            Ok(())
        }
    }

    /// In the genome's order, for products.
    pub fn blocks(&self) -> Broadcast {
        in_blocks(&self.source, self.rows.chunks(BLOCK), Imputation::Rounded)
    }

    /// At most `most` of them, and none that is rare if there are enough others. Strangers who share
    /// a few rare alleles look related.
    pub fn common(self, most: usize) -> Self {
        const COMMON: f64 = 0.05;
        const ENOUGH: usize = 1000;
        let mut places: Vec<_> = (0..self.rows.len()).collect();
        let is_common = |place: &usize| self.counts[*place].minor_frequency() >= COMMON;
        if places.iter().copied().filter(is_common).count() >= ENOUGH {
            places.retain(is_common);
        }
        let (rows, counts) =
            spread(&places, most).map(|it| (self.rows[it], self.counts[it])).unzip();
        Self { rows, counts, ..self }
    }
}
