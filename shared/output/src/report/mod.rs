//! `report.html`: one page with no script and nothing to fetch.
//!
//! The page shows the summary's figures and these modules' plots. It holds no timing, so the same
//! request gives the same bytes.

mod command;
mod effects;
mod enrichment;
mod folds;
mod format;
mod kinship;
mod locus;
mod manhattan;
mod plot;
mod signals;
#[cfg(test)]
mod tests;

use std::{io, path::Path};

use fineloci_analysis::{
    Findings, Iteration, Request,
    raster::{Axis, Sites},
};
use fineloci_finemap::VariantIndex;
use minijinja::{Environment, UndefinedBehavior, Value, context, value::Serde};
use serde_json::json;

use crate::{
    Error,
    error::{failed_at, write_file},
    summary::Summary,
};

pub const FILE: &str = "report.html";

type Signal = fineloci_finemap::Signal<VariantIndex>;
type Member = fineloci_finemap::Member<VariantIndex>;

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("templates/", $name)))),*] };
}

pub fn write(
    request: &Request,
    findings: &Findings,
    summary: &Summary,
    folder: &Path,
) -> Result<(), Error> {
    let plots = match findings {
        Findings::Association(scan, found) => {
            let (iterations, signals) =
                found.as_ref().map_or((&[][..], &[][..]), |it| (&it.iterations, &it.signals));
            let unresolved = Serde(found.as_ref().map(|found| signals::unresolved(scan, found)));
            context! { unresolved, ..association(&scan.genome, &scan.scan.z, iterations, signals) }
        }
        Findings::Effects(found) => effects::plots(&found.genome, &found.z, &found.effects),
        Findings::Validation(_, found) => {
            context! { folds => Serde(folds::plot(&found.folds)), chosen => Serde(folds::chosen(&found.folds)) }
        }
        Findings::Kinship(_, matrix) => {
            context! { kinship => Serde(kinship::Relatedness::new(matrix)) }
        }
    };
    let (command, forest) =
        (command::line(request), Serde(enrichment::forest(&summary.enrichments)));
    let page = render(context! { command, forest, summary => Serde(json!(summary)), ..plots });
    let page = page.map_err(io::Error::other).map_err(failed_at(&folder.join(FILE)))?;
    write_file(folder, FILE, page.as_bytes())
}

/// `z` is the first screen's. A scan has no iterations.
fn association(
    sites: &dyn Sites,
    z: &[f64],
    iterations: &[Iteration],
    signals: &[Signal],
) -> Value {
    let axis = Axis::new(sites);
    context! {
        manhattan => Serde(manhattan::first_screen(&axis, z, signals)),
        quantiles => Serde(manhattan::quantiles(z)),
        strongest => Serde(signals::strongest(&axis, z)),
        iterations => Serde(manhattan::iterations(&axis, iterations)),
        signals => Serde(signals::describe(&axis, z, signals)),
        disequilibrium => signals::pervasive_disequilibrium(&axis),
    }
}

fn render(context: Value) -> Result<String, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    format::add_filters(&mut environment);
    // A name that ends in `.html` turns escaping on.
    for (name, source) in templates![
        "page.html",
        "style.css",
        "parts.html",
        "run.html",
        "scan.html",
        "unresolved.html",
        "effects.html",
        "cv.html",
        "grm.html",
        "enrichment.html",
        "genome.html",
        "model.html"
    ] {
        environment.add_template(name, source)?;
    }
    environment.get_template("page.html")?.render(context)
}
