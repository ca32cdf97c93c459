//! Finds the pairs of relatives, without forming the kinship.
//!
//! With F the axes of K that are too large to be families, `R = K - F'F` is the kinship within
//! populations. Two people are related if `R_ik / sqrt(R_ii R_kk)` reaches a threshold. Dividing by the
//! diagonal puts inbred lines, and matrices on any scale, on the same footing. A very large sibship
//! is such an axis too, so people who are as alike as siblings in K itself are also related.

use fineloci_genotypes::Imputation;
use fineloci_linalg::product;
use fineloci_stats::glmm::Effect;
use fineloci_tables::{KinshipMatrix, SparseMatrix};
use fineloci_tasks::Phase;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

use crate::{Result, kinship::KinshipVariants, kinship::are_of_one_region, work::Work};

/// Halfway, on the log scale, between second-degree (0.25) and third-degree relatives.
pub const THRESHOLD: f64 = 0.177;
/// Siblings have 0.5, and strangers of one human population less than 0.3.
const SIBLINGS: f64 = 0.4;
const MAX_AXES: usize = 16;
/// In units of the mean diagonal. A sibship has half its size.
const POPULATION_EIGENVALUE: f64 = 20.0;

#[derive(Serialize, Deserialize)]
pub struct Relatives {
    /// How many axes of population structure were taken out.
    pub axes: usize,
    pub pairs: Vec<Pair>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Pair {
    pub people: [usize; 2],
    /// Rounded, so that the order of people cannot reorder pairs.
    pub thousandths: u16,
}

impl Pair {
    fn if_related(people: [usize; 2], related: f64) -> Option<Self> {
        (related >= THRESHOLD).then(|| Self { people, thousandths: (1e3 * related).round() as u16 })
    }
}

struct Search {
    diagonal: Array1<f64>,
    /// F.
    structure: Array2<f64>,
    /// `1 / sqrt(K_ii)` and `1 / sqrt(R_ii)`.
    scales: [Array1<f64>; 2],
    pairs: Vec<Pair>,
}

impl Search {
    fn new(kinship: &Effect, keys: &[u64]) -> Result<Self> {
        let diagonal = kinship.diagonal(keys.len())?;
        let typical = diagonal.sum() / keys.len() as f64;
        let factor = kinship.leading_factor(keys, MAX_AXES.min(keys.len() / 2))?;
        let is_population =
            |axis: &ndarray::ArrayView1<f64>| axis.dot(axis) > POPULATION_EIGENVALUE * typical;
        let axes = factor.rows().into_iter().take_while(is_population).count();
        let structure = factor.slice_move(s![..axes, ..]);
        let left = &diagonal - structure.mapv(|it| it * it).sum_axis(Axis(0));
        let scales =
            [&diagonal, &left].map(|own| own.mapv(|it| it.max(0.01 * typical).sqrt().recip()));
        Ok(Self { diagonal, structure, scales, pairs: Vec::new() })
    }

    /// Takes some people, from `first` on, against themselves and all later ones.
    /// K is an entry of `rows` less the shifts of both its people.
    fn visit(&mut self, first: usize, rows: ArrayView2<f32>, shifts: &[f64]) {
        let later = self.structure.slice(s![.., first..]);
        let shared = product(later.slice(s![.., ..rows.nrows()]).t(), later);
        for ((row, column), &entry) in rows.indexed_iter().filter(|((row, column), _)| row < column)
        {
            let [a, b] = [first + row, first + column];
            let kinship = f64::from(entry) - shifts[a] - shifts[b];
            let overall = kinship * self.scales[0][a] * self.scales[0][b];
            let within = (kinship - shared[(row, column)]) * self.scales[1][a] * self.scales[1][b];
            let related = if overall >= SIBLINGS { overall.max(within) } else { within };
            self.pairs.extend(Pair::if_related([a, b], related));
        }
    }

    fn finish(self) -> Relatives {
        Relatives { axes: self.structure.nrows(), pairs: self.pairs }
    }
}

pub fn in_matrix(work: &Work, matrix: &KinshipMatrix, keys: &[u64]) -> Result<Relatives> {
    work.begin(Phase::Kinship, "finding relatives");
    match matrix {
        KinshipMatrix::Dense(matrix) => in_dense(matrix, keys),
        KinshipMatrix::Sparse(matrix) => Ok(in_sparse(matrix)),
    }
}

/// A sparse matrix has lost its population structure with its small entries.
fn in_sparse(matrix: &SparseMatrix) -> Relatives {
    let diagonal: Vec<_> = matrix.diagonal().map(f64::from).collect();
    let mut pairs = Vec::new();
    for (a, entries) in matrix.rows().enumerate() {
        for (b, kinship) in
            entries.iter().map(|&(b, it)| (b as usize, f64::from(it))).filter(|it| it.0 > a)
        {
            pairs.extend(Pair::if_related([a, b], kinship / (diagonal[a] * diagonal[b]).sqrt()));
        }
    }
    Relatives { axes: 0, pairs }
}

fn in_dense(matrix: &Array2<f32>, keys: &[u64]) -> Result<Relatives> {
    const ROWS: usize = 256;
    let (mut search, shifts) =
        (Search::new(&Effect::Matrix(matrix.clone().into()), keys)?, vec![0.0; keys.len()]);
    for (index, rows) in matrix.axis_chunks_iter(Axis(0), ROWS).enumerate() {
        search.visit(index * ROWS, rows.slice(s![.., index * ROWS..]), &shifts);
    }
    Ok(search.finish())
}

pub fn in_genotypes(work: &Work, variants: KinshipVariants, keys: &[u64]) -> Result<Relatives> {
    /// They leave a kinship a standard error of about 0.01.
    const VARIANTS: usize = 10_000;
    variants.require_some()?;
    if are_of_one_region(&variants.files, &variants.rows) {
        work.progress().note("one region cannot show relatives, so only family IDs do");
        return Ok(Relatives { axes: 0, pairs: Vec::new() });
    }
    work.begin(Phase::Kinship, "finding population structure");
    let variants = variants.common(VARIANTS);
    let kinship = variants.packed(work, variants.blocks());
    let (mut search, mut shifts) = (Search::new(&kinship, keys)?, vec![0.0; keys.len()]);
    // Strips are not centred. Each person's shift shows on the diagonal, and later people come first.
    variants.strips(work, "finding relatives", Imputation::Rounded, |first, strip| {
        for (person, &own) in (first..).zip(strip.diag()) {
            shifts[person] = (f64::from(own) - search.diagonal[person]) / 2.0;
        }
        search.visit(first, strip, &shifts);
    })?;
    Ok(search.finish())
}
