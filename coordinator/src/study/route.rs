//! How H is solved. The data choose; memory and processor never do.

use serde::Serialize;

use crate::{Refusal, request::Request};

/// The most people for whom factorising H is as quick as iterating.
const FACTORISED: usize = 500;
/// The most people for whom building K pays for itself in products.
const STORED: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// Dense factorisations and exact traces.
    Exact,
    /// Conjugate gradients on a stored K.
    StoredKinship,
    /// Conjugate gradients on products with the packed kinship variants.
    PackedKinship,
}

impl Route {
    pub fn choose(request: &Request, people: usize, has_matrix: bool) -> Self {
        if request.method.exact || people <= FACTORISED {
            Self::Exact
        } else if has_matrix || people <= STORED {
            Self::StoredKinship
        } else {
            Self::PackedKinship
        }
    }

    /// Refuses an analysis whose arrays would not fit. Genotypes are streamed, and need no room.
    pub fn check_memory(
        self,
        people: usize,
        variants: usize,
        matrices: usize,
        allowed: u64,
    ) -> Result<(), Refusal> {
        const BYTES_PER_VARIANT: usize = 200;
        const BYTES_PER_PERSON: usize = 4000;
        let (what, bytes_per_pair) = match self {
            Self::Exact => ("an exact analysis", 32 + 12 * matrices),
            Self::StoredKinship => ("the analysis", 2 + 4 * matrices),
            Self::PackedKinship => ("the analysis", 0),
        };
        let needed = (people * (people * bytes_per_pair + BYTES_PER_PERSON)
            + variants * BYTES_PER_VARIANT) as u64;
        if needed > allowed {
            Err(Refusal::Memory { what, people, needed, allowed })
        } else {
            Ok(())
        }
    }
}
