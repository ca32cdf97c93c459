//! How H is solved. The data choose; memory and processor never do.

use fineloci_genotypes::Imputation;
use serde::Serialize;

use crate::Request;

/// The most people for whom factorising H is always as quick as iterating,
const ALWAYS_FACTORISED: usize = 200;
/// and the most for whom it is done, if they have so few variants that it takes a moment.
const FACTORISED: usize = 500;
/// The variants, times the square of the people.
const FACTORISED_WORK: usize = 250_000_000;
/// The most people for whom building K pays for itself in products.
pub const STORED: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    /// Dense factorisations and exact traces.
    Exact,
    /// Conjugate gradients on a stored K.
    StoredKinship,
    /// Conjugate gradients on the user's sparse K.
    SparseKinship,
    /// Conjugate gradients on products with the packed kinship variants.
    PackedKinship,
    /// H is diagonal, but for any groups.
    NoKinship,
}

impl Solver {
    /// The most people of each solver that their number chooses.
    pub const LARGEST: [usize; 4] = [ALWAYS_FACTORISED, FACTORISED, STORED, usize::MAX];

    /// Whether so many people are too many to be solved exactly, unless the user asks.
    pub fn always_iterates(people: f64) -> bool {
        people > FACTORISED as f64
    }

    /// Before the kinship variants are counted.
    pub fn expected(request: &Request, people: usize) -> Self {
        Self::choose(request, people, people + 1)
    }

    /// `variants` are those that a kinship would be made from.
    pub fn choose(request: &Request, people: usize, variants: usize) -> Self {
        let given = &request.inputs.kinship_matrices;
        let is_quick = people <= FACTORISED && variants * people * people <= FACTORISED_WORK;
        if request.method.no_kinship {
            Self::NoKinship
        } else if request.method.exact || people <= ALWAYS_FACTORISED || is_quick {
            Self::Exact
        } else if given.iter().any(|it| !it.format.is_sparse()) {
            Self::StoredKinship
        } else if !given.is_empty() {
            Self::SparseKinship
        } else if people <= STORED && people < variants {
            Self::StoredKinship
        } else {
            Self::PackedKinship
        }
    }

    /// How a stored K treats a missing call.
    pub fn imputation(self, people: usize) -> Imputation {
        if self == Self::Exact || people <= FACTORISED {
            Imputation::Exact
        } else {
            Imputation::Rounded
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Exact => "exact algebra",
            Self::StoredKinship => "a stored kinship",
            Self::SparseKinship => "a sparse kinship",
            Self::PackedKinship => "a packed kinship",
            Self::NoKinship => "no kinship",
        }
    }

    /// The most leads that a fit expands. With more, products with the packed ones cost less.
    pub fn expanded_leads(self, people: usize) -> usize {
        if self == Self::Exact { people / 2 } else { ((1 << 23) / people.max(1)).clamp(16, 256) }
    }

    /// The highest rank that the audit may raise a basis to.
    pub fn max_rank(self, people: usize) -> usize {
        let rank = match self {
            Self::Exact => 0,
            Self::StoredKinship => 1024,
            Self::PackedKinship if people <= STORED => 1024,
            Self::SparseKinship | Self::PackedKinship | Self::NoKinship => 256,
        };
        rank.min(people / 2)
    }
}
