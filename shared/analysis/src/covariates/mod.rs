//! The intercept and covariates, standardised so that no result depends on their scale.

mod ancestry;
mod plain;

use indexmap::IndexMap;
use ndarray::{Array1, Array2};

pub use self::{
    ancestry::{Axes, structure},
    plain::PlainModel,
};

#[derive(Clone)]
pub struct Covariates {
    /// The intercept first.
    pub design: Array2<f64>,
    /// Its rows before any axis of ancestry.
    pub given: usize,
    /// The name, mean and spread of each covariate.
    scales: Vec<(String, f64, f64)>,
}

impl Covariates {
    pub fn new(columns: Vec<(String, Vec<f64>)>, people: usize) -> Self {
        let (mut design, mut scales) = (Array2::ones((1 + columns.len(), people)), Vec::new());
        for (mut row, (name, values)) in design.rows_mut().into_iter().skip(1).zip(columns) {
            let values = Array1::from(values);
            let mean = values.sum() / people as f64;
            let spread = values.fold(0.0, |largest: f64, value| largest.max((value - mean).abs()));
            row.assign(&((values - mean) / spread));
            scales.push((name, mean, spread));
        }
        Self { given: design.nrows(), design, scales }
    }

    /// Adds a column that is centred already, and of about unit size.
    pub fn push(&mut self, name: String, values: Vec<f64>) {
        self.design.push_row(Array1::from(values).view()).expect("it has a value for everyone");
        self.scales.push((name, 0.0, 1.0));
    }

    pub fn len(&self) -> usize {
        self.design.nrows()
    }

    pub fn named(&self, fitted: &[f64]) -> IndexMap<String, f64> {
        self.coefficients(fitted).into_iter().map(|(name, it)| (name.to_owned(), it)).collect()
    }

    /// A fit's first coefficients by name, on the user's scale.
    pub fn coefficients(&self, fitted: &[f64]) -> Vec<(&str, f64)> {
        let slopes = self
            .scales
            .iter()
            .zip(&fitted[1..])
            .map(|((name, mean, spread), fitted)| (name.as_str(), fitted / spread, mean));
        let intercept =
            fitted[0] - slopes.clone().map(|(_, slope, mean)| slope * mean).sum::<f64>();
        [("intercept", intercept)]
            .into_iter()
            .chain(slopes.map(|(name, slope, _)| (name, slope)))
            .collect()
    }
}
