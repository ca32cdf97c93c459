//! A map of the r² between some variants.

use fineloci_analysis::LdMatrix;
use fineloci_finemap::VariantIndex;
use minijinja::{Value, context, value::Serde};

use super::plot::Plot;

const CELL: i32 = 4;
const MAX_CELLS: usize = 140;
/// By fifths.
const COLOURS: [&str; 5] = ["cell r0", "cell r2", "cell r4", "cell r6", "cell r8"];

/// Of as many variants as there is room for, evenly spread.
pub fn heat_map(matrix: &LdMatrix) -> Value {
    let variants = matrix.genome.rows.len();
    let cells = variants.min(MAX_CELLS);
    let fifth = |a: usize, b: usize| {
        ((5.0 * matrix.r(a * variants / cells, b * variants / cells).powi(2)) as usize).min(4)
    };
    let mut plot = Plot::blank(CELL * MAX_CELLS as i32, CELL * cells as i32);
    for (colour, class) in COLOURS.into_iter().enumerate().skip(1) {
        let pairs = (0..cells).flat_map(|a| (0..cells).map(move |b| (a, b)));
        let own = pairs.filter(|&(a, b)| fifth(a, b) == colour);
        plot.dots(class, own.map(|(a, b)| (CELL * a as i32, CELL * b as i32)));
    }
    let ends = [0, variants - 1].map(|it| matrix.genome.variant(VariantIndex(it)).id);
    context! { heat_map => Serde(plot), cells, ends => Serde(ends) }
}
