//! The causal variants and their effects.

use std::collections::{BTreeMap, HashMap};

use fineloci_genotypes::{Counts, Genotypes};
use fineloci_tables::Variants;
use rand::RngExt;

use super::design::{Causal, Effects, TraitDesign};
use crate::{
    error::{Error, require},
    random::{Purpose, stream},
};

pub struct CausalVariant {
    pub row: u32,
    pub counts: Counts,
    pub beta: f64,
}

/// `autosomal` lists rows in genome order.
pub fn choose(
    design: &TraitDesign,
    seed: u64,
    genotypes: &Genotypes,
    variants: &Variants,
    autosomal: &[u32],
) -> Result<Vec<CausalVariant>, Error> {
    let mut random = stream(seed, Purpose::Causal, 0);
    let places = autosomal.len();
    let nearest = |targets| nearest_common(targets, autosomal, genotypes, design.causal_maf);
    let rows = match design.causal {
        Causal::Even(count) => {
            nearest((0..count).map(|rank| (2 * rank + 1) * places / (2 * count)).collect())?
        }
        Causal::Random(count) => {
            nearest((0..count).map(|_| random.random_range(0..places.max(1))).collect())?
        }
        Causal::Named(ref names) => named(names, variants)?,
    };
    let with_effect = |(rank, row): (usize, u32)| {
        let counts = counts(genotypes, row)?;
        require(!counts.is_constant(), || {
            format!(
                "{} cannot be causal: everyone has the same call",
                variants.get(row as usize).id
            )
        })?;
        let size = match &design.effects {
            Effects::Given(effects) => effects[rank],
            Effects::Strength(z) => {
                let allele_variance = counts.sum_of_squares() / genotypes.samples() as f64;
                (design.causal_variance(*z, genotypes.samples()) / allele_variance).sqrt()
            }
        };
        Ok(CausalVariant {
            row,
            counts,
            beta: if design.fixed_signs || random.random() { size } else { -size },
        })
    };
    rows.into_iter().enumerate().map(with_effect).collect()
}

fn counts(genotypes: &Genotypes, row: u32) -> Result<Counts, Error> {
    Ok(genotypes.block(&[row])?.counts()[0])
}

/// For each target place in `rows`, the next free variant that is common enough; in genome order.
fn nearest_common(
    targets: Vec<usize>,
    rows: &[u32],
    genotypes: &Genotypes,
    maf: f64,
) -> Result<Vec<u32>, Error> {
    let (wanted, mut chosen) = (targets.len(), BTreeMap::new());
    let mut seen = vec![false; rows.len()];
    'targets: for target in targets {
        for place in (target..rows.len()).chain(0..target) {
            if !std::mem::replace(&mut seen[place], true) {
                let counts = counts(genotypes, rows[place])?;
                if !counts.is_constant() && counts.minor_frequency() >= maf {
                    chosen.insert(place, rows[place]);
                    continue 'targets;
                }
            }
        }
        return Err(Error::Design(format!(
            "{wanted} causal variants are asked for, but only {} autosomal variants have a minor allele frequency of \
             {maf} or more; lower --causal or --causal-maf",
            chosen.len()
        )));
    }
    Ok(chosen.into_values().collect())
}

fn named(names: &[String], variants: &Variants) -> Result<Vec<u32>, Error> {
    let mut rows = HashMap::new();
    for name in names {
        require(rows.insert(name.as_str(), None).is_none(), || {
            format!("--causal-variants names {name} twice")
        })?;
    }
    for row in 0..variants.len() {
        if let Some(found) = rows.get_mut(variants.get(row).id) {
            *found = Some(row as u32);
        }
    }
    let absent = |name| {
        Error::Design(format!("--causal-variants names {name}, which is not in the .bim file"))
    };
    names.iter().map(|name| rows[name.as_str()].ok_or_else(|| absent(name))).collect()
}
