//! Mixed models, empirical Bayes, model search and credible sets.

mod family;

pub use family::Family;
