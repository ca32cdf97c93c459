//! The tables of a result folder.

mod bayes_factors;
mod bgzf;
mod coloc;
mod cv;
mod effects;
mod ld;
mod loci;
mod molecular;
mod row;
mod scan;
mod score;
mod signals;

pub use self::{
    bayes_factors::{FILE as BAYES_FACTORS, write_bayes_factors},
    coloc::write_pairs,
    cv::write_predictions,
    effects::write_effects,
    ld::write_ld,
    loci::{write_loci, write_pips},
    molecular::{NOMINAL, write_molecular},
    scan::write_scan,
    score::{WEIGHTS as SCORE_WEIGHTS, write_score_weights, write_scores},
    signals::{all_signals, write_signals},
};
