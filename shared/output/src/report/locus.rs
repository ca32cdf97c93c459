//! One signal's neighbourhood: the first screen's p-values above, and PIPs below.

use std::{collections::BTreeSet, ops::Range};

use fineloci_analysis::raster::{Axis, partition};
use fineloci_finemap::VariantIndex;
use fineloci_stats::normal::neg_log10_p;
use serde::Serialize;

use super::{
    Member, Signal,
    manhattan::{add_threshold, ceiling},
    plot::{Mark, Plot, Point, Scale},
};

const WIDTH: i32 = 560;
/// By r² to the lead, in fifths.
const COLOURS: [&str; 5] = ["r0", "r2", "r4", "r6", "r8"];
/// Variants shown on each side of the lead, at least.
const NEIGHBOURS: usize = 25;
/// Proxies further from the lead, in bases, do not widen the plot unless they are in the set.
const REACH: f64 = 2e6;

#[derive(Serialize)]
pub struct Locus {
    association: Plot,
    inclusion: Plot,
    /// If not, the variants are shown in the file's order.
    is_placed: bool,
    /// Members of the credible set that are on another chromosome, or have no position.
    elsewhere: usize,
}

/// The variants to show, and how far along each one is: in bases, or in variants.
struct Window<'a> {
    axis: &'a Axis<'a>,
    is_placed: bool,
    variants: Range<usize>,
}

impl<'a> Window<'a> {
    fn new(axis: &'a Axis<'a>, signal: &Signal) -> Self {
        let (lead, sites) = (signal.lead.variant.0, axis.sites);
        let chromosome = axis.stretch_of(lead).variants.clone();
        let first_placed = partition(chromosome.clone(), |variant| sites.position(variant) == 0);
        let variants = match lead < first_placed {
            true => chromosome.start..first_placed,
            false => first_placed..chromosome.end,
        };
        let is_placed = sites.position(variants.start) < sites.position(variants.end - 1);
        let whole = Self { axis, is_placed, variants: variants.clone() };

        let reach = if is_placed { REACH } else { 8.0 * NEIGHBOURS as f64 };
        let is_near = |it: &&Member| (whole.place(it.variant.0) - whole.place(lead)).abs() <= reach;
        let members =
            signal.proxies.iter().filter(is_near).chain(&signal.set).map(|it| it.variant.0);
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
    /// The two plots share about `most_points`.
    pub fn new(axis: &Axis, z: &[f64], signal: &Signal, most_points: usize) -> Self {
        let window = Window::new(axis, signal);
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
            let others = others.filter(|&variant| z[variant].is_finite()).filter(is_no_proxy);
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
            let id = axis.sites.site(signal.lead.variant.0).id.into();
            plot.marks.push(Mark { at: point(&signal.lead), id, signal: None, label: None });
            plot
        };

        let y = Scale::upward(0.0..ceiling(&z[start..end]), 140);
        let strength = |member: &Member| neg_log10_p(z[member.variant.0]);
        let mut association = panel(&y, start..end, &strength, 2 * most_points / 3);
        add_threshold(&mut association, WIDTH, &y);
        let mut inclusion =
            panel(&Scale::upward(0.0..1.0, 70), 0..0, &|it| it.pip, most_points / 3);
        if window.is_placed {
            inclusion.x_ticks = x.ticks(80);
        }
        let elsewhere = signal.set.len() - signal.set.iter().filter(is_shown).count();
        Self { association, inclusion, is_placed: window.is_placed, elsewhere }
    }
}
