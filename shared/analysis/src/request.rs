//! An analysis as a user asks for it.

use std::collections::HashMap;

use fineloci_cohort::{Inputs, TraitInputs};
use fineloci_stats::Policy;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

/// All that decides a result. Genotypes and kinship matrices are named by path; small tables
/// are carried whole, so that a request can be sent to a cluster.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub analysis: Analysis,
    pub inputs: Inputs,
    pub filters: Filters,
    pub method: Method,
    /// For `effects`, and for a `cv` of it.
    pub estimation: Option<crate::Estimation>,
}

/// A trait by the name that the user gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trait {
    /// Its place in the request.
    pub index: usize,
    pub name: String,
    /// Its folder among several: a name that is safe on any file system, and no other trait's.
    pub folder: String,
}

impl Request {
    /// With the default settings.
    pub fn new(analysis: Analysis, inputs: Inputs) -> Self {
        let estimation = (analysis == Analysis::Effects).then(Default::default);
        Self {
            analysis,
            inputs,
            filters: Filters::default(),
            method: Method::default(),
            estimation,
        }
    }

    /// The traits that it names. If there are several, each gets a folder inside the result's.
    pub fn traits(&self) -> Vec<Trait> {
        let names = self.inputs.phenotype.as_ref().map_or(&[][..], |it| &it.names);
        let mut uses = HashMap::<_, usize>::new();
        names.iter().for_each(|name| *uses.entry(safe(name).to_lowercase()).or_default() += 1);
        let of = |(index, name): (usize, &String)| {
            let mut folder = safe(name);
            if uses[&folder.to_lowercase()] > 1 {
                folder += &format!("-{:08x}", xxh3_64(name.as_bytes()) >> 32);
            }
            Trait { index, name: name.clone(), folder }
        };
        names.iter().enumerate().map(of).collect()
    }

    pub fn has_several_traits(&self) -> bool {
        self.inputs.phenotype.iter().any(|it| it.names.len() > 1)
    }

    /// Whether they are enough to go in batches.
    pub fn has_many_traits(&self) -> bool {
        self.inputs.phenotype.iter().any(TraitInputs::are_many)
    }

    /// As the summary of this trait records them.
    pub fn settings(&self, of: Option<&str>) -> Value {
        let mut settings = json!({ "inputs": self.inputs.describe(of), "filters": self.filters, "method": self.method });
        if let Some(estimation) = &self.estimation {
            settings["effects"] = json!(estimation);
        }
        if let Analysis::Cv { folds } = self.analysis {
            settings["folds"] = folds.into();
        }
        settings
    }
}

/// Letters and digits, with `_` for all else but an inner `-` or `.`.
fn safe(name: &str) -> String {
    const MAX_LETTERS: usize = 60;
    let letters: Vec<_> = name.chars().take(MAX_LETTERS).collect();
    let is_inner = |place: usize| place > 0 && place + 1 < letters.len();
    let keep = |(place, &letter): (usize, &char)| {
        if letter.is_alphanumeric() || (is_inner(place) && "-.".contains(letter)) {
            letter
        } else {
            '_'
        }
    };
    if letters.is_empty() { "_".to_owned() } else { letters.iter().enumerate().map(keep).collect() }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Analysis {
    Run,
    Scan,
    Effects,
    Cv { folds: usize },
    Grm,
    Score,
    Ld,
}

impl Analysis {
    /// Its subcommand.
    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Scan => "scan",
            Self::Effects => "effects",
            Self::Cv { .. } => "cv",
            Self::Grm => "grm",
            Self::Score => "score",
            Self::Ld => "ld",
        }
    }

    /// Whether it may need only a small part of the genotypes, so that a checksum of them all would be most of its work.
    pub fn reads_in_part(self) -> bool {
        matches!(self, Self::Score | Self::Ld)
    }
}

/// Bounds on a variant's calls among the people analysed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Filters {
    pub maf: f64,
    #[serde(serialize_with = "whole_if_possible")]
    pub mac: f64,
    pub geno: f64,
    pub min_info: f64,
}

/// A summary holds a count of 5 as `5`, which its readers may take for an integer.
fn whole_if_possible<S: Serializer>(&count: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    match serializer.is_human_readable() && count.fract() == 0.0 {
        true => serializer.serialize_u64(count as u64),
        false => serializer.serialize_f64(count),
    }
}

impl Default for Filters {
    fn default() -> Self {
        Self { maf: 0.01, mac: 5.0, geno: 0.05, min_info: 0.0 }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Method {
    pub selection: Selection,
    pub fdr: f64,
    pub coverage: f64,
    pub exact: bool,
    /// Whether a scan leaves each chromosome out of the kinship that it is tested under.
    pub loco: bool,
    pub seed: u64,
    /// The most variants that the kinship is made from; `None` takes all.
    pub kinship_variants: Option<usize>,
    #[serde(default)]
    pub no_kinship: bool,
}

impl Default for Method {
    fn default() -> Self {
        Self {
            selection: Selection::Calibrated,
            fdr: 0.05,
            coverage: 0.95,
            exact: false,
            loco: false,
            seed: 1,
            kinship_variants: Some(100_000),
            no_kinship: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selection {
    Calibrated,
    Published,
}

impl Selection {
    pub fn policy(self) -> Policy {
        match self {
            Self::Calibrated => Policy::CALIBRATED,
            Self::Published => Policy::PUBLISHED,
        }
    }
}
