//! `report.html`: one page with no script and nothing to fetch.

mod axis;
mod sites;
mod skyline;

pub use self::skyline::Skyline;
