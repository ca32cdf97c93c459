//! One signal's neighbourhood: its p-values given the other signals, then PIPs, then any genes.

use std::{collections::BTreeSet, ops::Range};

use fineloci_analysis::raster::{Axis, partition};
use fineloci_finemap::VariantIndex;
use fineloci_stats::normal::neg_log10_p;
use fineloci_tables::Chromosome;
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
        other_leads: impl Iterator<Item = &'s Member>,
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
        let near = signal.proxies.iter().chain(other_leads);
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

/// What the plots of one signal share.
struct Panels<'a> {
    window: Window<'a>,
    /// In Mb.
    x: Scale,
    signal: &'a Signal,
}

impl<'a> Panels<'a> {
    fn new(window: Window<'a>, signal: &'a Signal) -> Self {
        let [first, last] =
            [window.variants.start, window.variants.end - 1].map(|it| window.place(it));
        let margin = 0.02 * (last - first).max(1.0);
        Self {
            x: Scale::across((first - margin) / 1e6..(last + margin) / 1e6, WIDTH),
            window,
            signal,
        }
    }

    fn across(&self, member: &Member) -> i32 {
        self.x.pixel(self.window.place(member.variant.0) / 1e6)
    }

    fn shows(&self, member: &Member) -> bool {
        self.window.variants.contains(&member.variant.0)
    }

    fn mark(&self, lead: &Member, y: i32, class: &'static str) -> Mark {
        let id = self.window.axis.sites.site(lead.variant.0).id.into();
        Mark { at: (self.across(lead), y), class, id, signal: None, label: None }
    }

    /// Of the signal's proxies, and of any `others`, in about `most` points.
    fn plot(
        &self,
        y: &Scale,
        others: impl Iterator<Item = usize>,
        value: impl Fn(&Member) -> f64,
        most: usize,
    ) -> Plot {
        let Signal { lead, set, proxies, .. } = self.signal;
        let point = |member: &Member| (self.across(member), y.pixel(value(member)));
        let colour = |it: &Member| COLOURS[((5.0 * it.r2_to_lead) as usize).min(4)];
        let others = others
            .filter(|variant| proxies.binary_search_by_key(variant, |it| it.variant.0).is_err());
        let others = others.map(|it| Member {
            variant: VariantIndex(it),
            r2_to_lead: 0.0,
            pip: 0.0,
            alpha: 0.0,
        });
        let [set, proxies] =
            [set, proxies].map(|members| members.iter().filter(|it| self.shows(it)));
        // The set goes first, so that thinning keeps a dot inside each ring.
        let dots =
            set.clone().chain(proxies).copied().chain(others).map(|it| (colour(&it), point(&it)));
        let points = thin(set.map(|it| ("set", point(it))).chain(dots).collect(), most);

        let mut plot = Plot::new(WIDTH, y);
        for class in ["set"].into_iter().chain(COLOURS) {
            plot.dots(class, points.iter().filter(|it| it.0 == class).map(|it| it.1));
        }
        plot.marks.push(self.mark(lead, y.pixel(value(lead)), diamond(self.signal)));
        plot
    }

    fn add_other_signal(&self, plot: &mut Plot, number: usize, lead: &Member) {
        let mark = Mark {
            signal: Some(number),
            label: Some(number.to_string()),
            ..self.mark(lead, HEIGHT, "other")
        };
        plot.line("other-rule", (mark.at.0, 0), mark.at);
        plot.marks.push(mark);
    }

    fn add_axis(&self, lowest: &mut Plot, chromosome: &Chromosome) {
        let (measure, ticks) = match self.window.is_placed {
            true => ("Mb", self.x.ticks(80)),
            false => ("Variants in order, for want of positions,", Vec::new()),
        };
        lowest.x_name = Some(format!("{measure} on chromosome {}", short(chromosome.name(), 24)));
        lowest.x_ticks = ticks;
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
        let (earlier, rest) = runs.split_at(runs.partition_point(|run| run.end <= lead));
        let (run, before) = (&rest[0], earlier.iter().map(Range::len).sum::<usize>());
        let z = |it: usize| signal.to_normal(detail.evidence.z[before + it - run.start].into());
        let is_other = |&it: &usize| it != place && mapped.details[it].locus == detail.locus;
        let others = (0..mapped.signals.len()).filter(is_other);
        let others: Vec<_> = others.map(|it| (it + 1, &mapped.signals[it].lead)).collect();
        let panels = Panels::new(
            Window::new(axis, run.clone(), signal, others.iter().map(|it| it.1)),
            signal,
        );

        let tested = panels.window.variants.clone().filter(|&it| first_z[it].is_finite());
        let y = Scale::upward(0.0..ceiling(&Vec::from_iter(tested.clone().map(z))), HEIGHT);
        let mut association =
            panels.plot(&y, tested, |it| neg_log10_p(z(it.variant.0)), 2 * most_points / 3);
        add_threshold(&mut association, WIDTH, &y);
        for &(number, lead) in others.iter().filter(|it| panels.shows(it.1)) {
            panels.add_other_signal(&mut association, number, lead);
        }
        let mut inclusion =
            panels.plot(&Scale::upward(0.0..1.0, 70), 0..0, |it| it.pip, most_points / 3);

        let (chromosome, genes) =
            (axis.sites.site(lead).chromosome, mapped.genes.filter(|_| panels.window.is_placed));
        let mut genes = genes.map(|it| genes::Track::new(it, chromosome, &panels.x, WIDTH));
        panels.add_axis(genes.as_mut().map_or(&mut inclusion, |it| &mut it.plot), chromosome);
        let elsewhere = signal.set.iter().filter(|it| !panels.shows(it)).count();
        Self {
            association,
            inclusion,
            genes,
            given: others.iter().map(|it| it.0).collect(),
            elsewhere,
        }
    }
}
