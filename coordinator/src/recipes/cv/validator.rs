//! One fold: an analysis of the other people, and how well it predicts these.

use std::mem;

use fineloci_genotypes::Genotypes;
use fineloci_stats::{
    Family,
    accuracy::{auc, mean_squared_error},
};
use ndarray::Array2;

use super::{Fold, Prediction, predict::Predictor};
use crate::{
    Error,
    cohort::{Cohort, FileSet, Phenotype, select},
    recipes::{fine_map, first_screen},
    request::Request,
    study::{Materials, Study},
    work::Work,
};

/// The cohort, whose files are narrowed to each fold's training people in turn.
pub struct Validator<'a> {
    pub work: &'a Work<'a>,
    pub request: &'a Request,
    pub cohort: &'a mut Cohort,
    pub phenotype: Phenotype,
    /// Everyone's.
    pub genotypes: Genotypes,
    pub predictions: Vec<Prediction>,
}

impl Validator<'_> {
    /// Gives each genotype file other people's rows, and returns those it had.
    fn swap_rows(&mut self, rows: impl Fn(usize, &[u32]) -> Vec<u32>) -> Vec<Vec<u32>> {
        let files =
            [&mut self.cohort.genotypes].into_iter().chain(&mut self.cohort.kinship_genotypes);
        let swap = |(index, files): (usize, &mut FileSet)| {
            let rows = rows(index, &files.sample_rows);
            mem::replace(&mut files.sample_rows, rows)
        };
        files.enumerate().map(swap).collect()
    }

    pub fn fold(
        &mut self,
        number: usize,
        held_out: &[usize],
        training: &[usize],
    ) -> Result<Fold, Error> {
        let everyone = self.swap_rows(|_, rows| select(rows, training));
        let fold = self.analyse(number, held_out, training);
        self.swap_rows(|index, _| everyone[index].clone());
        fold
    }

    fn analyse(
        &mut self,
        number: usize,
        held_out: &[usize],
        training: &[usize],
    ) -> Result<Fold, Error> {
        let Self { work, request, cohort, phenotype, genotypes, predictions } = self;
        let matrices = cohort.kinship_matrices.iter().map(|(name, matrix)| {
            let entry = |(a, b): (usize, usize)| matrix[(training[a], training[b])];
            (name.clone(), Array2::from_shape_fn((training.len(), training.len()), entry))
        });
        let materials = Materials {
            samples: &select(&cohort.samples, training),
            genotypes: &cohort.genotypes,
            kinship_genotypes: cohort.kinship_genotypes.as_ref(),
            wanted: &cohort.wanted,
            matrices: matrices.collect(),
            phenotype: phenotype.among(training, work.context.memory, work.context.progress)?,
        };
        let (study, null) = Study::new(work, request, materials)?;
        let outcome = fine_map::run(&study, &null, &first_screen(&study, &null)?)?;

        let predictor = Predictor { study: &study, phenotype, genotypes, training };
        let (full, bare) =
            (predictor.means(&outcome.fit, &outcome.model)?, predictor.means(&null, &[])?);
        for &person in held_out {
            predictions[person] = Prediction {
                fold: number,
                with_signals: full[person],
                covariates_only: bare[person],
            };
        }
        let seen = select(&phenotype.values, held_out);
        let metric = if phenotype.family == Family::Binary { auc } else { mean_squared_error };
        let judge =
            |means: &[f64]| metric(seen.iter().copied().zip(select(means, held_out)).collect());
        Ok(Fold {
            samples: seen.len(),
            trait_mean: seen.iter().sum::<f64>() / seen.len() as f64,
            with_signals: judge(&full),
            covariates_only: judge(&bare),
            model: outcome.model.iter().map(|&it| study.genome.variant(it).id.to_owned()).collect(),
            converged: null.converged && outcome.settled && outcome.fit.converged,
        })
    }
}
