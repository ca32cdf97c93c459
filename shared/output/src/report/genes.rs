//! The genes under a signal's plot.

use std::{fmt::Write, ops::Range};

use fineloci_tables::{Chromosome, GeneMap};
use serde::Serialize;

use super::{
    format::short,
    plot::{Label, Plot, Scale},
};

const LANES: usize = 4;
const LANE_HEIGHT: i32 = 21;
const LETTER: i32 = 7;

#[derive(Serialize)]
pub struct Track {
    pub plot: Plot,
    /// The genes that had no room. Those that code for proteins are placed first.
    omitted: usize,
}

impl Track {
    /// `x` is in Mb.
    pub fn new(genes: &GeneMap, chromosome: &Chromosome, x: &Scale, width: i32) -> Self {
        let [first, last] = [x.values.start, x.values.end].map(|it| (it * 1e6) as u32);
        let mut lanes: [Vec<Range<i32>>; LANES] = Default::default();
        let (mut paths, mut names, mut omitted) = ([String::new(), String::new()], Vec::new(), 0);
        for gene in genes.overlapping(chromosome, first..=last) {
            let [start, end] =
                [gene.first, gene.last].map(|it| x.pixel(f64::from(it.clamp(first, last)) / 1e6));
            let text = match (short(&gene.name, 20), gene.is_forward) {
                (name, Some(true)) => format!("{name} →"),
                (name, Some(false)) => format!("← {name}"),
                (name, None) => name,
            };
            let half = LETTER * text.chars().count() as i32 / 2;
            let middle = start.midpoint(end).clamp(half, width - half);
            let room = start.min(middle - half) - 3..end.max(middle + half) + 3;
            let is_free = |lane: &Vec<Range<i32>>| {
                lane.iter().all(|it| it.end <= room.start || room.end <= it.start)
            };
            let Some(lane) = lanes.iter().position(is_free) else {
                omitted += 1;
                continue;
            };
            lanes[lane].push(room);
            let y = LANE_HEIGHT * lane as i32 + 12;
            let _ =
                write!(paths[usize::from(gene.is_coding)], "M{start} {y}H{}", end.max(start + 3));
            names.push(Label { at: (middle, y - 5), text });
        }
        let used = lanes.iter().filter(|it| !it.is_empty()).count().max(1);
        let mut plot = Plot::blank(width, LANE_HEIGHT * used as i32);
        ["gene", "gene coding"]
            .into_iter()
            .zip(paths)
            .for_each(|(class, path)| plot.add(class, path));
        plot.gene_names = names;
        Self { plot, omitted }
    }
}
