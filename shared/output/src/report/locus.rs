//! One signal's neighbourhood: its p-values given the other signals, then PIPs, then any genes.

use std::{collections::BTreeSet, ops::Range};

use fineloci_analysis::raster::{Axis, partition};
use fineloci_finemap::VariantIndex;
use fineloci_stats::normal::neg_log10_p;
use serde::Serialize;

use super::{
    Mapped, Member, Signal,
    format::short,
    genes,
    manhattan::{add_threshold, ceiling, diamond},
    plot::{Mark, Plot, Point, Scale},
};

const WIDTH: i32 = 560;
const HEIGHT: i32 = 150;
/// By r² to the lead, in fifths.
const COLOURS: [&str; 5] = ["r0", "r2", "r4", "r6", "r8"];
/// Variants shown on each side of the lead, at least.
const NEIGHBOURS: usize = 25;
/// Proxies and other leads that are further from the lead, in bases, do not widen the plot.
const REACH: f64 = 2e6;

#[derive(Serialize)]
pub struct Locus {
    association: Plot,
    inclusion: Plot,
    genes: Option<genes::Track>,
    /// The numbers of the locus's other signals.
    given: Vec<usize>,
    /// Members of the credible set that are in another part of the locus, or have no position.
    elsewhere: usize,
}

/// The variants to show, and how far along each one is: in bases, or in variants.
struct Window<'a> {
    axis: &'a Axis<'a>,
    is_placed: bool,
    variants: Range<usize>,
}

impl<'a> Window<'a> {
    /// `run` is the part of the locus that holds the lead.
    fn new<'s>(
        axis: &'a Axis<'a>,
        run: Range<usize>,
        signal: &'s Signal,
        others: impl Iterator<Item = &'s Signal>,
    ) -> Self {
        let (lead, sites) = (signal.lead.variant.0, axis.sites);
        let first_placed = partition(run.clone(), |variant| sites.position(variant) == 0);
        let variants = match lead < first_placed {
            true => run.start..first_placed,
            false => first_placed..run.end,
        };
        let is_placed = sites.position(variants.start) < sites.position(variants.end - 1);
        let whole = Self { axis, is_placed, variants: variants.clone() };

        let reach = if is_placed { REACH } else { 8.0 * NEIGHBOURS as f64 };
        let is_near = |it: &&Member| (whole.place(it.variant.0) - whole.place(lead)).abs() <= reach;
        let near = signal.proxies.iter().chain(others.map(|it| &it.lead));
        let members = near.filter(is_near).chain(&signal.set).map(|it| it.variant.0);
        let shown = members.filter(|variant| variants.contains(variant));
        let least = (lead.saturating_sub(NEIGHBOURS), lead + NEIGHBOURS);
        let (first, last) = shown.fold(least, |ends, it| (ends.0.min(it), ends.1.max(it)));
        let margin = (last - first) / 10;
        let (start, end) = (first.saturating_sub(margin), last + margin + 1);
        Self { variants: start.max(variants.start)..end.min(variants.end), ..whole }
    }

    fn place(&self, variant: usize) -> f64 {
        if self.is_placed { self.axis.sites.position(variant).into() } else { variant as f64 }
    }
}

/// Keeps one point of each colour in each cell of a grid, which is widened until `most` are left.
fn thin(mut points: Vec<(&'static str, Point)>, most: usize) -> Vec<(&'static str, Point)> {
    let mut cell = 2;
    loop {
        let mut taken = BTreeSet::new();
        points.retain(|&(class, (x, y))| taken.insert((x / cell, y / cell, class)));
        if points.len() <= most || cell > WIDTH {
            return points;
        }
        cell += cell / 2;
    }
}

impl Locus {
    /// Of the signal at this place. The two plots share about `most_points`. `first_z` says what was tested.
    pub fn new(
        axis: &Axis,
        first_z: &[f64],
        mapped: Mapped,
        place: usize,
        most_points: usize,
    ) -> Self {
        let (signal, detail) = (&mapped.signals[place], &mapped.details[place]);
        let (lead, runs) = (signal.lead.variant.0, &mapped.loci[detail.locus].extent.0);
        let part = runs.partition_point(|run| run.end <= lead);
        let (run, before) =
            (runs[part].clone(), runs[..part].iter().map(Range::len).sum::<usize>());
        let z = |variant: usize| f64::from(detail.evidence.z[before + variant - run.start]);
        let is_other = |&it: &usize| it != place && mapped.details[it].locus == detail.locus;
        let others: Vec<_> = (0..mapped.signals.len()).filter(is_other).collect();
        let window =
            Window::new(axis, run.clone(), signal, others.iter().map(|&it| &mapped.signals[it]));
        let Range { start, end } = window.variants;
        let (first, last) = (window.place(start), window.place(end - 1));
        let margin = 0.02 * (last - first).max(1.0);
        let x = Scale::across((first - margin) / 1e6..(last + margin) / 1e6, WIDTH);
        let across = |variant: usize| x.pixel(window.place(variant) / 1e6);
        let is_shown = |member: &&Member| window.variants.contains(&member.variant.0);

        let panel = |y: &Scale, others: Range<usize>, value: &dyn Fn(&Member) -> f64, most| {
            let point = |member: &Member| (across(member.variant.0), y.pixel(value(member)));
            let colour = |it: &Member| COLOURS[((5.0 * it.r2_to_lead) as usize).min(4)];
            let is_no_proxy = |variant: &usize| {
                signal.proxies.binary_search_by_key(variant, |it| it.variant.0).is_err()
            };
            let others = others.filter(|&variant| first_z[variant].is_finite()).filter(is_no_proxy);
            let others = others.map(|variant| Member {
                variant: VariantIndex(variant),
                r2_to_lead: 0.0,
                pip: 0.0,
                alpha: 0.0,
            });
            let set = signal.set.iter().filter(is_shown);
            // The set goes first, so that thinning keeps a dot inside each ring.
            let members = set.clone().chain(signal.proxies.iter().filter(is_shown)).copied();
            let dots = members.chain(others).map(|it| (colour(&it), point(&it)));
            let points = thin(set.map(|it| ("set", point(it))).chain(dots).collect(), most);

            let mut plot = Plot::new(WIDTH, y);
            for class in ["set"].into_iter().chain(COLOURS) {
                plot.dots(class, points.iter().filter(|it| it.0 == class).map(|it| it.1));
            }
            let (class, id) = (diamond(signal), axis.sites.site(lead).id.into());
            plot.marks.push(Mark { at: point(&signal.lead), class, id, signal: None, label: None });
            plot
        };

        let y = Scale::upward(0.0..ceiling(&Vec::from_iter((start..end).map(z))), HEIGHT);
        let strength = |member: &Member| neg_log10_p(z(member.variant.0));
        let mut association = panel(&y, start..end, &strength, 2 * most_points / 3);
        add_threshold(&mut association, WIDTH, &y);
        for &other in others.iter().filter(|&&it| is_shown(&&mapped.signals[it].lead)) {
            let variant = mapped.signals[other].lead.variant.0;
            let (at, id) = ((across(variant), HEIGHT), axis.sites.site(variant).id.into());
            let label = Some((other + 1).to_string());
            association.line("other-rule", (at.0, 0), at);
            association.marks.push(Mark { at, class: "other", id, signal: Some(other + 1), label });
        }
        let mut inclusion =
            panel(&Scale::upward(0.0..1.0, 70), 0..0, &|it| it.pip, most_points / 3);

        let chromosome = axis.sites.site(lead).chromosome;
        let genes = mapped.genes.filter(|_| window.is_placed);
        let mut genes = genes.map(|it| genes::Track::new(it, chromosome, &x, WIDTH));
        let lowest = genes.as_mut().map_or(&mut inclusion, |it| &mut it.plot);
        let measure = match window.is_placed {
            true => "Mb",
            false => "Variants in order, for want of positions,",
        };
        lowest.x_name = Some(format!("{measure} on chromosome {}", short(chromosome.name(), 24)));
        lowest.x_ticks = if window.is_placed { x.ticks(80) } else { Vec::new() };
        let elsewhere = signal.set.len() - signal.set.iter().filter(is_shown).count();
        Self {
            association,
            inclusion,
            genes,
            given: others.iter().map(|it| it + 1).collect(),
            elsewhere,
        }
    }
}
