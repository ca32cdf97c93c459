//! The tables of a result folder.

mod bgzf;
mod cv;
mod effects;
mod loci;
mod row;
mod scan;
mod signals;

pub use self::{
    cv::write_predictions,
    effects::write_effects,
    loci::{write_loci, write_pips},
    scan::write_scan,
    signals::write_signals,
};
