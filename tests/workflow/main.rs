//! Ways to run an analysis, each against another way to the same answer.

#[path = "../common/mod.rs"]
mod common;

mod condition;
mod dry_run;
mod flags;
mod gaussian;
mod kinship;
mod loci;
mod loco;
mod many;
mod memory;
mod repeated;
mod several;
mod standard;
mod support;
mod terminal;
