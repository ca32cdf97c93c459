//! An upper bound on an analysis's own memory, beside the mapped genotype files.
//!
//! It follows the arrays that each stage holds at once, and takes the largest stage. A *vector* is
//! one `f64` for each person. Sizes are in bytes. `cargo bench --bench speed -- memory` holds it
//! against real runs.

use fineloci_cohort::Cohort;
use fineloci_genotypes::{Counts, STRIP};
use fineloci_stats::{Family, Policy, glmm::SpectralBasis};

use super::files::Files;
use crate::{
    Analysis, Context, Request, Solver, genome::BLOCK, kinship::KinshipVariants,
    regression::Windows,
};

pub(super) const F64: usize = size_of::<f64>();
pub(super) const F32: usize = size_of::<f32>();
/// The program's own data, and the report and compressed rows as they are written.
const PROGRAM: usize = 12 << 20;
/// A thread's stack, its buffers for dense products and for decoding, and what its allocator keeps.
const PER_THREAD: usize = 4 << 20;
/// Freed arrays leave gaps that the allocator cannot always fill or give back.
const GAPS_ONE_IN: usize = 8;
/// Axes of ancestry that may join the covariates.
const ANCESTRY_AXES: usize = 20;
/// The trait, its fits and weights, the variants that shape it, the people's IDs and their rows.
const SMALL_VECTORS: usize = 80;
/// Conjugate gradients hold so many arrays of the vectors that they solve together.
const SOLVER_ARRAYS: usize = 9;

/// One trait's model.
#[derive(Clone, Copy)]
pub struct Size {
    pub people: usize,
    pub(super) covariates: usize,
    family: Family,
    groups: usize,
    group_levels: usize,
}

impl Size {
    pub fn of(cohort: &Cohort) -> Self {
        let phenotype = cohort.phenotype.as_ref();
        let groups = phenotype.map_or(&[][..], |it| &it.groups);
        let levels =
            |(_, levels): &(_, Vec<u32>)| levels.iter().max().map_or(0, |it| 1 + *it as usize);
        Self {
            people: cohort.samples.len(),
            covariates: phenotype.map_or(0, |it| it.covariates.len()),
            family: phenotype.map_or(Family::Gaussian, |it| it.family),
            groups: groups.len(),
            group_levels: groups.iter().map(levels).sum(),
        }
    }

    /// The intercept, the covariates and any axes of ancestry.
    pub(super) fn design(&self) -> usize {
        1 + self.covariates + ANCESTRY_AXES
    }
}

#[derive(Clone, Copy)]
pub(super) struct Footprint {
    pub files: Files,
    pub size: Size,
    /// `effects` has no kinship.
    pub solver: Option<Solver>,
    /// The most people whom one model may be fitted to, by each solver that it may take.
    fitted: [(Solver, usize); 4],
    analysis: Analysis,
    /// What the traits of one request hold together.
    shared: usize,
    has_several_traits: bool,
    is_loco: bool,
    is_published: bool,
    kinship_variants: usize,
    /// Of `effects`, if it works in windows.
    windowed_folds: Option<usize>,
    /// Those that run tasks in this process, and all of its own.
    pub task_threads: usize,
    threads: usize,
    strips: usize,
    /// A coordinator encodes its checkpoints and broadcasts, which copies them.
    is_encoded: bool,
}

impl Footprint {
    pub fn new(
        request: &Request,
        context: &Context,
        files: Files,
        size: Size,
        shared: usize,
    ) -> Self {
        let people = size.people;
        let candidates =
            if files.other_variants > 0 { files.other_variants } else { files.variants };
        let kinship_variants =
            candidates.min(request.method.kinship_variants.unwrap_or(usize::MAX));
        let is_given = files.other_variants + files.dense_matrices + files.sparse_matrices > 0;
        let choose = |people| match files.is_one_region && !is_given {
            true => Solver::NoKinship,
            false => Solver::choose(request, people, kinship_variants),
        };
        let solver = match request.analysis {
            _ if request.estimation.is_some() => None,
            _ if let Some(molecular) = files.molecular => {
                Some(if molecular.has_kinship { Solver::StoredKinship } else { Solver::NoKinship })
            }
            Analysis::Grm => Some(Solver::StoredKinship),
            Analysis::Score | Analysis::Ld => Some(Solver::NoKinship),
            Analysis::Cv { folds } => Some(choose(people - people / folds.max(2))),
            _ => Some(choose(people)),
        };
        let (fewest, most) = match request.analysis {
            // Families stay whole, so a fold may hold from a quarter to one and a half of its share.
            Analysis::Cv { folds } => (
                people - 3 * people / (2 * folds.clamp(2, 10)),
                people - people / (4 * folds.max(2)),
            ),
            _ => (people, people),
        };
        let (threads, is_remote) = (rayon::current_num_threads(), context.executor.is_remote());
        Self {
            files,
            size,
            solver,
            fitted: Solver::LARGEST
                .map(|people| people.clamp(fewest, most))
                .map(|people| (choose(people), people)),
            analysis: request.analysis,
            shared,
            has_several_traits: request.has_several_traits(),
            is_loco: request.method.loco,
            is_published: !request.method.selection.policy().searches_loci,
            kinship_variants,
            windowed_folds: request
                .estimation
                .as_ref()
                .and_then(|it| it.windowed_folds(files.annotations > 0)),
            task_threads: if is_remote { 0 } else { threads },
            threads,
            strips: KinshipVariants::strips_at_once(context, people),
            is_encoded: is_remote,
        }
    }

    /// The variants that an analysis must have room for together, before it may start.
    pub fn usual(&self) -> usize {
        if self.solver.is_none() { self.files.wanted } else { 0 }
    }

    /// The most that it may come to.
    pub fn largest(&self) -> usize {
        match self.analysis {
            _ if let Some(molecular) = self.files.molecular => molecular.cells,
            Analysis::Ld => self.files.wanted.min(Policy::MAX_LD_VARIANTS),
            _ if self.fine_maps() => self.files.wanted.min(Policy::MAX_REGION_VARIANTS),
            _ => self.usual(),
        }
    }

    fn fine_maps(&self) -> bool {
        self.solver.is_some() && matches!(self.analysis, Analysis::Run | Analysis::Cv { .. })
    }

    /// All but [`Self::kept_genotypes`]. `together` are the variants of the largest locus, of the
    /// windows of `effects`, or of `ld`; or else the cells of molecular traits' results.
    pub fn bytes(&self, together: usize) -> usize {
        let of_model = |(solver, people)| {
            let fold = Self { solver: Some(solver), size: Size { people, ..self.size }, ..*self };
            let given = self.files.dense_matrices * (self.pairs(F32) - fold.pairs(F32));
            given + fold.kinship(solver) + fold.mixed_model(solver) + fold.tasks(together)
        };
        let stages = match self.solver {
            _ if let Some(molecular) = self.files.molecular => {
                self.molecular(molecular) + together * F32
            }
            None => self.regression(together) + self.tasks(0),
            Some(_) if self.analysis == Analysis::Grm => {
                self.pairs(F32) + self.gathered_strips() + self.tasks(0)
            }
            // Half of the LD matrix, and a copy as it is gathered.
            Some(_) if self.analysis.reads_in_part() => together.pow(2) * F32 + self.tasks(0),
            Some(_) => self.fitted.into_iter().map(of_model).fold(0, usize::max),
        };
        let arrays =
            self.variant_tables() + self.vectors(SMALL_VECTORS) + stages.max(self.relatives());
        PROGRAM
            + self.threads * PER_THREAD
            + self.files.bytes
            + self.shared
            + arrays
            + arrays / GAPS_ONE_IN
    }

    /// What a second trait like it would add, on the same threads.
    pub fn further_trait(&self) -> usize {
        let alone = Self { shared: 0, task_threads: 0, threads: 1, ..*self };
        alone.bytes(self.usual()) - self.files.bytes
    }

    /// The copies of variants that tasks keep between passes, where there is room.
    pub fn kept_genotypes(&self) -> usize {
        let is_cv = matches!(self.analysis, Analysis::Cv { .. });
        let is_everyone = self.size.people == self.files.listed_people && !is_cv;
        let is_given = self.files.dense_matrices + self.files.sparse_matrices > 0;
        let sampled = Policy::AXIS_VARIANTS.min(self.files.variants.max(self.files.other_variants));
        let variants = match self.solver {
            _ if self.task_threads == 0 || self.analysis.reads_in_part() => 0,
            // In blocks for products, in tiles for windows, and among those not at zero.
            None => {
                sampled.max(self.files.wanted * (2 + usize::from(self.windowed_folds.is_some())))
            }
            Some(_) if is_everyone && self.files.are_mapped => 0,
            Some(_) if is_given => sampled,
            Some(_) => self.kinship_variants * (1 + usize::from(self.has_several_traits)),
        };
        variants * self.packed_variant()
    }

    /// The most leads that a fit expands. The rest take no more room than any variant does.
    fn expanded_leads(&self) -> usize {
        let Size { people, .. } = self.size;
        let most = match self.solver.filter(|_| self.fine_maps()) {
            Some(solver) if self.is_published => {
                solver.expanded_leads(people).max(Policy::GENOME_POOL)
            }
            solver => solver.map_or(0, |it| it.expanded_leads(people)),
        };
        most.min(people / 2).min(self.files.wanted)
    }

    /// The rows of the factor F in the projector of a model.
    fn factor_rows(&self, signals: usize) -> usize {
        match self.solver {
            Some(Solver::Exact) => self.size.people,
            Some(solver) => self.ranks(solver) + self.size.design() + signals,
            None => self.size.design(),
        }
    }

    pub(super) fn vectors(&self, count: usize) -> usize {
        count * self.size.people * F64
    }

    fn pairs(&self, width: usize) -> usize {
        self.size.people.pow(2) * width
    }

    pub(super) fn packed_variant(&self) -> usize {
        let people = self.size.people.next_multiple_of(STRIP);
        if self.files.may_have_dosages { 2 * people } else { people / 4 }
    }

    fn kinships(&self) -> usize {
        (self.files.dense_matrices + self.files.sparse_matrices).max(1)
    }

    fn effects(&self) -> usize {
        self.kinships() + self.size.groups + usize::from(self.size.family.own_variance().is_some())
    }

    /// Each random effect has a basis of its own.
    fn ranks(&self, solver: Solver) -> usize {
        let rank = solver.max_rank(self.size.people);
        self.kinships() * rank + self.size.group_levels.min(self.size.groups * rank)
    }

    /// Allele counts, held twice as they are gathered and filtered, and the screens' statistics.
    fn variant_tables(&self) -> usize {
        const STATISTICS: usize = 240;
        /// Molecular traits have no screen, only prior odds.
        const ODDS: usize = 24;
        let statistics = if self.files.molecular.is_some() { ODDS } else { STATISTICS };
        let counts = size_of::<Counts>() + size_of::<u32>();
        let copies = 2 + usize::from(self.is_loco) + usize::from(self.is_encoded);
        self.files.variants * (copies * counts + statistics)
            + self.files.other_variants * 2 * counts
            + self.kinship_variants * 3 * counts
    }

    /// The largest task, on every thread.
    fn tasks(&self, locus: usize) -> usize {
        /// The most variants in a shard, with the margins around it.
        const SHARD: usize = 4200;
        const SHARD_BYTES: usize = 34 << 20;
        /// A window of LD as bytes, or a saddlepoint's cumulants.
        const COLUMN_VECTORS: usize = 48;
        /// A block's products with each row of F, and with each byte of those.
        const LOADINGS: usize = 1024;
        /// Those of the kinship variants, or those that a sampler remembers.
        const ROWS_OF_G: usize = 512;
        let Files { variants, other_variants, .. } = self.files;
        let block = BLOCK.min(variants + other_variants) * self.packed_variant();
        let strip = if self.builds_strips() { STRIP * F32 / F64 } else { 0 };
        let each = block + self.vectors(strip.max(COLUMN_VECTORS));
        if self.analysis == Analysis::Grm || self.analysis.reads_in_part() {
            return self.task_threads * each;
        }
        let loadings =
            self.factor_rows(if self.is_published { self.expanded_leads() } else { 0 }) * F64;
        // A stretch is a shard or a locus, and its kinship variants, each with its loadings and a few rows of G.
        let shard = SHARD.min(SHARD_BYTES / self.size.people.div_ceil(4).max(1)).max(BLOCK);
        let stretch = |variants: usize| {
            variants * (loadings + ROWS_OF_G.min(variants) * F64 + self.packed_variant())
        };
        let held = (2 * shard).max(locus + shard).min(variants + other_variants);
        self.task_threads * (each + LOADINGS * loadings + self.solver.map_or(0, |_| stretch(held)))
    }

    fn builds_strips(&self) -> bool {
        let is_stored = matches!(self.solver, Some(Solver::Exact | Solver::StoredKinship));
        is_stored || matches!(self.analysis, Analysis::Cv { .. })
    }

    pub(super) fn gathered_strips(&self) -> usize {
        self.strips * STRIP * self.size.people * F32 * (1 + usize::from(self.is_encoded))
    }

    /// `cv` sketches the kinship, and then takes its structure out of each strip.
    fn relatives(&self) -> usize {
        match self.analysis {
            Analysis::Cv { .. } => {
                self.gathered_strips()
                    + self.tasks(0)
                    + self.vectors(STRIP + self.size.covariates)
                    + self.files.dense_matrices.min(1) * self.pairs(F32)
                    + self.files.dense_matrices * self.pairs(F32)
            }
            _ => 0,
        }
    }

    /// The matrices, for as long as the analysis lasts.
    fn kinship(&self, solver: Solver) -> usize {
        let Files { dense_matrices, sparse_matrices, sparse_bytes, .. } = self.files;
        let is_built = dense_matrices + sparse_matrices == 0
            && matches!(solver, Solver::Exact | Solver::StoredKinship);
        // A fold, and the rows of repeated lines, copy their part of what was given.
        let is_part = matches!(self.analysis, Analysis::Cv { .. }) || self.size.groups > 0;
        let dense = match is_built {
            true => 1 + usize::from(self.is_loco) + usize::from(self.is_encoded),
            false => dense_matrices * (1 + usize::from(is_part)),
        };
        // Sparse entries are listed with their rows, and sorted, before they are compressed.
        dense * self.pairs(F32) + 5 * sparse_bytes
    }

    fn mixed_model(&self, solver: Solver) -> usize {
        let signals = self.expanded_leads();
        let people = self.size.people;
        let (design, effects) = (self.size.design(), self.effects());
        let (rank, ranks) = (solver.max_rank(people), self.ranks(solver));
        // The covariates, and the design and factor of a fit, with more as a design is weighted or solved.
        let fixed = self.vectors(if self.fine_maps() { 7 } else { 5 } * design + 5 * signals);
        let building = if self.builds_strips() { self.gathered_strips() } else { 0 };
        if solver == Solver::Exact {
            // Each effect, H, its factor, its inverse twice, and a baseline's projector.
            return building.max(self.pairs(F64 * (effects + 5)) + fixed);
        }

        let probes = 1 + SpectralBasis::probes(people);
        let basis = ranks + probes * (1 + effects);
        // The basis of all traits is found among up to twice as many people.
        let shared_bases = if self.has_several_traits { 2 * rank } else { 0 };
        // The last basis, and the new one with its image and the parts of that.
        let last = if self.is_loco || self.is_encoded { basis } else { basis / 4 };
        let sketch = self.vectors(last + (basis - rank) + (rank + 8) * 7 / 2 + design)
            + 6 * rank.pow(2) * F64;
        // An audit expands all its variants, and keeps their solutions.
        let solves = 2 * Policy::AUDITED_VARIANTS
            + (SpectralBasis::solved_together(people) * (SOLVER_ARRAYS + effects))
                .max(probes * (SOLVER_ARRAYS + 3 * effects));
        // The basis, and two factors made from it.
        let solve = self.vectors(basis + 2 * ranks + solves) + fixed;
        let roots = 4 * self.factor_rows(signals).pow(2) * F64;
        self.vectors(shared_bases) + building.max(sketch).max(solve + roots)
    }

    fn regression(&self, windowed: usize) -> usize {
        /// The effects and the state of each method, and the products of eight probes.
        const PER_VARIANT: usize = 400;
        /// The parts of those products, the sketch that axes of ancestry come from, and its solves.
        const VECTORS: usize = 400;
        let Self { size, files, .. } = self;
        let windows = |folds| Windows::bytes(size.people, windowed, size.design(), folds);
        self.vectors(VECTORS + 6 * size.design())
            + PER_VARIANT * files.wanted
            + self.windowed_folds.map_or(0, windows) as usize
    }
}
