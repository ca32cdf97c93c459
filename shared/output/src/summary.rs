//! `summary.json`. It holds counts of people, never their IDs.

use std::path::Path;

use fineloci_analysis::{
    Association, Band, Checks, CovariateFit, Details, EffectSizes, Estimator, Findings, FineMap,
    FittedModel, Matching, MolecularMap, Outcome, People, Request, ScanModel, Timings, Validation,
    VariantCounts,
};
use fineloci_finemap::CausalPrior;
use fineloci_stats::{empirical_bayes::Mixture, enrichment::Estimate};
use libm::exp;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Error, error::write_file, folder::SUMMARY};

/// Raised when a reader of an earlier result folder would misread a new one.
pub const FORMAT_VERSION: u32 = 1;
/// Standard errors on each side of a 95% interval.
const HALF_WIDTH: f64 = 1.959_963_984_540_054;

#[derive(Serialize)]
pub struct Summary<'a> {
    format_version: u32,
    version: &'static str,
    analysis: &'static str,
    #[serde(flatten)]
    pub people: &'a People,
    #[serde(flatten)]
    variants: &'a VariantCounts,
    #[serde(flatten)]
    section: Option<Section<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub enrichments: Vec<Enrichment<'a>>,
    warnings: &'a [String],
    /// If they were too many for the settings to list.
    #[serde(skip_serializing_if = "Option::is_none")]
    traits_together: Option<usize>,
    settings: Value,
    /// Added last, since the report holds nothing that depends on the machine.
    #[serde(flatten)]
    machine: Option<Machine>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Section<'a> {
    Association {
        #[serde(flatten)]
        model: &'a ScanModel,
        iterations: Vec<Round<'a>>,
        converged: bool,
        firth: bool,
        #[serde(flatten)]
        signals: Option<Signals<'a>>,
    },
    Effects {
        #[serde(flatten)]
        checks: &'a Checks,
        null_model: &'a CovariateFit,
        method: Estimator,
        called: usize,
        effects: &'a Details,
        renamed_weights: usize,
        converged: bool,
        firth: bool,
        variants_filled: usize,
    },
    Molecular {
        traits: usize,
        mapped_traits: usize,
        /// With a q-value within `--fdr`.
        discovered_traits: usize,
        traits_with_signals: usize,
        signals: usize,
        prior: CausalPrior,
        distances: &'a [Band],
        kinship_rank: Option<usize>,
        variants_filled: usize,
        converged: bool,
    },
    Scores(&'a Matching),
    Validation {
        cross_validation: &'a Validation,
        converged: bool,
    },
}

#[derive(Serialize)]
struct Round<'a> {
    pi0: f64,
    g: f64,
    candidates: usize,
    model: Vec<&'a str>,
}

#[derive(Serialize)]
struct Signals<'a> {
    final_model: &'a FittedModel,
    variants_filled: usize,
    signals: usize,
    loci: usize,
    expected_causal: f64,
    prior: CausalPrior,
    kinship_overlap: f64,
    renamed_weights: usize,
}

#[derive(Serialize)]
pub struct Enrichment<'a> {
    #[serde(flatten)]
    pub estimate: &'a Estimate,
    pub odds_ratio: f64,
    pub lower: f64,
    pub upper: f64,
}

#[derive(Serialize)]
struct Machine {
    kernels: &'static str,
    #[serde(flatten)]
    timings: Timings,
}

impl<'a> Summary<'a> {
    pub fn new(request: &Request, outcome: &'a Outcome) -> Self {
        let converged = outcome.findings.converged();
        let (section, estimates) = match &outcome.findings {
            Findings::Association(scan, found) => (
                Some(association(scan, found.as_deref(), converged)),
                found.as_ref().map(|it| &it.enrichments),
            ),
            Findings::Molecular(found) => {
                (Some(molecular(found, request.method.fdr, converged)), Some(&found.enrichments))
            }
            Findings::Effects(found) => (Some(effects(found)), Some(&found.effects.enrichments)),
            Findings::Validation(_, cross_validation) => {
                (Some(Section::Validation { cross_validation, converged }), None)
            }
            Findings::Scores(_, found) => (Some(Section::Scores(&found.matching)), None),
            Findings::Kinship(..) | Findings::Ld(_) => (None, None),
        };
        let enrichment = |estimate: &'a Estimate| {
            let [odds_ratio, lower, upper] = [0.0, -HALF_WIDTH, HALF_WIDTH]
                .map(|step| exp(estimate.log_odds_ratio + step * estimate.standard_error));
            Enrichment { estimate, odds_ratio, lower, upper }
        };
        Self {
            format_version: FORMAT_VERSION,
            version: env!("CARGO_PKG_VERSION"),
            analysis: request.analysis.name(),
            people: &outcome.people,
            variants: &outcome.variants,
            section,
            enrichments: estimates.into_iter().flatten().map(enrichment).collect(),
            warnings: &outcome.warnings,
            traits_together: request
                .inputs
                .phenotype
                .iter()
                .find(|it| it.are_many())
                .map(|it| it.names.len()),
            settings: request.settings(outcome.people.trait_name()),
            machine: None,
        }
    }

    pub fn write(mut self, timings: Timings, folder: &Path) -> Result<(), Error> {
        self.machine = Some(Machine { kernels: fineloci_simd::Isa::active().name(), timings });
        write_file(folder, SUMMARY, format!("{:#}\n", json!(self)).as_bytes())
    }
}

fn association<'a>(
    scan: &'a Association,
    found: Option<&'a FineMap>,
    converged: bool,
) -> Section<'a> {
    let Association { genome, model, .. } = scan;
    let round = |Mixture { pi0, effect }, candidates, model: &[_]| {
        let model = model.iter().map(|&variant| genome.variant(variant).id).collect();
        Round { pi0, g: effect.g, candidates, model }
    };
    let rounds = |found: &FineMap| {
        let iterations = found.iterations.iter();
        iterations.map(|it| round(it.mixture, it.searched, &it.model)).collect()
    };
    Section::Association {
        model,
        iterations: found.map_or_else(|| vec![round(scan.scan.mixture, 0, &[])], rounds),
        converged,
        firth: found.map_or(&model.null_model, |it| &it.final_model).firth,
        signals: found.map(
            |FineMap { signals, loci, pips, prior, overlap, final_model, .. }| Signals {
                final_model,
                variants_filled: genome.imputing_proxies().len(),
                signals: signals.len(),
                loci: loci.len(),
                expected_causal: pips.iter().sum(),
                prior: *prior,
                kinship_overlap: *overlap,
                renamed_weights: signals
                    .iter()
                    .filter(|it| genome.is_renamed(it.lead.variant))
                    .count(),
            },
        ),
    }
}

fn molecular(found: &MolecularMap, fdr: f64, converged: bool) -> Section<'_> {
    let signals = found.mapped().map(|it| it.1.signals.len());
    Section::Molecular {
        traits: found.traits.len(),
        mapped_traits: found.mapped().count(),
        discovered_traits: found.traits.iter().filter(|it| it.q_value <= fdr).count(),
        traits_with_signals: signals.clone().filter(|&it| it > 0).count(),
        signals: signals.sum(),
        prior: found.prior,
        distances: &found.distances,
        kinship_rank: found.kinship_rank,
        variants_filled: found.genome.imputing_proxies().len(),
        converged,
    }
}

fn effects(found: &EffectSizes) -> Section<'_> {
    let EffectSizes { genome, checks, null_model, effects, .. } = found;
    let weighted = genome.indices().filter(|&it| effects.weights[it] != 0.0);
    Section::Effects {
        checks,
        null_model,
        method: found.method,
        called: effects.called().len(),
        effects: &effects.details,
        renamed_weights: weighted.filter(|&it| genome.is_renamed(it)).count(),
        converged: effects.converged,
        firth: null_model.firth,
        variants_filled: genome.imputing_proxies().len(),
    }
}
