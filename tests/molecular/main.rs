//! `run --pheno-bed`.

#[path = "../common/mod.rs"]
mod common;

mod answers;
mod files;
