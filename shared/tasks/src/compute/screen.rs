//! Score tests against a baseline: `u = x'P y*` and `v = x'P x`.

use fineloci_finemap::Statistic;
use fineloci_genotypes::{Block, Columns, Imputation};
use fineloci_simd::{add_scaled, dot};
use fineloci_stats::{ScoreModel, firth::Refitted, saddlepoint::Tails};
use ndarray::Array2;

use super::{gram::LocalGram, inputs::Inputs, row};
use crate::{FileRow, FirthFit, PackedProjector, Saddlepoint, Screen, ScreenStretches, TaskError};

/// `X'C`, a few variants at a time, since the kernels' sums take several times the room of the products.
pub fn project(block: &Block, columns: &Columns, mut visit: impl FnMut(Array2<f64>)) {
    const AT_ONCE: usize = 256;
    for start in (0..block.len()).step_by(AT_ONCE) {
        let variants = start..block.len().min(start + AT_ONCE);
        visit(block.centred_among(variants, Imputation::Exact).project(columns));
    }
}

/// For a projector with no random effect, whose F takes the whole of each direction.
pub fn statistics(task: &Screen, inputs: &Inputs) -> Result<Vec<Statistic>, TaskError> {
    let projector: &PackedProjector = inputs.get()?;
    inputs.file()?.map_blocks(&task.rows, |block| {
        let products = block.centred(Imputation::Exact).project(&projector.columns);
        let totals = block.squared(Imputation::Exact).project(&projector.diagonal);
        totals.into_iter().enumerate().map(move |(variant, total)| {
            let loadings = &row(&products, variant)[1..];
            let variance = total - dot(loadings, loadings);
            match variance > projector.explained * total {
                true => Statistic { score: products[(variant, 0)], variance },
                false => Statistic { score: 0.0, variance: 0.0 },
            }
        })
    })
}

pub fn stretches(task: &ScreenStretches, inputs: &Inputs) -> Result<Vec<Statistic>, TaskError> {
    let mut statistics = Vec::new();
    for stretch in &task.0 {
        statistics.extend(LocalGram::new(inputs, stretch, false)?.statistics());
    }
    Ok(statistics)
}

pub fn saddlepoint(task: &Saddlepoint, inputs: &Inputs) -> Result<Vec<f64>, TaskError> {
    let (file, tails) = (inputs.file()?, Tails::new(inputs.get()?));
    let (mut x, mut term) = (vec![0.0; file.samples()], vec![0.0; file.samples()]);
    let mut corrected = Vec::new();
    for test in &task.tests {
        x.fill(0.0);
        for &(row, weight) in &test.terms {
            file.block(&[row])?.expand(0, &mut term);
            add_scaled(&mut x, weight, &term);
        }
        corrected.push(tails.correct(&mut x, test.z));
    }
    Ok(corrected)
}

pub fn refit(task: &FirthFit, inputs: &Inputs) -> Result<Vec<Refitted>, TaskError> {
    let (file, model) = (inputs.file()?, inputs.get::<ScoreModel>()?);
    let mut x = vec![0.0; file.samples()];
    let refit = |&(row, Statistic { score, variance }): &(FileRow, Statistic)| {
        file.block(&[row])?.expand(0, &mut x);
        Ok(model.refit(&mut x, score, variance))
    };
    task.statistics.iter().map(refit).collect()
}
