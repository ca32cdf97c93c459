//! What is wrong with an annotation or a table of priors.

pub(crate) const MAX_ANNOTATIONS: usize = 1000;
pub(crate) const LONGEST_LINE: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum AnnotationFault {
    #[error("a line is longer than {} MiB, which is the limit", LONGEST_LINE >> 20)]
    LongLine,
    #[error("a PLINK .bed holds genotypes; a text file is needed here, such as BED intervals")]
    Genotypes,
    #[error(
        "Parquet is not read; write it as text, for example with \
         pandas.read_parquet(file).to_csv(\"file.tsv.gz\", sep=\"\\t\", index=False)"
    )]
    Parquet,
    #[error("the gzip data is cut short or damaged ({0}); copy or download the file again")]
    Damaged(std::io::Error),
    #[error("more than {MAX_ANNOTATIONS} annotations, which is the limit")]
    TooMany,
    #[error(
        "the annotations up to this file would take {} MiB, and --memory allows {} MiB; raise it, or give fewer",
        needed.div_ceil(1 << 20), allowed >> 20
    )]
    Memory { needed: u64, allowed: u64 },
    #[error("no header line names the variants, by CHR and BP (with A1 and A2) or by SNP")]
    NoHeader,
    #[error("no header line names the annotations")]
    NoNames,
    #[error("no column holds an annotation")]
    NoAnnotation,
    #[error(
        "no column holds the priors; name it PIP or PRIOR for probabilities, \
         or SNPVAR or PRIOR_WEIGHT for weights. Its columns are {0}"
    )]
    NoPriors(String),
    #[error("{value:?} in column {column:?} is not {expected}")]
    Value { column: String, value: String, expected: &'static str },
    #[error("not an interval: BED needs a chromosome, a start from 0 up, and an end no lower")]
    Interval,
    #[error(
        "holds no BED interval, and no header with CHR and BP; the name of a thin LDSC file must end in .annot"
    )]
    NoIntervals,
    #[error("its chromosomes are {theirs}, and those of the genotypes are {ours}; name them alike")]
    Chromosomes { theirs: String, ours: String },
    #[error(
        "{rows} rows, for {variants} variants{place} in the genotypes. A thin .annot has no positions, \
         so it fits only the .bim that it was made for; add that file's CHR and BP columns, \
         or give the BED intervals"
    )]
    Thin { rows: usize, variants: usize, place: String },
    #[error(
        "matches only {matched} of the {variants} variants of the genotypes, with {rows} rows. \
         If the two are on different genome builds, lift one over; if they only hold different \
         variants, keep the rows that they share"
    )]
    PoorMatch { matched: usize, variants: usize, rows: usize },
}

impl AnnotationFault {
    pub(crate) fn value(column: &str, value: &str, expected: &'static str) -> crate::Fault {
        Self::Value { column: column.to_owned(), value: value.chars().take(60).collect(), expected }
            .into()
    }
}
