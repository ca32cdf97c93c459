//! The scores of a stretch of variants X, and their covariance `G = X'P X`, with no solve.
//!
//! The rest of the genome acts on them as the spectral form does: `P0 = rho (D - F'F)`. So G is `rho X'D X`
//! and a few terms of rank one. The kinship variants in and around the stretch then add terms of their own.

use std::{cell::OnceCell, collections::BTreeSet, ops::Range, rc::Rc};

use fineloci_finemap::Statistic;
use fineloci_genotypes::{Block, Columns, Counts, Imputation, Sums};
use fineloci_simd::{add_scaled, dot, largest, vectorised};
use ndarray::{Array2, Axis, aview1};

use super::{inputs::Inputs, screen::project};
use crate::{LocalModel, OwnKinship, PackedProjector, Stretch, TaskError};

/// Rows that are computed together.
const AT_ONCE: usize = 48;

/// `weight * values values'`, over the variants.
#[derive(Clone)]
pub(super) struct Term {
    pub weight: f64,
    pub values: Rc<Vec<f64>>,
}

/// Its variants are the tested ones that are kept, and then for a time the kinship's other ones.
#[derive(Clone)]
pub struct LocalGram<'a> {
    pub model: &'a LocalModel,
    is_exact: bool,
    /// As the projector has it.
    explained: f64,
    /// rho.
    scale: f64,
    /// D's largest entry, and D in 127ths of it.
    rounded_weights: Rc<OnceCell<(f64, Columns)>>,
    pub tested: Rc<Block>,
    pub kept: Vec<usize>,
    others: Option<Rc<Block>>,
    /// The prior variance that the kinship gives each variant's effect: lambda, or 0.
    pub(super) priors: Vec<f64>,
    pub scores: Vec<f64>,
    /// `x'D 1`, `x'D x`, and what is left of that in G.
    sums: Vec<f64>,
    totals: Vec<f64>,
    pub variances: Vec<f64>,
    /// G is their sum, and `rho X'D X` unless they are exact. The first few are F's.
    terms: Vec<Term>,
}

pub(super) fn add_squares(sums: &mut [f64], weight: f64, values: &[f64]) {
    vectorised(|| sums.iter_mut().zip(values).for_each(|(sum, it)| *sum += weight * it * it));
}

impl<'a> LocalGram<'a> {
    /// Only a locus is asked for its rows.
    pub fn new(inputs: &'a Inputs, stretch: &Stretch, is_locus: bool) -> Result<Self, TaskError> {
        let (projector, model): (&PackedProjector, &LocalModel) = (inputs.get()?, inputs.get()?);
        let (&Stretch { own, scale, .. }, absorbs) =
            (stretch, model.absorbs && !projector.is_exact);
        let is_needed =
            model.kinship_variance > 0.0 && (absorbs || matches!(own, OwnKinship::LeftOut(_)));
        let mut kinship = BTreeSet::from_iter(stretch.kinship_rows.iter().filter(|_| is_needed));
        let has_kinship = !kinship.is_empty();
        let is_own: Vec<_> =
            stretch.rows.iter().map(|row| model.is_one_file && kinship.remove(row)).collect();
        let others = match Vec::from_iter(kinship.into_iter().copied()) {
            rows if rows.is_empty() => None,
            rows => Some(Rc::new(inputs.blocks()?.1.file.block(&rows)?)),
        };
        let tested = Rc::new(inputs.file()?.block(&stretch.rows)?);
        let counts = [&tested].into_iter().chain(&others).flat_map(|it| it.counts());
        let prior = |(place, counts): (usize, &Counts)| match is_own.get(place) {
            Some(false) => 0.0,
            _ => model.kinship_variance * counts.kinship_weight(),
        };
        let priors = counts.enumerate().map(prior).collect();
        let mut gram = Self { priors, others, ..Self::blank(tested, projector, model, scale) };
        gram.load(projector, !projector.is_exact && (is_locus || (has_kinship && own.reads_ld())));
        if has_kinship {
            gram.allow_for_kinship(own, absorbs);
        }
        gram.others = None;
        gram.keep(&gram.kept.clone());
        gram.drop_explained();
        Ok(gram)
    }

    /// What [`Self::part`] needs of some variants, whatever the fit. It has no kinship variants of its own.
    pub fn of_block(tested: Block, projector: &PackedProjector, model: &'a LocalModel) -> Self {
        let mut gram = Self::blank(tested.into(), projector, model, 1.0);
        gram.load(projector, true);
        gram
    }

    /// A run of those variants under one fit, which gives them its `P y*`, its rho, and its shares of F's first directions.
    pub fn part(&self, run: Range<usize>, residual: &Columns, scale: f64, shares: &[f64]) -> Self {
        let term = |(term, share): (&Term, &f64)| Term {
            weight: -scale * share,
            values: term.values[run.clone()].to_vec().into(),
        };
        let scores = self.tested.centred_among(run.clone(), Imputation::Exact).project(residual);
        let mut part = Self {
            scale,
            rounded_weights: self.rounded_weights.clone(),
            tested: self.tested.clone(),
            kept: run.clone().collect(),
            others: None,
            priors: Vec::new(),
            scores: scores.into_iter().collect(),
            sums: self.sums[run.clone()].to_vec(),
            totals: self.totals[run.clone()].to_vec(),
            variances: Vec::new(),
            terms: self.terms.iter().zip(shares).map(term).collect(),
            ..*self
        };
        part.variances = part.diagonal(false);
        part.explained *= scale;
        part.drop_explained();
        part
    }

    fn blank(
        tested: Rc<Block>,
        projector: &PackedProjector,
        model: &'a LocalModel,
        scale: f64,
    ) -> Self {
        let weight = |share: &f64| if projector.is_exact { scale } else { -scale * share };
        Self {
            model,
            is_exact: projector.is_exact,
            explained: projector.explained,
            scale,
            priors: Vec::new(),
            kept: (0..tested.len()).collect(),
            rounded_weights: Rc::default(),
            tested,
            others: None,
            scores: Vec::new(),
            sums: Vec::new(),
            totals: Vec::new(),
            variances: Vec::new(),
            terms: projector
                .shares
                .iter()
                .map(|it| Term { weight: weight(it), values: Rc::default() })
                .collect(),
        }
    }

    fn drop_explained(&mut self) {
        for (variance, total) in self.variances.iter_mut().zip(&self.totals) {
            *variance = if *variance > self.explained * total { *variance } else { 0.0 };
        }
    }

    fn load(&mut self, projector: &PackedProjector, has_rows: bool) {
        for block in [&self.tested].into_iter().chain(&self.others) {
            project(block, &projector.columns, |products| {
                self.scores.extend(products.column(0));
                for (term, column) in
                    self.terms.iter_mut().zip(products.columns().into_iter().skip(1))
                {
                    Rc::make_mut(&mut term.values).extend(column);
                }
            });
            self.totals.extend(block.squared(Imputation::Exact).project(&projector.diagonal));
            if has_rows {
                self.sums.extend(block.centred(Imputation::Exact).project(&projector.diagonal));
            }
        }
        self.sums.resize(self.scores.len(), 0.0);
        self.variances = self.diagonal(false);
    }

    /// Each term's weight. `beyond_basis` projects F's directions out, where G only shrinks them.
    fn weights(&self, beyond_basis: bool) -> impl Iterator<Item = (f64, &[f64])> {
        let weight = move |term: &Term| if beyond_basis { -self.scale } else { term.weight };
        self.terms.iter().map(move |term| (weight(term), &term.values[..]))
    }

    pub(super) fn diagonal(&self, beyond_basis: bool) -> Vec<f64> {
        let scale = if self.is_exact { 0.0 } else { self.scale };
        let mut diagonal: Vec<_> = self.totals.iter().map(|total| scale * total).collect();
        self.weights(beyond_basis)
            .for_each(|(weight, values)| add_squares(&mut diagonal, weight, values));
        diagonal
    }

    /// `rho x'D x`.
    pub(super) fn total(&self, variant: usize) -> f64 {
        self.scale * self.totals[variant]
    }

    pub(super) fn add(&mut self, term: Term) {
        add_squares(&mut self.variances, term.weight, &term.values);
        self.terms.push(term);
    }

    /// `X'C` for the variants `among`, column by column.
    fn products(&self, columns: &Columns, among: &[usize]) -> Vec<Vec<f64>> {
        let (tested, others) = among.split_at(among.partition_point(|&it| it < self.kept.len()));
        let tested =
            self.tested.centred_among(tested.iter().map(|&it| self.kept[it]), Imputation::Exact);
        let places = others.iter().map(|it| it - self.kept.len());
        let others =
            self.others.iter().map(|block| block.centred_among(places.clone(), Imputation::Exact));
        let parts: Vec<_> =
            [tested].into_iter().chain(others).map(|it| it.project(columns)).collect();
        let column = |at: usize| {
            let mut column = vec![0.0; self.scores.len()];
            let products = parts.iter().flat_map(|part| part.column(at));
            among.iter().zip(products).for_each(|(&variant, product)| column[variant] = *product);
            column
        };
        (0..columns.len()).map(column).collect()
    }

    /// Some rows of `rho X'D X`. Each variant is taken about one allele, and not about its mean, so that
    /// under a coarse D its calls are whole numbers of one byte.
    fn weighted_rows(&self, variants: &[usize], among: &[usize]) -> Vec<Vec<f64>> {
        let LocalModel { weights, is_coarse, limbs, .. } = self.model;
        let (mut columns, mut x, mut units) = (Columns::new(weights.len()), Vec::new(), Vec::new());
        let (heaviest, coarse) = self.rounded_weights.get_or_init(|| {
            (largest(weights), Columns::from_rows(aview1(weights).insert_axis(Axis(0)), 1))
        });
        for &variant in variants {
            let (block, place) = match (self.kept.get(variant), &self.others) {
                (None, Some(others)) => (others, variant - self.kept.len()),
                (kept, _) => (&self.tested, kept.copied().unwrap_or_default()),
            };
            let counts = block.counts()[place];
            let limbs = if *is_coarse && counts.are_calls() { 1 } else { *limbs };
            let (offset, unit) =
                (counts.mean() - 1.0, heaviest / f64::from(127 << (8 * (limbs - 1))));
            units.push((offset, unit));
            if limbs == 1 && block.push_weighted(place, coarse, &mut columns) {
                continue;
            }
            x.resize(weights.len(), 0.0);
            block.expand(place, &mut x);
            vectorised(|| {
                x.iter_mut().zip(weights).for_each(|(x, it)| *x = (*x + offset) * it * unit.recip())
            });
            columns.push_whole(&x, limbs);
        }
        let mut rows = self.products(&columns, among);
        for (row, (offset, unit)) in rows.iter_mut().zip(units) {
            row.iter_mut()
                .zip(&self.sums)
                .for_each(|(it, sum)| *it = self.scale * (*it * unit - offset * sum));
        }
        rows
    }

    /// Some rows of G. Only their entries for the variants `among`, which ascend, mean anything.
    pub fn rows(&self, variants: &[usize], among: &[usize], beyond_basis: bool) -> Vec<Vec<f64>> {
        let mut rows = Vec::new();
        for variants in variants.chunks(AT_ONCE) {
            let mut some = match self.is_exact {
                true => vec![vec![0.0; self.scores.len()]; variants.len()],
                false => self.weighted_rows(variants, among),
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

    /// `G effects`, which are mostly 0, for the tested variants.
    pub(super) fn times(&self, effects: &[f64], beyond_basis: bool) -> Vec<f64> {
        let mut product = vec![0.0; self.kept.len()];
        if !self.is_exact {
            let (mut sums, limbs) = (Sums::new(1, self.tested.samples()), self.model.limbs);
            let (own, others) = effects.split_at(self.kept.len());
            for (block, effects) in
                [(&self.tested, own)].into_iter().chain(self.others.iter().map(|it| (it, others)))
            {
                let places: Vec<_> = (0..effects.len()).filter(|&it| effects[it] != 0.0).collect();
                let coefficients =
                    Array2::from_shape_fn((places.len(), 1), |at| effects[places[at.0]]);
                block.centred_among(places.into_iter(), Imputation::Exact).combine(
                    coefficients.view(),
                    limbs,
                    &mut sums,
                );
            }
            let weighted = sums.finish().into_iter().zip(&self.model.weights);
            let mut columns = Columns::new(self.tested.samples());
            columns.push(&Vec::from_iter(weighted.map(|(sum, it)| f64::from(sum) * it)), limbs);
            let tested = self.tested.centred(Imputation::Exact).project(&columns);
            product.iter_mut().zip(tested).for_each(|(it, tested)| *it = self.scale * tested);
        }
        for (weight, values) in self.weights(beyond_basis) {
            add_scaled(&mut product, weight * dot(values, effects), values);
        }
        product
    }

    pub fn keep(&mut self, variants: &[usize]) {
        let select = |values: &[f64]| Vec::from_iter(variants.iter().map(|&it| values[it]));
        for values in [&mut self.scores, &mut self.sums, &mut self.totals, &mut self.variances] {
            *values = select(values);
        }
        self.terms.iter_mut().for_each(|term| term.values = select(&term.values).into());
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
