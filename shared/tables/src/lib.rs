//! Sample and variant lists, traits, covariates, kinship files, genes, weights and Bayes factors.

mod alleles;
mod annotations;
mod bayes_factors;
mod cell;
mod chromosome;
mod column;
mod error;
mod gcta;
mod genes;
mod kinship;
mod lines;
mod molecular;
mod paths;
mod table;
mod text;
mod variants;

pub use alleles::Orientation;
pub use annotations::{AnnotationFile, Annotations, Loss, Matches, Places, PriorTable, Weight};
pub use bayes_factors::{FactorVariant, LocusFactors, Span, factor_columns, read_bayes_factors};
pub use cell::is_count;
pub use chromosome::{Chromosome, ChromosomeKind, Karyotype};
pub use column::{Column, Levels, MissingCodes, Role};
pub use error::{
    AnnotationFault, FactorFault, Fault, FileError, GeneFault, KinshipFault, MolecularFault,
    ValueProblem, WeightFault, some_of,
};
pub use fineloci_formats::vcf::Field as VcfField;
pub use gcta::write_gcta;
pub use genes::{Gene, GeneMap, Genes, NearestGene};
pub use kinship::{KinshipFormat, KinshipMatrix, KinshipPaths, Margins, SparseMatrix, dense_among};
pub use molecular::{MolecularTable, MolecularTrait};
pub use paths::{GenotypeFile, GenotypeFormat, GenotypePaths, PlinkPaths};
pub use table::{PersonId, Table};
pub use text::TextFile;
pub use variants::{Variant, VariantList, Variants};
