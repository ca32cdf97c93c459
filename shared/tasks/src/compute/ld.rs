//! LD between variants, with each missing call at its mean, rounded to a fifteenth of an allele.

use fineloci_finemap::loci::Anchor;
use fineloci_genotypes::{Block, Imputation};
use fineloci_stats::Policy;
use ndarray::Array2;

use super::inputs::Inputs;
use crate::{Correlations, FileRow, FindAnchors, MaskedPairs, Pair, PairsInLd, TaskError};

/// Variants that are read together.
pub(super) const RUN: usize = 64;

/// Turns products of a block's variants with columns into r, given each column's sum of squares.
fn correlations(
    mut products: Array2<f64>,
    squares: impl Fn(usize) -> f64,
    columns: &[f64],
) -> Array2<f64> {
    for ((row, column), product) in products.indexed_iter_mut() {
        *product /= (squares(row) * columns[column]).sqrt();
    }
    products
}

fn squares(block: &Block, variant: usize) -> f64 {
    block.counts()[variant].sum_of_squares()
}

/// r of a block's variants with some of another's.
pub(super) fn against(others: &Block, chosen: &[usize]) -> impl Fn(&Block) -> Array2<f64> + use<> {
    let columns = others.as_columns(chosen.iter().copied());
    let own: Vec<_> = chosen.iter().map(|&it| squares(others, it)).collect();
    move |block| {
        correlations(
            block.centred(Imputation::Rounded).project(&columns),
            |it| squares(block, it),
            &own,
        )
    }
}

/// Visits the r of each row with each of the first few, by their places, row by row.
fn each_r(
    rows: &[FileRow],
    leading: usize,
    inputs: &Inputs,
    mut visit: impl FnMut(usize, usize, f64),
) -> Result<(), TaskError> {
    let file = inputs.file()?;
    let r = against(&file.block(&rows[..leading])?, &Vec::from_iter(0..leading));
    for (first, rows) in (0..).step_by(RUN).zip(rows.chunks(RUN)) {
        r(&file.block(rows)?)
            .indexed_iter()
            .for_each(|((row, column), &r)| visit(first + row, column, r));
    }
    Ok(())
}

pub fn matrix(task: &Correlations, inputs: &Inputs) -> Result<Vec<f32>, TaskError> {
    let mut all = Vec::with_capacity(task.rows.len() * task.leading);
    each_r(&task.rows, task.leading, inputs, |_, _, r| all.push(r.clamp(-1.0, 1.0) as f32))?;
    Ok(all)
}

pub fn pairs(task: &PairsInLd, inputs: &Inputs) -> Result<Vec<[usize; 2]>, TaskError> {
    let mut pairs = Vec::new();
    each_r(&task.rows, task.leading, inputs, |row, column, r| {
        pairs.extend((row > column && r * r >= task.r2).then_some([column, row]));
    })?;
    Ok(pairs)
}

pub fn anchors(task: &FindAnchors, inputs: &Inputs) -> Result<Vec<Anchor>, TaskError> {
    let (file, variants) = (inputs.file()?, task.rows.len());
    let mut blocks: Vec<Option<Block>> = task.rows.chunks(RUN).map(|_| None).collect();
    let mut anchors = Vec::<Anchor>::new();
    for (place, &variant) in task.candidates.iter().enumerate() {
        if place >= task.required && anchors.iter().any(|it| it.reach.contains(&variant)) {
            continue;
        }
        let r = against(&file.block(&[task.rows[variant]])?, &[0]);
        let (mut reach, mut core) = (variant..variant + 1, variant..variant + 1);
        let (mut first, mut last) = (variant / RUN + 1, variant / RUN + 1);
        // Outwards, on each side until the gap since the last proxy is long beside that one's distance.
        loop {
            let gap = |distance: usize| task.gap.max(distance / 2);
            let run = if first > 0 && first * RUN + gap(variant - reach.start) > reach.start {
                first -= 1;
                first
            } else if last < blocks.len() && last * RUN < reach.end + gap(reach.end - variant) {
                last += 1;
                last - 1
            } else {
                break;
            };
            let block = match &mut blocks[run] {
                Some(block) => block,
                empty => {
                    empty.insert(file.block(&task.rows[run * RUN..variants.min((run + 1) * RUN)])?)
                }
            };
            for (other, r) in (run * RUN..).zip(r(block)) {
                for (run, least) in [(&mut reach, Policy::PROXY_R2), (&mut core, Policy::CLOSE_R2)]
                {
                    if r * r >= least {
                        *run = run.start.min(other)..run.end.max(other + 1);
                    }
                }
            }
        }
        let neighbours = Policy::LOCUS_NEIGHBOURS;
        reach.start = reach.start.min(variant.saturating_sub(neighbours));
        reach.end = reach.end.max(variants.min(variant + neighbours + 1));
        anchors.push(Anchor { variant, reach, core });
    }
    Ok(anchors)
}

pub fn masked_pairs(task: &MaskedPairs, inputs: &Inputs) -> Result<Vec<Pair>, TaskError> {
    const REACH: usize = MaskedPairs::REACH;
    let (file, mut pairs) = (inputs.file()?, Vec::new());
    for starts in task.starts().chunk_by(|a, b| a / (2 * RUN) == b / (2 * RUN)) {
        let offset = starts[0].saturating_sub(REACH);
        let block = file
            .block(&task.rows[offset..task.rows.len().min(starts[starts.len() - 1] + REACH + 1)])?;
        let r = against(&block, &Vec::from_iter(starts.iter().map(|it| it - offset)))(&block);
        for (column, &first) in starts.iter().enumerate() {
            let squares = |it: usize| squares(&block, it - offset);
            pairs.extend(task.best_pair(first, |it| r[(it - offset, column)], squares));
        }
    }
    Ok(pairs)
}
