//! The share of a regression's information that is left once relatedness is allowed for:
//! `t' (I + kappa R K R)^-1 t / t't`, with R the roots of the weights and `t = R x`.

use fineloci_genotypes::{Block, Columns, Counts, Imputation, Sums};
use fineloci_simulate::Fileset;
use ndarray::{Array1, Array2, Axis};

use crate::common::Result;

const LIMBS: usize = 2;
const TOLERANCE: f64 = 0.01;

pub fn is_common(counts: Counts) -> bool {
    !counts.is_constant() && counts.minor_frequency() >= 0.01
}

/// `directions` holds each t as a row, and `roots` its R.
pub fn information_kept(
    files: &Fileset,
    kappa: f64,
    directions: Array2<f64>,
    roots: &Array2<f64>,
) -> Result<Array1<f64>> {
    let blocks = blocks(files, &files.autosomal)?;
    let solutions = solve(&directions, TOLERANCE, |vectors| {
        vectors + &(kinship_times(&blocks, &(vectors * roots)) * roots * kappa)
    });
    Ok((dots(&directions, &solutions) / dots(&directions, &directions)).remove_axis(Axis(1)))
}

pub fn blocks(files: &Fileset, rows: &[u32]) -> Result<Vec<Block>> {
    rows.chunks(1024).map(|rows| Ok(files.genotypes.block(rows)?)).collect()
}

/// Row by row, as a column.
fn dots(a: &Array2<f64>, b: &Array2<f64>) -> Array2<f64> {
    (a * b).sum_axis(Axis(1)).insert_axis(Axis(1))
}

/// `V^-1 t` for each row t, by conjugate gradients, until `t' V^-1 t` is within the share `tolerance`.
/// `times` multiplies each row by its V, which is at least the identity.
pub fn solve(
    targets: &Array2<f64>,
    tolerance: f64,
    times: impl Fn(&Array2<f64>) -> Array2<f64>,
) -> Array2<f64> {
    let (mut residual, mut search) = (targets.clone(), targets.clone());
    let (mut left, mut solutions) = (dots(targets, targets), Array2::zeros(targets.dim()));
    loop {
        let image = times(&search);
        let step = &left / &dots(&search, &image);
        solutions += &(&search * &step);
        residual -= &(image * &step);
        let (next, gained) = (dots(&residual, &residual), dots(targets, &solutions));
        // What remains to be gained is at most the residual's square.
        if !next.iter().zip(&gained).any(|(next, gained)| *next > tolerance * gained) {
            return solutions;
        }
        search = &residual + &(search * (&next / &left));
        left = next;
    }
}

/// The kinship of all common variants, times each row.
pub fn kinship_times(blocks: &[Block], vectors: &Array2<f64>) -> Array2<f64> {
    let columns = Columns::from_rows(vectors.view(), LIMBS);
    let (mut sums, mut used) = (Sums::new(vectors.nrows(), vectors.ncols()), 0.);
    for block in blocks {
        let centred = block.centred(Imputation::Rounded);
        let mut products = centred.project(&columns);
        for (mut row, &counts) in products.rows_mut().into_iter().zip(block.counts()) {
            row *= if is_common(counts) { counts.kinship_weight() } else { 0. };
            used += f64::from(is_common(counts));
        }
        centred.combine(products.view(), LIMBS, &mut sums);
    }
    sums.finish().mapv(|sum| f64::from(sum) / used)
}
