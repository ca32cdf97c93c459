//! The plots of the whole genome.

use fineloci_analysis::{
    Iteration,
    raster::{Axis, COLUMNS, ManhattanRaster, PROBABILITY_ROWS},
};
use fineloci_finemap::VariantIndex;
use fineloci_stats::normal::neg_log10_p;
use serde::Serialize;

use super::{
    SURE, Signal,
    format::short,
    plot::{Mark, Plot, Scale, Tick},
};

/// The side of a raster's cell, in pixels.
const CELL: i32 = 2;
const WIDTH: i32 = CELL * COLUMNS as i32;
/// `-log10(5e-8)`.
const GENOME_WIDE: f64 = 7.301_029_995_663_981;

#[derive(Serialize)]
pub struct Round {
    screen: Plot,
    added: usize,
    dropped: usize,
}

/// The top of an axis of `-log10 p`, with room for a label.
pub fn ceiling(z: &[f64]) -> f64 {
    1.1 * neg_log10_p(z.iter().fold(0.0, |largest, z| z.abs().max(largest))).max(GENOME_WIDE)
}

pub fn add_threshold(plot: &mut Plot, width: i32, y: &Scale) {
    plot.line("rule", (0, y.pixel(GENOME_WIDE)), (width, y.pixel(GENOME_WIDE)));
}

fn across(column: usize) -> i32 {
    CELL * column as i32 + CELL / 2
}

/// One chromosome is measured in Mb, if it has positions.
fn name_axis(plot: &mut Plot, axis: &Axis) {
    (plot.x_ticks, plot.x_name) = match &axis.stretches[..] {
        [only] if !only.positions.is_empty() => {
            let [first, last] =
                [only.positions.start, only.positions.end].map(|it| f64::from(it) / 1e6);
            let name = format!("Mb on chromosome {}", short(only.name, 24));
            (Scale::across(first..last, WIDTH).ticks(80), Some(name))
        }
        _ => (chromosome_ticks(axis), Some("Chromosome".to_owned())),
    };
}

/// The class of a lead's diamond.
pub fn diamond(signal: &Signal) -> &'static str {
    if signal.probability < SURE { "lead doubtful" } else { "lead" }
}

/// The names that have room.
fn chromosome_ticks(axis: &Axis) -> Vec<Tick> {
    const LETTER: i32 = 7;
    let (mut ticks, mut free) = (Vec::new(), -LETTER);
    for stretch in &axis.stretches {
        let at = (f64::from(CELL) * stretch.span.start.midpoint(stretch.span.end)) as i32;
        let text: String = stretch.name.chars().take(24).collect();
        let half = LETTER * text.chars().count() as i32 / 2 + 1;
        if at - half >= free && at + half <= WIDTH + LETTER {
            free = at + half + half / 5;
            ticks.push(Tick { at, text });
        }
    }
    ticks
}

/// Chromosomes alternate in shade.
fn shades(axis: &Axis) -> Vec<usize> {
    let (mut shade, mut last) = (0, 0);
    let shade_of = |column: usize| {
        let stretch = axis.stretches.partition_point(|it| it.span.end <= column as f64 + 0.5);
        shade ^= usize::from(stretch != last);
        last = stretch;
        shade
    };
    (0..COLUMNS).map(shade_of).collect()
}

fn draw(axis: &Axis, raster: &ManhattanRaster, y: &Scale) -> Plot {
    let (mut plot, shades, floor) = (Plot::new(WIDTH, y), shades(axis), y.pixel(0.0));
    for (shade, class) in ["odd", "even"].into_iter().enumerate() {
        let runs = raster.runs().filter(|(column, _)| shades[*column] == shade);
        let bar = |(column, rows): (usize, std::ops::Range<i32>)| {
            ((across(column), floor - CELL * (rows.end - 1)), CELL * (rows.len() as i32 - 1))
        };
        plot.bars(class, runs.map(bar));
    }
    name_axis(&mut plot, axis);
    plot
}

/// `-log10 p`, with the leads marked.
pub fn first_screen(axis: &Axis, z: &[f64], signals: &[Signal]) -> Plot {
    const ROWS: i32 = 120;
    const MAX_LABELS: usize = 60;
    /// More diamonds would hide the scan, and not all would have a plot to lead to.
    const MAX_MARKS: usize = super::signals::PLOTTED;
    let top = ceiling(z);
    let y = Scale::upward(0.0..top, CELL * ROWS);
    let raster = ManhattanRaster::new(axis, z, |z| neg_log10_p(z) / top * f64::from(ROWS));
    let mut plot = draw(axis, &raster, &y);
    let place = |lead: usize| (across(axis.column(lead)), y.pixel(neg_log10_p(z[lead])));
    if signals.len() > MAX_MARKS {
        for (class, is_sure) in [("crowded-leads doubtful", false), ("crowded-leads", true)] {
            let own = signals.iter().filter(|it| (it.probability >= SURE) == is_sure);
            plot.dots(class, own.map(|signal| place(signal.lead.variant.0)));
        }
    } else {
        for (number, signal) in (1..).zip(signals) {
            let (lead, at) = (signal.lead.variant.0, place(signal.lead.variant.0));
            let is_near =
                |mark: &Mark| (mark.at.0 - at.0).abs() < 14 && (mark.at.1 - at.1).abs() < 16;
            let has_room = signals.len() <= MAX_LABELS && !plot.marks.iter().any(is_near);
            let (id, label) =
                (axis.sites.site(lead).id.into(), has_room.then(|| number.to_string()));
            plot.marks.push(Mark { at, class: diamond(signal), id, signal: Some(number), label });
        }
    }
    // Last, so that dots do not hide it.
    add_threshold(&mut plot, WIDTH, &y);
    plot
}

/// Values from 0 to `top`, with some variants marked.
pub fn values(axis: &Axis, values: &[f64], top: f64, marked: &[usize]) -> Plot {
    const ROWS: i32 = 80;
    let y = Scale::upward(0.0..top, CELL * ROWS);
    let mut plot =
        draw(axis, &ManhattanRaster::new(axis, values, |it| it / top * f64::from(ROWS)), &y);
    plot.dots("kept", marked.iter().map(|&it| (across(axis.column(it)), y.pixel(values[it]))));
    plot
}

/// Each iteration's screening posteriors, with the leads that it chose along the top.
pub fn iterations(axis: &Axis, iterations: &[Iteration]) -> Vec<Round> {
    let y = Scale::upward(0.0..1.0, CELL * PROBABILITY_ROWS as i32);
    let points = |leads: &[VariantIndex]| {
        let mut points: Vec<_> =
            leads.iter().map(|it| (across(axis.column(it.0)), y.pixel(1.0))).collect();
        points.dedup();
        points.into_iter()
    };
    let mut earlier: &[VariantIndex] = &[];
    let mut rounds = Vec::new();
    for Iteration { screen, model, .. } in iterations {
        let (kept, added): (Vec<_>, Vec<_>) =
            model.iter().partition(|it| earlier.binary_search(it).is_ok());
        let mut screen = draw(axis, screen, &y);
        screen.dots("kept", points(&kept));
        screen.dots("added", points(&added));
        rounds.push(Round { screen, added: added.len(), dropped: earlier.len() - kept.len() });
        earlier = model;
    }
    rounds
}

/// Observed against expected `-log10 p`: every one of the strongest, and ever fewer of the rest.
pub fn quantiles(z: &[f64]) -> Plot {
    const SIDE: i32 = 280;
    // Positive numbers sort as their bits do.
    let mut sizes: Vec<_> =
        z.iter().filter(|z| z.is_finite()).map(|&z| (z.abs() as f32).to_bits()).collect();
    sizes.sort_unstable();
    let expected = |rank: usize| -libm::log10((rank as f64 + 0.5) / sizes.len().max(1) as f64);
    let x = Scale::across(0.0..1.05 * expected(0).max(1.0), SIDE);
    let y = Scale::upward(0.0..ceiling(z).max(x.values.end), SIDE);
    let point = |rank: usize| {
        let observed = neg_log10_p(f32::from_bits(sizes[sizes.len() - 1 - rank]).into());
        (x.pixel(expected(rank)), y.pixel(observed))
    };
    let ranks = std::iter::successors(Some(0), |rank| Some(rank + 1 + rank / 64));
    let mut plot = Plot::new(SIDE, &y);
    plot.x_ticks = x.ticks(36);
    plot.line("rule", (0, SIDE), (SIDE, y.pixel(x.values.end)));
    plot.dots("odd", ranks.take_while(|&rank| rank < sizes.len()).map(point));
    plot
}
