//! The competitor's windows. They end where LD is least, so that it seldom meets one signal in two.

use fineloci_simulate::Fileset;
use ndarray::s;

use crate::{common::Result, truth::correlations};

const BASES: f64 = 1e6;
/// LD is measured on one variant in this many.
const THINNING: usize = 4;

/// Cuts a chromosome's rows into about equal parts, then moves each cut by up to a fifth of a part.
pub fn windows<'a>(files: &Fileset, rows: &'a [u32]) -> Result<Vec<&'a [u32]>> {
    let position = |rank: usize| f64::from(files.variants.get(rows[rank] as usize).position);
    let count = ((position(rows.len() - 1) - position(0)) / BASES).round().max(1.) as usize;
    let (reach, mut edges) = (rows.len() / count / 5 / THINNING, vec![0]);
    for part in 1..count {
        let start = part * rows.len() / count - 2 * reach * THINNING;
        let near: Vec<_> =
            rows[start..].iter().copied().step_by(THINNING).take(4 * reach).collect();
        let r2 = correlations(files, &near, &near)?.pow2();
        let across = |cut: usize| (cut, r2.slice(s![cut - reach..cut, cut..cut + reach]).sum());
        let least = (reach..=3 * reach).map(across).min_by(|a, b| a.1.total_cmp(&b.1));
        edges.extend(least.map(|(cut, _)| start + cut * THINNING));
    }
    edges.push(rows.len());
    Ok(edges.array_windows().map(|&[start, end]| &rows[start..end]).collect())
}
