//! What is wrong with a BED of molecular traits.

#[derive(Debug, thiserror::Error)]
pub enum MolecularFault {
    #[error(
        "not a BED of traits, which has a header and then a row for each trait: its chromosome, start, end \
         and name, for QTLtools a group and a strand, and then a value for each person in the header"
    )]
    Header,
    #[error("a trait needs a start from 0 up, and an end that is no lower, above 0 and under 2^32")]
    Interval,
    #[error("this trait has no name in its fourth column")]
    Unnamed,
    #[error("this covariate has no name in its first column")]
    UnnamedCovariate,
    #[error("the trait {name:?} is also on line {first_line}; give each row a name of its own")]
    Repeated { name: String, first_line: usize },
    #[error("no trait is named {0}")]
    NoTrait(String),
    #[error("no trait can be read. The first has this fault: {0}")]
    AllBad(String),
    #[error(
        "every value is a whole number; give --family count for raw counts, or else --family gaussian"
    )]
    UnknownFamily,
    #[error("its traits are quantitative or counts, so give --family gaussian or --family count")]
    Binary,
    #[error(
        "{traits} traits are too few to tell each person's library size, which takes {least}; \
         give it as a column of --covar, with --exposure-name"
    )]
    FewForLibrarySize { traits: usize, least: usize },
    #[error("every count of {0} is 0; leave that person out with --remove")]
    EmptyLibrary(String),
}
