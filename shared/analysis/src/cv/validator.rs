//! One fold: an analysis of the other people, and how well it predicts these.

use std::sync::Arc;

use fineloci_cohort::{Cohort, Phenotype, select};
use fineloci_finemap::VariantIndex;
use fineloci_genotypes::Genotypes;
use fineloci_stats::{
    accuracy::{auc, mean_squared_error},
    glmm::PlainFit,
};
use fineloci_tasks::Broadcast;
use ndarray::{Array1, ArrayView1, Axis};

use super::{
    Fold, Prediction,
    predict::{Predictor, covariate_part},
};
use crate::{
    Error, Estimation, Genome, Request, Result, effects,
    fine_map::{self, Model},
    genome::{BLOCK, BlockProducts},
    null_model::NullModel,
    regression::Regression,
    scan::first_screen,
    work::Work,
};

pub struct Validator<'a> {
    pub work: &'a Work<'a>,
    pub request: &'a Request,
    pub cohort: &'a Cohort,
    pub phenotype: &'a Phenotype,
    /// Everyone's.
    pub genotypes: Arc<Genotypes>,
    /// The same, for workers.
    pub source: Broadcast,
    pub predictions: Vec<Prediction>,
}

impl Validator<'_> {
    pub fn fold(&mut self, number: usize, held_out: &[usize], training: &[usize]) -> Result<Fold> {
        let trained =
            self.cohort.among(training, self.work.context.memory, self.work.progress())?;
        let Means { full, bare, model, converged } = match &self.request.estimation {
            Some(settings) => self.by_effects(settings, trained, training)?,
            None => self.by_signals(trained, training)?,
        };
        let Self { phenotype, predictions, .. } = self;
        for &person in held_out {
            predictions[person] = Prediction {
                fold: number,
                with_signals: full[person],
                covariates_only: bare[person],
            };
        }
        let seen = select(&phenotype.values, held_out);
        let metric = if phenotype.family.has_cases() { auc } else { mean_squared_error };
        let judge =
            |means: &[f64]| metric(seen.iter().copied().zip(select(means, held_out)).collect());
        Ok(Fold {
            samples: seen.len(),
            trait_mean: seen.iter().sum::<f64>() / seen.len() as f64,
            with_signals: judge(&full),
            covariates_only: judge(&bare),
            model,
            converged,
        })
    }

    fn by_signals(&self, trained: Cohort, training: &[usize]) -> Result<Means> {
        let Self { work, request, cohort, phenotype, genotypes, .. } = self;
        let (null, fit) = NullModel::new(work, request, trained, None)?;
        let scan = first_screen(&null, &fit)?;
        let null = null.imputed(&scan.z)?;
        let found = fine_map::run(&null, &fit, &scan, &cohort.priors)?;

        let genotypes = &genotypes.filled(null.genome.imputing_proxies().clone())?;
        let predictor = Predictor { null: &null, phenotype, genotypes, training };
        Ok(Means {
            full: predictor.means(&found.model)?,
            bare: predictor.means(&Model::null(&fit))?,
            model: ids(&null.genome, &found.model.leads),
            converged: fit.converged && found.settled && found.model.fit.converged,
        })
    }

    fn by_effects(
        &self,
        settings: &Estimation,
        trained: Cohort,
        training: &[usize],
    ) -> Result<Means> {
        let Self { work, request, phenotype, source, .. } = self;
        let regression = Regression::new(work, request, trained)?;
        let effects = effects::estimate(&regression, settings, request.method.seed)?;

        let Phenotype { values, offset, .. } = &regression.phenotype;
        let source = &regression.genome.imputed_alike(source);
        let everyone = BlockProducts::new(work, source, &regression.genome.rows, BLOCK);
        let scores = everyone
            .combine(ArrayView1::from(&effects.weights).insert_axis(Axis(0)), 3)?
            .remove_axis(Axis(0));
        // The covariates are fitted again beside the score, which they overlap.
        let means = |scores: Array1<f64>| {
            let offset: Vec<_> =
                offset.iter().zip(training).map(|(offset, &it)| offset + scores[it]).collect();
            let Regression { covariates, .. } = &regression;
            let refit = PlainFit::new(phenotype.family, values, &offset, covariates.design.view())?;
            let eta =
                covariate_part(phenotype, &covariates.coefficients(&refit.coefficients)) + scores;
            Ok::<_, Error>(eta.into_iter().map(|eta| phenotype.family.mean(eta)).collect())
        };
        Ok(Means {
            bare: means(Array1::zeros(scores.len()))?,
            full: means(scores)?,
            model: ids(&regression.genome, &effects.called()),
            converged: effects.converged,
        })
    }
}

/// Everyone's predictions from one fold's fit.
struct Means {
    full: Vec<f64>,
    /// From the covariates alone.
    bare: Vec<f64>,
    /// The leads, or the variants called.
    model: Vec<String>,
    converged: bool,
}

fn ids(genome: &Genome, variants: &[VariantIndex]) -> Vec<String> {
    variants.iter().map(|&it| genome.variant(it).id.to_owned()).collect()
}
