//! Bernoulli traits, `logit(mu) = eta`, and Poisson traits, `log(mu) = eta`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Binary,
    Count,
}
