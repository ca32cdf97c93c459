//! What an analysis found. Fields that are serialised have the names of the summary's keys.

use fineloci_cohort::Cohort;
use fineloci_finemap::{Signal, VariantIndex};
use fineloci_stats::Family;
use indexmap::IndexMap;
use ndarray::Array2;
use serde::Serialize;

use crate::{
    Association, Clock, Digest, EffectSizes, FineMap, Genome, LdMatrix, MolecularMap, Scores,
    Validation, VariantCounts,
};

pub struct Outcome {
    pub people: People,
    pub variants: VariantCounts,
    pub findings: Findings,
    pub warnings: Vec<String>,
    /// Of all that it was made from.
    pub digest: Option<Digest>,
    pub clock: Clock,
}

/// Each person's family and individual ID.
type Ids = Vec<(String, String)>;

pub enum Findings {
    /// Of `scan`, and with its signals, of `run`.
    Association(Box<Association>, Option<Box<FineMap>>),
    /// Of `run --pheno-bed`.
    Molecular(Box<MolecularMap>),
    Effects(Box<EffectSizes>),
    Validation(Ids, Box<Validation>),
    Kinship(Ids, Array2<f32>),
    Scores(Ids, Box<Scores>),
    Ld(Box<LdMatrix>),
}

impl Findings {
    /// Whether every fit that they rest on did, and a search settled.
    pub fn converged(&self) -> bool {
        match self {
            Self::Association(scan, found) => {
                scan.converged() && found.iter().all(|it| it.settled && it.final_model.converged)
            }
            Self::Molecular(found) => found.mapped().all(|it| it.1.fit.converged),
            Self::Effects(found) => found.effects.converged,
            Self::Validation(_, found) => found.folds.iter().all(|fold| fold.converged),
            Self::Kinship(..) | Self::Scores(..) | Self::Ld(_) => true,
        }
    }
}

impl Outcome {
    /// The signals of `run`, and the variants that they are numbered among.
    pub fn signals(&self) -> Option<(&Genome, &[Signal<VariantIndex>])> {
        let Findings::Association(scan, Some(found)) = &self.findings else { return None };
        Some((&scan.genome, &found.signals))
    }
}

/// Counts of people, never their IDs.
#[derive(Serialize)]
pub struct People {
    pub samples: usize,
    pub dropped_samples: IndexMap<String, usize>,
    /// Distinct genotypes, if some have several rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<usize>,
    #[serde(flatten)]
    pub phenotype: Option<TraitSummary>,
    #[serde(flatten)]
    pub cases: Option<Cases>,
}

#[derive(Serialize)]
pub struct TraitSummary {
    #[serde(rename = "trait")]
    pub name: String,
    pub family: Family,
    /// With the reason.
    pub dropped_covariates: IndexMap<String, String>,
}

#[derive(Serialize)]
pub struct Cases {
    pub cases: usize,
    pub controls: usize,
}

impl People {
    pub fn trait_name(&self) -> Option<&str> {
        self.phenotype.as_ref().map(|it| it.name.as_str())
    }

    pub(crate) fn of(cohort: &Cohort) -> Self {
        let (samples, phenotype) = (cohort.samples.len(), cohort.phenotype.as_ref());
        Self {
            samples,
            dropped_samples: cohort.dropped_samples.iter().cloned().collect(),
            lines: Some(cohort.lines()).filter(|&lines| lines < samples),
            phenotype: phenotype.map(|it| TraitSummary {
                name: it.name.clone(),
                family: it.family,
                dropped_covariates: it.dropped_covariates.iter().cloned().collect(),
            }),
            cases: phenotype
                .and_then(|it| it.cases())
                .map(|[cases, controls]| Cases { cases, controls }),
        }
    }
}
