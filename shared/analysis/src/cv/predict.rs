//! Predicts everyone's trait from a fit to some of them.
//!
//! `eta = offset + X_c b_c + X_S b_S`: a stranger's random effects are unknown. They still raise the
//! mean of a count, by a factor that is estimated as `sum y / sum exp(eta)` over the people fitted.
//! `exp(sum kappa / 2)` would carry over the bias that quasi-likelihood leaves in kappa.

use fineloci_cohort::Phenotype;
use fineloci_genotypes::Genotypes;
use fineloci_tasks::FileRow;
use ndarray::{Array1, ArrayView1};

use crate::{Result, fine_map::Model, genome::BLOCK, null_model::NullModel};

/// The whole cohort, and the places in it of the model's people.
pub struct Predictor<'a> {
    pub null: &'a NullModel<'a>,
    pub phenotype: &'a Phenotype,
    pub genotypes: &'a Genotypes,
    pub training: &'a [usize],
}

/// Everyone's offset and covariates, times a fit's coefficients.
pub fn covariate_part(phenotype: &Phenotype, coefficients: &[(&str, f64)]) -> Array1<f64> {
    let mut eta = Array1::from(phenotype.offset.clone()) + coefficients[0].1;
    // The fit's covariates are some of the cohort's, in the same order.
    let mut columns = phenotype.covariates.iter();
    for &(name, slope) in &coefficients[1..] {
        if let Some((_, column)) = columns.find(|column| column.0 == name) {
            eta.scaled_add(slope, &ArrayView1::from(column));
        }
    }
    eta
}

impl Predictor<'_> {
    /// Probabilities or mean counts, from a fit of the covariates and some leads.
    pub fn means(&self, Model { fit, leads, effects }: &Model) -> Result<Vec<f64>> {
        let Self { null, phenotype, genotypes, training } = self;
        let coefficients = null.covariates.coefficients(&fit.coefficients);
        let mut eta = covariate_part(phenotype, &coefficients);
        for (leads, effects) in leads.chunks(BLOCK).zip(effects.chunks(BLOCK)) {
            let block = genotypes.block(FileRow::numbers(&null.genome.rows_of(leads)))?;
            for (place, (counts, &effect)) in
                null.genome.block(leads)?.counts().iter().zip(effects).enumerate()
            {
                let mean = counts.mean();
                eta.iter_mut().zip(block.dosages(place)).for_each(|(eta, dosage)| {
                    *eta += dosage.map_or(0.0, |dosage| effect * (dosage - mean));
                });
            }
        }

        let mut means = eta.mapv(|eta| phenotype.family.mean(eta));
        if phenotype.family.is_multiplicative() {
            let seen: f64 = training.iter().map(|&person| phenotype.values[person]).sum();
            means *= seen / training.iter().map(|&person| means[person]).sum::<f64>();
        }
        Ok(means.to_vec())
    }
}
