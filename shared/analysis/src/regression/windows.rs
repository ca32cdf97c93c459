//! What workers need to solve a regression window by window.

use fineloci_stats::{
    effects::{Band, TILE},
    glmm::weighted_basis,
};
use fineloci_tasks::{Broadcast, Phase, TileGram, Training, Weights, WindowedRegression};
use ndarray::{Array1, s};

use super::Regression;
use crate::{Result, genome::BlockProducts};

pub struct Windows {
    pub blocks: Broadcast,
    pub regression: Broadcast,
    /// The share of the weight that each training has.
    pub shares: Vec<f64>,
}

impl Windows {
    /// The memory that they take. The band is held twice as it is gathered or sent.
    pub fn bytes(people: usize, variants: usize, covariates: usize, folds: usize) -> u64 {
        let columns = (1 + folds) * (2 + covariates);
        (2 * variants * Band::BYTES_PER_VARIANT + 16 * columns * (variants + people)) as u64
    }
}

impl Regression<'_> {
    /// The trainings are everyone, and then everyone but each of `folds` random folds.
    pub fn windows(&self, folds: usize) -> Result<Windows> {
        let (work, variants) = (self.work, self.z.len());
        work.make_room(variants)?;
        let products = BlockProducts::new(work, &self.genome.source, &self.genome.rows, TILE);
        work.begin(Phase::Ld, "correlating the variants with the covariates");
        let mut trainings = vec![self.training(&products, self.plain.weights.clone())?];
        let mut order: Vec<_> = (0..self.people()).collect();
        order.sort_by_key(|&person| self.keys[person]);
        for fold in 0..folds {
            let mut weights = self.plain.weights.clone();
            order.iter().skip(fold).step_by(folds).for_each(|&person| weights[person] = 0.0);
            trainings.push(self.training(&products, weights)?);
        }

        let tasks = (0..variants.div_ceil(TILE)).map(|tile| {
            let rows = tile * TILE..variants.min((tile + 2) * TILE);
            TileGram { tile, loadings: trainings[0].loadings.slice(s![rows, ..]).to_owned() }
        });
        let inputs = [&products.blocks, &Broadcast::new(Weights(self.plain.weights.to_vec()))];
        let mut band = Band::new(variants);
        for (tile, part) in
            work.pass(Phase::Ld, "measuring LD", &inputs, tasks)?.into_iter().enumerate()
        {
            band.set_tile(tile, part.view());
        }
        band.normalise();

        let shares = trainings
            .iter()
            .map(|it| it.weights.iter().sum::<f64>() / self.people() as f64)
            .collect();
        let regression = Broadcast::new(WindowedRegression {
            scales: self.variants.scales.to_vec(),
            band,
            trainings,
        });
        Ok(Windows { blocks: products.blocks, regression, shares })
    }

    fn training(&self, products: &BlockProducts, weights: Array1<f64>) -> Result<Training> {
        // A fold may hold all of a rare level. A trace of its weight keeps the design of full rank.
        let basis =
            weighted_basis(self.plain.basis.view(), &(&weights + &self.plain.weights * 1e-9))?;
        let mut loadings = products.correlate((&basis * &weights).view(), 3)?;
        loadings.swap_axes(0, 1);
        Ok(Training {
            weights: weights.to_vec(),
            basis: basis.as_standard_layout().into_owned(),
            loadings: loadings.as_standard_layout().into_owned(),
            response: self.plain.response.to_vec(),
        })
    }
}
