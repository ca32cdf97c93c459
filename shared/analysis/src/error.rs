//! Why an analysis gave no result.

use std::path::PathBuf;

use fineloci_cohort::InputError;
use fineloci_genotypes::GenotypeError;
use fineloci_linalg::NotPositiveDefinite;
use fineloci_stats::{Policy, glmm::FitError};
use fineloci_tasks::{StageError, wire::WireError};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Genotypes(#[from] GenotypeError),
    #[error(transparent)]
    Fit(FitError),
    #[error(transparent)]
    Stage(#[from] StageError),
    #[error("cannot keep the job's checkpoint: {0}")]
    Checkpoint(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error(transparent)]
    Wire(#[from] WireError),

    #[error("the analysis crashed: {0}")]
    Crash(String),
}

/// Well-formed inputs that cannot be analysed.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{}: no variant is left; dropped: {dropped}", path.display())]
    NoVariants { path: PathBuf, dropped: String },
    #[error("{}: no autosomal variant passes the filters, so there is no kinship; give --grm or --kinship-bfile", .0.display())]
    NoKinshipVariants(PathBuf),
    #[error(
        "{name}: not a kinship matrix, since it has an eigenvalue of {eigenvalue:.3} or less, against a mean diagonal of {diagonal:.3}; make it again with `fineloci grm`"
    )]
    Indefinite { name: String, eigenvalue: f64, diagonal: f64 },
    #[error("{what} of {people} people needs about {} MiB, and --memory allows {} MiB", needed.div_ceil(1 << 20), allowed >> 20)]
    Memory { what: &'static str, people: usize, needed: u64, allowed: u64 },
    #[error(
        "the model reached {0} variants, the most that fineloci takes for this many people; `fineloci scan` still gives association tests"
    )]
    TooManySignals(usize),
    #[error(
        "too few {lack} for {folds} folds; cross-validation needs at least 2, so lower --folds if you can"
    )]
    Folds { folds: usize, lack: &'static str },
    #[error("too few people for {0} folds; lower --lambda-folds, or give --lambda")]
    LambdaFolds(usize),
    #[error("the covariates explain every variant, so no effect is left to estimate")]
    AllExplained,
    #[error(
        "`effects` has no random effects, so it cannot take {0}; give such a column to --cat-covar-name, or average a line's rows"
    )]
    RandomEffect(String),
    #[error(
        "--loco needs kinship variants on a second chromosome; give genome-wide genotypes with --kinship-bfile"
    )]
    OneChromosome,
    #[error("{0} variants pass the filters, and `ld` takes {most}; give a shorter --region", most = Policy::MAX_LD_VARIANTS)]
    TooMuchLd(usize),
    #[error(
        "no trait has a variant within --cis-window. The traits are at {places}, and the variants on chromosome {chromosomes}"
    )]
    NoWindows { places: String, chromosomes: String },
    #[error("no trait could be mapped: {0}")]
    NoTraitMapped(String),
    #[error(
        "--pheno-bed takes a kinship of at most {most} people, and there are {0}; give --no-kinship, with one of each \
         family and with principal components as covariates",
        most = Policy::MAX_DECOMPOSED
    )]
    TooManyToDecompose(usize),
    #[error("the request names no trait")]
    NoTrait,
    #[error("the job's genotype or kinship files have changed since it began; submit it again")]
    InputsChanged,
}

impl From<FitError> for Error {
    fn from(error: FitError) -> Self {
        match error {
            // A kinship product failed: its own error says whether the job was merely stopped.
            FitError::Operator(cause) => cause
                .downcast()
                .map_or_else(|other| Self::Fit(FitError::Operator(other)), |own| *own),
            other => Self::Fit(other),
        }
    }
}

impl From<NotPositiveDefinite> for Error {
    fn from(error: NotPositiveDefinite) -> Self {
        Self::Fit(error.into())
    }
}

impl Error {
    /// Whether the user's files or flags are at fault (exit status 2).
    pub fn is_bad_input(&self) -> bool {
        matches!(
            self,
            Self::Input(_) | Self::Refused(_) | Self::Genotypes(_) | Self::Fit(FitError::Explained)
        )
    }

    /// Whether a job's next trait would meet it too.
    pub fn stops_all_traits(&self) -> bool {
        matches!(
            self,
            Self::Stage(StageError::Stopped)
                | Self::Genotypes(_)
                | Self::Checkpoint(_)
                | Self::Refused(Refusal::InputsChanged)
        )
    }
}
