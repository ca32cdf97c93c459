//! `report.html` and `index.html`: pages with nothing to fetch, which can be read without their one script.
//!
//! A page shows the summary's figures and these modules' plots. It holds no timing, so the same
//! request gives the same bytes.

mod command;
mod effects;
mod enrichment;
mod folds;
mod format;
mod genes;
mod kinship;
mod ld;
mod locus;
mod manhattan;
mod molecular;
mod plot;
mod scores;
mod sharing;
mod signals;
#[cfg(test)]
mod tests;

use std::{io, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use fineloci_analysis::{
    Findings, FineMap, Iteration, Locus, Request, SignalDetail,
    raster::{Axis, Sites},
};
use fineloci_coloc::Pair;
use fineloci_finemap::VariantIndex;
use fineloci_tables::GeneMap;
use minijinja::{Environment, UndefinedBehavior, Value, context, value::Serde};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{
    Error,
    error::{failed_at, write_file},
    overview::Listed,
    summary::Summary,
};

pub const FILE: &str = "report.html";
const SCRIPT: &str = include_str!("page.js");
/// A signal that is less probable is drawn hollow, and flagged.
const SURE: f64 = 0.95;

type Signal = fineloci_finemap::Signal<VariantIndex>;
type Member = fineloci_finemap::Member<VariantIndex>;

/// What fine-mapping found. A scan has none of it.
#[derive(Clone, Copy, Default)]
struct Mapped<'a> {
    signals: &'a [Signal],
    details: &'a [SignalDetail],
    loci: &'a [Locus],
    iterations: &'a [Iteration],
    genes: Option<&'a GeneMap<'a>>,
}

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("templates/", $name)))),*] };
}

pub fn write(
    request: &Request,
    findings: &Findings,
    genes: Option<&GeneMap>,
    summary: &Summary,
    folder: &Path,
) -> Result<(), Error> {
    let plots = match findings {
        Findings::Association(scan, found) => {
            let mapped =
                found.as_deref().map(|FineMap { signals, details, loci, iterations, .. }| Mapped {
                    signals,
                    details,
                    loci,
                    iterations,
                    genes,
                });
            let unresolved = Serde(found.as_ref().map(|found| signals::unresolved(scan, found)));
            context! { unresolved, ..association(&scan.genome, &scan.scan.z, mapped.unwrap_or_default()) }
        }
        Findings::Molecular(found) => molecular::plots(found, genes),
        Findings::Effects(found) => effects::plots(&found.genome, &found.z, &found.effects),
        Findings::Validation(_, found) => {
            context! { folds => Serde(folds::plot(&found.folds)), chosen => Serde(folds::chosen(&found.folds)) }
        }
        Findings::Kinship(_, matrix) => {
            context! { kinship => Serde(kinship::Relatedness::new(matrix)) }
        }
        Findings::Scores(_, found) => {
            context! { histogram => Serde(scores::histogram(&found.scores)) }
        }
        Findings::Ld(matrix) => ld::heat_map(matrix),
    };
    let (command, forest) = (
        command::line(request, summary.people.trait_name()),
        Serde(enrichment::forest(&summary.enrichments)),
    );
    save(
        "page.html",
        context! { command, forest, summary => Serde(json!(summary)), ..plots },
        folder,
    )
}

pub fn write_pairs(
    pairs: &[Pair],
    summary: &serde_json::Value,
    folder: &Path,
) -> Result<(), Error> {
    save(
        "coloc.html",
        context! { summary => Serde(summary), pairs => Serde(sharing::likeliest(pairs)) },
        folder,
    )
}

/// Each of the pairs that are shared has the places of its two traits.
pub fn index(traits: &[Listed], shared: &[([usize; 2], Pair)]) -> io::Result<String> {
    let (groups, traits) = (sharing::groups(traits, shared), sharing::traits(traits, shared));
    render("index.html", context! { groups => Serde(groups), traits => Serde(traits) })
}

/// `z` is the first screen's.
fn association(sites: &dyn Sites, z: &[f64], mapped: Mapped) -> Value {
    let axis = Axis::new(sites);
    context! {
        manhattan => Serde(manhattan::first_screen(&axis, z, mapped.signals)),
        quantiles => Serde(manhattan::quantiles(z)),
        strongest => Serde(signals::strongest(&axis, z)),
        iterations => Serde(manhattan::iterations(&axis, mapped.iterations)),
        signals => Serde(signals::describe(&axis, z, mapped, signals::PLOTTED)),
        has_genes => mapped.genes.is_some(),
        disequilibrium => signals::pervasive_disequilibrium(&axis),
    }
}

fn save(template: &str, context: Value, folder: &Path) -> Result<(), Error> {
    let page = render(template, context).map_err(failed_at(&folder.join(FILE)))?;
    write_file(folder, FILE, page.as_bytes())
}

fn render(template: &str, context: Value) -> io::Result<String> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    format::add_filters(&mut environment);
    environment.add_global("version", env!("CARGO_PKG_VERSION"));
    environment.add_global("sure", SURE);
    environment.add_global("script", Value::from_safe_string(SCRIPT.into()));
    // The page's policy lets this script run, and no other.
    environment.add_global("script_hash", BASE64_STANDARD.encode(Sha256::digest(SCRIPT)));
    // A name that ends in `.html` turns escaping on.
    for (name, source) in templates![
        "frame.html",
        "page.html",
        "style.css",
        "parts.html",
        "run.html",
        "molecular.html",
        "scan.html",
        "unresolved.html",
        "effects.html",
        "cv.html",
        "grm.html",
        "score.html",
        "ld.html",
        "coloc.html",
        "index.html",
        "enrichment.html",
        "genome.html",
        "model.html"
    ] {
        environment.add_template(name, source).map_err(io::Error::other)?;
    }
    environment.get_template(template).and_then(|it| it.render(context)).map_err(io::Error::other)
}
