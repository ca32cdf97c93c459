//! Sex as a covariate. All variants are in one model, so it is there for all if any needs it.

use fineloci_stats::Family;
use fineloci_tasks::{Progress, Silence};

use super::Sex;
use crate::{InputError, Phenotype, design::Design, genotypes::FileSetError};

/// The first that no covariate has is its name.
const NAMES: [&str; 2] = ["sex", "genetic_sex"];

/// The sex of each person of the genotypes.
pub(crate) struct SexCovariate(pub(super) Vec<Option<Sex>>);

impl SexCovariate {
    /// Adds it for the people at these rows, unless they are of one sex or the covariates span it.
    pub fn add_to(
        &self,
        phenotype: &mut Phenotype,
        people: &[u32],
        memory: u64,
        progress: &dyn Progress,
    ) -> Result<(), InputError> {
        let sexes = || people.iter().map(|&row| self.0[row as usize]);
        if ![Sex::Male, Sex::Female].iter().all(|&sex| sexes().any(|own| own == Some(sex))) {
            return Ok(());
        }
        let is_male = |sex: Option<Sex>| sex.map_or(0.5, |sex| f64::from(sex == Sex::Male));
        let column: Vec<_> = sexes().map(is_male).collect();
        let is_free = |name: &&str| phenotype.covariates.iter().all(|(other, _)| other != name);
        let name = NAMES.into_iter().find(is_free).unwrap_or(NAMES[1]);
        let is_spanned = |columns: &[(String, Vec<f64>)]| {
            let mut design = Design::new(&phenotype.values, Family::Gaussian, memory);
            for (name, values) in columns {
                design.add_numbers(name, values.clone())?;
            }
            design.add_numbers(name, column.clone())?;
            Ok::<_, InputError>(design.finish(&Silence).0.len() == columns.len())
        };
        if is_spanned(&phenotype.covariates)? {
            return Ok(());
        }
        if phenotype.molecular.is_empty()
            && is_spanned(&[(phenotype.name.clone(), phenotype.values.clone())])?
        {
            return Err(FileSetError::TraitIsSex(phenotype.name.clone()).into());
        }
        progress.note(&format!("Sex chromosomes are tested, so {name} is added to the covariates"));
        phenotype.covariates.push((name.to_owned(), column));
        Ok(())
    }
}
