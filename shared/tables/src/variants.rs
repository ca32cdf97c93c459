//! The variants of a genotype file.

/// The variants of one file, by their row in it.
pub struct Variants {}

#[derive(Clone, Copy, Debug)]
pub struct Variant<'a> {
    /// The file's own ID, or `chr:pos:ref:alt` where that is missing or repeated.
    pub id: &'a str,
    pub chromosome: &'a Chromosome,
    /// 0 when unknown.
    pub position: u32,
    pub effect_allele: &'a str,
    pub other_allele: &'a str,
}

/// Ordered as the genome is: numbers first, then scaffolds by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Chromosome {}

impl Chromosome {
    /// The name in every output: `chr01` is `1`, and the human X is `23`.
    pub fn name(&self) -> &str {
        todo!()
    }

    pub fn is_autosome(&self) -> bool {
        todo!()
    }
}

impl Variants {
    pub fn len(&self) -> usize {
        todo!()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, _row: usize) -> Variant<'_> {
        todo!()
    }

    /// Rows by chromosome, then position, then row.
    pub fn genome_order(&self) -> Vec<u32> {
        todo!()
    }
}
