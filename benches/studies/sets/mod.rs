//! Studies of traits whose causal variants are too crowded to be told into loci: only sets and PIPs are scored.

pub mod coloc;
pub mod designs;
pub mod regions;
pub mod tables;
pub mod traits;

mod biobank;
mod gwas;
mod imputed;
mod tally;
mod windows;

use std::num::NonZero;

use self::{
    designs::{Design, Traits},
    tally::Tally,
};
use crate::{
    Options,
    common::{PIPS_FILE, Result, SPARSE_KINSHIP},
    lab::{Lab, Replicate},
    score::Answer,
};

/// `run`'s default for `--kinship-variants`.
const DEFAULT_KINSHIP: usize = 100_000;

/// One way of analysing a design's traits, and the competitor's like it.
pub struct Study {
    design: &'static Design,
    /// The design and the kinship.
    name: String,
    ours: Vec<Tally>,
    /// On the first traits.
    theirs: Vec<Tally>,
}

pub fn study(lab: &Lab, design: &'static Design, options: &Options) -> Result<Vec<Study>> {
    let replicate = |number| match design.traits {
        Traits::Biobank(biobank) => biobank.replicate(lab, design.name, number),
        Traits::Regions => regions::replicate(lab, &options.qtltools, design.name, number),
    };
    let kinships: &[_] = match design.traits {
        Traits::Biobank(_) => &[Some(SPARSE_KINSHIP), None],
        Traits::Regions => &[None],
    };
    let replicates = options.replicates.map_or(design.replicates, NonZero::get);
    let study = |&kinship: &Option<usize>| {
        let name = design.name;
        let name = kinship.map_or(name.into(), |variants| format!("{name}, kinship of {variants}"));
        Study { design, name, ours: Vec::new(), theirs: Vec::new() }
    };
    let mut studies: Vec<_> = kinships.iter().map(study).collect();
    // The competitor is first, so that its answers are kept even if fineloci fails.
    for number in 1..=replicates.min(options.compared.unwrap_or(usize::MAX)) {
        let (replicate, truth) = replicate(number)?;
        for (study, kinship) in studies.iter_mut().zip(kinships) {
            let variants = kinship.unwrap_or(DEFAULT_KINSHIP);
            let answer = replicate.remembered(&format!("competitor-{variants}.json"), || {
                match design.traits {
                    Traits::Biobank(_) => gwas::then_susie(lab, &replicate, variants),
                    Traits::Regions => lab.susie(&replicate.files, &replicate.values("trait")?),
                }
            })?;
            study.theirs.push(Tally::new(&answer, &truth));
        }
    }
    for number in 1..=replicates {
        let (replicate, truth) = replicate(number)?;
        for (study, &kinship) in studies.iter_mut().zip(kinships) {
            study.ours.push(Tally::new(&fine_map(lab, design, &replicate, kinship)?, &truth));
        }
    }
    if studies.iter().flat_map(|study| &study.ours).any(|tally| tally.lacks_pips) {
        eprintln!("  {} writes no {PIPS_FILE}, so its PIPs cannot be judged", lab.binary.display());
    }
    Ok(studies)
}

fn fine_map(
    lab: &Lab,
    design: &Design,
    replicate: &Replicate,
    kinship: Option<usize>,
) -> Result<Answer> {
    let (name, flag) = match kinship {
        Some(variants) => ("sparse", format!("--kinship-variants {variants}")),
        None => ("default", String::new()),
    };
    let left_out = replicate.left_out_list();
    let paths = Vec::from_iter(left_out.exists().then_some(("--exclude", &*left_out)));
    lab.analyse(replicate, name, &format!("--family {} {flag}", design.family()), &paths)
}
