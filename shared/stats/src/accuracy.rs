//! How well predictions match a trait.
//!
//! The AUC is the share of pairs of a case and a control in which the case is predicted higher, ties
//! counting a half. The mean over K folds with shares w of the people has the variance
//! `K / (K - 1) sum w² (x - mean)²`.

use serde::Serialize;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    pub mean: f64,
    pub standard_error: f64,
}

/// From (trait, prediction), with cases at 1 and controls at 0.
pub fn auc(mut people: Vec<(f64, f64)>) -> f64 {
    people.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (mut cases, mut controls, mut won) = (0.0, 0.0, 0.0);
    for tied in people.chunk_by(|a, b| a.1 == b.1) {
        let tied_cases: f64 = tied.iter().map(|person| person.0).sum();
        let tied_controls = tied.len() as f64 - tied_cases;
        won += tied_cases * (controls + tied_controls / 2.0);
        (cases, controls) = (cases + tied_cases, controls + tied_controls);
    }
    won / (cases * controls)
}

/// From (trait, prediction).
pub fn mean_squared_error(people: Vec<(f64, f64)>) -> f64 {
    people.iter().map(|(seen, predicted)| (seen - predicted).powi(2)).sum::<f64>()
        / people.len() as f64
}

impl Estimate {
    /// From each fold's size and figure.
    pub fn over(folds: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let folds: Vec<_> = folds.into_iter().collect();
        let (count, people) = (folds.len() as f64, folds.iter().map(|it| it.0).sum::<usize>());
        let shares = folds.iter().map(|&(size, figure)| (size as f64 / people as f64, figure));
        let mean = shares.clone().map(|(share, figure)| share * figure).sum::<f64>();
        let squares = shares.map(|(share, figure)| (share * (figure - mean)).powi(2)).sum::<f64>();
        Self { mean, standard_error: (squares * count / (count - 1.0)).sqrt() }
    }
}
