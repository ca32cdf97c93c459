//! What follows fine-mapping: Bayes factors, colocalisation, genes, scores and LD.

#[path = "../common/mod.rs"]
mod common;

mod coloc;
mod factors;
mod genes;
mod ld;
mod overview;
mod score;
mod support;
