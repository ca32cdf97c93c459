//! Likelihoods, mixed models, empirical Bayes and effect sizes.
//!
//! Matrices hold one vector a row: a design with k columns is `k x n` here. Transcendental
//! functions come from libm, whose bits do not depend on the processor.

pub mod accuracy;
pub mod effects;
pub mod empirical_bayes;
pub mod enrichment;
mod family;
pub mod firth;
pub mod glmm;
pub mod hardy_weinberg;
pub mod missingness;
pub mod molecular;
pub mod normal;
pub mod normalise;
mod policy;
pub mod prior;
pub mod saddlepoint;

pub use family::{Family, Likelihood, log_add, logistic};
pub use glmm::ScoreModel;
pub use policy::Policy;
