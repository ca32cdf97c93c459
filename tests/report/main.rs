//! `report.html`, and cross-validation.

#[path = "../common/mod.rs"]
mod common;
mod cv;
mod page;
mod script;
