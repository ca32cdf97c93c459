//! Fine-mapping from scores and their covariance. It opens no file and runs no task.
//!
//! The genome is cut into [`loci`]. All that is known of one comes through [`Evidence`]. A [`Locus`]
//! then finds its best model by [`Locus::search`], and its PIPs and credible sets by [`Locus::posterior`].

pub mod annotations;
mod conditional;
pub mod distance;
mod evidence;
mod index;
mod large_effects;
pub mod loci;
mod locus;
mod odds;
mod posterior;
mod prior;
mod scan;
mod search;
mod signal_evidence;
#[cfg(test)]
mod tests;

pub use self::{
    evidence::{Evidence, Leads},
    index::VariantIndex,
    locus::{Locus, Start},
    odds::PriorOdds,
    posterior::{Member, Posterior, Sampling, Signal},
    prior::{CausalPrior, LoneVariants, Tally},
    scan::{Scan, Statistic},
    search::{Choice, Scoring},
    signal_evidence::SignalEvidence,
};
