//! The rows of the report's tables of variants.

use fineloci_analysis::{Association, FineMap, raster::Axis};
use fineloci_stats::{hardy_weinberg, normal::neg_log10_p};
use fineloci_tables::{ChromosomeKind as Kind, NearestGene};
use libm::exp;
use serde::Serialize;

use super::{Mapped, Member, Signal, locus::Locus};

/// What all signals share, so that the page stays small however many there are.
const POINTS: usize = 120_000;
/// The strongest signals that get a plot, and that get a line.
pub const PLOTTED: usize = 200;
const LISTED: usize = 5000;
/// The Hardy-Weinberg p-value below which a lead is flagged, and the chi-square that has it.
const DEPARTURE: f64 = 1e-6;
const DEPARTURE_CHI_SQUARE: f64 = 23.93;

#[derive(Serialize)]
pub struct Site<'a> {
    id: &'a str,
    chromosome: &'a str,
    position: u32,
    effect_allele: &'a str,
    other_allele: &'a str,
    frequency: f64,
    /// `-log10 p` in the first screen.
    alone: f64,
}

#[derive(Serialize)]
struct SetRow<'a> {
    site: Site<'a>,
    pip: f64,
    r2: f64,
}

#[derive(Serialize)]
struct Equilibrium {
    calls: [u32; 3],
    /// Absent where males have one copy.
    strength: Option<f64>,
    departs: bool,
}

#[derive(Serialize)]
pub struct SignalRow<'a> {
    number: usize,
    lead: Site<'a>,
    /// The odds or rate ratio, and its 95% interval.
    ratios: [f64; 3],
    /// The same for a quantitative trait: the effect itself.
    effects: [f64; 3],
    joint: f64,
    probability: f64,
    variance_explained: f64,
    gene: Option<NearestGene>,
    pip: f64,
    set_size: usize,
    set_min_r2: f64,
    set: Vec<SetRow<'a>>,
    equilibrium: Equilibrium,
    locus: Option<Locus>,
}

/// A locus that is significant in the first screen, and has no signal.
#[derive(Serialize)]
pub struct Unresolved<'a> {
    number: usize,
    best: Site<'a>,
    probability: f64,
}

impl<'a> Site<'a> {
    pub fn new(axis: &Axis<'a>, z: &[f64], variant: usize) -> Self {
        let site = axis.sites.site(variant);
        Self {
            id: site.id,
            chromosome: site.chromosome.name(),
            position: site.position,
            effect_allele: site.effect_allele,
            other_allele: site.other_allele,
            frequency: axis.sites.calls(variant).frequency(),
            alone: neg_log10_p(z[variant]),
        }
    }
}

impl Equilibrium {
    fn new(axis: &Axis, variant: usize) -> Self {
        let counts = axis.sites.calls(variant);
        let is_checked = match axis.sites.site(variant).chromosome.kind() {
            Kind::Autosome | Kind::Pseudoautosomal => true,
            // With no haploid person, the sexes may be unknown.
            Kind::X | Kind::Z => (1..counts.observed()).contains(&counts.haploids()),
            _ => false,
        };
        let calls = if is_checked { counts.diploid_calls() } else { counts.calls };
        let log_p = is_checked.then(|| hardy_weinberg::log_p(calls));
        Self {
            calls,
            strength: log_p.map(|log_p| -log_p / std::f64::consts::LN_10),
            departs: log_p.is_some_and(|log_p| exp(log_p) < DEPARTURE),
        }
    }
}

/// The share of autosomal variants out of equilibrium, if it is too large for one lead's departure
/// to say anything of its calls.
pub fn pervasive_disequilibrium(axis: &Axis) -> Option<f64> {
    const SAMPLED: usize = 2000;
    const PERVASIVE: f64 = 0.05;
    let variants = axis.stretches.last()?.variants.end;
    let departs: Vec<_> = (0..variants)
        .step_by(variants.div_ceil(SAMPLED))
        .filter(|&variant| axis.sites.site(variant).chromosome.is_autosome())
        .map(|it| hardy_weinberg::chi_square(axis.sites.calls(it).calls) > DEPARTURE_CHI_SQUARE)
        .collect();
    let share = departs.iter().filter(|&&it| it).count() as f64 / departs.len() as f64;
    (share > PERVASIVE).then_some(share)
}

/// The strongest are `plotted`.
pub fn describe<'a>(
    axis: &Axis<'a>,
    z: &[f64],
    mapped: Mapped,
    plotted: usize,
) -> Vec<SignalRow<'a>> {
    let signals = mapped.signals;
    let set_row = |member: &Member| SetRow {
        site: Site::new(axis, z, member.variant.0),
        pip: member.pip,
        r2: member.r2_to_lead,
    };
    let mut by_strength: Vec<_> = signals.iter().enumerate().collect();
    by_strength.sort_by(|a, b| b.1.z().total_cmp(&a.1.z()));
    let points = (POINTS / signals.len().clamp(1, plotted)).min(3000);
    let row = |(rank, (place, signal)): (usize, (usize, &Signal))| SignalRow {
        number: place + 1,
        lead: Site::new(axis, z, signal.lead.variant.0),
        ratios: [0.0, -1.96, 1.96].map(|step| exp(signal.beta + step * signal.standard_error)),
        effects: [0.0, -1.96, 1.96].map(|step| signal.beta + step * signal.standard_error),
        joint: neg_log10_p(signal.z()),
        probability: signal.probability,
        variance_explained: mapped.details[place].variance_explained,
        gene: mapped.genes.and_then(|it| it.nearest(axis.sites.site(signal.lead.variant.0))),
        pip: signal.lead.pip,
        set_size: signal.set.len(),
        set_min_r2: signal.min_r2(),
        set: signal.set.iter().take(if rank < plotted { 8 } else { 0 }).map(set_row).collect(),
        equilibrium: Equilibrium::new(axis, signal.lead.variant.0),
        locus: (rank < plotted).then(|| Locus::new(axis, z, mapped, place, points)),
    };
    let mut rows: Vec<_> = by_strength.into_iter().take(LISTED).enumerate().map(row).collect();
    rows.sort_by_key(|it| it.number);
    rows
}

/// The most probable first.
pub fn unresolved<'a>(scan: &'a Association, found: &FineMap) -> Vec<Unresolved<'a>> {
    const SHOWN: usize = 50;
    let (axis, z) = (Axis::new(&scan.genome), &scan.scan.z);
    let row = |(number, locus): (usize, &fineloci_analysis::Locus)| {
        let peaks = locus.extent.0.iter().map(|run| scan.strongest(run.clone()).0);
        let best = peaks.max_by(|&a, &b| z[a].abs().total_cmp(&z[b].abs()))?;
        Some(Unresolved { number, best: Site::new(&axis, z, best), probability: locus.probability })
    };
    let mut rows: Vec<_> =
        (1..).zip(&found.loci).filter(|it| it.1.signals == 0).filter_map(row).collect();
    rows.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    rows.truncate(SHOWN);
    rows
}

/// The first screen's best variants, no two from neighbouring columns of the Manhattan plot.
pub fn strongest<'a>(axis: &Axis<'a>, z: &[f64]) -> Vec<Site<'a>> {
    const SHOWN: usize = 10;
    let by_size = |a: &usize, b: &usize| z[*b].abs().total_cmp(&z[*a].abs());
    let best_of = |variants: std::ops::Range<usize>| {
        variants.filter(|&variant| z[variant].is_finite()).min_by(by_size)
    };
    let mut peaks: Vec<_> = axis.columns().filter_map(best_of).collect();
    peaks.sort_by(by_size);
    let mut shown: Vec<usize> = Vec::new();
    for peak in peaks {
        let is_apart = |&other: &usize| axis.column(other).abs_diff(axis.column(peak)) > 1;
        if shown.len() < SHOWN && shown.iter().all(is_apart) {
            shown.push(peak);
        }
    }
    shown.into_iter().map(|variant| Site::new(axis, z, variant)).collect()
}
