//! `report.html`, and cross-validation.

#[path = "../common/mod.rs"]
mod common;
mod page;
