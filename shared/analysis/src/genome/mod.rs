//! The variants of one file that pass the filters, in the genome's order and cut into shards.

mod blocks;
mod imputation;
mod keys;
mod margins;
mod products;
mod scores;

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use fineloci_cohort::FileSet;
use fineloci_finemap::VariantIndex;
use fineloci_genotypes::{Block, Counts, GenotypeError, Genotypes, Source};
use fineloci_tables::{Chromosome, Variant};
use fineloci_tasks::{Broadcast, Count, FileRow, Input, Phase};
use serde::Serialize;

pub use self::{
    blocks::{BLOCK, BlockProducts, in_blocks, tasks_for},
    keys::keys,
    margins::with_margin,
    products::SHORT_LIST,
};
use crate::{Filters, Refusal, Result, batch::Seat, work::Work};

/// Genotypes in a shard: enough to outweigh a round trip, few enough to balance.
const SHARD_CALLS: usize = 1 << 27;
const LONGEST_SHARD: usize = 4096;

/// A [`VariantIndex`] is a place here.
pub struct Genome {
    pub files: Arc<FileSet>,
    pub(crate) genotypes: Arc<Genotypes>,
    pub(crate) source: Broadcast,
    /// Each variant's row in the file.
    pub rows: Vec<FileRow>,
    /// Of the calls in the file, whether or not any are filled in.
    pub counts: Vec<Counts>,
    /// Runs of variants within one chromosome.
    pub(crate) shards: Vec<Range<usize>>,
    /// How many variants were left out, by reason.
    pub dropped: BTreeMap<&'static str, usize>,
}

#[derive(Serialize)]
pub struct VariantCounts {
    pub variants: usize,
    pub dropped_variants: BTreeMap<&'static str, usize>,
    pub kinship_variants: usize,
}

/// What a genome has broadcast.
pub fn source_of(broadcast: &Broadcast) -> &Source {
    Source::of(broadcast.value()).expect("a genome broadcasts its source")
}

/// Workers check their copy of the files against a fingerprint. `role` tells the files of one job apart.
pub fn source_for_tasks(work: &Work, genotypes: &Genotypes, role: &str) -> Source {
    let mut source = genotypes.source().clone();
    if work.context.executor.is_remote() {
        work.begin(Phase::Read, &format!("fingerprinting the {role}"));
        source.fingerprint = Some(genotypes.fingerprint());
    }
    source
}

/// The first filter that a variant fails.
fn fault(counts: Counts, filters: &Filters) -> Option<&'static str> {
    let faults = [
        (counts.missing_rate() > filters.geno, "--geno"),
        (counts.is_constant(), "constant"),
        (counts.minor_frequency() < filters.maf, "--maf"),
        (counts.minor_alleles() < filters.mac, "--mac"),
        (counts.info() < filters.min_info, "--min-info"),
    ];
    faults.into_iter().find_map(|(fails, reason)| fails.then_some(reason))
}

impl Genome {
    /// Every variant that is not excluded, with no counts yet.
    pub(crate) fn listed(work: &Work, files: &FileSet, role: &str) -> Result<Self> {
        let genotypes = files.genotypes(&files.sample_rows)?;
        let source = source_for_tasks(work, &genotypes, role);
        let mut order = files.variants.genome_order();
        order.retain(|&row| !files.excluded[row as usize]);
        let excluded = Some(files.variants.len() - order.len()).filter(|&count| count > 0);
        let broadcast = files.broadcast(source);
        let mut genome = Self {
            files: files.clone().into(),
            genotypes: genotypes.into(),
            source: broadcast,
            rows: order.into_iter().map(FileRow).collect(),
            counts: Vec::new(),
            shards: Vec::new(),
            dropped: excluded.map(|count| (NOT_WANTED, count)).into_iter().collect(),
        };
        genome.cut();
        Ok(genome)
    }

    pub(crate) fn read(
        work: &Work,
        files: &FileSet,
        filters: &Filters,
        role: &str,
    ) -> Result<Self> {
        Self::read_beside(None, work, files, filters, role)
    }

    /// With a seat, they are counted in its batch's pass.
    pub(crate) fn read_beside(
        seat: Option<&Seat>,
        work: &Work,
        files: &FileSet,
        filters: &Filters,
        role: &str,
    ) -> Result<Self> {
        let mut genome = Self::listed(work, files, role)?;
        let source = source_of(&genome.source).clone();
        let (counted_in, counts) = work.step(role, || {
            if let Some(seat) = seat {
                return Ok((source.clone(), seat.count(work)?));
            }
            let tasks = genome.shard_rows().map(|rows| Count { rows });
            let counts = work.pass(
                Phase::Count,
                &format!("counting alleles of the {role}"),
                &[&genome.source],
                tasks,
            )?;
            let counts: Result<Vec<_>, _> = counts.into_iter().collect();
            Ok((source.clone(), counts.map_err(GenotypeError::Damaged)?.concat()))
        })?;
        if counted_in != source {
            return Err(Refusal::InputsChanged.into());
        }
        genome.counts = counts;
        genome.retain(|_, counts| fault(counts, filters));
        Ok(genome)
    }

    /// Drops each variant for which `fault`, given its row and counts, names a reason.
    pub(crate) fn retain(&mut self, fault: impl Fn(FileRow, Counts) -> Option<&'static str>) {
        let passes = |(&row, &counts): (&FileRow, &Counts)| {
            fault(row, counts)
                .inspect(|reason| *self.dropped.entry(reason).or_default() += 1)
                .is_none()
        };
        let kept = Vec::from_iter(self.rows.iter().zip(&self.counts).map(passes));
        let [mut rows, mut counts] = [kept.iter(), kept.iter()];
        self.rows.retain(|_| rows.next() == Some(&true));
        self.counts.retain(|_| counts.next() == Some(&true));
        self.cut();
    }

    fn cut(&mut self) {
        // Some tasks hold a whole shard, and a dosage takes the room of eight calls.
        let calls = SHARD_CALLS / if self.with_dosages() > 0 { 8 } else { 1 };
        let longest = (calls / self.samples().max(1)).clamp(256, LONGEST_SHARD);
        let split = |(_, run): (_, Range<usize>)| {
            let length = run.len().div_ceil(run.len().div_ceil(longest));
            run.clone().step_by(length).map(move |start| start..run.end.min(start + length))
        };
        self.shards = self.chromosomes().flat_map(split).collect();
    }

    fn with_dosages(&self) -> usize {
        self.counts.iter().filter(|counts| !counts.are_calls()).count()
    }

    /// Each chromosome with its variants.
    pub fn chromosomes(&self) -> impl Iterator<Item = (&Chromosome, Range<usize>)> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let chromosome = self.files.variant(*self.rows.get(start)?).chromosome;
            let run = start
                ..start
                    + self.rows[start..]
                        .partition_point(|&row| self.files.variant(row).chromosome == chromosome);
            start = run.end;
            Some((chromosome, run))
        })
    }

    /// The variants of one's chromosome.
    pub(crate) fn chromosome_of(&self, variant: usize) -> Range<usize> {
        let of = |row: &FileRow| self.files.variant(*row).chromosome;
        let own = of(&self.rows[variant]);
        self.rows.partition_point(|it| of(it) < own)..self.rows.partition_point(|it| of(it) <= own)
    }

    /// The rows of each shard.
    pub(crate) fn shard_rows(&self) -> impl Iterator<Item = Vec<FileRow>> {
        self.shards.iter().map(|shard| self.rows[shard.clone()].to_vec())
    }

    pub fn indices(&self) -> impl Iterator<Item = VariantIndex> + use<> {
        VariantIndex::each(0..self.rows.len())
    }

    pub fn samples(&self) -> usize {
        self.files.sample_rows.len()
    }

    pub fn variant(&self, variant: VariantIndex) -> Variant<'_> {
        self.files.variant(self.rows[variant])
    }

    /// Whether its ID is not the one in the file.
    pub fn is_renamed(&self, variant: VariantIndex) -> bool {
        self.files.variants.is_renamed(self.rows[variant].index())
    }

    pub(crate) fn rows_of(&self, variants: &[VariantIndex]) -> Vec<FileRow> {
        variants.iter().map(|&variant| self.rows[variant]).collect()
    }

    /// Reads a few variants here, and not on a worker.
    pub(crate) fn block(&self, variants: &[VariantIndex]) -> Result<Block> {
        Ok(self.genotypes.block(FileRow::numbers(&self.rows_of(variants)))?)
    }

    /// Some neighbouring variants alone.
    pub(crate) fn part(&self, run: Range<usize>) -> Self {
        let mut part = Self {
            files: self.files.clone(),
            genotypes: self.genotypes.clone(),
            source: self.source.clone(),
            rows: self.rows[run.clone()].to_vec(),
            counts: self.counts[run].to_vec(),
            shards: Vec::new(),
            dropped: BTreeMap::new(),
        };
        part.cut();
        part
    }

    pub(crate) fn tally(&self, kinship_variants: usize) -> VariantCounts {
        VariantCounts {
            variants: self.rows.len(),
            dropped_variants: self.dropped.clone(),
            kinship_variants,
        }
    }

    /// Drops the rows that the user left out, and checks what is left.
    pub(crate) fn keep_wanted(&mut self, work: &Work, wanted: &[bool]) -> Result<()> {
        self.retain(|row, _| (!wanted[row.index()]).then_some(NOT_WANTED));
        self.check_filters(work)
    }

    /// Warns of a filter that dropped most variants, and refuses a file with none left.
    pub(crate) fn check_filters(&self, work: &Work) -> Result<()> {
        let total = self.files.variants.len();
        let dropped: Vec<_> =
            self.dropped.iter().map(|(reason, count)| format!("{count} ({reason})")).collect();
        if self.rows.is_empty() {
            return Err(Refusal::NoVariants {
                path: self.files.name.clone(),
                dropped: dropped.join(", "),
            }
            .into());
        }
        let mut line = format!("{} of {total} variants kept", self.rows.len());
        if self.with_dosages() > 0 {
            line += &format!(", {} of them with dosages", self.with_dosages());
        }
        let line = if dropped.is_empty() {
            line
        } else {
            format!("{line}; dropped: {}", dropped.join(", "))
        };
        let unasked: usize = self
            .dropped
            .iter()
            .filter(|(reason, _)| **reason != NOT_WANTED)
            .map(|(_, count)| count)
            .sum();
        let excluded = self.files.excluded.iter().filter(|&&it| it).count();
        if 2 * unasked > total - excluded {
            work.progress().warn(&format!("most variants fail the filters: {line}"));
        } else {
            work.progress().note(&line);
        }
        Ok(())
    }
}

/// The reason given for variants that the user left out.
const NOT_WANTED: &str = "--chr, --range, --extract, --exclude or --condition";
