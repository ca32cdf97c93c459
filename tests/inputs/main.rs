//! The files that users bring, and what is made of each.

mod covariates;
mod fixture;
mod folder;
mod kinship;
mod people;
mod plink;
mod tables;
mod traits;
