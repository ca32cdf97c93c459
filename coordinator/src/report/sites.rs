//! What the report knows of the variants.

use std::ops::Range;

use crate::study::Genome;

/// Variants in the genome's order.
pub trait Sites {
    /// 0 when unknown.
    fn position(&self, variant: usize) -> u32;
    /// Each chromosome's name and variants.
    fn runs(&self) -> Vec<(&str, Range<usize>)>;
}

impl Sites for Genome<'_> {
    fn position(&self, variant: usize) -> u32 {
        self.variant(variant).position
    }

    fn runs(&self) -> Vec<(&str, Range<usize>)> {
        self.chromosomes().map(|(chromosome, run)| (chromosome.name(), run)).collect()
    }
}
