//! What is wrong with a table of Bayes factors, genes or weights.

#[derive(Debug, thiserror::Error)]
pub enum FactorFault {
    #[error(
        "not a table of Bayes factors; those have the columns molecular_trait_id, region, variant, \
         chromosome, position and lbf_variable1"
    )]
    Header,
    #[error(
        "the rows of {0:?} go on here, after another trait's or region's; sort the table by its first two columns"
    )]
    Scattered(String),
    #[error(
        "column {0:?} has a value for only some of this region's variants; leave the others out"
    )]
    Gap(String),
}

#[derive(Debug, thiserror::Error)]
pub enum GeneFault {
    #[error(
        "holds no gene; give a GTF or GFF3 with `gene` rows, as GENCODE's and Ensembl's have, or a BED"
    )]
    NoGenes,
    #[error(
        "not a row of GTF or GFF3, which has nine columns, with a start and an end in the fourth and fifth"
    )]
    Feature,
    #[error("a gene needs a start from 1 up, and an end that is no lower and under 2^32")]
    Bounds,
    #[error(
        "this gene has no name: no gene_name, Name, gene_id or ID, or in a BED no fourth column"
    )]
    Unnamed,
    #[error("a BED gives no types; leave out --gene-type, or give a GTF or GFF3")]
    NoTypes,
    #[error("no gene has the type {0:?}; the types are {1}")]
    Type(String, String),
}

#[derive(Debug, thiserror::Error)]
pub enum WeightFault {
    #[error("a table of weights needs the columns effect_allele and weight. Its columns are {0}")]
    Columns(String),
    #[error("every weight is 0, so there is nothing to score")]
    AllZero,
    #[error("{0} is set, and fineloci adds up only weights of single alleles")]
    NotAdditive(String),
}
