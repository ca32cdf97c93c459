//! The covariates of everyone, pieced together from each trait's people.

use fineloci_cohort::Cohort;
use indexmap::IndexMap;
use ndarray::Array2;

/// By name, each with a value or none for each row of the genotypes.
#[derive(Default)]
pub struct SharedDesign(IndexMap<String, Vec<Option<f64>>>);

impl SharedDesign {
    pub fn add(&mut self, cohort: &Cohort) {
        let rows = &cohort.genotypes.sample_rows;
        let length = rows.last().map_or(0, |&it| it as usize + 1);
        for (name, values) in cohort.phenotype.iter().flat_map(|it| &it.covariates) {
            let column = self.0.entry(name.clone()).or_default();
            column.resize(column.len().max(length), None);
            for (&row, &value) in rows.iter().zip(values) {
                column[row as usize].get_or_insert(value);
            }
        }
    }

    /// The intercept and the centred covariates of the people at these rows. One that is unknown is at its mean.
    pub fn among(&self, rows: &[u32]) -> Array2<f64> {
        let mut design = Array2::ones((1 + self.0.len(), rows.len()));
        for (target, column) in design.rows_mut().into_iter().skip(1).zip(self.0.values()) {
            let known = || column.iter().flatten();
            let mean = known().sum::<f64>() / known().count() as f64;
            for (target, &row) in target.into_iter().zip(rows) {
                *target = column.get(row as usize).copied().flatten().map_or(0.0, |it| it - mean);
            }
        }
        design
    }
}
