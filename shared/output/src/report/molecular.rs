//! The list of molecular traits, and the plots of the strongest.

use fineloci_analysis::{Locus, MappedTrait, MolecularMap, SignalDetail, raster::Axis};
use fineloci_finemap::{VariantIndex, loci::Extent};
use fineloci_stats::normal::neg_log10_p;
use fineloci_tables::GeneMap;
use minijinja::{Value, context, value::Serde};
use serde::Serialize;

use super::{
    Mapped,
    signals::{SignalRow, describe},
};

const LISTED: usize = 5000;
/// Of one trait's signals, so that the page stays small.
const PLOTTED: usize = 5;

#[derive(Serialize)]
struct TraitRow<'a> {
    name: &'a str,
    chromosome: &'a str,
    position: u32,
    variants: usize,
    /// The best variant's ID, its distance and its `-log10 p`.
    best: Option<(&'a str, i64, f64)>,
    probability: f64,
    q_value: f64,
    set_sizes: Vec<usize>,
    /// Its number among the plots.
    plot: Option<usize>,
}

pub fn plots(found: &MolecularMap, genes: Option<&GeneMap>) -> Value {
    let (axis, genome) = (Axis::new(&found.genome), &found.genome);
    let mut rows = Vec::new();
    for (place, MappedTrait { of, window, posterior, q_value }) in found.traits.iter().enumerate() {
        let Ok(posterior) = posterior else { continue };
        let site = |at: usize| genome.variant(VariantIndex(window.start + at));
        rows.push(TraitRow {
            name: &of.name,
            chromosome: site(0).chromosome.name(),
            position: *of.positions.start(),
            variants: window.len() - posterior.untested.len(),
            best: posterior
                .best
                .map(|(at, z)| (site(at).id, of.distance(site(at).position), neg_log10_p(z))),
            probability: posterior.probability,
            q_value: *q_value,
            set_sizes: posterior.signals.iter().map(|it| it.0.set.len()).collect(),
            plot: found.plotted.iter().position(|&it| it == place).map(|it| it + 1),
        });
    }
    // Many probabilities are 1 but for rounding.
    let rank = |it: &TraitRow| [(1e3 * it.probability).round(), it.best.map_or(0.0, |it| it.2)];
    rows.sort_by(|a, b| rank(b).partial_cmp(&rank(a)).unwrap_or(std::cmp::Ordering::Equal));
    rows.truncate(LISTED);

    let tested = vec![0.0; genome.rows.len()];
    let plotted = found.plotted.iter().map(|&it| &found.traits[it]);
    let strongest =
        Vec::from_iter(plotted.map(|it| (&it.of.name, signals(&axis, &tested, it, genes))));
    context! { traits => Serde(rows), strongest => Serde(strongest) }
}

fn signals<'a>(
    axis: &Axis<'a>,
    tested: &[f64],
    of: &MappedTrait,
    genes: Option<&GeneMap>,
) -> Vec<SignalRow<'a>> {
    let (mut signals, mut details) = (Vec::new(), Vec::new());
    for (signal, evidence, share) in of.posterior.iter().flat_map(|it| &it.signals) {
        signals.push(signal.renumbered(|it| VariantIndex(of.window.start + it)));
        details.push(SignalDetail {
            locus: 0,
            evidence: evidence.clone(),
            variance_explained: *share,
        });
    }
    let loci = [Locus {
        extent: Extent(vec![of.window.clone()]),
        probability: 1.0,
        signals: signals.len(),
    }];
    describe(
        axis,
        tested,
        Mapped { signals: &signals, details: &details, loci: &loci, iterations: &[], genes },
        PLOTTED,
    )
}
