//! One kinship for several traits: that of everyone who has any of them.
//!
//! A trait takes its people's rows and columns of a stored K, and their entries of its spectral basis.
//! Each part is made when a trait first asks, and depends on the request alone, so a trait's result is
//! the same whichever others are skipped.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use fineloci_cohort::{Cohort, FileSet};
use fineloci_genotypes::{Imputation, RoundedMatrix};
use fineloci_stats::{
    Policy,
    glmm::{Effect, factor_among},
};
use fineloci_tables::dense_among;
use fineloci_tasks::{Phase, lock};
use ndarray::Array2;

use super::{KinshipVariants, read_and_choose, rounded, stored::centre};
use crate::{Genome, Request, Result, Solver, genome::keys, solver::STORED, work::Work};

/// The most people in a shared K, unless `--exact` asks for one of any size.
const MAX_STORED: usize = STORED * 3 / 2;

/// Whether a trait has enough of everyone, and one row for each.
pub fn are_enough(rows: usize, people: usize, everyone: usize) -> bool {
    rows == people && people as f64 >= Policy::SHARED_PEOPLE * everyone as f64
}

/// Values that are computed once.
struct Memo<Key, Value>(Mutex<BTreeMap<Key, Arc<Value>>>);

impl<Key: Ord, Value> Memo<Key, Value> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, key: Key, compute: impl FnOnce() -> Result<Value>) -> Result<Arc<Value>> {
        let mut values = lock(&self.0);
        if let Some(value) = values.get(&key) {
            return Ok(value.clone());
        }
        Ok(values.entry(key).or_insert(Arc::new(compute()?)).clone())
    }
}

pub struct SharedKinship {
    /// Everyone's rows in the genotypes that are tested, ascending.
    people: Vec<u32>,
    keys: Vec<u64>,
    /// The genotypes that the kinship is made from.
    files: FileSet,
    /// How K is built, if one for all is less work than one for each.
    stored: Option<Imputation>,
    variants: Memo<(), KinshipVariants>,
    matrix: Memo<(), Effect<'static>>,
    /// By rank.
    factors: Memo<usize, Array2<f64>>,
}

/// One trait's view of it.
pub struct TraitKinship<'a> {
    shared: &'a SharedKinship,
    request: &'a Request,
    /// Of the trait's people among everyone.
    places: Vec<usize>,
}

impl SharedKinship {
    /// `sizes` holds the number of people of each trait that no panel serves. `None` if the traits have nothing to share.
    pub fn new(request: &Request, everyone: &Cohort, sizes: &[usize]) -> Option<Self> {
        if request.method.loco
            || request.method.no_kinship
            || !request.inputs.kinship_matrices.is_empty()
        {
            return None;
        }
        let (people, solver) =
            (everyone.samples.len(), |size: &usize| Solver::expected(request, *size));
        let pairs: usize =
            sizes.iter().filter(|it| solver(it) != Solver::PackedKinship).map(|it| it * it).sum();
        let pays = people * people <= pairs && (people <= MAX_STORED || request.method.exact);
        let is_exact = sizes.iter().any(|it| solver(it).imputation(*it) == Imputation::Exact);
        Some(Self {
            people: everyone.genotypes.sample_rows.clone(),
            keys: keys(&everyone.samples, request.method.seed),
            files: everyone.kinship_genotypes.as_ref().unwrap_or(&everyone.genotypes).clone(),
            stored: pays.then_some(if is_exact { Imputation::Exact } else { Imputation::Rounded }),
            variants: Memo::new(),
            matrix: Memo::new(),
            factors: Memo::new(),
        })
    }

    /// The most that it keeps: K, and a factor of each rank, which rise fourfold.
    pub fn bytes(&self) -> u64 {
        let people = self.people.len();
        let (matrix, solver) = match self.stored {
            Some(_) => (people * people, Solver::StoredKinship),
            None => (0, Solver::PackedKinship),
        };
        let factors = 2 * solver.max_rank(people) * people;
        (matrix * size_of::<f32>() + factors * size_of::<f64>()) as u64
    }

    /// `None` if these people are better served by a kinship of their own.
    pub fn of_trait<'a>(
        &'a self,
        work: &Work,
        request: &'a Request,
        solver: Solver,
        rows: &[u32],
    ) -> Option<TraitKinship<'a>> {
        let places =
            rows.iter().map(|row| self.people.binary_search(row).ok()).collect::<Option<_>>()?;
        let own = TraitKinship { shared: self, request, places };
        let is_packed = solver == Solver::PackedKinship || work.seat.is_some();
        if is_packed { own.has_basis() } else { self.stored.is_some() }.then_some(own)
    }

    /// Everyone's kinship variants.
    pub fn variants(&self, work: &Work, request: &Request) -> Result<Arc<KinshipVariants>> {
        self.variants.get((), || {
            let genome =
                Genome::read(work, &self.files, &request.filters, "genotypes of all traits")?;
            let chosen = KinshipVariants::choose(&genome, request.method.kinship_variants);
            chosen.require_some()?;
            Ok(chosen)
        })
    }

    /// Everyone's K, if it is stored.
    fn stored(&self, work: &Work, request: &Request) -> Result<Option<Arc<Effect<'static>>>> {
        let build = |imputation| {
            let variants = self.variants(work, request)?;
            work.step("kinship", || variants.matrix(work, imputation))
                .map(|it| Effect::Matrix(it.into()))
        };
        self.stored.map(|imputation| self.matrix.get((), || build(imputation))).transpose()
    }

    /// Everyone's leading factor. `rounded` is their panel's matrix.
    pub fn factor(
        &self,
        work: &Work,
        request: &Request,
        rounded: Option<&RoundedMatrix>,
        rank: usize,
    ) -> Result<Arc<Array2<f64>>> {
        self.factors.get(rank, || {
            let variants = self.variants(work, request)?;
            let kinship = match rounded {
                Some(matrix) => rounded::of_everyone(matrix),
                None if let Some(stored) = self.stored(work, request)? => Effect::clone(&stored),
                None => variants.packed(work, variants.blocks()),
            };
            work.begin(Phase::Kinship, &format!("finding all traits' basis of rank {rank}"));
            Ok(kinship.leading_factor(&self.keys, rank)?)
        })
    }
}

impl<'a> TraitKinship<'a> {
    fn is_everyone(&self) -> bool {
        self.places.iter().copied().eq(0..self.shared.people.len())
    }

    pub fn has_basis(&self) -> bool {
        are_enough(
            self.places.len(),
            self.places.chunk_by(|a, b| a == b).count(),
            self.shared.people.len(),
        )
    }

    /// Reads the trait's genotypes, and takes those of everyone's kinship variants that pass its filters.
    pub fn read_variants(&self, work: &Work, cohort: &Cohort) -> Result<(Genome, KinshipVariants)> {
        let all = self.shared.variants(work, self.request)?;
        read_and_choose(work, self.request, cohort, |genome| all.within(genome))
    }

    /// The trait's K, if everyone's is stored.
    pub fn matrix(&self, work: &Work) -> Result<Option<Array2<f32>>> {
        let stored = self.shared.stored(work, self.request)?;
        let Some(Effect::Matrix(whole)) = stored.as_deref() else { return Ok(None) };
        let mut matrix = dense_among(whole, &self.places);
        if !self.is_everyone() {
            centre(&mut matrix);
        }
        Ok(Some(matrix))
    }

    /// The trait's part of everyone's leading factor.
    pub fn factor(&self, work: &Work, rank: usize) -> Result<Array2<f64>> {
        let rounded = work.seat.and_then(|it| it.panel().matrix.as_ref());
        let whole = self.shared.factor(work, self.request, rounded, rank)?;
        Ok(if self.is_everyone() { (*whole).clone() } else { factor_among(&whole, &self.places)? })
    }
}
