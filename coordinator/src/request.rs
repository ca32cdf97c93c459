//! An analysis as a user asks for it.

use serde::{Deserialize, Serialize};

/// All that decides a result. Genotypes and kinship matrices are named by path; small tables
/// are carried whole, so that a request can be sent to a cluster.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub analysis: Analysis,
    pub inputs: crate::cohort::Inputs,
    pub filters: Filters,
    pub method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Analysis {
    Run,
    Scan,
    Grm,
}

/// Bounds on a variant's calls among the people analysed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Filters {
    pub maf: f64,
    pub mac: u32,
    pub geno: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Method {
    pub selection: Selection,
    pub fdr: f64,
    pub coverage: f64,
    pub exact: bool,
    pub seed: u64,
    /// The most variants that the kinship is made from; `None` takes all.
    pub kinship_variants: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selection {
    Calibrated,
    Published,
}
