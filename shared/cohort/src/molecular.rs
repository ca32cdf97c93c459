//! `--pheno-bed`: many traits of the same people, each with a place in the genome.

use std::collections::HashSet;

use fineloci_stats::{Family, Policy, normal};
use fineloci_tables::{
    FileError, MissingCodes, MolecularFault, MolecularTable, MolecularTrait, Role, TextFile,
    is_count, some_of,
};
use fineloci_tasks::Progress;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Phenotype, TraitInputs};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MolecularInputs {
    pub file: TextFile,
    /// With none, every trait is taken.
    pub names: Vec<String>,
    /// The bases on each side of a trait that it is mapped within.
    pub window: u32,
    /// Whether every variant's own test is kept.
    pub nominal: bool,
}

fn readable(traits: &[MolecularTrait]) -> impl Iterator<Item = &Vec<f64>> + Clone {
    traits.iter().filter_map(|it| it.values.as_ref().ok())
}

impl MolecularInputs {
    /// Gives `shared` the traits of the people in these `columns`, and any offset that comes from them.
    pub(super) fn add_to(
        &self,
        shared: &mut Phenotype,
        inputs: &TraitInputs,
        columns: &[u32],
        progress: &dyn Progress,
    ) -> Result<(), FileError> {
        let (table, fault) =
            (MolecularTable::open(&self.file)?, |it| FileError::new(&self.file.name, it));
        let role = match shared.family {
            Family::Binary => return Err(fault(MolecularFault::Binary)),
            Family::Count => Role::Count,
            Family::Gaussian => Role::Measurement,
        };
        progress.begin("reading the traits", None);
        let mut traits = table.traits(columns, role, &MissingCodes::new(&inputs.missing_codes))?;
        if let (0, Some(MolecularTrait { values: Err(first), .. })) =
            (readable(&traits).count(), traits.first())
        {
            return Err(fault(MolecularFault::AllBad(first.clone())));
        }
        if inputs.family.is_none()
            && readable(&traits).flatten().all(|&it| it.is_nan() || is_count(it))
        {
            return Err(fault(MolecularFault::UnknownFamily));
        }
        if role == Role::Count && inputs.offset.is_none() && inputs.exposure.is_none() {
            let totals = library_sizes(&traits, columns.len()).map_err(fault)?;
            if let Some(place) = totals.iter().position(|&it| it == 0.0) {
                let person = table.people()?.id(columns[place] as usize).to_string();
                return Err(fault(MolecularFault::EmptyLibrary(person)));
            }
            progress.note("Each person's library size is the sum of their counts");
            shared.offset = totals.into_iter().map(libm::log).collect();
        }
        self.select(&mut traits).map_err(fault)?;
        if inputs.inverse_normal {
            traits
                .par_iter_mut()
                .filter_map(|it| it.values.as_mut().ok())
                .for_each(|it| to_normal_scores(it));
        }
        shared.molecular = traits;
        shared.name = self.file.name.rsplit('/').next().unwrap_or_default().to_owned();
        Ok(())
    }

    fn select(&self, traits: &mut Vec<MolecularTrait>) -> Result<(), MolecularFault> {
        let mut wanted: HashSet<_> = self.names.iter().collect();
        traits.retain(|it| self.names.is_empty() || wanted.remove(&it.name));
        match wanted.is_empty() {
            true => Ok(()),
            false => Err(MolecularFault::NoTrait(some_of(
                self.names.iter().filter(|it| wanted.contains(it)),
                3,
            ))),
        }
    }
}

fn library_sizes(traits: &[MolecularTrait], people: usize) -> Result<Vec<f64>, MolecularFault> {
    let (count, least) = (readable(traits).count(), Policy::MIN_LIBRARY_TRAITS);
    if count < least {
        return Err(MolecularFault::FewForLibrarySize { traits: count, least });
    }
    let mut totals = vec![0.0; people];
    for values in readable(traits) {
        totals
            .iter_mut()
            .zip(values)
            .filter(|it| !it.1.is_nan())
            .for_each(|(total, it)| *total += it);
    }
    Ok(totals)
}

fn to_normal_scores(values: &mut [f64]) {
    let scores = normal::scores(&Vec::from_iter(values.iter().copied().filter(|it| !it.is_nan())));
    values.iter_mut().filter(|it| !it.is_nan()).zip(scores).for_each(|(it, score)| *it = score);
}
