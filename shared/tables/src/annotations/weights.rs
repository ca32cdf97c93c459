//! The weights of a polygenic score: our own tables, or the PGS Catalog's.

use super::{
    Places,
    keyed::{Header, Rows},
};
use crate::{AnnotationFault, FileError, Orientation, TextFile, WeightFault, lines::Lines};

const WEIGHT: &[&str] = &["WEIGHT", "EFFECT_WEIGHT", "POSTERIOR_BETA", "BETA"];
const EFFECT_ALLELE: &[&str] = &["EFFECT_ALLELE", "A1"];
const OTHER_ALLELE: &[&str] = &["OTHER_ALLELE", "A2"];
/// The PGS Catalog's flags of a weight that is not for each copy of one allele.
const NOT_ADDITIVE: [&str; 5] =
    ["IS_DOMINANT", "IS_RECESSIVE", "IS_HAPLOTYPE", "IS_DIPLOTYPE", "IS_INTERACTION"];

/// A row whose weight is not 0.
#[derive(Clone, Copy)]
pub struct Weight {
    pub value: f64,
    /// Its row in the genotypes, and how its alleles stand to theirs.
    pub found: Result<(u32, Orientation), Loss>,
    /// Whether it is an A/T or a C/G.
    pub is_ambiguous: bool,
}

/// Why a weight is in no score.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    Absent,
    OtherAlleles,
    UnknownStrand,
    LeftOut,
    NoCalls,
}

impl Weight {
    pub fn read(file: &TextFile, places: &Places) -> Result<Vec<Self>, FileError> {
        let lines = Lines::new(file)?;
        let header = Header::find(&lines).ok_or_else(|| lines.fault(AnnotationFault::NoHeader))?;
        let (Some(weight), Some(effect)) = (header.column(WEIGHT), header.column(EFFECT_ALLELE))
        else {
            return Err(lines.fault(WeightFault::Columns(header.describe_columns())));
        };
        let other = header.column(OTHER_ALLELE);
        let flags = Vec::from_iter(NOT_ADDITIVE.iter().filter_map(|it| header.column(&[it])));
        let (mut weights, mut found_rows) = (Vec::new(), 0);
        let mut matches = header.locate(lines, places, Rows::All, |cells, candidates| {
            for &flag in &flags {
                if header.number(cells, flag)? > 0.0 {
                    return Err(WeightFault::NotAdditive(header.names[flag].clone()).into());
                }
            }
            let (value, alleles) =
                (header.number(cells, weight)?, [cells[effect], other.map_or("", |it| cells[it])]);
            if value.is_nan() {
                return Err(AnnotationFault::value(
                    &header.names[weight],
                    cells[weight],
                    "a weight",
                ));
            }
            let fit = |&row: &u32| {
                let variant = places.get(row);
                Some((
                    Orientation::of(variant.alleles(), alleles)?,
                    header.id_in(cells) != Some(variant.id),
                    row,
                ))
            };
            let closest = candidates.iter().filter_map(fit).min();
            let loss = if candidates.is_empty() { Loss::Absent } else { Loss::OtherAlleles };
            let found = closest.map(|(orientation, _, row)| (row, orientation)).ok_or(loss);
            found_rows += usize::from(found.is_ok());
            let is_ambiguous =
                found.is_ok_and(|(row, _)| Orientation::is_ambiguous(places.get(row).alleles()));
            weights.extend((value != 0.0).then_some(Self { value, found, is_ambiguous }));
            Ok(())
        })?;
        if weights.is_empty() {
            return Err(FileError::new(&file.name, WeightFault::AllZero));
        }
        matches.variants = found_rows;
        matches.check(places).map_err(|fault| FileError::new(&file.name, fault))?;
        Ok(weights)
    }
}
