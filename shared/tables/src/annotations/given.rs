//! A prior for each variant: PolyFun's SNPVAR, or probabilities such as PIPs.

use super::{AnnotationFault, Matches, Places, keyed::Header};
use crate::lines::Lines;
use crate::{FileError, TextFile};

/// Fine-mapping results may hold their own prior too, and it is the result that is meant.
const POSTERIORS: &[&str] = &["PIP"];
const WEIGHTS: &[&str] = &["SNPVAR", "PRIOR_WEIGHT"];
const PROBABILITIES: &[&str] = &["PRIOR", "PRIOR_PROB", "PROB", "PROBABILITY"];

#[derive(Debug)]
pub struct PriorTable {
    pub column: String,
    /// By row of the genotypes. A variant that is not listed has probability 0, or the mean weight.
    pub values: Vec<f64>,
    pub is_probability: bool,
    pub matches: Matches,
}

impl PriorTable {
    /// `None` if it has a header and no rows, like the credible sets of a trait with no signal.
    pub fn read(file: &TextFile, places: &Places) -> Result<Option<Self>, FileError> {
        let lines = Lines::new(file)?;
        let header = Header::find(&lines).ok_or_else(|| lines.fault(AnnotationFault::NoHeader))?;
        let (column, is_probability) =
            [(POSTERIORS, true), (WEIGHTS, false), (PROBABILITIES, true)]
                .into_iter()
                .find_map(|(names, is_probability)| Some((header.column(names)?, is_probability)))
                .ok_or_else(|| lines.fault(AnnotationFault::NoPriors(header.describe_columns())))?;

        // Overlapping windows list a variant twice; of its closest rows, it takes the largest value.
        let mut best = vec![(0, 0.0); places.variants.len()];
        let mut matches = header.read(lines, places, |cells, rows, closeness| {
            let value = header.number(cells, column)?;
            if is_probability && !value.is_nan() && !(0.0..=1.0).contains(&value) {
                let expected = "a probability; for weights, name the column PRIOR_WEIGHT";
                return Err(AnnotationFault::value(&header.names[column], cells[column], expected));
            }
            for &row in rows.iter().filter(|_| !value.is_nan()) {
                // PolyFun's unconstrained variances can be negative.
                let offer = (closeness, value.max(0.0));
                if offer > best[row as usize] {
                    best[row as usize] = offer;
                }
            }
            Ok(())
        })?;
        if matches.rows == 0 {
            return Ok(None);
        }
        matches.variants = best.iter().filter(|it| it.0 > 0).count();
        matches.check(places).map_err(|fault| FileError::new(&file.name, fault))?;
        let kept = best.iter().enumerate().filter(|(row, it)| it.0 > 0 && places.is_kept(*row));
        let mean = kept.clone().map(|(_, it)| it.1).sum::<f64>() / kept.count().max(1) as f64;
        let unlisted = if is_probability { 0.0 } else { mean };
        let values = best.iter().map(|it| if it.0 > 0 { it.1 } else { unlisted }).collect();
        Ok(Some(Self { column: header.names[column].clone(), values, is_probability, matches }))
    }
}
