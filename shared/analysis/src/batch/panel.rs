//! What many traits share, worked out once among everyone who has any of them: the kinship matrix, each
//! window's LD with its kinship variants, and each variant's LD with its neighbours.

use std::ops::Range;

use fineloci_cohort::Cohort;
use fineloci_genotypes::{Columns, Counts, Imputation, RoundedMatrix};
use fineloci_linalg::orthonormal;
use fineloci_simd::dot;
use fineloci_stats::Policy;
use fineloci_tasks::{
    Broadcast, FileRow, MaskedPairs, NeighbourLd, Pair, PartialLd, Phase, RoundedLd, Vectors,
    WindowLd,
};
use ndarray::{Array1, Array2, Axis, concatenate};
use serde::{Deserialize, Serialize};

use crate::{
    Analysis, Filters, Genome, Request, Result,
    covariates::structure,
    kinship::{KinshipVariants, SharedKinship, Windows},
    null_model::{FIRST_RANK, LOOSE_RUN},
    work::Work,
};

const REACH: usize = MaskedPairs::REACH;

#[derive(Default, Serialize, Deserialize)]
pub struct Panel {
    /// Each variant that a trait may test, in the genome's order.
    pub(crate) rows: Vec<FileRow>,
    /// By row of the genotypes.
    places: Vec<Option<u32>>,
    /// Whether the covariates and ancestry explain more or less of it than of most, so that its variance depends on a trait's model.
    pub(crate) follows_design: Vec<bool>,
    /// Each one's r with those after it. Only fine-mapping needs them.
    neighbours: RoundedLd,
    pub(crate) windows: Vec<Window>,
    /// Empty unless the kinship is made from genotypes.
    pub(crate) kinship_rows: Vec<FileRow>,
    /// Their places, if they are all among `rows`.
    pub(crate) kinship_places: Option<Vec<usize>>,
    /// Whether the windows have their kinship variants.
    pub(crate) has_kinship_ld: bool,
    /// K, unless products with the packed variants cost less, or it is too large.
    pub(crate) matrix: Option<RoundedMatrix>,
}

#[derive(Serialize, Deserialize)]
pub struct Window {
    pub tested: Range<usize>,
    pub kinship: Range<usize>,
    ld: PartialLd,
}

impl Window {
    /// Given every kinship variant's score u, `sum_a x'a w_a u_a / x'x` as a function of x's place, where w is
    /// a kinship weight.
    pub fn gains(&self, scores: &Array1<f64>) -> impl FnMut(usize) -> f64 {
        let PartialLd { scales: [rows, columns], r, .. } = &self.ld;
        let effects =
            self.kinship.clone().zip(columns).map(|(it, &scale)| scores[it] * f64::from(scale));
        let effects = Vec::from_iter(effects);
        let mut ld = Vec::new();
        move |place| {
            let row = place - self.tested.start;
            ld.clear();
            ld.extend(r.0[row * effects.len()..][..effects.len()].iter().map(|&r| f64::from(r)));
            dot(&ld, &effects) * RoundedLd::UNIT * f64::from(rows[row])
        }
    }
}

/// The variants that could pass the filters among any people who have a seat.
fn testable(work: &Work, request: &Request, everyone: &Cohort) -> Result<Genome> {
    let Filters { maf, mac, geno, .. } = request.filters;
    let loose = Filters { maf: 0.0, mac, geno: 1.0, min_info: 0.0 };
    let mut genome = Genome::read(work, &everyone.genotypes, &loose, "variants of all traits")?;
    let fewest = Policy::SHARED_PEOPLE * genome.samples() as f64;
    genome.retain(|row, counts| {
        let called = (1.0 - geno) * (fewest - f64::from(counts.absent));
        let is_rare = counts.minor_alleles() < maf * (2.0 * called - f64::from(counts.haploids()));
        (is_rare || !everyone.wanted[row.index()]).then_some("")
    });
    Ok(genome)
}

impl Panel {
    /// The most memory that one takes as it is made.
    pub fn bytes(everyone: &Cohort, has_kinship: bool) -> u64 {
        /// Its row, its place and its scales, and its counts twice as they are gathered.
        const PER_VARIANT: usize = 32 + 2 * size_of::<Counts>();
        let (people, listed) = (everyone.samples.len(), everyone.wanted.len());
        let variants = everyone.wanted.iter().filter(|&&it| it).count();
        let pairs = if people <= Policy::MAX_SHARED_MATRIX { people * people } else { 0 };
        let kinship =
            pairs * size_of::<f32>() + (pairs + Self::most_cells(variants)) * size_of::<i16>();
        let neighbours = variants * 2 * REACH * size_of::<i16>();
        (listed * PER_VARIANT + neighbours + usize::from(has_kinship) * kinship) as u64
    }

    fn most_cells(variants: usize) -> usize {
        let (for_each, in_all) = Policy::MAX_SHARED_LD;
        in_all.max(for_each * variants)
    }

    /// `design` spans the traits' covariates.
    pub(super) fn new(
        work: &Work,
        request: &Request,
        everyone: &Cohort,
        kinship: Option<&SharedKinship>,
        mut design: Array2<f64>,
    ) -> Result<Self> {
        let genome = testable(work, request, everyone)?;
        let mut panel = Self {
            rows: genome.rows.clone(),
            places: vec![None; genome.files.variants.len()],
            ..Self::default()
        };
        (0..).zip(&genome.rows).for_each(|(place, row)| panel.places[row.index()] = Some(place));
        let variants = kinship.map(|it| it.variants(work, request)).transpose()?;
        if let Some((kinship, variants)) = kinship.zip(variants.as_deref()) {
            panel.kinship_rows.clone_from(&variants.rows);
            let is_one_file = Windows { genome: &genome, kinship: variants }.is_one_file();
            panel.kinship_places = is_one_file.then(|| panel.places(&variants.rows)).flatten();
            if genome.samples() <= Policy::MAX_SHARED_MATRIX.min(variants.rows.len()) {
                let matrix = variants.matrix(work, Imputation::Rounded)?;
                panel.matrix = Some(RoundedMatrix::new(matrix.view()));
            }
            let factor = kinship.factor(work, request, panel.matrix.as_ref(), FIRST_RANK)?;
            design = concatenate![Axis(0), design, structure(work, variants, &factor)?];
        }
        panel.find_windows(work, &genome, variants.as_deref(), orthonormal(design.view()))?;
        if request.analysis == Analysis::Run {
            panel.find_neighbours(work, &genome)?;
        }
        Ok(panel)
    }

    fn find_windows(
        &mut self,
        work: &Work,
        genome: &Genome,
        kinship: Option<&KinshipVariants>,
        directions: Array2<f64>,
    ) -> Result<()> {
        let tied = |kinship| {
            Vec::from_iter(
                genome.shards.iter().map(|it| Windows { genome, kinship }.of_run(it.clone())),
            )
        };
        let tied = kinship.map(tied).filter(|shards| {
            let cells =
                shards.iter().flatten().map(|[tested, kinship]| tested.len() * kinship.len());
            cells.sum::<usize>() <= Self::most_cells(genome.rows.len())
        });
        self.has_kinship_ld = tied.is_some();
        let loose = |shard: &Range<usize>| {
            let starts = shard.clone().step_by(LOOSE_RUN);
            starts.map(|it| [it..shard.end.min(it + LOOSE_RUN), 0..0]).collect()
        };
        let shards = tied.unwrap_or_else(|| genome.shards.iter().map(loose).collect());

        let rows = |[tested, kinship]: [Range<usize>; 2]| {
            [self.rows[tested].to_vec(), self.kinship_rows[kinship].to_vec()]
        };
        let tasks = shards.iter().map(|it| WindowLd(it.iter().cloned().map(rows).collect()));
        let directions = Broadcast::new(Vectors(vec![Columns::from_rows(directions.view(), 2)]));
        let blocks = kinship.map(KinshipVariants::blocks);
        let inputs = Vec::from_iter([&genome.source, &directions].into_iter().chain(&blocks));
        let found = work.pass(Phase::Ld, "measuring each window's LD", &inputs, tasks)?;
        let windows = shards.into_iter().flatten().zip(found.into_iter().flatten());
        self.windows =
            windows.map(|([tested, kinship], ld)| Window { tested, kinship, ld }).collect();

        let explained = || self.windows.iter().flat_map(|it| &it.ld.explained).copied();
        let mut shares = Vec::from_iter(explained());
        shares.sort_unstable_by(f32::total_cmp);
        let usual = shares.get(shares.len() / 2).copied().unwrap_or(0.0);
        self.follows_design =
            explained().map(|it| f64::from(it - usual).abs() > Policy::AUDIT_SPREAD).collect();
        Ok(())
    }

    fn find_neighbours(&mut self, work: &Work, genome: &Genome) -> Result<()> {
        let tasks = genome.shards.iter().map(|shard| {
            let end = genome.chromosome_of(shard.start).end.min(shard.end + REACH);
            NeighbourLd { rows: genome.rows[shard.start..end].to_vec(), leading: shard.len() }
        });
        let found =
            work.pass(Phase::Ld, "measuring the LD of neighbours", &[&genome.source], tasks)?;
        self.neighbours = RoundedLd(found.into_iter().flat_map(|it| it.0).collect());
        Ok(())
    }

    /// `None` unless it has all these rows of the genotypes that are tested.
    pub(crate) fn places(&self, rows: &[FileRow]) -> Option<Vec<usize>> {
        rows.iter().map(|row| Some(self.places[row.index()]? as usize)).collect()
    }

    /// What the task would find, by everyone's LD. `counts` are those of its rows.
    pub(crate) fn masked_pairs(&self, task: &MaskedPairs, counts: &[Counts]) -> Option<Vec<Pair>> {
        let places = self.places(&task.rows)?;
        let r = |a: usize, b: usize| match places[a].abs_diff(places[b]) {
            0 => 1.0,
            step @ ..=REACH => {
                f64::from(self.neighbours.0[places[a.min(b)] * REACH + step - 1]) * RoundedLd::UNIT
            }
            _ => 0.0,
        };
        let best =
            |first| task.best_pair(first, |it| r(first, it), |it| counts[it].sum_of_squares());
        Some(task.starts().into_iter().filter_map(best).collect())
    }
}
