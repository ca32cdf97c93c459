//! The scores of a stretch of variants X, and their covariance `G = X'P X`, with no solve.
//!
//! The rest of the genome acts on them as the spectral form does: `P0 = rho (D - F'F)`. The kinship
//! variants A in and around the stretch, each with the prior variance lambda, absorb a further part:
//!
//! `G = X'P0 X - X'P0 A (I / lambda + A'P0 A)^-1 A'P0 X`.
//!
//! The spectral basis is first projected out of A, since F holds that part already. The same formula with
//! `-lambda` leaves A out of the kinship again, and the scores then gain `X'P0 A (lambda A'P y*)`.

use fineloci_finemap::Statistic;
use fineloci_genotypes::{Block, Columns, Imputation, Sums};
use fineloci_simd::{add_scaled, dot, vectorised};
use fineloci_stats::Policy;
use ndarray::Array1;

use super::{inputs::Inputs, screen::project};
use crate::{LocalModel, OwnKinship, PackedProjector, Stretch, TaskError};

/// Kinship variants whose rows are computed together.
const BATCH: usize = 12;
/// The most directions that they are taken to span.
const MAX_RANK: usize = 512;
/// Leaving them out multiplies no variance by more than the inverse of this, whatever G's error.
const MIN_PIVOT: f64 = 0.02;

/// `weight * values values'`, over the variants.
struct Term {
    weight: f64,
    values: Vec<f64>,
}

/// Its variants are the tested ones that are kept, and then for a time the kinship's.
pub struct LocalGram<'a> {
    model: &'a LocalModel,
    is_exact: bool,
    /// rho.
    scale: f64,
    pub tested: Block,
    pub kept: Vec<usize>,
    kinship: Option<Block>,
    /// Each kinship variant's lambda.
    priors: Vec<f64>,
    pub scores: Vec<f64>,
    /// `x'D x`, and what is left of that in G.
    totals: Vec<f64>,
    pub variances: Vec<f64>,
    /// G is their sum, and `rho X'D X` unless they are exact. The first few are F's.
    terms: Vec<Term>,
}

/// `W x` for some variants.
pub fn weighted_columns<'a>(
    variants: impl Iterator<Item = (&'a Block, usize)>,
    weights: &[f64],
    limbs: usize,
) -> Columns {
    let (mut columns, mut x) = (Columns::new(weights.len()), vec![0.0; weights.len()]);
    for (block, variant) in variants {
        block.expand(variant, &mut x);
        vectorised(|| x.iter_mut().zip(weights).for_each(|(x, weight)| *x *= weight));
        columns.push(&x, limbs);
    }
    columns
}

impl<'a> LocalGram<'a> {
    pub fn new(inputs: &'a Inputs, stretch: &Stretch) -> Result<Self, TaskError> {
        let (projector, model): (&PackedProjector, &LocalModel) = (inputs.get()?, inputs.get()?);
        let &Stretch { own, scale, .. } = stretch;
        let absorbs = model.absorbs && !projector.is_exact;
        let is_needed = model.kinship_variance > 0.0 && (absorbs || own == OwnKinship::LeftOut);
        let kinship = match is_needed && !stretch.kinship_rows.is_empty() {
            true => Some(inputs.blocks()?.1.file.block(&stretch.kinship_rows)?),
            false => None,
        };
        let counts = kinship.iter().flat_map(Block::counts);
        let weight = |share: &f64| if projector.is_exact { scale } else { -scale * share };
        let mut gram = Self {
            model,
            is_exact: projector.is_exact,
            scale,
            tested: inputs.file()?.block(&stretch.rows)?,
            kept: (0..stretch.rows.len()).collect(),
            priors: counts.map(|it| model.kinship_variance * it.kinship_weight()).collect(),
            kinship,
            scores: Vec::new(),
            totals: Vec::new(),
            variances: Vec::new(),
            terms: projector
                .shares
                .iter()
                .map(|it| Term { weight: weight(it), values: Vec::new() })
                .collect(),
        };
        let is_rough = matches!(own, OwnKinship::RoughlyKept | OwnKinship::RoughlyLeftOut);
        gram.load(projector, is_rough);
        if gram.kinship.is_some() {
            gram.allow_for_kinship(own, absorbs);
        }
        gram.kinship = None;
        gram.keep(&gram.kept.clone());
        for (variance, total) in gram.variances.iter_mut().zip(&gram.totals) {
            *variance = if *variance > projector.explained * total { *variance } else { 0.0 };
        }
        Ok(gram)
    }

    fn load(&mut self, projector: &PackedProjector, is_rough: bool) {
        for (place, block) in [&self.tested].into_iter().chain(&self.kinship).enumerate() {
            project(block, &projector.columns, |products| {
                self.scores.extend(products.column(0));
                for (term, column) in
                    self.terms.iter_mut().zip(products.columns().into_iter().skip(1))
                {
                    term.values.extend(column);
                }
            });
            if place == 0 || !is_rough {
                self.totals.extend(block.squared(Imputation::Exact).project(&projector.diagonal));
            }
        }
        self.totals.resize(self.scores.len(), 0.0);
        self.variances = self.diagonal(false);
    }

    fn allow_for_kinship(&mut self, own: OwnKinship, absorbs: bool) {
        let tested = self.kept.len();
        let effects = self.times_priors(&self.scores);
        let is_rough = matches!(own, OwnKinship::RoughlyKept | OwnKinship::RoughlyLeftOut);
        if absorbs && !is_rough {
            self.add_kinship(1.0, self.span(true));
        }
        if own == OwnKinship::Kept {
            return;
        }
        let restored = (own == OwnKinship::LeftOut).then(|| self.span(false));
        let gained = self.times(&effects, is_rough);
        let before = self.scores.clone();
        add_scaled(&mut self.scores, 1.0, &gained);
        for (weight, values) in restored.map_or(Vec::new(), |span| self.add_kinship(-1.0, span)) {
            add_scaled(&mut self.scores, weight * dot(&effects, &values[tested..]), &values);
        }
        if own == OwnKinship::RoughlyKept {
            // Leaving out a cluster of copies divides both a score and its variance by one factor.
            for (score, before) in self.scores.iter_mut().zip(before) {
                *score = (*score * before).max(0.0).sqrt().copysign(before);
            }
        }
    }

    /// Each term's weight. `beyond_basis` projects F's directions out, where G only shrinks them.
    fn weights(&self, beyond_basis: bool) -> impl Iterator<Item = (f64, &[f64])> {
        let weight = move |term: &Term| if beyond_basis { -self.scale } else { term.weight };
        self.terms.iter().map(move |term| (weight(term), &term.values[..]))
    }

    fn diagonal(&self, beyond_basis: bool) -> Vec<f64> {
        let scale = if self.is_exact { 0.0 } else { self.scale };
        let mut diagonal: Vec<_> = self.totals.iter().map(|total| scale * total).collect();
        self.weights(beyond_basis)
            .for_each(|(weight, values)| add_squares(&mut diagonal, weight, values));
        diagonal
    }

    /// `rho X'C`, column by column.
    fn products(&self, columns: &Columns) -> Vec<Vec<f64>> {
        let tested = self.tested.centred_among(self.kept.iter().copied(), Imputation::Exact);
        let kinship = self.kinship.iter().map(|block| block.centred(Imputation::Exact));
        let parts: Vec<_> =
            [tested].into_iter().chain(kinship).map(|it| it.project(columns)).collect();
        let column = |at: usize| {
            parts.iter().flat_map(|it| it.column(at)).map(|it| self.scale * it).collect()
        };
        (0..columns.len()).map(column).collect()
    }

    /// Some rows of G.
    pub fn rows(&self, variants: &[usize], beyond_basis: bool) -> Vec<Vec<f64>> {
        let source = |&variant: &usize| match (self.kept.get(variant), &self.kinship) {
            (None, Some(kinship)) => (kinship, variant - self.kept.len()),
            (kept, _) => (&self.tested, kept.copied().unwrap_or_default()),
        };
        let mut rows = Vec::new();
        for variants in variants.chunks(2 * BATCH) {
            let LocalModel { weights, limbs, .. } = self.model;
            let mut some = match self.is_exact {
                true => vec![vec![0.0; self.scores.len()]; variants.len()],
                false => {
                    self.products(&weighted_columns(variants.iter().map(source), weights, *limbs))
                }
            };
            for (weight, values) in self.weights(beyond_basis) {
                for (row, &variant) in some.iter_mut().zip(variants) {
                    add_scaled(row, weight * values[variant], values);
                }
            }
            rows.extend(some);
        }
        rows
    }

    /// `X'P A effects`.
    fn times(&self, effects: &[f64], beyond_basis: bool) -> Vec<f64> {
        let mut product = vec![0.0; self.scores.len()];
        if let Some(kinship) = self.kinship.as_ref().filter(|_| !self.is_exact) {
            let (mut sums, limbs) = (Sums::new(1, kinship.samples()), self.model.limbs);
            let coefficients = Array1::from(effects.to_vec()).insert_axis(ndarray::Axis(1));
            kinship.centred(Imputation::Exact).combine(coefficients.view(), limbs, &mut sums);
            let weighted = sums.finish().into_iter().zip(&self.model.weights);
            let mut columns = Columns::new(kinship.samples());
            columns.push(&Vec::from_iter(weighted.map(|(sum, it)| f64::from(sum) * it)), limbs);
            let tested = self.tested.centred(Imputation::Exact).project(&columns);
            product.iter_mut().zip(tested).for_each(|(it, tested)| *it = self.scale * tested);
        }
        for (weight, values) in self.weights(beyond_basis) {
            add_scaled(&mut product, weight * dot(&values[self.kept.len()..], effects), values);
        }
        product
    }

    /// Rows L whose `L'L` is G wherever a kinship variant is concerned, by Cholesky's factorisation. It
    /// stops when a batch of the variants least explained so far adds next to nothing.
    fn span(&self, beyond_basis: bool) -> Vec<Vec<f64>> {
        let (tested, mut left) = (self.kept.len(), self.diagonal(beyond_basis));
        let (mut span, count) = (Vec::<Vec<f64>>::new(), self.priors.len());
        while span.len() < MAX_RANK {
            let unexplained = |left: &[f64], at: usize| left[tested + at] * self.priors[at];
            let is_open = |left: &[f64], at: usize| {
                left[at] > Policy::COLLINEAR * self.scale * self.totals[at]
            };
            // Neighbours are often copies, so each comes from a run of its own.
            let best_of = |run: usize| {
                let open = (run * count / BATCH..(run + 1) * count / BATCH)
                    .filter(|at| is_open(&left, tested + at));
                open.max_by(|&a, &b| unexplained(&left, a).total_cmp(&unexplained(&left, b)))
            };
            let pivots: Vec<_> = (0..BATCH).filter_map(best_of).map(|at| tested + at).collect();
            let (mut rows, done, mut most) = (self.rows(&pivots, beyond_basis), span.len(), 0.0);
            for earlier in &span {
                for (row, &pivot) in rows.iter_mut().zip(&pivots) {
                    add_scaled(row, -earlier[pivot], earlier);
                }
            }
            for (pivot, mut row) in pivots.into_iter().zip(rows) {
                span[done..]
                    .iter()
                    .for_each(|earlier| add_scaled(&mut row, -earlier[pivot], earlier));
                left[pivot] = row[pivot];
                if is_open(&left, pivot) {
                    let scale = row[pivot].sqrt().recip();
                    row.iter_mut().for_each(|it| *it *= scale);
                    add_squares(&mut left, -1.0, &row);
                    most = dot(&self.times_priors(&row), &row[tested..]).max(most);
                    span.push(row);
                }
            }
            if most < Policy::NEGLIGIBLE_ABSORPTION {
                break;
            }
        }
        span
    }

    /// The kinship variants' part of some values, each times its lambda.
    fn times_priors(&self, values: &[f64]) -> Vec<f64> {
        values[self.kept.len()..].iter().zip(&self.priors).map(|(a, b)| a * b).collect()
    }

    /// Adds `L'((I + sign L lambda L')^-1 - I) L` to G, and returns its terms.
    fn add_kinship(&mut self, sign: f64, span: Vec<Vec<f64>>) -> Vec<(f64, Vec<f64>)> {
        let (tested, mut factor, mut solved) =
            (self.kept.len(), Vec::<Vec<f64>>::new(), Vec::<Vec<f64>>::new());
        for row in &span {
            let (weighted, mut own, mut left) = (self.times_priors(row), Vec::new(), row.clone());
            for (at, earlier) in factor.iter().enumerate() {
                let entry = sign * dot(&weighted, &span[at][tested..]) - dot(&own, &earlier[..at]);
                own.push(entry / earlier[at]);
                add_scaled(&mut left, -own[at], &solved[at]);
            }
            let pivot = 1.0 + sign * dot(&weighted, &row[tested..]) - dot(&own, &own);
            own.push(pivot.max(MIN_PIVOT).sqrt());
            left.iter_mut().for_each(|it| *it /= own[factor.len()]);
            factor.push(own);
            solved.push(left);
        }
        let terms =
            span.into_iter().map(|it| (-1.0, it)).chain(solved.into_iter().map(|it| (1.0, it)));
        let terms: Vec<_> = terms.collect();
        for (weight, values) in terms.iter().cloned() {
            add_squares(&mut self.variances, weight, &values);
            self.terms.push(Term { weight, values });
        }
        terms
    }

    pub fn keep(&mut self, variants: &[usize]) {
        let own = [&mut self.scores, &mut self.totals, &mut self.variances];
        for values in own.into_iter().chain(self.terms.iter_mut().map(|it| &mut it.values)) {
            *values = variants.iter().map(|&it| values[it]).collect();
        }
        self.kept = variants.iter().map(|&it| self.kept[it]).collect();
    }

    pub fn statistics(&self) -> impl Iterator<Item = Statistic> {
        let each = self.scores.iter().zip(&self.variances);
        each.map(|(&score, &variance)| Statistic {
            score: if variance > 0.0 { score } else { 0.0 },
            variance,
        })
    }
}

fn add_squares(sums: &mut [f64], weight: f64, values: &[f64]) {
    vectorised(|| sums.iter_mut().zip(values).for_each(|(sum, it)| *sum += weight * it * it));
}
