//! A trait's causal loci, and how strong each is in the true model.
//!
//! A locus's chi-square is the deviance that its variants remove from a regression on the covariates and
//! the other loci's true score, times `x' (1/W + kappa K)^-1 x / x'Wx` for relatedness.
//! There x is the locus's own true score, with those other terms projected out.

use std::collections::HashMap;

use fineloci_genotypes::{Block, Imputation};
use fineloci_simulate::Fileset;
use ndarray::{Array1, Array2, Axis, stack};

use crate::{
    common::{Result, column, numbers},
    glm::{Glm, fitted},
    lab::Replicate,
    relatedness::information_kept,
};

/// Two variants of a chromosome are linked if they are this close, or this correlated.
const NEAR_BASES: u32 = 250_000;
const LINKED_R2: f64 = 0.1;
/// A locus with a greater chi-square should not be missed.
pub const STRONG: f64 = 60.;

pub struct Truth<'a> {
    files: &'a Fileset,
    rows: HashMap<&'a str, u32>,
    pub loci: Vec<Locus>,
}

#[derive(Default)]
pub struct Locus {
    pub variants: Vec<String>,
    effects: Vec<f64>,
    pub chi_square: f64,
}

/// Centred allele counts, one variant a row.
pub fn dosages(files: &Fileset, rows: &[u32]) -> Result<Array2<f64>> {
    Ok(files.genotypes.block(rows)?.expanded())
}

/// The correlation of each of `rows` with each of `columns`. A missing call takes its variant's mean, rounded.
pub fn correlations(files: &Fileset, rows: &[u32], columns: &[u32]) -> Result<Array2<f64>> {
    let [(down, down_places), (across, across_places)] =
        [distinct(files, rows)?, distinct(files, columns)?];
    let norms = |block: &Block| {
        Array1::from_iter(block.counts().iter().map(|it| it.sum_of_squares().sqrt()))
    };
    let products = down.centred(Imputation::Rounded).project(&across.as_columns(0..across.len()));
    let correlations = products / norms(&across) / norms(&down).insert_axis(Axis(1));
    let entry =
        |(row, column): (usize, usize)| correlations[[down_places[row], across_places[column]]];
    Ok(Array2::from_shape_fn((rows.len(), columns.len()), entry))
}

/// The rows that are not a copy of the one before, which in dense genotypes is half; and each row's place among them.
fn distinct(files: &Fileset, rows: &[u32]) -> Result<(Block, Vec<usize>)> {
    let (all, mut kept, mut places) = (files.genotypes.block(rows)?, Vec::new(), Vec::new());
    for (index, &row) in rows.iter().enumerate() {
        if index == 0 || all.dosages(index).ne(all.dosages(index - 1)) {
            kept.push(row);
        }
        places.push(kept.len() - 1);
    }
    Ok((files.genotypes.block(&kept)?, places))
}

pub fn stacked(rows: &[Array1<f64>]) -> Result<Array2<f64>> {
    Ok(stack(Axis(0), &rows.iter().map(|row| row.view()).collect::<Vec<_>>())?)
}

impl Replicate {
    pub fn values(&self, name: &str) -> Result<Array1<f64>> {
        Ok(numbers(&self.traits(), name)?.into())
    }

    /// The intercept, age and sex.
    pub fn covariates(&self) -> Result<Vec<Array1<f64>>> {
        Ok(vec![Array1::ones(self.files.people.len()), self.values("age")?, self.values("sex")?])
    }
}

impl<'a> Truth<'a> {
    pub fn of(replicate: &'a Replicate) -> Result<Self> {
        let files = &replicate.files;
        let rows =
            (0..files.variants.len()).map(|row| (files.variants.get(row).id, row as u32)).collect();
        let mut truth = Self { files, rows, loci: Vec::new() };
        let table = replicate.folder.join("truth.tsv");
        for (variant, effect) in
            column(&table, "variant")?.into_iter().zip(numbers(&table, "beta")?)
        {
            let mut joined = Locus::default();
            for locus in std::mem::take(&mut truth.loci) {
                if truth.is_linked(&variant, &locus)? {
                    joined.variants.extend(locus.variants);
                    joined.effects.extend(locus.effects);
                } else {
                    truth.loci.push(locus);
                }
            }
            joined.variants.push(variant);
            joined.effects.push(effect);
            truth.loci.push(joined);
        }
        let chi_squares =
            replicate.remembered("chi_squares.json", || truth.chi_squares(replicate))?;
        truth.loci.iter_mut().zip(chi_squares).for_each(|(locus, value)| locus.chi_square = value);
        Ok(truth)
    }

    pub fn row(&self, id: &str) -> Result<u32> {
        Ok(*self.rows.get(id).ok_or_else(|| format!("{id} is not in the cohort"))?)
    }

    pub fn is_linked(&self, id: &str, locus: &Locus) -> Result<bool> {
        for causal in &locus.variants {
            let rows = [self.row(id)?, self.row(causal)?];
            let [a, b] = rows.map(|row| self.files.variants.get(row as usize));
            if a.chromosome != b.chromosome {
                return Ok(false);
            }
            // Position 0 is unknown.
            if a.position.min(b.position) > 0 && a.position.abs_diff(b.position) <= NEAR_BASES {
                return Ok(true);
            }
            let calls = dosages(self.files, &rows)?;
            let product = |a, b| calls.row(a).dot(&calls.row(b));
            if product(0, 1).powi(2) >= LINKED_R2 * product(0, 0) * product(1, 1) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn chi_squares(&self, replicate: &Replicate) -> Result<Vec<f64>> {
        let setting = |name| replicate.summary["settings"]["trait"][name].as_f64().ok_or(name);
        let glm = if replicate.is_count {
            Glm::PoissonLogNormal { variance: setting("overdispersion")?.max(1e-4) }
        } else {
            Glm::Logistic
        };
        let (y, mut covariates) = (replicate.values("trait")?, replicate.covariates()?);
        if setting("population_effect")? != 0. {
            let names = column(&replicate.traits(), "population")?;
            let rank = |name: &String| name.trim_start_matches("pop").parse::<f64>();
            covariates.push(names.iter().map(rank).collect::<std::result::Result<_, _>>()?);
        }
        let (mut own, mut total) = (Vec::new(), Array1::<f64>::zeros(y.len()));
        for locus in &self.loci {
            let rows = locus.variants.iter().map(|id| self.row(id)).collect::<Result<Vec<_>>>()?;
            let calls = dosages(self.files, &rows)?;
            let score = Array1::from(locus.effects.clone()).dot(&calls);
            total += &score;
            own.push((calls, score));
        }
        let (mut deviances, mut directions, mut roots) = (Vec::new(), Vec::new(), Vec::new());
        for (calls, score) in own {
            let mut terms = covariates.clone();
            terms.push(&total - &score);
            let others = stacked(&terms)?;
            terms.extend(calls.rows().into_iter().map(|row| row.to_owned()));
            let without = glm.fit(&others, &y)?;
            deviances.push(without.deviance - glm.fit(&stacked(&terms)?, &y)?.deviance);
            let x = &score - &fitted(&others, &without.weights, score.view())?;
            let root = without.weights.sqrt();
            directions.push(x * &root);
            roots.push(root);
        }
        if deviances.is_empty() {
            return Ok(deviances);
        }
        let kept = information_kept(
            self.files,
            setting("kappa")?,
            stacked(&directions)?,
            &stacked(&roots)?,
        )?;
        Ok((kept * Array1::from(deviances)).to_vec())
    }
}
