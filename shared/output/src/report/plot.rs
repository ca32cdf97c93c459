//! A plot as the template draws it: ticks, and SVG paths that each hold many points.

use std::{collections::BTreeSet, fmt::Write, ops::Range};

use serde::Serialize;

/// In pixels, from the top left corner.
pub type Point = (i32, i32);

/// From values to pixels.
#[derive(Clone)]
pub struct Scale {
    pub values: Range<f64>,
    pixels: Range<i32>,
}

#[derive(Serialize)]
pub struct Tick {
    pub at: i32,
    pub text: String,
}

#[derive(Serialize)]
struct Layer {
    class: &'static str,
    path: String,
}

/// A diamond with a tooltip.
#[derive(Serialize)]
pub struct Mark {
    pub at: Point,
    pub class: &'static str,
    pub id: String,
    /// The signal that it leads to.
    pub signal: Option<usize>,
    pub label: Option<String>,
}

#[derive(Serialize)]
pub struct Label {
    pub at: Point,
    pub text: String,
}

#[derive(Default, Serialize)]
pub struct Plot {
    width: i32,
    height: i32,
    pub x_ticks: Vec<Tick>,
    /// Unless the template names that axis.
    pub x_name: Option<String>,
    y_ticks: Vec<Tick>,
    layers: Vec<Layer>,
    pub marks: Vec<Mark>,
    pub gene_names: Vec<Label>,
}

/// The least of 1, 2 and 5 times a power of ten that cuts `length` into `most` parts or fewer.
fn round_step(length: f64, most: i32) -> f64 {
    let least = length / f64::from(most);
    let power = libm::exp10(libm::log10(least).floor());
    [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= least * 0.999).unwrap_or(10.0)
        * power
}

impl Scale {
    pub fn across(values: Range<f64>, width: i32) -> Self {
        Self { values, pixels: 0..width }
    }

    pub fn upward(values: Range<f64>, height: i32) -> Self {
        Self { values, pixels: Range { start: height, end: 0 } }
    }

    pub fn pixel(&self, value: f64) -> i32 {
        let share = (value - self.values.start) / (self.values.end - self.values.start);
        self.pixels.start + (share * f64::from(self.pixels.end - self.pixels.start)).round() as i32
    }

    fn length(&self) -> i32 {
        (self.pixels.end - self.pixels.start).abs()
    }

    /// At round values, `spacing` pixels apart or more.
    pub fn ticks(&self, spacing: i32) -> Vec<Tick> {
        let Range { start, end } = self.values;
        let step = round_step(end - start, self.length() / spacing);
        let decimals = (-libm::log10(step) - 1e-9).ceil().max(0.0) as usize;
        let tick = |index: i64| {
            let value = index as f64 * step;
            let text = match value.abs() < 1e4 {
                true => format!("{value:.decimals$}"),
                false => format!("{:e}", value.round()),
            };
            Tick { at: self.pixel(value), text }
        };
        ((start / step).ceil() as i64..=(end / step + 1e-9).floor() as i64).map(tick).collect()
    }
}

impl Plot {
    pub fn new(width: i32, y: &Scale) -> Self {
        Self { y_ticks: y.ticks(27), ..Self::blank(width, y.length()) }
    }

    /// With no y axis.
    pub fn blank(width: i32, height: i32) -> Self {
        Self { width, height, ..Self::default() }
    }

    /// Later layers cover earlier ones.
    pub fn add(&mut self, class: &'static str, path: String) {
        if !path.is_empty() {
            self.layers.push(Layer { class, path });
        }
    }

    /// Strokes of no length, which round caps turn into dots.
    pub fn dots(&mut self, class: &'static str, points: impl IntoIterator<Item = Point>) {
        let distinct: BTreeSet<_> = points.into_iter().collect();
        self.bars(class, distinct.into_iter().map(|point| (point, 0)));
    }

    /// Strokes that run down from each point by its length.
    pub fn bars(&mut self, class: &'static str, bars: impl IntoIterator<Item = (Point, i32)>) {
        let (mut path, mut pen) = (String::new(), (0, 0));
        for ((x, y), length) in bars {
            let _ = write!(path, "m{} {}v{length}", x - pen.0, y - pen.1);
            pen = (x, y + length);
        }
        self.add(class, path.replace(" -", "-"));
    }

    pub fn line(&mut self, class: &'static str, from: Point, to: Point) {
        self.add(class, format!("M{} {}L{} {}", from.0, from.1, to.0, to.1));
    }
}
